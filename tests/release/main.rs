//! What commit `a0a041c` released. These tests stay for good: an addition must pass them as they
//! are, and a change that fails one breaks somebody's script, program or saved file.

mod commands;
mod debugger;
mod files;
mod json;
mod library;
#[allow(dead_code)]
#[path = "../run/sandbox.rs"]
mod sandbox;

use std::{
    fs,
    path::{Path, PathBuf},
};

use sandbox::Sandbox;

fn stored(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/release/v1").join(name)
}

/// A copy of the stored files, since commands write.
fn sandbox() -> Sandbox {
    fn copy(sandbox: Sandbox, path: &Path) -> Sandbox {
        if path.is_dir() {
            let entries = fs::read_dir(path).unwrap();
            return entries.fold(sandbox, |sandbox, entry| copy(sandbox, &entry.unwrap().path()));
        }
        let name = path.strip_prefix(stored("")).unwrap();
        sandbox.with(name.to_str().unwrap(), fs::read(path).unwrap())
    }
    copy(Sandbox::new("", ""), &stored(""))
}
