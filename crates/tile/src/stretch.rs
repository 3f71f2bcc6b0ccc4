//! What an [`Observer`](crate::Observer) sees of the turns that convoys take.

use arrayvec::ArrayVec;
use ipusim_float::{Host, Wide};
use ipusim_isa::{Instruction, Register, WORKERS};

use crate::{Context, Tile, Turn, rows::Row, timing::ROUND};

/// How much an observer must see. The more demanding comes first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Sight {
    Turns,
    /// A [`Stretch`] will do for many turns.
    Totals,
    /// Only the turns that its [`Screen`] does not admit.
    Doubts,
}

/// Decides which turns may pass unobserved.
///
/// Between `begin` and `end` only workers issue. Each one's groups come in order, but one worker
/// may be far ahead of another. It must not admit two workers to a word that either writes.
pub trait Screen {
    fn begin(&mut self, tile: &Tile);

    /// Sees the state that a group will read. An error names the workers that must be observed, and
    /// then nothing since `begin` holds. Otherwise these workers may run every group that starts in
    /// so many words from here, one at least.
    fn admit(&mut self, group: &Joint) -> Result<u32, Lanes>;

    /// If the stretch has not held, the tile is as it was at `begin`.
    fn end(&mut self, tile: &Tile, has_held: bool);
}

/// A set of workers, with a bit for each.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Lanes(pub u8);

impl Lanes {
    #[inline(always)]
    pub fn only(lane: usize) -> Self {
        Self(1 << lane)
    }

    #[inline(always)]
    pub fn iter(mut self) -> impl Iterator<Item = usize> {
        std::iter::from_fn(move || {
            let lowest = (self.0 != 0).then(|| self.0.trailing_zeros())?;
            self.0 &= self.0 - 1;
            Some(lowest as usize)
        })
    }

    /// All ones in the lane of each.
    #[inline(always)]
    pub fn mask(self) -> Wide {
        Wide(std::array::from_fn(|lane| u32::from(self.0 >> lane & 1).wrapping_neg()))
    }
}

/// An issue group that some workers are about to execute together.
pub struct Joint<'a> {
    /// Its registers and memory are up to date, but not its PCs and clocks.
    pub tile: &'a Tile,
    pub host: Host,
    pub pc: u32,
    pub members: Lanes,
    pub(crate) rounds: u64,
    pub(crate) rounds_saved: &'a Wide,
}

impl Joint<'_> {
    #[inline(always)]
    pub fn register(&self, register: Register) -> Wide {
        self.host.pin(self.tile.processor.rows.get(Row::of(register)))
    }

    /// When a member issues it.
    pub fn cycle(&self, lane: usize) -> u64 {
        let rounds = self.rounds.saturating_sub(self.rounds_saved.0[lane].into());
        self.tile.processor.threads[lane].ready + rounds * ROUND
    }
}

/// Turns of workers that were not observed one by one. No worker starts or exits in them.
pub struct Stretch<'a> {
    /// Each worker's first turn, if it took any.
    pub first: [Turn; WORKERS],
    pub groups: &'a [GroupTotal],
}

/// What came of one issue group in a [`Stretch`], which may have several of these for it.
pub struct GroupTotal {
    pub pc: u32,
    pub instructions: ArrayVec<Instruction, 2>,
    pub(crate) issues: Wide,
    pub(crate) rounds: Wide,
    pub(crate) jumps: Wide,
}

impl GroupTotal {
    pub fn issues(&self, worker: Context) -> u64 {
        self.issues.0[worker.index()].into()
    }

    /// The sum of [`Retired::cycles`](crate::Retired::cycles).
    pub fn cycles(&self, worker: Context) -> u64 {
        u64::from(self.rounds.0[worker.index()]) * ROUND
    }

    /// How often the next group was not the one after it.
    pub fn jumps(&self) -> u64 {
        self.jumps.0.into_iter().map(u64::from).sum()
    }
}
