//! Tile memory, and the record of an instruction's use of it.

use std::{fmt, ops::Range};

use ipusim_float::{Host, Wide, Word};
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

/// A set of stretches of memory, so that work on all of it can skip what a run never touched.
#[derive(Clone, Copy, Default)]
pub(crate) struct Zones(pub u32);

impl Zones {
    const BYTES: u32 = 1 << 15;
    const ALL: Self = Self(u32::MAX);

    #[inline(always)]
    pub fn at(offset: u32) -> Self {
        Self(1 << (offset / Self::BYTES % 32))
    }

    #[inline(always)]
    pub fn at_each(host: Host, offsets: Wide) -> Wide {
        host.bits(host.pin(offsets).map(|offset| offset / Self::BYTES))
    }

    fn of(offsets: &Range<usize>) -> Self {
        let (first, last) = (Self::at(offsets.start as u32), Self::at(offsets.end as u32));
        Self(2 * last.0 - first.0)
    }

    #[inline(always)]
    pub fn include(&mut self, other: Self) {
        self.0 |= other.0;
    }

    /// The offsets in each zone.
    pub fn ranges(self) -> impl Iterator<Item = Range<usize>> {
        let starts = (0..BYTES).step_by(Self::BYTES as usize);
        starts
            .filter(move |&start| self.0 & Self::at(start).0 != 0)
            .map(|start| start as usize..BYTES.min(start + Self::BYTES) as usize)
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
    /// All other zones hold the background. Whoever changes `bytes` adds to this.
    pub written: Zones,
    /// Its name, or `None` for zeros.
    background: Option<u64>,
}

impl Memory {
    pub fn new() -> Self {
        let bytes = vec![0; WITH_SPARE].try_into().expect("the length is right");
        Self { bytes, written: Zones::default(), background: None }
    }

    /// Without a background it holds zeros.
    pub fn fill(&mut self, background: Option<Background>) {
        let name = background.map(|it| it.name);
        for zone in self.zones_unlike(name).ranges() {
            match background {
                Some(it) => self.bytes[zone.clone()].copy_from_slice(&it.bytes[zone]),
                None => self.bytes[zone].fill(0),
            }
        }
        (self.written, self.background) = (Zones::default(), name);
    }

    fn zones_unlike(&self, background: Option<u64>) -> Zones {
        if self.background == background { self.written } else { Zones::ALL }
    }

    pub fn get(&self, address: u32, length: usize) -> Option<&[u8]> {
        Some(&self.bytes[offsets(address, length)?])
    }

    pub fn get_mut(&mut self, address: u32, length: usize) -> Option<&mut [u8]> {
        let offsets = offsets(address, length)?;
        self.written.include(Zones::of(&offsets));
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
        for zone in Zones(self.zones_unlike(source.background).0 | source.written.0).ranges() {
            self.bytes[zone.clone()].copy_from_slice(&source.bytes[zone]);
        }
        (self.written, self.background) = (source.written, source.background);
    }
}

impl PartialEq for Memory {
    fn eq(&self, other: &Self) -> bool {
        self.bytes[..BYTES as usize] == other.bytes[..BYTES as usize]
    }
}
