//! The sanitizers: an observer that finds the mistakes which a tile lets pass in silence.
//!
//! A [`Checker`] keeps a shadow of every register and of every word that is touched. The shadow
//! says which bits are undefined and why, and which loads the value depends on. Reading an
//! undefined value, reading past a buffer and reading what another context writes are all harmless
//! in themselves, and correct kernels do them, so each is reported only once the value is used.
//!
//! # When it has nothing to say
//!
//! A stretch of worker code gives no issue if it does none of the following. Beside each is the
//! state that the rule reads. The `screen` module must doubt whatever could break a rule.
//!
//! | The stretch must not | State |
//! |---|---|
//! | Branch, count, exit or make an address by an undefined bit | `Shadow::undefined`, `Cell::defined` |
//! | Compute on an undefined float, unless neither `traps` nor `open_traps` has a flag that it raises | `ShadowThread::{accumulators, tas, status}`, `ShadowWeights` |
//! | Store an undefined value, which `check_outputs` looks for later | `Cell::{spoiled, is_reloaded}` |
//! | Change a byte outside the object of its pointer, or in no region, or in a `readonly` one | `Anchor` in registers, cells and `ShadowThread::packed`; `Shadow::copy_of`; `Cell::borrowed` |
//! | Load more than [`Layout::overread`] bytes past a buffer, or leave its own memory through `$sp` or `$mworker_base`, or move `$sp` below it | the same anchors |
//! | Store to a word that another context touches between the same two syncs | `Cell::history`, `OpenLoads` |
//! | Use weights that the supervisor loads between the same two syncs | `ShadowWeights` |
//! | Step by a `pace` stride that does not fit | `ShadowThread::stride_overflows` |
//! | Loop on a count that is negative or, for `rpt`, over 16 bits | `Shadow::wrapped_at`, `ShadowThread::wrapped_loop` |
//! | Draw, or round stochastically, before it is seeded | `ShadowThread::{is_seeded, rounds_randomly}` |
//! | Run on to one of [`Layout::function_ends`], return to one, or take one of [`Layout::end_jumps`] | `ShadowPlan::is_last`, `ShadowThread::frames` |
//! | Return from a `call`, or from a `br` that `$lr` follows, with `$m9` or `$sp` changed, or go deeper than a [`StackBudget`] | `ShadowThread::{frames, written_at}` |
//!
//! Three things give no issue but are recorded: a store to its own stack or scratch, or a change of
//! `$sp` ([`HighWater`], and `ShadowMemory::spills`); an access that is wider than a buffer's
//! [`Promise`], or 16 bytes wide; and two accesses in one instruction (both in [`Reliances`]).
//! Forgetting is safe for `ShadowThread::relations` while all is defined, and an anchor may always
//! become `Anchor::MIXED`, at the price of not seeing a store into a neighbour.
//!
//! Internal to `ipusim`: nothing here is a stable interface.

mod anchor;
mod bits;
mod checker;
mod exchange;
mod issue;
mod kind;
mod layout;
mod marks;
mod memory;
mod origin;
mod paged;
mod plan;
mod race;
mod reliance;
mod rule;
mod screen;
mod shadow;
#[cfg(test)]
mod soundness;
mod stack;
mod step;
mod thread;

pub use checker::{CallSetup, Checker};
pub use issue::{Execution, Issue, LoopCount, Mistake, StrideOverflow, Use};
pub use kind::{FindingKind, Reporter};
pub use layout::{Layout, Promise, Region, RegionRole, StackBudget};
pub use origin::{Origin, OriginKind};
pub use reliance::{Need, Reliances, Sighting};
pub use stack::HighWater;
