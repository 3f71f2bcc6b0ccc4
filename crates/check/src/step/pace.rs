//! Loads and stores through three addresses that are packed into a register pair, and the search
//! for strides that were too large for their field.
//!
//! # The idea
//!
//! A stride is a signed count of elements in 10 bits. A kernel that computes one from a size works
//! until the size makes it 512 or more. The tile then reads another number, with no exception, and
//! the address lands in memory that is someone else's.
//!
//! The field alone cannot show this, since negative strides are common. So a stride is taken to have
//! overflowed when it leads out of the region that the address was in, while another number with
//! the same low bits would have stayed inside. Two are tried: the whole register, if the field is
//! the lowest, and the field read without sign.
//!
//! Even that is no error yet, because the last step of a loop may go anywhere. The stride is kept
//! with the address that it led to, and goes along with later steps until one comes back into the
//! region. A store or a fault at that address reports it. A load gives an undefined value that
//! names it, and so is reported only if the value is used.
//!
//! # A worked case
//!
//! A buffer has rows of 600 elements of 8 bytes, and `st64pace` walks down a column with `strides`
//! set to 600. The field reads as 600 - 1024 = -424, so after a store to the first row the address
//! is 3,392 bytes lower, outside the buffer. A step of 600 would have stayed inside, so
//! [`ShadowStep::find_overflow`] gives `StrideOverflow { read: -424, meant: 600, .. }`. The next
//! store reports it.
//!
//! # Limits
//!
//! - A wrong stride that stays inside the region is not seen.
//! - In the two upper fields, only strides from 512 to 1023 are recognised. The same holds for the
//!   lowest if the register's magnitude is 2^17 or more, as it then seems to hold other fields too.
//! - One stride is kept for each of the three addresses, whichever pair holds them. `tapack` and a
//!   launch forget them.

use arrayvec::ArrayVec;
use ipusim_isa::{
    memory::ADDRESS_MASK,
    pace::{self, ADDRESS_BITS, STORE, StrideField},
};
use ipusim_tile::{Access, Direction};

use super::ShadowStep;
use crate::{
    Mistake, OriginKind, StrideOverflow, Use,
    anchor::Anchor,
    layout::Target,
    rule::Extend,
    shadow::{Shadow, Taint},
};

