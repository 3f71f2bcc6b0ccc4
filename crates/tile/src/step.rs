//! The exact engine, which is the definition of the machine: one issue group at a time.

use arrayvec::ArrayVec;
use ipusim_isa::{Caveats, Instruction, Mode, Register, Registers, memory};

use crate::{
    Cause, Context, ContextState, Fault, Observer, Retired, Tile,
    code::{BoundOp, Group, IssuedFrom},
    rows::Row,
    solo::Solo,
    timing::{MISALIGNED_BUNDLE_ROUNDS, ROUND, SUPERVISOR_BRANCH, SUPERVISOR_RESULT},
};

/// How far past its PC a context prefetches, in bytes.
pub(crate) const WORKER_PREFETCH: u32 = 16;
const SUPERVISOR_PREFETCH: u32 = 64;

/// Why a run ended.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Stop {
    /// The supervisor has returned, or was never started, and every worker has exited.
    Finished,
    Fault(Fault),
    /// The run needs more cycles than it was given. It can go on with a higher limit.
    CycleLimit,
    Observer,
}

/// What issuing a group needs, apart from the decoded code, which the group itself may overwrite.
struct Ready {
    pc: u32,
    place: IssuedFrom,
    ops: [BoundOp; 2],
    halves: u32,
    writes: Registers,
    latency: u32,
    caveats: Caveats,
}

impl Solo<'_> {
    #[inline(always)]
    fn execute(&mut self, op: &BoundOp, half: usize) -> Result<(), Box<Fault>> {
        (op.solo)(self, &op.operands).map_err(|_| self.blame(half))
    }

    #[cold]
    fn blame(&self, half: usize) -> Box<Fault> {
        let cause = self.tile.effects.cause.expect("a solo halts only on a fault");
        self.tile.fault(self.context, cause, half)
    }
}

impl Tile {
    /// Runs until the tile stops. `max_cycles` counts from the tile's first cycle.
    pub fn run_exact(&mut self, max_cycles: u64) -> Stop {
        self.run_exact_until(u64::MAX, max_cycles).unwrap_or(Stop::CycleLimit)
    }

    /// Gives `None` at the first turn of a worker from `cycle` on.
    pub(crate) fn run_exact_until(&mut self, cycle: u64, max_cycles: u64) -> Option<Stop> {
        let until = cycle.min(max_cycles);
        while let Some(context) = self.processor.turn.filter(|_| self.cycle() < max_cycles) {
            let issued = match context.mode() {
                Mode::Supervisor => self.issue(context).map(drop),
                Mode::Worker if self.cycle() >= cycle => return None,
                Mode::Worker => self.issue_in_step(context, until),
            };
            if let Err(fault) = issued {
                return Some(Stop::Fault(*fault));
            }
        }
        Some(self.finished_within(max_cycles))
    }

    pub fn run_observed(&mut self, max_cycles: u64, observer: &mut dyn Observer) -> Stop {
        while self.processor.turn.is_some() && self.cycle() < max_cycles {
            if let Some(stop) = self.step_observed(observer) {
                return stop;
            }
        }
        self.finished_within(max_cycles)
    }

    fn finished_within(&self, max_cycles: u64) -> Stop {
        let finished = self.processor.turn.is_none() && self.cycle() <= max_cycles;
        if finished { Stop::Finished } else { Stop::CycleLimit }
    }

    /// Takes the [upcoming](Tile::upcoming) turn. Gives `None` if the tile can go on.
    pub fn step_observed(&mut self, observer: &mut dyn Observer) -> Option<Stop> {
        let Some(turn) = self.upcoming() else { return Some(Stop::Finished) };
        let instructions = self.fetch(turn.pc).map_or(ArrayVec::new(), |it| copy(&it.instructions));
        if !instructions.is_empty() && observer.before(self, &turn, &instructions).is_break() {
            return Some(Stop::Observer);
        }
        let cycles = match self.issue(turn.context) {
            Ok(cycles) => cycles,
            Err(fault) => return Some(Stop::Fault(*fault)),
        };
        let retired =
            Retired { turn, instructions, accesses: copy(&self.effects.accesses), cycles };
        observer.after(self, &retired).is_break().then_some(Stop::Observer)
    }

