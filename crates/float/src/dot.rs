//! Sums of products of halves or 8-bit floats, rounded once.
//!
//! Such a product has at most 22 significant bits and is a multiple of 2^-48 below 2^32, so a
//! single holds it exactly.

use crate::{
    Word,
    format::{SINGLE_SIGN, power_of_two},
};

/// A double has 53 bits: 22 for a product, 3 for the carries of eight terms, and these between.
const EXACT_EXPONENT_SPREAD: u32 = 28;

#[inline(always)]
pub(crate) fn products<W: Word, const N: usize>(mut x: [W; N], y: [W; N]) -> [W; N] {
    for term in 0..N {
        x[term] = x[term].zip_singles(y[term], |x, y| x * y);
    }
    x
}

/// All ones where adding the terms as doubles might round.
#[inline(always)]
pub(crate) fn too_spread_for_doubles<W: Word, const N: usize>(terms: [W; N]) -> W {
    let (mut greatest, mut least) = (W::splat(0), W::splat(!SINGLE_SIGN));
    for term in terms {
        let magnitude = term.map(|bits| bits & !SINGLE_SIGN);
        greatest = greatest.zip(magnitude, u32::max);
        // The decrement takes zeros out of the running.
        least = least.zip(magnitude, |least, x| least.min(x.wrapping_sub(1)));
    }
    let spread = greatest.zip(least, u32::wrapping_sub);
    spread.mask(|spread| spread as i32 > (EXACT_EXPONENT_SPREAD << 23) as i32)
}

#[inline]
pub(crate) fn exact_sum<const N: usize>(terms: [u32; N]) -> u32 {
    let values = terms.map(|bits| f64::from(f32::from_bits(bits)));
    let sum: f64 = values.iter().sum();
    if sum.is_nan() || too_spread_for_doubles(terms) == 0 {
        return (sum as f32).to_bits();
    }
    let fixed_point: i128 = values.iter().map(|value| (value * power_of_two(48)) as i128).sum();
    (fixed_point as f32 * power_of_two(-48) as f32).to_bits()
}
