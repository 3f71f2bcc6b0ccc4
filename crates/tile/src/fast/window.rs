//! One speculative stretch of cycles: forming convoys, catching up, and undoing it all if need be.

use arrayvec::ArrayVec;
use ipusim_float::Host;
use ipusim_isa::{Caveats, WORKERS};

use super::{
    Statistics,
    block::{Blocks, MAX_CYCLES, Prefix},
    convoy::{Convoy, Crew},
    escort::Escort,
    journal::Journal,
};
use crate::{
    Context, ContextState, Tile,
    code::is_code_address,
    context::Thread,
    core::{Completion, Core, Halt},
    rows::Row,
    tile::Processor,
    timing::{MISALIGNED_BUNDLE_ROUNDS, ROUND},
};

type Workers = ArrayVec<Context, WORKERS>;

pub struct Window<'engine, 'observer> {
    pub tile: &'engine mut Tile,
    pub host: Host,
    pub blocks: &'engine mut Blocks,
    pub journal: &'engine mut Journal,
    pub statistics: &'engine mut Statistics,
    /// No worker starts a block at this cycle or later.
    pub horizon: u64,
    pub escort: Option<&'engine mut Escort<'observer>>,
}

pub enum WindowOutcome {
    Held {
        /// How many instructions convoys executed.
        gain: u64,
        /// Whether contexts shared a written word, in the right order.
        shared: bool,
    },
    /// Contexts shared a written word, and their order was not checked. The tile is as it was.
    Shared,
    /// The access at this cycle overtook one to the same word. The tile is as it was.
    Overtaken { at: u64 },
    /// No convoy could take a single step.
    Stuck,
    /// The tile is as it was. The convoys had come as far as this cycle.
    Undone { reached: u64 },
}

/// Workers can form a convoy when they agree in this. It orders them by PC.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Position(u64);

impl Position {
    /// That of a worker which no convoy can move.
    const STOPPED: Self = Self(u64::MAX);

    pub fn pc(self) -> u32 {
        (self.0 >> 32) as u32
    }

    /// The end of the `rpt` body, inside one.
    pub fn body_end(self) -> Option<u32> {
        Some(self.0 as u32).filter(|&end| end != 0)
    }
}

/// What each member of a convoy has executed.
#[derive(Default)]
pub struct Tally {
    groups: u64,
    instructions: u64,
    pub rounds: u64,
    caveats: Caveats,
}

impl Tally {
    #[inline(always)]
    pub fn add(&mut self, prefix: &Prefix) {
        self.groups += u64::from(prefix.groups);
        self.instructions += u64::from(prefix.instructions);
        self.rounds += u64::from(prefix.rounds);
        self.caveats |= prefix.caveats;
    }
}

impl Window<'_, '_> {
    #[allow(unsafe_code, unused_unsafe)]
    pub fn run(self) -> WindowOutcome {
        // SAFETY: `self.host` proves the processor features.
        unsafe { self.run_on_host() }
    }

    #[cfg_attr(target_arch = "x86_64", target_feature(enable = "avx2,f16c,fma"))]
    fn run_on_host(mut self) -> WindowOutcome {
        self.blocks.drop_stale(self.tile);
        let before = self.tile.processor.clone();
        let generation = self.tile.code.generation;
        if self.journal.is_ordered {
            self.journal.order.begin(before.cycle, self.horizon - before.cycle + 2 * MAX_CYCLES);
        }

        let driven = self.drive();
        self.tile.processor.rows.restore_supervisor(&before.rows);
        let in_convoys = self.tile.instructions() - before.instructions;
        if in_convoys == 0 && driven.is_ok() {
            return WindowOutcome::Stuck;
        }
        let threads = &self.tile.processor.threads;
        let frontier = threads[..WORKERS].iter().fold(before.cycle, |last, it| last.max(it.ready));
        let closed = driven.and_then(|()| match &mut self.escort {
            Some(escort) => escort.close(self.tile, self.horizon),
            None => self.catch_up(frontier, &before.weights),
        });
        let halted = closed.is_err();
        // A word among the code may have been fetched at the wrong time.
        let code = &mut self.tile.code;
        let code_changed = code.generation != generation || self.journal.wrote_below(code.end());
        let shared = self.journal.take_sharing(self.host, &mut self.tile.memory);
        let in_doubt = shared && !self.journal.is_ordered;
        let overtaker = self.journal.overtaker();
        if !(halted || in_doubt || overtaker.is_some() || code_changed) {
            self.journal.undo.keep();
            self.statistics.convoy_instructions += in_convoys;
            self.statistics.shared_in_order += u64::from(shared);
            return WindowOutcome::Held { gain: in_convoys, shared };
        }

        let Statistics { faults, races, .. } = self.statistics;
        *(if in_doubt || overtaker.is_some() { races } else { faults }) += 1;
        if code_changed {
            code.forget();
        }
        self.journal.undo.undo(&mut self.tile.memory);
        if self.tile.processor.weights != before.weights {
            self.tile.panels.forget();
        }
        self.tile.processor = before;
        match overtaker {
            Some(at) => WindowOutcome::Overtaken { at },
            None if in_doubt => WindowOutcome::Shared,
            None => WindowOutcome::Undone { reached: frontier },
        }
    }

