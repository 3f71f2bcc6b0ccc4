//! Roots, reciprocals and transcendental functions.
//!
//! Each is evaluated as a double and rounded once. For halves that is correctly rounded, since no
//! result lies within 2^-27 of a rounding boundary; going through a single would not be.

use std::sync::atomic::{AtomicU16, Ordering::Relaxed};

use crate::{Flags, Format, Fpu};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Function {
    Exp,
    Exp2,
    Ln,
    Log2,
    Tanh,
    Sigmoid,
    SquareRoot,
    ReciprocalRoot,
    Reciprocal,
}

/// An f16 infinity is never a result, so it can mark the inputs that a table leaves out.
pub(crate) const NOT_TABULATED: u16 = 0x7c00;
/// Inputs are tabulated this many at a time, when one of them is first needed.
const NEIGHBOURS: u32 = 64;

/// For each half that raises no flag, its result xor [`NOT_TABULATED`]: an empty table is zeros.
pub(crate) type Table = [AtomicU16; 1 << 16];

static TABLES: [Table; Function::Sigmoid as usize + 1] =
    [const { [const { AtomicU16::new(0) }; _] }; _];

impl Function {
    fn evaluate(self, x: f64) -> f64 {
        match self {
            Self::Exp => libm::exp(x),
            Self::Exp2 => libm::exp2(x),
            Self::Ln => libm::log(x),
            Self::Log2 => libm::log2(x),
            Self::Tanh => libm::tanh(x),
            Self::Sigmoid => 1.0 / (1.0 + libm::exp(-x)),
            Self::SquareRoot => x.sqrt(),
            Self::ReciprocalRoot => 1.0 / x.sqrt(),
            Self::Reciprocal => 1.0 / x,
        }
    }

    /// Only the functions that halves have are tabulated.
    #[inline(always)]
    pub(crate) fn table(self) -> &'static Table {
        &TABLES[self as usize]
    }

    fn tabulate_around(self, bits: u32) {
        for bits in bits & !(NEIGHBOURS - 1)..=bits | (NEIGHBOURS - 1) {
            let mut fpu = Fpu::default();
            let result = fpu.evaluate_half(self, bits);
            if fpu.raised.is_empty() {
                self.table()[bits as usize].store(result as u16 ^ NOT_TABULATED, Relaxed);
            }
        }
    }
}

impl Fpu {
    #[inline(always)]
    pub(crate) fn function_of_half(&mut self, function: Function, bits: u32) -> u32 {
        match function.table()[usize::from(bits as u16)].load(Relaxed) {
            0 => self.function_of_new_half(function, bits),
            entry => (entry ^ NOT_TABULATED).into(),
        }
    }

    #[cold]
    fn function_of_new_half(&mut self, function: Function, bits: u32) -> u32 {
        let mut fpu = Self { raised: Flags::empty(), ..*self };
        let result = fpu.evaluate_half(function, bits);
        if fpu.raised.is_empty() {
            function.tabulate_around(bits);
        }
        self.raised |= fpu.raised;
        result
    }

    fn evaluate_half(&mut self, function: Function, bits: u32) -> u32 {
        let x = f64::from(f32::from_bits(self.half(bits)));
        let result = function.evaluate(x);
        if result.is_nan() && !x.is_nan() {
            return self.invalid(Format::F16);
        }
        let finite = result.clamp(f64::MIN, f64::MAX);
        if result.is_infinite() && x == 0.0 {
            // A pole gives what an overflow would, but raises only its own flag.
            self.raised |= Flags::DIVIDE_BY_ZERO;
            return { *self }.round(Format::F16, finite, None);
        }
        self.round(Format::F16, finite, None)
    }

    pub fn single_function(&mut self, function: Function, operand: u32) -> u32 {
        let x = f64::from(f32::from_bits(operand));
        let result = function.evaluate(x) as f32;
        self.single_result(result.to_bits(), &[operand], cause_of_infinity(operand))
    }
}

pub(crate) fn cause_of_infinity(operand: u32) -> Flags {
    if Format::F32.magnitude(operand) == 0 { Flags::DIVIDE_BY_ZERO } else { Flags::OVERFLOW }
}
