//! AMP and SLIC, and the weights that they share. [`SetPlan`](ipusim_isa::amp::SetPlan) says where the sums go.

use ipusim_float::Flags;
use ipusim_isa::amp::Inflow;
use ipusim_tile::WEIGHTS;

use super::ShadowStep;
use crate::{
    Mistake, Use,
    anchor::Anchor,
    origin::OriginId,
    race::Stamp,
    rule::MatrixRule,
    shadow::{Shadow, Taint},
};

#[derive(Clone)]
pub(crate) struct ShadowWeights {
    /// For each word of each register, why it is undefined.
    pub origins: [[OriginId; 2]; WEIGHTS],
    pub loaded: [Stamp; WEIGHTS],
    pub used: [Stamp; WEIGHTS],
}

impl ShadowWeights {
    pub fn new() -> Self {
        let never = [Stamp::default(); WEIGHTS];
        Self { origins: [[OriginId::WEIGHT; 2]; WEIGHTS], loaded: never, used: never }
    }
}

impl ShadowStep<'_> {
    pub(super) fn matrix(&mut self, rule: MatrixRule) {
        let mode = self.operand(3).value;
        let plans = rule.plans(mode);
        self.read_out(rule.lane_bits[1], |lane| rule.output(&plans, mode, lane));
        let x = self.exposed(self.whole(1), Flags::INVALID);
        for (set, plan) in plans.iter().enumerate().take(rule.sets) {
            // The first instruction of a run cannot help reading `$TAS`, so that is no trap to report.
            let input =
                if rule.single && set == 1 { self.consumed(self.thread.tas.whole()) } else { x };
            let first_lane = if rule.single { 0 } else { 2 * set };
            let partials = [0, 1].map(|column| {
                self.exposed(self.lane(2, rule.lane_bits[0], first_lane + column), Flags::INVALID)
            });
            let inflow = |step: &Self, from| match from {
                Inflow::Accumulator(number) => step.thread.accumulators[number].taint,
                Inflow::Partial(column) => partials[column],
            };
            for unit in 0..plan.units() {
                let addend = inflow(self, plan.addend(unit));
                let weight = self.weight(plan.first_weight(unit), rule.single);
                let sum = self.consumed(addend) | input | weight;
                self.thread.accumulators[plan.sum(unit)] = sum.into();
                if let Some((odd, from)) = plan.shift(unit) {
                    self.thread.accumulators[odd] = inflow(self, from).into();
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
            let load = weights.loaded[index].execution();
            self.shared.report(load, Mistake::WeightRace { user: self.at });
        }
        let taint = self.consumed(Taint::undefined(origin));
        self.exposed(taint, Flags::INVALID)
    }

    pub(super) fn load_weights(&mut self) {
        self.demand(self.thread.weight_pointer.whole(), Use::WeightAddress);
        let Some(access) = self.accesses.first() else { return };
        self.aim(Anchor::NONE, access);
        self.make_room();
        for word in 0..access.bytes as usize / 4 {
            let value = self.load_word(access.address + 4 * word as u32, 0b1111);
            self.use_loads(value.loads);
            self.set_weight(2 * self.operand(0).value as usize + word, &value);
        }
    }

    /// Sets one of the 128 words of the weights.
    pub(super) fn set_weight(&mut self, word: usize, value: &Shadow) {
        let (weights, index) = (&mut self.shared.weights, word / 2);
        weights.origins[index][word % 2] = value.whole().origin;
        weights.loaded[index] = self.thread.time.access(self.at.pc, 0);
        if weights.used[index].is_concurrent(self.thread.time) {
            let user = weights.used[index].execution();
            self.report(Mistake::WeightRace { user });
        }
    }
}
