//! A report as a person reads it.

use std::fmt::{self, Display, Formatter};

use ipusim_run::{Loaded, Report, Severity, StackUse, Status};

use crate::output::{self, BAD, DIM, GOOD};

/// How many findings, mismatches or buffers are shown. The JSON has them all.
const SHOWN: usize = 8;

/// Prints the findings to standard error. Of those that many tiles share, only the first is shown.
pub fn show_findings(report: &Report) {
    let mut shown = Vec::new();
    for finding in report.hazards.iter().chain(&report.findings) {
        let key = (finding.kind, finding.location.pc);
        if finding.tile.is_none() || (shown.len() < SHOWN && !shown.contains(&key)) {
            output::diagnose(finding.render(true) + "\n");
            shown.push(key);
        }
    }
}

/// The mismatches, the verdict, the work done and a preview of the outputs. No last newline.
pub struct Summary<'a> {
    pub loaded: &'a Loaded,
    pub report: &'a Report,
}

impl Display for Summary<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let Report { status, cycles, issue_groups, mismatches, .. } = self.report;
        self.report.printed.iter().try_for_each(|line| writeln!(f, "{line}"))?;
        for mismatch in mismatches.iter().take(SHOWN) {
            writeln!(f, "{mismatch}\n")?;
        }
        if mismatches.len() > SHOWN {
            writeln!(f, "and {} more mismatches\n", mismatches.len() - SHOWN)?;
        }
        let style = if self.report.passed() { GOOD } else { BAD };
        write!(f, "{style}{status}{style:#}: {}", self.reason())?;
        let workers = join(issue_groups.workers, " ");
        let issued = format!("workers {workers}, supervisor {}", issue_groups.supervisor);
        let work = row("cycles", cycles) + &row("issue groups", issued) + &self.runtime();
        write!(f, "{work}{}{}{}", self.steps(), self.tiles(), self.margins())?;
        write!(f, "{}{}", self.outputs(), self.caveats())
    }
}

