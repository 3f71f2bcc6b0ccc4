//! Operations on one half with every input, and on two with edge values against every input.

use std::cmp::Ordering;

use ipusim_float::{Arithmetic, Draw, Extreme, Flags, FloatClass, Format, Fpu, Operator, Relation};
use rustc_apfloat::{
    Float, FloatConvert, StatusAnd,
    ieee::{Half, Single},
};

use crate::*;

/// Zeros, the ends of the denormals and of the normals, values that make ties, infinities and NaNs.
const EDGES: [u32; 16] = [
    0x0000, 0x8000, 0x0001, 0x83ff, 0x0400, 0x3800, 0xbbff, 0x3c00, 0x3c01, 0x4200, 0x4c00, 0x7bff,
    0xfbff, 0x7c00, 0xfe01, 0x7c01,
];

pub fn pairs() -> impl Iterator<Item = (u32, u32)> {
    EDGES.into_iter().flat_map(|x| every_half().map(move |y| (x, y)))
}

/// The simulator subtracts by adding with `sign` flipped.
fn check_arithmetic(operator: Operator, sign: u32, ieee: fn(Half, Half) -> StatusAnd<Half>) {
    for (x, y) in pairs() {
        let exact = spoiled_by(&[half(x), half(y)]).ok_or_else(|| ieee(half(x), half(y)));
        for nan_on_overflow in [false, true] {
            let actual =
                simulate(nan_on_overflow, |fpu| fpu.apply_to_halves(operator, x, y ^ sign, 0));
            let expected = match exact {
                // IPU: there is one NaN, whatever the operands' payloads.
                Ok(flags) => (HALF_NAN, flags),
                Err(result) => saturated(result, nan_on_overflow),
            };
            assert_eq!(actual, expected, "{x:#06x} and {y:#06x}, NANOO {nan_on_overflow}");
        }
    }
}

#[test]
fn addition() {
    check_arithmetic(Operator::Add, 0, |x, y| x + y);
}

#[test]
fn subtraction() {
    check_arithmetic(Operator::Add, 0x8000, |x, y| x - y);
}

#[test]
fn multiplication() {
    check_arithmetic(Operator::Multiply, 0, |x, y| x * y);
}

#[test]
fn minimum_and_maximum() {
    for (x, y) in pairs() {
        let (a, b) = (half(x), half(y));
        for (extreme, ieee) in [(Extreme::Least, a.minimum(b)), (Extreme::Greatest, a.maximum(b))] {
            // IPU: -0 is below +0 as in `minimum`, but a quiet NaN loses as in `minNum`.
            let expected = match (a.is_nan(), b.is_nan()) {
                _ if a.is_signaling() || b.is_signaling() => (HALF_NAN, Flags::INVALID),
                (true, true) => (HALF_NAN, QUIET),
                (true, false) => (y, QUIET),
                (false, true) => (x, QUIET),
                (false, false) => (ieee.to_bits() as u32, QUIET),
            };
            for (x, y) in [(x, y), (y, x)] {
                let actual = simulate(false, |fpu| fpu.half_extreme(extreme, x, y));
                assert_eq!(actual, expected, "{extreme:?} of {x:#06x} and {y:#06x}");
            }
        }
    }
}

#[test]
fn comparison() {
    for (x, y) in pairs() {
        let order = half(x).partial_cmp(&half(y));
        // IPU: a quiet NaN is invalid even in a test for equality.
        let flags = if order.is_some() { QUIET } else { Flags::INVALID };
        for (relation, holds) in [
            (Relation::Equal, order.is_some_and(Ordering::is_eq)),
            (Relation::NotEqual, order.is_none_or(Ordering::is_ne)),
            (Relation::Less, order.is_some_and(Ordering::is_lt)),
            (Relation::LessOrEqual, order.is_some_and(Ordering::is_le)),
            (Relation::Greater, order.is_some_and(Ordering::is_gt)),
            (Relation::GreaterOrEqual, order.is_some_and(Ordering::is_ge)),
        ] {
            let actual = simulate(false, |fpu| fpu.half_compare(relation, x, y) & 0xffff);
            assert_eq!(actual, (0xffff * u32::from(holds), flags), "{x:#x} {relation:?} {y:#x}");
        }
    }
}

#[test]
fn widening() {
    for x in every_half() {
        let wide: Single = half(x).convert(&mut false).value;
        let expected = match wide.is_nan() {
            true if half(x).is_signaling() => (SINGLE_NAN, Flags::INVALID),
            true => (SINGLE_NAN, QUIET),
            false => (wide.to_bits() as u32, QUIET),
        };
        assert_eq!(simulate(false, |fpu| fpu.widen(x)[0]), expected, "{x:#06x}");
    }
}

/// The singles at and beside every half, and beside every point midway between two.
#[test]
fn narrowing() {
    for x in every_half().filter(|&x| half(x).is_finite()) {
        let (low, high) = (to_double(half(x)), to_double(half(x + 1)).clamp(-65536.0, 65536.0));
        for single in [low as f32, low.midpoint(high) as f32] {
            for single in [single.next_down(), single, single.next_up()] {
                let actual = simulate(false, |fpu| fpu.to_half(single.to_bits(), 0));
                assert_eq!(actual, saturated(nearest_half(single.into()), false), "{single:e}");
            }
        }
    }
}

/// Over all values of the noise, the mean of the results is the operand.
#[test]
fn stochastic_narrowing_is_unbiased() {
    for (single, noise_bits) in [(1.000_3f32, 13), (-2047.9, 13), (3.3e-5, 14), (-9.1e-7, 20)] {
        let results = (0..1u64 << noise_bits).map(|noise| {
            let draw = Draw([(noise & 0xffff) << 32, noise >> 16 << 16]);
            let bits = Fpu { draw: Some(draw), ..Fpu::default() }.to_half(single.to_bits(), 2);
            half::f16::from_bits(bits as u16).to_f64()
        });
        assert_eq!(results.sum::<f64>() / f64::from(1 << noise_bits), f64::from(single));
    }
}

#[test]
fn classes() {
    use FloatClass::*;
    for x in every_half() {
        let value = half(x);
        let [positive, negative] = match () {
            _ if value.is_signaling() => [SignallingNan; 2],
            _ if value.is_nan() => [QuietNan; 2],
            _ if value.is_infinite() => [PositiveInfinity, NegativeInfinity],
            _ if value.is_zero() => [PositiveZero, NegativeZero],
            _ if value.is_denormal() => [PositiveDenormal, NegativeDenormal],
            _ => [PositiveNormal, NegativeNormal],
        };
        let expected = if value.is_negative() { negative } else { positive };
        assert_eq!(FloatClass::of(Format::F16, x), expected, "{x:#06x}");
    }
}

#[test]
fn symmetric_uniform() {
    for integer in every_half() {
        let expected = nearest_half(f64::from(2 * integer as i32 - 65535) / 131_072.0).value;
        let single = Format::F16.symmetric_uniform(integer);
        let actual = simulate(false, |fpu| fpu.narrow([single, 0], 0));
        assert_eq!(actual, (expected.to_bits() as u32, QUIET), "{integer}");
    }
}
