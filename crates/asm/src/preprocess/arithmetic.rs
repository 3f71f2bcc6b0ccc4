//! C's integer expressions: its operators, precedence and unsigned numbers.

use ipusim_program::Diagnostic;

use super::Result;
use crate::limits::NESTING;
use crate::syntax;

/// Binary operators, from the loosest.
const LEVELS: [&[&str]; 10] = [
    &["||"],
    &["&&"],
    &["|"],
    &["^"],
    &["&"],
    &["==", "!="],
    &["<", "<=", ">", ">="],
    &["<<", ">>"],
    &["+", "-"],
    &["*", "/", "%"],
];

#[derive(Clone, Copy)]
pub(super) struct Number {
    pub bits: u64,
    unsigned: bool,
}

impl Number {
    pub fn signed(value: impl Into<i64>) -> Self {
        Self { bits: value.into() as u64, unsigned: false }
    }

    /// An integer or a character as C writes it.
    pub fn literal(text: &str) -> Option<Self> {
        let digits = text.trim_end_matches(['u', 'U', 'l', 'L']);
        let marked = text[digits.len()..].contains(['u', 'U']);
        let integer =
            syntax::integer(digits).map(|bits| Self { bits, unsigned: marked || bits >> 63 == 1 });
        integer.or_else(|| syntax::character(text).ok().map(|(_, byte)| Self::signed(byte)))
    }

    pub fn value(self) -> i128 {
        if self.unsigned { self.bits.into() } else { (self.bits as i64).into() }
    }

    /// The result, and whether it is signed and has overflowed. `None` for a division by zero.
    fn apply(self, operator: &str, other: Self) -> Option<(Self, bool)> {
        let is_shift = matches!(operator, "<<" | ">>");
        let unsigned = self.unsigned || (other.unsigned && !is_shift);
        let widen = |bits: u64| if unsigned { i128::from(bits) } else { i128::from(bits as i64) };
        let (a, b) = (widen(self.bits), widen(other.bits));
        let value = match operator {
            "||" => return Some((Self::signed(a != 0 || b != 0), false)),
            "&&" => return Some((Self::signed(a != 0 && b != 0), false)),
            "==" => return Some((Self::signed(a == b), false)),
            "!=" => return Some((Self::signed(a != b), false)),
            "<" => return Some((Self::signed(a < b), false)),
            "<=" => return Some((Self::signed(a <= b), false)),
            ">" => return Some((Self::signed(a > b), false)),
            ">=" => return Some((Self::signed(a >= b), false)),
            "|" => a | b,
            "^" => a ^ b,
            "&" => a & b,
            "<<" => a << other.bits.min(64),
            ">>" => a >> other.bits.min(64),
            "+" => a + b,
            "-" => a - b,
            "*" => a.wrapping_mul(b),
            "/" => a.checked_div(b)?,
            _ => a.checked_rem(b)?,
        };
        Some((Self { bits: value as u64, unsigned }, !unsigned && i64::try_from(value).is_err()))
    }
}

/// The tokens of an expression, and the meaning of its operands.
pub(super) trait Terms: Sized {
    /// What messages call the expression.
    const NOUN: &str;
    /// Whether signed overflow wraps round. If not, it is an error.
    const WRAPS: bool;

    /// The text of the next token, which is empty at the end.
    fn peek(&self) -> &str;
    fn advance(&mut self);
    /// An error at the next token.
    fn error(&self, message: String) -> Diagnostic;
    /// Reads a number or a name.
    fn operand(&mut self) -> Result<Number>;

    fn evaluate(&mut self) -> Result<Number> {
        let value = Parser { terms: self, depth: 0 }.choice(true)?;
        if self.peek().is_empty() { Ok(value) } else { Err(self.expected("an operator")) }
    }

    fn eat(&mut self, text: &str) -> bool {
        let found = self.peek() == text;
        if found {
            self.advance();
        }
        found
    }

    fn require(&mut self, text: &str) -> Result {
        if self.eat(text) { Ok(()) } else { Err(self.expected(&format!("`{text}`"))) }
    }

    fn expected(&self, what: &str) -> Diagnostic {
        match self.peek() {
            "" => Diagnostic::error(format!("{} ends where {what} should be", Self::NOUN)),
            found => self.error(format!("expected {what}, found `{found}`")),
        }
    }
}

/// Its methods take `live`, which is false in an operand that does not decide the result.
struct Parser<'a, T> {
    terms: &'a mut T,
    depth: usize,
}

impl<T: Terms> Parser<'_, T> {
    fn nested(&mut self, parse: impl FnOnce(&mut Self) -> Result<Number>) -> Result<Number> {
        self.depth += 1;
        NESTING.check(self.depth)?;
        let value = parse(self);
        self.depth -= 1;
        value
    }

    fn choice(&mut self, live: bool) -> Result<Number> {
        let test = self.binary(0, live)?;
        if !self.terms.eat("?") {
            return Ok(test);
        }
        let holds = test.bits != 0;
        let yes = self.nested(|parser| parser.choice(live && holds))?;
        self.terms.require(":")?;
        let no = self.nested(|parser| parser.choice(live && !holds))?;
        Ok(Number { unsigned: yes.unsigned || no.unsigned, ..if holds { yes } else { no } })
    }

    fn binary(&mut self, loosest: usize, live: bool) -> Result<Number> {
        let mut left = self.unary(live)?;
        loop {
            let operators = LEVELS.iter().enumerate().skip(loosest);
            let mut operators =
                operators.flat_map(|(level, all)| all.iter().map(move |&one| (level, one)));
            let Some((level, operator)) = operators.find(|&(_, operator)| self.terms.eat(operator))
            else {
                return Ok(left);
            };
            let decided = operator == if left.bits == 0 { "&&" } else { "||" };
            let right = self.nested(|parser| parser.binary(level + 1, live && !decided))?;
            left = match left.apply(operator, right) {
                None if live => {
                    return Err(Diagnostic::error(format!("division by zero in {}", T::NOUN)));
                }
                Some((_, true)) if live && !T::WRAPS => {
                    return Err(Diagnostic::error(format!("{} overflows 64 bits", T::NOUN)));
                }
                result => result.map_or(right, |(value, _)| value),
            };
        }
    }

    fn unary(&mut self, live: bool) -> Result<Number> {
        if self.terms.eat("(") {
            let value = self.nested(|parser| parser.choice(live))?;
            return self.terms.require(")").map(|()| value);
        }
        let Some(operator) =
            ["+", "-", "~", "!"].into_iter().find(|operator| self.terms.eat(operator))
        else {
            return self.terms.operand();
        };
        let value = self.nested(|parser| parser.unary(live))?;
        Ok(match operator {
            "-" => Number { bits: value.bits.wrapping_neg(), ..value },
            "~" => Number { bits: !value.bits, ..value },
            "!" => Number::signed(value.bits == 0),
            _ => value,
        })
    }
}
