//! One context executing one issue group, on the reference arithmetic.
//!
//! Register writes are held back until the whole group has run. That is how both halves of a
//! bundle read before either writes, and how a fault cancels the writes of both.

use arrayvec::ArrayVec;
use ipusim_float::{Draw, Flags, Format, Fpu, Generator};
use ipusim_isa::{
    Caveats,
    amp::SetPlan,
    memory::{self, BASE},
};

use crate::{
    ACCUMULATORS, Access, AddressProblem, Cause, Context, Direction, Tile,
    code::is_code_address,
    control_registers::note_if_undocumented,
    core::{AccessRequest, Completion, Core, Halt, NAN_ON_OVERFLOW, STOCHASTIC_ROUNDING},
    memory::{load, replace},
    operand::GENERATOR,
    rows::Row,
};

/// Register writes that are held back, as rows and values.
struct Writes {
    /// Room for an AMP instruction's accumulators and all that a bundle writes besides.
    entries: [(u16, u32); 64],
    count: usize,
}

impl Default for Writes {
    fn default() -> Self {
        Self { entries: [(0, 0); _], count: 0 }
    }
}

/// What a group has done so far.
#[derive(Default)]
pub(crate) struct Effects {
    writes: Writes,
    pub accesses: ArrayVec<Access, 3>,
    /// Of `accesses`, or all ones.
    pub lowest_address: u32,
    pub next_pc: u32,
    pub branch: Option<u32>,
    pub finished_early: bool,
    /// The cycles that a supervisor instruction takes, if more than one.
    pub stall: u64,
    pub cause: Option<Cause>,
}

pub(crate) struct Solo<'tile> {
    pub tile: &'tile mut Tile,
    pub context: Context,
}

impl<'tile> Solo<'tile> {
    #[inline(always)]
    pub fn begin(tile: &'tile mut Tile, context: Context) -> Self {
        let effects = &mut tile.effects;
        effects.writes.count = 0;
        (effects.accesses, effects.lowest_address) = (ArrayVec::new(), u32::MAX);
        (effects.branch, effects.finished_early, effects.stall, effects.cause) =
            (None, false, 0, None);
        Self { tile, context }
    }

    #[inline(always)]
    pub fn commit(&mut self) {
        let Tile { effects, processor, .. } = self.tile;
        for &(row, value) in &effects.writes.entries[..effects.writes.count] {
            processor.rows[(Row(row.into()), self.context)] = value;
        }
    }

    pub fn stall(&mut self, cycles: u64) {
        self.tile.effects.stall = cycles;
    }

    /// Not held back: an instruction that traps has still drawn.
    pub fn set_generator(&mut self, state: [u32; 4]) {
        for (word, value) in state.into_iter().enumerate() {
            self.tile.processor.rows[(Row::PRNG.plus(word), self.context)] = value;
        }
    }

    fn draw(&mut self) -> Draw {
        let (state, draw) = Generator::draw_each(self.read(GENERATOR));
        self.set_generator(state);
        Draw::of_words(draw)
    }

    /// Checks and records an access, and gives its offset in memory.
    #[inline(always)]
    fn admit(&mut self, direction: Direction, request: AccessRequest<u32>) -> Completion<usize> {
        let AccessRequest { address, bytes, interleaved, .. } = request;
        let problem = if !memory::contains(address) {
            AddressProblem::OutOfRange
        } else if !address.is_multiple_of(bytes) {
            AddressProblem::Misaligned
        } else if interleaved && address < memory::REGION1 {
            AddressProblem::NotInterleaved
        } else {
            self.tile.effects.lowest_address = self.tile.effects.lowest_address.min(address);
            self.tile.effects.accesses.push(Access {
                direction,
                address,
                bytes,
                overwritten: [0; 2],
            });
            return Ok((address - BASE) as usize);
        };
        Err(self.fault(Cause::Address { direction, address, bytes, problem }))
    }
}

