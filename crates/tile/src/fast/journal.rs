//! The record of a window's memory accesses: enough to find a race and to undo the stores.

use ipusim_float::{Host, Wide, Word};
use ipusim_isa::{WORKERS, memory::BASE};

use super::order::Order;
use crate::{
    Access, Context, Direction,
    memory::{Memory, WITH_SPARE, Zones, load, replace},
};

/// In a word's mark, beside a bit for each context that touched it.
const WRITTEN: u8 = 0x80;
/// Marks are checked and cleared this many at a time.
const CHUNK: usize = 512;
const MARKS: usize = (WITH_SPARE / 4).next_multiple_of(CHUNK);

pub struct Journal {
    marks: Box<[u8; MARKS]>,
    /// The [`Zones`] in which each context has left marks.
    reached: Wide,
    /// The offsets that each store wrote, and the words that were there.
    undo: Vec<(Wide, Wide)>,
    pub order: Order,
    /// Whether this window's accesses go through `order` too.
    pub is_ordered: bool,
}

impl Default for Journal {
    fn default() -> Self {
        Self {
            marks: vec![0; MARKS].try_into().expect("the length is right"),
            reached: Wide::default(),
            undo: Vec::new(),
            order: Order::default(),
            is_ordered: false,
        }
    }
}

/// Notes a context's access to `W` words, from the one that holds byte `offset`.
#[inline(always)]
fn mark<const W: usize>(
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
    #[inline(always)]
    pub fn mark_workers<const W: usize>(
        &mut self,
        host: Host,
        offsets: Wide,
        indices: [usize; WORKERS],
        direction: Direction,
    ) {
        self.reached = host.pin(offsets.zip(self.reached, |at, zones| zones | Zones::at(at).0));
        let marks = &mut *self.marks;
        for (worker, offset) in indices.into_iter().enumerate() {
            mark::<W>(marks, offset, worker, direction);
        }
    }

    /// Makes room for [`Journal::remember`], which must not hold a call that grows the list.
    #[inline(always)]
    pub fn reserve(&mut self, instructions: usize) {
        self.undo.reserve(2 * instructions);
    }

    /// Gives `None` if no room was reserved.
    #[inline(always)]
    pub fn remember(&mut self, offsets: Wide, overwritten: Wide) -> Option<()> {
        (self.undo.len() != self.undo.capacity()).then(|| self.undo.push((offsets, overwritten)))
    }

    /// Records an access of the exact engine.
    pub fn record(&mut self, context: Context, access: &Access, cycle: u64, memory: &Memory) {
        let (first, words) = (access.address - BASE, access.bytes.div_ceil(4));
        self.reached.0[context.index()] |= Zones::at(first).0;
        for word in 0..words {
            let offset = first + 4 * word;
            mark::<1>(&mut self.marks, offset as usize, context.index(), access.direction);
            if access.direction == Direction::Store {
                self.undo
                    .push((Wide::splat(offset), Wide::splat(access.overwritten[word as usize])));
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
        union(&self.marks[..(address - BASE) as usize / 4]) & WRITTEN != 0
    }

    /// Clears the marks, and tells whether two contexts touched a written word.
    #[inline(always)]
    pub fn take_sharing(&mut self, memory: &mut Memory) -> bool {
        let reached = std::mem::take(&mut self.reached).0;
        let reached = reached[..Context::COUNT].iter().fold(0, |all, zones| all | zones);
        let mut shared = false;
        for zone in Zones(reached).ranges() {
            let mut marks = 0;
            for chunk in self.marks[zone.start / 4..zone.end / 4].as_chunks_mut::<CHUNK>().0 {
                let in_chunk = union(chunk);
                if in_chunk != 0 {
                    shared |= is_shared(in_chunk)
                        && chunk.iter().fold(false, |shared, &mark| shared | is_shared(mark));
                    marks |= in_chunk;
                    chunk.fill(0);
                }
            }
            if marks & WRITTEN != 0 {
                memory.written.include(Zones::at(zone.start as u32));
            }
        }
        shared
    }

    pub fn keep_stores(&mut self) {
        self.undo.clear();
    }

    pub fn undo_stores(&mut self, memory: &mut Memory) {
        for (offsets, overwritten) in self.undo.drain(..).rev() {
            for lane in (0..WORKERS).rev() {
                replace(&mut memory.bytes, offsets.0[lane] as usize, 4, overwritten.0[lane].into());
            }
        }
    }
}

#[inline(always)]
fn union(marks: &[u8]) -> u8 {
    marks.iter().fold(0, |union, mark| union | mark)
}

#[inline(always)]
fn is_shared(mark: u8) -> bool {
    let contexts = mark & !WRITTEN;
    (mark & WRITTEN != 0) & (contexts & contexts.wrapping_sub(1) != 0)
}
