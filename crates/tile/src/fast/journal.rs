//! The record of a window's memory accesses: enough to find a race and to undo the stores.

use ipusim_float::{Wide, Word};
use ipusim_isa::{
    WORKERS,
    memory::{BASE, BYTES},
};

use crate::{
    Access, Context, Direction,
    memory::{Memory, WITH_SPARE, replace},
};

/// In a word's mark, beside a bit for each context that touched it.
const WRITTEN: u8 = 0x80;
/// Marks are checked and cleared this many at a time.
const CHUNK: usize = 128;
const MARKS: usize = (WITH_SPARE / 4).next_multiple_of(CHUNK);

pub struct Journal {
    marks: Box<[u8; MARKS]>,
    /// The offsets that each store wrote, and the words that were there.
    undo: Vec<(Wide, Wide)>,
}

impl Default for Journal {
    fn default() -> Self {
        Self { marks: vec![0; MARKS].try_into().expect("the length is right"), undo: Vec::new() }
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
        offsets: [usize; WORKERS],
        direction: Direction,
    ) {
        let marks = &mut *self.marks;
        for (worker, offset) in offsets.into_iter().enumerate() {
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
    pub fn record(&mut self, context: Context, access: &Access) {
        for word in 0..access.bytes.div_ceil(4) {
            let offset = access.address - BASE + 4 * word;
            mark::<1>(&mut self.marks, offset as usize, context.index(), access.direction);
            if access.direction == Direction::Store {
                self.undo
                    .push((Wide::splat(offset), Wide::splat(access.overwritten[word as usize])));
            }
        }
    }

    pub fn wrote_below(&self, address: u32) -> bool {
        union(&self.marks[..(address - BASE) as usize / 4]) & WRITTEN != 0
    }

    /// Clears the marks, and tells whether two contexts touched a written word.
    pub fn take_race(&mut self) -> bool {
        let mut raced = false;
        for chunk in self.marks[..BYTES as usize / 4].as_chunks_mut::<CHUNK>().0 {
            if union(chunk) != 0 {
                raced |= chunk.iter().fold(false, |raced, &mark| raced | is_race(mark));
                chunk.fill(0);
            }
        }
        raced
    }

    pub fn keep_stores(&mut self) {
        self.undo.clear();
    }

    pub fn undo_stores(&mut self, memory: &mut Memory) {
        for (offsets, overwritten) in self.undo.drain(..).rev() {
            for lane in (0..WORKERS).rev() {
                replace(&mut memory.0, offsets.0[lane] as usize, 4, overwritten.0[lane].into());
            }
        }
    }
}

fn union(marks: &[u8]) -> u8 {
    marks.iter().fold(0, |union, mark| union | mark)
}

fn is_race(mark: u8) -> bool {
    let contexts = mark & !WRITTEN;
    (mark & WRITTEN != 0) & (contexts & contexts.wrapping_sub(1) != 0)
}
