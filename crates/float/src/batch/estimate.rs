//! The functions of singles, as plain sequences of operations on doubles.
//!
//! An estimate is within 2^-44 of the truth, and the reference's double far closer. Where everything
//! within [`MARGIN`] of the estimate rounds to one single, that is the reference's result too.

use std::f64::consts::{LN_2, LOG2_E};

use crate::{Function, Wide, flush, format::power_of_two};

const MARGIN: f64 = power_of_two(-42);
/// Adding this leaves the nearest whole number in the low bits of a double.
pub const WHOLE: f64 = 1.5 * power_of_two(52);

/// A number for each context.
#[derive(Clone, Copy)]
struct Doubles([f64; 8]);

impl Doubles {
    #[inline(always)]
    fn zip(mut self, other: Self, f: impl Fn(f64, f64) -> f64) -> Self {
        for lane in 0..8 {
            self.0[lane] = f(self.0[lane], other.0[lane]);
        }
        self
    }

    #[inline(always)]
    fn map(self, f: impl Fn(f64) -> f64) -> Self {
        self.zip(self, |x, _| f(x))
    }

    /// The polynomial whose coefficient of `self` to the power n is `coefficients[n]`.
    #[inline(always)]
    fn series<const N: usize>(self, coefficients: [f64; N]) -> Self {
        let mut sum = Self([coefficients[N - 1]; 8]);
        for &coefficient in coefficients[..N - 1].iter().rev() {
            sum = sum.zip(self, |sum, x| sum.mul_add(x, coefficient));
        }
        sum
    }

    /// 2 to the power of `self`, as `scale * (1 + excess)`.
    #[inline(always)]
    fn exp2_parts(self) -> (Self, Self) {
        const RECIPROCAL_FACTORIALS: [f64; 12] = {
            let (mut terms, mut n) = ([1.0; 12], 1);
            while n < terms.len() {
                terms[n] = terms[n - 1] / (n + 1) as f64;
                n += 1;
            }
            terms
        };
        // Beyond these, every result is zero, one or too great.
        let x = self.map(|x| if x < -160.0 { -160.0 } else { x });
        let x = x.map(|x| if x > 160.0 { 160.0 } else { x });
        let whole = x.map(|x| x + WHOLE);
        let rest = x.zip(whole, |x, whole| (x - (whole - WHOLE)) * LN_2);
        let scale = whole.map(|whole| f64::from_bits(whole.to_bits().wrapping_add(1023) << 52));
        (scale, rest.series(RECIPROCAL_FACTORIALS).zip(rest, |sum, rest| sum * rest))
    }

    #[inline(always)]
    fn exp2(self) -> Self {
        let (scale, excess) = self.exp2_parts();
        scale.zip(excess, |scale, excess| scale.mul_add(excess, scale))
    }

    #[inline(always)]
    fn tanh(self) -> Self {
        let (scale, excess) = self.map(|x| x.abs() * (2.0 * LOG2_E)).exp2_parts();
        let less_one = scale.zip(excess, |scale, excess| scale.mul_add(excess, scale - 1.0));
        less_one.zip(self, |less_one, x| (less_one / (less_one + 2.0)).copysign(x))
    }
}

/// Of a positive single, by the series for atanh.
#[inline(always)]
fn log2(x: Wide) -> Doubles {
    const ROOT_OF_A_HALF: u32 = std::f32::consts::FRAC_1_SQRT_2.to_bits();
    const ODD_RECIPROCALS: [f64; 10] = {
        let (mut terms, mut n) = ([0.0; 10], 0);
        while n < terms.len() {
            terms[n] = 2.0 * LOG2_E / (2 * n + 1) as f64;
            n += 1;
        }
        terms
    };
    let (mut exponent, mut ratio) = (Doubles([0.0; 8]), Doubles([0.0; 8]));
    for lane in 0..8 {
        let binades = x.0[lane].wrapping_sub(ROOT_OF_A_HALF) as i32 >> 23;
        exponent.0[lane] = binades.into();
        ratio.0[lane] = f32::from_bits(x.0[lane].wrapping_sub((binades << 23) as u32)).into();
    }
    let ratio = ratio.map(|near_one| (near_one - 1.0) / (near_one + 1.0));
    let fraction = ratio.map(|it| it * it).series(ODD_RECIPROCALS).zip(ratio, |sum, it| sum * it);
    exponent.zip(fraction, |exponent, fraction| exponent + fraction)
}

/// The function of an ordinary operand, and a word that is not zero where that may be wrong.
#[inline(always)]
pub fn evaluate(function: Function, operand: Wide) -> (Wide, Wide) {
    let mut x = Doubles([0.0; 8]);
    for lane in 0..8 {
        x.0[lane] = f32::from_bits(operand.0[lane]).into();
    }
    let estimate = match function {
        Function::Exp => x.map(|x| x * LOG2_E).exp2(),
        Function::Exp2 => x.exp2(),
        Function::Ln => log2(operand).map(|log| log * LN_2),
        Function::Log2 => log2(operand),
        Function::Tanh => x.tanh(),
        Function::Sigmoid => x.map(|x| x * -LOG2_E).exp2().map(|exp| 1.0 / (1.0 + exp)),
        Function::SquareRoot => x.map(f64::sqrt),
        Function::ReciprocalRoot => x.map(|x| 1.0 / x.sqrt()),
        Function::Reciprocal => x.map(|x| 1.0 / x),
    };
    let (mut result, mut doubt) = (operand, operand);
    let is_logarithm = matches!(function, Function::Ln | Function::Log2);
    for lane in 0..8 {
        let low = ((estimate.0[lane] * (1.0 - MARGIN)) as f32).to_bits();
        let high = ((estimate.0[lane] * (1.0 + MARGIN)) as f32).to_bits();
        let is_special = (low << 1 >= 0xff << 24) | (is_logarithm & (operand.0[lane] as i32 <= 0));
        (result.0[lane], doubt.0[lane]) = (flush(low), low ^ high | u32::from(is_special));
    }
    (result, doubt)
}
