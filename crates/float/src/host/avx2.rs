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

/// Makes the compiler store `value` now, and load it where it is used.
#[inline(always)]
fn spill<T>(value: &mut T) {
    // SAFETY: it holds no instruction.
    unsafe { asm!("/* {0} */", in(reg) value, options(nostack, preserves_flags)) };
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
    pub(crate) fn dots<const N: usize>(self, x: [Wide; N], panel: &Panel) -> [Wide; UNITS] {
        // A vector of doubles holds four units of one worker, so that no lane is wasted.
        let mut doubles = [[0.0; 8]; N];
        for (doubles, x) in doubles.iter_mut().zip(x) {
            let [first, last]: [__m128; 2] = vector(self.pin(x));
            *doubles = bytemuck::cast(unsafe { [_mm256_cvtps_pd(first), _mm256_cvtps_pd(last)] });
        }
        spill(&mut doubles);
        macro_rules! of {
            ($($worker:literal)+) => { [$(self.dots_of_worker(&doubles, panel, $worker)),+] };
        }
        let [w0, w1, w2, w3, w4, w5] = of!(0 1 2 3 4 5);
        let [a, b, c, d] = self.by_unit([w0[0], w1[0], w2[0], w3[0], w4[0], w5[0]]);
        let [e, f, g, h] = self.by_unit([w0[1], w1[1], w2[1], w3[1], w4[1], w5[1]]);
        let mut dots = [a, b, c, d, e, f, g, h];
        spill(&mut dots);
        dots
    }

    #[inline(always)]
    fn dots_of_worker<const N: usize>(
        self,
        x: &[[f64; 8]; N],
        panel: &Panel,
        worker: usize,
    ) -> [__m128; 2] {
        unsafe {
            let (mut low, mut high) = (_mm256_set1_pd(-0.0), _mm256_set1_pd(-0.0));
            for (x, &weights) in x.iter().zip(&panel.weights) {
                let (x, [first, last]) =
                    (_mm256_set1_pd(x[worker]), bytemuck::cast::<_, [__m256d; 2]>(weights));
                (low, high) = (_mm256_fmadd_pd(x, first, low), _mm256_fmadd_pd(x, last, high));
            }
            [_mm256_cvtpd_ps(low), _mm256_cvtpd_ps(high)]
        }
    }

    /// From four units of each worker to all workers of each unit.
    #[inline(always)]
    fn by_unit(self, [w0, w1, w2, w3, w4, w5]: [__m128; 6]) -> [Wide; 4] {
        unsafe {
            let (a, b) = (vector(self.pin(wide([w0, w4]))), vector(self.pin(wide([w1, w5]))));
            let (c, d) = (_mm256_zextps128_ps256(w2), _mm256_zextps128_ps256(w3));
            let (ab, cd) = (_mm256_unpacklo_ps(a, b), _mm256_unpacklo_ps(c, d));
            let (high_ab, high_cd) = (_mm256_unpackhi_ps(a, b), _mm256_unpackhi_ps(c, d));
            [
                wide(_mm256_shuffle_ps::<0b01_00_01_00>(ab, cd)),
                wide(_mm256_shuffle_ps::<0b11_10_11_10>(ab, cd)),
                wide(_mm256_shuffle_ps::<0b01_00_01_00>(high_ab, high_cd)),
                wide(_mm256_shuffle_ps::<0b11_10_11_10>(high_ab, high_cd)),
            ]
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
