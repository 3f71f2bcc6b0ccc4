//! Works out the memory map of a case, and refuses one that cannot be laid out.

use std::{collections::HashMap, ops::Range};

use ipusim_isa::{
    WORKERS,
    memory::{BASE, BYTES, END, REGION1},
};
use ipusim_program::{Program, Refusal};

use super::{
    map::{MemoryMap, PlacedBuffer, WorkerMemory},
    pack::{self, Extent, Packed, Reach, TABLE_ALIGN},
    place::{self, Block},
};
use crate::{
    Buffer, Case, Error, Slice,
    case::{check_name, for_tile},
};

const SUPERVISOR_STACK: u32 = 4096;
const WORKER_STACK: u32 = 1024;
const WORKER_SCRATCH: u32 = 1024;
/// Nobody's bytes, before each stack.
const STACK_GAP: u32 = 128;
const WORKER_BYTES: u32 = STACK_GAP + WORKER_STACK + WORKER_SCRATCH;
const STACKS_BYTES: u32 = STACK_GAP + SUPERVISOR_STACK + WORKERS as u32 * WORKER_BYTES;

/// The map, without its expectations, and the bytes that go at its first vertex table or state.
pub(super) fn plan(program: &Program, case: &Case) -> Result<(MemoryMap, Packed), Error> {
    let mut buffers = Vec::new();
    for buffer in &case.buffers {
        buffers.push(unplaced(buffer, &buffers).map_err(|p| refuse_buffer(case, buffer, p))?);
    }

    // A first packing, with every buffer at one address, finds the state's size and what its
    // pointers demand of the buffers.
    let mut reaches: HashMap<String, Reach> = HashMap::new();
    let draft = pack_vertex(case, BASE, &mut |slice, reach| {
        reaches.entry(slice.name.clone()).or_insert(reach).narrow(reach);
        resolve(program, &buffers, slice)
    })?;
    let vertex_bytes = (draft.bytes.len() as u32).next_multiple_of(TABLE_ALIGN);
    let system = Block {
        size: vertex_bytes + STACKS_BYTES,
        align: TABLE_ALIGN,
        starts: BASE..draft.reach.limit.saturating_sub(vertex_bytes).max(BASE + 1),
    };
    let base = place_all(program, case, &mut buffers, &reaches, system)?;

    let packed = pack_vertex(case, base, &mut |slice, _| resolve(program, &buffers, slice))?;
    let mut vertex_tables = packed.parts.clone();
    let vertex = vertex_tables.pop().unwrap_or(base..base);
    let stack = base + vertex_bytes + STACK_GAP;
    let workers = std::array::from_fn(|number| {
        let start = stack + SUPERVISOR_STACK + number as u32 * WORKER_BYTES + STACK_GAP;
        let base = start + WORKER_STACK;
        WorkerMemory { stack: start..base, scratch: base..base + WORKER_SCRATCH }
    });
    let supervisor_stack = stack..stack + SUPERVISOR_STACK;
    Ok((
        MemoryMap {
            buffers,
            vertex,
            vertex_tables,
            supervisor_stack,
            workers,
            expected: Vec::new(),
        },
        packed,
    ))
}

pub(super) fn refuse_buffer(case: &Case, buffer: &Buffer, refusal: Refusal) -> Error {
    let name = &buffer.name;
    case.refuse(&format!("buffers.{name}"), refusal.within(format!("buffer `{name}`")))
}

fn pack_vertex(
    case: &Case,
    base: u32,
    resolve: &mut dyn FnMut(&Slice, Reach) -> Result<Extent, Refusal>,
) -> Result<Packed, Error> {
    pack::pack(&case.vertex, base, resolve).map_err(|(index, refusal)| {
        case.refuse(&format!("vertex.{index}"), refusal.within(format!("vertex field {index}")))
    })
}

/// Checks a buffer and puts it at its fixed address, or for now at the start of memory.
fn unplaced(buffer: &Buffer, earlier: &[PlacedBuffer]) -> Result<PlacedBuffer, Refusal> {
    check_name(&buffer.name)?;
    if earlier.iter().any(|other| other.name == buffer.name) {
        return Err(Refusal::new("there are two of this name"));
    }
    if !buffer.align.is_power_of_two() {
        return Err(Refusal::new(format!("`align` is {}, not a power of two", buffer.align)));
    }
    let data = for_tile(&buffer.data, buffer.per_tile, 0)?;
    let size = u32::try_from(data.bytes().len()).ok().filter(|&size| size <= BYTES);
    let size = size.ok_or_else(|| Refusal::new("it is larger than a tile's 624 KiB"))?;
    let address = buffer.address.unwrap_or(BASE);
    if !(BASE..=END - size).contains(&address) {
        return Err(Refusal::new(format!(
            "its {size} bytes at {address:#x} are not all in memory"
        ))
        .help(format!("memory is {BASE:#x} to {:#x}", END - 1)));
    }
    let (name, initialised) = (buffer.name.clone(), buffer.initialised);
    Ok(PlacedBuffer { name, range: address..address + size, data, initialised })
}

