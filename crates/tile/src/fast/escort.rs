//! Windows for an [`Observer`] that need not see every turn.
//!
//! Such a window has no catching up. It holds only if the workers have taken exactly the turns
//! before some cycle, so the tile is then as round-robin order leaves it, and the observer can go
//! on turn by turn. If something stops a worker sooner, the window is undone and cut short there.

use ipusim_float::{Host, Wide, Word};
use ipusim_isa::{Instruction, WORKERS};

use super::{
    Engine, Pacing,
    block::{Block, ConvoyOp},
    convoy::{Convoy, Crew},
    only_workers_can_issue,
    totals::{Count, Totals},
    window::{Position, Tally, Window, WindowOutcome, arrive},
};
use crate::{
    Context, ContextState, Joint, Lanes, Observer, Screen, Sight, Stop, Stretch, Tile, Turn,
    context::Thread,
    core::{Completion, Core, Halt},
    rows::Row,
    timing::{MISALIGNED_BUNDLE_ROUNDS, ROUND},
};

/// A window that is cut short runs twice, so these are shorter than others.
const LONGEST_ESCORTED: u64 = 1 << 15;

/// What goes along with the convoys of one window.
pub struct Escort<'engine> {
    screen: Option<&'engine mut dyn Screen>,
    totals: Option<&'engine mut Totals>,
    /// The cycle of a turn that no convoy can take.
    obstacle: Option<u64>,
}

impl Engine {
    /// Does what [`Tile::run_observed`] does, with convoys where the observer's [`Sight`] allows. If
    /// that narrows to every turn, this returns with [`Stop::CycleLimit`] before the limit.
    pub fn run_observed(
        &mut self,
        tile: &mut Tile,
        max_cycles: u64,
        observer: &mut dyn Observer,
    ) -> Stop {
        let Some(host) = Host::detect().filter(|_| observer.sight() != Sight::Turns) else {
            return tile.run_observed(max_cycles, observer);
        };
        let (mut pacing, mut exact_until) = (Pacing::default(), 0);
        loop {
            match tile.run_observed(max_cycles.min(exact_until), observer) {
                Stop::CycleLimit if exact_until < max_cycles => {}
                stop => return stop,
            }
            if observer.sight() == Sight::Turns && tile.upcoming().is_some() {
                return Stop::CycleLimit;
            }
            let (now, is_cut) = (tile.cycle(), pacing.cut.is_some());
            // Workers in step stay so if it ends with a round.
            let usual = (now + pacing.length.min(LONGEST_ESCORTED)) / ROUND * ROUND;
            let horizon = max_cycles.min(pacing.cut.unwrap_or(usual));
            let outcome = if now < horizon && only_workers_can_issue(tile) {
                self.escorted_window(tile, host, horizon, pacing.is_ordered, observer)
            } else {
                WindowOutcome::Stuck
            };
            // The turns that convoys have left behind come first.
            let workers = Context::WORKERS.into_iter().filter(|&it| tile.processor.is_running(it));
            let turns = workers.map(|it| tile.processor.threads[it.index()].ready);
            let has_held = matches!(outcome, WindowOutcome::Held { .. });
            let waiting = turns.filter(|&turn| has_held && turn < horizon).max();
            let reached = waiting.map_or(tile.cycle(), |turn| turn + 1);
            // Beside the turns of an observer with a screen, a lost window costs next to nothing.
            if observer.screen().is_some() {
                pacing.credit = LONGEST_ESCORTED as i64;
            }
            let is_unshared = matches!(outcome, WindowOutcome::Held { shared: false, .. });
            exact_until = reached + pacing.learn(outcome, now, is_cut);
            // Few of these cuts are for an order.
            pacing.is_ordered &= !is_unshared;
        }
    }

    fn escorted_window(
        &mut self,
        tile: &mut Tile,
        host: Host,
        horizon: u64,
        is_ordered: bool,
        observer: &mut dyn Observer,
    ) -> WindowOutcome {
        let Self { blocks, journal, statistics, totals } = self;
        let first = Context::WORKERS.map(|context| {
            let cycle = tile.processor.threads[context.index()].ready;
            Turn { context, cycle, pc: tile.pc(context) }
        });
        let is_counted = observer.sight() == Sight::Totals;
        let mut screen = observer.screen();
        screen.iter_mut().for_each(|screen| screen.begin(tile));
        let (journal, is_screened) = (journal.get_or_insert_default(), screen.is_some());
        // A screen lets no sharing through.
        journal.is_ordered = is_ordered && !is_screened;
        let mut escort = Escort {
            screen: screen.as_deref_mut().map(|it| it as _),
            totals: is_counted.then_some(&mut *totals),
            obstacle: None,
        };
        let window =
            Window { tile, host, blocks, journal, statistics, horizon, escort: Some(&mut escort) };
        let outcome = match (window.run(), escort.obstacle) {
            (WindowOutcome::Shared, _) if is_screened => WindowOutcome::Undone { reached: horizon },
            (WindowOutcome::Undone { .. }, Some(at)) => WindowOutcome::Overtaken { at },
            (outcome, _) => outcome,
        };
        let has_held = matches!(outcome, WindowOutcome::Held { .. });
        screen.into_iter().for_each(|screen| screen.end(tile, has_held));
        if has_held && is_counted {
            observer.stretch(&Stretch { first, groups: &totals.by_group(tile) });
        }
        totals.clear();
        outcome
    }
}

