//! AMP and SLIC: the matrix units.
//!
//! A worker has two sets of eight units, and a set is four engines of two columns. Unit `u` owns
//! accumulators `2u` (even) and `2u + 1` (odd) and weight registers `4u` to `4u + 3`. Partial sums
//! enter at the last engine that takes part, move down one engine at a time, and leave from the first.

use ipusim_float::{Arithmetic, Word, flush};
use ipusim_isa::{Arch, Caveats, amp::MatrixMode};

use super::{
    accumulate::{accumulator, operands, read_halves, read_singles},
    convert::scale_exponent,
};
use crate::{
    core::{Core, STOCHASTIC_ROUNDING, Step},
    operand::{Immediate, Reg},
    rows::Row,
};

const EVEN: usize = 0;
const ODD: usize = 1;

/// How sums move through one set during one instruction.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Flow {
    /// AMP starts new sums from the odd accumulators, and moves finished ones into them.
    Start,
    /// AMP adds to its sums, while the odd accumulators move down.
    AddAndShift,
    /// AMP adds to its sums.
    Add,
    /// SLIC moves its sums down and adds to them.
    Slide,
    /// SLIC adds to its sums.
    Stay,
}

impl Flow {
    /// Which accumulators the instruction's result comes from.
    fn output(self) -> usize {
        if matches!(self, Self::AddAndShift | Self::Add) { ODD } else { EVEN }
    }
}

/// The two instructions that exist for each combination of formats.
#[derive(Clone, Copy)]
enum Scheme {
    Amp,
    Slic,
}

/// One set's part in an instruction.
#[derive(Clone, Copy)]
struct Plan {
    set: usize,
    engines: usize,
    flow: Flow,
    /// Which of each unit's eight words of weights is the first to be used.
    weight: usize,
}

impl Plan {
    /// For halves and 8-bit floats, which use a whole weight register at once.
    #[inline(always)]
    fn narrow(scheme: Scheme, Immediate(bits): Immediate, set: usize) -> Self {
        let (amp, slic) = (MatrixMode::of_amp(bits), MatrixMode::of_slic(bits));
        let (flow, register) = match (scheme, amp.phase % 4) {
            (Scheme::Amp, 0) => (Flow::Start, 0),
            (Scheme::Amp, phase) => (Flow::AddAndShift, phase),
            (Scheme::Slic, _) => (Flow::Slide, slic.weights),
        };
        Self { set, engines: amp.engines, flow, weight: 2 * register }
    }

    /// For singles, where the second set is one phase behind the first.
    #[inline(always)]
    fn single(scheme: Scheme, Immediate(bits): Immediate, set: usize) -> Self {
        let (amp, slic) = (MatrixMode::of_amp(bits), MatrixMode::of_slic(bits));
        let phase = (amp.phase + 8 - set) % 8;
        let (flow, weight) = match (scheme, phase % 2) {
            (Scheme::Amp, _) if phase == 0 => (Flow::Start, 0),
            (Scheme::Amp, 0) => (Flow::AddAndShift, phase),
            (Scheme::Amp, _) => (Flow::Add, phase),
            (Scheme::Slic, 0) => (Flow::Slide, 2 * slic.weights),
            (Scheme::Slic, _) => (Flow::Stay, 2 * slic.weights + 1),
        };
        Self { set, engines: amp.engines, flow, weight }
    }

    fn units(self) -> usize {
        2 * self.engines
    }

    fn accumulator(self, unit: usize, parity: usize) -> usize {
        16 * self.set + 2 * unit + parity
    }

    fn first_output(self) -> usize {
        self.accumulator(0, self.flow.output())
    }

    #[inline(always)]
    fn weights<const W: usize>(self, cx: &impl Core, unit: usize) -> [u32; W] {
        words!(W, |word| cx.weight(8 * (8 * self.set + unit) + self.weight + word))
    }

    /// What moves into a unit: from the next engine, or from outside.
    #[inline(always)]
    fn feed<C: Core>(self, cx: &C, unit: usize, parity: usize, partials: &[C::Word]) -> C::Word {
        if unit + 2 < self.units() {
            accumulator(cx, self.accumulator(unit + 2, parity))
        } else {
            partials[unit % 2]
        }
    }

    /// The value that a unit adds its product to.
    #[inline(always)]
    fn addend<C: Core>(self, cx: &C, unit: usize, partials: &[C::Word]) -> C::Word {
        match self.flow {
            Flow::Start => accumulator(cx, self.accumulator(unit, ODD)),
            Flow::Slide => self.feed(cx, unit, EVEN, partials),
            _ => accumulator(cx, self.accumulator(unit, EVEN)),
        }
    }

    /// Goes upwards, so that each unit is fed before the one above it changes.
    #[inline(always)]
    fn commit<C: Core>(self, cx: &mut C, sums: &[C::Word; 8], partials: &[C::Word]) {
        for (unit, &sum) in sums.iter().enumerate().take(self.units()) {
            if matches!(self.flow, Flow::Start | Flow::AddAndShift) {
                let fed = self.feed(cx, unit, self.flow.output(), partials);
                cx.set(Row::accumulator(self.accumulator(unit, ODD)), fed);
            }
            cx.set(Row::accumulator(self.accumulator(unit, EVEN)), sum);
        }
    }
}

