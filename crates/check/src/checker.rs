//! The observer, and all that it remembers.

use std::ops::{ControlFlow, Range};

use ipusim_isa::{Flags, Instruction, Register, Registers, csr, memory};
use ipusim_tile::{
    ACCUMULATORS, Access, Cause, Context, Fault, Joint, Lanes, Observer, Retired, Screen, Sight,
    Stop, Tile, WEIGHTS,
};

use crate::{
    Execution, HighWater, Issue, Layout, Mistake, OriginKind, Reliances, Use,
    issue::Issues,
    memory::{ShadowMemory, bytes_within},
    origin::{OriginId, Origins},
    paged::Paged,
    plan::ShadowPlan,
    screen::Screening,
    shadow::{Shadow, bytes_with},
    step::{Borrow, ShadowStep, ShadowWeights, Writes},
    thread::{CALLEE_SAVED, ShadowThread},
};

/// Watches one run of one tile. A clone is a snapshot.
#[derive(Clone)]
pub struct Checker {
    /// By [`Context::index`].
    pub(crate) threads: Vec<ShadowThread>,
    pub(crate) shared: Shared,
    plans: Paged<Option<ShadowPlan>>,
    /// That of the present call.
    states_traps: bool,
    /// Whether convoys may pass it by.
    may_skip: bool,
    screening: Option<Box<Screening>>,
}

/// What belongs to no one context.
#[derive(Clone)]
pub(crate) struct Shared {
    pub memory: ShadowMemory,
    pub weights: ShadowWeights,
    pub origins: Origins,
    pub issues: Issues,
    pub reliances: Reliances,
    /// The latest launch, until the supervisor has waited for it.
    pub unsynced: Option<Execution>,
    /// What the entry of the present call returns to.
    pub return_address: u32,
    /// Whether it would have to know more of what convoys did.
    pub is_unsure: bool,
}

impl Shared {
    pub fn report(&mut self, at: Execution, mistake: Mistake) {
        self.issues.add(&self.memory.layout, at, mistake);
    }

    /// Only the first use of each origin is reported: the rest follow from it.
    #[cold]
    pub fn report_undefined(&mut self, at: Execution, used: Use, origin: OriginId) {
        if let Some(origin) = self.origins.blame(origin, at, used == Use::LatentTrap) {
            self.report(at, Mistake::Undefined { used, origin });
        }
    }

    /// Reports the bytes that a context has borrowed and not put back.
    pub fn settle_borrows(&mut self, thread: &mut ShadowThread) {
        for Borrow { word, at, mistake } in thread.borrows.drain(..) {
            if std::mem::take(&mut self.memory.cell(word).borrowed) != 0 {
                self.report(at, mistake);
            }
        }
    }
}

/// What the host has set up for a call.
#[derive(Clone, Debug)]
pub struct CallSetup {
    /// The registers that hold something in the contexts which have been started.
    pub given: Registers,
    /// Those that were given as a buffer or symbol, with its address.
    pub pointers: Vec<(Register, u32)>,
    pub return_address: u32,
    /// Whether the case says which floating-point traps are on.
    pub states_traps: bool,
}

impl Checker {
    /// `tile` is at entry.
    pub fn new(tile: &Tile, layout: Layout, call: &CallSetup) -> Self {
        let contexts = Context::WORKERS.into_iter().chain([Context::SUPERVISOR]);
        let threads = contexts.map(|it| ShadowThread::new(tile, &layout, it, call.given)).collect();
        let shared = Shared {
            memory: ShadowMemory::new(layout),
            weights: ShadowWeights::new(),
            origins: Origins::default(),
            issues: Issues::default(),
            reliances: Reliances::new(),
            unsynced: None,
            return_address: call.return_address,
            is_unsure: false,
        };
        let (plans, states_traps, may_skip, screening) = Default::default();
        let mut checker = Self { threads, shared, plans, states_traps, may_skip, screening };
        checker.enter(call, Flags::all());
        checker
    }

