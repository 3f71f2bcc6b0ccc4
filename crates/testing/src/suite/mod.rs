//! Runs many cases in parallel. What is wrong with one of them never stops the others.

mod baseline;
mod bless;
mod case_text;
mod digest;
mod discover;
mod junit;
mod pattern;
mod plan;
mod readers;
mod result;
mod watch;

use std::{
    collections::{BTreeSet, HashMap},
    path::{Path, PathBuf},
    sync::{
        Arc, Mutex, MutexGuard, OnceLock,
        atomic::{AtomicBool, Ordering},
    },
    time::Instant,
};

use ipusim_files::paths;
use ipusim_run::{
    Build, Case, Document, Driver, Error, Loaded, Options, Overrides, Params, Program, RunState,
    Source, Status, compute_references, is_ruled_out, linked, refusal,
};
use ipusim_tile::Engine;
use rayon::prelude::*;

use crate::coverage::{Coverage, Visits};
use plan::OpenCase;

pub use baseline::{Baseline, Recorded};
pub use bless::Blessing;
pub use digest::{Digest, digests, failure_pattern};
pub use discover::{CaseFile, Found, Selection, Shard, cases_under};
pub use junit::junit;
pub use plan::{Test, name_with_params};
pub use result::{CaseOutcome, CaseResult, Skip, Tally};
pub use watch::Watch;

/// How to run cases.
#[derive(Default)]
pub struct Suite<'a> {
    /// Where the cases were found. Blessing spares the arrays of the other cases there.
    pub paths: &'a [PathBuf],
    pub overrides: Overrides,
    /// Its `jobs` is also the number of cases that run at once.
    pub options: Options,
    pub bless: bool,
    pub fail_fast: bool,
    pub coverage: bool,
}

/// The results of one pass over the cases.
pub struct Results {
    /// In the order of the tests.
    pub cases: Vec<CaseResult>,
    pub seconds: f64,
    /// About the sources, the cases and the overrides, each once, as coloured text.
    pub warnings: BTreeSet<String>,
    /// Empty unless it was asked for.
    pub coverage: Coverage,
}

impl Results {
    /// The results of each case file.
    pub fn by_file(&self) -> impl Iterator<Item = &[CaseResult]> {
        self.cases.chunk_by(|a, b| a.file == b.file)
    }

    /// Passing over every test is no pass.
    pub fn check_something_ran(&self) -> Result<(), Error> {
        if self.cases.iter().any(|it| it.report().is_some()) {
            Ok(())
        } else if self.cases.iter().any(|it| it.is_skipped(Skip::NoRoom)) {
            Err(Error::new("nothing was run: no chosen combination fits a tile"))
        } else {
            Err(refusal("nothing was run: no case names a source", "give one with `--source FILE`"))
        }
    }
}

/// A program that one thread assembles while any others that need it wait.
#[derive(Default)]
struct Assembly {
    program: OnceLock<Result<Program, Error>>,
    visits: Mutex<Visits>,
    /// Those of `[[tiles]]`, whose programs are their own.
    tiles: Mutex<Vec<(Program, Visits)>>,
}

struct SuiteRun<'a> {
    suite: &'a Suite<'a>,
    baseline: Option<&'a Baseline>,
    assemblies: Mutex<HashMap<Vec<Build>, Arc<Assembly>>>,
    /// Tidying asks the file system, so each path is tidied once.
    tidied: Mutex<HashMap<PathBuf, PathBuf>>,
    blesser: Option<bless::Blesser>,
    failed: AtomicBool,
    warnings: Mutex<BTreeSet<String>>,
}

fn locked<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().expect("no holder panics")
}

impl Suite<'_> {
    /// Runs the tests, and tells `finished` of each as it ends. One that takes more cycles than
    /// `baseline` allows fails.
    pub fn run(
        &self,
        tests: Vec<Test>,
        baseline: Option<&Baseline>,
        finished: &(dyn Fn(&CaseResult) + Sync),
    ) -> Result<Results, Error> {
        let started = Instant::now();
        let threads = self.options.jobs.map(|jobs| jobs.min(tests.len()));
        let pass = SuiteRun {
            suite: self,
            baseline,
            assemblies: Mutex::default(),
            tidied: Mutex::default(),
            warnings: Mutex::default(),
            blesser: self.bless.then(|| bless::Blesser::new(&tests, self.paths)),
            failed: AtomicBool::new(false),
        };
        // Bridging hands the tests out in order, where splitting would start in the middle too. A
        // case's arrays are freed with its last test.
        let numbered = tests.into_iter().enumerate().par_bridge();
        let results = numbered.map(|(at, it)| (at, pass.test(it))).inspect(|it| finished(&it.1));
        let mut results: Vec<_> = crate::on_threads(threads, || results.collect())?;
        results.sort_by_key(|(at, _)| *at);

        let (mut programs, mut coverage) = (Vec::new(), Coverage::default());
        for assembly in locked(&pass.assemblies).values() {
            let Some(Ok(program)) = assembly.program.get() else { continue };
            if self.coverage {
                coverage.add(linked(program), &locked(&assembly.visits));
                for (program, visits) in locked(&assembly.tiles).iter() {
                    coverage.add(linked(program), visits);
                }
            }
            programs.push(program.clone());
        }
        let mut warnings = std::mem::take(&mut *locked(&pass.warnings));
        if !programs.is_empty() {
            warnings.extend(
                self.overrides.unmentioned_defines(&programs).iter().map(|it| it.render(true)),
            );
        }
        let cases = results.into_iter().map(|(_, result)| result).collect();
        Ok(Results { cases, seconds: started.elapsed().as_secs_f64(), warnings, coverage })
    }
}

