//! The end of a unit: values that had to wait are filled in or left to the linker.

use ipusim_program::{
    Binding, Definition, Diagnostic, ObjectSymbol, Relocation, RelocationKind, Section,
    SectionKind, Site, StackClaim,
};

use super::Unit;
use super::debug::StackUsage;
use super::deferred::{FIELDS, Fixup, Reference, Size, fits};
use crate::Result;
use crate::report::locate;
use crate::symbols::{Relocatable, State, SymbolId, Unknown};

/// The symbols of the object, which are not all those of the source.
#[derive(Default)]
struct Exports {
    symbols: Vec<ObjectSymbol>,
    indices: foldhash::HashMap<SymbolId, usize>,
}

impl Unit<'_, '_> {
    pub(super) fn finish(mut self) -> (Vec<Section>, Vec<ObjectSymbol>) {
        if let Some(bundle) = self.bundle.take() {
            self.report(Diagnostic::error("this bundle has no `}`").at(bundle.site, ""));
        }
        if let Some(conditional) = self.conditionals.pop() {
            self.report(
                Diagnostic::error("this conditional has no `.endif`").at(conditional.site, ""),
            );
        }
        self.settle_bindings();
        let mut table = Exports::default();
        for id in 0..self.symbols.all.len() {
            let symbol = &self.symbols.all[id];
            if symbol.binding > Binding::Local
                || (symbol.binding == Binding::Local && symbol.site.is_some())
            {
                self.export(id, &mut table);
            }
        }
        for fixup in std::mem::take(&mut self.fixups) {
            self.settle(&fixup.reference.site, |unit| unit.fix_up(&fixup, &mut table));
        }
        for size in std::mem::take(&mut self.sizes) {
            self.settle(&size.site, |unit| unit.apply_size(&size, &mut table));
        }
        if !self.session.report.has_errors() {
            self.check_repeats();
        }
        let stack_sizes = self.stack_sizes(&mut table);
        let sections = self.sections.all.into_iter().map(|draft| draft.section);
        (sections.chain(stack_sizes).collect(), table.symbols)
    }

    /// A section's name stands for its start, and what a group defines may be defined again.
    fn settle_bindings(&mut self) {
        for symbol in &mut self.symbols.all {
            match symbol.state {
                State::Undefined if symbol.binding == Binding::Local => {
                    if let Some(section) = self.sections.find(&symbol.name) {
                        symbol.state = State::Label { section, offset: 0 };
                        symbol.binding = Binding::Anonymous;
                    }
                }
                State::Label { section, .. } if self.sections.all[section].is_grouped => {
                    symbol.binding = symbol.binding.min(Binding::Weak);
                }
                _ => {}
            }
        }
    }

    /// A record for each `.stack_usage` whose function and size have turned out to be defined.
    fn stack_sizes(&mut self, table: &mut Exports) -> Option<Section> {
        let name = format!("{}.declared", Section::STACK_SIZES);
        let mut section = Section::new(name, SectionKind::Unloaded);
        for StackUsage { function, size, site } in std::mem::take(&mut self.stack_usages) {
            if let State::Label { section: home, offset: start } = self.symbols.all[function].state
                && let Ok(Ok(size)) = self.symbols.constant(&size).map(u32::try_from)
                && let Some(symbol) = self.export(function, table)
            {
                let home = &mut self.sections.all[home].section;
                let function = (*self.symbols.all[function].name != *home.name).then_some(start);
                let (bytes, is_own) = (size & !(1 << 31), size >> 31 == 0);
                home.stack_claims.push(StackClaim { function, bytes, is_own, site });
                let (offset, kind) = (section.bytes.len() as u32, RelocationKind::Abs32);
                section.relocations.push(Relocation { offset, kind, symbol, addend: 0 });
                let leb128 =
                    (0..5).map(|byte| (size >> (7 * byte)) as u8 & 0x7f | u8::from(byte < 4) << 7);
                section.bytes.extend([0; 4].into_iter().chain(leb128));
            }
        }
        (!section.bytes.is_empty()).then_some(section)
    }

