//! Values as text, and the `/FORMAT` that says how.

use std::convert::Infallible;

use ipusim_run::{Array, DType};

use crate::{
    Evaluated,
    error::{Result, quote, refuse},
    place::{dtype_named, lanes},
};

/// How many elements of an array are shown.
const MOST_ELEMENTS: usize = 200;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Notation {
    /// Whatever the type says, in decimal.
    #[default]
    Natural,
    Hex,
    Binary,
    Signed,
    Unsigned,
    Float,
    Instruction,
}

/// By default, a value's own type in decimal.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct PrintFormat {
    pub(crate) count: Option<usize>,
    /// The type to read the bytes as.
    pub(crate) dtype: Option<DType>,
    pub(crate) style: Notation,
}

impl PrintFormat {
    pub(crate) const HEX: Self = Self { count: None, dtype: None, style: Notation::Hex };

    /// Reads what follows the slash: a count, and gdb's letters or a type, as in `8xh` or `4f16`.
    pub fn parse(text: &str) -> Result<Self> {
        let mut rest = text.trim_start_matches(|c: char| c.is_ascii_digit());
        let digits = &text[..text.len() - rest.len()];
        let count = (!digits.is_empty()).then(|| digits.parse().unwrap_or(usize::MAX));
        let mut format = Self { count, ..Self::default() };
        while let Some(letter) = rest.chars().next() {
            let typed = |length| Some((length, dtype_named(rest.get(..length)?)?));
            let (length, dtype) = (2..=rest.len().min(16)).rev().find_map(typed).unzip();
            match letter {
                _ if dtype.is_some() => format.dtype = dtype,
                'x' | 'z' | 'a' => format.style = Notation::Hex,
                't' => format.style = Notation::Binary,
                'd' => format.style = Notation::Signed,
                'u' => format.style = Notation::Unsigned,
                'f' => format.style = Notation::Float,
                'i' => format.style = Notation::Instruction,
                'b' => format.unit(DType::U8),
                'h' => format.unit(DType::U16),
                'w' => format.unit(DType::U32),
                'g' => format.unit(DType::U64),
                _ => refuse!(
                    "unknown format {}; use x, d, u, t, f, or a type such as f16, f32, f8 or u8",
                    quote(text)
                ),
            }
            rest = &rest[length.unwrap_or(1)..];
        }
        Ok(format)
    }

    /// Takes a `/FORMAT`, if there is one, off the start.
    pub(crate) fn split_off(text: &str) -> Result<(Self, &str)> {
        let Some(text) = text.strip_prefix('/') else { return Ok((Self::default(), text)) };
        let (format, rest) =
            text.split_at(text.find(|c: char| !c.is_alphanumeric()).unwrap_or(text.len()));
        Ok((Self::parse(format)?, rest.trim_start()))
    }

    /// One of gdb's size letters, which by itself means hexadecimal.
    fn unit(&mut self, dtype: DType) {
        self.dtype = Some(dtype);
        if self.style == Notation::Natural {
            self.style = Notation::Hex;
        }
    }

    /// A number, or `{1, 2}` for an array.
    pub fn show(self, value: &Evaluated) -> Result<String> {
        let Some(dtype) = self.dtype.filter(|&it| it != value.data.dtype()) else {
            return Ok(self.array(&value.data));
        };
        let mut bytes = value.data.bytes().to_vec();
        if value.place.is_none() && value.data.shape().is_empty() {
            // A computed number has no width of its own.
            let used = bytes.iter().rposition(|&byte| byte != 0).unwrap_or(0) + 1;
            bytes.resize(used.next_multiple_of(dtype.size()), 0);
        }
        let shape = lanes(bytes.len(), dtype)?;
        Ok(self.array(&Array::from_bytes(dtype, &shape, bytes).expect("the size gave the shape")))
    }

    pub(crate) fn array(self, data: &Array) -> String {
        let Ok(text) =
            Self::nest(data, |bits| Ok::<_, Infallible>(self.element(data.dtype(), bits)));
        text
    }

    /// The elements, in braces for each axis.
    pub(crate) fn nest<E>(
        data: &Array,
        element: impl Fn(u64) -> Result<String, E>,
    ) -> Result<String, E> {
        let Some(last) = data.len().min(MOST_ELEMENTS).checked_sub(1) else {
            return Ok("{}".into());
        };
        let shape = data.shape();
        // The number of axes that start afresh at an element.
        let starting = |index: usize| {
            let block = |axis: &usize| shape[*axis..].iter().product::<usize>();
            (0..shape.len()).filter(|axis| index.is_multiple_of(block(axis))).count()
        };
        let mut text = "{".repeat(shape.len());
        for (index, bits) in data.bits().enumerate().take(last + 1) {
            text += &element(bits)?;
            if index < last {
                let axes = starting(index + 1);
                text += &format!("{}, {}", "}".repeat(axes), "{".repeat(axes));
            }
        }
        Ok(text + if data.len() > MOST_ELEMENTS { ", ..." } else { "" } + &"}".repeat(shape.len()))
    }

    pub(crate) fn element(self, dtype: DType, bits: u64) -> String {
        let unused = 64 - 8 * dtype.size();
        match (self.style, dtype.size()) {
            (Notation::Hex, _) => format!("{bits:#x}"),
            (Notation::Binary, _) => format!("{bits:#b}"),
            (Notation::Signed, _) => ((bits << unused) as i64 >> unused).to_string(),
            (Notation::Unsigned, _) => bits.to_string(),
            _ if dtype.is_float() => dtype.show(bits),
            (Notation::Float, 1) => DType::F143.show(bits),
            (Notation::Float, 2) => DType::F16.show(bits),
            (Notation::Float, 4) => DType::F32.show(bits),
            _ => dtype.show(bits),
        }
    }
}