    /// Takes the [upcoming](Tile::upcoming) turn. Gives `None` if the tile can go on.
    pub fn step(&mut self) -> Option<Stop> {
        let Some(context) = self.processor.turn else { return Some(Stop::Finished) };
        self.issue(context).err().map(|fault| Stop::Fault(*fault))
    }

    /// Executes the context's next group, and gives the cycles until it may issue again.
    pub(crate) fn issue(&mut self, context: Context) -> Result<u64, Box<Fault>> {
        // Each arm is compiled for its kind of context.
        match context.mode() {
            Mode::Supervisor => {
                let group = self.ready(Context::SUPERVISOR)?;
                self.issue_ready(Context::SUPERVISOR, &group)
            }
            Mode::Worker => {
                let group = self.ready(context)?;
                self.issue_ready(context, &group)
            }
        }
    }

    /// Takes a worker's turn, and those before `until` that follow with the very same group.
    #[inline(always)]
    fn issue_in_step(&mut self, mut worker: Context, until: u64) -> Result<(), Box<Fault>> {
        let (group, generation) = (self.ready(worker)?, self.code.generation);
        loop {
            self.issue_ready(worker, &group)?;
            worker = worker.next_worker();
            if self.processor.turn != Some(worker)
                || (self.pc(worker), self.place_of(worker)) != (group.pc, group.place)
                || self.code.generation != generation
                || self.cycle() >= until
            {
                return Ok(());
            }
        }
    }

    #[inline(always)]
    fn ready(&mut self, context: Context) -> Result<Ready, Box<Fault>> {
        let (arch, pc, place) = (self.arch, self.pc(context), self.place_of(context));
        let (cause, half) = match self.fetch(pc) {
            Ok(group) if group.is_legal(place) => {
                let Group { ops, writes, latency, caveats, .. } = *group;
                let halves = group.bytes() / 4;
                return Ok(Ready { pc, place, ops, halves, writes, latency, caveats });
            }
            Ok(group) => group.objection(arch, place).expect("it is not legal"),
            Err(cause) => (cause, 0),
        };
        // The group has no effects.
        Solo::begin(self, context);
        Err(self.fault(context, cause, half))
    }

    #[inline(always)]
    fn issue_ready(&mut self, context: Context, group: &Ready) -> Result<u64, Box<Fault>> {
        let Ready { pc, place, halves, writes, latency, caveats, .. } = *group;
        let mut solo = Solo::begin(self, context);
        solo.tile.effects.next_pc = pc + 4 * halves;

        solo.execute(&group.ops[0], 0)?;
        if solo.tile.effects.lowest_address
            < solo.tile.fetched(context, place).1 + memory::ELEMENT_BYTES
            && let Some(address) = solo.tile.fetch_conflict(context, place)
        {
            return Err(self.fault(context, Cause::FetchConflict { address }, 0));
        }
        if halves == 2 {
            solo.execute(&group.ops[1], 1)?;
        }
        // An imprecise trap: the group retires first.
        let late_fault = solo.tile.effects.cause.is_some().then(|| solo.blame(halves as usize - 1));
        solo.commit();

        let cycles = match context.mode() {
            Mode::Supervisor => self.retire_supervisor(writes),
            Mode::Worker => self.retire_worker(context, place, latency),
        };
        let processor = &mut self.processor;
        let thread = &mut processor.threads[context.index()];
        thread.groups += 1;
        thread.ready = processor.cycle + cycles;
        processor.instructions += u64::from(halves);
        processor.caveats |= caveats;
        processor.pass_turn(context);
        late_fault.map_or(Ok(cycles), Err)
    }

    #[inline(always)]
    fn place_of(&self, context: Context) -> IssuedFrom {
        match context.mode() {
            Mode::Supervisor => IssuedFrom::Supervisor,
            Mode::Worker if self.processor.rows[(Row::REPEAT_COUNT, context)] == 0 => {
                IssuedFrom::Worker
            }
            Mode::Worker => IssuedFrom::RepeatBody,
        }
    }

