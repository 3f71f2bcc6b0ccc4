//! Macro expansion. A use is replaced by pushing its tokens back to be read again, under a mark
//! that keeps the macro from expanding inside itself.

use std::mem::take;
use std::rc::Rc;
use std::sync::Arc;

use super::define::{Macro, Parameters};
use super::lexer::{self, Gap, Kind, Token};
use super::{Preprocessor, Provider, Result};
use crate::limits::{ARGUMENT_DEPTH, MACRO_DEPTH};
use crate::text::CompactSite;

pub enum Pending {
    Token(Token),
    /// The end of this macro's expansion.
    Leave(Rc<Macro>),
}

/// Names whose value depends on where they are used.
pub const DYNAMIC: [&str; 3] = ["__LINE__", "__FILE__", "__COUNTER__"];

/// One argument of a call. It is expanded only if the body needs that, and only once.
#[derive(Default)]
struct Argument {
    written: Vec<Token>,
    expanded: Option<Vec<Token>>,
}

impl Preprocessor<'_, '_> {
    pub(super) fn next_unexpanded(&mut self) -> Result<Token> {
        let mut token = loop {
            match self.pending.pop() {
                Some(Pending::Token(token)) => break token,
                Some(Pending::Leave(finished)) => {
                    finished.active.set(false);
                    self.carried = self.carried.max(Gap::Seam);
                }
                None => break self.lex()?,
            }
        };
        token.gap = token.gap.max(take(&mut self.carried));
        Ok(token)
    }

    pub(super) fn next_expanded(&mut self) -> Result<Token> {
        loop {
            let mut name = self.next_unexpanded()?;
            if name.kind != Kind::Name || name.painted || !self.obeys_directives {
                return Ok(name);
            }
            let Some(called) = self.macros.get(name.word).cloned() else {
                return self.expand_dynamic(name);
            };
            if let Some(index) = &mut self.session.index {
                index.use_define(&self.sites.span(name.place), self.sites.span(called.name.place));
            }
            name.painted = called.active.get();
            if name.painted || (called.parameters.is_some() && !self.take_open_parenthesis()?) {
                return Ok(name);
            }
            let mut call = name.place;
            let arguments = match &called.parameters {
                Some(parameters) => self.arguments(name, parameters, &mut call)?,
                None => Some(Vec::new()),
            };
            if let Some(mut arguments) = arguments {
                MACRO_DEPTH.check(self.sites.depth(call) + 1)?;
                let frame = self.sites.enter(Arc::clone(&called.name), call);
                let tokens = self.substitute(&called, &mut arguments, frame)?;
                if let Some(parameters) = &called.parameters {
                    self.note_arguments(frame, parameters, &arguments);
                }
                called.active.set(true);
                self.pending.push(Pending::Leave(called));
                self.pending.extend(tokens.into_iter().rev().map(Pending::Token));
                self.carried = name.gap.max(Gap::Seam);
            }
        }
    }

    fn note_arguments(&mut self, frame: u32, parameters: &Parameters, arguments: &[Argument]) {
        let spellings = &self.spellings;
        let named = parameters.names.iter().zip(arguments).map(|(&name, argument)| {
            let tokens = argument.expanded.as_ref().unwrap_or(&argument.written);
            (spellings.get(name), tokens.iter().map(|token| spellings.get(token.word)))
        });
        self.sites.note_arguments(frame, named);
    }

    /// Expands tokens with no sight of what follows them. In a condition, the name after `defined`
    /// is left alone.
    pub(super) fn expand_list(&mut self, tokens: &[Token], condition: bool) -> Result<Vec<Token>> {
        let Some(&last) = tokens.last() else { return Ok(Vec::new()) };
        self.session.budget.tokens.spend(tokens.len())?;
        ARGUMENT_DEPTH.check(self.nesting + 1)?;
        self.nesting += 1;
        self.pending.push(Pending::Token(Token { kind: Kind::End, ..last }));
        self.pending.extend(tokens.iter().rev().copied().map(Pending::Token));
        let mut expanded = Vec::new();
        let mut wants_name = false;
        loop {
            let token = if wants_name { self.next_unexpanded()? } else { self.next_expanded()? };
            if token.kind == Kind::End {
                self.nesting -= 1;
                return Ok(expanded);
            }
            let text = self.spell(token);
            wants_name = condition && (text == "defined" || (wants_name && text == "("));
            expanded.push(token);
        }
    }

