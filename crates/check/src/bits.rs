//! How undefined bits and copied bytes pass through integer instructions.
//!
//! A result's bit is defined if no choice of the undefined input bits can change it. Logic, shifts,
//! shuffles, sums and comparisons are exact in that sense; the rest err towards undefined.

use crate::{
    anchor::Anchor,
    shadow::{Shadow, bytes_with},
};

const SIGN: u32 = 1 << 31;

/// A byte of one side is still a copy where the other side's byte is all `neutral` bits.
#[inline]
fn bitwise(x: &Shadow, y: &Shadow, neutral: u32, undefined: u32) -> Shadow {
    let changes = |it: &Shadow| bytes_with(it.bits ^ neutral | it.undefined);
    let mut result = x.mixed(y, undefined);
    for (kept, other) in [(y, x), (x, y)] {
        let changed = changes(other);
        for byte in 0..4 {
            if changed >> byte & 1 == 0 && kept.copy_of[byte] != 0 {
                result.copy_of[byte] = kept.copy_of[byte];
            }
        }
        // Aligning a pointer, or moving it, changes only its low bits.
        if changed <= 1 && other.anchor == Anchor::NONE && kept.anchor != Anchor::NONE {
            result.anchor = kept.anchor;
        }
    }
    result
}

pub fn and(x: &Shadow, y: &Shadow) -> Shadow {
    let result = bitwise(x, y, u32::MAX, (x.undefined | y.undefined) & x.bounds().1 & y.bounds().1);
    // A pointer's misalignment is a plain number.
    if y.bits < 256 && y.anchor == Anchor::NONE {
        return Shadow { anchor: Anchor::NONE, ..result };
    }
    result
}

pub fn andc(x: &Shadow, y: &Shadow) -> Shadow {
    and(x, &Shadow { bits: !y.bits, ..y.derived(y.undefined) })
}

pub fn or(x: &Shadow, y: &Shadow) -> Shadow {
    bitwise(x, y, 0, (x.undefined | y.undefined) & !x.bounds().0 & !y.bounds().0)
}

pub fn xor(x: &Shadow, y: &Shadow) -> Shadow {
    bitwise(x, y, 0, x.undefined | y.undefined)
}

pub fn xnor(x: &Shadow, y: &Shadow) -> Shadow {
    bitwise(x, y, u32::MAX, x.undefined | y.undefined)
}

pub fn not(x: &Shadow, _: &Shadow) -> Shadow {
    x.derived(x.undefined)
}

pub fn copy(x: &Shadow, _: &Shadow) -> Shadow {
    *x
}

pub fn add(x: &Shadow, y: &Shadow) -> Shadow {
    let ((x_least, x_most), (y_least, y_most)) = (x.bounds(), y.bounds());
    let carries = x_least.wrapping_add(y_least) ^ x_most.wrapping_add(y_most);
    // With nothing to carry, it is a way to merge bytes.
    let sum = if x_most & y_most == 0 {
        or(x, y)
    } else {
        x.mixed(y, x.undefined | y.undefined | carries)
    };
    Shadow { anchor: x.term().plus(y.term()), ..sum }
}

pub fn sub(x: &Shadow, y: &Shadow) -> Shadow {
    let ((x_least, x_most), (y_least, y_most)) = (x.bounds(), y.bounds());
    let borrows = x_least.wrapping_sub(y_most) ^ x_most.wrapping_sub(y_least);
    Shadow { anchor: x.term().minus(y.term()), ..x.mixed(y, x.undefined | y.undefined | borrows) }
}

/// Every bit from the lowest set one up.
pub fn upwards(bits: u32) -> u32 {
    bits | bits.wrapping_neg()
}

pub fn mul(x: &Shadow, y: &Shadow) -> Shadow {
    let spoils = |x: &Shadow, y: &Shadow| match y.bounds() {
        (least, most) if least == most && most.is_power_of_two() => x.undefined.wrapping_mul(most),
        (_, most) => upwards(x.undefined).unbounded_shl(most.trailing_zeros()),
    };
    x.mixed(y, spoils(x, y) | spoils(y, x))
}

/// `shift` moves bits by a count; `source` gives the byte that ends up at a byte, given whole bytes.
#[inline]
fn shifted(
    x: &Shadow,
    y: &Shadow,
    shift: fn(u32, u32) -> u32,
    source: fn(usize, usize) -> usize,
) -> Shadow {
    if !y.undefined.is_multiple_of(32) {
        return y.mixed(x, u32::MAX);
    }
    let count = y.bits % 32;
    let mut result = x.mixed(y, shift(x.undefined, count));
    if count.is_multiple_of(8) {
        let copy = |byte| x.copy_of.get(source(byte, count as usize / 8)).copied().unwrap_or(0);
        result.copy_of = std::array::from_fn(copy);
    }
    result
}

