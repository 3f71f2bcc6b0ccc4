//! Words that leave for another tile, or come from one.

use ipusim_isa::memory::BASE;
use ipusim_tile::Context;

use crate::{Checker, Execution, OriginKind, RegionRole, origin::OriginId, shadow::Shadow};

const WHOLE_WORD: u8 = 0xf;

impl Checker {
    /// Hears that a word is sent, and gives its undefined bits. It is then the receiver's to answer for.
    pub fn sent(&mut self, address: u32) -> u32 {
        let cell = self.shared.memory.cell(address);
        cell.is_reloaded = true;
        !cell.defined
    }

    /// Hears that a word has come from `origin`, through the mux that the instruction at `pc` set.
    /// Says whether any of it lies in something that may be written.
    pub fn received(&mut self, address: u32, undefined: u32, origin: OriginKind, pc: u32) -> bool {
        let at = Execution { context: Context::SUPERVISOR, pc: pc.max(BASE) };
        let origin =
            if undefined == 0 { OriginId::NONE } else { self.shared.origins.id(origin, at) };
        let (value, memory) =
            (Shadow { undefined, origin, ..Shadow::default() }, &mut self.shared.memory);
        if self.threads.iter().any(|thread| thread.own_memory.contains(&address)) {
            *memory.spills.entry(address) = value;
        }
        let cell = memory.cell(address);
        cell.write(WHOLE_WORD, &value);
        cell.history.store = self.threads[at.context.index()].time.access(at.pc, WHOLE_WORD);
        let mut regions = memory.layout.overlapping(address..address + 4);
        regions.any(|it| !it.readonly && it.role != RegionRole::Code)
    }
}
