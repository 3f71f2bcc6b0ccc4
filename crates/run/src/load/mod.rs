//! Turns a program and a case into a tile that is ready to start.

pub(crate) mod map;
mod noise;
mod pack;
mod place;
mod plan;
mod start;

use std::ops::Range;

use ipusim_isa::{Registers, csr};
use ipusim_program::Refusal;
use ipusim_tile::{Context, Tile};
use map::MemoryMap;

use crate::{
    Array, Case, EntryContext, Error, Expectation, Program,
    case::{MAX_TILES, for_tile},
};

/// A case laid out in memory. It makes the start state of any of the case's tiles.
#[derive(Clone)]
pub struct Loaded {
    /// The code.
    pub program: Program,
    /// The case. Clones share their arrays.
    pub case: Case,
    /// Where everything is; the same on every tile.
    pub map: MemoryMap,
    /// The address of the first instruction.
    pub entry: u32,
    /// Who starts there.
    pub context: EntryContext,
    /// What the entry returns to.
    pub return_address: u32,
    /// The registers that hold something at entry, in each context that starts there.
    pub entry_registers: Registers,
    /// Tile 0 at entry.
    start: Tile,
}

impl Loaded {
    /// Lays out `case` around `program`.
    pub fn new(program: &Program, case: &Case) -> Result<Self, Error> {
        let _span = tracing::debug_span!("load").entered();
        let linked = &*program.0;
        let entry = start::find_entry(linked, case)?;
        let (mut map, vertex) = plan::plan(linked, case)?;
        for expectation in &case.expect {
            let range = expected_range(linked, &map, expectation);
            map.expected
                .push(range.map_err(|refusal| refuse_expectation(case, expectation, refusal))?);
        }
        for (owner, range) in map.regions() {
            tracing::debug!("{:#x}..{:#x} {owner}", range.start, range.end);
        }
        let context = start::entry_context(case, entry);
        let mut loaded = Self {
            program: program.clone(),
            case: case.clone(),
            map,
            entry: entry.address,
            context,
            return_address: start::return_address(linked, context),
            entry_registers: Registers::NONE,
            start: Tile::new(linked.arch()),
        };
        loaded.fill_memory(&vertex);
        loaded.enter()?;
        Ok(loaded)
    }

    /// The program's symbols, sections and source map.
    pub fn linked(&self) -> &ipusim_program::Program {
        &self.program.0
    }

    /// The contexts that start at the entry.
    pub fn entry_contexts(&self) -> &'static [Context] {
        match self.context {
            EntryContext::Supervisor => &[Context::SUPERVISOR],
            EntryContext::Worker => &Context::WORKERS[..1],
            EntryContext::AllWorkers => &Context::WORKERS,
        }
    }

    /// How many tiles the case has data for: the longest `per_tile` axis, or 1.
    pub fn tiles(&self) -> usize {
        self.per_tile_axis().unwrap_or(1)
    }

    pub(crate) fn per_tile_axis(&self) -> Option<usize> {
        let buffers = self.case.buffers.iter().filter(|it| it.per_tile).map(|it| &it.data);
        let expected = self.case.expect.iter().filter(|it| it.per_tile).map(|it| &it.data);
        buffers.chain(expected).map(|data| data.shape()[0]).max()
    }

    /// Tile number `id` at entry.
    pub fn tile(&self, id: usize) -> Result<Tile, Error> {
        let mut tile = self.start.clone();
        self.personalise(&mut tile, id)?;
        Ok(tile)
    }

    /// Makes `tile` tile number `id` at entry, reusing its memory.
    pub fn reset(&self, tile: &mut Tile, id: usize) -> Result<(), Error> {
        tile.clone_from(&self.start);
        self.personalise(tile, id)
    }

    fn personalise(&self, tile: &mut Tile, id: usize) -> Result<(), Error> {
        if id == 0 {
            return Ok(());
        }
        self.check_tile(id)?;
        let first = tile.csr(Context::SUPERVISOR, csr::TILE_ID).unwrap_or(0);
        tile.set_csr(Context::SUPERVISOR, csr::TILE_ID, first + id as u32);
        for (index, buffer) in self.case.buffers.iter().enumerate() {
            if buffer.per_tile && buffer.initialised {
                tile.write(self.map.buffers[index].range.start, self.initial(index, id).bytes());
            }
        }
        Ok(())
    }

    /// Refuses a tile that a chip does not have, or that some `per_tile` array stops short of.
    pub(crate) fn check_tile(&self, id: usize) -> Result<(), Error> {
        if id >= MAX_TILES {
            return Err(Error::new(format!("a chip has {MAX_TILES} tiles, numbered from 0")));
        }
        let case = &self.case;
        for buffer in &case.buffers {
            for_tile(&buffer.data, buffer.per_tile, id)
                .map_err(|p| plan::refuse_buffer(case, buffer, p))?;
        }
        for it in &case.expect {
            for_tile(&it.data, it.per_tile, id).map_err(|p| refuse_expectation(case, it, p))?;
        }
        Ok(())
    }

    /// What a buffer starts with on a tile that has been checked.
    pub(crate) fn initial(&self, buffer: usize, id: usize) -> Array {
        let given = &self.case.buffers[buffer];
        for_tile(&given.data, given.per_tile, id)
            .unwrap_or_else(|_| self.map.buffers[buffer].data.clone())
    }
}

/// The bytes of a range that the loader has checked to be in memory.
pub(crate) fn read<'a>(tile: &'a Tile, range: &Range<u32>) -> &'a [u8] {
    tile.read(range.start, range.len()).unwrap_or_default()
}

fn refuse_expectation(case: &Case, expectation: &Expectation, refusal: Refusal) -> Error {
    let name = &expectation.name;
    case.refuse(&format!("expect.{name}"), refusal.within(format!("expectation `{name}`")))
}

fn expected_range(
    program: &ipusim_program::Program,
    map: &MemoryMap,
    expectation: &Expectation,
) -> Result<Range<u32>, Refusal> {
    let Expectation { buffer, offset, data, per_tile, .. } = expectation;
    let (range, _) = plan::find(program, &map.buffers, buffer)?;
    let data = for_tile(data, *per_tile, 0)?;
    let (size, room) = (data.bytes().len(), range.len());
    if size.saturating_add(*offset as usize) <= room {
        return Ok(range.start + offset..range.start + offset + size as u32);
    }
    let (len, dtype) = (data.len(), data.dtype());
    let refusal = Refusal::new(format!(
        "{len} {dtype} elements ({size} bytes) at offset {offset} pass the end of `{buffer}`, which has {room} bytes"
    ));
    Err(match map.buffer(buffer).map(|it| it.data.dtype()) {
        Some(own) if own.size() < dtype.size() => {
            refusal.help(format!("to convert them to the buffer's type, add `dtype = \"{own}\"`"))
        }
        _ => refusal,
    })
}
