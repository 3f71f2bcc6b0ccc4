//! Loads and stores with plain addresses, and the sparse dual loads.

use ipusim_float::Word;

use crate::{
    core::{AccessRequest, Completion, Core},
    operand::{Immediate, Readable, Reg},
};

/// `start + count * bytes`
#[inline(always)]
fn advanced<C: Core>(cx: &C, start: C::Word, count: impl Readable<1>, bytes: u32) -> C::Word {
    start.plus(cx.word(count).map(|count| count.wrapping_mul(bytes)))
}

#[inline(always)]
fn sum<C: Core>(cx: &C, base: Reg, delta: Reg) -> C::Word {
    cx.word(base).plus(cx.word(delta))
}

#[inline(always)]
pub(super) fn in_both_lanes(half: u32) -> u32 {
    half | half << 16
}

/// A load and its stepping twin, given the bytes that they read and how these fill a word.
macro_rules! loads {
    ($($name:ident, $stepping:ident: $bytes:literal into $width:literal, $extend:expr;)+) => {$(
        #[inline(always)]
        pub fn $name(
            cx: &mut impl Core,
            dst: Reg<$width>,
            base: Reg,
            delta: Reg,
            offset: impl Readable<1>,
        ) -> Completion {
            let address = advanced(cx, sum(cx, base, delta), offset, $bytes);
            let loaded = cx.load::<$width>(AccessRequest::new(address, $bytes).for_register(dst))?;
            cx.write(dst, words!($width, |word| loaded[word].map($extend)))
        }

        #[inline(always)]
        pub fn $stepping(
            cx: &mut impl Core,
            dst: Reg<$width>,
            base: Reg,
            delta: Reg,
            stride: impl Readable<1>,
        ) -> Completion {
            let stepped = advanced(cx, cx.word(delta), stride, $bytes);
            $name(cx, dst, base, delta, Immediate(0))?;
            cx.write(delta, [stepped])
        }
    )+};
}

loads! {
    ldz8, ldz8step: 1 into 1, |byte| byte;
    lds8, lds8step: 1 into 1, |byte| byte as i8 as u32;
    ldb8, ldb8step: 1 into 1, |byte| byte * 0x0101_0101;
    ldz16, ldz16step: 2 into 1, |half| half;
    lds16, lds16step: 2 into 1, |half| half as i16 as u32;
    ldb16, ldb16step: 2 into 1, in_both_lanes;
    ld32, ld32step: 4 into 1, |word| word;
    ld64, ld64step: 8 into 2, |word| word;
    ld128, ld128step: 16 into 4, |word| word;
}

#[inline(always)]
pub fn store<const W: usize>(
    cx: &mut impl Core,
    x: Reg<W>,
    base: Reg,
    delta: Reg,
    offset: impl Readable<1>,
) -> Completion {
    cx.store(advanced(cx, sum(cx, base, delta), offset, 4 * W as u32), cx.read(x))
}

#[inline(always)]
pub fn store_and_step<const W: usize>(
    cx: &mut impl Core,
    x: Reg<W>,
    base: Reg,
    delta: Reg,
    stride: impl Readable<1>,
) -> Completion {
    let stepped = advanced(cx, cx.word(delta), stride, 4 * W as u32);
    cx.store(sum(cx, base, delta), cx.read(x))?;
    cx.write(delta, [stepped])
}

pub use self::{
    store as st32, store as st64, store_and_step as st32step, store_and_step as st64step,
};

#[inline(always)]
pub fn stm32(cx: &mut impl Core, x: Reg, base: Reg, offset: Reg) -> Completion {
    cx.store(advanced(cx, cx.word(base), offset, 4), cx.read(x))
}

#[inline(always)]
pub fn stm32step(cx: &mut impl Core, x: Reg, base: Reg, stride: Reg) -> Completion {
    cx.store(cx.word(base), cx.read(x))?;
    cx.write(base, [advanced(cx, cx.word(base), stride, 4)])
}

/// Two loads of one instruction.
#[inline(always)]
pub(super) fn load_two<C: Core, const FIRST: usize, const SECOND: usize>(
    cx: &mut C,
    first: AccessRequest<C::Word>,
    second: AccessRequest<C::Word>,
) -> Completion<Both<C::Word, FIRST, SECOND>> {
    let loaded = (cx.load(first)?, cx.load(second)?);
    cx.require_apart(first.address, second.address)?;
    Ok(loaded)
}

type Both<W, const FIRST: usize, const SECOND: usize> = ([W; FIRST], [W; SECOND]);

/// `base` plus the half of `delta` that starts at bit `shift`.
#[inline(always)]
fn plus_half<C: Core>(cx: &C, base: Reg, delta: Reg, shift: u32) -> C::Word {
    cx.word(base).plus(cx.word(delta).map(|delta| delta >> shift & 0xffff))
}

/// Loads an element through one half of `delta`, and the next delta from `next`.
macro_rules! sparse_loads {
    ($($name:ident: $bytes:literal into $width:literal, $extend:expr, half at $shift:literal, next $next_bytes:literal;)+) => {$(
        #[inline(always)]
        pub fn $name(cx: &mut impl Core, dst: Reg<$width>, next: Reg, base: Reg, delta: Reg) -> Completion {
            let element = AccessRequest::new(plus_half(cx, base, delta, $shift), $bytes);
            let pointer = AccessRequest::new(cx.word(next), $next_bytes);
            let (loaded, new_delta) = load_two::<_, $width, 1>(cx, element, pointer)?;
            cx.write(next, [pointer.address.plus(Word::splat($next_bytes))])?;
            cx.write(delta, new_delta)?;
            cx.write(dst, words!($width, |word| loaded[word].map($extend)))
        }
    )+};
}

sparse_loads! {
    ldd16b16: 2 into 1, in_both_lanes, half at 0, next 2;
    ldd16a32: 4 into 1, |word| word, half at 0, next 2;
    ldd16a64: 8 into 2, |word| word, half at 0, next 2;
    ldd16v2a32: 4 into 1, |word| word, half at 16, next 4;
}

#[inline(always)]
pub fn ld64a32(cx: &mut impl Core, dst: Reg<4>, next: Reg, base: Reg, delta: Reg) -> Completion {
    let sparse = AccessRequest::new(plus_half(cx, base, delta, 0), 4);
    let dense = AccessRequest::new(cx.word(next), 8);
    let ([single], [low, high]) = load_two(cx, sparse, dense)?;
    cx.write(next, [dense.address.plus(Word::splat(8))])?;
    cx.write(Reg { write: dst.write.plus(1), read: dst.read.plus(1) }, [single, low, high])
}

#[inline(always)]
pub fn ldb16b16(cx: &mut impl Core, dst: Reg<2>, base: Reg, delta: Reg, steps: Reg) -> Completion {
    let high = AccessRequest::new(plus_half(cx, base, delta, 16), 2);
    let low = AccessRequest::new(plus_half(cx, base, delta, 0), 2);
    let ([first], [second]) = load_two(cx, high, low)?;
    let stepped = cx.word(delta).zip(cx.word(steps), |delta, steps| {
        delta.wrapping_add(2 << 16) & 0xffff_0000
            | delta.wrapping_add(2 * (steps % 16 + 1)) & 0xffff
    });
    cx.write(steps, [cx.word(steps).map(|steps| steps >> 4)])?;
    cx.write(delta, [stepped])?;
    cx.write(dst, [first.map(in_both_lanes), second.map(in_both_lanes)])
}
