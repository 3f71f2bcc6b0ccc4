//! Each worker's xoroshiro128aox generator, and what instructions make of its output.

use crate::format::Noise;

/// The all-zero state, which a tile has after reset, yields zeros for ever.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Generator(pub [u64; 2]);

/// The two outputs that an instruction takes, however few bits it needs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Draw(pub [u64; 2]);

impl Generator {
    /// The state after a write to `$PRNG_SEED`.
    pub fn seeded(seed: u32) -> Self {
        let first = u64::from(!seed) << 32 | u64::from(seed);
        Self([first, first.rotate_left(13)])
    }

    pub fn draw(&mut self) -> Draw {
        Draw([self.next(), self.next()])
    }

    fn next(&mut self) -> u64 {
        let [first, second] = self.0;
        let (both, either) = (first & second, first ^ second);
        self.0 = [first.rotate_left(55) ^ either ^ either << 14, either.rotate_left(36)];
        either ^ (both.rotate_left(1) | both.rotate_left(2))
    }
}

impl Draw {
    /// Two sums of twelve 5-bit fields, centred and scaled. Halves hold them exactly.
    pub fn gaussians(self) -> [f64; 2] {
        self.0.map(|bits| {
            let sum: u64 = (0..12).map(|field| bits >> (5 * field) & 31).sum();
            (sum as f64 - 186.0) / 32.0
        })
    }

    /// Whether `rmask` keeps the value at 16-bit lane `lane`, given its probability operand.
    pub fn keeps(self, lane: usize, probability: u32) -> bool {
        u32::from((self.0[0] >> (16 * lane)) as u16) < probability & 0x1_ffff
    }

    pub(crate) fn half_noise(self, lane: usize) -> Noise {
        let (low, high) = (self.0[0] >> (16 * lane) & 0xffff, self.0[1] >> (8 * lane) & 0xff);
        Noise { bits: (high << 16 | low) as u32, precision: 24 }
    }

    pub(crate) fn quarter_noise(self, lane: usize) -> Noise {
        let (low, high) = (self.0[0] >> (8 * lane) & 0xff, self.0[1] >> (8 * lane) & 7);
        Noise { bits: (high << 8 | low) as u32, precision: 11 }
    }
}
