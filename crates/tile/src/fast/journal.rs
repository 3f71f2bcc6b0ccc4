//! The record of a window's memory accesses: enough to find a race and to undo the stores.

use ipusim_float::{Wide, Word};
use ipusim_isa::{WORKERS, memory::BASE};

use crate::{
    Access, Context, Direction,
    memory::{Memory, WITH_SPARE},
};

/// In a word's mark, beside a bit for each context that touched it.
pub const WRITTEN: u8 = 0x80;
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

impl Journal {
    /// Adds `mark` to `W` words, from the one that holds byte `offset`.
    #[inline(always)]
    pub fn mark<const W: usize>(&mut self, offset: usize, mark: u8) {
        let marks = &mut self.marks[offset / 4..offset / 4 + W];
        let mut packed = [0; 4];
        packed[..W].copy_from_slice(marks);
        let packed = u32::from_ne_bytes(packed) | u32::from_ne_bytes([mark; 4]);
        marks.copy_from_slice(&packed.to_ne_bytes()[..W]);
    }

    #[inline(always)]
    pub fn remember(&mut self, offsets: Wide, overwritten: Wide) {
        self.undo.push((offsets, overwritten));
    }

    /// Records an access of the exact engine.
    pub fn record(&mut self, context: Context, access: &Access) {
        for word in 0..access.bytes.div_ceil(4) {
            let offset = access.address - BASE + 4 * word;
            self.mark::<1>(offset as usize, 1 << context.index());
            if access.direction == Direction::Store {
                self.mark::<1>(offset as usize, WRITTEN);
                self.remember(Wide::splat(offset), Wide::splat(access.overwritten[word as usize]));
            }
        }
    }

    /// Clears the marks. Tells whether two contexts touched a written word, or any wrote below
    /// `code_end`, where the word may have been fetched at the wrong time.
    pub fn take_race(&mut self, code_end: u32) -> bool {
        let code = &self.marks[..(code_end - BASE) as usize / 4];
        let mut raced = union(code) & WRITTEN != 0;
        for chunk in self.marks.as_chunks_mut::<CHUNK>().0 {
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
                memory.replace(offsets.0[lane] as usize, overwritten.0[lane]);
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
