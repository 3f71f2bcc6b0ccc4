//! Lines that start with `#`: directives, conditionals, and the comments that look like them.

use ipusim_program::{Diagnostic, Severity, nearest};

use super::expand::DYNAMIC;
use super::lexer::{Gap, Kind, Token};
use super::{Preprocessor, Result};
use crate::report::{STRAY_BYTES, locate, stray_character};
use crate::text::CompactSite;

const DIRECTIVES: [&str; 15] = [
    "define", "undef", "include", "if", "ifdef", "ifndef", "elif", "elifdef", "elifndef", "else",
    "endif", "error", "warning", "pragma", "line",
];

/// An `#if` whose `#endif` is still to come.
pub struct Conditional {
    pub place: CompactSite,
    taken: bool,
    seen_else: bool,
}

impl Preprocessor<'_, '_> {
    /// Carries out the line after `hash`, and passes over any text that it switches off.
    pub(super) fn directive(&mut self, mut hash: Token) -> Result {
        while !self.obey_line(hash)? {
            let start = self.last_read.end;
            let Some(next) = self.skip_group()? else { return Ok(()) };
            if let Some(index) = &mut self.session.index {
                let skipped = self.sites.span(CompactSite { start, end: next.start, ..next });
                index.branch(&self.sites.span(hash.place), Some(skipped));
            }
            hash.place = next;
        }
        if let Some(index) = &mut self.session.index {
            index.branch(&self.sites.span(hash.place), None);
        }
        Ok(())
    }

    /// Returns whether the text that follows is switched on.
    fn obey_line(&mut self, hash: Token) -> Result<bool> {
        let mut line = Vec::with_capacity(8);
        loop {
            match self.lex()? {
                Token { kind: Kind::Newline | Kind::End, .. } => break,
                token => line.push(token),
            }
        }
        let [name, rest @ ..] = &line[..] else { return Ok(true) };
        let place = hash.place.to(line[line.len() - 1].place);
        // `.s` files are not meant for a preprocessor, so prose after `# ` is never a directive there.
        let is_prose =
            name.gap == Gap::Space && self.sites.span(place).file().name().ends_with(".s");
        if is_prose || !self.obeys_directives {
            return Ok(true);
        }
        self.obey(*name, rest, place).or_else(|error| {
            let error =
                self.blame_stray_character(rest).filter(|_| error.code.is_none()).unwrap_or(error);
            let error = locate(error, || self.sites.span(place).into());
            self.report().add(error);
            Ok(true)
        })
    }

    fn obey(&mut self, name: Token, rest: &[Token], place: CompactSite) -> Result<bool> {
        let directive = DIRECTIVES.into_iter().find(|&it| it == self.spell(name)).unwrap_or("");
        match directive {
            "if" | "ifdef" | "ifndef" => {
                self.file().conditionals.push(Conditional {
                    place,
                    taken: false,
                    seen_else: false,
                });
                return self.branch(directive, rest);
            }
            "elif" | "elifdef" | "elifndef" => return self.branch(&directive[2..], rest),
            "else" => return self.branch("else", rest),
            "endif" => _ = self.file().conditionals.pop().ok_or_else(no_conditional)?,
            "define" => self.define(self.macro_name(rest)?, &rest[1..])?,
            "undef" => self.undefine(self.macro_name(rest)?.word),
            "include" => self.include(rest)?,
            "error" | "warning" => {
                let severity =
                    if directive == "error" { Severity::Error } else { Severity::Warning };
                let message = format!("#{directive} {}", self.spell_all(rest)?);
                let diagnostic = Diagnostic::new(severity, message).at(self.sites.span(place), "");
                self.report().add(diagnostic);
            }
            "pragma" if rest.first().is_some_and(|&word| self.spell(word) == "once") => {
                self.once.insert(self.sites.span(place).file());
            }
            "line" => self.line(rest, place)?,
            "pragma" => {}
            _ => self.warn_of_misspelling(name),
        }
        Ok(true)
    }

