//! Whether an access stays in its object, and what it needs of that object's address.

use ipusim_tile::{Access, Direction};

use super::ShadowStep;
use crate::{
    Execution, Mistake, Need, RegionRole, Sighting,
    anchor::Anchor,
    layout::Target,
    reliance::{PAIRS, need_of_pair},
    shadow::Shadow,
};

/// Bytes beside an object that a store has changed while its context kept a copy. That is a
/// mistake only if they have not been put back when the context ends.
#[derive(Clone)]
pub(crate) struct Borrow {
    pub word: u32,
    pub at: Execution,
    pub mistake: Mistake,
}

impl ShadowStep<'_> {
    /// Finds the region that an access is meant for, and holds it against what the case promises.
    #[inline]
    pub(super) fn aim(&mut self, anchor: Anchor, access: &Access) -> Target {
        let Access { address, bytes, direction, .. } = *access;
        let layout = &self.shared.memory.layout;
        let target = layout.target(anchor, address);
        let region = layout.region(target.region);
        let Some(buffer) = region.buffer else { return target };
        let past = (address + bytes).saturating_sub(region.range.end);
        if past > layout.overread.max(buffer.room) && direction == Direction::Load {
            self.report(Mistake::Overread { region: target.region, past });
        }
        if bytes > buffer.align {
            let sighting = self.rely_on(Need::Alignment(buffer.index));
            sighting.measure = sighting.measure.max(bytes);
        }
        if bytes == 16 && !buffer.interleaved {
            self.rely_on(Need::Interleaved(buffer.index));
        }
        target
    }

    fn rely_on(&mut self, need: Need) -> &mut Sighting {
        self.shared.reliances.entry(need).or_default()
    }

    /// Notes what the accesses of one instruction, which must be in different elements, need.
    pub(super) fn access_at_once(&mut self, targets: &[Target]) {
        let layout = &self.shared.memory.layout;
        let side = |number: usize| (targets[number].region, self.accesses[number].address);
        for (first, second) in PAIRS.into_iter().filter(|&(_, second)| second < targets.len()) {
            if let Some((need, sighting)) = need_of_pair(layout, [side(first), side(second)]) {
                let best = self.shared.reliances.entry(need).or_insert(sighting);
                if sighting.measure < best.measure {
                    *best = sighting;
                }
            }
        }
        // `ld2xst64pace` makes its second load from interleaved memory.
        if let [_, second, _] = targets
            && let Some(buffer) = layout.region(second.region).buffer.filter(|it| !it.interleaved)
        {
            self.rely_on(Need::Interleaved(buffer.index));
        }
    }

    /// A store at `start` has changed bytes outside its object: `stray` has a bit for each.
    #[cold]
    pub(super) fn stray_store(&mut self, start: u32, stray: u8, target: Target) {
        /// The widest store.
        const BESIDE: u32 = 8;
        let (address, bytes) = (start + stray.trailing_zeros(), stray.count_ones());
        let layout = &self.shared.memory.layout;
        let region = if target.is_known { target.region } else { layout.strayed_from(address) };
        let is_own = |owner| owner == self.at.context;
        let mistake = match layout.region(region).role {
            RegionRole::Stack(owner) | RegionRole::Scratch(owner) if is_own(owner) => {
                Mistake::Overrun { direction: Direction::Store, address, region }
            }
            _ => Mistake::StrayStore { address, bytes, region, loop_count: self.endless_count() },
        };
        if layout.region(region).distance(address) >= BESIDE || !self.has_copy_of(address) {
            return self.report(mistake);
        }
        for (word, bytes) in [(start, stray & 0xf), (start + 4, stray >> 4)] {
            if bytes != 0 {
                let borrowed = &mut self.shared.memory.cell(word).borrowed;
                if std::mem::replace(borrowed, *borrowed | bytes) == 0 {
                    self.thread.borrows.push(Borrow {
                        word,
                        at: self.at,
                        mistake: mistake.clone(),
                    });
                }
            }
        }
    }

    fn has_copy_of(&self, address: u32) -> bool {
        let spills = self.shared.memory.spills.iter();
        let spills = spills.filter(|(it, _)| self.thread.own_memory.contains(it)).map(|(_, it)| it);
        self.thread.registers.iter().chain(spills).any(|it: &Shadow| it.copy_of.contains(&address))
    }
}
