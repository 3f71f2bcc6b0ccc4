//! Loads and stores with plain addresses, and the sparse dual loads.

use ipusim_isa::{OperandKind, OperandRole, memory};
use ipusim_tile::{Access, AddressProblem, Cause, Direction};

use super::ShadowStep;
use crate::{
    Mistake, RegionRole, Use,
    anchor::Anchor,
    bits,
    layout::Target,
    rule::{Extend, Sparse},
    shadow::{Shadow, Taint},
};

/// How far a loop may read ahead of its data.
const READ_AHEAD: u32 = 64;

impl ShadowStep<'_> {
    pub(super) fn plain_load(&mut self, extend: Extend) {
        let is_doubtful = self.harmless_doubt().is_some();
        let anchor = self.plain_address(!is_doubtful);
        let target = self.accesses.first().map(|access| self.aim(anchor, access));
        // A load into a zero register only advances its pointer.
        let is_kept = self.operand(0).is_writable();
        if is_kept {
            let slack = if self.stepped().is_some() { READ_AHEAD } else { 0 };
            self.overruns(Direction::Load, anchor, self.attempted(), slack);
            if let Some(access) = self.accesses.first() {
                self.make_room();
                let written = self.writes.len();
                self.load_into(0, 0, access, extend);
                if access.bytes == 4 && self.operand(0).kind == OperandKind::M {
                    self.load_pointer(access.address);
                }
                if is_doubtful {
                    self.doubt_writes(written);
                }
            }
        }
        self.step_pointer(target.filter(|_| is_kept));
    }

    pub(super) fn plain_store(&mut self) {
        let anchor = self.plain_address(true);
        let is_reported = self.overruns(Direction::Store, anchor, self.attempted(), 0);
        let target = self.accesses.first().map(|access| self.aim(anchor, access));
        if let Some(target) = target {
            self.store(0, &self.accesses[0], target, is_reported);
        }
        self.step_pointer(target);
    }

    /// Gives the word that has just been loaded its object, if the case or the linker put it there.
    #[inline]
    fn load_pointer(&mut self, address: u32) {
        let bits = self.tile.register(self.at.context, self.operand(0).register());
        if !memory::contains(bits) || self.shared.memory.cell(address).history.store.is_some() {
            return;
        }
        let Some(anchor) = self.shared.memory.layout.placed_anchor(address, bits) else { return };
        self.writes.last_mut().into_iter().for_each(|(_, value)| value.anchor = anchor);
    }

    /// Whether a load's address has undefined bits, but is aligned and near one table whatever they
    /// are. Such a load only gives an undefined value.
    #[inline]
    fn harmless_doubt(&self) -> Option<()> {
        let end = self.plan.operand_count - usize::from(self.stepped().is_some());
        let parts = (1..end).filter(|&it| self.operand(it).words != 0);
        parts.clone().find(|&it| self.register(it, 0).undefined != 0)?;
        let Access { address, bytes, .. } = *self.accesses.first()?;
        let (mut lowest, mut spread) = (i64::from(address), 0);
        for position in parts {
            let part = self.register(position, 0);
            let scale = i64::from(if position + 1 == self.plan.operand_count { bytes } else { 1 });
            let doubt = i64::from(part.undefined) * scale;
            (doubt % i64::from(bytes) == 0).then_some(())?;
            lowest -= i64::from(part.bits & part.undefined) * scale;
            spread += doubt;
        }
        let layout = &self.shared.memory.layout;
        let table = &layout.region(layout.nearest(address)).object;
        // An index that is clamped is known only to the next power of two.
        let limit = (table.end + READ_AHEAD.max(table.len() as u32)).min(memory::END);
        (lowest >= table.start.into() && lowest + spread < limit.into()).then_some(())
    }

    /// Makes what the instruction has loaded depend on the parts of its address.
    #[cold]
    fn doubt_writes(&mut self, first: usize) {
        let doubt =
            (1..self.plan.operand_count).fold(Taint::default(), |all, it| all | self.whole(it));
        for (_, value) in &mut self.writes[first..] {
            *value = Taint { loads: doubt.loads | value.loads, ..doubt }.into();
        }
    }

    /// The operand that a stepping instruction advances. Its stride is the last.
    #[inline]
    fn stepped(&self) -> Option<usize> {
        let position = self.plan.operand_count - 2;
        (self.operand(position).role == OperandRole::Stepped).then_some(position)
    }

    /// Gives what the address was made from, and perhaps demands its parts.
    #[inline]
    fn plain_address(&mut self, demands: bool) -> Anchor {
        let mut anchor = Anchor::NONE;
        for position in 1..self.plan.operand_count - usize::from(self.stepped().is_some()) {
            if self.operand(position).words != 0 {
                if demands {
                    self.demand_bits(position, u32::MAX, Use::Address);
                }
                anchor = anchor.plus(self.register(position, 0).term());
            }
        }
        anchor
    }

    #[inline]
    fn step_pointer(&mut self, target: Option<Target>) {
        let Some(position) = self.stepped() else { return };
        let (pointer, stride) = (self.register(position, 0), self.read(position + 1, 0));
        let moved = pointer.mixed(&stride, bits::upwards(pointer.undefined | stride.undefined));
        let anchor = match target {
            Some(target) if pointer.bits == self.accesses[0].address => {
                self.shared.memory.layout.stepped_anchor(pointer.anchor, target, pointer.bits)
            }
            _ => pointer.anchor,
        };
        let anchor = if stride.anchor == Anchor::NONE { anchor } else { Anchor::MIXED };
        self.write(position, 0, Shadow { anchor, wrapped_at: 0, ..moved });
    }

    /// The address of the access, even if that faulted for being far from where it should be.
    #[inline]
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
    pub(super) fn overruns(
        &mut self,
        direction: Direction,
        anchor: Anchor,
        address: Option<u32>,
        slack: u32,
    ) -> bool {
        let own = &self.thread.own_memory;
        let is_outside =
            |address: &u32| !(own.start.saturating_sub(slack)..own.end + slack).contains(address);
        let address = address.filter(|_| anchor == Anchor::OWN);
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
        let targets = [first, second].map(|access| self.aim(Anchor::NONE, access));
        self.access_at_once(&targets);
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
