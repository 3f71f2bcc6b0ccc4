//! Values that wait for the end of the unit, where `finish` settles them.

use ipusim_program::{RelocationKind, SectionKind, Site};

use super::Unit;
use super::sections::only_zeros;
use crate::Result;
use crate::statement::Statement;
use crate::symbols::{Expression, SymbolId};

/// How a value of each size waits for a symbol, by the suffix that it is written with.
pub const FIELDS: [(&str, RelocationKind); 8] = [
    ("@relative@16@s2", RelocationKind::Relative16S2),
    ("@abs18@s2", RelocationKind::Abs18S2),
    ("@abs19@s2", RelocationKind::Abs19S2),
    ("@abs@21", RelocationKind::Abs21),
    ("", RelocationKind::Abs8),
    ("", RelocationKind::Abs16),
    ("", RelocationKind::Abs32),
    ("", RelocationKind::Abs64),
];

/// Whether `value` is a signed or an unsigned number of `size` bytes.
pub fn fits(value: i64, size: usize) -> bool {
    size == 8 || (-1 << (8 * size - 1)..1 << (8 * size)).contains(&value)
}

/// A field whose value comes from symbols.
pub struct Reference {
    pub kind: RelocationKind,
    pub expression: Expression,
    pub site: Site,
    /// Whether it becomes a relocation even if its value turns out to be a constant.
    pub left_to_linker: bool,
}

pub struct Fixup {
    pub section: usize,
    pub offset: u32,
    pub reference: Reference,
}

/// A `.size`.
pub struct Size {
    pub symbol: SymbolId,
    pub expression: Expression,
    pub site: Site,
}

impl Unit<'_, '_> {
    pub(super) fn await_value(&mut self, offset: u32, reference: Reference) -> Result {
        self.session.budget.waiting.spend(reference.expression.steps().len())?;
        if self.sections.section().kind == SectionKind::Bss {
            return Err(only_zeros(self.sections.section()));
        }
        self.fixups.push(Fixup { section: self.sections.current, offset, reference });
        Ok(())
    }

    pub(super) fn await_size(
        &mut self,
        statement: Statement,
        symbol: SymbolId,
        size: &str,
    ) -> Result {
        let (expression, site) =
            (self.expression(statement, size)?, self.keep_site(statement, size)?);
        self.session.budget.waiting.spend(expression.steps().len())?;
        self.sizes.push(Size { symbol, expression, site });
        Ok(())
    }
}
