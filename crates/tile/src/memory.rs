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

pub(crate) struct Memory(pub Box<Bytes>);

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
