//! The observer: two additions for each issue group.

use std::ops::ControlFlow;

use ipusim_isa::{Instruction, memory};
use ipusim_program::{Program, SectionKind};
use ipusim_tile::{Context, Observer, Retired, Sight, Stretch, Tile, Turn};

/// Counts by address, over any number of runs of one program.
#[derive(Clone, Debug, Default)]
pub struct Visits {
    /// For each word from the start of memory to the end of the code.
    words: Vec<Count>,
}

#[derive(Clone, Copy, Debug, Default)]
struct Count {
    /// One that faulted counts too.
    runs: u64,
    /// How often the next group was not the one after it.
    jumps: u64,
}

fn index(address: u32) -> usize {
    address.wrapping_sub(memory::BASE) as usize / 4
}

impl Visits {
    pub fn new(program: &Program) -> Self {
        let code = program.segments().iter().filter(|it| it.kind() == SectionKind::Code);
        let end = code.map(|it| it.range().end).max().unwrap_or(memory::BASE);
        Self { words: vec![Count::default(); index(end)] }
    }

    /// Adds runs of the same program, and says whether they went any way that these had not.
    pub fn merge(&mut self, other: &Self) -> bool {
        self.words.resize(self.words.len().max(other.words.len()), Count::default());
        let mut is_new = false;
        for (own, more) in self.words.iter_mut().zip(&other.words) {
            let reached = own.ways().map(|it| it > 0);
            *own = Count { runs: own.runs + more.runs, jumps: own.jumps + more.jumps };
            is_new |= reached != own.ways().map(|it| it > 0);
        }
        is_new
    }

    /// How often the instruction at `address` was issued.
    pub fn runs(&self, address: u32) -> u64 {
        self.words.get(index(address)).map_or(0, |it| it.runs)
    }

    /// How often it went on to the next group, and how often it jumped. A `rpt` that jumps is skipped.
    pub fn ways(&self, address: u32) -> [u64; 2] {
        self.words.get(index(address)).map_or([0; 2], |it| it.ways())
    }

    /// Each address that was issued, with its [ways](Self::ways).
    pub fn reached(&self) -> impl Iterator<Item = (u32, [u64; 2])> {
        let words = (memory::BASE..).step_by(4).zip(&self.words);
        words.filter(|(_, it)| it.runs > 0).map(|(address, it)| (address, it.ways()))
    }
}

impl Count {
    fn ways(self) -> [u64; 2] {
        [self.runs.saturating_sub(self.jumps), self.jumps]
    }
}

impl Observer for Visits {
    fn before(&mut self, _: &Tile, turn: &Turn, group: &[Instruction]) -> ControlFlow<()> {
        self.words.iter_mut().skip(index(turn.pc)).take(group.len()).for_each(|it| it.runs += 1);
        ControlFlow::Continue(())
    }

    fn after(&mut self, tile: &Tile, retired: &Retired) -> ControlFlow<()> {
        let Turn { context, pc, .. } = retired.turn;
        if tile.pc(context) != pc + 4 * retired.instructions.len() as u32
            && let Some(count) = self.words.get_mut(index(pc))
        {
            count.jumps += 1;
        }
        ControlFlow::Continue(())
    }

    fn sight(&self) -> Sight {
        Sight::Totals
    }

    fn stretch(&mut self, stretch: &Stretch) {
        for group in stretch.groups {
            let runs: u64 = Context::WORKERS.into_iter().map(|it| group.issues(it)).sum();
            let words = self.words.iter_mut().skip(index(group.pc)).take(group.instructions.len());
            for (count, jumps) in words.zip([group.jumps(), 0]) {
                *count = Count { runs: count.runs + runs, jumps: count.jumps + jumps };
            }
        }
    }
}
