//! Indices and slices over several axes, whose elements need not lie together.

use ipusim_run::Array;
use ipusim_tile::Tile;

use super::LazyValue;
use crate::{TypedPlace, error::Result};

/// What is taken of one axis.
#[derive(Clone, Copy)]
pub(super) enum Pick {
    One(i64),
    Range(i64, Option<i64>),
}

pub(crate) struct Selection {
    /// The lengths of the axes that have been sliced.
    outer: Vec<usize>,
    /// One for each position on those, in order. There is always one, and all have one shape.
    parts: Vec<TypedPlace>,
}

impl Selection {
    pub(super) fn of(place: TypedPlace) -> Self {
        Self { outer: Vec::new(), parts: vec![place] }
    }

    /// Takes from the first axis that is still whole.
    pub(super) fn pick(mut self, pick: Pick) -> Result<Self> {
        let wholes = std::mem::take(&mut self.parts);
        for whole in &wholes {
            match pick {
                Pick::One(index) => self.parts.push(whole.index(index)?),
                Pick::Range(start, end) => {
                    let slice = whole.slice(start, end)?;
                    for index in 0..slice.shape[0] {
                        self.parts.push(slice.index(index as i64)?);
                    }
                }
            }
        }
        if let Pick::Range(..) = pick {
            self.outer.push(self.parts.len() / wholes.len());
        }
        Ok(self)
    }

    fn shape(&self) -> Vec<usize> {
        [&self.outer[..], &self.parts[0].shape].concat()
    }

    pub(super) fn read(&self, tile: &Tile) -> Result<Array> {
        let mut bytes = Vec::new();
        for part in &self.parts {
            bytes.extend(part.read(tile)?.bytes());
        }
        let array = Array::from_bytes(self.parts[0].dtype, &self.shape(), bytes);
        Ok(array.expect("the parts fill the shape"))
    }
}

impl From<Selection> for LazyValue {
    fn from(mut selection: Selection) -> Self {
        if selection.parts.windows(2).any(|pair| pair[0].range().end != pair[1].offset) {
            return Self::Scattered(selection);
        }
        let shape = selection.shape().into();
        Self::Place(TypedPlace { shape, ..selection.parts.swap_remove(0) })
    }
}
