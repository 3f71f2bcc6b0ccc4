//! C's `printf`, on a tile's memory. A variadic call has all its arguments on the stack.

use ipusim_isa::memory;
use ipusim_tile::Tile;

/// Of one width or precision.
const WIDEST: usize = 1024;
/// What one call prints is cut short after about this many bytes.
const LONGEST: usize = 1 << 16;

pub struct BadAddress(pub u32);

/// Up to its NUL, or `most` bytes.
pub fn string(tile: &Tile, address: u32, most: usize) -> Result<&[u8], BadAddress> {
    let room = memory::END.saturating_sub(address) as usize;
    let bytes =
        tile.read(address, room.min(most)).filter(|_| room > 0).ok_or(BadAddress(address))?;
    match bytes.iter().position(|&byte| byte == 0) {
        Some(end) => Ok(&bytes[..end]),
        None if bytes.len() == most => Ok(bytes),
        None => Err(BadAddress(memory::END)),
    }
}

struct Arguments<'a> {
    tile: &'a Tile,
    next: u32,
}

impl Arguments<'_> {
    fn word(&mut self) -> Result<u32, BadAddress> {
        let bytes = self.tile.read(self.next, 4).and_then(<[u8]>::first_chunk);
        let word = bytes.copied().map(u32::from_le_bytes).ok_or(BadAddress(self.next))?;
        self.next += 4;
        Ok(word)
    }

    fn pair(&mut self) -> Result<u64, BadAddress> {
        Ok(u64::from(self.word()?) | u64::from(self.word()?) << 32)
    }

    /// A width or a precision: digits, or `*` for the next argument.
    fn count(&mut self, rest: &mut &[u8]) -> Result<i32, BadAddress> {
        if let Some(after) = rest.strip_prefix(b"*") {
            *rest = after;
            return Ok((self.word()? as i32).clamp(-(WIDEST as i32), WIDEST as i32));
        }
        let digits = take(rest, b"0123456789").iter();
        Ok(digits.fold(0, |sum, digit| (10 * sum + i32::from(digit - b'0')).min(WIDEST as i32)))
    }
}

/// Removes the leading bytes that are in `set`.
fn take<'a>(rest: &mut &'a [u8], set: &[u8]) -> &'a [u8] {
    let taken;
    (taken, *rest) = rest.split_at(rest.iter().take_while(|it| set.contains(it)).count());
    taken
}

/// The text for the arguments at `stack`, of which the first is the format.
pub fn format(tile: &Tile, stack: u32) -> Result<Vec<u8>, BadAddress> {
    let mut arguments = Arguments { tile, next: stack };
    let (mut rest, mut text) = (string(tile, arguments.word()?, usize::MAX)?, Vec::new());
    while let Some(at) = rest.iter().position(|&it| it == b'%').filter(|_| text.len() < LONGEST) {
        text.extend(&rest[..at]);
        let written = &rest[at..];
        rest = &written[1..];
        let converted = convert(&mut rest, &mut arguments)?;
        text.extend(converted.as_deref().unwrap_or(&written[..written.len() - rest.len()]));
    }
    text.extend(rest);
    Ok(text)
}

/// One conversion, from just after its `%`. Gives `None` for one that we do not know.
fn convert(rest: &mut &[u8], arguments: &mut Arguments) -> Result<Option<Vec<u8>>, BadAddress> {
    let flags = take(rest, b"-+ #0");
    let has = |flag| flags.contains(&flag);
    let width = arguments.count(rest)?;
    let precision = match take(rest, b".") {
        [] => None,
        _ => usize::try_from(arguments.count(rest)?).ok(),
    };
    let bits = match take(rest, b"hlLjzt") {
        b"hh" => 8,
        b"h" => 16,
        b"ll" | b"j" => 64,
        _ => 32,
    };
    let Some(&kind) = rest.split_off_first() else { return Ok(None) };
    let sign = |is_negative| match is_negative {
        true => "-",
        false if has(b'+') => "+",
        false if has(b' ') => " ",
        false => "",
    };
    let (prefix, body, takes_zeros): (_, Vec<u8>, _) = match kind {
        b'%' => return Ok(Some(vec![kind])),
        b'c' => ("", vec![arguments.word()? as u8], false),
        b's' => (
            "",
            string(arguments.tile, arguments.word()?, precision.unwrap_or(usize::MAX))?.into(),
            false,
        ),
        b'p' => ("0x", format!("{:x}", arguments.word()?).into(), false),
        b'd' | b'i' | b'u' | b'o' | b'x' | b'X' => {
            let top = if bits == 64 {
                arguments.pair()?
            } else {
                u64::from(arguments.word()?) << (64 - bits)
            };
            let (value, signed) = (top >> (64 - bits), top as i64 >> (64 - bits));
            let marked = |prefix| if has(b'#') && value != 0 { prefix } else { "" };
            let (prefix, digits) = match kind {
                b'u' => ("", value.to_string()),
                b'o' => ("", format!("{}{value:o}", marked("0"))),
                b'x' => (marked("0x"), format!("{value:x}")),
                b'X' => (marked("0X"), format!("{value:X}")),
                _ => (sign(signed < 0), signed.unsigned_abs().to_string()),
            };
            let least = precision.unwrap_or(1);
            let digits = if value == 0 { "" } else { &digits };
            (prefix, format!("{digits:0>least$}").into(), precision.is_none())
        }
        b'f' | b'F' | b'e' | b'E' | b'g' | b'G' => {
            let value = f64::from_bits(arguments.pair()?);
            let digits =
                real(value.abs(), kind.to_ascii_lowercase(), precision.unwrap_or(6), has(b'#'));
            let digits =
                if kind.is_ascii_uppercase() { digits.to_ascii_uppercase() } else { digits };
            (sign(value.is_sign_negative()), digits.into(), value.is_finite())
        }
        _ => return Ok(None),
    };
    let (prefix, body) = (prefix.as_bytes(), &body[..]);
    let gap = |fill| {
        vec![fill; (width.unsigned_abs() as usize).saturating_sub(prefix.len() + body.len())]
    };
    Ok(Some(if has(b'-') || width < 0 {
        [prefix, body, &gap(b' ')].concat()
    } else if has(b'0') && takes_zeros {
        [prefix, &gap(b'0'), body].concat()
    } else {
        [&gap(b' '), prefix, body].concat()
    }))
}

/// `keeps_point` is the flag `#`.
fn real(value: f64, kind: u8, precision: usize, keeps_point: bool) -> String {
    if !value.is_finite() {
        return if value.is_nan() { "nan" } else { "inf" }.into();
    }
    let decimals = if kind == b'g' { precision.max(1) - 1 } else { precision };
    let scientific = format!("{value:.decimals$e}");
    let (mantissa, exponent) = scientific.split_once('e').unwrap_or_default();
    let exponent: i32 = exponent.parse().unwrap_or(0);
    let (mut digits, suffix) = match kind {
        b'f' => (format!("{value:.decimals$}"), String::new()),
        b'g' if (-4..=decimals as i32).contains(&exponent) => {
            (format!("{value:.*}", (decimals as i32 - exponent) as usize), String::new())
        }
        _ => (mantissa.into(), format!("e{exponent:+03}")),
    };
    match (keeps_point, digits.contains('.')) {
        (true, false) => digits.push('.'),
        (false, true) if kind == b'g' => {
            digits.truncate(digits.trim_end_matches('0').trim_end_matches('.').len());
        }
        _ => {}
    }
    digits + &suffix
}
