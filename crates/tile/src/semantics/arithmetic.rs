//! Floating-point arithmetic, comparisons and functions, lane by lane.

use ipusim_float::{
    Arithmetic, Extreme::*, FloatClass, Format, Function, Operator::*, Relation::*, Unary, Word,
    join_halves,
};
use ipusim_isa::Caveats;

use crate::{
    core::{Completion, Core},
    operand::{Readable, Reg},
};

const SIGN: u32 = Format::F32.sign_bit();
const HALF_SIGNS: u32 = 0x8000_8000;

#[inline(always)]
pub(super) fn magnitude<W: Word>(single: W) -> W {
    single.map(|bits| bits & !SIGN)
}

#[inline(always)]
fn half_magnitudes<W: Word>(halves: W) -> W {
    halves.map(|bits| bits & !HALF_SIGNS)
}

/// The one-word and two-word instruction for a formula over the same word of `x` and `y`.
macro_rules! wordwise {
    ($unit:ident: $($narrow:ident, $wide:ident: |$fpu:ident, $x:ident, $y:ident $(, $word:ident)?| $result:expr;)+) => {$(
        #[inline(always)]
        pub fn $narrow<const W: usize>(
            cx: &mut impl Core,
            dst: Reg<W>,
            x: impl Readable<W>,
            y: impl Readable<W>,
        ) -> Completion {
            let (x, y, mut $fpu) = (cx.read(x), cx.read(y), cx.$unit());
            let result = words!(W, |word| {
                let ($x, $y, $($word,)? ..) = (x[word], y[word], word);
                $result
            });
            cx.settle($fpu)?;
            cx.write(dst, result)
        }

        pub use $narrow as $wide;
    )+};
}

/// The four instructions, two for halves and two for singles, that apply an operator to two
/// sources. `signs` has the sign bits of a word, which those sources may first have changed.
macro_rules! arithmetic {
    ($($f16v2:ident, $f16v4:ident, $f32:ident, $f32v2:ident: |$x:ident, $y:ident, $signs:pat_param| $operator:ident($first:expr, $second:expr);)+) => {$(
        wordwise! { rounding_fpu: $f16v2, $f16v4: |fpu, $x, $y, word| {
            let $signs = HALF_SIGNS;
            fpu.apply_to_halves($operator, $first, $second, word)
        }; }
        wordwise! { fpu: $f32, $f32v2: |fpu, $x, $y| {
            let $signs = SIGN;
            let (x, y) = match $operator {
                Add => (fpu.passing_single($first), fpu.passing_single($second)),
                _ => (fpu.single($first), fpu.single($second)),
            };
            fpu.apply($operator, x, y)
        }; }
    )+};
}

arithmetic! {
    f16v2add, f16v4add, f32add, f32v2add: |x, y, _| Add(x, y);
    f16v2sub, f16v4sub, f32sub, f32v2sub: |x, y, signs| Add(x, y.map(|y| y ^ signs));
    f16v2mul, f16v4mul, f32mul, f32v2mul: |x, y, _| Multiply(x, y);
    f16v2absadd, f16v4absadd, f32absadd, f32v2absadd: |x, y, signs| Add(x.map(|x| x & !signs), y.map(|y| y & !signs));
}

wordwise! { fpu:
    f16v2max, f16v4max: |fpu, x, y| fpu.half_extreme(Greatest, x, y);
    f16v2min, f16v4min: |fpu, x, y| fpu.half_extreme(Least, x, y);
    f16v2absmax, f16v4absmax: |fpu, x, y| fpu.half_extreme(Greatest, half_magnitudes(x), half_magnitudes(y));
    f32max, f32v2max: |fpu, x, y| fpu.single_extreme(Greatest, x, y);
    f32min, f32v2min: |fpu, x, y| fpu.single_extreme(Least, x, y);
    f32absmax, f32v2absmax: |fpu, x, y| fpu.single_extreme(Greatest, magnitude(x), magnitude(y));

    f16v2cmpeq, f16v4cmpeq: |fpu, x, y| fpu.half_compare(Equal, x, y);
    f16v2cmpne, f16v4cmpne: |fpu, x, y| fpu.half_compare(NotEqual, x, y);
    f16v2cmplt, f16v4cmplt: |fpu, x, y| fpu.half_compare(Less, x, y);
    f16v2cmple, f16v4cmple: |fpu, x, y| fpu.half_compare(LessOrEqual, x, y);
    f16v2cmpgt, f16v4cmpgt: |fpu, x, y| fpu.half_compare(Greater, x, y);
    f16v2cmpge, f16v4cmpge: |fpu, x, y| fpu.half_compare(GreaterOrEqual, x, y);
    f32cmpeq, f32v2cmpeq: |fpu, x, y| fpu.single_compare(Equal, x, y);
    f32cmpne, f32v2cmpne: |fpu, x, y| fpu.single_compare(NotEqual, x, y);
    f32cmplt, f32v2cmplt: |fpu, x, y| fpu.single_compare(Less, x, y);
    f32cmple, f32v2cmple: |fpu, x, y| fpu.single_compare(LessOrEqual, x, y);
    f32cmpgt, f32v2cmpgt: |fpu, x, y| fpu.single_compare(Greater, x, y);
    f32cmpge, f32v2cmpge: |fpu, x, y| fpu.single_compare(GreaterOrEqual, x, y);
}

#[inline(always)]
pub fn f16v2maxc(cx: &mut impl Core, dst: Reg, x: Reg) -> Completion {
    let (x, mut fpu) = (cx.word(x), cx.fpu());
    let greatest = fpu.half_extreme(Greatest, x.map(|x| x & 0xffff), x.map(|x| x >> 16));
    cx.settle(fpu)?;
    cx.write(dst, [greatest])
}

