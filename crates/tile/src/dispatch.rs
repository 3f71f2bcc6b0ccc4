//! From each form of the instruction table to the function of its mnemonic, once for each engine.
//! A form whose function is missing, or takes other operands, does not compile.

use ipusim_isa::FORMS;

use crate::{
    core::Completion,
    fast::{Convoy, ConvoyOp},
    operand::{Operands, kind},
    semantics,
    solo::Solo,
};

pub(crate) type SoloHandler = fn(&mut Solo, &Operands) -> Completion;

/// Runs the first operation and [goes on](Convoy::go_on) with the rest. Unsafe only because it is compiled
/// for processor features, which a [`Convoy`] proves.
pub(crate) type ConvoyHandler = unsafe fn(&mut Convoy, &[ConvoyOp]) -> Completion;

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
                fn $mnemonic(cx: &mut Convoy, ops: &[ConvoyOp]) -> Completion {
                    // Apart, so that an unoptimised build does not pile up its large frames.
                    #[inline]
                    #[cfg_attr(target_arch = "x86_64", target_feature(enable = "avx2,f16c,fma"))]
                    fn body(cx: &mut Convoy, &[$($name),+, ..]: &Operands) -> Completion {
                        semantics::$mnemonic(cx, $(kind::$kind::from($name)),+)
                    }
                    let [op, rest @ ..] = ops else { return Ok(()) };
                    let completion = body(cx, &op.operands);
                    cx.go_on(completion, rest)
                }
                $mnemonic
            },
        },)+)+)+];
    };
}

ipusim_isa::instruction_table!(define_handlers);
