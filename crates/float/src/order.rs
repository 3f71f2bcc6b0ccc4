//! Comparisons, extremes, clamps and classes: the operations for which an f16 infinity is a number.

use crate::{Extreme, Flags, Format, Fpu, Relation, format::flush};

/// The codes that the `class` instructions write. Only the first three listed are public knowledge.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FloatClass {
    SignallingNan = 1,
    QuietNan = 2,
    NegativeZero = 5,
    NegativeInfinity = 3,
    NegativeNormal = 4,
    PositiveZero = 6,
    PositiveNormal = 7,
    PositiveInfinity = 8,
    NegativeDenormal = 9,
    PositiveDenormal = 10,
}

impl FloatClass {
    #[inline(always)]
    pub fn of(format: Format, bits: u32) -> Self {
        let magnitude = format.magnitude(flushed(format, bits));
        let (positive, negative) = match magnitude {
            _ if format.is_signalling(bits) => return Self::SignallingNan,
            _ if format.is_nan(bits) => return Self::QuietNan,
            _ if format.is_infinite(bits) => (Self::PositiveInfinity, Self::NegativeInfinity),
            0 => (Self::PositiveZero, Self::NegativeZero),
            _ if magnitude >> format.fraction_bits() == 0 => {
                (Self::PositiveDenormal, Self::NegativeDenormal)
            }
            _ => (Self::PositiveNormal, Self::NegativeNormal),
        };
        if bits & format.sign_bit() == 0 { positive } else { negative }
    }

    #[inline(always)]
    pub fn code_is_known(self) -> bool {
        matches!(self, Self::SignallingNan | Self::QuietNan | Self::NegativeZero)
    }
}

#[inline(always)]
fn flushed(format: Format, bits: u32) -> u32 {
    if format == Format::F32 { flush(bits) } else { bits }
}

/// Orders numbers by value, with -0 below +0.
#[inline(always)]
pub(crate) fn rank(format: Format, bits: u32) -> i32 {
    let magnitude = format.magnitude(bits) as i32;
    if bits & format.sign_bit() == 0 { magnitude } else { !magnitude }
}

/// Orders numbers by value, with -0 equal to +0.
#[inline(always)]
pub(crate) fn level(format: Format, bits: u32) -> i32 {
    let magnitude = format.magnitude(bits) as i32;
    if bits & format.sign_bit() == 0 { magnitude } else { -magnitude }
}

impl Fpu {
    #[inline]
    pub(crate) fn extreme(&mut self, format: Format, extreme: Extreme, x: u32, y: u32) -> u32 {
        match (format.is_nan(x), format.is_nan(y)) {
            (false, false) if extreme.prefers(rank(format, x), rank(format, y)) => x,
            (false, false) => y,
            _ if format.is_signalling(x) || format.is_signalling(y) => self.invalid(format),
            (true, true) => format.nan(),
            (true, false) => y,
            (false, true) => x,
        }
    }

    /// Unlike IEEE 754, even a test for equality is invalid on a quiet NaN.
    #[inline]
    pub(crate) fn compare(&mut self, format: Format, relation: Relation, x: u32, y: u32) -> u32 {
        let holds = if format.is_nan(x) || format.is_nan(y) {
            self.raised |= Flags::INVALID;
            relation == Relation::NotEqual
        } else {
            relation.holds(level(format, x), level(format, y))
        };
        if holds { u32::MAX } else { 0 }
    }

    /// Unlike `min` and `max`, a clamp lets any NaN win.
    pub fn clamp(&mut self, format: Format, x: u32, [low, high]: [u32; 2]) -> u32 {
        let all @ [x, low, high] = [x, low, high].map(|bits| flushed(format, bits));
        if all.iter().any(|&bits| format.is_signalling(bits)) {
            self.invalid(format)
        } else if all.iter().any(|&bits| format.is_nan(bits)) {
            format.nan()
        } else if level(format, x) > level(format, high) {
            high
        } else {
            self.extreme(format, Extreme::Greatest, x, low)
        }
    }
}
