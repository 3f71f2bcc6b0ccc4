//! The contents of one section.

use std::collections::BTreeMap;

use ipusim_isa::{Instruction, Mode, Operation};
use ipusim_program::{Relocation, RelocationKind, Section, SectionKind};

use super::instruction::{spell, waiting_operand};
use super::{Annotate, CodeLine, Listing, Names};
use crate::rules::{bundle_fault, repeat_fault};
use crate::unit::FIELDS;

/// The most bytes of data on a line, and the fewest zeros that get a `.zero`.
const ROW: usize = 16;

pub struct Printer<'a> {
    listing: &'a mut Listing,
    names: &'a Names<'a>,
    index: usize,
    section: &'a Section,
    annotate: &'a mut Annotate<'a>,
    /// The relocations not yet printed, by offset.
    waiting: BTreeMap<u32, Vec<&'a Relocation>>,
    /// The offset of the latest word that is the data of an instruction.
    data_word: Option<u32>,
}

impl<'a> Printer<'a> {
    pub fn print(
        listing: &'a mut Listing,
        names: &'a Names<'a>,
        index: usize,
        section: &'a Section,
        annotate: &'a mut Annotate<'a>,
    ) {
        let mut waiting: BTreeMap<u32, Vec<_>> = BTreeMap::new();
        section
            .relocations
            .iter()
            .for_each(|each| waiting.entry(each.offset).or_default().push(each));
        let mut printer =
            Self { listing, names, index, section, annotate, waiting, data_word: None };
        let mut offset = 0;
        while let Some(room) = printer.start_line(offset) {
            let is_code = section.kind == SectionKind::Code && printer.data_word != Some(offset);
            let room = if printer.data_word == Some(offset) { room.min(4) } else { room };
            let code = (is_code && offset % 4 == 0).then(|| printer.code(offset, room));
            offset += code.flatten().unwrap_or_else(|| printer.data(offset, room));
            printer.relocations_before(offset);
        }
    }

    /// Prints the relocations that the lines so far had no way to show.
    fn relocations_before(&mut self, offset: u32) {
        while let Some(passed) = self.waiting.first_entry().filter(|first| *first.key() < offset) {
            for relocation in passed.remove() {
                let known = RelocationKind::ALL.iter().find(|(kind, _)| *kind == relocation.kind);
                let (name, target) =
                    (known.map_or("", |known| known.1), self.names.target(relocation));
                self.listing.statement(format!(".reloc {}, {name}, {target}", relocation.offset));
            }
        }
    }

    /// Prints the mode and labels at `offset`. Returns how far it is to the next label or the end.
    fn start_line(&mut self, offset: u32) -> Option<u32> {
        if let Some(mode) = self.section.mode_at(offset) {
            self.listing.set_mode(mode);
        }
        for label in self.names.labels.get(&(self.index, offset)).into_iter().flatten() {
            self.listing.label(self.names, label);
        }
        let next = self.names.labels.range((self.index, offset + 1)..(self.index + 1, 0)).next();
        let end = next.map_or(self.section.bytes.len() as u32, |(&(_, next), _)| next);
        (end > offset).then(|| end - offset)
    }

    /// The relocation at `offset`, if it is the only one and can be written in the place of a value.
    fn inline(&self, offset: u32) -> Option<(RelocationKind, String)> {
        let &[relocation] = &self.waiting.get(&offset)?[..] else { return None };
        self.names.is_symbolic(relocation).then(|| (relocation.kind, self.names.target(relocation)))
    }

    /// The word at `offset`, its text, and whether that text holds its relocation.
    fn instruction(&self, offset: u32) -> Option<(Instruction, String, bool)> {
        let instruction = Instruction::decode(self.section.word(offset)?)?;
        let symbolic = self
            .inline(offset)
            .and_then(|(kind, text)| Some((waiting_operand(instruction, kind)?, text)));
        let text = spell(instruction, self.listing.arch, self.mode(), symbolic.as_ref())?;
        Some((instruction, text, symbolic.is_some()))
    }

