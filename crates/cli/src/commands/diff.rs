//! `ipusim diff`: two versions of a codelet on the same inputs.

use std::path::{Path, PathBuf};

use indicatif::{ProgressBar, ProgressStyle};
use ipusim_files::{FileKind, check_outputs};
use ipusim_run::{Build, Case, Error, Mismatch, Source, Status, Tolerance, refusal};
use ipusim_testing::diff::{
    Comparison, Diff, RandomSearch, SAVE_FOLDER, SearchSummary, TrialRole, VersionRun,
};
use ipusim_testing::sources::{dependencies, read_by};
use serde::Serialize;

use crate::{
    Outcome, Verdict,
    args::{self, CaseArgs, Limit},
    output::{self, BAD, DIM, GOOD},
    summary::{self, counted, row},
};

#[derive(clap::Args)]
pub struct Args {
    /// The case that gives the inputs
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
    /// Print the verdict and both reports as one JSON object
    #[arg(long)]
    json: bool,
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
    /// Then try N more inputs, each with other buffer addresses and other leftovers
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

#[derive(Serialize)]
struct DiffReport<'a> {
    equal: bool,
    old: VersionRun,
    new: VersionRun,
    differences: &'a [Mismatch],
    ignored: usize,
    #[serde(skip_serializing_if = "Option::is_none")]
    random: Option<&'a SearchSummary>,
    #[serde(skip_serializing_if = "Option::is_none")]
    saved: Option<String>,
}

pub fn execute(args: Args) -> Outcome {
    let case = args.case()?;
    let save = args.random.random.map(|_| &args.random.save);
    check_outputs(save, FileKind::Report, || args.files_read(&case))?;
    let mut tolerance = Tolerance::default();
    (tolerance.ulp, tolerance.rtol, tolerance.atol) = (args.ulp, args.rtol, args.atol);
    let assemble = |version| args.build_of(&case, version).assemble();
    let (old, new) = (assemble(&args.old)?, assemble(&args.new)?);
    [&old, &new].into_iter().for_each(|it| output::diagnose(it.warnings(true)));
    super::asm::show(args.build.overrides().unmentioned_defines([&old, &new]));
    let diff = Diff { old, new, tolerance, only: args.only.clone(), options: args.limit.options() };

    let base = diff.compare(&case)?;
    let searched = args.random.search(&diff, &case, &base)?;
    let comparison = searched.as_ref().and_then(|it| it.failure.as_ref()).unwrap_or(&base);
    let equal = comparison.equal();
    // The difference is worth reporting even if it cannot be saved.
    let saved = (args.random.random.is_some() && !equal)
        .then(|| diff.save(comparison, &args.sources(&args.new), &args.random.save))
        .transpose();
    let [old, new] = diff.versions(comparison)?;
    let answer = DiffReport {
        equal,
        old,
        new,
        differences: &comparison.differences,
        ignored: comparison.undefined,
        random: searched.as_ref(),
        saved: saved.iter().flatten().map(|path| path.display().to_string()).next(),
    };
    if args.json {
        output::print_json(&answer)?;
    } else {
        answer.show(comparison, tolerance != Tolerance::default())?;
    }
    saved?;
    Ok(Verdict::of(equal && comparison.finished()))
}

impl Args {
    fn case(&self) -> Result<Case, Error> {
        let case = ipusim_run::open(std::slice::from_ref(&self.case), self.build.overrides())?
            .instance(&[])?;
        if ipusim_run::case_files(&case).is_empty() {
            let message = format!("`{}` is not a case", self.case.display());
            return Err(refusal(message, "the order is `ipusim diff CASE.toml OLD.S NEW.S`"));
        }
        Ok(case)
    }

    fn sources(&self, version: &Path) -> Vec<PathBuf> {
        [version.into()].into_iter().chain(self.link.iter().cloned()).collect()
    }

    fn build_of(&self, case: &Case, version: &Path) -> Build {
        let mut build = case.build.clone();
        build.sources = self.sources(version).into_iter().map(Source::File).collect();
        build
    }

    fn files_read(&self, case: &Case) -> Vec<PathBuf> {
        let versions = [&self.old, &self.new].map(|it| dependencies(&self.build_of(case, it)));
        versions.into_iter().flatten().chain(read_by(case)).collect()
    }
}

impl RandomArgs {
    /// Searches if asked to, unless the case itself already tells the versions apart.
    fn search(
        &self,
        diff: &Diff,
        case: &Case,
        base: &Comparison,
    ) -> Result<Option<SearchSummary>, Error> {
        let Some(trials) = self.random else { return Ok(None) };
        let (vary, keep) = (self.vary.clone(), self.keep.clone());
        let search = RandomSearch { trials, seed: self.seed, finite: self.finite, vary, keep };
        search.check(case)?;
        if !base.equal() || !base.finished() {
            return Ok(None);
        }
        let style = ProgressStyle::with_template("{bar:40} {pos}/{len} trials, {eta} left");
        let bar = ProgressBar::new(trials).with_style(style.expect("the template is valid"));
        let searched = search.run(diff, base, &|| bar.inc(1));
        bar.finish_and_clear();
        searched.map(Some)
    }
}

