//! What an instruction may do to the tile.
//!
//! Every function in [`semantics`](crate::semantics) is written against [`Core`], so that one body
//! serves both engines: with a [`Solo`] its values are plain words, and with a convoy they hold a
//! word for each worker.

use ipusim_float::{Arithmetic, Format, Word};
use ipusim_isa::{Caveats, amp::SetPlan};

use crate::{
    Cause, Tile, WEIGHTS,
    operand::{Readable, Reg},
    rows::Row,
    solo::Solo,
};

/// `$FP_CTL.ESR`
pub(crate) const STOCHASTIC_ROUNDING: u32 = 1 << 19;
/// `$FP_CTL.NANOO`
pub(crate) const NAN_ON_OVERFLOW: u32 = 1 << 20;

/// Why an instruction did not complete.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Halt {
    /// A [`Solo`] knows the cause. A convoy does not, and hands the run to the exact engine.
    Fault,
    /// The convoy has changed nothing, and must run the instruction on a [`Solo`] for some workers.
    OneByOne,
}

pub(crate) type Completion<T = ()> = Result<T, Halt>;

/// One memory access of `bytes` bytes.
#[derive(Clone, Copy)]
pub(crate) struct AccessRequest<W> {
    pub address: W,
    pub bytes: u32,
    /// Whether the address must lie in region 1.
    pub interleaved: bool,
    /// Whether a load only moves a pointer, so that its value cannot matter.
    pub discarded: bool,
}

impl<W> AccessRequest<W> {
    #[inline(always)]
    pub fn new(address: W, bytes: u32) -> Self {
        Self { address, bytes, interleaved: bytes == 16, discarded: false }
    }

    #[inline(always)]
    pub fn for_register<const N: usize>(self, dst: Reg<N>) -> Self {
        Self { discarded: dst.write == Row::SINK, ..self }
    }
}

/// An instruction must read all of its registers before it writes any.
pub(crate) trait Core: Sized {
    type Word: Word;
    type Fpu: Arithmetic<Self::Word>;

    fn tile(&self) -> &Tile;

    fn get(&self, row: Row) -> Self::Word;

    fn set(&mut self, row: Row, value: Self::Word);

    /// Reads a control register that is known to exist.
    fn control_register(&mut self, index: u16) -> Self::Word;

    /// Zeroes all accumulators where `mask` is all ones.
    fn clear_accumulators(&mut self, mask: Self::Word);

    /// One of the 128 words of the weight registers.
    #[inline(always)]
    fn weight(&self, word: usize) -> u32 {
        self.tile().processor.weights.as_flattened()[word % (2 * WEIGHTS)]
    }

    /// Readies the tile's panel for `plan`.
    fn decode_weights(&mut self, format: Format, plan: SetPlan);

    /// Whether `word` is not zero in any of the contexts that are executing.
    fn any(&self, word: Self::Word) -> bool;

    /// Less than a word is zero-extended.
    fn load<const W: usize>(
        &mut self,
        request: AccessRequest<Self::Word>,
    ) -> Completion<[Self::Word; W]>;

    fn store<const W: usize>(&mut self, address: Self::Word, value: [Self::Word; W]) -> Completion;

    /// Faults unless two accesses of this instruction are in different memory elements.
    fn require_apart(&mut self, first: Self::Word, second: Self::Word) -> Completion;

    /// The address after this issue group. Only control instructions may ask.
    fn next_pc(&self) -> u32;

    /// Jumps where `taken` is all ones. A bad target faults even if the branch is not taken.
    fn branch(&mut self, taken: Self::Word, target: Self::Word) -> Completion;

    /// Takes a round off this instruction's latency where `mask` is all ones.
    fn finish_early(&mut self, mask: Self::Word);

    /// Records `caveats` if `word` is not zero.
    fn assume_if(&mut self, word: Self::Word, caveats: Caveats);

    /// Arithmetic that rounds to nearest.
    fn fpu(&mut self) -> Self::Fpu;

    /// Arithmetic that rounds stochastically if `$FP_CTL` says so, drawing once.
    fn rounding_fpu(&mut self) -> Self::Fpu;

    /// Raises the instruction's flags, which may trap. Nothing may be written before this.
    fn settle(&mut self, fpu: Self::Fpu) -> Completion;

    /// As [`settle`](Self::settle), but a trap on overflow lets the group retire first.
    #[inline(always)]
    fn settle_late(&mut self, fpu: Self::Fpu) -> Completion {
        self.settle(fpu)
    }

    /// For instructions that have no vector form. Nothing may be written before this.
    fn solo(&mut self) -> Completion<Solo<'_>>;

    fn fault(&mut self, cause: Cause) -> Halt;

    #[inline(always)]
    fn read<const W: usize>(&self, source: impl Readable<W>) -> [Self::Word; W] {
        source.read(self)
    }

    #[inline(always)]
    fn word(&self, source: impl Readable<1>) -> Self::Word {
        source.read(self)[0]
    }

    #[inline(always)]
    fn write<const W: usize>(&mut self, register: Reg<W>, words: [Self::Word; W]) -> Completion {
        for (offset, word) in words.into_iter().enumerate() {
            self.set(register.write.plus(offset), word);
        }
        Ok(())
    }
}
