//! The IPU's narrow floats, as far as the models need them.

use half::f16;

/// The one half-precision NaN that the IPU produces.
pub const QUIET_NAN: f16 = f16::from_bits(0x7ECE);

/// Rounds once, to nearest-even, and saturates at the largest finite half.
///
/// `f16::from_f64` rounds through `f32` on some hosts. Making that first step round to odd keeps
/// the second one correct.
pub fn narrow(value: f64) -> f16 {
    let value = value.clamp(f16::MIN.to_f64(), f16::MAX.to_f64());
    let nearest = value as f32;
    let toward_zero = nearest.to_bits() - u32::from(f64::from(nearest).abs() > value.abs());
    let inexact = f64::from(nearest) != value;
    f16::from_f32(f32::from_bits(toward_zero | u32::from(inexact)))
}

/// A half-precision product. An infinite operand counts as a NaN.
pub fn multiply(a: f16, b: f16) -> f16 {
    if a.is_finite() && b.is_finite() { narrow(a.to_f64() * b.to_f64()) } else { QUIET_NAN }
}

/// The correctly rounded exponential of a finite half.
pub fn exp(x: f16) -> f16 {
    narrow(x.to_f64().exp())
}

/// `count` bell-shaped values around zero with standard deviation `spread`, fixed by `seed`.
pub fn random_halves(count: usize, spread: f64, seed: u64) -> Vec<f16> {
    let mut random = fastrand::Rng::with_seed(seed);
    let mut bell = || (0..12).map(|_| random.f64()).sum::<f64>() - 6.0;
    (0..count).map(|_| narrow(spread * bell())).collect()
}

/// The 8-bit floats, numbered as in `$FP_NFMT`.
#[derive(Clone, Copy, Debug)]
pub enum Quarter {
    F152 = 0,
    F143 = 1,
}

impl Quarter {
    /// The value of any byte but 0x80, the NaN.
    pub fn to_f64(self, byte: u8) -> f64 {
        let (steps, bias) = match self {
            Self::F152 => (4, 16),
            Self::F143 => (8, 8),
        };
        let (exponent, fraction) = (i32::from(byte & 0x7F) / steps, i32::from(byte) % steps);
        let significand = f64::from(exponent.min(1)) + f64::from(fraction) / f64::from(steps);
        let magnitude = significand * 2f64.powi(exponent.max(1) - bias);
        if byte < 0x80 { magnitude } else { -magnitude }
    }

    /// `count` bytes drawn evenly from those below 8 in magnitude, fixed by `seed`.
    pub fn random(self, count: usize, seed: u64) -> Vec<u8> {
        let small = |&byte: &u8| byte != 0x80 && self.to_f64(byte).abs() < 8.0;
        let mut random = fastrand::Rng::with_seed(seed);
        std::iter::repeat_with(|| random.u8(..)).filter(small).take(count).collect()
    }
}
