//! Directives that tell tools about the code: source lines and stack sizes.
//!
//! They change no instruction, so one that makes no sense is passed over.

use std::collections::BTreeMap;
use std::path::Path;

use ipusim_program::{LineRow, Object, Site};

use super::Unit;
use crate::Result;
use crate::statement::Statement;
use crate::symbols::{Expression, SymbolId};
use crate::syntax::{self, first_word, items, parse_all};

const MOST_FILES: u64 = 1 << 16;

/// What `.file` and `.loc` have said.
#[derive(Default)]
pub struct Locations {
    files: BTreeMap<u32, String>,
    rows: Vec<LineRow>,
}

impl Locations {
    /// Files keep their numbers, which the unit's own debug sections use. File 0 goes last.
    pub fn add_to(mut self, object: &mut Object) {
        self.rows.retain(|row| self.files.contains_key(&row.file));
        let last = self.files.last_key_value().map_or(0, |(&number, _)| number);
        self.rows.iter_mut().filter(|row| row.file == 0).for_each(|row| row.file = last + 1);
        let name = |number| self.files.remove(&number).unwrap_or_else(|| "?".into());
        object.add_line_table(&(1..=last).chain([0]).map(name).collect::<Vec<_>>(), self.rows);
    }
}

/// What the SDK's `DEF_STACK_` macros say. Both parts may be defined later.
pub struct StackUsage {
    pub function: SymbolId,
    pub size: Expression,
    pub site: Site,
}

impl Unit<'_, '_> {
    /// `.file NUMBER ["FOLDER"] "NAME" ...`
    pub(super) fn number_file(&mut self, text: &str) {
        let (number, rest) = first_word(text);
        let mut rest = rest.trim_start();
        let mut path = Path::new("").to_owned();
        while let Ok((after, part)) = syntax::string(rest) {
            path.push(&*String::from_utf8_lossy(&part).replace('\0', ""));
            rest = after.trim_start();
        }
        let number = syntax::integer(number).filter(|&it| it < MOST_FILES);
        if let (Some(number), false) = (number, path.as_os_str().is_empty()) {
            self.session.locations.files.insert(number as u32, path.display().to_string());
        }
    }

    /// `.loc FILE LINE [COLUMN] ...`
    pub(super) fn locate(&mut self, text: &str) {
        let mut numbers = text.split_whitespace().map_while(|word| word.parse::<u32>().ok());
        if let (Some(file), Some(line)) = (numbers.next(), numbers.next()) {
            let (section, offset) = (self.sections.current, self.sections.offset());
            let column = numbers.next().unwrap_or(0);
            self.session.locations.rows.push(LineRow { section, offset, file, line, column });
        }
    }

    /// `.stack_usage SIZE, FUNCTION` is ours. It makes a record as `.stack_sizes` holds them.
    pub(super) fn declare_stack(&mut self, statement: Statement, text: &str) -> Result {
        let mut items = items(text);
        let (Some(size), Some(name)) = (items.next(), items.next()) else { return Ok(()) };
        let name = parse_all(statement, name, syntax::name);
        if let (Ok(size), Ok(name)) = (self.expression(statement, size), name) {
            self.session.budget.waiting.spend(size.steps().len())?;
            let site = self.keep_site(statement, text)?;
            let call = site.expansions().next().map(|it| it.call.clone());
            let (function, site) = (self.symbols.named(name)?, call.unwrap_or(site));
            self.stack_usages.push(StackUsage { function, size, site });
        }
        Ok(())
    }
}
