//! What a mnemonic stands for, whichever form it is written in.

use std::{collections::HashMap, fmt, sync::LazyLock};

use crate::{Arch, Caveats, Evidence, Form, Kind, Mode, Operand, Role};

macro_rules! mode {
    (Both) => {
        None
    };
    ($only:ident) => {
        Some(Mode::$only)
    };
}

macro_rules! define_operations {
    ($($family:ident { $(
        $(#[doc = $summary:literal])+
        $mnemonic:ident $operation:ident { $(
            $value:literal $mode:ident $since:ident
            ($($name:ident: $role:ident $kind:ident [$($high:literal:$low:literal)+]),+)
        )+ }
    )+ })+) => {
        /// A chapter of the instruction reference.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub enum Family { $($family),+ }

        impl Family {
            pub const ALL: &[Self] = &[$(Self::$family),+];
        }

        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub enum Operation { $($($(#[doc = $summary])+ $operation,)+)+ }

        impl Operation {
            pub const ALL: &[Self] = &[$($(Self::$operation,)+)+];

            pub const fn mnemonic(self) -> &'static str {
                match self { $($(Self::$operation => stringify!($mnemonic),)+)+ }
            }

            pub const fn family(self) -> Family {
                match self { $($(Self::$operation)|+ => Family::$family,)+ }
            }

            /// What it does, in a sentence or two of Markdown.
            pub const fn summary(self) -> &'static str {
                match self { $($(Self::$operation => concat!($($summary),+),)+)+ }.trim_ascii()
            }
        }

        /// Every form, in the order of the table.
        pub static FORMS: [Form; [$($($($value as u32,)+)+)+].len()] = [$($($(
            Form {
                operation: Operation::$operation,
                value: $value,
                mode: mode!($mode),
                since: Arch::$since,
                operands: &[$(Operand {
                    name: stringify!($name),
                    role: Role::$role,
                    kind: Kind::$kind,
                    bits: &[$(($high, $low)),+],
                }),+],
            },
        )+)+)+];
    };
}

crate::instruction_table!(define_operations);

/// Control and system instructions may not stand in the body of a `rpt`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Class {
    Control,
    System,
    Plain,
}

impl Operation {
    pub fn from_mnemonic(mnemonic: &str) -> Option<Self> {
        static BY_MNEMONIC: LazyLock<HashMap<&str, Operation>> =
            LazyLock::new(|| Operation::ALL.iter().map(|&it| (it.mnemonic(), it)).collect());
        BY_MNEMONIC.get(mnemonic).copied()
    }

    pub fn forms(self) -> &'static [Form] {
        let start = FORMS.partition_point(|form| form.operation < self);
        let end = FORMS.partition_point(|form| form.operation <= self);
        &FORMS[start..end]
    }

    pub const fn class(self) -> Class {
        match self.family() {
            Family::Control => Class::Control,
            Family::System | Family::Exchange => Class::System,
            _ => Class::Plain,
        }
    }

    pub const fn is_exit(self) -> bool {
        matches!(self, Self::Exitz | Self::Exitnz | Self::Exitneg | Self::Exitpos)
    }

    pub const fn coissue(self) -> bool {
        !(self.is_exit()
            || matches!(self, Self::Run | Self::Runall | Self::Sync | Self::Delay)
            || matches!(self.family(), Family::Exchange))
    }

    /// Rounds of six cycles that a worker spends on it, in the ISA's worst case.
    pub const fn latency(self) -> u32 {
        use Operation::*;
        match self {
            F16v2exp | F16v2exp2 | F16v2ln | F16v2log2 | F16v2sigm => 2,
            F32div | F32oox | F32exp | F32exp2 => 3,
            F32oorx => 4,
            F32sqrt | F32sigm | F32tanh => 5,
            F32ln | F32log2 => 6,
            _ => 1,
        }
    }

    /// The fields of `$FP_STS` that it can set.
    pub const fn float_flags(self) -> &'static [&'static str] {
        use {Family::*, Operation::*};
        match self {
            F32div => &["INV", "DIV0", "OFLO"],
            F16v2ln | F16v2log2 | F32ln | F32log2 | F32oox | F32oorx => &["INV", "DIV0"],
            F32add | F32v2add | F32sub | F32v2sub | F32mul | F32v2mul | F32absadd | F32v2absadd
            | F16v2exp | F16v2exp2 | F32exp | F32exp2 | F8v2tof16 | F8v4tof16 | F32v2axpy
            | F32v2gina => &["INV", "OFLO"],
            F16v2class | F16v4class | F32class | F32v2class | F8v4class | F32fromi32
            | F32fromui32 | F16v2sufromui | F16v4sufromui | F32sufromui | F32v2sufromui
            | F16v4istacc | F16v4stacc => &[],
            _ if self.rounds_stochastically() => &["INV", "OFLO"],
            _ => match self.family() {
                Matrix => &["INV", "OFLO"],
                Arithmetic | Compare | Convert | Function | Accumulate => &["INV"],
                _ => &[],
            },
        }
    }

    /// Whether `$FP_CTL.ESR` makes it draw from the random generator and round with the bits.
    pub const fn rounds_stochastically(self) -> bool {
        use Operation::*;
        self.is_matrix_to_halves()
            || matches!(self, F16v2add | F16v4add | F16v2sub | F16v4sub | F16v2mul | F16v4mul)
            || matches!(self, F16v2absadd | F16v4absadd | F16v4mix | F16v4gacc | F16v2gina)
            || matches!(self, F32tof16 | F32v2tof16 | F32v4tof16 | F16v2tof8 | F16v8tof8)
    }

    const fn is_matrix_to_halves(self) -> bool {
        use Operation::*;
        matches!(self, F16v4sihoamp | F16v4sihoslic | F16v4hihoamp | F16v4hihoslic)
            || matches!(self, F16v4hihov4amp | F16v4hihov4slic | F8v8hihov4amp | F8v8hihov4slic)
    }

    /// What every use of the operation rests on beyond the ISA's exact definitions.
    pub fn caveats(self) -> Caveats {
        use Operation::*;
        match self {
            F32exp | F32exp2 | F32oorx | F32tanh | F32ln | F32log2 | F32sigm | F16v2sigm => {
                Caveats::INEXACT_FUNCTION
            }
            F16v4mix | F16v2cmac | F16v4cmac => Caveats::DOT_PRODUCT,
            F32sisoamp | F32sisoslic | F32sisov2amp | F32sisov2slic => Caveats::MATRIX_MODE_BITS,
            _ if self.family() == Family::Matrix => {
                Caveats::DOT_PRODUCT | Caveats::MATRIX_MODE_BITS
            }
            Delay => Caveats::DELAY,
            _ => Caveats::empty(),
        }
    }

    /// What a use of the operation may also rest on, depending on its operands or on the tile.
    pub fn occasional_caveats(self) -> Caveats {
        use Operation::*;
        match self {
            F16v2class | F16v4class | F32class | F32v2class | F8v4class => Caveats::CLASS_CODES,
            F16v2gina | F32v2gina => Caveats::GINA_SET_BIT,
            F16v4sihoamp | F16v4sihoslic => Caveats::SIHO_ON_IPU21 | Caveats::MATRIX_ROUNDING,
            _ if self.is_matrix_to_halves() => Caveats::MATRIX_ROUNDING,
            Get | Put => Caveats::SUPERVISOR_CSR,
            _ => Caveats::empty(),
        }
    }

    pub fn evidence(self) -> Evidence {
        self.caveats().evidence()
    }
}

impl fmt::Display for Operation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.mnemonic())
    }
}
