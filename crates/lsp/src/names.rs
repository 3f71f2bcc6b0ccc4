//! Where the name under the cursor is defined, and where else it is used.

use std::collections::HashSet;

use ipusim_asm::{Name, NameKind};
use ipusim_program::Span;

use crate::cursor::{Cursor, code_of, is_identifier_byte, is_word_byte};

/// A word, and what it refers to.
pub struct Mention<'a> {
    pub word: Span,
    pub definition: Span,
    /// Numeric labels, a macro's parameters and included files have none.
    pub name: Option<&'a Name>,
}

impl<'a> Cursor<'a> {
    pub fn mention(&self) -> Option<Mention<'a>> {
        let plain = |(word, definition)| Mention { word, definition, name: None };
        let named = |word, name: &'a Name| Mention {
            word,
            definition: name.span.clone(),
            name: Some(name),
        };
        let (word, identifier) = (self.word(), self.identifier());
        if let Some(found) = self.included().or_else(|| self.parameter()) {
            Some(plain(found))
        } else if let Some(define) = self.unit.define_used_at(&identifier) {
            Some(named(identifier, define))
        } else if let Some(label) = self.numeric_label(&word) {
            Some(plain((word, label)))
        } else if let Some(symbol) = self.symbol(word.text()) {
            Some(named(word, symbol))
        } else {
            self.nearest_define(&identifier).map(|define| named(identifier, define))
        }
    }

    /// Every mention of the same definition in the sources of the build and their headers.
    pub fn references(&self) -> Vec<Mention<'a>> {
        let Some(Mention { definition, name, .. }) = self.mention() else { return Vec::new() };
        let spellings = [definition.text(), name.map_or("", |name| &name.text)];
        let (mut seen, mut found) = (HashSet::new(), Vec::new());
        for unit in std::iter::once(self.unit).chain(&self.analysis.units) {
            for file in unit.files.iter().filter(|file| seen.insert(file.name())) {
                let code = code_of(file.text());
                let matches = spellings.iter().filter(|it| !it.is_empty());
                let matches = matches.flat_map(|spelling| code.match_indices(spelling));
                let mut offsets: Vec<_> = matches.map(|(offset, _)| offset).collect();
                offsets.sort_unstable();
                for offset in offsets {
                    let there = Cursor { analysis: self.analysis, unit, file, code: &code, offset };
                    let mention = there.mention().filter(|it| it.definition == definition);
                    found.extend(mention.map(|Mention { word, definition, .. }| Mention {
                        word,
                        definition,
                        name,
                    }));
                }
            }
        }
        found.dedup_by(|a, b| a.word == b.word);
        found
    }

    /// A label, a macro or what `.set` defines: this unit's, or else a label of another.
    pub fn symbol(&self, word: &str) -> Option<&'a Name> {
        let others = self.analysis.units.iter().flat_map(|unit| &unit.names);
        let others = others.filter(|it| it.kind == NameKind::Label && !it.text.starts_with(".L"));
        let mut names = self.unit.names.iter().chain(others);
        names.find(|it| it.kind != NameKind::Define && (it.text == word || it.span.text() == word))
    }

    /// For a word that the preprocessor did not expand: the last definition above it, or the first.
    pub fn nearest_define(&self, identifier: &Span) -> Option<&'a Name> {
        let names = self.unit.names.iter();
        let mut defines =
            names.filter(|it| it.kind == NameKind::Define && it.text == identifier.text());
        let is_above = |it: &&Name| {
            it.span.file().name() == self.file.name()
                && it.span.range().start <= identifier.range().start
        };
        defines.clone().rfind(is_above).or_else(|| defines.next())
    }

    fn included(&self) -> Option<(Span, Span)> {
        let (name, file) = self.unit.includes.iter().find(|(name, _)| {
            name.file().name() == self.file.name() && name.range().contains(&self.offset)
        })?;
        Some((name.clone(), file.span(0..0)))
    }

    /// `\name` in the body of a macro, or the name in its first line.
    fn parameter(&self) -> Option<(Span, Span)> {
        let word = self.identifier();
        let is_use = self.follows(&word, '\\');
        let line = self.code[..self.offset].rfind('\n').map_or(0, |at| at + 1);
        let headers = [".macro", ".irp"].map(|it| self.code[..self.offset].rmatch_indices(it));
        let mut headers: Vec<_> = headers.into_iter().flatten().collect();
        headers.sort_unstable();
        headers.retain(|&(start, _)| is_use || start >= line);
        let declaration = headers.iter().rev().find_map(|&(start, directive)| {
            let header = self.code[start..].lines().next()?;
            let words = header.split(|c: char| !is_identifier_byte(c as u8));
            let mut words = words.filter(|it| !it.is_empty());
            let found = match directive {
                ".macro" => words.skip(2).find(|it| *it == word.text()),
                _ => words.nth(1).filter(|it| *it == word.text()),
            }?;
            let at = found.as_ptr().addr() - self.code.as_ptr().addr();
            Some(self.file.span(at..at + found.len()))
        })?;
        (is_use || declaration == word).then_some((word, declaration))
    }

    /// `1f`, `1b`, or the `1:` itself.
    fn numeric_label(&self, word: &Span) -> Option<Span> {
        let digits = word.text().trim_end_matches(['f', 'b']);
        digits.parse::<u32>().ok()?;
        let label = format!("{digits}:");
        let starts_word =
            |&at: &usize| !self.code[..at].bytes().next_back().is_some_and(is_word_byte);
        let mut labels = self.code.match_indices(&label).map(|(at, _)| at).filter(starts_word);
        let here = word.range().start;
        let at = match &word.text()[digits.len()..] {
            "f" => labels.find(|&at| at > here),
            "b" => labels.take_while(|&at| at < here).last(),
            _ => labels.find(|&at| at == here),
        }?;
        Some(self.file.span(at..at + digits.len()))
    }
}
