//! What came of one case of a suite.

use ipusim_run::{Error, Params, Report, Severity, Status};
use serde::{Serialize, Serializer};
use serde_json::json;

use super::{Blessing, CaseFile, Recorded, name_with_params};

/// How many findings, and how many mismatches, the details of a case show.
const SHOWN: usize = 8;
/// Of what a case that failed has printed.
const SHOWN_LINES: usize = 20;

/// It serialises to an element of the list that `ipusim test --json` prints.
pub struct CaseResult {
    pub file: CaseFile,
    pub params: Params,
    /// Whether its case has more combinations than are tested.
    pub is_sampled: bool,
    pub outcome: CaseOutcome,
    /// Host time, with reading and assembling.
    pub seconds: f64,
}

pub enum CaseOutcome {
    Ran {
        report: Box<Report>,
        /// Whether the case has any expectation.
        expects: bool,
        blessed: Vec<Blessing>,
        baseline: Option<Recorded>,
    },
    /// The case, an array or a source was refused.
    Refused(Error),
    Skipped(Skip),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Skip {
    NoSource,
    /// This combination does not fit a tile, and another does.
    NoRoom,
    FailedFast,
}

impl CaseResult {
    pub fn name(&self) -> String {
        name_with_params(&self.file.name(), &self.params)
    }

    pub fn report(&self) -> Option<&Report> {
        if let CaseOutcome::Ran { report, .. } = &self.outcome { Some(report) } else { None }
    }

    pub fn refusal(&self) -> Option<&Error> {
        if let CaseOutcome::Refused(error) = &self.outcome { Some(error) } else { None }
    }

    pub fn is_skipped(&self, reason: Skip) -> bool {
        matches!(self.outcome, CaseOutcome::Skipped(it) if it == reason)
    }

    pub fn passed(&self) -> bool {
        self.report().is_some_and(Report::passed)
    }

    /// Its cycles, and what the baseline says of them.
    pub fn against_baseline(&self) -> Option<(u64, Recorded)> {
        let CaseOutcome::Ran { report, baseline, .. } = &self.outcome else { return None };
        Some((report.cycles, (*baseline)?))
    }

    /// Whether it failed only by taking more cycles than the baseline allows.
    pub fn is_slower(&self) -> bool {
        let is_sound = |it: &Report| it.findings.iter().all(|it| it.severity != Severity::Error);
        self.report().is_some_and(|it| it.status == Status::CycleLimit && is_sound(it))
            && self.against_baseline().is_some()
    }

    /// Whether it ran and failed, or was refused.
    pub fn failed(&self) -> bool {
        match &self.outcome {
            CaseOutcome::Ran { report, .. } => !report.passed(),
            CaseOutcome::Refused(_) => true,
            CaseOutcome::Skipped(_) => false,
        }
    }

    pub fn blessed(&self) -> &[Blessing] {
        match &self.outcome {
            CaseOutcome::Ran { blessed, .. } => blessed,
            _ => &[],
        }
    }

    /// The outcome in a few words.
    pub fn headline(&self) -> String {
        match &self.outcome {
            CaseOutcome::Ran { report, expects, .. } if report.passed() || self.is_slower() => {
                let unchecked = if *expects { "" } else { ", nothing expected" };
                let change = self.against_baseline().filter(|(now, was)| *now != was.cycles);
                let change = change.map(|(now, Recorded { cycles, .. })| {
                    let percent = 100.0 * (now as f64 / cycles as f64 - 1.0);
                    format!(", {percent:+.1}% on the baseline's {cycles}")
                });
                let used = report.tolerances.iter().map(|it| it.used).reduce(f64::max);
                let used = used.map(|it| format!(", {}% of the tolerance", (100.0 * it).ceil()));
                let [change, used] = [change, used].map(Option::unwrap_or_default);
                let dissent = if report.exit_status { "" } else { ", exit status false" };
                format!("{} cycles{change}{used}{unchecked}{dissent}", report.cycles)
            }
            CaseOutcome::Ran { report, .. } => failure(report),
            CaseOutcome::Refused(error) => error.message().into(),
            CaseOutcome::Skipped(Skip::NoSource) => "names no source".into(),
            CaseOutcome::Skipped(Skip::NoRoom) => "does not fit a tile".into(),
            CaseOutcome::Skipped(Skip::FailedFast) => "not run after a failure".into(),
        }
    }

