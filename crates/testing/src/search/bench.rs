//! Runs instance after instance on one tile and one engine, and counts what that costs.

use std::{mem, ops::Range};

use ipusim_run::{
    Driver, Error, Finding, Loaded, Options, Progress, Report, RunState, Severity, Status,
};
use ipusim_tile::{Engine, Observer, Stop};

use super::trace::{Trace, Tracer};

/// What it costs to set up and judge a trial that does nothing, in watched instructions.
const OVERHEAD: u64 = 4000;
/// How many instructions the fast engine runs in the time of a watched one.
const FAST_RATIO: u64 = 30;
/// A swift trial is watched for this many instructions, which take in its choice of a path.
const SWIFT_WATCH: u64 = 4000;
/// After this many cycles only the ways that a run goes are traced, which convoys can count.
const TRACED_CYCLES: u64 = 16_000;
const MOST_WATCH: u64 = 4_000_000;

pub(crate) struct Bench {
    state: Option<Box<RunState>>,
    engine: Engine,
    progress: Progress,
    /// Whether a runaway is known already, so that the next need not be followed to the limit.
    pub(super) is_hasty: bool,
    /// `None` outside a search, where a run is watched to its end and leaves no trace.
    trial: Option<Tally>,
}

struct Tally {
    /// After this many instructions a run goes on unwatched.
    watch: u64,
    is_swift: bool,
    trace: Trace,
    runs: usize,
    work: u64,
}

/// One version's run.
pub(crate) struct Ran {
    /// Of the tile that did worst, or else was slowest.
    pub report: Report,
    /// The exception or the limit that stopped it.
    pub failure: Option<Finding>,
    /// Whether the sanitizers, if they were asked for, saw all of it.
    pub is_wholly_checked: bool,
    /// The bytes of each range that was asked for, tile after tile.
    pub contents: Vec<Vec<u8>>,
}

impl Ran {
    pub fn errors(&self) -> impl Iterator<Item = &Finding> {
        self.report.findings.iter().filter(|it| it.severity == Severity::Error)
    }
}

impl Bench {
    pub fn new(progress: Progress) -> Self {
        Self { state: None, engine: Engine::new(), progress, is_hasty: false, trial: None }
    }

    /// Starts on a trial with this much data.
    pub(super) fn begin(&mut self, bytes: usize, is_swift: bool) {
        let watch =
            if is_swift { SWIFT_WATCH } else { MOST_WATCH.min(200_000 + 100 * bytes as u64) };
        let work = OVERHEAD + bytes as u64 / 16;
        self.trial = Some(Tally { watch, is_swift, trace: Trace::default(), runs: 0, work });
    }

    /// The trace of the trial, and its cost.
    pub(super) fn end(&mut self) -> (Trace, u64) {
        self.trial.take().map(|it| (it.trace, it.work)).unwrap_or_default()
    }

    /// Runs each tile of a case, and reads `ranges` afterwards.
    pub fn run(
        &mut self,
        loaded: &Loaded,
        options: &Options,
        ranges: &[Range<u32>],
    ) -> Result<Ran, Error> {
        if loaded.is_chip() {
            return self.run_chip(loaded, options);
        }
        let mut whole = self.run_tile(loaded, 0, options, ranges)?;
        for id in 1..loaded.tiles() {
            let mut ran = self.run_tile(loaded, id, options, ranges)?;
            whole.contents.iter_mut().zip(ran.contents).for_each(|(all, more)| all.extend(more));
            if (ran.report.status, ran.report.cycles) > (whole.report.status, whole.report.cycles) {
                mem::swap(&mut ran.report, &mut whole.report);
            }
            whole.report.exit_status &= ran.report.exit_status;
            whole.report.hazards.extend(ran.report.hazards);
            whole.report.findings.extend(ran.report.findings);
            whole.failure = whole.failure.or(ran.failure);
            whole.is_wholly_checked &= ran.is_wholly_checked;
        }
        Ok(whole)
    }

    /// As [`run`](Self::run), on the fast engine alone and with no trace.
    pub fn glance(
        &mut self,
        loaded: &Loaded,
        options: &Options,
        ranges: &[Range<u32>],
    ) -> Result<Ran, Error> {
        let (mut options, trial) = (options.clone(), self.trial.take());
        (options.check, options.strict) = (false, false);
        let ran = self.run(loaded, &options, ranges);
        self.trial = trial.map(|it| Tally { work: it.work + OVERHEAD / 2, ..it });
        ran
    }

