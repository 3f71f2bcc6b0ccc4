//! Sections: choosing one, adding bytes to it, and aligning it.

use std::collections::HashMap;

use ipusim_isa::Mode;
use ipusim_program::{Binding, Diagnostic, Origin, Section, SectionKind, Site, SymbolKind};

use super::Unit;
use super::operands::operands;
use crate::Result;
use crate::encode::NOP;
use crate::limits::{Meter, SECTION_BYTES, SECTIONS};
use crate::statement::Statement;
use crate::symbols::{Relocatable, State};
use crate::syntax::{self, first_word, items, parse_all};

pub struct Draft {
    pub section: Section,
    /// The offsets of its alignment directives, in order.
    pub alignments: Vec<u32>,
    /// Where the padding that ends it starts. Padding takes the mode of the code after it.
    unpadded: u32,
    /// Whether it is in a COMDAT group, which other units may hold too.
    pub is_grouped: bool,
}

pub struct Sections {
    pub all: Vec<Draft>,
    /// By name, and by the number after `unique`, if any.
    by_name: HashMap<(String, Option<i64>), usize>,
    pub current: usize,
    previous: usize,
    saved: Vec<(usize, usize)>,
    bytes: Meter,
}

impl Sections {
    pub fn new() -> Self {
        let (all, by_name, saved) = Default::default();
        let mut sections =
            Self { all, by_name, current: 0, previous: 0, saved, bytes: SECTION_BYTES.meter() };
        sections.find_or_add(Section::TEXT, None, SectionKind::Code);
        sections
    }

    fn find_or_add(&mut self, name: &str, unique: Option<i64>, kind: SectionKind) -> usize {
        *self.by_name.entry((name.into(), unique)).or_insert_with(|| {
            self.all.push(Draft {
                section: Section::new(name, kind),
                alignments: Vec::new(),
                unpadded: 0,
                is_grouped: false,
            });
            self.all.len() - 1
        })
    }

    /// Continues the section of this name, or starts it.
    fn enter(&mut self, name: &str, unique: Option<i64>, kind: SectionKind) -> Result {
        self.previous = self.current;
        self.current = self.find_or_add(name, unique, kind);
        SECTIONS.check(self.all.len())
    }

    pub fn find(&self, name: &str) -> Option<usize> {
        self.by_name.get(&(name.into(), None)).copied()
    }

    pub fn go_back(&mut self) {
        std::mem::swap(&mut self.current, &mut self.previous);
    }

    fn push(&mut self) {
        self.saved.push((self.current, self.previous));
    }

    pub fn pop(&mut self) -> Result {
        let saved =
            self.saved.pop().ok_or_else(|| Diagnostic::error("no `.pushsection` is open"))?;
        (self.current, self.previous) = saved;
        Ok(())
    }

    pub fn section(&mut self) -> &mut Section {
        &mut self.all[self.current].section
    }

    pub fn offset(&self) -> u32 {
        self.all[self.current].section.bytes.len() as u32
    }

    pub fn here(&self) -> State {
        State::Label { section: self.current, offset: self.offset() }
    }

    /// Adds `count` copies of `bytes`.
    pub fn append(&mut self, bytes: &[u8], count: usize) -> Result {
        self.bytes.spend(bytes.len().saturating_mul(count))?;
        let section = self.section();
        if section.kind == SectionKind::Bss && count > 0 && bytes.iter().any(|&byte| byte != 0) {
            return Err(only_zeros(section));
        }
        match count {
            1 => section.bytes.extend(bytes),
            _ => section.bytes.extend(bytes.repeat(count)),
        }
        Ok(())
    }

    /// Records where the bytes from `start` on came from. Padding has no `mode`.
    pub fn attribute(&mut self, start: u32, site: Site, epoch: u32, mode: Option<Mode>) {
        let end = self.offset();
        let Draft { section, unpadded, .. } = &mut self.all[self.current];
        if end > start {
            section.origins.push(Origin { offset: start, size: end - start, site, epoch });
            if let Some(mode) = mode.filter(|_| section.kind == SectionKind::Code) {
                section.set_mode(std::mem::replace(unpadded, end), mode);
            }
        }
    }

