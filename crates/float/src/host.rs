//! The few vector operations that the compiler does not find by itself.

pub use implementation::Host;

#[cfg(target_arch = "x86_64")]
#[allow(unsafe_code)]
mod implementation {
    use std::arch::x86_64::*;

    use crate::Wide;

    /// Proof that this processor has AVX2 and F16C, which makes every intrinsic below safe. They
    /// are fast only when inlined into a function that enables those features.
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

    impl Host {
        pub fn detect() -> Option<Self> {
            let capable = is_x86_feature_detected!("avx2") && is_x86_feature_detected!("f16c");
            capable.then_some(Self(()))
        }

        /// Whether any bit is set in both.
        #[inline(always)]
        pub fn overlap(self, x: Wide, y: Wide) -> bool {
            // SAFETY: `self` proves the features.
            unsafe { _mm256_testz_si256(vector(x), vector(y)) == 0 }
        }

        /// [`Word::select`](crate::Word::select), for a mask whose lanes are all ones or all zeros.
        #[inline(always)]
        pub fn blend(self, mask: Wide, set: Wide, clear: Wide) -> Wide {
            // SAFETY: `self` proves the features.
            unsafe { wide(_mm256_blendv_ps(vector(clear), vector(set), vector(mask))) }
        }

        /// The low and the high halves as singles.
        #[inline(always)]
        pub(crate) fn widen(self, word: Wide) -> [Wide; 2] {
            const LOWS: i64 = 0x0d0c_0908_0504_0100;
            const HIGHS: i64 = 0x0f0e_0b0a_0706_0302;
            // SAFETY: `self` proves the features.
            unsafe {
                let sorted =
                    _mm256_shuffle_epi8(vector(word), _mm256_setr_epi64x(LOWS, HIGHS, LOWS, HIGHS));
                let sorted = _mm256_permute4x64_epi64::<0b11_01_10_00>(sorted);
                let lows = _mm256_cvtph_ps(_mm256_castsi256_si128(sorted));
                [wide(lows), wide(_mm256_cvtph_ps(_mm256_extracti128_si256::<1>(sorted)))]
            }
        }

        /// Rounds to nearest even, with overflow to infinity.
        #[inline(always)]
        pub(crate) fn narrow(self, [lows, highs]: [Wide; 2]) -> Wide {
            // SAFETY: `self` proves the features.
            unsafe {
                let lows = _mm256_cvtps_ph::<_MM_FROUND_TO_NEAREST_INT>(vector(lows));
                let highs = _mm256_cvtps_ph::<_MM_FROUND_TO_NEAREST_INT>(vector(highs));
                wide(_mm256_setr_m128i(
                    _mm_unpacklo_epi16(lows, highs),
                    _mm_unpackhi_epi16(lows, highs),
                ))
            }
        }

        /// Adds singles in order as doubles, and rounds the total to a single.
        #[inline(always)]
        pub(crate) fn sum_as_doubles<const N: usize>(self, terms: [Wide; N]) -> Wide {
            // SAFETY: `self` proves the features.
            unsafe {
                let (mut low, mut high) = (_mm256_set1_pd(-0.0), _mm256_set1_pd(-0.0));
                for term in terms {
                    let [first, second]: [__m128; 2] = vector(term);
                    low = _mm256_add_pd(low, _mm256_cvtps_pd(first));
                    high = _mm256_add_pd(high, _mm256_cvtps_pd(second));
                }
                wide(_mm256_setr_m128(_mm256_cvtpd_ps(low), _mm256_cvtpd_ps(high)))
            }
        }
    }
}

#[cfg(not(target_arch = "x86_64"))]
mod implementation {
    use half::f16;

    use crate::{Wide, Word, join_halves};

    /// Other processors use plain Rust, with the meanings given above.
    #[derive(Clone, Copy, Debug)]
    pub struct Host(());

    impl Host {
        pub fn detect() -> Option<Self> {
            Some(Self(()))
        }

        #[inline(always)]
        pub fn overlap(self, x: Wide, y: Wide) -> bool {
            x.zip(y, |x, y| x & y) != Wide::splat(0)
        }

        #[inline(always)]
        pub fn blend(self, mask: Wide, set: Wide, clear: Wide) -> Wide {
            mask.select(set, clear)
        }

        #[inline(always)]
        pub(crate) fn widen(self, word: Wide) -> [Wide; 2] {
            [0, 16]
                .map(|shift| word.map(|x| f16::from_bits((x >> shift) as u16).to_f32().to_bits()))
        }

        #[inline(always)]
        pub(crate) fn narrow(self, [lows, highs]: [Wide; 2]) -> Wide {
            let half = |bits| f16::from_f32(f32::from_bits(bits)).to_bits().into();
            lows.zip(highs, |low, high| join_halves([half(low), half(high)]))
        }

        #[inline(always)]
        pub(crate) fn sum_as_doubles<const N: usize>(self, terms: [Wide; N]) -> Wide {
            Wide(std::array::from_fn(|lane| {
                let doubles = terms.iter().map(|term| f64::from(f32::from_bits(term.0[lane])));
                (doubles.sum::<f64>() as f32).to_bits()
            }))
        }
    }
}