impl Summary<'_> {
    fn reason(&self) -> String {
        let Report { status, findings, mismatches, tiles, .. } = self.report;
        let expectations = self.loaded.members().iter().flat_map(Loaded::expectations).count();
        let failed = tiles.iter().filter(|tile| tile.status != Status::Passed).count();
        let findings: Vec<_> =
            findings.iter().filter(|it| it.severity == Severity::Error).collect();
        match (status, findings.last()) {
            _ if failed > 0 => format!("{failed} of {} tiles failed", tiles.len()),
            (Status::Passed, _) if expectations == 0 => {
                "ran to the end; nothing was expected".into()
            }
            (Status::Passed, _) => format!("{} met", counted(expectations, "expectation")),
            (Status::Mismatch, _) => {
                format!("{} of {} not met", mismatches.len(), counted(expectations, "expectation"))
            }
            (Status::Finding, None) => counted(self.report.hazards.len(), "hazard"),
            (Status::Finding, _) | (_, None) => counted(findings.len(), "finding"),
            (_, Some(last)) => match (&last.location.file, last.location.line) {
                (Some(file), Some(line)) => {
                    format!("{} in {} at {file}:{line}", last.kind, last.location.context)
                }
                _ => format!("{} in {}", last.kind, last.location.context),
            },
        }
    }

    /// The parameters, and what each step took.
    fn steps(&self) -> String {
        let Report { params, steps, .. } = self.report;
        let params = (!params.is_empty()).then(|| row("params", ipusim_run::show_params(params)));
        let step = |(number, it): (usize, &ipusim_run::StepOutcome)| {
            row(&format!("step {number}"), format!("{}, {} cycles", it.entry, it.cycles))
        };
        params.into_iter().chain((1..).zip(steps).map(step)).collect()
    }

    fn tiles(&self) -> String {
        let Report { tiles, cycles: most, .. } = self.report;
        let Some(slowest) = tiles.iter().find(|tile| tile.cycles == *most).map(|tile| tile.id)
        else {
            return String::new();
        };
        let count = tiles.len();
        let mut cycles: Vec<u64> = tiles.iter().map(|tile| tile.cycles).collect();
        cycles.sort_unstable();
        let rows = row("tiles", format!("{count}, the slowest is tile {slowest}"))
            + &row(
                "spread",
                format!("{} to {most} cycles, median {}", cycles[0], cycles[count / 2]),
            );
        let failed = tiles.iter().filter(|tile| tile.status != Status::Passed);
        let mut failed: Vec<usize> = failed.map(|tile| tile.id).collect();
        failed.sort_unstable();
        if failed.is_empty() { rows } else { rows + &row("failed tiles", ranges(&failed)) }
    }

    /// How near the run came to failing.
    fn margins(&self) -> String {
        let Report { stack, tolerances, hazards, .. } = self.report;
        let stack = stack.filter(|it| *it != StackUse::default()).map(|it| {
            let StackUse { supervisor, worker, scratch, .. } = it;
            row(
                "stack bytes",
                format!("supervisor {supervisor}, worker {worker}, scratch {scratch}"),
            )
        });
        let tolerances = tolerances.iter().take(SHOWN).map(|it| {
            let (name, percent) = (ipusim_run::printable(&it.name), (100.0 * it.used).ceil());
            row(
                "tolerance",
                format!("`{name}` used {percent}% of it, and is within {} ulp", it.max_ulp),
            )
        });
        let hazards = (!hazards.is_empty() && self.report.passed())
            .then(|| row("hazards", format!("{}, which `--strict` would fail", hazards.len())));
        stack.into_iter().chain(tolerances).chain(hazards).collect()
    }

    /// The buffers that the program changed, or was to.
    fn outputs(&self) -> String {
        let mut names = self.report.buffer_names().filter(|&name| {
            self.loaded.changed(self.report, name)
                || self
                    .loaded
                    .members()
                    .iter()
                    .flat_map(Loaded::expectations)
                    .any(|(it, _)| it.buffer == name)
        });
        let preview = |name| {
            let on = |id| Some(format!("{} (tile {id})", self.report.tile_buffer(name, id)?));
            let text = match &self.report.tiles[..] {
                [] => self.report.buffer(name)?.to_string(),
                tiles => tiles.iter().find_map(|tile| on(tile.id))?,
            };
            Some(row(name, text))
        };
        let rows: String = names.by_ref().take(SHOWN).filter_map(preview).collect();
        match names.count() {
            0 => rows,
            more => rows + &row("", format!("and {more} more")),
        }
    }

    /// The time in the runtime, and an exit status that is false.
    fn runtime(&self) -> String {
        let spent = self.report.runtime.iter().map(|it| {
            row("runtime", format!("{} cycles in {}", it.cycles, it.routines.join(", ")))
        });
        let dissent = (!self.report.exit_status)
            .then(|| row("exit status", "false, as when `compute()` returns false"));
        spent.chain(dissent).collect()
    }

    fn caveats(&self) -> String {
        let caveats = self.report.caveats.iter().map(|it| format!("{} ({})", it.name, it.evidence));
        if self.report.caveats.is_empty() {
            String::new()
        } else {
            row("relies on", join(caveats, ", "))
        }
    }
}

/// Starts a new line of the summary's table.
pub fn row(label: &str, value: impl Display) -> String {
    format!("\n  {DIM}{label:12}{DIM:#}  {value}")
}

/// `1 case`, `2 cases`.
pub fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

fn join(items: impl IntoIterator<Item = impl Display>, separator: &str) -> String {
    items.into_iter().map(|item| item.to_string()).collect::<Vec<_>>().join(separator)
}

/// Rising numbers as `1, 4-7`, cut short if there are many.
fn ranges(numbers: &[usize]) -> String {
    const MOST: usize = 20;
    let mut runs = numbers.chunk_by(|a, b| a + 1 == *b).map(|run| match run {
        [first, .., last] => format!("{first}-{last}"),
        _ => run[0].to_string(),
    });
    join(runs.by_ref().take(MOST), ", ") + if runs.next().is_some() { ", ..." } else { "" }
}
