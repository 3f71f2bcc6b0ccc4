//! The shadow of a register, and of one floating-point lane.

use std::ops::BitOr;

use crate::{anchor::Anchor, origin::OriginId, race::Loads};

/// What the checker knows about 32 bits.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Shadow {
    /// The bits themselves. Rules need not compute them: they are taken from the tile.
    pub bits: u32,
    pub undefined: u32,
    /// Why, if any bit is undefined.
    pub origin: OriginId,
    pub loads: Loads,
    /// For each byte, the address that it is an unchanged copy of, or 0.
    pub copy_of: [u32; 4],
    pub anchor: Anchor,
    /// The subtraction that took it, or what it was made from, below zero; or 0.
    pub wrapped_at: u32,
}

impl Shadow {
    #[inline]
    pub fn constant(bits: u32) -> Self {
        Self { bits, ..Self::default() }
    }

    /// A result of `self` and `other` in which these bits are undefined.
    #[inline]
    pub fn mixed(&self, other: &Self, undefined: u32) -> Self {
        let is_mine = self.undefined & undefined != 0 || other.undefined == 0;
        Self {
            undefined,
            origin: if is_mine { self.origin } else { other.origin },
            loads: self.loads | other.loads,
            anchor: self.anchor.blend(other.anchor),
            wrapped_at: self.wrapped_at.max(other.wrapped_at),
            ..Self::default()
        }
    }

    /// A result of `self` alone in which these bits are undefined.
    #[inline]
    pub fn derived(&self, undefined: u32) -> Self {
        self.mixed(self, undefined)
    }

    /// Its anchor as a term of a sum.
    #[inline]
    pub fn term(&self) -> Anchor {
        self.anchor.as_term(self.bits)
    }

    /// The least and the greatest number that it could be, without sign.
    #[inline]
    pub fn bounds(&self) -> (u32, u32) {
        (self.bits & !self.undefined, self.bits | self.undefined)
    }

    /// Whether undefined bits decide if it is zero.
    #[inline]
    pub fn may_be_zero_or_not(&self) -> bool {
        self.undefined != 0 && self.bounds().0 == 0
    }

    #[inline]
    pub fn lane(&self, mask: u32) -> Taint {
        let origin = if self.undefined & mask == 0 { OriginId::NONE } else { self.origin };
        Taint { origin, loads: self.loads, ..Taint::default() }
    }

    #[inline]
    pub fn whole(&self) -> Taint {
        self.lane(u32::MAX)
    }

    /// Makes the bits of `mask` depend on `taint`.
    #[inline]
    pub fn absorb(&mut self, taint: Taint, mask: u32) {
        self.loads |= taint.loads;
        if taint.origin.is_some() {
            if self.undefined == 0 {
                self.origin = taint.origin;
            }
            self.undefined |= mask;
        }
    }
}

/// What a number depends on. One undefined bit makes all of a float undefined.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Taint {
    pub origin: OriginId,
    /// Set in accumulators that still hold something of an earlier launch.
    pub carried: OriginId,
    pub loads: Loads,
}

impl Taint {
    pub fn undefined(origin: OriginId) -> Self {
        Self { origin, ..Self::default() }
    }
}

impl BitOr for Taint {
    type Output = Self;

    #[inline]
    fn bitor(self, other: Self) -> Self {
        Self {
            origin: self.origin.or(other.origin),
            carried: self.carried.or(other.carried),
            loads: self.loads | other.loads,
        }
    }
}

impl From<Taint> for Shadow {
    #[inline]
    fn from(taint: Taint) -> Self {
        let mut value = Self::default();
        value.absorb(taint, u32::MAX);
        value
    }
}

/// The bytes of a word in which `bits` has a bit set, as a bit for each byte.
#[inline]
pub(crate) fn bytes_with(bits: u32) -> u8 {
    (0..4).fold(0, |bytes, byte| bytes | u8::from(bits >> (8 * byte) & 0xff != 0) << byte)
}

/// All the bits of these bytes.
#[inline]
pub(crate) fn bits_of(bytes: u8) -> u32 {
    ((u32::from(bytes) * 0x0020_4081) & 0x0101_0101) * 0xff
}
