//! A run that can stop and go on: one tile, its sanitizer, and how far through the calls it is.
//! Commands, the debugger and the public [`Machine`](crate::Machine) all drive this.

use std::{ops::ControlFlow, sync::Arc};

use ipusim_isa::{Instruction, WORKERS};
use ipusim_tile::{Context, Engine, Observer, Retired, Screen, Sight, Stop, Stretch, Tile, Turn};

use crate::{
    Call, Error, Finding, IssueGroups, Progress, Sanitizer, StepOutcome,
    exchange::Replay,
    load::Loaded,
    report::Judged,
    runtime::{CallWatch, Need, Watcher},
};

/// How often a run looks whether it has been cancelled: a few times a second at the slowest.
const SLICE_CYCLES: u64 = 1 << 22;

/// A clone is a snapshot. Its methods take the [`Loaded`] that it was made from.
#[derive(Clone)]
pub struct RunState {
    pub tile: Tile,
    pub sanitizer: Option<Sanitizer>,
    /// The tile's number.
    pub id: usize,
    pub(crate) calls: CallLog,
    /// The sanitizer of an earlier run, until there is another to succeed it.
    retired: Option<Box<Sanitizer>>,
}

/// What is running, and what came of the calls before it.
#[derive(Clone, Default)]
pub(crate) struct CallLog {
    /// The latest call to start.
    pub current: Option<Arc<Call>>,
    /// The tile's counters at its start, until it has finished.
    began: Option<Counts>,
    /// How many of the case's calls have started.
    started: usize,
    pub finished: Vec<(Arc<Call>, Counts)>,
    /// Of the steps' expectations.
    pub judged: Judged,
    /// Those that have been [collected](RunState::collect_findings).
    pub findings: Vec<Finding>,
    /// Whether a call that has finished had a false exit status.
    has_dissent: bool,
    pub watch: CallWatch,
    /// What other tiles do to this one, if it is one of `[[tiles]]` that is run alone.
    pub replay: Option<Replay>,
    /// A limit that would bring a fresh run to where this one is.
    reached: u64,
    /// Whether this is the second time through, with no skipping.
    is_second_look: bool,
}

/// Cycles, instructions, and the issue groups of each context.
#[derive(Clone, Copy, Default)]
pub(crate) struct Counts([u64; 2 + Context::COUNT]);

impl Counts {
    fn of(tile: &Tile) -> Self {
        let mut counts = [tile.cycle(); 2 + Context::COUNT];
        counts[1] = tile.instructions();
        Context::ALL.into_iter().for_each(|it| counts[2 + it.index()] = tile.issue_groups(it));
        Self(counts)
    }

    fn zip(self, other: Self, combine: fn(u64, u64) -> u64) -> Self {
        Self(std::array::from_fn(|index| combine(self.0[index], other.0[index])))
    }

    pub fn cycles(self) -> u64 {
        self.0[0]
    }

    pub fn instructions(self) -> u64 {
        self.0[1]
    }

    pub fn issue_groups(self) -> IssueGroups {
        IssueGroups {
            supervisor: self.0[2 + WORKERS],
            workers: std::array::from_fn(|it| self.0[2 + it]),
        }
    }
}

/// What executes a stretch of a run. Without an engine it is the exact one.
#[derive(Default)]
pub struct Driver<'a> {
    pub engine: Option<&'a mut Engine>,
    pub observer: Option<&'a mut dyn Observer>,
    pub progress: Option<&'a Progress>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Skipping {
    None,
    Held,
    InVain,
}

impl RunState {
    /// Tile number `id`, at the entry of the first call. `check` turns the sanitizers on.
    pub fn new(loaded: &Loaded, id: usize, check: bool) -> Result<Self, Error> {
        let (tile, calls) = (loaded.tile(id)?, CallLog::default());
        let mut state = Self { tile, sanitizer: None, id, calls, retired: None };
        state.begin(loaded, check)?;
        Ok(state)
    }

    /// As [`new`](Self::new), reusing the tile's memory.
    pub fn restart(&mut self, loaded: &Loaded, id: usize, check: bool) -> Result<(), Error> {
        loaded.reset(&mut self.tile, id)?;
        (self.id, self.calls) = (id, CallLog::default());
        self.begin(loaded, check)
    }

