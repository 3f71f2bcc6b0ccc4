//! What `ipusim diff` found, as a person reads it.

use std::io;

use ipusim_run::{Finding, Status, printable};
use ipusim_testing::{
    diff::{CycleChange, DiffReport, Row, SearchSummary, TrialRole, Verdict},
    search::located,
};

use crate::{
    output::{self, BAD, DIM, GOOD},
    summary::{counted, row},
};

/// How many lines, loops or failing instances are listed. The JSON has them all.
const SHOWN: usize = 6;

pub fn show(report: &DiffReport) -> io::Result<()> {
    let DiffReport { comparison, random, .. } = report;
    let faults = random.iter().flat_map(|it| &it.faults).map(|it| &it.finding);
    let stops = [&report.old, &report.new].map(|it| &it.report.findings).into_iter().flatten();
    let stops = stops.filter(|_| !comparison.finished());
    for finding in stops.chain(&report.regressions).chain(faults.take(SHOWN)) {
        output::diagnose(finding.render(true) + "\n");
    }
    if comparison.finished() {
        for difference in &report.differences {
            output::print(format_args!("{}\n", super::old_and_new(difference)))?;
        }
    }
    let mut text = verdict(report) + &instances(report);
    if report.ignored > 0 {
        let elements = counted(report.ignored, "element");
        text += &row("ignored", format!("{elements} that both versions make from leftovers"));
    }
    text += &random.as_ref().map(search_rows).unwrap_or_default();
    if let Some(path) = &report.saved {
        text += &row(
            "saved",
            format!("{}, which runs the new version on these inputs", path.display()),
        );
    }
    if comparison.finished() {
        text += &(notes(report) + &cycle_table(report));
    }
    output::print(text)?;
    if random.as_ref().is_some_and(|it| it.has_failed) && !comparison.has_finite_inputs() {
        output::diagnose("\nhint: this trial has infinities or NaNs; `--finite` leaves them out");
    }
    let agreed = comparison.agreed_expectations().join(",");
    if !report.differences.is_empty() && comparison.finished() && !agreed.is_empty() {
        let hint = "the difference is outside what the case expects. If that is scratch space";
        output::diagnose(format!("\nhint: {hint}, add `--only {agreed}`"));
    }
    if report.verdict == Verdict::Inconclusive {
        output::diagnose(
            "\nhint: make the case promise what the code needs, such as `align` or `apart`; `--keep` holds a buffer's contents",
        );
    }
    Ok(())
}

fn verdict(report: &DiffReport) -> String {
    let is_vacuous = report.equal && report.comparison.compared().next().is_none();
    let word = if is_vacuous { "finished" } else { report.verdict.name() };
    let style = if report.equal { GOOD } else { BAD };
    format!("{style}{word}{style:#}: {}", report.reason)
}

/// How the instances fared, and which one the rest is about.
fn instances(report: &DiffReport) -> String {
    let DiffReport { cases, cycles, .. } = report;
    let failed: Vec<&Row> = cases.iter().filter(|it| !it.equal).collect();
    let mut text = String::new();
    if !failed.is_empty() {
        let names: Vec<&str> = failed.iter().take(SHOWN).map(|it| it.case.as_str()).collect();
        let more = if failed.len() > SHOWN { ", ..." } else { "" };
        text += &row(
            "failed",
            format!("{} of {}: {}{more}", failed.len(), cases.len(), names.join(", ")),
        );
    }
    if let Some(spread) = cycles {
        let counts = format!(
            "{} faster, {} slower, {} unchanged",
            spread.faster, spread.slower, spread.unchanged
        );
        text += &row("cases", format!("{}: {counts}", cases.len()));
        let extremes = [("best", &cases[spread.best]), ("worst", &cases[spread.worst])];
        for (label, it) in extremes.into_iter().filter(|_| spread.faster + spread.slower > 0) {
            let [old, new] = it.cycles.unwrap_or_default();
            text += &row(label, format!("{}, {old} to {new} cycles{}", it.case, change(old, new)));
        }
    }
    if !cases.is_empty() || !report.comparison.params().is_empty() {
        text += &row("shown", &report.case);
    }
    text
}

