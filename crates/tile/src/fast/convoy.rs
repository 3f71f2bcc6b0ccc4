//! Workers that are at the same PC, executing one instruction together on host vectors.

use arrayvec::ArrayVec;
use ipusim_float::{Batch, Format, Generator, Host, Wide, Word};
use ipusim_isa::{
    Caveats, WORKERS,
    amp::SetPlan,
    csr,
    memory::{self, BASE, ELEMENT_BYTES},
};

use super::{
    block::{ConvoyOp, Ops},
    journal::{Journal, mark},
};
use crate::{
    ACCUMULATORS, Cause, Context, Direction, Tile,
    code::is_code_address,
    control_registers::row_of,
    core::{AccessRequest, Completion, Core, Halt, STOCHASTIC_ROUNDING},
    memory::{load, replace},
    operand::GENERATOR,
    rows::Row,
    solo::Solo,
    step::WORKER_PREFETCH,
    timing::ROUND,
};

/// Every member's access to one word: the offsets, and for a store the values.
type JointAccess = (Wide, Option<Wide>);

pub(crate) struct Convoy<'a, 'window> {
    pub tile: &'a mut Tile,
    pub crew: &'a mut Crew<'window>,
    /// Whether some member may round stochastically. It is a constant in each handler.
    pub draws: bool,
}

/// All that a convoy has beside the tile.
pub(crate) struct Crew<'window> {
    pub(super) journal: &'window mut Journal,
    pub(super) host: Host,
    /// All ones in every lane but the members'.
    idle: Wide,
    /// Whether no worker's lane is idle. A write then need not wait for the old value, and spoils
    /// the supervisor's lane, which the window puts back.
    is_whole: bool,
    /// Accesses from this offset up can neither change decoded code nor conflict with its fetch.
    floor: Wide,
    /// That of the decoded code which the floor was worked out for.
    code_end: u32,
    /// The offset of the last byte of memory, or for an idle lane that of its spare bytes.
    ceiling: Wide,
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
    pub(super) left: usize,
    /// The low word of each member's cycle. Only [`Convoy::run_timed`] keeps it.
    now: [u32; 8],
    /// Those of the latest instruction, if the journal checks their order.
    accesses: ArrayVec<JointAccess, 6>,
}

/// For each lane, the offset of bytes past the end of memory.
const SPARE: Wide = {
    let mut offsets = Wide([memory::BYTES; 8]);
    let mut lane = 0;
    while lane < 8 {
        offsets.0[lane] += 16 * lane as u32;
        lane += 1;
    }
    offsets
};

