//! The pass over one unit's statements.

mod blocks;
mod bundles;
mod conditionals;
mod data;
mod debug;
mod deferred;
mod directives;
mod finish;
mod instructions;
mod operands;
mod sections;
mod values;

use std::rc::Rc;
use std::sync::Arc;

use foldhash::HashMap;
use ipusim_isa::Mode;
use ipusim_program::{Diagnostic, ObjectSymbol, Section, Site};

use self::bundles::{Bundle, Repeat};
use self::conditionals::Conditional;
pub use self::debug::Locations;
use self::debug::StackUsage;
pub use self::deferred::FIELDS;
use self::deferred::{Fixup, Size};
pub use self::directives::directives;
use self::sections::Sections;
use crate::byte_set::ByteSet;
use crate::encode::Rules;
use crate::macros::Macro;
use crate::reader::Reader;
use crate::report::{STRAY_BYTES, locate, stray_character};
use crate::statement::{Extent, Statement};
use crate::symbols::Symbols;
use crate::syntax::{self, Stops, find_unquoted, first_word};
use crate::text::Text;
use crate::{Result, Session};

static CLOSING_BRACE: Stops = Stops::at(ByteSet::of(b"}"));
static STRAY: Stops = Stops::at(STRAY_BYTES);

pub fn assemble(text: Text, session: &mut Session) -> (Vec<Section>, Vec<ObjectSymbol>) {
    let rules = Rules {
        arch: session.options.arch,
        mode: Mode::Worker,
        mode_is_stated: false,
        any_mode: session.infers_context,
        any_operands: false,
    };
    let mut unit = Unit {
        session,
        reader: Reader::default(),
        macros: HashMap::default(),
        macro_calls: 0,
        conditionals: Vec::new(),
        symbols: Symbols::new(),
        constants_used: HashMap::default(),
        sections: Sections::new(),
        rules,
        switches: Switches::default(),
        bundle: None,
        repeats: Vec::new(),
        fixups: Vec::new(),
        sizes: Vec::new(),
        stack_usages: Vec::new(),
    };
    if let Err(error) = unit.reader.enter_file(text) {
        unit.report(error);
    }
    while let Some(excerpt) = unit.reader.next().filter(|_| !unit.session.report.has_stopped()) {
        unit.attempt(excerpt.statement(), Unit::statement);
    }
    unit.finish()
}

/// The settings of the `.allow_` and `.warn_` directives that concern bundles.
#[derive(Default)]
struct Switches {
    optimize: bool,
    any_repeat: bool,
    any_bundle: bool,
}

struct Unit<'s, 'o> {
    session: &'s mut Session<'o>,
    reader: Reader,
    macros: HashMap<Arc<str>, Rc<Macro>>,
    macro_calls: usize,
    conditionals: Vec<Conditional>,
    symbols: Symbols,
    /// The built-in constants that have stood in for undefined names.
    constants_used: HashMap<&'static str, u32>,
    sections: Sections,
    rules: Rules,
    switches: Switches,
    bundle: Option<Bundle>,
    repeats: Vec<Repeat>,
    fixups: Vec<Fixup>,
    sizes: Vec<Size>,
    stack_usages: Vec<StackUsage>,
}

impl Unit<'_, '_> {
    /// Runs `action`, and reports its error at the statement unless the error has a place.
    fn attempt<'a>(
        &mut self,
        statement: Statement<'a>,
        action: impl FnOnce(&mut Self, Statement<'a>) -> Result,
    ) {
        if let Err(error) = action(self, statement) {
            self.report(locate(error, || statement.site()));
        }
    }

    fn report(&mut self, diagnostic: Diagnostic) {
        self.session.report.add(diagnostic);
    }

    /// A site that is to be kept. Each `#define` around it takes memory, so it counts as a statement.
    fn keep_site(&mut self, statement: Statement, part: &str) -> Result<Site> {
        let whole = self.keep_whole(statement)?;
        Ok(statement.site_at_depth(part, whole.define_depth))
    }

