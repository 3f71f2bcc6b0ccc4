//! The 8-bit formats, on every input at every scale. IEEE 754 has nothing like them, so the oracle
//! is a search of the list of their values.

use ipusim_float::{Arithmetic, Draw, Flags, FloatClass, Format, Fpu};

use crate::*;

const NAN: u32 = 0x80;

/// Each format with its values by code. The list goes on to the first value that overflows.
fn formats() -> [(Format, Vec<f64>); 2] {
    let values = |smallest: f64, codes_per_binade: usize| {
        let step = |code: usize| smallest * 2f64.powi((code / codes_per_binade).max(1) as i32 - 1);
        (0..=128).map(|code| (0..code).map(step).fold(0.0, |sum, step| sum + step)).collect()
    };
    [(Format::F152, values(2f64.powi(-17), 4)), (Format::F143, values(2f64.powi(-10), 8))]
}

fn signed(values: &[f64], code: u32) -> f64 {
    values[code as usize & 0x7f] * if code & 0x80 == 0 { 1.0 } else { -1.0 }
}

fn nearest(values: &[f64], x: f64, nan_on_overflow: bool) -> Outcome {
    let above = values.partition_point(|&value| value < x.abs()).clamp(1, 128);
    let middle = values[above - 1].midpoint(values[above]);
    let rounds_up = x.abs() > middle || x.abs() == middle && above % 2 == 0;
    let sign = if x < 0.0 { 0x80 } else { 0 };
    match above as u32 - u32::from(!rounds_up) {
        0 => (0, QUIET),
        128 if nan_on_overflow => (NAN, Flags::OVERFLOW | Flags::INVALID),
        128 => (sign | 0x7f, Flags::OVERFLOW),
        code => (sign | code, QUIET),
    }
}

#[test]
fn the_lists_end_where_the_isa_says() {
    assert_eq!(
        formats().map(|(_, values)| (values[0x40], values[0x7f])),
        [(1.0, 57344.0), (1.0, 240.0)]
    );
}

#[test]
fn from_halves() {
    for (format, values) in formats() {
        for bits in every_half() {
            let (spoiled, x) = (spoiled_by(&[half(bits)]), to_double(half(bits)));
            for (scale, nan_on_overflow) in (-32..32).map(|it| (it, false)).chain([(0, true)]) {
                let actual = simulate(nan_on_overflow, |fpu| {
                    let [operand, _] = fpu.halves(bits);
                    fpu.to_quarter(operand, format, scale, 0)
                });
                let expected = match spoiled {
                    Some(flags) => (NAN, flags),
                    None => nearest(&values, x * 2f64.powi(scale), nan_on_overflow),
                };
                assert_eq!(actual, expected, "{bits:#06x} to {format:?} at scale {scale}");
            }
        }
    }
}

#[test]
fn to_halves() {
    for (format, values) in formats() {
        for (code, scale) in (0..256).flat_map(|code| (-32..32).map(move |scale| (code, scale))) {
            for nan_on_overflow in [false, true] {
                let exact = signed(&values, code) * 2f64.powi(scale);
                let expected = match code {
                    NAN => (HALF_NAN, Flags::INVALID),
                    _ => saturated(nearest_half(exact), nan_on_overflow),
                };
                let actual =
                    simulate(nan_on_overflow, |fpu| fpu.quarter_to_half(code, format, scale));
                assert_eq!(actual, expected, "{format:?} {code:#04x} at scale {scale}");
            }
        }
    }
}

#[test]
fn classes() {
    use FloatClass::*;
    for (format, smallest_normal) in [(Format::F152, 4), (Format::F143, 8)] {
        for code in 0..256 {
            let expected = match (code >> 7, code & 0x7f < smallest_normal) {
                _ if code == NAN => SignallingNan,
                _ if code == 0 => PositiveZero,
                (0, true) => PositiveDenormal,
                (0, false) => PositiveNormal,
                (_, true) => NegativeDenormal,
                (_, false) => NegativeNormal,
            };
            assert_eq!(FloatClass::of(format, code), expected, "{format:?} {code:#04x}");
        }
    }
}

/// Over all values of the noise, the mean of the results is the operand.
#[test]
fn stochastic_rounding_is_unbiased() {
    for (format, values) in formats() {
        let operands = every_half().step_by(61).map(|bits| to_double(half(bits)));
        for x in operands.filter(|x| (values[1] / 2.0..=values[0x7f]).contains(&x.abs())) {
            let results = (0..1u64 << 11).map(|noise| {
                let draw = Draw([(noise & 0xff) << 56, noise >> 8 << 56]);
                let mut fpu = Fpu { draw: Some(draw), ..Fpu::default() };
                signed(&values, fpu.to_quarter((x as f32).to_bits(), format, 0, 7))
            });
            assert_eq!(results.sum::<f64>() / 2048.0, x, "{format:?}");
        }
    }
}
