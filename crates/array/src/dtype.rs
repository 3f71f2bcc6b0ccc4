//! Element types, and the numbers that their bit patterns stand for.

use std::{fmt, str::FromStr};

use ipusim_float::Format;
use ipusim_program::{Error, Refusal};

/// The type of an array's elements.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
#[allow(missing_docs)]
pub enum DType {
    F16,
    F32,
    /// The 8-bit float with 4 exponent bits, known elsewhere as E4M3FNUZ.
    F143,
    /// The 8-bit float with 5 exponent bits, known elsewhere as E5M2FNUZ.
    F152,
    U8,
    I8,
    U16,
    I16,
    U32,
    I32,
    U64,
    I64,
}

/// The value of one element, of any type.
#[derive(Clone, Copy, Debug, PartialEq, PartialOrd)]
pub enum Number {
    Integer(i128),
    Float(f64),
}

impl Number {
    /// The value of an element with these bits.
    pub fn decode(dtype: DType, bits: u64) -> Self {
        dtype.decode(bits)
    }

    /// The bits of the nearest float, or of exactly this integer.
    pub fn encode(self, dtype: DType) -> Result<u64, Refusal> {
        dtype.encode(self)
    }

    pub fn to_f64(self) -> f64 {
        match self {
            Number::Integer(value) => value as f64,
            Number::Float(value) => value,
        }
    }

    /// Reads the low `size` bytes of `bits` as an integer.
    pub fn integer(bits: u64, size: usize, signed: bool) -> Self {
        let unused = 64 - 8 * size;
        Number::Integer(if signed {
            ((bits << unused) as i64 >> unused).into()
        } else {
            bits.into()
        })
    }
}

impl fmt::Display for Number {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Number::Integer(value) => write!(f, "{value}"),
            Number::Float(value) => write!(f, "{value:?}"),
        }
    }
}

impl DType {
    /// Every element type.
    pub const ALL: &[DType] = &[
        DType::F16,
        DType::F32,
        DType::F143,
        DType::F152,
        DType::U8,
        DType::I8,
        DType::U16,
        DType::I16,
        DType::U32,
        DType::I32,
        DType::U64,
        DType::I64,
    ];

