//! Workers that are at the same PC, executing one instruction together on host vectors.

use arrayvec::ArrayVec;
use ipusim_float::{Batch, Format, Generator, Host, Wide, Word};
use ipusim_isa::{
    Caveats, WORKERS,
    amp::SetPlan,
    csr,
    memory::{self, BASE, ELEMENT_BYTES},
};

use super::{block::ConvoyOp, journal::Journal};
use crate::{
    ACCUMULATORS, Cause, Context, Direction, Tile,
    code::is_code_address,
    control_registers::row_of,
    core::{AccessRequest, Completion, Core, Halt, STOCHASTIC_ROUNDING},
    memory::{Bytes, load, replace},
    operand::GENERATOR,
    rows::Row,
    solo::Solo,
    step::WORKER_PREFETCH,
    timing::ROUND,
};

/// Every member's access to one word: the offsets, and for a store the values.
type JointAccess = (Wide, Option<Wide>);

pub(crate) struct Convoy<'window> {
    pub(super) tile: &'window mut Tile,
    pub(super) journal: &'window mut Journal,
    pub(super) host: Host,
    /// All ones in the lane of each member.
    active: Wide,
    /// Accesses from here up can neither change decoded code nor conflict with its fetch.
    floor: Wide,
    next_pc: u32,
    /// The outcome of the latest control instruction.
    pub(super) taken: Wide,
    pub(super) target: Wide,
    /// Rounds by which each worker has beaten the worst-case latencies.
    pub(super) rounds_saved: Wide,
    /// Not zero in the lanes that the latest [`Halt::OneByOne`] was about.
    special: Wide,
    pub(super) one_by_one: u64,
    /// How many operations came after the latest one to halt.
    left: usize,
    /// The low word of each member's cycle. Only [`Convoy::run_timed`] keeps it.
    now: [u32; 8],
    /// Those of the latest instruction, if the journal checks their order.
    accesses: ArrayVec<JointAccess, 6>,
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
        let lanes = members.iter().fold(0, |lanes, member| lanes | 1 << member.index());
        let active = host.pin(Wide([1, 2, 4, 8, 16, 32, 64, 128]).mask(|lane| lanes & lane != 0));
        Self {
            tile,
            journal,
            host,
            active,
            floor: Wide::splat(memory::END),
            next_pc: 0,
            taken: zero,
            target: zero,
            rounds_saved: zero,
            special: zero,
            one_by_one: 0,
            left: 0,
            now: [0; 8],
            accesses: ArrayVec::new(),
        }
    }

    #[inline(always)]
    pub(super) fn all_jump_to(&self, pc: u32) -> bool {
        let (target, taken) = (self.host.pin(self.target), self.host.pin(self.taken));
        !self.any(target.zip(taken, |target, taken| (target ^ pc) | !taken))
    }

    /// Prepares for a block that has been decoded and ends at `end`.
    #[inline(always)]
    pub(super) fn enter(&mut self, end: u32, body_end: Option<u32>) {
        let last_fetch = self.tile.code.end().max(body_end.unwrap_or(0)) + WORKER_PREFETCH;
        self.floor = Wide::splat(last_fetch.next_multiple_of(ELEMENT_BYTES).min(memory::REGION1));
        (self.next_pc, self.taken) = (end, Wide::splat(0));
    }

    /// Ends a pass through the body of a `rpt`, as a branch back to its start.
    #[inline(always)]
    pub(super) fn end_pass(&mut self) {
        let remaining =
            self.host.pin(self.get(Row::REPEAT_COUNT).map(|count| count.wrapping_sub(1)));
        self.set(Row::REPEAT_COUNT, remaining);
        self.taken = self.host.pin(remaining.mask(|count| count != 0));
        self.target = self.get(Row::REPEAT_FIRST);
    }

    #[inline(always)]
    pub(super) fn run(&mut self, ops: &[ConvoyOp]) -> Completion {
        self.journal.reserve(ops.len());
        self.execute(ops)
    }

    /// As [`run`](Self::run), keeping each member's clock. The block starts `rounds` after the
    /// convoy set out, at the worst-case latencies.
    #[inline(never)]
    pub(super) fn run_timed(&mut self, ops: &[ConvoyOp], rounds: u64) -> Completion {
        self.journal.reserve(ops.len());
        for group in ops.chunk_by(|first, second| first.round == second.round) {
            for (lane, thread) in self.tile.processor.threads[..WORKERS].iter().enumerate() {
                let rounds = rounds as u32 + u32::from(group[0].round) - self.rounds_saved.0[lane];
                self.now[lane] = (thread.ready as u32).wrapping_add(rounds * ROUND as u32);
            }
            self.execute(group)?;
            for (offsets, stored) in &self.accesses {
                for lane in (0..WORKERS).filter(|&lane| self.active.0[lane] != 0) {
                    let stored = stored.as_ref().map(|values| values.0[lane]);
                    self.journal.order.note(offsets.0[lane], stored, self.now[lane]);
                }
            }
            if self.journal.overtaker().is_some() {
                return Err(Halt::Fault);
            }
            self.accesses.clear();
        }
        Ok(())
    }

    #[inline(always)]
    pub(super) fn execute(&mut self, mut ops: &[ConvoyOp]) -> Completion {
        loop {
            match self.dispatch(ops) {
                Err(Halt::OneByOne) => ops = &ops[ops.len() - self.left - 1..],
                completion => return completion,
            }
            self.run_one_by_one(&ops[0])?;
            ops = &ops[1..];
        }
    }

    /// Runs `ops` up to the first that halts.
    #[inline(always)]
    #[allow(unsafe_code)]
    fn dispatch(&mut self, ops: &[ConvoyOp]) -> Completion {
        let Some(op) = ops.first() else { return Ok(()) };
        // SAFETY: `self.host` proves the processor features that the handler is compiled for.
        unsafe { (op.handler)(self, ops) }
    }

    /// Ends a handler with a jump to the next. Where the compiler leaves a call, the length of a
    /// block bounds the depth.
    #[inline(always)]
    pub(crate) fn go_on(&mut self, completion: Completion, rest: &[ConvoyOp]) -> Completion {
        if completion.is_err() {
            std::hint::cold_path();
            self.left = rest.len();
            return completion;
        }
        self.dispatch(rest)
    }

    /// Instructions that come here neither access memory nor branch.
    #[cold]
    fn run_one_by_one(&mut self, op: &ConvoyOp) -> Completion {
        self.one_by_one += 1;
        let members = self.active;
        let ordinary =
            members.zip(self.special, |member, special| if special == 0 { member } else { 0 });
        if ordinary != Wide::splat(0) {
            self.active = ordinary;
            self.dispatch(std::slice::from_ref(op))?;
            self.active = members;
        }
        for worker in Context::WORKERS
            .into_iter()
            .filter(|it| members.0[it.index()] != ordinary.0[it.index()])
        {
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
    fn require_none(&self, faulty: Wide) -> Completion {
        if self.any(faulty) {
            std::hint::cold_path();
            return Err(Halt::Fault);
        }
        Ok(())
    }

    #[inline(always)]
    fn note<const W: usize>(
        &mut self,
        offsets: Wide,
        at: [usize; WORKERS],
        stored: Option<[Wide; W]>,
    ) {
        let direction = if stored.is_some() { Direction::Store } else { Direction::Load };
        self.journal.mark_workers::<W>(self.host, offsets, at, direction);
        if self.journal.is_ordered {
            std::hint::cold_path();
            for word in 0..W {
                let offsets = offsets.plus(Wide::splat(4 * word as u32));
                // No instruction moves more words than there is room for.
                _ = self.accesses.try_push((offsets, stored.map(|values| values[word])));
            }
        }
    }

    /// Checks an access and gives its offsets in memory, with spare bytes for the other lanes: as a
    /// vector, and as indices for the workers.
    #[inline(always)]
    fn admit(
        &self,
        AccessRequest { address, bytes, interleaved, .. }: AccessRequest<Wide>,
    ) -> Completion<(Wide, [usize; WORKERS])> {
        const SPARE: Wide = Wide([0, 16, 32, 48, 64, 80, 96, 112]);
        let floor =
            if interleaved { Wide::splat(memory::REGION1) } else { self.host.pin(self.floor) };
        let address = self.host.pin(address);
        let faulty = address.zip(floor, |address, floor| {
            // Either difference is negative, or else has the low bits of the address.
            let above = address.wrapping_sub(floor);
            (above | (memory::END - bytes).wrapping_sub(address)) & (1 << 31 | (bytes - 1))
        });
        self.require_none(faulty)?;
        // The other lanes wrap to a huge offset. The bound also spares a check on each use.
        let offsets =
            self.host.pin(address.zip(self.active, |at, active| (at & active).wrapping_sub(BASE)));
        let bounds = SPARE.map(|spare| memory::BYTES + spare);
        let index = |lane: usize| offsets.0[lane].min(bounds.0[lane]) as usize;
        let vector = self.host.pin(self.host.pin(offsets).zip(bounds, u32::min));
        Ok((vector, [index(0), index(1), index(2), index(3), index(4), index(5)]))
    }
}

/// Up to eight bytes for each worker, as low and high words.
#[inline(always)]
fn gather(
    host: Host,
    memory: &Bytes,
    at: [usize; WORKERS],
    skip: usize,
    bytes: usize,
) -> [Wide; 2] {
    let (mut pairs, mut words) = ([0; WORKERS], Wide::splat(0));
    for lane in 0..WORKERS {
        pairs[lane] = load(memory, at[lane] + skip, bytes);
        words.0[lane] = pairs[lane] as u32;
    }
    if bytes == 8 { host.split(pairs) } else { [host.pin(words); 2] }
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
        self.host.pin(self.tile.processor.rows[row])
    }

    #[inline(always)]
    fn set(&mut self, row: Row, value: Wide) {
        self.tile.processor.rows[row] =
            self.host.blend(self.active, value, self.tile.processor.rows[row]);
    }

    #[inline(always)]
    fn decode_weights(&mut self, format: Format, plan: SetPlan) {
        self.tile.decode_weights(format, plan);
    }

    #[inline(always)]
    fn any(&self, word: Wide) -> bool {
        self.host.overlap(word, self.active)
    }

    /// A block holds only the registers that this knows.
    #[inline(always)]
    fn control_register(&mut self, index: u16) -> Wide {
        match row_of(index) {
            Some(row) => self.get(row),
            None if index == csr::WSR => Wide([0, 1, 2, 3, 4, 5, 6, 7]),
            None => Wide(self.now),
        }
    }

    #[inline(always)]
    fn clear_accumulators(&mut self, mask: Wide) {
        let kept = self.host.pin(mask.zip(self.active, |mask, active| !(mask & active)));
        let rows = &mut self.tile.processor.rows;
        for row in (0..ACCUMULATORS).map(Row::accumulator) {
            rows[row] = rows[row].zip(kept, |bits, kept| bits & kept);
        }
    }

    #[inline(always)]
    fn load<const W: usize>(&mut self, request: AccessRequest<Wide>) -> Completion<[Wide; W]> {
        let (offsets, at) = self.admit(request)?;
        let mut loaded = [Wide::splat(0); W];
        for (number, words) in loaded.chunks_mut(2).enumerate() {
            let bytes = request.bytes.min(8) as usize;
            let pair = gather(self.host, &self.tile.memory.bytes, at, 8 * number, bytes);
            words.copy_from_slice(&pair[..words.len()]);
        }
        if !request.discarded {
            self.note::<W>(offsets, at, None);
        }
        Ok(loaded)
    }

    #[inline(always)]
    fn store<const W: usize>(&mut self, address: Wide, value: [Wide; W]) -> Completion {
        let (offsets, at) = self.admit(AccessRequest::new(address, 4 * W as u32))?;
        let memory = &mut *self.tile.memory.bytes;
        let overwritten = gather(self.host, memory, at, 0, 4 * W);
        for (number, &words) in overwritten[..W].iter().enumerate() {
            let offsets = offsets.map(|offset| offset + 4 * number as u32);
            self.journal.remember(self.host.pin(offsets), words).ok_or(Halt::Fault)?;
        }
        for (lane, &offset) in at.iter().enumerate() {
            for (number, words) in value.iter().enumerate() {
                replace(memory, offset + 4 * number, 4, words.0[lane].into());
            }
        }
        self.note::<W>(offsets, at, Some(value));
        Ok(())
    }

    #[inline(always)]
    fn require_apart(&mut self, first: Wide, second: Wide) -> Completion {
        self.require_none(first.zip(second, |x, y| memory::share_an_element(x, y).into()))
    }

    #[inline(always)]
    fn next_pc(&self) -> u32 {
        self.next_pc
    }

    #[inline(always)]
    fn branch(&mut self, taken: Wide, target: Wide) -> Completion {
        (self.taken, self.target) = (self.host.pin(taken), self.host.pin(target));
        self.require_none(target.mask(|target| !is_code_address(target)))
    }

    #[inline(always)]
    fn finish_early(&mut self, mask: Wide) {
        let mask = self.host.pin(mask).zip(self.active, |mask, active| mask & active);
        self.rounds_saved = self.rounds_saved.zip(mask, u32::wrapping_sub);
    }

    #[inline(always)]
    fn assume_if(&mut self, word: Wide, caveats: Caveats) {
        if self.any(word) {
            self.tile.processor.caveats |= caveats;
        }
    }

    #[inline(always)]
    fn fpu(&mut self) -> Batch {
        Batch::new(self.host)
    }

    #[inline(always)]
    fn rounding_fpu(&mut self) -> Batch {
        let control = self.get(Row::FP_CTL).map(|control| control & STOCHASTIC_ROUNDING);
        if !self.any(control) {
            return self.fpu();
        }
        std::hint::cold_path();
        let (_, draws) = Generator::draw_each(self.read(GENERATOR));
        self.fpu().with_draws(control.mask(|control| control != 0), draws)
    }

    #[inline(always)]
    fn settle(&mut self, batch: Batch) -> Completion {
        let special = batch.special_lanes();
        if self.any(special) {
            std::hint::cold_path();
            self.special = special;
            return Err(Halt::OneByOne);
        }
        // Only now is it known that these members will not draw again, one by one.
        if let Some(lanes) = batch.stochastic_lanes() {
            let before = self.read(GENERATOR);
            let (mut after, _) = Generator::draw_each(before);
            for (after, before) in after.iter_mut().zip(before) {
                *after = self.host.blend(lanes, *after, before);
            }
            self.write(GENERATOR, after)?;
        }
        Ok(())
    }

    #[inline(always)]
    fn solo(&mut self) -> Completion<Solo<'_>> {
        self.special = self.active;
        Err(Halt::OneByOne)
    }

    #[inline(always)]
    fn fault(&mut self, _: Cause) -> Halt {
        Halt::Fault
    }
}
