//! AMP and SLIC: their last operand, and how sums move through the units.
//!
//! A worker has two sets of eight units, and a set is four engines of two columns. Unit `u` owns
//! accumulators `2u` (even) and `2u + 1` (odd) and weight registers `4u` to `4u + 3`. Partial sums
//! enter at the last engine that takes part, move down one engine at a time, and leave from the first.

use crate::{LaneType, Operation};

const EVEN: usize = 0;
const ODD: usize = 1;

/// What the table states about an AMP or SLIC instruction.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Matrix {
    pub scheme: Scheme,
    /// How many sets of units take part.
    pub sets: usize,
}

/// The two instructions that exist for each combination of formats.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Scheme {
    Amp,
    Slic,
}

/// The last operand. Graphcore publishes its fields but not their positions. Compiler output shows
/// that `TAMP_F32_E4_P0` to `P7` are 48 to 55, so the engines less one are taken to be in bits 5:4
/// and the phase in the lowest. The place of SLIC's weights, bits 2:1, is a guess.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct MatrixMode {
    /// How many engines of each set take part: 1 to 4.
    pub engines: usize,
    /// 0 to 3 for f16 and f8 AMP, 0 to 7 for f32 AMP, 0 or 1 for f32 SLIC.
    pub phase: usize,
    /// Which weight register of each unit SLIC uses: 0 to 3.
    pub weights: usize,
}

impl MatrixMode {
    #[inline]
    pub const fn of_amp(bits: u32) -> Self {
        let bits = bits as usize;
        Self { engines: (bits >> 4 & 3) + 1, phase: bits & 7, weights: 0 }
    }

    #[inline]
    pub const fn of_slic(bits: u32) -> Self {
        let bits = bits as usize;
        Self { engines: (bits >> 4 & 3) + 1, phase: bits & 1, weights: bits >> 1 & 3 }
    }

    pub const fn bits(self) -> u32 {
        ((self.engines - 1) << 4 | self.weights << 1 | self.phase) as u32
    }
}

/// Whether one of the names for an AMP or SLIC instruction has this number.
pub fn is_known_mode(operation: Operation, mode: u32) -> bool {
    let attributes = operation.attributes();
    let takes_singles = attributes.takes.is_some_and(|lanes| lanes.of == LaneType::F32);
    let unused = match attributes.matrix.map(|matrix| matrix.scheme) {
        _ if takes_singles => 0b1000,
        Some(Scheme::Slic) => 0b1001,
        _ => 0b1100,
    };
    mode & unused == 0
}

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

/// Where a sum comes from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Inflow {
    /// The accumulator of this number, as it was before the instruction.
    Accumulator(usize),
    /// One of the two partial sums that the instruction gives the set.
    Partial(usize),
}

/// One set's part in an instruction, which the tile follows with numbers and the sanitizers with
/// their shadows. Units are counted within the set. None reads from a unit below it, so they can be
/// updated in place from the first on.
#[derive(Clone, Copy)]
pub struct SetPlan {
    pub set: usize,
    engines: usize,
    flow: Flow,
    /// Which of each unit's eight words of weights is the first to be used.
    weight: usize,
}

impl SetPlan {
    /// For halves and 8-bit floats, which use a whole weight register at once.
    #[inline(always)]
    pub fn narrow(scheme: Scheme, mode: u32, set: usize) -> Self {
        let (amp, slic) = (MatrixMode::of_amp(mode), MatrixMode::of_slic(mode));
        let (flow, register) = match (scheme, amp.phase % 4) {
            (Scheme::Amp, 0) => (Flow::Start, 0),
            (Scheme::Amp, phase) => (Flow::AddAndShift, phase),
            (Scheme::Slic, _) => (Flow::Slide, slic.weights),
        };
        Self { set, engines: amp.engines, flow, weight: 2 * register }
    }

