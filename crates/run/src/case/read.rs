//! Understands the keys of a case. What depends on the program is left to the loader.

use std::path::{Path, PathBuf};

use ipusim_array::Number;
use ipusim_program::Refusal;

use super::{
    Buffer, Case, EntryContext, Expectation, Tolerance, Word, check_name,
    document::{Entry, Node, Origin, Table, Value, parse_number},
    read_data::{self, DataReader},
    read_vertex,
};
use crate::{Arch, Build, Source};

const KEYS: &[&str] = &[
    "arch",
    "entry",
    "context",
    "sources",
    "include",
    "defines",
    "buffers",
    "registers",
    "vertex",
    "csr",
    "expect",
    "max_cycles",
    "placement_seed",
    "leftovers_seed",
];
const BUFFER_KEYS: &[&str] = &["align", "interleaved", "address"];
const EXPECT_KEYS: &[&str] = &["buffer", "offset", "ulp", "rtol", "atol"];
/// The most entries in any one table of a case.
const MAX_ENTRIES: usize = 4096;

pub(super) fn case(root: &Node, folder: &Path, origin: &mut Origin) -> Result<Case, Refusal> {
    let table = root.table(KEYS)?;
    record_spans(table, origin);
    let mut data = DataReader::new(folder, &mut origin.files);
    let buffers = section(table, "buffers", "buffer", |entry| buffer(entry, &mut data))?;
    let word = |entry: &Entry| Ok((entry.key.clone(), word(&entry.node, &buffers)?));
    Ok(Case {
        build: build(table, folder)?,
        entry: table.read("entry", Node::text)?.map(String::from),
        context: table.read("context", |node| node.parse(context))?,
        registers: section(table, "registers", "register", word)?,
        csr: section(table, "csr", "CSR", word)?,
        vertex: table
            .read("vertex", |node| read_vertex::fields(node, &buffers))?
            .unwrap_or_default(),
        expect: section(table, "expect", "expectation", |entry| expectation(entry, &mut data))?,
        max_cycles: table.read("max_cycles", Node::integer)?,
        placement_seed: table.read("placement_seed", Node::integer)?,
        leftovers_seed: table.read("leftovers_seed", Node::integer)?,
        buffers,
        origin: None,
    })
}

fn record_spans(root: Table, origin: &mut Origin) {
    let mut record =
        |key: String, node: &Node| origin.spans.extend(node.span.clone().map(|s| (key, s)));
    for Entry { key, node, .. } in root.0 {
        record(key.clone(), node);
        match &node.value {
            Value::Table(entries) => {
                entries
                    .iter()
                    .for_each(|entry| record(format!("{key}.{}", entry.key), &entry.node));
            }
            Value::List(items) => {
                let items = items.iter().take(MAX_ENTRIES).enumerate();
                items.for_each(|(index, item)| record(format!("{key}.{index}"), item));
            }
            _ => {}
        }
    }
}

/// Reads each entry of a table such as `[buffers]`.
fn section<T>(
    root: Table,
    key: &str,
    what: &str,
    mut read: impl FnMut(&Entry) -> Result<T, Refusal>,
) -> Result<Vec<T>, Refusal> {
    let entries = root.read(key, Node::entries)?.unwrap_or_default();
    if let Some(extra) = entries.get(MAX_ENTRIES) {
        return Err(extra.node.refuse(format!("[{key}] has more than {MAX_ENTRIES} entries")));
    }
    let misplaced =
        |entry: &&Entry| KEYS.contains(&&entry.key[..]) && entry.node.entries().is_err();
    if let Some(Entry { key: name, span, .. }) = entries.iter().find(misplaced) {
        let refusal =
            Refusal::new(format!("`{name}` is below [{key}], so TOML puts it in that table"));
        return Err(refusal.help("move it above the first [table]").at(span));
    }
    let explain = |entry: &Entry, refusal: Refusal| {
        refusal.at(&entry.node.span).within(format!("{what} `{}`", entry.key))
    };
    entries.iter().map(|entry| read(entry).map_err(|refusal| explain(entry, refusal))).collect()
}

fn build(root: Table, folder: &Path) -> Result<Build, Refusal> {
    let paths = |key| -> Result<Vec<PathBuf>, Refusal> {
        let items = root.get(key).map_or(&[][..], Node::items);
        items.iter().map(|item| path(item, folder)).collect()
    };
    Ok(Build {
        arch: root.read("arch", |node| node.parse(Arch::named))?.unwrap_or_default(),
        sources: paths("sources")?.into_iter().map(Source::File).collect(),
        include: paths("include")?,
        defines: section(root, "defines", "define", define)?,
    })
}

