//! Which accesses are ordered, and which loads matter.
//!
//! # The idea
//!
//! Contexts only fork at a launch and join at a local sync, so no vector clocks are needed: two
//! accesses are ordered if a sync lies between them, or if one is the supervisor's and precedes the
//! other's launch. That does not depend on the order in which the tile happened to run them.
//!
//! Two launches that happen to share a worker are not ordered by that, unless the code has asked
//! which worker it is on: only then could it have kept apart from itself on another.
//!
//! A load races only if its value is used, since pipelined loops read ahead into their neighbours'
//! data. So each value carries the set of recent loads that it depends on, and a load is entered in
//! its word's history when such a value is stored or decides something.
//!
//! An access is a [`Stamp`]: its *phase*, which counts the syncs before it, and the launches before
//! it in that phase. A word's [`WordHistory`] has the stamps of its latest store and of two loads.
//!
//! # A worked case
//!
//! | Who | Does | Phase | Launches |
//! |---|---|--:|--:|
//! | supervisor | stores `n` | 1 | 0 |
//! | supervisor | `runall` | 1 | 1 |
//! | worker 0 | loads `n`, and branches on it | 1 | 1 |
//! | worker 0 | stores `y[0]` | 1 | 1 |
//! | worker 1 | loads `y[0]` | 1 | 1 |
//! | supervisor | `sync`, then loads `y[0]` | 2 | 0 |
//!
//! The store of `n` is the supervisor's and has fewer launches than the load, so they are ordered.
//! The last load is in a later phase than every store. Worker 1's load is concurrent with worker 0's
//! store, but only waits among its [`OpenLoads`]. If the register is overwritten, that is the end of
//! it. If the value reaches a store or a branch, the load is entered with the stamp that it had, and
//! the race is reported. Had the load been entered first, the store would have found it.
//!
//! # Limits
//!
//! - Only the accesses of this run are seen, and a word remembers only its latest store. A load is
//!   held against the store that is there when its value is used.
//! - A flag that one context sets and another waits for orders nothing here: it is a race.
//! - After 255 launches with no sync, the supervisor's accesses count as preceding every launch
//!   from the 255th on.
//! - A context has room for 128 open loads. If more than [`OpenLoads::KEPT`] are still depended on
//!   when it fills, the value with the most of them is taken to be used.

use ipusim_isa::memory::BASE;
use ipusim_tile::Context;

use crate::Execution;

/// Marks an access that would have been the same on any other worker.
const ON_ANY_WORKER: u8 = 8;

/// One access to a word: when, by whom, and to which bytes.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Stamp {
    /// One more than the syncs before it; 0 for no access.
    phase: u32,
    /// The launches in this phase, up to a worker's own. It sticks at its maximum.
    launches: u8,
    /// The context's index, [`ON_ANY_WORKER`], and above those a bit for each byte.
    context_and_bytes: u8,
    /// In words from the base of memory.
    pc: u16,
}

impl Stamp {
    /// A store of which it is only known that a sync has followed.
    pub const LONG_AGO: Self = Self { phase: u32::MAX, launches: 0, context_and_bytes: 0, pc: 0 };

    /// The time at which a context that the host starts begins.
    pub fn first(context: Context) -> Self {
        Self { phase: 1, launches: 0, context_and_bytes: context.index() as u8, pc: 0 }
    }

    /// The supervisor's time after a sync.
    pub fn synced(self) -> Self {
        Self { phase: self.phase.wrapping_add(1), launches: 0, ..self }
    }

    /// The supervisor's time after a launch.
    pub fn launched(self) -> Self {
        Self { launches: self.launches.saturating_add(1), ..self }
    }

    pub fn handed_to(self, worker: Context) -> Self {
        Self { context_and_bytes: worker.index() as u8 | ON_ANY_WORKER, ..self }
    }

    #[inline]
    pub fn tied_to_its_worker(self, is_tied: bool) -> Self {
        let dropped = if is_tied { ON_ANY_WORKER } else { 0 };
        Self { context_and_bytes: self.context_and_bytes & !dropped, ..self }
    }

    #[inline]
    pub fn access(self, pc: u32, bytes: u8) -> Self {
        let context_and_bytes = self.context_and_bytes | bytes << 4;
        Self { pc: ((pc - BASE) / 4) as u16, context_and_bytes, ..self }
    }

    #[inline]
    fn context_index(self) -> usize {
        usize::from(self.context_and_bytes % ON_ANY_WORKER)
    }

    /// Whether the two are in one context however the launches are timed.
    #[inline]
    fn shares_context(self, other: Self) -> bool {
        let is_by_chance = self.context_and_bytes & other.context_and_bytes & ON_ANY_WORKER != 0
            && self.launches != other.launches;
        self.context_index() == other.context_index() && !is_by_chance
    }

    pub fn is_some(self) -> bool {
        self.phase != 0
    }

    #[inline]
    pub fn is_by(self, context: Context) -> bool {
        self.phase != 0 && self.context_index() == context.index()
    }

    #[inline]
    pub fn bytes(self) -> u8 {
        self.context_and_bytes >> 4
    }

    pub fn execution(self) -> Execution {
        let context = Context::WORKERS.get(self.context_index()).copied();
        Execution {
            context: context.unwrap_or(Context::SUPERVISOR),
            pc: BASE + 4 * u32::from(self.pc),
        }
    }

