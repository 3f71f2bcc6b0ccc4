//! The tuned path: one instruction's arithmetic for all workers at once.
//!
//! Among normal numbers rounded to nearest, the host and the IPU agree and no flag is raised. So a
//! batch computes as the host does, and watches for an infinity, a NaN or a denormal single. In a
//! lane that meets one the results mean nothing, and the caller repeats the work on the reference.

use crate::{
    Arithmetic, Extreme, Format, Function, Host, Operator, Relation, Wide, Word, dot, order::rank,
};

/// Exponent fields, once the sign of a single has been shifted out.
const LOWEST_NORMAL: u32 = 0x01 << 24;
const NOT_FINITE: u32 = 0xff << 24;

/// What it has seen in each lane. Parts that an instruction leaves alone cost it nothing.
#[derive(Clone, Copy)]
pub struct Batch {
    host: Host,
    given_up: Option<Wide>,
    /// The greatest single without its sign, and one less than the least that is not zero.
    singles: Option<(Wide, Wide)>,
    /// The sign bit of each half is set if that half was not finite.
    halves: Option<Wide>,
}

impl Batch {
    #[inline(always)]
    pub fn new(host: Host) -> Self {
        Self { host, given_up: None, singles: None, halves: None }
    }

    /// Leaves the lanes where `word` is not zero to the reference.
    #[inline(always)]
    pub fn give_up(&mut self, word: Wide) {
        self.given_up = Some(self.union(self.given_up, word));
    }

    /// Not zero in the lanes whose results do not hold.
    #[inline(always)]
    pub fn special_lanes(mut self) -> Wide {
        if let Some(halves) = self.halves {
            self.give_up(halves.map(|marks| marks & 0x8000_8000));
        }
        if let Some((greatest, least)) = self.singles {
            self.give_up(greatest.map(|bits| bits.max(NOT_FINITE - 1) ^ (NOT_FINITE - 1)));
            self.give_up(least.map(|bits| bits.min(LOWEST_NORMAL - 1) ^ (LOWEST_NORMAL - 1)));
        }
        self.given_up.unwrap_or_default()
    }

    #[inline(always)]
    fn union(&self, so_far: Option<Wide>, word: Wide) -> Wide {
        let word = self.host.pin(word);
        match so_far {
            Some(so_far) => self.host.pin(so_far.zip(word, |x, y| x | y)),
            None => word,
        }
    }

    /// An exponent of all ones carries into the sign bit.
    #[inline(always)]
    fn finite_halves(&mut self, word: Wide) -> Wide {
        let marks = word.map(|bits| (bits & 0x7c00_7c00) + 0x0400_0400);
        self.halves = Some(self.union(self.halves, marks));
        word
    }

    #[inline(always)]
    fn singles(&self, x: Wide, y: Wide, f: impl Fn(f32, f32) -> f32) -> Wide {
        self.host.pin(x.zip_singles(y, f))
    }
}

/// A finite 8-bit float as a single, without the branches or tables that would not vectorise.
#[inline(always)]
fn quarter_to_single(byte: u32, format_bit: u32) -> u32 {
    let (fraction_bits, lowest_exponent) = if format_bit & 1 == 0 { (2, -17) } else { (3, -10) };
    let binades = ((byte & 0x7f) >> fraction_bits).saturating_sub(1);
    let significand = (byte & 0x7f) - (binades << fraction_bits);
    let unit = f32::from_bits(((127 + lowest_exponent) as u32 + binades) << 23);
    (significand as i32 as f32 * unit).to_bits() | (byte & 0x80) << 24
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
        let mut singles = [word; 4];
        for (lane, single) in singles.iter_mut().enumerate() {
            let byte = word.map(|bits| bits >> (8 * lane) & 0xff);
            self.give_up(byte.mask(|byte| byte == 0x80));
            *single = self.host.pin(byte.zip(format, quarter_to_single));
        }
        singles
    }

    #[inline(always)]
    fn read_out(&mut self, accumulator: Wide) -> Wide {
        self.single(accumulator)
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
        let accumulator = self.single(accumulator);
        self.apply(Operator::Add, accumulator, x)
    }

    #[inline(always)]
    fn dot<const N: usize>(&mut self, x: [Wide; N], y: [Wide; N]) -> Wide {
        let mut terms = x;
        for (term, y) in terms.iter_mut().zip(y) {
            *term = self.singles(*term, y, |x, y| x * y);
        }
        if let [first, second] = terms[..] {
            return self.singles(first, second, |x, y| x + y);
        }
        self.give_up(dot::too_spread_for_doubles(terms));
        self.host.sum_as_doubles(terms)
    }

    #[inline(always)]
    fn narrow(&mut self, operands: [Wide; 2], _position: usize) -> Wide {
        self.finite_halves(self.host.narrow(operands))
    }

    /// Only the result is checked: an operand that is not finite makes it so too, and halves
    /// never make a denormal single.
    #[inline(always)]
    fn apply_to_halves(&mut self, operator: Operator, x: Wide, y: Wide, _position: usize) -> Wide {
        let host = self.host;
        let (x, y) = (host.widen_in_order(x), host.widen_in_order(y));
        let results = [operator.on_host(x[0], y[0]), operator.on_host(x[1], y[1])];
        self.finite_halves(host.narrow_in_order(results))
    }

    /// A weight that is not finite shows in the sum.
    #[inline(always)]
    fn accumulate_weighted(&mut self, accumulator: Wide, x: [Wide; 4], weights: [u32; 2]) -> Wide {
        let dot = self.dot(x, self.host.widen_for_all(weights));
        self.accumulate(accumulator, dot)
    }

    #[inline(always)]
    fn half_extreme(&mut self, extreme: Extreme, x: Wide, y: Wide) -> Wide {
        let (x, y) = (self.finite_halves(x), self.finite_halves(y));
        let greater = self.host.greater_halves(x, y);
        match extreme {
            Extreme::Least => greater.select(y, x),
            Extreme::Greatest => greater.select(x, y),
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
    fn half_function(&mut self, function: Function, word: Wide) -> Wide {
        // Building a table is left to the reference, which keeps that call out of this path.
        let results = match function.built_half_table() {
            Some(table) => self.host.look_up(table, word),
            None => Wide::splat(u32::MAX),
        };
        self.finite_halves(results)
    }
}

#[inline(always)]
fn compare(relation: Relation, x: Wide, y: Wide) -> Wide {
    x.zip(y, |x, y| if relation.holds(f32::from_bits(x), f32::from_bits(y)) { u32::MAX } else { 0 })
}
