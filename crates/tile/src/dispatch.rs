//! From each form of the instruction table to the function of its mnemonic, once for each engine.
//! A form whose function is missing, or takes other operands, does not compile.

use ipusim_isa::{FORMS, Operation};

use crate::{
    Tile,
    core::Completion,
    fast::{Convoy, Crew, Ops},
    operand::{Operands, kind},
    semantics,
    solo::Solo,
};

pub(crate) type SoloHandler = fn(&mut Solo, &Operands) -> Completion;

/// Runs the first operation and [goes on](Convoy::go_on) with the rest. There must be one, and the
/// processor must have the features that a [`Crew`] proves. A convoy comes in its two parts, so that
/// the compiler knows that a write to one leaves the other alone.
pub(crate) type ConvoyHandler = unsafe fn(&mut Tile, &mut Crew, Ops) -> Completion;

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
                #[inline(never)]
                #[allow(unsafe_code)]
                #[cfg_attr(target_arch = "x86_64", target_feature(enable = "avx2,f16c,fma"))]
                unsafe fn $mnemonic<const DRAWS: bool>(tile: &mut Tile, crew: &mut Crew, mut ops: Ops) -> Completion {
                    // Apart, so that an unoptimised build does not pile up its large frames.
                    #[cfg_attr(not(debug_assertions), inline(always))]
                    #[cfg_attr(all(debug_assertions, target_arch = "x86_64"), target_feature(enable = "avx2,f16c,fma"))]
                    fn body<const DRAWS: bool>(tile: &mut Tile, crew: &mut Crew, &[$($name),+, ..]: &Operands) -> Completion {
                        semantics::$mnemonic(&mut Convoy { tile, crew, draws: DRAWS }, $(kind::$kind::from($name)),+)
                    }
                    // Stochastic rounding has a copy of its own, and so costs the usual one no registers.
                    #[allow(clippy::collapsible_if)]
                    if const { !DRAWS && Operation::$operation.attributes().stochastic } {
                        if Convoy::new(tile, crew).rounds_stochastically() {
                            // SAFETY: it asks the same of its caller.
                            return unsafe { $mnemonic::<true>(tile, crew, ops) };
                        }
                    }
                    // SAFETY: the caller has promised an operation.
                    let op = unsafe { ops.next().unwrap_unchecked() };
                    let completion = body::<DRAWS>(tile, crew, &op.operands);
                    Convoy::new(tile, crew).go_on(completion, ops)
                }
                $mnemonic::<false>
            },
        },)+)+)+];
    };
}

ipusim_isa::instruction_table!(define_handlers);
