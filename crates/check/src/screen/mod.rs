//! Lets convoys pass the checker by, wherever it would have nothing to say.
//!
//! # The idea
//!
//! The screen admits a group only if all that it reads is defined, and each access lies inside its
//! object and meets no other context. All that it writes is then defined too, so of the checker's
//! shadow only a [tag](tag) is left to follow, which is done for all workers at once. Anything else
//! is a doubt: the stretch is cut short before it, and the checker takes the next turns as ever.
//!
//! The screen reports nothing. It leaves the checker exact in what is undefined and why, in anchors,
//! in high-water marks and in reliances, so hazards come out the same. In the rest it errs towards
//! a finding: every load counts as used, and no value as a copy that could be put back. So once
//! the checker has a finding after a stretch, it [asks](crate::Checker::needs_second_look) for the
//! run to be followed again turn by turn.
//!
//! # A worked case
//!
//! A pipelined loop multiplies 10,000 items, and loads one more. Convoys run it up to that load,
//! which leaves the buffer. The checker follows the load and the multiplication, and warns that a
//! trap would see an undefined operand. The screen is tried again, a little later each time.
//!
//! # Limits
//!
//! - A loop that holds an undefined value in every pass stays with the checker, as do the
//!   supervisor, calls and returns.
//! - The checker takes a value to be used once it depends on more than `OpenLoads::KEPT` loads.
//!   Those of convoys do not count, so a race that only feeds such a value, which is then thrown
//!   away, may go unreported.

mod access;
mod facts;
mod pace;
mod plan;
mod tag;
mod values;

use std::{collections::BTreeMap, ops::RangeInclusive};

use ipusim_float::{Host, Wide, Word};
use ipusim_isa::{Register, WORKERS, memory::BASE};
use ipusim_tile::{ACCUMULATORS, Context, ContextState, Joint, Lanes, Tile, WEIGHTS};

use self::plan::{GroupPlan, Work};
use crate::{
    HighWater, Layout, Need, Sighting, anchor::Anchor, checker::Shared, marks::Answer, race::Loads,
    thread::ShadowThread,
};

/// An error names the workers in doubt.
type Verdict<T = ()> = Result<T, Lanes>;

/// A set of the parts of a worker's state. The registers come first, by [`Register::index`].
type Slots = u128;

const TAS: usize = 32;
/// Those below have a tag.
const TAGGED: usize = TAS + 1;
/// `ShadowThread::{packed, stride_overflows}`
const PACKED: usize = 33;
const STATUS: usize = 34;
const GENERATOR: usize = 35;
/// The generator, if stochastic rounding is on.
const ROUNDING: usize = 36;
/// `ShadowThread::knows_itself`
const OWN_NUMBER: usize = 37;
/// Whatever reads this is in doubt.
const NEVER: usize = 38;
const FIRST_ACCUMULATOR: usize = 64;

fn each(mut slots: Slots) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let lowest = (slots != 0).then(|| slots.trailing_zeros())?;
        slots &= slots - 1;
        Some(lowest as usize)
    })
}

#[derive(Clone, Default)]
pub(crate) struct Screening {
    /// By word of code.
    plans: Vec<Option<Box<GroupPlan>>>,
    /// By word of code, the latest [era](Stretch::era) in which the group needed nothing.
    idle_in: Vec<u64>,
    /// How many stretches have begun.
    stretches: u64,
    /// How many had begun before this run.
    earlier_stretches: u64,
    stretch: Stretch,
    /// Words that one worker loads and another then stores. Only the checker knows if that matters.
    contested: Vec<u32>,
    pub has_skipped: bool,
}

