//! Tiles that exchange data: where they sit, their barriers, and the fabric between them.
//!
//! A tile only records what it asks of the fabric. [`run`] lets each tile get as far as it can
//! without knowing what has arrived, moves the words up to the slowest tile's cycle, and repeats.
//! `docs/exchange.md` has the rules and their evidence.
//!
//! Internal to `ipusim`: nothing here is a stable interface.

mod barrier;
mod fabric;
pub mod geometry;
mod history;
mod mistake;
mod node;
mod review;
mod schedule;
mod timeline;

pub use history::{History, Phase, Update};
pub use mistake::{Listener, Mistake, Moment};
pub use node::{Arrival, Node, Word};
pub use schedule::{End, Outcome, run};
