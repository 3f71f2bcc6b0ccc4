//! Runs many cases in parallel. What is wrong with one of them never stops the others.

mod bless;
mod case_text;
mod discover;
mod junit;
mod readers;
mod result;
mod watch;

use std::{
    collections::BTreeSet,
    path::{Path, PathBuf},
    sync::{
        Arc, Mutex, OnceLock,
        atomic::{AtomicBool, Ordering},
    },
    time::Instant,
};

use ipusim_files::paths;
use ipusim_run::{
    Build, Case, Document, Error, Loaded, Node, Options, Overrides, Program, Source, Template,
    Value, refusal,
};
use rayon::{ThreadPoolBuilder, prelude::*};

use crate::sources;

pub use bless::Blessing;
pub use discover::{CaseFile, Found, Selection, Shard, cases_under};
pub use junit::junit;
pub use result::{CaseOutcome, CaseResult, Skip, Tally};
pub use watch::Watch;

/// How to run cases.
pub struct Suite<'a> {
    /// Where the cases were found. Blessing spares the arrays of the other cases there.
    pub paths: &'a [PathBuf],
    pub overrides: Overrides,
    /// Its `jobs` is also the number of cases that run at once.
    pub options: Options,
    pub bless: bool,
    pub fail_fast: bool,
}

/// The results of one pass over the cases.
pub struct Results {
    /// In the order of the cases.
    pub cases: Vec<CaseResult>,
    pub seconds: f64,
    /// About the sources, the cases and the overrides, each once, as coloured text.
    pub warnings: BTreeSet<String>,
}

/// A program that one thread assembles while any others that need it wait.
type Assembly = Arc<OnceLock<Result<Program, Error>>>;

struct SuiteRun<'a> {
    suite: &'a Suite<'a>,
    assemblies: Mutex<Vec<(Vec<Build>, Assembly)>>,
    blesser: Option<bless::Blesser>,
    failed: AtomicBool,
    warnings: Mutex<BTreeSet<String>>,
}

impl Suite<'_> {
    /// Runs the cases, and tells `finished` of each as it ends.
    pub fn run(
        &self,
        cases: &[CaseFile],
        finished: &(dyn Fn(&CaseResult) + Sync),
    ) -> Result<Results, Error> {
        let started = Instant::now();
        let threads = self.options.jobs.map_or(0, |jobs| jobs.min(cases.len()));
        let pool = ThreadPoolBuilder::new().num_threads(threads).build();
        let pool = pool.map_err(|error| Error::new(format!("cannot start threads: {error}")))?;
        let pass = SuiteRun {
            suite: self,
            assemblies: Mutex::default(),
            warnings: Mutex::default(),
            blesser: self.bless.then(|| bless::Blesser::new(cases, self.paths)),
            failed: AtomicBool::new(false),
        };
        // Bridging hands the cases out in order, where splitting would start in the middle too.
        let test = || cases.iter().par_bridge().map(|it| pass.test(it)).inspect(finished).collect();
        let mut cases: Vec<CaseResult> = pool.install(test);
        cases.sort_by(|a, b| a.file.cmp(&b.file));
        let assemblies = pass.assemblies.into_inner().expect("no holder panics");
        let programs: Vec<_> =
            assemblies.iter().filter_map(|(_, it)| it.get()?.clone().ok()).collect();
        let mut warnings = pass.warnings.into_inner().expect("no holder panics");
        if !programs.is_empty() {
            warnings.extend(
                self.overrides.unmentioned_defines(&programs).iter().map(|it| it.render(true)),
            );
        }
        Ok(Results { cases, seconds: started.elapsed().as_secs_f64(), warnings })
    }

    /// The cases' own files, their arrays, their sources and what those include. A case that is
    /// refused still counts with its arrays.
    pub fn files_read(&self, cases: &[CaseFile]) -> Vec<PathBuf> {
        let (mut files, mut builds) = (BTreeSet::new(), Vec::new());
        for CaseFile { path, .. } in cases {
            files.insert(path.clone());
            files.extend(array_files(path));
            let Ok(mut document) = Document::read(path) else { continue };
            bless::fill_blanks(&mut document);
            if let Ok(case) = self.case(document)
                && !builds.contains(&case.build)
            {
                files.extend(sources::dependencies(&case.build));
                builds.push(case.build);
            }
        }
        files.into_iter().collect()
    }

    fn case(&self, document: Document) -> Result<Case, Error> {
        let mut case = Template::new(document, self.overrides.clone()).instance(&[])?;
        // Cases in sibling folders then share one assembly of `../kernel.S`.
        let tidied = sources::paths(&case.build).into_iter().map(|path| paths::tidy(&path));
        case.build.sources = tidied.map(Source::File).collect();
        Ok(case)
    }
}

