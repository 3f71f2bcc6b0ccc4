//! Loads and stores through three addresses that are packed into a register pair.

use ipusim_isa::memory::ADDRESS_MASK;
use ipusim_tile::{Access, Direction};

use super::Step;
use crate::{
    Problem, Source, Stride, Use,
    rule::Extend,
    value::{Taint, Value},
};

/// Stores always go through the third address.
const STORE: usize = 2;
/// The bits of the pair that hold each address. The third lies above the other two.
const FIELDS: [[u32; 2]; 3] = [[ADDRESS_MASK, 0], [0, ADDRESS_MASK], [!ADDRESS_MASK, 0x3ff << 21]];
/// How many strides a 10-bit field can tell apart.
const STRIDES: i32 = 1 << 10;

impl Step<'_> {
    pub(super) fn tapack(&mut self) {
        let third = self.read(3, 0);
        for (word, shifted) in
            [third.undefined << 21, third.undefined >> 11 << 21].into_iter().enumerate()
        {
            let own = self.register(1 + word, 0);
            let undefined = own.undefined & ADDRESS_MASK | shifted & FIELDS[STORE][word];
            self.write(0, word, Value { wrapped_at: 0, ..own.mixed(&third, undefined) });
        }
        self.thread.astray = [None; 3];
    }

    pub(super) fn pace(&mut self, loads: usize, stores: bool) {
        self.make_room();
        let position = self.plan.operand_count - 3;
        let mut pair =
            [0, 1].map(|word| self.register(position, word)).map(|it| it.derived(it.undefined));
        for (number, which) in (0..loads).chain(stores.then_some(STORE)).enumerate() {
            let [even, odd] = FIELDS[which];
            let address =
                self.register(position, 0).lane(even) | self.register(position, 1).lane(odd);
            self.demand(address, Use::Address(self.operand(position).register()));
            let Some(access) = self.accesses.get(number) else {
                self.explain_fault(which);
                continue;
            };
            let astray = self.astray(which, access.address);
            match which {
                STORE => self.pace_store(position - 1, access, astray),
                _ => self.pace_load(which, stores, access, astray),
            }
            let stride = self.advance(which, number, access, astray);
            for (value, field) in
                pair.iter_mut().zip(FIELDS[which]).filter(|(_, field)| *field != 0)
            {
                value.absorb(address | stride, field);
            }
        }
        self.write(position, 0, pair[0]);
        self.write(position, 1, pair[1]);
    }

    /// The stride that did not fit, if one has led a packed address here.
    #[inline]
    fn astray(&self, which: usize, address: u32) -> Option<Stride> {
        self.thread.astray[which].filter(|&(to, _)| to == address).map(|(_, stride)| stride)
    }

    #[cold]
    fn explain_fault(&mut self, which: usize) {
        let Some(address) = self.attempted() else { return };
        if let Some(stride) = self.astray(which, address) {
            let direction = if which == STORE { Direction::Store } else { Direction::Load };
            self.report(Problem::StrideOverflow { direction, address, stride });
        }
    }

    #[inline]
    fn pace_store(&mut self, position: usize, access: &Access, astray: Option<Stride>) {
        if let Some(stride) = astray {
            let Access { direction, address, .. } = *access;
            self.report(Problem::StrideOverflow { direction, address, stride });
        }
        self.store(position, access, astray.is_some());
    }

    /// Beside a store, both loads go into one operand.
    #[inline]
    fn pace_load(&mut self, which: usize, stores: bool, access: &Access, astray: Option<Stride>) {
        let (position, first) = if stores { (0, 2 * which) } else { (which, 0) };
        let written = self.writes.len();
        if self.operand(position).is_writable() {
            self.load_into(position, first, access, Extend::Repeat);
        }
        if let Some(stride) = astray {
            let origin = self.shared.origins.id(Source::Stride(stride), self.at);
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
        astray: Option<Stride>,
    ) -> Taint {
        let position = self.plan.operand_count - 2;
        let strides = self.register(position, 0);
        let field = self.operand(position + 1).value >> (2 * number) & 3;
        let (read, taint) = match field {
            0 => (1, Taint::default()),
            _ => (
                (strides.bits << (32 - 10 * field)) as i32 >> 22,
                strides.lane(0x3ff << (10 * field - 10)),
            ),
        };
        // A register that holds just one stride shows what was meant.
        let plain = (field == 1).then_some(strides.bits as i32);
        let may_not_fit = field != 0 && plain.map_or(read < 0, |plain| plain != read);
        let next = moved(access, read);
        let is_away = |it: &Stride| self.shared.memory.layout.region(it.region).distance(next) > 0;
        let misfit = || may_not_fit.then(|| self.misfit(access, read, plain)).flatten();
        self.thread.astray[which] = astray.filter(is_away).or_else(misfit).map(|it| (next, it));
        taint
    }

    /// A stride has not fitted if it leaves the region, and one with the same low bits would not.
    fn misfit(&self, access: &Access, read: i32, plain: Option<i32>) -> Option<Stride> {
        let layout = &self.shared.memory.layout;
        let region = layout.nearest(access.address);
        let stays = |stride: &i32| layout.region(region).range.contains(&moved(access, *stride));
        if !stays(&0) || stays(&read) {
            return None;
        }
        let plain = plain.filter(|plain| plain.unsigned_abs() < 1 << 17);
        let meant = plain.into_iter().chain((read < 0).then_some(read + STRIDES)).find(stays)?;
        Some(Stride { at: self.at, read, meant, region })
    }
}

fn moved(access: &Access, stride: i32) -> u32 {
    access.address.wrapping_add_signed(stride * access.bytes as i32) & ADDRESS_MASK
}