impl Escort<'_> {
    /// Takes the place of catching up: no worker may have gone past a turn that another has yet
    /// to take.
    pub fn close(&mut self, tile: &mut Tile, horizon: u64) -> Completion {
        let (mut first_left, mut latest) = (u64::MAX, 0);
        for worker in Context::WORKERS {
            let Thread { state, pc, ready, .. } = tile.processor.threads[worker.index()];
            let repeats = tile.processor.rows[(Row::REPEAT_COUNT, worker)] != 0;
            if state == ContextState::Running {
                latest = latest.max(ready);
                if ready < horizon && (repeats || !can_wait(tile, pc)) {
                    first_left = first_left.min(ready);
                }
            }
        }
        tile.processor.schedule(tile.cycle());
        // A worker's latest turn was a round or more before its next.
        self.obstacle = Some(first_left).filter(|&it| it.saturating_add(ROUND) <= latest);
        if self.obstacle.is_some() { Err(Halt::Fault) } else { Ok(()) }
    }
}

/// Whether the group is an exit that nobody can see until the last worker has left, so that it may
/// be taken after later turns of other workers.
fn can_wait(tile: &mut Tile, pc: u32) -> bool {
    let is_exit = |it: &[Instruction]| matches!(it, [only] if only.operation().is_exit());
    !tile.processor.is_running(Context::SUPERVISOR)
        && tile.fetch(pc).is_ok_and(|group| is_exit(&group.instructions))
}

impl Window<'_, '_> {
    /// As [`Window::travel`], but with a look at each group, and never past the horizon.
    #[cfg_attr(target_arch = "x86_64", target_feature(enable = "avx2,f16c,fma"))]
    #[inline(never)]
    pub(super) fn travel_escorted(
        &mut self,
        members: &[Context],
        position: Position,
        meeting: u32,
    ) -> Completion<bool> {
        let escort = self.escort.as_deref_mut().expect("the window has one");
        let latest = members.iter().map(|it| self.tile.processor.threads[it.index()].ready).max();
        let budget = (self.horizon - latest.unwrap_or(0)).div_ceil(ROUND);
        let (mut pc, body_end) = (position.pc(), position.body_end());
        let stop = body_end.filter(|&end| end > pc).map_or(meeting, |end| end.min(meeting));
        let (lead, is_ordered) = (members[0].index(), self.journal.is_ordered);
        let lanes = Lanes(members.iter().fold(0, |lanes, it| lanes | 1 << it.index()));
        let active = lanes.mask();
        let mut crew = Crew::new(self.journal, self.host, members);
        let mut convoy = Convoy::new(self.tile, &mut crew);
        let (mut tally, mut penalty, mut movable) = (Tally::default(), 0, true);

        loop {
            let (start, block) = (pc, self.blocks.at(convoy.tile, pc));
            tally.rounds += penalty;
            let mut prefix = block.prefix((stop - start) / 4);
            if u64::from(prefix.rounds) > budget - tally.rounds {
                let within = block.words_within(budget - tally.rounds);
                prefix = block.prefix(within.min(prefix.instructions.into()));
            }
            if prefix.groups == 0 || (body_end.is_some() && !prefix.is_repeatable) {
                // Arriving adds it.
                (tally.rounds, movable) = (tally.rounds - penalty, false);
                break;
            }
            let end = start + 4 * u32::from(prefix.instructions);
            convoy.enter(end, body_end);

            let ops = &block.ops[..prefix.ops.into()];
            let mut pass = Pass {
                screen: escort.screen.as_deref_mut().map(|it| it as _),
                counts: escort.totals.as_deref_mut().map_or(&mut [], |it| it.of(start, block)),
                obstacle: &mut escort.obstacle,
                lanes,
                start,
                rounds: tally.rounds,
                is_timed: is_ordered || block.reads_clock,
            };
            pass.run(&mut convoy, block, ops)?;
            tally.add(prefix);
            if body_end == Some(end) {
                self.statistics.repeat_passes += 1;
                convoy.end_pass();
            }
            let jumped = convoy.any(convoy.crew.taken);
            if let Some(count) = ops.last().and_then(|op| pass.counts.get_mut(usize::from(op.word)))
            {
                count.ends = count.ends.zip(active, u32::wrapping_sub);
                if jumped {
                    count_jumps(count, &mut convoy, active, end);
                }
            }
            pc = if jumped { convoy.crew.target.0[lead] } else { end };
            if jumped && !convoy.all_jump_to(pc) {
                self.statistics.divergences += 1;
                pc = end;
                break;
            }
            penalty = MISALIGNED_BUNDLE_ROUNDS
                * u64::from(jumped && convoy.tile.is_misaligned_bundle(pc));
            let same_loop = convoy.any(convoy.get(Row::REPEAT_COUNT)) == body_end.is_some();
            if pc >= stop || !same_loop || tally.rounds + penalty >= budget {
                break;
            }
        }

        self.statistics.one_by_one += convoy.crew.one_by_one;
        arrive(convoy, members, &tally, pc);
        Ok(movable)
    }
}

