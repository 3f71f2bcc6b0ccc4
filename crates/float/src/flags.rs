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
