//! The table of directives, and those that only set a switch or describe a symbol.

use ipusim_isa::Mode;
use ipusim_program::{Binding, Diagnostic, Severity, SymbolKind};

use super::Unit;
use super::conditionals;
use super::operands::{nothing_after, operands};
use crate::Result;
use crate::macros::skip_comma;
use crate::statement::Statement;
use crate::syntax::{self, items, parse_all};

enum Action {
    /// It gets the statement and the text after the directive's name.
    Run(fn(&mut Unit, Statement, &str) -> Result),
    /// It takes no operands and cannot fail.
    Set(fn(&mut Unit)),
    /// It gets the text after the directive's name, and cannot fail.
    Note(fn(&mut Unit, &str)),
    /// It means nothing to a simulated tile.
    Ignore,
}

use Action::{Ignore, Note, Run, Set};

/// Each action, under all its names.
const DIRECTIVES: &[(&[&str], Action)] = &[
    (&[".macro"], Run(|unit, at, rest| unit.define_macro(at, rest))),
    (&[".endm", ".endmacro"], Run(|_, _, _| Err(Diagnostic::error("no `.macro` is open")))),
    (&[".exitm"], Run(|unit, _, _| unit.exit_macro())),
    (&[".purgem"], Run(|unit, at, rest| unit.purge_macro(at, rest))),
    (&[".rept", ".rep"], Run(|unit, at, rest| unit.repeat(at, rest))),
    (&[".irp"], Run(|unit, at, rest| unit.repeat_over(at, rest, false))),
    (&[".irpc"], Run(|unit, at, rest| unit.repeat_over(at, rest, true))),
    (&[".endr"], Run(|_, _, _| Err(Diagnostic::error("no `.rept` or `.irp` is open")))),
    (&[".include"], Run(|unit, at, rest| unit.include(at, rest))),
    (&[".end"], Set(|unit| unit.reader.stop())),
    (&[".set", ".equ"], Run(|unit, at, rest| unit.set(at, rest, true))),
    (&[".equiv"], Run(|unit, at, rest| unit.set(at, rest, false))),
    (&[".globl", ".global"], Run(|unit, at, rest| unit.bind(at, rest, Binding::Global))),
    (&[".weak"], Run(|unit, at, rest| unit.bind(at, rest, Binding::Weak))),
    (&[".local"], Run(|unit, at, rest| unit.bind(at, rest, Binding::Local))),
    (&[".type"], Run(|unit, at, rest| unit.set_type(at, rest))),
    (&[".size"], Run(|unit, at, rest| unit.set_size(at, rest))),
    (&[".comm", ".common"], Run(|unit, at, rest| unit.common(at, rest, Binding::Weak))),
    (&[".lcomm"], Run(|unit, at, rest| unit.common(at, rest, Binding::Local))),
    (&[".section"], Run(|unit, at, rest| unit.section(at, rest))),
    (&[".text", ".data", ".bss", ".rodata"], Run(|unit, at, rest| unit.standard_section(at, rest))),
    (&[".pushsection"], Run(|unit, at, rest| unit.push_section(at, rest))),
    (&[".popsection"], Run(|unit, _, _| unit.sections.pop())),
    (&[".previous"], Set(|unit| unit.sections.go_back())),
    (&[".align", ".balign"], Run(|unit, at, rest| unit.align(at, rest, false))),
    (&[".p2align"], Run(|unit, at, rest| unit.align(at, rest, true))),
    (&[".org"], Run(|unit, at, rest| unit.origin(at, rest))),
    (&[".byte", ".dc.b"], Run(|unit, at, rest| unit.integers(at, rest, 1))),
    (
        &[".short", ".2byte", ".hword", ".value", ".dc", ".dc.w"],
        Run(|unit, at, rest| unit.integers(at, rest, 2)),
    ),
    (
        &[".long", ".int", ".4byte", ".word", ".dc.l", ".dc.a"],
        Run(|unit, at, rest| unit.integers(at, rest, 4)),
    ),
    (&[".quad", ".8byte"], Run(|unit, at, rest| unit.integers(at, rest, 8))),
    (&[".half"], Run(|unit, at, rest| unit.halves(at, rest))),
    (&[".float", ".single", ".dc.s"], Run(|unit, at, rest| unit.reals(at, rest, f32::to_le_bytes))),
    (&[".double", ".dc.d"], Run(|unit, at, rest| unit.reals(at, rest, f64::to_le_bytes))),
    (&[".uleb128"], Run(|unit, at, rest| unit.leb128(at, rest, false))),
    (&[".sleb128"], Run(|unit, at, rest| unit.leb128(at, rest, true))),
    (&[".ascii"], Run(|unit, at, rest| unit.strings(at, rest, b""))),
    (&[".asciz", ".string"], Run(|unit, at, rest| unit.strings(at, rest, b"\0"))),
    (&[".space", ".skip", ".zero"], Run(|unit, at, rest| unit.space(at, rest))),
    (&[".fill"], Run(|unit, at, rest| unit.fill(at, rest))),
    (&[".incbin"], Run(|unit, at, rest| unit.include_binary(at, rest))),
    (&[".reloc"], Run(|unit, at, rest| unit.relocation(at, rest))),
    (&[".error", ".err", ".abort"], Run(|unit, at, rest| unit.say(at, rest, Severity::Error))),
    (&[".warning"], Run(|unit, at, rest| unit.say(at, rest, Severity::Warning))),
    (&[".print"], Run(|unit, at, rest| unit.say(at, rest, Severity::Note))),
    (&[".worker"], Set(|unit| unit.state_mode(Mode::Worker))),
    (&[".supervisor"], Set(|unit| unit.state_mode(Mode::Supervisor))),
    (&[".allow_optimizations"], Set(|unit| unit.switches.optimize = true)),
    (&[".allow_invalid_repeat"], Set(|unit| unit.switches.any_repeat = true)),
    (&[".warn_on_invalid_bundles"], Set(|unit| unit.switches.any_bundle = true)),
    (&[".error_on_invalid_bundles"], Set(|unit| unit.switches.any_bundle = false)),
    (&[".allow_invalid_operands"], Set(|unit| unit.rules.any_operands = true)),
    (&[".error_on_invalid_operands"], Set(|unit| unit.rules.any_operands = false)),
    (&[".allow_invalid_execution_mode"], Set(|unit| unit.rules.any_mode = true)),
    (&[".error_on_invalid_execution_mode"], Set(|unit| unit.rules.any_mode = false)),
    (&[".extern", ".hidden", ".protected", ".internal", ".addrsig", ".addrsig_sym"], Ignore),
    (&[".file"], Note(|unit, rest| unit.number_file(rest))),
    (&[".loc"], Note(|unit, rest| unit.locate(rest))),
    (&[".stack_usage"], Run(|unit, at, rest| unit.declare_stack(at, rest))),
    (&[".ident"], Ignore),
];

