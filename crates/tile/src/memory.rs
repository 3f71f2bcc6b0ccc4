//! Tile memory, and the record of an instruction's use of it.

use std::{fmt, ops::Range};

use ipusim_isa::memory::{BASE, BYTES};

/// The offset of a few bytes past the end of memory, where idle lanes of a convoy load and store.
pub(crate) const SPARE: u32 = BYTES;
pub(crate) const WITH_SPARE: usize = SPARE as usize + 16;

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

pub(crate) struct Memory(Box<[u8; WITH_SPARE]>);

impl Memory {
    pub fn new() -> Self {
        Self(vec![0; WITH_SPARE].try_into().expect("the length is right"))
    }

    pub fn get(&self, address: u32, length: usize) -> Option<&[u8]> {
        Some(&self.0[offsets(address, length)?])
    }

    pub fn get_mut(&mut self, address: u32, length: usize) -> Option<&mut [u8]> {
        Some(&mut self.0[offsets(address, length)?])
    }

    /// Up to four bytes at an offset from the base, zero-extended.
    #[inline(always)]
    pub fn load(&self, offset: usize, bytes: usize) -> u32 {
        let mut word = [0; 4];
        word[..bytes].copy_from_slice(&self.0[offset..offset + bytes]);
        u32::from_le_bytes(word)
    }

    /// Stores a word at an offset from the base, and returns the one that was there.
    #[inline(always)]
    pub fn replace(&mut self, offset: usize, word: u32) -> u32 {
        let old = self.load(offset, 4);
        self.0[offset..offset + 4].copy_from_slice(&word.to_le_bytes());
        old
    }
}

fn offsets(address: u32, length: usize) -> Option<Range<usize>> {
    let start = address.checked_sub(BASE)? as usize;
    let end = start.checked_add(length).filter(|&end| end <= BYTES as usize)?;
    Some(start..end)
}

impl Clone for Memory {
    fn clone(&self) -> Self {
        Self(self.0.to_vec().try_into().expect("the length is right"))
    }

    fn clone_from(&mut self, source: &Self) {
        self.0.copy_from_slice(&source.0[..]);
    }
}

impl PartialEq for Memory {
    fn eq(&self, other: &Self) -> bool {
        self.0[..BYTES as usize] == other.0[..BYTES as usize]
    }
}
