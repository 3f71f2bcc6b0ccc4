//! One search for an input that goes wrong, under `fuzz` and `diff --random`. They differ only in
//! their [`Judge`].
//!
//! A [`Trial`] is a short recipe: parameters, contents, placement and leftovers. The [`Space`] makes
//! a case of it, a [`Bench`] runs that and keeps a trace, and the [`Guide`] plans the next trials
//! from the traces. Failures are grouped by [`Cause`], and the smallest of each is shrunk.
//!
//! Results are taken in the order of the trials, and each is planned from the results of those a
//! fixed distance before it. So no thread waits for a batch to end, yet the number of threads and
//! their timing change nothing. For the same reason effort is counted in instructions, not seconds.

mod bench;
mod contents;
mod guide;
mod patterns;
mod placement;
mod shrink;
mod sizes;
mod space;
mod trace;
mod versions;

use std::{
    collections::{BTreeMap, HashMap},
    panic::{self, AssertUnwindSafe},
    sync::{Mutex, mpsc},
    thread,
    time::{Duration, Instant},
};

use ipusim_run::{Build, Error, Finding, FindingKind, Program, Progress, linked};
use rayon::prelude::*;

pub(crate) use bench::{Bench, Ran, unchecked};
pub(crate) use contents::{Style, Values};
use guide::Guide;
pub use space::base_case;
pub(crate) use space::{Instance, Space, Trial, note_on};
use trace::Trace;
pub(crate) use versions::Versions;

use crate::coverage::{Coverage, Visits};

/// The most trials that are planned and not yet taken.
const WINDOW: u64 = 256;
/// The most causes that are shrunk and reported.
const MAX_CAUSES: usize = 16;
/// How many programs' visits are kept before they are added to the coverage.
const MAX_PROGRAMS: usize = 256;
/// How often a waiting search looks at the clock.
const TICK: Duration = Duration::from_millis(100);

/// Says what is wrong with an instance.
pub(crate) trait Judge: Sync {
    fn rule(&self, instance: Instance, bench: &mut Bench) -> Result<Ruling, Error>;
}

#[derive(Default)]
pub(crate) struct Ruling {
    /// None if it passed.
    pub causes: Vec<Cause>,
    /// What stopped a trial that therefore says nothing.
    pub void: Option<Finding>,
}

/// What makes two failures the same. One mistake shows as several kinds of finding, but on one line.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Cause {
    /// A line of a file, or else an address.
    Line(Option<String>, u32),
    Output(String),
    /// Where it is stopped is chance.
    Runaway,
    Ending,
}

impl Cause {
    pub fn of(finding: &Finding) -> Self {
        if finding.kind == FindingKind::RunawayLoop.name() {
            return Cause::Runaway;
        }
        let at = &finding.location;
        Cause::Line(at.file.clone(), at.line.unwrap_or(at.pc))
    }
}

/// `k.S:41`, or else the address.
pub(crate) fn place(finding: &Finding) -> String {
    match (&finding.location.file, finding.location.line) {
        (Some(file), Some(line)) => format!("{file}:{line}"),
        _ => format!("{:#x}", finding.location.pc),
    }
}

/// `write-race at k.S:41`
pub fn located(finding: &Finding) -> String {
    format!("{} at {}", finding.kind, ipusim_run::printable(&place(finding)))
}

/// When a search ends, if its limits have not come.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Persistence {
    FirstFailure,
    /// Once it has a failure, and has long found no other.
    WhileFruitful,
    ToTheLimit,
}

/// Hears the numbers of trials and of failures so far.
pub type Tick<'a> = &'a (dyn Fn(u64, usize) + Sync);

pub(crate) struct Plan<'a> {
    pub seed: u64,
    pub trials: Option<u64>,
    /// For shrinking too.
    pub time: Option<Duration>,
    pub persistence: Persistence,
    /// Whether the first trial is the case as it stands.
    pub starts_plain: bool,
    pub progress: &'a Progress,
    pub tick: Tick<'a>,
}

