//! From each form of the instruction table to the function of its mnemonic, once for each engine.
//! A form whose function is missing, or takes other operands, does not compile.

use ipusim_isa::FORMS;

use crate::{
    core::Completion,
    fast::Convoy,
    operand::{Operands, kind},
    semantics,
    solo::Solo,
};

pub(crate) type SoloHandler = fn(&mut Solo, &Operands) -> Completion;

/// Unsafe only because it is compiled for processor features, which a [`Convoy`] proves.
pub(crate) type ConvoyHandler = unsafe fn(&mut Convoy, &Operands) -> Completion;

pub(crate) struct Handlers {
    pub solo: SoloHandler,
    pub convoy: ConvoyHandler,
}

macro_rules! define_handlers {
    ($($family:ident { $(
        $(#[$summary:meta])+
        $mnemonic:ident $operation:ident $([$($attributes:tt)+])? { $(
            $value:literal $mode:ident $since:ident ($($name:ident: $role:ident $kind:ident $bits:tt),+)
        )+ }
    )+ })+) => {
        /// In the order of [`FORMS`].
        pub(crate) static HANDLERS: [Handlers; FORMS.len()] = [$($($(Handlers {
            // Each function carries its mnemonic's name, so that profiles are readable.
            solo: {
                fn $mnemonic(cx: &mut Solo, &[$($name),+, ..]: &Operands) -> Completion {
                    semantics::$mnemonic(cx, $(kind::$kind::from($name)),+)
                }
                $mnemonic
            },
            convoy: {
                #[cfg_attr(target_arch = "x86_64", target_feature(enable = "avx2,f16c,fma"))]
                fn $mnemonic(cx: &mut Convoy, &[$($name),+, ..]: &Operands) -> Completion {
                    semantics::$mnemonic(cx, $(kind::$kind::from($name)),+)
                }
                $mnemonic
            },
        },)+)+)+];
    };
}

ipusim_isa::instruction_table!(define_handlers);
