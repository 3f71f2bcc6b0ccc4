//! The operands that are not expressions: registers and half literals.

use ipusim_float::Format;
use ipusim_isa::{OperandRole, Register};
use nom::Parser;
use nom::branch::alt;
use nom::bytes::complete::tag;
use nom::character::complete::{char, digit0, digit1, one_of, space0, u8 as small_number};
use nom::combinator::{all_consuming, not, opt, recognize};
use nom::sequence::terminated;

use super::{Parsed, SyntaxFault, expect, fail, is_name_byte, split_while};

/// One, two or four neighbouring registers, as written.
#[derive(Clone, Copy)]
pub struct Group {
    pub first: Register,
    pub count: usize,
    pub broadcast: Option<Broadcast>,
    /// The one of [`UPDATES`] whose suffix follows.
    pub update: Option<OperandRole>,
}

/// The roles that a suffix marks.
pub const UPDATES: [OperandRole; 4] =
    [OperandRole::Stepped, OperandRole::Incremented, OperandRole::Shifted, OperandRole::Replaced];

/// `:B` and `:BL` are one token to the real assembler; the mnemonic sets the width.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Broadcast {
    Low,
    High,
}

impl Group {
    pub const fn of(first: Register, count: usize) -> Self {
        Self { first, count, broadcast: None, update: None }
    }

    fn named(name: &str) -> Option<Self> {
        let numbered = |prefix, count: u8| {
            let number = Register::from_name(&format!("a{}", name.strip_prefix(prefix)?))?.index()
                as u8
                % 16;
            Some(Self::of(Register::A((number * count).min(16 - count)), count.into()))
        };
        match Register::from_name(name) {
            Some(register) => Some(Self::of(register, 1)),
            None if name == "azeros" => Some(Self::of(Register::A(14), 2)),
            None => numbered("ap", 2).or_else(|| numbered("aq", 4)),
        }
    }
}

/// Gives `None`, and takes nothing, unless the input starts with a register's name.
pub fn group(input: &str) -> Parsed<'_, Option<Group>> {
    let Some(rest) = input.strip_prefix('$').map(skip_blanks) else { return Ok((input, None)) };
    let (name, mut rest) =
        split_while(rest, |byte| is_name_byte(byte) && !matches!(byte, b'@' | b'?'));
    let Some(mut group) = Group::named(name) else { return Ok((input, None)) };
    if rest.is_empty() {
        return Ok((rest, Some(group)));
    } else if let Some(after) = skip_blanks(rest).strip_prefix(':') {
        if group.count > 1 || !name.ends_with(|c: char| c.is_ascii_digit()) {
            return fail(
                input,
                SyntaxFault::Wrong("a register before `:` must be written by number"),
            );
        }
        (rest, group) = after_colon(skip_blanks(after), group)?;
    }
    let rest = rest.trim_ascii_start();
    let update = UPDATES.into_iter().take_while(|_| !rest.is_empty()).find_map(|role| {
        let mut suffix = role.suffix().chars();
        let after = suffix.try_fold(rest, |rest, c| rest.trim_ascii_start().strip_prefix(c))?;
        Some((after, Some(Group { update: Some(role), ..group })))
    });
    Ok(update.unwrap_or((rest, Some(group))))
}

fn skip_blanks(text: &str) -> &str {
    split_while(text, |byte| matches!(byte, b' ' | b'\t')).1
}

fn after_colon(input: &str, group: Group) -> Parsed<'_, Group> {
    for (suffix, broadcast) in
        [("BU", Broadcast::High), ("BL", Broadcast::Low), ("B", Broadcast::Low)]
    {
        if let Some(rest) = input.strip_prefix(suffix) {
            return Ok((rest, Group { broadcast: Some(broadcast), ..group }));
        }
    }
    let (rest, last) =
        expect("the last register's number, or `B`, `BL` or `BU`", small_number)(input)?;
    match (usize::from(last) + 1).checked_sub(group.first.index() % 16) {
        _ if last > 15 => fail(input, SyntaxFault::Wrong("registers are numbered from 0 to 15")),
        Some(count @ (2 | 4)) => Ok((rest, Group { count, ..group })),
        _ => fail(input, SyntaxFault::Wrong("a range names two or four registers")),
    }
}

/// A number with a point or an exponent.
pub(super) fn real(input: &str) -> Parsed<'_, &str> {
    let exponent = || (one_of("eE"), opt(one_of("+-")), digit1);
    let with_point =
        recognize((not((char('.'), not(digit1))), digit0, char('.'), digit0, opt(exponent())));
    alt((with_point, recognize((digit1, exponent())))).parse(input)
}

/// The bits of a literal such as `-1.5h` or `infh`, if that is the whole of `text`.
pub fn half_literal(text: &str) -> Option<u16> {
    if !text.ends_with('h') {
        return None;
    }
    let sign = opt(terminated(char('-'), space0));
    let (_, (minus, digits, _)) =
        all_consuming((sign, alt((real, tag("inf"))), char('h'))).parse(text).ok()?;
    let magnitude: f64 = digits.parse().ok()?;
    Some(Format::F16.from_f64(if minus.is_some() { -magnitude } else { magnitude }) as u16)
}
