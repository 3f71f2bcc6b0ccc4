//! Hands out statements from a stack of texts: the unit's, and those of the macros, repetitions
//! and included files that are under way.

use std::ops::Range;
use std::rc::Rc;
use std::sync::Arc;

use ipusim_program::{Expansion, ExpansionKind, Site};

use crate::Result;
use crate::byte_set::ByteSet;
use crate::limits::{INCLUDE_DEPTH, MACRO_DEPTH};
use crate::statement::Statement;
use crate::syntax::{Stops, find_unquoted, first_word};
use crate::text::Text;

/// A stretch of text: a statement, or the body of a macro.
#[derive(Clone)]
pub struct Excerpt {
    pub text: Rc<Text>,
    pub range: Range<usize>,
    expansion: Option<Arc<Expansion>>,
}

impl Excerpt {
    pub fn statement(&self) -> Statement<'_> {
        Statement::new(&self.text, self.range.clone(), self.expansion.as_ref())
    }
}

enum Role {
    File,
    Macro,
    Repeat(Box<dyn Iterator<Item = (Rc<Text>, Expansion)>>),
}

struct Frame {
    unread: Excerpt,
    role: Role,
    /// How many conditionals were open when it began.
    conditionals: usize,
}

#[derive(Default)]
pub struct Reader {
    frames: Vec<Frame>,
}

impl Reader {
    pub fn next(&mut self) -> Option<Excerpt> {
        loop {
            let frame = self.frames.last_mut()?;
            if let Some(range) = frame.next_statement() {
                return Some(Excerpt { range, ..frame.unread.clone() });
            }
            let pass =
                if let Role::Repeat(passes) = &mut frame.role { passes.next() } else { None };
            match pass {
                Some((text, expansion)) => frame.unread = whole(text, Some(Arc::new(expansion))),
                None => drop(self.frames.pop()),
            }
        }
    }

    /// Reads up to the directive that closes the block just opened, and returns what lay between.
    pub fn take_body(&mut self, openers: &[&str], closers: &[&str]) -> Option<Excerpt> {
        let frame = self.frames.last_mut()?;
        let start = frame.unread.range.start;
        let mut depth = 0;
        loop {
            let range = frame.next_statement()?;
            let (word, _) = first_word(frame.unread.text.string[range.clone()].trim_start());
            let is_among =
                |names: &[&str]| names.iter().any(|name| name.eq_ignore_ascii_case(word));
            depth += i32::from(is_among(openers)) - i32::from(is_among(closers));
            if depth < 0 {
                return Some(Excerpt { range: start..range.start, ..frame.unread.clone() });
            }
        }
    }

    pub fn enter_file(&mut self, text: Text) -> Result {
        let expansion = self.frames.last().and_then(|frame| frame.unread.expansion.clone());
        self.frames.push(Frame {
            unread: whole(text.into(), expansion),
            role: Role::File,
            conditionals: 0,
        });
        INCLUDE_DEPTH
            .check(self.frames.iter().filter(|frame| matches!(frame.role, Role::File)).count() - 1)
    }

    pub fn enter_macro(
        &mut self,
        (text, arguments): (Text, Vec<(String, String)>),
        name: Arc<str>,
        call: Site,
        conditionals: usize,
    ) -> Result {
        let arguments = arguments.into();
        let expansion = Arc::new(Expansion { kind: ExpansionKind::Macro, name, call, arguments });
        self.enter(Frame {
            unread: whole(text.into(), Some(expansion)),
            role: Role::Macro,
            conditionals,
        })
    }

    pub fn enter_repeat(
        &mut self,
        passes: impl Iterator<Item = Rc<Text>> + 'static,
        name: Arc<str>,
        call: Site,
        conditionals: usize,
    ) -> Result {
        let passes = passes.zip(1..).map(move |(text, pass)| {
            let kind = ExpansionKind::Repeat(pass);
            (
                text,
                Expansion {
                    kind,
                    name: Arc::clone(&name),
                    call: call.clone(),
                    arguments: Arc::default(),
                },
            )
        });
        let role = Role::Repeat(Box::new(passes));
        self.enter(Frame { unread: whole(Rc::default(), None), role, conditionals })
    }

    fn enter(&mut self, frame: Frame) -> Result {
        self.frames.push(frame);
        MACRO_DEPTH.check(self.frames.len() - 1)
    }

    /// Leaves the innermost macro or repetition. Returns how many conditionals were open outside it.
    pub fn exit(&mut self) -> Option<usize> {
        let index = self.frames.iter().rposition(|frame| !matches!(frame.role, Role::File))?;
        self.frames.drain(index..).next().map(|frame| frame.conditionals)
    }

    pub fn stop(&mut self) {
        self.frames.clear();
    }
}

fn whole(text: Rc<Text>, expansion: Option<Arc<Expansion>>) -> Excerpt {
    Excerpt { range: 0..text.string.len(), text, expansion }
}

impl Frame {
    /// A statement ends at a newline, a `;` or a comment.
    fn next_statement(&mut self) -> Option<Range<usize>> {
        let Excerpt { text, range, .. } = &mut self.unread;
        let rest = Some(&text.string[range.clone()]).filter(|rest| !rest.is_empty())?;
        static ENDS: Stops = Stops::at(ByteSet::of(b"\n;#/"));
        let mut from = 0;
        let (length, next) = loop {
            let found = find_unquoted(&rest[from..], &ENDS);
            let Some(at) = found.map(|at| from + at) else { break (rest.len(), rest.len()) };
            match rest.as_bytes()[at..] {
                [b'\n' | b';', ..] => break (at, at + 1),
                [b'#', ..] | [b'/', b'/', ..] => {
                    break (at, rest[at..].find('\n').map_or(rest.len(), |end| at + end + 1));
                }
                _ => from = at + 1,
            }
        };
        let start = range.start;
        range.start += next;
        Some(start..start + length)
    }
}
