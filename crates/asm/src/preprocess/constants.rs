//! The built-in header of constants. A source uses a few of its hundreds of `#define`s, so its text
//! is not read: each is recorded at once, and becomes a macro when its name is first spelt.

use std::ops::Range;
use std::rc::Rc;
use std::sync::Arc;

use ipusim_program::{Define, SourceFile};

use super::define::Macro;
use super::lexer::{Gap, Kind, Lexer, SpellingId, Token};
use super::{Preprocessor, Provider, Result};
use crate::text::{CompactSite, MacroName};
use crate::{NameKind, sdk};

/// The header, once it is included. `#pragma once` lets that happen only once.
pub struct IncludedConstants {
    file: u32,
    /// Its part of the session's `defines`, which is in order of name.
    entries: Range<usize>,
}

impl Preprocessor<'_, '_> {
    /// Has the effect of reading `header`, which has just been opened.
    pub(super) fn define_constants(
        &mut self,
        header: &Arc<SourceFile>,
        constants: &[sdk::Constant],
    ) -> Result {
        // The tokens of `#pragma once` and of each `#define NAME VALUE`, with their newlines.
        self.session.budget.tokens.spend(4 + 5 * constants.len())?;
        self.once.insert(header);
        self.file().lexer = Lexer::at_end(header.text());
        let (file, first) = (self.file().index, self.session.defines.len());
        self.session.defines.reserve(constants.len());
        for constant in constants {
            let spelt = self.spellings.find(&constant.name);
            if spelt.is_some_and(|name| self.macros.get(name).is_some()) {
                continue;
            }
            self.session.budget.text.spend(constant.digits.len())?;
            if let Some(index) = &mut self.session.index {
                index.define(
                    &constant.name,
                    NameKind::Define,
                    header.span(constant.name_range()),
                    None,
                );
            }
            if let Some(name) = spelt {
                self.make_macro(name, constant, file, self.session.defines.len());
            }
            self.epoch += 1;
            self.session.defines.push(Define {
                name: Arc::clone(&constant.name),
                body: constant.digits.clone(),
                epochs: self.epoch..u32::MAX,
            });
        }
        self.constants =
            Some(IncludedConstants { file, entries: first..self.session.defines.len() });
        Ok(())
    }

    /// Interns a spelling that may be the name of a constant.
    pub(super) fn intern(&mut self, spelling: &str) -> SpellingId {
        if let Some(word) = self.spellings.find(spelling) {
            return word;
        }
        let word = self.spellings.add(spelling);
        if let Some(IncludedConstants { file, entries }) = &self.constants
            && let Some(constant) = sdk::constant(self.session.options.arch, spelling)
            && let Ok(at) =
                self.session.defines[entries.clone()].binary_search_by_key(&spelling, |it| &it.name)
        {
            self.make_macro(word, constant, *file, entries.start + at);
        }
        word
    }

    fn make_macro(&mut self, name: SpellingId, constant: &sdk::Constant, file: u32, entry: usize) {
        let value = Token {
            kind: Kind::Number,
            word: self.intern(&constant.digits),
            gap: Gap::None,
            painted: false,
            place: CompactSite::new(file, constant.digits_range()),
        };
        let place = CompactSite::new(file, constant.name_range());
        let new = Macro {
            name: Arc::new(MacroName { text: Arc::clone(&constant.name), place }),
            provider: Provider::Sdk,
            parameters: None,
            body: vec![value],
            active: false.into(),
            entry: Some(entry),
        };
        self.macros.insert(name, Rc::new(new));
    }
}