/// The format of `x` and of the weights.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Input {
    Halves,
    Quarters,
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
    input: Input,
    plan: Plan,
    x: Reg<2>,
    partials: &[C::Word],
) -> [C::Word; 8] {
    let mut sums = [Word::splat(0); 8];
    let units = sums.iter_mut().enumerate().take(plan.units());
    if input == Input::Halves {
        let x: [_; 4] = operands(fpu, cx.read(x));
        for (unit, sum) in units {
            let addend = plan.addend(cx, unit, partials);
            *sum = fpu.accumulate_weighted(addend, x, plan.weights(cx, unit));
        }
    } else {
        let formats = cx.get(Row::FP_NFMT);
        let scale = cx.get(Row::FP_SCL).map(|scale| ((127 + scale_exponent(scale)) as u32) << 23);
        let x = quarters(fpu, cx.read(x), formats.map(|formats| formats >> 1));
        for (unit, sum) in units {
            let weights = quarters(fpu, plan.weights(cx, unit).map(Word::splat), formats);
            let dot = fpu.dot(x, weights);
            let scaled = fpu.product(dot, scale);
            *sum = fpu.accumulate(plan.addend(cx, unit, partials), scaled);
        }
    }
    sums
}

/// `LANES` values come in through `partials` and go out through `dst`: two for each set.
#[inline(always)]
fn narrow_step<C: Core, const LANES: usize, const D: usize, const P: usize>(
    cx: &mut C,
    (input, scheme): (Input, Scheme),
    dst: Reg<D>,
    x: Reg<2>,
    partials: Reg<P>,
    mode: Immediate,
) -> Step {
    let gives_halves = D < LANES;
    let mut fpu = if gives_halves { cx.rounding_fpu() } else { cx.fpu() };
    let plans = [Plan::narrow(scheme, mode, 0), Plan::narrow(scheme, mode, 1)];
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
        plan.commit(cx, &sums[plan.set], partials);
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
    mode: Immediate,
) -> Step {
    let mut fpu = cx.fpu();
    let plans = [Plan::single(scheme, mode, 0), Plan::single(scheme, mode, 1)];
    let inputs =
        words!(SETS, |set| fpu.single(if set == 0 { cx.word(x) } else { cx.get(Row::TAS) }));
    let partials: [_; 2] = operands(&mut fpu, cx.read(partials));
    let giver = plans[MatrixMode::of_amp(mode.0).phase % SETS];
    let output = read_singles(cx, &mut fpu, giver.first_output());
    let mut sums = [[Word::splat(0); 8]; SETS];
    for (plan, sums) in plans.into_iter().zip(&mut sums) {
        for (unit, sum) in sums.iter_mut().enumerate().take(plan.units()) {
            let weight = fpu.single(Word::splat(plan.weights::<1>(cx, unit)[0]));
            let product = fpu.product(inputs[plan.set], weight);
            *sum = fpu.accumulate(plan.addend(cx, unit, &partials), product);
        }
    }
    cx.settle(fpu)?;
    for (plan, sums) in plans.into_iter().zip(&sums) {
        plan.commit(cx, sums, &partials);
    }
    if SETS == 2 {
        // A NaN keeps its bits, so a signalling one is invalid again when the second set uses it.
        cx.set(Row::TAS, cx.word(x).map(flush));
    }
    cx.write(dst, output)
}

macro_rules! matrix_instructions {
    ($($name:ident($d:literal, $x:literal, $p:literal) = $step:expr, $kind:expr;)+) => {$(
        #[inline(always)]
        pub fn $name(cx: &mut impl Core, dst: Reg<$d>, x: Reg<$x>, partials: Reg<$p>, mode: Immediate) -> Step {
            $step(cx, $kind, dst, x, partials, mode)
        }
    )+};
}

// The numbers in parentheses are the registers in `dst`, `x` and `partials`.
matrix_instructions! {
    f16v4sisoamp(2, 2, 2) = narrow_step::<_, 2, _, _>, (Input::Halves, Scheme::Amp);
    f16v4sisoslic(2, 2, 2) = narrow_step::<_, 2, _, _>, (Input::Halves, Scheme::Slic);
    f16v4sihoamp(1, 2, 2) = narrow_step::<_, 2, _, _>, (Input::Halves, Scheme::Amp);
    f16v4sihoslic(1, 2, 2) = narrow_step::<_, 2, _, _>, (Input::Halves, Scheme::Slic);
    f16v4hihoamp(1, 2, 1) = narrow_step::<_, 2, _, _>, (Input::Halves, Scheme::Amp);
    f16v4hihoslic(1, 2, 1) = narrow_step::<_, 2, _, _>, (Input::Halves, Scheme::Slic);
    f16v4hihov4amp(2, 2, 2) = narrow_step::<_, 4, _, _>, (Input::Halves, Scheme::Amp);
    f16v4hihov4slic(2, 2, 2) = narrow_step::<_, 4, _, _>, (Input::Halves, Scheme::Slic);
    f8v8hihov4amp(2, 2, 2) = narrow_step::<_, 4, _, _>, (Input::Quarters, Scheme::Amp);
    f8v8hihov4slic(2, 2, 2) = narrow_step::<_, 4, _, _>, (Input::Quarters, Scheme::Slic);
    f32sisoamp(2, 1, 2) = single_step::<_, 1>, Scheme::Amp;
    f32sisoslic(2, 1, 2) = single_step::<_, 1>, Scheme::Slic;
    f32sisov2amp(2, 1, 2) = single_step::<_, 2>, Scheme::Amp;
    f32sisov2slic(2, 1, 2) = single_step::<_, 2>, Scheme::Slic;
}
