//! `ipusim test`: every case under some paths.

mod view;

use std::{
    io::{self, IsTerminal},
    path::PathBuf,
};

use clap::value_parser;
use indicatif::{ProgressBar, ProgressStyle};
use ipusim_files::{FileKind, check_outputs, write_atomically};
use ipusim_program::Diagnostic;
use ipusim_run::{Error, Overrides};
use ipusim_testing::suite::{self, Baseline, CaseFile, Selection, Shard, Suite, Tally, Watch};

use crate::{
    Failure, Outcome, Verdict,
    args::{CaseArgs, Limit},
    output::{self, DIM},
    summary::counted,
};
use view::View;

const CLEAR_SCREEN: &str = "\x1b[2J\x1b[H";

#[derive(clap::Args)]
pub struct Args {
    /// Case files, and folders to search for them
    #[arg(value_name = "PATH", default_value = ".")]
    paths: Vec<PathBuf>,
    /// Test this source instead of each case's own. Several are linked together
    #[arg(short, long, value_name = "FILE")]
    source: Vec<PathBuf>,
    /// Run only cases whose name contains TEXT, or any of several. A name ends in its parameters: [n=59]
    #[arg(short = 'k', long, value_name = "TEXT")]
    filter: Vec<String>,
    /// Leave out cases whose name contains TEXT
    #[arg(long, value_name = "TEXT")]
    skip: Vec<String>,
    /// Run only part K of N, to spread the cases over machines
    #[arg(long, value_name = "K/N")]
    shard: Option<Shard>,
    /// Print the names of the cases instead of running them
    #[arg(long, conflicts_with_all = ["json", "junit", "coverage", "bless", "watch"])]
    list: bool,
    /// Print a JSON list, with a report for each case
    #[arg(long)]
    json: bool,
    /// Also write the results to FILE as JUnit XML
    #[arg(long, value_name = "FILE")]
    junit: Option<PathBuf>,
    /// Also write line and branch coverage to FILE, as LCOV
    #[arg(long, value_name = "FILE")]
    coverage: Option<PathBuf>,
    /// Fail a case that takes more cycles than FILE records
    #[arg(long, value_name = "FILE")]
    baseline: Option<PathBuf>,
    /// Allow this many percent more than the baseline
    #[arg(long, value_name = "PERCENT", requires = "baseline", value_parser = percent)]
    tolerance: Option<f64>,
    /// Record what the codelet produces wherever an expectation is missing or differs. With
    /// --baseline, record the cycles instead
    #[arg(long, conflicts_with = "watch")]
    bless: bool,
    /// Run again whenever a case, an array, a source or a header changes
    #[arg(short, long)]
    watch: bool,
    /// Start no more cases once one has failed
    #[arg(long)]
    fail_fast: bool,
    /// Leave the sanitizers off
    #[arg(long)]
    no_check: bool,
    /// Fail on a hazard too: what did no harm here, but would in another run
    #[arg(long, conflicts_with = "no_check")]
    strict: bool,
    /// Run N cases at once [default: one for each core]
    #[arg(short, long, value_name = "N", value_parser = value_parser!(u16).range(1..))]
    jobs: Option<u16>,
    #[command(flatten)]
    limit: Limit,
    #[command(flatten)]
    build: CaseArgs,
}

fn percent(text: &str) -> Result<f64, &'static str> {
    let number = text.trim_end_matches('%').parse().ok();
    number
        .filter(|it: &f64| it.is_finite() && *it >= 0.0)
        .ok_or("expected a percentage of 0 or more")
}

