//! The tuned path: one instruction's arithmetic for all workers at once.
//!
//! Among normal numbers rounded to nearest, the host and the IPU agree and no flag is raised. So a
//! batch computes as the host does, and watches for an infinity, a NaN or a tiny single. In a
//! lane that meets one the results mean nothing, and the caller repeats the work on the reference.

mod estimate;
mod narrow;

use self::narrow::Shape;
use crate::{
    Arithmetic, Draw, Extreme, Format, Function, Host, Operator, Panel, Relation, UNITS, Unary,
    Wide, Word, convert::whole, dot, function::NOT_TABULATED, join_halves, order::rank,
};

/// Exponent fields, once the sign of a single has been shifted out. Below the first a single is
/// tiny: a sum that is zero or not tiny is the same whether or not a denormal operand was flushed.
const NOT_TINY: u32 = (127 - 100) << 24;
const NOT_FINITE: u32 = 0xff << 24;
/// The greatest finite half without its sign, twice.
const FINITE_HALVES: u32 = 0xf7fe_f7fe;

/// What it has seen in each lane. Parts that an instruction leaves alone cost it nothing.
#[derive(Clone, Copy)]
pub struct Batch {
    host: Host,
    given_up: Option<Wide>,
    /// The greatest single without its sign, and one less than the least that is not zero.
    singles: Option<(Wide, Wide)>,
    /// The greatest low and high halves, without their signs.
    halves: Option<Wide>,
    /// If any lane rounds stochastically: all ones in those that do, and the words of their draws.
    stochastic: Option<(Wide, [Wide; 4])>,
}

impl Batch {
    #[inline(always)]
    pub fn new(host: Host) -> Self {
        Self { host, given_up: None, singles: None, halves: None, stochastic: None }
    }

    /// Rounds stochastically where `lanes` is all ones, with [these](Draw::of_words) draws.
    #[inline(always)]
    pub fn with_draws(self, lanes: Wide, draws: [Wide; 4]) -> Self {
        Self { stochastic: Some((lanes, draws)), ..self }
    }

    /// All ones in the lanes that have used a draw, if any has.
    #[inline(always)]
    pub fn stochastic_lanes(&self) -> Option<Wide> {
        Some(self.stochastic?.0)
    }

    /// Not zero in the lanes whose results do not hold.
    #[inline(always)]
    pub fn special_lanes(mut self) -> Wide {
        if let Some(halves) = self.halves {
            self.give_up(self.host.excess_by_halves(halves, Wide::splat(FINITE_HALVES)));
        }
        if let Some((greatest, least)) = self.singles {
            // The high halves decide. A single that is just not tiny counts as tiny too.
            self.give_up(self.host.excess_by_halves(greatest, Wide::splat(NOT_FINITE - 1)));
            self.give_up(self.host.excess_by_halves(Wide::splat(NOT_TINY), least));
        }
        self.given_up.unwrap_or_default()
    }

    #[inline(always)]
    fn finite_halves(&mut self, word: Wide) -> Wide {
        let magnitudes = self.host.without_signs(self.host.pin(word));
        self.halves = Some(match self.halves {
            Some(so_far) => self.host.max_by_halves(so_far, magnitudes),
            None => magnitudes,
        });
        word
    }

    #[inline(always)]
    fn scaled(&self, single: Wide, scale: Wide) -> Wide {
        let factor = scale.map(|scale| scale.wrapping_add(127) << 23);
        self.host.pin(Operator::Multiply.on_host(single, factor))
    }

    #[inline(always)]
    fn quarter(&mut self, word: Wide, format: Wide, lane: usize) -> Wide {
        let byte = word.map(|bits| bits >> (8 * lane) & 0xff);
        self.give_up(byte.mask(|byte| byte == 0x80));
        self.host.pin(byte.zip(format, |byte, format| Shape::of_format_bit(format).widen(byte)))
    }

    /// Half number `lane` of a result, or an infinity.
    #[inline(always)]
    fn half_with_noise(&self, single: Wide, lane: usize) -> Wide {
        let (stochastic, [a, b, c, d]) = self.stochastic.unwrap_or_default();
        let [half] = Wide::each(
            [single, stochastic, a, b, c, d],
            #[inline(always)]
            |[single, stochastic, draw @ ..]| {
                let noise = Draw::of_words(draw).half_noise(lane);
                [Shape::HALF.round(single, noise, stochastic).min(0x7c00) | single >> 16 & 0x8000]
            },
        );
        self.host.pin(half)
    }

