//! Directives that emit data.

use std::str::FromStr;

use ipusim_program::{RelocationKind, UNDECODED};

use super::Unit;
use super::deferred::{FIELDS, Reference, fits};
use super::operands::operands;
use crate::Result;
use crate::report::stray_character;
use crate::statement::Statement;
use crate::syntax::{self, half_literal, items, parse_all};

impl Unit<'_, '_> {
    fn emit_each(
        &mut self,
        statement: Statement,
        list: &str,
        mut add: impl FnMut(&mut Self, &str) -> Result,
    ) -> Result {
        self.emit(statement, |unit| items(list).try_for_each(|item| add(unit, item)))
    }

    pub(super) fn integers(&mut self, statement: Statement, list: &str, size: usize) -> Result {
        self.emit_each(statement, list, |unit, item| unit.integer(statement, item, size))
    }

    fn integer(&mut self, statement: Statement, item: &str, size: usize) -> Result {
        let field = FIELDS.iter().find(|(suffix, kind)| {
            item.ends_with(suffix) && (!suffix.is_empty() || kind.size() == size)
        });
        let Some(&(suffix, kind)) = field.filter(|(_, kind)| kind.size() == size) else {
            return Err(
                statement.error(item, format!("this suffix is not for a value of {size} bytes"))
            );
        };
        let expression = self.expression(statement, &item[..item.len() - suffix.len()])?;
        let value = match expression.constant().filter(|_| suffix.is_empty()) {
            Some(value) if fits(value, size) => value,
            Some(value) => {
                return Err(
                    statement.error(item, format!("{value} does not fit in {} bits", 8 * size))
                );
            }
            None => {
                let site = self.keep_site(statement, item)?;
                self.await_value(
                    self.sections.offset(),
                    Reference { kind, expression, site, left_to_linker: false },
                )?;
                0
            }
        };
        self.sections.append(&value.to_le_bytes()[..size], 1)
    }

    pub(super) fn halves(&mut self, statement: Statement, list: &str) -> Result {
        self.emit_each(statement, list, |unit, item| match half_literal(item) {
            Some(bits) => unit.sections.append(&bits.to_le_bytes(), 1),
            None => unit.integer(statement, item, 2),
        })
    }

    pub(super) fn reals<T: FromStr, const N: usize>(
        &mut self,
        statement: Statement,
        list: &str,
        bytes: fn(T) -> [u8; N],
    ) -> Result {
        self.emit_each(statement, list, |unit, item| match item.replace(' ', "").parse() {
            Ok(value) => unit.sections.append(&bytes(value), 1),
            Err(_) => {
                Err(statement.error(item, "expected a real number, such as `1.5`, `-2e3` or `inf`"))
            }
        })
    }

    pub(super) fn leb128(&mut self, statement: Statement, list: &str, signed: bool) -> Result {
        self.emit_each(statement, list, |unit, item| {
            let value = unit.constant(statement, item)?;
            let mut rest = if signed { i128::from(value) } else { i128::from(value as u64) };
            let last = if signed { -64..64 } else { 0..128 };
            while !last.contains(&rest) {
                unit.sections.append(&[rest as u8 | 0x80], 1)?;
                rest >>= 7;
            }
            unit.sections.append(&[rest as u8 & 0x7f], 1)
        })
    }

    pub(super) fn strings(&mut self, statement: Statement, list: &str, ending: &[u8]) -> Result {
        self.emit_each(statement, list, |unit, item| {
            if let Some(undecoded) = item.matches(UNDECODED).next() {
                let error = statement.mark(stray_character(UNDECODED), undecoded, "");
                return Err(error.help("or write each byte as an escape, such as `\\351`"));
            }
            unit.sections.append(&parse_all(statement, item, syntax::strings)?, 1)?;
            unit.sections.append(ending, 1)
        })
    }

    pub(super) fn space(&mut self, statement: Statement, text: &str) -> Result {
        let [count, fill] = operands(statement, text, 1)?;
        let (count, fill) = (self.count(statement, count)?, self.constant_or(statement, fill, 0)?);
        self.emit(statement, |unit| unit.sections.append(&[fill as u8], count))
    }

    /// As in the GNU assembler, only the low four bytes of the value count.
    pub(super) fn fill(&mut self, statement: Statement, text: &str) -> Result {
        let [count, size, value] = operands(statement, text, 1)?;
        let count = self.count(statement, count)?;
        let value = u64::from(self.constant_or(statement, value, 0)? as u32).to_le_bytes();
        match self.constant_or(statement, size, 1)? {
            size @ 0..=8 => {
                self.emit(statement, |unit| unit.sections.append(&value[..size as usize], count))
            }
            _ => Err(statement.error(size, "the size of a value is 0 to 8 bytes")),
        }
    }

    pub(super) fn include_binary(&mut self, statement: Statement, text: &str) -> Result {
        let [name, skip, count] = operands(statement, text, 1)?;
        let (_, bytes) = self.read_file(statement, name)?;
        let start = if skip.is_empty() { 0 } else { self.count(statement, skip)? };
        let count = if count.is_empty() { usize::MAX } else { self.count(statement, count)? };
        let rest = bytes.get(start..).ok_or_else(|| {
            statement.error(skip, format!("the file has only {} bytes", bytes.len()))
        })?;
        self.emit(statement, |unit| unit.sections.append(&rest[..count.min(rest.len())], 1))
    }

    /// `.reloc ., NAME, value` asks for any relocation on the bytes that come next.
    pub(super) fn relocation(&mut self, statement: Statement, text: &str) -> Result {
        let [place, name, value] = operands(statement, text, 3)?;
        let Some(&(kind, _)) = RelocationKind::ALL.iter().find(|(_, known)| *known == name) else {
            let known = RelocationKind::ALL.map(|(_, name)| name);
            return Err(statement
                .error(name, format!("unknown relocation `{name}`"))
                .suggest(name, known));
        };
        let offset = if place == "." {
            self.sections.offset()
        } else {
            self.count(statement, place)?.min(u32::MAX as usize) as u32
        };
        let (expression, site) =
            (self.expression(statement, value)?, self.keep_site(statement, value)?);
        self.await_value(offset, Reference { kind, expression, site, left_to_linker: true })
    }
}
