//! What each instruction does: one function for each mnemonic, named after it and taking its
//! operands in assembly order.
//!
//! Functions are `#[inline(always)]` and avoid closures around vector work, because only code that
//! is inlined into a convoy's handler is compiled for the host's vector instructions.

/// Builds an array with a plain loop, which unlike `array::map` is certain to be inlined.
macro_rules! array_of {
    ($length:expr, $zero:expr, |$index:ident| $element:expr) => {{
        let mut elements = [$zero; $length];
        for ($index, element) in elements.iter_mut().enumerate() {
            *element = $element;
        }
        elements
    }};
}

/// [`array_of!`] for words.
macro_rules! words {
    ($length:expr, |$index:ident| $element:expr) => {
        array_of!($length, ipusim_float::Word::splat(0), |$index| $element)
    };
}

mod accumulate;
mod arithmetic;
mod control;
mod convert;
mod exchange;
mod integer;
mod load_store;
mod matrix;
mod pace;
mod random;
mod system;

pub(crate) use self::{
    accumulate::*, arithmetic::*, control::*, convert::*, exchange::*, integer::*, load_store::*,
    matrix::*, pace::*, random::*, system::*,
};
