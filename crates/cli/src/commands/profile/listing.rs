//! The source, with cycles beside the lines that ran.

use anstyle::{AnsiColor, Style};
use ipusim_profile::{LineProfile, Profile};
use ipusim_run::printable;

use super::percent;
use crate::output::DIM;

/// A gap of up to this many lines between two that ran is shown rather than cut.
const LONGEST_GAP: u32 = 3;
/// The share, in percent, from which a line stands out.
const HOT_SHARE: f64 = 2.0;
const HOT: Style = AnsiColor::Yellow.on_default().bold();
const TAB: usize = 8;

/// A section for each file.
pub fn files(profile: &Profile) -> Vec<String> {
    let files = profile.lines.chunk_by(|a, b| a.file == b.file);
    files.map(|lines| file(lines, profile.busy_cycles())).collect()
}

fn file(lines: &[LineProfile], busy: u64) -> String {
    let name = lines[0].file.as_deref().map_or("code with no source".into(), printable);
    let mut rows = vec![format!(
        "{DIM}{:>6} {:>10} {:>8} {:>6}{DIM:#}  {name}",
        "share", "cycles", "issued", "line"
    )];
    let mut next = 1;
    for line in lines {
        if let (Some(source), Some(number)) = (&line.source, line.line) {
            // After a cut, the line before is usually the label or the comment that says where we are.
            let first = if number - next > LONGEST_GAP { number - 1 } else { next };
            rows.extend((first > next && next > 1).then(|| format!("{DIM}{:>33}{DIM:#}", "...")));
            let context = |number| {
                let text = expand(source.line(number).unwrap_or_default());
                format!("{DIM}{number:>33}{}{DIM:#}", format!("  {text}").trim_end())
            };
            rows.extend((first..number).map(context));
            next = number + 1;
        }
        rows.push(counted_row(line, busy));
    }
    rows.join("\n")
}

/// A macro call shows what its expansion costs in brackets, since those lines show it too.
fn counted_row(line: &LineProfile, busy: u64) -> String {
    let cycles = line.work.cycles + line.macro_cycles;
    let share = percent(cycles, busy);
    let (cycles, issued, style) = match line.work.issue_groups {
        0 => (format!("({cycles})"), String::new(), DIM),
        issued => (
            cycles.to_string(),
            issued.to_string(),
            if share >= HOT_SHARE { HOT } else { Style::new() },
        ),
    };
    let number = line.line.map_or(String::new(), |number| number.to_string());
    format!(
        "{style}{share:>5.1}% {cycles:>10} {issued:>8}{style:#} {DIM}{number:>6}{DIM:#}  {}",
        expand(&line.text)
    )
}

/// Tabs become spaces, since the columns before the text would shift their stops.
fn expand(text: &str) -> String {
    let mut expanded = String::new();
    for part in text.trim_end().split('\t') {
        expanded += &printable(part);
        expanded += &" ".repeat(TAB - expanded.chars().count() % TAB);
    }
    expanded.trim_end().into()
}
