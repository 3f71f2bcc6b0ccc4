//! Every instruction against values that were worked out without the simulator.
//!
//! `asm-fixtures/ops/README.md` describes the notation of the files.

mod explain;
mod files;
mod fixture;
mod forms;
mod state;
mod value;