/// Moves the buffers to their addresses, and returns that of the `system` block.
fn place_all(
    program: &Program,
    case: &Case,
    buffers: &mut [PlacedBuffer],
    reaches: &HashMap<String, Reach>,
    system: Block,
) -> Result<u32, Error> {
    let mut taken: Vec<_> = std::iter::once(0..program.free_address()).collect();
    let (mut blocks, mut movable) = (vec![system], Vec::new());
    for (index, buffer) in case.buffers.iter().enumerate() {
        let range = buffers[index].range.clone();
        if buffer.address.is_some() {
            check_fixed(program, case, buffers, index)
                .map_err(|p| refuse_buffer(case, buffer, p))?;
            taken.push(range);
        } else {
            let reach = reaches.get(&buffer.name).copied().unwrap_or(Reach::ANY);
            let size = range.len() as u32;
            let align = buffer.align.max(reach.align).max(buffer.data.dtype().size() as u32);
            let lowest = if buffer.interleaved { REGION1 } else { BASE };
            let limit =
                if reach.limit < END { reach.limit.saturating_sub(size).max(1) } else { END };
            blocks.push(Block { size, align, starts: lowest..limit });
            movable.push(index);
        }
    }
    let addresses = place::place(&blocks, &taken, case.placement_seed).map_err(|index| {
        let refusal = no_room(program, buffers, &blocks[index]);
        match index.checked_sub(1) {
            Some(index) => refuse_buffer(case, &case.buffers[movable[index]], refusal),
            None => case.refuse("buffers", refusal.within("the stacks and vertex state")),
        }
    })?;
    for (index, &address) in movable.into_iter().zip(&addresses[1..]) {
        buffers[index].range = address..address + buffers[index].range.len() as u32;
    }
    Ok(addresses[0])
}

fn check_fixed(
    program: &Program,
    case: &Case,
    buffers: &[PlacedBuffer],
    index: usize,
) -> Result<(), Refusal> {
    let (buffer, range) = (&case.buffers[index], &buffers[index].range);
    let overlaps = |other: &Range<u32>| range.start.max(other.start) < range.end.min(other.end);
    let clash = |what: String, other: &Range<u32>| {
        Err(Refusal::new(format!(
            "it overlaps {what}, at {:#x} to {:#x}",
            other.start,
            other.end - 1
        )))
    };
    if buffer.align != Buffer::DEFAULT_ALIGN && !range.start.is_multiple_of(buffer.align) {
        return Err(Refusal::new(format!("its address is not a multiple of {}", buffer.align)));
    }
    if buffer.interleaved && range.start < REGION1 {
        return Err(Refusal::new(format!("interleaved memory starts at {REGION1:#x}")));
    }
    if let Some(segment) = program.segments().iter().find(|segment| overlaps(&segment.range())) {
        return clash(format!("the section `{}`", segment.name()), &segment.range());
    }
    let mut earlier = case.buffers.iter().zip(&buffers[..index]);
    match earlier.find(|(other, placed)| other.address.is_some() && overlaps(&placed.range)) {
        Some((other, placed)) => clash(format!("buffer `{}`", other.name), &placed.range),
        None => Ok(()),
    }
}

fn no_room(program: &Program, buffers: &[PlacedBuffer], block: &Block) -> Refusal {
    let Block { size, align, starts } = block;
    let data: usize = buffers.iter().map(|buffer| buffer.range.len()).sum();
    let code = program.free_address() - BASE;
    let region = match (starts.start >= REGION1, starts.end < END) {
        (false, false) => "",
        (true, false) => " in interleaved memory",
        (false, true) => " within reach of its scaled pointer",
        (true, true) => " in interleaved memory within reach of its scaled pointer",
    };
    Refusal::new(format!("no room for {size} bytes aligned to {align}{region}")).help(format!(
        "a tile holds {BYTES} bytes; the program takes {code}, the stacks {STACKS_BYTES} and the buffers {data}"
    ))
}

/// The addresses and element size of a buffer or, failing that, of a symbol.
pub(super) fn find(
    program: &Program,
    buffers: &[PlacedBuffer],
    name: &str,
) -> Result<(Range<u32>, u32), Refusal> {
    if let Some(buffer) = buffers.iter().find(|buffer| buffer.name == name) {
        return Ok((buffer.range.clone(), buffer.data.dtype().size() as u32));
    }
    let Some(symbol) = program.symbol(name) else {
        return Err(Refusal::unknown("buffer", name, buffers.iter().map(|it| it.name.as_str())));
    };
    let section_end = program.segments()[symbol.segment].range().end;
    let end =
        if symbol.size == 0 { section_end } else { symbol.address.saturating_add(symbol.size) };
    Ok((symbol.address..end.min(section_end), 1))
}

fn resolve(program: &Program, buffers: &[PlacedBuffer], slice: &Slice) -> Result<Extent, Refusal> {
    let Slice { name, offset, len } = slice;
    let (range, element_size) = find(program, buffers, name)?;
    let rest = range.len().checked_sub((*offset).try_into().unwrap_or(usize::MAX));
    let outside = || format!("offset {offset} is outside the {} bytes of `{name}`", range.len());
    let most = rest.ok_or_else(|| Refusal::new(outside()))? as u32 / element_size;
    match len.unwrap_or(most) {
        count if count > most => Err(Refusal::new(format!(
            "`len` is {count}, but `{name}` has {most} elements from there"
        ))),
        count => Ok(Extent { address: range.start + *offset as u32, count, element_size }),
    }
}
