//! One statement, and the way from any part of its text back to the source.

use std::ops::Range;
use std::sync::Arc;

use ipusim_program::{Diagnostic, Expansion, Site};

use crate::text::{CompactSite, Provenance, Text};

/// Functions that take a `part` want a slice of [`Statement::source`].
#[derive(Clone, Copy)]
pub struct Statement<'a> {
    pub source: &'a str,
    text: &'a Text,
    expansion: Option<&'a Arc<Expansion>>,
}

/// Where a whole statement came from.
pub struct Extent {
    /// The places of its first and last bytes.
    pub ends: (CompactSite, CompactSite),
    /// How many `#define`s hold all of it. Parts are shown at this level, so that `$mCount` is
    /// underlined where it is used, and a statement in a macro where it is written.
    pub define_depth: usize,
    /// Which `#define`s held where it was written.
    pub epoch: u32,
}

impl<'a> Statement<'a> {
    pub fn new(text: &'a Text, range: Range<usize>, expansion: Option<&'a Arc<Expansion>>) -> Self {
        Self { source: text.string[range].trim_ascii(), text, expansion }
    }

    /// A part that stands on its own, such as the instruction after a label.
    pub fn narrow(self, part: &'a str) -> Self {
        Self { source: part.trim_ascii(), ..self }
    }

    /// Where the first and last bytes of `part` came from. An empty part gives the byte before it.
    fn ends(&self, part: &str) -> (Provenance, Provenance) {
        let start = part.as_ptr().addr().wrapping_sub(self.text.string.as_ptr().addr());
        let Some(end) = start.checked_add(part.len()).filter(|&end| end <= self.text.string.len())
        else {
            return self.ends(self.source);
        };
        let last = end.saturating_sub(1);
        self.text.sources_of(start.min(last), last)
    }

    pub fn whole(&self) -> Extent {
        let (first, last) = self.ends(self.source);
        let define_depth = self.text.sites.shared_depth(first.place, last.place);
        Extent { ends: (first.place, last.place), define_depth, epoch: first.epoch }
    }

    pub fn site(&self) -> Site {
        self.site_of(self.source)
    }

    pub fn site_of(&self, part: &str) -> Site {
        self.site_at_depth(part, self.whole().define_depth)
    }

    pub fn site_at_depth(&self, part: &str, depth: usize) -> Site {
        let (first, last) = self.ends(part);
        let mut place = self.place_between((first.place, last.place), depth);
        if part.is_empty() {
            place.start = place.end;
        }
        self.text.sites.site(place, self.expansion)
    }

    pub fn site_between(&self, ends: (CompactSite, CompactSite), depth: usize) -> Site {
        self.text.sites.site(self.place_between(ends, depth), self.expansion)
    }

    fn place_between(
        &self,
        (first, last): (CompactSite, CompactSite),
        depth: usize,
    ) -> CompactSite {
        let sites = &self.text.sites;
        sites.lift(first, depth).to(sites.lift(last, depth))
    }

    /// The file that it was written in.
    pub fn file(&self) -> &'a ipusim_program::SourceFile {
        let sites = &self.text.sites;
        &sites.files[sites.lift(self.ends(self.source).0.place, 0).file as usize]
    }

    pub fn error(&self, part: &str, message: impl Into<String>) -> Diagnostic {
        self.mark(Diagnostic::error(message), part, "")
    }

    /// Points a diagnostic at `part`, and shows what macros made of the statement.
    pub fn mark(&self, diagnostic: Diagnostic, part: &str, label: &str) -> Diagnostic {
        const LONGEST_SHOWN: usize = 200;
        let sites = &self.text.sites;
        let mut diagnostic = diagnostic.at(self.site_of(part), label);
        let (first, last) = self.ends(part);
        let inner = [first.place, last.place]
            .into_iter()
            .find(|&end| sites.depth(end) > self.whole().define_depth);
        if let Some(place) = inner.filter(|_| !part.is_empty())
            && let Some(name) = sites.macro_name(place)
        {
            diagnostic = diagnostic
                .related(sites.span(name.place), format!("`{}` is defined here", name.text));
        }
        let letters = |text: &str| -> String {
            text.chars().take(10 * LONGEST_SHOWN).filter(|c| !c.is_whitespace()).collect()
        };
        if self.source.len() <= LONGEST_SHOWN
            && letters(self.site().span.text()) != letters(self.source)
        {
            diagnostic.notes.insert(0, format!("the statement expands to `{}`", self.source));
        }
        diagnostic
    }
}
