//! Cuts PTX into words and punctuation.

use std::sync::Arc;

use ipusim_program::{Diagnostic, NotText, SourceFile, Span, UNDECODED};

/// A cursor over the tokens of a file. A word keeps its dots, as in `ld.global.u32` and `%tid.x`.
pub(super) struct Tokens<'a> {
    file: &'a Arc<SourceFile>,
    /// The next token, which is empty at the end of the file, and where it starts.
    next: (&'a str, usize),
    /// The token that was taken last.
    last: (&'a str, usize),
}

impl<'a> Tokens<'a> {
    pub fn new(file: &'a Arc<SourceFile>) -> Self {
        Self { file, next: token_from(file.text(), 0), last: ("", 0) }
    }

    pub fn peek(&self) -> &'a str {
        self.next.0
    }

    /// Fails at the end of the file.
    pub fn take(&mut self) -> Result<&'a str, Diagnostic> {
        let (token, start) = self.next;
        if token.is_empty() {
            return Err(self.error("the file ends too soon"));
        }
        (self.last, self.next) = (self.next, token_from(self.file.text(), start + token.len()));
        if token.starts_with(UNDECODED) {
            return Err(self.error(NotText::Undecoded.to_string()));
        }
        Ok(token)
    }

    pub fn take_if(&mut self, token: &str) -> bool {
        self.peek() == token && self.take().is_ok()
    }

    pub fn expect(&mut self, token: &str) -> Result<(), Diagnostic> {
        if self.take()? == token { Ok(()) } else { Err(self.error(format!("expected `{token}`"))) }
    }

    pub fn skip_line(&mut self) {
        let (text, start) = (self.file.text(), self.last.1);
        self.next =
            token_from(text, text[start..].find('\n').map_or(text.len(), |end| start + end));
    }

    /// Items with commas between them, up to and including `end`.
    pub fn list<T>(
        &mut self,
        end: &str,
        mut item: impl FnMut(&mut Self) -> Result<T, Diagnostic>,
    ) -> Result<Vec<T>, Diagnostic> {
        let mut items = Vec::new();
        while !self.take_if(end) {
            if !items.is_empty() && self.take()? != "," {
                return Err(self.error(format!("expected `,` or `{end}`")));
            }
            items.push(item(self)?);
        }
        Ok(items)
    }

    /// An integer, or the bits of a float in hexadecimal.
    pub fn number(&mut self) -> Result<u64, Diagnostic> {
        let negative = self.take_if("-");
        let word = self.take()?.trim_end_matches('U');
        let (digits, radix) = match word.split_at_checked(2) {
            Some(("0x" | "0X", digits)) => (digits, 16),
            Some(("0f" | "0F", digits)) if digits.len() == 8 && !negative => (digits, 16),
            Some(("0d" | "0D", digits)) if digits.len() == 16 && !negative => (digits, 16),
            Some(("0b" | "0B", digits)) => (digits, 2),
            _ => (word, if word.starts_with('0') { 8 } else { 10 }),
        };
        let value = u64::from_str_radix(digits, radix)
            .map_err(|_| self.error("expected an integer, or a float such as 0f3F800000"))?;
        Ok(if negative { value.wrapping_neg() } else { value })
    }

    /// The token that was taken last.
    pub fn span(&self) -> Span {
        let (token, start) = self.last;
        self.file.span(start..start + token.len())
    }

    pub fn error(&self, message: impl Into<String>) -> Diagnostic {
        Diagnostic::error(message).at(self.span(), "")
    }
}

fn token_from(text: &str, start: usize) -> (&str, usize) {
    let mut rest = text[start..].trim_start();
    while let Some((_, end)) = [("//", "\n"), ("/*", "*/")].iter().find(|it| rest.starts_with(it.0))
    {
        rest = rest[2..].split_once(end).map_or("", |(_, after)| after.trim_start());
    }
    let in_word = |c: char| c.is_ascii_alphanumeric() || matches!(c, '_' | '$' | '%' | '.');
    let length = match rest.chars().next() {
        Some('"') => rest[1..].find('"').map_or(rest.len(), |end| end + 2),
        Some(first) if in_word(first) => rest.find(|c| !in_word(c)).unwrap_or(rest.len()),
        first => first.map_or(0, char::len_utf8),
    };
    (&rest[..length], text.len() - rest.len())
}
