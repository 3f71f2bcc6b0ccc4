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
//! 3. A [`Journal`] has seen all accesses. If two contexts shared a written word, or anything
//!    faulted, the window is undone. Shorter ones are tried, and then the exact engine.

mod block;
mod convoy;
mod journal;
mod window;

use ipusim_float::Host;

pub(crate) use self::convoy::Convoy;
use self::{
    block::Blocks,
    journal::Journal,
    window::{Window, WindowOutcome},
};
use crate::{Context, Stop, Tile, timing::ROUND};

/// Long enough to hide the cost of checking a window, short enough to keep its journal in cache.
const LONGEST_WINDOW: u64 = 1 << 16;
/// Below this, checking a window would cost more than convoys save.
const SHORTEST_WINDOW: u64 = 1 << 9;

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
    /// Windows undone because contexts shared something that changed.
    pub races: u64,
    /// Windows undone because of a fault, or an access close to code.
    pub faults: u64,
}

/// Working memory for the fast engine. It carries nothing from one run to the next.
#[derive(Default)]
pub struct Engine {
    blocks: Blocks,
    journal: Journal,
    statistics: Statistics,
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
        self.blocks.clear();
        let mut length = LONGEST_WINDOW;
        loop {
            let now = tile.cycle();
            // A convoy may overshoot its horizon by a block, and must not pass the limit.
            let horizon = max_cycles.saturating_sub(block::MAX_CYCLES).min(now + length);
            let outcome = if now < horizon && only_workers_can_issue(tile) {
                let Self { blocks, journal, statistics } = self;
                Window { tile, host, blocks, journal, statistics, horizon }.run()
            } else {
                WindowOutcome::Stuck
            };
            // A shorter window may fit between two accesses that clashed.
            let exact_until;
            (length, exact_until) = match outcome {
                WindowOutcome::Held => (LONGEST_WINDOW.min(2 * length), now),
                WindowOutcome::Stuck => (length, now + ROUND),
                WindowOutcome::Undone { .. } if length == SHORTEST_WINDOW => {
                    (length, now + 2 * length)
                }
                WindowOutcome::Undone { reached } => {
                    (SHORTEST_WINDOW.max(length.min(reached - now) / 4), now)
                }
            };
            if let Some(stop) = tile.run_exact_until(exact_until, max_cycles) {
                return stop;
            }
        }
    }
}

fn only_workers_can_issue(tile: &Tile) -> bool {
    let processor = &tile.processor;
    let supervisor_waits =
        !processor.is_running(Context::SUPERVISOR) || processor.first_idle_worker().is_none();
    supervisor_waits && processor.first_running_worker().is_some()
}