    /// Byte number `lane` of a result.
    #[inline(always)]
    fn byte_with_noise(&mut self, single: Wide, format: Wide, lane: usize) -> Wide {
        let (stochastic, [a, b, c, d]) = self.stochastic.unwrap_or_default();
        let [magnitude] = Wide::each(
            [single, format, stochastic, a, b, c, d],
            #[inline(always)]
            |[single, format, stochastic, draw @ ..]| {
                let noise = Draw::of_words(draw).quarter_noise(lane);
                [Shape::of_format_bit(format).round(single, noise, stochastic)]
            },
        );
        let magnitude = self.host.pin(magnitude);
        self.give_up(magnitude.map(|bits| bits >> 7));
        magnitude.zip(single, |bits, single| if bits == 0 { 0 } else { bits | single >> 24 & 0x80 })
    }

    /// The nearest integer to a single whose magnitude is below 2^51.
    #[inline(always)]
    fn integer(&self, single: Wide) -> Wide {
        single.map(|bits| (f64::from(f32::from_bits(bits)) + estimate::WHOLE).to_bits() as u32)
    }
}

impl Arithmetic<Wide> for Batch {
    #[inline(always)]
    fn single(&mut self, word: Wide) -> Wide {
        let host = self.host;
        let word = host.pin(word);
        let greatest = host.pin(word.map(|bits| bits << 1));
        let least = host.pin(greatest.map(|bits| bits.wrapping_sub(1)));
        self.singles = Some(match self.singles {
            Some(so_far) => (
                host.pin(so_far.0.zip(greatest, u32::max)),
                host.pin(so_far.1.zip(least, u32::min)),
            ),
            None => (greatest, least),
        });
        word
    }

    /// Whatever is special about it shows in the result, or makes no difference there.
    #[inline(always)]
    fn passing_single(&mut self, word: Wide) -> Wide {
        word
    }

    #[inline(always)]
    fn give_up(&mut self, word: Wide) {
        let word = self.host.pin(word);
        self.given_up = Some(match self.given_up {
            Some(so_far) => self.host.pin(so_far.zip(word, |x, y| x | y)),
            None => word,
        });
    }

    #[inline(always)]
    fn halves(&mut self, word: Wide) -> [Wide; 2] {
        self.host.widen(self.finite_halves(word))
    }

    #[inline(always)]
    fn widen(&mut self, word: Wide) -> [Wide; 2] {
        self.halves(word)
    }

    #[inline(always)]
    fn quarters(&mut self, word: Wide, format: Wide) -> [Wide; 4] {
        [
            self.quarter(word, format, 0),
            self.quarter(word, format, 1),
            self.quarter(word, format, 2),
            self.quarter(word, format, 3),
        ]
    }

    #[inline(always)]
    fn read_out(&mut self, accumulator: Wide) -> Wide {
        self.single(accumulator)
    }

    #[inline(always)]
    fn read_out_halves(&mut self, accumulators: [Wide; 2], position: usize) -> Wide {
        self.narrow(accumulators, position)
    }

    #[inline(always)]
    fn unary(&mut self, unary: Unary, operand: Wide) -> Wide {
        let (result, doubt) = match unary {
            Unary::Function(function) => estimate::evaluate(function, operand),
            Unary::ToSigned => {
                (self.integer(operand), operand.mask(|x| x << 1 >= (127 + 31) << 24))
            }
            Unary::ToUnsigned => (self.integer(operand), operand.mask(|x| x >= (127 + 32) << 23)),
            Unary::ToWhole(mode) => return whole(operand, mode),
        };
        self.give_up(doubt);
        self.host.pin(result)
    }

    #[inline(always)]
    fn apply(&mut self, operator: Operator, x: Wide, y: Wide) -> Wide {
        self.single(operator.on_host(x, y))
    }

    #[inline(always)]
    fn product(&mut self, x: Wide, y: Wide) -> Wide {
        self.apply(Operator::Multiply, x, y)
    }

    #[inline(always)]
    fn accumulate(&mut self, accumulator: Wide, x: Wide) -> Wide {
        self.apply(Operator::Add, accumulator, x)
    }

    #[inline(always)]
    fn dot_of_two(&mut self, x: [Wide; 2], y: [Wide; 2]) -> Wide {
        self.host.pin(dot::of_two(x, y))
    }

    #[inline(always)]
    fn dots<const N: usize>(&mut self, x: [Wide; N], panel: &Panel) -> [Wide; UNITS] {
        self.give_up(panel.refuses(x));
        self.host.dots(x, panel)
    }