    /// `tile` is at the entry of another call, which follows all that came before. Memory, weights,
    /// accumulators and generators carry over; registers do not.
    pub fn begin_call(&mut self, tile: &Tile, call: &CallSetup) {
        (self.shared.unsynced, self.shared.return_address) = (None, call.return_address);
        let supervisor = &self.threads[Context::SUPERVISOR.index()];
        let time = supervisor.time.synced();
        // What a case states lasts for one call, and what code has set lasts for good.
        let open_traps = if self.states_traps { Flags::all() } else { supervisor.open_traps };
        for context in Context::ALL {
            let thread = &mut self.threads[context.index()];
            self.shared.settle_borrows(thread);
            let fresh = ShadowThread::new(tile, &self.shared.memory.layout, context, call.given);
            let earlier = std::mem::replace(thread, ShadowThread { time, ..fresh });
            (thread.accumulators, thread.loads) = (earlier.accumulators, earlier.loads);
            (thread.is_seeded, thread.high_water) = (earlier.is_seeded, earlier.high_water);
            if thread.is_running && context != Context::SUPERVISOR {
                thread.launch(tile, context, time, &Shadow::default());
            }
        }
        self.enter(call, open_traps);
    }

    fn enter(&mut self, call: &CallSetup, open_traps: Flags) {
        self.states_traps = call.states_traps;
        for thread in &mut self.threads {
            thread.open_traps = if call.states_traps { Flags::empty() } else { open_traps };
            for &(register, object) in call.pointers.iter().filter(|_| thread.is_running) {
                thread.registers[register.index()].anchor =
                    self.shared.memory.layout.named_anchor(object);
            }
        }
    }

    /// Lets the same mistakes be found again, and starts the high-water marks afresh.
    pub fn forget_issues(&mut self) {
        for thread in &mut self.threads {
            self.shared.settle_borrows(thread);
            thread.high_water = HighWater::default();
        }
        (self.shared.issues, self.shared.reliances) = Default::default();
        self.shared.origins.forget_blame();
    }

    /// Lets convoys pass it by. Whoever does this must heed [`needs_second_look`](Self::needs_second_look).
    pub fn allow_skipping(&mut self) {
        self.may_skip = true;
    }

    /// Takes over the room and the decoded code of a checker whose run is over. This one must be new.
    pub fn succeed(&mut self, earlier: Self) {
        self.shared.memory.marks = earlier.shared.memory.marks.emptied();
        self.screening = earlier.screening;
        self.screening.iter_mut().for_each(|it| it.restart());
    }

    pub fn has_skipped(&self) -> bool {
        self.screening.as_ref().is_some_and(|it| it.has_skipped)
    }

    /// Whether its issues cannot be trusted, and another must follow the run turn by turn.
    pub fn needs_second_look(&self) -> bool {
        self.has_skipped() && !self.is_calm()
    }

    /// Whether all that it has found is such that skipping cannot have changed it.
    fn is_calm(&self) -> bool {
        let is_exact = |issue: &Issue| match issue.mistake {
            // It names the last write to a register.
            Mistake::Undefined { origin, .. }
                if matches!(origin.kind, OriginKind::Clobbered { .. }) =>
            {
                false
            }
            _ => issue.is_hazard(),
        };
        !self.shared.is_unsure && self.issues().iter().all(is_exact)
    }

    pub fn reliances(&self) -> &Reliances {
        &self.shared.reliances
    }

    pub fn high_water(&self, context: Context) -> HighWater {
        self.threads[context.index()].high_water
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
        self.threads.iter_mut().for_each(|thread| self.shared.settle_borrows(thread));
        match stop {
            Stop::Fault(fault) => {
                // Convoys lose track of what accumulators carry from an earlier launch.
                self.shared.is_unsure |= matches!(fault.cause, Cause::Float(_));
                if let Ok(group) = tile.group_at(fault.pc) {
                    let at = Execution { context: fault.context, pc: fault.pc };
                    self.follow(tile, at, &group, &[], Some(fault));
                }
                self.check_loops(tile, &[fault.context]);
            }
            Stop::CycleLimit => self.check_loops(tile, &Context::ALL),
            Stop::Finished | Stop::Observer => {}
        }
    }

