//! How a key is stated once. A row of [`keys!`] names a field, and the field's type knows how it is
//! read, written and described to an editor.

use std::path::PathBuf;

use ipusim_program::Refusal;
use serde_json::{Value as Json, json};
use toml_edit::{InlineTable, Value as Toml};

use super::{
    document::{Entry, Node, Table},
    reader::Reader,
    write::Writer,
};
use crate::Error;

/// The most entries in any one table or list of a case.
pub(super) const MAX_ENTRIES: usize = 4096;

/// What a key is written as. `None` leaves it out.
pub(super) type Written = Result<Option<Toml>, Error>;

/// The value of a key.
pub(super) trait Setting: Sized {
    fn read(node: &Node, reader: &mut Reader) -> Result<Self, Refusal>;
    fn write(&self, writer: &Writer) -> Written;
    /// Its JSON Schema.
    fn schema() -> Json;
}

/// A table of keys. [`keys!`] implements this.
pub(super) trait Keys {
    const NAMES: &[&str];

    /// Reads the keys that `table` has, in the order in which they are stated.
    fn read_keys(&mut self, table: Table, reader: &mut Reader) -> Result<(), Refusal>;
    fn write_keys(&self, table: &mut InlineTable, writer: &Writer) -> Result<(), Error>;
    /// The schema of each key.
    fn describe(&self) -> Vec<(&'static str, Json)>;
}

/// States the keys of a table, each as its description, then `name = field`.
macro_rules! keys {
    ($owner:ty { $( $(#[doc = $doc:literal])+ $key:ident = $($field:ident).+, )* }) => {
        const _: () = {
            use $crate::case::{document::Table, reader::Reader, setting, write::Writer};

            impl setting::Keys for $owner {
                const NAMES: &[&str] = &[$(stringify!($key)),*];

                fn read_keys(
                    &mut self,
                    table: Table,
                    reader: &mut Reader,
                ) -> Result<(), ipusim_program::Refusal> {
                    $(if let Some(node) = table.get(stringify!($key)) {
                        reader.key = stringify!($key);
                        self.$($field).+ = setting::Setting::read(node, reader)?;
                    })*
                    Ok(())
                }

                fn write_keys(
                    &self,
                    table: &mut toml_edit::InlineTable,
                    writer: &Writer,
                ) -> Result<(), $crate::Error> {
                    $(if let Some(value) = setting::Setting::write(&self.$($field).+, writer)? {
                        table.insert(stringify!($key), value);
                    })*
                    Ok(())
                }

                fn describe(&self) -> Vec<(&'static str, serde_json::Value)> {
                    vec![$(
                        (stringify!($key), setting::described(&self.$($field).+, concat!($($doc),+)))
                    ),*]
                }
            }
        };
    };
}
pub(super) use keys;

pub(super) fn described<T: Setting>(_: &T, description: &str) -> Json {
    let mut schema = T::schema();
    schema["description"] = description.trim().into();
    schema
}

/// The schema of a table that has these keys and no others.
pub(super) fn closed_schema(keys: impl IntoIterator<Item = (&'static str, Json)>) -> Json {
    json!({ "type": "object", "properties": Json::from_iter(keys), "additionalProperties": false })
}

/// The schema of a table whose keys the user chooses.
pub(super) fn named_schema(entry: Json) -> Json {
    json!({ "type": "object", "additionalProperties": entry })
}

/// The schema of a list, for which a single item may stand.
pub(super) fn list_schema(item: Json) -> Json {
    json!({ "anyOf": [{ "type": "array", "items": item }, item] })
}

pub(super) fn read_table<T: Keys + Default>(
    node: &Node,
    reader: &mut Reader,
) -> Result<T, Refusal> {
    let mut value = T::default();
    value.read_keys(node.table(T::NAMES)?, reader)?;
    Ok(value)
}

pub(super) fn write_table(value: &impl Keys, writer: &Writer) -> Written {
    let mut table = InlineTable::new();
    value.write_keys(&mut table, writer)?;
    Ok((!table.is_empty()).then(|| table.into()))
}

/// Reads each entry of a table such as `[buffers]`. Messages call one a `noun`.
pub(super) fn read_named<T>(
    node: &Node,
    reader: &mut Reader,
    noun: &str,
    mut read: impl FnMut(&Entry, &mut Reader) -> Result<T, Refusal>,
) -> Result<Vec<T>, Refusal> {
    let (entries, key) = (node.entries()?, reader.key);
    if let Some(extra) = entries.get(MAX_ENTRIES) {
        return Err(extra.node.refuse(format!("[{key}] has more than {MAX_ENTRIES} entries")));
    }
    let misplaced =
        |entry: &&Entry| super::keys::is_top_level(&entry.key) && entry.node.entries().is_err();
    if let Some(Entry { key: name, span, .. }) = entries.iter().find(misplaced) {
        let refusal =
            Refusal::new(format!("`{name}` is below [{key}], so TOML puts it in that table"));
        return Err(refusal.help("move it above the first [table]").at(span));
    }
    let explain = |entry: &Entry, refusal: Refusal| {
        refusal.at(&entry.node.span).within(format!("{noun} `{}`", entry.key))
    };
    entries.iter().map(|entry| read(entry, reader).map_err(|it| explain(entry, it))).collect()
}

pub(super) fn write_named<'a>(entries: impl Iterator<Item = (&'a String, Written)>) -> Written {
    let mut table = InlineTable::new();
    for (name, value) in entries {
        table.extend(value?.map(|value| (name, value)));
    }
    Ok((!table.is_empty()).then(|| table.into()))
}

/// A value that a case gives as a plain list.
pub(super) trait Listed: Setting {}

impl<T: Listed> Setting for Vec<T> {
    fn read(node: &Node, reader: &mut Reader) -> Result<Self, Refusal> {
        if let Some(extra) = node.items().get(MAX_ENTRIES) {
            return Err(extra.refuse(format!("this list has more than {MAX_ENTRIES} items")));
        }
        node.items().iter().map(|item| T::read(item, reader)).collect()
    }

    fn write(&self, writer: &Writer) -> Written {
        let items = self.iter().filter_map(|item| item.write(writer).transpose());
        Ok(Some(items.collect::<Result<Toml, _>>()?).filter(|_| !self.is_empty()))
    }

    fn schema() -> Json {
        list_schema(T::schema())
    }
}

impl<T: Setting> Setting for Option<T> {
    fn read(node: &Node, reader: &mut Reader) -> Result<Self, Refusal> {
        T::read(node, reader).map(Some)
    }

    fn write(&self, writer: &Writer) -> Written {
        self.as_ref().map_or(Ok(None), |value| value.write(writer))
    }

    fn schema() -> Json {
        T::schema()
    }
}

impl Setting for bool {
    fn read(node: &Node, _: &mut Reader) -> Result<Self, Refusal> {
        node.flag()
    }

    fn write(&self, _: &Writer) -> Written {
        Ok(self.then(|| true.into()))
    }

    fn schema() -> Json {
        json!({ "type": "boolean" })
    }
}

impl Listed for String {}

impl Setting for String {
    fn read(node: &Node, _: &mut Reader) -> Result<Self, Refusal> {
        node.text().map(String::from)
    }

    fn write(&self, _: &Writer) -> Written {
        Ok(Some(self.into()))
    }

    fn schema() -> Json {
        json!({ "type": "string" })
    }
}

impl Listed for PathBuf {}

impl Setting for PathBuf {
    fn read(node: &Node, reader: &mut Reader) -> Result<Self, Refusal> {
        Ok(reader.path(node.text()?))
    }

    fn write(&self, writer: &Writer) -> Written {
        Ok(Some(writer.path(self)))
    }

    fn schema() -> Json {
        String::schema()
    }
}

macro_rules! integers {
    ($($integer:ty),*) => {$(
        impl Setting for $integer {
            fn read(node: &Node, reader: &mut Reader) -> Result<Self, Refusal> {
                reader.integer(node)
            }

            /// TOML's integers are signed, so the largest go in quotes.
            fn write(&self, _: &Writer) -> Written {
                let quoted = || self.to_string().into();
                Ok(Some(i64::try_from(*self as i128).map_or_else(|_| quoted(), Toml::from)))
            }

            fn schema() -> Json {
                json!({ "type": ["integer", "string"] })
            }
        }
    )*};
}
integers!(u32, u64, usize, i64);

impl Listed for usize {}

impl Setting for f64 {
    fn read(node: &Node, reader: &mut Reader) -> Result<Self, Refusal> {
        Ok(reader.number(node)?.to_f64())
    }

    fn write(&self, _: &Writer) -> Written {
        Ok(Some((*self).into()))
    }

    fn schema() -> Json {
        json!({ "type": ["number", "string"] })
    }
}

/// A value whose meaning depends on other keys. Those are never written.
impl Setting for Node {
    fn read(node: &Node, _: &mut Reader) -> Result<Self, Refusal> {
        Ok(node.clone())
    }

    fn write(&self, _: &Writer) -> Written {
        Ok(None)
    }

    fn schema() -> Json {
        json!({})
    }
}

/// Bits, as a person would write them.
pub(super) fn hexadecimal(bits: u64) -> Toml {
    let text = format!("{bits:#x}");
    text.parse().unwrap_or_else(|_| text.into())
}
