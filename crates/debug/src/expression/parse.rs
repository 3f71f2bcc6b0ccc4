//! The syntax of expressions, which is C's with gdb's `@` and `{TYPE}`.
//!
//! Terms come out in postfix order, so that nothing after the parser has to recurse.

use ipusim_run::DType;
use nom::{
    IResult, Parser,
    branch::alt,
    bytes::complete::{tag, take_until, take_while, take_while1},
    character::complete::{char, digit1, one_of, space0},
    combinator::{cond, map_opt, opt, peek, recognize},
    number::complete::recognize_float,
    sequence::{delimited, preceded},
};

use super::{
    Subscript, Term,
    arithmetic::{OPERATORS, REPEAT_LEVEL, Scalar, Unary},
};
use crate::{
    error::{Error, Result, quote, refuse},
    place::dtype_named,
};

const DEEPEST: usize = 256;
pub(super) const MOST_TERMS: usize = 4096;

pub(super) fn parse(text: &str) -> Result<Vec<Term>> {
    let mut reader = Reader::new(text);
    reader.binary(0, 0)?;
    match reader.rest.trim_start() {
        "" => Ok(reader.terms),
        rest if rest.starts_with('=') => refuse!("`==` compares, and `set` changes a value"),
        _ => Err(reader.expected("an operator")),
    }
}

/// The expression that `text` starts with, and the rest.
pub(crate) fn first_expression(text: &str) -> Result<(&str, &str)> {
    let mut reader = Reader::new(text);
    reader.binary(0, 0)?;
    Ok((text[..text.len() - reader.rest.len()].trim(), reader.rest.trim_start()))
}

struct Reader<'a> {
    rest: &'a str,
    terms: Vec<Term>,
    /// Whether this is within `[]`, where a colon makes a slice.
    in_index: bool,
}

type Parsed<'a, T> = IResult<&'a str, T, ()>;

impl<'a> Reader<'a> {
    fn new(text: &'a str) -> Self {
        Self { rest: text, terms: Vec::new(), in_index: false }
    }

    fn take<T>(&mut self, mut token: impl Parser<&'a str, Output = T, Error = ()>) -> Option<T> {
        let (rest, output) = token.parse(self.rest.trim_start()).ok()?;
        self.rest = rest;
        Some(output)
    }

    fn eat(&mut self, text: &str) -> bool {
        self.take(tag(text)).is_some()
    }

    fn close(&mut self, bracket: &str) -> Result<()> {
        if self.eat(bracket) { Ok(()) } else { Err(self.expected(&quote(bracket))) }
    }

    fn expected(&self, what: &str) -> Error {
        Error::new(match self.rest.trim() {
            "" => format!("expected {what} at the end"),
            rest => format!("expected {what} at {}", quote(rest)),
        })
    }

    fn binary(&mut self, loosest: u8, depth: usize) -> Result<()> {
        self.unary(depth)?;
        loop {
            let rest = self.rest.trim_start();
            let (length, level, term) = match OPERATORS.iter().find(|it| rest.starts_with(it.text))
            {
                Some(operator) => (operator.text.len(), operator.level, Term::Binary(operator)),
                None if rest.starts_with('@') => (1, REPEAT_LEVEL, Term::Repeat),
                None => return Ok(()),
            };
            if level < loosest {
                return Ok(());
            }
            self.rest = &rest[length..];
            self.binary(level + 1, depth + 1)?;
            self.terms.push(term);
        }
    }

    fn unary(&mut self, depth: usize) -> Result<()> {
        if depth > DEEPEST {
            refuse!("the expression is nested more than {DEEPEST} deep");
        } else if self.terms.len() > MOST_TERMS {
            refuse!("the expression has more than {MOST_TERMS} terms");
        }
        let Some(term) = self.take(prefix) else { return self.postfix(depth) };
        self.unary(depth + 1)?;
        self.terms.push(term);
        Ok(())
    }

    fn postfix(&mut self, depth: usize) -> Result<()> {
        self.primary(depth)?;
        loop {
            if let Some(name) = self.take(preceded(char('.'), word)) {
                self.terms.push(Term::Member(name.into()));
            } else if self.eat("[") {
                let outer = std::mem::replace(&mut self.in_index, true);
                self.indices(depth)?;
                self.in_index = outer;
            } else {
                return Ok(());
            }
        }
    }