    fn expand_dynamic(&mut self, name: Token) -> Result<Token> {
        let (kind, text) = match DYNAMIC.iter().position(|&dynamic| dynamic == self.spell(name)) {
            None => return Ok(name),
            Some(0) => {
                let line = self.sites.span(self.sites.lift(name.place, 0)).line();
                (Kind::Number, (i64::from(line) + self.file().line_shift).to_string())
            }
            Some(1) => {
                let (index, presumed) = (self.file().index, self.file().presumed_name);
                let real = || format!("\"{}\"", escape(self.sites.files[index as usize].name()));
                (
                    Kind::Quoted,
                    presumed.map_or_else(real, |word| self.spellings.get(word).to_string()),
                )
            }
            Some(_) => {
                self.counter += 1;
                (Kind::Number, (self.counter - 1).to_string())
            }
        };
        self.session.budget.text.spend(text.len())?;
        Ok(Token { kind, word: self.intern(&text), ..name })
    }

    /// Takes the next token if it is `(`, even from a later line.
    fn take_open_parenthesis(&mut self) -> Result<bool> {
        let mut newline = None;
        let mut token = self.next_unexpanded()?;
        while token.kind == Kind::Newline {
            newline = Some(token);
            token = self.next_unexpanded()?;
        }
        let found = token.kind == Kind::Punctuation && self.spell(token) == "(";
        if !found {
            self.pending.extend(std::iter::once(token).chain(newline).map(Pending::Token));
        }
        Ok(found)
    }

    /// Reads up to the closing `)`, stretching `call` to it. A bad call is reported here and gives
    /// `None`, so that the expansions around it can finish.
    fn arguments(
        &mut self,
        name: Token,
        parameters: &Parameters,
        call: &mut CompactSite,
    ) -> Result<Option<Vec<Argument>>> {
        let wanted = parameters.names.len();
        let mut arguments = Vec::new();
        let mut current = Argument::default();
        let mut depth = 0;
        loop {
            let mut token = self.next_unexpanded()?;
            match (token.kind, self.spell(token)) {
                (Kind::End, _) => {
                    self.pending.push(Pending::Token(token));
                    let error = self.error(*call, "this macro call has no closing `)`");
                    self.report().add(error);
                    return Ok(None);
                }
                (Kind::Newline, _) => self.carried = Gap::Space,
                (Kind::Directive, _) => self.directive(token)?,
                (_, ")") if depth == 0 => break *call = call.to(token.place),
                (_, ",")
                    if depth == 0 && !(parameters.variadic && arguments.len() + 1 == wanted) =>
                {
                    arguments.push(take(&mut current));
                }
                (_, text) => {
                    depth += i32::from(text == "(") - i32::from(text == ")");
                    token.painted |= self.macros.get(token.word).is_some_and(|it| it.active.get());
                    current.written.push(token);
                }
            }
        }
        if wanted > 0 || !arguments.is_empty() || !current.written.is_empty() {
            arguments.push(current);
        }
        if parameters.variadic && arguments.len() + 1 == wanted {
            arguments.push(Argument::default());
        }
        if arguments.len() != wanted {
            let (name, given) = (self.spell(name), arguments.len());
            let plural = if wanted == 1 { "" } else { "s" };
            let error =
                self.error(*call, format!("`{name}` takes {wanted} argument{plural}, not {given}"));
            self.report().add(error);
            return Ok(None);
        }
        Ok(Some(arguments))
    }

