//! x86-64 with AVX2, F16C and FMA. The meaning of each operation is that in `portable.rs`.

#![allow(unsafe_code)]

use std::arch::{asm, x86_64::*};

use crate::{Panel, UNITS, Wide, function::Table};

/// Proof that this processor has AVX2, F16C and FMA, which is what makes each `unsafe` block here
/// sound. The operations are fast only when inlined into a function that enables those features.
#[derive(Clone, Copy, Debug)]
pub struct Host(());

#[inline(always)]
fn vector<T: bytemuck::Pod>(word: Wide) -> T {
    bytemuck::cast(word.0)
}

#[inline(always)]
fn wide<T: bytemuck::Pod>(vector: T) -> Wide {
    Wide(bytemuck::cast(vector))
}

#[inline]
#[target_feature(enable = "avx2")]
fn opaque(mut value: __m256i) -> __m256i {
    // SAFETY: it holds no instruction.
    unsafe {
        asm!("/* {0} */", inout(ymm_reg) value, options(pure, nomem, nostack, preserves_flags))
    };
    value
}

/// The compiler often expands the intrinsic into seven instructions. This also counts as changing
/// memory, so that rows are loaded again after a test instead of being kept on the stack.
#[inline]
#[target_feature(enable = "avx2")]
fn overlap(x: __m256i, y: __m256i) -> bool {
    // SAFETY: it changes only the flags.
    unsafe {
        asm!("vptest {0}, {1}", "jnz {2}", in(ymm_reg) x, in(ymm_reg) y, label { return true }, options(nostack))
    };
    false
}

/// As [`overlap`], with the complement of `y`.
#[inline]
#[target_feature(enable = "avx2")]
fn escapes(x: __m256i, y: __m256i) -> bool {
    // SAFETY: it changes only the flags.
    unsafe {
        asm!("vptest {0}, {1}", "jnc {2}", in(ymm_reg) y, in(ymm_reg) x, label { return true }, options(nostack))
    };
    false
}

/// As [`opaque`], and nothing moves across it. The compiler would otherwise start on later work
/// first, and run out of registers.
#[inline]
#[target_feature(enable = "avx2")]
fn finished(mut value: __m256) -> __m256 {
    // SAFETY: it holds no instruction.
    unsafe { asm!("/* {0} */", inout(ymm_reg) value, options(nostack, preserves_flags)) };
    value
}

impl Host {
    pub fn detect() -> Option<Self> {
        let capable = is_x86_feature_detected!("avx2")
            && is_x86_feature_detected!("f16c")
            && is_x86_feature_detected!("fma");
        capable.then_some(Self(()))
    }

    #[inline(always)]
    pub fn pin(self, word: Wide) -> Wide {
        unsafe { wide(opaque(vector(word))) }
    }

    #[inline(always)]
    pub fn overlap(self, x: Wide, y: Wide) -> bool {
        unsafe { overlap(vector(x), vector(y)) }
    }

    #[inline(always)]
    pub fn escapes(self, x: Wide, y: Wide) -> bool {
        unsafe { escapes(vector(x), vector(y)) }
    }

    #[inline(always)]
    pub fn blend(self, mask: Wide, set: Wide, clear: Wide) -> Wide {
        // Unpinned, a blend into memory becomes a masked store, which AMD runs in microcode.
        let clear = self.pin(clear);
        self.pin(unsafe { wide(_mm256_blendv_ps(vector(clear), vector(set), vector(mask))) })
    }

    #[inline(always)]
    pub fn bits(self, numbers: Wide) -> Wide {
        unsafe { wide(_mm256_sllv_epi32(_mm256_set1_epi32(1), vector(numbers))) }
    }

    #[inline(always)]
    pub fn join(self, [lows, highs]: [Wide; 2]) -> [u64; 6] {
        let (lows, highs) = (vector(self.pin(lows)), vector(self.pin(highs)));
        let ([p0, p1, p4, p5], [p2, p3, _, _]): ([u64; 4], [u64; 4]) = unsafe {
            let outer = opaque(_mm256_unpacklo_epi32(lows, highs));
            (bytemuck::cast(outer), bytemuck::cast(opaque(_mm256_unpackhi_epi32(lows, highs))))
        };
        [p0, p1, p2, p3, p4, p5]
    }

