//! Whole kernels, run through the command and held bit for bit against independent models.

mod poplibs;
mod properties;
mod stored;

use std::path::{Path, PathBuf};
use std::process::Command;

use ipusim_testkit::{fixtures, shared};
use serde_json::Value;

/// Two implementations of the same calling conventions.
struct Kernels {
    softmax: PathBuf,
    cast: PathBuf,
}

impl Kernels {
    fn ours() -> Self {
        let folder = fixtures();
        Self { softmax: folder.join("softmax/softmax.S"), cast: folder.join("cast/half_to_gf8.S") }
    }

    /// The codelets of ipu-stack and PopLibs, unedited.
    fn real() -> Self {
        let folder = shared().join("seeds");
        Self { softmax: folder.join("attention_softmax.S"), cast: folder.join("CastHalfToGF8.S") }
    }
}

/// The report, which is null if the input was refused, and a transcript to explain a failure with.
fn ipusim_run(flags: &[&str], files: &[&Path]) -> (Value, String) {
    let mut command = Command::new(env!("CARGO_BIN_EXE_ipusim"));
    let output = command.args(["run", "--json"]).args(flags).args(files).output().unwrap();
    let stdout = String::from_utf8_lossy(&output.stdout);
    let stderr = String::from_utf8_lossy(&output.stderr);
    (serde_json::from_str(&stdout).unwrap_or_default(), format!("{command:?}\n{stdout}{stderr}"))
}

fn assert_passes_with(flags: &[&str], files: &[&Path]) -> Value {
    let (report, transcript) = ipusim_run(flags, files);
    assert_eq!(report["status"], "passed", "{transcript}");
    assert_eq!(report["findings"], Value::Array(Vec::new()), "{transcript}");
    report
}

/// Runs on the fast engine, and on the exact one under the sanitizers. The two must count alike.
fn assert_passes(files: &[&Path]) -> Value {
    let fast = assert_passes_with(&[], files);
    let exact = assert_passes_with(&["--exact", "--check"], files);
    for count in ["cycles", "instructions", "issue_groups"] {
        assert_eq!(fast[count], exact[count], "the engines' {count} differ on {files:?}");
    }
    fast
}
