//! The steps that floating-point instructions are made of.

use crate::{Function, Panel, UNITS, Word};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Operator {
    Add,
    Multiply,
    Divide,
}

impl Operator {
    /// The host's IEEE operation on singles, with none of the IPU's rules.
    #[inline(always)]
    pub(crate) fn on_host<W: Word>(self, x: W, y: W) -> W {
        match self {
            Self::Add => x.zip_singles(y, |x, y| x + y),
            Self::Multiply => x.zip_singles(y, |x, y| x * y),
            Self::Divide => x.zip_singles(y, |x, y| x / y),
        }
    }
}

/// What makes one word of one single.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Unary {
    Function(Function),
    ToSigned,
    ToUnsigned,
    /// In the ISA's rounding mode of this number.
    ToWhole(u32),
}

/// Which of two numbers `min` and `max` keep.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Extreme {
    Least,
    Greatest,
}

impl Extreme {
    /// Whether the value with key `x` is kept over the one with key `y`.
    #[inline(always)]
    pub(crate) fn prefers<T: PartialOrd>(self, x: T, y: T) -> bool {
        match self {
            Self::Least => x < y,
            Self::Greatest => x > y,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Relation {
    Equal,
    NotEqual,
    Less,
    LessOrEqual,
    Greater,
    GreaterOrEqual,
}

impl Relation {
    #[inline(always)]
    pub(crate) fn holds<T: PartialOrd>(self, x: T, y: T) -> bool {
        match self {
            Self::Equal => x == y,
            Self::NotEqual => x != y,
            Self::Less => x < y,
            Self::LessOrEqual => x <= y,
            Self::Greater => x > y,
            Self::GreaterOrEqual => x >= y,
        }
    }
}

/// The floating-point work of one instruction, which gathers what that instruction raises.
///
/// Register contents enter through the first group of methods and become *operands*: the bits of
/// a flushed single, which holds any half or 8-bit float exactly.
pub trait Arithmetic<W: Word> {
    fn single(&mut self, word: W) -> W;

    /// A [`single`](Self::single) that is only added or narrowed.
    #[inline(always)]
    fn passing_single(&mut self, word: W) -> W {
        self.single(word)
    }

    /// Two halves as arithmetic sees them: an infinity counts as a signalling NaN.
    fn halves(&mut self, word: W) -> [W; 2];

    /// Two halves as a conversion sees them: an infinity stays one.
    fn widen(&mut self, word: W) -> [W; 2];

    /// Four bytes in the format that bit 0 of `format` selects.
    fn quarters(&mut self, word: W, format: W) -> [W; 4];

    /// An accumulator on its way to a register, where an infinity reveals an earlier overflow.
    fn read_out(&mut self, accumulator: W) -> W;

    /// Two accumulators on their way to word `position` of a result of halves.
    #[inline(always)]
    fn read_out_halves(&mut self, [low, high]: [W; 2], position: usize) -> W {
        let singles = [self.read_out(low), self.read_out(high)];
        self.narrow(singles, position)
    }

    fn unary(&mut self, unary: Unary, operand: W) -> W;

    fn apply(&mut self, operator: Operator, x: W, y: W) -> W;

    /// A product on its way to an accumulator, where overflow raises nothing.
    fn product(&mut self, x: W, y: W) -> W;

    /// A sum on its way to an accumulator, which raises nothing at all.
    fn accumulate(&mut self, accumulator: W, x: W) -> W;

    /// The exact sum of two products of halves, rounded once.
    fn dot_of_two(&mut self, x: [W; 2], y: [W; 2]) -> W;

    /// For each unit, the exact sum of the products of `x` and its weights, rounded once.
    fn dots<const N: usize>(&mut self, x: [W; N], panel: &Panel) -> [W; UNITS];

    /// Rounds two operands times 2^`scale` into the low two bytes of a word, as pair `position` of
    /// the result. Bit 0 of `format` selects the format.
    fn narrow_to_quarters(&mut self, operands: [W; 2], format: W, scale: W, position: usize) -> W;

    /// The halves nearest to the low two bytes of `word` times 2^`scale`.
    fn quarters_to_halves(&mut self, word: W, format: W, scale: W) -> W;

    /// Leaves the contexts where `word` is not zero to the reference, if this is not it.
    fn give_up(&mut self, _word: W) {}

    /// Rounds two operands into one word of halves, as word `position` of the result.
    fn narrow(&mut self, operands: [W; 2], position: usize) -> W;

    /// Applies `operator` to each half of two words, giving word `position` of the result.
    #[inline(always)]
    fn apply_to_halves(&mut self, operator: Operator, x: W, y: W, position: usize) -> W {
        let (x, y) = (self.halves(x), self.halves(y));
        let results = [self.apply(operator, x[0], y[0]), self.apply(operator, x[1], y[1])];
        self.narrow(results, position)
    }

    fn half_extreme(&mut self, extreme: Extreme, x: W, y: W) -> W;

    fn single_extreme(&mut self, extreme: Extreme, x: W, y: W) -> W;

    fn half_compare(&mut self, relation: Relation, x: W, y: W) -> W;

    fn single_compare(&mut self, relation: Relation, x: W, y: W) -> W;

    /// Holds both halves of `x` between the two of `limits`.
    fn half_clamp(&mut self, x: W, limits: W) -> W;

    fn single_clamp(&mut self, x: W, limits: [W; 2]) -> W;

    fn half_function(&mut self, function: Function, word: W) -> W;
}
