//! Diagnostics as the protocol has them, each under the file that it is shown in.

use std::{
    collections::BTreeMap,
    path::{Path, PathBuf},
};

use ipusim_asm::Index;
use ipusim_program::{Diagnostic, ExpansionKind, Severity, SourceFile, Span};
use lsp_types::{
    CodeAction, CodeActionKind, DiagnosticRelatedInformation, DiagnosticSeverity, DiagnosticTag,
    NumberOrString, Range, TextEdit, Uri, WorkspaceEdit,
};
use serde_json::json;

use crate::{
    cursor::code_of,
    documents::{Documents, path_of_file},
    position,
};

/// How many of the macro calls that led to a place are listed.
const MOST_CALLS: usize = 16;

#[derive(Default)]
pub struct Board(pub BTreeMap<PathBuf, Vec<lsp_types::Diagnostic>>);

impl Board {
    /// One with no place goes to the case `fallback`: where that names its subject, or else its top.
    pub fn add(&mut self, diagnostic: &Diagnostic, fallback: &Path, documents: &Documents) {
        let note = |span: &Span, message: String| {
            Some(DiagnosticRelatedInformation { location: documents.location(span)?, message })
        };
        let site = diagnostic.primary.as_ref().map(|label| &label.site);
        let calls = site.into_iter().flat_map(|site| site.expansions()).take(MOST_CALLS);
        let calls = calls.filter_map(|it| note(&it.call.span, format!("in {it}, from here")));
        let related = diagnostic.related_places().iter();
        let related = related.filter_map(|it| note(&it.site.span, it.message.clone()));
        let mut shown = lsp_types::Diagnostic {
            severity: Some(match diagnostic.severity {
                Severity::Error => DiagnosticSeverity::ERROR,
                Severity::Warning => DiagnosticSeverity::WARNING,
                Severity::Note => DiagnosticSeverity::INFORMATION,
            }),
            // VS Code would show `ipusim(undefined)`, which reads as a fault of its own.
            code: diagnostic
                .code
                .filter(|&it| it != "undefined")
                .map(|it| NumberOrString::String(it.into())),
            related_information: Some(related.chain(calls).collect()),
            ..plain(Range::default(), message(diagnostic))
        };
        let named =
            site.is_none().then(|| quoted_in(fallback, diagnostic.subject()?, documents)).flatten();
        let mut spans = site.into_iter().flat_map(|site| site.spans()).chain(&named);
        let Some((path, span)) = spans.find_map(in_file) else {
            return self.put(fallback.into(), shown);
        };
        // A fault in a macro is shown at the call too, which is more often what is being edited.
        let calls = site.into_iter().flat_map(|site| site.expansions());
        let calls = calls.filter(|it| !matches!(it.kind, ExpansionKind::Repeat(_)));
        if let Some((caller, call)) = calls.filter_map(|it| in_file(&it.call.span)).last()
            && call != span
        {
            let related_information = note(span, "the fault is here".into()).map(|it| vec![it]);
            let range = position::range(call);
            self.put(caller, lsp_types::Diagnostic { range, related_information, ..shown.clone() });
        }
        shown.range = position::range(span);
        shown.data = diagnostic.suggested_fix().and_then(|fix| {
            let start = span.range().start + span.text().find(&fix.wrong)?;
            let wrong = span.file().span(start..start + fix.wrong.len());
            Some(json!(TextEdit::new(position::range(&wrong), fix.meant.clone())))
        });
        self.put(path, shown);
    }

    /// Editors dim what is tagged as unnecessary.
    pub fn dim_inactive(&mut self, unit: &Index, file: &SourceFile, path: &Path) {
        let mut spans: Vec<_> =
            unit.inactive().filter(|it| it.file().name() == file.name()).collect();
        spans.sort_by_key(|span| span.range().start);
        let code = code_of(file.text());
        let is_blank = |text: &str| text.chars().all(|it| it.is_whitespace() || "~;".contains(it));
        let adjoin =
            |a: &&Span, b: &&Span| code.get(a.range().end..b.range().start).is_some_and(is_blank);
        for run in spans.chunk_by(adjoin) {
            let (start, end) = (run[0].range().start, run[run.len() - 1].range().end);
            let Some(text) = code.get(start..end).filter(|text| !is_blank(text)) else { continue };
            // What follows a directive on its line is only a comment.
            let first =
                start + text.len() - text.trim_start_matches([' ', '\t', '~']).trim_start().len();
            let range = position::range(&run[0].file().span(first..start + text.trim_end().len()));
            let hint = lsp_types::Diagnostic {
                severity: Some(DiagnosticSeverity::HINT),
                tags: Some(vec![DiagnosticTag::UNNECESSARY]),
                ..plain(range, "a conditional switches this off".into())
            };
            self.put(path.into(), hint);
        }
    }

    /// Several open files may share a build, and a run repeats the assembler's errors.
    fn put(&mut self, path: PathBuf, new: lsp_types::Diagnostic) {
        let list = self.0.entry(path).or_default();
        if list.iter().all(|old| (old.range, &old.message) != (new.range, &new.message)) {
            list.push(new);
        }
    }

    pub fn quick_fixes(&self, path: &Path, uri: &Uri, range: Range) -> Vec<CodeAction> {
        let touches = |it: &&lsp_types::Diagnostic| {
            it.range.start.line <= range.end.line && range.start.line <= it.range.end.line
        };
        let action = |diagnostic: &lsp_types::Diagnostic| {
            let edit: TextEdit = serde_json::from_value(diagnostic.data.clone()?).ok()?;
            Some(CodeAction {
                title: match edit.new_text.as_str() {
                    "" => "Delete the character".into(),
                    " " => "Change to a plain space".into(),
                    meant => format!("Change to `{meant}`"),
                },
                kind: Some(CodeActionKind::QUICKFIX),
                diagnostics: Some(vec![diagnostic.clone()]),
                edit: Some(WorkspaceEdit::new([(uri.clone(), vec![edit])].into())),
                is_preferred: Some(true),
                ..CodeAction::default()
            })
        };
        self.0.get(path).into_iter().flatten().filter(touches).filter_map(action).collect()
    }
}

fn in_file(span: &Span) -> Option<(PathBuf, &Span)> {
    Some((path_of_file(span.file())?, span))
}

fn quoted_in(case: &Path, name: &str, documents: &Documents) -> Option<Span> {
    let file = documents.source(case)?;
    let mut quoted = ['"', '\''].iter().map(|quote| format!("{quote}{name}{quote}"));
    let start = quoted.find_map(|it| file.text().find(&it))? + 1;
    Some(file.span(start..start + name.len()))
}

fn plain(range: Range, message: String) -> lsp_types::Diagnostic {
    lsp_types::Diagnostic { range, message, source: Some("ipusim".into()), ..Default::default() }
}

fn message(diagnostic: &Diagnostic) -> String {
    let label = diagnostic.primary.iter().map(|it| it.message.clone()).filter(|it| !it.is_empty());
    let notes = diagnostic.notes.iter().map(|note| format!("note: {note}"));
    let help = diagnostic.help.iter().map(|help| format!("help: {help}"));
    let lines = [diagnostic.message.clone()].into_iter().chain(label).chain(notes).chain(help);
    lines.collect::<Vec<_>>().join("\n")
}
