//! What a pointer was made from.
//!
//! A pointer gets its object where the case or the linker names one: in a register at entry, in
//! the vertex state, or in a field that holds a symbol's address. One that is unpacked from a scaled
//! form takes the object that it first steps through. It keeps the object while plain numbers are
//! added to it. Anything else that is made from it, such as the distance between two buffers, is
//! [`Anchor::MIXED`], and an access through that is judged by its address alone.

use ipusim_isa::memory;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Anchor(u16);

impl Anchor {
    pub const NONE: Self = Self(0);
    /// `$sp` or `$mworker_base`, plus or minus plain numbers.
    pub const OWN: Self = Self(1);
    /// Made from a pointer in some other way, so that adding it to one may lead anywhere.
    pub const MIXED: Self = Self(2);
    const FIRST_OBJECT: usize = 4;

    pub fn object(region: usize) -> Self {
        u16::try_from(Self::FIRST_OBJECT + 2 * region).map_or(Self::MIXED, Self)
    }

    /// The start of a region, which might as well be meant as the end of the one below.
    pub fn edge(region: usize) -> Self {
        u16::try_from(Self::FIRST_OBJECT + 2 * region + 1).map_or(Self::MIXED, Self)
    }

    #[inline(always)]
    pub fn bits(self) -> u32 {
        self.0.into()
    }

    #[inline(always)]
    pub fn from_bits(bits: u32) -> Self {
        Self(bits as u16)
    }

    /// Of a value that is loaded, other than a spill. Another context's stack is not one's own.
    #[inline]
    pub fn reloaded(self) -> Self {
        if self == Self::OWN { Self::MIXED } else { self }
    }

    /// The region, and whether this is its [`edge`](Self::edge).
    #[inline]
    pub fn region(self) -> Option<(usize, bool)> {
        usize::from(self.0).checked_sub(Self::FIRST_OBJECT).map(|it| (it / 2, it % 2 == 1))
    }

    /// As a term of a sum, in which a plain number that looks like an address may well be one.
    #[inline]
    pub fn as_term(self, bits: u32) -> Self {
        if self == Self::NONE && memory::contains(bits) { Self::MIXED } else { self }
    }

    /// That of a result which is neither a sum nor a copy.
    #[inline]
    pub fn blend(self, other: Self) -> Self {
        if self.0 | other.0 == 0 { Self::NONE } else { Self::MIXED }
    }

    #[inline]
    pub fn plus(self, other: Self) -> Self {
        match (self, other) {
            (it, Self::NONE) | (Self::NONE, it) => it,
            _ => Self::MIXED,
        }
    }

    #[inline]
    pub fn minus(self, other: Self) -> Self {
        match other {
            Self::NONE => self,
            _ if self == other && self != Self::MIXED => Self::NONE,
            _ => Self::MIXED,
        }
    }
}