    fn mode(&self) -> Mode {
        self.listing.mode.unwrap_or(Mode::Worker)
    }

    /// Prints an instruction or a bundle, and returns its size.
    fn code(&mut self, offset: u32, room: u32) -> Option<u32> {
        let first = self.instruction(offset).filter(|_| room >= 4)?;
        let lines = if first.0.is_bundled() {
            let second =
                self.instruction(offset + 4).filter(|second| room >= 8 && second.0.is_bundled())?;
            bundle_fault([first.0, second.0])
                .is_none()
                .then(|| vec![("{ ", first, ""), ("  ", second, " }")])?
        } else if first.0.word == 0 || (!first.2 && self.inline(offset).is_some()) {
            return None;
        } else {
            vec![("  ", first, "")]
        };
        let size = 4 * lines.len() as u32;
        for ((open, (instruction, text, is_inlined), close), offset) in
            lines.into_iter().zip((offset..).step_by(4))
        {
            self.listing.mixes_modes |= !instruction.form.runs_in(self.mode());
            self.listing.breaks_repeats |= instruction.operation() == Operation::Rpt
                && repeat_fault(self.section, offset, &[]).is_some();
            if is_inlined {
                self.waiting.remove(&offset);
            }
            let (text, word) = (&format!("{open}{text}{close}"), instruction.word);
            let (text, comment) =
                (self.annotate)(CodeLine { section: self.index, offset, word, text });
            self.listing.commented(text, comment);
            if instruction.operation().attributes().data_word {
                self.data_word = Some(offset + 4);
            }
        }
        Some(size)
    }

    /// Prints a line of data, and returns its size.
    fn data(&mut self, offset: u32, room: u32) -> u32 {
        let bytes = &self.section.bytes[offset as usize..][..room as usize];
        if let Some((kind, target)) = self.inline(offset)
            && let Some((suffix, _)) = FIELDS.iter().find(|field| field.1 == kind)
            && bytes.get(..kind.size()).is_some_and(|field| field.iter().all(|&byte| byte == 0))
        {
            self.waiting.remove(&offset);
            let directive = [".byte", ".short", ".long", ".quad"][kind.size().ilog2() as usize];
            self.listing.statement(format!("{directive} {target}{suffix}"));
            return kind.size() as u32;
        }
        let to_relocation =
            self.waiting.range(offset + 1..).next().map_or(room, |(&next, _)| next - offset);
        let bytes = &bytes[..to_relocation.min(room) as usize];
        let zeros = bytes.iter().take_while(|&&byte| byte == 0).count();
        let is_code = self.section.kind == SectionKind::Code;
        let row = &bytes[..bytes.len().min(if is_code { 4 } else { ROW })];
        let (size, line) = match (row.as_chunks().0, offset as usize % 4) {
            _ if zeros == bytes.len() => (zeros, format!(".zero {zeros}")),
            _ if zeros >= ROW => (zeros & !3, format!(".zero {}", zeros & !3)),
            (words @ [_, ..], 0) => {
                let values =
                    words.iter().map(|&word| format!("{:#010x}", u32::from_le_bytes(word)));
                (4 * words.len(), format!(".long {}", values.collect::<Vec<_>>().join(", ")))
            }
            (_, misalignment) => {
                let values: Vec<_> =
                    row.iter().take(4 - misalignment).map(|byte| format!("{byte:#04x}")).collect();
                (values.len(), format!(".byte {}", values.join(", ")))
            }
        };
        match self
            .section
            .word(offset)
            .filter(|_| is_code && size == 4 && self.data_word != Some(offset))
            .and_then(Instruction::decode)
        {
            Some(instruction) => {
                self.listing.commented(format!("  {line}"), format!("{offset:04x}: {instruction}"))
            }
            None => self.listing.statement(line),
        }
        size as u32
    }
}
