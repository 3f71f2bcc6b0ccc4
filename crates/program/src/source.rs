//! Source files, places in them, and the macro expansions that led to a place.
//!
//! A span owns a handle to its file, so it can be shown with no table to look it up in.

use std::fmt;
use std::ops::Range;
use std::sync::{Arc, OnceLock};

/// A named text: an assembly source, a header, a case or a script.
pub struct SourceFile {
    name: String,
    text: String,
    line_starts: OnceLock<Vec<u32>>,
}

impl SourceFile {
    /// `name` is shown in messages; for a file on disk it is the path.
    pub fn new(name: impl Into<String>, text: impl Into<String>) -> Arc<Self> {
        Arc::new(Self { name: name.into(), text: text.into(), line_starts: OnceLock::new() })
    }

    pub fn name(&self) -> &str {
        &self.name
    }

    pub fn text(&self) -> &str {
        &self.text
    }

    /// The span of a byte range, cut to the text and widened to whole characters.
    pub fn span(self: &Arc<Self>, range: Range<usize>) -> Span {
        let start = self.text.floor_char_boundary(range.start);
        let end = self.text.ceil_char_boundary(range.end.min(self.text.len())).max(start);
        Span { file: Arc::clone(self), start: start as u32, end: end as u32 }
    }

    pub fn line_count(&self) -> u32 {
        self.line_starts().len() as u32 - u32::from(self.text.ends_with('\n'))
    }

    /// The text of a line, counted from 1, without its newline.
    pub fn line(&self, number: u32) -> Option<&str> {
        (1..=self.line_count()).contains(&number).then(|| &self.text[self.line_range(number)])
    }

    pub(crate) fn line_range(&self, number: u32) -> Range<usize> {
        let starts = self.line_starts();
        let end = starts.get(number as usize).map_or(self.text.len(), |&next| next as usize - 1);
        starts[number as usize - 1] as usize..end
    }

    fn line_starts(&self) -> &[u32] {
        self.line_starts.get_or_init(|| {
            let after_newlines = self.text.match_indices('\n').map(|(at, _)| at as u32 + 1);
            std::iter::once(0).chain(after_newlines).collect()
        })
    }
}

impl fmt::Debug for SourceFile {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("SourceFile").field(&self.name).finish()
    }
}

/// A stretch of one file. It displays as `file:line:column`.
#[derive(Clone, Debug)]
pub struct Span {
    file: Arc<SourceFile>,
    start: u32,
    end: u32,
}

impl Span {
    pub fn file(&self) -> &Arc<SourceFile> {
        &self.file
    }

    pub fn range(&self) -> Range<usize> {
        self.start as usize..self.end as usize
    }

    pub fn text(&self) -> &str {
        &self.file.text[self.range()]
    }

    /// The line it starts on, counted from 1.
    pub fn line(&self) -> u32 {
        self.file.line_starts().partition_point(|&start| start <= self.start) as u32
    }

    /// The character it starts at within its line, counted from 1.
    pub fn column(&self) -> u32 {
        let line_start = self.file.line_range(self.line()).start;
        self.file.text[line_start..self.start as usize].chars().count() as u32 + 1
    }
}

impl PartialEq for Span {
    fn eq(&self, other: &Self) -> bool {
        self.range() == other.range() && self.file.name == other.file.name
    }
}

impl fmt::Display for Span {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}:{}", self.file.name, self.line(), self.column())
    }
}

/// Where something was written, and the expansion that brought it into the program, if any.
#[derive(Clone, Debug)]
pub struct Site {
    pub span: Span,
    pub expansion: Option<Arc<Expansion>>,
}

impl Site {
    /// The chain of expansions, innermost first.
    pub fn expansions(&self) -> impl Iterator<Item = &Expansion> {
        std::iter::successors(self.expansion.as_deref(), |outer| outer.call.expansion.as_deref())
    }

    /// This span, then each call that led to it, innermost first.
    pub fn spans(&self) -> impl Iterator<Item = &Span> {
        std::iter::once(&self.span).chain(self.expansions().map(|outer| &outer.call.span))
    }
}

impl From<Span> for Site {
    fn from(span: Span) -> Self {
        Self { span, expansion: None }
    }
}

/// One use of a macro. Two sites are in the same use when they hold the same `Arc`.
#[derive(Debug)]
pub struct Expansion {
    pub kind: ExpansionKind,
    /// The macro's name, or the directive of a repetition.
    pub name: Arc<str>,
    pub call: Site,
    /// The name and the text of each parameter of a `.macro` or a `#define`.
    pub arguments: Arc<[(String, String)]>,
}

/// A chain can be too long to free by recursion.
impl Drop for Expansion {
    fn drop(&mut self) {
        let mut outer = self.call.expansion.take();
        while let Some(mut unshared) = outer.and_then(Arc::into_inner) {
            outer = unshared.call.expansion.take();
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ExpansionKind {
    /// A `#define`.
    Define,
    /// A `.macro`.
    Macro,
    /// One pass, counted from 1, of a `.rept`, `.irp` or `.irpc`.
    Repeat(u32),
    /// A function that the compiler put in place of its call.
    Inlined,
}

impl fmt::Display for Expansion {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.kind {
            ExpansionKind::Define => write!(f, "`#define {}`", self.name),
            ExpansionKind::Macro => write!(f, "macro `{}`", self.name),
            ExpansionKind::Inlined => write!(f, "`{}`, inlined", self.name),
            ExpansionKind::Repeat(pass) => write!(f, "pass {pass} of `{}`", self.name),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn lines_and_columns_count_characters_from_one() {
        let file = SourceFile::new("a.S", "one\né two\n");
        assert_eq!(file.span(7..10).to_string(), "a.S:2:3");
        assert_eq!(file.span(7..10).text(), "two");
        assert_eq!((file.line_count(), file.line(2), file.line(3)), (2, Some("é two"), None));
    }

    #[test]
    fn spans_never_split_a_character_or_leave_the_text() {
        let file = SourceFile::new("a.S", "é");
        assert_eq!(file.span(1..9).text(), "é");
        assert_eq!(file.span(7..9).text(), "");
    }
}