/// What a stretch has learnt and done. Nothing of it reaches the checker unless it holds.
#[derive(Clone)]
struct Stretch {
    running: Lanes,
    /// It moves on when `members` change, or a slot gains a tag.
    era: u64,
    /// For each worker, the slots that are known to be defined, and those that it has written.
    known: [Slots; WORKERS],
    written: [Slots; WORKERS],
    /// Those of the latest group, with what is known and written in all of them.
    members: Lanes,
    active: Wide,
    known_to_all: Slots,
    written_by_all: Slots,
    tags: [Wide; TAGGED],
    /// The slots in which some worker has a tag.
    tagged: u64,
    /// The tags that the group writes, where they are not plain: both halves read before that.
    staged: [Wide; TAGGED],
    is_staged: u64,
    /// Those that it writes with the tags that they had.
    is_unchanged: u64,
    /// For each packed address, where it points and its anchor.
    packed: [(Wide, Wide); 3],
    /// The stores to words that have a cell, with the worker and the tag.
    stores: BTreeMap<u32, (usize, u32)>,
    /// With the cycle of each.
    sightings: BTreeMap<Need, (Sighting, u64)>,
    high_water: [HighWater; WORKERS],
    weights_used: [u64; WORKERS],
    /// The workers in whose `$FP_STS` something is undefined.
    open_status: Lanes,
    contested: Option<u32>,
}

impl Default for Stretch {
    fn default() -> Self {
        Self {
            running: Lanes::default(),
            era: 0,
            known: [0; _],
            written: [0; _],
            members: Lanes::default(),
            active: Wide::default(),
            known_to_all: 0,
            written_by_all: 0,
            tags: [Wide::default(); _],
            tagged: 0,
            staged: [Wide::default(); _],
            is_staged: 0,
            is_unchanged: 0,
            packed: Default::default(),
            stores: BTreeMap::new(),
            sightings: BTreeMap::new(),
            high_water: Default::default(),
            weights_used: [0; _],
            open_status: Lanes::default(),
            contested: None,
        }
    }
}

/// All that the screening of one group needs.
struct Pass<'a> {
    group: &'a Joint<'a>,
    stretch: &'a mut Stretch,
    contested: &'a [u32],
    threads: &'a [ShadowThread],
    shared: &'a mut Shared,
}

impl Screening {
    /// More are not kept, which at worst costs a second look.
    const MOST_CONTESTED: usize = 64;
    const FURTHEST_LOOK: usize = 32;

    pub fn begin(&mut self, tile: &Tile, threads: &[ShadowThread], shared: &mut Shared) {
        let lanes = |test: &dyn Fn(usize) -> bool| {
            Lanes((0..WORKERS).fold(0, |lanes, lane| lanes | u8::from(test(lane)) << lane))
        };
        let running = lanes(&|lane| tile.state(Context::worker(lane)) == ContextState::Running);
        let open_status = lanes(&|lane| threads[lane].status.undefined != 0);
        self.stretches += 1;
        let era = self.stretch.era + 1;
        self.stretch = Stretch::default();
        self.stretch.era = era;
        (self.stretch.running, self.stretch.open_status) = (running, open_status);
        shared.memory.begin_stretch(threads, running);
    }

    /// Readies it for another run, which may well be of the same code.
    pub fn restart(&mut self) {
        (self.contested, self.has_skipped) = Default::default();
        self.earlier_stretches = self.stretches;
    }

    /// How many words from `word` on have needed nothing when things last stood as they do.
    #[inline(always)]
    fn idle_words(&self, word: usize) -> u32 {
        let eras = self.idle_in.get(word..).unwrap_or_default();
        eras.iter().take(Self::FURTHEST_LOOK).take_while(|&&it| it == self.stretch.era).count()
            as u32
    }

    /// As [`Screen::admit`](ipusim_tile::Screen::admit).
    #[inline(always)]
    #[allow(unsafe_code, unused_unsafe)]
    pub fn admit(
        &mut self,
        group: &Joint,
        threads: &[ShadowThread],
        shared: &mut Shared,
    ) -> Verdict<u32> {
        let word = (group.pc - BASE) as usize / 4;
        let words = match self.idle_in.get(word) {
            Some(&era) if era == self.stretch.era && group.members == self.stretch.members => 0,
            // SAFETY: `group.host` proves the processor features.
            _ => unsafe { self.follow(word, group, threads, shared) }?,
        };
        Ok(words + self.idle_words(word + words as usize))
    }

