//! Something that went wrong at a place in the program.

use std::fmt;

use ipusim_check::FindingKind;
use ipusim_program::{Diagnostic, Program, Span};
use ipusim_tile::Context;
use serde::Serialize;

/// Whether a finding fails the run.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Severity {
    /// It does not.
    Warning,
    /// It does.
    Error,
}

impl fmt::Display for Severity {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Severity::Warning => "warning",
            Severity::Error => "error",
        })
    }
}

/// Where a context was.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Location {
    /// `supervisor`, or `worker 0` to `worker 5`.
    pub context: String,
    /// The source file, unless the code has none.
    pub file: Option<String>,
    /// The line in it, counted from 1.
    pub line: Option<u32>,
    /// The address of the instruction.
    pub pc: u32,
    /// Which tile, for a related place of a finding about exchange.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub tile: Option<usize>,
}

impl Location {
    pub(crate) fn of(program: &Program, context: Context, pc: u32) -> Self {
        Self::new(context, pc, program.site_at(pc).map(|site| &site.span))
    }

    fn new(context: Context, pc: u32, span: Option<&Span>) -> Self {
        let file = span.map(|span| span.file().name().into());
        Self { context: context.to_string(), file, line: span.map(Span::line), pc, tile: None }
    }
}

/// An exception, a cycle limit or a sanitizer's report. It displays with source excerpts.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Finding {
    /// A fixed name for what happened, such as `misaligned-access` or `write-race`.
    pub kind: &'static str,
    /// Whether it fails the run.
    #[serde(serialize_with = "super::as_text")]
    pub severity: Severity,
    /// Where it happened.
    #[serde(flatten)]
    pub location: Location,
    /// What happened, in one line.
    pub message: String,
    /// Other places involved, such as the other side of a race.
    pub related: Vec<Location>,
    /// The macro calls that led to `location`, innermost first.
    pub expanded_from: Vec<Location>,
    /// Further facts, such as the operands.
    pub notes: Vec<String>,
    /// Which tile, in a run of several. It is the first, if others have the same finding.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub tile: Option<usize>,
    /// All the tiles that have it, in a run of several.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub tiles: Vec<usize>,
    #[serde(skip)]
    pub(crate) diagnostic: Diagnostic,
}

impl Finding {
    /// The whole text, with ANSI colours if asked for.
    pub fn render(&self, colour: bool) -> String {
        let note = match (self.tile, self.tiles.len()) {
            (None, _) => return self.diagnostic.render(colour),
            (Some(tile), ..=1) => format!("on tile {tile}"),
            (Some(tile), count) => format!("on tile {tile} and {} more", count - 1),
        };
        self.diagnostic.clone().note(note).render(colour)
    }

    /// Makes it one that fails the run.
    pub(crate) fn escalate(&mut self) {
        (self.severity, self.diagnostic.severity) =
            (Severity::Error, ipusim_program::Severity::Error);
    }
}

impl fmt::Display for Finding {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.render(false))
    }
}

/// An instruction that a finding concerns.
#[derive(Clone, Debug)]
pub struct Mention {
    /// Who executed it.
    pub context: Context,
    /// Its address: for the aux half of a bundle, 4 past the bundle's.
    pub pc: u32,
    /// The words to print under its source.
    pub label: String,
}

/// Makes a finding of a diagnostic that has as yet no places.
pub fn finding(
    program: &Program,
    kind: FindingKind,
    diagnostic: Diagnostic,
    at: &Mention,
    related: &[Mention],
) -> Finding {
    let mut diagnostic = diagnostic.code(kind.name());
    let locate = |place: &Mention| Location::of(program, place.context, place.pc);
    let sourceless =
        |place: &Mention| format!("{}: {}", describe_address(program, place.pc), place.label);
    diagnostic = match program.site_at(at.pc) {
        Some(site) => diagnostic.at(site.clone(), &at.label),
        None => diagnostic.note(sourceless(at)),
    };
    for place in related.iter().filter(|place| !place.label.is_empty()) {
        diagnostic = match program.site_at(place.pc) {
            Some(site) => diagnostic.related(site.clone(), &place.label),
            None => diagnostic.note(sourceless(place)),
        };
    }
    let calls = program.site_at(at.pc).into_iter().flat_map(|site| site.spans().skip(1));
    Finding {
        kind: kind.name(),
        severity: match diagnostic.severity {
            ipusim_program::Severity::Error => Severity::Error,
            _ => Severity::Warning,
        },
        location: locate(at),
        message: diagnostic.message.clone(),
        related: related.iter().map(locate).collect(),
        expanded_from: calls.map(|span| Location::new(at.context, at.pc, Some(span))).collect(),
        notes: diagnostic.notes.clone(),
        tile: None,
        tiles: Vec::new(),
        diagnostic,
    }
}

fn describe_address(program: &Program, address: u32) -> String {
    match program.symbol_before(address) {
        Some(symbol) => {
            format!("at {address:#x} ({}+{})", symbol.title(), address - symbol.address)
        }
        None => format!("at {address:#x}, outside the program"),
    }
}
