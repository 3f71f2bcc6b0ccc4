//! What the screen promises to leave exact, written out so that tests can hold it to that.

use ipusim_isa::memory::{BASE, END};
use ipusim_tile::Context;

use super::tag;
use crate::{Checker, shadow::Shadow};

impl Checker {
    /// A line for each fact, in a fixed order.
    pub fn facts(&mut self) -> Vec<String> {
        let brief = |it: &Shadow| (it.undefined, tag::of(it));
        let mut facts =
            vec![format!("{:?}", self.shared.reliances), format!("{:?}", self.issues())];
        let memory = &mut self.shared.memory;
        for context in Context::ALL {
            let thread = &self.threads[context.index()];
            let registers = thread.registers.iter().zip(thread.written_at).enumerate();
            facts.extend(registers.map(|(index, (value, at))| {
                format!("{context}, register {index}: {:x?}", (brief(value), value.bits, at != 0))
            }));
            let accumulators = thread.accumulators.map(|it| it.taint.origin.is_some());
            let rest = (brief(&thread.tas), thread.status.undefined, thread.knows_itself);
            let looping = thread.wrapped_loop.map(|it| (it.count, it.is_falling, it.seen));
            let frames: Vec<_> = thread.frames.iter().map(|it| (it.top, it.budget)).collect();
            let paces = (thread.packed, thread.stride_overflows);
            let stack = (thread.high_water, frames);
            facts.push(format!("{context}: {:x?}", (accumulators, rest, looping, paces, stack)));
            for word in thread.own_memory.clone().step_by(4) {
                if memory.cell(word).history.store.is_by(context) {
                    facts.push(format!("spill {word:#x}: {:x?}", brief(memory.spills.entry(word))));
                }
            }
        }
        let layout = std::sync::Arc::clone(&memory.layout);
        for word in layout
            .overlapping(BASE..END)
            .flat_map(|it| (it.range.start & !3..it.range.end).step_by(4))
        {
            let cell = memory.cell(word);
            if cell.history.store.is_some() {
                let cell = (cell.defined, cell.spoiled, cell.borrowed, cell.anchor);
                facts.push(format!("word {word:#x}: {cell:x?}"));
            }
        }
        facts
    }
}
