//! The main (MRF) and aux (ARF) register files.

use std::{fmt, ops};

/// One 32-bit register. Each file has sixteen numbers.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Register {
    M(u8),
    A(u8),
}

impl Register {
    pub const LINK: Self = Self::M(10);
    pub const STACK: Self = Self::M(11);
    pub const WORKER_BASE: Self = Self::M(12);
    pub const VERTEX_BASE: Self = Self::M(13);
    pub const MZERO: Self = Self::M(15);
    pub const AZERO: Self = Self::A(15);

    /// The names that the assembler accepts beside the numbered ones.
    pub const ALIASES: [(&str, Self); 8] = [
        ("bp", Self::M(8)),
        ("fp", Self::M(9)),
        ("lr", Self::LINK),
        ("sp", Self::STACK),
        ("mworker_base", Self::WORKER_BASE),
        ("mvertex_base", Self::VERTEX_BASE),
        ("mzero", Self::MZERO),
        ("azero", Self::AZERO),
    ];

    /// Parses a name without its `$`, such as `m4` or `sp`.
    pub fn from_name(name: &str) -> Option<Self> {
        if let Some(&(_, register)) = Self::ALIASES.iter().find(|(alias, _)| *alias == name) {
            return Some(register);
        }
        let (file, digits) = name.split_at_checked(1)?;
        let number = match digits.as_bytes() {
            [units @ b'0'..=b'9'] => units - b'0',
            [b'1', units @ b'0'..=b'5'] => 10 + units - b'0',
            _ => return None,
        };
        match file {
            "m" => Some(Self::M(number)),
            "a" => Some(Self::A(number)),
            _ => None,
        }
    }

    /// A dense numbering: 0 to 15 for the main file, 16 to 31 for the aux file.
    pub const fn index(self) -> usize {
        match self {
            Self::M(number) => number as usize % 16,
            Self::A(number) => 16 + number as usize % 16,
        }
    }

    pub const fn from_index(index: usize) -> Self {
        if index < 16 { Self::M(index as u8) } else { Self::A(index as u8 % 16) }
    }

    /// Whether the register keeps what is written to it.
    pub const fn is_writable(self) -> bool {
        Registers::WRITABLE.contains(self)
    }
}

impl fmt::Display for Register {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let alias = Self::ALIASES.iter().find(|(_, it)| it == self && !it.is_writable());
        match (alias, self) {
            (Some((name, _)), _) => f.pad(&format!("${name}")),
            (None, Self::M(number)) => f.pad(&format!("$m{number}")),
            (None, Self::A(number)) => f.pad(&format!("$a{number}")),
        }
    }
}

/// A set of registers.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Registers(u32);

impl Registers {
    pub const NONE: Self = Self(0);
    /// `$m0` to `$m11` and `$a0` to `$a7`.
    pub const WRITABLE: Self = Self(0x00ff_0fff);
    /// `$m14` and `$a8` to `$a13`, whose value the ISA leaves open.
    pub const UNPOPULATED: Self = Self(0x3f00_4000);

    /// `count` neighbouring registers.
    pub const fn run(first: Register, count: usize) -> Self {
        Self(((1 << count) - 1) << first.index())
    }

    pub const fn contains(self, register: Register) -> bool {
        self.0 >> register.index() & 1 == 1
    }

    pub const fn is_empty(self) -> bool {
        self.0 == 0
    }

    pub const fn without(self, other: Self) -> Self {
        Self(self.0 & !other.0)
    }

    /// The registers in order of [`Register::index`].
    pub fn iter(self) -> impl Iterator<Item = Register> {
        let mut rest = self.0;
        std::iter::from_fn(move || {
            let lowest = (rest != 0).then(|| rest.trailing_zeros())?;
            rest &= rest - 1;
            Some(Register::from_index(lowest as usize))
        })
    }
}

impl From<Register> for Registers {
    fn from(register: Register) -> Self {
        Self::run(register, 1)
    }
}

impl ops::BitOr for Registers {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }
}

impl ops::BitAnd for Registers {
    type Output = Self;

    fn bitand(self, other: Self) -> Self {
        Self(self.0 & other.0)
    }
}
