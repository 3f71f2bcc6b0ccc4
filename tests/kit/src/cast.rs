//! The cast from f16 to the three 8-bit "gfloat" formats of PopLibs. It scales, then truncates.

use half::f16;

use crate::float::{multiply, narrow};
use crate::{Case, WORKERS};

/// What the output holds beforehand: the bytes after the last element must keep it.
const UNTOUCHED: u8 = 0xA5;

/// Which seven bits of a half follow its sign into the byte.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    /// The upper byte of the half.
    OneFiveTwo,
    /// The half's smallest exponents, with `exponent_bits` of 1 to 5.
    MinNorm { exponent_bits: u32 },
    /// As `OneFiveTwo` with a bias of 16, so that the top exponent holds ordinary numbers.
    MaxNorm,
}

impl Format {
    /// How the entry symbol ends.
    fn symbol(self) -> &'static str {
        match self {
            Self::OneFiveTwo => "ONE___FIVE___TWO___GF8",
            Self::MinNorm { .. } => "MIN___NORM___ALIGN___GF8",
            Self::MaxNorm => "MAX___NORM___ALIGN___GF8",
        }
    }

    /// The low bits of a half that are dropped.
    fn dropped_bits(self) -> u32 {
        match self {
            Self::MinNorm { exponent_bits } => 3 + exponent_bits,
            Self::OneFiveTwo | Self::MaxNorm => 8,
        }
    }

    fn encode(self, value: f16) -> u8 {
        let kept = |bits: u16| (bits >> self.dropped_bits()) as u8;
        match self {
            Self::OneFiveTwo => kept(value.to_bits()),
            Self::MinNorm { .. } => kept(value.to_bits()) & 0x7F | u8::from(value < f16::ZERO) << 7,
            Self::MaxNorm if value.to_f32().abs() >= 32768.0 => kept(value.to_bits() | 0x7C00),
            Self::MaxNorm => kept(multiply(value, narrow(2.0)).to_bits()),
        }
    }
}

/// One cast problem.
#[derive(Clone, Debug)]
pub struct Cast {
    pub format: Format,
    pub values: Vec<f16>,
    pub scale: f16,
}

impl Cast {
    pub fn expected(&self) -> Vec<u8> {
        self.values.iter().map(|&value| self.format.encode(multiply(value, self.scale))).collect()
    }

    /// The fields of PopLibs' parameter block that the cast reads.
    fn parameters(&self) -> [u32; 29] {
        let shift = self.format.dropped_bits();
        let mut words = [0; 29];
        words[12] = self.scale.to_f32().to_bits();
        words[13] = self.scale.to_bits().into();
        words[16..18].fill((0x7F << shift) * 0x1_0001);
        words[26] = shift;
        words
    }

    pub fn case(&self) -> Case {
        let Self { format, scale, .. } = *self;
        let count = self.values.len();
        let (quads, remainder) = (count / 4, count % 4);
        let (per_worker, last_worker) = (quads / WORKERS, quads % WORKERS);
        let out_len = count.next_multiple_of(4);
        let symbol = format.symbol();
        let text = format!(
            r#"# {count} halves to {format:?}, scaled by {scale}.
arch = "ipu2"
entry = "__runCodelet_popfloat__experimental__CastHalfToGf8Supervisor___popfloat__experimental__FormatType__{symbol}"
vertex = [
  {{ ptr = "param" }},
  {{ ptr = "in" }},
  {{ ptr = "out" }},
  {{ u16 = {per_worker} }},
  {{ u8 = {last_worker} }},
  {{ u8 = {remainder} }},
]

[defines]
POPFLOAT_ENABLE_GF16_CLASS_FP8_1_5_2 = 1
POPFLOAT_ENABLE_GF16_CLASS_FP8_MIN_NORM_ALIGN = 1
POPFLOAT_ENABLE_GF16_CLASS_FP8_MAX_NORM_ALIGN = 1

[buffers]
param = {{ file = "param.npy" }}
in = {{ file = "in.npy" }}
out = {{ dtype = "u8", len = {out_len}, fill = {UNTOUCHED:#x} }}

[expect]
out = {{ file = "out.npy" }}
"#
        );
        let parameters = self.parameters();
        let mut expected = self.expected();
        expected.resize(out_len, UNTOUCHED);
        Case::new(text)
            .array("param", &[parameters.len()], &parameters)
            .array("in", &[count], &self.values)
            .array("out", &[out_len], &expected)
    }
}
