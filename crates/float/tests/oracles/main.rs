//! The reference arithmetic against oracles that share no code with it.
//!
//! `rustc_apfloat` gives IEEE 754 results. Each place where the IPU departs from them is marked
//! "IPU:".

mod batch;
mod functions;
mod halves;
mod quarters;
mod singles;

use ipusim_float::{Flags, Fpu};
use rustc_apfloat::{
    Float, FloatConvert, Status, StatusAnd,
    ieee::{Double, Half},
};

/// The bits of a result, and the flags that came with it.
type Outcome = (u32, Flags);

const HALF_NAN: u32 = 0x7ece;
const SINGLE_NAN: u32 = 0x7fd9_c07e;
const QUIET: Flags = Flags::empty();

fn every_half() -> std::ops::Range<u32> {
    0..1 << 16
}

fn simulate(nan_on_overflow: bool, operation: impl FnOnce(&mut Fpu) -> u32) -> Outcome {
    let mut fpu = Fpu { nan_on_overflow, ..Fpu::default() };
    (operation(&mut fpu), fpu.raised)
}

fn half(bits: u32) -> Half {
    Half::from_bits(bits.into())
}

fn to_double(x: Half) -> f64 {
    let wide: Double = x.convert(&mut false).value;
    f64::from_bits(wide.to_bits() as u64)
}

fn nearest_half(x: f64) -> StatusAnd<Half> {
    Double::from_bits(x.to_bits().into()).convert(&mut false)
}

/// The flags of arithmetic on `operands`, if one of them makes the result a NaN.
fn spoiled_by(operands: &[Half]) -> Option<Flags> {
    // IPU: an infinite half is a signalling NaN.
    if operands.iter().any(|x| x.is_signaling() || x.is_infinite()) {
        return Some(Flags::INVALID);
    }
    operands.iter().any(|x| x.is_nan()).then_some(QUIET)
}

/// What the IPU makes of an IEEE result from finite operands.
fn saturated(result: StatusAnd<Half>, nan_on_overflow: bool) -> Outcome {
    match result.status.contains(Status::OVERFLOW) {
        false => (result.value.to_bits() as u32, QUIET),
        // IPU: overflow never gives an infinity.
        true if nan_on_overflow => (HALF_NAN, Flags::OVERFLOW | Flags::INVALID),
        true => (Half::largest().copy_sign(result.value).to_bits() as u32, Flags::OVERFLOW),
    }
}
