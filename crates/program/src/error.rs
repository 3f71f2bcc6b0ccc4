//! Why an input was refused.

use std::{fmt, io, ops::Range};

use crate::{Diagnostic, Diagnostics, Fix, nearest};

/// The input was refused: bad assembly, a bad case or a bad file. It displays as rustc-style text,
/// with source excerpts. A program that runs and fails gives a `Report` instead.
#[derive(Clone)]
pub struct Error(Diagnostics);

impl Error {
    /// An error with no location.
    pub fn new(message: impl Into<String>) -> Self {
        Self(Diagnostic::error(message).into())
    }

    /// What the first error says, without its excerpt.
    pub fn message(&self) -> &str {
        self.first().map_or("", |diagnostic| &diagnostic.message)
    }

    /// The file and line of the first error, if it has a place.
    pub fn location(&self) -> Option<(&str, u32)> {
        let span = &self.first()?.primary.as_ref()?.site.span;
        Some((span.file().name(), span.line()))
    }

    /// The whole text, with ANSI colours if asked for.
    pub fn render(&self, colour: bool) -> String {
        self.0.render(colour)
    }

    fn first(&self) -> Option<&Diagnostic> {
        self.0.0.iter().find(|each| each.severity == crate::Severity::Error)
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

// `unwrap` and `main` print this form, and the excerpt is what helps.
impl fmt::Debug for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "\n{self}")
    }
}

impl std::error::Error for Error {}

#[doc(hidden)]
impl From<Diagnostics> for Error {
    fn from(diagnostics: Diagnostics) -> Self {
        Self(diagnostics)
    }
}

#[doc(hidden)]
impl From<Diagnostic> for Error {
    fn from(diagnostic: Diagnostic) -> Self {
        Self(diagnostic.into())
    }
}

#[doc(hidden)]
impl AsRef<Diagnostics> for Error {
    fn as_ref(&self) -> &Diagnostics {
        &self.0
    }
}

/// An error with advice and no location.
pub fn refusal(message: impl Into<String>, help: impl Into<String>) -> Error {
    Diagnostic::error(message).help(help).into()
}

/// An error on its way up, before it is known which file it concerns.
#[derive(Debug)]
pub struct Refusal {
    message: String,
    help: Option<String>,
    fix: Option<Box<Fix>>,
    pub span: Option<Range<usize>>,
    /// Says what kind it is, to a program that must tell.
    pub code: Option<&'static str>,
}

impl Refusal {
    /// The code of input that does not fit a tile.
    pub const NO_ROOM: &str = "no-room";

    pub fn new(message: impl Into<String>) -> Self {
        Self { message: message.into(), help: None, fix: None, span: None, code: None }
    }

    pub fn no_room(message: impl Into<String>) -> Self {
        Self::new(message).code(Self::NO_ROOM)
    }

    pub fn code(self, code: &'static str) -> Self {
        Self { code: Some(code), ..self }
    }

    /// `name` is none of `known`: suggests the nearest, or else lists some.
    pub fn unknown<'a>(what: &str, name: &str, known: impl IntoIterator<Item = &'a str>) -> Self {
        const LISTED: usize = 24;
        let refusal = Self::new(format!("unknown {what} `{name}`"));
        let known: Vec<&str> = known.into_iter().collect();
        match nearest(name, &known) {
            Some(&near) => {
                let fix = Some(Box::new(Fix { wrong: name.into(), meant: near.into() }));
                Self { fix, ..refusal.help(format!("did you mean `{near}`?")) }
            }
            None if known.is_empty() => refusal,
            None => {
                let more = if known.len() > LISTED { ", ..." } else { "" };
                let list = known[..known.len().min(LISTED)].join(", ");
                refusal.help(format!("expected one of: {list}{more}"))
            }
        }
    }

    pub fn help(self, help: impl Into<String>) -> Self {
        Self { help: Some(help.into()), ..self }
    }

    /// Says what the refusal is a refusal of.
    pub fn within(self, subject: impl fmt::Display) -> Self {
        Self { message: format!("{subject}: {}", self.message), ..self }
    }

    /// Gives it a place, unless it has a more precise one.
    pub fn at(self, span: &Option<Range<usize>>) -> Self {
        Self { span: self.span.or_else(|| span.clone()), ..self }
    }

    pub fn into_diagnostic(self) -> Diagnostic {
        let mut error = Diagnostic { code: self.code, ..Diagnostic::error(self.message) };
        error.details.fix = self.fix.map(|fix| *fix);
        self.help.into_iter().fold(error, Diagnostic::help)
    }
}

impl From<io::Error> for Refusal {
    fn from(error: io::Error) -> Self {
        Self::new(error.to_string())
    }
}

impl From<Error> for Refusal {
    fn from(error: Error) -> Self {
        let help = error.first().and_then(|first| first.help.first().cloned());
        Self { help, ..Self::new(error.message()) }
    }
}

#[doc(hidden)]
impl From<Refusal> for Error {
    fn from(refusal: Refusal) -> Self {
        Self(refusal.into_diagnostic().into())
    }
}
