//! AMP and SLIC: the arithmetic of the matrix units. [`SetPlan`] says where the sums go.

use ipusim_float::{Arithmetic, Format, UNITS, Word, flush};
use ipusim_isa::{
    Arch, Caveats, LaneType, Operation,
    amp::{Inflow, Matrix, Scheme, SetPlan},
};

use super::{
    accumulate::{accumulator, operands, read_halves, read_singles},
    convert::scale_exponent,
};
use crate::{
    core::{Completion, Core, STOCHASTIC_ROUNDING},
    operand::{Immediate, Reg},
    rows::Row,
};

/// Runs `$body` for each unit that takes part, with no loop, so that its number is a constant.
macro_rules! for_units {
    ($plan:ident, |$unit:ident| $body:block) => {
        for_units!($plan, $unit, $body, 0 1 2 3 4 5 6 7)
    };
    ($plan:ident, $unit:ident, $body:block, $($number:literal)+) => {$(
        let $unit: usize = $number;
        if $unit < $plan.units() $body
    )+};
}

#[inline(always)]
fn inflow<C: Core>(cx: &C, from: Inflow, partials: &[C::Word]) -> C::Word {
    match from {
        Inflow::Accumulator(number) => accumulator(cx, number),
        Inflow::Partial(column) => partials[column],
    }
}

/// The new even accumulators of one set.
#[inline(always)]
fn sums<C: Core>(
    cx: &C,
    fpu: &mut C::Fpu,
    plan: SetPlan,
    terms: &[C::Word; UNITS],
    partials: &[C::Word],
) -> [C::Word; UNITS] {
    let mut sums = [Word::splat(0); UNITS];
    for_units!(plan, |unit| {
        sums[unit] = fpu.accumulate(inflow(cx, plan.addend(unit), partials), terms[unit]);
    });
    sums
}

#[inline(always)]
fn commit<C: Core>(cx: &mut C, plan: SetPlan, sums: &[C::Word; UNITS], partials: &[C::Word]) {
    for_units!(plan, |unit| {
        if let Some((odd, from)) = plan.shift(unit) {
            cx.set(Row::accumulator(odd), inflow(cx, from, partials));
        }
        cx.set(Row::accumulator(plan.sum(unit)), sums[unit]);
    });
}

/// What each unit of a set adds to its sum, from weights that have been decoded.
#[inline(always)]
fn narrow_terms<C: Core, const N: usize>(
    cx: &C,
    fpu: &mut C::Fpu,
    plan: SetPlan,
    x: [C::Word; N],
) -> [C::Word; UNITS] {
    let mut dots = fpu.dots(x, cx.tile().panels.get(plan));
    if N == 8 {
        let scale = scale_exponent(cx).map(|exponent| exponent.wrapping_add(127) << 23);
        for_units!(plan, |unit| {
            dots[unit] = fpu.product(dots[unit], scale);
        });
    }
    dots
}

/// Those of the first set, and of the second if there is one.
#[inline(always)]
fn terms_of_sets<C: Core, const N: usize>(
    cx: &C,
    fpu: &mut C::Fpu,
    (first, has_two_sets): (SetPlan, bool),
    x: [C::Word; N],
) -> [[C::Word; UNITS]; 2] {
    let low = narrow_terms(cx, fpu, first, x);
    [low, if has_two_sets { narrow_terms(cx, fpu, first.for_set(1), x) } else { low }]
}

#[inline(always)]
fn quarters<C: Core>(cx: &C, fpu: &mut C::Fpu, weights: Format, x: Reg<2>) -> [C::Word; 8] {
    let (formats, words) = (cx.get(Row::FP_NFMT), cx.read(x));
    fpu.give_up(formats.mask(|formats| Format::of_format_bit(formats) != weights));
    let own = formats.map(|formats| formats >> 1);
    let ([a, b, c, d], [e, f, g, h]) = (fpu.quarters(words[0], own), fpu.quarters(words[1], own));
    [a, b, c, d, e, f, g, h]
}

/// `LANES` values come in through `partials` and go out through `dst`: two for each set.
#[inline(always)]
fn narrow_step<C: Core, const LANES: usize, const D: usize, const P: usize>(
    cx: &mut C,
    (input, scheme): (LaneType, Scheme),
    dst: Reg<D>,
    x: Reg<2>,
    partials: Reg<P>,
    Immediate(mode): Immediate,
) -> Completion {
    let (gives_halves, has_two_sets) = (D < LANES, LANES == 4);
    let first = SetPlan::narrow(scheme, mode, 0);
    let format = match input {
        LaneType::F16 => Format::F16,
        _ => Format::of_format_bit(cx.any(cx.get(Row::FP_NFMT).map(|formats| formats & 1)).into()),
    };
    cx.decode_weights(format, first);
    if has_two_sets {
        cx.decode_weights(format, first.for_set(1));
    }

    let mut fpu = if gives_halves { cx.rounding_fpu() } else { cx.fpu() };
    let [low, high] = if input == LaneType::F16 {
        let x: [_; 4] = operands(&mut fpu, cx.read(x));
        terms_of_sets(cx, &mut fpu, (first, has_two_sets), x)
    } else {
        let x = quarters(cx, &mut fpu, format, x);
        terms_of_sets(cx, &mut fpu, (first, has_two_sets), x)
    };
    let partials: [_; LANES] = operands(&mut fpu, cx.read(partials));
    let output = if gives_halves {
        words!(D, |set| read_halves(cx, &mut fpu, first.for_set(set).first_output(), set))
    } else {
        let singles = read_singles(cx, &mut fpu, first.first_output());
        words!(D, |lane| singles[lane])
    };
    first.specialised(
        #[inline(always)]
        |first| {
            let second = first.for_set(1);
            let low = sums(cx, &mut fpu, first, &low, &partials);
            let high =
                if has_two_sets { sums(cx, &mut fpu, second, &high, &partials[2..]) } else { low };
            cx.settle(fpu)?;
            commit(cx, first, &low, &partials);
            if has_two_sets {
                commit(cx, second, &high, &partials[2..]);
            }
            Ok(())
        },
    )?;
    if gives_halves && cx.tile().arch == Arch::Ipu21 {
        let stochastic = cx.get(Row::FP_CTL).map(|control| control & STOCHASTIC_ROUNDING);
        cx.assume_if(stochastic, Caveats::MATRIX_ROUNDING);
    }
    cx.write(dst, output)
}

