//! Fields that wait for an address: Graphcore's `R_COLOSSUS_` relocations.

use ipusim_isa::memory;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Relocation {
    pub offset: u32,
    pub kind: RelocationKind,
    /// An index into the object's symbols.
    pub symbol: usize,
    pub addend: i32,
}

/// The values are the ELF relocation numbers. `Sn` means that the address is shifted right by n.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum RelocationKind {
    Abs8 = 1,
    Abs16 = 2,
    Abs20 = 3,
    Abs32 = 4,
    Abs64 = 5,
    Relative16S2 = 6,
    Abs18S2 = 7,
    Abs19S2 = 8,
    Run = 9,
    Abs16S3 = 14,
    Abs16S4 = 15,
    Abs16S5 = 16,
    Abs21 = 17,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum RelocationError {
    #[error("is not a multiple of {0}")]
    Misaligned(u32),
    #[error("does not fit in a field of {0} bits")]
    TooWide(u32),
}

impl RelocationKind {
    /// Each kind, with its ELF name.
    pub const ALL: [(Self, &str); 13] = [
        (Self::Abs8, "R_COLOSSUS_8"),
        (Self::Abs16, "R_COLOSSUS_16"),
        (Self::Abs20, "R_COLOSSUS_20"),
        (Self::Abs32, "R_COLOSSUS_32"),
        (Self::Abs64, "R_COLOSSUS_64"),
        (Self::Relative16S2, "R_COLOSSUS_RELATIVE_16_S2"),
        (Self::Abs18S2, "R_COLOSSUS_18_S2"),
        (Self::Abs19S2, "R_COLOSSUS_19_S2"),
        (Self::Run, "R_COLOSSUS_RUN"),
        (Self::Abs16S3, "R_COLOSSUS_16_S3"),
        (Self::Abs16S4, "R_COLOSSUS_16_S4"),
        (Self::Abs16S5, "R_COLOSSUS_16_S5"),
        (Self::Abs21, "R_COLOSSUS_21"),
    ];

    /// How many bytes hold the field.
    pub fn size(self) -> usize {
        (self.bits() as usize).div_ceil(8).next_power_of_two().max(if self == Self::Run {
            4
        } else {
            1
        })
    }

    fn bits(self) -> u32 {
        use RelocationKind::*;
        match self {
            Abs8 => 8,
            Abs16 | Relative16S2 | Run | Abs16S3 | Abs16S4 | Abs16S5 => 16,
            Abs18S2 => 18,
            Abs19S2 => 19,
            Abs20 => 20,
            Abs21 => 21,
            Abs32 => 32,
            Abs64 => 64,
        }
    }

    fn shift(self) -> u32 {
        use RelocationKind::*;
        match self {
            Abs8 | Abs16 | Abs20 | Abs21 | Abs32 | Abs64 => 0,
            Relative16S2 | Abs18S2 | Abs19S2 | Run => 2,
            Abs16S3 => 3,
            Abs16S4 => 4,
            Abs16S5 => 5,
        }
    }

    fn field(self, value: i64) -> u64 {
        let base = if matches!(self, Self::Relative16S2 | Self::Run) { memory::BASE } else { 0 };
        (value.wrapping_sub(base.into()) >> self.shift()) as u64
    }

    fn mask(self) -> u64 {
        u64::MAX >> (64 - self.bits())
    }

    /// Whether the field can hold `value` exactly.
    pub fn check(self, value: i64) -> Result<(), RelocationError> {
        if value.trailing_zeros() < self.shift() {
            Err(RelocationError::Misaligned(1 << self.shift()))
        } else if self.field(value) > self.mask() {
            Err(RelocationError::TooWide(self.bits()))
        } else {
            Ok(())
        }
    }

    /// Stores as much of `value` as fits in the field that starts `bytes`, keeping the other bits.
    pub fn store(self, value: i64, bytes: &mut [u8]) {
        // `run` keeps a register between the two parts of its field.
        let spread =
            |bits: u64| if self == Self::Run { (bits & 0xf000) << 4 | bits & 0xfff } else { bits };
        let keep = (!spread(self.mask())).to_le_bytes();
        let new = spread(self.field(value) & self.mask()).to_le_bytes();
        for (index, byte) in bytes.iter_mut().take(self.size()).enumerate() {
            *byte = *byte & keep[index] | new[index];
        }
    }
}

#[cfg(test)]
mod tests {
    use super::RelocationKind::*;
    use super::*;

    #[test]
    fn fields_land_in_their_bits() {
        for (kind, value, expected) in [
            (Abs8, 0x12, 0xffff_ff12),
            (Abs20, 0x4c004, 0xfff4_c004),
            (Abs19S2, 0x4c004, 0xfff9_3001),
            (Relative16S2, 0x4c010, 0xffff_0004),
            (Run, 0x4c000 + 4 * 0x1234, 0xfff1_f234),
            (Abs16S4, 0x80000, 0xffff_8000),
        ] {
            let mut bytes = [0xff; 4];
            assert_eq!(kind.check(value), Ok(()));
            kind.store(value, &mut bytes);
            assert_eq!(u32::from_le_bytes(bytes), expected, "{kind:?}");
        }
    }

    #[test]
    fn values_that_do_not_fit_are_refused() {
        assert_eq!(Abs19S2.check(0x4c002), Err(RelocationError::Misaligned(4)));
        assert_eq!(Abs16.check(0x4c000), Err(RelocationError::TooWide(16)));
        assert_eq!(Run.check(0x4bffc), Err(RelocationError::TooWide(16)));
    }
}
