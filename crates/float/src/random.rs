//! Each worker's xoroshiro128aox generator, and what instructions make of its output.

use crate::{Word, format::Noise};

/// Two numbers from their four words, low words first.
#[inline(always)]
fn joined([a, b, c, d]: [u32; 4]) -> [u64; 2] {
    [u64::from(b) << 32 | u64::from(a), u64::from(d) << 32 | u64::from(c)]
}

#[inline(always)]
fn split([first, second]: [u64; 2]) -> [u32; 4] {
    [first as u32, (first >> 32) as u32, second as u32, (second >> 32) as u32]
}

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

    /// As the four `$PRNG` registers hold it.
    pub fn words(self) -> [u32; 4] {
        split(self.0)
    }

    /// Draws in each context. Gives the new state, and [words](Draw::of_words) of what was drawn.
    #[inline(always)]
    pub fn draw_each<W: Word>(state: [W; 4]) -> ([W; 4], [W; 4]) {
        let [a, b, c, d, drawn @ ..] = W::each(
            state,
            #[inline(always)]
            |state| {
                let mut generator = Self(joined(state));
                let ([e, f, g, h], [a, b, c, d]) = (split(generator.draw().0), split(generator.0));
                [a, b, c, d, e, f, g, h]
            },
        );
        ([a, b, c, d], drawn)
    }

    #[inline(always)]
    pub fn draw(&mut self) -> Draw {
        Draw([self.next(), self.next()])
    }

    #[inline(always)]
    fn next(&mut self) -> u64 {
        let [first, second] = self.0;
        let (both, either) = (first & second, first ^ second);
        self.0 = [first.rotate_left(55) ^ either ^ either << 14, either.rotate_left(36)];
        either ^ (both.rotate_left(1) | both.rotate_left(2))
    }
}

impl Draw {
    #[inline(always)]
    pub fn of_words(words: [u32; 4]) -> Self {
        Self(joined(words))
    }

    /// As a single, the sum of twelve 5-bit fields of one output, centred and scaled. A half holds
    /// it exactly.
    #[inline(always)]
    pub fn gaussian(self, output: usize) -> u32 {
        let six_fields = |bits: u32| (0..6).map(|field| bits >> (5 * field) & 31).sum::<u32>();
        let sum = six_fields(self.0[output] as u32) + six_fields((self.0[output] >> 30) as u32);
        ((sum as i32 - 186) as f32 / 32.0).to_bits()
    }

    /// Whether `rmask` keeps the value at 16-bit lane `lane`, given its probability operand.
    #[inline(always)]
    pub fn keeps(self, lane: usize, probability: u32) -> bool {
        u32::from((self.0[0] >> (16 * lane)) as u16) < probability & 0x1_ffff
    }

    #[inline(always)]
    pub(crate) fn half_noise(self, lane: usize) -> Noise {
        let (low, high) = (self.0[0] >> (16 * lane) & 0xffff, self.0[1] >> (8 * lane) & 0xff);
        Noise { bits: (high << 16 | low) as u32, precision: 24 }
    }

    #[inline(always)]
    pub(crate) fn quarter_noise(self, lane: usize) -> Noise {
        let (low, high) = (self.0[0] >> (8 * lane) & 0xff, self.0[1] >> (8 * lane) & 7);
        Noise { bits: (high << 8 | low) as u32, precision: 11 }
    }
}
