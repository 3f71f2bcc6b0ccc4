//! `#include`: the user's folders first, then the built-in headers.

use std::path::Path;
use std::sync::Arc;

use ipusim_program::{Diagnostic, SourceFile};

use super::lexer::{Kind, Token};
use super::{Preprocessor, Provider, Result};
use crate::files::{Search, source_file, with_slashes};
use crate::limits::{Budget, INCLUDE_DEPTH};
use crate::sdk;

/// The files that have said `#pragma once`. Comparing texts recognises one by any path.
#[derive(Default)]
pub struct Once(Vec<Arc<SourceFile>>);

impl Once {
    fn contains(&self, file: &Arc<SourceFile>) -> bool {
        self.0.iter().any(|seen| Arc::ptr_eq(seen, file) || seen.text() == file.text())
    }

    pub fn insert(&mut self, file: &Arc<SourceFile>) {
        if !self.contains(file) {
            self.0.push(Arc::clone(file));
        }
    }
}

impl Preprocessor<'_, '_> {
    pub(super) fn include(&mut self, tokens: &[Token]) -> Result {
        let (file, provider) = self.find(tokens)??;
        self.session.budget.text.spend(file.text().len())?;
        if let (Some(index), [first, .., last] | [first @ last]) = (&mut self.session.index, tokens)
        {
            index.includes.push((self.sites.span(first.place.to(last.place)), Arc::clone(&file)));
        }
        if !self.once.contains(&file) {
            INCLUDE_DEPTH.check(self.open.len())?;
            self.open(Arc::clone(&file), provider);
            if let Some(constants) = sdk::constants_in(&file, self.session.options.arch) {
                self.define_constants(&file, constants)?;
            }
        }
        Ok(())
    }

    /// The inner error says only that there is no such file.
    pub(super) fn find(&mut self, tokens: &[Token]) -> Result<Result<(Arc<SourceFile>, Provider)>> {
        self.session.budget.text.spend(Budget::LEAST_FILE_COST)?;
        let (name, quoted) = self.header_name(tokens)?;
        let index = self.file().index;
        let beside = quoted.then(|| &*self.sites.files[index as usize]);
        let search = Search::new(&name, beside, &self.session.options.include);
        let key = (
            search.folders.first().filter(|_| quoted).map(Path::new).map(Into::into),
            name.clone(),
        );
        if let Some(found) = self.found.get(&key) {
            return Ok(Ok(found.clone()));
        }
        let found = match search.read(self.session.files)? {
            Some((path, bytes)) => {
                self.session.budget.text.spend(bytes.len())?;
                (source_file(&path, &bytes)?, Provider::Source)
            }
            None => match sdk::header(&name, self.session.options.arch) {
                Some(header) => (header, Provider::Sdk),
                None => return Ok(Err(search.not_found().suggest(&name, sdk::HEADERS))),
            },
        };
        self.found.insert(key, found.clone());
        Ok(Ok(found))
    }

    /// The name, and whether it stood in quotes rather than angle brackets.
    fn header_name(&mut self, tokens: &[Token]) -> Result<(String, bool)> {
        let tokens = match tokens.first() {
            Some(first) if first.kind == Kind::Name => &self.expand_list(tokens, false)?,
            _ => tokens,
        };
        let text = self.spell_all(tokens)?;
        let between =
            |open, close| Some(with_slashes(text.strip_prefix(open)?.split_once(close)?.0));
        let quoted = between('"', '"').map(|name| (name, true));
        let name = quoted.or_else(|| Some((between('<', '>')?, false)));
        name.filter(|(name, _)| !name.is_empty())
            .ok_or_else(|| Diagnostic::error("expected a file name, as \"NAME\" or <NAME>"))
    }
}
