//! The expression of an `#if`, which has C's operators, precedence and unsigned numbers.

use ipusim_program::Diagnostic;

use super::lexer::{Kind, Token};
use super::{Preprocessor, Result};
use crate::limits::NESTING;
use crate::{sdk, syntax};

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
struct Number {
    bits: u64,
    unsigned: bool,
}

impl Number {
    fn signed(value: impl Into<i64>) -> Self {
        Self { bits: value.into() as u64, unsigned: false }
    }

    /// `None` for a division by zero.
    fn apply(self, operator: &str, other: Self) -> Option<Self> {
        let is_shift = matches!(operator, "<<" | ">>");
        let unsigned = self.unsigned || (other.unsigned && !is_shift);
        let widen = |bits: u64| if unsigned { i128::from(bits) } else { i128::from(bits as i64) };
        let (a, b) = (widen(self.bits), widen(other.bits));
        let value = match operator {
            "||" => return Some(Self::signed(a != 0 || b != 0)),
            "&&" => return Some(Self::signed(a != 0 && b != 0)),
            "==" => return Some(Self::signed(a == b)),
            "!=" => return Some(Self::signed(a != b)),
            "<" => return Some(Self::signed(a < b)),
            "<=" => return Some(Self::signed(a <= b)),
            ">" => return Some(Self::signed(a > b)),
            ">=" => return Some(Self::signed(a >= b)),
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
        Some(Self { bits: value as u64, unsigned })
    }
}

impl Preprocessor<'_, '_> {
    pub(super) fn evaluate(&mut self, tokens: &[Token]) -> Result<bool> {
        let tokens = self.expand_list(tokens, true)?;
        let mut parser = Parser { preprocessor: self, rest: &tokens, depth: 0 };
        let value = parser.choice(true)?;
        if parser.rest.is_empty() {
            Ok(value.bits != 0)
        } else {
            Err(parser.expected("an operator"))
        }
    }
}

/// Its methods take `live`, which is false in an operand that does not decide the result.
struct Parser<'p, 'a, 'b> {
    preprocessor: &'p mut Preprocessor<'a, 'b>,
    rest: &'p [Token],
    depth: usize,
}

impl Parser<'_, '_, '_> {
    fn peek(&self) -> &str {
        self.rest.first().map_or("", |&token| self.preprocessor.spell(token))
    }

    fn eat(&mut self, text: &str) -> bool {
        self.peek() == text && self.rest.split_off_first().is_some()
    }

    fn require(&mut self, text: &str) -> Result {
        if self.eat(text) { Ok(()) } else { Err(self.expected(&format!("`{text}`"))) }
    }

    fn expected(&self, what: &str) -> Diagnostic {
        match self.rest.first() {
            Some(token) => self
                .preprocessor
                .error(token.place, format!("expected {what}, found `{}`", self.peek())),
            None => Diagnostic::error(format!("the condition ends where {what} should be")),
        }
    }

    fn nested(&mut self, parse: impl FnOnce(&mut Self) -> Result<Number>) -> Result<Number> {
        self.depth += 1;
        NESTING.check(self.depth)?;
        let value = parse(self);
        self.depth -= 1;
        value
    }

    fn choice(&mut self, live: bool) -> Result<Number> {
        let test = self.binary(0, live)?;
        if !self.eat("?") {
            return Ok(test);
        }
        let holds = test.bits != 0;
        let yes = self.nested(|parser| parser.choice(live && holds))?;
        self.require(":")?;
        let no = self.nested(|parser| parser.choice(live && !holds))?;
        Ok(Number { unsigned: yes.unsigned || no.unsigned, ..if holds { yes } else { no } })
    }

    fn binary(&mut self, loosest: usize, live: bool) -> Result<Number> {
        let mut left = self.unary(live)?;
        loop {
            let operators = LEVELS.iter().enumerate().skip(loosest);
            let mut operators =
                operators.flat_map(|(level, all)| all.iter().map(move |&one| (level, one)));
            let Some((level, operator)) = operators.find(|&(_, operator)| self.eat(operator))
            else {
                return Ok(left);
            };
            let decided = operator == if left.bits == 0 { "&&" } else { "||" };
            let right = self.nested(|parser| parser.binary(level + 1, live && !decided))?;
            left = match left.apply(operator, right) {
                None if live => return Err(Diagnostic::error("division by zero in a condition")),
                value => value.unwrap_or(right),
            };
        }
    }

    fn unary(&mut self, live: bool) -> Result<Number> {
        if self.eat("(") {
            let value = self.nested(|parser| parser.choice(live))?;
            return self.require(")").map(|()| value);
        }
        let Some(operator) = ["+", "-", "~", "!"].into_iter().find(|operator| self.eat(operator))
        else {
            return self.primary();
        };
        let value = self.nested(|parser| parser.unary(live))?;
        Ok(match operator {
            "-" => Number { bits: value.bits.wrapping_neg(), ..value },
            "~" => Number { bits: !value.bits, ..value },
            "!" => Number::signed(value.bits == 0),
            _ => value,
        })
    }

    fn primary(&mut self) -> Result<Number> {
        if self.eat("defined") {
            return self.defined().map(Number::signed);
        }
        if self.eat("__has_include") {
            return self.has_include().map(Number::signed);
        }
        let text = self.peek();
        let value = match self.rest.first().map(|token| token.kind) {
            Some(Kind::Name) => {
                let constant = sdk::constants(self.preprocessor.session.options.arch).get(text);
                Some(Number::signed(constant.copied().unwrap_or(0)))
            }
            Some(Kind::Number) => {
                let digits = text.trim_end_matches(['u', 'U', 'l', 'L']);
                let marked = text[digits.len()..].contains(['u', 'U']);
                syntax::integer(digits)
                    .map(|bits| Number { bits, unsigned: marked || bits >> 63 == 1 })
            }
            _ => syntax::character(text).ok().map(|(_, byte)| Number::signed(byte)),
        };
        let value = value.ok_or_else(|| self.expected("an integer"))?;
        self.rest.split_off_first();
        Ok(value)
    }

    fn defined(&mut self) -> Result<bool> {
        let parenthesised = self.eat("(");
        let name = self.rest.first().filter(|name| name.kind == Kind::Name);
        let defined =
            self.preprocessor.is_defined(*name.ok_or_else(|| self.expected("a macro name"))?);
        self.rest.split_off_first();
        if parenthesised {
            self.require(")")?;
        }
        Ok(defined)
    }

    fn has_include(&mut self) -> Result<bool> {
        self.require("(")?;
        let close = self.rest.iter().position(|&token| self.preprocessor.spell(token) == ")");
        let name;
        (name, self.rest) = self.rest.split_at(close.unwrap_or(self.rest.len()));
        self.require(")")?;
        Ok(self.preprocessor.find(name)?.is_ok())
    }
}
