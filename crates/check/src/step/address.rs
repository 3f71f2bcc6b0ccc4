//! Loads and stores with plain addresses, and the sparse dual loads.

use ipusim_isa::OperandRole;
use ipusim_tile::{AddressProblem, Cause, Direction};

use super::ShadowStep;
use crate::{
    Mistake, RegionRole, Use, bits,
    rule::{Extend, Sparse},
    shadow::{Anchor, Shadow},
};

/// How far a loop may read ahead of its data.
const READ_AHEAD: u32 = 64;

impl ShadowStep<'_> {
    pub(super) fn plain_load(&mut self, extend: Extend) {
        let anchor = self.plain_address();
        // A load into a zero register only advances its pointer.
        if self.operand(0).is_writable() {
            let slack = if self.stepped().is_some() { READ_AHEAD } else { 0 };
            self.overruns(Direction::Load, anchor, slack);
            if let Some(access) = self.accesses.first() {
                self.make_room();
                self.load_into(0, 0, access, extend);
            }
        }
        self.step_pointer();
    }

    pub(super) fn plain_store(&mut self) {
        let anchor = self.plain_address();
        let is_reported = self.overruns(Direction::Store, anchor, 0);
        if let Some(access) = self.accesses.first() {
            self.store(0, access, is_reported);
        }
        self.step_pointer();
    }

    /// The operand that a stepping instruction advances. Its stride is the last.
    #[inline]
    fn stepped(&self) -> Option<usize> {
        let position = self.plan.operand_count - 2;
        (self.operand(position).role == OperandRole::Stepped).then_some(position)
    }

    /// Demands the parts of the address, and gives what it was made from.
    #[inline]
    fn plain_address(&mut self) -> Anchor {
        let mut anchor = Anchor::None;
        for position in 1..self.plan.operand_count - usize::from(self.stepped().is_some()) {
            if self.operand(position).words != 0 {
                self.demand_bits(position, u32::MAX, Use::Address);
                anchor = anchor.plus(self.register(position, 0).anchor);
            }
        }
        anchor
    }

    #[inline]
    fn step_pointer(&mut self) {
        let Some(position) = self.stepped() else { return };
        let (pointer, stride) = (self.register(position, 0), self.read(position + 1, 0));
        let moved = pointer.mixed(&stride, bits::upwards(pointer.undefined | stride.undefined));
        self.write(position, 0, Shadow { anchor: pointer.anchor, wrapped_at: 0, ..moved });
    }

    /// The address of the access, even if that faulted for being far from where it should be.
    pub(super) fn attempted(&self) -> Option<u32> {
        match self.fault.map(|fault| fault.cause) {
            None => self.accesses.first().map(|access| access.address),
            Some(Cause::Address { address, problem: AddressProblem::OutOfRange, .. })
            | Some(Cause::FetchConflict { address }) => Some(address),
            Some(_) => None,
        }
    }

    /// Reports an access through `$sp` or `$mworker_base` that is not to the context's own memory.
    #[inline]
    fn overruns(&mut self, direction: Direction, anchor: Anchor, slack: u32) -> bool {
        let own = &self.thread.own_memory;
        let is_outside = |address: &u32| !(own.start - slack..own.end + slack).contains(address);
        let address = (anchor == Anchor::Own).then(|| self.attempted()).flatten();
        let Some(address) = address.filter(is_outside) else { return false };
        let (layout, context) = (&self.shared.memory.layout, self.at.context);
        let is_above = address as i32 >= own.end as i32;
        let scratch = layout.with_role(RegionRole::Scratch(context)).filter(|_| is_above);
        if let Some(region) = scratch.or_else(|| layout.with_role(RegionRole::Stack(context))) {
            self.report(Mistake::Overrun { direction, address, region });
        }
        true
    }

    pub(super) fn sparse_load(&mut self, rule: Sparse) {
        let demanded = match rule {
            Sparse::Chained(half) => [u32::MAX, u32::MAX, half],
            Sparse::WithDense => [u32::MAX, u32::MAX, 0xffff],
            Sparse::Twin => [u32::MAX, u32::MAX, 0],
        };
        for (position, mask) in (1..).zip(demanded).filter(|&(_, mask)| mask != 0) {
            self.demand_bits(position, mask, Use::Address);
        }
        let [first, second] = self.accesses else { return };
        self.make_room();
        let advanced = |it: &Shadow| it.derived(bits::upwards(it.undefined));
        match rule {
            Sparse::Chained(_) => {
                self.load_into(0, 0, first, Extend::Repeat);
                self.load_into(3, 0, second, Extend::Zero);
                self.write(1, 0, advanced(self.register(1, 0)));
            }
            Sparse::WithDense => {
                self.load_into(0, 1, first, Extend::Zero);
                self.load_into(0, 2, second, Extend::Zero);
                self.write(1, 0, advanced(self.register(1, 0)));
            }
            Sparse::Twin => {
                self.load_into(0, 0, first, Extend::Repeat);
                self.load_into(0, 1, second, Extend::Repeat);
                let (mut delta, steps) = (advanced(self.register(2, 0)), self.read(3, 0));
                delta.absorb(steps.lane(0xf), 0xffff);
                self.write(2, 0, delta);
                self.write(3, 0, steps.derived(steps.undefined >> 4));
            }
        }
    }
}
