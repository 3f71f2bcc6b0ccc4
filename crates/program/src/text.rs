//! Text files as editors save them: any of the usual encodings and line ends.

/// The bytes are not text in any encoding that editors use.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("it holds binary data, not text")]
pub struct NotText;

/// Decodes UTF-8, UTF-16 or Latin-1 (as Windows extends it), drops a byte-order mark and turns
/// every kind of line end into `\n`.
pub fn decode_text(bytes: &[u8]) -> Result<String, NotText> {
    let text = match bytes {
        [0xff, 0xfe, ..] | [1..=0x7f, 0, ..] => decode_utf16(bytes, u16::from_le_bytes)?,
        [0xfe, 0xff, ..] | [0, 1..=0x7f, ..] => decode_utf16(bytes, u16::from_be_bytes)?,
        _ => decode_bytes(bytes),
    };
    if text.contains('\0') {
        return Err(NotText);
    }
    let text = text.trim_start_matches('\u{feff}');
    Ok(if text.contains('\r') {
        text.replace("\r\n", "\n").replace('\r', "\n")
    } else {
        text.into()
    })
}

fn decode_utf16(bytes: &[u8], unit: fn([u8; 2]) -> u16) -> Result<String, NotText> {
    let (pairs, []) = bytes.as_chunks() else { return Err(NotText) };
    char::decode_utf16(pairs.iter().copied().map(unit)).map(|c| c.or(Err(NotText))).collect()
}

/// Falls back byte by byte, because a UTF-8 file may have had Latin-1 pasted into it.
fn decode_bytes(bytes: &[u8]) -> String {
    let mut text = String::with_capacity(bytes.len());
    for chunk in bytes.utf8_chunks() {
        text.push_str(chunk.valid());
        text.extend(chunk.invalid().iter().copied().map(windows_1252));
    }
    text
}

fn windows_1252(byte: u8) -> char {
    const FROM_0X80: &str = "€\u{81}‚ƒ„…†‡ˆ‰Š‹Œ\u{8d}Ž\u{8f}\u{90}‘’“”•–—˜™š›œ\u{9d}žŸ";
    let replaced = byte.checked_sub(0x80).and_then(|index| FROM_0X80.chars().nth(index.into()));
    replaced.unwrap_or(byte.into())
}

/// Names a character that word processors and web pages put in place of an ASCII one, and gives
/// the text that was meant: `("a non-breaking space", " ")`.
pub fn name_lookalike(character: char) -> Option<(&'static str, &'static str)> {
    Some(match character {
        '\u{a0}' | '\u{2007}' | '\u{202f}' => ("a non-breaking space", " "),
        '\u{2000}'..='\u{200a}' | '\u{205f}' | '\u{3000}' => ("a typographic space", " "),
        '\u{200b}'..='\u{200f}' | '\u{2060}' | '\u{ad}' => ("a zero-width character", ""),
        '\u{feff}' => ("a byte-order mark", ""),
        '“' | '”' | '„' | '«' | '»' | '″' => ("a typographic quote", "\""),
        '‘' | '’' | '‚' | '′' | '´' => ("a typographic quote", "'"),
        '\u{2010}'..='\u{2015}' | '−' => ("a typographic dash", "-"),
        '×' => ("a multiplication sign", "*"),
        '，' => ("a full-width comma", ","),
        '：' => ("a full-width colon", ":"),
        '；' => ("a full-width semicolon", ";"),
        _ => return None,
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_encoding_gives_the_same_text() {
        let saved = "a “é”\r\nb\rc";
        let utf16 = |mark: &str, bytes: fn(u16) -> [u8; 2]| -> Vec<u8> {
            format!("{mark}{saved}").encode_utf16().flat_map(bytes).collect()
        };
        for bytes in [
            saved.into(),
            format!("\u{feff}{saved}").into(),
            b"a \x93\xe9\x94\r\nb\rc".into(),
            utf16("", u16::to_le_bytes),
            utf16("", u16::to_be_bytes),
            utf16("\u{feff}", u16::to_le_bytes),
            utf16("\u{feff}", u16::to_be_bytes),
        ] {
            assert_eq!(decode_text(&bytes).as_deref(), Ok("a “é”\nb\nc"), "{bytes:x?}");
        }
    }

    #[test]
    fn binary_data_is_refused() {
        assert_eq!(decode_text(b"\x7fELF\x01\0\0"), Err(NotText));
        assert_eq!(decode_text(b"\xff\xfea"), Err(NotText));
    }
}
