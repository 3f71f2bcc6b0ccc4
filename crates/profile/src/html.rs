//! A profile as one page that needs no other file and runs no script.

use std::collections::BTreeMap;

use ipusim_program::Program;
use ipusim_run::{Report, printable};
use ipusim_tile::Context;
use maud::{DOCTYPE, Markup, PreEscaped, html};

use crate::{
    Limit, LineProfile, Profile, Usage, percent, place::label, record::Stint, timeline::track,
};

/// The most functions, and the most loops, that get a row.
const ROWS: usize = 12;
/// Runs of one context that lie closer than this part of the timeline are drawn as one.
const RESOLUTION: u64 = 2000;
/// How many classes `c0`, `c1`... the style sheet has.
const COLOURS: usize = 5;
/// The lines shown on each side of those that ran.
const SURROUNDINGS: u32 = 4;
const POLICY: &str = "default-src 'none'; style-src 'unsafe-inline'";

pub fn html(title: &str, report: &Report, profile: &Profile, program: &Program) -> String {
    let files: Vec<&[LineProfile]> = profile.lines.chunk_by(|a, b| a.file == b.file).collect();
    let page = Page { profile, program, files };
    let markup = html! {
        (DOCTYPE)
        html lang="en" {
            head {
                meta charset="utf-8";
                meta name="viewport" content="width=device-width";
                meta http-equiv="Content-Security-Policy" content=(POLICY);
                title { "Profile of " (title) }
                style { (PreEscaped(include_str!("page.css"))) }
            }
            body {
                h1 { "Profile of " (title) }
                p {
                    (report.status) " in " (report.cycles) " cycles. The limit is "
                    b { (profile.run.limit.title()) } "."
                }
                (page.split())
                (page.advice())
                (page.peak())
                (page.timeline())
                @for (index, lines) in page.files.iter().enumerate() { (page.source(index, lines)) }
            }
        }
    };
    markup.into_string() + "\n"
}

struct Page<'a> {
    profile: &'a Profile,
    program: &'a Program,
    files: Vec<&'a [LineProfile]>,
}

