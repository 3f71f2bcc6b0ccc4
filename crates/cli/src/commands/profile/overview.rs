//! The hottest loops, a bar for each worker in each launch, the advice and the totals.

use std::cmp::Reverse;

use ipusim_profile::{Certainty, Launch, LaunchTotal, Loop, Profile, Work, WorkerActivity};
use ipusim_run::{Report, printable};

use super::{peak, percent};
use crate::{
    output::{BAD, DIM, GOOD},
    summary::row,
};

const BAR_CELLS: u64 = 40;

pub fn sections(report: &Report, profile: &Profile, top: usize) -> Vec<String> {
    let loops = (!profile.loops.is_empty()).then(|| loops(profile, top));
    let rolled_up = (profile.launches.len() > 1).then(|| launch_totals(profile, top));
    let advice = (!profile.advice.is_empty()).then(|| advice(profile, top));
    let sections = loops.into_iter().chain([peak::table(profile, top)]).chain(rolled_up);
    sections.chain(launches(profile, top)).chain(advice).chain([totals(report, profile)]).collect()
}

fn loops(profile: &Profile, top: usize) -> String {
    let heading = format!(
        "{DIM}{:>6} {:>10} {:>8} {:>8} {:>8} {:<10} {:>7}{DIM:#}  hottest loops",
        "share", "cycles", "passes", "per pass", "at best", "bound by", "bundles"
    );
    let line = |it: &Loop| {
        let Work { cycles, issue_groups, bundles } = it.work;
        let place = it.file.as_ref().zip(it.line).map(|(file, line)| format!(" at {file}:{line}"));
        let kind = if it.is_rpt { "rpt " } else { "" };
        let (best, by) =
            it.bound.map(|it| (format!("{:.1}", it.cycles), it.by)).unwrap_or_default();
        format!(
            "\n{:>5.1}% {cycles:>10} {:>8} {:>8.1} {best:>8} {by:<10} {:>6.0}%  {kind}{}",
            percent(cycles, profile.busy_cycles()),
            it.passes,
            cycles as f64 / it.passes as f64,
            percent(bundles, issue_groups),
            printable(&(it.label.clone() + &place.unwrap_or_default())),
        )
    };
    heading + &profile.loops.iter().take(top).map(line).collect::<String>()
}

fn launch_totals(profile: &Profile, top: usize) -> String {
    let heading = format!(
        "{DIM}{:>6} {:>10} {:>8} {:>8}{DIM:#}  launches by function",
        "share", "cycles", "launches", "busy"
    );
    let line = |LaunchTotal { entries, launches, cycles, busy, .. }: &LaunchTotal| {
        format!(
            "\n{:>5.1}% {cycles:>10} {launches:>8} {:>7.0}%  {}",
            percent(*cycles, profile.run.cycles),
            percent(busy.iter().sum(), cycles * busy.len() as u64),
            printable(&entries.join(", ")),
        )
    };
    heading + &profile.launch_totals.iter().take(top).map(line).collect::<String>()
}

fn advice(profile: &Profile, top: usize) -> String {
    let lines = profile.advice.iter().take(top);
    let lines = lines.map(|it| printable(&format!("  {}: {}", it.place, it.message)));
    let more = profile.advice.len().checked_sub(top).filter(|&more| more > 0);
    let more = more.map(|more| format!("  {DIM}and {more} more, with a higher --top{DIM:#}"));
    ["advice".into()].into_iter().chain(lines).chain(more).collect::<Vec<_>>().join("\n")
}

/// The longest ones, in order of time.
fn launches(profile: &Profile, top: usize) -> Vec<String> {
    let mut shown: Vec<(usize, &Launch)> = profile.launches.iter().enumerate().collect();
    shown.sort_by_key(|(_, launch)| Reverse(launch.end - launch.start));
    shown.truncate(top);
    shown.sort_by_key(|(index, _)| *index);
    let count = profile.launches.len();
    let section = |(index, launch): (usize, &Launch)| {
        let Launch { entries, start, end, workers, .. } = launch;
        let entries = printable(&entries.join(", "));
        let worker = |(number, it)| row(&format!("worker {number}"), activity(it, launch));
        let rows: String = workers.iter().enumerate().map(worker).collect();
        format!("launch {} of {count}: {entries}, cycles {start} to {end}{rows}", index + 1)
    };
    shown.into_iter().map(section).collect()
}

fn activity(WorkerActivity { work, busy }: &WorkerActivity, launch: &Launch) -> String {
    let length = launch.end - launch.start;
    // A cell is busy if the worker was for at least half of the time that the cell stands for.
    let is_busy = |cell: u64| {
        let scaled = |cycle: u64| (cycle - launch.start) * BAR_CELLS;
        let (from, to) = (cell * length, (cell + 1) * length);
        let overlap =
            |&[start, end]: &[u64; 2]| scaled(end).min(to).saturating_sub(scaled(start).max(from));
        2 * busy.iter().map(overlap).sum::<u64>() >= length
    };
    let bar: String = (0..BAR_CELLS).map(|cell| if is_busy(cell) { '█' } else { '·' }).collect();
    let width = length.to_string().len();
    format!("{bar}  {:>width$} busy  {:>width$} idle", work.cycles, length - work.cycles)
}

fn totals(report: &Report, profile: &Profile) -> String {
    let Certainty { exact, bound, modelled } = profile.certainty;
    let (status, cycles) = (report.status, report.cycles);
    let (style, width) = (if report.passed() { GOOD } else { BAD }, cycles.to_string().len());
    let all: Work = profile.workers.iter().copied().sum();
    let busy = percent(all.cycles, cycles * profile.workers.len() as u64);
    let mut text = format!("{style}{status}{style:#}: {cycles} cycles");
    for (label, part, what) in [
        ("exact", exact, "the slowest worker's issue groups, 6 cycles each"),
        ("at most", bound, "its multi-cycle operations and misaligned bundles"),
        ("modelled", modelled, "the supervisor, launches and syncs"),
    ] {
        text += &row(label, format!("{part:>width$}  {what}"));
    }
    text += &row("workers", format!("busy {busy:.1}% of the time"));
    let (share, groups) = (percent(all.bundles, all.issue_groups), all.issue_groups);
    text += &row("bundles", format!("{share:.1}% of their {groups} issue groups"));
    let parts =
        profile.run.split.parts().into_iter().filter(|&(_, part)| percent(part, cycles) > 0.5);
    let parts: Vec<String> =
        parts.map(|(it, part)| format!("{} {:.0}%", it.title(), percent(part, cycles))).collect();
    text += &row("limit", parts.join(", then "));
    if profile.truncated {
        text += &row("note", "the launches and the timeline cover only the start of this long run");
    }
    text
}