    /// The name that case files use.
    pub fn name(self) -> &'static str {
        self.names()[0]
    }

    /// Our name, then those of numpy, `ml_dtypes` and Poplar.
    fn names(self) -> &'static [&'static str] {
        match self {
            DType::F16 => &["f16", "float16", "half"],
            DType::F32 => &["f32", "float32", "float"],
            DType::F143 => &["f143", "f8_143", "f8e4m3fnuz", "float8_e4m3fnuz"],
            DType::F152 => &["f152", "f8_152", "f8e5m2fnuz", "float8_e5m2fnuz"],
            DType::U8 => &["u8", "uint8"],
            DType::I8 => &["i8", "int8"],
            DType::U16 => &["u16", "uint16"],
            DType::I16 => &["i16", "int16"],
            DType::U32 => &["u32", "uint32"],
            DType::I32 => &["i32", "int32"],
            DType::U64 => &["u64", "uint64"],
            DType::I64 => &["i64", "int64"],
        }
    }

    /// The size of one element in bytes.
    pub fn size(self) -> usize {
        match self {
            DType::F143 | DType::F152 | DType::U8 | DType::I8 => 1,
            DType::F16 | DType::U16 | DType::I16 => 2,
            DType::F32 | DType::U32 | DType::I32 => 4,
            DType::U64 | DType::I64 => 8,
        }
    }

    /// Whether this is a floating-point type.
    pub fn is_float(self) -> bool {
        self.format().is_some()
    }

    /// The value of an element with these bits. Integers beyond 2^53 are rounded.
    pub fn to_f64(self, bits: u64) -> f64 {
        self.decode(bits).to_f64()
    }

    /// The shortest decimal that reads back as the element with these bits.
    pub fn show(self, bits: u64) -> String {
        let number = self.decode(bits);
        let Number::Float(value) = number else { return number.to_string() };
        (0..9)
            .filter_map(|digits| format!("{value:.digits$e}").parse().ok().map(Number::Float))
            .filter(|_| value.fract() != 0.0 || value.abs() > 1e6)
            .find(|&short| self.encode(short).is_ok_and(|read_back| read_back == bits))
            .unwrap_or(number)
            .to_string()
    }

    pub(crate) fn is_signed(self) -> bool {
        matches!(self, DType::I8 | DType::I16 | DType::I32 | DType::I64)
    }

    pub(crate) fn is_f8(self) -> bool {
        matches!(self, DType::F143 | DType::F152)
    }

    fn format(self) -> Option<Format> {
        match self {
            DType::F16 => Some(Format::F16),
            DType::F32 => Some(Format::F32),
            DType::F143 => Some(Format::F143),
            DType::F152 => Some(Format::F152),
            _ => None,
        }
    }

    pub(crate) fn decode(self, bits: u64) -> Number {
        match self.format() {
            Some(format) => Number::Float(format.to_f64(bits as u32)),
            None => Number::integer(bits, self.size(), self.is_signed()),
        }
    }

    /// The bits of the nearest float, or of exactly this integer.
    pub(crate) fn encode(self, number: Number) -> Result<u64, Refusal> {
        let refuse = || Refusal::new(format!("{number} does not fit in {self}"));
        if let Some(format) = self.format() {
            let bits = format.from_f64(number.to_f64());
            // The 8-bit formats have no infinity to overflow to.
            let lost = format.to_f64(bits).is_nan() && !number.to_f64().is_nan();
            return if lost { Err(refuse()) } else { Ok(bits.into()) };
        }
        let integer = match number {
            Number::Integer(value) => value,
            Number::Float(value) if value.fract() == 0.0 => value as i128,
            Number::Float(_) => return Err(refuse()),
        };
        let bits = integer as u64 & (u64::MAX >> (64 - 8 * self.size()));
        if self.decode(bits) == Number::Integer(integer) { Ok(bits) } else { Err(refuse()) }
    }

    pub(crate) fn named(name: &str) -> Result<Self, Refusal> {
        let matches = |dtype: &&DType| dtype.names().iter().any(|n| n.eq_ignore_ascii_case(name));
        let found = Self::ALL.iter().find(matches).copied();
        found.ok_or_else(|| {
            let unknown = Refusal::unknown("dtype", name, Self::ALL.iter().map(|d| d.name()));
            let name = name.to_ascii_lowercase();
            if ["f8", "fp8", "float8", "quarter"].iter().any(|it| name.starts_with(it)) {
                unknown.help("the 8-bit floats are `f143` (E4M3FNUZ) and `f152` (E5M2FNUZ)")
            } else {
                unknown
            }
        })
    }
}

impl FromStr for DType {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self, Error> {
        Ok(Self::named(name)?)
    }
}

impl fmt::Display for DType {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn integers_must_fit() {
        assert_eq!(DType::I8.encode(Number::Integer(-128)).unwrap(), 0x80);
        assert_eq!(DType::U64.encode(Number::Integer(u64::MAX.into())).unwrap(), u64::MAX);
        assert_eq!(DType::U16.encode(Number::Float(3.0)).unwrap(), 3);
        for number in [Number::Integer(256), Number::Integer(-1), Number::Float(0.5)] {
            assert!(DType::U8.encode(number).is_err(), "{number}");
        }
        assert!(DType::I64.encode(Number::Float(f64::INFINITY)).is_err());
    }

    #[test]
    fn floats_round_as_numpy_does() {
        let half = |value| DType::F16.encode(Number::Float(value)).unwrap();
        assert_eq!(half(0.1), 0x2e66);
        assert_eq!(half(65519.0), 0x7bff);
        assert_eq!(half(65520.0), 0x7c00);
        assert_eq!(DType::F143.encode(Number::Float(240.0)).unwrap(), 0x7f);
        assert!(DType::F143.encode(Number::Float(1000.0)).is_err());
    }

    #[test]
    fn floats_are_shown_briefly() {
        assert_eq!(DType::F16.show(0x2e66), "0.1");
        assert_eq!(DType::F16.show(0x7bff), "65504.0");
        assert_eq!(DType::F16.show(0x0001), "6e-8");
        assert_eq!(DType::F32.show(0x3f80_0001), "1.0000001");
        assert_eq!(DType::I16.show(0xffff), "-1");
    }
}
