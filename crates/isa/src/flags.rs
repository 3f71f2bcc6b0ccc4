//! Floating-point exception flags.

bitflags::bitflags! {
    /// As in `$FP_STS`, and the trap enables of `$FP_CTL`. The IPU has no underflow or inexact flag.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub struct Flags: u32 {
        const INVALID = 1;
        const DIVIDE_BY_ZERO = 2;
        const OVERFLOW = 4;
    }
}

impl Flags {
    /// The names of their fields in `$FP_STS`.
    pub fn field_names(self) -> impl Iterator<Item = &'static str> {
        self.iter().map(|flag| ["INV", "DIV0", "OFLO"][flag.bits().trailing_zeros() as usize])
    }
}
