//! The sanitizers: an observer that finds the mistakes which a tile lets pass in silence.
//!
//! A [`Checker`] keeps a shadow of every register and of every word that is touched. The shadow
//! says which bits are undefined and why, and which loads the value depends on. Reading an
//! undefined value, reading past a buffer and reading what another context writes are all harmless
//! in themselves, and correct kernels do them, so each is reported only once the value is used.
//!
//! Internal to `ipusim`: nothing here is a stable interface.

mod bits;
mod checker;
mod issue;
mod kind;
mod layout;
mod memory;
mod origin;
mod paged;
mod plan;
mod race;
mod rule;
mod shadow;
#[cfg(test)]
mod soundness;
mod step;
mod thread;

pub use checker::Checker;
pub use issue::{Execution, Issue, LoopCount, Mistake, StrideOverflow, Use};
pub use kind::{FindingKind, Reporter};
pub use layout::{Layout, Region, RegionRole};
pub use origin::{Origin, OriginKind};