    /// Lets convoys pass the sanitizers by, which then may need the run [again](Self::look_again).
    /// So it must be at its start, and the host must change nothing in it.
    pub fn allow_skipping(&mut self) {
        let alone = self.sanitizer.iter_mut().filter(|_| self.calls.replay.is_none());
        alone.for_each(|it| it.checker.allow_skipping());
    }

    /// Whether convoys have passed the sanitizers by, and whether that was in vain.
    pub fn skipping(&self) -> Skipping {
        match self.sanitizer.as_ref().is_some_and(|it| it.checker.has_skipped()) {
            _ if self.calls.is_second_look => Skipping::InVain,
            true => Skipping::Held,
            false => Skipping::None,
        }
    }

    /// Starts afresh, and comes back to where it was with the sanitizers on every turn.
    pub(crate) fn look_again(
        &mut self,
        loaded: &Loaded,
        progress: Option<&Progress>,
    ) -> Result<Stop, Error> {
        let _span = tracing::debug_span!("second look").entered();
        let reached = self.calls.reached;
        self.restart(loaded, self.id, true)?;
        self.calls.is_second_look = true;
        self.run(loaded, reached, Driver { progress, ..Driver::default() })
    }

    /// A snapshot without the sanitizer.
    pub(crate) fn unwatched(&self) -> Self {
        let (tile, calls) = (self.tile.clone(), self.calls.clone());
        Self { tile, sanitizer: None, id: self.id, calls, retired: None }
    }

    /// Goes back to a snapshot, reusing the tile's memory.
    pub fn restore(&mut self, snapshot: &Self) {
        self.tile.clone_from(&snapshot.tile);
        self.sanitizer.clone_from(&snapshot.sanitizer);
        (self.id, self.calls) = (snapshot.id, snapshot.calls.clone());
    }

    /// The loader has entered the first call already.
    fn begin(&mut self, loaded: &Loaded, check: bool) -> Result<(), Error> {
        let earlier = self.sanitizer.take();
        self.retire(earlier);
        if check {
            let sanitizer = self.sanitizer.insert(Sanitizer::new(loaded, &self.tile));
            self.retired.take().into_iter().for_each(|it| sanitizer.checker.succeed(it.checker));
        }
        self.calls.current = loaded.calls.first().cloned();
        self.calls.began = self.calls.current.as_ref().map(|_| Counts::default());
        self.calls.started = 1;
        let history = loaded.seat.as_ref().map(|seat| seat.history(check)).transpose()?;
        self.calls.replay = history.map(|it| Replay::new(it, &mut self.tile));
        Ok(())
    }

    pub(crate) fn retire(&mut self, sanitizer: Option<Sanitizer>) {
        self.retired = sanitizer.map(Box::new).or(self.retired.take());
    }

    pub(crate) fn has_calls_left(&self, loaded: &Loaded) -> bool {
        self.calls.started < loaded.calls.len()
    }

    /// The call that is running, or else the last that ran.
    pub fn call(&self) -> Option<&Call> {
        self.calls.current.as_deref()
    }

    /// Starts a call that is not the case's, in place of whatever is running. A report is then
    /// about that call alone.
    pub(crate) fn start_alone(&mut self, loaded: &Loaded, call: Call) {
        let current = self.calls.current.take();
        self.calls = CallLog { current, started: usize::MAX, ..CallLog::default() };
        self.sanitizer.iter_mut().for_each(Sanitizer::forget_findings);
        self.start(loaded, Arc::new(call));
    }

    fn start(&mut self, loaded: &Loaded, call: Arc<Call>) {
        self.tile.rest();
        let earlier = self.calls.current.iter().flat_map(|earlier| &earlier.csr);
        let given_up = earlier.filter(|(index, _)| {
            ![ipusim_isa::csr::TILE_ID, ipusim_isa::csr::INCOMING_MUX].contains(index)
        });
        given_up.for_each(|&(index, _)| _ = self.tile.set_csr(Context::SUPERVISOR, index, 0));
        self.calls.began = Some(Counts::of(&self.tile));
        let id = self.tile.csr(Context::SUPERVISOR, ipusim_isa::csr::TILE_ID);
        call.enter(&loaded.map, &mut self.tile);
        if let Some(id) = id.filter(|_| self.id != 0) {
            self.tile.set_csr(Context::SUPERVISOR, ipusim_isa::csr::TILE_ID, id);
        }
        self.sanitizer.iter_mut().for_each(|it| it.begin_call(&self.tile, &call));
        self.calls.current = Some(call);
    }

