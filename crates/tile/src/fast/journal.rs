//! The record of a window's memory accesses: enough to find a race and to undo the stores.

use ipusim_float::{Host, Wide, Word};
use ipusim_isa::{
    WORKERS,
    memory::{BASE, BYTES},
};

use super::order::Order;
use crate::{
    Access, Context, Direction,
    memory::{Memory, WITH_SPARE, load, replace},
};

/// In a word's mark, beside a bit for each context that touched it.
const WRITTEN: u8 = 0x80;
/// Marks are checked and cleared this many at a time.
const CHUNK: usize = 512;
const MARKS: usize = (WITH_SPARE / 4).next_multiple_of(CHUNK);
/// Memory has fewer than 32 zones of this many bytes.
const ZONE: u32 = 1 << 15;

pub struct Journal {
    pub marks: Box<[u8; MARKS]>,
    /// A bit for each zone in which each context has left marks.
    reached: Wide,
    pub undo: UndoLog,
    pub order: Order,
    /// Whether this window's accesses go through `order` too.
    pub is_ordered: bool,
}

/// One word that a store replaced, for each worker.
#[derive(Clone, Copy, Default)]
pub struct Replaced {
    pub offsets: [u32; WORKERS],
    pub words: [u32; WORKERS],
}

/// Entries are made ahead, so that a handler fills one in place and holds no call.
#[derive(Default)]
pub struct UndoLog {
    entries: Vec<Replaced>,
    used: usize,
}

impl UndoLog {
    #[inline(always)]
    pub fn reserve(&mut self, stores: usize) {
        if self.used + 2 * stores > self.entries.len() {
            self.grow(stores);
        }
    }

    #[cold]
    fn grow(&mut self, stores: usize) {
        self.entries.resize(self.used + 2 * stores.max(64), Replaced::default());
    }

    /// `None` if none was reserved.
    #[inline(always)]
    pub fn next<const W: usize>(&mut self) -> Option<&mut [Replaced; W]> {
        let entries = self.entries.get_mut(self.used..)?.first_chunk_mut()?;
        self.used += W;
        Some(entries)
    }

    pub fn keep(&mut self) {
        self.used = 0;
    }

    pub fn undo(&mut self, memory: &mut Memory) {
        for entry in self.entries[..std::mem::take(&mut self.used)].iter().rev() {
            for (&offset, &word) in entry.offsets.iter().zip(&entry.words).rev() {
                replace(&mut memory.bytes, offset as usize, 4, word.into());
            }
        }
    }
}

impl Default for Journal {
    fn default() -> Self {
        Self {
            marks: vec![0; MARKS].try_into().expect("the length is right"),
            reached: Wide::default(),
            undo: UndoLog::default(),
            order: Order::default(),
            is_ordered: false,
        }
    }
}

/// Notes a context's access to `W` words, from the one that holds byte `offset`.
#[inline(always)]
pub fn mark<const W: usize>(
    marks: &mut [u8; MARKS],
    offset: usize,
    context: usize,
    direction: Direction,
) {
    let mark = 1 << context | if direction == Direction::Store { WRITTEN } else { 0 };
    let marks = &mut marks[offset / 4..offset / 4 + W];
    let mut packed = [0; 4];
    packed[..W].copy_from_slice(marks);
    let packed = u32::from_ne_bytes(packed) | u32::from_ne_bytes([mark; 4]);
    marks.copy_from_slice(&packed.to_ne_bytes()[..W]);
}

impl Journal {
    /// To be called for the offsets that a convoy [`mark`]s.
    #[inline(always)]
    pub fn reach(&mut self, host: Host, offsets: Wide) {
        let zones = host.bits(host.pin(offsets).map(|offset| offset / ZONE));
        self.reached = host.pin(zones.zip(self.reached, |new, old| new | old));
    }

    /// Records an access of the exact engine.
    pub fn record(&mut self, context: Context, access: &Access, cycle: u64, memory: &Memory) {
        let (first, words) = (access.address - BASE, access.bytes.div_ceil(4));
        self.reached.0[context.index()] |= 1 << (first / ZONE);
        for word in 0..words {
            let offset = first + 4 * word;
            mark::<1>(&mut self.marks, offset as usize, context.index(), access.direction);
            if access.direction == Direction::Store {
                let words = [access.overwritten[word as usize]; _];
                self.undo.reserve(1);
                *self.undo.next().expect("it was reserved") =
                    [Replaced { offsets: [offset; _], words }];
            }
            if self.is_ordered {
                let stored = (access.direction == Direction::Store)
                    .then(|| load(&memory.bytes, offset as usize, 4) as u32);
                self.order.note(offset, stored, cycle as u32);
            }
        }
    }

    /// The cycle of an access that was found to have overtaken another.
    #[inline]
    pub fn overtaker(&self) -> Option<u64> {
        self.order.overtaker.filter(|_| self.is_ordered)
    }

    pub fn wrote_below(&self, address: u32) -> bool {
        self.marks[..(address - BASE) as usize / 4].iter().fold(0, |all, mark| all | mark) & WRITTEN
            != 0
    }

    /// Clears the marks, and tells whether two contexts touched a written word.
    #[inline(always)]
    pub fn take_sharing(&mut self, host: Host, memory: &mut Memory) -> bool {
        let reached = std::mem::take(&mut self.reached).0;
        let reached = reached[..Context::COUNT].iter().fold(0, |all, zones| all | zones);
        let (mut shared, written) = (Wide::default(), Wide::splat(in_each_byte(WRITTEN)));
        let zones = self.marks[..BYTES as usize / 4].chunks_mut(ZONE as usize / 4).enumerate();
        for (zone, marks) in zones.filter(|(zone, _)| reached >> zone & 1 == 1) {
            let offsets = (zone * ZONE as usize..).step_by(4 * CHUNK);
            for (offset, chunk) in offsets.zip(marks.as_chunks_mut().0) {
                let all = union(host, chunk, |marks| marks);
                if host.overlap(all, written) {
                    shared = shared.zip(union(host, chunk, sharers), |x, y| x | y);
                    memory.written.include(offset);
                }
                if host.overlap(all, all) {
                    chunk.fill(0);
                }
            }
        }
        host.overlap(shared, shared)
    }
}

const fn in_each_byte(byte: u8) -> u32 {
    u32::from_ne_bytes([byte; 4])
}

/// The bits that `of` gives for any four marks of a chunk.
#[inline(always)]
fn union(host: Host, chunk: &[u8; CHUNK], of: impl Fn(u32) -> u32) -> Wide {
    let mut union = Wide::default();
    for &marks in chunk.as_chunks().0 {
        union = host.pin(union.zip(Wide::from_bytes(marks), |all, marks| all | of(marks)));
    }
    union
}

/// For each of four marks whose word was written, the contexts that touched it but the first.
#[inline(always)]
fn sharers(marks: u32) -> u32 {
    let written = marks & in_each_byte(WRITTEN);
    let but_first = marks & ((marks | in_each_byte(WRITTEN)) - in_each_byte(1));
    but_first & (written - (written >> 7))
}