    /// Takes the turns before `frontier` that no convoy took.
    fn catch_up(&mut self, frontier: u64, weights: &[[u32; 2]]) -> Completion {
        let tile = &mut *self.tile;
        tile.processor.schedule(tile.cycle());
        while let Some(context) = tile.processor.turn.filter(|_| tile.cycle() < frontier) {
            let (cycle, issued) = (tile.cycle(), tile.issue(context));
            for access in &tile.effects.accesses {
                self.journal.record(context, access, cycle, &tile.memory);
            }
            // The convoys have already used the weights as they were.
            if issued.is_err()
                || (context == Context::SUPERVISOR && tile.processor.weights != weights)
            {
                return Err(Halt::Fault);
            }
        }
        Ok(())
    }

    /// Moves every worker as far as convoys can take it.
    #[cfg_attr(target_arch = "x86_64", target_feature(enable = "avx2,f16c,fma"))]
    fn drive(&mut self) -> Completion {
        let mut positions = Context::WORKERS.map(|worker| self.position(worker));
        loop {
            let start = positions.into_iter().fold(Position::STOPPED, Position::min);
            if start == Position::STOPPED {
                return Ok(());
            }
            let (mut members, mut meeting) = (Workers::new(), u32::MAX);
            for (worker, position) in Context::WORKERS.into_iter().zip(positions) {
                if position == start {
                    members.push(worker);
                } else if position.pc() > start.pc() {
                    meeting = meeting.min(position.pc());
                }
            }
            let movable = match self.escort {
                Some(_) => self.travel_escorted(&members, start, meeting)?,
                None if self.journal.is_ordered => self.travel::<true>(&members, start, meeting)?,
                None => self.travel::<false>(&members, start, meeting)?,
            };
            for &member in &members {
                positions[member.index()] =
                    if movable { self.position(member) } else { Position::STOPPED };
            }
        }
    }

    #[inline(always)]
    fn position(&self, worker: Context) -> Position {
        let Processor { threads, rows, .. } = &self.tile.processor;
        let Thread { state, pc, ready, .. } = threads[worker.index()];
        if state != ContextState::Running || ready >= self.horizon || !is_code_address(pc) {
            return Position::STOPPED;
        }
        let repeats = rows[(Row::REPEAT_COUNT, worker)] != 0;
        let body_end = if repeats { rows[(Row::REPEAT_END, worker)] } else { 0 };
        Position(u64::from(pc) << 32 | u64::from(body_end))
    }

