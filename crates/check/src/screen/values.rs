//! Instructions that touch no memory: the tags that they give, and the counts that they loop on.

use ipusim_float::{Wide, Word};
use ipusim_isa::{Mode, Register};
use ipusim_tile::{ACCUMULATORS, Lanes};

use super::{FIRST_ACCUMULATOR, Pass, Slots, Verdict, plan::Half, tag};
use crate::{
    anchor::Anchor,
    bits,
    rule::Rule,
    step::{ZERO_ACCUMULATORS, is_bad_repeat_count, is_below_zero},
};

#[derive(Clone, Copy)]
pub(super) enum Value {
    Constant(Anchor),
    Copy {
        to: usize,
        from: usize,
        words: u8,
    },
    Sum {
        subtracts: bool,
    },
    /// Any other rule on integers, all of which make plain results of plain sources.
    Bits,
    Jump,
    /// A branch backwards on whether a register is zero.
    Loop,
    Decrement,
    Repeat,
    /// A write to `$FP_CLR`.
    Clear,
}

impl Pass<'_> {
    #[inline(always)]
    pub(super) fn tags(&self, slot: usize) -> Wide {
        self.group.host.pin(self.stretch.tags[slot])
    }

    /// The bits and the tags of one word of an operand.
    #[inline(always)]
    pub(super) fn operand(&self, half: &Half, position: usize, word: usize) -> (Wide, Wide) {
        let operand = half.plan.operands[position];
        let slot = (half.slot(position) + word) % 32;
        match operand.words {
            0 => (Wide::splat(operand.value), Wide::default()),
            _ => (self.group.register(Register::from_index(slot)), self.tags(slot)),
        }
    }

    #[inline(always)]
    pub(super) fn value(&mut self, half: &Half, rule: Value) -> Verdict {
        let is_tagged = half.sources & self.stretch.tagged != 0;
        match rule {
            Value::Constant(anchor) => self.stretch.stage(half.slot(0), Wide::splat(anchor.bits())),
            Value::Copy { to, from, words } => {
                for word in 0..words.into() {
                    if self.stretch.tagged >> (from + word) & 1 == 1 {
                        self.stretch.stage(to + word, self.stretch.tags[from + word]);
                    }
                }
            }
            Value::Sum { subtracts } => self.sum(half, subtracts)?,
            Value::Bits if is_tagged => self.bits(half)?,
            Value::Loop if is_tagged => {
                self.doubt_counts(half, |count, is_wrapped| {
                    is_wrapped && is_below_zero(count, true)
                })?;
            }
            Value::Bits | Value::Loop => {}
            Value::Decrement => {
                self.doubt_counts(half, is_below_zero)?;
                if is_tagged {
                    self.stretch.stage(half.slot(0), self.operand(half, 0, 0).1.map(tag::derived));
                }
            }
            Value::Repeat => self.doubt_counts(half, is_bad_repeat_count)?,
            Value::Jump => self.jump(half)?,
            Value::Clear => self.clear(self.operand(half, 1, 0).0)?,
        }
        Ok(())
    }

    /// `test` takes a count, and whether it has been below zero.
    #[inline(always)]
    fn doubt_counts(&self, half: &Half, test: impl Fn(u32, bool) -> bool) -> Verdict {
        let (counts, tags) = self.operand(half, 0, 0);
        self.doubt(counts.zip(tags, |count, it| test(count, it > tag::ANCHOR).into()))
    }

    #[inline(always)]
    fn sum(&mut self, half: &Half, subtracts: bool) -> Verdict {
        let ((x, x_tags), (y, y_tags)) = (self.operand(half, 1, 0), self.operand(half, 2, 0));
        let (x_terms, y_terms) = (terms(x, x_tags), terms(y, y_tags));
        let (sums, anchors) = match subtracts {
            true => (x.zip(y, u32::wrapping_sub), joined(x_terms, y_terms, Anchor::minus)),
            false => (x.plus(y), joined(x_terms, y_terms, Anchor::plus)),
        };
        let is_negative = |word: Wide| word.mask(|it| (it as i32) < 0);
        let here = Wide::splat(tag::wrapped_at(half.pc));
        let wrapped = is_negative(x).select(x_tags.map(|it| it & !tag::ANCHOR), here);
        let wrapped = is_negative(sums).zip(wrapped, |mask, it| mask & it);
        let tags = self.group.host.pin(anchors.plus(wrapped));
        self.restage(half.slot(0), tags);
        if half.plan.may_make_frame(Mode::Worker) {
            let sums = self.group.host.pin(sums);
            for lane in self
                .among(tags.mask(|it| tag::anchor(it) == Anchor::OWN))
                .unwrap_or_default()
                .iter()
            {
                self.reach_down(lane, half.pc, sums.0[lane])?;
            }
        }
        Ok(())
    }

    /// Pointers seldom meet these, so it is left to the checker's own rules, a worker at a time.
    #[inline(never)]
    fn bits(&mut self, half: &Half) -> Verdict {
        let (rule, to) = (half.plan.rule, half.slot(0));
        for word in 0..half.plan.operands[0].words.into() {
            let (x, y) = (self.operand(half, 1, word), self.operand(half, 2, word));
            let mut tags = Wide::default();
            for lane in self.group.members.iter() {
                let [x, y] = [x, y].map(|(bits, tags)| tag::shadow(tags.0[lane], bits.0[lane]));
                let tag_of = |position, word| self.operand(half, position, word).1.0[lane];
                tags.0[lane] = match rule {
                    Rule::Words(rule) | Rule::Keeps(rule) | Rule::Cancels(rule) => {
                        tag::of(&rule(&x, &y))
                    }
                    Rule::And { inverts: false } => tag::of(&bits::and(&x, &y)),
                    Rule::And { inverts: true } => tag::of(&bits::andc(&x, &y)),
                    Rule::Min => tag::of(&bits::min(&x, &y)),
                    Rule::Max => tag::of(&bits::max(&x, &y)),
                    Rule::Bytes(bytes) => tag::of(&bits::pick(&x, &y, bytes)),
                    Rule::Registers(picks) => tag_of(1 + word, picks[word]),
                    Rule::Movz => tag_of(if x.bits == 0 { 0 } else { 2 }, 0),
                    Rule::Xor if tag::of(&x) | tag::of(&y) == 0 => 0,
                    // A later `xor` may give a tag back, which takes a relation to know.
                    _ => return Err(Lanes::only(lane)),
                };
            }
            self.stretch.stage((to + word) % 32, tags);
        }
        Ok(())
    }

    /// Doubts a return, and a call through a pointer.
    fn jump(&mut self, half: &Half) -> Verdict {
        let (targets, _) = self.operand(half, 0, 0);
        let links = self.group.register(Register::LINK);
        let returns = |&lane: &usize| {
            let mut callers = self.threads[lane].frames.iter().filter_map(|frame| frame.caller);
            targets.0[lane] == self.shared.return_address
                || matches!(links.0[lane].wrapping_sub(half.pc), 4 | 8)
                || callers.any(|(link, _)| link == targets.0[lane])
        };
        self.group.members.iter().find(returns).map_or(Ok(()), |lane| Err(Lanes::only(lane)))
    }

    #[inline(always)]
    fn clear(&mut self, requests: Wide) -> Verdict {
        const ALL: Slots = ((1 << ACCUMULATORS) - 1) << FIRST_ACCUMULATOR;
        if self.stretch.open_status.0 != 0 {
            let open = |lane: usize| self.threads.get(lane).map_or(0, |it| it.status.undefined);
            self.doubt(requests.zip(Wide(std::array::from_fn(open)), |x, y| x & y))?;
        }
        if ALL & !self.stretch.written_by_all != 0
            && let Some(lanes) = self.among(requests.map(|it| it & ZERO_ACCUMULATORS))
        {
            self.stretch.write_first(lanes, ALL);
        }
        Ok(())
    }

    /// As `ShadowStep::make_frame` and `reach_down`.
    pub(super) fn reach_down(&mut self, lane: usize, pc: u32, address: u32) -> Verdict {
        let (thread, mark) = (&self.threads[lane], &mut self.stretch.high_water[lane].stack);
        let Some(depth) = thread.depth_of(address) else { return Ok(()) };
        *mark = depth.max(*mark);
        let broken = thread.broken_budgets(&self.shared.memory.layout, pc, address).next();
        let is_sound = broken.is_none() && address >= thread.own_memory.start;
        if is_sound { Ok(()) } else { Err(Lanes::only(lane)) }
    }
}

/// The anchors of values as terms of a sum.
#[inline(always)]
pub(super) fn terms(bits: Wide, tags: Wide) -> Wide {
    tags.zip(bits, |it, bits| tag::anchor(it).as_term(bits).bits())
}

#[inline(always)]
pub(super) fn joined(x: Wide, y: Wide, join: impl Fn(Anchor, Anchor) -> Anchor) -> Wide {
    x.zip(y, |x, y| join(tag::anchor(x), tag::anchor(y)).bits())
}
