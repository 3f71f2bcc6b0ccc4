//! Draws a diagnostic as rustc does. The work and the output are bounded whatever the input.

use std::borrow::Cow;
use std::ops::Range;
use std::sync::Arc;

use annotate_snippets::{AnnotationKind, Element, Group, Level, Origin, Renderer, Snippet};

use crate::{Diagnostic, Expansion, Label, Severity, Site, Span};

/// A longer line is shown as a window of this many bytes.
const LONGEST_LINE: usize = 400;
/// A longer run without a space, in a message, can only be a name quoted from the input.
const LONGEST_WORD: usize = 300;
const LONGEST_MESSAGE: usize = 4000;
/// Labels within this many lines of the primary one share its excerpt.
const NEARBY_LINES: u32 = 200;
/// How much of each end of a long expansion chain is shown.
const CHAIN_END: usize = 3;

struct Mark<'a> {
    kind: AnnotationKind,
    span: &'a Span,
    message: &'a str,
}

impl<'a> Mark<'a> {
    fn new(kind: AnnotationKind, label: &'a Label) -> Self {
        Self { kind, span: &label.site.span, message: &label.message }
    }

    /// The span's first line, which is all that gets underlined.
    fn line(&self) -> Range<usize> {
        self.span.file().line_range(self.span.line())
    }

    fn can_share_excerpt(&self, other: &Mark) -> bool {
        let (a, b) = (self.span.line(), other.span.line());
        let file = self.span.file();
        Arc::ptr_eq(file, other.span.file())
            && a.abs_diff(b) <= NEARBY_LINES
            && (a.min(b)..=a.max(b)).all(|line| file.line_range(line).len() <= LONGEST_LINE)
    }
}

pub(crate) fn render(diagnostic: &Diagnostic, colour: bool) -> String {
    let level = match diagnostic.severity {
        Severity::Note => Level::NOTE,
        Severity::Warning => Level::WARNING,
        Severity::Error => Level::ERROR,
    };
    let mut title = level.primary_title(printable(&diagnostic.message));
    if let Some(code) = diagnostic.code {
        title = title.id(code);
    }
    let calls = diagnostic.details.related.iter().filter_map(describe_calls);
    let notes = diagnostic.notes.iter().map(|note| printable(note)).chain(calls);
    let main = Group::with_title(title)
        .elements(excerpts(diagnostic))
        .elements(notes.map(|note| Level::NOTE.message(note)))
        .elements(diagnostic.help.iter().map(|help| Level::HELP.message(printable(help))));
    let mut groups = vec![main];
    groups.extend(diagnostic.primary.iter().flat_map(|label| chain(&label.site)));
    if colour { Renderer::styled() } else { Renderer::plain() }.render(&groups)
}

fn excerpts(diagnostic: &Diagnostic) -> Vec<Element<'_>> {
    let primary = diagnostic.primary.iter().map(|label| Mark::new(AnnotationKind::Primary, label));
    let related =
        diagnostic.details.related.iter().map(|label| Mark::new(AnnotationKind::Context, label));
    let mut clusters: Vec<Vec<Mark>> = Vec::new();
    for mark in primary.chain(related) {
        match clusters.iter_mut().find(|cluster| cluster[0].can_share_excerpt(&mark)) {
            Some(cluster) => cluster.push(mark),
            None => clusters.push(vec![mark]),
        }
    }
    clusters.iter().flat_map(|cluster| excerpt(cluster)).collect()
}

/// The lines that hold `marks`, which are in one file.
fn excerpt<'a>(marks: &[Mark<'a>]) -> Vec<Element<'a>> {
    let span = marks[0].span;
    let (file, text) = (span.file(), span.file().text());
    let mut shown = marks
        .iter()
        .map(Mark::line)
        .fold(marks[0].line(), |all, line| all.start.min(line.start)..all.end.max(line.end));
    let mut elements = Vec::new();
    let mut path = Some(printable(file.name()));
    if marks[0].line().len() > LONGEST_LINE {
        let start = span.range().start.saturating_sub(LONGEST_LINE / 8).max(shown.start);
        let end = (start + LONGEST_LINE / 4).min(shown.end);
        shown = text.floor_char_boundary(start)..text.ceil_char_boundary(end);
        // An excerpt would count its column from the start of the window.
        let origin = Origin::path(path.take().unwrap_or_default());
        elements.push(origin.line(span.line() as usize).char_column(span.column() as usize).into());
    }
    let annotations = marks.iter().map(|mark| {
        let Range { start, end } = mark.span.range();
        let end = end.min(mark.line().end).min(shown.end);
        let label = (!mark.message.is_empty()).then(|| printable(mark.message));
        mark.kind.span(start - shown.start..end - shown.start).label(label)
    });
    let first_line = marks.iter().map(|mark| mark.span.line()).min().unwrap_or(1);
    let snippet = Snippet::source(&text[shown.clone()]).path(path).line_start(first_line as usize);
    elements.push(snippet.annotations(annotations).into());
    elements
}

