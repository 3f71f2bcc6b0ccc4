//! The reference's short cuts for numbers that raise no flag. The tests hold each equal to the
//! general form.

use crate::format::{SINGLE_EXPONENT, SINGLE_SIGN, power_of_two};

/// The exponent field of a single that equals the least normal half.
const LEAST_NORMAL_HALF: u32 = 113 << 23;
/// The least single that rounds past the largest half.
const OVERFLOWS_HALF: u32 = 0x477f_f000;

/// Neither denormal, infinite nor a NaN.
#[inline(always)]
pub fn is_ordinary(single: u32) -> bool {
    (single << 1).wrapping_sub(1 << 24) < 0xfe << 24 || single << 1 == 0
}

#[inline(always)]
pub fn are_finite_halves(halves: u32) -> bool {
    // An exponent of all ones carries into the sign.
    ((halves & 0x7c00_7c00) + 0x0400_0400) & 0x8000_8000 == 0
}

/// A finite half, in the low bits, as a single.
#[inline(always)]
pub fn widen(half: u32) -> u32 {
    // With the sign and the fields in place, only the bias is wrong, even for a denormal.
    let placed = (i32::from(half as i16) << 13) as u32 & 0x8fff_e000;
    (f32::from_bits(placed) * power_of_two(127 - 15) as f32).to_bits()
}

#[inline(always)]
pub fn fits_a_half(single: u32) -> bool {
    single << 1 < OVERFLOWS_HALF << 1
}

/// Rounds a single that [fits](fits_a_half) to nearest even, by letting the host's adder drop bits.
#[inline(always)]
pub fn narrow(single: u32) -> u32 {
    let exponent = (single & SINGLE_EXPONENT).max(LEAST_NORMAL_HALF);
    let anchor = exponent + (13 << 23);
    let sum = f32::from_bits(single & !SINGLE_SIGN) + f32::from_bits(anchor);
    (((exponent - LEAST_NORMAL_HALF) >> 13) + (sum.to_bits() - anchor)) | (single >> 16 & 0x8000)
}

/// Orders halves, in the low bits, as [`rank`](crate::order::rank) does.
#[inline(always)]
pub fn half_rank(half: u32) -> i16 {
    half as i16 ^ (half as i16 >> 15 & 0x7fff)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{Format, Fpu, order::rank};

    #[test]
    fn every_finite_half_widens_and_ranks_as_in_the_general_form() {
        for half in 0..1 << 16 {
            let mut fpu = Fpu::default();
            let single = fpu.operand(Format::F16, half);
            assert_eq!(are_finite_halves(half << 16), f32::from_bits(single).is_finite());
            assert!(!are_finite_halves(half) || widen(half | 0xffff_0000) == single, "{half:#x}");
            assert_eq!(i32::from(half_rank(half)), rank(Format::F16, half));
        }
    }

    #[test]
    fn singles_around_every_rounding_boundary_narrow_as_in_the_general_form() {
        for boundary in (0..=u32::MAX).step_by(1 << 12) {
            for single in [boundary, boundary + 1, boundary + 0xfff] {
                let (mut fpu, x) = (Fpu::default(), f32::from_bits(single));
                let half = fpu.to_half(single, 0);
                assert_eq!(is_ordinary(single), x.is_normal() || x == 0.0);
                assert_eq!(fits_a_half(single), fpu.raised.is_empty() && !x.is_nan());
                assert!(!fits_a_half(single) || narrow(single) == half, "{single:#x}");
            }
        }
    }
}
