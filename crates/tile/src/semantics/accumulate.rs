//! Instructions that use a worker's accumulators, other than AMP and SLIC.

use ipusim_float::{Arithmetic, Word, join_halves};
use ipusim_isa::Caveats;

use super::arithmetic::magnitude;
use crate::{
    core::{Completion, Core},
    operand::{Immediate, Reg},
    rows::Row,
};

#[inline(always)]
pub(super) fn accumulator<C: Core>(cx: &C, number: usize) -> C::Word {
    cx.get(Row::accumulator(number))
}

/// Ends an instruction by replacing accumulators 0, 2, 4 and so on.
#[inline(always)]
fn finish<C: Core, const N: usize>(cx: &mut C, fpu: C::Fpu, values: [C::Word; N]) -> Completion {
    cx.settle(fpu)?;
    for (lane, value) in values.into_iter().enumerate() {
        cx.set(Row::accumulator(2 * lane), value);
    }
    Ok(())
}

/// Ends an instruction by adding to accumulators 0, 2, 4 and so on.
#[inline(always)]
fn add_to_even<C: Core, const N: usize>(
    cx: &mut C,
    mut fpu: C::Fpu,
    terms: [C::Word; N],
) -> Completion {
    let sums = words!(N, |lane| fpu.accumulate(accumulator(cx, 2 * lane), terms[lane]));
    finish(cx, fpu, sums)
}

/// The `N` operands in `words`, which hold halves if there are twice as many, or else singles.
#[inline(always)]
pub(super) fn operands<W: Word, const N: usize, const X: usize>(
    fpu: &mut impl Arithmetic<W>,
    words: [W; X],
) -> [W; N] {
    if N == X {
        return words!(N, |lane| fpu.single(words[lane]));
    }
    let pairs = array_of!(X, [W::splat(0); 2], |word| fpu.halves(words[word]));
    words!(N, |lane| pairs[lane / 2][lane % 2])
}

/// Accumulator `first` and the one two above it, as singles.
#[inline(always)]
pub(super) fn read_singles<C: Core>(cx: &C, fpu: &mut C::Fpu, first: usize) -> [C::Word; 2] {
    [fpu.read_out(accumulator(cx, first)), fpu.read_out(accumulator(cx, first + 2))]
}

/// The same two accumulators as halves, for word `position` of the result.
#[inline(always)]
pub(super) fn read_halves<C: Core>(
    cx: &C,
    fpu: &mut C::Fpu,
    first: usize,
    position: usize,
) -> C::Word {
    fpu.read_out_halves([accumulator(cx, first), accumulator(cx, first + 2)], position)
}

macro_rules! reductions {
    ($(|$fpu:ident, $total:ident, $x:ident| $sum:expr => $($name:ident: $lanes:literal in $width:literal),+;)+) => {$($(
        #[inline(always)]
        pub fn $name(cx: &mut impl Core, x: Reg<$width>) -> Completion {
            let mut $fpu = cx.fpu();
            let lanes: [_; $lanes] = operands(&mut $fpu, cx.read(x));
            let sums = words!($lanes, |lane| {
                let ($total, $x) = (accumulator(cx, 2 * lane), lanes[lane]);
                $sum
            });
            finish(cx, $fpu, sums)
        }
    )+)+};
}

reductions! {
    |fpu, total, x| fpu.accumulate(total, x)
        => f16v4acc: 4 in 2, f16v8acc: 8 in 4, f32v4acc: 4 in 4;
    |fpu, total, x| fpu.accumulate(magnitude(total), magnitude(x))
        => f16v4absacc: 4 in 2, f16v8absacc: 8 in 4, f32v4absacc: 4 in 4;
    |fpu, total, x| { let square = fpu.product(x, x); fpu.accumulate(total, square) }
        => f16v8sqacc: 8 in 4, f32v4sqacc: 4 in 4;
}

#[inline(always)]
pub fn f32mac<const W: usize>(cx: &mut impl Core, x: Reg<W>, y: Reg<W>) -> Completion {
    let mut fpu = cx.fpu();
    let (x, y): ([_; W], [_; W]) = (operands(&mut fpu, cx.read(x)), operands(&mut fpu, cx.read(y)));
    let products = words!(W, |lane| fpu.product(x[lane], y[lane]));
    add_to_even(cx, fpu, products)
}

#[inline(always)]
pub fn f32v2aop(cx: &mut impl Core, x: Reg<2>, y: Reg<2>, _: Immediate) -> Completion {
    let mut fpu = cx.fpu();
    let (x, y): ([_; 2], [_; 2]) = (operands(&mut fpu, cx.read(x)), operands(&mut fpu, cx.read(y)));
    let products = words!(4, |lane| fpu.product(x[lane % 2], y[lane / 2]));
    add_to_even(cx, fpu, products)
}

#[inline(always)]
pub fn f16v2cmac<const W: usize>(cx: &mut impl Core, x: Reg<W>, y: Reg<W>) -> Completion {
    let (x, y, mut fpu) = (cx.read(x), cx.read(y), cx.fpu());
    let dots = words!(W, |word| {
        let (x, y) = (fpu.halves(x[word]), fpu.halves(y[word]));
        fpu.dot_of_two(x, y)
    });
    add_to_even(cx, fpu, dots)
}

