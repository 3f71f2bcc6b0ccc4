//! Chooses addresses for buffers, stacks and vertex state.
//!
//! While there is room, each block gets memory elements of its own, since one instruction's
//! accesses must be in different elements, and wide gaps that belong to nobody, so that stray
//! stores are caught and over-reads are valid. As memory fills, both are given up by degrees.

use std::ops::Range;

use ipusim_isa::memory::{ELEMENT_BYTES, END, REGION1};

use crate::noise::Noise;

/// The gaps to try on each side of a block, from the most generous.
pub(super) const GAPS: [u32; 3] = [256, 64, 8];

/// A block of memory to find a place for.
#[derive(Clone, Debug)]
pub(super) struct Block {
    pub size: u32,
    pub align: u32,
    /// Where it may start.
    pub starts: Range<u32>,
}

impl Block {
    fn is_interleaved(&self) -> bool {
        self.starts.start >= REGION1
    }
}

/// Blocks that may share no memory element with each other, nor lie in the `fixed` elements.
#[derive(Default)]
pub(super) struct Separation {
    pub blocks: Vec<usize>,
    pub fixed: Vec<Range<u32>>,
}

/// The address of each block, or the index of one that does not fit.
///
/// `taken` is memory that is in use already.
pub(super) fn place(
    blocks: &[Block],
    taken: &[Range<u32>],
    separations: &[Separation],
    seed: Option<u64>,
) -> Result<Vec<u32>, usize> {
    let [wide, narrow, least] = GAPS;
    let mut taken = taken.to_vec();
    taken.sort_by_key(|range| range.start);
    let attempt = |gap, spread, seed: Option<u64>| {
        Attempt { taken: taken.clone(), gap, spread, noise: seed.map(Noise) }
            .place_all(blocks, separations)
    };
    attempt(wide, true, seed)
        .or_else(|_| attempt(wide, true, None))
        .or_else(|_| attempt(narrow, false, None))
        .or_else(|_| attempt(least, false, None))
}

struct Attempt {
    /// In order of start.
    taken: Vec<Range<u32>>,
    gap: u32,
    spread: bool,
    noise: Option<Noise>,
}

impl Attempt {
    fn place_all(
        mut self,
        blocks: &[Block],
        separations: &[Separation],
    ) -> Result<Vec<u32>, usize> {
        let mut order: Vec<usize> = (0..blocks.len()).collect();
        // The hardest to place go first.
        order.sort_by_cached_key(|&index| {
            let block = &blocks[index];
            let rank = self.noise.as_mut().map_or(u64::from(!block.size), Noise::next);
            (block.starts.len(), rank)
        });
        let mut addresses = vec![0; blocks.len()];
        for index in order {
            let block = &blocks[index];
            let mut taken = self.taken.clone();
            for group in separations.iter().filter(|group| group.blocks.contains(&index)) {
                let placed = group.blocks.iter().filter(|&&other| addresses[other] != 0);
                let range =
                    |&other: &usize| addresses[other]..addresses[other] + blocks[other].size;
                taken.extend(
                    placed.map(range).map(|it| whole_elements(&it)).chain(group.fixed.clone()),
                );
            }
            taken.sort_by_key(|range| range.start);
            let alone = if self.spread { self.find(block, &taken, true) } else { None };
            let address = alone.or_else(|| self.find(block, &taken, false)).ok_or(index)?;
            self.take(address..address + block.size);
            addresses[index] = address;
        }
        Ok(addresses)
    }

    /// Joins `range` to a neighbour if nothing could go between them, which keeps the list short.
    fn take(&mut self, range: Range<u32>) {
        let at = self.taken.partition_point(|it| it.start <= range.start);
        match self.taken[..at].last_mut() {
            Some(before) if range.start < before.end + 2 * self.gap => {
                before.end = before.end.max(range.end);
            }
            _ => self.taken.insert(at, range),
        }
    }

