//! What a run has needed of its buffers' addresses, beyond what the case promises.
//!
//! These are only candidates: code may have tested its pointers first. Whoever can run the case
//! again, placed otherwise, decides.

use std::collections::BTreeMap;

use ipusim_isa::memory::REGION1;

use crate::Layout;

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

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Sighting {
    /// For two buffers, the offset of the access to each.
    pub offsets: [u32; 2],
    /// How far apart those would be at the least, with the buffers side by side. For an alignment,
    /// the bytes of the widest access.
    pub measure: u32,
}

/// Those among the accesses of one instruction.
pub(crate) const PAIRS: [(usize, usize); 3] = [(0, 1), (0, 2), (1, 2)];

/// What two accesses that must be in different elements need, given the region and address of each.
#[inline]
pub(crate) fn need_of_pair(layout: &Layout, sides: [(usize, u32); 2]) -> Option<(Need, Sighting)> {
    let [one, other] = sides.map(|(region, address)| {
        let region = layout.region(region);
        Some((
            region.buffer?,
            address.saturating_sub(region.range.start),
            region.range.len() as u32,
        ))
    });
    let (one, other) = (one?, other?);
    let ((low, at_low, low_size), (high, at_high, high_size)) =
        if one.0.index < other.0.index { (one, other) } else { (other, one) };
    if low.index == high.index {
        let is_needed = !low.interleaved && sides[0].1 >= REGION1;
        return is_needed.then_some((Need::Interleaved(low.index), Sighting::default()));
    }
    let distance = (low_size + at_high).abs_diff(at_low);
    let measure = distance.min((high_size + at_low).abs_diff(at_high));
    Some((Need::Apart(low.index, high.index), Sighting { offsets: [at_low, at_high], measure }))
}
