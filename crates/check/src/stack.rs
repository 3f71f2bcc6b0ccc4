//! A context's calls, and how much of its stack and scratch it has used.

use crate::shadow::Shadow;

/// The most bytes that have been in use.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct HighWater {
    pub stack: u32,
    pub scratch: u32,
}

/// A function that has been entered and has not returned.
#[derive(Clone, Copy)]
pub(crate) struct Frame {
    /// Where its stack starts.
    pub top: u32,
    /// An index into [`Layout::stack_budgets`](crate::Layout::stack_budgets).
    pub budget: Option<usize>,
    /// The return address and the [`CALLEE_SAVED`](crate::thread::CALLEE_SAVED) registers, unless
    /// the context started here.
    pub caller: Option<(u32, [Shadow; 2])>,
}

impl Frame {
    /// Beyond so many, the oldest calls are forgotten. A `call` need not ever return.
    pub const MOST: usize = 32;
}
