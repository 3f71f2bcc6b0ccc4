//! Text with values in it: what `printf`, `dprintf`, a logpoint and `run --print` write.

use fish_printf::{Arg, ToArg, printf_c_locale};
use ipusim_run::DType;
use ipusim_tile::{Context, Turn};

use crate::{
    PrintFormat, Session,
    error::{Error, Result, quote, refuse},
    expression::{BoundExpression, LazyValue, Scalar, Scope, first_expression},
    place::Bank,
    text::split_unnested,
};

/// A width or a precision may have this many digits.
const MOST_DIGITS: usize = 3;

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Message(Vec<Piece>);

#[derive(Clone, Debug, PartialEq, Eq)]
enum Piece {
    Text(String),
    /// Who is where, and when.
    Turn,
    Value(Style, String),
}

#[derive(Clone, Debug, PartialEq, Eq)]
enum Style {
    /// As after `print/`. The default shows a value as what it is.
    Print(PrintFormat),
    /// Flags, width and precision, and the letter.
    Conversion(String, char),
}

impl Message {
    /// Reads `"FORMAT", EXPR...` as [`printf`](Self::printf) does, or else `[/FORMAT] EXPR...`, which
    /// makes a line that says who got where and names each value.
    pub fn parse(text: &str) -> Result<Self> {
        let mut rest = text.trim();
        if rest.starts_with('"') {
            return Self::printf(rest);
        }
        let mut pieces = vec![Piece::Turn];
        while !rest.is_empty() {
            let (format, unread) = PrintFormat::split_off(rest)?;
            let (expression, unread) = first_expression(unread)?;
            let separator = if pieces.len() == 1 { ':' } else { ',' };
            pieces.push(Piece::Text(format!("{separator} {expression} = ")));
            pieces.push(Piece::Value(Style::Print(format), expression.into()));
            rest = unread.strip_prefix(',').unwrap_or(unread).trim_start();
        }
        pieces.push(Piece::Text("\n".into()));
        Ok(Self(pieces))
    }

