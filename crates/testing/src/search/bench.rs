//! Runs instance after instance on the same tiles and engines, and counts what that costs.

use std::{mem, ops::Range};

use ipusim_run::{
    Driver, Error, Finding, Loaded, Options, Progress, Report, RunState, Severity, Status,
};
use ipusim_tile::{Engine, Observer, Stop};

use super::{
    Trial,
    trace::{Trace, Tracer},
};
use crate::coverage::Visits;

/// What it costs to set up and judge a trial that does nothing. Work is counted in traced instructions.
const OVERHEAD: u64 = 4000;
/// About how many instructions the fast engine runs in the time of a traced one, checked and not.
const CHECKED_RATIO: u64 = 2;
const FAST_RATIO: u64 = 30;
/// Comparisons are traced for this many instructions, which take in a large run's choice of a path.
const TRACED: u64 = 60_000;
const SWIFTLY_TRACED: u64 = 4000;
/// After this many the sanitizers are taken off, since the run may never end.
const MOST_CHECKED: u64 = 4_000_000;

pub(crate) struct Bench {
    /// A tile and an engine for each of two versions, so that both keep their decoded code.
    seats: [(Option<Box<RunState>>, Engine); 2],
    progress: Progress,
    /// Whether a runaway is known already, so that the next need not be followed to the limit.
    pub(super) is_hasty: bool,
    /// `None` outside a search, where a run is watched to its end and leaves no trace.
    trial: Option<Tally>,
}

struct Tally {
    /// How many instructions of each run are traced, and how many checked.
    traced: u64,
    checked: u64,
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
        Self { seats: Default::default(), progress, is_hasty: false, trial: None }
    }

    /// Starts on a trial with this much data.
    pub(super) fn begin(&mut self, trial: &Trial, bytes: usize) {
        let (traced, checked) = match trial.is_swift {
            true => (SWIFTLY_TRACED, 0),
            false => (TRACED, MOST_CHECKED.min(200_000 + 100 * bytes as u64)),
        };
        let (traced, work) =
            (if trial.is_untraced { 0 } else { traced }, OVERHEAD + bytes as u64 / 16);
        self.trial = Some(Tally { traced, checked, trace: Trace::default(), runs: 0, work });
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
        }
        Ok(whole)
    }

    /// As [`run`](Self::run), but with none of a trial's shortcuts, and leaving no trace.
    pub fn run_aside(
        &mut self,
        loaded: &Loaded,
        options: &Options,
        ranges: &[Range<u32>],
    ) -> Result<Ran, Error> {
        let trial = self.trial.take();
        let ran = self.run(loaded, options, ranges)?;
        let work = OVERHEAD / 2 + ran.report.instructions / ratio(options.check || options.strict);
        self.trial = trial.map(|it| Tally { work: it.work + work, ..it });
        Ok(ran)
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
                    let earlier = mem::replace(&mut trace.visits, Visits::new(own.linked()));
                    let mut tracer = Tracer::new(trace, &own, *runs);
                    let driver = Driver { observer: Some(&mut tracer), ..Driver::default() };
                    state.run(&own, tile.cycles, driver)?;
                    trace.visits.merge(&earlier);
                }
            }
            (*runs, *work) = (*runs + 1, *work + 2 * report.instructions);
        }
        let failure = report.findings.last().filter(|_| has_stopped).cloned();
        Ok(Ran { report, failure, contents: Vec::new() })
    }

    fn run_tile(
        &mut self,
        loaded: &Loaded,
        id: usize,
        options: &Options,
        ranges: &[Range<u32>],
    ) -> Result<Ran, Error> {
        let Self { seats, progress, is_hasty, trial } = self;
        let version = trial.as_ref().map_or(0, |it| it.runs - usize::from(id > 0));
        let (state, engine) = &mut seats[version % 2];
        let is_checked =
            (options.check || options.strict) && trial.as_ref().is_none_or(|it| it.checked > 0);
        let state = match state {
            Some(state) => state.restart(loaded, id, is_checked).map(|()| state)?,
            none => none.insert(Box::new(RunState::new(loaded, id, is_checked)?)),
        };
        state.allow_skipping();
        let mut run = Run { state, loaded, engine, progress, limit: loaded.cycle_limit(options) };
        let mut watched = None;
        let stop = match trial {
            None => run.finish()?,
            Some(Tally { traced, checked, trace, runs, work }) => {
                if id == 0 {
                    (trace.visits, *runs) = (Visits::new(loaded.linked()), *runs + 1);
                }
                let mut stop = None;
                if id == 0 && *traced > 0 {
                    stop = run.advance(*traced, &mut Tracer::new(trace, loaded, *runs))?;
                }
                let slowly = run.state.tile.instructions();
                if stop.is_none() {
                    stop = run.advance(*checked, &mut trace.visits)?;
                }
                let quickly = run.state.tile.instructions();
                if stop.is_none() {
                    // This ends the checking, and keeps what it has found.
                    watched =
                        is_checked.then(|| run.state.report(loaded, &Stop::Observer, options));
                    if *is_hasty || watched.as_ref().is_some_and(has_error) {
                        run.limit = run.limit.min(10 * run.state.cycles().max(400_000));
                    }
                }
                let stop = stop.map_or_else(|| run.finish(), Ok)?;
                let rest = run.state.tile.instructions() - quickly;
                *work += slowly + (quickly - slowly) / ratio(is_checked) + rest / FAST_RATIO;
                stop
            }
        };
        let mut report = state.report(loaded, &stop, options);
        let failure = report.findings.last().filter(|_| stop != Stop::Finished).cloned();
        if let Some(watched) = watched {
            if has_error(&watched) {
                report.status = report.status.max(Status::Finding);
            }
            report.findings.splice(..0, watched.findings);
            report.hazards = watched.hazards;
        }
        let read =
            |it: &Range<u32>| state.tile.read(it.start, it.len()).unwrap_or_default().to_vec();
        Ok(Ran { report, failure, contents: ranges.iter().map(read).collect() })
    }
}

/// `options` without the sanitizers.
pub(crate) fn unchecked(options: &Options) -> Options {
    let mut options = options.clone();
    (options.check, options.strict) = (false, false);
    options
}

fn ratio(is_checked: bool) -> u64 {
    if is_checked { CHECKED_RATIO } else { FAST_RATIO }
}

fn has_error(report: &Report) -> bool {
    report.findings.iter().any(|it| it.severity == Severity::Error)
}

/// One tile, under way.
struct Run<'a> {
    state: &'a mut RunState,
    loaded: &'a Loaded,
    engine: &'a mut Engine,
    progress: &'a Progress,
    limit: u64,
}

impl Run<'_> {
    fn until(&mut self, cycle: u64, observer: Option<&mut dyn Observer>) -> Result<Stop, Error> {
        let (engine, progress) = (Some(&mut *self.engine), Some(self.progress));
        let observer = observer.map(|it| it as _);
        self.state.run(self.loaded, cycle, Driver { engine, observer, progress })
    }

    fn finish(&mut self) -> Result<Stop, Error> {
        self.until(self.limit, None)
    }

    /// Goes on to about this many instructions in all. `None` if the run can go further.
    fn advance(
        &mut self,
        instructions: u64,
        observer: &mut dyn Observer,
    ) -> Result<Option<Stop>, Error> {
        let mut cycle = self.state.cycles();
        while self.state.tile.instructions() < instructions {
            cycle = self.limit.min(cycle + instructions / 2);
            match self.until(cycle, Some(observer))? {
                Stop::CycleLimit if cycle < self.limit => {}
                stop => return Ok(Some(stop)),
            }
        }
        Ok(None)
    }
}