pub fn shl(x: &Shadow, y: &Shadow) -> Shadow {
    shifted(x, y, |bits, count| bits << count, usize::wrapping_sub)
}

pub fn shr(x: &Shadow, y: &Shadow) -> Shadow {
    shifted(x, y, |bits, count| bits >> count, usize::wrapping_add)
}

pub fn shrs(x: &Shadow, y: &Shadow) -> Shadow {
    shifted(x, y, |bits, count| (bits as i32 >> count) as u32, usize::wrapping_add)
}

pub fn equal(x: &Shadow, y: &Shadow) -> Shadow {
    let undefined = x.undefined | y.undefined;
    x.mixed(y, (undefined != 0 && (x.bits ^ y.bits) & !undefined == 0).into())
}

/// Whether `x < y`, if the defined bits decide it. `flip` is the sign bit for signed numbers.
fn is_less(x: &Shadow, y: &Shadow, flip: u32) -> Option<bool> {
    let bounds = |it: &Shadow| Shadow { bits: it.bits ^ flip, ..*it }.bounds();
    let ((x_least, x_most), (y_least, y_most)) = (bounds(x), bounds(y));
    ((x_most < y_least) == (x_least < y_most)).then_some(x_most < y_least)
}

pub fn less_unsigned(x: &Shadow, y: &Shadow) -> Shadow {
    x.mixed(y, is_less(x, y, 0).is_none().into())
}

pub fn less_signed(x: &Shadow, y: &Shadow) -> Shadow {
    x.mixed(y, is_less(x, y, SIGN).is_none().into())
}

/// `chosen` is the side that is taken, if that is known.
pub fn either(x: &Shadow, y: &Shadow, chosen: Option<&Shadow>) -> Shadow {
    match chosen {
        Some(chosen) => Shadow { loads: x.loads | y.loads, ..*chosen },
        None => x.mixed(y, x.undefined | y.undefined | x.bits ^ y.bits),
    }
}

pub fn min(x: &Shadow, y: &Shadow) -> Shadow {
    let mut result = either(x, y, is_less(x, y, SIGN).map(|less| if less { x } else { y }));
    let (x_most, y_most) = (x.bounds().1, y.bounds().1);
    if (x_most | y_most) & SIGN == 0 {
        result.undefined &= up_to(x_most.min(y_most));
    }
    result
}

pub fn max(x: &Shadow, y: &Shadow) -> Shadow {
    let mut result = either(x, y, is_less(x, y, SIGN).map(|less| if less { y } else { x }));
    if x.bounds().1 & y.bounds().1 & SIGN == 0 {
        result.undefined &= !SIGN;
    }
    result
}

/// The bits that a number no greater than `most` can have.
pub fn up_to(most: u32) -> u32 {
    u32::MAX.unbounded_shr(most.leading_zeros())
}

pub fn abs(x: &Shadow, _: &Shadow) -> Shadow {
    let is_plain = x.undefined == 0 || x.bounds().1 & SIGN == 0;
    x.derived(if is_plain { x.undefined } else { u32::MAX })
}

/// `clz`, `cms` and `popc`, which give at most 32.
pub fn count(x: &Shadow, _: &Shadow) -> Shadow {
    x.derived(if x.undefined == 0 { 0 } else { 63 })
}

pub fn bitrev8(x: &Shadow, _: &Shadow) -> Shadow {
    x.derived(x.undefined.reverse_bits().swap_bytes())
}

/// Takes four bytes, where `x` holds bytes 0 to 3 and `y` bytes 4 to 7.
#[inline]
pub fn pick(x: &Shadow, y: &Shadow, bytes: [u8; 4]) -> Shadow {
    let mut result = Shadow { anchor: x.anchor.blend(y.anchor), ..Shadow::default() };
    for (to, from) in bytes.into_iter().enumerate() {
        let (side, from) = (if from < 4 { x } else { y }, usize::from(from % 4));
        result.bits |= (side.bits >> (8 * from) & 0xff) << (8 * to);
        result.copy_of[to] = side.copy_of[from];
        result.absorb(
            side.lane(0xff << (8 * from)),
            (side.undefined >> (8 * from) & 0xff) << (8 * to),
        );
    }
    result
}