    /// Tiles that exchange data run together, and wholly checked. Each is then traced alone.
    fn run_chip(&mut self, loaded: &Loaded, options: &Options) -> Result<Ran, Error> {
        let mut options = options.clone();
        options.progress = self.progress.clone();
        let report = loaded.run(&options)?;
        let has_stopped = report.status > Status::Finding;
        if let Some(Tally { trace, runs, work, .. }) = self.trial.as_mut().filter(|_| !has_stopped)
        {
            // Coverage is of one program, which is the first tile's.
            for tile in &report.tiles {
                let (own, _) = loaded.select(tile.id, &options)?;
                if own.case.build == loaded.case.build {
                    let mut state = RunState::new(&own, 0, false)?;
                    let earlier = mem::take(&mut trace.visits);
                    let mut tracer = Tracer::new(trace, &own, *runs);
                    let driver = Driver { observer: Some(&mut tracer), ..Driver::default() };
                    state.run(&own, tile.cycles, driver)?;
                    trace.visits.merge(&earlier);
                }
            }
            (*runs, *work) = (*runs + 1, *work + 2 * report.instructions);
        }
        let failure = report.findings.last().filter(|_| has_stopped).cloned();
        Ok(Ran { report, failure, is_wholly_checked: true, contents: Vec::new() })
    }

    fn run_tile(
        &mut self,
        loaded: &Loaded,
        id: usize,
        options: &Options,
        ranges: &[Range<u32>],
    ) -> Result<Ran, Error> {
        let Self { state, engine, progress, is_hasty, trial } = self;
        let is_wanted = options.check || options.strict;
        let is_checked = is_wanted && trial.as_ref().is_none_or(|it| !it.is_swift);
        let state = match state {
            Some(state) => state.restart(loaded, id, is_checked).map(|()| state)?,
            none => none.insert(Box::new(RunState::new(loaded, id, is_checked)?)),
        };
        state.allow_skipping();
        let (mut limit, mut stop) = (loaded.cycle_limit(options), Stop::CycleLimit);
        let mut watched = None;
        if let Some(Tally { watch, trace, runs, work, .. }) = trial {
            let watch = if is_checked { *watch } else { SWIFT_WATCH };
            let mut tracer = (id == 0).then(|| Tracer::new(trace, loaded, *runs));
            if is_checked {
                let observer = tracer.as_mut().map(|it| it as &mut dyn Observer);
                let driver = Driver { engine: Some(engine), observer, progress: Some(progress) };
                stop = state.run(loaded, limit.min(TRACED_CYCLES), driver)?;
            }
            let mut until = 0;
            while stop == Stop::CycleLimit && until < limit && state.tile.instructions() < watch {
                until = limit.min(until + watch / 2);
                let observer = tracer.as_mut().map(|it| if is_checked { it.visits() } else { it });
                stop = state.run(
                    loaded,
                    until,
                    Driver { engine: Some(engine), observer, progress: Some(progress) },
                )?;
            }
            *runs += usize::from(id == 0);
            *work += state.tile.instructions();
            if stop == Stop::CycleLimit && until < limit {
                // This ends the checking, and keeps what it has found.
                watched = is_checked.then(|| state.report(loaded, &Stop::Observer, options));
                let is_lost = watched
                    .iter()
                    .flat_map(|it| &it.findings)
                    .any(|it| it.severity == Severity::Error);
                if *is_hasty || is_lost {
                    limit = limit.min(10 * until.max(400_000));
                }
            }
        }
        if stop == Stop::CycleLimit {
            let before = state.tile.instructions();
            stop = state.run(
                loaded,
                limit,
                Driver { engine: Some(engine), observer: None, progress: Some(progress) },
            )?;
            trial
                .iter_mut()
                .for_each(|it| it.work += (state.tile.instructions() - before) / FAST_RATIO);
        }
        let mut report = state.report(loaded, &stop, options);
        let failure = report.findings.last().filter(|_| stop != Stop::Finished).cloned();
        let is_wholly_checked = is_checked == is_wanted && watched.is_none();
        if let Some(watched) = watched {
            if watched.findings.iter().any(|it| it.severity == Severity::Error) {
                report.status = report.status.max(Status::Finding);
            }
            report.findings.splice(..0, watched.findings);
            report.hazards = watched.hazards;
        }
        let read =
            |it: &Range<u32>| state.tile.read(it.start, it.len()).unwrap_or_default().to_vec();
        Ok(Ran { report, failure, is_wholly_checked, contents: ranges.iter().map(read).collect() })
    }
}
