//! All per-context registers, stored as one row for each register with a lane for each context, so
//! that the fast engine reads a register of every worker in one host load.

use std::ops::{Index, IndexMut};

use ipusim_float::Wide;
use ipusim_isa::{Register, csr};

use crate::Context;

/// The number of a row. The first 32 are the register files.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Row(pub usize);

impl Row {
    pub const WORKER_BASE: Self = Self::of(Register::WORKER_BASE);
    pub const VERTEX_BASE: Self = Self::of(Register::VERTEX_BASE);
    /// Four rows that take the writes which hardware drops.
    pub const SINK: Self = Self(32);
    /// Two rows that keep a source of a bundle's main half from its aux half.
    pub const LATCH: Self = Self(36);
    pub const REPEAT_COUNT: Self = Self(38);
    pub const REPEAT_FIRST: Self = Self(39);
    pub const REPEAT_END: Self = Self(40);
    pub const FP_STS: Self = Self::of_upper_csr(csr::FP_STS);
    pub const FP_CTL: Self = Self::of_upper_csr(csr::FP_CTL);
    /// Four rows.
    pub const PRNG: Self = Self::of_upper_csr(csr::PRNG_0_0);
    pub const TAS: Self = Self::of_upper_csr(csr::TAS);
    pub const FP_NFMT: Self = Self::of_upper_csr(csr::FP_NFMT);
    pub const FP_SCL: Self = Self::of_upper_csr(csr::FP_SCL);

    pub const fn of(register: Register) -> Self {
        Self(register.index())
    }

    pub const fn of_upper_csr(index: u16) -> Self {
        Self(48 + (index - csr::UPPER) as usize)
    }

    #[inline(always)]
    pub const fn accumulator(number: usize) -> Self {
        Self(64).plus(number)
    }

    #[inline(always)]
    pub const fn plus(self, offset: usize) -> Self {
        Self(self.0 + offset)
    }
}

/// Enough for any byte and the rest of a quad, so that indexing by an operand needs no check.
const ROWS: usize = 256 + 3;

#[derive(Clone, Debug)]
pub(crate) struct Rows([Wide; ROWS]);

impl Default for Rows {
    fn default() -> Self {
        Self([Wide::default(); ROWS])
    }
}

/// The sink and the latch are no part of the machine.
impl PartialEq for Rows {
    fn eq(&self, other: &Self) -> bool {
        let (scratch, rest) = (Row::SINK.0, Row::REPEAT_COUNT.0);
        self.0[..scratch] == other.0[..scratch] && self.0[rest..] == other.0[rest..]
    }
}

impl Index<Row> for Rows {
    type Output = Wide;

    #[inline(always)]
    fn index(&self, row: Row) -> &Wide {
        &self.0[row.0]
    }
}

impl IndexMut<Row> for Rows {
    #[inline(always)]
    fn index_mut(&mut self, row: Row) -> &mut Wide {
        &mut self.0[row.0]
    }
}

impl Index<(Row, Context)> for Rows {
    type Output = u32;

    #[inline(always)]
    fn index(&self, (row, context): (Row, Context)) -> &u32 {
        &self[row].0[context.index()]
    }
}

impl IndexMut<(Row, Context)> for Rows {
    #[inline(always)]
    fn index_mut(&mut self, (row, context): (Row, Context)) -> &mut u32 {
        &mut self[row].0[context.index()]
    }
}
