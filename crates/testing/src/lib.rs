//! The work behind `ipusim test`, `diff` and `init`. It knows nothing of arguments or terminals.
//!
//! This crate is internal to `ipusim` and makes no promise of stability.

pub mod coverage;
pub mod diff;
pub mod fuzz;
mod memory;
pub mod search;
pub mod sources;
pub mod starter;
pub mod suite;
