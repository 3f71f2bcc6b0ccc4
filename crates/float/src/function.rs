//! Division, roots and transcendental functions.
//!
//! Each is evaluated as a double and rounded once. For halves that is correctly rounded, since no
//! result lies within 2^-27 of a rounding boundary; going through a single would not be.

use std::sync::OnceLock;

use crate::{Flags, Format, Fpu, Word};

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
const NOT_TABULATED: u16 = 0x7c00;

static TABLES: [OnceLock<Box<[u16; 1 << 16]>>; Function::Reciprocal as usize + 1] =
    [const { OnceLock::new() }; _];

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

    #[inline(always)]
    pub(crate) fn built_half_table(self) -> Option<&'static [u16; 1 << 16]> {
        TABLES[self as usize].get().map(|table| &**table)
    }

    /// The result for every half that raises no flag; an infinity for the others.
    #[inline]
    pub(crate) fn half_table(self) -> &'static [u16; 1 << 16] {
        TABLES[self as usize].get_or_init(|| {
            let entries = (0..1 << 16).map(|bits| {
                let mut fpu = Fpu::default();
                let result = fpu.evaluate_half(self, bits);
                if fpu.raised.is_empty() { result as u16 } else { NOT_TABULATED }
            });
            entries.collect::<Box<[u16]>>().try_into().expect("one entry for each half")
        })
    }
}

impl Fpu {
    #[inline]
    pub(crate) fn function_of_half(&mut self, function: Function, bits: u32) -> u32 {
        match function.half_table()[usize::from(bits as u16)] {
            NOT_TABULATED => self.evaluate_half(function, bits),
            result => result.into(),
        }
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

    pub fn divide(&mut self, x: u32, y: u32) -> u32 {
        self.single_result(x.zip_singles(y, |x, y| x / y), &[x, y], cause_of_infinity(y))
    }
}

fn cause_of_infinity(operand: u32) -> Flags {
    if Format::F32.magnitude(operand) == 0 { Flags::DIVIDE_BY_ZERO } else { Flags::OVERFLOW }
}