fn chain(site: &Site) -> Vec<Group<'_>> {
    let expansions: Vec<&Expansion> = site.expansions().collect();
    let hidden = CHAIN_END..expansions.len().saturating_sub(CHAIN_END);
    let mut groups = Vec::new();
    for (depth, expansion) in expansions.into_iter().enumerate() {
        if hidden.len() < 2 || !hidden.contains(&depth) {
            let title =
                Level::NOTE.secondary_title(printable(&format!("in {expansion}")).into_owned());
            let call =
                Mark { kind: AnnotationKind::Primary, span: &expansion.call.span, message: "" };
            groups.push(Group::with_title(title).elements(excerpt(&[call])));
        } else if depth == hidden.start {
            let title = format!("in {} more expansions", hidden.len());
            groups.push(Group::with_title(Level::NOTE.secondary_title(title)));
        }
    }
    groups
}

/// The chain of a related label, in one line, since its excerpts would bury the primary's.
fn describe_calls(label: &Label) -> Option<Cow<'_, str>> {
    let place = |span: &Span| format!("{}:{}", span.file().name(), span.line());
    let calls = label.site.expansions().take(2 * CHAIN_END);
    let calls: Vec<_> =
        calls.map(|each| format!("in {each} at {}", place(&each.call.span))).collect();
    let note = format!("{} is {}", place(&label.site.span), calls.join(", "));
    (!calls.is_empty()).then(|| printable(&note).into_owned().into())
}

/// Shortens what was quoted from the input, and keeps it from steering the terminal.
fn printable(text: &str) -> Cow<'_, str> {
    let is_unsafe = |c: char| c.is_control() && c != '\n';
    if text.len() <= LONGEST_WORD && !text.contains(is_unsafe) {
        return text.into();
    }
    let mut shown = String::new();
    let mut word = 0;
    for c in text.chars() {
        word = if c.is_whitespace() { 0 } else { word + 1 };
        match c {
            _ if shown.len() > LONGEST_MESSAGE => return (shown + "...").into(),
            _ if word == LONGEST_WORD => shown.push_str("..."),
            _ if word > LONGEST_WORD => {}
            '\t' => shown.push(' '),
            _ if is_unsafe(c) => shown.extend(c.escape_default()),
            _ => shown.push(c),
        }
    }
    shown.into()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{ExpansionKind, SourceFile};

    #[test]
    fn shows_excerpt_notes_and_chain() {
        let file = SourceFile::new("k.S", ".macro M\n  ad $m0\n.endm\nM\n");
        let call = file.span(24..25).into();
        let expansion = Expansion {
            kind: ExpansionKind::Macro,
            name: "M".into(),
            call,
            arguments: Arc::default(),
        };
        let site = Site { span: file.span(11..13), expansion: Some(expansion.into()) };
        let diagnostic =
            Diagnostic::error("unknown instruction").at(site, "here").suggest("ad", ["add"]);
        let expected = "\
error: unknown instruction
 --> k.S:2:3
  |
2 |   ad $m0
  |   ^^ here
  |
  = help: did you mean `add`?
note: in macro `M`
 --> k.S:4:1
  |
4 | M
  | ^";
        assert_eq!(diagnostic.to_string(), expected);
    }

    #[test]
    fn a_huge_line_gives_a_short_message_with_the_true_column() {
        let file = SourceFile::new("k.S", "(".repeat(1_000_000));
        let text = Diagnostic::error(file.text()).at(file.span(500_000..900_000), "").to_string();
        assert!(text.len() < 1000 && text.contains("k.S:1:500001"), "{text}");
    }

    #[test]
    fn control_characters_do_not_reach_the_terminal() {
        let file = SourceFile::new("\x1b[2J", "a \x1b[2J");
        let diagnostic = Diagnostic::error("\x1b[2J").at(file.span(0..1), "\x1b").note("\x1b");
        assert!(!diagnostic.to_string().contains('\x1b'));
    }
}
