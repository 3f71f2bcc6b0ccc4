//! Branches, loops, launches, syncs and control registers.

use ipusim_isa::{
    Flags, Register,
    csr::{self, Csr},
};
use ipusim_tile::{Context, ContextState, WEIGHTS};

use super::ShadowStep;
use crate::{
    Execution, LoopCount, Mistake, Use, bits,
    origin::OriginId,
    rule::{Condition, Control},
    shadow::Shadow,
    thread::WrappedLoop,
};

/// `$FP_CLR.ZAACC`
pub(crate) const ZERO_ACCUMULATORS: u32 = 1 << 3;
/// `$CR.ZCWEI`
const ZERO_WEIGHTS: u32 = 1 << 2;
/// The bits of a `rpt` count that hardware keeps.
const REPEAT_MASK: u32 = 0xffff;

/// Whether a count is below zero, or was before it was divided.
#[inline(always)]
pub(crate) fn is_below_zero(count: u32, is_wrapped: bool) -> bool {
    const UNREACHABLE: u32 = 1 << 24;
    (count as i32) < 0 || is_wrapped && count >= UNREACHABLE
}

#[inline(always)]
pub(crate) fn is_bad_repeat_count(count: u32, is_wrapped: bool) -> bool {
    count > REPEAT_MASK || is_wrapped && count > REPEAT_MASK / 2
}

