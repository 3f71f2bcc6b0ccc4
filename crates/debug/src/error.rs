//! Why a command was refused.

use ipusim_program::nearest;

/// One line of text. The session is as it was before the command.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct Error(String);

pub(crate) type Result<T, E = Error> = std::result::Result<T, E>;

impl Error {
    pub(crate) fn new(message: impl Into<String>) -> Self {
        Self(message.into())
    }

    /// `name` is none of `known`: suggests the nearest.
    pub(crate) fn unknown(
        what: &str,
        name: &str,
        known: impl IntoIterator<Item = impl AsRef<str>>,
    ) -> Self {
        let unknown = format!("unknown {what} {}", quote(name));
        Self(match nearest(name, known) {
            Some(near) => format!("{unknown}; did you mean `{}`?", near.as_ref()),
            None => unknown,
        })
    }
}

impl From<ipusim_run::Error> for Error {
    fn from(error: ipusim_run::Error) -> Self {
        let place = error.location().map(|(file, line)| format!("{file}:{line}: "));
        Self(place.unwrap_or_default() + error.message())
    }
}

/// The user's own text in backticks, cut to a length that suits a message.
pub(crate) fn quote(text: &str) -> String {
    const LONGEST: usize = 60;
    let shown = &text[..text.floor_char_boundary(LONGEST)];
    let more = if shown.len() < text.len() { "..." } else { "" };
    format!("`{}{more}`", shown.replace(char::is_control, " "))
}

/// Returns a formatted [`Error`].
macro_rules! refuse {
    ($($message:tt)+) => {
        return Err($crate::Error::new(format!($($message)+)))
    };
}

pub(crate) use refuse;
