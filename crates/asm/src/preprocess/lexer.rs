//! Preprocessing tokens, as clang reads them in assembly: `$` is no part of a name, and a quote
//! that is never closed takes the rest of its line.

use std::borrow::Cow;
use std::ops::Range;
use std::rc::Rc;

use foldhash::HashMap;

use crate::byte_set::ByteSet;
use crate::text::CompactSite;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Name,
    Number,
    Quoted,
    Punctuation,
    /// In the body of a macro, the name of one of its parameters.
    Parameter(u16),
    /// A `#` that starts a line.
    Directive,
    Newline,
    UnclosedComment,
    /// The end of a file, or of a list of tokens that is expanded on its own.
    End,
}

/// What separates a token from the one before.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Gap {
    #[default]
    None,
    /// Expansion brought them together; they get a space only if they would read as one token.
    Seam,
    Space,
}

#[derive(Clone, Copy, Debug)]
pub struct Token {
    pub kind: Kind,
    pub word: SpellingId,
    pub gap: Gap,
    /// It was met inside its own macro's expansion, so it never expands.
    pub painted: bool,
    pub place: CompactSite,
}

/// A token's spelling, as an index into [`Spellings`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct SpellingId(pub u32);

/// Most tokens are one character, which is its own index and needs no look-up.
static CHARACTERS: &str = {
    const BYTES: [u8; 128] = {
        let (mut bytes, mut byte) = ([0; 128], 0);
        while byte < bytes.len() {
            bytes[byte] = byte as u8;
            byte += 1;
        }
        bytes
    };
    match str::from_utf8(&BYTES) {
        Ok(characters) => characters,
        Err(_) => unreachable!(),
    }
};

#[derive(Default)]
pub struct Spellings {
    longer: Vec<Rc<str>>,
    indices: HashMap<Rc<str>, SpellingId>,
}

impl Spellings {
    #[inline]
    pub fn find(&self, spelling: &str) -> Option<SpellingId> {
        match *spelling.as_bytes() {
            [character] => Some(SpellingId(character.into())),
            _ => self.indices.get(spelling).copied(),
        }
    }

    /// Takes a spelling that [`find`](Self::find) lacks.
    pub fn add(&mut self, spelling: &str) -> SpellingId {
        let word = SpellingId((CHARACTERS.len() + self.longer.len()) as u32);
        let spelling: Rc<str> = spelling.into();
        self.longer.push(Rc::clone(&spelling));
        self.indices.insert(spelling, word);
        word
    }

    #[inline]
    pub fn get(&self, word: SpellingId) -> &str {
        let index = word.0 as usize;
        match index.checked_sub(CHARACTERS.len()) {
            Some(index) => &self.longer[index],
            None => &CHARACTERS[index..=index],
        }
    }
}

/// A position in a text.
#[derive(Clone, Copy, Default)]
pub struct Lexer {
    position: usize,
    mid_line: bool,
}

impl Lexer {
    pub fn at_end(text: &str) -> Self {
        Self { position: text.len(), mid_line: false }
    }

    /// The next token. The last line ends in a `Newline` whether or not the text has one.
    #[inline(always)]
    pub fn next(&mut self, text: &str) -> (Kind, Gap, Range<usize>) {
        let mut scan = Scan { bytes: text.as_bytes(), position: self.position };
        let (kind, gap, start) = scan.token();
        let kind = match kind {
            Kind::End if self.mid_line => Kind::Newline,
            Kind::Punctuation if !self.mid_line && &text[start..scan.position] == "#" => {
                Kind::Directive
            }
            _ => kind,
        };
        *self =
            Self { position: scan.position, mid_line: !matches!(kind, Kind::Newline | Kind::End) };
        (kind, gap, start..scan.position)
    }
}

/// The kind of token that the whole of `text` is, if it is one.
pub fn single_token(text: &str) -> Option<Kind> {
    let (kind, gap, range) = Lexer { position: 0, mid_line: true }.next(text);
    (gap == Gap::None && range.end == text.len() && kind != Kind::UnclosedComment).then_some(kind)
}

/// A token's text without the backslash-newlines in it.
pub fn unspliced(raw: &str) -> Cow<'_, str> {
    if raw.len() < 2 || !raw.contains('\n') {
        return raw.into();
    }
    let lines = raw.split('\n').map(|line| line.trim_end_matches([' ', '\t']));
    lines.map(|line| line.strip_suffix('\\').unwrap_or(line)).collect::<String>().into()
}

/// Whether two tokens would be read differently with nothing between them.
pub fn would_fuse((kind, left): (Kind, &str), right: &str) -> bool {
    let Some(&next) = right.as_bytes().first() else { return false };
    match kind {
        Kind::Name => is_name_byte(next),
        Kind::Number => is_name_byte(next) || b".+-".contains(&next),
        Kind::Punctuation if left == "." => next.is_ascii_digit(),
        Kind::Punctuation if left == "/" && b"/*".contains(&next) => true,
        Kind::Punctuation => extends_operator(left.as_bytes(), next),
        _ => false,
    }
}

