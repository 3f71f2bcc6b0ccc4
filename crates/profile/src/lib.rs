//! Where the cycles go: the work behind `ipusim profile` and `run --trace`.
//!
//! This crate is internal to `ipusim` and makes no promise of stability.

mod profile;
mod record;
mod timeline;
pub mod trace;

pub use profile::*;