    /// Reads `"FORMAT", EXPR...`, with C's escapes and conversions.
    pub(crate) fn printf(text: &str) -> Result<Self> {
        let (format, mut arguments) = split_unnested(text, |it| it == ',');
        let Some(format) = format.strip_prefix('"').and_then(|it| it.strip_suffix('"')) else {
            refuse!(r#"expected a format in double quotes and then values, as in `"%d\n", $m4`"#)
        };
        let (format, mut pieces) = (unescape(format)?, Vec::new());
        let mut rest = &*format;
        while let Some((before, after)) = rest.split_once('%') {
            pieces.push(Piece::Text(before.into()));
            if let Some(after) = after.strip_prefix('%') {
                pieces.push(Piece::Text("%".into()));
                rest = after;
                continue;
            }
            let (style, expression);
            (style, rest) = conversion(after)?;
            (expression, arguments) = split_unnested(arguments, |it| it == ',');
            if expression.is_empty() {
                refuse!("the format has more conversions than there are values");
            }
            pieces.push(Piece::Value(style, expression.into()));
        }
        if !arguments.is_empty() {
            refuse!("the format has no conversion for {}", quote(arguments));
        }
        pieces.push(Piece::Text(rest.into()));
        Ok(Self(pieces))
    }

    /// Reads an editor's logpoint: a line with `{EXPR}` or `{/FORMAT EXPR}` in it.
    pub(crate) fn interpolated(mut rest: &str) -> Result<Self> {
        let mut pieces = Vec::new();
        while let Some((before, after)) = rest.split_once('{') {
            let (format, unread) = PrintFormat::split_off(after.trim_start())?;
            let (expression, after) = first_expression(unread)?;
            rest = after.strip_prefix('}').ok_or_else(|| Error::new("a `{` is never closed"))?;
            pieces.push(Piece::Text(before.into()));
            pieces.push(Piece::Value(Style::Print(format), expression.into()));
        }
        pieces.push(Piece::Text(format!("{rest}\n")));
        Ok(Self(pieces))
    }

    /// Its values, with the names of one spot.
    pub(crate) fn bind(&self, scope: Scope) -> Result<Vec<BoundExpression>> {
        let bind = |piece: &Piece| match piece {
            Piece::Value(_, text) => Some(scope.bind(text)),
            _ => None,
        };
        self.0.iter().filter_map(bind).collect()
    }

    /// `values` are from [`bind`](Self::bind).
    pub(crate) fn render(
        &self,
        values: &[BoundExpression],
        session: &Session,
        turn: Turn,
    ) -> Result<String> {
        let mut values = values.iter();
        let piece = |piece: &Piece| match piece {
            Piece::Text(text) => Ok(text.clone()),
            Piece::Turn => Ok(session.describe_turn(turn)),
            Piece::Value(style, _) => {
                style.show(values.next().expect("each was bound"), session, turn.context)
            }
        };
        self.0.iter().map(piece).collect()
    }
}

impl Style {
    fn show(
        &self,
        expression: &BoundExpression,
        session: &Session,
        context: Context,
    ) -> Result<String> {
        let (tile, plain) = (session.tile(), PrintFormat::default());
        let operand = expression.evaluate(tile, context)?;
        let natural = |operand: LazyValue| {
            let value = operand.value(tile)?;
            session.interpret(&value).map_or_else(|| plain.show(&value), Ok)
        };
        let (options, letter) = match self {
            Self::Print(format) if *format == plain => return natural(operand),
            Self::Print(format) => return format.show(&operand.value(tile)?),
            Self::Conversion(options, letter) => (options, *letter),
        };
        let element = |number: Scalar, bits: u64| match (letter, number) {
            ('d' | 'i', Scalar::Integer(value)) => convert(options, letter, value.to_arg()),
            ('d' | 'i', Scalar::Float(value)) => convert(options, letter, (value as i64).to_arg()),
            ('c', _) => convert(options, letter, char::from(bits as u8).to_arg()),
            ('u' | 'o' | 'x' | 'X', _) => convert(options, letter, bits.to_arg()),
            _ => convert(options, letter, number.float().to_arg()),
        };
        let data = match (letter, operand) {
            ('s', operand) => return convert(options, 's', Arg::Str(&natural(operand)?)),
            ('p', operand) => {
                return convert(
                    options,
                    's',
                    Arg::Str(&session.pointer(operand.number(tile)?.word()?)),
                );
            }
            (_, LazyValue::Number(number)) => {
                return element(number, number.to_array().bits().next().unwrap_or(0));
            }
            ('a' | 'A' | 'e' | 'E' | 'f' | 'F' | 'g' | 'G', LazyValue::Place(place))
                if (place.bank, place.dtype, place.is_typed)
                    == (Bank::Registers, DType::U32, false) =>
            {
                session.as_lanes(&place).map_or_else(|| place.member("f32"), Ok)?.read(tile)?
            }
            (_, operand) => operand.value(tile)?.data,
        };
        PrintFormat::nest(&data, |bits| element(Scalar::of(data.dtype(), bits), bits))
    }
}

fn convert(options: &str, letter: char, argument: Arg) -> Result<String> {
    let (conversion, mut text) = (format!("%{options}{letter}"), String::new());
    match printf_c_locale(&mut text, &*conversion, &mut [argument]) {
        Ok(_) => Ok(text),
        Err(_) => refuse!("{} is not a conversion that `printf` has", quote(&conversion)),
    }
}

/// Reads what follows a `%`. Values know their sizes, so C's `l` and the like change nothing.
fn conversion(text: &str) -> Result<(Style, &str)> {
    let unread = text.trim_start_matches(|it: char| it.is_ascii_digit() || "-+ #.".contains(it));
    let options = &text[..text.len() - unread.len()];
    if options
        .split(|it: char| !it.is_ascii_digit())
        .any(|it| it.trim_start_matches('0').len() > MOST_DIGITS)
    {
        refuse!("a width or a precision has {MOST_DIGITS} digits at most");
    }
    let mut rest = unread.trim_start_matches(['l', 'h', 'z', 'L']).chars();
    match rest.next().filter(|&it| "diuoxXcaAeEfFgGsp".contains(it)) {
        Some(letter) => Ok((Style::Conversion(options.into(), letter), rest.as_str())),
        None => refuse!(
            "{} is no conversion; use %d, %u, %x, %o, %c, %f, %e, %g, %s, %p or %%",
            quote(&format!("%{}", &text[..text.len() - rest.as_str().len()]))
        ),
    }
}

fn unescape(text: &str) -> Result<String> {
    let (mut characters, mut plain) = (text.chars(), String::new());
    while let Some(character) = characters.next() {
        plain.push(match (character == '\\').then(|| characters.next()) {
            None => character,
            Some(Some('n')) => '\n',
            Some(Some('t')) => '\t',
            Some(Some(same @ ('\\' | '"' | '\''))) => same,
            Some(_) => refuse!(r#"the escapes in a format are \n, \t, \\ and \""#),
        });
    }
    Ok(plain)
}
