//! Integer arithmetic, bit operations and shuffles.

use ipusim_float::Word;
use ipusim_isa::Operation;

use crate::{
    core::{Completion, Core},
    operand::{Readable, Reg},
};

/// Instructions that compute each word of `dst` from the same word of their sources.
macro_rules! wordwise {
    ($($name:ident($x:ident $(, $y:ident)?) = $result:expr;)+) => {$(
        wordwise!(@one $name($x $(, $y)?) = $result);
    )+};
    (@one $name:ident($x:ident) = $result:expr) => {
        #[inline(always)]
        pub fn $name<const W: usize>(cx: &mut impl Core, dst: Reg<W>, x: impl Readable<W>) -> Completion {
            let x = cx.read(x);
            cx.write(dst, words!(W, |word| x[word].map(|$x| $result)))
        }
    };
    (@one $name:ident($x:ident, $y:ident) = $result:expr) => {
        #[inline(always)]
        pub fn $name<const W: usize>(
            cx: &mut impl Core,
            dst: Reg<W>,
            x: impl Readable<W>,
            y: impl Readable<W>,
        ) -> Completion {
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

    roll8r(x, y) = pick(x, y, const { bytes_of(Operation::Roll8r) });
    roll16(x, y) = pick(x, y, const { bytes_of(Operation::Roll16) });
    roll8l(x, y) = pick(x, y, const { bytes_of(Operation::Roll8l) });
    sort4x16lo(x, y) = pick(x, y, const { bytes_of(Operation::Sort4x16lo) });
    sort4x16hi(x, y) = pick(x, y, const { bytes_of(Operation::Sort4x16hi) });
    sort8x8lo(x, y) = pick(x, y, const { bytes_of(Operation::Sort8x8lo) });
    sort8x8hi(x, y) = pick(x, y, const { bytes_of(Operation::Sort8x8hi) });
    shuf8x8lo(x, y) = pick(x, y, const { bytes_of(Operation::Shuf8x8lo) });
    shuf8x8hi(x, y) = pick(x, y, const { bytes_of(Operation::Shuf8x8hi) });
    sort8(x) = pick(x, 0, const { bytes_of(Operation::Sort8) });
    swap8(x) = pick(x, 0, const { bytes_of(Operation::Swap8) });
}

pub use self::{
    and as and64, andc as andc64, copy as atom, copy as setzi, not as not64, or as or64,
};

const fn bytes_of(shuffle: Operation) -> [u8; 4] {
    shuffle.attributes().picks_bytes.unwrap()
}

/// `x` holds bytes 0 to 3 and `y` bytes 4 to 7.
#[inline(always)]
fn pick(x: u32, y: u32, bytes: [u8; 4]) -> u32 {
    let byte = |number: u8| (if number < 4 { x } else { y }) >> (8 * (number % 4)) & 0xff;
    byte(bytes[0]) | byte(bytes[1]) << 8 | byte(bytes[2]) << 16 | byte(bytes[3]) << 24
}

#[inline(always)]
pub fn movz(cx: &mut impl Core, dst: Reg, condition: Reg, x: Reg) -> Completion {
    let moves = cx.word(condition).mask(|condition| condition != 0);
    cx.write(dst, [moves.select(cx.word(x), cx.word(dst))])
}

macro_rules! register_shuffles {
    ($($name:ident = $operation:ident;)+) => {$(
        #[inline(always)]
        pub fn $name(cx: &mut impl Core, dst: Reg<2>, x: Reg<2>, y: Reg<2>) -> Completion {
            const PICKS: [usize; 2] = Operation::$operation.attributes().picks_registers.unwrap();
            cx.write(dst, [cx.read(x)[PICKS[0]], cx.read(y)[PICKS[1]]])
        }
    )+};
}

register_shuffles! {
    roll32 = Roll32;
    sort4x32lo = Sort4x32lo;
    sort4x32hi = Sort4x32hi;
}
