//! Arrays as other programs store them, and the rules for converting them to a tile's types.

use ipusim_program::Refusal;

use crate::{
    Array, DType, Number,
    array::{element_count, little_endian},
    bounded::allocate,
};

/// An element type that a file or a numpy array may have.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum StoredType {
    /// One that the tile has too.
    Native(DType),
    /// numpy's default float.
    F64,
    /// The upper half of an f32.
    Bf16,
    /// The upper half of an f16. Its bias is one less than that of the tile's F152.
    E5m2,
    /// A byte whose format is not recorded, as numpy saves the other 8-bit floats of `ml_dtypes`.
    Opaque,
}

impl StoredType {
    pub(super) fn size(self) -> usize {
        match self {
            StoredType::Native(dtype) => dtype.size(),
            StoredType::F64 => 8,
            StoredType::Bf16 => 2,
            StoredType::E5m2 | StoredType::Opaque => 1,
        }
    }

    /// Reads a numpy type string such as `<f2`. The flag is set for big-endian data.
    pub fn from_descr(descr: &str) -> Result<(Self, bool), Refusal> {
        let element = match descr.trim_start_matches(['<', '>', '|', '=']) {
            "f2" => StoredType::Native(DType::F16),
            "f4" => StoredType::Native(DType::F32),
            "f8" => StoredType::F64,
            "u1" | "b1" => StoredType::Native(DType::U8),
            "u2" => StoredType::Native(DType::U16),
            "u4" => StoredType::Native(DType::U32),
            "u8" => StoredType::Native(DType::U64),
            "i1" => StoredType::Native(DType::I8),
            "i2" => StoredType::Native(DType::I16),
            "i4" => StoredType::Native(DType::I32),
            "i8" => StoredType::Native(DType::I64),
            // Of the types of `ml_dtypes`, only `float8_e5m2` calls itself a float, and only
            // `bfloat16` has two bytes.
            "f1" => StoredType::E5m2,
            "V2" => StoredType::Bf16,
            "V1" => StoredType::Opaque,
            code if code.starts_with('O') => {
                return Err(Refusal::new(
                    "it holds pickled Python objects, which are never loaded",
                )
                .help("save an array of numbers: `np.save(path, np.asarray(x, np.float16))`"));
            }
            _ => {
                return Err(Refusal::new(format!(
                    "the numpy type `{descr}` has no form on a tile"
                ))
                .help("save floats or integers"));
            }
        };
        Ok((element, descr.starts_with('>')))
    }
}

/// How the elements of a stored array lie in its bytes.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct StoredLayout {
    /// The type of the elements.
    pub element: StoredType,
    /// The length of each axis.
    pub shape: Vec<usize>,
    /// Whether the most significant byte comes first.
    pub big_endian: bool,
    /// Whether the first axis varies fastest.
    pub fortran_order: bool,
}

impl StoredLayout {
    /// Little-endian and row-major.
    pub fn new(element: StoredType, shape: Vec<usize>) -> Self {
        Self { element, shape, big_endian: false, fortran_order: false }
    }

    /// Turns data in this layout into an array, of type `wanted` if that is given.
    pub fn convert(&self, mut bytes: Vec<u8>, wanted: Option<DType>) -> Result<Array, Refusal> {
        let size = self.element.size();
        if element_count(&self.shape).and_then(|count| count.checked_mul(size)) != Some(bytes.len())
        {
            let (len, shape) = (bytes.len(), &self.shape);
            return Err(Refusal::new(format!("{len} bytes do not make the shape {shape:?}")));
        }
        if self.big_endian {
            bytes.chunks_exact_mut(size).for_each(<[u8]>::reverse);
        }
        if self.fortran_order {
            bytes = to_row_major(&bytes, &self.shape, size)?;
        }
        convert_elements(self.element, bytes, wanted)?.with_shape(&self.shape)
    }
}

