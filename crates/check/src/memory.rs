//! The shadow of tile memory.

use std::{ops::Range, sync::Arc};

use crate::{
    Layout,
    anchor::Anchor,
    origin::OriginId,
    paged::{PAGE_BYTES, Paged},
    race::WordHistory,
    shadow::{Shadow, bits_of, bytes_with},
};

/// The shadow of one word. Sets of bytes have a bit for each byte.
#[derive(Clone, Copy, Default)]
pub(crate) struct Cell {
    /// The bits that are defined.
    pub defined: u32,
    /// The origin of the `spoiled` bytes. Other undefined ones have never been written.
    pub origin: OriginId,
    /// The bytes in which a store has left something undefined.
    pub spoiled: u8,
    /// The bytes that lie in a region.
    pub owned: u8,
    /// The bytes that a store had no right to, and may yet put back.
    pub borrowed: u8,
    /// Whether the `spoiled` bytes have been loaded again, as a spill is.
    pub is_reloaded: bool,
    /// That of the value which was stored last.
    pub anchor: Anchor,
    pub history: WordHistory,
}

impl Cell {
    /// Replaces some bytes with those of `value`.
    #[inline]
    pub fn write(&mut self, bytes: u8, value: &Shadow) {
        let (bits, undefined) = (bits_of(bytes), value.undefined & bits_of(bytes));
        self.defined = (self.defined | bits) & !undefined;
        self.spoiled &= !bytes;
        (self.anchor, self.is_reloaded) = (value.anchor, false);
        if undefined != 0 {
            self.spoiled |= bytes_with(undefined);
            self.origin = value.origin;
        }
    }
}

#[derive(Clone)]
pub(crate) struct ShadowMemory {
    pub layout: Arc<Layout>,
    cells: Paged<Cell>,
    /// What contexts have put in their own stack and scratch, so that it comes back with all that
    /// was known about it. It is the only way from a main register to an aux register.
    pub spills: Paged<Shadow>,
}

impl ShadowMemory {
    pub fn new(layout: Layout) -> Self {
        Self { layout: Arc::new(layout), cells: Paged::default(), spills: Paged::default() }
    }

    #[inline]
    pub fn cell(&mut self, address: u32) -> &mut Cell {
        self.cells.entry_with(address, |start, cells| fill(&self.layout, start, cells))
    }

    /// The words that have been touched, and others near them.
    pub fn cells(&self) -> impl Iterator<Item = (u32, &Cell)> {
        self.cells.iter()
    }

    pub fn heap_bytes(&self) -> usize {
        self.cells.heap_bytes() + self.spills.heap_bytes()
    }
}

/// The bytes of a word that lie in a range.
#[inline]
pub(crate) fn bytes_within(word: u32, range: &Range<u32>) -> u8 {
    let below = |limit: u32| (1 << limit.saturating_sub(word).min(4)) - 1;
    below(range.end) & !below(range.start)
}

#[cold]
fn fill(layout: &Layout, start: u32, cells: &mut [Cell]) {
    for region in layout.overlapping(start..start + PAGE_BYTES) {
        for (word, cell) in (start..).step_by(4).zip(&mut *cells) {
            let bytes = bytes_within(word, &region.range);
            cell.owned |= bytes;
            if region.initialised {
                cell.defined |= bits_of(bytes);
            }
        }
    }
}
