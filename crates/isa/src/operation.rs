//! What a mnemonic stands for, whichever form it is written in.

use std::{collections::HashMap, fmt, sync::LazyLock};

use crate::{
    Arch, Attributes, Caveats, Evidence, Form, Mode, Operand, OperandKind, OperandRole, Transfer,
    attributes::attribute, csr,
};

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
        $mnemonic:ident $operation:ident $([$($attribute:ident $(($($argument:tt)+))?),+ $(,)?])? { $(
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

            #[inline]
            pub const fn attributes(self) -> &'static Attributes {
                const ALL: &[Attributes] = &[$($(Attributes {
                    $($($attribute: attribute!($attribute $(($($argument)+))?),)+)?
                    ..Attributes::PLAIN
                },)+)+];
                &ALL[self as usize]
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
                    role: OperandRole::$role,
                    kind: OperandKind::$kind,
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
        /// Where each operation's forms start in [`FORMS`], and then where they all end.
        static STARTS: [u16; Operation::ALL.len() + 1] = {
            let (mut starts, mut form) = ([0; Operation::ALL.len() + 1], 0);
            while form < FORMS.len() {
                starts[FORMS[form].operation as usize + 1] = form as u16 + 1;
                form += 1;
            }
            starts
        };
        &FORMS[STARTS[self as usize].into()..STARTS[self as usize + 1].into()]
    }

    pub const fn class(self) -> Class {
        match (self.attributes().transfer, self.attributes().system) {
            (Some(_), _) => Class::Control,
            (None, true) => Class::System,
            (None, false) => Class::Plain,
        }
    }

    pub const fn is_exit(self) -> bool {
        matches!(self.attributes().transfer, Some(Transfer::Exit))
    }

    /// Whether the next issue group cannot be reached from it, even by a return.
    pub const fn never_falls_through(self) -> bool {
        matches!(self.attributes().transfer, Some(Transfer::Jump | Transfer::Exit))
    }

    /// The index of the control register that an operand of 0 names.
    pub const fn first_csr(self) -> u16 {
        if self.attributes().upper_csr { csr::UPPER } else { 0 }
    }

    /// What some use of it may rest on beyond the ISA's exact definitions.
    pub fn possible_caveats(self) -> Caveats {
        self.attributes().caveats | self.attributes().occasional_caveats
    }

    pub fn evidence(self) -> Evidence {
        self.attributes().caveats.evidence()
    }
}

impl fmt::Display for Operation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.mnemonic())
    }
}
