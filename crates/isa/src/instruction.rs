//! A decoded instruction word.

use std::{fmt, sync::LazyLock};

use crate::{FORMS, Form, Lanes, OperandKind, OperandRole, Operation, Register, Registers};

/// Set in both words of a bundle.
pub const BUNDLE_BIT: u32 = 1 << 31;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Instruction {
    pub form: &'static Form,
    pub word: u32,
}

/// For each value of bits 30 to 24, the forms that could match, with their masks.
static CANDIDATES: LazyLock<Vec<Vec<(u32, &Form)>>> = LazyLock::new(|| {
    let forms: Vec<_> = FORMS.iter().map(|form| (form.mask(), form)).collect();
    let matching = |opcode: u32| {
        let could_match = move |(mask, form): &(u32, &Form)| {
            (opcode << 24 ^ form.value) & mask & 0x7f00_0000 == 0
        };
        forms.iter().copied().filter(could_match).collect()
    };
    (0..128).map(matching).collect()
});

impl Instruction {
    /// Finds the form of a word, on any architecture and in any context: no two forms overlap.
    pub fn decode(word: u32) -> Option<Self> {
        let candidates = &CANDIDATES[(word >> 24 & 0x7f) as usize];
        let &(_, form) = candidates.iter().find(|(mask, form)| word & mask == form.value)?;
        Some(Self { form, word })
    }

    pub fn operation(self) -> Operation {
        self.form.operation
    }

    /// Whether the word is marked as half of a bundle.
    pub fn is_bundled(self) -> bool {
        self.form.coissue() && self.word & BUNDLE_BIT != 0
    }

    /// Whether it has no effect, as `nop` and `fnop`: it sets a register that keeps nothing.
    pub fn is_idle(self) -> bool {
        self.operation() == Operation::Setzi && (self.writes() & Registers::WRITABLE).is_empty()
    }

    /// The value of the operand at `position` in assembly order.
    pub fn operand(self, position: usize) -> i64 {
        self.form.operands[position].extract(self.word)
    }

    pub fn reads(self) -> Registers {
        self.registers(OperandRole::reads)
    }

    pub fn writes(self) -> Registers {
        let named = self.registers(OperandRole::writes);
        if !self.operation().attributes().keeps_first_register {
            return named;
        }
        let kept = self.form.operands[0].kind.first_register(self.operand(0));
        named.without(kept.map_or(Registers::NONE, Registers::from))
    }

    /// The lanes of the first source that includes `register`, in a float instruction.
    pub fn lanes_read_from(self, register: Register) -> Option<Lanes> {
        let attributes = self.operation().attributes();
        let mut sources = self.form.operands.iter().filter(|operand| operand.role.reads());
        let number = sources.position(|source| source.registers(self.word).contains(register))?;
        attributes.second.filter(|_| number == 1).or(attributes.takes)
    }

    /// The index of the control register that it names.
    pub fn csr(self) -> Option<u16> {
        let operand = self.form.operands.iter().find(|operand| operand.kind == OperandKind::Csr)?;
        Some(self.operation().first_csr() + operand.extract(self.word) as u16)
    }

    fn registers(self, wanted: fn(OperandRole) -> bool) -> Registers {
        let operands = self.form.operands.iter().filter(|operand| wanted(operand.role));
        operands.fold(Registers::NONE, |set, operand| set | operand.registers(self.word))
    }

    /// One operand as assembly text. A branch target is shown as a byte address, for people: the
    /// assembler reads a constant target as a number of words.
    pub fn operand_text(self, position: usize) -> String {
        let operand = &self.form.operands[position];
        let value = operand.extract(self.word);
        let last = value + operand.kind.register_count() as i64 - 1;
        let text = match operand.kind {
            OperandKind::M => Register::M(value as u8).to_string(),
            OperandKind::A => Register::A(value as u8).to_string(),
            OperandKind::MPair => format!("$m{value}:{last}"),
            OperandKind::APair if value == 14 => "$azeros".into(),
            OperandKind::APair | OperandKind::AQuad => format!("$a{value}:{last}"),
            OperandKind::ALow | OperandKind::AHigh | OperandKind::AWord => format!("$a{value}"),
            OperandKind::Target => format!("{:#x}", value * 4),
            OperandKind::Unsigned | OperandKind::High if value > 255 => format!("{value:#x}"),
            OperandKind::Unsigned | OperandKind::Signed | OperandKind::High | OperandKind::Csr => {
                value.to_string()
            }
        };
        text + operand.kind.broadcast_suffix() + operand.role.suffix()
    }
}

impl fmt::Display for Instruction {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let positions = 0..self.form.operands.len();
        let operands: Vec<_> = positions.map(|position| self.operand_text(position)).collect();
        f.pad(&format!("{} {}", self.operation(), operands.join(", ")))
    }
}
