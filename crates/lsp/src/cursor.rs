//! A place in a source, and the words around it. This goes by the text alone, so it works in a
//! line that is half typed, in a macro that is never called and in a branch that is switched off.

use std::{ops::Range, sync::Arc};

use ipusim_asm::Index;
use ipusim_program::{SourceFile, Span};

use crate::analysis::Analysis;

pub const PREPROCESSOR_DIRECTIVES: [&str; 12] = [
    "define", "undef", "include", "if", "ifdef", "ifndef", "elif", "else", "endif", "error",
    "warning", "pragma",
];

#[derive(Clone, Copy)]
pub struct Cursor<'a> {
    pub analysis: &'a Analysis,
    pub unit: &'a Index,
    pub file: &'a Arc<SourceFile>,
    /// The file's text, as [`code_of`] gives it.
    pub code: &'a str,
    pub offset: usize,
}

pub fn is_identifier_byte(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || byte == b'_'
}

pub fn is_word_byte(byte: u8) -> bool {
    is_identifier_byte(byte) || b".$@?\\".contains(&byte)
}

/// Splits off the word that starts `text`.
pub fn first_word(text: &str) -> (&str, &str) {
    text.split_at(text.bytes().take_while(|&byte| is_word_byte(byte)).count())
}

/// The text with `~` for each byte of a comment, a string or a character that is not ASCII.
pub fn code_of(text: &str) -> String {
    let (mut code, mut rest) = (String::with_capacity(text.len()), text);
    while let Some(next) = rest.chars().next() {
        let line = || rest.split('\n').next().unwrap_or(rest);
        let is_prose = || {
            let is_define = code.rsplit('\n').next().is_some_and(|it| it.contains("#define"));
            !is_define && !PREPROCESSOR_DIRECTIVES.contains(&first_word(rest[1..].trim_start()).0)
        };
        let hidden = match rest.as_bytes() {
            [b'/', b'/', ..] => line().len(),
            [b'#', b' ' | b'\t', ..] if !code.ends_with('#') && is_prose() => line().len(),
            [b'/', b'*', ..] => rest[2..].find("*/").map_or(rest.len(), |end| end + 4),
            [b'"', ..] => line()[1..].find('"').map_or(line().len(), |end| end + 2),
            _ if !next.is_ascii() => next.len_utf8(),
            _ => 0,
        };
        code.extend(rest[..hidden].bytes().map(|byte| if byte == b'\n' { '\n' } else { '~' }));
        code.extend((hidden == 0).then_some(next));
        rest = &rest[hidden.max(1)..];
    }
    code
}

impl<'a> Cursor<'a> {
    fn run_of(&self, offset: usize, belongs: fn(u8) -> bool) -> Range<usize> {
        let (before, after) = self.code.as_bytes().split_at(offset);
        let back = before.iter().rev().take_while(|&&byte| belongs(byte)).count();
        offset - back..offset + after.iter().take_while(|&&byte| belongs(byte)).count()
    }

    /// The word as the assembler reads it, such as `$count` or `.Lnext`.
    pub fn word(&self) -> Span {
        self.file.span(self.run_of(self.offset, is_word_byte))
    }

    /// The word as the preprocessor reads it, such as the `count` of `$count`.
    pub fn identifier(&self) -> Span {
        let on_sigil = self.code[self.offset..].starts_with(['$', '\\']);
        self.file.span(self.run_of(self.offset + usize::from(on_sigil), is_identifier_byte))
    }

    pub fn follows(&self, span: &Span, sigil: char) -> bool {
        self.code[..span.range().start].ends_with(sigil)
    }

    /// Whether it is in a comment or a string.
    pub fn is_in_prose(&self) -> bool {
        self.code[..self.offset].ends_with('~') && !self.file.text()[..self.offset].ends_with('~')
    }

    /// The statement up to the cursor, without its labels.
    pub fn statement(&self) -> &'a str {
        let before = &self.code[..self.offset];
        let mut rest = before.rsplit(['\n', ';', '{', '}']).next().unwrap_or(before);
        loop {
            rest = rest.trim_start_matches([' ', '\t', '~']);
            match first_word(rest).1.strip_prefix(':') {
                Some(after) => rest = after,
                None => return rest,
            }
        }
    }
}
