//! Edits the `expect` tables of a case file, and leaves the rest as the user wrote it.

use std::{fs, path::Path};

use ipusim_files::write_atomically;
use ipusim_program::{decode_text, restore_undecoded};
use ipusim_run::{Array, DType, Error};
use toml_edit::{DocumentMut, InlineTable, Item, Table, TableLike, Value};

const BYTE_ORDER_MARK: &str = "\u{feff}";

pub struct CaseText<'a> {
    path: &'a Path,
    document: DocumentMut,
    bytes: Vec<u8>,
    edited: bool,
    /// The step whose expectations are meant, or else the top level.
    pub step: Option<usize>,
}

impl<'a> CaseText<'a> {
    pub fn read(path: &'a Path) -> Result<Self, Error> {
        let read = || -> Result<Self, Box<dyn std::error::Error>> {
            let bytes = fs::read(path)?;
            Ok(Self {
                path,
                document: decode_text(&bytes)?.parse()?,
                bytes,
                edited: false,
                step: None,
            })
        };
        read().map_err(|error| Error::new(format!("cannot edit `{}`: {error}", path.display())))
    }

    /// Writes the file if it was edited, with the line ends and byte-order mark that it had.
    pub fn save(self) -> Result<(), Error> {
        if !self.edited {
            return Ok(());
        }
        let mut text = self.document.to_string();
        if self.bytes.contains(&b'\r') {
            text = text.replace('\n', "\r\n");
        }
        if self.bytes.starts_with(BYTE_ORDER_MARK.as_bytes()) {
            text.insert_str(0, BYTE_ORDER_MARK);
        }
        write_atomically(self.path, restore_undecoded(&text, &self.bytes))
    }

    /// The file that an expectation names.
    pub fn file(&self, name: &str) -> Option<&str> {
        self.get(name, "file")?.as_str()
    }

    fn get(&self, name: &str, key: &str) -> Option<&Item> {
        let owner = match self.step {
            Some(step) => self.document.get("steps")?.get(step)?,
            None => self.document.as_item(),
        };
        owner.get("expect")?.get(name)?.get(key)
    }

    /// Changes those of an expectation's inline `values` that differ from `new`. Does nothing and
    /// gives false if it has none, or if TOML cannot spell one.
    pub fn replace_values(&mut self, name: &str, old: &Array, new: &Array) -> bool {
        let Some(mut values) = self.get(name, "values").and_then(Item::as_value).cloned() else {
            return false;
        };
        let mut elements = old.bits().zip(new.bits());
        let spelled = replace_elements(&mut values, new.dtype(), &mut elements).is_some();
        if spelled {
            self.set(name, "values", values);
        }
        spelled
    }

    /// Makes an expectation, which need not exist yet, take its contents from `file`.
    pub fn name_file(&mut self, name: &str, file: &str) {
        if self.file(name) != Some(file) {
            self.set(name, "file", file.into());
            self.remove(name, &["values", "fill", "member"]);
        }
    }

    /// Sets a key of an expectation, keeping any comment around its value.
    pub fn set(&mut self, name: &str, key: &str, mut value: Value) {
        match self.entry(name).get_mut(key).and_then(Item::as_value_mut) {
            Some(old) => {
                *value.decor_mut() = old.decor().clone();
                *old = value;
            }
            None => {
                self.entry(name).insert(key, Item::Value(value));
                self.respace(name);
            }
        }
    }

    /// Gives an expectation a key that it lacks.
    pub fn ensure(&mut self, name: &str, key: &str, value: Value) {
        if self.get(name, key).is_none() {
            self.set(name, key, value);
        }
    }

    pub fn remove(&mut self, name: &str, keys: &[&str]) {
        for key in keys {
            if self.get(name, key).is_some() {
                self.entry(name).remove(key);
                self.respace(name);
            }
        }
    }

    /// The space before the `}` belongs to the last value, so a one-line table is spaced afresh.
    fn respace(&mut self, name: &str) {
        let table = self.table()[name].as_inline_table_mut();
        if let Some(table) = table.filter(|table| !table.to_string().contains('\n')) {
            table.fmt();
        }
    }

    fn table(&mut self) -> &mut Item {
        match self.step {
            Some(step) => &mut self.document["steps"][step]["expect"],
            None => &mut self.document["expect"],
        }
    }

    fn entry(&mut self, name: &str) -> &mut dyn TableLike {
        self.edited = true;
        if self.step.is_none() && !self.document.contains_key("expect") {
            // Comments at the end of the file stay above the new table, where they were.
            let trailing = self.document.trailing().as_str().unwrap_or_default().trim_end();
            let mut table = Table::new();
            let gap = if trailing.is_empty() { "\n" } else { "\n\n" };
            table.decor_mut().set_prefix(format!("{trailing}{gap}"));
            self.document.set_trailing("");
            self.document.insert("expect", Item::Table(table));
        }
        let entry = self.table()[name].or_insert(InlineTable::new().into());
        entry.as_table_like_mut().expect("the case has been read, so an expectation is a table")
    }
}

/// `elements` gives the old and the new bits of each number in turn.
fn replace_elements(
    value: &mut Value,
    dtype: DType,
    elements: &mut impl Iterator<Item = (u64, u64)>,
) -> Option<()> {
    if let Value::Array(items) = value {
        return items.iter_mut().try_for_each(|item| replace_elements(item, dtype, elements));
    }
    let (old, new) = elements.next()?;
    if old != new {
        let decor = value.decor().clone();
        value.decor_mut().clear();
        *value = spell(dtype, new, value.to_string().starts_with("0x"))?;
        *value.decor_mut() = decor;
    }
    Some(())
}

/// `None` for a NaN, whose payload TOML would lose, and for an integer beyond TOML's.
fn spell(dtype: DType, bits: u64, hexadecimal: bool) -> Option<Value> {
    let number = dtype.to_f64(bits);
    let text = if hexadecimal && !dtype.is_float() && number >= 0.0 {
        format!("{bits:#0digits$x}", digits = 2 + 2 * dtype.size())
    } else {
        dtype.show(bits)
    };
    text.parse().ok().filter(|_| !number.is_nan())
}
