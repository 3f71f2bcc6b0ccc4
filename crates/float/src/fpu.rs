//! The reference: portable scalar arithmetic with every special case and flag.
//!
//! Halves are computed as singles. That rounds twice, but a single has more than twice a half's
//! precision, so sums and products still come out correctly rounded.

use crate::{
    Arithmetic, Draw, Extreme, Flags, Format, Function, Operator, Relation, Word, dot,
    format::{Noise, flush},
    join_halves, split_halves,
};

pub(crate) const NAN: u32 = Format::F32.nan();

#[derive(Clone, Copy, Debug, Default)]
pub struct Fpu {
    /// `$FP_CTL.NANOO`: a narrow result that overflows becomes NaN instead of saturating.
    pub nan_on_overflow: bool,
    /// The random bits of an instruction that rounds stochastically.
    pub draw: Option<Draw>,
    pub raised: Flags,
}

impl Fpu {
    /// Raises INVALID and gives the NaN of `format`.
    pub(crate) fn invalid(&mut self, format: Format) -> u32 {
        self.raised |= Flags::INVALID;
        format.nan()
    }

    /// Any format as an operand, with infinities kept.
    #[inline]
    pub(crate) fn operand(&mut self, format: Format, bits: u32) -> u32 {
        match format {
            _ if format.is_signalling(bits) => self.invalid(Format::F32),
            _ if format.is_nan(bits) => NAN,
            Format::F32 => flush(bits),
            _ => (format.to_f64(bits) as f32).to_bits(),
        }
    }

    #[inline]
    pub(crate) fn half(&mut self, bits: u32) -> u32 {
        if Format::F16.is_infinite(bits) {
            return self.invalid(Format::F32);
        }
        self.operand(Format::F16, bits)
    }

    /// Rounds into a half or an 8-bit float, neither of which arithmetic ever makes infinite.
    #[inline]
    pub(crate) fn round(&mut self, format: Format, value: f64, noise: Option<Noise>) -> u32 {
        match format.round_magnitude(value, noise) {
            Some(magnitude) => format.with_sign_of(value, magnitude),
            None if value.is_nan() => format.nan(),
            None if value.is_infinite() => self.invalid(format),
            None if self.nan_on_overflow => {
                self.raised |= Flags::OVERFLOW;
                self.invalid(format)
            }
            None => {
                self.raised |= Flags::OVERFLOW;
                format.with_sign_of(value, format.largest())
            }
        }
    }

    /// Rounds an operand as half number `lane` of the result.
    #[inline]
    pub fn to_half(&mut self, operand: u32, lane: usize) -> u32 {
        let noise = self.draw.map(|draw| draw.half_noise(lane));
        self.round(Format::F16, f32::from_bits(operand).into(), noise)
    }

    /// Applies the IPU's rules to a host result. A NaN or an infinity that did not come from
    /// `operands` raises INVALID or `on_infinity`.
    #[inline]
    pub(crate) fn single_result(
        &mut self,
        result: u32,
        operands: &[u32],
        on_infinity: Flags,
    ) -> u32 {
        let inherited =
            |test: fn(Format, u32) -> bool| operands.iter().any(|&x| test(Format::F32, x));
        if Format::F32.is_nan(result) {
            return if inherited(Format::is_nan) { NAN } else { self.invalid(Format::F32) };
        }
        if Format::F32.is_infinite(result) && !inherited(Format::is_infinite) {
            self.raised |= on_infinity;
        }
        flush(result)
    }
}

/// Flushes a single and gives a NaN the IPU's bits, raising nothing.
#[inline]
fn quietly(single: u32) -> u32 {
    if Format::F32.is_nan(single) { NAN } else { flush(single) }
}

impl Arithmetic<u32> for Fpu {
    #[inline]
    fn single(&mut self, word: u32) -> u32 {
        self.operand(Format::F32, word)
    }

    fn halves(&mut self, word: u32) -> [u32; 2] {
        split_halves(word).map(|bits| self.half(bits))
    }

    fn widen(&mut self, word: u32) -> [u32; 2] {
        split_halves(word).map(|bits| self.operand(Format::F16, bits))
    }

    fn quarters(&mut self, word: u32, format: u32) -> [u32; 4] {
        word.to_le_bytes().map(|byte| self.operand(Format::of_format_bit(format), byte.into()))
    }

    #[inline]
    fn read_out(&mut self, accumulator: u32) -> u32 {
        if Format::F32.is_infinite(accumulator) {
            self.raised |= Flags::OVERFLOW;
        }
        quietly(accumulator)
    }

    #[inline]
    fn apply(&mut self, operator: Operator, x: u32, y: u32) -> u32 {
        self.single_result(operator.on_host(x, y), &[x, y], Flags::OVERFLOW)
    }

    #[inline]
    fn product(&mut self, x: u32, y: u32) -> u32 {
        self.single_result(x.zip_singles(y, |x, y| x * y), &[x, y], Flags::empty())
    }

    #[inline]
    fn accumulate(&mut self, accumulator: u32, x: u32) -> u32 {
        quietly(flush(accumulator).zip_singles(x, |x, y| x + y))
    }

    #[inline]
    fn dot<const N: usize>(&mut self, x: [u32; N], y: [u32; N]) -> u32 {
        quietly(dot::exact_sum(dot::products(x, y)))
    }

    fn narrow(&mut self, [low, high]: [u32; 2], position: usize) -> u32 {
        join_halves([self.to_half(low, 2 * position), self.to_half(high, 2 * position + 1)])
    }

    fn half_extreme(&mut self, extreme: Extreme, x: u32, y: u32) -> u32 {
        each_half(x, y, |x, y| self.extreme(Format::F16, extreme, x, y))
    }

    fn single_extreme(&mut self, extreme: Extreme, x: u32, y: u32) -> u32 {
        self.extreme(Format::F32, extreme, flush(x), flush(y))
    }

    fn half_compare(&mut self, relation: Relation, x: u32, y: u32) -> u32 {
        each_half(x, y, |x, y| self.compare(Format::F16, relation, x, y))
    }

    fn single_compare(&mut self, relation: Relation, x: u32, y: u32) -> u32 {
        self.compare(Format::F32, relation, flush(x), flush(y))
    }

    fn half_function(&mut self, function: Function, word: u32) -> u32 {
        join_halves(split_halves(word).map(|bits| self.function_of_half(function, bits)))
    }
}

#[inline]
fn each_half(x: u32, y: u32, mut f: impl FnMut(u32, u32) -> u32) -> u32 {
    let (x, y) = (split_halves(x), split_halves(y));
    join_halves([f(x[0], y[0]), f(x[1], y[1])])
}
