//! What a run has needed of its buffers' addresses, beyond what the case promises.
//!
//! These are only candidates: code may have tested its pointers first. Whoever can run the case
//! again, placed otherwise, decides.

use std::collections::BTreeMap;

/// Buffers go by their place in the case.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Need {
    /// One instruction has touched both. The lesser comes first.
    Apart(usize, usize),
    /// It has had an access that is wider than its alignment.
    Alignment(usize),
    /// It has had an access that only interleaved memory allows, or two at once.
    Interleaved(usize),
}

/// For each need, the accesses that show it best.
pub type Reliances = BTreeMap<Need, Sighting>;

#[derive(Clone, Copy, Debug)]
pub struct Sighting {
    /// For two buffers, the offset of the access to each.
    pub offsets: [u32; 2],
    /// How far apart those would be at the least, with the buffers side by side. For an alignment,
    /// the bytes of the widest access.
    pub measure: u32,
}