/// A path as written in a case, which may have been saved on Windows.
pub(super) fn path(node: &Node, folder: &Path) -> Result<PathBuf, Refusal> {
    let text = node.text()?;
    let path = folder.join(text);
    Ok(if text.contains('\\') && !path.exists() {
        folder.join(text.replace('\\', "/"))
    } else {
        path
    })
}

fn define(entry: &Entry) -> Result<(String, String), Refusal> {
    let text = match &entry.node.value {
        Value::Integer(value) => value.to_string(),
        Value::Bool(flag) => u8::from(*flag).to_string(),
        Value::Text(text) => text.clone(),
        _ => return Err(entry.node.expected("an integer or a string")),
    };
    Ok((entry.key.clone(), text))
}

fn context(name: &str) -> Result<EntryContext, Refusal> {
    let found = EntryContext::ALL.into_iter().find(|it| it.name().eq_ignore_ascii_case(name));
    found
        .ok_or_else(|| Refusal::unknown("context", name, EntryContext::ALL.map(EntryContext::name)))
}

fn buffer(entry: &Entry, reader: &mut DataReader) -> Result<Buffer, Refusal> {
    check_name(&entry.key).map_err(|refusal| refusal.at(&entry.span))?;
    let table = data_table(&entry.node, BUFFER_KEYS)?;
    let contents = reader.buffer(&entry.key, table)?;
    Ok(Buffer {
        name: entry.key.clone(),
        data: contents.data,
        initialised: contents.initialised,
        per_tile: contents.per_tile,
        align: table.read("align", Node::integer)?.unwrap_or(Buffer::DEFAULT_ALIGN),
        interleaved: table.read("interleaved", Node::flag)?.unwrap_or(false),
        address: table.read("address", Node::integer)?,
    })
}

fn expectation(entry: &Entry, reader: &mut DataReader) -> Result<Expectation, Refusal> {
    check_name(&entry.key).map_err(|refusal| refusal.at(&entry.span))?;
    let table = data_table(&entry.node, EXPECT_KEYS)?;
    let contents = reader.expectation(&entry.key, table)?;
    Ok(Expectation {
        name: entry.key.clone(),
        buffer: table.read("buffer", Node::text)?.unwrap_or(&entry.key).into(),
        offset: table.read("offset", Node::integer)?.unwrap_or(0),
        data: contents.data,
        per_tile: contents.per_tile,
        tolerance: Tolerance {
            ulp: table.read("ulp", Node::integer)?,
            rtol: table.read("rtol", tolerance)?,
            atol: table.read("atol", tolerance)?,
        },
    })
}

fn data_table<'a>(node: &'a Node, own_keys: &[&str]) -> Result<Table<'a>, Refusal> {
    node.entries().map_err(|p| {
        p.help("write `{ file = \"x.npy\" }` or `{ dtype = \"f16\", values = [1, 2] }`")
    })?;
    node.table(&[read_data::KEYS, own_keys].concat())
}

fn tolerance(node: &Node) -> Result<f64, Refusal> {
    let value = node.number()?.to_f64();
    if value >= 0.0 { Ok(value) } else { Err(node.expected("a tolerance of 0 or more")) }
}

fn word(node: &Node, buffers: &[Buffer]) -> Result<Word, Refusal> {
    match (&node.value, node.number()) {
        (_, Ok(Number::Integer(..0))) => Ok(Word::Bits(node.integer::<i32>()? as u32)),
        (_, Ok(Number::Integer(_))) => Ok(Word::Bits(node.integer()?)),
        (_, Ok(value)) => Err(node
            .refuse("a float could be meant as f32, as f16 or as an integer")
            .help(format!("write `{{ f32 = {value} }}` or `{{ f16 = [{value}, {value}] }}`"))),
        (Value::Text(text), _) if let Some(address) = text.trim().strip_prefix('&') => {
            let (name, offset) = name_and_offset(address, buffers);
            Ok(Word::Address(name.into(), offset))
        }
        (Value::Table(_), _) => read_vertex::packed_word(node).map(Word::Bits),
        _ => Err(node.expected("an integer, \"&NAME\" or \"&NAME+BYTES\"")),
    }
}

/// Splits `NAME`, `NAME+BYTES` or `NAME-BYTES`. A buffer may have such a name itself.
pub(super) fn name_and_offset<'a>(text: &'a str, buffers: &[Buffer]) -> (&'a str, i32) {
    let split = || {
        let (name, offset) = text.split_at(text.rfind(['+', '-'])?);
        let Number::Integer(bytes) = parse_number(&offset[1..])? else { return None };
        Some((name.trim(), if offset.starts_with('-') { -bytes } else { bytes }.try_into().ok()?))
    };
    split().filter(|_| buffers.iter().all(|buffer| buffer.name != text)).unwrap_or((text.trim(), 0))
}
