//! The grounds for a verdict, in a few words.

use ipusim_run::{Finding, Tolerance};

use super::{Comparison, Diff, SearchSummary, Verdict};
use crate::search::located;

/// How many names or findings are listed.
const LISTED: usize = 8;

fn listed(mut items: impl Iterator<Item = impl Into<String>>) -> String {
    let first: Vec<String> = items.by_ref().take(LISTED).map(Into::into).collect();
    match items.count() {
        0 => first.join(", "),
        more => format!("{} and {more} more", first.join(", ")),
    }
}

impl Diff {
    pub(super) fn reason(
        &self,
        verdict: Verdict,
        comparison: &Comparison,
        search: Option<&SearchSummary>,
    ) -> String {
        let ending = |it: Option<&Finding>| {
            it.map_or("finishes".into(), |it| format!("stops with {}", located(it)))
        };
        let reason = match (verdict, search) {
            (Verdict::Inconclusive, Some(SearchSummary { discarded, trials, .. })) => {
                format!("{discarded} of {trials} trials did not finish")
            }
            _ if !comparison.finished() => {
                let [old, new] = comparison.failures().map(ending);
                format!("the old version {old} and the new one {new}")
            }
            (Verdict::Different, _) => listed(comparison.differences.iter().map(|it| &it.name)),
            (Verdict::Unsafe, _) => {
                let status =
                    comparison.changed_exit_status().map(|it| format!("the exit status {it}"));
                let risks = comparison.regressions.iter().map(located).chain(status);
                format!("only the new version has {}", listed(risks))
            }
            _ if comparison.compared().next().is_none() => {
                "the case has no buffers to compare".into()
            }
            _ if self.tolerance == Tolerance::default() => {
                listed(comparison.compared()) + ", bit for bit"
            }
            _ => listed(comparison.compared()) + ", within the tolerance",
        };
        let trial = search.filter(|it| it.has_failed).map(|it| format!(", in trial {}", it.trials));
        reason + &trial.unwrap_or_default()
    }
}