    /// The site of a statement that emits bytes, and which `#define`s held there.
    fn keep_origin(&mut self, statement: Statement) -> Result<(Site, u32)> {
        let whole = self.keep_whole(statement)?;
        Ok((statement.site_between(whole.ends, whole.define_depth), whole.epoch))
    }

    /// Pays for the frames that a kept site of this statement holds.
    fn keep_whole(&mut self, statement: Statement) -> Result<Extent> {
        let whole = statement.whole();
        self.session.budget.statements.spend(whole.define_depth)?;
        Ok(whole)
    }

    fn statement(&mut self, mut statement: Statement) -> Result {
        self.session.budget.statements.spend(1)?;
        let assembled = self.is_assembling();
        if let Some(index) = &mut self.session.index {
            let calls_macro = self.macros.contains_key(first_word(statement.source).0);
            index.statement(statement, assembled, calls_macro);
        }
        if !assembled {
            let (word, rest) = first_word(statement.source.trim_start());
            return self.conditional(statement, word, rest).unwrap_or(Ok(()));
        }
        let source = statement.source;
        if let Some(at) = find_unquoted(source, &STRAY)
            && let Some(character) = source[at..].chars().next()
        {
            self.report(statement.mark(
                stray_character(character),
                &source[at..][..character.len_utf8()],
                "",
            ));
            // The statement is lost, and the errors that would follow from that would mislead.
            self.session.report.stop();
            return Ok(());
        }
        while !statement.source.is_empty() && !self.session.report.has_stopped() {
            statement = statement.narrow(self.first_part(statement)?);
        }
        Ok(())
    }

    /// Handles a brace, a label or the body of the statement, and returns what follows it.
    fn first_part<'a>(&mut self, statement: Statement<'a>) -> Result<&'a str> {
        let source = statement.source;
        let nothing = &source[source.len()..];
        if let [brace @ (b'{' | b'}'), ..] = source.as_bytes() {
            let action = if *brace == b'{' { Self::open_bundle } else { Self::close_bundle };
            self.attempt(statement.narrow(&source[..1]), action);
            return Ok(&source[1..]);
        }
        let (word, rest) = match syntax::name(source) {
            Ok((rest, name)) => (name, rest.trim_ascii_start()),
            Err(_) => first_word(source),
        };
        if word.is_empty() {
            return syntax::parse_all(statement, source, syntax::name).map(|_| nothing);
        }
        if let Some(after) = rest.strip_prefix(':') {
            let label = statement.narrow(&source[..source.len() - after.len()]);
            self.attempt(label, |unit, label| unit.label(label, word));
            return Ok(after);
        }
        if let Some(value) = rest.strip_prefix('=').filter(|value| !value.starts_with('=')) {
            self.assign(statement, word, value.trim_ascii_start(), true)?;
        } else if let Some(result) = self.conditional(statement, word, rest) {
            result?;
        } else if let Some(called) = self.macros.get(word).cloned() {
            self.call(statement, &called, rest)?;
        } else if word.starts_with('.') {
            self.directive(statement, word, rest)?;
        } else {
            let end = find_unquoted(source, &CLOSING_BRACE).unwrap_or(source.len());
            self.attempt(statement.narrow(&source[..end]), Self::instruction);
            return Ok(&source[end..]);
        }
        Ok(nothing)
    }

    fn label(&mut self, statement: Statement, name: &str) -> Result {
        let here = self.sections.here();
        if !statement.source.starts_with(|c: char| c.is_ascii_digit()) {
            return self.define(statement, name, here, false).map(drop);
        }
        match name.parse() {
            Ok(number) => self.symbols.define_numeric(number, here),
            Err(_) => {
                Err(statement
                    .error(name, "a label is a number, or a name that starts with no digit"))
            }
        }
    }

    /// `again` allows a name that has been set before.
    fn assign(&mut self, statement: Statement, name: &str, value: &str, again: bool) -> Result {
        if name == "." {
            return self.advance_to(statement, value, 0);
        }
        let expression = self.expression(statement, value)?;
        if expression.constant().is_none() {
            self.session.budget.waiting.spend(expression.steps().len())?;
        }
        let state = self.symbols.equate(expression);
        self.define(statement, name, state, again).map(drop)
    }
}
