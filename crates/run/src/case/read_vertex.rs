//! Understands `vertex = [...]`.

use ipusim_array::little_endian;
use ipusim_program::Refusal;

use super::{
    Buffer, Field, ListLayout, Slice, Target, VectorLayout,
    document::{Entry, Node, Table, Value},
    read::name_and_offset,
    read_data,
};
use crate::DType;

pub(super) fn fields(node: &Node, buffers: &[Buffer]) -> Result<Vec<Field>, Refusal> {
    let Value::List(items) = &node.value else { return Err(node.expected("a list of fields")) };
    items.iter().map(|item| field(item, buffers)).collect()
}

/// A register's value written as a field, such as `{ f32 = 1.5 }` or `{ f16 = [1, 2] }`.
pub(super) fn packed_word(node: &Node) -> Result<u32, Refusal> {
    match field(node, &[])? {
        Field::Values(array) if array.bytes().len() <= 4 => Ok(little_endian(array.bytes()) as u32),
        _ => Err(node.refuse("a register holds numbers of up to 4 bytes in all")),
    }
}

const OPTIONS: [&str; 3] = ["offset", "len", "align"];

fn field(node: &Node, buffers: &[Buffer]) -> Result<Field, Refusal> {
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
        Ok(Field::Vector(layout, target(value, table, buffers)?))
    } else if let Some(layout) = ListLayout::ALL.into_iter().find(|layout| layout.key() == key) {
        let align = node.table(&[key, "align"])?.read("align", Node::integer)?;
        let rows = value.items().iter().map(|item| row(item, buffers)).collect::<Result<_, _>>()?;
        Ok(Field::List { layout, rows, align })
    } else if let Some(dtype) = key.parse::<DType>().ok().or((key == "bool").then_some(DType::U8)) {
        node.table(&[key]).map_err(one_field)?;
        Ok(Field::Values(read_data::values(value, Some(dtype))?))
    } else {
        let layouts = VectorLayout::ALL.map(VectorLayout::key).into_iter();
        let known = layouts.chain(ListLayout::ALL.map(ListLayout::key)).chain(["bool"]);
        let known = known.chain(DType::ALL.iter().map(|dtype| dtype.name()));
        Err(Refusal::unknown("field type", key, known).at(span))
    }
}

/// A row of a list: a target, which takes a table of its own if it has `offset` or `len`.
fn row(node: &Node, buffers: &[Buffer]) -> Result<Target, Refusal> {
    match &node.value {
        Value::Table(entries) if let Some(name) = Table(entries).get("buffer") => {
            target(name, node.table(&["buffer", "offset", "len"])?, buffers)
        }
        _ => target(node, Table(&[]), buffers),
    }
}

fn target(node: &Node, options: Table, buffers: &[Buffer]) -> Result<Target, Refusal> {
    let inner = match &node.value {
        Value::Text(text) => {
            let (name, offset) = name_and_offset(text.strip_prefix('&').unwrap_or(text), buffers);
            let offset = offset.saturating_add(options.read("offset", Node::integer)?.unwrap_or(0));
            let len = options.read("len", Node::integer)?;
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
    inner.iter().map(|item| field(item, buffers)).collect::<Result<_, _>>().map(Target::Fields)
}
