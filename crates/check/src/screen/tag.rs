//! All that the screen follows of a defined value, in one word: its anchor in the low half, and in
//! the high half where it went below zero. Most values are *plain*, with a tag of 0.

use ipusim_isa::memory::BASE;

use crate::{anchor::Anchor, shadow::Shadow};

pub const ANCHOR: u32 = 0xffff;

/// In `Shadow::copy_of`: no address, but not 0 either, which a reload would replace with one.
const FORGOTTEN: u32 = 1;

#[inline(always)]
pub fn of(value: &Shadow) -> u32 {
    value.anchor.bits() | wrapped_at(value.wrapped_at)
}

#[inline(always)]
pub fn wrapped_at(pc: u32) -> u32 {
    if pc == 0 { 0 } else { ((pc - BASE) / 4 + 1) << 16 }
}

#[inline(always)]
pub fn anchor(tag: u32) -> Anchor {
    Anchor::from_bits(tag & ANCHOR)
}

/// As [`Shadow::derived`].
#[inline(always)]
pub fn derived(tag: u32) -> u32 {
    tag & !ANCHOR | anchor(tag).blend(Anchor::NONE).bits()
}

#[inline(always)]
pub fn shadow(tag: u32, bits: u32) -> Shadow {
    let wrapped_at = (tag >> 16).checked_sub(1).map_or(0, |word| BASE + 4 * word);
    Shadow { anchor: anchor(tag), wrapped_at, copy_of: [FORGOTTEN; 4], ..Shadow::constant(bits) }
}
