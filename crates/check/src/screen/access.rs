//! Loads and stores: whether each stays in its object, and meets no other context.

use arrayvec::ArrayVec;
use ipusim_float::{Wide, Word};
use ipusim_isa::{Register, memory};
use ipusim_tile::{Context, Lanes};

use super::{
    Pass, Verdict,
    plan::Half,
    tag,
    values::{joined, terms},
};
use crate::{
    Need, Sighting,
    anchor::Anchor,
    marks::{Answer, Starts},
    reliance::{PAIRS, need_of_pair},
    rule::Sparse,
    shadow::bits_of,
};

/// How a plain load or store makes its address.
#[derive(Clone)]
pub(super) struct Address {
    /// The registers that are added up, each shifted left.
    pub parts: ArrayVec<(Register, u32), 3>,
    pub offset: u32,
    pub bytes: u32,
    /// The operand that it advances.
    pub stepped: Option<usize>,
    pub is_store: bool,
    /// False for a load into a zero register.
    pub is_kept: bool,
    pub may_load_pointer: bool,
}

/// For each worker, `count` numbers from `first` on.
#[derive(Clone, Copy, Default)]
pub(super) struct Spans {
    first: Wide,
    count: Wide,
}

impl Spans {
    /// All ones where the number is outside.
    #[inline(always)]
    pub fn miss(&self, numbers: Wide) -> Wide {
        let offsets = numbers.zip(self.first, u32::wrapping_sub);
        offsets.zip(self.count, |offset, count| u32::from(offset >= count).wrapping_neg())
    }
}

/// The addresses to which one access of an instruction is known to be allowed, given an anchor.
#[derive(Clone, Copy, Default)]
pub(super) struct Reach {
    anchors: Wide,
    pub addresses: Spans,
    /// The anchor that a pointer takes as it steps on, or none if it keeps its own.
    objects: Wide,
    pub regions: Wide,
}

impl Reach {
    fn covers(&self, lane: usize, address: u32, anchor: u32) -> bool {
        let Spans { first, count } = &self.addresses;
        self.anchors.0[lane] == anchor && address.wrapping_sub(first.0[lane]) < count.0[lane]
    }

    fn copy(&mut self, from: usize, to: usize) {
        let Self { anchors, addresses: Spans { first, count }, objects, regions } = self;
        [anchors, first, count, objects, regions].into_iter().for_each(|it| it.0[to] = it.0[from]);
    }

    #[inline(always)]
    pub fn stepped(&self, anchors: Wide) -> Wide {
        self.objects.zip(anchors, |object, own| if object == 0 { own } else { object })
    }
}

#[derive(Clone, Default)]
pub(super) struct Reaches {
    pub each: [Reach; 3],
    /// For each of [`PAIRS`], the distances between the two that would show nothing new.
    gaps: [Spans; 3],
}

impl Reaches {
    pub fn forget(&mut self) {
        self.each.iter_mut().for_each(|it| it.addresses.count = Wide::default());
    }
}

/// Every member's access.
#[derive(Clone, Copy)]
pub(super) struct Accesses {
    pub addresses: Wide,
    pub bytes: u32,
    pub is_store: bool,
}