impl DiffReport<'_> {
    fn show(&self, comparison: &Comparison, tolerant: bool) -> std::io::Result<()> {
        summary::show_findings(&self.old.report);
        summary::show_findings(&self.new.report);
        if comparison.finished() {
            for difference in self.differences {
                output::print(format_args!("{}\n", old_and_new(difference)))?;
            }
        }
        let mut text = self.verdict(comparison, tolerant);
        if self.ignored > 0 {
            let elements = counted(self.ignored, "element");
            text += &row("ignored", format!("{elements} that both versions make from leftovers"));
        }
        text += &self.random.map(search_rows).unwrap_or_default();
        if let Some(path) = &self.saved {
            text += &row("saved", format!("{path}, which runs the new version on these inputs"));
        }
        if comparison.finished() {
            text += &self.unmet_expectations();
            text += &cycle_table(&self.old, &self.new);
        }
        output::print(text)?;
        if self.random.is_some_and(|it| it.failure.is_some()) && !comparison.has_finite_inputs() {
            output::diagnose(
                "\nhint: this trial has infinities or NaNs; `--finite` leaves them out",
            );
        }
        let agreed = comparison.agreed_expectations().join(",");
        if !self.equal && comparison.finished() && !agreed.is_empty() {
            let hint = "the difference is outside what the case expects. If that is scratch space";
            output::diagnose(format!("\nhint: {hint}, add `--only {agreed}`"));
        }
        Ok(())
    }

    fn verdict(&self, comparison: &Comparison, tolerant: bool) -> String {
        let inputs = match self.random.filter(|it| it.failure.is_some()) {
            Some(searched) => format!(", in trial {}", searched.trials),
            None => String::new(),
        };
        if !comparison.finished() {
            let ending = |version: &VersionRun| match version.report.findings.last() {
                Some(finding) => format!("stops with {}", finding.kind),
                None => "finishes".into(),
            };
            let (old, new) = (ending(&self.old), ending(&self.new));
            let word = if self.equal { "failed" } else { "different" };
            return format!(
                "{BAD}{word}{BAD:#}: the old version {old} and the new one {new}{inputs}"
            );
        }
        if comparison.compared().next().is_none() {
            return format!("{GOOD}finished{GOOD:#}: the case has no buffers to compare");
        }
        if self.equal {
            let names = comparison.compared().collect::<Vec<_>>().join(", ");
            let how = if tolerant { "within the tolerance" } else { "bit for bit" };
            return format!("{GOOD}equal{GOOD:#}: {names}, {how}");
        }
        let names: Vec<&str> = self.differences.iter().map(|it| it.name.as_str()).collect();
        format!("{BAD}different{BAD:#}: {}{inputs}", names.join(", "))
    }

    fn unmet_expectations(&self) -> String {
        let who = match [&self.old, &self.new].map(|it| it.report.status == Status::Mismatch) {
            [false, false] => return String::new(),
            [true, true] => "neither version meets",
            [true, false] => "only the new version meets",
            [false, true] => "only the old version meets",
        };
        row("note", format!("{who} the case's expectations"))
    }
}

fn search_rows(searched: &SearchSummary) -> String {
    let SearchSummary { seed, trials, discarded, buffers, .. } = searched;
    let mut text = row("random", format!("{}, seed {seed}", counted(*trials as usize, "trial")));
    if *discarded > 0 {
        text += &format!("; {discarded} of them say nothing, since neither version finished");
    }
    if buffers.iter().all(|it| it.role != TrialRole::Data) {
        text += &row("varied", "only addresses and leftovers");
    }
    for (role, label, why) in [
        (TrialRole::Data, "varied", ""),
        (TrialRole::Parameters, "kept", " (read like parameters; see --vary)"),
        (TrialRole::Control, "kept", " (steers addresses or counts; see --vary)"),
        (TrialRole::Kept, "kept", ""),
    ] {
        let names: Vec<&str> =
            buffers.iter().filter(|it| it.role == role).map(|it| &it.name[..]).collect();
        if !names.is_empty() {
            text += &row(label, names.join(", ") + why);
        }
    }
    text
}

fn cycle_table(old: &VersionRun, new: &VersionRun) -> String {
    let line = |label: &str, old: u64, new: u64| {
        let change = new as i64 - old as i64;
        let style = if change < 0 { GOOD } else { BAD };
        let change = match (change, old) {
            (0, _) => String::new(),
            (_, 0) => format!("  {style}{change:+}{style:#}"),
            _ => format!(
                "  {style}{change:+} ({:+.1}%){style:#}",
                100.0 * change as f64 / old as f64
            ),
        };
        row(label, format!("{old:>9} {new:>9}{change}"))
    };
    let workers = old.worker_cycles.iter().zip(&new.worker_cycles).enumerate();
    let workers = workers.filter(|(_, (old, new))| **old + **new > 0);
    let workers: String =
        workers.map(|(number, (old, new))| line(&format!("worker {number}"), *old, *new)).collect();
    let heading = row("cycles", format!("{DIM}{:>9} {:>9}{DIM:#}", "old", "new"));
    format!("\n{heading}{}{workers}", line("total", old.report.cycles, new.report.cycles))
}

/// A mismatch's table, with its columns named for versions.
pub fn old_and_new(mismatch: &Mismatch) -> String {
    ipusim_run::mismatch_table(mismatch, "old", "new").to_string()
}
