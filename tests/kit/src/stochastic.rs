//! The cast from f32 to f16 with stochastic rounding, bit for bit, random generator included.

use half::f16;

use crate::float::narrow;
use crate::{Case, WORKERS};

/// xoroshiro128aox.
struct Generator(u64, u64);

impl Generator {
    fn seeded(seed: u32) -> Self {
        let state = u64::from(!seed) << 32 | u64::from(seed);
        Self(state, state.rotate_left(13))
    }

    fn next(&mut self) -> u64 {
        let (sum, carry) = (self.0 ^ self.1, self.0 & self.1);
        *self = Self(self.0.rotate_left(55) ^ sum ^ sum << 14, sum.rotate_left(36));
        sum ^ (carry.rotate_left(1) | carry.rotate_left(2))
    }

    /// The 24 random bits of each lane of one instruction.
    fn noise(&mut self) -> [u32; 4] {
        let (low, high) = (self.next().to_le_bytes(), self.next().to_le_bytes());
        [0, 1, 2, 3].map(|i| u32::from_le_bytes([low[2 * i], low[2 * i + 1], high[i], 0]))
    }
}

/// Adds less than one f16 step of noise to the magnitude, then rounds toward zero.
fn round(value: f32, noise: u32) -> f16 {
    let magnitude = f64::from(value.abs());
    let exponent = (value.abs().to_bits() >> 23) as i32 - 127;
    if exponent < -25 {
        return narrow(value.into());
    }
    let (single_step, half_step) = (2f64.powi(exponent - 23), 2f64.powi(exponent.max(-14) - 10));
    let nudged = magnitude + f64::from(noise) * single_step % half_step;
    narrow((nudged - nudged % half_step).copysign(value.into()))
}

/// One cast problem.
#[derive(Clone, Debug)]
pub struct StochasticCast {
    /// Finite, and a multiple of 4 in number.
    pub values: Vec<f32>,
    /// Worker n seeds its generator with this plus n.
    pub seed: u32,
}

impl StochasticCast {
    /// Magnitudes from below the smallest half to above the largest.
    pub fn random(len: usize, seed: u32) -> Self {
        let mut random = fastrand::Rng::with_seed(seed.into());
        let mut value = || (2.0 * random.f32() - 1.0) * 2f32.powi(random.i32(-26..=18));
        Self { values: (0..len).map(|_| value()).collect(), seed }
    }

    pub fn expected(&self) -> Vec<f16> {
        let mut generators: [_; WORKERS] =
            std::array::from_fn(|n| Generator::seeded(self.seed.wrapping_add(n as u32)));
        let noise = (0..).flat_map(|quad| generators[quad % WORKERS].noise());
        self.values.iter().zip(noise).map(|(&value, noise)| round(value, noise)).collect()
    }

    pub fn case(&self) -> Case {
        let (len, seed) = (self.values.len(), self.seed);
        assert!(len.is_multiple_of(4), "{len} values are not whole quads");
        let quads = len / 4;
        let text = format!(
            r#"# {len} floats.
entry = "stochastic_cast"
context = "all-workers"
vertex = [{{ ptr = "in" }}, {{ ptr = "out" }}, {{ u32 = {quads} }}, {{ u32 = {seed} }}]

[buffers]
in = {{ file = "in.npy", interleaved = true, align = 16 }}
out = {{ dtype = "f16", len = {len} }}

[expect]
out = {{ file = "out.npy" }}
"#
        );
        Case::new(text).array("in", &[len], &self.values).array("out", &[len], &self.expected())
    }
}
