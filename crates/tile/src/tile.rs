//! The state of a tile, and the host's access to it.

use ipusim_isa::{Arch, Caveats, Register, csr, memory::BASE};

use crate::{
    Context, ContextState, Port, Turn,
    code::Code,
    context::Thread,
    memory::{Background, Memory},
    panels::Panels,
    rows::{Row, Rows},
    solo::Effects,
};

/// Accumulators in each worker.
pub const ACCUMULATORS: usize = 32;
/// Weight registers of 64 bits, which all workers share.
pub const WEIGHTS: usize = 64;

/// A deterministic value: a clone that is run the same way reaches the same state.
#[repr(C)]
pub struct Tile {
    /// First, as its rows are, so that a handler needs no offset to reach them.
    pub(crate) processor: Processor,
    pub(crate) arch: Arch,
    pub(crate) memory: Memory,
    pub(crate) code: Code,
    pub(crate) panels: Panels,
    /// What the latest issue group did, even if it faulted.
    pub(crate) effects: Effects,
    /// `None` if it runs alone.
    pub(crate) port: Option<Box<Port>>,
}

/// All of a tile but its memory.
#[derive(Clone, Debug, PartialEq)]
#[repr(C)]
pub(crate) struct Processor {
    pub rows: Rows,
    pub threads: [Thread; Context::COUNT],
    pub weights: [[u32; 2]; WEIGHTS],
    pub supervisor_csrs: [u32; 256],
    /// The cycle from which each of the supervisor's registers may be read.
    pub result_ready: [u64; 16],
    pub return_address: u32,
    /// Who issues next, at `cycle`. When nobody does, `cycle` is the length of the run.
    pub turn: Option<Context>,
    pub cycle: u64,
    pub instructions: u64,
    pub caveats: Caveats,
}

impl Tile {
    /// A tile after reset, with zeros in memory.
    pub fn new(arch: Arch) -> Self {
        Self {
            arch,
            memory: Memory::new(),
            processor: Processor::new(),
            code: Code::default(),
            panels: Panels::default(),
            effects: Effects::default(),
            port: None,
        }
    }

    /// Makes all but the memory as in a [new](Self::new) tile.
    pub fn reset(&mut self, arch: Arch) {
        (self.arch, self.processor, self.port) = (arch, Processor::new(), None);
        self.code.forget();
        self.panels.forget();
    }

    /// Replaces all of memory, with zeros if there is no background.
    pub fn fill_memory(&mut self, background: Option<Background>) {
        self.memory.fill(background);
        self.code.forget();
    }

    pub fn arch(&self) -> Arch {
        self.arch
    }

    /// `None` unless all of the range is in memory.
    pub fn read(&self, address: u32, length: usize) -> Option<&[u8]> {
        self.memory.get(address, length)
    }

    /// Writes nothing and returns `None` unless all of the range is in memory.
    pub fn write(&mut self, address: u32, bytes: &[u8]) -> Option<()> {
        self.memory.get_mut(address, bytes.len())?.copy_from_slice(bytes);
        self.code.overwrite(address, bytes.len() as u32);
        Some(())
    }

    pub fn register(&self, context: Context, register: Register) -> u32 {
        self.processor.rows[(Row::of(register), context)]
    }

    /// Has no effect on a register that is not [writable](Register::is_writable).
    pub fn set_register(&mut self, context: Context, register: Register, value: u32) {
        if register.is_writable() {
            self.processor.rows[(Row::of(register), context)] = value;
        }
    }

    pub fn accumulators(&self, worker: Context) -> [u32; ACCUMULATORS] {
        std::array::from_fn(|number| self.processor.rows[(Row::accumulator(number), worker)])
    }

    pub fn set_accumulator(&mut self, worker: Context, number: usize, bits: u32) {
        self.processor.rows[(Row::accumulator(number % ACCUMULATORS), worker)] = bits;
    }

    pub fn weights(&self) -> [u64; WEIGHTS] {
        self.processor.weights.map(|[low, high]| u64::from(high) << 32 | u64::from(low))
    }

    pub fn set_weight(&mut self, index: usize, bits: u64) {
        self.weights_mut()[index % WEIGHTS] = [bits as u32, (bits >> 32) as u32];
    }

    /// Makes every context idle, and moves on to the start of a round. A call that starts then
    /// takes as long as it would on a fresh tile.
    pub fn rest(&mut self) {
        let processor = &mut self.processor;
        for context in Context::ALL {
            let thread = &mut processor.threads[context.index()];
            (thread.state, thread.exit_status, thread.ready) = (ContextState::Idle, None, 0);
            processor.rows[(Row::REPEAT_COUNT, context)] = 0;
        }
        processor.set_local_consensus(true);
        (processor.turn, processor.result_ready) = (None, [0; 16]);
        processor.cycle = processor.cycle.next_multiple_of(crate::timing::ROUND);
    }

