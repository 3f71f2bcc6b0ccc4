//! An object as text that assembles to the same sections, words, symbols and relocations.
//!
//! Whatever has no spelling as an instruction is written as data, so that this always holds.

mod instruction;
mod names;
mod section;

use std::collections::HashSet;

use ipusim_isa::{Arch, Mode, memory};
use ipusim_program::{Binding, Diagnostic, Object, Section, SectionKind, SymbolKind};

use self::names::{Label, Names, quote};
use self::section::Printer;
use crate::Result;
use crate::limits::TEXT_BYTES;

/// Sections that take no tile memory are left out.
pub fn disassemble(object: &Object) -> Result<String> {
    let listing = disassemble_with(object, &mut |CodeLine { text, offset, word, .. }| {
        (text.into(), format!("{offset:04x}: {word:08x}"))
    })?;
    Ok(format!("// For {}. Comments give each word and its offset.\n{listing}", object.arch))
}

/// The line of one instruction.
pub struct CodeLine<'a> {
    pub section: usize,
    pub offset: u32,
    pub word: u32,
    /// With the brace of its bundle, if it has one.
    pub text: &'a str,
}

/// Gives the text to print for a line of code, and its comment.
type Annotate<'a> = dyn FnMut(CodeLine) -> (String, String) + 'a;

/// As [`disassemble`], with no heading, and each instruction as `annotate` writes it.
pub fn disassemble_with(object: &Object, annotate: &mut Annotate) -> Result<String> {
    let loaded = || {
        object
            .sections
            .iter()
            .enumerate()
            .filter(|(_, section)| section.kind != SectionKind::Unloaded)
    };
    if loaded().map(|(_, section)| section.bytes.len()).sum::<usize>() > memory::BYTES as usize {
        return Err(Diagnostic::error(format!(
            "{} holds more than a tile's {} bytes",
            object.name,
            memory::BYTES
        )));
    }
    // Each use of a symbol spells out a name, and may use that of any other at the same place.
    let longest = object.symbols.iter().map(|symbol| symbol.name.len()).max().unwrap_or(0);
    let uses = object.symbols.len()
        + loaded().map(|(_, section)| section.relocations.len()).sum::<usize>();
    TEXT_BYTES.check(uses.saturating_mul(longest + 64))?;

    let names = Names::new(object);
    let mut listing = Listing { arch: object.arch, ..Listing::default() };
    let mut seen = HashSet::new();
    for (index, section) in loaded() {
        let has_labels = names.labels.range((index, 0)..(index + 1, 0)).next().is_some();
        if has_labels || !section.bytes.is_empty() {
            let is_false_text = section.name == Section::TEXT && section.kind != SectionKind::Code;
            let is_new = !is_false_text && seen.insert(quote(&section.name));
            listing.start_section(section, (!is_new).then_some(index));
            Printer::print(&mut listing, &names, index, section, &mut |line| annotate(line));
        }
    }
    listing.other_symbols(&names);
    Ok(listing.finish())
}

#[derive(Default)]
struct Listing {
    arch: Arch,
    text: String,
    mode: Option<Mode>,
    /// Whether the code breaks a rule that the assembler must be told to waive.
    mixes_modes: bool,
    breaks_repeats: bool,
}

impl Listing {
    fn statement(&mut self, text: impl AsRef<str>) {
        self.text.extend(["    ", text.as_ref(), "\n"]);
    }

    /// `text` starts two columns early, where the brace of a bundle goes.
    fn commented(&mut self, text: String, comment: String) {
        self.text += &format!("  {text:56} // {comment}\n");
    }

    fn set_mode(&mut self, mode: Mode) {
        if self.mode.replace(mode) != Some(mode) {
            self.statement(format!(".{mode}"));
        }
    }

    /// `unique` tells it from an earlier section of the same name.
    fn start_section(&mut self, section: &Section, unique: Option<usize>) {
        let flags = match section.kind {
            SectionKind::Code => "\"ax\", @progbits",
            SectionKind::Data => "\"aw\", @progbits",
            SectionKind::Bss => "\"aw\", @nobits",
            SectionKind::ReadOnly | SectionKind::Unloaded => "\"a\", @progbits",
        };
        let unique = unique.map(|number| format!(", unique, {number}")).unwrap_or_default();
        self.text += "\n";
        self.statement(format!(".section {}, {flags}{unique}", quote(&section.name)));
        if section.align > 1 {
            self.statement(format!(".align {}", section.align));
        }
    }

    fn label(&mut self, names: &Names, label: &Label) {
        if let Some(index) = label.symbol {
            self.attributes(names, index, &label.name);
        }
        self.text.extend([&label.name, ":\n"]);
    }

    fn attributes(&mut self, names: &Names, index: usize, name: &str) {
        let symbol = &names.object.symbols[index];
        match symbol.binding {
            Binding::Global => self.statement(format!(".globl {name}")),
            Binding::Weak => self.statement(format!(".weak {name}")),
            Binding::Anonymous | Binding::Local => {}
        }
        match symbol.kind {
            SymbolKind::Function => self.statement(format!(".type {name}, @function")),
            SymbolKind::Object => self.statement(format!(".type {name}, @object")),
            SymbolKind::Label => {}
        }
        if symbol.size > 0 {
            self.statement(format!(".size {name}, {}", symbol.size));
        }
    }

    /// Constants come last, because one that is set above a branch would count words.
    fn other_symbols(&mut self, names: &Names) {
        self.text += "\n";
        for (index, (symbol, name)) in names.object.symbols.iter().zip(&names.symbols).enumerate() {
            if let Some(name) = name.as_ref().filter(|_| !names.is_label(symbol.definition)) {
                self.attributes(names, index, name);
                if let Some(value) = names.value(symbol.definition, 0) {
                    self.statement(format!(".set {name}, {value}"));
                }
            }
        }
    }

    fn finish(mut self) -> String {
        let body = std::mem::take(&mut self.text);
        if self.mixes_modes {
            self.statement(".allow_invalid_execution_mode");
        }
        if self.breaks_repeats {
            self.statement(".allow_invalid_repeat");
        }
        self.text + body.trim_end()
    }
}