impl ShadowStep<'_> {
    pub(super) fn tapack(&mut self) {
        let third = self.read(3, 0);
        for (word, pack) in [pace::pack_even, pace::pack_odd].into_iter().enumerate() {
            let own = self.register(1 + word, 0);
            let undefined = pack(own.undefined, third.undefined);
            self.write(0, word, Shadow { wrapped_at: 0, ..own.mixed(&third, undefined) });
        }
        self.thread.stride_overflows = [None; 3];
        self.thread.packed =
            [1, 2, 3].map(|it| self.register(it, 0)).map(|it| (it.bits, it.anchor));
    }

    pub(super) fn pace(&mut self, loads: usize, stores: bool) {
        self.make_room();
        let position = self.plan.operand_count - 3;
        let mut pair =
            [0, 1].map(|word| self.register(position, word)).map(|it| it.derived(it.undefined));
        let mut targets = ArrayVec::<Target, 3>::new();
        for (number, which) in (0..loads).chain(stores.then_some(STORE)).enumerate() {
            let [even, odd] = ADDRESS_BITS[which];
            let address =
                self.register(position, 0).lane(even) | self.register(position, 1).lane(odd);
            self.demand(address, Use::Address(self.operand(position).register()));
            let Some(access) = self.accesses.get(number) else {
                self.explain_fault(which);
                continue;
            };
            let overflow = self.overflow_behind(which, access.address);
            let (expected, anchor) = self.thread.packed[which];
            let anchor = if expected == access.address { anchor } else { Anchor::NONE };
            let target = self.aim(anchor, access);
            targets.push(target);
            self.thread.packed[which].1 =
                self.shared.memory.layout.stepped_anchor(anchor, target, access.address);
            match which {
                STORE => self.pace_store(position - 1, access, target, overflow),
                _ => self.pace_load(which, stores, access, overflow),
            }
            let stride = self.advance(which, number, access, overflow);
            for (value, field) in
                pair.iter_mut().zip(ADDRESS_BITS[which]).filter(|(_, field)| *field != 0)
            {
                value.absorb(address | stride, field);
            }
        }
        if targets.len() > 1 {
            self.access_at_once(&targets);
        }
        self.write(position, 0, pair[0]);
        self.write(position, 1, pair[1]);
    }

    /// The stride that did not fit, if one has led a packed address here.
    #[inline]
    fn overflow_behind(&self, which: usize, address: u32) -> Option<StrideOverflow> {
        self.thread.stride_overflows[which]
            .filter(|&(to, _)| to == address)
            .map(|(_, stride)| stride)
    }

    #[cold]
    fn explain_fault(&mut self, which: usize) {
        let Some(address) = self.attempted() else { return };
        if let Some(stride) = self.overflow_behind(which, address) {
            let direction = if which == STORE { Direction::Store } else { Direction::Load };
            self.report(Mistake::StrideOverflow { direction, address, stride });
        }
    }

    #[inline]
    fn pace_store(
        &mut self,
        position: usize,
        access: &Access,
        target: Target,
        overflow: Option<StrideOverflow>,
    ) {
        if let Some(stride) = overflow {
            let Access { direction, address, .. } = *access;
            self.report(Mistake::StrideOverflow { direction, address, stride });
        }
        let is_reported = overflow.is_some()
            || self.overruns(
                Direction::Store,
                self.thread.packed[STORE].1,
                Some(access.address),
                0,
            );
        self.store(position, access, target, is_reported);
    }

    /// Beside a store, both loads go into one operand.
    #[inline]
    fn pace_load(
        &mut self,
        which: usize,
        stores: bool,
        access: &Access,
        overflow: Option<StrideOverflow>,
    ) {
        let (position, first) = if stores { (0, 2 * which) } else { (which, 0) };
        let written = self.writes.len();
        if self.operand(position).is_writable() {
            self.load_into(position, first, access, Extend::Repeat);
        }
        if let Some(stride) = overflow {
            let origin = self.shared.origins.id(OriginKind::Stride(stride), self.at);
            for (_, value) in &mut self.writes[written..] {
                (value.undefined, value.origin) = (u32::MAX, origin);
            }
        }
    }

    /// Looks at the stride of the instruction's access `number`, and gives what it depends on.
    #[inline]
    fn advance(
        &mut self,
        which: usize,
        number: usize,
        access: &Access,
        overflow: Option<StrideOverflow>,
    ) -> Taint {
        let position = self.plan.operand_count - 2;
        let strides = self.register(position, 0);
        let field = StrideField::selected(self.operand(position + 1).value, number);
        let (read, taint) = match field {
            None => (1, Taint::default()),
            Some(field) => (field.of(strides.bits), strides.lane(field.mask())),
        };
        // A register that holds just one stride shows what was meant.
        let plain = (field == Some(StrideField::LOWEST)).then_some(strides.bits as i32);
        let may_not_fit = field.is_some_and(|field| may_not_fit(field, strides.bits));
        let next = moved(access, read);
        let is_plain = field.is_none() || strides.anchor == Anchor::NONE;
        let anchor = if is_plain { self.thread.packed[which].1 } else { Anchor::MIXED };
        let is_away =
            |it: &StrideOverflow| self.shared.memory.layout.region(it.region).distance(next) > 0;
        let new_overflow =
            || may_not_fit.then(|| self.find_overflow(access, read, plain)).flatten();
        self.thread.stride_overflows[which] =
            overflow.filter(is_away).or_else(new_overflow).map(|it| (next, it));
        self.thread.packed[which] = (next, anchor);
        taint
    }

    /// A stride has not fitted if it leaves the region, and one with the same low bits would not.
    fn find_overflow(
        &self,
        access: &Access,
        read: i32,
        plain: Option<i32>,
    ) -> Option<StrideOverflow> {
        let layout = &self.shared.memory.layout;
        let region = layout.nearest(access.address);
        let stays = |stride: &i32| layout.region(region).range.contains(&moved(access, *stride));
        if !stays(&0) || stays(&read) {
            return None;
        }
        let plain = plain.filter(|plain| plain.unsigned_abs() < 1 << 17);
        let unsigned = (read < 0).then_some(read + (1 << StrideField::BITS));
        let meant = plain.into_iter().chain(unsigned).find(stays)?;
        Some(StrideOverflow { at: self.at, read, meant, region })
    }
}

#[inline(always)]
pub(crate) fn may_not_fit(field: StrideField, strides: u32) -> bool {
    let read = field.of(strides);
    if field == StrideField::LOWEST { strides as i32 != read } else { read < 0 }
}

fn moved(access: &Access, stride: i32) -> u32 {
    access.address.wrapping_add_signed(stride * access.bytes as i32) & ADDRESS_MASK
}