    /// Closes the call that has just finished, and starts the next. Says whether there was one.
    fn go_on(&mut self, loaded: &Loaded) -> bool {
        if let (Some(began), Some(call)) = (self.calls.began.take(), &self.calls.current) {
            self.calls.has_dissent |= !has_consensus(&self.tile);
            let expected = call.expect.iter().map(|(expectation, range)| (expectation, range));
            let sanitizer = self.sanitizer.as_mut().map(|it| (it, &**call));
            self.calls.judged.add(&self.tile, self.id, expected, sanitizer);
            self.calls
                .finished
                .push((Arc::clone(call), Counts::of(&self.tile).zip(began, u64::wrapping_sub)));
        }
        let Some(next) = loaded.calls.get(self.calls.started) else { return false };
        self.calls.started += 1;
        self.start(loaded, Arc::clone(next));
        true
    }

    /// Each call so far with what it took, the one that is running last.
    pub(crate) fn counts_by_call(&self) -> impl Iterator<Item = (&Call, Counts)> {
        let so_far = self.calls.began.map(|it| Counts::of(&self.tile).zip(it, u64::wrapping_sub));
        self.calls
            .finished
            .iter()
            .map(|(call, counts)| (&**call, *counts))
            .chain(self.call().zip(so_far))
    }

    /// Each call starts on a fresh round of the issue slots, so that it takes as long as it would
    /// alone. The wait for that is in no count.
    pub(crate) fn counts(&self) -> Counts {
        self.counts_by_call().fold(Counts::default(), |sum, (_, it)| sum.zip(it, u64::wrapping_add))
    }

    pub(crate) fn steps(&self) -> Vec<StepOutcome> {
        let outcome = |(call, counts): (&Call, Counts)| StepOutcome {
            entry: call.name.clone(),
            cycles: counts.cycles(),
            issue_groups: counts.issue_groups(),
        };
        self.counts_by_call().map(outcome).collect()
    }

    pub(crate) fn exit_status(&self) -> bool {
        !self.calls.has_dissent && has_consensus(&self.tile)
    }

    /// The cycles that the calls have taken so far.
    pub fn cycles(&self) -> u64 {
        self.counts().cycles()
    }

    /// Runs call after call, until the last has finished or they have taken `limit` cycles.
    pub fn run(&mut self, loaded: &Loaded, limit: u64, mut driver: Driver) -> Result<Stop, Error> {
        loop {
            if driver.progress.is_some_and(Progress::is_cancelled) {
                return Err(Error::new("the run was cancelled"));
            }
            let between_calls = self.tile.cycle() - self.cycles();
            let end = limit.saturating_add(between_calls);
            let due = self.calls.replay.as_ref().map_or(u64::MAX, Replay::next_due);
            let mut until = end.min(self.tile.cycle() + SLICE_CYCLES).min(due);
            let tile = &mut self.tile;
            let is_fast =
                driver.engine.is_some() && driver.observer.is_none() && self.sanitizer.is_none();
            let is_watched =
                loaded.watch == Need::Always || loaded.watch == Need::ForBacktraces && !is_fast;
            let stop =
                match (&mut self.sanitizer, &mut driver.observer, driver.engine.as_deref_mut()) {
                    (sanitizer, other, _) if is_watched => {
                        let (watch, program) = (&mut self.calls.watch, loaded.linked());
                        let (sanitizer, other) =
                            (sanitizer.as_mut(), other.as_deref_mut().map(|it| it as _));
                        tile.run_observed(until, &mut Watcher { watch, program, sanitizer, other })
                    }
                    (Some(sanitizer), Some(other), engine) => {
                        observe(tile, until, engine, &mut Both(sanitizer, *other))
                    }
                    (Some(sanitizer), None, engine) => observe(tile, until, engine, sanitizer),
                    (None, Some(observer), engine) => observe(tile, until, engine, *observer),
                    (None, None, Some(engine)) => engine.run(tile, until),
                    (None, None, None) => tile.run_exact(until),
                };
            self.catch_up(loaded);
            if stop == Stop::Observer || stop == Stop::CycleLimit && self.tile.upcoming().is_some()
            {
                until = until.min(self.tile.cycle());
            }
            self.calls.reached = until.saturating_sub(between_calls);
            if stop == Stop::CycleLimit
                && self.sanitizer.as_ref().is_some_and(|it| it.checker.needs_second_look())
            {
                self.look_again(loaded, driver.progress)?;
            }
            match stop {
                Stop::CycleLimit if until < end => {}
                // The last instruction issued in time, but ended too late.
                Stop::Finished if self.tile.cycle() > end => return Ok(Stop::CycleLimit),
                Stop::Finished if self.go_on(loaded) => {}
                Stop::Fault(ref fault) if self.serve(loaded, fault) => {}
                stop => return Ok(stop),
            }
        }
    }

