//! What an operand is, and where its bits lie in an instruction word.

use std::{fmt, ops::RangeInclusive};

use crate::{Register, Registers};

/// What may be written in an operand's place.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum OperandKind {
    M,
    MPair,
    A,
    APair,
    AQuad,
    /// `$a0:BL`: the register's low half in every lane.
    ALow,
    /// `$a0:BU`: the register's high half in every lane.
    AHigh,
    /// `$a0:B`: the whole register in every lane.
    AWord,
    Unsigned,
    Signed,
    /// A 32-bit constant whose low 20 bits are zero.
    High,
    /// A code address, counted in words.
    Target,
    /// The low eight bits of a control register's index.
    Csr,
}

impl OperandKind {
    /// How many registers the operand names; 0 for a constant.
    pub const fn register_count(self) -> usize {
        match self {
            Self::M | Self::A | Self::ALow | Self::AHigh | Self::AWord => 1,
            Self::MPair | Self::APair => 2,
            Self::AQuad => 4,
            Self::Unsigned | Self::Signed | Self::High | Self::Target | Self::Csr => 0,
        }
    }

    /// The first register that `value` names. Hardware ignores the low bits of a group's number.
    pub const fn first_register(self, value: i64) -> Option<Register> {
        let count = self.register_count() as u8;
        match self {
            _ if count == 0 => None,
            Self::M | Self::MPair => Some(Register::M(value as u8 & !(count - 1))),
            _ => Some(Register::A(value as u8 & !(count - 1))),
        }
    }

    pub const fn broadcast_suffix(self) -> &'static str {
        match self {
            Self::ALow => ":BL",
            Self::AHigh => ":BU",
            Self::AWord => ":B",
            _ => "",
        }
    }
}

/// What an instruction does with an operand. The last four are updates, which the syntax marks.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum OperandRole {
    In,
    Out,
    InOut,
    Stepped,
    Incremented,
    Replaced,
    Shifted,
}

impl OperandRole {
    pub const fn reads(self) -> bool {
        !matches!(self, Self::Out)
    }

    pub const fn writes(self) -> bool {
        !matches!(self, Self::In)
    }

    pub const fn suffix(self) -> &'static str {
        match self {
            Self::In | Self::Out | Self::InOut => "",
            Self::Stepped => "+=",
            Self::Incremented => "++",
            Self::Replaced => "@",
            Self::Shifted => ">>",
        }
    }
}

/// One operand of a form. Its *value* is a register number, or a constant as it is written.
#[derive(Debug, PartialEq, Eq, Hash)]
pub struct Operand {
    pub name: &'static str,
    pub role: OperandRole,
    pub kind: OperandKind,
    /// The highest and lowest bit of each piece of the field, most significant piece first.
    pub bits: &'static [(u32, u32)],
}

impl Operand {
    /// The bits of the word that the operand occupies.
    pub const fn mask(&self) -> u32 {
        let (mut mask, mut piece) = (0, 0);
        while piece < self.bits.len() {
            let (high, low) = self.bits[piece];
            mask |= ones(high - low + 1) << low;
            piece += 1;
        }
        mask
    }

    pub const fn width(&self) -> u32 {
        self.mask().count_ones()
    }

    /// How many low bits of the value are zero and not stored.
    const fn shift(&self) -> u32 {
        match self.kind {
            OperandKind::High => 20,
            OperandKind::AQuad => 4 - self.width(),
            _ => 0,
        }
    }

    pub const fn range(&self) -> RangeInclusive<i64> {
        let values = 1 << (self.width() + self.shift());
        match self.kind {
            OperandKind::Signed => -values / 2..=values / 2 - 1,
            OperandKind::High => -values / 2..=values - 1,
            _ => 0..=values - 1,
        }
    }

    /// Whether `value` is in range and, for a register group or a high constant, aligned.
    pub fn accepts(&self, value: i64) -> bool {
        let multiple = (self.kind.register_count() as i64).max(1 << self.shift());
        self.range().contains(&value) && value % multiple == 0
    }

    /// Replaces the operand's bits in `word`, dropping whatever of `value` does not fit.
    pub fn insert(&self, word: u32, value: i64) -> u32 {
        let mut field = (value >> self.shift()) as u32;
        let mut word = word & !self.mask();
        for &(high, low) in self.bits.iter().rev() {
            word |= (field & ones(high - low + 1)) << low;
            field >>= high - low + 1;
        }
        word
    }

    pub fn extract(&self, word: u32) -> i64 {
        let (field, width) = self.bits.iter().fold((0, 0), |(field, width), &(high, low)| {
            let piece = high - low + 1;
            (field << piece | i64::from(word >> low & ones(piece)), width + piece)
        });
        match self.kind {
            OperandKind::Signed => field << (64 - width) >> (64 - width),
            _ => field << self.shift(),
        }
    }

    /// The registers that the operand names in `word`.
    pub fn registers(&self, word: u32) -> Registers {
        let first = self.kind.first_register(self.extract(word));
        first.map_or(Registers::NONE, |first| Registers::run(first, self.kind.register_count()))
    }
}

const fn ones(count: u32) -> u32 {
    (1 << count) - 1
}

/// The operand's syntax, such as `$aDst:Dst+1` or `simm16`.
impl fmt::Display for Operand {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (initial, rest) = self.name.split_at(1);
        let name = initial.to_uppercase() + rest;
        match self.kind {
            OperandKind::M => write!(f, "$m{name}"),
            OperandKind::MPair => write!(f, "$m{name}:{name}+1"),
            OperandKind::A | OperandKind::ALow | OperandKind::AHigh | OperandKind::AWord => {
                write!(f, "$a{name}")
            }
            OperandKind::APair => write!(f, "$a{name}:{name}+1"),
            OperandKind::AQuad => write!(f, "$a{name}:{name}+3"),
            OperandKind::Unsigned => write!(f, "zimm{}", self.width()),
            OperandKind::Signed => write!(f, "simm{}", self.width()),
            OperandKind::High => write!(f, "immz{}", self.width()),
            OperandKind::Target | OperandKind::Csr => f.write_str(self.name),
        }?;
        write!(f, "{}{}", self.kind.broadcast_suffix(), self.role.suffix())
    }
}