impl Pass<'_> {
    #[inline(always)]
    pub(super) fn plain_access(
        &mut self,
        half: &Half,
        how: &Address,
        reach: &mut Reach,
    ) -> Verdict {
        let (mut addresses, mut anchors) = (Wide::splat(how.offset), Wide::default());
        for &(register, shift) in &how.parts {
            let (bits, tags) = (self.group.register(register), self.tags(register.index()));
            addresses = addresses.plus(bits.map(|it| it << shift));
            anchors = joined(anchors, terms(bits, tags), Anchor::plus);
        }
        let [addresses, anchors] = [self.group.host.pin(addresses), self.group.host.pin(anchors)];
        let access = Accesses { addresses, bytes: how.bytes, is_store: how.is_store };
        self.aim(half, &access, anchors, reach)?;
        if how.is_store {
            self.store(&access, half.slot(0))?;
        } else if how.is_kept {
            self.load(&access, half.slot(0))?;
        }
        if how.may_load_pointer {
            self.load_pointers(&access.addresses, half.slot(0));
        }
        if let Some(position) = how.stepped {
            let (pointers, tags) = self.operand(half, position, 0);
            let own = tags.map(|it| it & tag::ANCHOR);
            let is_whole = pointers.zip(addresses, |x, y| u32::from(x == y).wrapping_neg());
            let anchors = match how.is_kept {
                true => self.group.host.pin(is_whole).select(reach.stepped(own), own),
                false => own,
            };
            let anchors = anchors.zip(self.operand(half, position + 1, 0).1, strided);
            self.restage(half.slot(position), anchors);
        }
        Ok(())
    }

    #[cfg_attr(target_arch = "x86_64", target_feature(enable = "avx2,f16c,fma"))]
    #[inline(never)]
    pub(super) fn sparse_load(
        &mut self,
        half: &Half,
        rule: Sparse,
        bytes: u32,
        reaches: &mut Reaches,
    ) -> Verdict {
        let [first, second, third] = [1, 2, 3].map(|it| self.operand(half, it, 0));
        let plus_half =
            |base: Wide, delta: Wide, shift: u32| base.plus(delta.map(|it| it >> shift & 0xffff));
        let to = half.slot(0);
        let (loads, advanced) = match rule {
            Sparse::Chained(bits) => {
                let shift = bits.trailing_zeros();
                let (element, next) = (plus_half(second.0, third.0, shift), 2 + shift / 8);
                ([(element, bytes - next, to), (first.0, next, half.slot(3))], 1..2)
            }
            Sparse::WithDense => {
                ([(plus_half(second.0, third.0, 0), 4, to + 1), (first.0, 8, to + 2)], 1..2)
            }
            Sparse::Twin => {
                let [high, low] = [16, 0].map(|shift| plus_half(first.0, second.0, shift));
                ([(high, 2, to), (low, 2, to + 1)], 2..4)
            }
        };
        let mut has_moved = false;
        for ((addresses, bytes, slot), reach) in loads.into_iter().zip(&mut reaches.each) {
            let access = Accesses { addresses, bytes, is_store: false };
            has_moved |= self.aim(half, &access, Wide::default(), reach)?;
            self.load(&access, slot)?;
        }
        self.at_once(&loads.map(|it| it.0), reaches, has_moved);
        for position in advanced {
            let (_, tags) = self.operand(half, position, 0);
            self.stretch.stage(half.slot(position), tags.map(tag::derived));
        }
        Ok(())
    }

    /// Doubts an access that leaves its object. Says whether `reach` had to change.
    #[inline(always)]
    pub(super) fn aim(
        &mut self,
        half: &Half,
        access: &Accesses,
        anchors: Wide,
        reach: &mut Reach,
    ) -> Verdict<bool> {
        let changed = anchors.zip(reach.anchors, |now, before| now ^ before);
        let missed = reach.addresses.miss(access.addresses).zip(changed, |x, y| x | y);
        let Some(lanes) = self.among(missed) else { return Ok(false) };
        self.aim_each(half.pc, lanes, access, &{ anchors }, reach).map(|()| true)
    }

    #[cold]
    fn aim_each(
        &mut self,
        pc: u32,
        lanes: Lanes,
        access: &Accesses,
        anchors: &Wide,
        reach: &mut Reach,
    ) -> Verdict {
        // Workers mostly use one object, which is then looked up once.
        let mut model = None;
        for lane in lanes.iter() {
            let (address, anchor) = (access.addresses.0[lane], anchors.0[lane]);
            let is_own = self.threads[lane].own_memory.contains(&address);
            match model.filter(|&model| !is_own && reach.covers(model, address, anchor)) {
                Some(model) => reach.copy(model, lane),
                None => {
                    let aimed = self.aim_one(pc, lane, access, tag::anchor(anchor), reach);
                    aimed.ok_or(Lanes::only(lane))?;
                    model = (!is_own).then_some(lane);
                }
            }
        }
        Ok(())
    }

    fn aim_one(
        &mut self,
        pc: u32,
        lane: usize,
        access: &Accesses,
        anchor: Anchor,
        reach: &mut Reach,
    ) -> Option<()> {
        let (layout, thread) = (&self.shared.memory.layout, &self.threads[lane]);
        let (address, bytes) = (access.addresses.0[lane], access.bytes);
        let mut range = layout.region(layout.nearest(address)).range.clone();
        let target = layout.target(anchor, address);
        let (meant, is_own) = (layout.region(target.region), thread.own_memory.contains(&address));
        let is_known = |need, least| {
            self.shared.reliances.get(&need).is_some_and(|it: &Sighting| it.measure >= least)
        };
        let is_sound = range.contains(&address)
            && bytes <= range.end - address
            && address.is_multiple_of(bytes)
            && (meant.object.start <= range.start && range.end <= meant.object.end)
            && (anchor != Anchor::OWN || is_own)
            && !(access.is_store && meant.readonly)
            && meant.buffer.is_none_or(|it| {
                (bytes <= it.align || is_known(Need::Alignment(it.index), bytes))
                    && (bytes != 16 || it.interleaved || is_known(Need::Interleaved(it.index), 0))
            });
        is_sound.then_some(())?;
        self.shared.memory.marks.expect(&range);
        reach.anchors.0[lane] = anchor.bits();
        reach.objects.0[lane] = layout.stepped_anchor(Anchor::NONE, target, address).bits();
        reach.regions.0[lane] = target.region as u32;
        // What would raise a high-water mark has to come here again.
        if access.is_store && is_own {
            let scratch = &mut self.stretch.high_water[lane].scratch;
            *scratch = (address + bytes).saturating_sub(thread.stack_top).max(*scratch);
            match address < thread.stack_top {
                true => range.start = address,
                false => range.end = address + bytes,
            }
            self.reach_down(lane, pc, address).ok()?;
        }
        reach.addresses.first.0[lane] = range.start;
        reach.addresses.count.0[lane] = range.end - range.start - (bytes - 1);
        Some(())
    }

    /// As `ShadowStep::access_at_once`, for the pairs. `has_moved` if any reach has changed.
    #[inline(always)]
    pub(super) fn at_once(&mut self, addresses: &[Wide], reaches: &mut Reaches, has_moved: bool) {
        for ((first, second), gaps) in PAIRS.into_iter().zip(&mut reaches.gaps) {
            let Some(&others) = addresses.get(second) else { break };
            let distances = others.zip(addresses[first], u32::wrapping_sub);
            let missed = gaps.miss(distances).map(|it| it | u32::from(has_moved));
            for lane in self.among(missed).unwrap_or_default().iter() {
                let sides = [first, second]
                    .map(|it| (reaches.each[it].regions.0[lane] as usize, addresses[it].0[lane]));
                let slack = self.sight_pair(lane, sides);
                gaps.first.0[lane] = distances.0[lane].wrapping_sub(slack.saturating_sub(1));
                gaps.count.0[lane] = (2 * slack).saturating_sub(1);
            }
        }
    }

    /// Gives the least change in the distance between the two that could show something new.
    #[cold]
    fn sight_pair(&mut self, lane: usize, sides: [(usize, u32); 2]) -> u32 {
        let layout = &self.shared.memory.layout;
        let Some((need, sighting)) = need_of_pair(layout, sides) else {
            // Higher up in their regions they may yet need something.
            let at_ends = sides.map(|(region, _)| (region, layout.region(region).range.end));
            return if need_of_pair(layout, at_ends).is_some() { 0 } else { memory::BYTES };
        };
        let now = (sighting, self.group.cycle(lane));
        let before = || self.shared.reliances.get(&need).map_or(now, |&it| (it, 0));
        let best = self.stretch.sightings.entry(need).or_insert_with(before);
        if (sighting.measure, now.1) < (best.0.measure, best.1) {
            *best = now;
        }
        match need {
            Need::Apart(..) => (sighting.measure - best.0.measure).max(1),
            _ => memory::BYTES,
        }
    }

    /// Loads into the registers from `slot` on.
    #[inline(always)]
    pub(super) fn load(&mut self, access: &Accesses, slot: usize) -> Verdict {
        let (marks, members) = (&mut self.shared.memory.marks, self.stretch.active);
        let starts = Starts::new(self.group.host, members, access.addresses);
        let is_plain = match access.bytes {
            ..=4 => marks.load_all::<1>(&starts),
            8 => marks.load_all::<2>(&starts),
            _ => false,
        };
        if is_plain { Ok(()) } else { self.load_each(access, slot) }
    }

    #[inline(never)]
    fn load_each(&mut self, access: &Accesses, slot: usize) -> Verdict {
        for lane in self.group.members.iter() {
            for word in 0..access.bytes.div_ceil(4) {
                let address = access.addresses.0[lane] + 4 * word;
                if !self.shared.memory.marks.load(address, lane) {
                    let tag =
                        self.ask_load(lane, address, access.bytes).ok_or(Lanes::only(lane))?;
                    self.stretch.stage_one((slot + word as usize) % 32, lane, tag);
                }
            }
        }
        Ok(())
    }

    /// The tag of what is loaded, as `ShadowStep::load_word` would have it.
    #[cold]
    fn ask_load(&mut self, lane: usize, address: u32, bytes: u32) -> Option<u32> {
        let (thread, memory) = (&self.threads[lane], &mut self.shared.memory);
        let (word, is_own) = (address & !3, thread.own_memory.contains(&address));
        let (tag, answer) = match self.stretch.stores.get(&word) {
            Some(&(_, tag)) if is_own => (tag, Answer::ThisOnce),
            Some(&(_, tag)) => (tag::anchor(tag).reloaded().bits(), Answer::ThisOnce),
            None => {
                let (cell, store) = (*memory.peek(word), memory.peek(word).history.store);
                let wanted = bits_of(((1 << bytes.min(4)) - 1) << (address % 4));
                let is_sound = cell.defined & wanted == wanted
                    && cell.spoiled == 0
                    && !store.is_concurrent(thread.stamp(self.group.pc, word, 0))
                    && !self.contested.contains(&word);
                is_sound.then_some(())?;
                let tag = match is_own && store.is_by(Context::worker(lane)) {
                    true => tag::of(memory.spills.entry(word)),
                    false => cell.anchor.reloaded().bits(),
                };
                // The owner of a spill gets more back than others do.
                let is_spill = self.threads.iter().any(|it| it.own_memory.contains(&word));
                let is_plain = cell.defined == u32::MAX
                    && cell.anchor == Anchor::NONE
                    && !(is_spill && tag::of(memory.spills.entry(word)) != 0);
                let mut launches = self.stretch.running.iter().map(|it| self.threads[it].time);
                let is_ordered = !store.is_in_phase_of(thread.time)
                    || store.is_by(Context::SUPERVISOR)
                        && launches.all(|it| !store.is_concurrent(it));
                let answer = match is_plain {
                    true if is_ordered => Answer::ForAll,
                    true if store.is_in_launch_of(thread.time) => Answer::ForThisWorker,
                    _ => Answer::ThisOnce,
                };
                (tag, answer)
            }
        };
        let tag = if bytes < 4 { tag::derived(tag & tag::ANCHOR) } else { tag };
        memory.marks.load_after_asking(word, lane, answer).then_some(tag)
    }

    /// As `ShadowStep::load_pointer`.
    #[inline(never)]
    fn load_pointers(&mut self, addresses: &Wide, slot: usize) {
        let memory = &mut self.shared.memory;
        for lane in self.group.members.iter() {
            let address = addresses.0[lane];
            let word = self.group.tile.read(address, 4).and_then(|it| it.try_into().ok());
            let bits = word.map_or(0, u32::from_le_bytes);
            if memory::contains(bits)
                && let Some(anchor) = memory.layout.placed_anchor(address, bits)
                && !memory.marks.is_pending(address)
                && !memory.peek(address).history.store.is_some()
            {
                self.stretch.stage_one(slot, lane, anchor.bits());
            }
        }
    }

    /// Stores the registers from `slot` on.
    #[inline(always)]
    pub(super) fn store(&mut self, access: &Accesses, slot: usize) -> Verdict {
        let (marks, members) = (&mut self.shared.memory.marks, self.stretch.active);
        let starts = Starts::new(self.group.host, members, access.addresses);
        let tagged = self.stretch.tagged >> slot;
        let is_plain = match access.bytes {
            4 => tagged & 0b1 == 0 && marks.store_all::<1>(&starts),
            _ => tagged & 0b11 == 0 && marks.store_all::<2>(&starts),
        };
        if !is_plain {
            for word in 0..access.bytes / 4 {
                self.store_each(access, word, (slot + word as usize) % 32)?;
            }
        }
        Ok(())
    }

    #[inline(never)]
    fn store_each(&mut self, access: &Accesses, word: u32, slot: usize) -> Verdict {
        for lane in self.group.members.iter() {
            let (address, tag) =
                (access.addresses.0[lane] + 4 * word, self.stretch.tags[slot].0[lane]);
            // Only a spill keeps more than its anchor.
            let is_kept =
                || tag & tag::ANCHOR != 0 || self.threads[lane].own_memory.contains(&address);
            if tag != 0 && is_kept() || !self.shared.memory.marks.store(address, lane) {
                self.ask_store(lane, address, tag).ok_or(Lanes::only(lane))?;
            }
        }
        Ok(())
    }

    #[cold]
    fn ask_store(&mut self, lane: usize, address: u32, tag: u32) -> Option<()> {
        let memory = &mut self.shared.memory;
        let stamp = self.threads[lane].stamp(self.group.pc, address, 0b1111);
        let cell = memory.peek(address);
        if cell.borrowed != 0
            || cell.history.has_rival_of(stamp)
            || self.contested.contains(&address)
        {
            return None;
        }
        if !memory.marks.store_after_asking(address, lane, tag == 0) {
            self.stretch.contested =
                memory.marks.is_loaded_by_another(address, lane).then_some(address);
            return None;
        }
        self.stretch.stores.insert(address, (lane, tag));
        Some(())
    }
}

/// The anchor of a pointer after a step by a stride with this tag.
#[inline(always)]
pub(super) fn strided(anchor: u32, stride: u32) -> u32 {
    if stride & tag::ANCHOR == 0 { anchor } else { Anchor::MIXED.bits() }
}
