//! Tile memory, and the record of an instruction's use of it.

use std::{fmt, ops::Range};

use ipusim_isa::memory::{BASE, BYTES};

/// Past the end of memory, each idle lane of a convoy has 16 bytes to load and store.
pub(crate) const WITH_SPARE: usize = BYTES as usize + 8 * 16;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Direction {
    Load,
    Store,
}

impl fmt::Display for Direction {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Load => "load",
            Self::Store => "store",
        })
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Access {
    pub direction: Direction,
    pub address: u32,
    pub bytes: u32,
    /// The words that a store replaced.
    pub overwritten: [u32; 2],
}

/// Indexed by offsets from the base address.
pub(crate) type Bytes = [u8; WITH_SPARE];

/// Up to eight bytes, zero-extended.
#[inline(always)]
pub(crate) fn load(memory: &Bytes, offset: usize, bytes: usize) -> u64 {
    let mut value = [0; 8];
    value[..bytes].copy_from_slice(&memory[offset..offset + bytes]);
    u64::from_le_bytes(value)
}

/// Stores the low `bytes` bytes of `value`, and returns those that were there.
#[inline(always)]
pub(crate) fn replace(memory: &mut Bytes, offset: usize, bytes: usize, value: u64) -> u64 {
    let old = load(memory, offset, bytes);
    memory[offset..offset + bytes].copy_from_slice(&value.to_le_bytes()[..bytes]);
    old
}

/// A set of pages, so that work on all of memory can skip what a run never wrote.
#[derive(Clone, Copy, Default)]
pub(crate) struct Pages([u64; 4]);

impl Pages {
    const BYTES: usize = 1 << 12;
    const COUNT: usize = BYTES as usize / Self::BYTES;
    const ALL: Self = Self([u64::MAX; _]);

    #[inline(always)]
    pub fn include(&mut self, offset: usize) {
        let page = offset / Self::BYTES;
        self.0[page / 64 % 4] |= 1 << (page % 64);
    }

    fn with(self, other: Self) -> Self {
        Self(std::array::from_fn(|at| self.0[at] | other.0[at]))
    }

    /// The offsets in each run of pages.
    fn ranges(self) -> impl Iterator<Item = Range<usize>> {
        let has = move |page: &usize| self.0[page / 64] >> (page % 64) & 1 == 1;
        let mut end = 0;
        std::iter::from_fn(move || {
            let start = (end..Self::COUNT).find(has)?;
            end = (start..Self::COUNT).find(|page| !has(page)).unwrap_or(Self::COUNT);
            Some(start * Self::BYTES..end * Self::BYTES)
        })
    }
}

/// What all of a memory holds before anything is written.
#[derive(Clone, Copy)]
pub struct Background<'a> {
    /// Two with the same name have the same bytes.
    pub name: u64,
    pub bytes: &'a [u8],
}

pub(crate) struct Memory {
    pub bytes: Box<Bytes>,
    /// All other pages hold the background. Whoever changes `bytes` adds to this.
    pub written: Pages,
    /// Its name, or `None` for zeros.
    background: Option<u64>,
}

impl Memory {
    pub fn new() -> Self {
        let bytes = vec![0; WITH_SPARE].try_into().expect("the length is right");
        Self { bytes, written: Pages::default(), background: None }
    }

    /// Without a background it holds zeros.
    pub fn fill(&mut self, background: Option<Background>) {
        let name = background.map(|it| it.name);
        for range in self.pages_unlike(name).ranges() {
            match background {
                Some(it) => self.bytes[range.clone()].copy_from_slice(&it.bytes[range]),
                None => self.bytes[range].fill(0),
            }
        }
        (self.written, self.background) = (Pages::default(), name);
    }

    fn pages_unlike(&self, background: Option<u64>) -> Pages {
        if self.background == background { self.written } else { Pages::ALL }
    }

    pub fn get(&self, address: u32, length: usize) -> Option<&[u8]> {
        Some(&self.bytes[offsets(address, length)?])
    }

    pub fn get_mut(&mut self, address: u32, length: usize) -> Option<&mut [u8]> {
        let offsets = offsets(address, length)?;
        let first_page = offsets.start - offsets.start % Pages::BYTES;
        (first_page..offsets.end).step_by(Pages::BYTES).for_each(|it| self.written.include(it));
        Some(&mut self.bytes[offsets])
    }
}

fn offsets(address: u32, length: usize) -> Option<Range<usize>> {
    let start = address.checked_sub(BASE)? as usize;
    let end = start.checked_add(length).filter(|&end| end <= BYTES as usize)?;
    Some(start..end)
}

impl Clone for Memory {
    fn clone(&self) -> Self {
        let mut copy = Self::new();
        copy.clone_from(self);
        copy
    }

    fn clone_from(&mut self, source: &Self) {
        for range in self.pages_unlike(source.background).with(source.written).ranges() {
            self.bytes[range.clone()].copy_from_slice(&source.bytes[range]);
        }
        (self.written, self.background) = (source.written, source.background);
    }
}

impl PartialEq for Memory {
    fn eq(&self, other: &Self) -> bool {
        self.bytes[..BYTES as usize] == other.bytes[..BYTES as usize]
    }
}
