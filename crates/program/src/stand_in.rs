//! Gives a program the library routines that it calls and does not define.
//!
//! Each call gets a copy of its own, whose source is the calling statement. So whatever happens
//! inside a routine is put down to the right line, by tools that know nothing of libraries.

use std::collections::{HashMap, HashSet};

use ipusim_isa::Mode;

use crate::{
    Definition, Object, ObjectSymbol, Origin, Program, Relocation, RelocationKind, Section,
    SymbolKind,
};

/// Once copies take this many bytes, further calls share one.
const ROOM: usize = 48 << 10;

/// Marks a section as a copy of a library routine.
#[derive(Clone, Debug)]
pub struct StandIn {
    pub routine: String,
    /// The section and offset of its only caller.
    pub(crate) caller: Option<(usize, u32)>,
}

/// A section of a library, which refers to nothing outside itself.
#[derive(Clone, Copy)]
pub struct Routine<'a> {
    pub name: &'a str,
    pub library: &'a Object,
    pub section: &'a Section,
}

impl Program {
    /// The `objects` that this was linked from, with the routines that the segments `entries` can
    /// reach. Gives `None` if `find` has none of them.
    pub fn with_stand_ins<'a>(
        &self,
        objects: &[Object],
        entries: &[usize],
        find: impl Fn(&str) -> Option<Routine<'a>>,
    ) -> Option<Vec<Object>> {
        let (mut completed, mut bytes, mut shared) = (None, 0, HashMap::new());
        for segment in self.reachable_from(entries).filter(|it| !it.undefined.is_empty()) {
            let missing: HashSet<usize> = segment.undefined.iter().map(|it| it.1.symbol).collect();
            let (owner, index) = segment.origin;
            let section = &objects[owner].sections[index];
            for (number, used) in section.relocations.iter().enumerate() {
                let name = objects[owner].symbols[used.symbol].name.as_str();
                let found = missing.contains(&used.symbol).then(|| find(name));
                let Some(routine) = found.flatten() else { continue };
                let object = &mut completed.get_or_insert_with(|| objects.to_vec())[owner];
                let mode = section.mode_at(used.offset).unwrap_or(Mode::Worker);
                let symbol = if used.kind == RelocationKind::Abs19S2 && bytes < ROOM {
                    bytes += routine.section.bytes.len();
                    object.add_copy(name, routine, mode, Some((index, used.offset)))
                } else {
                    let copy = || object.add_copy(name, routine, mode, None);
                    *shared.entry((owner, name)).or_insert_with(copy)
                };
                object.sections[index].relocations[number].symbol = symbol;
            }
        }
        completed
    }
}

impl Object {
    /// Gives the number of the copy's symbol.
    fn add_copy(
        &mut self,
        name: &str,
        Routine { name: routine, library, section }: Routine,
        mode: Mode,
        caller: Option<(usize, u32)>,
    ) -> usize {
        let (symbol, size) = (self.symbols.len(), section.bytes.len() as u32);
        let inner = |used: &Relocation| match library.symbols[used.symbol].definition {
            Definition::InSection { offset, .. } => {
                Relocation { symbol, addend: used.addend + offset as i32, ..*used }
            }
            _ => unreachable!("a routine refers only to itself"),
        };
        let origin = caller.and_then(|(index, offset)| self.sections[index].origin_at(offset));
        let copy = Section {
            align: section.align,
            bytes: section.bytes.clone(),
            relocations: section.relocations.iter().map(inner).collect(),
            modes: vec![(0, mode)],
            origins: Vec::from_iter(origin.map(|it| Origin { offset: 0, size, ..it.clone() })),
            stand_in: Some(StandIn { routine: routine.into(), caller }),
            ..Section::new(&section.name, section.kind)
        };
        let start = Definition::InSection { section: self.sections.len(), offset: 0 };
        let kind = SymbolKind::Function;
        self.symbols.push(ObjectSymbol { size, kind, ..ObjectSymbol::new(name, start) });
        self.sections.push(copy);
        symbol
    }
}