    /// Starts a branch of the innermost conditional, and returns whether it is the one to take.
    fn branch(&mut self, test: &str, rest: &[Token]) -> Result<bool> {
        let conditional = self.file().conditionals.last_mut().ok_or_else(no_conditional)?;
        if std::mem::replace(&mut conditional.seen_else, test == "else") {
            return Err(Diagnostic::error("this conditional has already had its `#else`"));
        }
        if conditional.taken {
            return Ok(false);
        }
        let holds = match test {
            "if" => self.evaluate(rest),
            "else" => Ok(true),
            _ => self.macro_name(rest).map(|name| self.is_defined(name) == (test == "ifdef")),
        };
        if let Some(conditional) = self.file().conditionals.last_mut() {
            conditional.taken = !matches!(holds, Ok(false));
        }
        holds
    }

    /// Finds the `#` of the next `#elif`, `#else` or `#endif` at this level, and stops after it.
    fn skip_group(&mut self) -> Result<Option<CompactSite>> {
        let mut depth = 0;
        loop {
            let hash = match self.scan()? {
                (Kind::End, ..) => return Ok(None),
                (Kind::Directive, _, place) => place,
                _ => continue,
            };
            let after_hash = self.file().lexer;
            let name = self.lex()?;
            match self.spell(name) {
                "if" | "ifdef" | "ifndef" => depth += 1,
                "endif" if depth > 0 => depth -= 1,
                "elif" | "elifdef" | "elifndef" | "else" | "endif" if depth == 0 => {
                    self.file().lexer = after_hash;
                    return Ok(Some(hash));
                }
                _ if depth == 0 => self.warn_of_misspelling(name),
                _ => {}
            }
        }
    }

    pub(super) fn is_defined(&self, name: Token) -> bool {
        let text = self.spell(name);
        self.macros.get(name.word).is_some() || DYNAMIC.contains(&text) || text == "__has_include"
    }

    fn macro_name(&self, rest: &[Token]) -> Result<Token> {
        match rest.first() {
            Some(&name) if name.kind == Kind::Name => Ok(name),
            Some(other) => Err(self.error(other.place, "a macro name starts with a letter or `_`")),
            None => Err(Diagnostic::error("expected a macro name")),
        }
    }

    /// Messages go on naming the real line, since they show its text.
    fn line(&mut self, rest: &[Token], place: CompactSite) -> Result {
        let tokens = self.expand_list(rest, false)?;
        let number = tokens.first().and_then(|&token| self.spell(token).parse::<u32>().ok());
        let number = number.ok_or_else(|| Diagnostic::error("`#line` needs a line number"))?;
        self.file().line_shift = i64::from(number) - i64::from(self.sites.span(place).line()) - 1;
        if let Some(name) = tokens.get(1) {
            self.file().presumed_name = Some(name.word);
        }
        Ok(())
    }

    /// Any other word after `#` starts a comment, which would hide a slip such as `#elseif`.
    fn warn_of_misspelling(&mut self, name: Token) {
        let text = self.spell(name);
        if name.gap == Gap::Space || text.len() < 4 || DIRECTIVES.contains(&text) {
            return;
        }
        if let Some(meant) = if text == "elseif" { Some("elif") } else { nearest(text, DIRECTIVES) }
        {
            let warning = Diagnostic::warning(format!(
                "`#{text}` is no directive, so this line is a comment"
            ))
            .at(self.sites.span(name.place), "")
            .help(format!("did you mean `#{meant}`?"))
            .fix(text, meant);
            self.report().add(warning);
        }
    }

    fn blame_stray_character(&self, tokens: &[Token]) -> Option<Diagnostic> {
        tokens.iter().filter(|token| token.kind == Kind::Punctuation).find_map(|&token| {
            let character = Some(self.spell(token))
                .filter(|text| text.bytes().any(|byte| STRAY_BYTES.contains(byte)))?
                .chars()
                .next()?;
            Some(stray_character(character).at(self.sites.span(token.place), ""))
        })
    }
}

fn no_conditional() -> Diagnostic {
    Diagnostic::error("no `#if` is open in this file")
}