impl Core for Solo<'_> {
    type Word = u32;
    type Fpu = Fpu;

    #[inline(always)]
    fn tile(&self) -> &Tile {
        self.tile
    }

    #[inline(always)]
    fn get(&self, row: Row) -> u32 {
        self.tile.processor.rows[(row, self.context)]
    }

    #[inline(always)]
    fn set(&mut self, row: Row, value: u32) {
        let Writes { entries, count } = &mut self.tile.effects.writes;
        entries[*count % entries.len()] = (row.0 as u16, value);
        *count += 1;
    }

    #[inline(always)]
    fn decode_weights(&mut self, format: Format, plan: SetPlan) {
        self.tile.decode_weights(format, plan);
    }

    #[inline(always)]
    fn any(&self, word: u32) -> bool {
        word != 0
    }

    fn control_register(&mut self, index: u16) -> u32 {
        note_if_undocumented(self, index);
        self.tile.read_csr(self.context, index)
    }

    /// Not held back: only an aux instruction does this, and nothing can fault after it.
    fn clear_accumulators(&mut self, mask: u32) {
        for number in 0..ACCUMULATORS {
            self.tile.processor.rows[(Row::accumulator(number), self.context)] &= !mask;
        }
    }

    #[inline(always)]
    fn load<const W: usize>(&mut self, request: AccessRequest<u32>) -> Completion<[u32; W]> {
        let offset = self.admit(Direction::Load, request)?;
        let bytes = request.bytes as usize / W;
        Ok(std::array::from_fn(|word| {
            load(&self.tile.memory.bytes, offset + 4 * word, bytes) as u32
        }))
    }

    #[inline(always)]
    fn store<const W: usize>(&mut self, address: u32, value: [u32; W]) -> Completion {
        let bytes = 4 * W as u32;
        let offset = self.admit(Direction::Store, AccessRequest::new(address, bytes))?;
        let access = self.tile.effects.accesses.last_mut().expect("it was just admitted");
        for (number, word) in value.into_iter().enumerate() {
            access.overwritten[number] =
                replace(&mut self.tile.memory.bytes, offset + 4 * number, 4, word.into()) as u32;
        }
        self.tile.memory.written.include(offset);
        self.tile.code.overwrite(address, bytes);
        Ok(())
    }

    fn require_apart(&mut self, first: u32, second: u32) -> Completion {
        if memory::share_an_element(first, second) {
            return Err(self.fault(Cause::Conflict { first, second }));
        }
        Ok(())
    }

    fn next_pc(&self) -> u32 {
        self.tile.effects.next_pc
    }

    #[inline(always)]
    fn branch(&mut self, taken: u32, target: u32) -> Completion {
        if !is_code_address(target) {
            return Err(self.fault(Cause::InvalidPc(target)));
        }
        self.tile.effects.branch = (taken != 0).then_some(target);
        Ok(())
    }

    fn finish_early(&mut self, mask: u32) {
        self.tile.effects.finished_early = mask != 0;
    }

    fn assume_if(&mut self, word: u32, caveats: Caveats) {
        if word != 0 {
            self.tile.processor.caveats |= caveats;
        }
    }

    #[inline(always)]
    fn fpu(&mut self) -> Fpu {
        Fpu { nan_on_overflow: self.get(Row::FP_CTL) & NAN_ON_OVERFLOW != 0, ..Fpu::default() }
    }

    #[inline(always)]
    fn rounding_fpu(&mut self) -> Fpu {
        let stochastic = self.get(Row::FP_CTL) & STOCHASTIC_ROUNDING != 0;
        Fpu { draw: stochastic.then(|| self.draw()), ..self.fpu() }
    }

    #[inline(always)]
    fn settle(&mut self, fpu: Fpu) -> Completion {
        if fpu.raised.is_empty() {
            return Ok(());
        }
        // Flags are sticky even when the instruction traps, so they are not held back.
        self.tile.processor.rows[(Row::FP_STS, self.context)] |= fpu.raised.bits();
        let trapped = fpu.raised & Flags::from_bits_truncate(self.get(Row::FP_CTL));
        if trapped.is_empty() { Ok(()) } else { Err(self.fault(Cause::Float(trapped))) }
    }

    fn settle_late(&mut self, fpu: Fpu) -> Completion {
        let settled = self.settle(fpu);
        if self.tile.effects.cause == Some(Cause::Float(Flags::OVERFLOW)) {
            Ok(())
        } else {
            settled
        }
    }

    #[inline(always)]
    fn solo(&mut self) -> Completion<Solo<'_>> {
        Ok(Solo { tile: self.tile, context: self.context })
    }

    #[cold]
    fn fault(&mut self, cause: Cause) -> Halt {
        self.tile.effects.cause.get_or_insert(cause);
        Halt::Fault
    }
}
