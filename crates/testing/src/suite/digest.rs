//! Boils the results of one case's combinations down to an example of each thing that happened.

use super::{
    CaseOutcome, CaseResult,
    pattern::{self, Point},
};

/// The combinations that failed, or were warned about, for one reason.
pub struct Digest<'a> {
    pub smallest: &'a CaseResult,
    /// Which they are, if they failed and the case has parameters.
    pub pattern: Option<String>,
}

/// `results` are those of one case file. The smallest example comes first.
pub fn digests(results: &[CaseResult]) -> Vec<Digest<'_>> {
    let mut keyed: Vec<_> = results.iter().map(|it| (cause(it), it)).collect();
    keyed.sort_by(|a, b| a.0.cmp(&b.0));
    let digest = |alike: &[(String, _)]| {
        let alike: Vec<&CaseResult> = alike.iter().map(|it| it.1).collect();
        Some(Digest { smallest: smallest(&alike)?, pattern: summed_up(&alike, results) })
    };
    let mut digests: Vec<_> = keyed.chunk_by(|a, b| a.0 == b.0).filter_map(digest).collect();
    digests.sort_by_key(|it| size(it.smallest));
    digests
}

/// `fails for n % 4 in {1, 2}; smallest n = 1`, about all the failures of one case file.
pub fn failure_pattern(results: &[CaseResult]) -> Option<String> {
    summed_up(&results.iter().filter(|it| it.failed()).collect::<Vec<_>>(), results)
}

/// What is the same for the same fault at another size.
fn cause(result: &CaseResult) -> String {
    match &result.outcome {
        CaseOutcome::Refused(error) => format!("refused {:?}", error.location()),
        _ if result.is_slower() => "slower".into(),
        CaseOutcome::Ran { report, .. } if report.passed() => {
            let findings = report.findings.iter().chain(&report.hazards);
            findings.map(|it| format!("{} {:?} ", it.kind, it.location.line)).collect()
        }
        _ => result.headline(),
    }
}

fn point(result: &CaseResult) -> Point {
    result.params.iter().map(|it| it.1).collect()
}

/// Sizes multiply, so 1 x 100 is smaller than 20 x 20.
fn size(result: &CaseResult) -> (u128, Point) {
    let factors = result.params.iter().map(|it| u128::from(it.1.unsigned_abs()) + 1);
    (factors.fold(1, u128::saturating_mul), point(result))
}

fn smallest<'a>(results: &[&'a CaseResult]) -> Option<&'a CaseResult> {
    results.iter().copied().min_by_key(|it| size(it))
}

fn summed_up(failed: &[&CaseResult], all: &[CaseResult]) -> Option<String> {
    let least = smallest(failed).filter(|it| it.failed() && all.len() > 1)?;
    let failing: Vec<Point> = failed.iter().map(|it| point(it)).collect();
    let passing: Vec<Point> = all.iter().filter(|it| it.passed()).map(point).collect();
    let tried = passing.len() + all.iter().filter(|it| it.failed()).count();
    let names: Vec<&str> = least.params.iter().map(|it| &it.0[..]).collect();
    let rule = (!passing.is_empty()).then(|| pattern::describe(&names, &failing, &passing));
    let which = match rule.flatten() {
        Some(rule) if least.is_sampled => format!("{rule}, of those sampled"),
        Some(rule) => rule,
        None if failed.len() == tried && tried > 1 => format!("all {tried} combinations"),
        None => format!("{} of {tried} combinations", failed.len()),
    };
    let varies = |at: &usize| all.iter().any(|it| it.params.get(*at) != least.params.get(*at));
    let values =
        (0..names.len()).filter(varies).map(|at| format!("{} = {}", names[at], least.params[at].1));
    Some(format!("fails for {which}; smallest {}", values.collect::<Vec<_>>().join(", ")))
}
