//! `#define` and `#undef`.

use std::cell::Cell;
use std::rc::Rc;
use std::sync::Arc;

use ipusim_program::{Define, Diagnostic};

use super::lexer::{Gap, Kind, SpellingId, Token};
use super::{Preprocessor, Provider, Result};
use crate::NameKind;
use crate::limits::PARAMETERS;
use crate::text::{CompactSite, MacroName};

pub struct Macro {
    pub name: Arc<MacroName>,
    pub provider: Provider,
    pub parameters: Option<Parameters>,
    pub body: Vec<Token>,
    /// Whether its expansion is being read, during which it does not expand again.
    pub active: Cell<bool>,
    /// Its entry in the session's `defines`, if it has no parameters.
    pub entry: Option<usize>,
}

/// The macros that are defined, by the spelling of their names.
#[derive(Default)]
pub struct Macros(Vec<Option<Rc<Macro>>>);

impl Macros {
    pub fn get(&self, name: SpellingId) -> Option<&Rc<Macro>> {
        self.0.get(name.0 as usize)?.as_ref()
    }

    pub fn insert(&mut self, name: SpellingId, new: Rc<Macro>) {
        let index = name.0 as usize;
        self.0.resize(self.0.len().max(index + 1), None);
        self.0[index] = Some(new);
    }

    fn remove(&mut self, name: SpellingId) -> Option<Rc<Macro>> {
        self.0.get_mut(name.0 as usize)?.take()
    }
}

#[derive(PartialEq)]
pub struct Parameters {
    pub names: Vec<SpellingId>,
    /// Whether the last one takes all the remaining arguments.
    pub variadic: bool,
}

impl Macro {
    /// A source may override a built-in name, and one `-D` another, without a warning.
    fn is_contradicted_by(&self, new: &Self) -> bool {
        let spelling = |token: &Token| (token.word, token.gap);
        let is_same = self.parameters == new.parameters
            && self.body.iter().map(spelling).eq(new.body.iter().map(spelling));
        !is_same && new.provider == Provider::Source && self.provider != Provider::Sdk
    }
}

impl Preprocessor<'_, '_> {
    pub(super) fn define(&mut self, name: Token, rest: &[Token]) -> Result {
        let (parameters, body) = match rest {
            [open, list @ ..] if open.gap == Gap::None && self.spell(*open) == "(" => {
                let close = list.iter().position(|&token| self.spell(token) == ")");
                let close =
                    close.ok_or_else(|| self.error(open.place, "this `(` is never closed"))?;
                (Some(self.parameters(&list[..close], open.place)?), &list[close + 1..])
            }
            _ => (None, rest),
        };
        let body = self.body(body, parameters.as_ref())?;
        let provider = self.file().provider;
        if provider == Provider::CommandLine {
            let names = body.iter().filter(|it| it.kind == Kind::Name && it.word != name.word);
            self.session
                .mentions
                .indirect
                .extend(names.map(|it| self.spellings.get(it.word).into()));
        }
        let text = self.spell(name).into();
        let mut new = Macro {
            name: Arc::new(MacroName { text, place: name.place }),
            provider,
            parameters,
            body,
            active: false.into(),
            entry: None,
        };
        match self.macros.get(name.word) {
            Some(_) if provider == Provider::Sdk => return Ok(()),
            Some(old) if old.is_contradicted_by(&new) => {
                let warning = Diagnostic::warning(format!("`{}` is redefined", self.spell(name)))
                    .at(self.sites.span(name.place), "this definition takes over")
                    .related(self.sites.span(old.name.place), "it was defined differently here");
                self.report().add(warning);
            }
            _ => {}
        }
        if let Some(index) = &mut self.session.index {
            let spell = |&word: &SpellingId| self.spellings.get(word).to_string();
            let parameters = new.parameters.as_ref().map(|it| it.names.iter().map(spell).collect());
            index.define(&new.name.text, NameKind::Define, self.sites.span(name.place), parameters);
        }
        self.undefine(name.word);
        if new.parameters.is_none() {
            new.entry = Some(self.session.defines.len());
            let body = self.spell_all(&new.body)?;
            let name = Arc::clone(&new.name.text);
            self.session.defines.push(Define { name, body, epochs: self.epoch..u32::MAX });
        }
        self.macros.insert(name.word, Rc::new(new));
        Ok(())
    }

    pub(super) fn undefine(&mut self, name: SpellingId) {
        self.epoch += 1;
        if let Some(entry) = self.macros.remove(name).and_then(|old| old.entry) {
            self.session.defines[entry].epochs.end = self.epoch;
        }
    }

    fn parameters(&mut self, list: &[Token], open: CompactSite) -> Result<Parameters> {
        let [comma, dots, unnamed] = [",", "...", "__VA_ARGS__"].map(|text| self.intern(text));
        let mut parameters = Parameters { names: Vec::new(), variadic: false };
        for item in list.split(|token| token.word == comma).filter(|_| !list.is_empty()) {
            let place = item.first().map_or(open, |token| token.place);
            let (name, variadic) = match item {
                _ if parameters.variadic => return Err(self.error(place, "`...` must come last")),
                [name] if name.kind == Kind::Name => (name.word, false),
                [only] if only.word == dots => (unnamed, true),
                [name, last] if name.kind == Kind::Name && last.word == dots => (name.word, true),
                _ => return Err(self.error(place, "expected parameter names between commas")),
            };
            if parameters.names.contains(&name) {
                return Err(self.error(place, "two parameters have this name"));
            }
            parameters.names.push(name);
            parameters.variadic = variadic;
            PARAMETERS.check(parameters.names.len())?;
        }
        Ok(parameters)
    }

    fn body(&self, tokens: &[Token], parameters: Option<&Parameters>) -> Result<Vec<Token>> {
        let ends = [tokens.first(), tokens.last()].into_iter().flatten();
        if let Some(paste) = ends.copied().find(|&token| self.spell(token) == "##") {
            return Err(self.error(paste.place, "`##` needs a token on each side"));
        }
        let names = parameters.map_or(&[][..], |parameters| &parameters.names);
        let mut body = tokens.to_vec();
        for token in &mut body {
            if let Some(index) = names.iter().position(|&name| name == token.word) {
                token.kind = Kind::Parameter(index as u16);
            }
        }
        if let Some(first) = body.first_mut() {
            first.gap = Gap::None;
        }
        Ok(body)
    }
}
