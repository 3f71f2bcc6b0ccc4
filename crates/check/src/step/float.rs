//! Floating-point instructions that work lane by lane, and traps on undefined operands.

use ipusim_float::Flags;
use ipusim_isa::OperandKind;

use super::ShadowStep;
use crate::{
    Mistake, Use,
    rule::LaneRule,
    shadow::{Shadow, Taint},
};

#[inline]
fn lane_mask(bits: usize, lane: usize) -> u32 {
    u32::MAX >> (32 - bits) << (lane * bits % 32)
}

impl ShadowStep<'_> {
    /// One lane, of `bits` bits, of any operand.
    #[inline]
    pub(super) fn lane(&self, position: usize, bits: usize, lane: usize) -> Taint {
        let operand = self.operand(position);
        let (word, mask) = match operand.kind {
            _ if operand.words == 0 => return Taint::default(),
            OperandKind::ALow => (0, 0xffff),
            OperandKind::AHigh => (0, 0xffff_0000),
            OperandKind::AWord => (0, u32::MAX),
            _ => (lane * bits / 32, lane_mask(bits, lane)),
        };
        self.register(position, word).lane(mask)
    }

    /// All of an operand.
    #[inline]
    pub(super) fn whole(&self, position: usize) -> Taint {
        let words = 0..self.operand(position).words.into();
        words.fold(Taint::default(), |all, word| all | self.register(position, word).whole())
    }

    /// Writes the first operand from its lanes of `bits` bits.
    #[inline]
    pub(super) fn write_lanes(
        &mut self,
        bits: usize,
        mut lane: impl FnMut(&mut Self, usize) -> Taint,
    ) {
        let in_word = 32 >> bits.trailing_zeros();
        for word in 0..self.operand(0).words.into() {
            let mut value = Shadow::default();
            for number in word * in_word..(word + 1) * in_word {
                value.absorb(lane(self, number), lane_mask(bits, number));
            }
            self.write(0, word, value);
        }
    }

    /// Passes on an operand that can raise these flags. With their traps on, it must be defined
    /// even if the result is thrown away.
    #[inline]
    pub(super) fn exposed(&mut self, taint: Taint, raises: Flags) -> Taint {
        if taint.origin.is_some() {
            self.thread.status.absorb(Taint::undefined(taint.origin), raises.bits());
            if raises.intersects(self.thread.traps) {
                self.shared.report_undefined(self.at, Use::Trap, taint.origin);
            } else if raises.intersects(self.thread.open_traps)
                && !self.shared.origins.is_warned_of(taint.origin)
            {
                self.shared.report_undefined(self.at, Use::LatentTrap, taint.origin);
            }
        }
        taint
    }

    /// Only the first draw is reported: the rest need the same.
    pub(super) fn draw_unseeded(&mut self) {
        if !std::mem::replace(&mut self.shared.issues.has_unseeded_draw, true) {
            self.report(Mistake::Unseeded);
        }
    }

    #[inline]
    pub(super) fn lanewise(&mut self, rule: LaneRule) {
        let LaneRule { count, from, to, raises, shares_second, repeats } = rule;
        let shared = shares_second.then(|| self.whole(2));
        self.write_lanes(to, |step, lane| {
            if lane >= count && !repeats {
                return Taint::default();
            }
            let lane = lane & (count - 1);
            let second = shared.unwrap_or_else(|| step.lane(2, from, lane));
            step.exposed(step.lane(1, from, lane) | second, raises)
        });
    }
}