    fn settle(&mut self, site: &Site, action: impl FnOnce(&mut Self) -> Result) {
        if !self.session.report.has_stopped()
            && let Err(error) = action(self)
        {
            self.report(locate(error, || site.clone()));
        }
    }

    /// Adds a symbol to the table, unless an object has no way to state its value.
    fn export(&mut self, id: SymbolId, table: &mut Exports) -> Option<usize> {
        if let Some(&index) = table.indices.get(&id) {
            return Some(index);
        }
        let Relocatable { base, offset } = self.symbols.value_of(id).ok()?;
        let definition = match base.map(|base| &self.symbols.all[base].state) {
            None => Definition::Absolute(fits(offset, 4).then_some(offset as u32)?),
            Some(&State::Label { section, offset: start }) => {
                Definition::InSection { section, offset: start.wrapping_add(offset as u32) }
            }
            Some(_) => (base == Some(id)).then_some(Definition::Undefined)?,
        };
        let symbol = &self.symbols.all[id];
        let binding = match (definition, symbol.binding) {
            (Definition::Undefined, Binding::Local) => Binding::Global,
            (_, binding) => binding,
        };
        table.indices.insert(id, table.symbols.len());
        let site = symbol.site.clone();
        table.symbols.push(ObjectSymbol {
            binding,
            kind: symbol.kind,
            site,
            ..ObjectSymbol::new(&*symbol.name, definition)
        });
        Some(table.symbols.len() - 1)
    }

    fn fix_up(&mut self, fixup: &Fixup, table: &mut Exports) -> Result {
        let Fixup {
            section,
            offset,
            reference: Reference { kind, ref expression, ref site, left_to_linker },
        } = *fixup;
        let value = self.symbols.evaluate(expression).map_err(|unknown| self.explain(unknown))?;
        let bytes = self.sections.all[section].section.bytes.get_mut(offset as usize..);
        let field = bytes.and_then(|bytes| bytes.get_mut(..kind.size()));
        let field =
            field.ok_or_else(|| Diagnostic::error("the section ends before this field does"))?;
        let base = match value.base {
            Some(base) => base,
            None if left_to_linker => self.symbols.anonymous("0", State::Constant(0))?,
            None => {
                kind.store(value.offset, field);
                let is_signed_data =
                    FIELDS.contains(&("", kind)) && fits(value.offset, kind.size());
                if let (Err(error), false) = (kind.check(value.offset), is_signed_data) {
                    let warning =
                        Diagnostic::warning(format!("the value {} {error}", value.offset));
                    self.report(warning.at(site.clone(), "it is cut to fit"));
                }
                return Ok(());
            }
        };
        let target = &self.symbols.all[base];
        let is_private = target.binding == Binding::Anonymous || target.name.starts_with(".L");
        let is_missing = is_private && matches!(target.state, State::Undefined);
        let symbol = self.export(base, table).filter(|_| !is_missing);
        let symbol = symbol.ok_or_else(|| self.explain(Unknown::Needs(base)))?;
        if !fits(value.offset, 4) {
            return Err(Diagnostic::error("the offset from the symbol needs more than 32 bits"));
        }
        let addend = value.offset as i32;
        self.sections.all[section].section.relocations.push(Relocation {
            offset,
            kind,
            symbol,
            addend,
        });
        Ok(())
    }

    /// As in LLVM, the size of a symbol that is never defined is not worked out. PopLibs has several.
    fn apply_size(&mut self, size: &Size, table: &mut Exports) -> Result {
        let symbol = table.indices.get(&size.symbol).map(|&index| &mut table.symbols[index]);
        if let Some(symbol) = symbol.filter(|symbol| symbol.definition != Definition::Undefined) {
            let bytes =
                self.symbols.constant(&size.expression).map_err(|unknown| self.explain(unknown))?;
            symbol.size = bytes.try_into().unwrap_or(0);
        }
        Ok(())
    }
}