/// One pass of a convoy through a block.
struct Pass<'a> {
    screen: Option<&'a mut dyn Screen>,
    /// Empty if nothing is counted.
    counts: &'a mut [Count],
    obstacle: &'a mut Option<u64>,
    lanes: Lanes,
    start: u32,
    /// Those since the convoy set out, at the worst.
    rounds: u64,
    is_timed: bool,
}

impl Pass<'_> {
    /// Runs the first `ops` of `block`, as many at a time as the screen admits.
    #[inline(always)]
    fn run(&mut self, convoy: &mut Convoy, block: &Block, ops: &[ConvoyOp]) -> Completion {
        convoy.crew.journal.undo.reserve(ops.len());
        let mut done = 0;
        while let Some(op) = ops.get(done) {
            let joint = self.joint(convoy, op);
            let most = match self.counts {
                _ if self.is_timed => 1,
                [] => u8::MAX.into(),
                // Then all the rounds that are saved are the last group's.
                _ => u32::from(op.unsteady_word - op.word) + 1,
            };
            let words = match self.screen.as_mut().map_or(Ok(most), |it| it.admit(&joint)) {
                Ok(words) => words.min(most),
                Err(doubted) => return self.stop(convoy, op, doubted),
            };
            let end = ops.len().min(block.prefix(u32::from(op.word) + words).ops.into());
            let (admitted, saved) = (&ops[done..end], convoy.crew.rounds_saved);
            if self.is_timed {
                if convoy.run_timed(admitted, self.rounds).is_err() {
                    return self.stop(convoy, op, self.lanes);
                }
            } else if convoy.execute(admitted).is_err() {
                return self.stop(convoy, &ops[end - 1 - convoy.crew.left], self.lanes);
            }
            if let Some(Count { extra_rounds, .. }) =
                self.counts.get_mut(usize::from(ops[end - 1].word))
            {
                let change = saved.zip(convoy.crew.rounds_saved, u32::wrapping_sub);
                *extra_rounds = extra_rounds.plus(change);
            }
            done = end;
        }
        Ok(())
    }

    /// The group of `op`.
    #[inline(always)]
    fn joint<'a>(&self, convoy: &'a Convoy, op: &ConvoyOp) -> Joint<'a> {
        Joint {
            tile: convoy.tile,
            host: convoy.crew.host,
            pc: self.start + 4 * u32::from(op.word),
            members: self.lanes,
            rounds: self.rounds + u64::from(op.round),
            rounds_saved: &convoy.crew.rounds_saved,
        }
    }

    #[inline(always)]
    fn stop(&mut self, convoy: &Convoy, op: &ConvoyOp, doubted: Lanes) -> Completion {
        std::hint::cold_path();
        let joint = self.joint(convoy, op);
        *self.obstacle = doubted.iter().map(|lane| joint.cycle(lane)).min();
        Err(Halt::Fault)
    }
}

/// Counts the jumps of the group before `end`, which pays for a misaligned target too.
#[inline(always)]
fn count_jumps(count: &mut Count, convoy: &mut Convoy, active: Wide, end: u32) {
    let (taken, target) =
        (convoy.crew.taken.zip(active, |taken, active| taken & active), convoy.crew.target);
    count.jumps =
        count.jumps.plus(taken.zip(target, |taken, target| taken & u32::from(target != end)));
    if convoy.any(taken.zip(target, |taken, target| taken & target & 4)) {
        for lane in (0..WORKERS).filter(|&lane| taken.0[lane] != 0) {
            let is_misaligned = convoy.tile.is_misaligned_bundle(target.0[lane]);
            let penalty = MISALIGNED_BUNDLE_ROUNDS as u32 * u32::from(is_misaligned);
            count.extra_rounds.0[lane] = count.extra_rounds.0[lane].wrapping_add(penalty);
        }
    }
}
