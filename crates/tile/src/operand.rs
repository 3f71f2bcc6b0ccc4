//! Operands as instruction functions receive them, with register numbers resolved to rows.

use ipusim_float::Word;
use ipusim_isa::{Instruction, OperandKind};

use crate::{core::Core, rows::Row};

/// An instruction's operands in assembly order, each packed into a word.
pub(crate) type Operands = [u32; 5];

pub(crate) fn pack(instruction: Instruction) -> Operands {
    let mut packed = Operands::default();
    for (slot, operand) in packed.iter_mut().zip(instruction.form.operands) {
        let value = operand.extract(instruction.word);
        *slot = match operand.kind.first_register(value) {
            Some(register) => {
                let write = if register.is_writable() { Row::of(register) } else { Row::SINK };
                pack_rows(Row::of(register), write)
            }
            None if operand.kind == OperandKind::Target => value as u32 * 4,
            None => value as u32,
        };
    }
    packed
}

pub(crate) fn pack_rows(read: Row, write: Row) -> u32 {
    u32::from_le_bytes([read.0 as u8, write.0 as u8, 0, 0])
}

/// An operand that can be read as `W` words.
pub(crate) trait Readable<const W: usize>: Copy {
    fn read<C: Core>(self, cx: &C) -> [C::Word; W];
}

/// `W` neighbouring registers of either file.
#[derive(Clone, Copy)]
pub(crate) struct Reg<const W: usize = 1> {
    pub read: Row,
    pub write: Row,
}

/// The state of the random generator.
pub(crate) const GENERATOR: Reg<4> = Reg { read: Row::PRNG, write: Row::PRNG };

impl<const W: usize> From<u32> for Reg<W> {
    #[inline(always)]
    fn from(packed: u32) -> Self {
        let [read, write, ..] = packed.to_le_bytes();
        Self { read: Row(read.into()), write: Row(write.into()) }
    }
}

impl<const W: usize> Readable<W> for Reg<W> {
    #[inline(always)]
    fn read<C: Core>(self, cx: &C) -> [C::Word; W] {
        let mut words = [Word::splat(0); W];
        for (offset, word) in words.iter_mut().enumerate() {
            *word = cx.get(self.read.plus(offset));
        }
        words
    }
}

/// A constant, sign-extended if its form says so. A branch target is a byte address.
#[derive(Clone, Copy)]
pub(crate) struct Immediate(pub u32);

impl From<u32> for Immediate {
    #[inline(always)]
    fn from(packed: u32) -> Self {
        Self(packed)
    }
}

impl Readable<1> for Immediate {
    #[inline(always)]
    fn read<C: Core>(self, _: &C) -> [C::Word; 1] {
        [Word::splat(self.0)]
    }
}

/// One register in every lane: the half at bit `LOW` in the low lanes and that at `HIGH` in the high.
#[derive(Clone, Copy)]
pub(crate) struct Broadcast<const LOW: u32, const HIGH: u32>(Reg);

impl<const LOW: u32, const HIGH: u32> From<u32> for Broadcast<LOW, HIGH> {
    #[inline(always)]
    fn from(packed: u32) -> Self {
        Self(packed.into())
    }
}

impl<const LOW: u32, const HIGH: u32, const W: usize> Readable<W> for Broadcast<LOW, HIGH> {
    #[inline(always)]
    fn read<C: Core>(self, cx: &C) -> [C::Word; W] {
        [cx.word(self.0).map(|word| word >> LOW & 0xffff | word >> HIGH << 16); W]
    }
}

/// The type for each [`OperandKind`] in the instruction table.
pub(crate) mod kind {
    use super::{Broadcast, Immediate, Reg};

    pub type M = Reg<1>;
    pub type MPair = Reg<2>;
    pub type A = Reg<1>;
    pub type APair = Reg<2>;
    pub type AQuad = Reg<4>;
    pub type ALow = Broadcast<0, 0>;
    pub type AHigh = Broadcast<16, 16>;
    pub type AWord = Broadcast<0, 16>;
    pub type Unsigned = Immediate;
    pub type Signed = Immediate;
    pub type High = Immediate;
    pub type Target = Immediate;
    pub type Csr = Immediate;
}
