//! What convoys have done to each word of memory, in two bytes where a cell takes dozens.
//!
//! The marks are about one phase. A word that only convoys have touched needs no cell at all. Once
//! the checker has looked at a word, its cell is the truth, and a convoy must ask there first.

use std::{mem, ops::Range};

use ipusim_float::{Host, Wide, Word};
use ipusim_isa::{
    WORKERS,
    memory::{BASE, BYTES},
};

use crate::race::Stamp;

/// A bit for each worker whose present launch has loaded the word. All such loads count as used.
const LOADED: u16 = (1 << WORKERS) - 1;
/// A bit for the worker whose present launch has stored it.
const STORED: u16 = LOADED << WORKERS;
/// A launch that has ended has loaded it.
const LOADED_EARLIER: u16 = 1 << 12;
const ASK_LOAD: u16 = 1 << 13;
const ASK_STORE: u16 = 1 << 14;
const ASK: u16 = ASK_LOAD | ASK_STORE;
/// It holds a defined value, of which its cell has not heard.
const PENDING: u16 = 1 << 15;

/// Marks are cleared so many at a time.
const CHUNK: usize = 256;

const fn loaded_by(lane: usize) -> u16 {
    1 << lane
}

const fn stored_by(lane: usize) -> u16 {
    1 << (WORKERS + lane)
}

const fn rivals_of_load(lane: usize) -> u16 {
    STORED & !stored_by(lane)
}

const fn rivals_of_store(lane: usize) -> u16 {
    rivals_of_load(lane) | LOADED & !loaded_by(lane) | LOADED_EARLIER
}

#[inline(always)]
fn index(address: u32) -> usize {
    (address - BASE) as usize / 4
}

fn chunks(range: &Range<u32>) -> Range<usize> {
    index(range.start) / CHUNK..index(range.end - 1) / CHUNK + 1
}

const WORDS: usize = BYTES as usize / 4;
/// Past the end of memory, each idle lane of a convoy has two marks to play with.
const WITH_SPARE: usize = WORDS + 2 * WORKERS;

/// For each worker, the index of the first word of an access.
#[derive(Clone, Copy)]
pub(crate) struct Starts(Wide, Host);

impl Starts {
    /// `members` is all ones where the address is meant, and then it is in memory.
    #[inline(always)]
    pub fn new(host: Host, members: Wide, addresses: Wide) -> Self {
        let spare = Wide([0, 2, 4, 6, 8, 10, 0, 0]).map(|it| it + WORDS as u32);
        let indices = host.pin(addresses).map(|it| it.wrapping_sub(BASE) / 4);
        Self(host.blend(members, indices, spare), host)
    }
}

/// The marks of one or two words for each worker, as they were.
#[derive(Clone, Copy)]
struct Replaced {
    starts: [u32; 8],
    marks: [u32; 8],
    words: usize,
}

/// Empty until the first stretch.
#[derive(Clone, Default)]
pub(crate) struct Marks {
    words: Vec<u16>,
    /// What this stretch has replaced.
    undo: Vec<Replaced>,
    /// The chunks that may have marks of this phase.
    is_marked: Vec<bool>,
    /// Those that may have any other.
    is_used: Vec<bool>,
    /// Clear marks that an earlier run has left.
    spare: Vec<u16>,
    /// The launch that each worker's bits stand for.
    pub launches: [Stamp; WORKERS],
}

impl Marks {
    pub fn is_empty(&self) -> bool {
        self.words.is_empty()
    }

    pub fn allocate(&mut self) {
        self.words =
            if self.spare.is_empty() { vec![0; WITH_SPARE] } else { mem::take(&mut self.spare) };
        debug_assert!(self.words.iter().all(|&mark| mark == 0));
        self.undo.reserve(1 << 12);
        self.is_marked = vec![false; self.words.len().div_ceil(CHUNK)];
        self.is_used = self.is_marked.clone();
    }

    /// Empty marks that keep this room, since clearing all of it would be much of a short run.
    pub fn emptied(mut self) -> Self {
        let is_dirty = self.is_marked.iter().zip(&self.is_used).map(|(x, y)| x | y);
        let chunks = self.words.chunks_mut(CHUNK).zip(is_dirty);
        chunks.filter(|(_, is_dirty)| *is_dirty).for_each(|(marks, _)| marks.fill(0));
        self.words.iter_mut().skip(WORDS).for_each(|spare| *spare = 0);
        self.undo.clear();
        let spare = if self.is_empty() { self.spare } else { self.words };
        Self { spare, undo: self.undo, ..Self::default() }
    }

