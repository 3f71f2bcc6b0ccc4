//! `ipusim test`: every case under some paths.

use std::{
    collections::HashMap,
    io::{self, IsTerminal},
    path::PathBuf,
};

use anstyle::{AnsiColor, Style};
use clap::value_parser;
use indicatif::{ProgressBar, ProgressStyle};
use ipusim_files::{FileKind, check_outputs, write_atomically};
use ipusim_program::Diagnostic;
use ipusim_run::{Error, Overrides, printable, refusal};
use ipusim_testing::suite::{
    self, Blessing, CaseFile, CaseOutcome, CaseResult, Results, Selection, Shard, Skip, Suite,
    Tally, Watch,
};

use super::diff::old_and_new;
use crate::{
    Failure, Outcome, Verdict,
    args::{CaseArgs, Limit},
    output::{self, BAD, DIM, GOOD},
    summary::counted,
};

const NOTICE: Style = AnsiColor::Yellow.on_default().bold();
const CLEAR_SCREEN: &str = "\x1b[2J\x1b[H";

#[derive(clap::Args)]
pub struct Args {
    /// Case files, and folders to search for them
    #[arg(value_name = "PATH", default_value = ".")]
    paths: Vec<PathBuf>,
    /// Test this source instead of each case's own. Several are linked together
    #[arg(short, long, value_name = "FILE")]
    source: Vec<PathBuf>,
    /// Run only cases whose name contains TEXT, or any of several
    #[arg(short = 'k', long, value_name = "TEXT")]
    filter: Vec<String>,
    /// Leave out cases whose name contains TEXT
    #[arg(long, value_name = "TEXT")]
    skip: Vec<String>,
    /// Run only part K of N, to spread the cases over machines
    #[arg(long, value_name = "K/N")]
    shard: Option<Shard>,
    /// Print the names of the cases instead of running them
    #[arg(long, conflicts_with_all = ["json", "junit", "bless", "watch"])]
    list: bool,
    /// Print a JSON list, with a report for each case
    #[arg(long)]
    json: bool,
    /// Also write the results to FILE as JUnit XML
    #[arg(long, value_name = "FILE")]
    junit: Option<PathBuf>,
    /// Record what the codelet produces wherever an expectation is missing or differs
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

pub fn execute(args: Args) -> Outcome {
    let (paths, filters, skips) = (args.paths.clone(), args.filter.clone(), args.skip.clone());
    let selection = Selection { paths, filters, skips, shard: args.shard };
    if args.list {
        cases(&selection)?.iter().try_for_each(|case| output::print(case.name()))?;
        return Ok(Verdict::Held);
    }
    let overrides = Overrides { sources: args.source.clone(), ..args.build.overrides() };
    let mut options = args.limit.options();
    options.check = !args.no_check;
    options.strict = args.strict;
    options.jobs = args.jobs.map(usize::from);
    let suite = Suite {
        paths: &args.paths,
        overrides,
        options,
        bless: args.bless,
        fail_fast: args.fail_fast,
    };
    // A case that a filter leaves out is an input all the same.
    let inputs = || suite.files_read(&selection.search().unwrap_or_default().cases);
    check_outputs(&args.junit, FileKind::Report, inputs)?;
    if args.watch { watch(&args, &suite, &selection) } else { pass(&args, &suite, &selection) }
}

/// The chosen cases. A folder that cannot be read gets a warning, and the search goes on.
pub(super) fn cases(selection: &Selection) -> Result<Vec<CaseFile>, Error> {
    let found = selection.search()?;
    let warning =
        |it: &Error| Diagnostic::warning(it.message()).note("any cases in it are left out");
    super::asm::show(found.unreadable.iter().map(warning));
    selection.choose(found.cases)
}

fn watch(args: &Args, suite: &Suite, selection: &Selection) -> Outcome {
    // A wrong path is refused at once. From then on, a refusal is something to wait out.
    selection.cases()?;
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
    let cases = cases(selection)?;
    let print = |text: String| if args.json { Ok(()) } else { output::print(text) };
    print(format!("{GOOD}{:>8}{GOOD:#} {}", "Starting", counted(cases.len(), "case")))?;
    let style = ProgressStyle::with_template(" Running [{elapsed:>7}] {bar:30} {pos}/{len}");
    let bar =
        ProgressBar::new(cases.len() as u64).with_style(style.expect("the template is valid"));
    let results = suite.run(&cases, &|result| {
        if !matches!(result.outcome, CaseOutcome::Skipped(_)) {
            // The summary goes to the same stream, and reports any fault of it.
            let _ = bar.suspend(|| print(status_line(result)));
        }
        bar.inc(1);
    })?;
    bar.finish_and_clear();

    show_warnings(&results);
    show_sourceless(&results.cases);
    if args.json {
        show_json(&results)?;
    } else {
        show_details(&results.cases)?;
        output::print(summary(&results))?;
    }
    if let Some(path) = &args.junit {
        write_atomically(path, suite::junit(&results))?;
    }
    verdict(Tally::of(&results.cases))
}

fn verdict(tally: Tally) -> Outcome {
    match tally {
        Tally { refused: 1.., .. } => {
            let message = format!("{} could not be run", counted(tally.refused, "case"));
            Err(Error::new(message).into())
        }
        Tally { passed: 0, failed: 0, .. } => {
            Err(refusal("nothing was run: no case names a source", "give one with `--source FILE`")
                .into())
        }
        _ => Ok(Verdict::of(tally.failed == 0)),
    }
}

fn status_line(result: &CaseResult) -> String {
    let (word, style) = match &result.outcome {
        CaseOutcome::Refused(_) => ("ERROR", BAD),
        _ if result.failed() => ("FAIL", BAD),
        _ if !result.blessed().is_empty() => ("BLESS", NOTICE),
        _ => ("PASS", GOOD),
    };
    let (name, headline) = (result.file.name(), printable(&result.headline()));
    format!("{style}{word:>8}{style:#} [{:>6.3}s] {name}  {DIM}{headline}{DIM:#}", result.seconds)
}

fn show_warnings(results: &Results) {
    results.warnings.iter().for_each(output::diagnose);
}

/// One line for them all, since a folder of cases for other people's sources may hold hundreds.
fn show_sourceless(cases: &[CaseResult]) {
    let mut skipped =
        cases.iter().filter(|it| matches!(it.outcome, CaseOutcome::Skipped(Skip::NoSource)));
    let Some(first) = skipped.next() else { return };
    let which = match skipped.count() {
        0 => format!("{}, which names", first.file.name()),
        more => format!("{} and {more} more, which name", first.file.name()),
    };
    output::diagnose(format!("{NOTICE}{:>8}{NOTICE:#} {which} no source; see --source", "SKIP"));
}

/// A case that was skipped has no report, and is left out.
fn show_json(results: &Results) -> io::Result<()> {
    let mut listed: Vec<&CaseResult> = results.cases.iter().collect();
    listed.retain(|it| !matches!(it.outcome, CaseOutcome::Skipped(_)));
    let refused = listed.iter().filter(|it| matches!(it.outcome, CaseOutcome::Refused(_)));
    refused.for_each(|result| output::diagnose(status_line(result)));
    output::print_json(&listed)
}

/// What was blessed and any warnings, then the failures. Those that say the same say it once.
fn show_details(cases: &[CaseResult]) -> io::Result<()> {
    let (failed, others): (Vec<&CaseResult>, Vec<&CaseResult>) =
        cases.iter().partition(|it| it.failed());
    let mut groups: Vec<(Vec<&CaseResult>, String)> = Vec::new();
    let mut positions = HashMap::new();
    for result in others.into_iter().chain(failed) {
        let parts = result.blessed().iter().map(blessing).chain([result.details(true)]);
        let text = parts.filter(|part| !part.is_empty()).collect::<Vec<_>>().join("\n");
        let at = *positions.entry(text.clone()).or_insert_with(|| {
            groups.push((Vec::new(), text));
            groups.len() - 1
        });
        groups[at].0.push(result);
    }
    for (cases, text) in groups.iter().filter(|(_, text)| !text.is_empty()) {
        let style = if cases[0].failed() { BAD } else { NOTICE };
        let more = match cases.len() - 1 {
            0 => String::new(),
            more => format!(", and the same in {more} more"),
        };
        let section = format!("\n{style}--- {}{style:#}{more}\n{text}", cases[0].file.name());
        match cases[0].outcome {
            CaseOutcome::Refused(_) => output::diagnose(section),
            _ => output::print(section)?,
        }
    }
    Ok(())
}

fn blessing(Blessing { name, file, was, contents }: &Blessing) -> String {
    let file = printable(file);
    match was {
        Some(mismatch) => format!("changed in {file}: {}", old_and_new(mismatch)),
        None => format!("recorded in {file}: `{name}`: {contents}"),
    }
}

fn summary(results: &Results) -> String {
    let Tally { passed, blessed, failed, refused, skipped } = Tally::of(&results.cases);
    let others =
        [(blessed, "blessed"), (failed, "failed"), (refused, "refused"), (skipped, "skipped")];
    let others = others.iter().filter(|(count, _)| *count > 0);
    let counts: String = others.map(|(count, word)| format!(", {count} {word}")).collect();
    let style = if failed + refused == 0 && passed > 0 { GOOD } else { BAD };
    let (seconds, cases) = (results.seconds, counted(results.cases.len(), "case"));
    let head = format!(
        "\n{style}{:>8}{style:#} [{seconds:>6.3}s] {cases}: {passed} passed{counts}",
        "Summary"
    );
    let failures = results.cases.iter().filter(|result| result.failed()).map(status_line);
    [head].into_iter().chain(failures).collect::<Vec<_>>().join("\n")
}