    /// Gives the length of the group.
    #[cfg_attr(target_arch = "x86_64", target_feature(enable = "avx2,f16c,fma"))]
    #[inline(never)]
    fn follow(
        &mut self,
        word: usize,
        group: &Joint,
        threads: &[ShadowThread],
        shared: &mut Shared,
    ) -> Verdict<u32> {
        let plan = match self.plans.get_mut(word) {
            Some(Some(plan)) if plan.stretch == self.stretches => plan,
            _ => {
                if word + 2 > self.idle_in.len() {
                    self.idle_in.resize(word + 2, 0);
                    self.plans.resize(word + 2, None);
                }
                let stretches = self.earlier_stretches + 1..=self.stretches;
                Self::plan(&mut self.plans[word], stretches, group, &shared.memory.layout)
            }
        };
        let stretch = &mut self.stretch;
        if stretch.members != group.members {
            stretch.gather(group.members);
        }
        let mut pass = Pass { group, stretch, contested: &self.contested, threads, shared };
        if plan.reads & !pass.stretch.known_to_all != 0 {
            pass.learn(plan.reads)?;
        }
        (pass.stretch.is_staged, pass.stretch.is_unchanged) = (0, 0);
        let GroupPlan { halves, reaches, .. } = plan;
        for (half, work) in halves {
            match work {
                Work::Plain(address) => pass.plain_access(half, address, &mut reaches.each[0])?,
                Work::Sparse(sparse, bytes) => pass.sparse_load(half, *sparse, *bytes, reaches)?,
                Work::Tapack => pass.tapack(half),
                Work::Pace(pace) => pass.pace(half, *pace, reaches)?,
                Work::Weights { used, seen } => pass.weights(*used, seen)?,
                Work::Value(value) => pass.value(half, *value)?,
            }
        }
        self.stretch.write(group.host, plan.writes);
        if plan.is_idle_if_plain && (plan.reads | plan.writes) as u64 & self.stretch.tagged == 0 {
            self.idle_in[word..][..plan.words()].fill(self.stretch.era);
        }
        Ok(plan.words() as u32)
    }

    /// `stretches` are those of this run.
    #[inline(never)]
    fn plan<'a>(
        known: &'a mut Option<Box<GroupPlan>>,
        stretches: RangeInclusive<u64>,
        group: &Joint,
        layout: &Layout,
    ) -> &'a mut GroupPlan {
        let fits = |it: &GroupPlan| stretches.contains(&it.stretch) || it.fits(group.pc, layout);
        known.take_if(|plan| !(plan.is_of(group) && fits(plan)));
        let plan = known.get_or_insert_with(|| Box::new(GroupPlan::new(group, layout)));
        plan.begin(*stretches.end());
        plan
    }

    pub fn end(
        &mut self,
        tile: &Tile,
        has_held: bool,
        threads: &mut [ShadowThread],
        shared: &mut Shared,
    ) {
        let stretch = &self.stretch;
        if !has_held {
            shared.memory.marks.undo();
            if let Some(address) = stretch.contested
                && self.contested.len() < Self::MOST_CONTESTED
            {
                shared.memory.cell(address);
                self.contested.push(address);
            }
            return;
        }
        self.has_skipped = true;
        shared.memory.marks.keep();
        for lane in stretch.running.iter() {
            stretch.hand_back(tile, lane, &mut threads[lane]);
            for index in each(stretch.weights_used[lane].into()) {
                shared.weights.used[index % WEIGHTS] = threads[lane].time.access(BASE, 0);
            }
        }
        for (&address, &(lane, tag)) in &stretch.stores {
            let (thread, value) = (&threads[lane], tag::shadow(tag, 0));
            let cell = shared.memory.cell(address);
            (cell.anchor, cell.history.store) = (value.anchor, thread.stamp(BASE, address, 0b1111));
            if thread.own_memory.contains(&address) {
                *shared.memory.spills.entry(address) = value;
            }
        }
        shared.reliances.extend(stretch.sightings.iter().map(|(&need, &(it, _))| (need, it)));
    }
}

