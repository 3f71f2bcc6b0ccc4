//! Between byte offsets and the protocol's lines and UTF-16 columns.

use std::sync::Arc;

use ipusim_program::{SourceFile, Span};
use lsp_types::{Position, Range};

/// A position past the end of its line, or of the file, stands for that end.
pub fn offset(file: &SourceFile, position: Position) -> usize {
    let Some(line) = file.line(position.line.saturating_add(1)) else { return file.text().len() };
    let mut units = 0;
    let is_past = |&(_, character): &(usize, char)| {
        units += character.len_utf16();
        units > position.character as usize
    };
    let column = line.char_indices().find(is_past).map_or(line.len(), |(at, _)| at);
    line.as_ptr().addr() - file.text().as_ptr().addr() + column
}

pub fn position(file: &Arc<SourceFile>, offset: usize) -> Position {
    let before = &file.text()[..offset];
    let column = before.rsplit('\n').next().unwrap_or(before).encode_utf16().count();
    Position::new(file.span(offset..offset).line() - 1, column as u32)
}

pub fn range(span: &Span) -> Range {
    Range::new(position(span.file(), span.range().start), position(span.file(), span.range().end))
}
