//! The pieces of a statement: names, numbers, strings, expressions and operands.

mod expression;
mod operand;

use ipusim_program::Diagnostic;
use nom::branch::alt;
use nom::bytes::complete::{take_till, take_till1, take_while_m_n, take_while1};
use nom::character::complete::{anychar, char, one_of, space0};
use nom::combinator::{peek, verify};
use nom::error::{ErrorKind, ParseError};
use nom::multi::many0;
use nom::sequence::{delimited, preceded};
use nom::{AsChar, Parser};

pub use self::expression::{Binary, Term, Unary, expression};
pub use self::operand::{Broadcast, Group, UPDATES, group, half_literal};
use crate::byte_set::ByteSet;
use crate::limits::Limit;
use crate::statement::Statement;

type Parsed<'a, T> = nom::IResult<&'a str, T, Mistake<'a>>;

/// Why some text could not be parsed.
pub struct Mistake<'a> {
    /// The text from the fault onwards.
    rest: &'a str,
    fault: SyntaxFault,
}

enum SyntaxFault {
    Expected(&'static str),
    Wrong(&'static str),
    Past(&'static Limit),
}

impl<'a> ParseError<&'a str> for Mistake<'a> {
    fn from_error_kind(rest: &'a str, _: ErrorKind) -> Self {
        Self { rest, fault: SyntaxFault::Expected("something else") }
    }

    fn append(_: &'a str, _: ErrorKind, other: Self) -> Self {
        other
    }
}

fn fail<T>(rest: &str, fault: SyntaxFault) -> Parsed<'_, T> {
    Err(nom::Err::Failure(Mistake { rest, fault }))
}

/// Commits to `parser`: if it does not match, the error says that `what` was expected.
fn expect<'a, T>(
    what: &'static str,
    mut parser: impl Parser<&'a str, Output = T, Error = Mistake<'a>>,
) -> impl FnMut(&'a str) -> Parsed<'a, T> {
    move |input| match parser.parse(input) {
        Err(nom::Err::Error(_)) => fail(input, SyntaxFault::Expected(what)),
        result => result,
    }
}

/// Parses the whole of `part`, which is an item of a list or the last thing in the statement.
#[inline]
pub fn parse_all<'a, T>(
    statement: Statement,
    part: &'a str,
    parser: impl FnOnce(&'a str) -> Parsed<'a, T>,
) -> crate::Result<T> {
    let mistake = match parser(part) {
        Ok((rest, value)) if rest.trim_ascii().is_empty() => return Ok(value),
        Ok((rest, _)) => {
            Mistake { rest, fault: SyntaxFault::Expected("`,` or the end of the statement") }
        }
        Err(nom::Err::Error(mistake) | nom::Err::Failure(mistake)) => mistake,
        Err(nom::Err::Incomplete(_)) => Mistake::from_error_kind(part, ErrorKind::Eof),
    };
    Err(explain(statement, mistake))
}

#[cold]
fn explain(statement: Statement, mistake: Mistake) -> Diagnostic {
    let rest = mistake.rest.trim_ascii_start();
    let found = &rest[..rest.ceil_char_boundary(1).max(first_word(rest).0.len())];
    let error = match mistake.fault {
        SyntaxFault::Past(limit) => limit.exceeded(),
        SyntaxFault::Wrong(message) => Diagnostic::error(message),
        SyntaxFault::Expected(what) if found.is_empty() => {
            Diagnostic::error(format!("expected {what}"))
        }
        SyntaxFault::Expected(what) => {
            Diagnostic::error(format!("expected {what}, found `{found}`"))
        }
    };
    let error = match found {
        "\\" => error.note(
            "`\\name` is replaced only in a macro that has that parameter; `\\()` ends the name",
        ),
        _ => error,
    };
    statement.mark(error, found, "")
}

pub fn is_name_byte(byte: u8) -> bool {
    static NAME_BYTES: ByteSet = ByteSet::of(b"_.$@?").with_alphanumerics();
    NAME_BYTES.contains(byte)
}

/// `wanted` takes only ASCII.
fn split_while(text: &str, wanted: impl Fn(u8) -> bool) -> (&str, &str) {
    text.split_at(text.bytes().position(|byte| !wanted(byte)).unwrap_or(text.len()))
}

/// Splits off the name or number that starts `text`, and the spaces after it.
#[inline]
pub fn first_word(text: &str) -> (&str, &str) {
    let (word, rest) = split_while(text, is_name_byte);
    (word, rest.trim_ascii_start())
}

/// The length of the string or character literal that starts `bytes`, or 0. A string that is never
/// closed ends with its line.
pub fn quoted_length(bytes: &[u8]) -> usize {
    match bytes {
        [b'\'', b'\\', escaped, b'\'', ..] if *escaped != b'\n' => 4,
        [b'\'', plain, b'\'', ..] if *plain != b'\n' => 3,
        [b'"', ..] => {
            let mut length = 1;
            loop {
                match bytes[length..] {
                    [] | [b'\n', ..] => break length,
                    [b'"', ..] => break length + 1,
                    [b'\\', b'"' | b'\\', ..] => length += 2,
                    _ => length += 1,
                }
            }
        }
        _ => 0,
    }
}

/// The bytes that [`find_unquoted`] is to look for, and the quotes that it must step over.
pub struct Stops(ByteSet);

impl Stops {
    pub const fn at(wanted: ByteSet) -> Self {
        Self(wanted.with(b"\"'"))
    }
}

pub static COMMA: Stops = Stops::at(ByteSet::of(b","));

/// The offset of the first wanted byte outside strings and character literals.
#[inline]
pub fn find_unquoted(text: &str, stops: &Stops) -> Option<usize> {
    let (bytes, mut at) = (text.as_bytes(), 0);
    loop {
        at += bytes[at..].iter().position(|&byte| stops.0.contains(byte))?;
        if !matches!(bytes[at], b'"' | b'\'') {
            return Some(at);
        }
        at += quoted_length(&bytes[at..]).max(1);
    }
}

/// The trimmed items between commas. An empty text has none.
pub fn items(text: &str) -> impl Iterator<Item = &str> {
    let mut unread = Some(text).filter(|text| !text.is_empty());
    std::iter::from_fn(move || {
        let rest = unread?.trim_ascii_start();
        let comma = find_unquoted(rest, &COMMA);
        unread = comma.map(|at| &rest[at + 1..]);
        Some(comma.map_or(rest, |at| &rest[..at]).trim_ascii_end())
    })
}

/// A symbol's name, which may be in quotes.
pub fn name(input: &str) -> Parsed<'_, &str> {
    match split_while(input, is_name_byte) {
        (word, rest) if word.starts_with(|c: char| !c.is_ascii_digit()) => Ok((rest, word)),
        _ => expect("a name", delimited(char('"'), take_till1(|c| c == '"'), char('"')))(input),
    }
}

