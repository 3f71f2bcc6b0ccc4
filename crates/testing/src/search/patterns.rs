//! The bit patterns of an element type: their order, and which are the edges.

use fastrand::Rng;
use ipusim_run::{Array, DType};

#[derive(Clone, Copy)]
pub(super) struct BitPatterns {
    dtype: DType,
    pub sign: u64,
    is_unsigned: bool,
    /// The lowest bit of a float's exponent.
    pub exponent: Option<u64>,
}

impl BitPatterns {
    pub fn new(dtype: DType) -> Self {
        let fraction_bits = match dtype {
            DType::F32 => Some(23),
            DType::F16 => Some(10),
            DType::F143 => Some(3),
            DType::F152 => Some(2),
            _ => None,
        };
        let sign = 1 << (8 * dtype.size() - 1);
        let is_unsigned = dtype.to_f64(sign | 1) > 0.0;
        Self { dtype, sign, is_unsigned, exponent: fraction_bits.map(|it| 1 << it) }
    }

    pub fn all(self) -> u64 {
        self.sign | (self.sign - 1)
    }

    pub fn one(self) -> u64 {
        let one = Array::from_values(self.dtype, [1.0]).expect("every type has a 1");
        one.bits().sum()
    }

    /// The 8-bit floats have their NaN where -0 would be.
    pub fn is_quarter_nan(self, bits: u64) -> bool {
        bits == 0x80 && self.sign == 0x80 && self.exponent.is_some()
    }

    /// Its place among the values in order. That of 0 is 0, and that of -0 is -1.
    pub fn rank(self, bits: u64) -> i128 {
        match self.exponent {
            _ if bits & self.sign == 0 || self.is_unsigned => bits.into(),
            Some(_) => -1 - i128::from(bits & !self.sign),
            None => i128::from(bits) - 2 * i128::from(self.sign),
        }
    }

    pub fn of_rank(self, rank: i128) -> u64 {
        match self.exponent {
            Some(_) if rank < 0 => (-1 - rank) as u64 | self.sign,
            _ => rank as u64 & self.all(),
        }
    }

    pub fn magnitude(self, bits: u64) -> u64 {
        match self.exponent {
            Some(_) => bits & !self.sign,
            None if self.rank(bits) < 0 => bits.wrapping_neg() & self.all(),
            None => bits,
        }
    }

    pub fn signed(self, magnitude: u64, negative: bool) -> u64 {
        match self.exponent {
            Some(_) if negative => magnitude | self.sign,
            None if negative && !self.is_unsigned => magnitude.wrapping_neg() & self.all(),
            _ => magnitude,
        }
    }

    /// Each power of two is about as likely as any other.
    pub fn any_magnitude(self, rng: &mut Rng) -> u64 {
        match self.exponent {
            Some(_) => rng.u64(1..self.sign),
            None => self.sign >> rng.u32(..self.sign.ilog2()),
        }
    }

    /// A magnitude up to `bound`; for a float, within the four binades below it.
    pub fn below(self, bound: u64, rng: &mut Rng) -> u64 {
        rng.u64(self.exponent.map_or(0, |step| bound.saturating_sub(4 * step))..=bound)
    }

    pub fn round(self, rng: &mut Rng) -> u64 {
        let (magnitude, digits) = match self.exponent {
            Some(step) => (rng.u64(..self.sign), step.ilog2()),
            None => (self.below(self.any_magnitude(rng), rng), self.sign.ilog2()),
        };
        let digits = digits.min(magnitude.max(1).ilog2());
        let cut = if rng.bool() { digits } else { rng.u32(..=digits) };
        let nudged = (magnitude >> cut << cut).saturating_add_signed([-1, 0, 0, 1][rng.usize(..4)]);
        self.signed(nudged.min(self.sign - 1), rng.bool())
    }

    pub fn edges(self) -> Vec<u64> {
        let (sign, one) = (self.sign, self.one());
        let Some(step) = self.exponent else {
            let powers =
                (0..=sign.ilog2()).filter(|bit| matches!(bit % 8, 0 | 7)).map(|bit| 1 << bit);
            let around = powers.flat_map(|power: u64| [power - 1, power, power + 1]);
            return around.flat_map(|it| [it, it.wrapping_neg() & self.all()]).collect();
        };
        // The top binade holds infinity and both kinds of NaN, or in 8 bits the largest numbers.
        let top = sign - step;
        let small = [0, 1, step - 1, step, one - step, one - 1, one, one + 1, one + step];
        let large = [top - step, top - 1, top, top + 1, top + step / 2, sign - 1];
        small.into_iter().chain(large).flat_map(|it| [it, it | sign]).collect()
    }
}
