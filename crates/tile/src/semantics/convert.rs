//! Conversions between float formats, and to and from integers.

use ipusim_float::{Arithmetic, Format, Unary, Word, join_halves};

use crate::{
    core::{Completion, Core},
    operand::{Immediate, Reg},
    rows::Row,
};

#[inline(always)]
pub fn f16tof32(cx: &mut impl Core, dst: Reg, x: Reg) -> Completion {
    let mut fpu = cx.fpu();
    let [single, _] = fpu.widen(cx.word(x).map(|x| x & 0xffff));
    cx.settle(fpu)?;
    cx.write(dst, [single])
}

#[inline(always)]
pub fn f16v2tof32(cx: &mut impl Core, dst: Reg<2>, x: Reg) -> Completion {
    let mut fpu = cx.fpu();
    let singles = fpu.widen(cx.word(x));
    cx.settle(fpu)?;
    cx.write(dst, singles)
}

#[inline(always)]
pub fn f32tof16(cx: &mut impl Core, dst: Reg, x: Reg) -> Completion {
    let mut fpu = cx.rounding_fpu();
    let single = fpu.passing_single(cx.word(x));
    let half = fpu.narrow([single, Word::splat(0)], 0);
    cx.settle(fpu)?;
    cx.write(dst, [half.map(super::load_store::in_both_lanes)])
}

#[inline(always)]
pub fn f32v2tof16<const W: usize, const X: usize>(
    cx: &mut impl Core,
    dst: Reg<W>,
    x: Reg<X>,
) -> Completion {
    let (x, mut fpu) = (cx.read(x), cx.rounding_fpu());
    let halves = words!(W, |word| {
        let singles = [fpu.passing_single(x[2 * word]), fpu.passing_single(x[2 * word + 1])];
        fpu.narrow(singles, word)
    });
    cx.settle(fpu)?;
    cx.write(dst, halves)
}

pub use f32v2tof16 as f32v4tof16;

/// The signed exponent in `$FP_SCL`.
#[inline(always)]
pub(super) fn scale_exponent<C: Core>(cx: &C) -> C::Word {
    cx.get(Row::FP_SCL).map(|register| ((register << 26) as i32 >> 26) as u32)
}

/// The format of 8-bit floats in registers, in bit 0.
#[inline(always)]
pub(super) fn quarter_format<C: Core>(cx: &C) -> C::Word {
    cx.get(Row::FP_NFMT).map(|formats| formats >> 1)
}

/// Converts each word of halves into the low 16 bits of a word.
#[inline(always)]
fn to_quarters<C: Core, const W: usize>(cx: &mut C, x: Reg<W>) -> Completion<[C::Word; W]> {
    let (format, scale) = (quarter_format(cx), scale_exponent(cx));
    let (x, mut fpu) = (cx.read(x), cx.rounding_fpu());
    let pairs = words!(W, |word| {
        let halves = fpu.halves(x[word]);
        fpu.narrow_to_quarters(halves, format, scale, word)
    });
    cx.settle(fpu)?;
    Ok(pairs)
}

#[inline(always)]
pub fn f16v2tof8(cx: &mut impl Core, dst: Reg, x: Reg) -> Completion {
    let [pair] = to_quarters(cx, x)?;
    cx.write(dst, [pair.map(super::load_store::in_both_lanes)])
}

#[inline(always)]
pub fn f16v8tof8(cx: &mut impl Core, dst: Reg<2>, x: Reg<4>) -> Completion {
    let pairs = to_quarters(cx, x)?;
    let join = |low, high| join_halves([low, high]);
    cx.write(dst, [pairs[0].zip(pairs[1], join), pairs[2].zip(pairs[3], join)])
}

#[inline(always)]
pub fn f8v2tof16<const W: usize>(cx: &mut impl Core, dst: Reg<W>, x: Reg) -> Completion {
    let (format, scale) = (quarter_format(cx), scale_exponent(cx));
    let (x, mut fpu) = (cx.word(x), cx.fpu());
    let halves =
        words!(W, |word| fpu.quarters_to_halves(x.map(|x| x >> (16 * word)), format, scale));
    cx.settle(fpu)?;
    cx.write(dst, halves)
}

pub use f8v2tof16 as f8v4tof16;

#[inline(always)]
pub(super) fn unary(cx: &mut impl Core, unary: Unary, dst: Reg, x: Reg) -> Completion {
    let mut fpu = cx.fpu();
    let x = fpu.single(cx.word(x));
    let result = fpu.unary(unary, x);
    cx.settle(fpu)?;
    cx.write(dst, [result])
}

#[inline(always)]
pub fn f32toi32(cx: &mut impl Core, dst: Reg, x: Reg) -> Completion {
    unary(cx, Unary::ToSigned, dst, x)
}

#[inline(always)]
pub fn f32toui32(cx: &mut impl Core, dst: Reg, x: Reg) -> Completion {
    unary(cx, Unary::ToUnsigned, dst, x)
}

#[inline(always)]
pub fn f32int(cx: &mut impl Core, dst: Reg, x: Reg, Immediate(mode): Immediate) -> Completion {
    unary(cx, Unary::ToWhole(mode), dst, x)
}

#[inline(always)]
pub fn f32fromi32(cx: &mut impl Core, dst: Reg, x: Reg) -> Completion {
    cx.write(dst, [cx.word(x).map(|x| (x as i32 as f32).to_bits())])
}

#[inline(always)]
pub fn f32fromui32(cx: &mut impl Core, dst: Reg, x: Reg) -> Completion {
    cx.write(dst, [cx.word(x).map(|x| (x as f32).to_bits())])
}

#[inline(always)]
pub fn f32sufromui<const W: usize>(cx: &mut impl Core, dst: Reg<W>, x: Reg<W>) -> Completion {
    let x = cx.read(x);
    cx.write(dst, words!(W, |word| x[word].map(|x| Format::F32.symmetric_uniform(x))))
}

#[inline(always)]
pub fn f16v2sufromui<const W: usize>(cx: &mut impl Core, dst: Reg<W>, x: Reg<W>) -> Completion {
    let (x, mut fpu) = (cx.read(x), cx.fpu());
    let halves = words!(W, |word| {
        let low = x[word].map(|x| Format::F16.symmetric_uniform(x & 0xffff));
        fpu.narrow([low, x[word].map(|x| Format::F16.symmetric_uniform(x >> 16))], word)
    });
    cx.settle(fpu)?;
    cx.write(dst, halves)
}

pub use self::{f16v2sufromui as f16v4sufromui, f32sufromui as f32v2sufromui};