impl Stretch {
    fn gather(&mut self, members: Lanes) {
        let in_all = |slots: &[Slots]| members.iter().fold(Slots::MAX, |all, it| all & slots[it]);
        (self.members, self.active, self.era) = (members, members.mask(), self.era + 1);
        (self.known_to_all, self.written_by_all) = (in_all(&self.known), in_all(&self.written));
    }

    /// The members' tags of a slot, once the group is over. It is not called for plain ones.
    #[inline(always)]
    fn stage(&mut self, slot: usize, tags: Wide) {
        self.staged[slot] = tags;
        self.is_staged |= 1 << slot;
    }

    fn stage_one(&mut self, slot: usize, lane: usize, tag: u32) {
        if self.is_staged >> slot & 1 == 0 {
            self.stage(slot, Wide::default());
        }
        self.staged[slot].0[lane] = tag;
    }

    #[inline(always)]
    fn write(&mut self, host: Host, writes: Slots) {
        if writes & !self.written_by_all != 0 {
            self.write_first(self.members, writes);
        }
        let mut changed = writes as u64 & (self.tagged | self.is_staged) & !self.is_unchanged;
        while changed != 0 {
            let slot = changed.trailing_zeros() as usize;
            changed &= changed - 1;
            let new =
                if self.is_staged >> slot & 1 == 1 { self.staged[slot] } else { Wide::default() };
            let tags = host.blend(self.active, new, self.tags[slot]);
            self.tags[slot] = tags;
            self.era += u64::from(self.tagged >> slot & 1 == 0);
            self.tagged = self.tagged & !(1 << slot) | u64::from(host.overlap(tags, tags)) << slot;
        }
    }

    #[cold]
    fn write_first(&mut self, lanes: Lanes, writes: Slots) {
        for lane in lanes.iter() {
            self.known[lane] |= writes;
            self.written[lane] |= writes;
        }
        self.gather(self.members);
    }

    fn hand_back(&self, tile: &Tile, lane: usize, thread: &mut ShadowThread) {
        for slot in each(self.written[lane]) {
            match slot {
                ..TAS => {
                    let register = Register::from_index(slot);
                    let bits = tile.register(Context::worker(lane), register);
                    thread.registers[slot] = tag::shadow(self.tags[slot].0[lane], bits);
                    // Only a finding would say where.
                    thread.written_at[slot] = BASE;
                    thread.relations.retain(|it| it.register != register);
                }
                TAS => thread.tas = tag::shadow(self.tags[TAS].0[lane], 0),
                PACKED => {
                    thread.stride_overflows = [None; 3];
                    thread.packed =
                        self.packed.map(|(to, it)| (to.0[lane], tag::anchor(it.0[lane])));
                }
                OWN_NUMBER => thread.knows_itself = true,
                _ => thread.accumulators[slot - FIRST_ACCUMULATOR] = Default::default(),
            }
        }
        let HighWater { stack, scratch } = &mut thread.high_water;
        *stack = self.high_water[lane].stack.max(*stack);
        *scratch = self.high_water[lane].scratch.max(*scratch);
    }
}

#[cold]
fn lanes_of(word: &Wide, members: Lanes) -> Lanes {
    Lanes(members.iter().fold(0, |lanes, lane| lanes | u8::from(word.0[lane] != 0) << lane))
}

