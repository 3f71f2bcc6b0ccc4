//! What came of one case of a suite.

use ipusim_run::{Error, Report, Severity};
use serde::{Serialize, Serializer};
use serde_json::json;

use super::{Blessing, CaseFile};

/// How many findings, and how many mismatches, the details of a case show.
const SHOWN: usize = 8;

/// It serialises to an element of the list that `ipusim test --json` prints.
pub struct CaseResult {
    pub file: CaseFile,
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
    },
    /// The case, an array or a source was refused.
    Refused(Error),
    Skipped(Skip),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Skip {
    NoSource,
    FailedFast,
}

impl CaseResult {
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
            CaseOutcome::Ran { report, expects, .. } if report.passed() => {
                let unchecked = if *expects { "" } else { ", nothing expected" };
                format!("{} cycles{unchecked}", report.cycles)
            }
            CaseOutcome::Ran { report, .. } => failure(report),
            CaseOutcome::Refused(error) => error.message().into(),
            CaseOutcome::Skipped(Skip::NoSource) => "names no source".into(),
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
        parts.join("\n\n")
    }
}

fn failure(report: &Report) -> String {
    let first = report.findings.iter().find(|finding| finding.severity == Severity::Error);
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
            #[serde(flatten)]
            report: &'a Report,
            #[serde(skip_serializing_if = "<[_]>::is_empty")]
            blessed: &'a [Blessing],
        }
        let case = &self.file.path.to_string_lossy();
        let (status, error) = match &self.outcome {
            CaseOutcome::Ran { report, blessed, .. } => {
                return Run { case, report, blessed }.serialize(serializer);
            }
            CaseOutcome::Refused(error) => ("refused", error.render(false)),
            CaseOutcome::Skipped(_) => ("skipped", self.headline()),
        };
        // With every key of a run, so that a script need not treat it apart.
        let nothing = json!({
            "case": case, "status": status, "error": error,
            "cycles": 0, "instructions": 0, "seconds": 0.0,
            "issue_groups": { "supervisor": 0, "workers": [0, 0, 0, 0, 0, 0] },
            "findings": [], "hazards": [], "exit_status": false, "mismatches": [], "caveats": [],
        });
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
