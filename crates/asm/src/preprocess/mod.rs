//! The C preprocessor, by clang's rules for assembly.
//!
//! Spaces matter to the assembler, so one is kept where the source had one, and added only where
//! two tokens would otherwise fuse.

mod arithmetic;
mod condition;
mod constants;
mod define;
mod directive;
mod expand;
mod formula;
mod include;
mod lexer;
mod plain;
#[cfg(test)]
mod tests;
mod unmentioned;

use std::path::PathBuf;
use std::rc::Rc;
use std::sync::Arc;

use foldhash::HashMap;
use ipusim_program::{Diagnostic, SourceFile};

use self::constants::IncludedConstants;
use self::define::Macros;
use self::directive::Conditional;
use self::expand::Pending;
pub use self::formula::evaluate_formula;
use self::lexer::{Gap, Kind, Lexer, SpellingId, Spellings, Token};
pub use self::unmentioned::unmentioned_defines;
use crate::report::{Report, locate};
use crate::text::{CompactSite, Provenance, SiteTable, Text};
use crate::{Result, Session, sdk};

pub fn preprocess(source: Arc<SourceFile>, session: &mut Session) -> Text {
    let mut command_line = String::new();
    for (name, value) in &session.options.defines {
        let line = format!("#define {name} {value}");
        command_line += line.lines().next().unwrap_or_default();
        // The empty line keeps a last backslash from taking the next definition.
        command_line += "\n\n";
    }
    let predefined = sdk::predefined(session.options.arch);
    let mut preprocessor = Preprocessor::new(session, true);
    preprocessor.output.string.reserve(source.text().len());
    preprocessor.open(source, Provider::Source);
    preprocessor.open(SourceFile::new("<command line>", command_line), Provider::CommandLine);
    preprocessor.open(predefined, Provider::Sdk);
    preprocessor.run()
}

/// Only removes comments and joins continued lines, for a file that `.include` brings in.
pub fn strip_comments(source: Arc<SourceFile>, session: &mut Session) -> Text {
    let mut preprocessor = Preprocessor::new(session, false);
    preprocessor.open(source, Provider::Source);
    preprocessor.run()
}

/// Whether a word is a directive that takes the name of a symbol next.
fn sets_symbol(word: &str) -> bool {
    matches!(word, "set" | "equ" | "equiv")
}

/// Who supplied a file.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Provider {
    Sdk,
    CommandLine,
    Source,
}

struct OpenFile {
    index: u32,
    provider: Provider,
    lexer: Lexer,
    conditionals: Vec<Conditional>,
    /// What `#line` asked `__LINE__` and `__FILE__` to say.
    line_shift: i64,
    presumed_name: Option<SpellingId>,
}

struct Preprocessor<'a, 'b> {
    session: &'a mut Session<'b>,
    obeys_directives: bool,
    sites: SiteTable,
    spellings: Spellings,
    /// Innermost last. It is never empty while tokens are read.
    open: Vec<OpenFile>,
    /// The files found so far, by the folder searched first and the name written.
    found: HashMap<(Option<PathBuf>, String), (Arc<SourceFile>, Provider)>,
    once: include::Once,
    macros: Macros,
    constants: Option<IncludedConstants>,
    epoch: u32,
    /// Tokens to read before the file's, last first.
    pending: Vec<Pending>,
    /// A gap left by tokens that vanished, for the next one to take.
    carried: Gap,
    /// How many lists of tokens are being expanded, one inside another.
    nesting: usize,
    counter: u32,
    last_read: CompactSite,
    output: Text,
}

impl<'a, 'b> Preprocessor<'a, 'b> {
    fn new(session: &'a mut Session<'b>, obeys_directives: bool) -> Self {
        Self {
            session,
            obeys_directives,
            sites: SiteTable::default(),
            spellings: Spellings::default(),
            open: Vec::new(),
            found: HashMap::default(),
            once: include::Once::default(),
            macros: Macros::default(),
            constants: None,
            epoch: 0,
            pending: Vec::new(),
            carried: Gap::None,
            nesting: 0,
            counter: 0,
            last_read: CompactSite::default(),
            output: Text::default(),
        }
    }

    fn open(&mut self, file: Arc<SourceFile>, provider: Provider) {
        if provider == Provider::Source {
            self.session.mentions.files.push(Arc::clone(&file));
        }
        self.open.push(OpenFile {
            index: self.sites.files.len() as u32,
            provider,
            lexer: Lexer::default(),
            conditionals: Vec::new(),
            line_shift: 0,
            presumed_name: None,
        });
        self.sites.files.push(file);
    }