impl SuiteRun<'_> {
    fn test(&self, file: &CaseFile) -> CaseResult {
        let started = Instant::now();
        let outcome = if self.suite.fail_fast && self.failed.load(Ordering::Relaxed) {
            CaseOutcome::Skipped(Skip::FailedFast)
        } else {
            self.outcome(file).unwrap_or_else(CaseOutcome::Refused)
        };
        let result =
            CaseResult { file: file.clone(), outcome, seconds: started.elapsed().as_secs_f64() };
        self.failed.fetch_or(result.failed(), Ordering::Relaxed);
        result
    }

    fn outcome(&self, file: &CaseFile) -> Result<CaseOutcome, Error> {
        let mut document = Document::read(&file.path)?;
        let blanks = if self.suite.bless { bless::fill_blanks(&mut document) } else { Vec::new() };
        let case = self.suite.case(document).map_err(|error| advise(error, &file.path))?;
        if ipusim_run::builds(&case).iter().any(|build| build.sources.is_empty()) {
            if file.named {
                return Err(refusal("the case names no source", "give one with `--source FILE`"));
            }
            return Ok(CaseOutcome::Skipped(Skip::NoSource));
        }
        let loaded = Loaded::new(&self.assemble(&case)?, &case)?;
        let warnings = loaded.all_warnings().0.into_iter().map(|it| it.render(true));
        self.warnings.lock().expect("no holder panics").extend(warnings);
        let options = &self.suite.options;
        let (report, blessed) = match &self.blesser {
            Some(blesser) => blesser.run(&file.path, &loaded, options, &blanks)?,
            None => (loaded.run(options)?, Vec::new()),
        };
        let expects = loaded.expectations().next().is_some() || !blessed.is_empty();
        Ok(CaseOutcome::Ran { report: Box::new(report), expects, blessed })
    }

    fn assemble(&self, case: &Case) -> Result<Program, Error> {
        let builds = ipusim_run::builds(case);
        let mut assemblies = self.assemblies.lock().expect("no holder panics");
        let at = assemblies.iter().position(|(known, _)| *known == builds).unwrap_or_else(|| {
            assemblies.push((builds, Assembly::default()));
            assemblies.len() - 1
        });
        let assembly = Arc::clone(&assemblies[at].1);
        drop(assemblies);
        assembly.get_or_init(|| ipusim_run::assemble(case)).clone()
    }
}

/// Mentions blessing if that is all that an unreadable case lacks.
fn advise(error: Error, case: &Path) -> Error {
    let Ok(mut document) = Document::read(case) else { return error };
    if bless::fill_blanks(&mut document).is_empty() || document.into_case().is_err() {
        return error;
    }
    let mut errors = error.as_ref().clone();
    let help = "`--bless` records what the codelet produces";
    errors.0.iter_mut().for_each(|error| error.help.push(help.into()));
    Error::from(errors)
}

/// The array files that a case names, even if some of them cannot be read.
fn array_files(case: &Path) -> Vec<PathBuf> {
    let Ok(document) = Document::read(case) else { return Vec::new() };
    let tables = ["buffers", "expect"].into_iter().filter_map(|key| child(&document.root, key));
    let entries = tables.flat_map(|table| match &table.value {
        Value::Table(entries) => &entries[..],
        _ => &[],
    });
    entries.filter_map(|entry| array_file(&entry.node, &document.folder)).collect()
}

fn array_file(entry: &Node, folder: &Path) -> Option<PathBuf> {
    match &child(entry, "file")?.value {
        Value::Text(name) => Some(folder.join(name.replace('\\', "/"))),
        _ => None,
    }
}

fn child<'a>(table: &'a Node, key: &str) -> Option<&'a Node> {
    let Value::Table(entries) = &table.value else { return None };
    entries.iter().find(|entry| entry.key == key).map(|entry| &entry.node)
}
