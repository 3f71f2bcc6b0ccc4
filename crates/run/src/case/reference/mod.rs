//! `reference = "FILE:FUNCTION"`: expected values from the user's numpy function.

mod python;

use std::{collections::HashMap, path::PathBuf};

use ipusim_array::{StoredLayout, StoredType, element_count};
use ipusim_program::Refusal;

pub use python::use_python;

use super::{
    Buffer, Case, Expectation,
    contents::{ContentKeys, Contents, missing_dtype},
    params::Params,
    reader::Reader,
};
use crate::{Array, DType, Error};

#[derive(Clone, Debug)]
pub(crate) struct Reference {
    file: PathBuf,
    function: String,
    /// Derived ones too.
    params: Params,
    dtype: DType,
    per_tile: bool,
    /// What the result should be on one tile, and what says so. At an offset it may be anything that fits.
    shape: Option<(Vec<usize>, String)>,
}

impl Reference {
    pub(super) fn new(
        text: &str,
        keys: &ContentKeys,
        buffer: &str,
        offset: Option<u32>,
        reader: &mut Reader,
    ) -> Result<Self, Refusal> {
        let is_name = |it: &str| !it.is_empty() && !it.contains(['/', '\\', '.']);
        let (file, function) =
            text.rsplit_once(':').filter(|it| is_name(it.1)).ok_or_else(|| {
                Refusal::new("a reference is \"FILE:FUNCTION\"")
                    .help("write `reference = \"model.py:softmax\"`")
            })?;
        let file = reader.path(file.trim());
        reader.files.push(file.clone());
        let known = reader.buffers.iter().find(|it| it.name == buffer);
        let dtype = keys.dtype.or(known.map(|it| it.data.dtype())).ok_or_else(missing_dtype)?;
        let one_tile = |shape: &[usize], per_tile: bool| {
            shape.get(per_tile.into()..).unwrap_or_default().to_vec()
        };
        let whole = |it: &Buffer| {
            let mut shape = one_tile(it.data.shape(), it.per_tile);
            if it.data.dtype().size() != dtype.size() {
                shape =
                    vec![shape.iter().product::<usize>() * it.data.dtype().size() / dtype.size()];
            }
            (shape, format!("`{buffer}`"))
        };
        let stated = keys
            .shape
            .as_ref()
            .map(|it| one_tile(it, keys.per_tile))
            .or(keys.len.map(|len| vec![len]));
        let stated = stated.map(|shape| (shape, "the expectation".into()));
        let shape = stated.or(known.filter(|_| offset.is_none()).map(whole));
        let (function, params) = (function.trim().into(), reader.params.clone());
        Ok(Self { file, function, params, dtype, per_tile: keys.per_tile, shape })
    }

    pub(super) fn placeholder(&self) -> Contents {
        Contents { data: Array::zeros(self.dtype, 0), initialised: true, per_tile: false }
    }

    fn compute(&self, buffers: &[Buffer]) -> Result<Array, Refusal> {
        let (descr, shape, bytes) = python::call(self, buffers)?;
        let layout = StoredLayout::new(StoredType::from_descr(&descr)?.0, shape);
        let data = layout.convert(bytes, Some(self.dtype))?;
        let contents = Contents { data, initialised: true, per_tile: self.per_tile };
        contents.check(None)?;
        let Some((wanted, owner)) = &self.shape else { return Ok(contents.data) };
        let found = &contents.data.shape()[self.per_tile.into()..];
        // Memory is flat, so only a result with as many axes can be in the wrong order.
        if element_count(found) != element_count(wanted)
            || found.len() == wanted.len() && found != wanted
        {
            let function = &self.function;
            let refusal = Refusal::new(format!(
                "`{function}` returned the shape {found:?}, but {owner} has {wanted:?}"
            ));
            return Err(refusal.help(
                "to expect only part of a buffer, give the expectation a `len` or an `offset`",
            ));
        }
        Ok(contents.data)
    }
}

/// Whether a Python function gives the expected values.
pub fn has_reference(expectation: &Expectation) -> bool {
    expectation.reference.is_some()
}

/// Calls each reference of `case` on its buffers as they now are.
pub fn compute_references(case: &mut Case) -> Result<(), Error> {
    let has_own = |index: &usize| case.tiles[*index].expect.iter().any(has_reference);
    let tiles = (0..case.tiles.len()).filter(has_own).map(|at| Ok((at, case.tile_buffers(at)?)));
    let buffers: HashMap<_, _> = tiles.collect::<Result<_, Error>>()?;
    let shared = &case.buffers;
    let steps = case.steps.iter_mut().enumerate();
    let steps = steps.map(|(at, it)| (format!("steps.{at}."), &mut it.expect, shared));
    let tiles = case.tiles.iter_mut().enumerate();
    let tiles = tiles
        .filter_map(|(at, it)| Some((format!("tiles.{at}."), &mut it.expect, buffers.get(&at)?)));
    let mut failure = None;
    'all: for (prefix, expectations, buffers) in
        steps.chain(tiles).chain([(String::new(), &mut case.expect, shared)])
    {
        for it in expectations {
            let Some(reference) = &it.reference else { continue };
            match reference.compute(buffers) {
                Ok(data) => (it.data, it.per_tile) = (data, reference.per_tile),
                Err(refusal) => {
                    let refusal = refusal.within(format!("expectation `{}`", it.name));
                    failure = Some((format!("{prefix}expect.{}.reference", it.name), refusal));
                    break 'all;
                }
            }
        }
    }
    failure.map_or(Ok(()), |(key, refusal)| Err(case.refuse(&key, refusal)))
}
