//! Holds SME2, WebAssembly and CUDA kernels against the cases that the IPU codelets pass.
//!
//! A case is recognised as a [`Problem`]. A [`Runner`] turns that into calls of one target's kernels,
//! executes the target's own instructions, and judges what comes back as a [`Row`] for each kernel.
//!
//! This crate is internal to `ipusim` and makes no promise of stability.

mod bound;
pub mod call;
pub mod cuda;
mod exact;
mod native;
mod problem;
pub mod ptx;
mod row;
mod runner;
pub mod sme2;
pub mod tools;
mod wasm;

pub use problem::Problem;
pub use row::{Golden, Kernel, Measure, Row, Status, Target};
pub use runner::{Gpu, Runner};