    /// An address for `block`; if `alone`, in elements that hold nothing else.
    fn find(&mut self, block: &Block, taken: &[Range<u32>], alone: bool) -> Option<u32> {
        let fits = |free: Range<u32>| {
            let lowest = (free.start + self.gap).max(block.starts.start);
            let highest = free.end.checked_sub(block.size + self.gap)?.min(block.starts.end - 1);
            let lowest = lowest.checked_next_multiple_of(block.align)?;
            (lowest <= highest).then(|| (lowest, highest - highest % block.align))
        };
        let mut candidates = self.free(taken, alone).into_iter().filter_map(fits);
        // Interleaved blocks grow down from the top, which leaves the rest of memory in one piece.
        let from_top = block.is_interleaved();
        let (lowest, highest) = if from_top { candidates.next_back() } else { candidates.next() }?;
        let steps = (highest - lowest).min(ELEMENT_BYTES / 2) / block.align;
        let shift = self.noise.as_mut().map_or(0, |noise| noise.next() as u32 % (steps + 1));
        Some(if from_top { highest - shift * block.align } else { lowest + shift * block.align })
    }

    /// `taken` is in order of start.
    fn free(&self, taken: &[Range<u32>], whole_elements: bool) -> Vec<Range<u32>> {
        let mut free = Vec::new();
        let mut next = 0;
        for range in taken.iter().chain([&(END..END)]) {
            if range.start > next {
                free.push(next..range.start);
            }
            next = next.max(range.end);
        }
        if whole_elements {
            for range in &mut free {
                let end = range.end - range.end % element_span(range.end);
                *range = (range.start + self.gap).next_multiple_of(element_span(range.start))..end;
            }
        }
        free
    }
}

/// The elements that `range` touches; in region 1, the pairs of them.
pub fn whole_elements(range: &Range<u32>) -> Range<u32> {
    let last = range.end.max(range.start + 1) - 1;
    range.start - range.start % element_span(range.start)
        ..(last + 1).next_multiple_of(element_span(last))
}

/// The stretch of addresses that one element covers; in region 1, a pair of them does.
fn element_span(address: u32) -> u32 {
    if address < REGION1 { ELEMENT_BYTES } else { 2 * ELEMENT_BYTES }
}

#[cfg(test)]
mod tests {
    use ipusim_isa::memory::{BASE, element};
    use proptest::prelude::*;

    use super::*;

    const CODE: Range<u32> = 0..BASE + ELEMENT_BYTES;

    fn block(size: u32) -> Block {
        Block { size, align: 8, starts: BASE..END }
    }

    #[test]
    fn small_blocks_get_elements_of_their_own_outside_the_interleaved_region() {
        let addresses = place(&vec![block(100); 8], &[CODE], &[], None).unwrap();
        let mut elements: Vec<u32> = addresses.iter().map(|&address| element(address)).collect();
        elements.dedup();
        assert_eq!(elements.len(), 8);
        assert!(addresses.iter().all(|&address| address < REGION1));
    }

    #[test]
    fn a_nearly_full_tile_still_fits() {
        let room = END - CODE.end;
        assert!(place(&vec![block(room / 8 - 16); 8], &[CODE], &[], None).is_ok());
        assert!(place(&vec![block(room / 8); 8], &[CODE], &[], None).is_err());
    }

    proptest! {
        #[test]
        fn blocks_keep_their_constraints_and_their_distance(
            wishes in prop::collection::vec((0..30_000u32, 0..10u32, any::<bool>()), 0..12),
            seed: Option<u64>,
        ) {
            let blocks: Vec<Block> = wishes.iter().map(|&(size, log, interleaved)| Block {
                size,
                align: 1 << log,
                starts: if interleaved { REGION1..END } else { BASE..END },
            }).collect();
            let addresses = place(&blocks, &[CODE], &[], seed).unwrap();
            let mut ranges = vec![CODE, END..END];
            for (block, &address) in blocks.iter().zip(&addresses) {
                prop_assert!(block.starts.contains(&address) && address % block.align == 0);
                ranges.push(address..address + block.size);
            }
            ranges.sort_by_key(|range| range.start);
            prop_assert!(ranges.windows(2).all(|pair| pair[0].end + GAPS[2] <= pair[1].start));
        }
    }
}