    #[inline(always)]
    pub fn split(self, pairs: [u64; 6]) -> [Wide; 2] {
        let [p0, p1, p2, p3, p4, p5]: [i64; 6] = bytemuck::cast(pairs);
        unsafe {
            let outer = _mm256_castsi256_ps(opaque(_mm256_setr_epi64x(p0, p1, p4, p5)));
            let inner = _mm256_castsi256_ps(opaque(_mm256_setr_epi64x(p2, p3, 0, 0)));
            let lows = _mm256_shuffle_ps::<0b10_00_10_00>(outer, inner);
            [wide(lows), wide(_mm256_shuffle_ps::<0b11_01_11_01>(outer, inner))]
        }
    }

    #[inline(always)]
    pub(crate) fn ordered_halves(self, x: Wide, y: Wide) -> [Wide; 2] {
        // Read as integers, halves are in order, but for two negative ones, which are reversed.
        unsafe {
            let low = _mm256_min_epi16(vector(x), vector(y));
            let high = opaque(_mm256_max_epi16(vector(x), vector(y)));
            let both_negative = _mm256_srai_epi16::<15>(high);
            let least = _mm256_blendv_epi8(low, high, both_negative);
            [wide(least), wide(_mm256_blendv_epi8(high, low, both_negative))]
        }
    }

    #[inline(always)]
    pub(crate) fn without_signs(self, halves: Wide) -> Wide {
        unsafe { wide(_mm256_add_epi16(vector(halves), vector(halves))) }
    }

    #[inline(always)]
    pub(crate) fn max_by_halves(self, x: Wide, y: Wide) -> Wide {
        unsafe { wide(_mm256_max_epu16(vector(x), vector(y))) }
    }

    #[inline(always)]
    pub(crate) fn excess_by_halves(self, x: Wide, y: Wide) -> Wide {
        unsafe { wide(_mm256_subs_epu16(vector(x), vector(y))) }
    }

    #[inline(always)]
    pub(crate) fn widen(self, word: Wide) -> [Wide; 2] {
        const LOWS: i64 = 0x0d0c_0908_0504_0100;
        const HIGHS: i64 = 0x0f0e_0b0a_0706_0302;
        unsafe {
            let sorted =
                _mm256_shuffle_epi8(vector(word), _mm256_setr_epi64x(LOWS, HIGHS, LOWS, HIGHS));
            let sorted = _mm256_permute4x64_epi64::<0b11_01_10_00>(sorted);
            let lows = _mm256_cvtph_ps(_mm256_castsi256_si128(sorted));
            [wide(lows), wide(_mm256_cvtph_ps(_mm256_extracti128_si256::<1>(sorted)))]
        }
    }

    #[inline(always)]
    pub(crate) fn narrow(self, [lows, highs]: [Wide; 2]) -> Wide {
        unsafe {
            let lows = _mm256_cvtps_ph::<_MM_FROUND_TO_NEAREST_INT>(vector(lows));
            let highs = _mm256_cvtps_ph::<_MM_FROUND_TO_NEAREST_INT>(vector(highs));
            wide(opaque(_mm256_setr_m128i(
                _mm_unpacklo_epi16(lows, highs),
                _mm_unpackhi_epi16(lows, highs),
            )))
        }
    }

    #[inline(always)]
    pub(crate) fn widen_in_order(self, word: Wide) -> [Wide; 2] {
        let [first, second]: [__m128i; 2] = vector(word);
        unsafe { [wide(_mm256_cvtph_ps(first)), wide(_mm256_cvtph_ps(second))] }
    }

    #[inline(always)]
    pub(crate) fn narrow_in_order(self, [first, second]: [Wide; 2]) -> Wide {
        unsafe {
            let first = _mm256_cvtps_ph::<_MM_FROUND_TO_NEAREST_INT>(vector(self.pin(first)));
            let second = _mm256_cvtps_ph::<_MM_FROUND_TO_NEAREST_INT>(vector(self.pin(second)));
            wide(opaque(_mm256_setr_m128i(first, second)))
        }
    }