    /// The body with its parameters replaced and its `#` and `##` carried out. Tokens from an
    /// argument take the parameter's place, so that a statement stays in one piece of source.
    fn substitute(
        &mut self,
        called: &Macro,
        arguments: &mut [Argument],
        frame: u32,
    ) -> Result<Vec<Token>> {
        self.session.budget.tokens.spend(called.body.len() + 1)?;
        let variadic = called.parameters.as_ref().is_some_and(|parameters| parameters.variadic);
        let rest = variadic.then(|| Kind::Parameter(arguments.len() as u16 - 1));
        let body = match arguments.last().filter(|_| variadic) {
            Some(rest) => &self.resolve_optional(&called.body, !rest.written.is_empty()),
            None => &called.body,
        };
        let mut body = body.iter().copied().peekable();
        let mut output: Vec<Token> = Vec::new();
        let (mut gap, mut pasting, mut left_is_empty) = (Gap::None, false, false);
        while let Some(token) = body.next() {
            if self.spell(token) == "##" {
                pasting = true;
                continue;
            }
            let start = output.len();
            let next = body.peek().copied();
            match (token.kind, next.map(|next| next.kind)) {
                (Kind::Parameter(index), _) => {
                    let as_written = pasting || next.is_some_and(|next| self.spell(next) == "##");
                    output.extend(self.argument(&mut arguments[usize::from(index)], as_written)?);
                }
                (_, Some(Kind::Parameter(index))) if self.spell(token) == "#" => {
                    body.next();
                    output.push(self.stringize(token, &arguments[usize::from(index)].written)?);
                }
                _ => output.push(token),
            }
            output[start..]
                .iter_mut()
                .for_each(|new| new.place = CompactSite { frame, ..token.place });
            let seam = if matches!(token.kind, Kind::Parameter(_)) { Gap::Seam } else { Gap::None };
            let is_empty = output.len() == start;
            if !pasting {
                gap = gap.max(token.gap).max(seam);
            }
            if let Some(first) = output.get_mut(start) {
                first.gap = std::mem::replace(&mut gap, seam);
            }
            if pasting && !left_is_empty && start > 0 {
                if !is_empty {
                    self.paste(&mut output, start)?;
                } else if Some(token.kind) == rest && self.spell(output[start - 1]) == "," {
                    output.pop();
                }
            }
            left_is_empty = is_empty && (left_is_empty || !pasting);
            pasting = false;
        }
        Ok(output)
    }

    fn argument<'t>(
        &mut self,
        argument: &'t mut Argument,
        as_written: bool,
    ) -> Result<&'t [Token]> {
        if !as_written && argument.expanded.is_none() {
            argument.expanded = Some(self.expand_list(&argument.written, false)?);
        }
        let tokens =
            argument.expanded.as_ref().filter(|_| !as_written).unwrap_or(&argument.written);
        self.session.budget.tokens.spend(tokens.len())?;
        Ok(tokens)
    }

    /// Keeps or drops what each `__VA_OPT__(...)` holds.
    fn resolve_optional(&self, body: &[Token], keep: bool) -> Vec<Token> {
        let mut resolved = Vec::new();
        let (mut depth, mut gap) = (None, None);
        for &token in body {
            match (&mut depth, self.spell(token)) {
                (None, "__VA_OPT__") => (depth, gap) = (Some(0), Some(token.gap).filter(|_| keep)),
                (None, _) => resolved.push(token),
                (Some(0), "(") => depth = Some(1),
                (Some(1), ")") => depth = None,
                (Some(depth), text) => {
                    *depth += i32::from(text == "(") - i32::from(text == ")");
                    resolved.extend(
                        keep.then(|| Token { gap: gap.take().unwrap_or(token.gap), ..token }),
                    );
                }
            }
        }
        resolved
    }

    fn stringize(&mut self, hash: Token, tokens: &[Token]) -> Result<Token> {
        let mut tokens = tokens.to_vec();
        for token in tokens.iter_mut().filter(|token| token.kind == Kind::Quoted) {
            let escaped = escape(self.spell(*token));
            self.session.budget.text.spend(escaped.len())?;
            token.word = self.intern(&escaped);
        }
        let text = format!("\"{}\"", self.spell_all(&tokens)?);
        Ok(Token { kind: Kind::Quoted, word: self.intern(&text), ..hash })
    }

    /// Joins the token at `right` to the one before. If they make no token they are left touching.
    fn paste(&mut self, tokens: &mut Vec<Token>, right: usize) -> Result {
        tokens[right].gap = Gap::None;
        let text = self.spell_all(&tokens[right - 1..=right])?;
        if let Some(kind) = lexer::single_token(&text) {
            let place = tokens[right - 1].place.to(tokens.remove(right).place);
            let word = self.intern(&text);
            if self.macros.get(word).is_some_and(|it| it.provider == Provider::CommandLine) {
                self.session.mentions.indirect.insert(text.into());
            }
            tokens[right - 1] = Token { kind, word, place, painted: false, ..tokens[right - 1] };
        }
        Ok(())
    }
}

fn escape(text: &str) -> String {
    text.replace('\\', "\\\\").replace('"', "\\\"")
}
