//! What the word under the cursor means.

use ipusim_asm::{Disk, Name, NameKind, Options, assemble};
use ipusim_isa::Register;
use ipusim_program::{SourceFile, Span};
use lsp_types::{Hover, HoverContents, MarkupContent, MarkupKind};

use crate::{Reference, cursor::Cursor, names::Mention, position};

/// How much of a definition, and of the comment above it, is shown.
const MOST_LINES: usize = 16;

pub fn markdown(value: String) -> MarkupContent {
    MarkupContent { kind: MarkupKind::Markdown, value }
}

pub fn hover_over(word: &Span, text: String) -> Hover {
    Hover { contents: HoverContents::Markup(markdown(text)), range: Some(position::range(word)) }
}

pub fn hover(cursor: Cursor, reference: Reference) -> Option<Hover> {
    if let Some(Mention { word, name: Some(name), .. }) = cursor.mention() {
        return Some(hover_over(&word, describe(cursor, &word, name)));
    }
    let word = cursor.word();
    let constant = ipusim_asm::constants(cursor.analysis.arch).get(word.text());
    let constant = constant.map(|&it| format!("Built in: {}", number(it.into())));
    let starts_statement = Cursor { offset: word.range().start, ..cursor }.statement().is_empty();
    let entry =
        || reference(word.text()).filter(|_| starts_statement || word.text().starts_with('$'));
    Some(hover_over(&word, constant.or_else(|| register(word.text())).or_else(entry)?))
}

fn register(word: &str) -> Option<String> {
    let register = Register::from_name(word.strip_prefix('$')?)?;
    let (numbered, file) = match register {
        Register::M(number) => (format!("$m{number}"), "main"),
        Register::A(number) => (format!("$a{number}"), "aux"),
    };
    let alias = Register::ALIASES.iter().find(|(_, it)| *it == register);
    let alias = alias.map(|(name, _)| format!(", also called `${name}`")).unwrap_or_default();
    let fixed = if register.is_writable() { "" } else { " A worker cannot write it." };
    Some(format!("The {file} register `{numbered}`{alias}.{fixed}"))
}

fn describe(cursor: Cursor, word: &Span, name: &Name) -> String {
    let mut parts = vec![code_block(&definition(name))];
    match name.span.file().name() {
        "<command line>" => parts.push("From the case's `[defines]`.".into()),
        file if file.starts_with('<') => parts.push("Built in.".into()),
        _ => {}
    }
    let is_set_once = || cursor.unit.names.iter().filter(|it| it.text == name.text).count() == 1;
    match (name.kind, cursor.unit.expansion_at(word)) {
        (NameKind::Define, Some(text)) if cursor.follows(word, '$') => {
            parts.push(format!("Here it is `${text}`."));
        }
        (NameKind::Define, Some(text)) if let Some(value) = value(text) => {
            parts.push(format!("Here it is {}.", number(value)));
        }
        (NameKind::Define | NameKind::Macro, Some(text)) => {
            parts.extend(["Here it expands to".into(), code_block(text)]);
        }
        (NameKind::Symbol(Some(value)), _) => {
            let verb = if is_set_once() { "is" } else { "starts as" };
            parts.push(format!("It {verb} {}.", number(value)));
        }
        _ => {}
    }
    parts.join("\n\n")
}

/// The line that defines a name, with those that continue it and the comment above it.
fn definition(name: &Name) -> String {
    let (file, first) = (name.span.file(), name.span.line());
    let line = |number| file.line(number).unwrap_or("");
    let is_comment = |&number: &u32| line(number).trim_start().starts_with("//");
    let above = (1..first).rev().take_while(is_comment).take(MOST_LINES).count() as u32;
    let below =
        (first..).take_while(|&it| line(it).ends_with('\\')).take(MOST_LINES).count() as u32;
    let lines: Vec<_> = (first - above..=first + below).map(line).collect();
    lines.join("\n").trim().into()
}

/// The assembler works it out, since its operators do not rank as C's do.
fn value(expression: &str) -> Option<i64> {
    let source = SourceFile::new("", format!(".quad ({expression})"));
    let object = assemble(source, &Options::default(), &Disk).ok()?;
    let section = object.sections.iter().find(|section| !section.bytes.is_empty())?;
    let bytes = section.bytes[..].try_into().ok().filter(|_| section.relocations.is_empty())?;
    Some(i64::from_le_bytes(bytes))
}

fn number(value: i64) -> String {
    if value < 10 { format!("`{value}`") } else { format!("`{value}` (`{value:#x}`)") }
}

fn code_block(code: &str) -> String {
    format!("```ipu-asm\n{code}\n```")
}
