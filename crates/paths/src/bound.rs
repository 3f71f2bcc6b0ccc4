//! An f64 softmax, and how far from it each kind of result may be.
//!
//! For a row with scores `s`, maximum `m` and scale `c`, let `x = c (s - m)`, `e = exp x` and
//! `p = e / Σe`, all in f64. `u = 2^-24` and `h = 2^-11` are the unit roundoffs of f32 and f16.
//!
//! # Against `p`
//!
//! An f32 result may be `8 + 2|x|` steps away. The 8 allows for a polynomial `exp`, a sum and a
//! division. The usual algorithm also rounds `x` twice, by up to `2u|x|` in all, which `exp` turns
//! into a relative error. The built-in kernels carry those roundings along, so their tests allow a
//! flat 8. For an f16 result the arithmetic is 8,192 times finer, and can only tip the last rounding.
//!
//! # Against the IPU's weights `w`
//!
//! 1. In whole panels of 16 keys the IPU uses `c` rounded to f16, `ĉ`, and its products are exact,
//!    so the exponent is off by `a = |ĉ - c| (m - s)`. In the tail it rounds two f32 products:
//!    `a = u c (|s| + |m|)`.
//! 2. Rounding the exponent to f32 and then f16 makes that `d = a + (h + 2u)(|x| + a) + 2^-25`.
//!    The last term covers f16 denormals.
//! 3. `exp` is correctly rounded to f16 and its argument is never positive, so `w` lies between
//!    `(1 - h) exp(x - d) - 2^-25` and `(1 + h) exp(min(x + d, 0)) + 2^-25`. Call the greater
//!    distance from `e` to those ends `ε`.
//! 4. With `W = Σw`, `w/W - p = ((w - e) + p (Σe - W)) / W`, which is at most `(ε + p Σε) / W`.
//!
//! A native result must be within that of `w/W`, plus its own limit, one more step and `2^-124`.

use ipusim_float::Format;

use crate::workload::PANEL;

/// The unit roundoffs of f32 and f16, and half of the smallest f16.
const SINGLE: f64 = 1.0 / (1u32 << 24) as f64;
const HALF: f64 = 1.0 / (1u32 << 11) as f64;
const HALF_FLOOR: f64 = 1.0 / (1u32 << 25) as f64;

/// Native kernels give zero for an exponential near the end of f32's normal range.
pub(crate) const FLUSHED: f64 = 4.0 * f32::MIN_POSITIVE as f64;

/// What is known of one key of a row.
pub(crate) struct KeyReference {
    /// `scale * (score - maximum)`.
    exponent: f64,
    pub probability: f64,
    /// How far the IPU's weight may be from `exp(exponent)`.
    weight_error: f64,
}

pub(crate) struct ReferenceRow {
    pub keys: Vec<KeyReference>,
    /// The sum of the weights' errors.
    total_error: f64,
}

impl ReferenceRow {
    pub fn new(scores: &[f64], scale: f32) -> Self {
        let scale = f64::from(scale);
        let half_scale = Format::F16.to_f64(Format::F16.from_f64(scale));
        let maximum = scores.iter().copied().fold(f64::MIN, f64::max);
        let exponent = |score: f64| scale * (score - maximum);
        let sum: f64 = scores.iter().map(|&score| exponent(score).exp()).sum();
        let reference = |(key, &score): (usize, &f64)| {
            let scaling_error = if key < scores.len() / PANEL * PANEL {
                (half_scale - scale).abs() * (maximum - score)
            } else {
                SINGLE * scale * (score.abs() + maximum.abs())
            };
            let exponent = exponent(score);
            let weight_error = weight_error(exponent, scaling_error);
            KeyReference { exponent, probability: exponent.exp() / sum, weight_error }
        };
        let keys: Vec<_> = scores.iter().enumerate().map(reference).collect();
        Self { total_error: keys.iter().map(|key| key.weight_error).sum(), keys }
    }

    /// How far a native result may be from the IPU's weight divided by `weight_sum`.
    pub fn golden_bound(&self, key: &KeyReference, weight_sum: f64, format: Format) -> f64 {
        let ipu = (key.weight_error + key.probability * self.total_error) / weight_sum;
        // One more, since the limit counts from the reference after rounding.
        let furthest = format.from_f64(key.probability) + key.ulp_limit(format) as u32 + 1;
        ipu + (format.to_f64(furthest) - key.probability) + FLUSHED
    }
}

/// The IPU rounds the exponent to f32 and then to f16, and rounds its exponential to f16.
fn weight_error(exponent: f64, scaling_error: f64) -> f64 {
    let rounding = (HALF + 2.0 * SINGLE) * (exponent.abs() + scaling_error) + HALF_FLOOR;
    let shift = scaling_error + rounding;
    let highest = (exponent + shift).min(0.0).exp() * (1.0 + HALF);
    let lowest = (exponent - shift).exp() * (1.0 - HALF);
    (highest - exponent.exp()).max(exponent.exp() - lowest) + HALF_FLOOR
}

impl KeyReference {
    /// How many steps of `format` a native result may be from the rounded probability.
    pub fn ulp_limit(&self, format: Format) -> u64 {
        match format {
            Format::F16 => 1,
            _ => 8 + (2.0 * self.exponent.abs().min(-FLUSHED.ln())) as u64,
        }
    }
}