/// A cause, and trials that show it.
pub(crate) struct Witness {
    pub cause: Cause,
    /// Counted from 1.
    pub found_in: u64,
    pub first: Trial,
    pub smallest: Trial,
    size: (usize, u64),
}

#[derive(Default)]
pub(crate) struct Searched {
    pub trials: u64,
    pub witnesses: Vec<Witness>,
    /// Why trials said nothing, and how many did for each reason.
    pub voids: Vec<(Finding, u64)>,
    /// The first combination that meets the requirements and yet is refused, and how many were.
    pub refused: Option<(Error, u64)>,
    /// Of the last version.
    pub coverage: Coverage,
    uncounted: HashMap<Vec<Build>, (Program, Visits)>,
}

/// What came of a trial that ran.
struct Outcome {
    /// As it was made to fit.
    trial: Trial,
    ruling: Ruling,
    trace: Trace,
    bytes: usize,
    work: u64,
    program: (Vec<Build>, Program),
}

/// Why a trial did not run.
enum Obstacle {
    RuledOut,
    /// The case cannot state it, as when a value does not fit its field.
    Refused(Error),
    /// The sources or a reference are at fault.
    Fatal(Error),
}

impl From<Error> for Obstacle {
    fn from(error: Error) -> Self {
        if ipusim_run::is_ruled_out(&error) { Self::RuledOut } else { Self::Fatal(error) }
    }
}

pub(crate) struct Search<'a> {
    pub space: &'a Space<'a>,
    pub judge: &'a dyn Judge,
    pub plan: Plan<'a>,
}

impl Search<'_> {
    pub fn run(&self) -> Result<Searched, Error> {
        let started = Instant::now();
        let mut searched = self.explore(started)?;
        searched.count_visits();
        // A search that found its failure at the last moment still shrinks it a little.
        let deadline = self.plan.time.map(|it| it.max(started.elapsed() + it / 10));
        let deadline = deadline.and_then(|it| started.checked_add(it));
        searched.witnesses.par_iter_mut().for_each(|it| shrink::shrink(self, it, deadline));
        Ok(searched)
    }

    fn attempt(&self, trial: Trial, bench: &mut Bench) -> Result<Outcome, Obstacle> {
        let mut ruled = || {
            let instance = self.space.instance(&trial)?;
            let (bytes, program) = (instance.bytes(), instance.last_program());
            bench.begin(&trial, bytes);
            Ok((self.judge.rule(instance, bench)?, bytes, program))
        };
        let (ruling, bytes, program) = ruled().map_err(|obstacle| match obstacle {
            Obstacle::Refused(error) => Obstacle::Refused(note_on(&error, &trial.params)),
            Obstacle::Fatal(error) => Obstacle::Fatal(note_on(&error, &trial.params)),
            ruled_out => ruled_out,
        })?;
        if trial.is_swift && !ruling.causes.is_empty() {
            // The sanitizers may know a deeper cause.
            return self.attempt(Trial { is_swift: false, ..trial }, bench);
        }
        let (trace, work) = bench.end();
        Ok(Outcome { trial, ruling, trace, bytes, work, program })
    }

    fn explore(&self, started: Instant) -> Result<Searched, Error> {
        let ((jobs, inbox), (outbox, results)) = (mpsc::channel(), mpsc::channel());
        let (inbox, halt) = (Mutex::new(inbox), Progress::default());
        let work = |outbox: mpsc::Sender<_>| {
            let mut bench = Bench::new(halt.clone());
            let next = || inbox.lock().ok()?.recv().ok().filter(|_| !halt.is_cancelled());
            while let Some((number, trial, is_hasty)) = next() {
                bench.is_hasty = is_hasty;
                let attempt = || self.attempt(self.space.fit(trial), &mut bench);
                _ = outbox.send((number, panic::catch_unwind(AssertUnwindSafe(attempt))));
            }
        };
        thread::scope(|scope| {
            for outbox in vec![outbox; rayon::current_num_threads()] {
                scope.spawn(|| work(outbox));
            }
            let searched = self.coordinate(started, jobs, &results);
            halt.cancel();
            searched
        })
    }

    fn coordinate(
        &self,
        started: Instant,
        jobs: mpsc::Sender<(u64, Trial, bool)>,
        results: &mpsc::Receiver<(u64, thread::Result<Result<Outcome, Obstacle>>)>,
    ) -> Result<Searched, Error> {
        let mut guide = Guide::new(self.space, self.plan.seed, self.plan.starts_plain);
        let (mut searched, mut early) = (Searched::default(), BTreeMap::new());
        let (mut planned, mut taken) = (0, 0);
        while !self.has_ended(&searched, taken, started.elapsed()) {
            if self.plan.progress.is_cancelled() {
                return Err(Error::new("the search was cancelled"));
            }
            // The first trials have the most to teach, so the window opens by degrees.
            while planned < taken + (taken / 8).clamp(4, WINDOW) {
                let has_runaway = searched.witnesses.iter().any(|it| it.cause == Cause::Runaway);
                _ = jobs.send((planned, guide.plan(), has_runaway));
                planned += 1;
            }
            (self.plan.tick)(searched.trials, searched.witnesses.len());
            let Some(result) = early.remove(&taken) else {
                early.extend(results.recv_timeout(TICK));
                continue;
            };
            taken += 1;
            let result: Result<Outcome, Obstacle> =
                thread::Result::unwrap_or_else(result, |payload| panic::resume_unwind(payload));
            guide.learn(result.as_ref().ok());
            match result {
                Ok(outcome) => searched.take(outcome),
                Err(Obstacle::RuledOut) => {}
                Err(Obstacle::Refused(error)) => searched.refused.get_or_insert((error, 0)).1 += 1,
                Err(Obstacle::Fatal(error)) => return Err(error),
            }
        }
        Ok(searched)
    }

    fn has_ended(&self, searched: &Searched, attempts: u64, elapsed: Duration) -> bool {
        let Plan { trials, time, persistence, .. } = self.plan;
        let latest = searched.witnesses.last().map(|it| it.found_in);
        let is_satisfied = latest.is_some_and(|latest| match persistence {
            Persistence::FirstFailure => true,
            Persistence::WhileFruitful => searched.trials >= 2 * latest + 2000,
            Persistence::ToTheLimit => false,
        });
        // Failures need some of the time to be shrunk in.
        let time = time.map(|it| if latest.is_some() { it / 3 * 2 } else { it });
        is_satisfied
            || trials.is_some_and(|it| searched.trials >= it)
            || time.is_some_and(|it| elapsed >= it && searched.trials > 0)
            || attempts > 100 * searched.trials + 1000
    }
}