impl ShadowStep<'_> {
    pub(super) fn control(&mut self, rule: Control) {
        match rule {
            Control::Jump => self.jump(),
            Control::Call => self.call(),
            Control::Branch(test) => {
                self.test(test, Use::Branch);
                let is_wrapped = test == Condition::Zero && self.register(0, 0).wrapped_at != 0;
                if is_wrapped && self.tile.pc(self.at.context) <= self.at.pc {
                    self.watch_loop(false);
                }
            }
            Control::BranchAndDecrement => {
                self.test(Condition::Zero, Use::Count);
                self.watch_loop(true);
                let count = self.register(0, 0);
                self.write(0, 0, count.derived(bits::upwards(count.undefined)));
            }
            Control::Repeat => self.repeat(),
            Control::Exit(test) => {
                self.test(test, Use::ExitStatus);
                self.thread.is_running = false;
                self.shared.settle_borrows(self.thread);
            }
            Control::Run | Control::Runall => self.launch(rule == Control::Runall),
            // Only the local zone waits for the workers.
            Control::Sync if self.operand(0).value == 2 => self.sync(),
            Control::Sync => {}
            Control::Get(first) => self.get(first + self.operand(1).value as u16),
            Control::Put(first) => self.put(first + self.operand(0).value as u16),
        }
    }

    #[inline]
    fn test(&mut self, test: Condition, used: impl Fn(Register) -> Use) {
        let deciding = match test {
            Condition::Zero if self.register(0, 0).may_be_zero_or_not() => u32::MAX,
            Condition::Zero => 0,
            Condition::Sign => 1 << 31,
        };
        self.demand_bits(0, deciding, used);
    }

    fn count(&self) -> LoopCount {
        let Shadow { bits: value, wrapped_at, .. } = *self.register(0, 0);
        let wrapped_at = (wrapped_at != 0).then_some(Execution { pc: wrapped_at, ..self.at });
        LoopCount { at: self.at, register: self.operand(0).register(), value, wrapped_at }
    }

    /// Remembers a branch on a count that is below zero.
    #[inline]
    fn watch_loop(&mut self, decrements: bool) {
        let Shadow { bits, wrapped_at, .. } = *self.register(0, 0);
        if !is_below_zero(bits, wrapped_at != 0) {
            return;
        }
        let seen = self.tile.issue_groups(self.at.context);
        match &mut self.thread.wrapped_loop {
            Some(it) if it.count.at == self.at => {
                (it.is_falling, it.seen) = (decrements || bits < it.count.value, seen);
            }
            _ => {
                let wrapped = WrappedLoop { count: self.count(), is_falling: decrements, seen };
                self.thread.wrapped_loop = Some(wrapped);
            }
        }
    }

    fn repeat(&mut self) {
        self.demand_bits(0, REPEAT_MASK, Use::Count);
        let count = self.read(0, 0);
        let (least, _) = count.bounds();
        if is_bad_repeat_count(least, count.wrapped_at != 0) {
            self.report(Mistake::RepeatCount(self.count()));
        }
    }

    fn launch(&mut self, all: bool) {
        self.demand_bits(0, u32::MAX, Use::Branch);
        if self.fault.is_some() {
            return;
        }
        if let Some(launch) = self.shared.unsynced.filter(|_| all) {
            self.report(Mistake::UnsyncedRunall { launch });
            self.sync();
        }
        // Workers that have no state are often given any register at all.
        let vertex = self.read(1, 0);
        self.use_loads(vertex.loads);
        self.shared.unsynced = Some(self.at);
        self.thread.time = self.thread.time.launched();
        for (thread, worker) in self.workers.iter_mut().zip(Context::WORKERS) {
            if !thread.is_running && self.tile.state(worker) == ContextState::Running {
                thread.launch(self.tile, worker, self.thread.time, &vertex);
                thread.start_at(self.tile, &self.shared.memory.layout, worker);
                thread.open_traps = self.thread.open_traps;
            }
        }
    }

    /// Workers keep the time of their launch, so the supervisor's may move on before they exit.
    fn sync(&mut self) {
        self.thread.time = self.thread.time.synced();
        self.shared.unsynced = None;
    }

    fn get(&mut self, index: u16) {
        let copy_of = |register: Register| self.thread.registers[register.index()];
        let is_worker = self.at.context != Context::SUPERVISOR;
        let value = match index {
            csr::VERTEX_BASE if is_worker => copy_of(Register::VERTEX_BASE),
            csr::WORKER_BASE if is_worker => copy_of(Register::WORKER_BASE),
            csr::WSR if is_worker => {
                self.thread.knows_itself = true;
                Shadow::default()
            }
            csr::CCCSLOAD => self.thread.weight_pointer,
            csr::FP_STS => self.thread.status,
            csr::FP_CTL | csr::FP_ICTL => Shadow {
                undefined: self.thread.open_traps.bits(),
                origin: OriginId::OPEN_TRAPS,
                ..Shadow::default()
            },
            csr::TAS => {
                let tas = self.thread.tas;
                Shadow { origin: self.consumed(tas.whole()).origin, ..tas }
            }
            // Polling until every worker is idle is as good as a sync.
            csr::CTXT_STS if self.workers.iter().all(|worker| !worker.is_running) => {
                self.sync();
                Shadow::default()
            }
            _ => Shadow::default(),
        };
        self.write(0, 0, value);
    }

    fn put(&mut self, index: u16) {
        let value = self.read(1, 0);
        match index {
            csr::TAS => self.thread.tas = value,
            csr::FP_CLR => {
                self.thread.status.undefined &= !value.bounds().0;
                self.clear_accumulators(&value);
            }
            csr::CCCSLOAD => self.thread.weight_pointer = value.derived(value.undefined & 0xf_ffff),
            // Any bits will do for these.
            csr::DBG_DATA => {}
            csr::PRNG_0_0..=csr::PRNG_SEED => self.thread.is_seeded = true,
            _ if value.undefined == 0 => self.use_loads(value.loads),
            _ => {
                let csr = Csr::by_index(self.tile.arch(), self.at.context.mode(), index);
                self.demand_bits(1, csr.map_or(0, Csr::write_mask), Use::ControlRegister);
            }
        }
        if matches!(index, csr::FP_CTL | csr::FP_ICTL) {
            self.thread.open_traps = Flags::from_bits_truncate(value.undefined);
            self.thread.read_float_control(self.tile, self.at.context);
        }
        let is_supervisor = self.at.context == Context::SUPERVISOR;
        if is_supervisor && index == csr::CR && value.bits & ZERO_WEIGHTS != 0 {
            (0..2 * WEIGHTS).for_each(|word| self.set_weight(word, &Shadow::default()));
        }
    }

    /// If the bit is undefined they may or may not be cleared, which matters only if they are read.
    fn clear_accumulators(&mut self, request: &Shadow) {
        let doubt = request.lane(ZERO_ACCUMULATORS);
        if doubt.origin.is_some() {
            self.thread.accumulators.iter_mut().for_each(|it| *it = (it.taint | doubt).into());
        } else if request.bits & ZERO_ACCUMULATORS != 0 {
            self.thread.accumulators.fill(Default::default());
        }
    }
}