    /// Runs one convoy until it splits, reaches the workers waiting at `meeting`, enters or leaves
    /// a `rpt`, or runs out of time. Tells whether its members can go any further.
    ///
    /// # The idea
    ///
    /// The members execute the same groups, so one PC and one [`Tally`] stand for them all, and
    /// their own PCs and clocks are left alone until [`arrive`]. The convoy goes a block at a time.
    /// A block is cut short at `stop`, which is the meeting point or the end of the `rpt` body, so
    /// nothing needs testing between two instructions. After each block, the lead's branch gives the
    /// next PC, and the journey ends if any member disagrees.
    ///
    /// # A worked case
    ///
    /// A loop from 0x100 ends in a `brnzdec` at 0x110. Workers 0 to 3 have three passes to make, and
    /// workers 4 and 5 have two.
    ///
    /// 1. All six go round twice. The second `brnzdec` splits them: `arrive` puts workers 0 to 3 at
    ///    0x100 and the others at 0x114.
    /// 2. The lowest PC goes first, so workers 0 to 3 travel with `meeting` at 0x114. They make
    ///    their last pass and stop there.
    /// 3. All six go on as one convoy. The clocks of the first four are a pass later.
    ///
    /// # Limits
    ///
    /// - The budget is that of the member with the latest clock, and is tested between blocks, so a
    ///   convoy may pass the horizon by a block. Where order is checked, blocks are cut to fit.
    /// - Only the nearest workers ahead are looked for. A jump over `meeting` ends the journey too,
    ///   and then it is they who catch up.
    /// - A fault leaves clocks and registers half updated. [`Window::run`] undoes the whole window.
    #[cfg_attr(target_arch = "x86_64", target_feature(enable = "avx2,f16c,fma"))]
    #[inline(never)]
    fn travel<const IS_ORDERED: bool>(
        &mut self,
        members: &[Context],
        position: Position,
        meeting: u32,
    ) -> Completion<bool> {
        let latest = members.iter().map(|it| self.tile.processor.threads[it.index()].ready).max();
        let budget = (self.horizon - latest.unwrap_or(0)).div_ceil(ROUND);
        let (mut pc, body_end) = (position.pc(), position.body_end());
        let stop = body_end.filter(|&end| end > pc).map_or(meeting, |end| end.min(meeting));
        let lead = members[0].index();
        let mut crew = Crew::new(self.journal, self.host, members);
        let mut convoy = Convoy::new(self.tile, &mut crew);
        let (mut tally, mut jumped, mut movable) = (Tally::default(), false, true);

        'travel: loop {
            let (start, block) = (pc, self.blocks.at(convoy.tile, pc));
            let mut words = (stop - start) / 4;
            if IS_ORDERED {
                words = words.min(block.words_within(budget - tally.rounds));
            }
            let prefix = block.prefix(words);
            if prefix.groups == 0 || (body_end.is_some() && !prefix.is_repeatable) {
                movable = false;
                break;
            }
            let (ops, end) =
                (&block.ops[..prefix.ops.into()], start + 4 * u32::from(prefix.instructions));
            convoy.enter(end, body_end);
            self.statistics.latched_bundles += u64::from(prefix.ops - prefix.instructions);

            // A loop of one block goes round here, with nothing to look up.
            while pc == start {
                tally.rounds +=
                    MISALIGNED_BUNDLE_ROUNDS * u64::from(jumped && block.is_misaligned_bundle);
                if IS_ORDERED || block.reads_clock {
                    convoy.run_timed(ops, tally.rounds)?;
                } else {
                    convoy.run(ops)?;
                }
                tally.add(prefix);
                if body_end == Some(end) {
                    self.statistics.repeat_passes += 1;
                    convoy.end_pass();
                }
                jumped = convoy.any(convoy.crew.taken);
                pc = if jumped { convoy.crew.target.0[lead] } else { end };
                if jumped && !convoy.all_jump_to(pc) {
                    self.statistics.divergences += 1;
                    pc = end;
                    break 'travel;
                }
                let same_loop = convoy.any(convoy.get(Row::REPEAT_COUNT)) == body_end.is_some();
                if pc >= stop || !same_loop || tally.rounds >= budget {
                    self.statistics.reunions += u64::from(pc == meeting);
                    break 'travel;
                }
                if IS_ORDERED {
                    break;
                }
            }
        }

        self.statistics.one_by_one += convoy.crew.one_by_one;
        arrive(convoy, members, &tally, pc);
        Ok(movable)
    }
}

/// Gives each member its own PC and clock again. Those that did not just branch are at `pc`.
#[inline(always)]
pub fn arrive(convoy: Convoy, members: &[Context], tally: &Tally, pc: u32) {
    let Convoy { tile, crew: Crew { taken, target, rounds_saved, .. }, .. } = convoy;
    for lane in members.iter().map(|member| member.index()) {
        let jumped = taken.0[lane] != 0;
        let pc = if jumped { target.0[lane] } else { pc };
        let penalty = MISALIGNED_BUNDLE_ROUNDS * u64::from(jumped && tile.is_misaligned_bundle(pc));
        let thread = &mut tile.processor.threads[lane];
        thread.pc = pc;
        thread.groups += tally.groups;
        thread.ready += (tally.rounds + penalty - u64::from(rounds_saved.0[lane])) * ROUND;
        tile.processor.instructions += tally.instructions;
    }
    tile.processor.caveats |= tally.caveats;
}
