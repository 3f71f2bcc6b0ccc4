//! The shadow of tile memory.

use std::{ops::Range, sync::Arc};

use ipusim_isa::memory::{BASE, END};
use ipusim_tile::Lanes;

use crate::{
    Layout,
    anchor::Anchor,
    marks::Marks,
    origin::OriginId,
    paged::{PAGE_BYTES, Paged},
    race::WordHistory,
    shadow::{Shadow, bits_of, bytes_with},
    thread::ShadowThread,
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
    pub marks: Marks,
}

impl ShadowMemory {
    pub fn new(layout: Layout) -> Self {
        let (cells, spills, marks) = Default::default();
        Self { layout: Arc::new(layout), cells, spills, marks }
    }

    #[inline]
    pub fn cell(&mut self, address: u32) -> &mut Cell {
        let unheard = self.marks.hand_over(address);
        let cell = self.cells.entry_with(address, |start, cells| fill(&self.layout, start, cells));
        if let Some(store) = unheard {
            cell.write(0b1111, &Shadow::default());
            cell.history.store = store;
        }
        cell
    }

    /// A cell that may not have heard of a convoy's store.
    pub fn peek(&mut self, address: u32) -> &Cell {
        self.cells.entry_with(address, |start, cells| fill(&self.layout, start, cells))
    }

    /// Makes the marks stand for the present launches of these workers.
    pub fn begin_stretch(&mut self, threads: &[ShadowThread], running: Lanes) {
        if self.marks.is_empty() {
            self.marks.allocate();
            let unset = self.layout.overlapping(BASE..END).filter(|it| !it.initialised);
            unset.for_each(|region| self.marks.refer(&region.range, false));
            let followed = self.cells.pages().map(|(start, _)| start..start + PAGE_BYTES);
            let own = threads.iter().map(|thread| thread.own_memory.clone());
            followed.chain(own).for_each(|range| self.marks.refer(&range, true));
        }
        for lane in running.iter() {
            let ShadowThread { time, knows_itself, own_memory, .. } = &threads[lane];
            if self.marks.launches.iter().any(|it| it.is_some() && !it.is_in_phase_of(*time)) {
                self.marks.end_phase();
            }
            let before = self.marks.launches[lane];
            if !before.is_in_launch_of(*time) {
                if before.is_some() {
                    self.marks
                        .end_launch(lane, own_memory)
                        .into_iter()
                        .for_each(|it| _ = self.cell(it));
                }
                self.marks.launches[lane] = time.tied_to_its_worker(*knows_itself);
            }
        }
    }

    /// The words in which a store has left something undefined, in order of address.
    pub fn spoiled_cells(&self) -> impl Iterator<Item = (u32, &Cell)> {
        self.cells.iter().filter(|(_, cell)| cell.spoiled != 0)
    }

    pub fn heap_bytes(&self) -> usize {
        self.cells.heap_bytes() + self.spills.heap_bytes() + self.marks.heap_bytes()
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
