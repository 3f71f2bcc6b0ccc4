//! Seeded noise. A saved case names only its seeds, so this sequence may never change.

/// The SplitMix64 generator.
pub(crate) struct Noise(pub u64);

impl Noise {
    pub fn next(&mut self) -> u64 {
        self.0 = self.0.wrapping_add(0x9e37_79b9_7f4a_7c15);
        let z = (self.0 ^ self.0 >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        let z = (z ^ z >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
        z ^ z >> 31
    }

    /// A word that an earlier vertex might have left. NaNs do the most harm, so they are common.
    pub fn leftover(&mut self) -> u32 {
        let bits = self.next();
        if bits >> 62 == 0 { bits as u32 | 0x7fc0_7e00 } else { bits as u32 }
    }

    /// Replaces the contents of `bytes` with so many.
    pub fn leftovers(&mut self, count: usize, bytes: &mut Vec<u8>) {
        bytes.resize(count.next_multiple_of(4), 0);
        let mut noise = Self(self.0);
        for word in bytes.as_chunks_mut().0 {
            *word = noise.leftover().to_le_bytes();
            // Keeps the loop scalar: SSE2 has to piece each 64-bit multiplication together.
            std::hint::black_box(());
        }
        self.0 = noise.0;
        bytes.truncate(count);
    }
}
