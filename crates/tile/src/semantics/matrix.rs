//! AMP and SLIC: the arithmetic of the matrix units. [`SetPlan`] says where the sums go.

use ipusim_float::{Arithmetic, Word, flush};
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

#[inline(always)]
fn weights<const W: usize>(cx: &impl Core, plan: SetPlan, unit: usize) -> [u32; W] {
    words!(W, |word| cx.weight(plan.first_weight(unit) + word))
}

#[inline(always)]
fn inflow<C: Core>(cx: &C, from: Inflow, partials: &[C::Word]) -> C::Word {
    match from {
        Inflow::Accumulator(number) => accumulator(cx, number),
        Inflow::Partial(column) => partials[column],
    }
}

#[inline(always)]
fn commit<C: Core>(cx: &mut C, plan: SetPlan, sums: &[C::Word; 8], partials: &[C::Word]) {
    for (unit, &sum) in sums.iter().enumerate().take(plan.units()) {
        if let Some((odd, from)) = plan.shift(unit) {
            cx.set(Row::accumulator(odd), inflow(cx, from, partials));
        }
        cx.set(Row::accumulator(plan.sum(unit)), sum);
    }
}

/// The eight 8-bit floats in a pair of words.
#[inline(always)]
fn quarters<W: Word>(fpu: &mut impl Arithmetic<W>, [low, high]: [W; 2], format: W) -> [W; 8] {
    let (low, high) = (fpu.quarters(low, format), fpu.quarters(high, format));
    words!(8, |lane| if lane < 4 { low[lane] } else { high[lane - 4] })
}

/// The new even accumulators of one set.
#[inline(always)]
fn narrow_sums<C: Core>(
    cx: &C,
    fpu: &mut C::Fpu,
    input: LaneType,
    plan: SetPlan,
    x: Reg<2>,
    partials: &[C::Word],
) -> [C::Word; 8] {
    let mut sums = [Word::splat(0); 8];
    let units = sums.iter_mut().enumerate().take(plan.units());
    if matches!(input, LaneType::F16) {
        let x: [_; 4] = operands(fpu, cx.read(x));
        for (unit, sum) in units {
            let addend = inflow(cx, plan.addend(unit), partials);
            *sum = fpu.accumulate_weighted(addend, x, weights(cx, plan, unit));
        }
    } else {
        let formats = cx.get(Row::FP_NFMT);
        let scale = cx.get(Row::FP_SCL).map(|scale| ((127 + scale_exponent(scale)) as u32) << 23);
        let x = quarters(fpu, cx.read(x), formats.map(|formats| formats >> 1));
        for (unit, sum) in units {
            let weights = quarters(fpu, weights(cx, plan, unit).map(Word::splat), formats);
            let dot = fpu.dot(x, weights);
            let scaled = fpu.product(dot, scale);
            *sum = fpu.accumulate(inflow(cx, plan.addend(unit), partials), scaled);
        }
    }
    sums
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
    let gives_halves = D < LANES;
    let mut fpu = if gives_halves { cx.rounding_fpu() } else { cx.fpu() };
    let plans = [SetPlan::narrow(scheme, mode, 0), SetPlan::narrow(scheme, mode, 1)];
    let partials: [_; LANES] = operands(&mut fpu, cx.read(partials));
    let output = if gives_halves {
        words!(D, |set| read_halves(cx, &mut fpu, plans[set].first_output(), set))
    } else {
        let singles = read_singles(cx, &mut fpu, plans[0].first_output());
        words!(D, |lane| singles[lane])
    };
    let mut sums = [[Word::splat(0); 8]; 2];
    for (plan, partials) in plans.into_iter().zip(partials.chunks(2)) {
        sums[plan.set] = narrow_sums(cx, &mut fpu, input, plan, x, partials);
    }
    cx.settle(fpu)?;
    if gives_halves && cx.tile().arch == Arch::Ipu21 {
        let stochastic = cx.get(Row::FP_CTL).map(|control| control & STOCHASTIC_ROUNDING);
        cx.assume_if(stochastic, Caveats::MATRIX_ROUNDING);
    }
    for (plan, partials) in plans.into_iter().zip(partials.chunks(2)) {
        commit(cx, plan, &sums[plan.set], partials);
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
    let mut sums = [[Word::splat(0); 8]; SETS];
    for (plan, sums) in plans.into_iter().zip(&mut sums) {
        for (unit, sum) in sums.iter_mut().enumerate().take(plan.units()) {
            let weight = fpu.single(Word::splat(weights::<1>(cx, plan, unit)[0]));
            let product = fpu.product(inputs[plan.set], weight);
            *sum = fpu.accumulate(inflow(cx, plan.addend(unit), &partials), product);
        }
    }
    cx.settle(fpu)?;
    for (plan, sums) in plans.into_iter().zip(&sums) {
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
