//! How a float instruction divides its registers.

use std::fmt;

/// So many values of one type, from the least significant bits of an operand up.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Lanes {
    pub count: usize,
    pub of: LaneType,
}

/// Such as `4 x f16`.
impl fmt::Display for Lanes {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} x {}", self.count, format!("{:?}", self.of).to_lowercase())
    }
}

/// What a lane of an operand or of a result holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum LaneType {
    F32,
    F16,
    /// Either 8-bit format, as `$FP_NFMT` says.
    F8,
    I32,
    U32,
    U16,
    U8,
    /// All ones or all zeros.
    Mask32,
    Mask16,
}

impl LaneType {
    pub const fn bits(self) -> usize {
        match self {
            Self::F32 | Self::I32 | Self::U32 | Self::Mask32 => 32,
            Self::F16 | Self::U16 | Self::Mask16 => 16,
            Self::F8 | Self::U8 => 8,
        }
    }
}