pub use self::{f16v2cmac as f16v4cmac, f32mac as f32v2mac};

#[inline(always)]
pub fn f32v2axpy(cx: &mut impl Core, dst: Reg<2>, x: Reg<2>, y: Reg<2>) -> Completion {
    let mut fpu = cx.fpu();
    let previous = read_singles(cx, &mut fpu, 0);
    let scale = fpu.single(cx.get(Row::TAS));
    let (x, y): ([_; 2], [_; 2]) = (operands(&mut fpu, cx.read(x)), operands(&mut fpu, cx.read(y)));
    let results = words!(2, |lane| {
        let product = fpu.product(scale, x[lane]);
        fpu.accumulate(y[lane], product)
    });
    finish(cx, fpu, results)?;
    cx.write(dst, previous)
}

#[inline(always)]
pub fn f16v4mix(cx: &mut impl Core, dst: Reg<2>, x: Reg<2>, y: Reg<2>) -> Completion {
    let mut fpu = cx.rounding_fpu();
    let previous = words!(2, |word| read_halves(cx, &mut fpu, 4 * word, word));
    let scales = fpu.halves(cx.get(Row::TAS));
    let (x, y): ([_; 4], [_; 4]) = (operands(&mut fpu, cx.read(x)), operands(&mut fpu, cx.read(y)));
    let results = words!(4, |lane| fpu.dot_of_two(scales, [x[lane], y[lane]]));
    finish(cx, fpu, results)?;
    cx.write(dst, previous)
}

#[inline(always)]
pub fn f16v4gacc(cx: &mut impl Core, dst: Reg<2>) -> Completion {
    let mut fpu = cx.rounding_fpu();
    let halves = words!(2, |word| read_halves(cx, &mut fpu, 4 * word, word));
    cx.settle(fpu)?;
    cx.write(dst, halves)
}

/// The first accumulator of the two chains that a `gina` selects.
#[inline(always)]
fn chain_head(Immediate(select): Immediate) -> usize {
    (16 * (select >> 1 & 1) + (select & 1)) as usize
}

#[inline(always)]
fn shift_chains<C: Core>(
    cx: &mut C,
    fpu: C::Fpu,
    head: usize,
    incoming: [C::Word; 2],
) -> Completion {
    cx.settle(fpu)?;
    cx.assume_if(Word::splat(head as u32 & 16), Caveats::GINA_SET_BIT);
    for unit in 0..8 {
        let value =
            if unit < 6 { accumulator(cx, head + 2 * unit + 4) } else { incoming[unit - 6] };
        cx.set(Row::accumulator(head + 2 * unit), value);
    }
    Ok(())
}

#[inline(always)]
pub fn f32v2gina(cx: &mut impl Core, dst: Reg<2>, x: Reg<2>, select: Immediate) -> Completion {
    let (head, mut fpu) = (chain_head(select), cx.fpu());
    let (outgoing, incoming) = (read_singles(cx, &mut fpu, head), operands(&mut fpu, cx.read(x)));
    shift_chains(cx, fpu, head, incoming)?;
    cx.write(dst, outgoing)
}

#[inline(always)]
pub fn f16v2gina(cx: &mut impl Core, dst: Reg, x: Reg, select: Immediate) -> Completion {
    let (head, mut fpu) = (chain_head(select), cx.rounding_fpu());
    let (outgoing, incoming) = (read_halves(cx, &mut fpu, head, 0), fpu.halves(cx.word(x)));
    shift_chains(cx, fpu, head, incoming)?;
    cx.write(dst, [outgoing])
}

/// Moves the first `count` odd accumulators down, each from the one `distance` above it.
#[inline(always)]
fn shift_odd(cx: &mut impl Core, count: usize, distance: usize) {
    for number in (1..2 * count).step_by(2) {
        cx.set(Row::accumulator(number), accumulator(cx, number + distance));
    }
}

#[inline(always)]
pub fn f16v4istacc(
    cx: &mut impl Core,
    dst: Reg<2>,
    x: Reg<2>,
    y: Reg<2>,
    Immediate(phase): Immediate,
) -> Completion {
    let (x, y, phase) = (cx.read(x), cx.read(y), phase as usize % 2);
    cx.write(dst, [accumulator(cx, 1), accumulator(cx, 3)])?;
    if phase == 0 {
        shift_odd(cx, 2, 4);
    }
    for lane in 0..4 {
        let shift = 16 * (lane % 2);
        let pair = x[lane / 2].zip(y[lane / 2], |x, y| join_halves([x >> shift, y >> shift]));
        cx.set(Row::accumulator(4 * lane + 2 * phase), pair);
    }
    Ok(())
}

#[inline(always)]
pub fn f16v4stacc(cx: &mut impl Core, dst: Reg<2>, Immediate(phase): Immediate) -> Completion {
    let phase = phase as usize % 2;
    cx.write(dst, [accumulator(cx, phase), accumulator(cx, phase + 2)])?;
    match phase {
        0 => shift_odd(cx, 6, 3),
        _ => shift_odd(cx, 4, 4),
    }
    Ok(())
}
