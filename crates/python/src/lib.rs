//! `ipusim._native`: carries calls from the Python package to the `ipusim` crate.
//!
//! Internal to `ipusim`. The documented interface is the package beside this file, which turns
//! numpy arrays into plain values on the way in and reports into dataclasses on the way out.

#![cfg(feature = "extension")]

mod convert;
mod debug;
mod interrupt;
mod machine;
mod run;
mod search;
mod suite;
mod tune;

use std::{ffi::OsString, io::Write};

use pyo3::prelude::*;

/// Runs the command line and returns its exit status.
#[pyfunction]
fn main(py: Python<'_>, args: Vec<OsString>) -> u8 {
    py.detach(|| {
        let status = ipusim_cli::main(args);
        // A Rust program does this as it exits, and ignores failure too.
        let _ = std::io::stdout().flush();
        status
    })
}

#[pymodule]
mod _native {
    #[pymodule_export]
    use super::{
        debug::Debugger,
        machine::{Machine, logical_number, physical_id, run_machines},
        main,
        run::{Loaded, Program, assemble, assemble_text, case_keys, image, load_case, use_python},
        search::{diff, fuzz},
        suite::test,
        tune::tune,
    };

    #[pymodule_export]
    const VERSION: &str = env!("CARGO_PKG_VERSION");
}
