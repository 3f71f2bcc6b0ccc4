//! Runs a loaded case, on one tile or on many.

use std::{
    ops::ControlFlow,
    sync::{
        Arc,
        atomic::{AtomicBool, AtomicUsize, Ordering},
    },
    time::Instant,
};

use ipusim_isa::Instruction;
use ipusim_tile::{Engine, Observer, Retired, Stop, Tile, Turn};

use crate::{Error, Report, chip, load::Loaded, sanitize::Sanitizer};

/// How often a run looks whether it has been cancelled: a few times a second at the slowest.
const SLICE_CYCLES: u64 = 1 << 22;

/// How to run. None of it changes what a finished program computes, or its cycles.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Options {
    /// When to give up. By default the case's `max_cycles`, or else 100 million.
    pub max_cycles: Option<u64>,
    /// Run the sanitizers too.
    pub check: bool,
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
    pub(crate) const DEFAULT_MAX_CYCLES: u64 = 100_000_000;
}

impl Default for Options {
    fn default() -> Self {
        Self {
            max_cycles: None,
            check: false,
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

/// What one thread needs to run tile after tile.
pub(crate) struct Runner<'a> {
    loaded: &'a Loaded,
    options: &'a Options,
    tile: Tile,
    engine: Engine,
}

impl Loaded {
    /// Runs the case as [`Program::run`](crate::Program::run) does.
    pub fn run(&self, options: &Options) -> Result<Report, Error> {
        let _span = tracing::debug_span!("run").entered();
        match options.tiles.or(self.per_tile_axis()) {
            None => Runner::new(self, options).run(0, None),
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
        Runner::new(self, options).run(id, Some(observer))
    }

    /// The cycle at which a run with these options gives up.
    pub fn cycle_limit(&self, options: &Options) -> u64 {
        options.max_cycles.or(self.case.max_cycles).unwrap_or(Options::DEFAULT_MAX_CYCLES)
    }
}

impl<'a> Runner<'a> {
    pub fn new(loaded: &'a Loaded, options: &'a Options) -> Self {
        Self { loaded, options, tile: Tile::new(loaded.linked().arch()), engine: Engine::new() }
    }

    pub fn run(
        &mut self,
        id: usize,
        mut observer: Option<&mut (dyn Observer + '_)>,
    ) -> Result<Report, Error> {
        let (mut seconds, mut instructions, mut runs) = (0.0, 0, 0);
        let (stop, sanitizer) = loop {
            self.loaded.reset(&mut self.tile, id)?;
            let started = Instant::now();
            let mut sanitizer = self.options.check.then(|| Sanitizer::new(self.loaded, &self.tile));
            let stop = match (&mut sanitizer, observer.as_deref_mut()) {
                (Some(sanitizer), Some(other)) => self.run_once(Some(&mut Both(sanitizer, other))),
                (Some(sanitizer), None) => self.run_once(Some(sanitizer)),
                (None, other) => self.run_once(other),
            }?;
            seconds += started.elapsed().as_secs_f64();
            instructions += self.tile.instructions();
            runs += 1;
            if runs >= self.options.repeat || !matches!(stop, Stop::Finished) {
                break (stop, sanitizer);
            }
        };
        let findings = sanitizer.map_or(Vec::new(), |it| it.finish(self.loaded, &self.tile, &stop));
        self.options.progress.0.tiles.fetch_add(1, Ordering::Relaxed);
        Ok(Report { seconds, instructions, ..self.loaded.report(&self.tile, id, &stop, findings) })
    }

    fn run_once(&mut self, mut observer: Option<&mut (dyn Observer + '_)>) -> Result<Stop, Error> {
        let limit = self.loaded.cycle_limit(self.options);
        let mut until = 0;
        loop {
            if self.options.progress.is_cancelled() {
                return Err(Error::new("the run was cancelled"));
            }
            until = limit.min(until + SLICE_CYCLES);
            let stop = match &mut observer {
                Some(observer) => self.tile.run_observed(until, *observer),
                None if self.options.exact => self.tile.run_exact(until),
                None => self.engine.run(&mut self.tile, until),
            };
            match stop {
                Stop::CycleLimit if until < limit => {}
                // The last instruction issued in time, but ended too late.
                Stop::Finished if self.tile.cycle() > limit => return Ok(Stop::CycleLimit),
                stop => return Ok(stop),
            }
        }
    }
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
}