    /// For singles, where the second set is one phase behind the first.
    #[inline(always)]
    pub fn single(scheme: Scheme, mode: u32, set: usize) -> Self {
        let (amp, slic) = (MatrixMode::of_amp(mode), MatrixMode::of_slic(mode));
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

    /// The set that gives the result of an instruction on singles, where the sets take turns.
    #[inline(always)]
    pub fn giver_of_singles(mode: u32, sets: usize) -> usize {
        MatrixMode::of_amp(mode).phase % sets
    }

    /// The same part for another set, as in an instruction on halves or 8-bit floats.
    #[inline(always)]
    pub fn for_set(self, set: usize) -> Self {
        Self { set, ..self }
    }

    /// Calls `follow` with this plan. The usual plans each have a call of their own, so that an
    /// inlined `follow` is compiled with their accumulators known.
    #[inline(always)]
    pub fn specialised<T>(self, follow: impl FnOnce(Self) -> T) -> T {
        match (self.engines, self.flow) {
            // The copies are slow to compile, and change only the speed.
            _ if cfg!(debug_assertions) => follow(self),
            (4, Flow::Start) => follow(Self { engines: 4, flow: Flow::Start, ..self }),
            (4, Flow::AddAndShift) => follow(Self { engines: 4, flow: Flow::AddAndShift, ..self }),
            (4, Flow::Slide) => follow(Self { engines: 4, flow: Flow::Slide, ..self }),
            _ => follow(self),
        }
    }

    /// How many units take part.
    #[inline(always)]
    pub fn units(self) -> usize {
        2 * self.engines
    }

    /// The accumulator that takes a unit's new sum.
    #[inline(always)]
    pub fn sum(self, unit: usize) -> usize {
        self.accumulator(unit, EVEN)
    }

    /// The set's result is this accumulator and the one two above it, before they change.
    #[inline(always)]
    pub fn first_output(self) -> usize {
        self.accumulator(0, self.moving())
    }

    /// The first that a unit uses of the 128 words of the weights.
    #[inline(always)]
    pub fn first_weight(self, unit: usize) -> usize {
        8 * (8 * self.set + unit) + self.weight
    }

    /// The value that a unit adds its product to.
    #[inline(always)]
    pub fn addend(self, unit: usize) -> Inflow {
        match self.flow {
            Flow::Start => Inflow::Accumulator(self.accumulator(unit, ODD)),
            Flow::Slide => self.feed(unit, EVEN),
            Flow::AddAndShift | Flow::Add | Flow::Stay => Inflow::Accumulator(self.sum(unit)),
        }
    }

    /// A unit's odd accumulator and what moves into it, if anything does.
    #[inline(always)]
    pub fn shift(self, unit: usize) -> Option<(usize, Inflow)> {
        match self.flow {
            Flow::Start | Flow::AddAndShift => {
                Some((self.accumulator(unit, ODD), self.feed(unit, self.moving())))
            }
            Flow::Add | Flow::Slide | Flow::Stay => None,
        }
    }

    #[inline(always)]
    fn accumulator(self, unit: usize, parity: usize) -> usize {
        16 * self.set + 2 * unit + parity
    }

    /// The accumulators that are read out, and whose values move down if any do.
    #[inline(always)]
    fn moving(self) -> usize {
        if matches!(self.flow, Flow::AddAndShift | Flow::Add) { ODD } else { EVEN }
    }

    /// What moves into a unit: from the next engine, or from outside.
    #[inline(always)]
    fn feed(self, unit: usize, parity: usize) -> Inflow {
        if unit + 2 < self.units() {
            Inflow::Accumulator(self.accumulator(unit + 2, parity))
        } else {
            Inflow::Partial(unit % 2)
        }
    }
}

/// The SDK's `TAMP_` and `TSLIC_` names, with their values in this layout.
pub fn constants() -> Vec<(String, u32)> {
    let mut constants = Vec::new();
    for engines in 1..=4 {
        let mut define = |name, phase, weights| {
            constants.push((name, MatrixMode { engines, phase, weights }.bits()));
        };
        for (input, phases) in [("F16V4", 4), ("F8V8", 4), ("F32", 8)] {
            for phase in 0..phases {
                define(format!("TAMP_{input}_E{engines}_P{phase}"), phase, 0);
            }
        }
        for weights in 0..4 {
            for input in ["F16V4", "F8V8"] {
                define(format!("TSLIC_{input}_1x{engines}_W{weights}"), 0, weights);
            }
            for phase in 0..2 {
                define(format!("TSLIC_F32_1x{engines}_W{weights}_P{phase}"), phase, weights);
            }
        }
    }
    constants
}
