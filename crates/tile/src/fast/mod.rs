//! The fast engine: the same results as [`Tile::step`], for a fraction of the dispatches.
//!
//! A worker's timing never depends on another's, so as long as they share no written memory the
//! order in which they run is free. The engine bets on that for a *window* of cycles at a time:
//!
//! 1. Workers at the same PC form a [`Convoy`], which executes each instruction once, on vectors.
//!    The convoy with the lowest PC goes first, so that stragglers catch up and join the others.
//!    Each worker keeps its own clock, and stops at the window's end or before an instruction that
//!    concerns the whole tile, such as an exit.
//! 2. The exact engine then takes every turn that is earlier than the last one taken.
//! 3. A [`Journal`] has seen all accesses. If two contexts shared a written word, the window is
//!    undone and run again with their [order] checked, and then up to the first access that
//!    overtook another. If anything faulted, shorter windows are tried, and then the exact engine.

mod block;
mod convoy;
mod escort;
mod journal;
mod order;
mod totals;
mod window;

use ipusim_float::Host;

use self::{
    block::Blocks,
    journal::Journal,
    totals::Totals,
    window::{Window, WindowOutcome},
};
pub(crate) use self::{
    block::Ops,
    convoy::{Convoy, Crew},
};
use crate::{Context, Stop, Tile, timing::ROUND};

/// Workers that are out of step part at the end of a window, but a longer journal leaves the cache.
const LONGEST_WINDOW: u64 = 1 << 18;
/// Short, since harmless sharing is mostly in a kernel's first instructions.
const FIRST_WINDOW: u64 = 1 << 10;
const LONGEST_PAUSE: u64 = 1 << 16;
/// Below this, checking a window would cost more than convoys save.
const SHORTEST_WINDOW: u64 = 1 << 9;
/// The instructions that convoys must execute for a window to have paid for itself.
const WORTHWHILE_GAIN: u64 = 96;
/// The [credit](Pacing::credit) that a run starts with.
const ALLOWANCE: i64 = 1 << 12;

/// How often each path and fall-back was taken, for tests and tuning.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Statistics {
    /// Instructions that convoys executed in windows that held, counted for each worker.
    pub convoy_instructions: u64,
    /// Branches that split a convoy.
    pub divergences: u64,
    /// Times that a convoy reached workers who were waiting for it.
    pub reunions: u64,
    /// Passes through the body of a `rpt`.
    pub repeat_passes: u64,
    /// Bundles whose halves each read what the other writes.
    pub latched_bundles: u64,
    /// Instructions that a convoy left to the reference arithmetic.
    pub one_by_one: u64,
    /// Windows that held although contexts shared a written word.
    pub shared_in_order: u64,
    /// Windows undone because contexts shared something that changed.
    pub races: u64,
    /// Windows undone because of a fault, or an access close to code.
    pub faults: u64,
}

/// Working memory for the fast engine. Only decoded code outlives a run.
#[derive(Default)]
pub struct Engine {
    blocks: Blocks,
    /// Made by the first window.
    journal: Option<Journal>,
    statistics: Statistics,
    totals: Totals,
}

impl Engine {
    pub fn new() -> Self {
        Self::default()
    }

    /// Whether this processor can run convoys. If not, [`Engine::run`] uses the exact engine.
    pub fn is_supported() -> bool {
        Host::detect().is_some()
    }

    /// Totals over all runs of this engine.
    pub fn statistics(&self) -> Statistics {
        self.statistics
    }

