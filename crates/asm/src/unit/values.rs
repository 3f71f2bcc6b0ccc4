//! Gives names their meaning: symbols, CSRs, the location counter and the built-in constants.

use ipusim_isa::csr::{self, Csr};
use ipusim_isa::{Arch, Mode, Register};
use ipusim_program::Diagnostic;

use super::Unit;
use crate::statement::Statement;
use crate::symbols::{Expression, PostfixStep, State, Symbol, SymbolId, Unknown};
use crate::syntax::{self, Term, parse_all};
use crate::{NameKind, Result, sdk};

/// How many `#define`s are searched for a misspelt name.
const MOST_SUGGESTED: usize = 20_000;

impl Unit<'_, '_> {
    pub(super) fn expression(&mut self, statement: Statement, text: &str) -> Result<Expression> {
        let mut expression = Expression::default();
        for term in parse_all(statement, text, syntax::expression)? {
            let step = match term {
                Term::Number(value) => Ok(PostfixStep::Number(value)),
                Term::Name(name) => self.name(name),
                Term::NumericLabel { number, forward } => {
                    self.symbols.refer_to_numeric(number, forward)
                }
                Term::Unary(operator) => Ok(PostfixStep::Unary(operator)),
                Term::Binary(operator) => Ok(PostfixStep::Binary(operator)),
            };
            let part = if let Term::Name(name) = term { name } else { text };
            step.and_then(|step| expression.push(step))
                .map_err(|error| statement.mark(error, part, ""))?;
        }
        Ok(expression)
    }

    /// An expression that must have its value now.
    pub(super) fn constant(&mut self, statement: Statement, text: &str) -> Result<i64> {
        let expression = self.expression(statement, text)?;
        self.symbols.constant(&expression).map_err(|unknown| self.blame(statement, text, unknown))
    }

    /// As [`constant`](Self::constant), for an operand that may be left out.
    pub(super) fn constant_or(
        &mut self,
        statement: Statement,
        text: &str,
        default: i64,
    ) -> Result<i64> {
        if text.is_empty() { Ok(default) } else { self.constant(statement, text) }
    }

    pub(super) fn count(&mut self, statement: Statement, text: &str) -> Result<usize> {
        let value = self.constant(statement, text)?;
        usize::try_from(value)
            .map_err(|_| statement.error(text, format!("this is {value}, but cannot be negative")))
    }

    /// The error for an expression with no value, pointing at the name that it lacks.
    pub(super) fn blame(&self, statement: Statement, text: &str, unknown: Unknown) -> Diagnostic {
        let is_separator = |c: char| !c.is_ascii() || !syntax::is_name_byte(c as u8);
        let part = match unknown {
            Unknown::Needs(id) => {
                text.split(is_separator).find(|&word| *word == *self.symbols.all[id].name)
            }
            _ => None,
        };
        statement.mark(self.explain(unknown), part.unwrap_or(text), "")
    }

    pub(super) fn explain(&self, unknown: Unknown) -> Diagnostic {
        if let Unknown::Needs(id) = unknown
            && let Symbol { name, state: State::Undefined, .. } = &self.symbols.all[id]
            && sdk::constant(Arch::Ipu21, name).is_some()
        {
            return self.rules.lacks(name, Arch::Ipu21);
        }
        let numbered = (0..32).map(|index| Register::from_index(index).to_string());
        let named = Register::ALIASES.iter().map(|alias| alias.0).chain(["azeros"]);
        let named = named
            .chain(Csr::all_in(self.rules.arch, self.rules.mode).map(|register| register.name));
        let defined = self.session.defines.iter().take(MOST_SUGGESTED).map(|define| &*define.name);
        let dollars: Vec<String> =
            numbered.chain(named.chain(defined.clone()).map(|name| format!("${name}"))).collect();
        let constants = sdk::constants(self.rules.arch).keys();
        self.symbols
            .explain(unknown, dollars.iter().chain(constants).map(String::as_str).chain(defined))
    }

    /// Defines a label or sets a symbol. `again` allows a name that has been set before.
    pub(super) fn define(
        &mut self,
        statement: Statement,
        name: &str,
        state: State,
        again: bool,
    ) -> Result<SymbolId> {
        let site = self.keep_site(statement, name)?;
        if let Some(used) = self.constants_used.remove(name)
            && !matches!(state, State::Constant(value) if value == used.into())
        {
            let warning = Diagnostic::warning(format!(
                "earlier lines took `{name}` as the built-in constant, {used}"
            ));
            self.report(
                warning
                    .at(site.clone(), "this holds only from here on")
                    .help("define it above its first use"),
            );
        }
        if let Some(index) = &mut self.session.index {
            let kind = match state {
                State::Label { .. } => NameKind::Label,
                State::Constant(value) => NameKind::Symbol(Some(value)),
                _ => NameKind::Symbol(None),
            };
            index.define(name, kind, site.span.clone(), None);
        }
        self.symbols.define(name, state, site, again)
    }

    fn name(&mut self, name: &str) -> Result<PostfixStep> {
        if name == "." {
            return self.symbols.anonymous(name, self.sections.here()).map(PostfixStep::Symbol);
        }
        if !self.symbols.is_defined(name) {
            if let Some(constant) = sdk::constant(self.rules.arch, name) {
                self.constants_used.insert(&constant.name, constant.value);
                return Ok(PostfixStep::Number(constant.value.into()));
            } else if let Some(index) =
                name.strip_prefix('$').map_or(Ok(None), |bare| self.csr(bare))?
            {
                return Ok(PostfixStep::Number(index.into()));
            }
        }
        self.symbols.refer(name)
    }

    /// A CSR's name stands for the low byte of its index, whichever space it is in.
    fn csr(&self, name: &str) -> Result<Option<u16>> {
        if Register::from_name(name).is_some() {
            return Err(Diagnostic::error(format!(
                "expected a constant, found the register `${name}`"
            )));
        }
        let (index, mode) =
            match (csr::ALL.iter().find(|register| register.name == name), weight_index(name)) {
                (Some(later), _) if later.since > self.rules.arch => {
                    return Err(self.rules.lacks(&format!("${name}"), later.since));
                }
                (Some(register), _) => (register.index % csr::UPPER, register.mode),
                (None, Some(index)) => (index, Some(Mode::Supervisor)),
                (None, None) => return Ok(None),
            };
        match mode {
            Some(only) if only != self.rules.mode && !self.rules.any_mode => {
                let message =
                    format!("`${name}` is a {only} CSR, and this is {} code", self.rules.mode);
                Err(self.rules.wrong_mode(message, only))
            }
            _ => Ok(Some(index)),
        }
    }
}

/// `CWEI_n_k` is weight register k of unit n.
fn weight_index(name: &str) -> Option<u16> {
    let (unit, register) = name.strip_prefix("CWEI_")?.split_once('_')?;
    let (unit, register): (u16, u16) = (unit.parse().ok()?, register.parse().ok()?);
    (unit < 16 && register < 4).then(|| 4 * unit + register)
}