fn extends_operator(operator: &[u8], next: u8) -> bool {
    match (operator, next) {
        (b"<<" | b">>", b'=') | (b"-", b'>') => true,
        ([first], b'=') => b"+-*/%&|^<>=!".contains(first),
        (&[first], _) => first == next && b"+-&|<>#".contains(&first),
        _ => false,
    }
}

fn is_name_byte(byte: u8) -> bool {
    static NAME_BYTES: ByteSet = ByteSet::of(b"_").with_alphanumerics();
    NAME_BYTES.contains(byte)
}

#[derive(Clone, Copy)]
struct Scan<'a> {
    bytes: &'a [u8],
    position: usize,
}

impl Scan<'_> {
    /// Where the next byte is, past any backslash-newlines.
    fn after_splices(&self) -> usize {
        let mut position = self.position;
        while self.bytes.get(position) == Some(&b'\\') {
            let rest = &self.bytes[position + 1..];
            let blanks = rest.iter().take_while(|byte| b" \t".contains(byte)).count();
            if rest.get(blanks) != Some(&b'\n') {
                break;
            }
            position += blanks + 2;
        }
        position
    }

    fn take_if(&mut self, wanted: impl FnOnce(u8) -> bool) -> Option<u8> {
        let position = self.after_splices();
        let byte = self.bytes.get(position).copied().filter(|&byte| wanted(byte))?;
        self.position = position + 1;
        Some(byte)
    }

    fn eat(&mut self, wanted: u8) -> bool {
        self.take_if(|byte| byte == wanted).is_some()
    }

    fn skip_while(&mut self, wanted: impl Fn(u8) -> bool) {
        loop {
            let rest = &self.bytes[self.position..];
            let end = rest.iter().position(|&byte| !wanted(byte) || byte == b'\\');
            self.position += end.unwrap_or(rest.len());
            if self.bytes.get(self.position) != Some(&b'\\') || self.take_if(&wanted).is_none() {
                break;
            }
        }
    }

    #[inline(always)]
    fn token(&mut self) -> (Kind, Gap, usize) {
        // The usual gap is one blank.
        let is_spaced = matches!(self.bytes.get(self.position), Some(b' ' | b'\t'));
        self.position += usize::from(is_spaced);
        let mut gap = if is_spaced { Gap::Space } else { Gap::None };
        loop {
            let start = self.after_splices();
            let first = self.bytes.get(start).copied();
            self.position = start + usize::from(first.is_some());
            match first {
                None => return (Kind::End, gap, start),
                Some(b' ' | b'\t' | b'\r' | 0x0b | 0x0c | 0x1a) => {}
                Some(b'/') if self.eat(b'/') => self.skip_while(|byte| byte != b'\n'),
                Some(b'/') if self.eat(b'*') => {
                    if !self.close_comment() {
                        return (Kind::UnclosedComment, gap, start);
                    }
                }
                Some(first) => return (self.rest_of_token(first), gap, start),
            }
            gap = Gap::Space;
        }
    }

    fn close_comment(&mut self) -> bool {
        while let Some(byte) = self.take_if(|_| true) {
            if byte == b'*' && self.eat(b'/') {
                return true;
            }
        }
        false
    }

    #[inline(always)]
    fn rest_of_token(&mut self, first: u8) -> Kind {
        match first {
            b'\n' => Kind::Newline,
            b'$' | b',' | b':' => Kind::Punctuation,
            b'0'..=b'9' => self.number(),
            b'.' if self.take_if(|byte| byte.is_ascii_digit()).is_some() => self.number(),
            b'"' | b'\'' => self.quoted(first),
            _ if is_name_byte(first) => {
                self.skip_while(is_name_byte);
                Kind::Name
            }
            _ => self.punctuation(first),
        }
    }

    fn number(&mut self) -> Kind {
        while let Some(byte) = self.take_if(|byte| is_name_byte(byte) || byte == b'.') {
            if b"eEpP".contains(&byte) {
                self.take_if(|sign| sign == b'+' || sign == b'-');
            }
        }
        Kind::Number
    }

    fn quoted(&mut self, quote: u8) -> Kind {
        while let Some(byte) = self.take_if(|byte| byte != b'\n').filter(|&byte| byte != quote) {
            if byte == b'\\' {
                self.take_if(|escaped| escaped != b'\n');
            }
        }
        Kind::Quoted
    }

    fn punctuation(&mut self, first: u8) -> Kind {
        let mut dots = *self;
        if first == b'.' && dots.eat(b'.') && dots.eat(b'.') {
            *self = dots;
        } else if !first.is_ascii() {
            self.skip_while(|byte| byte & 0xc0 == 0x80);
        } else if let Some(second) = self.take_if(|next| extends_operator(&[first], next)) {
            self.take_if(|next| extends_operator(&[first, second], next));
        }
        Kind::Punctuation
    }
}