/// The name of every directive.
pub fn directives() -> impl Iterator<Item = &'static str> {
    DIRECTIVES.iter().flat_map(|(names, _)| names.iter().copied()).chain(conditionals::names())
}

impl Unit<'_, '_> {
    pub(super) fn directive(&mut self, statement: Statement, word: &str, rest: &str) -> Result {
        let name = word.to_ascii_lowercase();
        match DIRECTIVES.iter().find(|(names, _)| names.contains(&name.as_str())) {
            Some((_, Run(action))) => action(self, statement, rest),
            Some((_, Set(action))) => nothing_after(statement, word, rest).map(|()| action(self)),
            Some((_, Note(action))) => {
                action(self, rest);
                Ok(())
            }
            Some((_, Ignore)) => Ok(()),
            None if name.starts_with(".cfi_") => Ok(()),
            None => {
                let error = statement.error(word, format!("unknown directive `{word}`"));
                Err(match word.starts_with(".L") {
                    true => error.help("a label needs a `:` after it"),
                    false => error.suggest(word, directives()),
                })
            }
        }
    }

    fn state_mode(&mut self, mode: Mode) {
        (self.rules.mode, self.rules.mode_is_stated) = (mode, true);
        self.session.infers_context = false;
    }

    fn set(&mut self, statement: Statement, text: &str, again: bool) -> Result {
        let [name, value] = operands(statement, text, 2)?;
        self.assign(statement, parse_all(statement, name, syntax::name)?, value, again)
    }

    fn bind(&mut self, statement: Statement, names: &str, binding: Binding) -> Result {
        for name in items(names) {
            let id = self.symbols.named(parse_all(statement, name, syntax::name)?)?;
            self.symbols.all[id].binding = binding;
            self.symbols.all[id].declared = true;
        }
        Ok(())
    }

    fn set_type(&mut self, statement: Statement, text: &str) -> Result {
        let (name, kind) = parse_all(statement, text, |text| {
            syntax::name(text).map(|(rest, name)| ("", (name, skip_comma(rest))))
        })?;
        let id = self.symbols.named(name)?;
        self.symbols.all[id].kind = match kind.trim_matches(['@', '%', '"']) {
            "function" | "STT_FUNC" => SymbolKind::Function,
            "object" | "common" | "STT_OBJECT" => SymbolKind::Object,
            "notype" | "STT_NOTYPE" => SymbolKind::Label,
            _ => return Err(statement.error(kind, "expected `@function`, `@object` or `@notype`")),
        };
        Ok(())
    }

    fn set_size(&mut self, statement: Statement, text: &str) -> Result {
        let [name, size] = operands(statement, text, 1)?;
        let symbol = self.symbols.named(parse_all(statement, name, syntax::name)?)?;
        self.await_size(statement, symbol, size)
    }

    fn say(&mut self, statement: Statement, text: &str, severity: Severity) -> Result {
        let message = match text {
            "" => format!("reached `{}`", statement.source),
            _ => String::from_utf8_lossy(&parse_all(statement, text, syntax::string)?).into(),
        };
        self.report(Diagnostic::new(severity, message).at(statement.site(), ""));
        Ok(())
    }
}