impl SuiteRun<'_> {
    fn test(&self, test: Test) -> CaseResult {
        let started = Instant::now();
        let has_failed = self.suite.fail_fast && self.failed.load(Ordering::Relaxed);
        let outcome = match &test.case {
            _ if has_failed || self.suite.options.progress.is_cancelled() => {
                CaseOutcome::Skipped(Skip::FailedFast)
            }
            Ok(open) => self.outcome(&test, open).unwrap_or_else(|it| self.refused(it, open)),
            Err(error) => CaseOutcome::Refused(error.clone()),
        };
        let is_sampled = test.case.is_ok_and(|it| it.combinations.is_sample);
        let (file, params, seconds) = (test.file, test.params, started.elapsed().as_secs_f64());
        let result = CaseResult { file, params, is_sampled, outcome, seconds };
        self.failed.fetch_or(result.failed(), Ordering::Relaxed);
        result
    }

    /// A combination that does not fit is passed over, unless none does.
    fn refused(&self, error: Error, open: &OpenCase) -> CaseOutcome {
        let fits = |params: &Params| {
            let load = |case: Case| Loaded::new(&self.assemble(&case).1?, &case);
            !self.draft(open, params).and_then(load).is_err_and(|it| is_ruled_out(&it))
        };
        if is_ruled_out(&error)
            && *open.can_fit.get_or_init(|| open.combinations.list.iter().any(fits))
        {
            return CaseOutcome::Skipped(Skip::NoRoom);
        }
        CaseOutcome::Refused(error)
    }

    fn draft(&self, open: &OpenCase, params: &Params) -> Result<Case, Error> {
        let mut case = open.template.draft(params)?;
        // Cases in sibling folders then share one assembly of `../kernel.S`.
        for source in &mut case.build.sources {
            if let Source::File(path) = source {
                let mut tidied = locked(&self.tidied);
                *path = tidied.entry(path.clone()).or_insert_with(|| paths::tidy(path)).clone();
            }
        }
        Ok(case)
    }

    fn outcome(&self, test: &Test, open: &OpenCase) -> Result<CaseOutcome, Error> {
        let Test { file, params, .. } = test;
        let mut case = self.draft(open, params).map_err(|it| advise(it, &file.path, open))?;
        if ipusim_run::builds(&case).iter().any(|build| build.sources.is_empty()) {
            if file.named {
                return Err(refusal("the case names no source", "give one with `--source FILE`"));
            }
            return Ok(CaseOutcome::Skipped(Skip::NoSource));
        }
        let (assembly, program) = self.assemble(&case);
        let program = program?;
        compute_references(&mut case)?;
        let loaded = Loaded::new(&program, &case)?;
        locked(&self.warnings).extend(loaded.all_warnings().0.iter().map(|it| it.render(true)));
        let options = &self.suite.options;
        let (mut report, blessed) = match &self.blesser {
            Some(blesser) if !open.has_many_shapes() => {
                blesser.run(&file.path, &loaded, options, &open.blanks)?
            }
            Some(_) => {
                let (report, warning) = bless::decline(file, &loaded, options, &open.blanks)?;
                locked(&self.warnings).extend(warning.map(|it| it.render(true)));
                (report, Vec::new())
            }
            None => (loaded.run(options)?, Vec::new()),
        };
        if self.suite.coverage && loaded.is_chip() {
            for id in loaded.tile_ids(options) {
                let (tile, _) = loaded.select(id, options)?;
                let visits = visits(&tile, options)?;
                locked(&assembly.tiles).push((tile.program, visits));
            }
        } else if self.suite.coverage {
            let visits = visits(&loaded, options)?;
            locked(&assembly.visits).merge(&visits);
        }
        let baseline = self.baseline.and_then(|it| it.recorded(file, params));
        if report.passed() && baseline.is_some_and(|it| report.cycles > it.allowed) {
            report.status = Status::CycleLimit;
        }
        let expects = loaded.members().iter().any(|it| it.expectations().next().is_some())
            || !blessed.is_empty();
        let report = Box::new(ipusim_run::without_buffers(report));
        Ok(CaseOutcome::Ran { report, expects, blessed, baseline })
    }

    fn assemble(&self, case: &Case) -> (Arc<Assembly>, Result<Program, Error>) {
        let assembly =
            Arc::clone(locked(&self.assemblies).entry(ipusim_run::builds(case)).or_default());
        let program = assembly.program.get_or_init(|| ipusim_run::assemble(case)).clone();
        (assembly, program)
    }
}

/// From a run of its own, so that the verdict is reached in the same way with or without coverage.
fn visits(loaded: &Loaded, options: &Options) -> Result<Visits, Error> {
    let (mut visits, mut engine) =
        (Visits::new(loaded.linked()), (!options.exact).then(Engine::new));
    for id in 0..loaded.tiles() {
        let progress = Some(&options.progress);
        let driver = Driver { engine: engine.as_mut(), observer: Some(&mut visits), progress };
        RunState::new(loaded, id, false)?.run(loaded, loaded.cycle_limit(options), driver)?;
    }
    Ok(visits)
}

/// Mentions blessing if that is all that an unreadable case lacks.
fn advise(error: Error, path: &Path, open: &OpenCase) -> Error {
    let blanks_aside = |mut document: Document| {
        !bless::fill_blanks(&mut document).is_empty() && document.into_case().is_ok()
    };
    if open.has_many_shapes() || !Document::read(path).is_ok_and(blanks_aside) {
        return error;
    }
    let mut errors = error.as_ref().clone();
    let help = "`--bless` records what the codelet produces";
    errors.0.iter_mut().for_each(|error| error.help.push(help.into()));
    Error::from(errors)
}