    /// The error, or the findings and mismatches, in full. Empty if there is nothing to say.
    pub fn details(&self, colour: bool) -> String {
        let report = match &self.outcome {
            CaseOutcome::Ran { report, .. } => report,
            CaseOutcome::Refused(error) => return error.render(colour),
            CaseOutcome::Skipped(_) => return String::new(),
        };
        let findings =
            report.findings.iter().chain(&report.hazards).take(SHOWN).map(|it| it.render(colour));
        let mismatches = report.mismatches.iter().take(SHOWN).map(ToString::to_string);
        let mut parts: Vec<String> = findings.chain(mismatches).collect();
        let hidden =
            report.findings.len() + report.hazards.len() + report.mismatches.len() - parts.len();
        parts.extend((hidden > 0).then(|| format!("and {hidden} more")));
        if let (false, lines @ [_, ..]) = (report.passed(), &report.printed[..]) {
            let last = &lines[lines.len().saturating_sub(SHOWN_LINES)..];
            let heading = if last.len() < lines.len() { "It printed last:" } else { "It printed:" };
            parts.push(last.iter().fold(heading.into(), |text, line| format!("{text}\n{line}")));
        }
        parts.extend(self.is_slower().then(|| self.headline()));
        parts.join("\n\n")
    }
}

fn failure(report: &Report) -> String {
    let first = report.findings.iter().find(|finding| finding.severity == Severity::Error);
    let first = first.or(report.hazards.first().filter(|_| report.status == Status::Finding));
    match (first, report.mismatches.first()) {
        (Some(finding), _) => match (&finding.location.file, finding.location.line) {
            (Some(file), Some(line)) => format!("{} at {file}:{line}", finding.kind),
            _ => finding.kind.into(),
        },
        (None, Some(mismatch)) => format!("mismatch in `{}`", mismatch.name),
        (None, None) => report.status.to_string(),
    }
}

impl Serialize for CaseResult {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        #[derive(Serialize)]
        struct Run<'a> {
            case: &'a str,
            case_file: &'a str,
            #[serde(flatten)]
            report: &'a Report,
            #[serde(skip_serializing_if = "<[_]>::is_empty")]
            blessed: &'a [Blessing],
            #[serde(skip_serializing_if = "Option::is_none")]
            baseline: Option<u64>,
        }
        let case_file = &self.file.path.to_string_lossy();
        let case = &name_with_params(case_file, &self.params);
        let (status, error) = match &self.outcome {
            CaseOutcome::Ran { report, blessed, baseline, .. } => {
                let baseline = baseline.map(|it| it.cycles);
                return Run { case, case_file, report, blessed, baseline }.serialize(serializer);
            }
            CaseOutcome::Refused(error) => ("refused", error.render(false)),
            CaseOutcome::Skipped(_) => ("skipped", self.headline()),
        };
        // With every key of a run, so that a script need not treat it apart.
        let mut nothing = json!({
            "case": case, "case_file": case_file, "status": status, "error": error,
            "cycles": 0, "instructions": 0, "seconds": 0.0,
            "issue_groups": { "supervisor": 0, "workers": [0, 0, 0, 0, 0, 0] },
            "stack": { "supervisor": 0, "worker": 0, "scratch": 0 },
            "findings": [], "hazards": [], "exit_status": false, "mismatches": [], "caveats": [],
        });
        if !self.params.is_empty() {
            nothing["params"] = self.params.iter().cloned().collect();
        }
        nothing.serialize(serializer)
    }
}

/// How many cases ended each way. Blessed cases are among those that passed.
#[derive(Clone, Copy, Debug, Default)]
pub struct Tally {
    pub passed: usize,
    pub blessed: usize,
    pub failed: usize,
    pub refused: usize,
    pub skipped: usize,
}

impl Tally {
    pub fn of(cases: &[CaseResult]) -> Self {
        let mut tally = Self::default();
        for result in cases {
            tally.blessed += usize::from(!result.blessed().is_empty());
            match &result.outcome {
                CaseOutcome::Ran { report, .. } if report.passed() => tally.passed += 1,
                CaseOutcome::Ran { .. } => tally.failed += 1,
                CaseOutcome::Refused(_) => tally.refused += 1,
                CaseOutcome::Skipped(_) => tally.skipped += 1,
            }
        }
        tally
    }
}
