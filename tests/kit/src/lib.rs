//! Internal to ipusim: what its tests and benchmarks share.
//!
//! Each model says on whole arrays what one kernel computes, rounding by rounding, and writes a case
//! for any shape. The models are the simulator's oracle, so this crate uses none of its code.
//! As befits test support, everything here panics on failure.

pub mod axpy;
mod case;
pub mod cast;
pub mod float;
pub mod gp;
pub mod matmul;
pub mod softmax;
pub mod stochastic;

use std::path::{Path, PathBuf};

pub use case::{Case, read_npy};
pub use half::f16;

const WORKERS: usize = 6;

fn workspace() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).ancestors().nth(2).expect("tests/kit is two deep")
}

/// The project's `asm-fixtures` folder.
pub fn fixtures() -> PathBuf {
    workspace().join("asm-fixtures")
}

/// The reference material kept outside the project: `$IPUSIM_SHARED`, or else `../shared`.
pub fn shared() -> PathBuf {
    let folder = std::env::var_os("IPUSIM_SHARED")
        .map_or_else(|| workspace().join("../shared"), PathBuf::from);
    folder.canonicalize().unwrap_or_else(|error| {
        panic!(
            "this test needs the reference material in {}: {error}; \
             set IPUSIM_SHARED if it is elsewhere",
            folder.display()
        )
    })
}

/// Every `.toml` file at any depth under `folder`, sorted. Finding none is a failure.
pub fn cases_under(folder: &Path) -> Vec<PathBuf> {
    let mut cases = Vec::new();
    let mut pending = vec![folder.to_owned()];
    while let Some(folder) = pending.pop() {
        let entries = folder.read_dir().unwrap_or_else(|e| panic!("{}: {e}", folder.display()));
        for path in entries.map(|entry| entry.expect("a readable entry").path()) {
            if path.is_dir() {
                pending.push(path);
            } else if path.extension().is_some_and(|extension| extension == "toml") {
                cases.push(path);
            }
        }
    }
    assert!(!cases.is_empty(), "no cases under {}", folder.display());
    cases.sort();
    cases
}
