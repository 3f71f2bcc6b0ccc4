//! The state spaces. Each region has its own 4 GiB window of generic addresses, so an access that
//! strays from one cannot land in another.

use super::instruction::Access;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Space {
    /// Also constants and generic addresses.
    Global,
    Shared,
    Local,
    Parameter,
}

const SHARED: u64 = 1 << 32;
const LOCAL: u64 = 2 << 32;
pub(super) const MODULE_DATA: u64 = 3 << 32;

/// The bytes that each kernel parameter takes.
pub(super) const PARAMETER_SLOT: usize = 8;

/// What the threads of a block have in common.
pub(super) struct Memory {
    pub parameters: Vec<u8>,
    pub shared: Vec<u8>,
    /// The module's data, then each buffer.
    pub global: Vec<Vec<u8>>,
}

impl Space {
    /// The generic address at which the space starts.
    pub fn window(self) -> Option<u64> {
        match self {
            Self::Global => Some(0),
            Self::Shared => Some(SHARED),
            Self::Local => Some(LOCAL),
            Self::Parameter => None,
        }
    }
}

impl Memory {
    /// Returns the address of the new buffer.
    pub fn add_buffer(&mut self, bytes: Vec<u8>) -> u64 {
        self.global.push(bytes);
        MODULE_DATA + ((self.global.len() as u64 - 1) << 32)
    }

    /// The bytes of `count` elements, when the access's base has the value `base`.
    pub fn reach<'a>(
        &'a mut self,
        local: &'a mut [u8],
        access: &Access,
        base: u64,
        count: usize,
    ) -> Result<&'a mut [u8], String> {
        let address = base.wrapping_add(access.address.offset);
        let (offset, length) = (address as u32, count * access.element.bytes());
        // The nearest window, so that an access just before a region is reported against it.
        let window = address.wrapping_add(1 << 31) >> 32 << 32;
        let (name, region): (&str, &mut [u8]) = match (access.space, window) {
            (Space::Parameter, _) => ("the parameters", &mut self.parameters),
            (Space::Shared, _) | (_, SHARED) => ("shared memory", &mut self.shared),
            (Space::Local, _) | (_, LOCAL) => ("local memory", local),
            (Space::Global, _) => {
                let index = (window.wrapping_sub(MODULE_DATA) >> 32) as usize;
                let outside = || format!("{address:#x} is in no buffer");
                ("a buffer", self.global.get_mut(index).ok_or_else(outside)?)
            }
        };
        let (start, size) = (offset as usize, region.len());
        if !start.is_multiple_of(length) {
            return Err(format!("offset {start} in {name} is not aligned to {length} bytes"));
        }
        (region.get_mut(start..start + length))
            .ok_or_else(|| format!("offset {} is outside {name} of {size} bytes", offset as i32))
    }
}
