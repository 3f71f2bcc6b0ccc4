//! Integer arithmetic, bit operations and shuffles.

use ipusim_float::Word;

use crate::{
    core::{Core, Step},
    operand::{Reg, Source},
};

/// Instructions that compute each word of `dst` from the same word of their sources.
macro_rules! wordwise {
    ($($name:ident($x:ident $(, $y:ident)?) = $result:expr;)+) => {$(
        wordwise!(@one $name($x $(, $y)?) = $result);
    )+};
    (@one $name:ident($x:ident) = $result:expr) => {
        #[inline(always)]
        pub fn $name<const W: usize>(cx: &mut impl Core, dst: Reg<W>, x: impl Source<W>) -> Step {
            let x = cx.read(x);
            cx.write(dst, words!(W, |word| x[word].map(|$x| $result)))
        }
    };
    (@one $name:ident($x:ident, $y:ident) = $result:expr) => {
        #[inline(always)]
        pub fn $name<const W: usize>(
            cx: &mut impl Core,
            dst: Reg<W>,
            x: impl Source<W>,
            y: impl Source<W>,
        ) -> Step {
            let (x, y) = (cx.read(x), cx.read(y));
            cx.write(dst, words!(W, |word| x[word].zip(y[word], |$x, $y| $result)))
        }
    };
}

wordwise! {
    abs(x) = (x as i32).checked_abs().unwrap_or(0) as u32;
    add(x, y) = x.wrapping_add(y);
    sub(x, y) = x.wrapping_sub(y);
    mul(x, y) = x.wrapping_mul(y);
    max(x, y) = (x as i32).max(y as i32) as u32;
    min(x, y) = (x as i32).min(y as i32) as u32;
    cmpeq(x, y) = (x == y).into();
    cmpne(x, y) = (x != y).into();
    cmpslt(x, y) = ((x as i32) < y as i32).into();
    cmpult(x, y) = (x < y).into();
    shl(x, y) = x.wrapping_shl(y);
    shr(x, y) = x.wrapping_shr(y);
    shrs(x, y) = (x as i32).wrapping_shr(y) as u32;

    and(x, y) = x & y;
    andc(x, y) = x & !y;
    or(x, y) = x | y;
    xor(x, y) = x ^ y;
    xnor(x, y) = !(x ^ y);
    not(x) = !x;
    copy(x) = x;
    clz(x) = x.leading_zeros();
    cms(x) = x.leading_zeros().max(x.leading_ones()) - 1;
    popc(x) = x.count_ones();
    bitrev8(x) = x.reverse_bits().swap_bytes();

    roll8r(x, y) = pick(x, y, [1, 2, 3, 4]);
    roll16(x, y) = pick(x, y, [2, 3, 4, 5]);
    roll8l(x, y) = pick(x, y, [3, 4, 5, 6]);
    sort4x16lo(x, y) = pick(x, y, [0, 1, 4, 5]);
    sort4x16hi(x, y) = pick(x, y, [2, 3, 6, 7]);
    sort8x8lo(x, y) = pick(x, y, [0, 2, 4, 6]);
    sort8x8hi(x, y) = pick(x, y, [1, 3, 5, 7]);
    shuf8x8lo(x, y) = pick(x, y, [0, 4, 1, 5]);
    shuf8x8hi(x, y) = pick(x, y, [2, 6, 3, 7]);
    sort8(x) = pick(x, 0, [0, 2, 1, 3]);
    swap8(x) = pick(x, 0, [1, 0, 3, 2]);
}

pub use self::{
    and as and64, andc as andc64, copy as atom, copy as setzi, not as not64, or as or64,
};

/// `x` holds bytes 0 to 3 and `y` bytes 4 to 7.
#[inline(always)]
fn pick(x: u32, y: u32, bytes: [u32; 4]) -> u32 {
    let byte = |number: u32| (if number < 4 { x } else { y }) >> (8 * (number % 4)) & 0xff;
    byte(bytes[0]) | byte(bytes[1]) << 8 | byte(bytes[2]) << 16 | byte(bytes[3]) << 24
}

#[inline(always)]
pub fn movz(cx: &mut impl Core, dst: Reg, condition: Reg, x: Reg) -> Step {
    let moves = cx.word(condition).mask(|condition| condition != 0);
    cx.write(dst, [moves.select(cx.word(x), cx.word(dst))])
}

#[inline(always)]
pub fn roll32(cx: &mut impl Core, dst: Reg<2>, x: Reg<2>, y: Reg<2>) -> Step {
    cx.write(dst, [cx.read(x)[1], cx.read(y)[0]])
}

#[inline(always)]
pub fn sort4x32lo(cx: &mut impl Core, dst: Reg<2>, x: Reg<2>, y: Reg<2>) -> Step {
    cx.write(dst, [cx.read(x)[0], cx.read(y)[0]])
}

#[inline(always)]
pub fn sort4x32hi(cx: &mut impl Core, dst: Reg<2>, x: Reg<2>, y: Reg<2>) -> Step {
    cx.write(dst, [cx.read(x)[1], cx.read(y)[1]])
}