    #[inline(always)]
    fn retire_worker(&mut self, worker: Context, place: IssuedFrom, latency: u32) -> u64 {
        let mut rounds = u64::from(latency) - u64::from(self.effects.finished_early);
        let mut pc = self.effects.next_pc;
        let rows = &mut self.processor.rows;
        if let Some(target) = self.effects.branch {
            pc = target;
            rounds += MISALIGNED_BUNDLE_ROUNDS * u64::from(self.is_misaligned_bundle(target));
        } else if place == IssuedFrom::RepeatBody && pc == rows[(Row::REPEAT_END, worker)] {
            rows[(Row::REPEAT_COUNT, worker)] -= 1;
            if rows[(Row::REPEAT_COUNT, worker)] != 0 {
                pc = rows[(Row::REPEAT_FIRST, worker)];
            }
        }
        self.set_pc(worker, pc);
        rounds * ROUND
    }

    #[inline(always)]
    fn retire_supervisor(&mut self, written: Registers) -> u64 {
        let now = self.cycle();
        for register in written.iter() {
            self.processor.result_ready[register.index()] = now + SUPERVISOR_RESULT;
        }
        let (pc, cycles) = match self.effects.branch {
            Some(target) => (target, SUPERVISOR_BRANCH),
            None => (self.effects.next_pc, self.effects.stall.max(1)),
        };
        self.set_pc(Context::SUPERVISOR, pc);
        if pc == self.processor.return_address {
            self.processor.threads[Context::SUPERVISOR.index()].state = ContextState::Idle;
            return cycles;
        }
        // The pipeline is interlocked: the next instruction waits for the results that it reads.
        let needed = self.fetch(pc).map_or(Registers::NONE, |next| next.reads);
        let ready =
            needed.iter().filter_map(|register| self.processor.result_ready.get(register.index()));
        ready.fold(cycles, |cycles, ready| cycles.max(ready.saturating_sub(now)))
    }

    /// The first and the last address that the context may be fetching.
    #[inline(always)]
    fn fetched(&self, context: Context, place: IssuedFrom) -> (u32, u32) {
        let (pc, rows) = (self.pc(context), &self.processor.rows);
        match place {
            IssuedFrom::Supervisor => (pc + 4, pc + SUPERVISOR_PREFETCH),
            IssuedFrom::Worker => (pc + 4, pc + WORKER_PREFETCH),
            IssuedFrom::RepeatBody => {
                (rows[(Row::REPEAT_FIRST, context)], rows[(Row::REPEAT_END, context)])
            }
        }
    }

    /// The address of an access that shares a memory element with the context's instruction fetch.
    #[cold]
    fn fetch_conflict(&self, context: Context, place: IssuedFrom) -> Option<u32> {
        let (first, last) = self.fetched(context, place);
        let mut addresses = self.effects.accesses.iter().map(|access| access.address);
        addresses.find(|&address| {
            memory::is_executable(address)
                && (memory::element(first)..=memory::element(last))
                    .contains(&memory::element(address))
        })
    }

    #[cold]
    fn fault(&self, context: Context, cause: Cause, half: usize) -> Box<Fault> {
        let pc = self.pc(context);
        let address = pc.wrapping_add(4 * half as u32);
        let word = self.read(address, 4).and_then(|bytes| bytes.try_into().ok());
        let instruction = word.and_then(|word| Instruction::decode(u32::from_le_bytes(word)));
        let read = instruction.map_or(Registers::NONE, Instruction::reads).iter();
        let informative = |it: &Register| it.is_writable() || self.register(context, *it) != 0;
        let operands =
            read.filter(informative).map(|it| (it, self.register(context, it))).collect();
        Box::new(Fault { context, pc, cause, instruction, address, operands })
    }
}

/// Several times faster than `clone`, which goes through an iterator and a guard against panics.
#[inline(always)]
fn copy<T: Copy, const N: usize>(items: &ArrayVec<T, N>) -> ArrayVec<T, N> {
    let mut copy = ArrayVec::new();
    items.iter().for_each(|&item| copy.push(item));
    copy
}
