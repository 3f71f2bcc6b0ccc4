//! `ipusim paths`. Tests that need QEMU, clang or NVRTC are ignored, and fail if those are missing.

mod built_in;
mod own_kernels;
mod references;
mod refusals;
#[allow(dead_code)]
#[path = "../run/sandbox.rs"]
mod sandbox;

use std::{
    path::{Path, PathBuf},
    process::Command,
};

use ipusim_testkit::Case;
use sandbox::{Ran, Sandbox};
use serde_json::Value;

fn kernels() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("crates/paths/kernels")
}

/// A folder with `case.toml` and its arrays.
fn sandbox_with(case: &Case) -> Sandbox {
    let sandbox = Sandbox::new("", "");
    case.write(&sandbox.path(""));
    sandbox
}

fn finish(command: &mut Command) -> Ran {
    let output = command.output().unwrap_or_else(|error| panic!("{command:?}: {error}"));
    let text = |bytes| String::from_utf8(bytes).unwrap();
    let status = output.status.code().unwrap();
    Ran { status, stdout: text(output.stdout), stderr: text(output.stderr) }
}

/// The JSON rows of `ipusim paths ARGS CASES`, which must exit with `status`.
#[track_caller]
fn rows(sandbox: &Sandbox, args: &str, cases: &[PathBuf], status: i32) -> Vec<Value> {
    let ran = finish(sandbox.command(&format!("paths --json {args}")).args(cases)).exits(status);
    ran.json().as_array().unwrap().clone()
}

#[track_caller]
fn assert_all(rows: &[Value], count: usize, status: &str) {
    assert_eq!(rows.len(), count, "{rows:#?}");
    for row in rows {
        assert_eq!(row["status"], status, "{row:#}");
    }
}

/// A clang that works in the sandbox.
fn clang(sandbox: &Sandbox) -> Command {
    let compilers = ipusim_paths::sme2::compilers();
    let mut command = Command::new(compilers.first().expect("run .ci/paths-tools to get clang"));
    command.current_dir(sandbox.path(""));
    command
}

/// Builds the aarch64 program `kernel` from `source` and the project's `main.c`.
fn build_program(sandbox: &Sandbox, source: &Path, includes: &[PathBuf]) {
    let mut command = clang(sandbox);
    command.args(ipusim_paths::sme2::CLANG_FLAGS).args(["-fno-exceptions", "-o", "kernel"]);
    // The compiler's own SVE would run outside streaming mode, which not every SME2 host allows.
    command.args(["-march=armv9-a+sme2", "-fno-vectorize", "-fno-slp-vectorize"]);
    command.args(includes.iter().map(|folder| format!("-I{}", folder.display())));
    finish(command.arg(source).arg(kernels().join("sme2/main.c"))).exits(0);
}
