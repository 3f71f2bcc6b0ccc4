//! Loads and stores through packed addresses.

use ipusim_float::{Wide, Word};
use ipusim_isa::{
    memory::ADDRESS_MASK,
    pace::{self, STORE, StrideField},
};

use super::{
    Pass, Verdict,
    access::{Accesses, Reaches, strided},
    plan::Half,
    tag,
    values::joined,
};
use crate::{Need, anchor::Anchor, step::may_not_fit};

#[derive(Clone, Copy)]
pub(super) struct Pace {
    pub loads: usize,
    pub stores: bool,
    /// Of all its accesses together. Only the second load may have fewer than eight.
    pub bytes: u32,
}

impl Pass<'_> {
    #[cfg_attr(target_arch = "x86_64", target_feature(enable = "avx2,f16c,fma"))]
    #[inline(never)]
    pub(super) fn tapack(&mut self, half: &Half) {
        let (sources, stretch) =
            ([1, 2, 3].map(|it| self.operand(half, it, 0)), &mut *self.stretch);
        for word in 0..2 {
            let anchors = joined(sources[word].1, sources[STORE].1, Anchor::blend);
            stretch.stage((half.slot(0) + word) % 32, anchors);
        }
        for ((addresses, anchors), (bits, tags)) in stretch.packed.iter_mut().zip(sources) {
            *addresses = stretch.active.select(bits, *addresses);
            *anchors = stretch.active.select(tags.map(|it| it & tag::ANCHOR), *anchors);
        }
    }

    #[cfg_attr(target_arch = "x86_64", target_feature(enable = "avx2,f16c,fma"))]
    #[inline(never)]
    pub(super) fn pace(&mut self, half: &Half, rule: Pace, reaches: &mut Reaches) -> Verdict {
        let (host, position) = (self.group.host, half.plan.operand_count - 3);
        let (even, even_tags) = self.operand(half, position, 0);
        let (odd, odd_tags) = self.operand(half, position, 1);
        let (strides, stride_tags) = self.operand(half, position + 1, 0);
        let count = rule.loads + usize::from(rule.stores);
        let (mut all, mut has_moved) = ([Wide::default(); 3], false);
        for (number, reach) in reaches.each.iter_mut().enumerate().take(count) {
            let which = if number < rule.loads { number } else { STORE };
            let (addresses, bytes) = match which {
                0 => (even.map(|it| it & ADDRESS_MASK), 8),
                1 => (odd.map(|it| it & ADDRESS_MASK), rule.bytes - 8 * (count as u32 - 1)),
                _ => (even.zip(odd, pace::third_address), 8),
            };
            let addresses = host.pin(addresses);
            let access = Accesses { addresses, bytes, is_store: which == STORE };
            let before = self.stretch.packed[which];
            let is_expected = before.0.zip(addresses, |x, y| u32::from(x == y).wrapping_neg());
            let anchors = host.pin(is_expected.zip(before.1, |mask, it| mask & it));
            has_moved |= self.aim(half, &access, anchors, reach)?;
            let (to, word) = if rule.stores { (0, 2 * which) } else { (which, 0) };
            if which == STORE {
                self.store(&access, half.slot(position - 1))?;
            } else if half.plan.operands[to].is_writable() {
                self.load(&access, half.slot(to) + word)?;
            }

            let (mut next, mut anchors) =
                (addresses.plus(Wide::splat(bytes)), reach.stepped(anchors));
            if let Some(field) =
                StrideField::selected(half.plan.operands[position + 2].value, number)
            {
                let shift = bytes.trailing_zeros();
                next = addresses.plus(strides.map(|it| (field.of(it) as u32) << shift));
                anchors = anchors.zip(stride_tags, strided);
                let is_suspect = strides.mask(|it| may_not_fit(field, it));
                self.doubt(is_suspect.zip(reach.addresses.miss(next), |x, y| x & y))?;
            }
            let (active, next) = (self.stretch.active, next.map(|it| it & ADDRESS_MASK));
            self.stretch.packed[which] =
                (host.blend(active, next, before.0), host.blend(active, anchors, before.1));
            all[number] = addresses;
        }
        if count == 3 && has_moved {
            self.require_interleaved(reaches)?;
        }
        self.at_once(&all[..count], reaches, has_moved);
        self.restage(half.slot(position), even_tags.map(tag::derived));
        self.restage((half.slot(position) + 1) % 32, odd_tags.map(tag::derived));
        Ok(())
    }

    /// The second of two loads beside a store needs that, which it is for the checker to note.
    #[cold]
    fn require_interleaved(&self, reaches: &Reaches) -> Verdict {
        let is_news = |region: u32| {
            let buffer = self.shared.memory.layout.region(region as usize).buffer;
            let need = buffer.filter(|it| !it.interleaved).map(|it| Need::Interleaved(it.index));
            need.is_some_and(|need| !self.shared.reliances.contains_key(&need))
        };
        self.doubt(reaches.each[1].regions.mask(is_news))
    }
}