    /// Starts the supervisor, which runs until it reaches `return_address`. Setting the link
    /// register and the stack pointer is left to the caller.
    pub fn call(&mut self, entry: u32, return_address: u32) {
        let processor = &mut self.processor;
        processor.return_address = return_address;
        let supervisor = &mut processor.threads[Context::SUPERVISOR.index()];
        (supervisor.state, supervisor.pc, supervisor.ready) =
            (ContextState::Running, entry, processor.cycle);
        processor.schedule(processor.cycle);
    }

    /// Starts a worker as `run` does, but with an absolute vertex address.
    pub fn launch(&mut self, worker: Context, entry: u32, vertex_base: u32) {
        let processor = &mut self.processor;
        // Until something issues, starting a second worker must not cost the first one its turn.
        let now = if processor.instructions == 0 { 0 } else { processor.cycle };
        processor.launch(worker, entry, vertex_base, now);
        processor.schedule(now);
    }

    /// The address of the context's next issue group.
    pub fn pc(&self, context: Context) -> u32 {
        self.processor.threads[context.index()].pc
    }

    pub fn set_pc(&mut self, context: Context, pc: u32) {
        self.processor.threads[context.index()].pc = pc;
    }

    pub fn state(&self, context: Context) -> ContextState {
        self.processor.threads[context.index()].state
    }

    /// What the worker's latest `exit` reported.
    pub fn exit_status(&self, worker: Context) -> Option<bool> {
        self.processor.threads[worker.index()].exit_status
    }

    /// `None` once every context is idle.
    pub fn upcoming(&self) -> Option<Turn> {
        let context = self.processor.turn?;
        Some(Turn { context, cycle: self.cycle(), pc: self.pc(context) })
    }

    /// The cycle of the upcoming turn or, once there is none, the length of the run.
    pub fn cycle(&self) -> u64 {
        self.processor.cycle
    }

    pub fn issue_groups(&self, context: Context) -> u64 {
        self.processor.threads[context.index()].groups
    }

    /// Instructions retired so far, counting each half of a bundle.
    pub fn instructions(&self) -> u64 {
        self.processor.instructions
    }

    /// The bounded or assumed behaviour that the run has touched.
    pub fn caveats(&self) -> Caveats {
        self.processor.caveats
    }
}

impl Processor {
    fn new() -> Self {
        let mut processor = Self {
            rows: Rows::default(),
            threads: Default::default(),
            weights: [[0; 2]; WEIGHTS],
            supervisor_csrs: [0; 256],
            result_ready: [0; 16],
            return_address: 0,
            turn: None,
            cycle: 0,
            instructions: 0,
            caveats: Caveats::empty(),
        };
        processor.set_local_consensus(true);
        processor
    }

    pub fn supervisor_csr(&mut self, index: u16) -> &mut u32 {
        &mut self.supervisor_csrs[usize::from(index as u8)]
    }

    /// `$SSR.LC`, which every exit with a false status clears.
    pub fn set_local_consensus(&mut self, holds: bool) {
        *self.supervisor_csr(csr::SSR) = holds.into();
    }
}

impl Clone for Tile {
    fn clone(&self) -> Self {
        Self {
            arch: self.arch,
            memory: self.memory.clone(),
            processor: self.processor.clone(),
            code: Code::default(),
            panels: Panels::default(),
            effects: Effects::default(),
            port: self.port.clone(),
        }
    }

    /// Reuses the memory, and the decoded code if its words stay the same.
    fn clone_from(&mut self, source: &Self) {
        let code = ..(self.code.end() - BASE) as usize;
        if self.arch != source.arch || self.memory.bytes[code] != source.memory.bytes[code] {
            self.code.forget();
        }
        self.arch = source.arch;
        self.port.clone_from(&source.port);
        self.memory.clone_from(&source.memory);
        self.processor.clone_from(&source.processor);
        self.panels.forget();
    }
}

/// Compares all that a program or a report can see.
impl PartialEq for Tile {
    fn eq(&self, other: &Self) -> bool {
        self.arch == other.arch && self.processor == other.processor && self.memory == other.memory
    }
}

impl std::fmt::Debug for Tile {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let mut tile = f.debug_struct("Tile");
        tile.field("cycle", &self.cycle())
            .field("threads", &self.processor.threads)
            .finish_non_exhaustive()
    }
}
