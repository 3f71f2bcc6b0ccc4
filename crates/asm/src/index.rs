//! What an editor wants to know of a unit: its names, what they expand to, and the text that is
//! switched off. The stages note these as they go, when their session has an index.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use ipusim_program::{Expansion, ExpansionKind, Site, SourceFile, Span};

use crate::report::Report;
use crate::statement::Statement;
use crate::syntax::first_word;
use crate::{Files, Options, Session, preprocess, unit};

/// How much of one expansion is kept.
const MOST_BYTES: usize = 2000;

/// A file's name, and an offset in it.
type Key = (String, usize);

fn key(span: &Span) -> Key {
    (span.file().name().into(), span.range().start)
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum NameKind {
    Define,
    Macro,
    Label,
    /// What `.set` defines, and its first value if that is a number.
    Symbol(Option<i64>),
}

/// A place where a name is defined.
#[derive(Clone, Debug)]
pub struct Name {
    pub text: String,
    pub kind: NameKind,
    /// It spells something else if a macro made the name.
    pub span: Span,
    /// Those of a macro, or of a `#define` with parentheses.
    pub parameters: Option<Vec<String>>,
}

/// What the first expansion at one place came to.
#[derive(Default)]
struct Expanded {
    text: String,
    /// These tell it from later ones: which reading of the file, or which call of the macro.
    reading: u32,
    call: Option<Arc<Expansion>>,
}

impl Expanded {
    fn push(&mut self, separator: &str, text: &str) {
        if self.text.len() < MOST_BYTES {
            self.text += if self.text.is_empty() { "" } else { separator };
            self.text += &text[..text.floor_char_boundary(MOST_BYTES)];
            self.text += if self.text.len() < MOST_BYTES { "" } else { " ..." };
        }
    }
}

#[derive(Default)]
pub struct Index {
    /// In the order in which the assembler met them.
    pub names: Vec<Name>,
    /// The source and what it includes, without the built-in headers.
    pub files: Vec<Arc<SourceFile>>,
    /// The name in each `#include` or `.include`, and the file that it led to.
    pub includes: Vec<(Span, Arc<SourceFile>)>,
    defined: HashSet<(Key, String)>,
    /// For each use of a `#define`, the name in the definition that held there.
    uses: HashMap<Key, Span>,
    expansions: HashMap<Key, Expanded>,
    /// A header or a macro may be read many times, so text is off only if it never was on.
    skipped: HashMap<Key, Span>,
    taken: HashSet<Key>,
}

impl Index {
    /// Reads as much of a source as can be read, whatever errors it has.
    pub fn new(source: Arc<SourceFile>, options: &Options, files: &dyn Files) -> Self {
        let mut session = Session::new(options, files);
        (session.index, session.report) = (Some(Self::default()), Report::lenient());
        let text = preprocess::preprocess(source, &mut session);
        unit::assemble(text, &mut session);
        Self { files: session.mentions.files, ..session.index.unwrap_or_default() }
    }

    /// The `#define` that the word which starts at `word` was expanded by.
    pub fn define_used_at(&self, word: &Span) -> Option<&Name> {
        let span = self.uses.get(&key(word))?;
        self.names.iter().find(|name| name.kind == NameKind::Define && name.span == *span)
    }

    /// What the use of a `#define` or a macro that starts at `word` first became.
    pub fn expansion_at(&self, word: &Span) -> Option<&str> {
        self.expansions.get(&key(word)).map(|it| it.text.as_str())
    }

    /// The text that conditionals always passed over, in no order.
    pub fn inactive(&self) -> impl Iterator<Item = &Span> {
        self.skipped.iter().filter(|(key, _)| !self.taken.contains(key)).map(|(_, span)| span)
    }

    pub(crate) fn define(
        &mut self,
        text: &str,
        kind: NameKind,
        span: Span,
        parameters: Option<Vec<String>>,
    ) {
        if self.defined.insert((key(&span), text.into())) {
            self.names.push(Name { text: text.into(), kind, span, parameters });
        }
    }

    pub(crate) fn use_define(&mut self, word: &Span, definition: Span) {
        self.uses.entry(key(word)).or_insert(definition);
    }

    /// A token that the use of a `#define` at `call` put out.
    pub(crate) fn expand_define(&mut self, call: &Span, reading: u32, spaced: bool, token: &str) {
        let new = || Expanded { reading, ..Expanded::default() };
        let expanded = self.expansions.entry(key(call)).or_insert_with(new);
        if expanded.reading == reading && expanded.call.is_none() {
            expanded.push(if spaced { " " } else { "" }, token);
        }
    }

    /// A directive of the preprocessor, and the text after it if that was passed over.
    pub(crate) fn branch(&mut self, directive: &Span, skipped: Option<Span>) {
        match skipped {
            Some(span) => _ = self.skipped.insert(key(directive), span),
            None => _ = self.taken.insert(key(directive)),
        }
    }

    pub(crate) fn statement(&mut self, statement: Statement, assembled: bool, calls_macro: bool) {
        let word = first_word(statement.source).0.to_ascii_lowercase();
        let is_conditional = [".if", ".else", ".endif"].iter().any(|it| word.starts_with(it));
        if is_conditional || statement.source.is_empty() {
            return;
        }
        let site = statement.site();
        let written = outside_defines(&site);
        self.branch(written, (!assembled).then(|| written.clone()));
        if !assembled || calls_macro || word.starts_with(".rep") || word.starts_with(".irp") {
            return;
        }
        let calls = std::iter::successors(site.expansion.as_ref(), |it| it.call.expansion.as_ref());
        for call in calls.filter(|call| call.kind == ExpansionKind::Macro) {
            let expanded = self.expansions.entry(key(&call.call.span)).or_default();
            if expanded.call.is_none() {
                *expanded = Expanded { call: Some(Arc::clone(call)), ..Expanded::default() };
            }
            if expanded.call.as_ref().is_some_and(|first| Arc::ptr_eq(first, call)) {
                let last = expanded.text.lines().next_back().unwrap_or("");
                let separator = match last.contains('{') && !last.contains('}') {
                    true if last.ends_with('{') || statement.source.starts_with('}') => " ",
                    true => " ; ",
                    false => "\n",
                };
                expanded.push(separator, statement.source);
            }
        }
    }
}

/// Where a statement stands, rather than the `#define` that spells it.
fn outside_defines(site: &Site) -> &Span {
    let defines = site.expansions().take_while(|it| it.kind == ExpansionKind::Define);
    defines.last().map_or(&site.span, |outermost| &outermost.call.span)
}
