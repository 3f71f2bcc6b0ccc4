//! All that the rest of the chip did to one tile. With it, the tile can be run again alone.

use crate::Arrival;

/// A wait for a barrier, and the row after it. Cycles are the tile's own.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Phase {
    pub arrived: u64,
    pub released: u64,
    /// The end of the last exchange instruction or `delay` before the next wait.
    pub row_end: u64,
}

/// A control register as the fabric has left it, from `cycle` on.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Update {
    pub cycle: u64,
    pub index: u16,
    pub value: u32,
}

/// Each list is in order of time.
#[derive(Clone, Debug, Default)]
pub struct History {
    pub phases: Vec<Phase>,
    pub arrivals: Vec<Arrival>,
    pub updates: Vec<Update>,
    /// The cycle at which the tile stopped.
    pub end: u64,
}
