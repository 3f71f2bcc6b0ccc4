//! The contents of a buffer or an expectation: from a file, from inline values, or a fill.

use std::{
    collections::HashMap,
    path::PathBuf,
    sync::{Mutex, PoisonError},
};

use ipusim_array::{MAX_AXES, StoredLayout, StoredType, element_count, file};
use ipusim_isa::memory;
use ipusim_program::Refusal;
use serde_json::{Value as Json, json};

use super::{
    MAX_TILES,
    document::{Entry, Node, Value},
    reader::Reader,
    setting::{Setting, Written, keys},
    write::Writer,
};
use crate::{Array, DType, Error};

const TILE_BYTES: usize = memory::BYTES as usize;

#[derive(Default)]
pub(super) struct ContentKeys {
    file: Option<PathBuf>,
    member: Option<String>,
    pub dtype: Option<DType>,
    values: Option<Node>,
    fill: Option<Node>,
    bits: bool,
    pub len: Option<usize>,
    pub shape: Option<Vec<usize>>,
    pub per_tile: bool,
}

keys!(ContentKeys {
    /// A .npy, .npz, .safetensors or raw .bin file.
    file = file,
    /// Which array of an .npz or .safetensors file.
    member = member,
    /// The type of the elements.
    dtype = dtype,
    /// The elements, nested for more axes.
    values = values,
    /// The number of elements.
    len = len,
    /// Reshapes the contents, or stands in for `len`.
    shape = shape,
    /// One value for every element.
    fill = fill,
    /// The integers of `values`, `fill` or `file` are bit patterns, not values.
    bits = bits,
    /// The first axis of the data is the tile.
    per_tile = per_tile,
});

pub(super) struct Contents {
    pub data: Array,
    pub initialised: bool,
    pub per_tile: bool,
}

/// The files that a template has read, so that each of its instances need not.
#[derive(Default)]
pub(super) struct ArrayCache(Mutex<HashMap<FileKey, (Array, StoredType)>>);

/// A path, the member asked for, the entry's name, the type, `bits` and `per_tile`.
type FileKey = (PathBuf, Option<String>, String, Option<DType>, bool, bool);

impl ContentKeys {
    /// Saves `data` beside the case.
    pub fn saved(
        name: &str,
        suffix: &str,
        data: &Array,
        per_tile: bool,
        writer: &Writer,
    ) -> Result<Self, Error> {
        let file = Some(writer.array_file(name, suffix, data)?);
        let dtype = Some(data.dtype()).filter(|it| matches!(it, DType::F143 | DType::F152));
        Ok(Self { file, dtype, per_tile, ..Self::default() })
    }

    /// The type and shape of `data`, with no contents.
    pub fn room_for(data: &Array, per_tile: bool) -> Self {
        let (len, shape) = match data.shape().get(per_tile.into()..).unwrap_or_default() {
            [] => (Some(1), None),
            [len] => (Some(*len), None),
            shape => (None, Some(shape.to_vec())),
        };
        Self { dtype: Some(data.dtype()), len, shape, ..Self::default() }
    }

    pub fn resolve(self, entry: &Entry, reader: &mut Reader) -> Result<Contents, Refusal> {
        let at = |key| entry.node.find(key);
        if self.member.is_some() && self.file.is_none() {
            return Err(at("member").refuse("`member` needs a `file`"));
        }
        if self.shape.as_ref().is_some_and(|shape| shape.len() > MAX_AXES) {
            return Err(at("shape").refuse(format!("an array has at most {MAX_AXES} axes")));
        }
        let is_random = entry.node.child("random").is_some();
        let (data, per_tile) = if let Some(path) = &self.file {
            let data = self.read_file(&entry.key, path, at("file"), reader);
            (data.map_err(|refusal| refusal.at(&at("file").span))?, self.per_tile)
        } else if let Some(node) = &self.values {
            let data = match &node.value {
                Value::Array(layout, bytes) => {
                    self.warn_of_view(layout.element, node, reader);
                    self.convert(layout, bytes.clone())?
                }
                _ => self.as_dtype(values(node, self.spelt_as(), reader)?),
            };
            (data, self.per_tile)
        } else {
            // Every tile has its own copy of a fill anyway.
            let per_tile = self.per_tile && is_random;
            (self.filled(per_tile, reader)?, per_tile)
        };
        let data = match &self.shape {
            Some(shape) => data.reshape(shape)?,
            None => data,
        };
        let initialised = self.file.is_some() || self.values.is_some() || self.fill.is_some();
        let contents = Contents { data, initialised, per_tile };
        contents.check(self.len)?;
        Ok(contents)
    }

    /// The type of the numbers as the case spells them.
    fn spelt_as(&self) -> Option<DType> {
        let unsigned = |dtype: DType| {
            [DType::U8, DType::U16, DType::U32, DType::U64]
                .into_iter()
                .find(|it| it.size() == dtype.size())
        };
        if self.bits { self.dtype.and_then(unsigned) } else { self.dtype }
    }

    /// Takes the bytes of elements of the right size as `dtype`.
    fn as_dtype(&self, data: Array) -> Array {
        match self.dtype.filter(|&dtype| dtype != data.dtype()) {
            Some(dtype) => {
                Array::from_bytes(dtype, data.shape(), data.bytes().into()).unwrap_or(data)
            }
            None => data,
        }
    }

