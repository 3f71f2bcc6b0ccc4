//! The outline of a source.

use ipusim_asm::{Name, NameKind};
use lsp_types::{DocumentSymbol, SymbolKind};

use crate::{cursor::Cursor, position};

/// Everything from a function's label to its `.size`, or else to the next function, goes under it.
/// Each label extends to the next, so that an editor can say where the cursor is.
pub fn outline(cursor: Cursor) -> Vec<DocumentSymbol> {
    let is_here = |name: &&Name| name.span.file().name() == cursor.file.name();
    let mut names: Vec<_> = cursor.unit.names.iter().filter(is_here).collect();
    names.sort_by_key(|name| name.span.range().start);
    // A label in a macro has a name for each call.
    names.dedup_by(|a, b| a.span == b.span);
    let is_label = |name: &Name| name.kind == NameKind::Label;
    let is_function = |name: &Name| is_label(name) && !name.text.starts_with(".L");
    let mut symbols: Vec<DocumentSymbol> = Vec::new();
    for (index, &name) in names.iter().enumerate() {
        let mut later = names[index + 1..].iter();
        let start_of =
            |next: Option<&&Name>| next.map_or(cursor.code.len(), |it| it.span.range().start);
        let (kind, end) = match name.kind {
            _ if is_function(name) => {
                let next = start_of(later.find(|it| is_function(it)));
                (SymbolKind::FUNCTION, size_directive(cursor.code, name, next).unwrap_or(next))
            }
            NameKind::Label => (SymbolKind::KEY, start_of(later.find(|it| is_label(it)))),
            NameKind::Macro => (SymbolKind::METHOD, 0),
            NameKind::Define => (SymbolKind::CONSTANT, 0),
            NameKind::Symbol(_) => (SymbolKind::VARIABLE, 0),
        };
        let own = name.span.range();
        #[expect(deprecated, reason = "the protocol's type still has the field")]
        let mut symbol = DocumentSymbol {
            name: name.text.clone(),
            detail: name.parameters.as_ref().map(|names| names.join(", ")),
            kind,
            tags: None,
            deprecated: None,
            range: position::range(&cursor.file.span(own.start..end.max(own.end))),
            selection_range: position::range(&name.span),
            children: None,
        };
        match symbols.last_mut().filter(|last| last.kind == SymbolKind::FUNCTION) {
            Some(function) if !is_function(name) && symbol.range.start < function.range.end => {
                symbol.range.end = symbol.range.end.min(function.range.end);
                function.children.get_or_insert_default().push(symbol);
            }
            _ => symbols.push(symbol),
        }
    }
    symbols
}

/// Where a label's `.size` starts, if it has one before the offset `end`.
fn size_directive(code: &str, label: &Name, end: usize) -> Option<usize> {
    let start = label.span.range().end;
    let body = code.get(start..end)?;
    let is_own = |&(at, directive): &(usize, &str)| {
        body[at + directive.len()..]
            .split(',')
            .next()
            .is_some_and(|it| it.trim() == label.span.text())
    };
    body.match_indices(".size").find(is_own).map(|(at, _)| start + at)
}
