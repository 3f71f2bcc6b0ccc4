//! The header of numpy's `.npy` format, versions 1 to 3.
//!
//! The `npyz` crate allocates whatever length a header claims and parses it as an arbitrarily
//! nested Python literal. The flat dictionary that numpy writes needs neither.

use std::io::Read;

use ipusim_program::Refusal;
use nom::{
    IResult, Parser,
    branch::alt,
    bytes::complete::{tag, take_till},
    character::complete::{char, multispace0, one_of, usize as integer},
    combinator::{all_consuming, opt},
    multi::separated_list0,
    sequence::{delimited, separated_pair, terminated},
};

use crate::{
    DType,
    array::little_endian,
    bounded::{MAX_AXES, read_exactly},
    stored::{StoredLayout, StoredType},
};

pub(super) const MAGIC: &[u8] = b"\x93NUMPY";
const MAX_HEADER_BYTES: u64 = 1 << 20;

/// Reads up to the first byte of the data.
pub(super) fn read_header(input: &mut impl Read) -> Result<StoredLayout, Refusal> {
    let start = read_exactly(input, 8, "header")?;
    let length_bytes = match start.strip_prefix(MAGIC) {
        Some([1, _]) => 2,
        Some([2 | 3, _]) => 4,
        Some([major, _]) => return Err(Refusal::new(format!("unknown .npy version {major}"))),
        _ => return Err(Refusal::new("it is not a .npy file")),
    };
    let length = little_endian(&read_exactly(input, length_bytes, "header")?);
    if length > MAX_HEADER_BYTES {
        return Err(Refusal::new(format!("its header claims to be {length} bytes long")));
    }
    parse(&String::from_utf8_lossy(&read_exactly(input, length as usize, "header")?))
}

/// Everything that comes before the data in a file.
pub(super) fn header(dtype: DType, shape: &[usize]) -> Vec<u8> {
    let order = if dtype.size() == 1 { '|' } else { '<' };
    let kind = match dtype {
        DType::F16 | DType::F32 => 'f',
        _ if dtype.is_signed() => 'i',
        _ => 'u',
    };
    let axes: Vec<String> = shape.iter().map(usize::to_string).collect();
    let shape = axes.join(", ") + if axes.len() == 1 { "," } else { "" };
    let size = dtype.size();
    let text =
        format!("{{'descr': '{order}{kind}{size}', 'fortran_order': False, 'shape': ({shape}), }}");
    // The data starts on a multiple of 64 bytes, after ten fixed bytes, the text and a newline.
    let width = (10 + text.len() + 1).next_multiple_of(64) - 11;
    let text = format!("{text:width$}\n");
    [MAGIC, &[1, 0], &(text.len() as u16).to_le_bytes(), text.as_bytes()].concat()
}

enum Literal<'a> {
    Text(&'a str),
    Flag(bool),
    Axes(Vec<usize>),
}

fn parse(text: &str) -> Result<StoredLayout, Refusal> {
    let damaged = || match text.contains("[(") {
        true => Refusal::new("it holds records").help("save each field as an array of its own"),
        false => Refusal::new("its header is damaged"),
    };
    let entry = separated_pair(string, symbol(':'), literal);
    let (_, entries) =
        all_consuming(sequence('{', entry, '}')).parse(text).map_err(|_| damaged())?;
    let get = |key| entries.iter().find(|(name, _)| *name == key).map(|(_, value)| value);
    match (get("descr"), get("fortran_order"), get("shape")) {
        (
            Some(Literal::Text(descr)),
            Some(&Literal::Flag(fortran_order)),
            Some(Literal::Axes(shape)),
        ) if shape.len() <= MAX_AXES && descr.len() < 32 => {
            let (element, big_endian) = StoredType::from_descr(descr)?;
            Ok(StoredLayout { element, shape: shape.clone(), big_endian, fortran_order })
        }
        _ => Err(damaged()),
    }
}

fn literal(input: &str) -> IResult<&str, Literal<'_>> {
    // Python 2 wrote long integers as `3L`.
    let axis = terminated(integer, opt(char('L')));
    alt((
        string.map(Literal::Text),
        tag("True").map(|_| Literal::Flag(true)),
        tag("False").map(|_| Literal::Flag(false)),
        sequence('(', axis, ')').map(Literal::Axes),
    ))
    .parse(input)
}

fn string(input: &str) -> IResult<&str, &str> {
    delimited(one_of("'\""), take_till(|c| c == '\'' || c == '"'), one_of("'\"")).parse(input)
}

type ParseError<'a> = nom::error::Error<&'a str>;

fn symbol<'a>(symbol: char) -> impl Parser<&'a str, Output = char, Error = ParseError<'a>> {
    delimited(multispace0, char(symbol), multispace0)
}

fn sequence<'a, T>(
    open: char,
    item: impl Parser<&'a str, Output = T, Error = ParseError<'a>>,
    close: char,
) -> impl Parser<&'a str, Output = Vec<T>, Error = ParseError<'a>> {
    delimited(symbol(open), separated_list0(symbol(','), item), (opt(symbol(',')), symbol(close)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_header_is_the_one_numpy_writes() {
        let text = "{'descr': '<f2', 'fortran_order': False, 'shape': (8,), }";
        let expected = [b"\x93NUMPY\x01\x00v\x00", format!("{text:117}\n").as_bytes()].concat();
        assert_eq!(header(DType::F16, &[8]), expected);
    }

    #[test]
    fn other_writers_spellings_are_read() {
        let layout =
            parse("{\"shape\":(2L,3L),\"fortran_order\":True,\"descr\":\">i4\"}\n").unwrap();
        assert_eq!(
            (layout.element, &layout.shape[..]),
            (StoredType::Native(DType::I32), &[2, 3][..])
        );
        assert!(layout.big_endian && layout.fortran_order);
    }

    #[test]
    fn a_header_cut_anywhere_is_refused() {
        let bytes = header(DType::U8, &[3]);
        assert!(read_header(&mut &bytes[..]).is_ok());
        assert!((0..bytes.len()).all(|keep| read_header(&mut &bytes[..keep]).is_err()));
    }
}
