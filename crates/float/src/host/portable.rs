//! Any processor, in plain Rust.

use half::f16;

use crate::{Format, Wide, Word, join_halves, order::rank, split_halves};

#[derive(Clone, Copy, Debug)]
pub struct Host(());

#[inline(always)]
fn single(half: u32) -> u32 {
    f16::from_bits(half as u16).to_f32().to_bits()
}

#[inline(always)]
fn half(single: u32) -> u32 {
    f16::from_f32(f32::from_bits(single)).to_bits().into()
}

impl Host {
    pub fn detect() -> Option<Self> {
        Some(Self(()))
    }

    /// The same value, in one vector register. Without that the compiler works back from the uses
    /// of single lanes, and cuts the computation before it into pieces.
    #[inline(always)]
    pub fn pin(self, word: Wide) -> Wide {
        word
    }

    /// Whether any bit is set in both.
    #[inline(always)]
    pub fn overlap(self, x: Wide, y: Wide) -> bool {
        x.zip(y, |x, y| x & y) != Wide::splat(0)
    }

    /// [`Word::select`], for a mask whose lanes are all ones or all zeros.
    #[inline(always)]
    pub fn blend(self, mask: Wide, set: Wide, clear: Wide) -> Wide {
        mask.select(set, clear)
    }

    /// The low and the high words of a pair for each worker.
    #[inline(always)]
    pub fn split(self, pairs: [u64; 6]) -> [Wide; 2] {
        let word = |lane: usize, shift| pairs.get(lane).map_or(0, |pair| (pair >> shift) as u32);
        [0, 32].map(|shift: u32| Wide(std::array::from_fn(|lane| word(lane, shift))))
    }

    /// All ones in each half where `x` is above `y`, with -0 below +0.
    #[inline(always)]
    pub(crate) fn greater_halves(self, x: Wide, y: Wide) -> Wide {
        let ranks = |word| split_halves(word).map(|half| rank(Format::F16, half));
        x.zip(y, |x, y| {
            join_halves([0, 1].map(|at| u32::from(ranks(x)[at] > ranks(y)[at]) * 0xffff))
        })
    }

    /// The low and the high halves as singles.
    #[inline(always)]
    pub(crate) fn widen(self, word: Wide) -> [Wide; 2] {
        [0, 16].map(|shift| word.map(|x| single(x >> shift)))
    }

    /// Rounds to nearest even, with overflow to infinity.
    #[inline(always)]
    pub(crate) fn narrow(self, [lows, highs]: [Wide; 2]) -> Wide {
        lows.zip(highs, |low, high| join_halves([half(low), half(high)]))
    }

    /// The sixteen halves as singles, in their order in memory, which needs no shuffle.
    #[inline(always)]
    pub(crate) fn widen_in_order(self, word: Wide) -> [Wide; 2] {
        let at = |index: usize| single(split_halves(word.0[index / 2])[index % 2]);
        [0, 8].map(|first| Wide(std::array::from_fn(|lane| at(first + lane))))
    }

    /// Undoes [`Host::widen_in_order`], rounding as [`Host::narrow`] does.
    #[inline(always)]
    pub(crate) fn narrow_in_order(self, singles: [Wide; 2]) -> Wide {
        let at = |index: usize| half(singles[index / 8].0[index % 8]);
        Wide(std::array::from_fn(|lane| join_halves([at(2 * lane), at(2 * lane + 1)])))
    }

    /// Four halves as singles, each in every lane.
    #[inline(always)]
    pub(crate) fn widen_for_all(self, [low, high]: [u32; 2]) -> [Wide; 4] {
        [low, low >> 16, high, high >> 16].map(|bits| Wide::splat(single(bits)))
    }

    /// Adds singles in order as doubles, and rounds the total to a single.
    #[inline(always)]
    pub(crate) fn sum_as_doubles<const N: usize>(self, terms: [Wide; N]) -> Wide {
        Wide(std::array::from_fn(|lane| {
            let doubles = terms.iter().map(|term| f64::from(f32::from_bits(term.0[lane])));
            (doubles.sum::<f64>() as f32).to_bits()
        }))
    }

    /// Replaces each half in the six lanes of the workers with its entry.
    #[inline(always)]
    pub(crate) fn look_up(self, table: &[u16; 1 << 16], word: Wide) -> Wide {
        let entries =
            |word| join_halves(split_halves(word).map(|half| table[half as usize].into()));
        Wide(std::array::from_fn(|lane| if lane < 6 { entries(word.0[lane]) } else { 0 }))
    }
}
