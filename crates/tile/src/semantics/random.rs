//! Instructions that draw from the worker's random generator.

use ipusim_float::{Arithmetic, Draw, Generator, Word, join_halves};

use crate::{
    core::{Completion, Core},
    operand::{GENERATOR, Reg},
};

/// Gives the [words](Draw::of_words) of a draw.
#[inline(always)]
fn draw<C: Core>(cx: &mut C) -> Completion<[C::Word; 4]> {
    let (state, draw) = Generator::draw_each(cx.read(GENERATOR));
    cx.write(GENERATOR, state)?;
    Ok(draw)
}

#[inline(always)]
pub fn urand32<const W: usize>(cx: &mut impl Core, dst: Reg<W>) -> Completion {
    let draw = draw(cx)?;
    cx.write(dst, words!(W, |word| draw[word]))
}

pub use urand32 as urand64;

#[inline(always)]
fn gaussians<C: Core>(cx: &mut C) -> Completion<[C::Word; 2]> {
    Ok(Word::each(
        draw(cx)?,
        #[inline(always)]
        |words| [Draw::of_words(words).gaussian(0), Draw::of_words(words).gaussian(1)],
    ))
}

#[inline(always)]
pub fn f16v2grand(cx: &mut impl Core, dst: Reg) -> Completion {
    // The narrowing is exact, so there is nothing to settle.
    let halves = cx.fpu().narrow(gaussians(cx)?, 0);
    cx.write(dst, [halves])
}

#[inline(always)]
pub fn f32v2grand(cx: &mut impl Core, dst: Reg<2>) -> Completion {
    let singles = gaussians(cx)?;
    cx.write(dst, singles)
}

/// `deciders` gives the 16-bit lane of the draw that decides each half of a word.
#[inline(always)]
fn mask_randomly(
    cx: &mut impl Core,
    dst: Reg<2>,
    x: Reg<2>,
    keep: Reg,
    deciders: [usize; 2],
) -> Completion {
    let (x, probability, [a, b, c, d]) = (cx.read(x), cx.word(keep), draw(cx)?);
    let masked = words!(2, |word| {
        let [mask] = Word::each(
            [probability, a, b, c, d],
            #[inline(always)]
            |[probability, draw @ ..]| {
                let keeps =
                    |lane| u32::from(Draw::of_words(draw).keeps(2 * word + lane, probability));
                [0xffff * join_halves([keeps(deciders[0]), keeps(deciders[1])])]
            },
        );
        x[word].zip(mask, |x, mask| x & mask)
    });
    cx.write(dst, masked)
}

#[inline(always)]
pub fn f16v4rmask(cx: &mut impl Core, dst: Reg<2>, x: Reg<2>, keep: Reg) -> Completion {
    mask_randomly(cx, dst, x, keep, [0, 1])
}

#[inline(always)]
pub fn f32v2rmask(cx: &mut impl Core, dst: Reg<2>, x: Reg<2>, keep: Reg) -> Completion {
    mask_randomly(cx, dst, x, keep, [0, 0])
}
