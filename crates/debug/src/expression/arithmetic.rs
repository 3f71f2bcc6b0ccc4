//! Numbers in expressions, and what the operators do to them.

use std::cmp::Ordering;

use Scalar::{Float, Integer};
use ipusim_run::{Array, DType};

use crate::error::{Error, Result, refuse};

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Scalar {
    Integer(i64),
    Float(f64),
}

impl Scalar {
    pub fn of(dtype: DType, bits: u64) -> Self {
        match dtype {
            DType::U64 | DType::I64 => Integer(bits as i64),
            _ if dtype.is_float() => Float(dtype.to_f64(bits)),
            _ => Integer(dtype.to_f64(bits) as i64),
        }
    }

    pub fn is_true(self) -> bool {
        self.float() != 0.0
    }

    pub fn integer(self) -> Result<i64> {
        match self {
            Integer(value) => Ok(value),
            Float(value) => refuse!("{value:?} is a float, and an integer is needed here"),
        }
    }

    /// Its bits as a 32-bit word, signed or not.
    pub fn word(self) -> Result<u32> {
        self.bits(DType::U32).map(|bits| bits as u32)
    }

    pub fn float(self) -> f64 {
        match self {
            Integer(value) => value as f64,
            Float(value) => value,
        }
    }

    /// Floats are rounded. An integer may be signed or not, whatever `dtype` is.
    pub fn bits(self, dtype: DType) -> Result<u64> {
        let misfit = || Error::new(format!("{} does not fit in {dtype}", self.float()));
        if dtype.is_float() {
            let rounded = Array::from_values(dtype, [self.float()]).ok();
            return rounded.and_then(|it| it.bits().next()).ok_or_else(misfit);
        }
        let (value, values) = (i128::from(self.integer()?), 1_i128 << (8 * dtype.size()));
        let fits = (-values / 2..values).contains(&value);
        fits.then_some(value.rem_euclid(values) as u64).ok_or_else(misfit)
    }

    /// As one element of the first type that holds it.
    pub fn to_array(self) -> Array {
        let dtype = match self {
            Float(_) => DType::F32,
            Integer(value) if i32::try_from(value).is_ok() => DType::I32,
            Integer(value) if u32::try_from(value).is_ok() => DType::U32,
            Integer(_) => DType::I64,
        };
        let bits = self.bits(dtype).expect("the type was chosen to fit");
        Array::from_bits(dtype, [bits]).reshape(&[]).expect("one element needs no axis")
    }

    /// A register equals both its signed and its unsigned reading.
    fn equals(self, other: Self) -> bool {
        let word = |value: i64| (i64::from(i32::MIN)..=i64::from(u32::MAX)).contains(&value);
        match (self, other) {
            (Integer(a), Integer(b)) if word(a) && word(b) => a as u32 == b as u32,
            _ => self.order(other) == Some(Ordering::Equal),
        }
    }

    fn order(self, other: Self) -> Option<Ordering> {
        match (self, other) {
            (Integer(a), Integer(b)) => Some(a.cmp(&b)),
            _ => self.float().partial_cmp(&other.float()),
        }
    }
}

impl From<bool> for Scalar {
    fn from(holds: bool) -> Self {
        Integer(holds.into())
    }
}

#[derive(Clone, Copy, Debug)]
pub(super) enum Unary {
    Plus,
    Minus,
    Complement,
    Not,
}

impl Unary {
    pub fn apply(self, x: Scalar) -> Result<Scalar> {
        Ok(match (self, x) {
            (Self::Plus, _) => x,
            (Self::Minus, Integer(value)) => Integer(value.wrapping_neg()),
            (Self::Minus, Float(value)) => Float(-value),
            (Self::Complement, _) => Integer(!x.integer()?),
            (Self::Not, _) => (!x.is_true()).into(),
        })
    }
}

#[derive(Debug)]
pub(super) struct Operator {
    pub text: &'static str,
    /// Higher binds tighter.
    pub level: u8,
    action: OperatorRule,
}

#[derive(Debug)]
enum OperatorRule {
    /// The right side does not count if the left has this truth.
    DecidedBy(bool),
    Equal(bool),
    Ordered(fn(Ordering) -> bool),
    Bitwise(fn(i64, i64) -> i64),
    /// On integers, where `None` is a division by zero, and on floats.
    Numeric(fn(i64, i64) -> Option<i64>, fn(f64, f64) -> f64),
}

/// Where `@` stands among the others.
pub(super) const REPEAT_LEVEL: u8 = 8;

/// Longer spellings come first.
pub(super) static OPERATORS: [Operator; 18] = {
    use OperatorRule::*;
    const fn op(text: &'static str, level: u8, action: OperatorRule) -> Operator {
        Operator { text, level, action }
    }
    [
        op("||", 0, DecidedBy(true)),
        op("&&", 1, DecidedBy(false)),
        op("==", 5, Equal(true)),
        op("!=", 5, Equal(false)),
        op("<=", 6, Ordered(Ordering::is_le)),
        op(">=", 6, Ordered(Ordering::is_ge)),
        op("<<", 7, Bitwise(|a, b| a.wrapping_shl(b as u32))),
        op(">>", 7, Bitwise(|a, b| a.wrapping_shr(b as u32))),
        op("|", 2, Bitwise(|a, b| a | b)),
        op("^", 3, Bitwise(|a, b| a ^ b)),
        op("&", 4, Bitwise(|a, b| a & b)),
        op("<", 6, Ordered(Ordering::is_lt)),
        op(">", 6, Ordered(Ordering::is_gt)),
        op("+", 9, Numeric(|a, b| Some(a.wrapping_add(b)), |a, b| a + b)),
        op("-", 9, Numeric(|a, b| Some(a.wrapping_sub(b)), |a, b| a - b)),
        op("*", 10, Numeric(|a, b| Some(a.wrapping_mul(b)), |a, b| a * b)),
        op("/", 10, Numeric(|a, b| (b != 0).then(|| a.wrapping_div(b)), |a, b| a / b)),
        op("%", 10, Numeric(|a, b| (b != 0).then(|| a.wrapping_rem(b)), |a, b| a % b)),
    ]
};

impl Operator {
    pub fn apply(&self, x: Scalar, y: Result<Scalar>) -> Result<Scalar> {
        Ok(match self.action {
            OperatorRule::DecidedBy(truth) if x.is_true() == truth => truth.into(),
            OperatorRule::DecidedBy(_) => y?.is_true().into(),
            OperatorRule::Equal(wanted) => (x.equals(y?) == wanted).into(),
            OperatorRule::Ordered(holds) => x.order(y?).is_some_and(holds).into(),
            OperatorRule::Bitwise(combine) => Integer(combine(x.integer()?, y?.integer()?)),
            OperatorRule::Numeric(integers, floats) => match (x, y?) {
                (Integer(a), Integer(b)) => {
                    Integer(integers(a, b).ok_or_else(|| Error::new("division by zero"))?)
                }
                (x, y) => Float(floats(x.float(), y.float())),
            },
        })
    }
}