impl Pass<'_> {
    /// As [`Stretch::stage`], where the tags are likely to be what they were.
    #[inline(always)]
    fn restage(&mut self, slot: usize, tags: Wide) {
        let tags = self.group.host.pin(tags);
        let changes = tags.zip(self.tags(slot), |new, old| new ^ old);
        match self.group.host.overlap(changes, self.stretch.active) {
            true => self.stretch.stage(slot, tags),
            false => self.stretch.is_unchanged |= 1 << slot,
        }
    }

    /// Doubts the members in whose lane `word` is not zero.
    #[inline(always)]
    fn doubt(&self, word: Wide) -> Verdict {
        self.among(word).map_or(Ok(()), Err)
    }

    /// The members in whose lane `word` is not zero, if there are any.
    #[inline(always)]
    fn among(&self, word: Wide) -> Option<Lanes> {
        if !self.group.host.overlap(word, self.stretch.active) {
            return None;
        }
        Some(lanes_of(&{ word }, self.group.members))
    }

    /// Takes over from the checker the slots that this stretch has not met yet.
    #[cold]
    fn learn(&mut self, reads: Slots) -> Verdict {
        let mut doubted = Lanes::default();
        for lane in self.group.members.iter() {
            if !each(reads & !self.stretch.known[lane]).all(|slot| self.take_over(lane, slot)) {
                doubted.0 |= Lanes::only(lane).0;
            }
            self.stretch.known[lane] |= reads;
        }
        self.stretch.gather(self.group.members);
        if doubted.0 == 0 { Ok(()) } else { Err(doubted) }
    }

    fn take_over(&mut self, lane: usize, slot: usize) -> bool {
        let thread = &self.threads[lane];
        let may_draw = thread.is_seeded || self.shared.issues.has_unseeded_draw;
        match slot {
            ..TAGGED => {
                let value = thread.registers.get(slot).unwrap_or(&thread.tas);
                self.stretch.tags[slot].0[lane] = tag::of(value);
                self.stretch.tagged |= u64::from(tag::of(value) != 0) << slot;
                let is_bound = thread.relations.iter().any(|it| it.binds(thread, slot));
                value.undefined == 0 && !is_bound && self.use_loads(lane, value.loads)
            }
            PACKED => {
                for ((to, anchors), (address, anchor)) in
                    self.stretch.packed.iter_mut().zip(thread.packed)
                {
                    (to.0[lane], anchors.0[lane]) = (address, Anchor::bits(anchor));
                }
                thread.stride_overflows.iter().all(Option::is_none)
            }
            STATUS => thread.status.undefined == 0,
            GENERATOR => may_draw,
            ROUNDING => may_draw || !thread.rounds_randomly,
            NEVER => false,
            _ => {
                let taint = thread.accumulators[(slot - FIRST_ACCUMULATOR) % ACCUMULATORS].taint;
                !taint.origin.is_some() && self.use_loads(lane, taint.loads)
            }
        }
    }

    /// Counts as used the loads that the checker still has open, unless one would race.
    fn use_loads(&mut self, lane: usize, loads: Loads) -> bool {
        let (thread, memory) = (&self.threads[lane], &mut self.shared.memory);
        each(thread.loads.among(loads)).all(|slot| {
            let (address, load) = thread.loads.slot(slot);
            memory.marks.expect(&(address..address + 4));
            !memory.peek(address).history.store.conflicts(load)
                && !self.contested.contains(&address)
                && match load.is_in_launch_of(thread.time) {
                    true => memory.marks.load_after_asking(address, lane, Answer::ThisOnce),
                    false => {
                        !load.is_in_phase_of(thread.time) || memory.marks.load_earlier(address)
                    }
                }
        })
    }

    fn weights(&mut self, used: u64, seen: &mut Lanes) -> Verdict {
        let weights = &self.shared.weights;
        for lane in Lanes(self.group.members.0 & !seen.0).iter() {
            let is_sound = |index: usize| {
                weights.origins[index].iter().all(|origin| !origin.is_some())
                    && !weights.loaded[index].is_concurrent(self.threads[lane].time)
            };
            if !each((used & !self.stretch.weights_used[lane]).into()).all(is_sound) {
                return Err(Lanes::only(lane));
            }
            self.stretch.weights_used[lane] |= used;
        }
        seen.0 |= self.group.members.0;
        Ok(())
    }
}
