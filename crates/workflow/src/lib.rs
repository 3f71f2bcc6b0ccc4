//! The work behind `ipusim test`, `diff`, `profile`, `init` and `run --trace`.
//!
//! This crate is internal to `ipusim` and makes no promise of stability. It knows nothing of
//! arguments or terminals.

pub mod diff;
mod memory;
mod paths;
pub mod profile;
mod sources;
pub mod starter;
pub mod suite;
pub mod trace;

use ipusim::{Error, internal};
use ipusim_program::Diagnostic;

/// An error with advice and no location.
pub fn refusal(message: impl Into<String>, help: impl Into<String>) -> Error {
    internal::error(Diagnostic::error(message).help(help))
}

/// A user's text with its control characters escaped, so that it cannot steer a terminal or break
/// a line in two.
pub fn printable(text: &str) -> String {
    let escape = |c: char| if c.is_control() { c.escape_debug().to_string() } else { c.into() };
    text.chars().map(escape).collect()
}
