//! Whether contexts that share words reached them in an order as good as round-robin's.
//!
//! Sharing is mostly harmless: a pipelined loop reads one item into its neighbour's part, or every
//! worker zeroes the same word. Each word is stamped with the cycles of its latest load and store,
//! and only an access that a later one has overtaken undoes the window.

use ipusim_isa::memory::BYTES;

#[derive(Clone, Copy, Default)]
struct Stamps {
    load: u32,
    store: u32,
    /// What the latest store wrote.
    value: u32,
}

/// Stamps are kept in pieces of this many words, so that a small kernel allocates little.
const PIECE: usize = 256;

#[derive(Default)]
pub struct Order {
    pieces: Vec<Option<Box<[Stamps; PIECE]>>>,
    /// The window's first cycle, and its stamp.
    start: (u64, u32),
    /// Above every stamp so far, which spares clearing them between windows.
    next: u32,
    /// The cycle of an access that overtook another in this window.
    pub overtaker: Option<u64>,
}

impl Order {
    /// Starts a window of at most `cycles` from `now`.
    pub fn begin(&mut self, now: u64, cycles: u64) {
        if self.next > u32::MAX / 2 {
            *self = Self::default();
        }
        self.pieces.resize((BYTES as usize / 4).div_ceil(PIECE), None);
        (self.start, self.overtaker) = ((now, self.next), None);
        self.next += cycles as u32;
    }

    /// Notes a load of the word at `offset`, or a store of `stored`, given the cycle's low word.
    #[inline]
    pub fn note(&mut self, offset: u32, stored: Option<u32>, cycle: u32) {
        let (word, (start, first_stamp)) = (offset as usize / 4, self.start);
        let stamp = first_stamp + cycle.wrapping_sub(start as u32);
        let piece =
            self.pieces[word / PIECE].get_or_insert_with(|| Box::new([Stamps::default(); PIECE]));
        let word = &mut piece[word % PIECE];
        let rival = match stored {
            None => word.store,
            // If no load falls between two stores of one value, their order cannot be seen.
            Some(value) if value == word.value => word.load,
            Some(_) => word.load.max(word.store),
        };
        match stored {
            None => word.load = word.load.max(stamp),
            Some(value) => (word.store, word.value) = (word.store.max(stamp), value),
        }
        if rival > stamp {
            let cycle = start + u64::from(rival - first_stamp);
            self.overtaker = Some(self.overtaker.map_or(cycle, |other| other.min(cycle)));
        }
    }
}
