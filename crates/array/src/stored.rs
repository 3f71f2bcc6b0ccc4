//! Arrays as other programs store them, and the rules for converting them to a tile's types.

use ipusim_program::Refusal;

use crate::{
    Array, DType, Number,
    array::{allocate, element_count, little_endian},
};

/// An element type that a file or a numpy array may have.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Element {
    /// One that the tile has too.
    Native(DType),
    /// numpy's default float.
    F64,
    /// The upper half of an f32.
    Bf16,
    /// A byte whose format is not recorded, as numpy saves the 8-bit floats of `ml_dtypes`.
    Opaque,
}

impl Element {
    pub(super) fn size(self) -> usize {
        match self {
            Element::Native(dtype) => dtype.size(),
            Element::F64 => 8,
            Element::Bf16 => 2,
            Element::Opaque => 1,
        }
    }

    /// Reads a numpy type string such as `<f2`. The flag is set for big-endian data.
    pub fn from_descr(descr: &str) -> Result<(Self, bool), Refusal> {
        let element = match descr.trim_start_matches(['<', '>', '|', '=']) {
            "f2" => Element::Native(DType::F16),
            "f4" => Element::Native(DType::F32),
            "f8" => Element::F64,
            "u1" | "b1" => Element::Native(DType::U8),
            "u2" => Element::Native(DType::U16),
            "u4" => Element::Native(DType::U32),
            "u8" => Element::Native(DType::U64),
            "i1" => Element::Native(DType::I8),
            "i2" => Element::Native(DType::I16),
            "i4" => Element::Native(DType::I32),
            "i8" => Element::Native(DType::I64),
            "V1" | "f1" => Element::Opaque,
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
pub struct Layout {
    /// The type of the elements.
    pub element: Element,
    /// The length of each axis.
    pub shape: Vec<usize>,
    /// Whether the most significant byte comes first.
    pub big_endian: bool,
    /// Whether the first axis varies fastest.
    pub fortran_order: bool,
}

impl Layout {
    /// Little-endian and row-major.
    pub fn new(element: Element, shape: Vec<usize>) -> Self {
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

fn convert_elements(from: Element, bytes: Vec<u8>, to: Option<DType>) -> Result<Array, Refusal> {
    let needs_dtype = |what: &str, choices: &str| {
        Err(Refusal::new(format!("it holds {what}")).help(format!("add {choices}")))
    };
    let by_value = |to: DType, decode: &dyn Fn(u64) -> Number| {
        Array::from_numbers(to, bytes.chunks_exact(from.size()).map(little_endian).map(decode))
    };
    let floats = "`dtype = \"f16\"` or `dtype = \"f32\"` to convert it";
    match (from, to) {
        (Element::Native(dtype), None) => Ok(Array::flat(dtype, bytes)),
        (Element::Native(dtype), Some(to)) if dtype == to => Ok(Array::flat(dtype, bytes)),
        (Element::Native(DType::U8), Some(to)) if to.is_f8() => Ok(Array::flat(to, bytes)),
        (Element::Native(dtype @ DType::U16), Some(to @ DType::F16))
        | (Element::Native(dtype @ DType::U32), Some(to @ DType::F32)) => {
            Err(Refusal::new(format!("its {dtype} elements could be {to} values or their bits"))
                .help("leave out `dtype` to load the bits, or save the array as floats"))
        }
        (Element::Native(dtype), Some(to)) => by_value(to, &|bits| dtype.decode(bits)),
        (Element::F64, Some(to)) => by_value(to, &|bits| Number::Float(f64::from_bits(bits))),
        (Element::Bf16, Some(to)) => {
            by_value(to, &|bits| Number::Float(f32::from_bits((bits as u32) << 16).into()))
        }
        (Element::Opaque, Some(to)) if to.size() == 1 => Ok(Array::flat(to, bytes)),
        (Element::F64, None) => needs_dtype("f64, which a tile does not have", floats),
        (Element::Bf16, None) => needs_dtype("bf16, which a tile does not have", floats),
        (Element::Opaque, _) => needs_dtype(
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
        let layout = Layout {
            big_endian: true,
            fortran_order: true,
            ..Layout::new(Element::Native(DType::U16), vec![2, 3, 2])
        };
        let array = layout.convert(stored.iter().flat_map(|v| v.to_be_bytes()).collect(), None);
        let bits: Vec<u64> = array.unwrap().bits().collect();
        assert_eq!(bits, [0, 1, 10, 11, 20, 21, 100, 101, 110, 111, 120, 121]);
    }
}
