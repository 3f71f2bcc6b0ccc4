//! Paths, and writing files without harm to those that are there.
//!
//! This crate is internal to `ipusim` and makes no promise of stability.

mod outputs;
pub mod paths;
mod replace;
mod temporary;

pub use outputs::{FileKind, check_outputs};
pub use replace::{write_atomically, write_parts};
#[cfg(unix)]
pub use temporary::remove_temporaries_on_signal;
