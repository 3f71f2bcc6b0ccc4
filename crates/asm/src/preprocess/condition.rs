//! The expression of an `#if`.

use ipusim_program::Diagnostic;

use super::arithmetic::{Number, Terms};
use super::lexer::{Kind, Token};
use super::{Preprocessor, Result};
use crate::sdk;

impl Preprocessor<'_, '_> {
    pub(super) fn evaluate(&mut self, tokens: &[Token]) -> Result<bool> {
        let tokens = self.expand_list(tokens, true)?;
        Ok(Condition { preprocessor: self, rest: &tokens }.evaluate()?.bits != 0)
    }
}

struct Condition<'p, 'a, 'b> {
    preprocessor: &'p mut Preprocessor<'a, 'b>,
    rest: &'p [Token],
}

impl Terms for Condition<'_, '_, '_> {
    const NOUN: &'static str = "the condition";
    const WRAPS: bool = true;

    fn peek(&self) -> &str {
        self.rest.first().map_or("", |&token| self.preprocessor.spell(token))
    }

    fn advance(&mut self) {
        self.rest.split_off_first();
    }

    fn error(&self, message: String) -> Diagnostic {
        self.preprocessor.error(self.rest[0].place, message)
    }

    fn operand(&mut self) -> Result<Number> {
        if self.eat("defined") {
            return self.defined().map(Number::signed);
        }
        if self.eat("__has_include") {
            return self.has_include().map(Number::signed);
        }
        let text = self.peek();
        let value = match self.rest.first().map(|token| token.kind) {
            Some(Kind::Name) => {
                let constant = sdk::constant(self.preprocessor.session.options.arch, text);
                Some(Number::signed(constant.map_or(0, |it| it.value)))
            }
            _ => Number::literal(text),
        };
        let value = value.ok_or_else(|| self.expected("an integer"))?;
        self.advance();
        Ok(value)
    }
}

impl Condition<'_, '_, '_> {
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
