//! A C integer expression outside any source, such as a size in a case.

use ipusim_program::Diagnostic;

use super::Result;
use super::arithmetic::{Number, Terms};
use super::lexer::{Kind, Lexer};

/// Evaluates `text`. `lookup` gives the value of each name in it, or refuses the name.
pub fn evaluate_formula(text: &str, lookup: &dyn Fn(&str) -> Result<i64>) -> Result<i128> {
    let mut formula = Formula { text, lookup, lexer: Lexer::default(), next: (Kind::End, "") };
    formula.advance();
    Ok(formula.evaluate()?.value())
}

struct Formula<'a> {
    text: &'a str,
    lookup: &'a dyn Fn(&str) -> Result<i64>,
    lexer: Lexer,
    next: (Kind, &'a str),
}

impl Terms for Formula<'_> {
    const NOUN: &'static str = "the expression";
    const WRAPS: bool = false;

    fn peek(&self) -> &str {
        self.next.1
    }

    fn advance(&mut self) {
        self.next = loop {
            let (kind, _, range) = self.lexer.next(self.text);
            if kind != Kind::Newline {
                break (kind, &self.text[range]);
            }
        };
    }

    fn error(&self, message: String) -> Diagnostic {
        Diagnostic::error(message)
    }

    fn operand(&mut self) -> Result<Number> {
        let value = match self.next {
            (Kind::Name, name) => Number::signed((self.lookup)(name)?),
            (_, text) => Number::literal(text).ok_or_else(|| self.expected("an integer"))?,
        };
        self.advance();
        Ok(value)
    }
}
