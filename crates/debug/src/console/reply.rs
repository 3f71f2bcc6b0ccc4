//! What commands have to say.

use crate::text::without_colour;

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Reply {
    /// They have ANSI colours.
    pub lines: Vec<String>,
    /// Whether the last line lacks its newline, as after `printf "a"`.
    pub unfinished: bool,
    /// Why commands in a sourced file or a point's list failed, each with its place.
    pub errors: Vec<String>,
    /// Whether the user asked to leave.
    pub quit: bool,
}

impl From<Vec<String>> for Reply {
    fn from(lines: Vec<String>) -> Self {
        Self { lines, ..Self::default() }
    }
}

impl Reply {
    pub(crate) fn of_text(text: &str) -> Self {
        let lines = text.lines().map(String::from).collect();
        Self { lines, unfinished: !text.is_empty() && !text.ends_with('\n'), ..Self::default() }
    }

    /// The lines as they are to be written.
    pub fn text(&self) -> String {
        self.lines.join("\n") + if self.unfinished || self.lines.is_empty() { "" } else { "\n" }
    }

    /// The lines and then the errors, without colours or a last newline.
    pub fn plain(&self) -> String {
        let errors = self.errors.iter().map(|error| format!("error: {error}"));
        without_colour(&self.lines.iter().cloned().chain(errors).collect::<Vec<_>>().join("\n"))
    }

    pub(crate) fn append(&mut self, Self { lines, unfinished, errors, quit }: Self) {
        let mut lines = lines.into_iter();
        if let Some(first) = lines.next() {
            match self.lines.last_mut().filter(|_| self.unfinished) {
                Some(last) => *last += &first,
                None => self.lines.push(first),
            }
            self.unfinished = unfinished;
        }
        self.lines.extend(lines);
        self.errors.extend(errors);
        self.quit |= quit;
    }
}
