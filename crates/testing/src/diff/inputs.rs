//! Makes up contents for a buffer.
//!
//! Uniform bits alone would hide most faults: nearly every sum would saturate and every maximum
//! would be huge. So each array is drawn in one of several styles, and some get edge values too.

use fastrand::Rng;
use ipusim_run::{Array, DType};

#[derive(Clone, Copy)]
pub enum DataStyle {
    /// The case's own elements, in other places.
    Resampled,
    /// Any sign and fraction, with about the size of the case's largest element.
    Moderate,
    /// The same about some other size, from denormal to huge.
    Scaled,
    Negative,
    AnyBits,
    Edges,
    /// Powers of two, other numbers with few digits, and their neighbours: thresholds and ties.
    Round,
}

const STYLES: [DataStyle; 7] = [
    DataStyle::Moderate,
    DataStyle::AnyBits,
    DataStyle::Negative,
    DataStyle::Scaled,
    DataStyle::Edges,
    DataStyle::Round,
    DataStyle::Resampled,
];

/// New contents for `like`. Successive `round`s go through all the styles.
pub fn generate(like: &Array, round: usize, finite: bool, rng: &mut Rng) -> Array {
    let style =
        if round < STYLES.len() { STYLES[round] } else { STYLES[rng.usize(..STYLES.len())] };
    // Rare edge values leave most rows of a reduction ordinary.
    let edge_odds = if round < STYLES.len() { 0.0 } else { [0.0, 0.002, 0.1][rng.usize(..3)] };
    draw(like, style, edge_odds, finite, rng)
}

pub fn draw(like: &Array, style: DataStyle, edge_odds: f64, finite: bool, rng: &mut Rng) -> Array {
    let (dtype, own): (_, Vec<u64>) = (like.dtype(), like.bits().collect());
    let number = BitPatterns::new(dtype);
    let is_finite = |bits: &u64| dtype.to_f64(*bits).is_finite();
    let largest = own.iter().copied().filter(is_finite).map(|it| number.magnitude(it)).max();
    let bound = match (style, largest) {
        (DataStyle::Scaled, _) => number.any_magnitude(rng),
        (_, None | Some(0)) => number.one() * if dtype.is_float() { 1 } else { 100 },
        (_, Some(largest)) => largest,
    };
    let edges = number.edges();
    let mut element = || match if rng.f64() < edge_odds { DataStyle::Edges } else { style } {
        DataStyle::Resampled => own[rng.usize(..own.len())],
        DataStyle::Moderate | DataStyle::Scaled => {
            number.signed(number.below(bound, rng), rng.bool())
        }
        DataStyle::Negative => number.signed(number.below(bound, rng), true),
        DataStyle::AnyBits => rng.u64(..) & number.all(),
        DataStyle::Round => number.round(rng),
        DataStyle::Edges => edges[rng.usize(..edges.len())],
    };
    let elements = own.iter().map(|_| Some(element()).filter(|it| !finite || is_finite(it)));
    let array = Array::from_bits(dtype, elements.map(|bits| bits.unwrap_or(0)));
    array.reshape(like.shape()).expect("it has as many elements")
}

/// The bit patterns of one type.
#[derive(Clone, Copy)]
struct BitPatterns {
    dtype: DType,
    sign: u64,
    /// The lowest bit of a float's exponent.
    exponent: Option<u64>,
}

impl BitPatterns {
    fn new(dtype: DType) -> Self {
        let fraction_bits = match dtype {
            DType::F32 => Some(23),
            DType::F16 => Some(10),
            DType::F143 => Some(3),
            DType::F152 => Some(2),
            _ => None,
        };
        Self { dtype, sign: 1 << (8 * dtype.size() - 1), exponent: fraction_bits.map(|it| 1 << it) }
    }

    fn all(self) -> u64 {
        self.sign | (self.sign - 1)
    }

    fn one(self) -> u64 {
        let one = Array::from_values(self.dtype, [1.0]).expect("every type has a 1");
        one.bits().sum()
    }

    fn is_unsigned(self) -> bool {
        self.dtype.to_f64(self.all()) > 0.0
    }

    fn magnitude(self, bits: u64) -> u64 {
        match self.exponent {
            Some(_) => bits & !self.sign,
            None if self.dtype.to_f64(bits) < 0.0 => bits.wrapping_neg() & self.all(),
            None => bits,
        }
    }

    fn signed(self, magnitude: u64, negative: bool) -> u64 {
        match self.exponent {
            Some(_) if negative => magnitude | self.sign,
            None if negative && !self.is_unsigned() => magnitude.wrapping_neg() & self.all(),
            _ => magnitude,
        }
    }

    /// Each power of two is about as likely as any other.
    fn any_magnitude(self, rng: &mut Rng) -> u64 {
        match self.exponent {
            Some(_) => rng.u64(1..self.sign),
            None => self.sign >> rng.u32(..self.sign.ilog2()),
        }
    }

    /// A magnitude up to `bound`; for a float, within the four binades below it.
    fn below(self, bound: u64, rng: &mut Rng) -> u64 {
        rng.u64(self.exponent.map_or(0, |step| bound.saturating_sub(4 * step))..=bound)
    }

    fn round(self, rng: &mut Rng) -> u64 {
        let (magnitude, digits) = match self.exponent {
            Some(step) => (rng.u64(..self.sign), step.ilog2()),
            None => (self.below(self.any_magnitude(rng), rng), self.sign.ilog2()),
        };
        let digits = digits.min(magnitude.max(1).ilog2());
        let cut = if rng.bool() { digits } else { rng.u32(..=digits) };
        let nudged = (magnitude >> cut << cut).saturating_add_signed([-1, 0, 0, 1][rng.usize(..4)]);
        self.signed(nudged.min(self.sign - 1), rng.bool())
    }

    fn edges(self) -> Vec<u64> {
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

#[cfg(test)]
mod tests {
    use super::*;

    fn drawn(dtype: DType, finite: bool) -> Vec<u64> {
        let (like, mut rng) = (Array::zeros(dtype, 300), Rng::with_seed(1));
        let arrays: Vec<_> =
            (0..12).map(|round| generate(&like, round, finite, &mut rng)).collect();
        arrays.iter().flat_map(Array::bits).collect()
    }

    #[test]
    fn the_edges_of_each_kind_of_type_come_up() {
        for (dtype, edges) in [
            (DType::F16, &[0x8000, 0x0001, 0x03ff, 0x7bff, 0xfc00, 0x7e00, 0x7c01, 0x6000][..]),
            (DType::F32, &[0x8000_0000, 0x0080_0000, 0x7f7f_ffff, 0x7f80_0000]),
            (DType::F143, &[0x80, 0x7f, 0x01]),
            (DType::I32, &[0, 0x7fff_ffff, 0x8000_0000, 0xffff_ffff, 0xffff]),
            (DType::U64, &[0, u64::MAX]),
        ] {
            let bits = drawn(dtype, false);
            assert!(edges.iter().all(|edge| bits.contains(edge)), "{dtype}");
        }
    }

    #[test]
    fn finite_means_finite_in_every_type() {
        for &dtype in DType::ALL {
            assert!(drawn(dtype, true).iter().all(|&it| dtype.to_f64(it).is_finite()), "{dtype}");
        }
    }
}