impl Page<'_> {
    /// `text`, as a link to a line of the source if there is one.
    fn link(&self, file: &Option<String>, line: Option<u32>, text: &str) -> Markup {
        let index = self.files.iter().position(|lines| lines[0].file == *file);
        html! {
            @if let Some((index, line)) = index.zip(line) {
                a href={ "#f" (index) "-" (line) } { (text) }
            } @else { (text) }
        }
    }

    fn split(&self) -> Markup {
        let parts = self.profile.run.split.parts();
        let share = |cycles| percent(cycles, self.profile.run.cycles);
        let colour = |limit: Limit| format!("c{}", limit as usize);
        html! {
            div.split {
                @for (limit, cycles) in parts {
                    span class=(colour(limit)) style=(format!("width: {:.2}%", share(cycles))) {}
                }
            }
            p {
                @for (limit, cycles) in parts {
                    span class={ "swatch " (colour(limit)) } {}
                    (format!("{} {:.0}%", limit.title(), share(cycles)))
                }
            }
        }
    }

    fn advice(&self) -> Markup {
        html! {
            @if !self.profile.advice.is_empty() {
                h2 { "What to change" }
                ul {
                    @for advice in &self.profile.advice {
                        @let place = &advice.place;
                        li {
                            (self.link(&place.file, place.line, &place.to_string())) ": "
                            (prose(&advice.message))
                        }
                    }
                }
            }
        }
    }

    fn peak(&self) -> Markup {
        let Profile { run, steps, functions, loops, .. } = self.profile;
        let share = |cycles| format!("{:.1}%", percent(cycles, self.profile.busy_cycles()));
        let periods = [("", run)].into_iter().chain(steps.iter().map(|step| ("step ", step)));
        html! {
            h2 { "Distance from peak" }
            section { table.figures {
                tr {
                    th {} th { "share" } th { "main slots" } th { "aux slots" } th { "MACs a cycle" }
                    th { "FLOPs a cycle" } th.text { "unit" } th { "bytes a cycle" } th.text { "limit" }
                }
                @for (kind, period) in periods {
                    tr {
                        td.text { span.dim { (kind) } (period.name) }
                        td { (format!("{:.1}%", percent(period.cycles, run.cycles))) }
                        (usage(&period.usage))
                        td.text { (period.limit.title()) }
                    }
                }
                @for function in functions.iter().take(ROWS) {
                    tr {
                        td.text { span.dim { "function " } (function.name) }
                        td { (share(function.work.cycles)) } (usage(&function.usage)) td {}
                    }
                }
                @for it in loops.iter().take(ROWS) {
                    tr {
                        td.text { span.dim { "loop " } (self.link(&it.file, it.line, &it.label)) }
                        td { (share(it.work.cycles)) } (usage(&it.usage))
                        td.text {
                            (format!("{:.0} a pass", it.work.cycles as f64 / it.passes as f64))
                            @if let Some(bound) = it.bound {
                                (format!(", at best {:.0} ({})", bound.cycles, bound.by))
                            }
                        }
                    }
                }
            } }
        }
    }

    fn timeline(&self) -> Markup {
        let Profile { stints, launch_totals, truncated, .. } = self.profile;
        let end = stints.iter().map(|stint| stint.end).max().unwrap_or(1);
        let mut tracks: BTreeMap<usize, (Context, Vec<Stint>)> =
            Context::ALL.into_iter().map(|it| (track(it), (it, Vec::new()))).collect();
        for stint in stints {
            let (_, drawn) = tracks.get_mut(&track(stint.context)).expect("each context has one");
            match drawn.last_mut() {
                Some(last) if stint.end - last.start <= end / RESOLUTION => last.end = stint.end,
                _ => drawn.push(*stint),
            }
        }
        // The last colour is for the supervisor, and for the functions that took the least time.
        let named = &launch_totals[..launch_totals.len().min(COLOURS - 1)];
        let colour = |stint: &Stint| {
            let entry = label(self.program, stint.entry);
            named.iter().position(|it| it.entries.contains(&entry)).unwrap_or(COLOURS - 1)
        };
        html! {
            h2 { "Timeline" }
            @for (context, drawn) in tracks.values() {
                div.track {
                    span { (context) }
                    svg viewBox={ "0 0 " (end) " 1" } preserveAspectRatio="none" {
                        @for it in drawn {
                            @let width = (it.end - it.start).max(end / RESOLUTION);
                            rect class={ "c" (colour(it)) } x=(it.start) width=(width) height="1" {
                                title {
                                    (label(self.program, it.entry)) ": " (it.start) " to " (it.end)
                                }
                            }
                        }
                    }
                }
            }
            div.axis.dim {
                span { "0" }
                span { (end) " cycles" @if *truncated { ", the start of a longer run" } }
            }
            p {
                @for (index, total) in named.iter().enumerate() {
                    span class={ "swatch c" (index) } {}
                    (total.entries.join(", ")) " × " (total.launches)
                }
                span class={ "swatch c" (COLOURS - 1) } {}
                "any other, and the supervisor with its waits"
            }
        }
    }

    fn source(&self, index: usize, lines: &[LineProfile]) -> Markup {
        let file = &lines[0].file;
        let counted: BTreeMap<u32, &LineProfile> =
            lines.iter().filter_map(|it| Some((it.line?, it))).collect();
        let advice = || self.profile.advice.iter().filter(|it| it.place.file == *file);
        let is_shown = |number: u32| {
            let mut near =
                counted.range(number.saturating_sub(SURROUNDINGS)..=number + SURROUNDINGS);
            near.next().is_some() || advice().any(|it| it.place.line == Some(number))
        };
        let hottest = self.profile.lines.iter().map(|it| it.work.cycles).max().unwrap_or(0);
        let row = |id: Option<String>,
                   number: Option<u32>,
                   line: Option<&LineProfile>,
                   text: &str| {
            let heat = line.map_or(0.0, |it| percent(it.work.cycles, hottest) * 0.55);
            let cycles = line.map(|it| it.work.cycles + it.macro_cycles);
            let is_call = line.is_some_and(|it| it.work.issue_groups == 0);
            let tabbed: Vec<String> = text.split('\t').map(printable).collect();
            html! {
                tr id=[id] style=(format!("background: rgb(var(--heat) / {heat:.0}%)")) {
                    td.dim[is_call] {
                        @if let Some(it) = cycles {
                            (format!("{:.1}%", percent(it, self.profile.busy_cycles())))
                        }
                    }
                    td.dim[is_call] { @if let Some(it) = cycles { (it) } }
                    td { @if let Some(it) = line.filter(|_| !is_call) { (it.work.issue_groups) } }
                    td.number { @if let Some(it) = number { (it) } }
                    td.text { (tabbed.join("\t")) }
                }
            }
        };
        html! {
            h2 { (file.as_deref().unwrap_or("Code with no source")) }
            section { table.source {
                tr { th { "share" } th { "cycles" } th { "issued" } th { "line" } th {} }
                @if let Some(source) = &lines[0].source {
                    @for number in 1..=source.line_count() {
                        @if is_shown(number) {
                            @for it in advice().filter(|it| it.place.line == Some(number)) {
                                tr { td colspan="4" {} td.text.note { (prose(&it.message)) } }
                            }
                            @let text = source.line(number).unwrap_or_default().trim_end();
                            @let id = format!("f{index}-{number}");
                            (row(Some(id), Some(number), counted.get(&number).copied(), text))
                        } @else if number > 1 && is_shown(number - 1) {
                            (row(None, None, None, "⋯"))
                        }
                    }
                } @else {
                    @for line in lines { (row(None, None, Some(line), &line.text)) }
                }
            } }
        }
    }
}

/// A message, with what it has in backticks as code.
fn prose(message: &str) -> Markup {
    html! {
        @for (index, part) in message.split('`').enumerate() {
            @if index % 2 == 1 { code { (part) } } @else { (part) }
        }
    }
}

fn usage(usage: &Usage) -> Markup {
    let against = |rate: f64, peak: u64| {
        html! {
            @if rate > 0.0 {
                (format!("{rate:.1}")) span.dim { " of " (peak) }
                span.gauge { span style=(format!("width: {:.0}%", 100.0 * rate / peak.max(1) as f64)) {} }
            }
        }
    };
    html! {
        td { (format!("{:.0}%", usage.main_slots)) }
        td { (format!("{:.0}%", usage.aux_slots)) }
        td {
            @if usage.macs > 0 {
                (format!("{:.1}", usage.macs_per_cycle)) span.dim { " of " (usage.peak_macs_per_cycle) }
            }
        }
        td { (against(usage.flops_per_cycle, usage.peak_flops_per_cycle)) }
        td.text { (usage.unit.as_deref().unwrap_or_default()) }
        td { (against(usage.bytes_per_cycle, usage.peak_bytes_per_cycle)) }
    }
}
