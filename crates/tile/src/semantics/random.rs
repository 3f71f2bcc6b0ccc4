//! Instructions that draw from the worker's random generator.

use ipusim_float::{Format, join_halves};

use crate::{
    core::{Completion, Core},
    operand::Reg,
};

pub fn urand32<const W: usize>(cx: &mut impl Core, dst: Reg<W>) -> Completion {
    let cx = &mut cx.solo()?;
    let [bits, _] = cx.draw().0;
    cx.write(dst, std::array::from_fn(|word| (bits >> (32 * word)) as u32))
}

pub use urand32 as urand64;

pub fn f16v2grand(cx: &mut impl Core, dst: Reg) -> Completion {
    let cx = &mut cx.solo()?;
    let halves = cx.draw().gaussians().map(|value| Format::F16.from_f64(value));
    cx.write(dst, [join_halves(halves)])
}

pub fn f32v2grand(cx: &mut impl Core, dst: Reg<2>) -> Completion {
    let cx = &mut cx.solo()?;
    let singles = cx.draw().gaussians().map(|value| Format::F32.from_f64(value));
    cx.write(dst, singles)
}

/// `deciders` gives the 16-bit lane of the draw that decides each half of a word.
fn mask_randomly(
    cx: &mut impl Core,
    dst: Reg<2>,
    x: Reg<2>,
    keep: Reg,
    deciders: [usize; 2],
) -> Completion {
    let cx = &mut cx.solo()?;
    let (x, probability, draw) = (cx.read(x), cx.word(keep), cx.draw());
    let mask = |lane| if draw.keeps(lane, probability) { u32::MAX } else { 0 };
    let masked =
        [0, 1].map(|word| x[word] & join_halves(deciders.map(|lane| mask(2 * word + lane))));
    cx.write(dst, masked)
}

pub fn f16v4rmask(cx: &mut impl Core, dst: Reg<2>, x: Reg<2>, keep: Reg) -> Completion {
    mask_randomly(cx, dst, x, keep, [0, 1])
}

pub fn f32v2rmask(cx: &mut impl Core, dst: Reg<2>, x: Reg<2>, keep: Reg) -> Completion {
    mask_randomly(cx, dst, x, keep, [0, 0])
}
