//! Any processor, in plain Rust.

use std::sync::atomic::Ordering::Relaxed;

use ipusim_isa::WORKERS;

#[cfg(not(target_arch = "aarch64"))]
use self::plain::{halves, pin, singles};
#[cfg(target_arch = "aarch64")]
use super::neon::{halves, pin, singles};
use crate::{
    Panel, UNITS, Wide, Word, function::Table, join_halves, ordinary::half_rank, split_halves,
};

#[derive(Clone, Copy, Debug)]
pub struct Host(());

#[cfg(not(target_arch = "aarch64"))]
mod plain {
    pub use std::convert::identity as pin;

    use half::f16;

    use crate::Wide;

    #[inline(always)]
    pub fn singles(halves: [u16; 8]) -> Wide {
        Wide(halves.map(|bits| f16::from_bits(bits).to_f32().to_bits()))
    }

    #[inline(always)]
    pub fn halves(singles: Wide) -> [u16; 8] {
        singles.0.map(|bits| f16::from_f32(f32::from_bits(bits)).to_bits())
    }
}

/// Takes each word as two unsigned integers.
#[inline(always)]
fn by_halves(x: Wide, y: Wide, f: impl Fn(u16, u16) -> u16) -> Wide {
    let [mut x, y]: [[u16; 16]; 2] = bytemuck::cast([x.0, y.0]);
    for (x, y) in x.iter_mut().zip(y) {
        *x = f(*x, y);
    }
    Wide(bytemuck::cast(x))
}

impl Host {
    pub fn detect() -> Option<Self> {
        Some(Self(()))
    }

    /// The same value, in one vector register. Without that the compiler works back from the uses
    /// of single lanes, and cuts the computation before it into pieces.
    #[inline(always)]
    pub fn pin(self, word: Wide) -> Wide {
        pin(word)
    }

    /// Whether any bit is set in both.
    #[inline(always)]
    pub fn overlap(self, x: Wide, y: Wide) -> bool {
        x.zip(y, |x, y| x & y).0.iter().fold(0, |all, word| all | word) != 0
    }

    /// Whether `x` has a bit that `y` lacks.
    #[inline(always)]
    pub fn escapes(self, x: Wide, y: Wide) -> bool {
        self.overlap(x, y.map(|y| !y))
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

    /// The bit of each number, which is below 32.
    #[inline(always)]
    pub fn bits(self, numbers: Wide) -> Wide {
        numbers.map(|number| 1 << (number % 32))
    }

    /// Undoes [`Host::split`].
    #[inline(always)]
    pub fn join(self, [lows, highs]: [Wide; 2]) -> [u64; 6] {
        std::array::from_fn(|lane| u64::from(lows.0[lane]) | u64::from(highs.0[lane]) << 32)
    }

    /// The lesser and the greater of each two halves, with -0 below +0.
    #[inline(always)]
    pub(crate) fn ordered_halves(self, x: Wide, y: Wide) -> [Wide; 2] {
        let is_above = |x: u16, y: u16| half_rank(x.into()) > half_rank(y.into());
        let above = by_halves(x, y, |x, y| if is_above(x, y) { u16::MAX } else { 0 });
        [above.select(y, x), above.select(x, y)]
    }

    /// Shifts the sign out of each half.
    #[inline(always)]
    pub(crate) fn without_signs(self, halves: Wide) -> Wide {
        by_halves(halves, halves, u16::wrapping_add)
    }

    #[inline(always)]
    pub(crate) fn max_by_halves(self, x: Wide, y: Wide) -> Wide {
        by_halves(x, y, u16::max)
    }

    #[inline(always)]
    pub(crate) fn excess_by_halves(self, x: Wide, y: Wide) -> Wide {
        by_halves(x, y, u16::saturating_sub)
    }

    /// The low and the high halves as singles.
    #[inline(always)]
    pub(crate) fn widen(self, word: Wide) -> [Wide; 2] {
        [singles(word.0.map(|x| x as u16)), singles(word.0.map(|x| (x >> 16) as u16))]
    }

    /// Rounds to nearest even, with overflow to infinity.
    #[inline(always)]
    pub(crate) fn narrow(self, [lows, highs]: [Wide; 2]) -> Wide {
        let (lows, highs) = (halves(lows), halves(highs));
        Wide(std::array::from_fn(|lane| join_halves([lows[lane].into(), highs[lane].into()])))
    }

    /// The sixteen halves as singles, in their order in memory, which needs no shuffle.
    #[inline(always)]
    pub(crate) fn widen_in_order(self, word: Wide) -> [Wide; 2] {
        let [first, second]: [[u16; 8]; 2] = bytemuck::cast(word.0);
        [singles(first), singles(second)]
    }

    /// Undoes [`Host::widen_in_order`], rounding as [`Host::narrow`] does.
    #[inline(always)]
    pub(crate) fn narrow_in_order(self, singles: [Wide; 2]) -> Wide {
        Wide(bytemuck::cast([halves(singles[0]), halves(singles[1])]))
    }

    /// [`Panel::dots_as_doubles`] in the lanes of the workers, where every sum is exact.
    #[inline(always)]
    pub(crate) fn dots<const N: usize>(self, x: [Wide; N], panel: &Panel) -> [Wide; UNITS] {
        let mut dots = [Wide::splat(0); UNITS];
        for lane in 0..WORKERS {
            for (dot, bits) in dots.iter_mut().zip(panel.dots_as_doubles(x.map(|x| x.0[lane]))) {
                dot.0[lane] = bits;
            }
        }
        dots
    }

    /// Replaces each half in the six lanes of the workers with its entry.
    #[inline(always)]
    pub(crate) fn look_up(self, table: &Table, word: Wide) -> Wide {
        let entries = |word| {
            join_halves(split_halves(word).map(|half| table[half as usize].load(Relaxed).into()))
        };
        Wide(std::array::from_fn(|lane| if lane < WORKERS { entries(word.0[lane]) } else { 0 }))
    }
}
