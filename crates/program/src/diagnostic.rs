//! A message about the user's input, with the places that it concerns.

use std::fmt;

use crate::{Site, nearest, render};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Severity {
    Note,
    Warning,
    Error,
}

/// A place, and the words to print under it. The words may be empty.
#[derive(Clone, Debug)]
pub struct Label {
    pub site: Site,
    pub message: String,
}

/// It displays as rustc-style text without colour or a last newline.
#[derive(Clone, Debug)]
pub struct Diagnostic {
    pub severity: Severity,
    /// A short name for its kind, shown as `error[write-race]`.
    pub code: Option<&'static str>,
    pub message: String,
    pub primary: Option<Box<Label>>,
    pub notes: Vec<String>,
    pub help: Vec<String>,
    /// Boxed, because a diagnostic is the error of many small results.
    pub(crate) details: Box<Details>,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Details {
    subject: Option<String>,
    pub related: Vec<Label>,
    pub fix: Option<Fix>,
}

/// Text in a diagnostic's primary place, and what should stand there instead.
#[derive(Clone, Debug)]
pub struct Fix {
    pub wrong: String,
    pub meant: String,
}

impl Diagnostic {
    /// The code of an error whose subject is a name that nothing defines.
    pub const UNDEFINED: &str = "undefined";

    pub fn new(severity: Severity, message: impl Into<String>) -> Self {
        Self {
            severity,
            code: None,
            message: message.into(),
            primary: None,
            details: Box::default(),
            notes: Vec::new(),
            help: Vec::new(),
        }
    }

    pub fn error(message: impl Into<String>) -> Self {
        Self::new(Severity::Error, message)
    }

    pub fn warning(message: impl Into<String>) -> Self {
        Self::new(Severity::Warning, message)
    }

    pub fn code(self, code: &'static str) -> Self {
        Self { code: Some(code), ..self }
    }

    /// Sets the place that gets the carets and has its expansion chain shown.
    pub fn at(self, site: impl Into<Site>, label: impl Into<String>) -> Self {
        Self { primary: Some(Box::new(Label { site: site.into(), message: label.into() })), ..self }
    }

    /// As [`at`](Self::at), for code that may have no source.
    pub fn at_known(self, site: Option<&Site>, label: impl Into<String>) -> Self {
        match site {
            Some(site) => self.at(site.clone(), label),
            None => self,
        }
    }

    /// Adds another place, such as an earlier definition or the other access of a race.
    pub fn related(mut self, site: impl Into<Site>, label: impl Into<String>) -> Self {
        self.details.related.push(Label { site: site.into(), message: label.into() });
        self
    }

    pub fn related_places(&self) -> &[Label] {
        &self.details.related
    }

    /// Records an edit that the help describes, so that an editor can make it.
    pub fn fix(mut self, wrong: impl Into<String>, meant: impl Into<String>) -> Self {
        self.details.fix = Some(Fix { wrong: wrong.into(), meant: meant.into() });
        self
    }

    pub fn suggested_fix(&self) -> Option<&Fix> {
        self.details.fix.as_ref()
    }

    /// Records the name that it is about, so that no program has to read the message.
    pub fn about(mut self, name: &str) -> Self {
        self.details.subject = Some(name.into());
        self
    }

    pub fn subject(&self) -> Option<&str> {
        self.details.subject.as_deref()
    }

    /// The name that has no definition, if that is the fault.
    pub fn undefined_name(&self) -> Option<&str> {
        self.subject().filter(|_| self.code == Some(Self::UNDEFINED))
    }

    pub fn note(mut self, note: impl Into<String>) -> Self {
        self.notes.push(note.into());
        self
    }

    pub fn help(mut self, help: impl Into<String>) -> Self {
        self.help.push(help.into());
        self
    }

    /// Makes `name` the subject, and adds "did you mean" if one of the candidates is near it.
    pub fn suggest<S: AsRef<str>>(
        self,
        name: &str,
        candidates: impl IntoIterator<Item = S>,
    ) -> Self {
        match nearest(name, candidates) {
            Some(near) => {
                self.help(format!("did you mean `{}`?", near.as_ref())).fix(name, near.as_ref())
            }
            None => self,
        }
        .about(name)
    }

    /// Rustc-style text, without a last newline.
    pub fn render(&self, colour: bool) -> String {
        render::render(self, colour)
    }
}

impl fmt::Display for Diagnostic {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.render(false))
    }
}

impl std::error::Error for Diagnostic {}

/// Everything that one stage had to say when it failed: at least one error, and any warnings.
#[derive(Clone, Debug, Default)]
pub struct Diagnostics(pub Vec<Diagnostic>);

impl Diagnostics {
    /// The most errors that a stage reports before it gives up.
    pub const MAX_ERRORS: usize = 20;

    /// Each diagnostic, with empty lines between them.
    pub fn render(&self, colour: bool) -> String {
        self.0.iter().map(|each| each.render(colour)).collect::<Vec<_>>().join("\n\n")
    }
}

impl From<Diagnostic> for Diagnostics {
    fn from(diagnostic: Diagnostic) -> Self {
        Self(vec![diagnostic])
    }
}

impl fmt::Display for Diagnostics {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.render(false))
    }
}

impl std::error::Error for Diagnostics {}
