//! Assembles and runs Graphcore IPU tile code, bit for bit, without an IPU.
//!
//! A [`Build`] is assembled once into a [`Program`]. Each [`Case`] gives it data and says what to
//! expect, and each run gives a [`Report`]. Case files are read with [`Case::read`].
//!
//! ```
//! use ipusim::{Array, Buffer, Build, Case, DType, Options, Word};
//!
//! let source = "
//! double:
//!     ld64     $a0:1, $m0, $mzero, 0
//!     f16v4add $a0:1, $a0:1, $a0:1
//!     st64     $a0:1, $m0, $mzero, 0
//!     exitz    $mzero
//! ";
//! let program = Build::from_text("double.S", source).assemble()?;
//!
//! let case = Case::new("double")
//!     .buffer(Buffer::new("x", Array::from_values(DType::F16, [1.0, 2.5, -3.0, 40000.0])?))
//!     .register("m0", Word::address("x"));
//! let report = program.run(&case, &Options::default())?;
//!
//! // The IPU saturates where IEEE 754 would give infinity.
//! let doubled: Vec<f64> = report.buffer("x").unwrap().values().collect();
//! assert_eq!(doubled, [2.0, 5.0, -6.0, 65504.0]);
//! # Ok::<(), ipusim::Error>(())
//! ```

#![warn(missing_docs)]

mod array;
mod case;
mod chip;
mod error;
mod files;
#[doc(hidden)]
pub mod internal;
mod load;
mod program;
mod report;
mod run;
mod sanitize;

pub use array::{Array, DType};
pub use case::{
    Buffer, Case, EntryContext, Expectation, Field, ListLayout, Slice, Target, Tolerance,
    VectorLayout, Word,
};
pub use error::Error;
pub use program::{Arch, Build, Program, Source};
pub use report::{
    Caveat, Difference, Finding, IssueGroups, Location, Mismatch, Report, Severity, Status,
    TileOutcome,
};
pub use run::{Options, Progress};
