//! One IPU tile: its state, what each instruction does, and two engines that run it.
//!
//! [`Tile::step`] defines the machine, one issue group at a time in round-robin order. [`Engine`]
//! runs the same instruction functions for several workers at once and must agree with it in
//! everything. An [`Observer`] watches the steps and cannot change them.
//!
//! Internal to `ipusim`: nothing here is a stable interface.

mod code;
mod context;
mod control_registers;
mod core;
mod dispatch;
mod fast;
mod fault;
mod memory;
mod observer;
mod operand;
mod panels;
mod port;
mod rows;
mod schedule;
mod semantics;
mod solo;
mod step;
mod stretch;
mod tile;
pub mod timing;

pub use context::{Context, ContextState};
pub use fast::{Engine, Statistics};
pub use fault::{AddressProblem, Cause, Fault, Unknown};
pub use memory::{Access, Background, Direction};
pub use observer::{Observer, Retired, Turn};
pub use port::{Event, NO_SOURCE, Port, SendControl, Signal};
pub use step::Stop;
pub use stretch::{GroupTotal, Joint, Lanes, Screen, Sight, Stretch};
pub use tile::{ACCUMULATORS, Tile, WEIGHTS};
