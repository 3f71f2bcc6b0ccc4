//! `ipusim diff`: two versions of a codelet on the same inputs.

mod text;

use std::path::{Path, PathBuf};

use clap::value_parser;
use indicatif::{ProgressBar, ProgressStyle};
use ipusim_files::{FileKind, check_outputs};
use ipusim_run::{Mismatch, Source};
use ipusim_testing::diff::{self, Diff, RandomSearch, SAVE_FOLDER};

use crate::{
    Outcome, Verdict,
    args::{self, CaseArgs, Limit},
    output,
};

#[derive(clap::Args)]
pub struct Args {
    /// The case that gives the inputs, or a folder of cases
    case: PathBuf,
    /// The source to compare with
    old: PathBuf,
    /// The source that has changed
    new: PathBuf,
    /// Link this source with both versions
    #[arg(long, value_name = "FILE")]
    link: Vec<PathBuf>,
    /// Compare only this buffer or expectation [default: every buffer]
    #[arg(long, value_name = "NAME", value_delimiter = ',')]
    only: Vec<String>,
    /// Let elements differ by this many representable values
    #[arg(long, value_name = "N")]
    ulp: Option<u64>,
    /// Let elements differ by this fraction of the old value
    #[arg(long, value_name = "X", value_parser = tolerance)]
    rtol: Option<f64>,
    /// Let elements differ by this much
    #[arg(long, value_name = "X", value_parser = tolerance)]
    atol: Option<f64>,
    /// Leave the sanitizers off
    #[arg(long)]
    no_check: bool,
    /// Print the verdict and both reports as one JSON object
    #[arg(long)]
    json: bool,
    /// Use N threads [default: one for each core]
    #[arg(short, long, value_name = "N", value_parser = value_parser!(u16).range(1..=1024))]
    jobs: Option<u16>,
    #[command(flatten)]
    limit: Limit,
    #[command(flatten)]
    random: RandomArgs,
    #[command(flatten)]
    build: CaseArgs,
}

#[derive(clap::Args)]
#[group(skip)]
#[command(next_help_heading = "Random inputs")]
struct RandomArgs {
    /// Then try N more inputs, with other parameters, data, addresses and leftovers
    #[arg(long, value_name = "N", value_parser = args::count)]
    random: Option<u64>,
    /// Chooses the inputs
    #[arg(long, value_name = "S", default_value_t = 0, requires = "random")]
    seed: u64,
    /// Leave out infinities and NaNs
    #[arg(long, requires = "random")]
    finite: bool,
    /// Vary this buffer, even if it looks like parameters
    #[arg(long, value_name = "NAME", value_delimiter = ',', requires = "random")]
    vary: Vec<String>,
    /// Keep this buffer as the case has it
    #[arg(long, value_name = "NAME", value_delimiter = ',', requires = "random")]
    keep: Vec<String>,
    /// Where to save a case that shows a difference. If DIR is in use, a number is added
    #[arg(long, value_name = "DIR", default_value = SAVE_FOLDER, requires = "random")]
    save: PathBuf,
}

fn tolerance(text: &str) -> Result<f64, &'static str> {
    text.parse().ok().filter(|&value| value >= 0.0).ok_or("expected a number of 0 or more")
}

pub fn execute(args: Args) -> Outcome {
    let (diff, opened) = (args.diff(), diff::open(&args.case, args.build.overrides())?);
    let cases: Vec<_> = opened.iter().map(|(name, template)| (name.clone(), template)).collect();
    let save = args.random.random.map(|_| &args.random.save);
    check_outputs(save, FileKind::Report, || {
        cases.iter().flat_map(|it| diff.files_read(it.1)).collect()
    })?;
    output::diagnose(diff.warnings(cases[0].1)?.render(true));

    let style = ProgressStyle::with_template("{bar:40} {pos}/{len} trials, {eta} left");
    let total = args.random.random.map(|trials| trials.saturating_mul(cases.len() as u64));
    let bar = total.map_or_else(ProgressBar::hidden, ProgressBar::new);
    bar.set_style(style.expect("the template is valid"));
    let report = diff.run(&cases, &|trials, _| bar.set_position(trials));
    bar.finish_and_clear();
    let mut report = report?;

    // The difference is worth reporting even if it cannot be saved.
    let saved = save
        .filter(|_| report.has_witness())
        .map(|folder| diff.save(&report.comparison, folder))
        .transpose();
    report.saved = saved.iter().flatten().next().cloned();
    if args.json {
        output::print_json(&report)?;
    } else {
        text::show(&report)?;
    }
    saved?;
    Ok(Verdict::of(report.equal))
}

impl Args {
    fn diff(&self) -> Diff {
        let sources = |version: &Path| {
            [version.into()]
                .into_iter()
                .chain(self.link.iter().cloned())
                .map(Source::File)
                .collect()
        };
        let mut diff = Diff::new(sources(&self.old), sources(&self.new));
        (diff.tolerance.ulp, diff.tolerance.rtol, diff.tolerance.atol) =
            (self.ulp, self.rtol, self.atol);
        (diff.only, diff.options) = (self.only.clone(), self.limit.options());
        (diff.options.check, diff.options.jobs) = (!self.no_check, self.jobs.map(usize::from));
        let &RandomArgs { random, seed, finite, ref vary, ref keep, .. } = &self.random;
        diff.random = random.map(|trials| RandomSearch {
            trials,
            seed,
            finite,
            vary: vary.clone(),
            keep: keep.clone(),
        });
        diff
    }
}

/// A mismatch's table, with its columns named for versions.
pub fn old_and_new(mismatch: &Mismatch) -> String {
    ipusim_run::mismatch_table(mismatch, "old", "new").to_string()
}
