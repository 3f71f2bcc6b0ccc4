//! Turns a program and a case into a tile that is ready to start.

pub(crate) mod aim;
pub(crate) mod call;
pub(crate) mod map;
mod pack;
mod place;
mod plan;
mod start;
pub(crate) mod tiles;

use std::{ops::Range, sync::Arc};

use call::Call;
use ipusim_isa::csr;
use ipusim_program::{Diagnostic, Refusal};
use ipusim_tile::{Context, Tile};
use map::MemoryMap;
use pack::Packed;
pub use place::whole_elements;
use start::StartTile;

use crate::{
    Array, Case, Error, Expectation, Program, Step,
    case::{MAX_TILES, document::as_warning, for_tile},
    runtime,
};

/// A case laid out in memory. It makes the start state of any of the case's tiles.
#[derive(Clone)]
pub struct Loaded {
    /// The code, before any buffer's name has become a symbol.
    pub program: Program,
    /// The case. Clones share their arrays.
    pub case: Case,
    /// Where everything is; the same on every tile.
    pub map: MemoryMap,
    /// In order. There is at least one, except under a [`Machine`](crate::Machine).
    pub calls: Vec<Arc<Call>>,
    /// What is doubtful in the case. The assembler's warnings are the program's.
    pub warnings: Vec<Diagnostic>,
    linked: Arc<ipusim_program::Program>,
    pub(crate) watch: runtime::Need,
    pub(crate) seat: Option<tiles::Seat>,
    /// Tile 0, at the entry of the first call.
    start: StartTile,
}

impl Loaded {
    /// Lays out `case` around `program`.
    pub fn new(program: &Program, case: &Case) -> Result<Self, Error> {
        let _span = tracing::debug_span!("load").entered();
        if !case.tiles.is_empty() {
            return tiles::load(program, case);
        }
        let steps = case.whole_steps();
        let (mut loaded, vertices) = Self::lay_out(program, case, &steps, false)?;
        for (index, (step, vertex)) in steps.iter().zip(&vertices).enumerate() {
            let call = loaded.prepare(step, vertex.state(), &case.key_prefix(index))?;
            loaded.calls.push(Arc::new(call));
        }
        loaded.map.expected =
            case.expect.iter().map(|it| loaded.expected_range(it, "")).collect::<Result<_, _>>()?;
        if let Some(entry) = case.entry.as_ref().filter(|_| !case.steps.is_empty()) {
            let unused =
                Refusal::new(format!("the case has steps, so the entry `{entry}` is not called"));
            loaded.warnings.push(as_warning(case.locate("entry", unused)));
        }
        loaded.fill_memory(&vertices);
        let Self { calls, map, start, .. } = &mut loaded;
        calls[0].enter(map, start);
        Ok(loaded)
    }

    /// Lays out the memory of `case`, with room for the vertex state of any one call. The case's
    /// calls, expectations and budget are left out.
    pub(crate) fn idle(program: &Program, case: &Case) -> Result<Self, Error> {
        if !case.tiles.is_empty() {
            return Err(
                case.refuse("tiles", Refusal::new("a machine is one tile; a `Chip` has several"))
            );
        }
        let (mut loaded, _) = Self::lay_out(program, case, &case.whole_steps(), true)?;
        (loaded.case.expect, loaded.case.steps, loaded.case.max_cycles) = Default::default();
        loaded.fill_memory(&[]);
        Ok(loaded)
    }

    fn lay_out(
        program: &Program,
        case: &Case,
        steps: &[Step],
        spare: bool,
    ) -> Result<(Self, Vec<Packed>), Error> {
        let program = program.completed(case, steps, spare)?;
        let (map, vertices) = plan::plan(program.linked(), case, steps, spare)?;
        for (owner, range) in map.regions() {
            tracing::debug!("{:#x}..{:#x} {owner}", range.start, range.end);
        }
        let buffer = |name: &str| Some(map.buffer(name)?.range.start);
        let resolved = program
            .linked()
            .with_symbols(|name| buffer(name).or_else(|| runtime::stack_symbol(&map, name)))?;
        let watch = runtime::Need::of(program.linked());
        let linked = resolved.map_or_else(|| Arc::clone(program.linked()), Arc::new);
        let (start, warnings) = (StartTile::new(linked.arch()), case.warnings().to_vec());
        Ok((
            Self {
                program,
                case: case.clone(),
                map,
                calls: Vec::new(),
                warnings,
                linked,
                watch,
                seat: None,
                start,
            },
            vertices,
        ))
    }

    /// The program's symbols, sections and source map.
    pub fn linked(&self) -> &ipusim_program::Program {
        &self.linked
    }

    /// The assembler's warnings and then the case's.
    pub fn all_warnings(&self) -> ipusim_program::Diagnostics {
        ipusim_program::Diagnostics([self.linked.warnings(), &self.warnings].concat())
    }

    /// The addresses of a buffer or, failing that, of a symbol.
    pub fn find(&self, name: &str) -> Result<Range<u32>, Refusal> {
        Ok(plan::find(&self.linked, &self.map.buffers, name)?.0)
    }

    /// Packs a step's vertex state for the room that [`idle`](Self::idle) has left.
    pub(crate) fn pack_spare(&self, step: &Step) -> Result<Packed, Error> {
        plan::pack_spare(&self.linked, &self.map, step)
    }

    /// Every expectation, the steps' first, and the bytes that it looks at.
    pub fn expectations(&self) -> impl Iterator<Item = (&Expectation, &Range<u32>)> {
        let steps = self.calls.iter().flat_map(|call| &call.expect).map(|(it, range)| (it, range));
        steps.chain(self.case.expect.iter().zip(&self.map.expected))
    }

    /// How many tiles the case has data for: the longest `per_tile` axis, or 1.
    pub fn tiles(&self) -> usize {
        self.per_tile_axis().unwrap_or(1)
    }

    pub(crate) fn per_tile_axis(&self) -> Option<usize> {
        let buffers = self.case.buffers.iter().filter(|it| it.per_tile).map(|it| &it.data);
        let expected = self.expectations().filter(|(it, _)| it.per_tile).map(|(it, _)| &it.data);
        buffers.chain(expected).map(|data| data.shape()[0]).max()
    }

    /// Tile number `id` at the entry of the first call.
    pub fn tile(&self, id: usize) -> Result<Tile, Error> {
        let mut tile = Tile::clone(&self.start);
        self.personalise(&mut tile, id)?;
        Ok(tile)
    }

    /// Makes `tile` tile number `id` at entry, reusing its memory.
    pub fn reset(&self, tile: &mut Tile, id: usize) -> Result<(), Error> {
        tile.clone_from(&self.start);
        self.personalise(tile, id)
    }

    fn personalise(&self, tile: &mut Tile, id: usize) -> Result<(), Error> {
        self.case.prng_seed.into_iter().for_each(|seed| start::seed_generators(tile, seed, id));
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
        for (it, _) in self.expectations() {
            for_tile(&it.data, it.per_tile, id).map_err(|p| refuse_expectation(case, it, "", p))?;
        }
        Ok(())
    }

    fn expected_range(&self, expectation: &Expectation, prefix: &str) -> Result<Range<u32>, Error> {
        expected_range(&self.linked, &self.map, expectation)
            .map_err(|refusal| refuse_expectation(&self.case, expectation, prefix, refusal))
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

fn refuse_expectation(
    case: &Case,
    expectation: &Expectation,
    prefix: &str,
    refusal: Refusal,
) -> Error {
    let name = &expectation.name;
    case.refuse(&format!("{prefix}expect.{name}"), refusal.within(format!("expectation `{name}`")))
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
