//! What a load or a store does to the shadow of memory, however its address was made.

use ipusim_tile::{Access, Context, Direction};

use super::ShadowStep;
use crate::{
    LoopCount, Mistake, OriginKind, Use, bits,
    layout::Target,
    memory::bytes_within,
    origin::OriginId,
    race::{Loads, OpenLoads, Rival, Stamp},
    rule::Extend,
    shadow::{Shadow, bits_of, bytes_with},
};

const WHOLE_WORD: u8 = 0b1111;

impl ShadowStep<'_> {
    /// Loads into an operand, from its register number `first` on.
    #[inline]
    pub(super) fn load_into(
        &mut self,
        position: usize,
        first: usize,
        access: &Access,
        extend: Extend,
    ) {
        let Access { address, bytes, .. } = *access;
        if bytes < 4 {
            let low = address as u8 % 4;
            let word = self.load_word(address & !3, ((1 << bytes) - 1) << low);
            return self.write(position, first, extended(&word, low, bytes, extend));
        }
        for word in 0..bytes / 4 {
            let value = self.load_word(address + 4 * word, WHOLE_WORD);
            self.write(position, first + word as usize, value);
        }
    }

    /// Loads some bytes of an aligned word. Call [`make_room`](Self::make_room) first.
    #[inline]
    pub(super) fn load_word(&mut self, address: u32, bytes: u8) -> Shadow {
        let cell = self.shared.memory.cell(address);
        let (undefined, mut origin, spoiled, owned) =
            (!cell.defined, cell.origin, cell.spoiled, cell.owned);
        let borrowed = cell.borrowed;
        cell.is_reloaded = true;
        let mut value = Shadow { anchor: cell.anchor.reloaded(), ..Shadow::default() };
        if self.thread.own_memory.contains(&address) && cell.history.store.is_by(self.at.context) {
            value = *self.shared.memory.spills.entry(address);
        }
        for (copy_of, byte) in value.copy_of.iter_mut().zip(address..) {
            if *copy_of == 0 && borrowed >> (byte % 4) & 1 == 0 {
                *copy_of = byte;
            }
        }
        if undefined & bits_of(bytes) != 0 && spoiled & bytes == 0 {
            origin = self.never_written(address, bytes_with(undefined) & bytes, owned);
        }
        let stamp = self.thread.stamp(self.at.pc, address, bytes);
        let loads = self.thread.loads.open(address, stamp);
        Shadow { undefined, origin, loads, ..value }
    }

    #[cold]
    fn never_written(&mut self, word: u32, bytes: u8, owned: u8) -> OriginId {
        let (layout, address) = (&self.shared.memory.layout, word + bytes.trailing_zeros());
        let region = layout.strayed_from(address);
        let kind = match owned >> (address % 4) & 1 {
            0 => OriginKind::Outside { region, after: address >= layout.region(region).range.end },
            _ => OriginKind::Unwritten { region },
        };
        self.shared.origins.id(kind, self.at)
    }

    /// Stores an operand. Its bounds are checked unless it `is_reported` as out of them already.
    #[inline]
    pub(super) fn store(
        &mut self,
        position: usize,
        access: &Access,
        target: Target,
        is_reported: bool,
    ) {
        let region = self.shared.memory.layout.region(target.region);
        let (object, is_readonly) = (region.object.clone(), region.readonly);
        let (mut stray, mut inside, mut loads) = (0u8, 0u8, 0);
        for word in 0..access.bytes as usize / 4 {
            let (address, value) =
                (access.address + 4 * word as u32, *self.register(position, word));
            let within = bytes_within(address, &object);
            let allowed = if target.is_known { within } else { WHOLE_WORD };
            let is_lost = is_reported || allowed == 0;
            let (changed, owned) =
                self.store_word(address, &value, access.overwritten[word], is_lost);
            stray |= (changed & !(owned & allowed)) << (4 * word);
            inside |= (changed & within) << (4 * word);
            loads |= value.loads;
            if value.undefined != 0 && !self.thread.own_memory.contains(&address) {
                self.store_undefined(address, value.origin);
            }
        }
        if is_readonly && inside != 0 {
            let address = access.address + inside.trailing_zeros();
            self.report(Mistake::ReadOnlyStore { address });
        }
        if stray != 0 && !is_reported {
            self.stray_store(access.address, stray, target);
        }
        // This comes last, so that a load which only feeds a racing store is not a second race.
        self.use_loads(loads);
    }

    /// Most undefined values matter only if they stay in an output, but a caller that stores its
    /// `$m9` has needed it.
    #[cold]
    fn store_undefined(&mut self, address: u32, origin: OriginId) {
        if self.shared.origins.is_clobbered(origin) {
            self.shared.report_undefined(self.at, Use::Output(address), origin);
        }
    }

    /// Gives the bytes that it changed, and those that belong to somebody.
    #[inline]
    fn store_word(
        &mut self,
        address: u32,
        value: &Shadow,
        overwritten: u32,
        is_lost: bool,
    ) -> (u8, u8) {
        let is_put_back = |byte: usize| value.copy_of[byte] == address + byte as u32;
        let put_back = (0..4).fold(0, |bytes, byte| bytes | u8::from(is_put_back(byte)) << byte);
        let new = WHOLE_WORD & !put_back;
        // Bytes that are put back still change if something else was stored in between.
        let changed = if put_back == 0 { new } else { new | bytes_with(value.bits ^ overwritten) };
        if self.thread.own_memory.contains(&address) {
            *self.shared.memory.spills.entry(address) = *value;
            let scratch = (address + 4).saturating_sub(self.thread.stack_top);
            self.thread.high_water.scratch = self.thread.high_water.scratch.max(scratch);
            self.reach_down(address);
        }
        let stamp = self.thread.stamp(self.at.pc, address, new);
        self.shared.is_unsure |= self.shared.memory.marks.has_load_against(address, stamp);
        let cell = self.shared.memory.cell(address);
        let returned = cell.borrowed & put_back;
        cell.borrowed &= !put_back;
        cell.write(changed | returned | WHOLE_WORD & !bytes_with(value.undefined), value);
        let (rival, owned) = (cell.history.store(stamp), cell.owned);
        // Where a store has no right to be, whom it meets there is beside the point.
        let is_lost = is_lost || owned == 0 || rival.is_some() && self.endless_count().is_some();
        match rival.filter(|_| !is_lost) {
            Some(Rival::Store(_)) if overwritten == 0 && self.clears(address, value) => {}
            Some(Rival::Store(other)) => {
                let disjoint = other.bytes() & new == 0;
                self.report(Mistake::WriteRace { address, other: other.execution(), disjoint });
            }
            Some(Rival::Load(load)) => self.read_race(address, load, stamp),
            None => {}
        }
        (changed & !returned, owned)
    }

    /// Shipped kernels let several workers clear the same word, to save dividing it up.
    fn clears(&self, address: u32, value: &Shadow) -> bool {
        value.bounds() == (0, 0) && !self.thread.loads.any_from(value.loads, address)
    }

    pub(super) fn endless_count(&self) -> Option<LoopCount> {
        self.thread.endless_count(self.tile, self.at.context)
    }

    /// The supervisor is the one that can wait, so its side is blamed if it has one.
    #[cold]
    fn read_race(&mut self, address: u32, load: Stamp, store: Stamp) {
        let (at, direction, other) = match store.is_by(Context::SUPERVISOR) {
            true => (store, Direction::Store, load),
            false => (load, Direction::Load, store),
        };
        self.shared.report(
            at.execution(),
            Mistake::ReadRace { address, direction, other: other.execution() },
        );
    }

    /// Enters loads in the histories of their words, now that their values are known to matter.
    #[inline]
    pub(super) fn use_loads(&mut self, loads: Loads) {
        while let Some((address, load)) = self.thread.loads.close_one(loads) {
            if let Some(store) = self.shared.memory.cell(address).history.load(load) {
                self.read_race(address, load, store);
            }
        }
    }

    /// Makes sure that this instruction's loads can be opened. It renames loads, so values that
    /// were read before it must not be kept.
    #[inline]
    pub(super) fn make_room(&mut self) {
        if self.thread.loads.is_crowded() {
            self.collect_loads();
        }
    }

    /// Forgets the loads that nothing depends on any more. If too many are left, some value is a
    /// long reduction, and that is taken to be used.
    #[cold]
    fn collect_loads(&mut self) {
        let live = self.thread.dependencies().fold(0, |live, loads| live | *loads);
        let mut live = self.thread.loads.among(live);
        while live.count_ones() > OpenLoads::KEPT {
            let sets = self.thread.dependencies().map(|loads| *loads & live);
            let largest = sets.max_by_key(|loads| loads.count_ones()).unwrap_or(live);
            self.use_loads(largest);
            live &= !largest;
        }
        self.thread.dependencies().for_each(|loads| *loads &= live);
        self.thread.loads.keep_only(live);
    }
}

/// The register that one or two bytes of `word` make, from byte `low` on.
fn extended(word: &Shadow, low: u8, bytes: u32, extend: Extend) -> Shadow {
    const ZERO: u8 = 4;
    let high = low + bytes as u8 - 1;
    let picks = match (extend, bytes) {
        (Extend::Repeat, _) => [low, high, low, high],
        (_, 1) => [low, ZERO, ZERO, ZERO],
        _ => [low, high, ZERO, ZERO],
    };
    let mut value = bits::pick(word, &Shadow::default(), picks);
    if extend == Extend::Sign {
        let spare = 32 - 8 * bytes;
        value.undefined = ((value.undefined << spare) as i32 >> spare) as u32;
    }
    value
}
