//! Paths, and writing files without harm to those that are there.
//!
//! This crate is internal to `ipusim` and makes no promise of stability.

pub mod paths;
mod replace;

pub use replace::{write_atomically, write_parts};
