//! The tile's memory map, which is the same on every architecture.

/// The lowest address, and the start of region 0: the only memory that can hold code.
pub const BASE: u32 = 0x4_c000;
/// The start of region 1, where neighbouring 64-bit words lie in different elements.
pub const REGION1: u32 = 0x8_0000;
/// One past the highest address.
pub const END: u32 = 0xe_8000;
/// The size of memory in bytes: 624 KiB.
pub const BYTES: u32 = END - BASE;
/// The size of a memory element, which serves one access a cycle.
pub const ELEMENT_BYTES: u32 = 0x4000;
/// The bits of an architectural address.
pub const ADDRESS_MASK: u32 = 0x1f_ffff;

pub const fn contains(address: u32) -> bool {
    BASE <= address && address < END
}

pub const fn is_executable(address: u32) -> bool {
    BASE <= address && address < REGION1
}

/// The number of the element that holds a valid address.
pub const fn element(address: u32) -> u32 {
    if address < REGION1 {
        address.saturating_sub(BASE) / ELEMENT_BYTES
    } else {
        let pair = (address - REGION1) / (2 * ELEMENT_BYTES);
        (REGION1 - BASE) / ELEMENT_BYTES + 2 * pair + (address >> 3 & 1)
    }
}

/// Whether two addresses in memory have the same [`element`], with less work.
#[inline(always)]
pub const fn share_an_element(first: u32, second: u32) -> bool {
    let telling = if first < REGION1 { !(ELEMENT_BYTES - 1) } else { !(2 * ELEMENT_BYTES - 1) | 8 };
    (first ^ second) & telling == 0
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_short_test_for_a_shared_element_agrees_with_their_numbers() {
        let starts = (BASE..END).step_by(ELEMENT_BYTES as usize);
        let addresses = starts.flat_map(|start| [0, 7, 8, 16, 0x2000, 0x3fff].map(|it| start + it));
        for first in addresses.clone() {
            for second in addresses.clone() {
                assert_eq!(share_an_element(first, second), element(first) == element(second));
            }
        }
    }

    #[test]
    fn region_1_alternates_between_two_elements() {
        let addresses = [0x4c000, 0x7fff8, 0x80000, 0x80008, 0x80010, 0x88000, 0xe7ff8];
        assert_eq!(addresses.map(element), [0, 12, 13, 14, 13, 15, 38]);
    }
}
