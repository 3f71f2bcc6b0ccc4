//! An instruction's name, modifiers and types, as in `cvt.rn.f16.f32`.

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TypeClass {
    /// Untyped. A predicate is one such bit.
    Bits,
    Unsigned,
    Signed,
    Float,
    /// Two halves.
    HalfPair,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Type {
    pub kind: TypeClass,
    pub bits: u32,
}

impl Type {
    pub(super) const F16: Self = Self { kind: TypeClass::Float, bits: 16 };

    /// From a name with no dot, such as `u32`.
    pub(super) fn named(name: &str) -> Option<Self> {
        let (kind, bits) = match name.split_at_checked(1)? {
            ("p", "red") => (TypeClass::Bits, "1"),
            ("f", "16x2") => (TypeClass::HalfPair, "32"),
            ("f", bits @ ("16" | "32" | "64")) => (TypeClass::Float, bits),
            ("b", bits @ ("8" | "16" | "32" | "64")) => (TypeClass::Bits, bits),
            ("u", bits @ ("8" | "16" | "32" | "64")) => (TypeClass::Unsigned, bits),
            ("s", bits @ ("8" | "16" | "32" | "64")) => (TypeClass::Signed, bits),
            _ => return None,
        };
        Some(Self { kind, bits: bits.parse().ok()? })
    }

    pub(super) fn bytes(self) -> usize {
        self.bits.div_ceil(8) as usize
    }

    pub(super) fn is_float(self) -> bool {
        matches!(self.kind, TypeClass::Float | TypeClass::HalfPair)
    }

    pub(super) fn is_number(self) -> bool {
        matches!(self.kind, TypeClass::Signed | TypeClass::Unsigned)
    }

    /// A register's low bits. Whatever lies above them is never relied on.
    pub(super) fn cut(self, register: u64) -> u64 {
        register & (u64::MAX >> (64 - self.bits))
    }

    /// A register's low bits as an integer of this type.
    pub(super) fn value(self, register: u64) -> i128 {
        let spare = 64 - self.bits;
        match self.kind {
            TypeClass::Signed => ((register << spare).cast_signed() >> spare).into(),
            _ => self.cut(register).into(),
        }
    }

    /// The nearest value that this integer type has.
    pub(super) fn saturate(self, value: i128) -> i128 {
        let lowest = if self.kind == TypeClass::Signed { -(1 << (self.bits - 1)) } else { 0 };
        value.clamp(lowest, lowest + (1 << self.bits) - 1)
    }
}

/// Decoding takes the modifiers that it understands. Any that is left makes the instruction unknown.
pub(super) struct Opcode<'a> {
    pub name: &'a str,
    modifiers: Vec<&'a str>,
}

impl<'a> Opcode<'a> {
    pub fn new(word: &'a str) -> Self {
        let mut parts = word.split('.');
        Self { name: parts.next().unwrap_or_default(), modifiers: parts.collect() }
    }

    pub fn take(&mut self, modifier: &str) -> bool {
        let found = self.modifiers.iter().position(|it| *it == modifier);
        found.map(|index| self.modifiers.remove(index)).is_some()
    }

    /// Takes at most one of the choices.
    pub fn choose<T: Copy>(&mut self, choices: &[(&str, T)]) -> Option<T> {
        choices.iter().find(|(modifier, _)| self.take(modifier)).map(|&(_, choice)| choice)
    }

    /// Takes the last modifier, which must be a type.
    pub fn last_type(&mut self) -> Option<Type> {
        Type::named(self.modifiers.pop()?)
    }

    pub fn is_spent(&self) -> bool {
        self.modifiers.is_empty()
    }
}
