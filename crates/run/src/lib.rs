//! Cases, loading, running and reports: what every tool is built on.
//!
//! This crate is internal and makes no promise of stability. What the `ipusim` crate re-exports
//! from it is stable, with every public method and field, so tools get free functions instead.

mod case;
mod chip;
mod load;
mod open;
mod program;
mod report;
mod run;
mod sanitize;
mod wording;

pub use case::{
    Buffer, Case, EntryContext, Expectation, Field, ListLayout, Slice, Target, Tolerance,
    VectorLayout, Word,
    document::{Document, Entry, Node, Value},
};
pub use ipusim_array::{Array, DType};
pub use ipusim_program::{Error, refusal};
pub use load::{
    Loaded,
    map::{MemoryMap, Owner, PlacedBuffer, WorkerMemory},
};
pub use open::{case_files, case_from_files};
pub use program::{Arch, Build, Program, Source, objects};
pub use report::{
    Caveat, Difference, Finding, IssueGroups, Location, Mismatch, Report, Severity, Status,
    TileOutcome,
    compare::{compare, mismatch_table, ulp_distance},
};
pub use run::{Options, Progress};
pub use sanitize::Sanitizer;
pub use wording::printable;