    #[inline(always)]
    fn narrow(&mut self, operands: [Wide; 2], position: usize) -> Wide {
        if self.stochastic.is_none() {
            return self.finite_halves(self.host.narrow(operands));
        }
        let low = self.half_with_noise(operands[0], 2 * position);
        let high = self.half_with_noise(operands[1], 2 * position + 1);
        self.finite_halves(low.zip(high, |low, high| join_halves([low, high])))
    }

    #[inline(always)]
    fn narrow_to_quarters(
        &mut self,
        operands: [Wide; 2],
        format: Wide,
        scale: Wide,
        position: usize,
    ) -> Wide {
        let low = self.byte_with_noise(self.scaled(operands[0], scale), format, 2 * position);
        let high = self.byte_with_noise(self.scaled(operands[1], scale), format, 2 * position + 1);
        low.zip(high, |low, high| low | high << 8)
    }

    #[inline(always)]
    fn quarters_to_halves(&mut self, word: Wide, format: Wide, scale: Wide) -> Wide {
        let (low, high) = (self.quarter(word, format, 0), self.quarter(word, format, 1));
        self.finite_halves(self.host.narrow([self.scaled(low, scale), self.scaled(high, scale)]))
    }

    /// Only the result is checked: an operand that is not finite makes it so too, and halves
    /// never make a denormal single.
    #[inline(always)]
    fn apply_to_halves(&mut self, operator: Operator, x: Wide, y: Wide, position: usize) -> Wide {
        let host = self.host;
        if self.stochastic.is_some() {
            let (x, y) = (host.widen(x), host.widen(y));
            return self
                .narrow([operator.on_host(x[0], y[0]), operator.on_host(x[1], y[1])], position);
        }
        let (x, y) = (host.widen_in_order(x), host.widen_in_order(y));
        let results = [operator.on_host(x[0], y[0]), operator.on_host(x[1], y[1])];
        self.finite_halves(host.narrow_in_order(results))
    }

    #[inline(always)]
    fn half_extreme(&mut self, extreme: Extreme, x: Wide, y: Wide) -> Wide {
        let (x, y) = (self.finite_halves(x), self.finite_halves(y));
        let [least, greatest] = self.host.ordered_halves(x, y);
        match extreme {
            Extreme::Least => least,
            Extreme::Greatest => greatest,
        }
    }

    #[inline(always)]
    fn single_extreme(&mut self, extreme: Extreme, x: Wide, y: Wide) -> Wide {
        let key = |bits| rank(Format::F32, bits);
        self.single(x)
            .zip(self.single(y), |x, y| if extreme.prefers(key(x), key(y)) { x } else { y })
    }

    #[inline(always)]
    fn half_compare(&mut self, relation: Relation, x: Wide, y: Wide) -> Wide {
        let (x, y) = (self.halves(x), self.halves(y));
        let lows = self.host.pin(compare(relation, x[0], y[0]));
        let highs = self.host.pin(compare(relation, x[1], y[1]));
        Wide::splat(0xffff).select(lows, highs)
    }

    #[inline(always)]
    fn single_compare(&mut self, relation: Relation, x: Wide, y: Wide) -> Wide {
        compare(relation, self.single(x), self.single(y))
    }

    #[inline(always)]
    fn half_clamp(&mut self, x: Wide, limits: Wide) -> Wide {
        let low = limits.map(|limits| join_halves([limits; 2]));
        let high = limits.map(|limits| join_halves([limits >> 16; 2]));
        let above = self.half_compare(Relation::Greater, x, high);
        above.select(high, self.half_extreme(Extreme::Greatest, x, low))
    }

    #[inline(always)]
    fn single_clamp(&mut self, x: Wide, [low, high]: [Wide; 2]) -> Wide {
        let above = self.single_compare(Relation::Greater, x, high);
        above.select(high, self.single_extreme(Extreme::Greatest, x, low))
    }

    /// Filling the table is left to the reference, which keeps that call out of this path.
    #[inline(always)]
    fn half_function(&mut self, function: Function, word: Wide) -> Wide {
        let entries = self.host.look_up(function.table(), word);
        let mut missing: [u16; 16] = bytemuck::cast(entries.0);
        for entry in &mut missing {
            *entry = if *entry == 0 { u16::MAX } else { 0 };
        }
        self.give_up(Wide(bytemuck::cast(missing)));
        entries.map(|entries| entries ^ join_halves([NOT_TABULATED.into(); 2]))
    }
}

#[inline(always)]
fn compare(relation: Relation, x: Wide, y: Wide) -> Wide {
    x.zip(y, |x, y| if relation.holds(f32::from_bits(x), f32::from_bits(y)) { u32::MAX } else { 0 })
}
