//! The entries of `[buffers]` and `[expect]`.

use ipusim_isa::memory;
use ipusim_program::Refusal;
use serde_json::Value as Json;
use toml_edit::InlineTable;

use super::{
    Buffer, Expectation, Tolerance, check_name,
    contents::{ContentKeys, Contents},
    document::{Entry, Node},
    random::RandomKeys,
    reader::Reader,
    reference::Reference,
    setting::{self, Keys, Setting, Written, keys},
    write::Writer,
};
use crate::Error;

const TILE_BYTES: usize = memory::BYTES as usize;
/// Expectations may overlap, so they get the room of several tiles.
const EXPECTED_BYTES: usize = 16 * TILE_BYTES;

#[derive(Default)]
struct BufferKeys {
    align: Option<u32>,
    interleaved: bool,
    address: Option<u32>,
    readonly: bool,
}

keys!(BufferKeys {
    /// Its address is a multiple of this power of two. The default is 8.
    align = align,
    /// Places it in interleaved memory.
    interleaved = interleaved,
    /// Places it exactly there.
    address = address,
    /// Changing it is a finding.
    readonly = readonly,
});

#[derive(Default)]
struct ExpectKeys {
    reference: Option<String>,
    buffer: Option<String>,
    offset: Option<u32>,
    tolerance: Tolerance,
}

keys!(ExpectKeys {
    /// "FILE:FUNCTION": the Python function that computes the expected array.
    reference = reference,
    /// The buffer or data symbol to look at. The default is the entry's name.
    buffer = buffer,
    /// Where in it, in bytes.
    offset = offset,
    /// Passes elements within this many representable values.
    ulp = tolerance.ulp,
    /// Passes elements within `atol + rtol * abs(expected)`.
    rtol = tolerance.rtol,
    /// Passes elements within `atol + rtol * abs(expected)`.
    atol = tolerance.atol,
});

impl Setting for Vec<Buffer> {
    fn read(node: &Node, reader: &mut Reader) -> Result<Self, Refusal> {
        let own = setting::read_named(node, reader, "buffer", read_buffer)?;
        reader.buffers = super::tile::merged(&reader.inherited, &own, |it| &it.name);
        Ok(own)
    }

    fn write(&self, writer: &Writer) -> Written {
        setting::write_named(self.iter().map(|it| (&it.name, write_buffer(it, writer))))
    }

    fn schema() -> Json {
        entry_schema([BufferKeys::default().describe(), RandomKeys::default().describe()].concat())
    }
}

impl Setting for Vec<Expectation> {
    fn read(node: &Node, reader: &mut Reader) -> Result<Self, Refusal> {
        setting::read_named(node, reader, "expectation", read_expectation)
    }

    fn write(&self, writer: &Writer) -> Written {
        setting::write_named(self.iter().map(|it| (&it.name, write_expectation(it, writer))))
    }

    fn schema() -> Json {
        entry_schema(ExpectKeys::default().describe())
    }
}

