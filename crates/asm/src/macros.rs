//! Gas macros, by LLVM's rules: arguments are text, and the result is read afresh.

use std::collections::HashMap;
use std::rc::Rc;
use std::sync::Arc;

use ipusim_program::{Diagnostic, Site};

use crate::Result;
use crate::limits::{Meter, PARAMETERS};
use crate::reader::Excerpt;
use crate::statement::Statement;
use crate::syntax::{first_word, is_name_byte, quoted_length};
use crate::text::{Provenance, Text};

pub struct Macro {
    pub name: Arc<str>,
    pub site: Site,
    parameters: Vec<Parameter>,
    body: Template,
}

#[derive(Default)]
struct Parameter {
    name: String,
    default: String,
    required: bool,
    /// Whether it takes the rest of the statement as it stands.
    vararg: bool,
}

impl Macro {
    /// `header` is what follows `.macro`.
    pub fn parse(
        statement: Statement,
        header: &str,
        body: Excerpt,
        meter: &mut Meter,
    ) -> Result<Self> {
        let (name, mut rest) = first_word(header);
        if name.is_empty() {
            return Err(statement.error(header, "expected the macro's name"));
        }
        let mut parameters: Vec<Parameter> = Vec::new();
        loop {
            rest = skip_comma(rest);
            if rest.is_empty() {
                break;
            }
            let (at, _) = first_word(rest);
            let parameter = Parameter::parse(statement, &mut rest)?;
            if parameters.last().is_some_and(|last| last.vararg) {
                return Err(statement.error(at, "no parameter can follow a `:vararg` one"));
            } else if parameters.iter().any(|other| other.name == parameter.name) {
                return Err(statement.error(at, "two parameters have this name"));
            }
            parameters.push(parameter);
            PARAMETERS.check(parameters.len())?;
        }
        let names: Vec<&str> = parameters.iter().map(|parameter| parameter.name.as_str()).collect();
        meter.spend(size_of::<Self>() + size_of_val(parameters.as_slice()))?;
        let body = Template::new(body, &names, meter)?;
        Ok(Self { name: name.into(), site: statement.site_of(name), parameters, body })
    }

    pub fn parameter_names(&self) -> impl Iterator<Item = &str> {
        self.parameters.iter().map(|parameter| parameter.name.as_str())
    }

    /// The body, and what each parameter stands for in it. `counter` is the value of `\@`.
    pub fn expand(
        &self,
        call: Statement,
        arguments: &str,
        counter: usize,
        meter: &mut Meter,
    ) -> Result<(Text, Vec<(String, String)>)> {
        let given = self.bind(call, arguments)?;
        let mut values = Vec::new();
        for (parameter, given) in self.parameters.iter().zip(&given) {
            if parameter.required && given.is_none() {
                let message = format!("`{}` needs an argument for `{}`", self.name, parameter.name);
                return Err(self.bad_call(call, call.source, message));
            }
            values.push(given.as_deref().unwrap_or(&parameter.default));
        }
        let bound = self.parameters.iter().zip(&values);
        meter.spend(bound.clone().map(|(it, value)| it.name.len() + value.len()).sum())?;
        let arguments = bound.map(|(it, &value)| (it.name.clone(), value.into())).collect();
        Ok((self.body.fill(&values, Some(counter), meter)?, arguments))
    }

    fn bind(&self, call: Statement, mut rest: &str) -> Result<Vec<Option<String>>> {
        let mut given = vec![None; self.parameters.len()];
        let mut index = 0;
        while !rest.is_empty() {
            let (name, after) = first_word(rest);
            if let Some(value) =
                after.strip_prefix('=').filter(|value| !name.is_empty() && !value.starts_with('='))
                && !self.parameters.get(index).is_some_and(|next| next.vararg && next.name != name)
            {
                index =
                    self.parameters.iter().position(|each| each.name == name).ok_or_else(|| {
                        self.bad_call(
                            call,
                            name,
                            format!("`{}` has no parameter `{name}`", self.name),
                        )
                        .suggest(name, self.parameters.iter().map(|each| &each.name))
                    })?;
                rest = value.trim_ascii_start();
            }
            let Some(parameter) = self.parameters.get(index) else {
                return Err(self.surplus(call, rest));
            };
            given[index] = match parameter.vararg {
                true => Some(std::mem::take(&mut rest).to_owned()),
                false => take_argument(call, &mut rest)?,
            };
            rest = skip_comma(rest);
            index += 1;
        }
        Ok(given)
    }

    fn surplus(&self, call: Statement, rest: &str) -> Diagnostic {
        let count = self.parameters.len();
        let message =
            format!("`{}` takes {count} argument{}", self.name, if count == 1 { "" } else { "s" });
        self.bad_call(call, rest, message).note(
            "a space separates arguments too, unless it is in parentheses or beside an operator",
        )
    }

    fn bad_call(&self, call: Statement, part: &str, message: String) -> Diagnostic {
        call.error(part, message).related(self.site.span.clone(), "defined here")
    }
}

