//! Conversions between float formats, and to and from integers.

use ipusim_float::{Arithmetic, Format, Fpu, Word, join_halves, split_halves};

use crate::{
    core::{Completion, Core},
    operand::{Immediate, Reg},
    rows::Row,
    solo::Solo,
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
    let single = fpu.single(cx.word(x));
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
        let singles = [fpu.single(x[2 * word]), fpu.single(x[2 * word + 1])];
        fpu.narrow(singles, word)
    });
    cx.settle(fpu)?;
    cx.write(dst, halves)
}

pub use f32v2tof16 as f32v4tof16;

/// The signed exponent in `$FP_SCL`.
#[inline(always)]
pub(super) fn scale_exponent(register: u32) -> i32 {
    (register << 26) as i32 >> 26
}

/// The format of 8-bit floats in registers, and the exponent that conversions scale by.
pub(super) fn quarter_format(cx: &Solo) -> (Format, i32) {
    (Format::of_format_bit(cx.get(Row::FP_NFMT) >> 1), scale_exponent(cx.get(Row::FP_SCL)))
}

/// Converts each word of halves into the low 16 bits of a word.
fn to_quarters<const W: usize>(cx: &mut Solo, x: Reg<W>) -> Completion<[u32; W]> {
    let ((format, scale), x, mut fpu) = (quarter_format(cx), cx.read(x), cx.rounding_fpu());
    let pairs = std::array::from_fn(|word| {
        let halves = fpu.halves(x[word]);
        let [low, high] =
            [0, 1].map(|lane| fpu.to_quarter(halves[lane], format, scale, 2 * word + lane));
        low | high << 8
    });
    cx.settle(fpu)?;
    Ok(pairs)
}

pub fn f16v2tof8(cx: &mut impl Core, dst: Reg, x: Reg) -> Completion {
    let cx = &mut cx.solo()?;
    let [pair] = to_quarters(cx, x)?;
    cx.write(dst, [join_halves([pair, pair])])
}

pub fn f16v8tof8(cx: &mut impl Core, dst: Reg<2>, x: Reg<4>) -> Completion {
    let cx = &mut cx.solo()?;
    let pairs = to_quarters(cx, x)?;
    cx.write(dst, [join_halves([pairs[0], pairs[1]]), join_halves([pairs[2], pairs[3]])])
}

pub fn f8v2tof16<const W: usize>(cx: &mut impl Core, dst: Reg<W>, x: Reg) -> Completion {
    let cx = &mut cx.solo()?;
    let ((format, scale), bytes, mut fpu) =
        (quarter_format(cx), cx.word(x).to_le_bytes(), cx.fpu());
    let halves = std::array::from_fn(|word| {
        join_halves(
            [0, 1].map(|lane| fpu.quarter_to_half(bytes[2 * word + lane].into(), format, scale)),
        )
    });
    cx.settle(fpu)?;
    cx.write(dst, halves)
}

pub use f8v2tof16 as f8v4tof16;

/// An instruction from one single to one word that only the reference performs.
pub(super) fn unary_single(
    cx: &mut impl Core,
    dst: Reg,
    x: Reg,
    f: impl Fn(&mut Fpu, u32) -> u32,
) -> Completion {
    let cx = &mut cx.solo()?;
    let mut fpu = cx.fpu();
    let x = fpu.single(cx.word(x));
    let result = f(&mut fpu, x);
    cx.settle(fpu)?;
    cx.write(dst, [result])
}

pub fn f32toi32(cx: &mut impl Core, dst: Reg, x: Reg) -> Completion {
    unary_single(cx, dst, x, Fpu::to_signed)
}

pub fn f32toui32(cx: &mut impl Core, dst: Reg, x: Reg) -> Completion {
    unary_single(cx, dst, x, Fpu::to_unsigned)
}

pub fn f32int(cx: &mut impl Core, dst: Reg, x: Reg, Immediate(mode): Immediate) -> Completion {
    unary_single(cx, dst, x, |fpu, x| fpu.to_whole(x, mode))
}

#[inline(always)]
pub fn f32fromi32(cx: &mut impl Core, dst: Reg, x: Reg) -> Completion {
    cx.write(dst, [cx.word(x).map(|x| (x as i32 as f32).to_bits())])
}

#[inline(always)]
pub fn f32fromui32(cx: &mut impl Core, dst: Reg, x: Reg) -> Completion {
    cx.write(dst, [cx.word(x).map(|x| (x as f32).to_bits())])
}

pub fn f32sufromui<const W: usize>(cx: &mut impl Core, dst: Reg<W>, x: Reg<W>) -> Completion {
    let cx = &mut cx.solo()?;
    cx.write(dst, cx.read(x).map(|x| Format::F32.symmetric_uniform(x)))
}

pub fn f16v2sufromui<const W: usize>(cx: &mut impl Core, dst: Reg<W>, x: Reg<W>) -> Completion {
    let cx = &mut cx.solo()?;
    let convert = |word| join_halves(split_halves(word).map(|x| Format::F16.symmetric_uniform(x)));
    cx.write(dst, cx.read(x).map(convert))
}

pub use self::{f16v2sufromui as f16v4sufromui, f32sufromui as f32v2sufromui};