impl Searched {
    fn take(&mut self, outcome: Outcome) {
        let Outcome { trial, ruling, trace, bytes, program: (builds, program), .. } = outcome;
        self.trials += 1;
        self.uncounted.entry(builds).or_insert((program, Visits::default())).1.merge(&trace.visits);
        if self.uncounted.len() > MAX_PROGRAMS {
            self.count_visits();
        }
        if let Some(void) = ruling.void {
            let is_same = |it: &Finding| it.kind == void.kind && Cause::of(it) == Cause::of(&void);
            match self.voids.iter_mut().find(|it| is_same(&it.0)) {
                Some((_, count)) => *count += 1,
                None => self.voids.push((void, 1)),
            }
        }
        let size =
            (bytes, trial.params.iter().fold(0, |sum, it| it.1.unsigned_abs().saturating_add(sum)));
        for cause in ruling.causes {
            let has_room = self.witnesses.len() < MAX_CAUSES;
            match self.witnesses.iter_mut().find(|it| it.cause == cause) {
                Some(known) if size < known.size => {
                    (known.smallest, known.size) = (trial.clone(), size)
                }
                None if has_room => {
                    let (found_in, first, smallest) = (self.trials, trial.clone(), trial.clone());
                    self.witnesses.push(Witness { cause, found_in, first, smallest, size });
                }
                _ => {}
            }
        }
    }

    fn count_visits(&mut self) {
        for (_, (program, visits)) in self.uncounted.drain() {
            self.coverage.add(linked(&program), &visits);
        }
    }
}
