//! The weights of one set of matrix units, decoded once for all the instructions that use them.

use crate::{
    Arithmetic, Format, Fpu, Wide, Word,
    format::SINGLE_SIGN,
    ordinary::{are_finite_halves, widen},
};

/// The units in a set.
pub const UNITS: usize = 8;
/// The exponent field of a single that is not finite.
const NOT_FINITE: u32 = 0xff;

/// One weight register of each unit: four halves or eight 8-bit floats.
#[derive(Clone, Copy)]
#[repr(C, align(32))]
pub struct Panel {
    /// By term, then by unit.
    pub(crate) weights: [[f64; UNITS]; 8],
    format: Format,
    registers: [[u32; 2]; UNITS],
    /// The [`spread`] that `x` may have for doubles to hold every sum exactly.
    room: i32,
}

/// How many binades lie between the greatest term and the least that is not zero. Four terms are
/// halves, and their denormals have no finer steps than the lowest binade.
#[inline(always)]
fn spread<W: Word, const N: usize>(terms: [W; N]) -> W {
    let (mut greatest, mut least) = (W::splat(0), W::splat(!SINGLE_SIGN));
    for term in terms {
        let magnitude = term.map(|bits| bits & !SINGLE_SIGN);
        greatest = greatest.zip(magnitude, u32::max);
        // The decrement takes zeros out of the running.
        least = least.zip(magnitude, |least, x| least.min(x.wrapping_sub(1)));
    }
    let lowest = if N == 4 { 127 - 14 } else { 0 };
    greatest.zip(least, |greatest, least| (greatest >> 23).wrapping_sub(lowest.max(least >> 23)))
}

impl Panel {
    /// What a set has whose units take no part.
    pub const ZEROS: Self =
        Self { weights: [[0.0; _]; _], format: Format::F16, registers: [[0; 2]; _], room: 0 };

    pub fn new(format: Format, registers: [[u32; 2]; UNITS]) -> Self {
        let mut panel = Self::ZEROS;
        panel.load(format, registers);
        panel
    }

    /// Replaces the weights.
    pub fn load(&mut self, format: Format, registers: [[u32; 2]; UNITS]) {
        (self.format, self.registers) = (format, registers);
        if format == Format::F16 { self.decode::<4>() } else { self.decode::<8>() }
    }

    fn decode<const N: usize>(&mut self) {
        // A sum needs the bits of two significands, those of its carries, and both spreads.
        let spare = f64::MANTISSA_DIGITS - 2 * if N == 4 { 11 } else { 4 } - N.ilog2();
        let (terms, are_finite) = self.terms::<N>();
        for (weights, terms) in self.weights.iter_mut().zip(terms) {
            *weights = terms.0.map(|bits| f32::from_bits(bits).into());
        }
        let widest = spread(terms).0.into_iter().fold(0, |widest, it| widest.max(it as i32));
        self.room = if are_finite { spare as i32 - widest } else { i32::MIN };
    }

    /// Each with a lane for each unit, and whether all are finite. If not, they mean nothing.
    fn terms<const N: usize>(&self) -> ([Wide; N], bool) {
        if self.format == Format::F16 {
            let words = [0, 1].map(|word| Wide(self.registers.map(|it| it[word])));
            let term = |term: usize| words[term / 2].map(|it| widen(it >> (16 * (term % 2))));
            let are_finite = self.registers.as_flattened().iter().all(|&it| are_finite_halves(it));
            return (std::array::from_fn(term), are_finite);
        }
        let units: [[u32; N]; UNITS] =
            std::array::from_fn(|unit| self.operands(&mut Fpu::default(), unit));
        let terms = std::array::from_fn(|term| Wide(units.map(|terms| terms[term])));
        (terms, units.into_iter().all(are_finite))
    }

    fn operands<const N: usize>(&self, fpu: &mut Fpu, unit: usize) -> [u32; N] {
        let mut operands = [0; N];
        for (half, word) in operands.chunks_mut(N / 2).zip(self.registers[unit]) {
            match self.format {
                Format::F16 => half.copy_from_slice(&fpu.halves(word)),
                format => {
                    half.copy_from_slice(&fpu.quarters(word, (format == Format::F143).into()))
                }
            }
        }
        operands
    }

    /// All ones where a finite `x` needs [`Fpu::dots_term_by_term`].
    #[inline(always)]
    pub(crate) fn refuses<W: Word, const N: usize>(&self, x: [W; N]) -> W {
        spread(x).mask(|spread| spread as i32 > self.room)
    }

    /// The products of `x` with each unit's weights, added as doubles and rounded to a single.
    #[inline(always)]
    pub(crate) fn dots_as_doubles<const N: usize>(&self, x: [u32; N]) -> [u32; UNITS] {
        let mut sums = [-0.0; UNITS];
        for (x, weights) in x.into_iter().zip(&self.weights) {
            for (sum, weight) in sums.iter_mut().zip(weights) {
                *sum += f64::from(f32::from_bits(x)) * weight;
            }
        }
        sums.map(|sum| (sum as f32).to_bits())
    }
}

#[inline(always)]
pub(crate) fn are_finite<const N: usize>(singles: [u32; N]) -> bool {
    singles.iter().fold(true, |all, bits| all & (bits >> 23 & 0xff != NOT_FINITE))
}

impl Fpu {
    /// The definition of [`Arithmetic::dots`], which holds for any operands.
    #[cold]
    pub fn dots_term_by_term<const N: usize>(
        &mut self,
        x: [u32; N],
        panel: &Panel,
    ) -> [u32; UNITS] {
        std::array::from_fn(|unit| {
            let weights = panel.operands(self, unit);
            self.dot(x, weights)
        })
    }
}