fn entry_schema(own: Vec<(&'static str, Json)>) -> Json {
    setting::named_schema(setting::closed_schema([ContentKeys::default().describe(), own].concat()))
}

/// Checks an entry's name and keys, and reads those of its contents and `T`'s.
fn read_entry<T: Keys + Default>(
    entry: &Entry,
    other_keys: &[&str],
    reader: &mut Reader,
) -> Result<(ContentKeys, T), Refusal> {
    check_name(&entry.key).map_err(|refusal| refusal.at(&entry.span))?;
    entry.node.entries().map_err(|refusal| {
        refusal.help("write `{ file = \"x.npy\" }` or `{ dtype = \"f16\", values = [1, 2] }`")
    })?;
    let table = entry.node.table(&[ContentKeys::NAMES, T::NAMES, other_keys].concat())?;
    let is_source = |key: &str| matches!(key, "file" | "values" | "fill" | "random" | "reference");
    let mut sources = table.0.iter().filter(|it| is_source(&it.key));
    if let (Some(first), Some(second)) = (sources.next(), sources.next()) {
        let message = format!("`{}` and `{}` both give its contents", first.key, second.key);
        return Err(Refusal::new(message).at(&second.span));
    }
    let (mut contents, mut own) = (ContentKeys::default(), T::default());
    contents.read_keys(table, reader)?;
    own.read_keys(table, reader)?;
    Ok((contents, own))
}

fn read_buffer(entry: &Entry, reader: &mut Reader) -> Result<Buffer, Refusal> {
    let (contents, own) = read_entry::<BufferKeys>(entry, RandomKeys::NAMES, reader)?;
    let mut contents = contents.resolve(entry, reader)?;
    reader.buffer_bytes += contents.bytes_per_tile();
    if reader.buffer_bytes > TILE_BYTES {
        return Err(Refusal::no_room(format!(
            "this brings the data to {} bytes, and a tile holds {TILE_BYTES} (624 KiB)",
            reader.buffer_bytes
        )));
    }
    let random = RandomKeys::read(&entry.node, contents.data.dtype(), reader)?;
    if let Some(random) = random {
        if !reader.undrawn.contains(&entry.key.as_str()) {
            contents.data = random.draw(&contents.data, reader.seed, &entry.key);
        }
        contents.initialised = true;
    }
    let Contents { data, initialised, per_tile } = contents;
    let BufferKeys { align, interleaved, address, readonly } = own;
    let (name, align) = (entry.key.clone(), align.unwrap_or(Buffer::DEFAULT_ALIGN));
    Ok(Buffer { name, data, initialised, align, interleaved, address, per_tile, readonly, random })
}

fn write_buffer(buffer: &Buffer, writer: &Writer) -> Written {
    let &Buffer { align, interleaved, address, readonly, per_tile, .. } = buffer;
    let contents = match buffer.initialised {
        true => ContentKeys::saved(&buffer.name, ".npy", &buffer.data, per_tile, writer)?,
        false => ContentKeys::room_for(&buffer.data, per_tile),
    };
    let align = (align != Buffer::DEFAULT_ALIGN).then_some(align);
    let mut table = both(&contents, &BufferKeys { align, interleaved, address, readonly }, writer)?;
    table.extend(address.map(|address| ("address", setting::hexadecimal(address.into()))));
    Ok(Some(table.into()))
}

fn read_expectation(entry: &Entry, reader: &mut Reader) -> Result<Expectation, Refusal> {
    let (contents, own) = read_entry::<ExpectKeys>(entry, &[], reader)?;
    let ExpectKeys { reference, buffer, offset, tolerance } = own;
    for (key, value) in [("rtol", tolerance.rtol), ("atol", tolerance.atol)] {
        if value.is_some_and(|value| value < 0.0 || value.is_nan()) {
            return Err(entry.node.find(key).expected("a tolerance of 0 or more"));
        }
    }
    let (name, buffer) = (entry.key.clone(), buffer.unwrap_or_else(|| entry.key.clone()));
    let reference = reference.map(|it| Reference::new(&it, &contents, &buffer, offset, reader));
    let reference = reference.transpose()?;
    let Contents { data, per_tile, .. } = match &reference {
        Some(reference) => reference.placeholder(),
        None => given_contents(entry, contents, reader)?,
    };
    Ok(Expectation {
        name,
        buffer,
        offset: offset.unwrap_or(0),
        data,
        tolerance,
        per_tile,
        reference,
    })
}

fn given_contents(
    entry: &Entry,
    keys: ContentKeys,
    reader: &mut Reader,
) -> Result<Contents, Refusal> {
    let contents = keys.resolve(entry, reader)?;
    if !contents.initialised {
        let help = "give `file`, `values`, `fill` or `reference`";
        return Err(Refusal::new("nothing is expected").help(help));
    }
    if contents.data.is_empty() {
        let message = format!("expectation `{}` has no elements, so it cannot fail", entry.key);
        reader.warnings.push(entry.node.refuse(message));
    }
    reader.expected_bytes += contents.bytes_per_tile();
    if reader.expected_bytes > EXPECTED_BYTES {
        return Err(Refusal::no_room(format!(
            "more than {EXPECTED_BYTES} bytes are expected in all"
        )));
    }
    Ok(contents)
}

/// What a reference has computed is written as an array, so that the saved case needs no Python.
fn write_expectation(expectation: &Expectation, writer: &Writer) -> Written {
    let Expectation { name, buffer, offset, data, tolerance, per_tile, reference: _ } = expectation;
    let contents = ContentKeys::saved(name, ".expected.npy", data, *per_tile, writer)?;
    let own = ExpectKeys {
        reference: None,
        buffer: (buffer != name).then(|| buffer.clone()),
        offset: (*offset != 0).then_some(*offset),
        tolerance: *tolerance,
    };
    Ok(Some(both(&contents, &own, writer)?.into()))
}

fn both(contents: &ContentKeys, own: &impl Keys, writer: &Writer) -> Result<InlineTable, Error> {
    let mut table = InlineTable::new();
    contents.write_keys(&mut table, writer)?;
    own.write_keys(&mut table, writer)?;
    Ok(table)
}