    pub fn heap_bytes(&self) -> usize {
        size_of_val(&self.words[..])
    }

    /// Sends loads of these bytes to their cells, and perhaps stores too.
    pub fn refer(&mut self, range: &Range<u32>, stores_too: bool) {
        if !range.is_empty() {
            self.is_used[chunks(range)].fill(true);
            let marks = &mut self.words[index(range.start)..=index(range.end - 1)];
            marks.iter_mut().for_each(|mark| *mark |= if stores_too { ASK } else { ASK_LOAD });
        }
    }

    /// Makes the word's cell the truth, and gives the store that it has yet to hear of.
    #[inline]
    pub fn hand_over(&mut self, address: u32) -> Option<Stamp> {
        let mark = self.words.get_mut(index(address))?;
        self.is_used[index(address) / CHUNK] = true;
        let old = mem::replace(mark, *mark & (LOADED | LOADED_EARLIER) | ASK);
        (old & PENDING != 0).then(|| match (old & STORED) >> WORKERS {
            0 => Stamp::LONG_AGO,
            bit => self.launches[bit.trailing_zeros() as usize].access(BASE, 0b1111),
        })
    }

    #[inline]
    pub fn is_pending(&self, address: u32) -> bool {
        self.words.get(index(address)).is_some_and(|mark| mark & PENDING != 0)
    }

    /// Whether a convoy's load may race with a store that the checker follows.
    #[inline]
    pub fn has_load_against(&self, address: u32, store: Stamp) -> bool {
        let mark = self.words.get(index(address)).map_or(0, |it| it & (LOADED | LOADED_EARLIER));
        let is_rival = |(lane, launch): (usize, &Stamp)| {
            mark & loaded_by(lane) != 0 && launch.is_concurrent(store)
                || mark & LOADED_EARLIER != 0 && launch.is_in_phase_of(store)
        };
        mark != 0 && self.launches.iter().enumerate().any(is_rival)
    }

    /// Changes a mark unless it has one of the `barred` bits, and says whether it did.
    #[inline(always)]
    fn update(&mut self, address: u32, barred: u16, cleared: u16, set: u16) -> bool {
        let mark = &mut self.words[index(address)];
        let (old, new) = (*mark, *mark & !cleared | set);
        if old & barred == 0 && new != old {
            *mark = new;
            let starts = [index(address) as u32; _];
            self.undo.push(Replaced { starts, words: 1, marks: [old.into(); _] });
        }
        old & barred == 0
    }

    /// As [`update`](Self::update), for all workers and `W` words each, or for none.
    #[inline(always)]
    fn update_all<const W: usize>(
        &mut self,
        starts: &Starts,
        barred: impl Fn(usize) -> u16,
        cleared: u16,
        set: impl Fn(usize) -> u16,
    ) -> bool {
        let Some(words) = self.words.first_chunk_mut::<WITH_SPARE>() else { return false };
        let each = |bits: u16| u32::from(bits) * if W == 2 { 0x1_0001 } else { 1 };
        let (Starts(starts, host), mut olds) = (*starts, Wide::default());
        for lane in 0..WORKERS {
            // The bound changes none, but spares a check on each use.
            let words = &mut words[starts.0[lane].min(WITH_SPARE as u32 - 2) as usize..][..W];
            olds.0[lane] = (0..W).fold(0, |old, word| old | u32::from(words[word]) << (16 * word));
            let new = olds.0[lane] & !each(cleared) | each(set(lane));
            (0..W).for_each(|word| words[word] = (new >> (16 * word)) as u16);
        }
        let (mut barring, mut setting) = (Wide::default(), Wide::default());
        for lane in 0..WORKERS {
            (barring.0[lane], setting.0[lane]) = (each(barred(lane)), each(set(lane)));
        }
        let olds = host.pin(olds);
        let is_barred = host.overlap(olds, barring);
        if host.escapes(setting, olds)
            || cleared != 0 && host.overlap(olds, Wide::splat(each(cleared)))
        {
            self.undo.push(Replaced { starts: starts.0, marks: olds.0, words: W });
            if is_barred {
                self.undo_latest();
            }
        }
        !is_barred
    }

    #[inline(never)]
    fn undo_latest(&mut self) -> Option<()> {
        let Replaced { starts, words, marks } = self.undo.pop()?;
        for lane in (0..WORKERS).rev() {
            let start = starts[lane] as usize;
            self.words[start] = marks[lane] as u16;
            if words == 2 {
                self.words[start + 1] = (marks[lane] >> 16) as u16;
            }
        }
        Some(())
    }

