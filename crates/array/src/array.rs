//! Typed, shaped data: what goes into a tile's buffers and what comes out.

use std::{fmt, ops::Range, sync::Arc};

use ipusim_program::{Error, Refusal};

use crate::{DType, Number, bounded::allocate};

/// An immutable array in row-major order, little-endian as on the tile. Clones share the data.
#[derive(Clone)]
pub struct Array {
    dtype: DType,
    shape: Vec<usize>,
    storage: Arc<Vec<u8>>,
    range: Range<usize>,
}

impl Array {
    /// Takes `bytes` as elements of type `dtype`. Fails unless they fill `shape` exactly.
    pub fn from_bytes(dtype: DType, shape: &[usize], bytes: Vec<u8>) -> Result<Self, Error> {
        if !bytes.len().is_multiple_of(dtype.size()) {
            return Err(Error::new(format!("{} bytes are not whole {dtype} values", bytes.len())));
        }
        Ok(Self::flat(dtype, bytes).with_shape(shape)?)
    }

    /// A vector of these values. Floats are rounded to nearest; integers must fit exactly.
    pub fn from_values<T: Into<f64>>(
        dtype: DType,
        values: impl IntoIterator<Item = T>,
    ) -> Result<Self, Error> {
        Ok(Self::from_numbers(dtype, values.into_iter().map(|v| Number::Float(v.into())))?)
    }

    /// A vector of elements with these bit patterns, each cut to the size of `dtype`.
    pub fn from_bits(dtype: DType, bits: impl IntoIterator<Item = u64>) -> Self {
        let bytes = |bits: u64| bits.to_le_bytes().into_iter().take(dtype.size());
        Self::flat(dtype, bits.into_iter().flat_map(bytes).collect())
    }

    /// A vector of `len` zeros.
    pub fn zeros(dtype: DType, len: usize) -> Self {
        Self::flat(dtype, vec![0; len * dtype.size()])
    }

    /// The same elements in another shape.
    pub fn reshape(self, shape: &[usize]) -> Result<Self, Error> {
        Ok(self.with_shape(shape)?)
    }

    /// The type of the elements.
    pub fn dtype(&self) -> DType {
        self.dtype
    }

    /// The length of each axis.
    pub fn shape(&self) -> &[usize] {
        &self.shape
    }

    /// The number of elements.
    pub fn len(&self) -> usize {
        self.range.len() / self.dtype.size()
    }

    /// Whether there are no elements.
    pub fn is_empty(&self) -> bool {
        self.range.is_empty()
    }

    /// The data as it lies in tile memory.
    pub fn bytes(&self) -> &[u8] {
        &self.storage[self.range.clone()]
    }

    /// The bit pattern of each element.
    pub fn bits(&self) -> impl ExactSizeIterator<Item = u64> + '_ {
        self.bytes().chunks_exact(self.dtype.size()).map(little_endian)
    }

    /// The value of each element. Integers beyond 2^53 are rounded.
    pub fn values(&self) -> impl ExactSizeIterator<Item = f64> + '_ {
        self.bits().map(|bits| self.dtype.to_f64(bits))
    }

    pub(crate) fn flat(dtype: DType, bytes: Vec<u8>) -> Self {
        let shape = vec![bytes.len() / dtype.size()];
        Self { dtype, shape, range: 0..bytes.len(), storage: Arc::new(bytes) }
    }

    pub(crate) fn from_numbers(
        dtype: DType,
        numbers: impl Iterator<Item = Number>,
    ) -> Result<Self, Refusal> {
        let mut bytes = allocate(numbers.size_hint().0 * dtype.size())?;
        for (index, number) in numbers.enumerate() {
            let bits = dtype.encode(number).map_err(|p| p.within(format!("element {index}")))?;
            bytes.extend_from_slice(&bits.to_le_bytes()[..dtype.size()]);
        }
        Ok(Self::flat(dtype, bytes))
    }

    pub(crate) fn with_shape(self, shape: &[usize]) -> Result<Self, Refusal> {
        if element_count(shape) != Some(self.len()) {
            let len = self.len();
            return Err(Refusal::new(format!("{len} elements do not make the shape {shape:?}")));
        }
        Ok(Self { shape: shape.to_vec(), ..self })
    }
}

/// An array with the type and shape of `like` that holds a copy of `bytes`, which are as many.
pub fn with_bytes(like: &Array, bytes: &[u8]) -> Array {
    if bytes == like.bytes() {
        return like.clone();
    }
    Array { shape: like.shape.clone(), ..Array::flat(like.dtype, bytes.to_vec()) }
}

/// One entry along the first axis, without copying.
pub fn row(array: &Array, index: usize) -> Option<Array> {
    let (&rows, shape) = array.shape.split_first().filter(|(rows, _)| index < **rows)?;
    let size = array.range.len() / rows;
    let start = array.range.start + index * size;
    Some(Array { shape: shape.to_vec(), range: start..start + size, ..array.clone() })
}

/// Joins arrays of one type and shape along a new first axis.
pub fn stack(rows: &[Array]) -> Option<Array> {
    let first = rows.first()?;
    let bytes = rows.iter().map(Array::bytes).collect::<Vec<_>>().concat();
    Some(Array {
        shape: [&[rows.len()], first.shape()].concat(),
        ..Array::flat(first.dtype, bytes)
    })
}

impl PartialEq for Array {
    /// Arrays are equal when their types, shapes and bits are.
    fn eq(&self, other: &Self) -> bool {
        self.dtype == other.dtype && self.shape == other.shape && self.bytes() == other.bytes()
    }
}

impl Eq for Array {}

impl fmt::Display for Array {
    /// The type, the shape and the first few elements.
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        const PREVIEW: usize = 8;
        write!(f, "{}{:?}", self.dtype, self.shape)?;
        for bits in self.bits().take(PREVIEW) {
            write!(f, " {}", self.dtype.show(bits))?;
        }
        f.write_str(if self.len() > PREVIEW { " ..." } else { "" })
    }
}

impl fmt::Debug for Array {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

/// The product of the axes, or `None` if it is absurd even with the empty axes left out.
pub fn element_count(shape: &[usize]) -> Option<usize> {
    let product = shape.iter().try_fold(1usize, |count, &axis| count.checked_mul(axis.max(1)))?;
    Some(if shape.contains(&0) { 0 } else { product })
}

pub fn little_endian(bytes: &[u8]) -> u64 {
    bytes.iter().rfold(0, |bits, &byte| bits << 8 | u64::from(byte))
}
