//! The four number formats, and rounding into them.

/// The 8-bit formats have no infinity and no negative zero: 0x80 is their only NaN.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Format {
    F32,
    F16,
    /// Five exponent bits with bias 16, and two fraction bits.
    F152,
    /// Four exponent bits with bias 8, and three fraction bits.
    F143,
}

const F64_FRACTION_BITS: u32 = 52;

/// Random bits for stochastic rounding, which line up with a significand of `precision` bits.
#[derive(Clone, Copy)]
pub(crate) struct Noise {
    pub bits: u32,
    pub precision: u32,
}

impl Format {
    /// The 8-bit format that a format bit of `$FP_NFMT` selects.
    pub const fn of_format_bit(bit: u32) -> Self {
        if bit & 1 == 0 { Self::F152 } else { Self::F143 }
    }

    pub const fn fraction_bits(self) -> u32 {
        match self {
            Self::F32 => 23,
            Self::F16 => 10,
            Self::F152 => 2,
            Self::F143 => 3,
        }
    }

    const fn bias(self) -> i32 {
        match self {
            Self::F32 => 127,
            Self::F16 => 15,
            Self::F152 => 16,
            Self::F143 => 8,
        }
    }

    pub const fn sign_bit(self) -> u32 {
        match self {
            Self::F32 => 1 << 31,
            Self::F16 => 1 << 15,
            Self::F152 | Self::F143 => 1 << 7,
        }
    }

    /// The bits of the largest finite value.
    pub const fn largest(self) -> u32 {
        match self {
            Self::F32 => 0x7f7f_ffff,
            Self::F16 => 0x7bff,
            Self::F152 | Self::F143 => 0x7f,
        }
    }

    /// The one NaN that the IPU produces.
    pub const fn nan(self) -> u32 {
        match self {
            Self::F32 => 0x7fd9_c07e,
            Self::F16 => 0x7ece,
            Self::F152 | Self::F143 => 0x80,
        }
    }

    const fn is_quarter(self) -> bool {
        matches!(self, Self::F152 | Self::F143)
    }

    pub(crate) const fn magnitude(self, bits: u32) -> u32 {
        bits & (self.sign_bit() - 1)
    }

    pub const fn is_nan(self, bits: u32) -> bool {
        if self.is_quarter() { bits == 0x80 } else { self.magnitude(bits) > self.largest() + 1 }
    }

    pub(crate) const fn is_infinite(self, bits: u32) -> bool {
        self.magnitude(bits) == self.largest() + 1
    }

    pub(crate) const fn is_signalling(self, bits: u32) -> bool {
        self.is_nan(bits) && bits >> (self.fraction_bits() - 1) & 1 == 0
    }

    /// The exact value of `bits`, with denormals kept.
    #[inline]
    pub fn to_f64(self, bits: u32) -> f64 {
        let magnitude = self.magnitude(bits);
        let value = if self.is_nan(bits) {
            f64::NAN
        } else if self.is_infinite(bits) {
            f64::INFINITY
        } else {
            let exponent = (magnitude >> self.fraction_bits()).max(1);
            let significand = magnitude - ((exponent - 1) << self.fraction_bits());
            let scale = exponent as i32 - self.bias() - self.fraction_bits() as i32;
            f64::from(significand) * power_of_two(scale)
        };
        f64::from_bits(value.to_bits() | u64::from(bits & self.sign_bit() != 0) << 63)
    }

    /// Rounds once, to nearest even, as array libraries do: overflow gives infinity, or NaN where
    /// the format has none. Instructions saturate instead, in [`Fpu`](crate::Fpu).
    pub fn from_f64(self, value: f64) -> u32 {
        match self.round_magnitude(value, None) {
            _ if value.is_nan() && !self.is_quarter() => {
                (self.largest() + 1) | 1 << (self.fraction_bits() - 1)
            }
            Some(magnitude) => self.with_sign_of(value, magnitude),
            None if self.is_quarter() => self.nan(),
            None => self.with_sign_of(value, self.largest() + 1),
        }
    }

    #[inline]
    pub(crate) fn with_sign_of(self, value: f64, magnitude: u32) -> u32 {
        let unsigned_zero = self.is_quarter() && magnitude == 0;
        if value.is_sign_negative() && !unsigned_zero {
            magnitude | self.sign_bit()
        } else {
            magnitude
        }
    }

    /// The bits of `abs(value)`, or `None` if it is not finite after rounding.
    #[inline]
    pub(crate) fn round_magnitude(self, value: f64, noise: Option<Noise>) -> Option<u32> {
        let bits = value.abs().to_bits();
        let exponent = (bits >> F64_FRACTION_BITS) as i32 - 1023;
        let significand = bits & ((1 << F64_FRACTION_BITS) - 1) | 1 << F64_FRACTION_BITS;
        let above_lowest = exponent - (1 - self.bias());
        let dropped = F64_FRACTION_BITS - self.fraction_bits() + (-above_lowest).max(0) as u32;
        if dropped > F64_FRACTION_BITS + 1 {
            return Some(0);
        }
        let dropped_mask = (1u64 << dropped) - 1;
        let nudge = match noise {
            Some(noise) => {
                u64::from(noise.bits) << (F64_FRACTION_BITS + 1 - noise.precision) & dropped_mask
            }
            None => dropped_mask / 2 + (significand >> dropped & 1),
        };
        // A carry out of the significand lands in the exponent, where it belongs.
        let exponent_field = (above_lowest.max(0) as u64) << self.fraction_bits();
        let magnitude = exponent_field + ((significand + nudge) >> dropped);
        (magnitude <= self.largest().into()).then_some(magnitude as u32)
    }
}

/// For exponents in the normal range of `f64`.
#[inline]
pub(crate) const fn power_of_two(exponent: i32) -> f64 {
    f64::from_bits(((exponent + 1023) as u64) << F64_FRACTION_BITS)
}

pub(crate) const SINGLE_SIGN: u32 = Format::F32.sign_bit();
pub(crate) const SINGLE_EXPONENT: u32 = Format::F32.largest() + 1;

/// The IPU has no f32 denormals: they are read and written as zeros of the same sign.
#[inline(always)]
pub const fn flush(single: u32) -> u32 {
    if single & SINGLE_EXPONENT == 0 { single & SINGLE_SIGN } else { single }
}