impl<'window> Crew<'window> {
    #[inline(always)]
    pub(super) fn new(journal: &'window mut Journal, host: Host, members: &[Context]) -> Self {
        let zero = Wide::splat(0);
        let lanes = members.iter().fold(0, |lanes, member| lanes | 1 << member.index());
        let idle = host.pin(Wide([1, 2, 4, 8, 16, 32, 64, 128]).mask(|lane| lanes & lane == 0));
        Self {
            journal,
            host,
            idle,
            is_whole: members.len() == WORKERS,
            code_end: 0,
            floor: Wide::splat(u32::MAX),
            ceiling: host.blend(idle, SPARE, Wide::splat(memory::BYTES - 1)),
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
}

impl<'a, 'window> Convoy<'a, 'window> {
    #[inline(always)]
    pub(crate) fn new(tile: &'a mut Tile, crew: &'a mut Crew<'window>) -> Self {
        Self { tile, crew, draws: false }
    }

    #[inline(always)]
    pub(crate) fn rounds_stochastically(&self) -> bool {
        self.any(self.get(Row::FP_CTL).map(|control| control & STOCHASTIC_ROUNDING))
    }

    #[inline(always)]
    pub(super) fn all_jump_to(&self, pc: u32) -> bool {
        let (target, taken) =
            (self.crew.host.pin(self.crew.target), self.crew.host.pin(self.crew.taken));
        !self.any(target.zip(taken, |target, taken| (target ^ pc) | !taken))
    }

    /// Prepares for a block that has been decoded and ends at `end`. A convoy keeps its `body_end`.
    #[inline(always)]
    pub(super) fn enter(&mut self, end: u32, body_end: Option<u32>) {
        let code_end = self.tile.code.end();
        if std::mem::replace(&mut self.crew.code_end, code_end) != code_end {
            let last_fetch = code_end.max(body_end.unwrap_or(0)) + WORKER_PREFETCH;
            let floor = last_fetch.next_multiple_of(ELEMENT_BYTES).min(memory::REGION1) - BASE;
            self.crew.floor = self.crew.host.pin(self.crew.idle.map(|idle| idle | floor));
        }
        (self.crew.next_pc, self.crew.taken) = (end, Wide::splat(0));
    }

    /// Ends a pass through the body of a `rpt`, as a branch back to its start.
    #[inline(always)]
    pub(super) fn end_pass(&mut self) {
        let remaining =
            self.crew.host.pin(self.get(Row::REPEAT_COUNT).map(|count| count.wrapping_sub(1)));
        self.set(Row::REPEAT_COUNT, remaining);
        self.crew.taken = self.crew.host.pin(remaining.mask(|count| count != 0));
        self.crew.target = self.get(Row::REPEAT_FIRST);
    }

    #[inline(always)]
    pub(super) fn run(&mut self, ops: &[ConvoyOp]) -> Completion {
        self.crew.journal.undo.reserve(ops.len());
        self.execute(ops)
    }

    /// As [`run`](Self::run), keeping each member's clock. The block starts `rounds` after the
    /// convoy set out, at the worst-case latencies.
    #[inline(never)]
    pub(super) fn run_timed(&mut self, ops: &[ConvoyOp], rounds: u64) -> Completion {
        self.crew.journal.undo.reserve(ops.len());
        for group in ops.chunk_by(|first, second| first.round == second.round) {
            for (lane, thread) in self.tile.processor.threads[..WORKERS].iter().enumerate() {
                let rounds =
                    rounds as u32 + u32::from(group[0].round) - self.crew.rounds_saved.0[lane];
                self.crew.now[lane] = (thread.ready as u32).wrapping_add(rounds * ROUND as u32);
            }
            self.execute(group)?;
            for (offsets, stored) in &self.crew.accesses {
                for lane in (0..WORKERS).filter(|&lane| self.crew.idle.0[lane] == 0) {
                    let stored = stored.as_ref().map(|values| values.0[lane]);
                    self.crew.journal.order.note(offsets.0[lane], stored, self.crew.now[lane]);
                }
            }
            if self.crew.journal.overtaker().is_some() {
                return Err(Halt::Fault);
            }
            self.crew.accesses.clear();
        }
        Ok(())
    }

    #[inline(always)]
    pub(super) fn execute(&mut self, mut ops: &[ConvoyOp]) -> Completion {
        loop {
            match self.dispatch(ops.iter()) {
                Err(Halt::OneByOne) => ops = &ops[ops.len() - self.crew.left - 1..],
                completion => return completion,
            }
            let completion = self.run_one_by_one(&ops[0]);
            ops = &ops[1..];
            self.crew.left = ops.len();
            completion?;
        }
    }

    /// Runs `ops` up to the first that halts.
    #[inline(always)]
    #[allow(unsafe_code)]
    fn dispatch(&mut self, ops: Ops) -> Completion {
        let Some(op) = ops.clone().next() else { return Ok(()) };
        // SAFETY: there is an operation, and the crew's host proves the processor features.
        unsafe { (op.handler)(self.tile, self.crew, ops) }
    }

    /// Ends a handler with a jump to the next. Where the compiler leaves a call, the length of a
    /// block bounds the depth.
    #[inline(always)]
    pub(crate) fn go_on(&mut self, completion: Completion, rest: Ops) -> Completion {
        if completion.is_err() {
            std::hint::cold_path();
            self.crew.left = rest.len();
            return completion;
        }
        self.dispatch(rest)
    }

    /// Instructions that come here neither access memory nor branch.
    #[cold]
    fn run_one_by_one(&mut self, op: &ConvoyOp) -> Completion {
        self.crew.one_by_one += 1;
        let Crew { idle, is_whole, .. } = *self.crew;
        let left_out =
            idle.zip(self.crew.special, |idle, it| if it == 0 { idle } else { u32::MAX });
        if left_out != Wide::splat(u32::MAX) {
            (self.crew.idle, self.crew.is_whole) = (left_out, false);
            self.dispatch(std::slice::from_ref(op).iter())?;
            (self.crew.idle, self.crew.is_whole) = (idle, is_whole);
        }
        for worker in
            Context::WORKERS.into_iter().filter(|it| idle.0[it.index()] != left_out.0[it.index()])
        {
            let mut solo = Solo::begin(self.tile, worker);
            (op.one_by_one)(&mut solo, &op.operands)?;
            solo.commit();
            if self.tile.effects.cause.is_some() {
                return Err(Halt::Fault);
            }
            self.crew.rounds_saved.0[worker.index()] += u32::from(self.tile.effects.finished_early);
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
    fn note<const W: usize>(&mut self, Admitted(offsets): Admitted, stored: Option<[Wide; W]>) {
        self.crew.journal.reach(self.crew.host, offsets);
        if self.crew.journal.is_ordered {
            std::hint::cold_path();
            for word in 0..W {
                let offsets = offsets.plus(Wide::splat(4 * word as u32));
                // No instruction moves more words than there is room for.
                _ = self.crew.accesses.try_push((offsets, stored.map(|values| values[word])));
            }
        }
    }

    /// Checks an access and gives its offsets in memory, with spare bytes for the idle lanes.
    #[inline(always)]
    fn admit(
        &self,
        AccessRequest { address, bytes, interleaved, .. }: AccessRequest<Wide>,
    ) -> Completion<Admitted> {
        let Crew { host, idle, floor, ceiling, .. } = *self.crew;
        let floor = if interleaved { idle.map(|it| it | (memory::REGION1 - BASE)) } else { floor };
        let offsets = host.pin(host.pin(address).map(|address| address.wrapping_sub(BASE)));
        let inside = host.pin(host.pin(offsets.zip(floor, u32::max)).zip(ceiling, u32::min));
        let allowed = host.pin(inside.map(|offset| offset & !(bytes - 1)));
        self.require_none(allowed.zip(offsets, |allowed, wanted| allowed ^ wanted))?;
        Ok(Admitted(allowed))
    }
}

/// Offsets that are no greater than the [ceiling](Crew::ceiling).
#[derive(Clone, Copy)]
struct Admitted(Wide);

impl Admitted {
    #[inline(always)]
    #[allow(unsafe_code)]
    fn index(self, lane: usize) -> usize {
        let offset = self.0.0[lane];
        // SAFETY: no lane's ceiling is above its spare bytes. This spares a check on each use.
        unsafe { std::hint::assert_unchecked(offset <= SPARE.0[lane]) };
        offset as usize
    }
}

/// The low and high words of up to eight bytes for each worker.
#[inline(always)]
fn words_of(host: Host, values: [u64; WORKERS], bytes: usize) -> [Wide; 2] {
    if bytes == 8 {
        return host.split(values);
    }
    let mut words = Wide::splat(0);
    for (word, value) in words.0.iter_mut().zip(values) {
        *word = value as u32;
    }
    [host.pin(words); 2]
}

impl Core for Convoy<'_, '_> {
    type Word = Wide;
    type Fpu = Batch;

    #[inline(always)]
    fn tile(&self) -> &Tile {
        self.tile
    }

    #[inline(always)]
    fn get(&self, row: Row) -> Wide {
        self.crew.host.pin(self.tile.processor.rows.get(row))
    }

    #[inline(always)]
    fn set(&mut self, row: Row, value: Wide) {
        let rows = &mut self.tile.processor.rows;
        if self.crew.is_whole {
            rows.set(row, self.crew.host.pin(value));
        } else {
            rows.set(row, self.crew.host.blend(self.crew.idle, rows.get(row), value));
        }
    }

    #[inline(always)]
    fn decode_weights(&mut self, format: Format, plan: SetPlan) {
        self.tile.decode_weights(format, plan);
    }

    #[inline(always)]
    fn any(&self, word: Wide) -> bool {
        self.crew.host.escapes(word, self.crew.idle)
    }

    /// A block holds only the registers that this knows.
    #[inline(always)]
    fn control_register(&mut self, index: u16) -> Wide {
        match row_of(index) {
            Some(row) => self.get(row),
            None if index == csr::WSR => Wide([0, 1, 2, 3, 4, 5, 6, 7]),
            None => Wide(self.crew.now),
        }
    }

    #[inline(always)]
    fn clear_accumulators(&mut self, mask: Wide) {
        let kept = self.crew.host.pin(mask.zip(self.crew.idle, |mask, idle| !mask | idle));
        let rows = &mut self.tile.processor.rows;
        for row in (0..ACCUMULATORS).map(Row::accumulator) {
            rows.set(row, rows.get(row).zip(kept, |bits, kept| bits & kept));
        }
    }

    #[inline(always)]
    fn load<const W: usize>(&mut self, request: AccessRequest<Wide>) -> Completion<[Wide; W]> {
        let (offsets, mut loaded) = (self.admit(request)?, [Wide::splat(0); W]);
        if request.discarded {
            return Ok(loaded);
        }
        let (memory, marks) = (&*self.tile.memory.bytes, &mut *self.crew.journal.marks);
        let (bytes, mut values) = (request.bytes.min(8) as usize, [[0; WORKERS]; 2]);
        for lane in 0..WORKERS {
            let offset = offsets.index(lane);
            for (number, values) in values[..W.div_ceil(2)].iter_mut().enumerate() {
                values[lane] = load(memory, offset + 8 * number, bytes);
            }
            mark::<W>(marks, offset, lane, Direction::Load);
        }
        for (words, values) in loaded.chunks_mut(2).zip(values) {
            words.copy_from_slice(&words_of(self.crew.host, values, bytes)[..words.len()]);
        }
        self.note::<W>(offsets, None);
        Ok(loaded)
    }

    #[inline(always)]
    fn store<const W: usize>(&mut self, address: Wide, value: [Wide; W]) -> Completion {
        let (offsets, host) =
            (self.admit(AccessRequest::new(address, 4 * W as u32))?, self.crew.host);
        let Journal { marks, undo, .. } = self.crew.journal;
        let (memory, marks) = (&mut *self.tile.memory.bytes, &mut **marks);
        let replaced = undo.next::<W>().ok_or(Halt::Fault)?;
        for (word, replaced) in (0..).zip(&mut *replaced) {
            let offsets = host.pin(offsets.0.map(|offset| offset + 4 * word));
            replaced.offsets.copy_from_slice(&offsets.0[..WORKERS]);
        }
        let pairs = if W == 2 { host.join([value[0], value[W - 1]]) } else { [0; _] };
        for (lane, pair) in pairs.into_iter().enumerate() {
            let new = if W == 2 { pair } else { value[0].0[lane].into() };
            let old = replace(memory, offsets.index(lane), 4 * W, new);
            for (word, replaced) in replaced.iter_mut().enumerate() {
                replaced.words[lane] = (old >> (32 * word)) as u32;
            }
            mark::<W>(marks, offsets.index(lane), lane, Direction::Store);
        }
        self.note::<W>(offsets, Some(value));
        Ok(())
    }

    #[inline(always)]
    fn require_apart(&mut self, first: Wide, second: Wide) -> Completion {
        self.require_none(
            first.zip(second, |x, y| u32::from(memory::share_an_element(x, y)).wrapping_neg()),
        )
    }

    #[inline(always)]
    fn next_pc(&self) -> u32 {
        self.crew.next_pc
    }

    #[inline(always)]
    fn branch(&mut self, taken: Wide, target: Wide) -> Completion {
        (self.crew.taken, self.crew.target) =
            (self.crew.host.pin(taken), self.crew.host.pin(target));
        self.require_none(target.mask(|target| !is_code_address(target)))
    }

    #[inline(always)]
    fn finish_early(&mut self, mask: Wide) {
        let mask = self.crew.host.pin(mask).zip(self.crew.idle, |mask, idle| mask & !idle);
        self.crew.rounds_saved = self.crew.rounds_saved.zip(mask, u32::wrapping_sub);
    }

    #[inline(always)]
    fn assume_if(&mut self, word: Wide, caveats: Caveats) {
        if self.any(word) {
            self.tile.processor.caveats |= caveats;
        }
    }

    #[inline(always)]
    fn fpu(&mut self) -> Batch {
        Batch::new(self.crew.host)
    }

    #[inline(always)]
    fn rounding_fpu(&mut self) -> Batch {
        if !self.draws {
            debug_assert!(!self.rounds_stochastically(), "the table must say that it rounds");
            return self.fpu();
        }
        let control = self.get(Row::FP_CTL).map(|control| control & STOCHASTIC_ROUNDING);
        let (_, draws) = Generator::draw_each(self.read(GENERATOR));
        self.fpu().with_draws(control.mask(|control| control != 0), draws)
    }

    #[inline(always)]
    fn settle(&mut self, batch: Batch) -> Completion {
        let special = batch.special_lanes();
        if self.any(special) {
            std::hint::cold_path();
            self.crew.special = special;
            return Err(Halt::OneByOne);
        }
        // Only now is it known that these members will not draw again, one by one.
        if let Some(lanes) = batch.stochastic_lanes() {
            let before = self.read(GENERATOR);
            let (mut after, _) = Generator::draw_each(before);
            for (after, before) in after.iter_mut().zip(before) {
                *after = self.crew.host.blend(lanes, *after, before);
            }
            self.write(GENERATOR, after)?;
        }
        Ok(())
    }

    #[inline(always)]
    fn solo(&mut self) -> Completion<Solo<'_>> {
        self.crew.special = Wide::splat(u32::MAX);
        Err(Halt::OneByOne)
    }

    #[inline(always)]
    fn fault(&mut self, _: Cause) -> Halt {
        Halt::Fault
    }
}