    fn indices(&mut self, depth: usize) -> Result<()> {
        let mut subscripts = vec![self.subscript(depth)?];
        while self.eat(",") {
            subscripts.push(self.subscript(depth)?);
        }
        self.terms.push(Term::Subscripts(subscripts));
        self.close("]")
    }

    fn subscript(&mut self, depth: usize) -> Result<Subscript> {
        if self.rest.trim_start().starts_with(':') {
            self.terms.push(Term::Number(Scalar::Integer(0)));
        } else {
            self.binary(0, depth + 1)?;
        }
        if !self.eat(":") {
            return Ok(Subscript::Index);
        }
        let has_end = !self.rest.trim_start().starts_with([']', ',']);
        if has_end {
            self.binary(0, depth + 1)?;
        }
        Ok(Subscript::Slice { has_end })
    }

    fn primary(&mut self, depth: usize) -> Result<()> {
        if self.eat("(") {
            self.binary(0, depth + 1)?;
            return self.close(")");
        }
        let in_index = self.in_index;
        let term = if let Some(text) = self.take(numeral) {
            Term::Number(number(text).ok_or_else(|| {
                Error::new(format!("{} is not a number of up to 64 bits", quote(text)))
            })?)
        } else if let Some(name) = self.take(|input| name(input, in_index)) {
            Term::Name(name.into())
        } else {
            return Err(self.expected("a number, a `$register` or a name"));
        };
        self.terms.push(term);
        Ok(())
    }
}

fn prefix(input: &str) -> Parsed<'_, Term> {
    let pointer_cast =
        delimited((char('*'), space0, char('(')), dtype, (char('*'), space0, char(')')));
    alt((
        alt((pointer_cast, delimited(char('{'), dtype, char('}')))).map(Term::Contents),
        char('*').map(|_| Term::Contents(DType::U32)),
        char('&').map(|_| Term::Address),
        char('-').map(|_| Term::Unary(Unary::Minus)),
        char('+').map(|_| Term::Unary(Unary::Plus)),
        char('~').map(|_| Term::Unary(Unary::Complement)),
        char('!').map(|_| Term::Unary(Unary::Not)),
    ))
    .parse(input)
}

fn dtype(input: &str) -> Parsed<'_, DType> {
    let words = take_while1(|c| is_in_word(c) || c == ' ');
    map_opt(words, |name: &str| dtype_named(name.trim())).parse(input)
}

pub(crate) fn is_in_word(character: char) -> bool {
    character.is_alphanumeric() || character == '_'
}

fn word(input: &str) -> Parsed<'_, &str> {
    take_while1(is_in_word).parse(input)
}

/// `out`, `.Lloop`, `$a0:1`, a macro's `\pair`, or anything in single quotes.
fn name(input: &str, in_index: bool) -> Parsed<'_, &str> {
    let group = (char(':'), digit1, cond(in_index, peek(one_of("[."))));
    let sigil = (opt(one_of("$.")), opt(char('\\')));
    let plain = recognize((sigil, word, opt(group)));
    alt((plain, delimited(char('\''), take_until("'"), char('\'')))).parse(input)
}

/// Takes any letters after the digits too, so that `12abc` is refused as a whole.
fn numeral(input: &str) -> Parsed<'_, &str> {
    let hex_or_binary = alt((tag("0x"), tag("0X"), tag("0b")));
    recognize((alt((hex_or_binary, recognize_float)), take_while(is_in_word))).parse(input)
}

fn number(text: &str) -> Option<Scalar> {
    let text = text.to_ascii_lowercase().replace('_', "");
    let text = text.trim_end_matches(['u', 'l']);
    let (radix, digits) = match text.split_at_checked(2) {
        Some(("0x", digits)) => (16, digits),
        Some(("0b", digits)) => (2, digits),
        _ if text.contains(['.', 'e']) => return text.parse().ok().map(Scalar::Float),
        _ => (10, text),
    };
    u64::from_str_radix(digits, radix).ok().map(|bits| Scalar::Integer(bits as i64))
}