    fn convert(&self, layout: &StoredLayout, bytes: Vec<u8>) -> Result<Array, Refusal> {
        match (self.dtype.filter(|_| self.bits), layout.element) {
            (None, _) => layout.convert(bytes, self.dtype),
            (Some(to), StoredType::Native(from)) if from.size() == to.size() => {
                Ok(self.as_dtype(layout.convert(bytes, None)?))
            }
            _ => Ok(self.as_dtype(layout.convert(bytes, self.spelt_as())?)),
        }
    }

    /// PyTorch has no unsigned types to speak of, so its users save bits as signed integers.
    fn warn_of_view(&self, stored: StoredType, node: &Node, reader: &mut Reader) {
        if let (StoredType::Native(from @ (DType::I8 | DType::I16 | DType::I32)), Some(to)) =
            (stored, self.dtype)
            && to.is_float()
            && to.size() == from.size()
            && !self.bits
        {
            let message =
                format!("these {from} elements are converted to {to} as values, not as bits");
            reader.warnings.push(node.refuse(message).help("for the bits, add `bits = true`"));
        }
    }

    fn read_file(
        &self,
        name: &str,
        path: &PathBuf,
        node: &Node,
        reader: &mut Reader,
    ) -> Result<Array, Refusal> {
        reader.files.push(path.clone());
        let Self { dtype, bits, per_tile, .. } = *self;
        let key = (path.clone(), self.member.clone(), name.into(), dtype, bits, per_tile);
        let mut cache = reader.arrays.0.lock().unwrap_or_else(PoisonError::into_inner);
        if !cache.contains_key(&key) {
            let room = if per_tile { TILE_BYTES * MAX_TILES } else { TILE_BYTES };
            let (member, default_member) = (self.member.as_deref(), Some(name));
            let request = file::Request { path, member, default_member, dtype, room };
            let read = request
                .read_with(|layout, bytes| Ok((self.convert(layout, bytes)?, layout.element)))?;
            cache.insert(key.clone(), read);
        }
        let (data, stored) = cache[&key].clone();
        self.warn_of_view(stored, node, reader);
        Ok(data)
    }

    fn filled(&self, per_tile: bool, reader: &mut Reader) -> Result<Array, Refusal> {
        let count = self.shape.as_deref().map(|shape| element_count(shape).unwrap_or(usize::MAX));
        let len = if per_tile { count } else { self.len.or(count) }.ok_or_else(|| {
            let help = if per_tile {
                "give a `shape` that starts with the tiles"
            } else {
                "give `file`, or `dtype` with `values` or `len`"
            };
            Refusal::new("its size is not given").help(help)
        })?;
        let dtype = self.dtype.ok_or_else(missing_dtype)?;
        let tiles = self.shape.iter().flatten().next().filter(|_| per_tile);
        if len / tiles.map_or(1, |&tiles| tiles.clamp(1, MAX_TILES)) > TILE_BYTES / dtype.size() {
            return Err(Refusal::no_room(format!(
                "{len} {dtype} elements are more than a tile's 624 KiB"
            )));
        }
        let Some(fill) = &self.fill else { return Ok(Array::zeros(dtype, len)) };
        let bits = reader.element(fill, self.spelt_as().unwrap_or(dtype))?;
        Ok(Array::from_bytes(dtype, &[len], bits.to_le_bytes()[..dtype.size()].repeat(len))?)
    }
}

impl Contents {
    fn tiles(&self) -> usize {
        if self.per_tile { self.data.shape().first().copied().unwrap_or(0) } else { 1 }
    }

    pub fn bytes_per_tile(&self) -> usize {
        self.data.bytes().len() / self.tiles()
    }

    /// `len` is that on one tile.
    pub fn check(&self, len: Option<usize>) -> Result<(), Refusal> {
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

impl Setting for DType {
    fn read(node: &Node, _: &mut Reader) -> Result<Self, Refusal> {
        node.parse(|name| Ok(name.parse::<DType>()?))
    }

    fn write(&self, _: &Writer) -> Written {
        Ok(Some(self.name().into()))
    }

    /// Other libraries' names for the types are taken too.
    fn schema() -> Json {
        let names: Vec<_> = DType::ALL.iter().map(|it| it.name()).collect();
        json!({ "anyOf": [{ "enum": names }, String::schema()] })
    }
}

pub(super) fn missing_dtype() -> Refusal {
    Refusal::new("its type is not given").help("add a `dtype`, such as \"f16\" or \"u32\"")
}

/// A number, or lists of numbers nested to any regular shape.
pub(super) fn values(
    node: &Node,
    dtype: Option<DType>,
    reader: &mut Reader,
) -> Result<Array, Refusal> {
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
    flatten(node, &shape, &mut |element| {
        bits.push(reader.element(element, dtype)?);
        Ok(())
    })?;
    let array = Array::from_bits(dtype, bits);
    if shape.is_empty() { Ok(array) } else { Ok(array.reshape(&shape)?) }
}

fn flatten(
    node: &Node,
    shape: &[usize],
    take: &mut dyn FnMut(&Node) -> Result<(), Refusal>,
) -> Result<(), Refusal> {
    match (shape, &node.value) {
        ([], _) => take(node),
        ([len, inner @ ..], Value::List(items)) if items.len() == *len => {
            items.iter().try_for_each(|item| flatten(item, inner, take))
        }
        ([len, ..], _) => Err(node.refuse(format!("expected a list of {len}, like the first"))),
    }
}
