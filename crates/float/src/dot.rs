//! Sums of products of halves or 8-bit floats, rounded once.
//!
//! Such a product has at most 22 significant bits and is a multiple of 2^-48 below 2^32, so a
//! single holds it exactly.

use crate::{Operator::*, Word, format::power_of_two};

/// The products are exact, so the host's one addition is the one rounding.
#[inline(always)]
pub(crate) fn of_two<W: Word>(x: [W; 2], y: [W; 2]) -> W {
    Add.on_host(Multiply.on_host(x[0], y[0]), Multiply.on_host(x[1], y[1]))
}

pub(crate) fn exact<const N: usize>(x: [u32; N], y: [u32; N]) -> u32 {
    let product = |term: usize| f64::from(f32::from_bits(Multiply.on_host(x[term], y[term])));
    let products: [f64; N] = std::array::from_fn(product);
    // Whole numbers have no NaN and no negative zero.
    if products.iter().any(|it| it.is_nan()) || products.iter().all(|&it| it == 0.0) {
        return (products.iter().sum::<f64>() as f32).to_bits();
    }
    let fixed_point: i128 = products.iter().map(|value| (value * power_of_two(48)) as i128).sum();
    (fixed_point as f32 * power_of_two(-48) as f32).to_bits()
}