impl Parameter {
    fn parse(statement: Statement, rest: &mut &str) -> Result<Self> {
        let (name, after) = first_word(rest);
        if name.is_empty() || name.starts_with(|c: char| c.is_ascii_digit()) {
            return Err(statement.error(rest, "expected a parameter's name"));
        }
        let mut parameter = Self { name: name.into(), ..Self::default() };
        *rest = after;
        if let Some(after) = rest.strip_prefix(':') {
            let qualifier;
            (qualifier, *rest) = first_word(after.trim_ascii_start());
            match qualifier {
                "req" => parameter.required = true,
                "vararg" => parameter.vararg = true,
                _ => return Err(statement.error(qualifier, "expected `req` or `vararg`")),
            }
        }
        if let Some(after) = rest.strip_prefix('=') {
            *rest = after.trim_ascii_start();
            parameter.default = take_argument(statement, rest)?.unwrap_or_default();
        }
        Ok(parameter)
    }
}

pub fn skip_comma(text: &str) -> &str {
    let text = text.trim_ascii_start();
    text.strip_prefix(',').unwrap_or(text).trim_ascii_start()
}

/// Takes one argument, without its quotes; `None` if nothing is written. It ends at a comma or a
/// space outside parentheses, but a space beside an operator vanishes.
pub fn take_argument(call: Statement, rest: &mut &str) -> Result<Option<String>> {
    let start = *rest;
    let mut value = String::new();
    let (mut depth, mut after_operator) = (0, false);
    while let Some(next) = rest.chars().next() {
        let mut length = next.len_utf8();
        match next {
            ',' if depth == 0 => break,
            ' ' | '\t' if depth == 0 => {
                *rest = rest.trim_ascii_start();
                if after_operator || starts_with_operator(rest) {
                    continue;
                }
                break;
            }
            '"' => {
                length = quoted_length(rest.as_bytes());
                let inside = rest[1..length].strip_suffix('"');
                value += inside.ok_or_else(|| call.error(rest, "this string is never closed"))?;
            }
            _ => {
                length = length.max(first_word(rest).0.len()).max(quoted_length(rest.as_bytes()));
                depth = (depth + i32::from(next == '(') - i32::from(next == ')')).max(0);
                value += &rest[..length];
            }
        }
        after_operator = starts_with_operator(rest);
        *rest = &rest[length..];
    }
    if depth > 0 {
        return Err(call.error(start, "a `(` in this argument is never closed"));
    }
    Ok((rest.len() < start.len()).then_some(value))
}

fn starts_with_operator(text: &str) -> bool {
    match text.as_bytes() {
        [b'.', next, ..] => !is_name_byte(*next),
        [first, ..] => b".+-~/*=|^&!<>".contains(first),
        [] => false,
    }
}

/// A body, with the places where text is to be put in.
pub struct Template {
    body: Excerpt,
    holes: Vec<Hole>,
}

struct Hole {
    start: usize,
    end: usize,
    filling: Filling,
}

enum Filling {
    Argument(usize),
    /// `\@`
    Counter,
    /// `\()`, which only ends a name.
    Nothing,
}

impl Template {
    pub fn new(body: Excerpt, parameters: &[&str], meter: &mut Meter) -> Result<Self> {
        let indices: HashMap<&str, usize> = parameters.iter().copied().zip(0..).collect();
        let text = &body.text.string[body.range.clone()];
        meter.spend(text.matches('\\').count() * size_of::<Hole>())?;
        let holes = text.match_indices('\\').filter_map(|(at, _)| {
            let after = &text[at + 1..];
            let name = after
                .bytes()
                .take_while(|&byte| is_name_byte(byte) && !b"@?".contains(&byte))
                .count();
            let (length, filling) = match after.as_bytes() {
                [b'@', ..] => (1, Filling::Counter),
                [b'(', b')', ..] => (2, Filling::Nothing),
                _ => (name, Filling::Argument(*indices.get(&after[..name])?)),
            };
            let start = body.range.start + at;
            Some(Hole { start, end: start + 1 + length, filling })
        });
        Ok(Self { holes: holes.collect(), body })
    }

    /// With no `counter`, `\@` stays as it is.
    pub fn fill(
        &self,
        arguments: &[&str],
        counter: Option<usize>,
        meter: &mut Meter,
    ) -> Result<Text> {
        let body = &*self.body.text;
        meter.spend(
            self.body.range.len() + size_of_val(arguments) + size_of_val(self.holes.as_slice()),
        )?;
        let counter = counter.map_or("\\@".into(), |counter| counter.to_string());
        let mut text = Text::new(Rc::clone(&body.sites));
        let mut copied = self.body.range.start;
        for hole in &self.holes {
            let filling = match hole.filling {
                Filling::Argument(index) => arguments[index],
                Filling::Counter => &counter,
                Filling::Nothing => "",
            };
            meter.spend(filling.len())?;
            text.copy(body, copied..hole.start);
            let first = body.source_of(hole.start);
            let last =
                body.sites.lift(body.source_of(hole.end - 1).place, body.sites.depth(first.place));
            text.push(filling, Provenance { place: first.place.to(last), ..first });
            copied = hole.end;
        }
        text.copy(body, copied..self.body.range.end);
        meter.spend(text.overhead())?;
        Ok(text)
    }
}
