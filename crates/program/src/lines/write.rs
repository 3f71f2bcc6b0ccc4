//! Writes a DWARF 4 line table.

use std::collections::HashMap;

use gimli::constants::*;

use super::{DEBUG_LINE, is_debug_section};
use crate::{
    Binding, Definition, Object, ObjectSymbol, Relocation, RelocationKind, Section, SectionKind,
};

/// The code from this offset on came from this place.
#[derive(Clone, Copy, Debug)]
pub struct LineRow {
    pub section: usize,
    pub offset: u32,
    /// Counted from 1.
    pub file: u32,
    pub line: u32,
    pub column: u32,
}

/// Instructions are counted in bytes. The figures for special opcodes are the usual ones, though
/// none is used. Then come the operands that each standard opcode takes, and no folders.
const PARAMETERS: [u8; 19] = [1, 1, 1, -5i8 as u8, 14, 13, 0, 1, 1, 1, 1, 0, 0, 0, 1, 0, 0, 1, 0];

impl Object {
    /// The rows of each section must be in order of offset.
    pub fn add_line_table(&mut self, files: &[String], mut rows: Vec<LineRow>) {
        rows.retain(|row| self.sections[row.section].kind == SectionKind::Code);
        rows.sort_by_key(|row| row.section);
        if rows.is_empty() {
            return;
        }
        let is_table = |it: &Section| it.name == DEBUG_LINE && it.kind == SectionKind::Unloaded;
        let index = self.sections.iter().position(is_table).unwrap_or_else(|| {
            self.sections.push(Section::new(DEBUG_LINE, SectionKind::Unloaded));
            self.sections.len() - 1
        });
        let mut table = std::mem::take(&mut self.sections[index].bytes);
        let start = table.len();
        let mut header = PARAMETERS.to_vec();
        files
            .iter()
            .for_each(|file| header.extend(file.bytes().filter(|&it| it != 0).chain([0; 4])));
        header.push(0);
        table.extend([0, 0, 0, 0, 4, 0].into_iter().chain((header.len() as u32).to_le_bytes()));
        table.extend(header);
        for rows in rows.chunk_by(|a, b| a.section == b.section) {
            let section = rows[0].section;
            table.extend([0, 5, DW_LNE_set_address.0]);
            let (offset, symbol) = (table.len() as u32, self.symbols.len());
            let first = ObjectSymbol::new(
                &self.sections[section].name,
                Definition::InSection { section, offset: 0 },
            );
            self.symbols.push(ObjectSymbol { binding: Binding::Anonymous, ..first });
            let kind = RelocationKind::Abs32;
            self.sections[index].relocations.push(Relocation { offset, kind, symbol, addend: 0 });
            table.extend([0; 4]);
            sequence(&mut table, rows, self.sections[section].bytes.len() as u32);
        }
        let length = (table.len() - start - 4) as u32;
        table[start..start + 4].copy_from_slice(&length.to_le_bytes());
        self.sections[index].bytes = table;
    }

    /// Replaces all debug sections by a table of where the code's statements were written.
    pub(crate) fn record_origins(&mut self) {
        let (mut files, mut numbers, mut rows) = (Vec::new(), HashMap::new(), Vec::new());
        for (index, section) in self.sections.iter_mut().enumerate() {
            if section.kind == SectionKind::Unloaded && is_debug_section(&section.name) {
                (section.bytes, section.relocations) = Default::default();
            }
            for origin in section.origins.iter().filter(|_| section.kind == SectionKind::Code) {
                let (span, offset) = (&origin.site.span, origin.offset);
                let file =
                    *numbers.entry(span.file().name().to_owned()).or_insert_with_key(|name| {
                        files.push(name.clone());
                        files.len() as u32
                    });
                let line = span.line();
                // Only a `.loc` gives a column, so that indenting assembly does not change its object.
                let column = match section.listed.is_empty() {
                    true => 0,
                    false => (span.range().start - span.file().line_range(line).start) as u32 + 1,
                };
                rows.push(LineRow { section: index, offset, file, line, column });
            }
        }
        self.add_line_table(&files, rows);
    }
}

fn sequence(table: &mut Vec<u8>, rows: &[LineRow], end: u32) {
    let mut last = LineRow { section: 0, offset: 0, file: 1, line: 1, column: 0 };
    for &row in rows {
        let changes = [
            (DW_LNS_set_file, row.file != last.file, row.file.into()),
            (DW_LNS_set_column, row.column != last.column, row.column.into()),
            (
                DW_LNS_advance_line,
                row.line != last.line,
                i64::from(row.line) - i64::from(last.line),
            ),
            (
                DW_LNS_advance_pc,
                row.offset > last.offset,
                row.offset.saturating_sub(last.offset).into(),
            ),
        ];
        changes
            .into_iter()
            .filter(|it| it.1)
            .for_each(|(opcode, _, value)| put(table, opcode, value));
        table.push(DW_LNS_copy.0);
        last = row;
    }
    put(table, DW_LNS_advance_pc, end.saturating_sub(last.offset).into());
    table.extend([0, 1, DW_LNE_end_sequence.0]);
}

/// The signed LEB128 of a number that is not negative also serves as its unsigned one.
fn put(table: &mut Vec<u8>, opcode: DwLns, mut operand: i64) {
    table.push(opcode.0);
    while !(-64..64).contains(&operand) {
        table.push(operand as u8 | 0x80);
        operand >>= 7;
    }
    table.push(operand as u8 & 0x7f);
}
