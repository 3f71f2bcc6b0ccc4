//! Works out the memory map of a case, and refuses one that cannot be laid out.

use std::{
    collections::{HashMap, HashSet},
    ops::Range,
};

use ipusim_isa::{
    Mode, WORKERS,
    memory::{BASE, BYTES, END, REGION1},
};
use ipusim_program::{Program, Refusal, SectionKind};

use super::{
    map::{MemoryMap, PlacedBuffer, WorkerMemory},
    pack::{self, Extent, Packed, Reach, TABLE_ALIGN},
    place::{self, Block, Separation},
};
use crate::{
    Buffer, Case, EntryContext, Error, Slice, Step,
    case::{check_name, for_tile},
    runtime,
};

/// Nobody's bytes, before each stack.
const STACK_GAP: u32 = 128;
/// The least room for the vertex state of a call that the case does not know of.
const SPARE_VERTEX_BYTES: u32 = 4096;

/// The stacks and scratch, in the order of memory. Each has room up to a multiple of 16.
struct StackSizes {
    supervisor: u32,
    worker: u32,
    scratch: u32,
}

impl StackSizes {
    /// A stack that the case does not size is the usual one, or what the program says it needs.
    fn of(program: &Program, case: &Case, steps: &[Step], spare: bool) -> Result<Self, Error> {
        let entries = runtime::entry_segments(program, steps, spare);
        let needed = |mode| program.stack_needed(&entries, mode).min(END).next_multiple_of(8);
        let (mut supervisor, worker) = (needed(Mode::Supervisor), needed(Mode::Worker));
        // Code that is not marked as the supervisor's may still be run by it.
        if steps.iter().any(|step| step.context == Some(EntryContext::Supervisor)) {
            supervisor = supervisor.max(worker);
        }
        let size = |key: &str, given: Option<u32>, usual| match given.unwrap_or(usual) {
            bytes @ ..=BYTES => Ok(bytes),
            bytes => Err(case.refuse(
                &format!("stack.{key}"),
                Refusal::no_room(format!("{bytes} bytes are more than a tile has")),
            )),
        };
        Ok(Self {
            supervisor: size("supervisor", case.stack.supervisor, supervisor.max(4096))?,
            worker: size("worker", case.stack.worker, worker.max(1024))?,
            scratch: size("scratch", case.stack.scratch, 1024)?,
        })
    }

    /// The supervisor's stack, the workers' memory and the end of it all.
    fn at(&self, start: u32) -> (Range<u32>, [WorkerMemory; WORKERS], u32) {
        let room = |bytes: u32| bytes.next_multiple_of(TABLE_ALIGN);
        let top = start + STACK_GAP + room(self.supervisor);
        let mut end = top;
        let workers = std::array::from_fn(|_| {
            let base = end + STACK_GAP + room(self.worker);
            end = base + room(self.scratch);
            WorkerMemory { stack: base - self.worker..base, scratch: base..base + self.scratch }
        });
        (top - self.supervisor..top, workers, end)
    }
}

/// What a case asks of memory, before anything has a place.
pub(super) struct Demands {
    pub buffers: Vec<PlacedBuffer>,
    /// For each buffer, even one whose address is fixed.
    pub blocks: Vec<Block>,
    /// The vertex states and then the stacks.
    pub system: Block,
    vertex_bytes: u32,
    stacks: StackSizes,
}

