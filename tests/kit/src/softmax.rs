//! The attention softmax: unnormalised f16 weights, with each row's scaled maximum and sum in f32.

use half::f16;

use crate::float::{exp, narrow, random_halves};
use crate::{Case, WORKERS};

/// Keys in a panel. Tile memory holds a matrix as `[panel][row][PANEL]`.
pub const PANEL: usize = 16;

/// One softmax problem.
#[derive(Clone, Debug)]
pub struct Softmax {
    /// Finite scores as `[row][key]`, without padding.
    pub scores: Vec<f16>,
    pub keys: usize,
    /// The padded length of a row: a multiple of [`PANEL`], and at least `keys`.
    pub columns: usize,
    pub scale: f32,
    /// What the padding holds. It must not affect the result.
    pub padding: f16,
}

/// What the kernel leaves in its output buffer.
#[derive(Clone, Debug, Default)]
pub struct Output {
    /// In panel order, zero in the padding.
    pub weights: Vec<f16>,
    pub maxima: Vec<f32>,
    pub sums: Vec<f32>,
}

impl Softmax {
    /// Scales by `1 / sqrt(head_size)` and pads with a value that would win most maxima.
    pub fn new(scores: Vec<f16>, keys: usize, columns: usize, head_size: u32) -> Self {
        assert!(keys <= columns && columns.is_multiple_of(PANEL), "{keys} keys in {columns}");
        assert!(!scores.is_empty() && scores.len().is_multiple_of(keys), "incomplete rows");
        let scale = f64::from(head_size).sqrt().recip() as f32;
        Self { scores, keys, columns, scale, padding: narrow(60000.0) }
    }

    /// Scores with a realistic spread, for a head size of 72.
    pub fn random(rows: usize, keys: usize, columns: usize, seed: u64) -> Self {
        Self::new(random_halves(rows * keys, 16.0, seed), keys, columns, 72)
    }

    pub fn rows(&self) -> usize {
        self.scores.len() / self.keys
    }

    /// Keys that are summed together. Rows that six workers would share badly are cut in three.
    pub fn segment_length(&self) -> usize {
        let split = self.keys >= 128 && (1..=4).contains(&(self.rows() % WORKERS));
        if split { self.columns.div_ceil(3 * PANEL) * PANEL } else { self.columns }
    }

    pub fn expected(&self) -> Output {
        let mut output = Output::default();
        let mut weights = Vec::with_capacity(self.scores.len());
        for row in self.scores.chunks(self.keys) {
            let maximum = row.iter().copied().max_by(f16::total_cmp).expect("a row has keys");
            let row = self.row_weights(row, maximum);
            output.maxima.push(maximum.to_f32() * self.scale);
            output.sums.push(row.chunks(self.segment_length()).map(two_lane_sum).sum());
            weights.extend(row);
        }
        output.weights = self.to_panels(&weights, f16::ZERO);
        output
    }

    /// Whole panels use the scale rounded to f16, exactly; the tail takes rounded f32 steps.
    fn row_weights(&self, row: &[f16], maximum: f16) -> Vec<f16> {
        let (body, tail) = row.split_at(row.len() / PANEL * PANEL);
        let half_scale = narrow(self.scale.into()).to_f64();
        let body = body.iter().map(|x| (half_scale * (x.to_f64() - maximum.to_f64())) as f32);
        let tail = tail.iter().map(|x| x.to_f32() * self.scale - maximum.to_f32() * self.scale);
        body.chain(tail).map(|exponent| exp(narrow(exponent.into()))).collect()
    }

    /// Reorders `[row][key]` into `[panel][row][PANEL]`.
    fn to_panels(&self, matrix: &[f16], padding: f16) -> Vec<f16> {
        let mut panels = Vec::with_capacity(self.rows() * self.columns);
        for first in (0..self.columns).step_by(PANEL) {
            for row in matrix.chunks(self.keys) {
                panels.extend((first..first + PANEL).map(|key| row.get(key).unwrap_or(&padding)));
            }
        }
        panels
    }

    pub fn case(&self) -> Case {
        let Self { keys, columns, .. } = *self;
        let rows = self.rows();
        let full_block = u8::from(keys == columns);
        let scale_bits = self.scale.to_bits();
        let out_len = rows * (columns + PANEL);
        let maxima_offset = 2 * rows * columns;
        let sums_offset = maxima_offset + 4 * rows;
        let text = format!(
            r#"# {rows} rows of {keys} keys, padded to {columns}.
arch = "ipu21"
entry = "attention_softmax"

[defines]
ATTENTION_SOFTMAX_SYMBOL = "attention_softmax"
ATTENTION_FULL_BLOCK = {full_block}
ATTENTION_KEY_BLOCK_COLUMNS = {columns}
ATTENTION_SCALE_BITS = {scale_bits:#x}

[buffers]
scores = {{ file = "scores.npy" }}
out = {{ dtype = "f16", len = {out_len} }}

[registers]
m2 = "&out"
m3 = "&scores"
m4 = {rows}
m5 = {keys}

[expect]
weights = {{ buffer = "out", file = "weights.npy" }}
maxima = {{ buffer = "out", offset = {maxima_offset}, file = "maxima.npy" }}
sums = {{ buffer = "out", offset = {sums_offset}, file = "sums.npy" }}
"#
        );
        let shape = [columns / PANEL, rows, PANEL];
        let expected = self.expected();
        Case::new(text)
            .array("scores", &shape, &self.to_panels(&self.scores, self.padding))
            .array("weights", &shape, &expected.weights)
            .array("maxima", &[rows], &expected.maxima)
            .array("sums", &[rows], &expected.sums)
    }
}

/// Even and odd keys are summed in order in two f32 lanes, then the lanes are added.
fn two_lane_sum(weights: &[f16]) -> f32 {
    let mut lanes = [0.0; 2];
    for (key, weight) in weights.iter().enumerate() {
        lanes[key % 2] += weight.to_f32();
    }
    lanes[0] + lanes[1]
}