/// Decimal, `0x`, `0b`, or octal after a leading zero.
pub fn integer(word: &str) -> Option<u64> {
    let (radix, digits) = match word.as_bytes() {
        [b'0', b'x' | b'X', ..] => (16, &word[2..]),
        [b'0', b'b' | b'B', ..] => (2, &word[2..]),
        [b'0', _, ..] => (8, &word[1..]),
        _ => (10, word),
    };
    u64::from_str_radix(digits, radix).ok()
}

fn escape(input: &str) -> Parsed<'_, u8> {
    let low_byte = |radix| {
        move |digits: &str| {
            let digits = digits.chars().filter_map(|digit| digit.to_digit(radix));
            digits.fold(0, |value, digit| (value * radix + digit) & 0xff) as u8
        }
    };
    let named = one_of("bfnrt\\\"'").map(|letter| match letter {
        'b' => 8,
        'f' => 12,
        'n' => b'\n',
        'r' => b'\r',
        't' => b'\t',
        _ => letter as u8,
    });
    let hexadecimal = preceded(one_of("xX"), take_while1(AsChar::is_hex_digit)).map(low_byte(16));
    let octal = take_while_m_n(1, 3, AsChar::is_oct_digit).map(low_byte(8));
    preceded(char('\\'), expect("an escape such as `\\n`", alt((named, hexadecimal, octal))))
        .parse(input)
}

pub fn character(input: &str) -> Parsed<'_, u8> {
    let plain = verify(anychar, char::is_ascii).map(|c| c as u8);
    delimited(char('\''), alt((escape, plain)), char('\'')).parse(input)
}

/// String literals side by side, as one string.
pub fn strings(input: &str) -> Parsed<'_, Vec<u8>> {
    let another = preceded((space0, peek(char('"'))), string);
    (string, many0(another)).map(|(first, more)| [first, more.concat()].concat()).parse(input)
}

pub fn string(input: &str) -> Parsed<'_, Vec<u8>> {
    let (mut rest, _) = expect("a string in double quotes", char('"'))(input)?;
    let mut bytes = Vec::new();
    loop {
        let (after, (plain, escaped)) =
            (take_till(|c| c == '"' || c == '\\'), many0(escape)).parse(rest)?;
        if after.len() == rest.len() {
            return expect("a closing `\"`", char('"'))(after).map(|(after, _)| (after, bytes));
        }
        bytes.extend(plain.as_bytes());
        bytes.extend(escaped);
        rest = after;
    }
}
