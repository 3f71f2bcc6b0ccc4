//! Holds SME2, WebAssembly and CUDA kernels against the cases that the IPU codelets pass.
//!
//! A case is recognised as a [`Workload`]. A [`PathRunner`] turns that into calls of one target's kernels,
//! executes the target's own instructions, and judges what comes back as a [`Row`] for each kernel.
//!
//! This crate is internal to `ipusim` and makes no promise of stability.

#![cfg(feature = "engines")]

mod bound;
pub mod call;
pub mod cuda;
mod exact;
mod native;
pub mod ptx;
mod row;
mod runner;
pub mod sme2;
pub mod tools;
mod wasm;
mod workload;

pub use row::{GoldenDistance, KernelKind, Measure, Platform, Row, RowStatus};
pub use runner::{Gpu, PathRunner};
pub use workload::Workload;
