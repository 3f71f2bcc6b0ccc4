//! Runs a loaded case, on one tile or on many.

use std::{
    cell::Cell,
    sync::{
        Arc,
        atomic::{AtomicBool, AtomicUsize, Ordering},
    },
    time::Instant,
};

use ipusim_tile::{Engine, Observer, Stop};

use crate::{
    Driver, Error, Report, RunState, chip, load::Loaded, report::blame, runtime::Need,
    sanitize::Witnesses,
};

/// How to run. None of it changes what a finished program computes, or its cycles.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Options {
    /// When to give up; it also replaces the case's `max_cycles`. By default 100 million, or some
    /// way past the case's budget.
    pub max_cycles: Option<u64>,
    /// Run the sanitizers too.
    pub check: bool,
    /// As `check`, and a hazard fails the run too.
    pub strict: bool,
    /// Use the plain round-robin engine instead of the fast one.
    pub exact: bool,
    /// How many times to run from the same start, for timing.
    pub repeat: u64,
    /// How many tiles to run on. By default as many as the case has `per_tile` data for, or one.
    pub tiles: Option<usize>,
    /// How many threads to run tiles on. By default one for each core.
    pub jobs: Option<usize>,
    /// Lets another thread watch and cancel the run.
    pub progress: Progress,
}

impl Options {
    const DEFAULT_MAX_CYCLES: u64 = 100_000_000;

    pub(crate) fn is_checked(&self) -> bool {
        self.check || self.strict
    }

    /// A run goes on past its budget, to say by how much and to compare its outputs.
    pub(crate) fn cycle_limit(&self, budget: Option<u64>) -> u64 {
        let grace =
            |budget: u64| budget.saturating_mul(9).clamp(1_000_000, Self::DEFAULT_MAX_CYCLES);
        let patient = budget.map(|budget| budget.saturating_add(grace(budget)));
        self.max_cycles.or(patient).unwrap_or(Self::DEFAULT_MAX_CYCLES)
    }
}

impl Default for Options {
    fn default() -> Self {
        Self {
            max_cycles: None,
            check: false,
            strict: false,
            exact: false,
            repeat: 1,
            tiles: None,
            jobs: None,
            progress: Progress::default(),
        }
    }
}

/// A handle on a run. Clones refer to the same state.
#[derive(Clone, Debug, Default)]
pub struct Progress(Arc<ProgressState>);

#[derive(Debug, Default)]
struct ProgressState {
    cancelled: AtomicBool,
    tiles: AtomicUsize,
}

impl Progress {
    /// Makes every run that has this handle end soon, with an error.
    pub fn cancel(&self) {
        self.0.cancelled.store(true, Ordering::Relaxed);
    }

    /// Whether [`cancel`](Self::cancel) has been called.
    pub fn is_cancelled(&self) -> bool {
        self.0.cancelled.load(Ordering::Relaxed)
    }

    /// How many tiles have been run with this handle.
    pub fn finished_tiles(&self) -> usize {
        self.0.tiles.load(Ordering::Relaxed)
    }
}

/// Lets runs with this handle go on again.
pub fn uncancel(progress: &Progress) {
    progress.0.cancelled.store(false, Ordering::Relaxed);
}

/// A tile to restart, if one has run, and the engine.
type Parts = Box<(Option<RunState>, Engine)>;

thread_local! {
    /// What this thread's last run used. Making them afresh is much of the cost of a short run.
    static SPARE: Cell<Option<Parts>> = const { Cell::new(None) };
}

/// What one thread needs to run tile after tile.
pub(crate) struct Runner<'a> {
    loaded: &'a Loaded,
    options: &'a Options,
    parts: Option<Parts>,
    witnesses: Witnesses,
}

impl Loaded {
    /// Runs the case as [`Program::run`](crate::Program::run) does.
    pub fn run(&self, options: &Options) -> Result<Report, Error> {
        let _span = tracing::debug_span!("run").entered();
        if let Some(seat) = &self.seat {
            return crate::exchange::run(&seat.tiles, options);
        }
        match options.tiles.or(self.per_tile_axis()) {
            None => self.explained(0, options, Runner::new(self, options).run(0, None)?),
            Some(0) => Err(Error::new("a run needs at least one tile")),
            Some(tiles) => chip::run(self, options, tiles),
        }
    }

    /// Runs tile number `id` under the eyes of `observer`. `tiles` and `jobs` do not apply.
    pub fn observe(
        &self,
        id: usize,
        options: &Options,
        observer: &mut dyn Observer,
    ) -> Result<Report, Error> {
        self.explained(id, options, Runner::new(self, options).run(id, Some(observer))?)
    }

    /// The report of tile number `id`, with how its mismatches came about.
    pub(crate) fn explained(
        &self,
        id: usize,
        options: &Options,
        mut report: Report,
    ) -> Result<Report, Error> {
        if !report.mismatches.is_empty() {
            blame::explain(self, RunState::new(self, id, false)?, options, &mut report);
        }
        Ok(report)
    }

    /// The cycle at which a run with these options gives up.
    pub fn cycle_limit(&self, options: &Options) -> u64 {
        let budgets = self.calls.iter().map(|call| call.max_cycles);
        let steps = budgets.reduce(|sum, budget| Some(sum?.saturating_add(budget?))).flatten();
        options.cycle_limit(self.case.max_cycles.or(steps))
    }
}

impl Drop for Runner<'_> {
    fn drop(&mut self) {
        SPARE.set(self.parts.take());
    }
}

impl<'a> Runner<'a> {
    pub fn new(loaded: &'a Loaded, options: &'a Options) -> Self {
        Self { loaded, options, parts: SPARE.take(), witnesses: Witnesses::default() }
    }

    pub fn run(
        &mut self,
        id: usize,
        mut observer: Option<&mut (dyn Observer + '_)>,
    ) -> Result<Report, Error> {
        let (loaded, options) = (self.loaded, self.options);
        let (mut seconds, mut instructions, mut runs) = (0.0, 0, 0);
        let (state, engine) = &mut **self.parts.get_or_insert_default();
        let mut exact = options.exact;
        loop {
            let state = match &mut *state {
                Some(state) => state.restart(loaded, id, options.is_checked()).map(|()| state)?,
                none => none.insert(RunState::new(loaded, id, options.is_checked())?),
            };
            state.allow_skipping();
            let driver = Driver {
                engine: (!exact).then_some(&mut *engine),
                observer: observer.as_deref_mut().map(|it| it as _),
                progress: Some(&options.progress),
            };
            let started = Instant::now();
            let stop = state.run(loaded, loaded.cycle_limit(options), driver)?;
            // The fast engine does not follow calls, so a backtrace takes a second run.
            let lacks_calls = loaded.watch == Need::ForBacktraces && !state.calls.watch.has_run;
            if lacks_calls && matches!(stop, Stop::Fault(_)) && !std::mem::replace(&mut exact, true)
            {
                continue;
            }
            seconds += started.elapsed().as_secs_f64();
            instructions += state.tile.instructions();
            runs += 1;
            if runs >= options.repeat || stop != Stop::Finished {
                options.progress.0.tiles.fetch_add(1, Ordering::Relaxed);
                return Ok(Report {
                    seconds,
                    instructions,
                    ..state.judge(loaded, &stop, options, &mut self.witnesses)
                });
            }
        }
    }
}