/// With two sets, the second works on the `x` of the instruction before, which `$TAS` keeps.
#[inline(always)]
fn single_step<C: Core, const SETS: usize>(
    cx: &mut C,
    scheme: Scheme,
    dst: Reg<2>,
    x: Reg,
    partials: Reg<2>,
    Immediate(mode): Immediate,
) -> Completion {
    let mut fpu = cx.fpu();
    let plans = [SetPlan::single(scheme, mode, 0), SetPlan::single(scheme, mode, 1)];
    let inputs =
        words!(SETS, |set| fpu.single(if set == 0 { cx.word(x) } else { cx.get(Row::TAS) }));
    let partials: [_; 2] = operands(&mut fpu, cx.read(partials));
    let giver = plans[SetPlan::giver_of_singles(mode, SETS)];
    let output = read_singles(cx, &mut fpu, giver.first_output());
    let mut terms = [[Word::splat(0); UNITS]; SETS];
    for (plan, terms) in plans.into_iter().zip(&mut terms) {
        for_units!(plan, |unit| {
            let weight = fpu.single(Word::splat(cx.weight(plan.first_weight(unit))));
            terms[unit] = fpu.product(inputs[plan.set], weight);
        });
        *terms = sums(cx, &mut fpu, plan, terms, &partials);
    }
    cx.settle(fpu)?;
    for (plan, sums) in plans.into_iter().zip(&terms) {
        commit(cx, plan, sums, &partials);
    }
    if SETS == 2 {
        // A NaN keeps its bits, so a signalling one is invalid again when the second set uses it.
        cx.set(Row::TAS, cx.word(x).map(flush));
    }
    cx.write(dst, output)
}

macro_rules! matrix_instructions {
    ($($name:ident($d:literal, $x:literal, $p:literal) = $step:ident($operation:ident);)+) => {$(
        #[inline(always)]
        pub fn $name(cx: &mut impl Core, dst: Reg<$d>, x: Reg<$x>, partials: Reg<$p>, mode: Immediate) -> Completion {
            const MATRIX: Matrix = Operation::$operation.attributes().matrix.unwrap();
            matrix_instructions!(@$step $operation, MATRIX, cx, dst, x, partials, mode)
        }
    )+};
    (@narrow_step $operation:ident, $matrix:ident, $cx:ident, $($operand:ident),+) => {{
        const INPUT: LaneType = Operation::$operation.attributes().takes.unwrap().of;
        narrow_step::<_, { 2 * $matrix.sets }, _, _>($cx, (INPUT, $matrix.scheme), $($operand),+)
    }};
    (@single_step $operation:ident, $matrix:ident, $cx:ident, $($operand:ident),+) => {
        single_step::<_, { $matrix.sets }>($cx, $matrix.scheme, $($operand),+)
    };
}

// The numbers in parentheses are the registers in `dst`, `x` and `partials`.
matrix_instructions! {
    f16v4sisoamp(2, 2, 2) = narrow_step(F16v4sisoamp);
    f16v4sisoslic(2, 2, 2) = narrow_step(F16v4sisoslic);
    f16v4sihoamp(1, 2, 2) = narrow_step(F16v4sihoamp);
    f16v4sihoslic(1, 2, 2) = narrow_step(F16v4sihoslic);
    f16v4hihoamp(1, 2, 1) = narrow_step(F16v4hihoamp);
    f16v4hihoslic(1, 2, 1) = narrow_step(F16v4hihoslic);
    f16v4hihov4amp(2, 2, 2) = narrow_step(F16v4hihov4amp);
    f16v4hihov4slic(2, 2, 2) = narrow_step(F16v4hihov4slic);
    f8v8hihov4amp(2, 2, 2) = narrow_step(F8v8hihov4amp);
    f8v8hihov4slic(2, 2, 2) = narrow_step(F8v8hihov4slic);
    f32sisoamp(2, 1, 2) = single_step(F32sisoamp);
    f32sisoslic(2, 1, 2) = single_step(F32sisoslic);
    f32sisov2amp(2, 1, 2) = single_step(F32sisov2amp);
    f32sisov2slic(2, 1, 2) = single_step(F32sisov2slic);
}