    /// Pads to a multiple of `bytes`, unless that takes more than `most`.
    fn align(&mut self, bytes: u32, fill: Option<u8>, most: usize) -> Result {
        let offset = self.offset();
        let Draft { section, alignments, .. } = &mut self.all[self.current];
        section.align = section.align.max(bytes);
        alignments.push(offset);
        let gap = (offset.next_multiple_of(bytes) - offset) as usize;
        match fill {
            _ if gap > most => Ok(()),
            None if section.kind == SectionKind::Code => {
                self.append(&[0], gap % 4)?;
                self.append(&NOP.to_le_bytes(), gap / 4)
            }
            _ => self.append(&[fill.unwrap_or(0)], gap),
        }
    }
}

pub fn only_zeros(section: &Section) -> Diagnostic {
    Diagnostic::error(format!("the section `{}` can hold only zeros", section.name))
        .help("put other data in `.data`")
}

/// The flags that a section has by its name alone; `0` stands for `@nobits`.
fn implied_flags(name: &str) -> &'static str {
    let families = [(".text", "ax"), (".data", "aw"), (".rodata", "a"), (".bss", "aw0")];
    let is_in = |family| {
        name.strip_prefix(family).is_some_and(|rest: &str| rest.is_empty() || rest.starts_with('.'))
    };
    families.into_iter().find(|&(family, _)| is_in(family)).map_or("", |(_, flags)| flags)
}

fn kind_of(flags: &str) -> SectionKind {
    [
        ('x', SectionKind::Code),
        ('0', SectionKind::Bss),
        ('w', SectionKind::Data),
        ('a', SectionKind::ReadOnly),
    ]
    .into_iter()
    .find(|&(flag, _)| flags.contains(flag))
    .map_or(SectionKind::Unloaded, |(_, kind)| kind)
}

impl Unit<'_, '_> {
    /// Runs a directive that adds bytes, and records it as their source.
    pub(super) fn emit(
        &mut self,
        statement: Statement,
        add: impl FnOnce(&mut Self) -> Result,
    ) -> Result {
        self.emit_as(statement, Some(self.rules.mode), add)
    }

    fn emit_as(
        &mut self,
        statement: Statement,
        mode: Option<Mode>,
        add: impl FnOnce(&mut Self) -> Result,
    ) -> Result {
        let start = self.sections.offset();
        add(self)?;
        let (site, epoch) = self.keep_origin(statement)?;
        self.sections.attribute(start, site, epoch, mode);
        Ok(())
    }

    /// An entry size or the name of a group may follow the type; they change nothing here.
    pub(super) fn section(&mut self, statement: Statement, text: &str) -> Result {
        let mut items = items(text);
        let name = match items.next().unwrap_or(text) {
            name if name.is_empty() || name.starts_with('"') => {
                parse_all(statement, name, syntax::name)?
            }
            name => match name.split_once([' ', '\t']) {
                Some((_, after)) => {
                    return Err(statement.error(after, "expected `,` after the section's name"));
                }
                None => name,
            },
        };
        let mut flags = implied_flags(name).to_owned();
        if let Some(item) = items.next() {
            for flag in parse_all(statement, item, syntax::string)? {
                if !b"awxMSGTRoe?".contains(&flag) {
                    return Err(statement
                        .error(item, format!("unknown section flag `{}`", flag.escape_ascii())));
                }
                flags.push(flag.into());
            }
        }
        match items.next().map(|item| (item, item.trim_matches(['@', '%', '"']))) {
            Some((_, "nobits")) => flags.push('0'),
            Some((_, "progbits")) => flags.retain(|flag| flag != '0'),
            Some((_, "note" | "init_array" | "fini_array" | "preinit_array")) | None => {}
            Some((item, _)) => {
                return Err(statement.error(item, "expected `@progbits` or `@nobits`"));
            }
        }
        let unique = items.skip_while(|&item| item != "unique").nth(1);
        let unique = unique.map(|number| self.constant(statement, number)).transpose()?;
        self.sections.enter(name, unique, kind_of(&flags))?;
        self.sections.all[self.sections.current].is_grouped |= flags.contains('G');
        Ok(())
    }

