//! x86-64 with AVX2, F16C and FMA. The meaning of each operation is that in `portable.rs`.

#![allow(unsafe_code)]

use std::arch::{asm, x86_64::*};

use crate::Wide;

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
        unsafe { _mm256_testz_si256(opaque(vector(x)), vector(y)) == 0 }
    }

    #[inline(always)]
    pub fn blend(self, mask: Wide, set: Wide, clear: Wide) -> Wide {
        // Unpinned, a blend into memory becomes a masked store, which AMD runs in microcode.
        let (set, clear) = (self.pin(set), self.pin(clear));
        unsafe { wide(_mm256_blendv_ps(vector(clear), vector(set), vector(mask))) }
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
    pub(crate) fn greater_halves(self, x: Wide, y: Wide) -> Wide {
        // Read as integers, halves are in order, but for two negative ones, which are reversed.
        unsafe {
            let both_negative = _mm256_srai_epi16::<15>(_mm256_and_si256(vector(x), vector(y)));
            let greater = _mm256_cmpgt_epi16(vector(x), vector(y));
            let less = _mm256_cmpgt_epi16(vector(y), vector(x));
            wide(opaque(_mm256_blendv_epi8(greater, less, both_negative)))
        }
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
    pub(crate) fn widen_for_all(self, words: [u32; 2]) -> [Wide; 4] {
        unsafe {
            let twice = _mm256_cvtph_ps(_mm_set1_epi64x(bytemuck::cast(words)));
            let twice = opaque(_mm256_castps_si256(twice));
            [
                wide(_mm256_shuffle_epi32::<0x00>(twice)),
                wide(_mm256_shuffle_epi32::<0x55>(twice)),
                wide(_mm256_shuffle_epi32::<0xaa>(twice)),
                wide(_mm256_shuffle_epi32::<0xff>(twice)),
            ]
        }
    }

    #[inline(always)]
    pub(crate) fn sum_as_doubles<const N: usize>(self, terms: [Wide; N]) -> Wide {
        unsafe {
            let (mut low, mut high) = (_mm256_set1_pd(-0.0), _mm256_set1_pd(-0.0));
            for term in terms {
                let term = vector(term);
                low = _mm256_add_pd(low, _mm256_cvtps_pd(_mm256_castps256_ps128(term)));
                high = _mm256_add_pd(high, _mm256_cvtps_pd(_mm256_extractf128_ps::<1>(term)));
            }
            self.pin(wide(_mm256_setr_m128(_mm256_cvtpd_ps(low), _mm256_cvtpd_ps(high))))
        }
    }

    #[inline(always)]
    pub(crate) fn look_up(self, table: &[u16; 1 << 16], word: Wide) -> Wide {
        let [first, second, third, _]: [u64; 4] = vector(word);
        let at = |lane: usize| {
            table[usize::from(([first, second, third][lane / 4] >> (16 * (lane % 4))) as u16)]
                as i16
        };
        unsafe {
            let low = _mm_setr_epi16(at(0), at(1), at(2), at(3), at(4), at(5), at(6), at(7));
            let high = _mm_setr_epi16(at(8), at(9), at(10), at(11), 0, 0, 0, 0);
            wide(opaque(_mm256_setr_m128i(low, high)))
        }
    }
}
