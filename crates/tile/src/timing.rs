//! Every number of the timing model, but for the latencies in
//! [`Attributes::latency`](ipusim_isa::Attributes::latency). `docs/timing.md` gives the evidence.
//!
//! Worker timing is from the ISA. Supervisor timing is not documented: those figures are the ones
//! that Graphcore's library code is scheduled for, or are fitted to kernels timed on a C600.

use ipusim_isa::WORKERS;

/// Cycles in a round, in which each issue slot has one turn.
pub const ROUND: u64 = WORKERS as u64;

/// Extra rounds for a worker's taken branch that lands on a bundle at 4 mod 8.
pub const MISALIGNED_BUNDLE_ROUNDS: u64 = 1;

/// Cycles from a supervisor instruction to one that reads its result.
pub const SUPERVISOR_RESULT: u64 = 6;
/// Cycles that the supervisor spends on a taken branch. Fitted.
pub const SUPERVISOR_BRANCH: u64 = 7;
/// Cycles that the supervisor spends on `put`.
pub const SUPERVISOR_PUT: u64 = 6;
/// Cycles that it spends on a `put` to the base of incoming or outgoing words. They include any
/// wait for the operand.
pub const SUPERVISOR_BASE_PUT: u64 = 13;
/// Cycles that the supervisor spends on `runall`.
pub const SUPERVISOR_RUNALL: u64 = 6;
/// Cycles that the supervisor spends on a local `sync` that finds every worker idle.
pub const SUPERVISOR_SYNC: u64 = 6;

/// Cycles from `run` or `runall` until a worker may take its slot for the first time. Fitted.
pub const LAUNCH: u64 = 11;
/// Cycles from the last worker's exit to the instruction after a waiting `sync`. Fitted.
pub const WAKE: u64 = 14;
