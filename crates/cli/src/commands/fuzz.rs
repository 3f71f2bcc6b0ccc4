//! `ipusim fuzz`: looks for a failure among all that a case allows.

use std::{path::PathBuf, time::Duration};

use clap::value_parser;
use indicatif::{ProgressBar, ProgressStyle};
use ipusim_files::{FileKind, check_outputs, write_atomically};
use ipusim_run::{printable, show_params};
use ipusim_testing::{
    fuzz::{Failure, Fuzz, FuzzReport, SAVE_FOLDER},
    search::base_case,
    sources::read_by,
};

use crate::{
    Outcome, Verdict,
    args::{self, Inputs, Limit},
    output::{self, BAD, GOOD},
    summary::{self, counted, row},
};

/// How many places that were never reached are listed. The JSON has them all.
const GAPS_SHOWN: usize = 12;

#[derive(clap::Args)]
#[group(skip)]
pub struct Args {
    /// Stop after this many trials. With the same seed, the result is then always the same
    #[arg(long, value_name = "N", value_parser = args::count)]
    trials: Option<u64>,
    /// Stop after about this long [default: 9, unless --trials is given]
    #[arg(long, value_name = "SECONDS", value_parser = seconds)]
    time: Option<Duration>,
    /// Chooses the trials
    #[arg(long, value_name = "S", default_value_t = 0)]
    seed: u64,
    /// Save each failure as a case, in a new folder inside DIR
    #[arg(long, value_name = "DIR", default_value = SAVE_FOLDER)]
    save: PathBuf,
    /// Write line and branch coverage to FILE, as LCOV
    #[arg(long, value_name = "FILE")]
    coverage: Option<PathBuf>,
    /// Print the verdict and the failures as one JSON object
    #[arg(long)]
    json: bool,
    /// Run trials on N threads [default: one for each core]
    #[arg(short, long, value_name = "N", value_parser = value_parser!(u16).range(1..=1024))]
    jobs: Option<u16>,
    #[command(flatten)]
    limit: Limit,
    #[command(flatten)]
    inputs: Inputs,
}

fn seconds(text: &str) -> Result<Duration, &'static str> {
    let time = text.parse().ok().and_then(|it| Duration::try_from_secs_f64(it).ok());
    time.filter(|it| !it.is_zero()).ok_or("expected a number of seconds above 0")
}

pub fn execute(args: Args) -> Outcome {
    let template = args.inputs.open()?;
    let base = base_case(&template)?;
    check_outputs(args.coverage.iter().chain([&args.save]), FileKind::Report, || read_by(&base))?;
    let mut options = args.limit.options();
    options.jobs = args.jobs.map(usize::from);
    let fuzz = Fuzz { trials: args.trials, time: args.time, seed: args.seed, options };

    let style = ProgressStyle::with_template("{spinner} {pos} trials in {elapsed}, {msg}");
    let bar = ProgressBar::new_spinner().with_style(style.expect("the template is valid"));
    let tick = |trials, failures| {
        bar.set_position(trials);
        bar.set_message(counted(failures, "failure"));
    };
    let report = fuzz.run(&template, &tick);
    bar.finish_and_clear();
    let mut report = report?;

    // The failures are worth reporting even if they cannot be saved.
    let saved = report.save(&args.save);
    let covered = args.coverage.map(|path| write_atomically(path, report.coverage.lcov()));
    output::diagnose(report.warnings.render(true));
    if args.json {
        output::print_json(&report)?;
    } else {
        for failure in &report.failures {
            show_failure(failure)?;
        }
        output::print(verdict(&report))?;
    }
    saved.and(covered.transpose())?;
    Ok(Verdict::of(report.failures.is_empty()))
}

fn show_failure(failure: &Failure) -> std::io::Result<()> {
    let Failure { kind, at, params, needs, found_in, saved, run, .. } = failure;
    summary::show_findings(run);
    for mismatch in run.mismatches.iter().take(1) {
        output::print(format_args!("{mismatch}\n"))?;
    }
    let mut text = format!("{BAD}{kind}{BAD:#}: {}, first in trial {found_in}", printable(at));
    if !params.is_empty() {
        text += &row("smallest", show_params(params));
    }
    if !needs.is_empty() {
        text += &row("needs", needs.join(", "));
    }
    if let Some(path) = saved {
        text += &row("replay", format!("ipusim run {} --strict", path.display()));
    }
    output::print(text + "\n")
}

fn verdict(report: &FuzzReport) -> String {
    let FuzzReport { status, seed, failures, varied, lines, directions, never_reached, .. } =
        report;
    let style = if failures.is_empty() { GOOD } else { BAD };
    let (failures, trials) =
        (counted(failures.len(), "failure"), counted(report.trials as usize, "trial"));
    let mut text = format!("{style}{status}{style:#}: {failures} in {trials}, seed {seed}");
    text += &match &varied[..] {
        [] => row("varied", "no buffer's contents, since none is `random`"),
        names => row("varied", names.join(", ")),
    };
    if report.has_idle_expectations {
        text += &row("note", "only a `reference` can judge trials with other contents");
    }
    if report.refused > 0 {
        let count = counted(report.refused as usize, "combination");
        text += &row("passed over", format!("{count} that the case cannot state"));
    }
    let shares = [(lines, "lines"), (directions, "branch directions")];
    let shares = shares.map(|(share, what)| format!("{} of {} {what}", share.reached, share.total));
    text += &row("reached", shares.join(", "));
    for (index, gap) in never_reached.iter().take(GAPS_SHOWN).enumerate() {
        text += &row(if index == 0 { "not reached" } else { "" }, gap);
    }
    match never_reached.len().saturating_sub(GAPS_SHOWN) {
        0 => text,
        more => {
            text + &row("", format!("and {more} more; `--json` and `--coverage` have them all"))
        }
    }
}
