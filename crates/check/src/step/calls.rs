//! Calls, returns and the stack: what a function owes to its caller.

use ipusim_isa::Register;
use ipusim_tile::Context;

use super::ShadowStep;
use crate::{
    Execution, Mistake, OriginKind, RegionRole, Use, anchor::Anchor, checker::Shared,
    shadow::Shadow, stack::Frame, thread::CALLEE_SAVED,
};

impl ShadowStep<'_> {
    /// A call that links through another register than `$lr` follows no convention.
    pub(super) fn call(&mut self) {
        self.write_defined();
        if self.operand(0).register() == Register::LINK && self.fault.is_none() {
            self.enter_function();
        }
    }

    fn enter_function(&mut self) {
        let saved = CALLEE_SAVED.map(|it| self.thread.registers[it.index()]);
        let [_, pointer] = saved;
        let top = if pointer.anchor == Anchor::OWN { pointer.bits } else { self.thread.stack_top };
        let budget = self.shared.memory.layout.stack_budget(self.tile.pc(self.at.context));
        let link = self.tile.register(self.at.context, Register::LINK);
        if self.thread.frames.len() == Frame::MOST {
            self.thread.frames.remove(1);
        }
        self.thread.frames.push(Frame { top, budget, caller: Some((link, saved)) });
    }

    pub(super) fn jump(&mut self) {
        self.demand_bits(0, u32::MAX, Use::Branch);
        let target = self.register(0, 0).bits;
        let returns_here = |frame: &Frame| frame.caller.is_some_and(|(link, _)| link == target);
        if let Some(depth) = self.thread.frames.iter().rposition(returns_here) {
            let caller = self.thread.frames[depth].caller;
            self.thread.frames.truncate(depth);
            caller.into_iter().for_each(|(_, saved)| self.return_to_caller(saved));
            if self.shared.memory.layout.function_ends.contains(&target) {
                self.shared.report(Execution { pc: target - 4, ..self.at }, Mistake::FallThrough);
            }
        } else if let Some(saved) =
            self.thread.saved.filter(|_| target == self.shared.return_address)
        {
            self.return_from_entry(saved);
        } else if self.links_back() {
            self.enter_function();
        }
    }

    /// Whether `$lr` holds the address after this jump, which makes it a call through a pointer.
    fn links_back(&self) -> bool {
        let link = self.thread.registers[Register::LINK.index()].bits;
        let follows = link == self.at.pc + 4 || link == self.at.pc + 8;
        follows && self.operand(0).register() != Register::LINK && self.fault.is_none()
    }

    /// The last write to a register, if it is no longer what it was.
    fn change_to(&self, register: Register, before: &Shadow) -> Option<Execution> {
        let now = self.thread.registers[register.index()];
        // The caller's value is unknown, so the same bits by chance are not enough.
        let is_callers = before.undefined == 0 || now.whole().origin == before.origin;
        let pc = self.thread.written_at[register.index()];
        (pc != 0 && !(is_callers && now.bits == before.bits)).then_some(Execution { pc, ..self.at })
    }

    fn check_restored(&mut self, register: Register, before: &Shadow, is_entry: bool) {
        let Some(write) = self.change_to(register, before) else { return };
        let now = self.thread.registers[register.index()];
        let is_moved = register == Register::STACK && now.anchor == before.anchor;
        let moved_by = is_moved.then_some(now.bits.wrapping_sub(before.bits) as i32);
        let mistake = Mistake::Clobbered { register, moved_by, exit: self.at, is_entry };
        self.shared.report(write, mistake);
    }

    /// Kernels have helpers that use any register, so this is no mistake unless the caller had a
    /// stack, or had a value in `$m9` and goes on to use it.
    fn return_to_caller(&mut self, [kept, pointer]: [Shadow; 2]) {
        let [register, _] = CALLEE_SAVED;
        if pointer.anchor == Anchor::OWN && self.thread.written_at[Register::STACK.index()] != 0 {
            self.check_restored(Register::STACK, &pointer, false);
        }
        if let Some(write) = self.change_to(register, &kept).filter(|_| kept.undefined == 0) {
            let origin = self.shared.origins.id(OriginKind::Clobbered { exit: self.at }, write);
            let value = &mut self.thread.registers[register.index()];
            (value.undefined, value.origin) = (u32::MAX, origin);
        }
    }

    fn return_from_entry(&mut self, saved: [Shadow; 2]) {
        self.shared.settle_borrows(self.thread);
        for (register, before) in CALLEE_SAVED.into_iter().zip(&saved) {
            self.check_restored(register, before, true);
        }
        // The caller may look at what is returned.
        self.use_loads(self.thread.registers[..4].iter().fold(0, |all, it| all | it.loads));
        if let Some(launch) =
            self.shared.unsynced.filter(|_| self.at.context == Context::SUPERVISOR)
        {
            let running = self.workers.iter().filter(|it| it.is_running).count();
            self.report(Mistake::UnsyncedReturn { launch, running });
        }
    }

    /// Follows an instruction that may lead past the end of its function, and must not.
    #[cold]
    pub(super) fn leave_function(&mut self) {
        let (layout, next) = (&self.shared.memory.layout, self.tile.pc(self.at.context));
        // A jump that names the next function means to go there.
        let runs_on = match layout.end_jumps.get(&self.at.pc) {
            Some(&end) => next == end,
            None => next == self.at.pc + 4 && !self.plan.jumps,
        };
        if runs_on && self.thread.is_running && self.fault.is_none() {
            self.report(Mistake::FallThrough);
        }
    }

    /// Notes that `$sp` has been moved to `address`, which it owns whether or not it stores there.
    pub(super) fn make_frame(&mut self, address: u32) {
        let layout = &self.shared.memory.layout;
        if address < self.thread.own_memory.start
            && let Some(region) = layout.with_role(RegionRole::Stack(self.at.context))
        {
            self.report(Mistake::DeepFrame { region, used: self.thread.stack_top - address });
        }
        self.reach_down(address);
    }

    /// Notes that `$sp`, or a store to the context's own memory, has come down to `address`.
    pub(super) fn reach_down(&mut self, address: u32) {
        let Some(depth) = self.thread.depth_of(address) else { return };
        self.thread.high_water.stack = self.thread.high_water.stack.max(depth);
        let Shared { memory, issues, .. } = &mut *self.shared;
        for (budget, used) in self.thread.broken_budgets(&memory.layout, self.at.pc, address) {
            issues.add(&memory.layout, self.at, Mistake::OverBudget { budget, used });
        }
    }
}