    /// Does what [`Tile::run_exact`] does.
    pub fn run(&mut self, tile: &mut Tile, max_cycles: u64) -> Stop {
        let Some(host) = Host::detect() else { return tile.run_exact(max_cycles) };
        let (mut pacing, mut exact_until) = (Pacing::default(), 0);
        loop {
            if let Some(stop) = tile.run_exact_until(exact_until, max_cycles) {
                return stop;
            }
            let now = tile.cycle();
            // A convoy may overshoot its horizon by a block, and must not pass the limit.
            let horizon = max_cycles.saturating_sub(block::MAX_CYCLES).min(pacing.end(now));
            let outcome = if now < horizon && only_workers_can_issue(tile) {
                let Self { blocks, journal, statistics, .. } = self;
                let journal = journal.get_or_insert_default();
                journal.is_ordered = pacing.is_ordered;
                Window { tile, host, blocks, journal, statistics, horizon, escort: None }.run()
            } else {
                WindowOutcome::Stuck
            };
            exact_until = tile.cycle() + pacing.learn(outcome, now, tile.cycle() < horizon);
        }
    }
}

/// How the next window is to be run.
struct Pacing {
    length: u64,
    /// A cycle that it must end before.
    cut: Option<u64>,
    is_ordered: bool,
    /// The cycles left to the exact engine since a window last paid.
    setbacks: u64,
    /// Roughly the time that windows have saved, in instructions of the exact engine.
    credit: i64,
}

impl Default for Pacing {
    fn default() -> Self {
        Self { length: FIRST_WINDOW, cut: None, is_ordered: false, setbacks: 0, credit: ALLOWANCE }
    }
}

impl Pacing {
    fn end(&self, start: u64) -> u64 {
        self.cut.unwrap_or(start + self.length)
    }

    /// Takes in how the window from `start` went, and gives the cycles that the exact engine is to
    /// run before the next. They grow while windows do not pay, so that trying costs next to nothing.
    fn learn(&mut self, outcome: WindowOutcome, start: u64, ended_early: bool) -> u64 {
        let (end, was_cut) = (self.end(start), self.cut.take().is_some());
        self.credit += match outcome {
            WindowOutcome::Held { gain, .. } => (gain as i64 - WORTHWHILE_GAIN as i64) / 2,
            WindowOutcome::Stuck => 0,
            WindowOutcome::Shared => -((WORTHWHILE_GAIN + (end - start) / 16) as i64),
            WindowOutcome::Overtaken { at: reached } | WindowOutcome::Undone { reached } => {
                -((WORTHWHILE_GAIN + (reached - start) / 4) as i64)
            }
        };
        let least = match outcome {
            WindowOutcome::Held { gain, shared } => {
                self.is_ordered = shared || was_cut;
                self.length = LONGEST_WINDOW.min(self.length * if self.is_ordered { 2 } else { 4 });
                if gain >= WORTHWHILE_GAIN && self.credit >= 0 {
                    self.setbacks /= 4;
                    // What stopped the convoys is next.
                    return ROUND * u64::from(ended_early);
                }
                ROUND
            }
            WindowOutcome::Stuck => ROUND,
            WindowOutcome::Shared => {
                self.is_ordered = true;
                return 0;
            }
            WindowOutcome::Overtaken { at } => {
                self.length = self.length.min(2 * (at - start)).max(SHORTEST_WINDOW);
                if (start + WORTHWHILE_GAIN / 2..end).contains(&at) {
                    self.cut = Some(at);
                    return 0;
                }
                at - start + 1
            }
            WindowOutcome::Undone { .. } if self.length == SHORTEST_WINDOW => SHORTEST_WINDOW,
            // A shorter window may fit between two accesses that clashed.
            WindowOutcome::Undone { reached } => {
                self.length = SHORTEST_WINDOW.max(self.length.min(reached - start) / 4);
                return 0;
            }
        };
        // A loss is spread over many times as long a stretch of the exact engine.
        let repayment = 32 * self.credit.min(0).unsigned_abs();
        let pause = (self.setbacks / 2).max(repayment).min(LONGEST_PAUSE).max(least);
        (self.setbacks, self.credit) = (self.setbacks + pause, self.credit.max(0));
        pause
    }
}

fn only_workers_can_issue(tile: &Tile) -> bool {
    let processor = &tile.processor;
    let supervisor_waits =
        !processor.is_running(Context::SUPERVISOR) || processor.first_idle_worker().is_none();
    supervisor_waits && processor.first_running_worker().is_some()
}
