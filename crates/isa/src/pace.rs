//! The operands of the `pace` instructions: three addresses in a register pair, and their strides.
//!
//! ```text
//!           31             21 20             0
//! even      | third, 10:0    | first         |
//! odd       | third, 20:11   | second        |
//!
//!           29       20 19       10 9        0
//! strides   | field 3  | field 2   | field 1 |
//! ```

use crate::memory::ADDRESS_MASK;

/// Stores always go through the third address, and loads through the first and then the second.
pub const STORE: usize = 2;

/// For each address, the bits of the even and of the odd register that hold it.
pub const ADDRESS_BITS: [[u32; 2]; 3] =
    [[ADDRESS_MASK, 0], [0, ADDRESS_MASK], [pack_even(0, ADDRESS_MASK), pack_odd(0, ADDRESS_MASK)]];

#[inline(always)]
pub const fn pack_even(first: u32, third: u32) -> u32 {
    first & ADDRESS_MASK | third << 21
}

#[inline(always)]
pub const fn pack_odd(second: u32, third: u32) -> u32 {
    second & ADDRESS_MASK | (third & ADDRESS_MASK) >> 11 << 21
}

#[inline(always)]
pub const fn third_address(even: u32, odd: u32) -> u32 {
    (even >> 21 | odd >> 21 << 11) & ADDRESS_MASK
}

/// One of the three signed counts of elements in the `strides` register.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct StrideField(u32);

impl StrideField {
    pub const BITS: u32 = 10;
    pub const LOWEST: Self = Self(1);

    /// The field that `select` picks for the instruction's access of this number, counted from 0.
    /// With none, the stride is one element.
    #[inline(always)]
    pub const fn selected(select: u32, access: usize) -> Option<Self> {
        match select >> (2 * access) & 3 {
            0 => None,
            field => Some(Self(field)),
        }
    }

    #[inline(always)]
    pub const fn mask(self) -> u32 {
        ((1 << Self::BITS) - 1) << (Self::BITS * (self.0 - 1))
    }

    #[inline(always)]
    pub const fn of(self, strides: u32) -> i32 {
        (strides << (32 - Self::BITS * self.0)) as i32 >> (32 - Self::BITS)
    }
}
