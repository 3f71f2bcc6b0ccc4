//! Gives each symbol, and each place that a relocation points at, a name that assembles.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet, HashSet};

use ipusim_program::{Binding, Definition, Object, Relocation, SectionKind};

use crate::sdk;
use crate::syntax::is_name_byte;

/// A section's index and an offset in it.
type SectionOffset = (usize, u32);

/// A name as it is written, and the symbol that it is for, if any.
pub struct Label {
    pub name: String,
    pub symbol: Option<usize>,
}

pub struct Names<'a> {
    pub object: &'a Object,
    /// By symbol; `None` for one that has no name of its own.
    pub symbols: Vec<Option<String>>,
    pub labels: BTreeMap<SectionOffset, Vec<Label>>,
    taken: HashSet<String>,
}

impl<'a> Names<'a> {
    pub fn new(object: &'a Object) -> Self {
        let symbols = vec![None; object.symbols.len()];
        let mut names = Self { object, symbols, labels: BTreeMap::new(), taken: HashSet::new() };
        let mut wanted = BTreeSet::new();
        let mut symbols: Vec<_> = object.symbols.iter().enumerate().collect();
        // Other objects know the shared names, so a clash renames the local symbol.
        symbols.sort_by_key(|(_, symbol)| Reverse(symbol.binding));
        for (index, symbol) in symbols {
            let place = names.locate(symbol.definition, 0);
            let is_external =
                place.is_none() && !matches!(symbol.definition, Definition::Absolute(_));
            if symbol.binding > Binding::Anonymous || is_external {
                let name = names.claim(&symbol.name, is_external);
                match place {
                    Some((place, 0)) => names.add_label(place, name.clone(), Some(index)),
                    outside => wanted.extend(outside.map(|(place, _)| place)),
                }
                names.symbols[index] = Some(name);
            }
        }
        let loaded = object.sections.iter().filter(|section| section.kind != SectionKind::Unloaded);
        let nameless = loaded
            .flat_map(|section| &section.relocations)
            .filter(|each| names.name_for(each).is_none());
        wanted.extend(nameless.filter_map(|each| {
            Some(names.locate(object.symbols[each.symbol].definition, each.addend)?.0)
        }));
        wanted.retain(|&place| names.fixed_label(place).is_none());
        for (place, number) in wanted.into_iter().zip(1..) {
            let name = names.claim(&format!(".L{number}"), false);
            names.add_label(place, name, None);
        }
        names
    }

    fn add_label(&mut self, place: SectionOffset, name: String, symbol: Option<usize>) {
        self.labels.entry(place).or_default().push(Label { name, symbol });
    }

    /// A spelling of `name` that the assembler reads as a symbol, and that no other symbol has.
    fn claim(&mut self, name: &str, is_external: bool) -> String {
        let is_reserved = matches!(name, "" | ".")
            || (is_external && name.starts_with(".L"))
            || name.starts_with('$')
            || sdk::constants(self.object.arch).contains_key(name);
        let mut spelling = quote(&if is_reserved { format!("_{name}") } else { name.into() });
        let mut number = self.taken.len();
        while !self.taken.insert(spelling.clone()) {
            spelling = quote(&format!("{}.{number}", spelling.trim_matches('"')));
            number += 1;
        }
        spelling
    }

    /// The nearest place in a printed section, and the distance from there.
    fn locate(&self, definition: Definition, addend: i32) -> Option<(SectionOffset, i64)> {
        let Definition::InSection { section: index, offset } = definition else { return None };
        let section = Some(&self.object.sections[index])
            .filter(|section| section.kind != SectionKind::Unloaded)?;
        let target = i64::from(offset.wrapping_add_signed(addend) as i32);
        let inside = target.clamp(0, section.bytes.len() as i64);
        Some(((index, inside as u32), target - inside))
    }

    /// A label that no other object can take over.
    fn fixed_label(&self, place: SectionOffset) -> Option<&str> {
        let is_fixed = |label: &&Label| {
            label.symbol.is_none_or(|index| self.object.symbols[index].binding != Binding::Weak)
        };
        self.labels.get(&place)?.iter().rfind(is_fixed).map(|label| label.name.as_str())
    }

    /// An expression for a definition, without its symbol's name.
    pub fn value(&self, definition: Definition, addend: i32) -> Option<String> {
        if let Definition::Absolute(value) = definition {
            return Some(format!("{:#x}", value.wrapping_add_signed(addend)));
        }
        let (place, distance) = self.locate(definition, addend)?;
        Some(with_offset(self.fixed_label(place)?, distance))
    }

    /// Whether the symbol is written as a label, rather than set to a value.
    pub fn is_label(&self, definition: Definition) -> bool {
        matches!(self.locate(definition, 0), Some((_, 0)))
    }

    /// Whether a relocation's target holds a symbol that the assembler will leave to the linker.
    pub fn is_symbolic(&self, relocation: &Relocation) -> bool {
        !matches!(self.object.symbols[relocation.symbol].definition, Definition::Absolute(_))
    }

    /// The name of a relocation's symbol, unless that is only set to some other value.
    fn name_for(&self, relocation: &Relocation) -> Option<&str> {
        let is_direct = match self.object.symbols[relocation.symbol].definition {
            Definition::Absolute(_) => relocation.addend == 0,
            other => self.locate(other, 0).is_none_or(|(_, distance)| distance == 0),
        };
        self.symbols[relocation.symbol].as_deref().filter(|_| is_direct)
    }

    /// The value of a relocation, as an expression.
    pub fn target(&self, relocation: &Relocation) -> String {
        let named =
            self.name_for(relocation).map(|name| with_offset(name, relocation.addend.into()));
        let value =
            || self.value(self.object.symbols[relocation.symbol].definition, relocation.addend);
        named.or_else(value).expect("`new` gave every target a name or a label")
    }
}

fn with_offset(name: &str, offset: i64) -> String {
    match offset {
        0 => name.into(),
        ..0 => format!("{name} - {}", -offset),
        _ => format!("{name} + {offset}"),
    }
}

/// Puts a name in quotes if the preprocessor or the assembler would otherwise misread it.
pub fn quote(name: &str) -> String {
    let is_predefined = |word: &str| word.starts_with("__") && word.ends_with("__");
    let is_plain = name.bytes().all(|byte| is_name_byte(byte) && byte != b'@')
        && !name
            .strip_prefix('.')
            .unwrap_or(name)
            .starts_with(|first: char| first.is_ascii_digit())
        && name != "infh"
        && !name.split(['.', '$', '?']).any(is_predefined);
    if is_plain {
        name.into()
    } else {
        format!("\"{}\"", name.replace(|c: char| c.is_control() || c == '"' || c == '\\', "_"))
    }
}
