//! The contents of a buffer or an expectation: from a file, from inline values, or a fill.

use std::path::{Path, PathBuf};

use ipusim_array::{element_count, file};
use ipusim_isa::memory;
use ipusim_program::Refusal;

use super::{
    MAX_TILES,
    document::{Node, Table, Value},
    read,
};
use crate::{Array, DType};

pub(super) const KEYS: &[&str] =
    &["file", "member", "dtype", "values", "len", "shape", "fill", "per_tile"];

const TILE_BYTES: usize = memory::BYTES as usize;
/// Expectations may overlap, so they get the room of several tiles.
const EXPECTED_BYTES: usize = 16 * TILE_BYTES;

pub(super) struct Contents {
    pub data: Array,
    pub initialised: bool,
    pub per_tile: bool,
}

/// Keeps count of what has been read, so that a case cannot ask for unbounded memory.
pub(super) struct DataReader<'a> {
    folder: &'a Path,
    files: &'a mut Vec<PathBuf>,
    buffer_bytes: usize,
    expected_bytes: usize,
}

impl<'a> DataReader<'a> {
    pub fn new(folder: &'a Path, files: &'a mut Vec<PathBuf>) -> Self {
        Self { folder, files, buffer_bytes: 0, expected_bytes: 0 }
    }

    pub fn buffer(&mut self, name: &str, table: Table) -> Result<Contents, Refusal> {
        let contents = self.contents(name, table)?;
        self.buffer_bytes += contents.bytes_per_tile();
        if self.buffer_bytes > TILE_BYTES {
            return Err(Refusal::new(format!(
                "this brings the data to {} bytes, and a tile holds {TILE_BYTES} (624 KiB)",
                self.buffer_bytes
            )));
        }
        Ok(contents)
    }

    pub fn expectation(&mut self, name: &str, table: Table) -> Result<Contents, Refusal> {
        let contents = self.contents(name, table)?;
        if !contents.initialised {
            return Err(Refusal::new("nothing is expected").help("give `file`, `values` or `fill`"));
        }
        self.expected_bytes += contents.bytes_per_tile();
        if self.expected_bytes > EXPECTED_BYTES {
            return Err(Refusal::new(format!(
                "more than {EXPECTED_BYTES} bytes are expected in all"
            )));
        }
        Ok(contents)
    }

    fn contents(&mut self, name: &str, table: Table) -> Result<Contents, Refusal> {
        let mut given = table.0.iter().filter(|e| matches!(&e.key[..], "file" | "values" | "fill"));
        let source = given.next();
        if let (Some(first), Some(second)) = (source, given.next()) {
            let message = format!("`{}` and `{}` both give its contents", first.key, second.key);
            return Err(Refusal::new(message).at(&second.span));
        }
        if let (Some(member), None) = (table.get("member"), table.get("file")) {
            return Err(member.refuse("`member` needs a `file`"));
        }
        let dtype = table.read("dtype", |node| node.parse(|name| Ok(name.parse::<DType>()?)))?;
        let shape = table.read("shape", shape)?;
        let len: Option<usize> = table.read("len", Node::integer)?;
        let mut per_tile = table.read("per_tile", Node::flag)?.unwrap_or(false);
        let data = if let Some(file) = table.get("file") {
            self.file(name, file, table, dtype, per_tile).map_err(|p| p.at(&file.span))?
        } else if let Some(values) = table.get("values") {
            self::values(values, dtype)?
        } else {
            // Every tile has its own copy anyway.
            per_tile = false;
            let count = shape.as_deref().map(|shape| element_count(shape).unwrap_or(usize::MAX));
            filled(dtype, len.or(count), table.get("fill"))?
        };
        let data = match shape {
            Some(shape) => data.reshape(&shape)?,
            None => data,
        };
        let contents = Contents { data, initialised: source.is_some(), per_tile };
        contents.check(len)?;
        Ok(contents)
    }

