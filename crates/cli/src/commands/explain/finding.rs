//! The kinds of finding, as entries and as a page of the manual.

use ipusim_run::{FindingKind, Reporter};

use super::entry;

pub const REPORTERS: [Reporter; 5] =
    [Reporter::Exception, Reporter::Limit, Reporter::Fabric, Reporter::Sanitizer, Reporter::Hazard];

/// A heading for the kinds that something reports, and when it does.
pub fn describe(reporter: Reporter) -> (&'static str, &'static str) {
    match reporter {
        Reporter::Exception => ("Exceptions", "The tile stops, with or without `--check`."),
        Reporter::Limit => ("Cycle limits", "The run fails, with or without `--check`."),
        Reporter::Fabric => (
            "Exchange findings",
            "Reported among `[[tiles]]`, with or without `--check`. The run goes on if it can, and fails.",
        ),
        Reporter::Sanitizer => {
            ("Sanitizer findings", "Reported under `--check`. The run goes on, and fails.")
        }
        Reporter::Hazard => (
            "Hazards",
            "Reported under `--check`. The run fails only under `--strict`. Computing on undefined floats with traps off is one too, under the kind that it has with traps on.",
        ),
    }
}

pub fn kinds(reporter: Reporter) -> impl Iterator<Item = FindingKind> {
    FindingKind::ALL.iter().copied().filter(move |kind| kind.reporter() == reporter)
}

pub fn explain(kind: FindingKind) -> String {
    let paragraphs = [kind.meaning(), kind.remedy(), describe(kind.reporter()).1];
    format!(
        "{}\n{}",
        entry::heading(kind.name()),
        paragraphs.map(|it| entry::wrap(it, "  ")).join("\n")
    )
}
