//! `.if` and its relatives.

use ipusim_program::{Diagnostic, Site};

use super::Unit;
use super::operands::nothing_after;
use crate::Result;
use crate::statement::Statement;
use crate::syntax::{self, find_unquoted, parse_all};

#[derive(Clone, Copy)]
enum Test {
    Value(fn(i64) -> bool),
    /// Each of the others holds when its answer equals the flag.
    Defined(bool),
    Blank(bool),
    SameText(bool),
    SameString(bool),
}

const TESTS: [(&str, Test); 16] = [
    (".if", Test::Value(|value| value != 0)),
    (".ifne", Test::Value(|value| value != 0)),
    (".ifeq", Test::Value(|value| value == 0)),
    (".ifgt", Test::Value(|value| value > 0)),
    (".ifge", Test::Value(|value| value >= 0)),
    (".iflt", Test::Value(|value| value < 0)),
    (".ifle", Test::Value(|value| value <= 0)),
    (".ifdef", Test::Defined(true)),
    (".ifndef", Test::Defined(false)),
    (".ifnotdef", Test::Defined(false)),
    (".ifb", Test::Blank(true)),
    (".ifnb", Test::Blank(false)),
    (".ifc", Test::SameText(true)),
    (".ifnc", Test::SameText(false)),
    (".ifeqs", Test::SameString(true)),
    (".ifnes", Test::SameString(false)),
];

pub fn names() -> impl Iterator<Item = &'static str> {
    TESTS.iter().map(|test| test.0).chain([".elseif", ".else", ".endif"])
}

pub struct Conditional {
    pub site: Site,
    /// Whether the current branch is being assembled.
    active: bool,
    /// Whether no further branch can be taken.
    settled: bool,
    seen_else: bool,
}

impl Unit<'_, '_> {
    pub(super) fn is_assembling(&self) -> bool {
        self.conditionals.last().is_none_or(|innermost| innermost.active)
    }

    /// Gives `None` unless `word` is a conditional directive.
    pub(super) fn conditional(
        &mut self,
        statement: Statement,
        word: &str,
        rest: &str,
    ) -> Option<Result> {
        if !matches!(word.as_bytes(), [b'.', b'i' | b'I' | b'e' | b'E', ..]) {
            return None;
        }
        Some(match word.to_ascii_lowercase().as_str() {
            ".elseif" => self.branch(statement, Some(TESTS[0].1), rest),
            ".else" => self
                .branch(statement, None, rest)
                .and_then(|()| nothing_after(statement, word, rest)),
            ".endif" => self
                .conditionals
                .pop()
                .ok_or_else(no_conditional)
                .and_then(|_| nothing_after(statement, word, rest)),
            name => {
                let &(_, test) = TESTS.iter().find(|test| test.0 == name)?;
                self.keep_site(statement, statement.source).and_then(|site| {
                    let settled = !self.is_assembling();
                    self.conditionals.push(Conditional {
                        site,
                        active: false,
                        settled,
                        seen_else: false,
                    });
                    self.branch(statement, Some(test), rest)
                })
            }
        })
    }

    /// If the test fails with an error, no branch is taken.
    fn branch(&mut self, statement: Statement, test: Option<Test>, rest: &str) -> Result {
        let mut conditional = self.conditionals.pop().ok_or_else(no_conditional)?;
        let holds = match test {
            _ if conditional.seen_else => {
                Err(Diagnostic::error("this conditional has already had its `.else`"))
            }
            _ if conditional.settled => Ok(false),
            Some(test) => self.test(statement, test, rest),
            None => Ok(true),
        };
        conditional.active = matches!(holds, Ok(true));
        conditional.settled |= !matches!(holds, Ok(false));
        conditional.seen_else |= test.is_none();
        self.conditionals.push(conditional);
        holds.map(drop)
    }

    fn test(&mut self, statement: Statement, test: Test, rest: &str) -> Result<bool> {
        let sides = || match find_unquoted(rest, &syntax::COMMA) {
            Some(comma) => Ok([rest[..comma].trim_ascii(), rest[comma + 1..].trim_ascii()]),
            None => Err(statement.error(rest, "expected two texts with a comma between them")),
        };
        Ok(match test {
            Test::Value(holds) => holds(self.constant(statement, rest)?),
            Test::Blank(wanted) => rest.is_empty() == wanted,
            Test::Defined(wanted) => {
                self.symbols.is_defined(parse_all(statement, rest, syntax::name)?) == wanted
            }
            Test::SameText(wanted) => sides().map(|[left, right]| (left == right) == wanted)?,
            Test::SameString(wanted) => {
                let [left, right] = sides()?.map(|side| parse_all(statement, side, syntax::string));
                (left? == right?) == wanted
            }
        })
    }
}

fn no_conditional() -> Diagnostic {
    Diagnostic::error("no `.if` is open")
}
