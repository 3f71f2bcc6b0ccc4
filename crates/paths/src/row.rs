//! The rows of the matrix, as `--json` prints them.

use serde::Serialize;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Platform {
    Sme2,
    Wasm,
    Cuda,
}

impl Platform {
    pub const ALL: [Self; 3] = [Self::Sme2, Self::Wasm, Self::Cuda];

    pub fn name(self) -> &'static str {
        match self {
            Self::Sme2 => "sme2",
            Self::Wasm => "wasm",
            Self::Cuda => "cuda",
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum KernelKind {
    /// Repeats the IPU's roundings.
    Exact,
    /// The target's usual softmax.
    Native,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum RowStatus {
    Passed,
    Mismatch,
    #[default]
    Unavailable,
}

/// One kernel of one path on one case.
#[derive(Clone, Debug, Serialize)]
pub struct Row {
    pub case: String,
    pub path: Platform,
    pub kernel: KernelKind,
    pub executor: String,
    #[serde(flatten)]
    pub measure: Measure,
    /// The command that would make an unavailable path run.
    pub fix: Option<String>,
}

/// How one output compared.
#[derive(Clone, Debug, Default, Serialize)]
pub struct Measure {
    pub status: RowStatus,
    /// From the expected arrays (exact) or an f64 softmax (native). None if it has no finite value.
    pub max_ulp: Option<u64>,
    /// Where the largest error is, if there is one.
    pub at: Option<String>,
    pub golden: Option<GoldenDistance>,
    /// Why it did not pass.
    pub detail: Option<String>,
}

/// A native softmax against the expected weights, normalised.
#[derive(Clone, Copy, Debug, Default, Serialize)]
pub struct GoldenDistance {
    /// The largest absolute difference.
    pub max_error: f64,
    /// The largest ratio of a difference to its own bound. Above 1 is a mismatch.
    pub share_of_bound: f64,
}

impl Measure {
    /// A kernel that left nothing to compare.
    pub(crate) fn broken(detail: String) -> Self {
        Self { status: RowStatus::Mismatch, detail: Some(detail), ..Self::default() }
    }

    /// Orders measures from best to worst.
    pub(crate) fn badness(&self) -> (bool, u64) {
        (self.status != RowStatus::Passed, self.max_ulp.unwrap_or(u64::MAX))
    }
}