pub fn execute(args: Args) -> Outcome {
    let (paths, filters, skips) = (args.paths.clone(), args.filter.clone(), args.skip.clone());
    let selection = Selection { paths, filters, skips, shard: args.shard };
    let overrides = Overrides { sources: args.source.clone(), ..args.build.overrides() };
    let mut options = args.limit.options();
    options.check = !args.no_check;
    options.strict = args.strict;
    options.jobs = args.jobs.map(usize::from);
    let suite = Suite {
        paths: &args.paths,
        overrides,
        options,
        // Recording cycles must not also accept a wrong result.
        bless: args.bless && args.baseline.is_none(),
        fail_fast: args.fail_fast,
        coverage: args.coverage.is_some(),
    };
    if args.list {
        let tests = suite.plan(&files(&selection)?, &selection)?;
        tests.iter().try_for_each(|test| output::print(test.name()))?;
        return Ok(Verdict::Held);
    }
    // A case that a filter leaves out is an input all the same.
    let inputs = || suite.files_read(&selection.search().unwrap_or_default().cases, 1);
    let and_baseline = || inputs().into_iter().chain(args.baseline.clone()).collect();
    check_outputs(args.junit.iter().chain(&args.coverage), FileKind::Report, and_baseline)?;
    if let Some(path) = args.baseline.as_ref().filter(|_| args.bless) {
        check_outputs([path], Baseline::kind(path), inputs)?;
    }
    if args.watch { watch(&args, &suite, &selection) } else { pass(&args, &suite, &selection) }
}

/// The chosen case files.
#[cfg(feature = "paths")]
pub(super) fn cases(selection: &Selection) -> Result<Vec<CaseFile>, Error> {
    selection.choose(files(selection)?)
}

/// All the case files. A folder that cannot be read gets a warning, and the search goes on.
fn files(selection: &Selection) -> Result<Vec<CaseFile>, Error> {
    let found = selection.search()?;
    let warning =
        |it: &Error| Diagnostic::warning(it.message()).note("any cases in it are left out");
    super::asm::show(found.unreadable.iter().map(warning));
    Ok(found.cases)
}

fn watch(args: &Args, suite: &Suite, selection: &Selection) -> Outcome {
    // A wrong path is refused at once. From then on, a refusal is something to wait out.
    suite.plan(&selection.search()?.cases, selection)?;
    loop {
        let watch = Watch::new(suite, selection);
        match pass(args, suite, selection) {
            Err(Failure::Refused(error)) => output::diagnose(error.render(true)),
            other => drop(other?),
        }
        output::diagnose(format!("{DIM}{:>8} for changes; Ctrl-C ends{DIM:#}", "Watching"));
        watch.wait();
        if io::stdout().is_terminal() && !args.json {
            // Not a colour, so it goes round the stream that strips those.
            io::Write::write_all(&mut io::stdout(), CLEAR_SCREEN.as_bytes())?;
        }
    }
}

fn pass(args: &Args, suite: &Suite, selection: &Selection) -> Outcome {
    let tests = suite.plan(&files(selection)?, selection)?;
    let read = |path| Baseline::read(path, args.tolerance.unwrap_or(0.0), args.bless);
    let baseline = args.baseline.as_deref().map(read).transpose()?;
    let view = View::new(&tests, suite, args.json)?;
    let style = ProgressStyle::with_template(" Running [{elapsed:>7}] {bar:30} {pos}/{len}");
    let bar =
        ProgressBar::new(tests.len() as u64).with_style(style.expect("the template is valid"));
    let results = suite.run(tests, baseline.as_ref().filter(|_| !args.bless), &|result| {
        if let Some(line) = view.live_line(result) {
            // The summary goes to the same stream, and reports any fault of it.
            let _ = bar.suspend(|| output::print(line));
        }
        bar.inc(1);
    })?;
    bar.finish_and_clear();

    view.results(&results)?;
    if let Some(path) = &args.junit {
        write_atomically(path, suite::junit(&results))?;
    }
    if let Some(path) = &args.coverage {
        write_atomically(path, results.coverage.lcov())?;
        view.coverage(&results.coverage)?;
    }
    let tally = Tally::of(&results.cases);
    match baseline {
        Some(baseline) if args.bless && tally.passed > 0 => {
            let is_whole = selection.is_whole() && suite.overrides.params.is_empty();
            let changed = baseline.record(&results, is_whole)?;
            view.note("Baseline", &format!("{} changed", counted(changed, "line")))?;
        }
        Some(_) if !args.bless => view.baseline(&results)?,
        _ => {}
    }
    if tally.refused > 0 {
        let message = format!("{} could not be run", counted(tally.refused, "case"));
        return Err(Error::new(message).into());
    }
    results.check_something_ran()?;
    Ok(Verdict::of(tally.failed == 0))
}