pub(super) fn demands(
    program: &Program,
    case: &Case,
    steps: &[Step],
    spare: bool,
) -> Result<Demands, Error> {
    let (mut buffers, mut names) = (Vec::new(), HashSet::new());
    for buffer in &case.buffers {
        buffers.push(
            unplaced(buffer, names.insert(&buffer.name))
                .map_err(|p| refuse_buffer(case, buffer, p))?,
        );
    }

    // A first packing, with every buffer at one address, finds the states' size and what their
    // pointers demand of the buffers.
    let mut reaches: HashMap<String, Reach> = HashMap::new();
    let drafts = pack_vertices(case, steps, BASE, &mut |slice, reach| {
        reaches.entry(slice.name.clone()).or_insert(reach).narrow(reach);
        resolve(program, &buffers, slice)
    })?;
    let rooms = drafts.iter().map(Packed::room);
    let vertex_bytes = if spare { rooms.fold(SPARE_VERTEX_BYTES, u32::max) } else { rooms.sum() };
    let limit = drafts.iter().map(|draft| draft.reach.limit).min().unwrap_or(END);
    let stacks = StackSizes::of(program, case, steps, spare)?;
    let system = Block {
        size: stacks.at(vertex_bytes).2,
        align: TABLE_ALIGN,
        starts: BASE..limit.saturating_sub(vertex_bytes).max(BASE + 1),
    };
    let block = |(buffer, placed): (&Buffer, &PlacedBuffer)| {
        let reach = reaches.get(&buffer.name).copied().unwrap_or(Reach::ANY);
        let size = placed.range.len() as u32;
        let align = buffer.align.max(reach.align).max(buffer.data.dtype().size() as u32);
        let lowest = if buffer.interleaved { REGION1 } else { BASE };
        let limit = if reach.limit < END { reach.limit.saturating_sub(size).max(1) } else { END };
        Block { size, align, starts: lowest..limit }
    };
    let blocks = case.buffers.iter().zip(&buffers).map(block).collect();
    Ok(Demands { buffers, blocks, system, vertex_bytes, stacks })
}

/// The map, without its expectations, and each step's vertex state. With `spare`, the map has
/// instead one empty room that any of them fits.
pub(super) fn plan(
    program: &Program,
    case: &Case,
    steps: &[Step],
    spare: bool,
) -> Result<(MemoryMap, Vec<Packed>), Error> {
    let Demands { mut buffers, blocks, system, vertex_bytes, stacks } =
        demands(program, case, steps, spare)?;
    let base = place_all(program, case, &mut buffers, &blocks, system)?;

    let steps = if spare { &[] } else { steps };
    let mut pointers = Vec::new();
    let packed = pack_vertices(case, steps, base, &mut |slice, _| {
        let extent = resolve(program, &buffers, slice)?;
        pointers.push((extent.address, extent.address - slice.offset as u32));
        Ok(extent)
    })?;
    let tables = packed.iter().flat_map(|it| &it.parts[..it.parts.len() - 1]);
    let vertices =
        packed.iter().map(Packed::state).chain(spare.then_some(base..base + vertex_bytes));
    let (vertices, vertex_tables) = (vertices.collect(), tables.cloned().collect());
    let (supervisor_stack, workers, _) = stacks.at(base + vertex_bytes);
    let expected = Vec::new();
    Ok((
        MemoryMap {
            buffers,
            vertices,
            vertex_tables,
            pointers,
            supervisor_stack,
            workers,
            expected,
        },
        packed,
    ))
}

/// Packs a step's vertex state for a map that was planned with `spare`.
pub(super) fn pack_spare(program: &Program, map: &MemoryMap, step: &Step) -> Result<Packed, Error> {
    let room = &map.vertices[0];
    let packed =
        pack::pack(&step.vertex, room.start, &mut |slice, _| resolve(program, &map.buffers, slice))
            .map_err(|(index, refusal)| refusal.within(format!("vertex field {index}")))?;
    match packed.bytes.len() {
        size if size > room.len() => Err(Error::new(format!(
            "the vertex state takes {size} bytes, and there is room for {}",
            room.len()
        ))),
        _ => Ok(packed),
    }
}

pub(super) fn refuse_buffer(case: &Case, buffer: &Buffer, refusal: Refusal) -> Error {
    let name = &buffer.name;
    case.refuse(&format!("buffers.{name}"), refusal.within(format!("buffer `{name}`")))
}

/// Packs the steps' states one after another, from `base` on.
fn pack_vertices(
    case: &Case,
    steps: &[Step],
    mut base: u32,
    resolve: &mut dyn FnMut(&Slice, Reach) -> Result<Extent, Refusal>,
) -> Result<Vec<Packed>, Error> {
    let pack = |(number, step): (usize, &Step)| {
        let packed = pack::pack(&step.vertex, base, resolve).map_err(|(index, refusal)| {
            let key = format!("{}vertex.{index}", case.key_prefix(number));
            case.refuse(&key, refusal.within(format!("vertex field {index}")))
        })?;
        base += packed.room();
        if base > END + BYTES {
            return Err(
                case.refuse("steps", Refusal::no_room("the vertex states do not fit a tile"))
            );
        }
        Ok(packed)
    };
    steps.iter().enumerate().map(pack).collect()
}

