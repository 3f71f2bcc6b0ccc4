//! Text files as editors save them: UTF-8, or UTF-16 after a byte-order mark, with any line ends.
//!
//! No other encoding is guessed. Bytes that do not decode, such as Latin-1 letters, become
//! [`UNDECODED`]. That is harmless in a comment, and each reader refuses it anywhere else.

/// What stands in the text for bytes that did not decode.
pub const UNDECODED: char = char::REPLACEMENT_CHARACTER;

/// Why a file cannot be read.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum NotText {
    #[error(
        "it holds NUL characters: it is binary data, UTF-32, or UTF-16 with no byte-order mark; \
         save text as UTF-8"
    )]
    Nul,
    /// For a reader that meets [`UNDECODED`] outside a comment.
    #[error(
        "found bytes that are not UTF-8, which only a comment may hold; save the file as UTF-8"
    )]
    Undecoded,
}

/// Drops a byte-order mark, and turns every kind of line end into `\n`.
pub fn decode_text(bytes: &[u8]) -> Result<String, NotText> {
    TextDecoder::default().decode(bytes, true)
}

/// [`decode_text`] for input that comes in pieces, which may end anywhere.
pub struct TextDecoder {
    decoder: encoding_rs::Decoder,
    after_return: bool,
}

impl Default for TextDecoder {
    fn default() -> Self {
        Self { decoder: encoding_rs::UTF_8.new_decoder(), after_return: false }
    }
}

impl TextDecoder {
    /// No piece may follow the `last`.
    pub fn decode(&mut self, bytes: &[u8], last: bool) -> Result<String, NotText> {
        let room = self.decoder.max_utf8_buffer_length(bytes.len()).expect("input is bounded");
        let mut decoded = String::with_capacity(room);
        let _ = self.decoder.decode_to_string(bytes, &mut decoded, last);
        if decoded.contains('\0') {
            return Err(NotText::Nul);
        }
        let text = decoded.strip_prefix('\n').filter(|_| self.after_return).unwrap_or(&decoded);
        if !decoded.is_empty() {
            self.after_return = decoded.ends_with('\r');
        }
        if !text.contains('\r') {
            return Ok(text.into());
        }
        Ok(text.replace("\r\n", "\n").replace('\r', "\n"))
    }
}

/// Encodes an edit of the file `original` as UTF-8, but gives its comments back the bytes that did
/// not decode.
pub fn restore_undecoded(edited: &str, original: &[u8]) -> Vec<u8> {
    let line_tails = original.split(|byte| b"\r\n".contains(byte)).filter_map(|line| {
        let start = String::from_utf8_lossy(line).find(UNDECODED)?;
        Some((String::from_utf8_lossy(&line[start..]), &line[start..]))
    });
    let mut tails: std::collections::VecDeque<_> = line_tails.collect();
    let mut bytes = Vec::new();
    for line in edited.split_inclusive('\n') {
        let content = line.trim_end_matches(['\r', '\n']);
        let (head, tail) = content.split_at(content.find(UNDECODED).unwrap_or(content.len()));
        let found = (!tail.is_empty()).then(|| tails.iter().position(|(text, _)| text == tail));
        let saved = found.flatten().and_then(|index| tails.remove(index));
        bytes.extend(head.as_bytes());
        bytes.extend(saved.map_or(tail.as_bytes(), |(_, saved)| saved));
        bytes.extend(&line.as_bytes()[content.len()..]);
    }
    bytes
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

    fn utf16(text: &str, bytes: fn(u16) -> [u8; 2]) -> Vec<u8> {
        text.encode_utf16().flat_map(bytes).collect()
    }

    #[test]
    fn every_encoding_gives_the_same_text_whole_or_byte_by_byte() {
        let marked = "\u{feff}a “é”\r\n\nb\rc";
        for bytes in [
            marked[3..].into(),
            marked.into(),
            utf16(marked, u16::to_le_bytes),
            utf16(marked, u16::to_be_bytes),
        ] {
            assert_eq!(decode_text(&bytes).as_deref(), Ok("a “é”\n\nb\nc"), "{bytes:x?}");
            let mut decoder = TextDecoder::default();
            let pieces = bytes.chunks(1).map(|byte| decoder.decode(byte, false).unwrap());
            assert_eq!(pieces.collect::<String>(), "a “é”\n\nb\nc", "{bytes:x?}");
        }
    }

    #[test]
    fn no_encoding_is_guessed() {
        assert_eq!(decode_text(b"caf\xe9\nb").as_deref(), Ok("caf\u{fffd}\nb"));
        assert_eq!(decode_text(b"\x7fELF\x01\0\0"), Err(NotText::Nul));
        assert_eq!(decode_text(&utf16("nop", u16::to_le_bytes)), Err(NotText::Nul));
    }

    #[test]
    fn an_edit_keeps_the_bytes_of_comments() {
        let original = b"# \xe9\r\nn = 1 # \xe8\r\n# \xc3\xa9 \xe0 \xe2";
        let edited = decode_text(original).unwrap().replace('1', "22").replace('\n', "\r\n");
        let expected = b"# \xe9\r\nn = 22 # \xe8\r\n# \xc3\xa9 \xe0 \xe2";
        assert_eq!(restore_undecoded(&edited, original), expected);
    }
}