fn convert_elements(from: StoredType, bytes: Vec<u8>, to: Option<DType>) -> Result<Array, Refusal> {
    let needs_dtype = |what: &str, choices: &str| {
        Err(Refusal::new(format!("it holds {what}")).help(format!("add {choices}")))
    };
    let by_value = |to: DType, decode: &dyn Fn(u64) -> Number| {
        Array::from_numbers(to, bytes.chunks_exact(from.size()).map(little_endian).map(decode))
    };
    let floats = "`dtype = \"f16\"` or `dtype = \"f32\"` to convert it";
    match (from, to) {
        (StoredType::Native(dtype), None) => Ok(Array::flat(dtype, bytes)),
        (StoredType::Native(dtype), Some(to)) if dtype == to => Ok(Array::flat(dtype, bytes)),
        (StoredType::Native(DType::U8), Some(to)) if to.is_f8() => Ok(Array::flat(to, bytes)),
        (StoredType::Native(dtype @ DType::U16), Some(to @ DType::F16))
        | (StoredType::Native(dtype @ DType::U32), Some(to @ DType::F32)) => {
            Err(Refusal::new(format!("its {dtype} elements could be {to} values or their bits"))
                .help("leave out `dtype` to load the bits, or save the array as floats"))
        }
        (StoredType::Native(dtype), Some(to)) => by_value(to, &|bits| dtype.decode(bits)),
        (StoredType::F64, Some(to)) => by_value(to, &|bits| Number::Float(f64::from_bits(bits))),
        (StoredType::Bf16, Some(to)) => {
            by_value(to, &|bits| Number::Float(f32::from_bits((bits as u32) << 16).into()))
        }
        (StoredType::E5m2, Some(to @ (DType::U8 | DType::I8))) => Ok(Array::flat(to, bytes)),
        (StoredType::E5m2, Some(to)) => by_value(to, &|bits| DType::F16.decode(bits << 8)),
        (StoredType::E5m2, None) => needs_dtype(
            "float8_e5m2, which has another bias than the tile's f152",
            "`dtype = \"f152\"` or `dtype = \"f16\"` to convert its values",
        ),
        (StoredType::Opaque, Some(to)) if to.size() == 1 => Ok(Array::flat(to, bytes)),
        (StoredType::F64, None) => needs_dtype("f64, which a tile does not have", floats),
        (StoredType::Bf16, None) => needs_dtype("bf16, which a tile does not have", floats),
        (StoredType::Opaque, _) => needs_dtype(
            "bytes of a format that it does not name",
            "`dtype = \"f143\"` or `dtype = \"f152\"`",
        ),
    }
}

fn to_row_major(bytes: &[u8], shape: &[usize], size: usize) -> Result<Vec<u8>, Refusal> {
    let count = bytes.len() / size;
    let mut ordered = allocate(bytes.len())?;
    for index in 0..count {
        // The digits of a row-major index, last axis first, are those of the source, reversed.
        let (source, _) = shape
            .iter()
            .rfold((0, index), |(source, rest), axis| (source * axis + rest % axis, rest / axis));
        ordered.extend_from_slice(&bytes[source * size..][..size]);
    }
    Ok(ordered)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn big_endian_fortran_data_is_put_in_order() {
        // x[i][j][k] = 100 i + 10 j + k, with i varying fastest.
        let stored = [0u16, 100, 10, 110, 20, 120, 1, 101, 11, 111, 21, 121];
        let layout = StoredLayout {
            big_endian: true,
            fortran_order: true,
            ..StoredLayout::new(StoredType::Native(DType::U16), vec![2, 3, 2])
        };
        let array = layout.convert(stored.iter().flat_map(|v| v.to_be_bytes()).collect(), None);
        let bits: Vec<u64> = array.unwrap().bits().collect();
        assert_eq!(bits, [0, 1, 10, 11, 20, 21, 100, 101, 110, 111, 120, 121]);
    }
}
