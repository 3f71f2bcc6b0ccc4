//! What a run leaves in memory, and how it used each buffer on the way.

use std::{
    collections::HashMap,
    ops::{ControlFlow, Range},
};

use ipusim_run::{Array, DType, Driver, Error, FindingKind, Loaded, PlacedBuffer, RunState};
use ipusim_tile::{Access, Direction, Engine, Observer, Retired, Stop, Tile, Turn};

/// Some ranges of memory after a run.
pub struct Snapshot {
    /// How the first tile that did not finish stopped.
    pub failure: Option<&'static str>,
    /// The bytes of each range, tile after tile.
    pub contents: Vec<Vec<u8>>,
}

impl Snapshot {
    pub fn take(loaded: &Loaded, ranges: &[Range<u32>], max_cycles: u64) -> Result<Self, Error> {
        let mut snapshot = Self { failure: None, contents: vec![Vec::new(); ranges.len()] };
        let mut engine = Engine::new();
        for id in 0..loaded.tiles() {
            let mut state = RunState::new(loaded, id, false)?;
            let driver = Driver { engine: Some(&mut engine), ..Driver::default() };
            let failure = match state.run(loaded, max_cycles, driver)? {
                Stop::Finished => None,
                Stop::Fault(fault) => Some(FindingKind::from(fault.cause).name()),
                Stop::CycleLimit | Stop::Observer => Some("cycle-limit"),
            };
            snapshot.failure = snapshot.failure.or(failure);
            for (bytes, range) in snapshot.contents.iter_mut().zip(ranges) {
                bytes.extend(state.tile.read(range.start, range.len()).unwrap_or_default());
            }
        }
        Ok(snapshot)
    }
}

/// The bytes of a snapshot as an array. `shape` is that on one tile, and gains an axis if
/// `per_tile` gives a number of tiles.
pub fn array(
    dtype: DType,
    shape: &[usize],
    per_tile: Option<usize>,
    bytes: Vec<u8>,
) -> Result<Array, Error> {
    Array::from_bytes(dtype, &[per_tile.as_slice(), shape].concat(), bytes)
}

/// The buffers in order of address, each with its position in the case.
pub struct BufferIndex(Vec<(Range<u32>, usize)>);

impl BufferIndex {
    pub fn new(loaded: &Loaded) -> Self {
        let ranges = loaded.map.buffers.iter().map(|it| it.range.clone());
        let mut ranges: Vec<_> = ranges.zip(0..).collect();
        ranges.sort_by_key(|(range, _)| (range.start, range.end));
        Self(ranges)
    }

    /// The buffer that holds an address, and the offset in it.
    pub fn find(&self, address: u32) -> Option<(usize, u32)> {
        let (range, buffer) = self.0.get(self.0.partition_point(|it| it.0.end <= address))?;
        Some((*buffer, address.checked_sub(range.start)?))
    }
}

/// How one run used the case's buffers.
pub struct Usage<'a> {
    loaded: &'a Loaded,
    pub finished: bool,
    /// In the order of the case.
    pub buffers: Vec<BufferUsage>,
    /// Accesses to memory that belongs to nobody.
    pub stray: u64,
    index: BufferIndex,
}

#[derive(Default)]
pub struct BufferUsage {
    pub loads: u64,
    pub stores: u64,
    /// The offset past the last byte that was stored.
    pub stored_to: usize,
    /// Whether one instruction loaded from several places in it, as a loop over an array does.
    pub streamed: bool,
    /// For each byte, a bit for each context that loaded it.
    pub readers: Vec<u8>,
    /// The first address that each instruction loaded from.
    first_loads: HashMap<u32, u32>,
}

impl<'a> Usage<'a> {
    pub fn of(loaded: &'a Loaded, tile: usize, max_cycles: u64) -> Result<Self, Error> {
        let unused = |buffer: &PlacedBuffer| BufferUsage {
            readers: vec![0; buffer.range.len()],
            ..BufferUsage::default()
        };
        let buffers = loaded.map.buffers.iter().map(unused).collect();
        let mut usage =
            Self { loaded, finished: false, buffers, stray: 0, index: BufferIndex::new(loaded) };
        let driver = Driver { observer: Some(&mut usage), ..Driver::default() };
        let stop = RunState::new(loaded, tile, false)?.run(loaded, max_cycles, driver)?;
        usage.finished = stop == Stop::Finished;
        Ok(usage)
    }

    fn is_owned(&self, address: u32) -> bool {
        let mut others = self.loaded.map.regions().skip(self.buffers.len());
        others.any(|(_, range)| range.contains(&address))
            || self.loaded.linked().segment_at(address).is_some()
    }
}

impl BufferUsage {
    fn record(&mut self, turn: &Turn, access: &Access, offset: usize) {
        let end = self.readers.len().min(offset + access.bytes as usize);
        if access.direction == Direction::Store {
            self.stores += 1;
            self.stored_to = self.stored_to.max(end);
        } else {
            self.loads += 1;
            let first = self.first_loads.entry(turn.pc).or_insert(access.address);
            self.streamed |= *first != access.address;
            self.readers[offset..end].iter_mut().for_each(|it| *it |= 1 << turn.context.index());
        }
    }
}

impl Observer for Usage<'_> {
    fn after(&mut self, _: &Tile, retired: &Retired) -> ControlFlow<()> {
        for access in &retired.accesses {
            match self.index.find(access.address) {
                Some((at, offset)) => {
                    self.buffers[at].record(&retired.turn, access, offset as usize)
                }
                None => self.stray += u64::from(!self.is_owned(access.address)),
            }
        }
        ControlFlow::Continue(())
    }
}
