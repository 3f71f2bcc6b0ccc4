//! The reference: portable scalar arithmetic with every special case and flag.
//!
//! Halves are computed as singles. That rounds twice, but a single has more than twice a half's
//! precision, so sums and products still come out correctly rounded.

use crate::{
    Arithmetic, Draw, Extreme, Flags, Format, Function, Operator, Panel, Relation, UNITS, Unary,
    Word, dot,
    format::{Noise, flush},
    function::cause_of_infinity,
    join_halves,
    ordinary::{self, are_finite_halves, fits_a_half, is_ordinary},
    panel::are_finite,
    split_halves,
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

    /// The exact sum of the products of halves or 8-bit floats, rounded once.
    pub fn dot<const N: usize>(&mut self, x: [u32; N], y: [u32; N]) -> u32 {
        quietly(dot::exact(x, y))
    }

    /// Runs the general form of an operation out of line. It gets a copy, so that the usual path can
    /// keep `self` in registers.
    #[inline(always)]
    fn seldom<T>(&mut self, general: impl FnOnce(&mut Self) -> T) -> T {
        #[cold]
        #[inline(never)]
        fn run<T>(fpu: &mut Fpu, general: impl FnOnce(&mut Fpu) -> T) -> T {
            general(fpu)
        }
        let mut copy = *self;
        let result = run(&mut copy, general);
        self.raised = copy.raised;
        result
    }
}

/// Flushes a single and gives a NaN the IPU's bits, raising nothing.
#[inline(always)]
fn quietly(single: u32) -> u32 {
    if is_ordinary(single) {
        return single;
    }
    std::hint::cold_path();
    if Format::F32.is_nan(single) { NAN } else { flush(single) }
}

impl Arithmetic<u32> for Fpu {
    #[inline(always)]
    fn single(&mut self, word: u32) -> u32 {
        if is_ordinary(word) {
            word
        } else {
            self.seldom(move |fpu| fpu.operand(Format::F32, word))
        }
    }

    #[inline(always)]
    fn halves(&mut self, word: u32) -> [u32; 2] {
        if !are_finite_halves(word) {
            return self.seldom(move |fpu| split_halves(word).map(|bits| fpu.half(bits)));
        }
        [ordinary::widen(word), ordinary::widen(word >> 16)]
    }

    #[inline(always)]
    fn widen(&mut self, word: u32) -> [u32; 2] {
        if !are_finite_halves(word) {
            return self
                .seldom(move |fpu| split_halves(word).map(|bits| fpu.operand(Format::F16, bits)));
        }
        self.halves(word)
    }

    fn quarters(&mut self, word: u32, format: u32) -> [u32; 4] {
        word.to_le_bytes().map(|byte| self.operand(Format::of_format_bit(format), byte.into()))
    }

    #[inline(always)]
    fn read_out(&mut self, accumulator: u32) -> u32 {
        if Format::F32.is_infinite(accumulator) {
            self.raised |= Flags::OVERFLOW;
        }
        quietly(accumulator)
    }

    #[inline(always)]
    fn unary(&mut self, unary: Unary, operand: u32) -> u32 {
        match unary {
            Unary::Function(function) => self.single_function(function, operand),
            Unary::ToSigned => self.to_signed(operand),
            Unary::ToUnsigned => self.to_unsigned(operand),
            Unary::ToWhole(mode) => self.to_whole(operand, mode),
        }
    }

    #[inline(always)]
    fn apply(&mut self, operator: Operator, x: u32, y: u32) -> u32 {
        let result = operator.on_host(x, y);
        if is_ordinary(result) {
            return result;
        }
        let flag =
            if operator == Operator::Divide { cause_of_infinity(y) } else { Flags::OVERFLOW };
        self.seldom(move |fpu| fpu.single_result(result, &[x, y], flag))
    }

    #[inline(always)]
    fn product(&mut self, x: u32, y: u32) -> u32 {
        let result = Operator::Multiply.on_host(x, y);
        if is_ordinary(result) {
            return result;
        }
        self.seldom(move |fpu| fpu.single_result(result, &[x, y], Flags::empty()))
    }

    #[inline(always)]
    fn accumulate(&mut self, accumulator: u32, x: u32) -> u32 {
        quietly(flush(accumulator).zip_singles(x, |x, y| x + y))
    }

    #[inline(always)]
    fn dot_of_two(&mut self, x: [u32; 2], y: [u32; 2]) -> u32 {
        let sum = dot::of_two(x, y);
        if f32::from_bits(sum).is_nan() { NAN } else { sum }
    }

    #[inline(always)]
    fn dots<const N: usize>(&mut self, x: [u32; N], panel: &Panel) -> [u32; UNITS] {
        if are_finite(x) && panel.refuses(x) == 0 {
            return panel.dots_as_doubles(x);
        }
        self.seldom(move |fpu| fpu.dots_term_by_term(x, panel))
    }

    #[inline(always)]
    fn narrow(&mut self, [low, high]: [u32; 2], position: usize) -> u32 {
        if self.draw.is_none() && fits_a_half(low) && fits_a_half(high) {
            return ordinary::narrow(low) | ordinary::narrow(high) << 16;
        }
        self.seldom(move |fpu| {
            join_halves([fpu.to_half(low, 2 * position), fpu.to_half(high, 2 * position + 1)])
        })
    }

    fn narrow_to_quarters(
        &mut self,
        operands: [u32; 2],
        format: u32,
        scale: u32,
        position: usize,
    ) -> u32 {
        let format = Format::of_format_bit(format);
        let [low, high] = [0, 1]
            .map(|lane| self.to_quarter(operands[lane], format, scale as i32, 2 * position + lane));
        low | high << 8
    }

    fn quarters_to_halves(&mut self, word: u32, format: u32, scale: u32) -> u32 {
        let (bytes, format) = ([word & 0xff, word >> 8 & 0xff], Format::of_format_bit(format));
        join_halves(bytes.map(|byte| self.quarter_to_half(byte, format, scale as i32)))
    }

    #[inline(always)]
    fn half_extreme(&mut self, extreme: Extreme, x: u32, y: u32) -> u32 {
        if !(are_finite_halves(x) && are_finite_halves(y)) {
            return self.seldom(move |fpu| {
                each_half(x, y, |x, y| fpu.extreme(Format::F16, extreme, x, y))
            });
        }
        each_half(x, y, |x, y| {
            let keeps_x = extreme.prefers(ordinary::half_rank(x), ordinary::half_rank(y));
            std::hint::select_unpredictable(keeps_x, x, y)
        })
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

    fn half_clamp(&mut self, x: u32, limits: u32) -> u32 {
        join_halves(split_halves(x).map(|x| self.clamp(Format::F16, x, split_halves(limits))))
    }

    fn single_clamp(&mut self, x: u32, limits: [u32; 2]) -> u32 {
        self.clamp(Format::F32, x, limits)
    }

    #[inline(always)]
    fn half_function(&mut self, function: Function, word: u32) -> u32 {
        let [low, high] = split_halves(word);
        join_halves([self.function_of_half(function, low), self.function_of_half(function, high)])
    }
}

#[inline(always)]
fn each_half(x: u32, y: u32, mut f: impl FnMut(u32, u32) -> u32) -> u32 {
    let (x, y) = (split_halves(x), split_halves(y));
    join_halves([f(x[0], y[0]), f(x[1], y[1])])
}
