//! The tuned path: one instruction's arithmetic for all workers at once.
//!
//! Among finite numbers rounded to nearest, the host and the IPU agree and no flag is raised. So a
//! batch computes as the host does and watches for an infinity or a NaN. If it meets one, its
//! results mean nothing, and the caller repeats the instruction on the reference.

use crate::{
    Arithmetic, Extreme, Format, Function, Host, Relation, Wide, Word, dot,
    format::{SINGLE_EXPONENT, flush},
    join_halves,
    order::{level, rank},
    split_halves,
};

/// The sign bits of both halves, which is where the checks leave their marks.
const MARKS: u32 = 0x8000_8000;

#[derive(Clone, Copy)]
pub struct Batch {
    host: Host,
    marks: Wide,
}

impl Batch {
    #[inline(always)]
    pub fn new(host: Host) -> Self {
        Self { host, marks: Wide::splat(0) }
    }

    /// Leaves the lanes where `mask` is all ones to the reference.
    #[inline(always)]
    pub fn give_up(&mut self, mask: Wide) {
        self.marks = self.marks.zip(mask, |marks, mask| marks | mask);
    }

    /// Whether the results hold in every lane where `active` is all ones.
    #[inline(always)]
    pub fn holds_for(self, active: Wide) -> bool {
        !self.host.overlap(self.marks, active.map(|mask| mask & MARKS))
    }

    /// An exponent of all ones carries into the sign bit.
    #[inline(always)]
    fn finite_single(&mut self, word: Wide) -> Wide {
        self.give_up(word.map(|bits| (bits & SINGLE_EXPONENT) + 0x0080_0000));
        word
    }

    #[inline(always)]
    fn finite_halves(&mut self, word: Wide) -> Wide {
        self.give_up(word.map(|bits| (bits & 0x7c00_7c00) + 0x0400_0400));
        word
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
        self.finite_single(word).map(flush)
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
            *single = byte.zip(format, quarter_to_single);
        }
        singles
    }

    #[inline(always)]
    fn read_out(&mut self, accumulator: Wide) -> Wide {
        self.single(accumulator)
    }

    #[inline(always)]
    fn add(&mut self, x: Wide, y: Wide) -> Wide {
        self.single(x.zip_singles(y, |x, y| x + y))
    }

    #[inline(always)]
    fn multiply(&mut self, x: Wide, y: Wide) -> Wide {
        self.single(x.zip_singles(y, |x, y| x * y))
    }

    #[inline(always)]
    fn product(&mut self, x: Wide, y: Wide) -> Wide {
        self.multiply(x, y)
    }

    #[inline(always)]
    fn accumulate(&mut self, accumulator: Wide, x: Wide) -> Wide {
        self.add(accumulator.map(flush), x)
    }

    #[inline(always)]
    fn dot<const N: usize>(&mut self, x: [Wide; N], y: [Wide; N]) -> Wide {
        let terms = dot::products(x, y);
        if let [first, second] = terms[..] {
            return first.zip_singles(second, |x, y| x + y);
        }
        self.give_up(dot::too_spread_for_doubles(terms));
        self.host.sum_as_doubles(terms)
    }

    #[inline(always)]
    fn narrow(&mut self, operands: [Wide; 2], _position: usize) -> Wide {
        self.finite_halves(self.host.narrow(operands))
    }

    #[inline(always)]
    fn half_extreme(&mut self, extreme: Extreme, x: Wide, y: Wide) -> Wide {
        // `rank`, in 16 bits so that a vector holds twice as many.
        let key = |bits: u16| bits as i16 ^ (bits as i16 >> 15 & i16::MAX);
        self.finite_halves(x).zip_halves(self.finite_halves(y), |x, y| {
            if extreme.prefers(key(x), key(y)) { x } else { y }
        })
    }

    #[inline(always)]
    fn single_extreme(&mut self, extreme: Extreme, x: Wide, y: Wide) -> Wide {
        let key = |bits| rank(Format::F32, bits);
        self.single(x)
            .zip(self.single(y), |x, y| if extreme.prefers(key(x), key(y)) { x } else { y })
    }

    #[inline(always)]
    fn half_compare(&mut self, relation: Relation, x: Wide, y: Wide) -> Wide {
        let key = |bits: u16| level(Format::F16, bits.into()) as i16;
        self.finite_halves(x).zip_halves(self.finite_halves(y), |x, y| {
            if relation.holds(key(x), key(y)) { u16::MAX } else { 0 }
        })
    }

    #[inline(always)]
    fn single_compare(&mut self, relation: Relation, x: Wide, y: Wide) -> Wide {
        self.single(x).zip(self.single(y), |x, y| {
            if relation.holds(f32::from_bits(x), f32::from_bits(y)) { u32::MAX } else { 0 }
        })
    }

    #[inline(always)]
    fn half_function(&mut self, function: Function, mut word: Wide) -> Wide {
        let table = function.half_table();
        // Look-ups do not vectorise, so the two lanes that hold no worker are worth skipping.
        for bits in &mut word.0[..6] {
            let [low, high] = split_halves(*bits);
            *bits = join_halves([table[low as usize].into(), table[high as usize].into()]);
        }
        self.finite_halves(word)
    }
}
