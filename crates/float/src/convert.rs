//! The reference's conversions to integers, and to and from 8-bit floats with their scaling.

use crate::{Flags, Format, Fpu, Word, format::power_of_two};

impl Fpu {
    /// Rounds `operand * 2^scale` once, as byte number `lane` of the result.
    pub fn to_quarter(&mut self, operand: u32, format: Format, scale: i32, lane: usize) -> u32 {
        let noise = self.draw.map(|draw| draw.quarter_noise(lane));
        self.round(format, scaled(operand, scale), noise)
    }

    /// The half nearest to the 8-bit float `byte` times 2^`scale`.
    pub fn quarter_to_half(&mut self, byte: u32, format: Format, scale: i32) -> u32 {
        let operand = self.operand(format, byte);
        self.round(Format::F16, scaled(operand, scale), None)
    }

    pub fn to_signed(&mut self, operand: u32) -> u32 {
        self.nearest_integer(operand, i32::MIN.into(), i32::MAX.into())
    }

    pub fn to_unsigned(&mut self, operand: u32) -> u32 {
        self.nearest_integer(operand, 0, u32::MAX.into())
    }

    /// Whatever does not fit gives `least`, whichever its sign.
    fn nearest_integer(&mut self, operand: u32, least: i64, greatest: i64) -> u32 {
        let nearest = f32::from_bits(operand).round_ties_even();
        if nearest.is_finite() && (least..=greatest).contains(&(nearest as i64)) {
            return nearest as i64 as u32;
        }
        self.raised |= Flags::INVALID;
        least as u32
    }

    /// Rounds to a whole number in the ISA's rounding mode number `mode`.
    pub fn to_whole(&mut self, operand: u32, mode: u32) -> u32 {
        self.single_result(whole(operand, mode), &[operand], Flags::empty())
    }
}

#[inline(always)]
pub(crate) fn whole<W: Word>(x: W, mode: u32) -> W {
    match mode & 7 {
        1 => x.zip_singles(x, |x, _| x.ceil()),
        2 => x.zip_singles(x, |x, _| x.floor()),
        3 => x.zip_singles(x, |x, _| x.trunc()),
        4 => x.zip_singles(x, |x, _| x.round()),
        _ => x.zip_singles(x, |x, _| x.round_ties_even()),
    }
}

fn scaled(operand: u32, scale: i32) -> f64 {
    f64::from(f32::from_bits(operand)) * power_of_two(scale)
}

impl Format {
    /// Spreads the unsigned integers as wide as this format evenly over -0.5 to 0.5, as singles.
    #[inline(always)]
    pub fn symmetric_uniform(self, integer: u32) -> u32 {
        let count = 2.0 * f64::from(self.sign_bit());
        (((f64::from(integer) + 0.5) / count - 0.5) as f32).to_bits()
    }
}