#[inline(always)]
pub fn f16v4maxc(cx: &mut impl Core, dst: Reg, x: Reg<2>) -> Completion {
    let ([first, second], mut fpu) = (cx.read(x), cx.fpu());
    let lows = first.zip(second, |first, second| join_halves([first, second]));
    let highs = first.zip(second, |first, second| join_halves([first >> 16, second >> 16]));
    let greatest = fpu.half_extreme(Greatest, lows, highs);
    cx.settle(fpu)?;
    cx.write(dst, [greatest])
}

#[inline(always)]
pub fn f16v2sum<const W: usize>(cx: &mut impl Core, dst: Reg<W>, x: Reg<W>) -> Completion {
    let (x, mut fpu) = (cx.read(x), cx.fpu());
    let sums = words!(W, |word| {
        let [low, high] = fpu.halves(x[word]);
        fpu.apply(Add, low, high)
    });
    cx.settle(fpu)?;
    cx.write(dst, sums)
}

#[inline(always)]
pub fn f16v2clamp<const W: usize>(
    cx: &mut impl Core,
    dst: Reg<W>,
    x: Reg<W>,
    limits: Reg,
) -> Completion {
    let (x, limits, mut fpu) = (cx.read(x), cx.word(limits), cx.fpu());
    let clamped = words!(W, |word| fpu.half_clamp(x[word], limits));
    cx.settle(fpu)?;
    cx.write(dst, clamped)
}

#[inline(always)]
pub fn f32clamp<const W: usize>(
    cx: &mut impl Core,
    dst: Reg<W>,
    x: Reg<W>,
    limits: Reg<2>,
) -> Completion {
    let (x, limits, mut fpu) = (cx.read(x), cx.read(limits), cx.fpu());
    let clamped = words!(W, |word| fpu.single_clamp(x[word], limits));
    cx.settle(fpu)?;
    cx.write(dst, clamped)
}

fn classify<const W: usize>(cx: &mut impl Core, format: Format, dst: Reg, x: Reg<W>) -> Completion {
    let cx = &mut cx.solo()?;
    let width = format.sign_bit().trailing_zeros() as usize + 1;
    let lanes = cx.read(x).into_iter().flat_map(|word| {
        (0..32).step_by(width).map(move |shift| word >> shift & u32::MAX >> (32 - width))
    });
    let mut codes = [0; 4];
    for (code, bits) in codes.iter_mut().zip(lanes) {
        let class = FloatClass::of(format, bits);
        cx.assume_if((!class.code_is_known()).into(), Caveats::CLASS_CODES);
        *code = class as u8;
    }
    cx.write(dst, [u32::from_le_bytes(codes)])
}

pub fn f32class<const W: usize>(cx: &mut impl Core, dst: Reg, x: Reg<W>) -> Completion {
    classify(cx, Format::F32, dst, x)
}

pub fn f16v2class<const W: usize>(cx: &mut impl Core, dst: Reg, x: Reg<W>) -> Completion {
    classify(cx, Format::F16, dst, x)
}

pub fn f8v4class(cx: &mut impl Core, dst: Reg, x: Reg) -> Completion {
    let format = Format::of_format_bit(super::convert::quarter_format(&cx.solo()?));
    classify(cx, format, dst, x)
}

pub use self::{
    f16v2clamp as f16v4clamp, f16v2class as f16v4class, f16v2sum as f16v4sum,
    f32clamp as f32v2clamp, f32class as f32v2class,
};

#[inline(always)]
fn half_function(cx: &mut impl Core, function: Function, dst: Reg, x: Reg) -> Completion {
    let (x, mut fpu) = (cx.word(x), cx.fpu());
    let result = fpu.half_function(function, x);
    cx.settle(fpu)?;
    if function == Function::Exp {
        // The ISA gives only the worst case. This exception was inferred from C600 softmax timings.
        cx.finish_early(x.mask(|x| x & !HALF_SIGNS == 0));
    }
    cx.write(dst, [result])
}

#[inline(always)]
fn single_function(cx: &mut impl Core, function: Function, dst: Reg, x: Reg) -> Completion {
    super::convert::unary(cx, Unary::Function(function), dst, x)
}

macro_rules! functions {
    ($($name:ident = $evaluate:ident($function:ident);)+) => {$(
        #[inline(always)]
        pub fn $name(cx: &mut impl Core, dst: Reg, x: Reg) -> Completion {
            $evaluate(cx, Function::$function, dst, x)
        }
    )+};
}

functions! {
    f16v2exp = half_function(Exp);
    f16v2exp2 = half_function(Exp2);
    f16v2ln = half_function(Ln);
    f16v2log2 = half_function(Log2);
    f16v2tanh = half_function(Tanh);
    f16v2sigm = half_function(Sigmoid);
    f32exp = single_function(Exp);
    f32exp2 = single_function(Exp2);
    f32ln = single_function(Ln);
    f32log2 = single_function(Log2);
    f32tanh = single_function(Tanh);
    f32sigm = single_function(Sigmoid);
    f32sqrt = single_function(SquareRoot);
    f32oorx = single_function(ReciprocalRoot);
    f32oox = single_function(Reciprocal);
}

#[inline(always)]
pub fn f32div(cx: &mut impl Core, dst: Reg, x: Reg, y: Reg) -> Completion {
    let mut fpu = cx.fpu();
    let (x, y) = (fpu.single(cx.word(x)), fpu.single(cx.word(y)));
    let quotient = fpu.apply(Divide, x, y);
    // Overflow is known too late to cancel the group, so its trap follows the write.
    cx.settle_late(fpu)?;
    cx.write(dst, [quotient])
}
