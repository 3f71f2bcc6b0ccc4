//! All per-context registers, stored as one row for each register with a lane for each context, so
//! that the fast engine reads a register of every worker in one host load.

use std::ops::{Index, IndexMut};

use ipusim_float::Wide;
use ipusim_isa::{Register, WORKERS, csr};

use crate::{ACCUMULATORS, Context};

/// Where a row starts, in units of eight bytes, which the host's addressing can scale. The first 32
/// rows are the register files.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Row(pub usize);

const UNITS_IN_ROW: usize = size_of::<Wide>() / 8;

impl Row {
    pub const WORKER_BASE: Self = Self::of(Register::WORKER_BASE);
    pub const VERTEX_BASE: Self = Self::of(Register::VERTEX_BASE);
    /// Four rows that take the writes which hardware drops.
    pub const SINK: Self = Self::number(32);
    /// Two rows that keep a source of a bundle's main half from its aux half.
    pub const LATCH: Self = Self::number(36);
    pub const REPEAT_COUNT: Self = Self::number(38);
    pub const REPEAT_FIRST: Self = Self::number(39);
    pub const REPEAT_END: Self = Self::number(40);
    pub const FP_STS: Self = Self::of_upper_csr(csr::FP_STS);
    pub const FP_CTL: Self = Self::of_upper_csr(csr::FP_CTL);
    /// Four rows.
    pub const PRNG: Self = Self::of_upper_csr(csr::PRNG_0_0);
    pub const TAS: Self = Self::of_upper_csr(csr::TAS);
    pub const FP_NFMT: Self = Self::of_upper_csr(csr::FP_NFMT);
    pub const FP_SCL: Self = Self::of_upper_csr(csr::FP_SCL);

    #[inline(always)]
    const fn number(number: usize) -> Self {
        Self(0).plus(number)
    }

    pub const fn of(register: Register) -> Self {
        Self::number(register.index())
    }

    pub const fn of_upper_csr(index: u16) -> Self {
        Self::number(48 + (index - csr::UPPER) as usize)
    }

    #[inline(always)]
    pub const fn accumulator(number: usize) -> Self {
        Self::number(64 + number)
    }

    #[inline(always)]
    pub const fn plus(self, offset: usize) -> Self {
        Self(self.0 + UNITS_IN_ROW * offset)
    }

    /// The first row of the aligned pair that holds it, and its place in that pair.
    pub const fn in_pair(self) -> (Self, usize) {
        let place = self.0 / UNITS_IN_ROW % 2;
        (Self(self.0 - UNITS_IN_ROW * place), place)
    }

    #[inline(always)]
    const fn first_word(self) -> usize {
        2 * self.0
    }
}

/// A quad from any byte lies inside, so that indexing by an operand needs no check.
const WORDS: usize = Row::accumulator(ACCUMULATORS).first_word();

#[derive(Clone, Debug)]
#[repr(align(32))]
pub(crate) struct Rows([u32; WORDS]);

impl Rows {
    #[inline(always)]
    pub fn get(&self, row: Row) -> Wide {
        Wide(self.0[row.first_word()..][..8].try_into().expect("it has that length"))
    }

    /// Takes all but the workers' lanes from `other`.
    #[inline(always)]
    pub fn restore_supervisor(&mut self, other: &Self) {
        for (own, other) in self.0.as_chunks_mut::<8>().0.iter_mut().zip(other.0.as_chunks::<8>().0)
        {
            own[WORKERS..].copy_from_slice(&other[WORKERS..]);
        }
    }

    #[inline(always)]
    pub fn set(&mut self, row: Row, value: Wide) {
        self.0[row.first_word()..][..8].copy_from_slice(&value.0);
    }
}

impl Default for Rows {
    fn default() -> Self {
        Self([0; WORDS])
    }
}

/// The sink and the latch are no part of the machine.
impl PartialEq for Rows {
    fn eq(&self, other: &Self) -> bool {
        let (scratch, rest) = (Row::SINK.first_word(), Row::REPEAT_COUNT.first_word());
        self.0[..scratch] == other.0[..scratch] && self.0[rest..] == other.0[rest..]
    }
}

impl Index<(Row, Context)> for Rows {
    type Output = u32;

    #[inline(always)]
    fn index(&self, (row, context): (Row, Context)) -> &u32 {
        &self.0[row.first_word() + context.index()]
    }
}

impl IndexMut<(Row, Context)> for Rows {
    #[inline(always)]
    fn index_mut(&mut self, (row, context): (Row, Context)) -> &mut u32 {
        &mut self.0[row.first_word() + context.index()]
    }
}