    /// Takes the upcoming turn, and gives `None` if the run can go on. If that ends a call, the next
    /// is then at its entry.
    pub fn step(&mut self, loaded: &Loaded, observer: &mut dyn Observer) -> Option<Stop> {
        let stop = match &mut self.sanitizer {
            sanitizer if loaded.watch != Need::Never => {
                let (watch, program) = (&mut self.calls.watch, loaded.linked());
                let (sanitizer, other) = (sanitizer.as_mut(), Some(&mut *observer as _));
                self.tile.step_observed(&mut Watcher { watch, program, sanitizer, other })
            }
            Some(sanitizer) => self.tile.step_observed(&mut Both(sanitizer, observer)),
            None => self.tile.step_observed(observer),
        };
        if matches!(&stop, Some(Stop::Fault(fault)) if self.serve(loaded, fault)) {
            return self.step(loaded, observer);
        }
        self.catch_up(loaded);
        let has_ended = stop.is_none() && self.tile.upcoming().is_none() && !self.go_on(loaded);
        stop.or(has_ended.then_some(Stop::Finished))
    }

    /// Adds to [`findings`](Self::findings) what the sanitizers have found since it was last called.
    pub fn collect_findings(&mut self, loaded: &Loaded) {
        if let Some(sanitizer) = self.sanitizer.as_mut().filter(|it| it.has_untaken()) {
            self.calls.findings.extend(sanitizer.take_findings(loaded));
        }
    }

    pub fn findings(&self) -> &[Finding] {
        &self.calls.findings
    }
}

fn observe(
    tile: &mut Tile,
    until: u64,
    engine: Option<&mut Engine>,
    observer: &mut dyn Observer,
) -> Stop {
    match engine {
        Some(engine) => engine.run_observed(tile, until, observer),
        None => tile.run_observed(until, observer),
    }
}

/// `$SSR.LC`, which an exit with a false status clears.
fn has_consensus(tile: &Tile) -> bool {
    tile.csr(Context::SUPERVISOR, ipusim_isa::csr::SSR).is_some_and(|it| it & 1 == 1)
}

/// Two observers as one.
struct Both<'a>(&'a mut dyn Observer, &'a mut dyn Observer);

impl Observer for Both<'_> {
    fn before(&mut self, tile: &Tile, turn: &Turn, group: &[Instruction]) -> ControlFlow<()> {
        self.0.before(tile, turn, group)?;
        self.1.before(tile, turn, group)
    }

    fn after(&mut self, tile: &Tile, retired: &Retired) -> ControlFlow<()> {
        self.0.after(tile, retired)?;
        self.1.after(tile, retired)
    }

    fn sight(&self) -> Sight {
        self.0.sight().min(self.1.sight())
    }

    /// Only the sanitizer has one.
    fn screen(&mut self) -> Option<&mut dyn Screen> {
        self.0.screen()
    }

    fn stretch(&mut self, stretch: &Stretch) {
        self.1.stretch(stretch);
    }
}