fn notes(report: &DiffReport) -> String {
    let runs = [&report.old.report, &report.new.report];
    let who = match runs.map(|it| !it.mismatches.is_empty()) {
        [false, false] => None,
        [true, true] => Some("neither version meets"),
        [true, false] => Some("only the new version meets"),
        [false, true] => Some("only the old version meets"),
    };
    let unmet = who.map(|who| row("note", format!("{who} the case's expectations")));
    let is_old = |it: &&Finding| report.regressions.iter().all(|new| located(new) != located(it));
    let shared = runs[1]
        .findings
        .iter()
        .filter(|_| runs[1].status == Status::Finding)
        .chain(&runs[1].hazards);
    let shared: Vec<String> = shared.filter(is_old).map(located).take(SHOWN).collect();
    let shared = (!shared.is_empty())
        .then(|| row("note", format!("as the old one, the new version has {}", shared.join(", "))));
    unmet.into_iter().chain(shared).collect()
}

fn search_rows(searched: &SearchSummary) -> String {
    let SearchSummary { seed, trials, faults, buffers, needs, .. } = searched;
    let mut text = row("random", format!("{}, seed {seed}", counted(*trials as usize, "trial")));
    for fault in faults.iter().take(SHOWN) {
        let trials = counted(fault.trials as usize, "trial");
        text += &row(
            "unfinished",
            format!(
                "{trials} in which both versions stop, the new one with {}",
                located(&fault.finding)
            ),
        );
    }
    if buffers.iter().all(|it| it.role != TrialRole::Data) {
        text += &row("varied", "no buffer's contents");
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
    if needs.is_empty() { text } else { text + &row("needs", needs.join(", ")) }
}

/// Nothing if there is none, and else with two spaces before it.
fn change(old: u64, new: u64) -> String {
    let change = new as i64 - old as i64;
    let style = if change < 0 { GOOD } else { BAD };
    match (change, old) {
        (0, _) => String::new(),
        (_, 0) => format!("  {style}{change:+}{style:#}"),
        _ => format!("  {style}{change:+} ({:+.1}%){style:#}", 100.0 * change as f64 / old as f64),
    }
}

fn cycle_table(DiffReport { old, new, changes, .. }: &DiffReport) -> String {
    let heading =
        |label| format!("\n{}", row(label, format!("{DIM}{:>9} {:>9}{DIM:#}", "old", "new")));
    let line = |label: &str, old: u64, new: u64| {
        row(label, format!("{old:>9} {new:>9}{}", change(old, new)))
    };
    let workers = old.worker_cycles.iter().zip(&new.worker_cycles).enumerate();
    let workers = workers.filter(|(_, (old, new))| **old + **new > 0);
    let workers: String =
        workers.map(|(number, (old, new))| line(&format!("worker {number}"), *old, *new)).collect();
    let list = |label, items: &[CycleChange]| {
        let item = |it: &CycleChange| {
            let place = it
                .file
                .iter()
                .zip(it.line)
                .map(|(file, line)| format!("{file}:{line}  "))
                .collect::<String>();
            let (change, what) = (it.new as i64 - it.old as i64, printable(&(place + &it.text)));
            row("", format!("{:>9} {:>9}  {change:>+7}  {what}", it.old, it.new))
        };
        let more =
            items.len().checked_sub(SHOWN + 1).map(|it| row("", format!("and {} more", it + 1)));
        let rows: String = items.iter().take(SHOWN).map(item).chain(more).collect();
        if rows.is_empty() { rows } else { heading(label) + &rows }
    };
    let total = line("total", old.report.cycles, new.report.cycles);
    [
        heading("cycles"),
        total,
        workers,
        list("loops", &changes.loops),
        list("lines", &changes.lines),
    ]
    .concat()
}
