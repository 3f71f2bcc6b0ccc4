//! The debugger: one core, and thin front ends for scripts, terminals and editors.
//!
//! A [`Session`] is a run that can go forwards and backwards, with breakpoints and expressions. A
//! [`Console`] drives one with gdb's commands and answers in text. Neither needs a terminal.
//! [`dap`] serves a session to an editor, and `terminal` puts a console on a screen.
//!
//! Internal to `ipusim`: nothing here is a stable interface.

mod bits;
mod console;
pub mod dap;
mod error;
mod expectation;
mod expression;
mod format;
mod frame;
mod history;
mod location;
mod message;
mod place;
mod point;
mod reading;
pub mod script;
mod session;
#[cfg(feature = "terminal")]
pub mod terminal;
mod text;
mod vertex;
mod view;

pub use console::{Console, Reply, parse_hit_filter};
pub use error::Error;
pub use expression::{Evaluated, Expression};
pub use format::PrintFormat;
pub use frame::Frame;
pub use location::CodeLocation;
pub use message::Message;
pub use place::TypedPlace;
pub use point::{HitFilter, Point, Trigger};
pub use session::{LastWrite, Motion, Pause, PlannedMotion, Session, StepSize, StopReason, Writer};
