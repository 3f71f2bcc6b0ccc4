//! Assembler expressions, whose precedence is the GNU assembler's and not C's.
//!
//! They are kept in postfix order, so that nothing after the parser has to recurse.

use nom::Parser;
use nom::character::complete::{char, space0};
use nom::combinator::value;
use nom::sequence::preceded;

use super::operand::real;
use super::{Mistake, Parsed, SyntaxFault, character, expect, fail, first_word, integer, name};
use crate::limits::{NESTING, TERMS};

#[derive(Clone, Copy)]
pub enum Term<'a> {
    Number(i64),
    /// A symbol, a `$` name, or `.`.
    Name(&'a str),
    /// A reference such as `1b` or `2f`.
    NumericLabel {
        number: u64,
        forward: bool,
    },
    Unary(Unary),
    Binary(Binary),
}

#[derive(Clone, Copy)]
pub enum Unary {
    Plus,
    Minus,
    Complement,
    Not,
}

impl Unary {
    pub fn apply(self, value: i64) -> i64 {
        match self {
            Self::Plus => value,
            Self::Minus => value.wrapping_neg(),
            Self::Complement => !value,
            Self::Not => (value == 0).into(),
        }
    }
}

/// A binary operator.
#[derive(Clone, Copy)]
pub struct Binary(&'static Operator);

/// Its spelling, how tightly it binds, and its result, which is `None` on a division by zero.
struct Operator(&'static str, u8, fn(i64, i64) -> Option<i64>);

/// Longer spellings come first. A true comparison gives -1, and `>>` brings in zeros.
static OPERATORS: [Operator; 20] = [
    Operator("+", 3, |a, b| Some(a.wrapping_add(b))),
    Operator("-", 3, |a, b| Some(a.wrapping_sub(b))),
    Operator("||", 0, |a, b| Some((a != 0 || b != 0).into())),
    Operator("&&", 1, |a, b| Some((a != 0 && b != 0).into())),
    Operator("==", 2, |a, b| Some(-i64::from(a == b))),
    Operator("!=", 2, |a, b| Some(-i64::from(a != b))),
    Operator("<>", 2, |a, b| Some(-i64::from(a != b))),
    Operator("<=", 2, |a, b| Some(-i64::from(a <= b))),
    Operator(">=", 2, |a, b| Some(-i64::from(a >= b))),
    Operator("<<", 5, |a, b| Some(a.wrapping_shl(b as u32))),
    Operator(">>", 5, |a, b| Some((a as u64).wrapping_shr(b as u32) as i64)),
    Operator("<", 2, |a, b| Some(-i64::from(a < b))),
    Operator(">", 2, |a, b| Some(-i64::from(a > b))),
    Operator("|", 4, |a, b| Some(a | b)),
    Operator("&", 4, |a, b| Some(a & b)),
    Operator("^", 4, |a, b| Some(a ^ b)),
    Operator("!", 4, |a, b| Some(a | !b)),
    Operator("*", 5, |a, b| Some(a.wrapping_mul(b))),
    Operator("/", 5, |a, b| (b != 0).then(|| a.wrapping_div(b))),
    Operator("%", 5, |a, b| (b != 0).then(|| a.wrapping_rem(b))),
];

impl Binary {
    pub const ADD: Self = Self(&OPERATORS[0]);

    pub fn spelling(self) -> &'static str {
        self.0.0
    }

    pub fn apply(self, left: i64, right: i64) -> Option<i64> {
        self.0.2(left, right)
    }
}

pub fn expression(input: &str) -> Parsed<'_, Vec<Term<'_>>> {
    let mut terms = Vec::new();
    let (rest, ()) = binary(input, 0, 0, &mut terms)?;
    Ok((rest, terms))
}

fn binary<'a>(
    input: &'a str,
    loosest: u8,
    depth: usize,
    terms: &mut Vec<Term<'a>>,
) -> Parsed<'a, ()> {
    let (mut rest, ()) = unary(input, depth, terms)?;
    loop {
        rest = rest.trim_ascii_start();
        let next =
            OPERATORS.iter().take_while(|_| !rest.is_empty()).find(|each| rest.starts_with(each.0));
        let Some(operator @ Operator(spelling, level, _)) = next.filter(|next| next.1 >= loosest)
        else {
            return Ok((rest, ()));
        };
        (rest, ()) = binary(&rest[spelling.len()..], level + 1, depth + 1, terms)?;
        terms.push(Term::Binary(Binary(operator)));
    }
}

fn unary<'a>(input: &'a str, depth: usize, terms: &mut Vec<Term<'a>>) -> Parsed<'a, ()> {
    let input = input.trim_ascii_start();
    if depth > NESTING.most {
        return fail(input, SyntaxFault::Past(&NESTING));
    } else if terms.len() > TERMS.most {
        return fail(input, SyntaxFault::Past(&TERMS));
    }
    if let Some(inside) = input.strip_prefix('(') {
        let (rest, ()) = binary(inside, 0, depth + 1, terms)?;
        return value((), preceded(space0, expect("`)`", char(')')))).parse(rest);
    }
    let (rest, term) = match unary_operator(input) {
        Some(operator) => (unary(&input[1..], depth + 1, terms)?.0, Term::Unary(operator)),
        None => leaf(input)?,
    };
    terms.push(term);
    Ok((rest, ()))
}

fn unary_operator(input: &str) -> Option<Unary> {
    match input.as_bytes().first()? {
        b'+' => Some(Unary::Plus),
        b'-' => Some(Unary::Minus),
        b'~' => Some(Unary::Complement),
        b'!' => Some(Unary::Not),
        _ => None,
    }
}

fn leaf(input: &str) -> Parsed<'_, Term<'_>> {
    match input.as_bytes() {
        [b'0'..=b'9', ..] | [b'.', b'0'..=b'9', ..] => number(input),
        [b'\'', ..] => expect(
            "a character, as in `'a'`",
            character.map(|byte| Term::Number(byte.into())),
        )(input),
        _ => name.map(Term::Name).parse(input).map_err(|error| {
            error.map(|mistake| Mistake {
                fault: SyntaxFault::Expected("a number or a name"),
                ..mistake
            })
        }),
    }
}

fn number(input: &str) -> Parsed<'_, Term<'_>> {
    let (word, rest) = first_word(input);
    if let Some(number) = word.strip_suffix(['b', 'f']).and_then(|digits| digits.parse().ok()) {
        return Ok((rest, Term::NumericLabel { number, forward: word.ends_with('f') }));
    }
    if let Some(bits) = integer(word.trim_end_matches(['U', 'L'])) {
        return Ok((rest, Term::Number(bits as i64)));
    }
    let message = match real(input) {
        Ok((after, _)) if after.starts_with('h') => "a half literal must be the whole operand",
        Ok(_) => "a real number needs the suffix `h`, which stands for its bits as a half",
        _ => "this is not a number, or it needs more than 64 bits",
    };
    fail(input, SyntaxFault::Wrong(message))
}
