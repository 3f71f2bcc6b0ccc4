//! Holds a tuned source to the original: the same bits, no new finding, and never more cycles.

use ipusim_run::{Error, Options, Report, Source, Template, show_params};
use ipusim_testing::diff::{Diff, DiffReport, RandomSearch, Verdict};
use serde::Serialize;

/// No file's, since `diff` pairs sources by their names.
const NAME: &str = "the tuned source";

/// What a tuned source has passed.
#[derive(Clone, Copy, Debug, Default, Serialize)]
pub struct Proof {
    /// Combinations of parameters, on none of which it is slower.
    pub combinations: usize,
    /// Random inputs, placements and leftovers on which both versions finished.
    pub trials: u64,
}

/// What speaks against a source.
pub struct Objection {
    pub reason: String,
    /// The run and its parameters, if it is the original that does not finish.
    pub original: Option<Box<(Report, String)>>,
}

#[derive(Clone, Copy)]
pub struct Prover<'a> {
    pub template: &'a Template,
    pub trials: u64,
    pub seed: u64,
    pub options: &'a Options,
}

impl Prover<'_> {
    pub fn prove(&self, text: &str) -> Result<Result<Proof, Objection>, Error> {
        let mut report = self.compare(text, false)?;
        // With traps on, most trials that hold a NaN stop both versions.
        if report.verdict == Verdict::Inconclusive {
            report = self.compare(text, true)?;
        }
        if let Some(reason) = objection(&report) {
            let is_old = report.random.is_none() && report.comparison.failures()[0].is_some();
            let params = show_params(report.comparison.params());
            let reason = if params.is_empty() { reason } else { format!("{reason} with {params}") };
            let original = is_old.then(|| Box::new((report.old.report, params)));
            return Ok(Err(Objection { reason, original }));
        }
        let trials = report.random.map_or(0, |it| it.trials - it.discarded);
        Ok(Ok(Proof { combinations: report.cases.len().max(1), trials }))
    }

    fn compare(&self, text: &str, finite: bool) -> Result<DiffReport, Error> {
        let Self { template, trials, seed, options } = *self;
        let mut diff =
            Diff::new(Vec::new(), vec![Source::Text { name: NAME.into(), text: text.into() }]);
        diff.options.max_cycles = options.max_cycles;
        diff.options.progress = options.progress.clone();
        diff.random = (trials > 0).then(|| RandomSearch { trials, seed, finite, ..<_>::default() });
        diff.run(&[(String::new(), template)], &|_, _| {})
    }
}

/// The report's details are those of the instance that failed, or else that slowed most.
fn objection(report: &DiffReport) -> Option<String> {
    let is_random = report.random.as_ref().is_some_and(|it| it.has_failed);
    let when = if is_random { " on a random input" } else { "" };
    let finding = report.comparison.failures()[1].or(report.regressions.first());
    match (report.verdict, finding) {
        (Verdict::Equal | Verdict::Inconclusive, _) => {
            let is_slower = report.cycles.as_ref().is_some_and(|it| it.slower > 0)
                || report.new.report.cycles > report.old.report.cycles;
            is_slower.then(|| "it is slower".into())
        }
        (_, Some(finding)) => Some(format!("it brings a `{}`{when}", finding.kind)),
        (_, None) => Some(format!("the results differ{when}")),
    }
}
