//! Branches, repeat loops and exits.

use ipusim_float::Word;
use ipusim_isa::memory;

use crate::{
    Cause,
    core::{Completion, Core},
    operand::{Immediate, Readable, Reg},
    rows::Row,
};

#[inline(always)]
pub fn br(cx: &mut impl Core, target: impl Readable<1>) -> Completion {
    cx.branch(Word::splat(u32::MAX), cx.word(target))
}

pub use br as bri;

/// A branch and an exit for each test of a signed register.
macro_rules! conditions {
    ($($branch:ident, $exit:ident: |$x:ident| $test:expr;)+) => {$(
        #[inline(always)]
        pub fn $branch(cx: &mut impl Core, x: Reg, target: Immediate) -> Completion {
            let holds = |$x: i32| $test;
            cx.branch(cx.word(x).mask(|x| holds(x as i32)), cx.word(target))
        }

        /// The worker always exits; the test only gives its status.
        #[inline(always)]
        pub fn $exit(cx: &mut impl Core, x: Reg) -> Completion {
            let cx = cx.solo()?;
            let $x = cx.word(x) as i32;
            cx.tile.processor.exit(cx.context, $test);
            Ok(())
        }
    )+};
}

conditions! {
    brz, exitz: |x| x == 0;
    brnz, exitnz: |x| x != 0;
    brneg, exitneg: |x| x < 0;
    brpos, exitpos: |x| x >= 0;
}

#[inline(always)]
pub fn brnzdec(cx: &mut impl Core, count: Reg, target: Immediate) -> Completion {
    brnz(cx, count, target)?;
    cx.write(count, [cx.word(count).map(|count| count.wrapping_sub(1))])
}

#[inline(always)]
pub fn call(cx: &mut impl Core, link: Reg, Immediate(target): Immediate) -> Completion {
    br(cx, Immediate(target & memory::ADDRESS_MASK))?;
    cx.write(link, [Word::splat(cx.next_pc())])
}

#[inline(always)]
pub fn rpt(cx: &mut impl Core, count: impl Readable<1>, Immediate(size): Immediate) -> Completion {
    let first = cx.next_pc();
    let end = first + 8 * (size + 1);
    if !first.is_multiple_of(8) || !memory::is_executable(end) {
        return Err(cx.fault(Cause::RepeatPlacement { first, end }));
    }
    let count = cx.word(count).map(|count| count & 0xffff);
    let skips = count.mask(|count| count == 0);
    cx.set(Row::REPEAT_COUNT, count);
    cx.set(Row::REPEAT_FIRST, skips.select(cx.get(Row::REPEAT_FIRST), Word::splat(first)));
    cx.set(Row::REPEAT_END, skips.select(cx.get(Row::REPEAT_END), Word::splat(end)));
    cx.branch(skips, Word::splat(end))
}