    /// As [`load`](Self::load), for all workers or for none.
    #[inline(always)]
    pub fn load_all<const W: usize>(&mut self, starts: &Starts) -> bool {
        self.update_all::<W>(starts, |lane| rivals_of_load(lane) | ASK_LOAD, 0, loaded_by)
    }

    /// As [`store`](Self::store), for all workers or for none.
    #[inline(always)]
    pub fn store_all<const W: usize>(&mut self, starts: &Starts) -> bool {
        let barred = |lane| rivals_of_store(lane) | ASK_STORE;
        self.update_all::<W>(starts, barred, ASK_LOAD, |lane| PENDING | stored_by(lane))
    }

    /// Notes a load, if it is known to give a defined and plain value that no rival has stored.
    #[inline(always)]
    pub fn load(&mut self, address: u32, lane: usize) -> bool {
        self.update(address, rivals_of_load(lane) | ASK_LOAD, 0, loaded_by(lane))
    }

    /// Notes a store of a defined and plain value, if it is known to have no rival.
    #[inline(always)]
    pub fn store(&mut self, address: u32, lane: usize) -> bool {
        self.update(address, rivals_of_store(lane) | ASK_STORE, ASK_LOAD, PENDING | stored_by(lane))
    }

    /// As [`load`](Self::load), for a word whose cell has no objection.
    pub fn load_after_asking(&mut self, address: u32, lane: usize, answer: Answer) -> bool {
        let (cleared, set) = match answer {
            Answer::ThisOnce => (0, 0),
            Answer::ForThisWorker => (ASK_LOAD, stored_by(lane)),
            Answer::ForAll => (ASK_LOAD, 0),
        };
        self.update(address, rivals_of_load(lane), cleared, set | loaded_by(lane))
    }

    /// Notes a load of a launch that has ended, if no convoy has stored the word since.
    pub fn load_earlier(&mut self, address: u32) -> bool {
        self.update(address, STORED, 0, LOADED_EARLIER)
    }

    /// As [`store`](Self::store), for a word whose cell has no objection.
    pub fn store_after_asking(&mut self, address: u32, lane: usize, is_plain: bool) -> bool {
        let asks = if is_plain { 0 } else { ASK };
        self.update(address, rivals_of_store(lane), ASK, PENDING | stored_by(lane) | asks)
    }

    pub fn is_loaded_by_another(&self, address: u32, lane: usize) -> bool {
        self.words[index(address)] & LOADED & !loaded_by(lane) != 0
    }

    /// To be called before convoys touch any of these bytes in a stretch.
    pub fn expect(&mut self, range: &Range<u32>) {
        self.is_marked[chunks(range)].fill(true);
    }

    pub fn keep(&mut self) {
        self.undo.clear();
    }

    pub fn undo(&mut self) {
        while self.undo_latest().is_some() {}
    }

    fn marked_chunks(&mut self) -> impl Iterator<Item = (u32, &mut [u16])> {
        let chunks = (BASE..).step_by(4 * CHUNK).zip(self.words.chunks_mut(CHUNK));
        chunks.zip(&self.is_marked).filter(|(_, is_marked)| **is_marked).map(|(chunk, _)| chunk)
    }

    /// Forgets who touched what, as a sync has ordered it all.
    pub fn end_phase(&mut self) {
        for (_, marks) in self.marked_chunks() {
            marks.iter_mut().for_each(|mark| *mark &= ASK | PENDING);
        }
        for (is_used, is_marked) in self.is_used.iter_mut().zip(&mut self.is_marked) {
            *is_used |= mem::take(is_marked);
        }
        self.launches = Default::default();
    }

    /// Frees a worker's bits for another launch in the same phase, and gives the words that it has
    /// stored, which must be handed over. In its `own` memory, launches are ordered anyway.
    pub fn end_launch(&mut self, lane: usize, own: &Range<u32>) -> Vec<u32> {
        let mut stored = Vec::new();
        for (start, marks) in self.marked_chunks() {
            for (address, mark) in (start..).step_by(4).zip(marks) {
                if *mark & loaded_by(lane) != 0 && !own.contains(&address) {
                    *mark = *mark & !loaded_by(lane) | LOADED_EARLIER;
                }
                stored.extend((*mark & stored_by(lane) != 0).then_some(address));
            }
        }
        stored
    }
}

/// Which further loads of a word need not ask its cell.
#[derive(Clone, Copy)]
pub(crate) enum Answer {
    ThisOnce,
    /// The worker's present launch has stored it.
    ForThisWorker,
    ForAll,
}
