//! Workers that are at the same PC, executing one instruction together on host vectors.

use ipusim_float::{Batch, Host, Wide, Word};
use ipusim_isa::{
    Caveats, WORKERS,
    memory::{self, BASE, ELEMENT_BYTES},
};

use super::{
    block::ConvoyOp,
    journal::{Journal, WRITTEN},
};
use crate::{
    Cause, Context, Tile,
    code::is_code_address,
    core::{Core, Halt, Request, STOCHASTIC_ROUNDING, Step},
    memory::SPARE,
    rows::Row,
    solo::Solo,
    step::WORKER_PREFETCH,
};

pub(crate) struct Convoy<'window> {
    pub(super) tile: &'window mut Tile,
    journal: &'window mut Journal,
    host: Host,
    /// All ones in the lane of each member.
    active: Wide,
    /// Each member's journal mark for a load and for a store; zero for the others.
    load_marks: [u8; WORKERS],
    store_marks: [u8; WORKERS],
    /// Accesses from here up can neither change decoded code nor conflict with its fetch.
    floor: u32,
    pub(super) next_pc: u32,
    /// The outcome of the latest control instruction.
    pub(super) taken: Wide,
    pub(super) target: Wide,
    /// Rounds by which each worker has beaten the worst-case latencies.
    pub(super) rounds_saved: Wide,
    pub(super) one_by_one: u64,
}

impl<'window> Convoy<'window> {
    #[inline(always)]
    pub(super) fn new(
        tile: &'window mut Tile,
        journal: &'window mut Journal,
        host: Host,
        members: &[Context],
    ) -> Self {
        let zero = Wide::splat(0);
        let (mut active, mut load_marks, mut store_marks) = (zero, [0; WORKERS], [0; WORKERS]);
        for lane in members.iter().map(|member| member.index()) {
            (active.0[lane], load_marks[lane], store_marks[lane]) =
                (u32::MAX, 1 << lane, 1 << lane | WRITTEN);
        }
        Self {
            tile,
            journal,
            host,
            active,
            load_marks,
            store_marks,
            floor: memory::END,
            next_pc: 0,
            taken: zero,
            target: zero,
            rounds_saved: zero,
            one_by_one: 0,
        }
    }

    /// Whether `word` is not zero for some member.
    #[inline(always)]
    pub(super) fn any(&self, word: Wide) -> bool {
        self.host.overlap(word, self.active)
    }

    /// Runs `ops`, none of which is fetched from beyond `fetch_end`.
    #[inline(always)]
    pub(super) fn run(&mut self, ops: &[ConvoyOp], fetch_end: u32) -> Step {
        let last_fetch = self.tile.code.end().max(fetch_end) + WORKER_PREFETCH;
        self.floor = last_fetch.next_multiple_of(ELEMENT_BYTES).min(memory::REGION1);
        for op in ops {
            #[allow(unsafe_code)]
            // SAFETY: `self.host` proves the processor features that the handler is compiled for.
            match unsafe { (op.handler)(self, &op.operands) } {
                Ok(()) => {}
                Err(Halt::OneByOne) => self.run_one_by_one(op)?,
                Err(Halt::Fault) => return Err(Halt::Fault),
            }
        }
        Ok(())
    }

    /// Instructions that come here neither access memory nor branch.
    #[cold]
    fn run_one_by_one(&mut self, op: &ConvoyOp) -> Step {
        self.one_by_one += 1;
        for worker in Context::WORKERS.into_iter().filter(|it| self.active.0[it.index()] != 0) {
            let mut solo = Solo::begin(self.tile, worker);
            (op.one_by_one)(&mut solo, &op.operands)?;
            solo.commit();
            if self.tile.effects.cause.is_some() {
                return Err(Halt::Fault);
            }
            self.rounds_saved.0[worker.index()] += u32::from(self.tile.effects.finished_early);
        }
        Ok(())
    }

    #[inline(always)]
    fn require_none(&self, faulty: Wide) -> Step {
        if self.any(faulty) { Err(Halt::Fault) } else { Ok(()) }
    }