/// Checks a buffer and puts it at its fixed address, or for now at the start of memory.
fn unplaced(buffer: &Buffer, is_new_name: bool) -> Result<PlacedBuffer, Refusal> {
    check_name(&buffer.name)?;
    if !is_new_name {
        return Err(Refusal::new("there are two of this name"));
    }
    if !buffer.align.is_power_of_two() {
        return Err(Refusal::new(format!("`align` is {}, not a power of two", buffer.align)));
    }
    let data = for_tile(&buffer.data, buffer.per_tile, 0)?;
    let size = u32::try_from(data.bytes().len()).ok().filter(|&size| size <= BYTES);
    let size = size.ok_or_else(|| Refusal::no_room("it is larger than a tile's 624 KiB"))?;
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
    wishes: &[Block],
    system: Block,
) -> Result<u32, Error> {
    let mut taken: Vec<_> = std::iter::once(0..program.free_address()).collect();
    // Only an image lies past that. Code keeps the elements that it is fetched from to itself.
    let pieces = program.segments().iter().filter(|it| it.range().end > program.free_address());
    taken.extend(pieces.map(|it| match (it.kind(), it.range()) {
        (SectionKind::Code, Range { start, end }) => {
            place::whole_elements(&(start..END.min(end + 64)))
        }
        (_, range) => range,
    }));
    // A stated over-read must find memory after the last buffer.
    taken.extend(case.overread.map(|bytes| END - bytes.min(BYTES)..END));
    let stacks = system.size;
    let (mut blocks, mut movable) = (vec![system], Vec::new());
    for (index, buffer) in case.buffers.iter().enumerate() {
        let range = buffers[index].range.clone();
        if buffer.address.is_some() {
            check_fixed(program, case, buffers, index)
                .map_err(|p| refuse_buffer(case, buffer, p))?;
            taken.push(range);
        } else {
            blocks.push(wishes[index].clone());
            movable.push(index);
        }
    }
    let separations = separations(case, buffers, &movable)?;
    let addresses =
        place::place(&blocks, &taken, &separations, case.placement_seed).map_err(|index| {
            let refusal = no_room(program, buffers, &blocks[index], stacks);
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

/// The groups of `apart`, in terms of the blocks: the system's, and then the `movable` buffers'.
fn separations(
    case: &Case,
    buffers: &[PlacedBuffer],
    movable: &[usize],
) -> Result<Vec<Separation>, Error> {
    let group = |(number, names): (usize, &Vec<String>)| {
        let (mut separation, mut fixed_names) = (Separation::default(), Vec::new());
        for (position, name) in names.iter().enumerate() {
            let refuse = |refusal| case.refuse(&format!("apart.{number}.{position}"), refusal);
            let unknown = || {
                refuse(Refusal::unknown("buffer", name, buffers.iter().map(|it| it.name.as_str())))
            };
            let index = buffers.iter().position(|it| it.name == *name).ok_or_else(unknown)?;
            if names[..position].contains(name) {
                return Err(refuse(Refusal::new(format!("`{name}` cannot be apart from itself"))));
            } else if let Ok(block) = movable.binary_search(&index) {
                separation.blocks.push(block + 1);
                continue;
            }
            let own = place::whole_elements(&buffers[index].range);
            if let Some(other) =
                separation.fixed.iter().position(|it| it.start < own.end && own.start < it.end)
            {
                let other = fixed_names[other];
                return Err(refuse(Refusal::new(format!(
                    "the addresses of `{other}` and `{name}` are not apart"
                ))));
            }
            separation.fixed.push(own);
            fixed_names.push(name);
        }
        Ok(separation)
    };
    case.apart.iter().enumerate().map(group).collect()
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

fn no_room(program: &Program, buffers: &[PlacedBuffer], block: &Block, stacks: u32) -> Refusal {
    let Block { size, align, starts } = block;
    let data: usize = buffers.iter().map(|buffer| buffer.range.len()).sum();
    let code = program.free_address() - BASE;
    let region = match (starts.start >= REGION1, starts.end < END) {
        (false, false) => "",
        (true, false) => " in interleaved memory",
        (false, true) => " within reach of its scaled pointer",
        (true, true) => " in interleaved memory within reach of its scaled pointer",
    };
    Refusal::no_room(format!("no room for {size} bytes aligned to {align}{region}")).help(format!(
        "a tile holds {BYTES} bytes; the program takes {code}, the stacks {stacks} and the buffers {data}"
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
