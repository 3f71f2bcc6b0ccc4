//! Instructions that use the accumulators, other than AMP and SLIC.

use ipusim_float::Flags;
use ipusim_isa::Register;
use ipusim_tile::Cause;

use super::ShadowStep;
use crate::{
    Use, bits,
    rule::Accumulate,
    shadow::{Shadow, Taint},
    thread::Accumulator,
};

impl ShadowStep<'_> {
    pub(super) fn accumulate(&mut self, rule: Accumulate) {
        match rule {
            Accumulate::Lanes(bits) => {
                for lane in 0..32 * usize::from(self.operand(0).words) / bits {
                    self.add_to(2 * lane, self.lane(0, bits, lane) | self.lane(1, bits, lane));
                }
            }
            Accumulate::Outer => {
                for lane in 0..4 {
                    self.add_to(2 * lane, self.lane(0, 32, lane % 2) | self.lane(1, 32, lane / 2));
                }
            }
            Accumulate::Scaled(bits) => self.scaled(bits),
            Accumulate::Gacc => self.read_out(16, |lane| 2 * lane),
            Accumulate::Gina(bits) => self.gina(bits),
            Accumulate::Istacc => self.istacc(),
            Accumulate::Stacc => self.stacc(),
        }
    }

    /// Makes this instruction the first reader of state that has had none.
    #[inline]
    pub(super) fn consumed(&mut self, taint: Taint) -> Taint {
        let origins = &mut self.shared.origins;
        let origin = origins.read_at(taint.origin, self.at);
        Taint { origin, carried: origins.read_at(taint.carried, self.at), ..taint }
    }

    #[inline]
    pub(super) fn accumulator(&mut self, number: usize) -> Taint {
        self.consumed(self.thread.accumulators[number].taint)
    }

    #[inline]
    fn add_to(&mut self, number: usize, term: Taint) {
        let sum = self.accumulator(number) | self.exposed(term, Flags::INVALID);
        self.thread.accumulators[number] = sum.into();
    }

    /// Converts an accumulator into each lane of the first operand.
    #[inline]
    pub(super) fn read_out(&mut self, bits: usize, number: impl Fn(usize) -> usize) {
        let raises = if bits == 16 { Flags::INVALID | Flags::OVERFLOW } else { Flags::OVERFLOW };
        self.write_lanes(bits, |step, lane| {
            let taint = step.accumulator(number(lane));
            if step.fault.is_some() && step.has_overflowed(number(lane), bits) {
                step.shared.report_undefined(step.at, Use::Trap, taint.carried);
            }
            step.exposed(taint, raises)
        });
    }

    /// Whether the instruction has trapped, and reading out this accumulator is a reason.
    #[cold]
    fn has_overflowed(&self, number: usize, bits: usize) -> bool {
        const LARGEST_HALF: f32 = 65504.0;
        let value = f32::from_bits(self.tile.accumulators(self.at.context)[number]);
        self.fault.is_some_and(|fault| matches!(fault.cause, Cause::Float(_)))
            && value.abs() > if bits == 16 { LARGEST_HALF } else { f32::MAX }
    }

    /// `axpy` and `mix`.
    fn scaled(&mut self, bits: usize) {
        self.read_out(bits, |lane| 2 * lane);
        let scale = self.consumed(self.thread.tas.whole());
        let scale = self.exposed(scale, Flags::INVALID);
        // On zeros they only drain the accumulators, and then the scale does not matter yet.
        let is_zero = |position| self.operand(position).register() >= Register::A(14);
        if !(is_zero(1) && (bits == 32 || is_zero(2))) && scale.origin.is_some() {
            self.shared.report_undefined(self.at, Use::Scale, scale.origin);
        }
        for lane in 0..64 / bits {
            let terms = self.lane(1, bits, lane) | self.lane(2, bits, lane);
            self.thread.accumulators[2 * lane] =
                (scale | self.exposed(terms, Flags::INVALID)).into();
        }
    }

    fn gina(&mut self, bits: usize) {
        let head = Accumulate::gina_head(self.operand(2).value);
        self.read_out(bits, |lane| head + 2 * lane);
        for unit in 0..8 {
            self.thread.accumulators[head + 2 * unit] = match unit {
                ..6 => self.thread.accumulators[head + 2 * unit + 4],
                _ => self.exposed(self.lane(1, bits, unit - 6), Flags::INVALID).into(),
            };
        }
    }

    /// Copies accumulator `first` and the one two above it into the first operand, as they are.
    fn read_raw(&mut self, first: usize) {
        for word in 0..2 {
            let mut value = Shadow::from(self.accumulator(first + 2 * word));
            value.undefined &= !self.thread.accumulators[first + 2 * word].defined;
            self.write(0, word, value);
        }
    }

    /// Moves the first `count` odd accumulators down, each from the one `distance` above it.
    fn shift_odd(&mut self, count: usize, distance: usize) {
        for number in (1..2 * count).step_by(2) {
            self.thread.accumulators[number] = self.thread.accumulators[number + distance];
        }
    }

    fn istacc(&mut self) {
        let phase = self.operand(3).value as usize % 2;
        self.read_raw(1);
        if phase == 0 {
            self.shift_odd(2, 4);
        }
        for lane in 0..4 {
            let halves = if lane % 2 == 0 { [0, 1, 4, 5] } else { [2, 3, 6, 7] };
            let pair = bits::pick(self.register(1, lane / 2), self.register(2, lane / 2), halves);
            self.thread.accumulators[4 * lane + 2 * phase] =
                Accumulator { taint: pair.whole(), defined: !pair.undefined };
        }
    }

    fn stacc(&mut self) {
        let phase = self.operand(1).value as usize % 2;
        self.read_raw(phase);
        match phase {
            0 => self.shift_odd(6, 3),
            _ => self.shift_odd(4, 4),
        }
    }
}
