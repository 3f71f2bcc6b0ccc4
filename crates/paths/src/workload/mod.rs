//! What a case asks for, apart from how an IPU would be told.

mod recognise;

use std::path::Path;

use ipusim_float::Format;
use ipusim_run::{Array, Case, Error, Expectation};

/// Keys in a panel. Tile memory holds a matrix as `[panel][row][PANEL]`.
pub(crate) const PANEL: usize = 16;

/// A case that follows the calling convention of the attention softmax or of a GF8 cast.
#[derive(Debug)]
pub struct Workload {
    pub name: String,
    pub(crate) task: Task,
    /// The buffer that the codelet writes, as it is beforehand.
    pub(crate) output: Vec<u8>,
    /// Where in that buffer the codelet starts.
    pub(crate) start: usize,
    /// All of them on that buffer and inside it, and at least one.
    pub(crate) expect: Vec<Expectation>,
}

#[derive(Debug)]
pub(crate) enum Task {
    Softmax(Softmax),
    Cast(Cast),
}

#[derive(Debug)]
pub(crate) struct Softmax {
    pub rows: usize,
    pub keys: usize,
    /// The padded length of a row.
    pub columns: usize,
    pub scale: f32,
    /// In panels, with their padding.
    pub scores: Array,
    /// The expected weights, in panels, if the case lists them.
    pub weights: Option<Array>,
}

#[derive(Debug)]
pub(crate) struct Cast {
    pub format: CastFormat,
    /// How many low bits of a half are dropped.
    pub shift: u32,
    /// The value of a half.
    pub scale: f32,
    pub values: Array,
}

/// The numbers are part of the calling convention.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum CastFormat {
    OneFiveTwo = 0,
    MinNorm = 1,
    MaxNorm = 2,
}

impl Workload {
    pub fn read(path: &Path) -> Result<Self, Error> {
        Self::read_with(path, &[])
    }

    pub fn read_with(path: &Path, params: &[(String, i64)]) -> Result<Self, Error> {
        let name = path.display().to_string();
        let params: Vec<_> = params.iter().map(|(name, value)| (&name[..], *value)).collect();
        recognise::workload(&name, &Case::read_with(path, &params)?).map_err(|mut diagnostic| {
            diagnostic.message = format!("{name}: {}", diagnostic.message);
            Error::from(diagnostic)
        })
    }
}

impl Softmax {
    /// The valid keys of one row of a matrix of halves in panels.
    pub fn row(&self, matrix: &Array, row: usize) -> Vec<f64> {
        let (halves, _) = matrix.bytes().as_chunks();
        let at = |key| (key / PANEL * self.rows + row) * PANEL + key % PANEL;
        (0..self.keys).map(|key| half(u16::from_le_bytes(halves[at(key)]))).collect()
    }
}

pub(crate) fn half(bits: u16) -> f64 {
    Format::F16.to_f64(bits.into())
}