    #[inline]
    pub fn is_concurrent(self, other: Self) -> bool {
        // Launches that can no longer be told apart count as ordered.
        let launches = |first: Self, second: Self| {
            first.is_by(Context::SUPERVISOR)
                && (first.launches < second.launches || second.launches == u8::MAX)
        };
        self.phase == other.phase
            && !self.shares_context(other)
            && !launches(self, other)
            && !launches(other, self)
    }

    #[inline]
    pub fn is_in_phase_of(self, other: Self) -> bool {
        self.phase == other.phase
    }

    #[inline]
    pub fn is_in_launch_of(self, other: Self) -> bool {
        (self.phase, self.launches, self.context_index())
            == (other.phase, other.launches, other.context_index())
    }

    #[inline]
    pub fn conflicts(self, other: Self) -> bool {
        self.is_concurrent(other) && self.bytes() & other.bytes() != 0
    }

    #[inline]
    fn continues(self, earlier: Self) -> bool {
        self.phase == earlier.phase && self.shares_context(earlier)
    }

    /// Takes over the bytes of the same context's access, if nothing orders that one better.
    #[inline]
    fn following(self, earlier: Self) -> Self {
        let is_alike = self.continues(earlier) && self.launches == earlier.launches;
        let bytes = if is_alike { earlier.bytes() } else { 0 };
        Self { context_and_bytes: self.context_and_bytes | bytes << 4, ..self }
    }
}

/// The earlier access that a store races with.
pub(crate) enum Rival {
    Store(Stamp),
    Load(Stamp),
}

/// The latest accesses to a word. The bytes of a store are those that it did not merely put back.
#[derive(Clone, Copy, Default)]
pub(crate) struct WordHistory {
    pub store: Stamp,
    /// Of two workers' loads, at least one is concurrent with any store in their phase.
    loads: [Stamp; 2],
}

impl WordHistory {
    #[inline]
    pub fn store(&mut self, stamp: Stamp) -> Option<Rival> {
        let earlier = self.store;
        self.store = stamp.following(earlier);
        // Putting bytes back can undo another store, though it cannot disturb a load.
        if stamp.is_concurrent(earlier) && stamp.bytes() | earlier.bytes() != 0 {
            return Some(Rival::Store(earlier));
        }
        self.loads.into_iter().find(|load| load.conflicts(stamp)).map(Rival::Load)
    }

    /// Whether anything here is concurrent with an access, whatever their bytes.
    pub fn has_rival_of(&self, stamp: Stamp) -> bool {
        [self.store].iter().chain(&self.loads).any(|it| it.is_concurrent(stamp))
    }

    /// Enters a load whose value has been used, and gives the store that it races with.
    #[inline]
    pub fn load(&mut self, stamp: Stamp) -> Option<Stamp> {
        let [first, second] = self.loads;
        let is_spare = |it: Stamp| {
            it.phase < stamp.phase || it.phase == stamp.phase && it.is_by(Context::SUPERVISOR)
        };
        if stamp.continues(first) || !stamp.continues(second) && first.phase < stamp.phase {
            self.loads[0] = stamp.following(first);
        } else if stamp.continues(second) || is_spare(second) {
            self.loads[1] = stamp.following(second);
        } else if is_spare(first) {
            self.loads[0] = stamp;
        }
        self.store.conflicts(stamp).then_some(self.store)
    }
}

/// A set of one context's [`OpenLoads`].
pub(crate) type Loads = u128;

/// A context's loads of one word each, whose values have not been used so far.
#[derive(Clone)]
pub(crate) struct OpenLoads {
    slots: [(u32, Stamp); Loads::BITS as usize],
    /// A closed slot is not yet free, since values may still refer to it.
    free: Loads,
    open: Loads,
    room: u32,
}

impl OpenLoads {
    /// The most words that one instruction loads.
    const WIDEST: u32 = 4;
    /// How many loads may stay open when room is made.
    pub const KEPT: u32 = 96;

    pub fn new() -> Self {
        Self { slots: [Default::default(); _], free: Loads::MAX, open: 0, room: Loads::BITS }
    }

    #[inline]
    pub fn is_crowded(&self) -> bool {
        self.room < Self::WIDEST
    }

    #[inline]
    pub fn open(&mut self, address: u32, stamp: Stamp) -> Loads {
        let slot = self.free.trailing_zeros();
        self.slots[slot as usize] = (address, stamp);
        self.room -= 1;
        self.free &= self.free - 1;
        self.open |= 1 << slot;
        1 << slot
    }

    #[inline]
    pub fn among(&self, loads: Loads) -> Loads {
        loads & self.open
    }

    /// The word and the stamp of the load that this bit of a set stands for.
    pub fn slot(&self, bit: usize) -> (u32, Stamp) {
        self.slots[bit]
    }

    /// Whether one of these loads, open or closed, was of this word.
    pub fn any_from(&self, loads: Loads, word: u32) -> bool {
        (0..Loads::BITS)
            .zip(&self.slots)
            .any(|(slot, &(it, _))| loads >> slot & 1 == 1 && it == word)
    }

    /// Closes one of these loads, if any is open.
    #[inline]
    pub fn close_one(&mut self, loads: Loads) -> Option<(u32, Stamp)> {
        let open = self.among(loads);
        (open != 0).then(|| {
            self.open &= !(open & open.wrapping_neg());
            self.slots[open.trailing_zeros() as usize]
        })
    }

    /// Frees every other slot. No value may refer to those any more.
    pub fn keep_only(&mut self, loads: Loads) {
        (self.open, self.free, self.room) = (loads, !loads, loads.count_zeros());
    }
}
