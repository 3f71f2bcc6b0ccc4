//! A 32-bit value in one context, or in all of them at once.

/// Lets one function body serve a single context (`u32`) and a convoy of workers ([`Wide`]).
pub trait Word: Copy {
    fn splat(value: u32) -> Self;

    fn zip(self, other: Self, f: impl Fn(u32, u32) -> u32) -> Self;

    /// `M` words of each context from `N` of its words.
    fn each<const N: usize, const M: usize>(
        words: [Self; N],
        f: impl Fn([u32; N]) -> [u32; M],
    ) -> [Self; M];

    #[inline(always)]
    fn map(self, f: impl Fn(u32) -> u32) -> Self {
        self.zip(self, |x, _| f(x))
    }

    #[inline(always)]
    fn plus(self, other: Self) -> Self {
        self.zip(other, u32::wrapping_add)
    }

    /// All ones where `test` holds, and zero elsewhere.
    #[inline(always)]
    fn mask(self, test: impl Fn(u32) -> bool) -> Self {
        self.map(|x| if test(x) { u32::MAX } else { 0 })
    }

    /// Takes the bits of `set` where `self` has ones, and those of `clear` elsewhere.
    #[inline(always)]
    fn select(self, set: Self, clear: Self) -> Self {
        self.zip(set, |mask, x| mask & x).zip(self.zip(clear, |mask, x| !mask & x), |x, y| x | y)
    }

    /// The host's IEEE operation on singles, with none of the IPU's rules.
    #[inline(always)]
    fn zip_singles(self, other: Self, f: impl Fn(f32, f32) -> f32) -> Self {
        self.zip(other, |x, y| f(f32::from_bits(x), f32::from_bits(y)).to_bits())
    }
}

impl Word for u32 {
    #[inline(always)]
    fn splat(value: u32) -> Self {
        value
    }

    #[inline(always)]
    fn zip(self, other: Self, f: impl Fn(u32, u32) -> u32) -> Self {
        f(self, other)
    }

    #[inline(always)]
    fn each<const N: usize, const M: usize>(
        words: [Self; N],
        f: impl Fn([u32; N]) -> [u32; M],
    ) -> [Self; M] {
        f(words)
    }
}

/// One word for each context, in the shape of a host vector.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[repr(C, align(32))]
pub struct Wide(pub [u32; 8]);

impl Wide {
    #[inline(always)]
    pub fn from_bytes(bytes: [u8; 32]) -> Self {
        Self(bytemuck::cast(bytes))
    }
}

impl Word for Wide {
    #[inline(always)]
    fn splat(value: u32) -> Self {
        Self([value; 8])
    }

    #[inline(always)]
    fn zip(mut self, other: Self, f: impl Fn(u32, u32) -> u32) -> Self {
        for lane in 0..8 {
            self.0[lane] = f(self.0[lane], other.0[lane]);
        }
        self
    }

    #[inline(always)]
    fn each<const N: usize, const M: usize>(
        words: [Self; N],
        f: impl Fn([u32; N]) -> [u32; M],
    ) -> [Self; M] {
        let mut results = [Self::splat(0); M];
        for lane in 0..8 {
            let mut own = [0; N];
            for number in 0..N {
                own[number] = words[number].0[lane];
            }
            let own = f(own);
            for number in 0..M {
                results[number].0[lane] = own[number];
            }
        }
        results
    }
}

/// The low half, then the high half.
#[inline(always)]
pub const fn split_halves(word: u32) -> [u32; 2] {
    [word & 0xffff, word >> 16]
}

#[inline(always)]
pub const fn join_halves([low, high]: [u32; 2]) -> u32 {
    low & 0xffff | high << 16
}
