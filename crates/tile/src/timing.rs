//! Every number of the timing model, but for the latencies in
//! [`Operation::latency`](ipusim_isa::Operation::latency).
//!
//! Worker timing is from the ISA. Supervisor timing is not documented: these figures are the ones
//! that Graphcore's library code is scheduled for.

use ipusim_isa::WORKERS;

/// Cycles in a round, in which each issue slot has one turn.
pub const ROUND: u64 = WORKERS as u64;

/// Extra rounds for a worker's taken branch that lands on a bundle at 4 mod 8.
pub const MISALIGNED_BUNDLE_ROUNDS: u64 = 1;

/// Cycles from a supervisor instruction to one that reads its result.
pub const SUPERVISOR_RESULT: u64 = 6;
/// Cycles that the supervisor spends on a taken branch.
pub const SUPERVISOR_BRANCH: u64 = 6;
/// Cycles that the supervisor spends on `put`.
pub const SUPERVISOR_PUT: u64 = 6;
/// Cycles that the supervisor spends on `runall`.
pub const SUPERVISOR_RUNALL: u64 = 6;
/// Cycles from a local `sync`, or from the last exit if that is later, to the next instruction.
pub const SUPERVISOR_SYNC: u64 = 6;
