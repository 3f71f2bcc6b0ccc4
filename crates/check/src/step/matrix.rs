//! AMP and SLIC, and the weights that they share.
//!
//! Unit `u` owns accumulators `2u` (even) and `2u + 1` (odd) and weight registers `4u` to `4u + 3`.

use ipusim_float::Flags;
use ipusim_isa::amp::MatrixMode;
use ipusim_tile::WEIGHTS;

use super::Step;
use crate::{
    Problem, Use,
    origin::OriginId,
    race::Stamp,
    rule::Matrix,
    value::{Taint, Value},
};

const EVEN: usize = 0;
const ODD: usize = 1;

#[derive(Clone)]
pub(crate) struct Weights {
    /// For each word of each register, why it is undefined.
    pub origins: [[OriginId; 2]; WEIGHTS],
    loaded: [Stamp; WEIGHTS],
    used: [Stamp; WEIGHTS],
}

impl Weights {
    pub fn new() -> Self {
        let never = [Stamp::default(); WEIGHTS];
        Self { origins: [[OriginId::WEIGHT; 2]; WEIGHTS], loaded: never, used: never }
    }
}

/// What the units of one set do. Each adds a product to something, for its even accumulator.
#[derive(Clone, Copy)]
struct Flow {
    /// The accumulators that are read out, and whose values move down if any do.
    moving: usize,
    /// The unit's own accumulator that it adds to; with none, it adds to what moves down.
    addend: Option<usize>,
    /// Whether what moves down goes into the odd accumulators.
    shifts: bool,
    /// Which of each unit's eight words of weights is the first to be used.
    weight: usize,
}

impl Flow {
    fn new(rule: Matrix, mode: u32, set: usize) -> Self {
        let (amp, slic) = (MatrixMode::of_amp(mode), MatrixMode::of_slic(mode));
        // Halves use two words of weights at once. With singles the second set is a phase behind.
        let phase = if rule.single { (amp.phase + 8 - set) % 8 } else { 2 * (amp.phase % 4) };
        let is_even = phase.is_multiple_of(2);
        match (rule.slic, phase) {
            (true, _) => {
                let (addend, weight) = ((!is_even).then_some(EVEN), 2 * slic.weights + phase % 2);
                Self { moving: EVEN, addend, shifts: false, weight }
            }
            (false, 0) => Self { moving: EVEN, addend: Some(ODD), shifts: true, weight: 0 },
            (false, weight) => Self { moving: ODD, addend: Some(EVEN), shifts: is_even, weight },
        }
    }
}

impl Step<'_> {
    pub(super) fn matrix(&mut self, rule: Matrix) {
        let mode = self.operand(3).value;
        let MatrixMode { engines, phase, .. } = MatrixMode::of_amp(mode);
        let flows = [0, 1].map(|set| Flow::new(rule, mode, set));
        self.read_out(rule.lane_bits[1], |lane| {
            let set = if rule.single { phase % rule.sets } else { lane / 2 };
            16 * set + 2 * (lane % 2) + flows[set].moving
        });
        let x = self.exposed(self.whole(1), Flags::INVALID);
        for (set, &flow) in flows.iter().enumerate().take(rule.sets) {
            // The first instruction of a run cannot help reading `$TAS`, so that is no trap to report.
            let input =
                if rule.single && set == 1 { self.consumed(self.thread.tas.whole()) } else { x };
            let first_lane = if rule.single { 0 } else { 2 * set };
            let partials = [0, 1].map(|column| {
                self.exposed(self.lane(2, rule.lane_bits[0], first_lane + column), Flags::INVALID)
            });
            for unit in 0..2 * engines {
                let own = 16 * set + 2 * unit;
                let fed = match unit + 2 < 2 * engines {
                    true => self.thread.accumulators[own + 4 + flow.moving].taint,
                    false => partials[unit % 2],
                };
                let addend = flow.addend.map_or(fed, |it| self.thread.accumulators[own + it].taint);
                let weight = self.weight(4 * own + flow.weight, rule.single);
                self.thread.accumulators[own] = (self.consumed(addend) | input | weight).into();
                if flow.shifts {
                    self.thread.accumulators[own + ODD] = fed.into();
                }
            }
        }
        if rule.single && rule.sets == 2 {
            self.thread.tas = x.into();
        }
    }

    /// One of the 128 words of the weights, or the register that starts there.
    #[inline]
    fn weight(&mut self, word: usize, single: bool) -> Taint {
        let (weights, index) = (&mut self.shared.weights, word / 2);
        let [low, high] = weights.origins[index];
        let origin = if single { weights.origins[index][word % 2] } else { low.or(high) };
        weights.used[index] = self.thread.time.access(self.at.pc, 0);
        if weights.loaded[index].is_concurrent(self.thread.time) {
            let load = weights.loaded[index].place();
            self.shared.report(load, Problem::WeightRace { user: self.at });
        }
        let taint = self.consumed(Taint::undefined(origin));
        self.exposed(taint, Flags::INVALID)
    }

    pub(super) fn load_weights(&mut self) {
        self.demand(self.thread.weight_pointer.whole(), Use::WeightAddress);
        let Some(access) = self.accesses.first() else { return };
        self.make_room();
        for word in 0..access.bytes as usize / 4 {
            let value = self.load_word(access.address + 4 * word as u32, 0b1111);
            self.use_loads(value.loads);
            self.set_weight(2 * self.operand(0).value as usize + word, &value);
        }
    }

    /// Sets one of the 128 words of the weights.
    pub(super) fn set_weight(&mut self, word: usize, value: &Value) {
        let (weights, index) = (&mut self.shared.weights, word / 2);
        weights.origins[index][word % 2] = value.whole().origin;
        weights.loaded[index] = self.thread.time.access(self.at.pc, 0);
        if weights.used[index].is_concurrent(self.thread.time) {
            let user = weights.used[index].place();
            self.report(Problem::WeightRace { user });
        }
    }
}
