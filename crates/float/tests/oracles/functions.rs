//! The functions of halves on every input, against series that use no library function.

use std::f64::consts::{LN_2, LOG2_E};

use ipusim_float::{Arithmetic, Flags, Function};
use rustc_apfloat::Float;

use crate::*;

/// Far more than the relative error of the series. A value that rounds the same way when it is
/// moved by this much is correctly rounded.
const MARGIN: f64 = 1e-13;

/// `exp(x) - 1`, for `x` from -1 to 1.
fn taylor(x: f64) -> f64 {
    (1..24).rev().fold(0.0, |sum, term| (1.0 + sum) * x / f64::from(term))
}

fn exp2(x: f64) -> f64 {
    let x = x.clamp(-200.0, 200.0);
    let whole = f64::from_bits(((x.floor() + 1023.0) as u64) << 52);
    whole * (1.0 + taylor((x - x.floor()) * LN_2))
}

fn exp(x: f64) -> f64 {
    exp2(x * LOG2_E)
}

fn log2(x: f64) -> f64 {
    let exponent = ((x * 1.5).to_bits() >> 52) as f64 - 1023.0;
    let near_one = x / exp2(exponent);
    let z = (near_one - 1.0) / (near_one + 1.0);
    let atanh = (0..20).rev().fold(0.0, |sum, term| sum * z * z + z / f64::from(2 * term + 1));
    exponent + 2.0 * atanh * LOG2_E
}

fn tanh(x: f64) -> f64 {
    let less_one = if x.abs() < 0.5 { taylor(2.0 * x) } else { exp(2.0 * x) - 1.0 };
    less_one / (less_one + 2.0)
}

fn expected(
    function: Function,
    oracle: fn(f64) -> f64,
    bits: u32,
    nan_on_overflow: bool,
) -> Outcome {
    if let Some(flags) = spoiled_by(&[half(bits)]) {
        return (HALF_NAN, flags);
    }
    let x = to_double(half(bits));
    match function {
        // IPU: the pole saturates, or gives NaN, and raises neither OFLO nor INV.
        Function::Ln | Function::Log2 if x == 0.0 => {
            return (if nan_on_overflow { HALF_NAN } else { 0xfbff }, Flags::DIVIDE_BY_ZERO);
        }
        Function::Ln | Function::Log2 if x < 0.0 => return (HALF_NAN, Flags::INVALID),
        _ => {}
    }
    let value = oracle(x);
    let [low, high] =
        [1.0 - MARGIN, 1.0 + MARGIN].map(|it| nearest_half(value * it).value.to_bits());
    // 2^-25 is exactly a tie, and the series gives it exactly.
    assert!(low == high || (function, x) == (Function::Exp2, -25.0), "{bits:#06x} is too close");
    saturated(nearest_half(value), nan_on_overflow)
}

fn check(function: Function, oracle: fn(f64) -> f64) {
    for (bits, nan_on_overflow) in every_half().flat_map(|bits| [(bits, false), (bits, true)]) {
        let actual = simulate(nan_on_overflow, |fpu| fpu.half_function(function, bits * 0x1_0001));
        let (result, flags) = expected(function, oracle, bits, nan_on_overflow);
        assert_eq!(actual, (result * 0x1_0001, flags), "{function:?} of {bits:#06x}");
    }
}

#[test]
fn exponentials() {
    check(Function::Exp, exp);
    check(Function::Exp2, exp2);
}

#[test]
fn logarithms() {
    check(Function::Ln, |x| log2(x) * LN_2);
    check(Function::Log2, log2);
}

#[test]
fn hyperbolic_tangent() {
    check(Function::Tanh, tanh);
}

/// The ISA allows 16.5 ulp here. The simulator gives the nearest half.
#[test]
fn sigmoid() {
    check(Function::Sigmoid, |x| 1.0 / (1.0 + exp(-x)));
}
