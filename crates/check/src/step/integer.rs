//! Instructions that work on bits.

use ipusim_isa::Register;

use super::ShadowStep;
use crate::{
    anchor::Anchor,
    bits,
    rule::Rule,
    shadow::{Shadow, bytes_with},
    thread::ShadowThread,
};

/// What is known of a register, beyond its bits one by one, until it is next written. Swaps, merges
/// and clamps make a defined value out of undefined ones in two or three steps.
#[derive(Clone, Copy)]
pub(crate) struct Relation {
    pub register: Register,
    written_at: u32,
    fact: Fact,
}

impl Relation {
    /// Whether it holds for the register of this index, and could give a defined value more than
    /// the bytes that it is a copy of.
    pub fn binds(&self, thread: &ShadowThread, index: usize) -> bool {
        self.register.index() == index
            && self.written_at == thread.written_at[index]
            && self.fact.binds()
    }
}

impl Fact {
    fn binds(&self) -> bool {
        matches!(self, Self::Difference(sides, _) if !sides.iter().all(is_plain))
    }
}

fn is_plain(value: &Shadow) -> bool {
    (value.undefined, value.anchor, value.wrapped_at) == (0, Anchor::NONE, 0)
}

#[derive(Clone, Copy)]
enum Fact {
    /// It is the `xor` of two values in the bits of the mask, and zero elsewhere.
    Difference([Shadow; 2], u32),
    /// It is the sum of two values.
    Sum([Shadow; 2]),
    /// It is the first value less the second.
    Less([Shadow; 2]),
    /// It is no more than this, with sign.
    AtMost(u32),
}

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
        let sum = Shadow { wrapped_at, ..rule(&x, &y) };
        if self.plan.may_make_frame(self.at.context.mode()) && sum.anchor == Anchor::OWN {
            self.make_frame(exact(x.bits, y.bits));
        }
        if x.undefined | y.undefined == 0 {
            return self.write(0, 0, sum);
        }
        self.undefined_sum(x, y, sum);
    }

    /// Facts about sums matter only while they are undefined, so defined ones need not renew them.
    #[cold]
    fn undefined_sum(&mut self, x: Shadow, y: Shadow, sum: Shadow) {
        let subtracts = matches!(self.plan.rule, Rule::Sub);
        let [first, second] =
            [(1, &x), (2, &y)].map(|(at, it)| self.fact(at).filter(|_| it.undefined != 0));
        let rest = match (subtracts, first, second) {
            (true, Some(Fact::Sum([a, b])), _) if is_same(&b, &y) => Some(a),
            (true, Some(Fact::Sum([a, b])), _) if is_same(&a, &y) => Some(b),
            (true, _, Some(Fact::Less([a, b]))) if is_same(&a, &x) => Some(b),
            (false, Some(Fact::Less([a, b])), _) if is_same(&b, &y) => Some(a),
            (false, _, Some(Fact::Less([a, b]))) if is_same(&b, &x) => Some(a),
            _ => None,
        };
        let result = rest.map_or(sum, |it| Shadow { loads: sum.loads, ..it });
        self.conclude(result, Some(if subtracts { Fact::Less([x, y]) } else { Fact::Sum([x, y]) }));
    }

    #[inline]
    pub(super) fn setzi(&mut self) {
        let anchor = self.shared.memory.layout.constant_anchor(self.at.pc, self.operand(1).value);
        self.write(0, 0, Shadow { anchor, ..Shadow::default() });
    }

    #[inline]
    fn fact(&self, position: usize) -> Option<Fact> {
        let operand = self.operand(position);
        let holds = |it: &&Relation| {
            operand.words != 0
                && it.register == operand.register()
                && it.written_at == self.thread.written_at[it.register.index()]
        };
        self.thread.relations.iter().find(holds).map(|it| it.fact)
    }

    /// Writes the result, with what else is known of it.
    #[inline]
    fn conclude(&mut self, result: Shadow, fact: Option<Fact>) {
        let (register, written_at) = (self.operand(0).register(), self.at.pc);
        self.thread.relations.retain(|it| it.register != register);
        if let Some(fact) = fact {
            self.thread.relations.push(Relation { register, written_at, fact });
        }
        self.write(0, 0, result);
    }

    pub(super) fn xor(&mut self) {
        let (x, y) = (self.read(1, 0), self.read(2, 0));
        let undone = |fact, other: &Shadow| {
            let Some(Fact::Difference([first, second], mask)) = fact else { return None };
            let sides = [(first, second), (second, first)];
            let (_, rest) = sides.into_iter().find(|(side, _)| is_same(side, other))?;
            // With plain sides only copies are at stake, so that the relation may be forgotten.
            let (merged, mut rest) = (merged(&rest, other, mask), bits::xor(&x, &y));
            if !(is_plain(&first) && is_plain(&second)) {
                rest = merged;
            }
            Some(Shadow { loads: x.loads | y.loads, copy_of: merged.copy_of, ..rest })
        };
        let result = undone(self.fact(1), &y).or_else(|| undone(self.fact(2), &x));
        let result = result.unwrap_or_else(|| bits::xor(&x, &y));
        self.conclude(result, Some(Fact::Difference([x, y], u32::MAX)));
    }

    #[inline]
    pub(super) fn and(&mut self, inverts: bool) {
        let (x, y) = (self.read(1, 0), self.read(2, 0));
        let masked = |fact, value: &Shadow, by: &Shadow, inverts: bool| {
            let kept = if inverts { !by.bits } else { by.bits };
            match fact {
                _ if by.undefined != 0 => None,
                Some(Fact::Difference(sides, mask)) => Some(Fact::Difference(sides, mask & kept)),
                // Some bytes of a loaded word, which an `xor` with that word then clears.
                _ if !is_whole_bytes(kept) => None,
                _ if value.undefined != 0 => {
                    Some(Fact::Difference([*value, Shadow::default()], kept))
                }
                _ if value.copy_of != [0; 4] && by.copy_of == [0; 4] => {
                    let plain = Shadow { anchor: Anchor::NONE, wrapped_at: 0, ..*value };
                    Some(Fact::Difference([plain, Shadow::default()], kept))
                }
                _ => None,
            }
        };
        let second = masked(self.fact(2), &y, &x, false).filter(|_| !inverts);
        let fact = match masked(self.fact(1), &x, &y, inverts) {
            Some(first) if first.binds() || !second.is_some_and(|it| it.binds()) => Some(first),
            _ => second,
        };
        self.conclude(if inverts { bits::andc(&x, &y) } else { bits::and(&x, &y) }, fact);
    }

    pub(super) fn min(&mut self) {
        let (x, y) = (self.read(1, 0), self.read(2, 0));
        let result = bits::min(&x, &y);
        let most = x.bounds().1.min(y.bounds().1);
        let is_bounded = result.undefined != 0 && most as i32 >= 0;
        self.conclude(result, is_bounded.then_some(Fact::AtMost(most)));
    }

    pub(super) fn max(&mut self) {
        let (x, y) = (self.read(1, 0), self.read(2, 0));
        let mut result = bits::max(&x, &y);
        for (position, floor) in [(1, &y), (2, &x)] {
            if let Some(Fact::AtMost(most)) = self.fact(position) {
                result.undefined &= bits::up_to(most.max(floor.bounds().1));
            }
        }
        self.conclude(result, None);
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

fn is_whole_bytes(mask: u32) -> bool {
    bytes_with(mask) & bytes_with(!mask) == 0
}

/// Whether two values are copies of one, as far as their shadows tell.
fn is_same(x: &Shadow, y: &Shadow) -> bool {
    let is_alike = |byte: usize| {
        bytes_with(x.undefined) >> byte & 1 == 0 || x.copy_of[byte] == y.copy_of[byte]
    };
    (x.bits, x.undefined, x.whole().origin) == (y.bits, y.undefined, y.whole().origin)
        && (0..4).all(is_alike)
}

/// `inside` in the bits of the mask, and `outside` elsewhere.
fn merged(inside: &Shadow, outside: &Shadow, mask: u32) -> Shadow {
    if mask == u32::MAX {
        return *inside;
    }
    let part = |it: &Shadow, mask| Shadow { undefined: it.undefined & mask, ..*it };
    let (inside, outside) = (part(inside, mask), part(outside, !mask));
    let copy_of = std::array::from_fn(|byte| {
        match (bytes_with(mask) >> byte & 1, bytes_with(!mask) >> byte & 1) {
            (1, 0) => inside.copy_of[byte],
            (0, 1) => outside.copy_of[byte],
            _ => 0,
        }
    });
    Shadow { copy_of, ..inside.mixed(&outside, inside.undefined | outside.undefined) }
}