    pub fn undefined_bits(&self, context: Context, register: Register) -> u32 {
        let value = &self.threads[context.index()].registers[register.index()];
        if value.origin == OriginId::OPEN_TRAPS { 0 } else { value.undefined }
    }

    /// Hears that the host has set a register of `tile`.
    pub fn register_set(&mut self, tile: &Tile, context: Context, register: Register) {
        self.threads[context.index()].adopt(tile, context, register);
    }

    pub fn csr_set(&mut self, tile: &Tile, context: Context, index: u16) {
        let thread = &mut self.threads[context.index()];
        match index {
            csr::TAS => thread.tas = Shadow::default(),
            csr::CCCSLOAD => thread.weight_pointer = Shadow::default(),
            csr::PRNG_0_0..=csr::PRNG_SEED => thread.is_seeded = true,
            csr::FP_CTL | csr::FP_ICTL => {
                thread.open_traps = Flags::empty();
                thread.read_float_control(tile, context);
            }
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
                slot => {
                    let ends_function = self.shared.memory.layout.is_at_an_end(pc);
                    slot.insert(ShadowPlan::new(instruction, ends_function))
                }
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

    /// Undefined bytes may pass through an output, as long as they do not stay there. With no
    /// `outputs` all data counts as one, but for what was loaded again, as a spill is.
    pub fn check_outputs(&mut self, outputs: Option<&[Range<u32>]>) {
        let memory = &self.shared.memory;
        let is_callers = |origin| {
            CALLEE_SAVED.into_iter().any(|it| origin == OriginId::register(Context::SUPERVISOR, it))
        };
        let spoiled = memory.spoiled_cells().filter(|(_, cell)| !is_callers(cell.origin));
        let outputs: Vec<_> = spoiled
            .filter_map(|(word, cell)| {
                let is_output = |address: &u32| match outputs {
                    Some(ranges) => ranges.iter().any(|range| range.contains(address)),
                    None => !cell.is_reloaded && memory.layout.is_data(*address),
                };
                let bytes = (0..4).filter(|byte| cell.spoiled >> byte & 1 == 1);
                let address = bytes.map(|byte| word + byte).find(is_output)?;
                Some((cell.history.store.execution(), address, cell.origin))
            })
            .collect();
        for (store, address, origin) in outputs {
            self.shared.report_undefined(store, Use::Output(address), origin);
        }
    }

    /// Reports, at `entry`, the bytes of an output that started undefined and were never written.
    pub fn check_written(&mut self, output: &Range<u32>, entry: Execution) {
        let memory = &mut self.shared.memory;
        if memory.layout.overlapping(output.clone()).all(|region| region.initialised) {
            return;
        }
        let (mut first, mut bytes) = (None, 0);
        for word in (output.start & !3..output.end).step_by(4) {
            if memory.marks.is_pending(word) {
                continue;
            }
            let cell = memory.cell(word);
            let unwritten = bytes_with(!cell.defined) & !cell.spoiled & bytes_within(word, output);
            if unwritten != 0 {
                first.get_or_insert(word + unwritten.trailing_zeros());
                bytes += unwritten.count_ones();
            }
        }
        if let Some(address) = first {
            self.shared.report(entry, Mistake::Unwritten { address, bytes });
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

    fn sight(&self) -> Sight {
        if self.may_skip && self.is_calm() { Sight::Doubts } else { Sight::Turns }
    }

    fn screen(&mut self) -> Option<&mut dyn Screen> {
        Some(self)
    }
}

impl Screen for Checker {
    fn begin(&mut self, tile: &Tile) {
        self.screening.get_or_insert_default().begin(tile, &self.threads, &mut self.shared);
    }

    fn admit(&mut self, group: &Joint) -> Result<u32, Lanes> {
        self.screening.as_mut().ok_or(group.members)?.admit(group, &self.threads, &mut self.shared)
    }

    fn end(&mut self, tile: &Tile, has_held: bool) {
        if let Some(screening) = &mut self.screening {
            screening.end(tile, has_held, &mut self.threads, &mut self.shared);
        }
    }
}
