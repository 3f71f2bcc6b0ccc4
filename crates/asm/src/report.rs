//! Collects the errors and warnings of one unit, and decides when to give up.

use ipusim_program::{Diagnostic, Diagnostics, NotText, Severity, Site, UNDECODED};

use crate::byte_set::ByteSet;
use crate::limits::FATAL;

/// A fault in a macro comes up at each call, but is shown once.
const MOST_REPEATS: usize = 100;
const MOST_OVERLOOKED: usize = 500;

#[derive(Default)]
pub struct Report {
    diagnostics: Vec<Diagnostic>,
    errors: usize,
    repeats: usize,
    stopped: bool,
    is_lenient: bool,
}

impl Report {
    /// One that keeps nothing, and goes on through far more errors.
    pub fn lenient() -> Self {
        Self { is_lenient: true, ..Self::default() }
    }

    pub fn add(&mut self, diagnostic: Diagnostic) {
        let is_error = diagnostic.severity == Severity::Error;
        if self.stopped {
            return;
        }
        if self.is_lenient {
            self.errors += usize::from(is_error);
            self.stopped = self.errors > MOST_OVERLOOKED || diagnostic.code == Some(FATAL);
        } else if self.diagnostics.iter().any(|earlier| says_the_same(earlier, &diagnostic)) {
            self.repeats += usize::from(is_error);
            self.stopped = self.repeats > MOST_REPEATS;
        } else if is_error && self.errors == Diagnostics::MAX_ERRORS {
            let message = format!("stopped after {} errors", self.errors);
            self.diagnostics.push(Diagnostic::new(Severity::Note, message));
            self.stopped = true;
        } else if is_error || self.diagnostics.len() < Diagnostics::MAX_ERRORS {
            self.errors += usize::from(is_error);
            self.stopped = diagnostic.code == Some(FATAL);
            self.diagnostics.push(diagnostic);
        }
    }

    pub fn has_errors(&self) -> bool {
        self.errors > 0
    }

    pub fn stop(&mut self) {
        self.stopped |= !self.is_lenient;
    }

    pub fn has_stopped(&self) -> bool {
        self.stopped
    }

    /// The warnings, or everything if there was an error.
    pub fn finish(self) -> Result<Vec<Diagnostic>, Diagnostics> {
        if self.has_errors() { Err(Diagnostics(self.diagnostics)) } else { Ok(self.diagnostics) }
    }
}

/// An undefined name is reported once, wherever it is used.
fn says_the_same(a: &Diagnostic, b: &Diagnostic) -> bool {
    let span = |diagnostic: &Diagnostic| diagnostic.primary.as_ref().map(|at| at.site.span.clone());
    a.message == b.message && (a.undefined_name().is_some() || span(a) == span(b))
}

/// Gives a place to a diagnostic that has none yet.
pub fn locate(diagnostic: Diagnostic, site: impl FnOnce() -> Site) -> Diagnostic {
    if diagnostic.primary.is_some() { diagnostic } else { diagnostic.at(site(), "") }
}

/// The parts of characters that only comments and strings may hold.
pub const STRAY_BYTES: ByteSet = ByteSet::range(b' ', b'~').with(b"\t").complement();

/// The error for such a character.
pub fn stray_character(character: char) -> Diagnostic {
    let code = format!("U+{:04X}", u32::from(character));
    match ipusim_program::name_lookalike(character) {
        Some((name, meant)) => {
            let help = match meant {
                "" => "delete it".into(),
                " " => "type an ordinary space in its place".into(),
                _ => format!("type `{meant}` in its place"),
            };
            Diagnostic::error(format!("found {name} ({code})")).help(help).fix(character, meant)
        }
        None if character == UNDECODED => Diagnostic::error(NotText::Undecoded.to_string()),
        None if character == '\x1b' => {
            Diagnostic::error(format!("found an escape character ({code})"))
                .note("text copied from a terminal may carry its colour codes")
        }
        None if character.is_control() => {
            Diagnostic::error(format!("found a control character ({code})"))
        }
        None => Diagnostic::error(format!("found `{character}` ({code}), which is not ASCII"))
            .note("only comments and strings may hold such characters"),
    }
}