    /// Checks an access and gives its offsets in memory, with the spare bytes for other lanes.
    #[inline(always)]
    fn admit(&self, Request { address, bytes, interleaved }: Request<Wide>) -> Step<Wide> {
        let floor = if interleaved { memory::REGION1 } else { self.floor };
        let faulty = address.map(|address| {
            // Either difference is negative, or else has the low bits of the address.
            let (above, below) =
                (address.wrapping_sub(floor), (memory::END - bytes).wrapping_sub(address));
            (above | below) & (1 << 31 | (bytes - 1))
        });
        self.require_none(faulty)?;
        Ok(address.zip(self.active, |address, active| address.wrapping_sub(BASE) | !active))
    }
}

/// The bound also tells the compiler that indexing cannot fail.
#[inline(always)]
fn bounded(offsets: Wide) -> Wide {
    offsets.map(|offset| offset.min(SPARE))
}

impl Core for Convoy<'_> {
    type Word = Wide;
    type Fpu = Batch;

    #[inline(always)]
    fn tile(&self) -> &Tile {
        self.tile
    }

    #[inline(always)]
    fn get(&self, row: Row) -> Wide {
        self.tile.machine.rows[row]
    }

    #[inline(always)]
    fn set(&mut self, row: Row, value: Wide) {
        self.tile.machine.rows[row] = self.host.blend(self.active, value, self.get(row));
    }

    #[inline(always)]
    fn load<const W: usize>(&mut self, request: Request<Wide>) -> Step<[Wide; W]> {
        let offsets = bounded(self.admit(request)?);
        let mut loaded = [Wide::splat(0); W];
        for lane in 0..WORKERS {
            let offset = offsets.0[lane] as usize;
            for (number, word) in loaded.iter_mut().enumerate() {
                word.0[lane] =
                    self.tile.memory.load(offset + 4 * number, request.bytes as usize / W);
            }
        }
        for (offset, mark) in offsets.0.into_iter().zip(self.load_marks) {
            self.journal.mark::<W>(offset as usize, mark);
        }
        Ok(loaded)
    }

    #[inline(always)]
    fn store<const W: usize>(&mut self, address: Wide, value: [Wide; W]) -> Step {
        let offsets = bounded(self.admit(Request::new(address, 4 * W as u32))?);
        for (number, word) in value.into_iter().enumerate() {
            let offsets = offsets.plus(Wide::splat(4 * number as u32));
            let mut overwritten = Wide::splat(0);
            for lane in 0..WORKERS {
                overwritten.0[lane] =
                    self.tile.memory.replace(offsets.0[lane] as usize, word.0[lane]);
            }
            self.journal.remember(offsets, overwritten);
        }
        for (offset, mark) in offsets.0.into_iter().zip(self.store_marks) {
            self.journal.mark::<W>(offset as usize, mark);
        }
        Ok(())
    }

    #[inline(always)]
    fn require_apart(&mut self, first: Wide, second: Wide) -> Step {
        self.require_none(
            first.zip(second, |x, y| (memory::element(x) == memory::element(y)).into()),
        )
    }

    #[inline(always)]
    fn next_pc(&self) -> u32 {
        self.next_pc
    }

    #[inline(always)]
    fn branch(&mut self, taken: Wide, target: Wide) -> Step {
        (self.taken, self.target) = (taken, target);
        self.require_none(target.mask(|target| !is_code_address(target)))
    }

    #[inline(always)]
    fn finish_early(&mut self, mask: Wide) {
        self.rounds_saved = self.rounds_saved.zip(mask, u32::wrapping_sub);
    }

    #[inline(always)]
    fn assume_if(&mut self, word: Wide, caveats: Caveats) {
        if self.any(word) {
            self.tile.machine.caveats |= caveats;
        }
    }

    #[inline(always)]
    fn fpu(&mut self) -> Batch {
        Batch::new(self.host)
    }

    #[inline(always)]
    fn rounding_fpu(&mut self) -> Batch {
        let mut batch = self.fpu();
        batch.give_up(self.get(Row::FP_CTL).mask(|control| control & STOCHASTIC_ROUNDING != 0));
        batch
    }

    #[inline(always)]
    fn settle(&mut self, batch: Batch) -> Step {
        if batch.holds_for(self.active) { Ok(()) } else { Err(Halt::OneByOne) }
    }

    #[inline(always)]
    fn solo(&mut self) -> Step<Solo<'_>> {
        Err(Halt::OneByOne)
    }

    #[inline(always)]
    fn fault(&mut self, _: Cause) -> Halt {
        Halt::Fault
    }
}
