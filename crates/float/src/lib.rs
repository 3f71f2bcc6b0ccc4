//! The IPU's floating-point rules, on bit patterns.
//!
//! Instructions are written once against [`Arithmetic`], which has two implementations. [`Fpu`] is
//! the portable reference and owns every special case. [`Batch`] computes for all workers at once
//! with host vectors, and only says when it met something that the reference must handle.
//!
//! Internal to `ipusim`: nothing here is a stable interface.

mod arithmetic;
mod batch;
mod convert;
mod dot;
mod format;
mod fpu;
mod function;
mod host;
mod order;
mod ordinary;
mod panel;
mod random;
mod word;

pub use arithmetic::{Arithmetic, Extreme, Operator, Relation, Unary};
pub use batch::Batch;
pub use format::{Format, flush};
pub use fpu::Fpu;
pub use function::Function;
pub use host::Host;
pub use ipusim_isa::Flags;
pub use order::FloatClass;
pub use panel::{Panel, UNITS};
pub use random::{Draw, Generator};
pub use word::{Wide, Word, join_halves, split_halves};
