//! The observer, and all that it remembers.

use std::ops::{ControlFlow, Range};

use ipusim_isa::{Instruction, Register, Registers, csr, memory};
use ipusim_tile::{ACCUMULATORS, Access, Context, Fault, Observer, Retired, Stop, Tile, WEIGHTS};

use crate::{
    Execution, Issue, Layout, Mistake, Use,
    issue::Issues,
    memory::ShadowMemory,
    origin::{OriginId, Origins},
    paged::Paged,
    plan::ShadowPlan,
    shadow::Shadow,
    step::{ShadowStep, ShadowWeights, Writes},
    thread::{CALLEE_SAVED, ShadowThread},
};

/// Watches one run of one tile. A clone is a snapshot.
#[derive(Clone)]
pub struct Checker {
    /// By [`Context::index`].
    threads: Vec<ShadowThread>,
    shared: Shared,
    plans: Paged<Option<ShadowPlan>>,
}

/// What belongs to no one context.
#[derive(Clone)]
pub(crate) struct Shared {
    pub memory: ShadowMemory,
    pub weights: ShadowWeights,
    pub origins: Origins,
    pub issues: Issues,
    /// The latest launch, until the supervisor has waited for it.
    pub unsynced: Option<Execution>,
    /// What the entry of the present call returns to.
    pub return_address: u32,
}

impl Shared {
    pub fn report(&mut self, at: Execution, mistake: Mistake) {
        self.issues.add(&self.memory.layout, at, mistake);
    }

    /// Only the first use of each origin is reported: the rest follow from it.
    #[cold]
    pub fn report_undefined(&mut self, at: Execution, used: Use, origin: OriginId) {
        if let Some(origin) = self.origins.blame(origin, at) {
            self.report(at, Mistake::Undefined { used, origin });
        }
    }
}

impl Checker {
    /// `tile` is at entry, and `given` are the registers that hold something in the contexts which
    /// have been started.
    pub fn new(tile: &Tile, layout: Layout, given: Registers, return_address: u32) -> Self {
        let contexts = Context::WORKERS.into_iter().chain([Context::SUPERVISOR]);
        let threads = contexts.map(|it| ShadowThread::new(tile, &layout, it, given)).collect();
        let shared = Shared {
            memory: ShadowMemory::new(layout),
            weights: ShadowWeights::new(),
            origins: Origins::default(),
            issues: Issues::default(),
            unsynced: None,
            return_address,
        };
        Self { threads, shared, plans: Paged::default() }
    }

    /// `tile` is at the entry of another call, which follows all that came before. Memory, weights
    /// and accumulators carry over; registers do not.
    pub fn begin_call(&mut self, tile: &Tile, given: Registers, return_address: u32) {
        (self.shared.unsynced, self.shared.return_address) = (None, return_address);
        let time = self.threads[Context::SUPERVISOR.index()].time.synced();
        for context in Context::ALL {
            let thread = &mut self.threads[context.index()];
            let fresh = ShadowThread::new(tile, &self.shared.memory.layout, context, given);
            let earlier = std::mem::replace(thread, ShadowThread { time, ..fresh });
            (thread.accumulators, thread.loads) = (earlier.accumulators, earlier.loads);
            if thread.is_running && context != Context::SUPERVISOR {
                thread.launch(tile, context, time, &Shadow::default());
            }
        }
    }

    /// Lets the same mistakes be found again.
    pub fn forget_issues(&mut self) {
        self.shared.issues = Issues::default();
        self.shared.origins.forget_blame();
    }

    pub fn layout(&self) -> &Layout {
        &self.shared.memory.layout
    }

    /// In the order in which they were found.
    pub fn issues(&self) -> &[Issue] {
        &self.shared.issues.list
    }

    /// Adds what only the end of a run shows.
    pub fn finish(&mut self, tile: &Tile, stop: &Stop) {
        match stop {
            Stop::Finished => self.check_outputs(),
            Stop::Fault(fault) => {
                if let Ok(group) = tile.group_at(fault.pc) {
                    let at = Execution { context: fault.context, pc: fault.pc };
                    self.follow(tile, at, &group, &[], Some(fault));
                }
                self.check_loops(tile, &[fault.context]);
            }
            Stop::CycleLimit => self.check_loops(tile, &Context::ALL),
            Stop::Observer => {}
        }
    }

    pub fn undefined_bits(&self, context: Context, register: Register) -> u32 {
        self.threads[context.index()].registers[register.index()].undefined
    }

