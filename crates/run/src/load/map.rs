//! Who owns which bytes of a loaded tile.

use std::{fmt, ops::Range};

use ipusim_isa::{Mode, WORKERS};
use ipusim_tile::Context;

use crate::Array;

/// What the loader put in memory. The program's own sections are described by the program.
/// Bytes that are in neither belong to nobody.
#[derive(Clone, Debug)]
pub struct MemoryMap {
    /// In the order of the case.
    pub buffers: Vec<PlacedBuffer>,
    /// The vertex state of each call, which is empty if it has none. They start initialised.
    pub vertices: Vec<Range<u32>>,
    /// The inner vectors, list tables and constants that the vertex state points to.
    pub vertex_tables: Vec<Range<u32>>,
    /// Each address that the vertex state points to, and the start of the buffer or symbol meant.
    pub(crate) pointers: Vec<(u32, u32)>,
    /// The supervisor's `$sp` starts at its end.
    pub supervisor_stack: Range<u32>,
    /// By worker number.
    pub workers: [WorkerMemory; WORKERS],
    /// The bytes that the case's expectations look at.
    pub expected: Vec<Range<u32>>,
}

/// A buffer of the case, in memory.
#[derive(Clone, Debug)]
pub struct PlacedBuffer {
    /// Its name in the case.
    pub name: String,
    /// Its addresses.
    pub range: Range<u32>,
    /// Its type and shape on one tile, with the contents that tile 0 starts with.
    pub data: Array,
    /// Whether the case gives its contents.
    pub initialised: bool,
}

/// A worker's own memory. `$mworker_base` is where the stack ends and the scratch starts.
#[derive(Clone, Debug)]
pub struct WorkerMemory {
    /// It grows down.
    pub stack: Range<u32>,
    /// Free for any use.
    pub scratch: Range<u32>,
}

/// One owner of memory, as a message names it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs)]
pub enum Owner<'a> {
    Buffer(&'a str),
    Vertex,
    VertexTable,
    SupervisorStack,
    WorkerStack(usize),
    WorkerScratch(usize),
}

impl fmt::Display for Owner<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Owner::Buffer(name) => write!(f, "buffer `{name}`"),
            Owner::Vertex => write!(f, "the vertex state"),
            Owner::VertexTable => write!(f, "a table of the vertex state"),
            Owner::SupervisorStack => write!(f, "the supervisor's stack"),
            Owner::WorkerStack(worker) => write!(f, "worker {worker}'s stack"),
            Owner::WorkerScratch(worker) => write!(f, "worker {worker}'s scratch"),
        }
    }
}

impl MemoryMap {
    /// The buffer of this name.
    pub fn buffer(&self, name: &str) -> Option<&PlacedBuffer> {
        self.buffers.iter().find(|buffer| buffer.name == name)
    }

    pub fn stack(&self, context: Context) -> &Range<u32> {
        match context.mode() {
            Mode::Worker => &self.workers[context.index()].stack,
            Mode::Supervisor => &self.supervisor_stack,
        }
    }

    /// Everything in the map. No two ranges overlap.
    pub fn regions(&self) -> impl Iterator<Item = (Owner<'_>, Range<u32>)> {
        let buffers = self.buffers.iter().map(|it| (Owner::Buffer(&it.name), &it.range));
        let tables = self.vertex_tables.iter().map(|range| (Owner::VertexTable, range));
        let workers = self.workers.iter().enumerate().flat_map(|(number, it)| {
            [(Owner::WorkerStack(number), &it.stack), (Owner::WorkerScratch(number), &it.scratch)]
        });
        buffers
            .chain(self.vertices.iter().map(|range| (Owner::Vertex, range)))
            .chain([(Owner::SupervisorStack, &self.supervisor_stack)])
            .chain(tables)
            .chain(workers)
            .map(|(owner, range)| (owner, range.clone()))
    }
}
