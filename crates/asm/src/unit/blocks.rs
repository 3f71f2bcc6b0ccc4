//! Directives that bring in text: macros, repetitions and included files.

use std::path::PathBuf;
use std::rc::Rc;

use ipusim_program::Diagnostic;

use super::Unit;
use crate::files::{Search, source_file, with_slashes};
use crate::limits::Budget;
use crate::macros::{Macro, Template, skip_comma, take_argument};
use crate::reader::Excerpt;
use crate::statement::Statement;
use crate::syntax::{self, first_word, parse_all};
use crate::text::Text;
use crate::{NameKind, Result, preprocess};

impl Unit<'_, '_> {
    pub(super) fn define_macro(&mut self, statement: Statement, header: &str) -> Result {
        let body = self.reader.take_body(&[".macro"], &[".endm", ".endmacro"]);
        let body = body.ok_or_else(|| Diagnostic::error("this macro has no `.endm`"))?;
        let new = Macro::parse(statement, header, body, &mut self.session.budget.text)?;
        if let Some(old) = self.macros.get(&new.name) {
            let error = Diagnostic::error(format!("the macro `{}` is defined twice", new.name))
                .at(new.site, "");
            return Err(error.related(old.site.clone(), "first defined here"));
        }
        if let Some(index) = &mut self.session.index {
            let parameters = new.parameter_names().map(String::from).collect();
            index.define(&new.name, NameKind::Macro, new.site.span.clone(), Some(parameters));
        }
        self.macros.insert(new.name.clone(), Rc::new(new));
        Ok(())
    }

    pub(super) fn purge_macro(&mut self, statement: Statement, text: &str) -> Result {
        let name = parse_all(statement, text, syntax::name)?;
        self.macros.remove(name).map(drop).ok_or_else(|| {
            statement
                .error(name, format!("there is no macro `{name}`"))
                .suggest(name, self.macros.keys())
        })
    }

    pub(super) fn call(&mut self, statement: Statement, called: &Macro, arguments: &str) -> Result {
        let text =
            called.expand(statement, arguments, self.macro_calls, &mut self.session.budget.text)?;
        self.macro_calls += 1;
        let site = self.keep_site(statement, statement.source)?;
        self.reader.enter_macro(text, called.name.clone(), site, self.conditionals.len())
    }

    pub(super) fn exit_macro(&mut self) -> Result {
        let outside =
            self.reader.exit().ok_or_else(|| Diagnostic::error("`.exitm` is outside any macro"))?;
        self.conditionals.truncate(outside);
        Ok(())
    }

    fn repeated_body(&mut self) -> Result<Excerpt> {
        let body = self.reader.take_body(&[".rept", ".rep", ".irp", ".irpc"], &[".endr"]);
        body.ok_or_else(|| Diagnostic::error("this repetition has no `.endr`"))
    }

    pub(super) fn repeat(&mut self, statement: Statement, count: &str) -> Result {
        let body = self.repeated_body()?;
        let count = self.count(statement, count)?;
        let budget = &mut self.session.budget;
        budget.passes.spend(count)?;
        budget.text.spend(count.saturating_mul(body.range.len()))?;
        let text = Template::new(body, &[], &mut budget.text)?.fill(&[], None, &mut budget.text)?;
        self.enter_passes(statement, std::iter::repeat_n(Rc::new(text), count))
    }

    /// `.irp` takes a list of arguments, and `.irpc` the characters of one.
    pub(super) fn repeat_over(
        &mut self,
        statement: Statement,
        header: &str,
        characters: bool,
    ) -> Result {
        let body = self.repeated_body()?;
        let (name, rest) = first_word(header);
        if name.is_empty() {
            return Err(statement.error(header, "expected a parameter's name"));
        }
        let template = Template::new(body, &[name], &mut self.session.budget.text)?;
        let mut passes = Vec::new();
        let mut add_pass = |value: &str| {
            let budget = &mut self.session.budget;
            budget.passes.spend(1)?;
            template
                .fill(&[value], Some(self.macro_calls), &mut budget.text)
                .map(|text| passes.push(Rc::new(text)))
        };
        let mut rest = skip_comma(rest);
        while !rest.is_empty() {
            let value = take_argument(statement, &mut rest)?.unwrap_or_default();
            match characters {
                true => value.matches(|_| true).try_for_each(&mut add_pass)?,
                false => add_pass(&value)?,
            }
            rest = skip_comma(rest);
        }
        self.enter_passes(statement, passes.into_iter())
    }

    fn enter_passes(
        &mut self,
        statement: Statement,
        passes: impl Iterator<Item = Rc<Text>> + 'static,
    ) -> Result {
        let site = self.keep_site(statement, statement.source)?;
        let (directive, _) = first_word(statement.source);
        self.reader.enter_repeat(passes, directive.into(), site, self.conditionals.len())
    }

    /// The C preprocessor has already run, so it has no effect on this file.
    pub(super) fn include(&mut self, statement: Statement, name: &str) -> Result {
        let (path, bytes) = self.read_file(statement, name)?;
        let file = source_file(&path, &bytes)?;
        if let Some(index) = &mut self.session.index {
            index.includes.push((statement.site_of(name).span, file.clone()));
        }
        let text = preprocess::strip_comments(file, self.session);
        self.reader.enter_file(text)
    }

    /// `name` is a string literal. If no file has the name that its escapes spell, each `\` in it
    /// separates folders.
    pub(super) fn read_file(
        &mut self,
        statement: Statement,
        name: &str,
    ) -> Result<(PathBuf, Vec<u8>)> {
        let escaped = parse_all(statement, name, syntax::string);
        let escaped = escaped.map(|bytes| String::from_utf8_lossy(&bytes).into_owned());
        let written = name.strip_prefix('"').and_then(|name| name.strip_suffix('"'));
        let names = match written.filter(|name| name.contains('\\')).map(with_slashes) {
            Some(path) => escaped.into_iter().chain([path]).collect(),
            None => vec![escaped?],
        };
        let search =
            |name| Search::new(name, Some(statement.file()), &self.session.options.include);
        let found = names.iter().find_map(|name| search(name).read(self.session.files).transpose());
        let (path, bytes) = found.ok_or_else(|| search(&names[names.len() - 1]).not_found())??;
        self.session.budget.text.spend(bytes.len().max(Budget::LEAST_FILE_COST))?;
        Ok((path, bytes))
    }
}