    /// Hears that the host has set a register of `tile`.
    pub fn register_set(&mut self, tile: &Tile, context: Context, register: Register) {
        self.threads[context.index()].adopt(tile, context, register);
    }

    pub fn csr_set(&mut self, context: Context, index: u16) {
        let thread = &mut self.threads[context.index()];
        match index {
            csr::TAS => thread.tas = Shadow::default(),
            csr::CCCSLOAD => thread.weight_pointer = Shadow::default(),
            _ => {}
        }
    }

    pub fn accumulator_set(&mut self, worker: Context, number: usize) {
        self.threads[worker.index()].accumulators[number % ACCUMULATORS] = Default::default();
    }

    pub fn weight_set(&mut self, index: usize) {
        self.shared.weights.origins[index % WEIGHTS] = [OriginId::NONE; 2];
    }

    pub fn memory_set(&mut self, range: Range<u32>) {
        let memory = &mut self.shared.memory;
        for address in range.start.max(memory::BASE)..range.end.min(memory::END) {
            memory.cell(address).write(1 << (address % 4), &Shadow::default());
            if self.threads.iter().any(|thread| thread.own_memory.contains(&address)) {
                *memory.spills.entry(address) = Shadow::default();
            }
        }
    }

    /// Roughly how much room a clone takes.
    pub fn bytes(&self) -> usize {
        size_of::<Self>()
            + size_of_val(&self.threads[..])
            + self.shared.memory.heap_bytes()
            + self.plans.heap_bytes()
    }

    /// Follows an issue group that has retired, or as far as it got before a fault.
    #[inline]
    fn follow(
        &mut self,
        tile: &Tile,
        at: Execution,
        group: &[Instruction],
        accesses: &[Access],
        fault: Option<&Fault>,
    ) {
        let (workers, supervisor) = self.threads.split_at_mut(Context::SUPERVISOR.index());
        let (thread, workers) = match at.context {
            Context::SUPERVISOR => (&mut supervisor[0], workers),
            worker => (&mut workers[worker.index()], &mut [][..]),
        };
        let mut writes = Writes::new();
        for (pc, &instruction) in (at.pc..).step_by(4).zip(group) {
            let plan = match self.plans.entry(pc) {
                Some(plan) if plan.word == instruction.word => plan,
                slot => slot.insert(ShadowPlan::new(instruction)),
            };
            let (at, shared, writes) = (Execution { pc, ..at }, &mut self.shared, &mut writes);
            ShadowStep { tile, at, plan, accesses, fault, thread, workers, shared, writes }
                .follow();
        }
        // Both halves of a bundle read before either writes.
        for (register, value) in &writes {
            let held = &mut thread.registers[register.index()];
            *held = *value;
            held.bits = tile.register(at.context, *register);
        }
    }

    fn check_loops(&mut self, tile: &Tile, contexts: &[Context]) {
        for &context in contexts {
            if let Some(count) = self.threads[context.index()].endless_count(tile, context) {
                self.shared.report(count.at, Mistake::Runaway(count));
            }
        }
    }

    /// Undefined bytes may pass through an output, as long as they do not stay there.
    fn check_outputs(&mut self) {
        let memory = &self.shared.memory;
        let is_callers = |origin| {
            CALLEE_SAVED.into_iter().any(|it| origin == OriginId::register(Context::SUPERVISOR, it))
        };
        let spoiled =
            memory.cells().filter(|(_, cell)| cell.spoiled != 0 && !is_callers(cell.origin));
        let outputs: Vec<_> = spoiled
            .filter_map(|(word, cell)| {
                let mut bytes = (0..4).filter(|byte| cell.spoiled >> byte & 1 == 1);
                let byte = bytes.find(|byte| memory.layout.is_output(word + byte))?;
                Some((cell.history.store.execution(), word + byte, cell.origin))
            })
            .collect();
        for (store, address, origin) in outputs {
            self.shared.report_undefined(store, Use::Output(address), origin);
        }
    }

    #[cfg(test)]
    pub(crate) fn parts(&mut self, context: Context) -> (&mut ShadowThread, &mut Shared) {
        (&mut self.threads[context.index()], &mut self.shared)
    }
}

impl Observer for Checker {
    fn after(&mut self, tile: &Tile, retired: &Retired) -> ControlFlow<()> {
        let at = Execution { context: retired.turn.context, pc: retired.turn.pc };
        self.follow(tile, at, &retired.instructions, &retired.accesses, None);
        ControlFlow::Continue(())
    }
}
