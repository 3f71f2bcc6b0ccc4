//! The 8-bit formats and stochastic rounding, without the branches or tables that would not
//! vectorise.

use crate::format::Noise;

/// A format as the rounding of a single sees it.
#[derive(Clone, Copy)]
pub struct Shape {
    fraction_bits: u32,
    /// The exponent field of a single that equals the least normal number.
    lowest: u32,
}

impl Shape {
    pub const HALF: Self = Self { fraction_bits: 10, lowest: 127 - 14 };

    #[inline(always)]
    pub fn of_format_bit(bit: u32) -> Self {
        Self { fraction_bits: 2 + (bit & 1), lowest: 127 - 15 + 8 * (bit & 1) }
    }

    /// The bits of the rounded magnitude, which may be too great for the format. It uses `noise`
    /// where `stochastic` is all ones.
    #[inline(always)]
    pub fn round(self, single: u32, noise: Noise, stochastic: u32) -> u32 {
        let (exponent, significand) = (single >> 23 & 0xff, single & 0x7f_ffff | 1 << 23);
        let dropped = (23 - self.fraction_bits + self.lowest.saturating_sub(exponent)).min(25);
        let dropped_mask = (1 << dropped) - 1;
        let nearest = dropped_mask / 2 + (significand >> dropped & 1);
        let random = noise.bits << (24 - noise.precision) & dropped_mask;
        let nudge = random & stochastic | nearest & !stochastic;
        (exponent.saturating_sub(self.lowest) << self.fraction_bits)
            + ((significand + nudge) >> dropped)
    }

    /// A finite 8-bit float as a single.
    #[inline(always)]
    pub fn widen(self, byte: u32) -> u32 {
        let binades = ((byte & 0x7f) >> self.fraction_bits).saturating_sub(1);
        let significand = (byte & 0x7f) - (binades << self.fraction_bits);
        let unit = f32::from_bits((self.lowest - self.fraction_bits + binades) << 23);
        (significand as i32 as f32 * unit).to_bits() | (byte & 0x80) << 24
    }
}
