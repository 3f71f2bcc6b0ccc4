//! Reads and writes `vertex = [...]`.

use ipusim_array::little_endian;
use ipusim_program::Refusal;
use serde_json::{Value as Json, json};
use toml_edit::{InlineTable, Value as Toml};

use super::{
    Field, ListLayout, Slice, Target, VectorLayout, contents,
    document::{Entry, Node, Table, Value},
    reader::Reader,
    setting::{self, Setting, Written},
    write::Writer,
};
use crate::{Array, DType};

const OPTIONS: [&str; 3] = ["offset", "len", "align"];

impl Setting for Vec<Field> {
    fn read(node: &Node, reader: &mut Reader) -> Result<Self, Refusal> {
        let Value::List(items) = &node.value else { return Err(node.expected("a list of fields")) };
        items.iter().map(|item| field(item, reader)).collect()
    }

    fn write(&self, _: &Writer) -> Written {
        Ok((!self.is_empty()).then(|| write_fields(self)))
    }

    fn schema() -> Json {
        let keys = field_types().chain(OPTIONS).map(|key| (key, json!({})));
        json!({ "type": "array", "items": setting::closed_schema(keys) })
    }
}

fn field_types() -> impl Iterator<Item = &'static str> {
    let layouts = VectorLayout::ALL.map(VectorLayout::key).into_iter();
    let known = layouts.chain(ListLayout::ALL.map(ListLayout::key)).chain(["bool"]);
    known.chain(DType::ALL.iter().map(|dtype| dtype.name()))
}

/// A register's value written as a field, such as `{ f32 = 1.5 }` or `{ f16 = [1, 2] }`.
pub(super) fn packed_word(node: &Node, reader: &mut Reader) -> Result<u32, Refusal> {
    match field(node, reader)? {
        Field::Values(array) if array.bytes().len() <= 4 => Ok(little_endian(array.bytes()) as u32),
        _ => Err(node.refuse("a register holds numbers of up to 4 bytes in all")),
    }
}

fn field(node: &Node, reader: &mut Reader) -> Result<Field, Refusal> {
    let one_field = |refusal: Refusal| {
        refusal.help("each field is a table such as `{ ptr = \"x\" }` or `{ u16 = 1 }`")
    };
    let entries = node.entries().map_err(one_field)?;
    let mut kinds = entries.iter().filter(|entry| !OPTIONS.contains(&entry.key.as_str()));
    let Some(Entry { key, node: value, span }) = kinds.next() else {
        return Err(one_field(node.refuse("this field has no type")));
    };
    if let Some(layout) = VectorLayout::ALL.into_iter().find(|layout| layout.key() == key) {
        let table = node.table(&[key, "offset", "len"])?;
        Ok(Field::Vector(layout, target(value, table, reader)?))
    } else if let Some(layout) = ListLayout::ALL.into_iter().find(|layout| layout.key() == key) {
        let align = node.table(&[key, "align"])?.read("align", |it| reader.integer(it))?;
        let rows = value.items().iter().map(|item| row(item, reader)).collect::<Result<_, _>>()?;
        Ok(Field::List { layout, rows, align })
    } else if let Some(dtype) = key.parse::<DType>().ok().or((key == "bool").then_some(DType::U8)) {
        node.table(&[key]).map_err(one_field)?;
        Ok(Field::Values(contents::values(value, Some(dtype), reader)?))
    } else {
        Err(Refusal::unknown("field type", key, field_types()).at(span))
    }
}

/// A row of a list: a target, which takes a table of its own if it has `offset` or `len`.
fn row(node: &Node, reader: &mut Reader) -> Result<Target, Refusal> {
    match &node.value {
        Value::Table(entries) if let Some(name) = Table(entries).get("buffer") => {
            target(name, node.table(&["buffer", "offset", "len"])?, reader)
        }
        _ => target(node, Table(&[]), reader),
    }
}

fn target(node: &Node, options: Table, reader: &mut Reader) -> Result<Target, Refusal> {
    let inner = match &node.value {
        Value::Text(text) => {
            let named = reader.name_and_offset(text.strip_prefix('&').unwrap_or(text));
            let (name, offset) = named.map_err(|refusal| refusal.at(&node.span))?;
            let more = options.read("offset", |it| reader.integer(it))?.unwrap_or(0);
            let len = options.read("len", |it| reader.integer(it))?;
            let offset = offset.saturating_add(more);
            return Ok(Target::Slice(Slice { name: name.into(), offset, len }));
        }
        Value::List(_) | Value::Table(_) => node.items(),
        _ => {
            return Err(node
                .expected("a buffer's name or a list of fields")
                .help("for a null or fixed address, use an integer field such as `{ u32 = 0 }`"));
        }
    };
    if let Some(option) = options.get("offset").or(options.get("len")) {
        return Err(option.refuse("`offset` and `len` apply only to a buffer"));
    }
    inner.iter().map(|item| field(item, reader)).collect::<Result<_, _>>().map(Target::Fields)
}

fn write_fields(fields: &[Field]) -> Toml {
    let write = |field: &Field| match field {
        Field::Values(array) => write_values(array),
        Field::Vector(layout, to) => write_target(layout.key(), to),
        Field::List { layout, rows, align } => {
            let row = |row: &Target| match row {
                Target::Slice(_) => write_target("buffer", row),
                Target::Fields(fields) => write_fields(fields),
            };
            let rows = Some(rows.iter().map(row).collect());
            inline([(layout.key(), rows), ("align", align.map(|it| i64::from(it).into()))])
        }
    };
    fields.iter().map(write).collect()
}

fn write_values(array: &Array) -> Toml {
    let dtype = array.dtype();
    let number = |text: String| text.parse().unwrap_or_else(|_| Toml::from(text));
    // TOML cannot spell a NaN's payload, so such a field is written as its bits.
    let (key, mut items): (_, Vec<Toml>) = if array.values().any(f64::is_nan) {
        (format!("u{}", 8 * dtype.size()), array.bits().map(setting::hexadecimal).collect())
    } else {
        (dtype.to_string(), array.bits().map(|bits| number(dtype.show(bits))).collect())
    };
    inline([(&key, Some(if items.len() == 1 { items.remove(0) } else { Toml::from_iter(items) }))])
}

fn write_target(key: &str, target: &Target) -> Toml {
    match target {
        Target::Slice(Slice { name, offset, len }) => inline([
            (key, Some(name.into())),
            ("offset", (*offset != 0).then(|| i64::from(*offset).into())),
            ("len", len.map(|len| i64::from(len).into())),
        ]),
        Target::Fields(fields) => inline([(key, Some(write_fields(fields)))]),
    }
}

fn inline<const N: usize>(pairs: [(&str, Option<Toml>); N]) -> Toml {
    let given = pairs.into_iter().filter_map(|(key, value)| Some((key, value?)));
    given.collect::<InlineTable>().into()
}
