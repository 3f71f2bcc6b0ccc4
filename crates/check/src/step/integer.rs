//! Instructions that work on bits.

use super::ShadowStep;
use crate::{bits, shadow::Shadow};

impl ShadowStep<'_> {
    #[inline]
    pub(super) fn wordwise(&mut self, rule: impl Fn(&Shadow, &Shadow) -> Shadow) {
        for word in 0..self.operand(0).words.into() {
            self.write(0, word, rule(&self.read(1, word), &self.read(2, word)));
        }
    }

    /// `add` and `sub`, which also note where a number goes below zero.
    #[inline]
    pub(super) fn sum(&mut self, rule: fn(&Shadow, &Shadow) -> Shadow, exact: fn(u32, u32) -> u32) {
        let (x, y) = (self.read(1, 0), self.read(2, 0));
        let wrapped_at = match (x.bits as i32, exact(x.bits, y.bits) as i32) {
            (_, 0..) => 0,
            (0.., _) => self.at.pc,
            _ => x.wrapped_at,
        };
        self.write(0, 0, Shadow { wrapped_at, ..rule(&x, &y) });
    }

    pub(super) fn movz(&mut self) {
        let (old, condition, new) = (self.read(0, 0), self.read(1, 0), self.read(2, 0));
        let mut result = if condition.bits == 0 { old } else { new };
        if condition.may_be_zero_or_not() {
            result = bits::either(&old, &new, None);
            result.origin = condition.origin;
        }
        result.loads |= condition.loads;
        self.write(0, 0, result);
    }
}