    fn file(
        &mut self,
        name: &str,
        file: &Node,
        table: Table,
        dtype: Option<DType>,
        per_tile: bool,
    ) -> Result<Array, Refusal> {
        let path = read::path(file, self.folder)?;
        self.files.push(path.clone());
        let member = table.read("member", Node::text)?;
        let room = if per_tile { TILE_BYTES * MAX_TILES } else { TILE_BYTES };
        file::Request { path: &path, member, default_member: Some(name), dtype, room }.read()
    }
}

impl Contents {
    fn tiles(&self) -> usize {
        if self.per_tile { self.data.shape().first().copied().unwrap_or(0) } else { 1 }
    }

    fn bytes_per_tile(&self) -> usize {
        self.data.bytes().len() / self.tiles()
    }

    fn check(&self, len: Option<usize>) -> Result<(), Refusal> {
        if !(1..=MAX_TILES).contains(&self.tiles()) {
            let shape = self.data.shape();
            return Err(Refusal::new(format!(
                "its shape {shape:?} does not start with 1 to {MAX_TILES} tiles"
            ))
            .help("with `per_tile`, the first axis is the tile"));
        }
        let found = self.data.len() / self.tiles();
        match len {
            Some(len) if len != found => {
                Err(Refusal::new(format!("`len` is {len}, but it has {found} elements")))
            }
            _ => Ok(()),
        }
    }
}

fn missing_dtype() -> Refusal {
    Refusal::new("its type is not given").help("add a `dtype`, such as \"f16\" or \"u32\"")
}

fn shape(node: &Node) -> Result<Vec<usize>, Refusal> {
    if node.items().len() > ipusim_array::MAX_AXES {
        return Err(node.refuse(format!("an array has at most {} axes", ipusim_array::MAX_AXES)));
    }
    node.items().iter().map(Node::integer).collect()
}

fn filled(dtype: Option<DType>, len: Option<usize>, fill: Option<&Node>) -> Result<Array, Refusal> {
    let len = len.ok_or_else(|| {
        Refusal::new("its size is not given").help("give `file`, or `dtype` with `values` or `len`")
    })?;
    let dtype = dtype.ok_or_else(missing_dtype)?;
    if len > TILE_BYTES / dtype.size() {
        return Err(Refusal::new(format!("{len} {dtype} elements are more than a tile's 624 KiB")));
    }
    Ok(match fill {
        Some(fill) => Array::from_bits(dtype, std::iter::repeat_n(element(fill, dtype)?, len)),
        None => Array::zeros(dtype, len),
    })
}

/// A number, or lists of numbers nested to any regular shape.
pub(super) fn values(node: &Node, dtype: Option<DType>) -> Result<Array, Refusal> {
    if let Value::Array(layout, bytes) = &node.value {
        return layout.convert(bytes.clone(), dtype);
    }
    let dtype = dtype.ok_or_else(missing_dtype)?;
    let mut shape = Vec::new();
    let mut first = Some(node);
    while let Some(Node { value: Value::List(items), .. }) = first {
        shape.push(items.len());
        first = items.first();
    }
    let mut bits = Vec::new();
    flatten(node, &shape, dtype, &mut bits)?;
    let array = Array::from_bits(dtype, bits);
    if shape.is_empty() { Ok(array) } else { Ok(array.reshape(&shape)?) }
}

fn flatten(node: &Node, shape: &[usize], dtype: DType, bits: &mut Vec<u64>) -> Result<(), Refusal> {
    match (shape, &node.value) {
        ([], _) => bits.push(element(node, dtype)?),
        ([len, inner @ ..], Value::List(items)) if items.len() == *len => {
            items.iter().try_for_each(|item| flatten(item, inner, dtype, bits))?;
        }
        ([len, ..], _) => {
            return Err(node.refuse(format!("expected a list of {len}, like the first")));
        }
    }
    Ok(())
}

fn element(node: &Node, dtype: DType) -> Result<u64, Refusal> {
    node.number()?.encode(dtype).map_err(|refusal| refusal.at(&node.span))
}