    #[inline(always)]
    pub(crate) fn dots<const N: usize>(self, x: [Wide; N], panel: &Panel) -> [Wide; UNITS] {
        // A vector of doubles holds two units of two workers, so that no lane is wasted.
        let mut doubles = [[unsafe { _mm256_setzero_pd() }; 3]; N];
        for (doubles, x) in doubles.iter_mut().zip(x) {
            unsafe {
                let x = vector(self.pin(x));
                let [first, third]: [__m128; 2] = bytemuck::cast(_mm256_unpacklo_ps(x, x));
                let second = _mm256_castps256_ps128(_mm256_unpackhi_ps(x, x));
                *doubles =
                    [_mm256_cvtps_pd(first), _mm256_cvtps_pd(second), _mm256_cvtps_pd(third)];
            }
        }
        let mut sums = [[unsafe { _mm256_set1_pd(-0.0) }; 3]; UNITS / 2];
        let mut dots = [Wide::default(); UNITS];
        // The registers hold either all of four terms, or all the sums.
        let pairs_at_once = if N == 4 { 1 } else { UNITS / 2 };
        for first in (0..UNITS / 2).step_by(pairs_at_once) {
            for (x, weights) in doubles.iter().zip(&panel.weights) {
                let pairs = &weights.as_chunks::<2>().0[first..first + pairs_at_once];
                for (&pair, sums) in pairs.iter().zip(&mut sums[first..]) {
                    let weights = bytemuck::cast([pair; 2]);
                    for (sum, &x) in sums.iter_mut().zip(x) {
                        *sum = unsafe { _mm256_fmadd_pd(x, weights, *sum) };
                    }
                }
            }
            for pair in first..first + pairs_at_once {
                [dots[2 * pair], dots[2 * pair + 1]] = self.by_unit(sums[pair]);
            }
        }
        dots
    }

    /// From two units of each two workers to all workers of each unit, as singles.
    #[inline(always)]
    fn by_unit(self, [first, second, third]: [__m256d; 3]) -> [Wide; 2] {
        unsafe {
            let outer = opaque(bytemuck::cast([_mm256_cvtpd_ps(first), _mm256_cvtpd_ps(third)]));
            let (outer, inner) =
                (_mm256_castsi256_ps(outer), _mm256_zextps128_ps256(_mm256_cvtpd_ps(second)));
            let even = wide(finished(_mm256_shuffle_ps::<0b10_00_10_00>(outer, inner)));
            [even, wide(finished(_mm256_shuffle_ps::<0b11_01_11_01>(outer, inner)))]
        }
    }

    #[inline(always)]
    pub(crate) fn look_up(self, table: &Table, word: Wide) -> Wide {
        unsafe { wide(look_up(table, word)) }
    }
}

/// The compiler would not fold atomic loads into the insertions, and would take the halves out of
/// the vector one by one.
#[inline]
#[target_feature(enable = "avx2")]
fn look_up(table: &Table, word: Wide) -> __m256i {
    let [first, second, third, _]: [u64; 4] = bytemuck::cast(opaque(vector(word)));
    macro_rules! entries {
        ($halves:ident into $first:literal $($lane:literal)+) => {{
            let mut entries = _mm_setzero_si128();
            // SAFETY: it reads the entry of each half, with one aligned load.
            unsafe {
                asm!(
                    "movzx {index:e}, {halves:x}",
                    concat!("vpinsrw {entries}, {entries}, word ptr [{table} + 2 * {index}], ", $first),
                    $(
                        "shr {halves}, 16",
                        "movzx {index:e}, {halves:x}",
                        concat!("vpinsrw {entries}, {entries}, word ptr [{table} + 2 * {index}], ", $lane),
                    )+
                    index = out(reg) _,
                    halves = inout(reg) $halves => _,
                    entries = inout(xmm_reg) entries,
                    table = in(reg) table,
                    options(pure, readonly, nostack),
                )
            };
            entries
        }};
    }
    let (first, second) = (entries!(first into 0 1 2 3), entries!(second into 4 5 6 7));
    let third = entries!(third into 0 1 2 3);
    _mm256_setr_m128i(_mm_or_si128(first, second), third)
}
