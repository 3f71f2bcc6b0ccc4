//! Cases, loading, running and reports: what every tool is built on.
//!
//! This crate is internal and makes no promise of stability. What the `ipusim` crate re-exports
//! from it is stable, with every public method and field, so tools get free functions instead.

mod case;
mod chip;
mod exchange;
mod load;
mod machine;
mod noise;
mod places;
mod program;
mod report;
mod run;
mod runtime;
mod sanitize;
mod state;
mod wording;

pub use case::{
    Allowance, Buffer, Case, CaseTile, Chooser, Combinations, Domain, EntryContext, Expectation,
    Field, ListLayout, Overrides, Params, Random, Slice, Stacks, Step, Target, Template, Tolerance,
    VectorLayout, Word, case_files, case_keys, case_schema, compute_references,
    document::{Document, Entry, Node, Value},
    extremes, has_reference, is_ruled_out, open, randomness, show_params, use_python,
};
pub use exchange::{Chip, join_chip, run_machines};
pub use ipusim_array::{Array, DType};
pub use ipusim_check::{FindingKind, Reporter};
pub use ipusim_chip::{Arrival, History};
pub use ipusim_program::{Error, refusal};
pub use load::{
    Loaded,
    aim::{Aim, aim, overread},
    call::Call,
    map::{MemoryMap, Owner, PlacedBuffer, WorkerMemory},
    whole_elements,
};
pub use machine::{Machine, buffer_dtype, context_named, read_step};
pub use places::{finding_diagnostic, mismatch_diagnostic};
pub use program::{Arch, Build, Program, Source, assemble, builds, linked, objects};
pub use report::{
    Caveat, Difference, Finding, IssueGroups, Location, Mismatch, Report, Severity, StackUse,
    Status, StepOutcome, TileOutcome, ToleranceUse,
    compare::{compare, mismatch_table, ulp_distance},
    without_buffers,
};
pub use run::{Options, Progress, uncancel};
pub use runtime::{Printed, RuntimeUse, is_call, is_in_runtime};
pub use sanitize::Sanitizer;
pub use state::{Driver, RunState, Skipping};
pub use wording::printable;