    fn run(mut self) -> Text {
        let mut previous = None;
        while !self.open.is_empty() && !self.report().has_stopped() {
            if let Err(error) = self.step(&mut previous) {
                let error = locate(error, || self.sites.span(self.last_read).into());
                self.report().add(error);
            }
        }
        self.output.sites = Rc::new(self.sites);
        self.output
    }

    /// Handles one token, and any plain ones before it. `previous` is the last one written on the current line.
    fn step(&mut self, previous: &mut Option<Token>) -> Result {
        if previous.is_some_and(|token| sets_symbol(self.spell(token))) {
            self.yield_constant_to_symbol()?;
        } else if self.pending.is_empty() && self.carried == Gap::None {
            self.copy_plain_tokens(previous)?;
        }
        let token = self.next_expanded()?;
        match token.kind {
            Kind::Directive => self.directive(token),
            Kind::End => self.close_file(),
            Kind::Newline if previous.is_none() => Ok(()),
            _ => {
                let text = self.spellings.get(token.word);
                let spaced = previous.is_some_and(|left| match token.gap {
                    Gap::Seam => {
                        lexer::would_fuse((left.kind, self.spellings.get(left.word)), text)
                    }
                    gap => gap == Gap::Space && token.kind != Kind::Newline,
                });
                self.session.budget.text.spend(text.len())?;
                if let Some(index) = self.session.index.as_mut().filter(|_| token.place.frame > 0) {
                    let call = self.sites.lift(token.place, 0);
                    index.expand_define(&self.sites.span(call), call.file, spaced, text);
                }
                if spaced {
                    self.output.string.push(' ');
                }
                self.output.push(text, Provenance { place: token.place, epoch: self.epoch });
                *previous = (token.kind != Kind::Newline).then_some(token);
                Ok(())
            }
        }
    }

    /// Lets `.set NAME` take over a name that only a built-in header has defined.
    fn yield_constant_to_symbol(&mut self) -> Result {
        let name = self.next_unexpanded()?;
        if self.macros.get(name.word).is_some_and(|found| found.provider == Provider::Sdk) {
            self.undefine(name.word);
        }
        self.pending.push(Pending::Token(name));
        Ok(())
    }

    fn close_file(&mut self) -> Result {
        match self.open.pop().and_then(|mut file| file.conditionals.pop()) {
            Some(open) => Err(self.error(open.place, "this conditional has no `#endif`")),
            None => Ok(()),
        }
    }

    fn file(&mut self) -> &mut OpenFile {
        self.open.last_mut().expect("tokens are read only while a file is open")
    }

    /// The next token of the file, with no spelling yet.
    fn scan(&mut self) -> Result<(Kind, Gap, CompactSite)> {
        let OpenFile { index, mut lexer, .. } = *self.file();
        let (kind, gap, range) = lexer.next(self.sites.files[index as usize].text());
        self.file().lexer = lexer;
        let place = CompactSite::new(index, range);
        if kind == Kind::UnclosedComment {
            return Err(self.error(place, "this comment has no `*/`"));
        }
        Ok((kind, gap, place))
    }

    fn lex(&mut self) -> Result<Token> {
        let (kind, gap, place) = self.scan()?;
        let file = &self.sites.files[place.file as usize];
        let raw = match kind {
            Kind::Newline => "\n",
            _ => &file.text()[place.start as usize..place.end as usize],
        };
        // No spelling holds a backslash-newline, so one that is found needs no joining.
        let word = match self.spellings.find(raw) {
            Some(word) => word,
            None => self.intern(&lexer::unspliced(self.sites.span(place).text())),
        };
        self.count_token(kind, place)?;
        Ok(Token { kind, word, gap, painted: false, place })
    }

    #[inline]
    fn count_token(&mut self, kind: Kind, place: CompactSite) -> Result {
        if !matches!(kind, Kind::Newline | Kind::End) || place.file != self.last_read.file {
            self.last_read = place;
        }
        self.session.budget.tokens.spend(1)
    }

    fn spell(&self, token: Token) -> &str {
        self.spellings.get(token.word)
    }

    /// The tokens as one string, with a space wherever there was one.
    fn spell_all(&mut self, tokens: &[Token]) -> Result<String> {
        let mut text = String::new();
        for &token in tokens {
            self.session.budget.text.spend(self.spellings.get(token.word).len())?;
            if token.gap == Gap::Space && !text.is_empty() {
                text.push(' ');
            }
            text += self.spell(token);
        }
        Ok(text)
    }

    fn error(&self, place: CompactSite, message: impl Into<String>) -> Diagnostic {
        Diagnostic::error(message).at(self.sites.site(place, None), "")
    }

    fn report(&mut self) -> &mut Report {
        &mut self.session.report
    }
}
