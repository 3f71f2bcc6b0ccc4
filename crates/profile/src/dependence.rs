//! Which of a worker's instructions must keep their order, whatever the registers hold.

use ipusim_isa::{Instruction, Registers, Resources};

/// How far a later instruction must stay behind an earlier one.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Order {
    Free,
    /// They may share a bundle, since both halves read before either writes.
    NotBefore,
    After,
}

/// What an instruction reads and writes, per the table.
#[derive(Clone, Copy, Debug)]
pub struct Footprint {
    pub reads: Registers,
    pub writes: Registers,
    uses: Resources,
    changes: Resources,
    /// Whether it sets flags in `$FP_STS`, which comes out the same in any order.
    raises: bool,
}

impl Footprint {
    pub fn of(instruction: Instruction) -> Self {
        let operation = instruction.operation();
        let raises = !operation.attributes().raises.is_empty();
        let (uses, mut changes) = (operation.reads(), operation.writes());
        if raises {
            changes -= Resources::FP_STS;
        }
        // Even loads keep their order: another context may be writing.
        changes |= uses & Resources::MEMORY;
        Self {
            reads: instruction.reads() & Registers::WRITABLE,
            writes: instruction.writes() & Registers::WRITABLE,
            uses,
            changes,
            raises,
        }
    }

    pub fn order_of(self, later: Self) -> Order {
        let disturbs = |one: Self, other: Self| {
            let touched = other.uses | other.changes;
            one.changes.intersects(touched) || (one.raises && touched.contains(Resources::FP_STS))
        };
        let feeds = !(self.writes & (later.reads | later.writes)).is_empty();
        if feeds || disturbs(self, later) || disturbs(later, self) {
            Order::After
        } else if !(self.reads & later.writes).is_empty() {
            Order::NotBefore
        } else {
            Order::Free
        }
    }
}

/// The rounds that a worker spends on an instruction, at worst.
pub fn rounds(instruction: Instruction) -> u32 {
    instruction.operation().attributes().latency
}

/// The rounds a pass of a loop takes if nothing holds it back but the order of its instructions.
pub(crate) fn chain_rounds(body: &[Vec<Instruction>]) -> f64 {
    /// A multiple of the passes that a chain is likely to span.
    const PASSES: u32 = 12;
    let groups: Vec<Vec<_>> = body
        .iter()
        .map(|group| group.iter().map(|&it| (Footprint::of(it), rounds(it))).collect())
        .collect();
    let size = body.iter().map(Vec::len).sum::<usize>();
    let mut issued: Vec<(Footprint, u32, u32)> = Vec::new();
    let mut passes = || {
        for group in (0..PASSES).flat_map(|_| &groups) {
            let earlier = issued.len().saturating_sub(size)..issued.len();
            for &(footprint, rounds) in group {
                let starts = issued[earlier.clone()].iter().map(|&(other, start, end)| match other
                    .order_of(footprint)
                {
                    Order::Free => 0,
                    Order::NotBefore => start,
                    Order::After => end,
                });
                let start = starts.max().unwrap_or(0);
                issued.push((footprint, start, start + rounds));
            }
        }
        issued.iter().map(|&(.., end)| end).max().unwrap_or(0)
    };
    let warm = passes();
    f64::from(passes() - warm) / f64::from(PASSES)
}
