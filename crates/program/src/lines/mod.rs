//! Source lines from DWARF, which become the origins of an object's code.
//!
//! Every tool reads origins, so it shows C++ as it shows assembly, and an inlined function as it
//! shows a macro. A listing's `.loc`s take the same road: the assembler makes a line table of them.

mod read;
mod write;

use std::collections::BTreeSet;
use std::sync::Arc;

use self::read::{Lines, Place};
pub use self::write::LineRow;
use crate::{
    Diagnostic, Expansion, ExpansionKind, Object, Origin, Program, SectionKind, Site, SourceFile,
    Span,
};

const DEBUG_PREFIX: &str = ".debug_";
const DEBUG_LINE: &str = ".debug_line";
const MISSING: &str = "<source not found>";

pub(crate) fn is_debug_section(name: &str) -> bool {
    name.starts_with(DEBUG_PREFIX)
}

impl Object {
    /// Takes the origins of its code from its line tables, if it has any. `find` is asked once for
    /// each file that they name. Tables that cannot be read cost only a warning.
    pub fn use_line_tables(&mut self, mut find: impl FnMut(&str) -> Option<Arc<SourceFile>>) {
        if !self.sections.iter().any(|it| it.name == DEBUG_LINE && !it.bytes.is_empty()) {
            return;
        }
        let lines = match Lines::read(self) {
            Ok(lines) => lines,
            Err(error) => {
                let message = format!("the source lines of {} cannot be read: {error}", self.name);
                return self.warnings.push(Diagnostic::warning(message));
            }
        };
        let open = |(path, used): &(String, BTreeSet<u32>)| {
            let last = used.last().copied().unwrap_or(0);
            let found = find(path).filter(|file| file.line_count() >= last);
            found.map_or_else(|| (placeholder(path, used), false), |file| (file, true))
        };
        let files: Vec<_> = lines.files.iter().map(open).collect();
        let site = |place: Place, inside: Option<&Arc<Expansion>>| {
            let (file, is_found) = &files[place.file];
            // Code from a header that is not here is better shown at the user's own line.
            let own =
                inside.map(|it| &it.call).filter(|call| !is_found && !is_placeholder(&call.span));
            own.cloned().unwrap_or_else(|| Site {
                span: span(file, Place { column: place.column * u32::from(*is_found), ..place }),
                expansion: inside.cloned(),
            })
        };
        let mut calls: Vec<Arc<Expansion>> = Vec::new();
        for inlined in &lines.inlined {
            let call = site(inlined.call, inlined.parent.map(|parent| &calls[parent]));
            let name = Arc::clone(&inlined.name);
            calls.push(Arc::new(Expansion {
                kind: ExpansionKind::Inlined,
                name,
                call,
                arguments: Default::default(),
            }));
        }
        let code =
            self.sections.iter_mut().enumerate().filter(|(_, it)| it.kind == SectionKind::Code);
        for (index, section) in code {
            let site_at = |offset| {
                let (place, inside) = lines.at(index, offset)?;
                Some(site(place, inside.map(|call| &calls[call])))
            };
            if section.origins.is_empty() {
                let origin =
                    |offset| Some(Origin { offset, size: 4, site: site_at(offset)?, epoch: 0 });
                section.origins =
                    section.words().filter_map(|(offset, _)| origin(offset)).collect();
            } else {
                for origin in &mut section.origins {
                    let Some(site) = site_at(origin.offset) else { continue };
                    let site = std::mem::replace(&mut origin.site, site);
                    section.listed.push(Origin { site, ..*origin });
                }
            }
        }
    }
}

impl Program {
    /// The statement of a listing, where a `.loc` has put the code down to another file.
    pub fn listed_at(&self, address: u32) -> Option<&Span> {
        let segment = self.segment_at(address)?;
        let (listed, offset) = (&segment.section.listed, address - segment.address());
        let found = listed.binary_search_by_key(&offset, |origin| origin.offset).ok()?;
        Some(&listed[found].site.span)
    }
}

/// Stands for a file that is not here, or is too short to be the one that was compiled.
fn placeholder(path: &str, used: &BTreeSet<u32>) -> Arc<SourceFile> {
    let lines = 1..=used.last().copied().unwrap_or(0);
    let text = lines.flat_map(|line| [if used.contains(&line) { MISSING } else { "" }, "\n"]);
    SourceFile::new(path, text.collect::<String>())
}

fn is_placeholder(span: &Span) -> bool {
    span.text() == MISSING
}

/// From the column, or else the line's first word, to the end of its code.
fn span(file: &Arc<SourceFile>, Place { line, column, .. }: Place) -> Span {
    let range = file.line_range(line);
    let text = &file.text()[range.clone()];
    let start = match column.checked_sub(1) {
        Some(column) => text.floor_char_boundary(column as usize),
        None => text.len() - text.trim_start().len(),
    };
    // A bounded look, since a whole program may be on one line.
    let rest = &text[start..text.floor_char_boundary(start + 200)];
    let code = rest.split("//").next().unwrap_or(rest).trim_end();
    file.span(range.start + start..range.start + start + code.len())
}