    pub(super) fn standard_section(&mut self, statement: Statement, text: &str) -> Result {
        if !text.is_empty() && self.constant(statement, text)? != 0 {
            return Err(statement
                .error(text, "subsections are not supported")
                .help("use a section of another name"));
        }
        let name = first_word(statement.source).0.to_ascii_lowercase();
        self.sections.enter(&name, None, kind_of(implied_flags(&name)))
    }

    pub(super) fn push_section(&mut self, statement: Statement, text: &str) -> Result {
        self.sections.push();
        self.section(statement, text)
    }

    fn alignment(&mut self, statement: Statement, text: &str, is_power: bool) -> Result<u32> {
        let value = self.count(statement, text)?;
        let bytes = if is_power { 1 << value.min(40) } else { value.max(1) };
        if bytes.is_power_of_two() && bytes <= SECTION_BYTES.most {
            return Ok(bytes as u32);
        }
        let error = statement.error(
            text,
            format!("an alignment is a power of two, up to {} bytes", SECTION_BYTES.most),
        );
        Err(error.note("`.align` and `.balign` count bytes; `.p2align` takes the exponent"))
    }

    pub(super) fn align(&mut self, statement: Statement, text: &str, is_power: bool) -> Result {
        let [amount, fill, most] = operands(statement, text, 1)?;
        let bytes = self.alignment(statement, amount, is_power)?;
        let fill = if fill.is_empty() { None } else { Some(self.constant(statement, fill)? as u8) };
        let most = if most.is_empty() { usize::MAX } else { self.count(statement, most)? };
        self.emit_as(statement, None, |unit| unit.sections.align(bytes, fill, most))
    }

    pub(super) fn origin(&mut self, statement: Statement, text: &str) -> Result {
        let [target, fill] = operands(statement, text, 1)?;
        let fill = self.constant_or(statement, fill, 0)?;
        self.advance_to(statement, target, fill as u8)
    }

    /// `target` is an offset or a place in the current section.
    pub(super) fn advance_to(&mut self, statement: Statement, target: &str, fill: u8) -> Result {
        let expression = self.expression(statement, target)?;
        let value = self.symbols.evaluate(&expression);
        let Relocatable { base, offset } =
            value.map_err(|unknown| self.blame(statement, target, unknown))?;
        let start = match base.map(|base| &self.symbols.all[base].state) {
            None => 0,
            Some(&State::Label { section, offset }) if section == self.sections.current => offset,
            Some(_) => {
                return Err(statement.error(target, "expected an earlier label of this section"));
            }
        };
        let gap = offset.saturating_add(i64::from(start) - i64::from(self.sections.offset()));
        let gap = usize::try_from(gap)
            .map_err(|_| statement.error(target, "the section is already past this offset"))?;
        self.emit_as(statement, None, |unit| unit.sections.append(&[fill], gap))
    }

    /// Reserves zeros in `.bss`. A common symbol is weak, so that several units can share it.
    pub(super) fn common(&mut self, statement: Statement, text: &str, binding: Binding) -> Result {
        let [name, size, alignment] = operands(statement, text, 2)?;
        let name = parse_all(statement, name, syntax::name)?;
        let bytes = self.count(statement, size)?;
        let alignment =
            if alignment.is_empty() { 1 } else { self.alignment(statement, alignment, false)? };
        self.sections.push();
        let reserved = self.sections.enter(".bss", None, SectionKind::Bss).and_then(|()| {
            self.sections.align(alignment, None, usize::MAX)?;
            let id = self.define(statement, name, self.sections.here(), false)?;
            let symbol = &mut self.symbols.all[id];
            symbol.kind = SymbolKind::Object;
            if !(symbol.declared && symbol.binding == Binding::Local) {
                symbol.binding = binding;
            }
            self.await_size(statement, id, size)?;
            self.emit(statement, |unit| unit.sections.append(&[0], bytes))
        });
        self.sections.pop().and(reserved)
    }
}
