//! Plain text that needs no session: names of files, source lines and tables.

use std::path::Path;

use ipusim_program::{Site, SourceFile};

pub(crate) fn file_name(file: &SourceFile) -> &str {
    Path::new(file.name()).file_name().and_then(|name| name.to_str()).unwrap_or(file.name())
}

pub(crate) fn file_and_line(Site { span, .. }: &Site) -> String {
    format!("{}:{}", file_name(span.file()), span.line())
}

/// A line of source with its tabs expanded and nothing that could command a terminal.
pub(crate) fn printable(line: &str) -> String {
    const TAB: usize = 4;
    let (mut text, mut column) = (String::new(), 0);
    for character in line.trim_end().chars() {
        let width = if character == '\t' { TAB - column % TAB } else { 1 };
        text.extend(std::iter::repeat_n(
            if character.is_control() { ' ' } else { character },
            width,
        ));
        column += width;
    }
    text
}

pub(crate) fn without_colour(text: &str) -> String {
    anstream::adapter::strip_str(text).to_string()
}

/// Lines with the cells in columns, of which those that hold `numbers` are flush right.
pub(crate) fn table(rows: &[Vec<String>], numbers: impl Fn(usize) -> bool) -> Vec<String> {
    let width = |column| {
        let cells = rows.iter().filter_map(|row| row.get(column));
        cells.map(|cell: &String| cell.chars().count()).max().unwrap_or(0)
    };
    let widths: Vec<_> = (0..rows.iter().map(Vec::len).max().unwrap_or(0)).map(width).collect();
    let line = |row: &Vec<String>| {
        let cells = row.iter().zip(&widths).enumerate().filter(|(_, (_, width))| **width > 0);
        let padded = cells.map(|(column, (cell, &width))| {
            if numbers(column) { format!("{cell:>width$}") } else { format!("{cell:width$}") }
        });
        padded.collect::<Vec<_>>().join("  ").trim_end().to_owned()
    };
    rows.iter().map(line).collect()
}

/// The characters that are in no quotes and no brackets, with their offsets.
pub(crate) fn unnested(text: &str) -> impl Iterator<Item = (usize, char)> {
    let (mut depth, mut quote, mut escaped) = (0_usize, None, false);
    text.char_indices().filter(move |&(_, character)| {
        let was_outside = depth == 0 && quote.is_none();
        match (quote, character) {
            _ if std::mem::take(&mut escaped) => {}
            (Some('"'), '\\') => escaped = true,
            (Some(open), _) => quote = quote.filter(|_| character != open),
            (None, '"' | '\'') => quote = Some(character),
            (None, '(' | '[' | '{') => depth += 1,
            (None, ')' | ']' | '}') => depth = depth.saturating_sub(1),
            _ => {}
        }
        was_outside && depth == 0 && quote.is_none()
    })
}

/// What is before and after the first [`unnested`] separator, trimmed.
pub(crate) fn split_unnested(text: &str, separates: impl Fn(char) -> bool) -> (&str, &str) {
    match unnested(text).find(|&(_, character)| separates(character)) {
        Some((at, separator)) => (text[..at].trim(), text[at + separator.len_utf8()..].trim()),
        None => (text.trim(), ""),
    }
}
