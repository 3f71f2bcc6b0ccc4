//! Counts passes through blocks, and spreads them over the issue groups afterwards.

use ipusim_float::{Wide, Word};
use ipusim_isa::memory::BASE;

use super::block::Block;
use crate::{GroupTotal, Tile};

/// What each worker has done at one word of one block.
#[derive(Clone, Copy, Default)]
pub struct Count {
    /// The passes whose last group starts here.
    pub ends: Wide,
    /// Rounds beyond the worst-case latency, mostly below zero.
    pub extra_rounds: Wide,
    pub jumps: Wide,
}

#[derive(Default)]
pub struct Totals {
    /// The words of each block that has been entered, one block after another.
    counts: Vec<Count>,
    /// The address of each of those blocks, and its words.
    blocks: Vec<(u32, usize)>,
    /// For each word of code that such a block starts at, one more than its place in `counts`.
    places: Vec<u32>,
}

fn word_at(pc: u32) -> usize {
    (pc - BASE) as usize / 4
}

impl Totals {
    /// From the block's first word on.
    #[inline(always)]
    pub fn of(&mut self, pc: u32, block: &Block) -> &mut [Count] {
        let place = match self.places.get(word_at(pc)) {
            Some(&place) if place != 0 => place,
            _ => self.add(pc, block.prefix(u32::MAX).instructions.into()),
        };
        &mut self.counts[place as usize - 1..]
    }

    #[cold]
    fn add(&mut self, pc: u32, words: usize) -> u32 {
        let place = self.counts.len() as u32 + 1;
        self.counts.resize(self.counts.len() + words, Count::default());
        self.blocks.push((pc, words));
        self.places.resize(self.places.len().max(word_at(pc) + 1), 0);
        self.places[word_at(pc)] = place;
        place
    }

    pub fn by_group(&self, tile: &mut Tile) -> Vec<GroupTotal> {
        let mut totals = Vec::with_capacity(self.counts.len());
        for &(start, words) in &self.blocks {
            let counts = &self.counts[self.places[word_at(start)] as usize - 1..][..words];
            let mut issues = counts.iter().fold(Wide::default(), |sum, it| sum.plus(it.ends));
            let mut pc = start;
            while issues != Wide::default() {
                let Count { ends, extra_rounds, jumps } = counts[(pc - start) as usize / 4];
                let group = tile.fetch(pc).expect("it is in a block");
                let rounds = issues.map(|it| it * group.latency).plus(extra_rounds);
                let instructions = group.instructions.clone();
                totals.push(GroupTotal { pc, instructions, issues, rounds, jumps });
                (pc, issues) = (pc + group.bytes(), issues.zip(ends, u32::wrapping_sub));
            }
        }
        totals
    }

    pub fn clear(&mut self) {
        self.blocks.drain(..).for_each(|(pc, _)| self.places[word_at(pc)] = 0);
        self.counts.clear();
    }
}
