//! The symbol table, and expressions whose value may have to wait for a later line.

use std::rc::Rc;

use foldhash::HashMap;
use ipusim_program::{Binding, Diagnostic, Site, SymbolKind};

use crate::Result;
use crate::limits::{Meter, NESTING, SYMBOLIC_TERMS, SYMBOLS};
use crate::syntax::{Binary, Unary};

pub type SymbolId = usize;

#[derive(Clone, Copy)]
pub enum PostfixStep {
    Number(i64),
    Symbol(SymbolId),
    Unary(Unary),
    Binary(Binary),
}

/// Steps in postfix order, with names bound and constant parts already worked out.
#[derive(Clone, Default)]
pub struct Expression(Vec<PostfixStep>);

impl Expression {
    pub fn push(&mut self, step: PostfixStep) -> Result {
        let (taken, value) = match (&self.0[..], step) {
            (&[.., PostfixStep::Number(value)], PostfixStep::Unary(operator)) => {
                (1, operator.apply(value))
            }
            (
                &[.., PostfixStep::Number(left), PostfixStep::Number(right)],
                PostfixStep::Binary(operator),
            ) => (2, operator.apply(left, right).ok_or_else(division_by_zero)?),
            _ => {
                self.0.push(step);
                return Ok(());
            }
        };
        self.0.truncate(self.0.len() - taken);
        self.0.push(PostfixStep::Number(value));
        Ok(())
    }

    pub fn steps(&self) -> &[PostfixStep] {
        &self.0
    }

    /// Its value, if that depends on no label.
    pub fn constant(&self) -> Option<i64> {
        if let [PostfixStep::Number(value)] = self.0[..] { Some(value) } else { None }
    }
}

/// A number, or a distance from a label or from an undefined symbol.
#[derive(Clone, Copy)]
pub struct Relocatable {
    pub base: Option<SymbolId>,
    pub offset: i64,
}

impl From<i64> for Relocatable {
    fn from(offset: i64) -> Self {
        Self { base: None, offset }
    }
}

/// Why an expression has no value, or none yet.
#[derive(Clone, Copy)]
pub enum Unknown {
    /// It needs this symbol's value, which is undefined or an address.
    Needs(SymbolId),
    DivisionByZero,
    Circular(SymbolId),
    TooMuchWork,
}

#[derive(Clone)]
pub enum State {
    Undefined,
    Label {
        section: usize,
        offset: u32,
    },
    Constant(i64),
    /// Set to an expression that holds labels.
    Formula(Rc<Expression>),
}

#[derive(Clone)]
pub struct Symbol {
    pub name: Rc<str>,
    pub state: State,
    pub binding: Binding,
    /// Whether a directive gave it its binding.
    pub declared: bool,
    pub kind: SymbolKind,
    pub site: Option<Site>,
    /// Whether an expression holds it, and so must go on seeing its present value.
    held: bool,
}

pub struct Symbols {
    pub all: Vec<Symbol>,
    by_name: HashMap<Rc<str>, SymbolId>,
    /// By number, and whether it is the next definition rather than the last.
    numeric: HashMap<(u64, bool), SymbolId>,
    work: Meter,
}

impl Symbols {
    pub fn new() -> Self {
        Self {
            all: Vec::new(),
            by_name: HashMap::default(),
            numeric: HashMap::default(),
            work: SYMBOLIC_TERMS.meter(),
        }
    }

    /// Adds a symbol that no name leads to.
    pub fn anonymous(&mut self, name: &str, state: State) -> Result<SymbolId> {
        let (binding, kind) = (Binding::Anonymous, SymbolKind::Label);
        self.all.push(Symbol {
            name: name.into(),
            state,
            binding,
            declared: false,
            kind,
            site: None,
            held: false,
        });
        SYMBOLS.check(self.all.len()).map(|()| self.all.len() - 1)
    }

    pub fn named(&mut self, name: &str) -> Result<SymbolId> {
        if let Some(&id) = self.by_name.get(name) {
            return Ok(id);
        }
        let id = self.anonymous(name, State::Undefined)?;
        self.all[id].binding = Binding::Local;
        self.by_name.insert(Rc::clone(&self.all[id].name), id);
        Ok(id)
    }

    pub fn is_defined(&self, name: &str) -> bool {
        self.by_name.get(name).is_some_and(|&id| !matches!(self.all[id].state, State::Undefined))
    }

    /// What a use of `name` stands for. A constant is put in at once, since it may be set again.
    pub fn refer(&mut self, name: &str) -> Result<PostfixStep> {
        let id = self.named(name)?;
        if let State::Constant(value) = self.all[id].state {
            return Ok(PostfixStep::Number(value));
        }
        self.all[id].held = true;
        Ok(PostfixStep::Symbol(id))
    }

    pub fn refer_to_numeric(&mut self, number: u64, forward: bool) -> Result<PostfixStep> {
        let id = match self.numeric.get(&(number, forward)) {
            Some(&id) => id,
            None if forward => self.anonymous(&format!("{number}f"), State::Undefined)?,
            None => {
                return Err(Diagnostic::error(format!(
                    "no label `{number}:` comes before `{number}b`"
                )));
            }
        };
        self.numeric.insert((number, forward), id);
        Ok(PostfixStep::Symbol(id))
    }

    pub fn define_numeric(&mut self, number: u64, state: State) -> Result {
        let id = match self.numeric.remove(&(number, true)) {
            Some(awaited) => awaited,
            None => self.anonymous(&format!("{number}b"), State::Undefined)?,
        };
        self.all[id].state = state;
        self.numeric.insert((number, false), id);
        Ok(())
    }

    /// `again` lets a symbol that is no label take a new value.
    pub fn define(
        &mut self,
        name: &str,
        state: State,
        site: Site,
        again: bool,
    ) -> Result<SymbolId> {
        let mut id = self.named(name)?;
        let old = &self.all[id];
        match (&old.state, &old.site) {
            (State::Label { .. }, Some(first)) => return Err(defined_twice(name, site, first)),
            (_, Some(first)) if !again => return Err(defined_twice(name, site, first)),
            (_, Some(_)) if old.held => {
                let successor = Symbol { held: false, ..old.clone() };
                self.all[id].binding = Binding::Anonymous;
                id = self.anonymous(name, State::Undefined)?;
                self.by_name.insert(Rc::clone(&successor.name), id);
                self.all[id] = successor;
            }
            _ => {}
        }
        self.all[id].state = state;
        self.all[id].site = Some(site);
        Ok(id)
    }

    /// The state of a symbol set to `expression`, reduced as far as can be done now.
    pub fn equate(&mut self, expression: Expression) -> State {
        self.evaluate(&expression).map_or_else(|_| State::Formula(expression.into()), reduced)
    }

    pub fn evaluate(&mut self, expression: &Expression) -> Result<Relocatable, Unknown> {
        expression.constant().map_or_else(|| self.run(expression, 0), |value| Ok(value.into()))
    }

    pub fn constant(&mut self, expression: &Expression) -> Result<i64, Unknown> {
        let Relocatable { base, offset } = self.evaluate(expression)?;
        base.map_or(Ok(offset), |base| Err(Unknown::Needs(base)))
    }

    pub fn value_of(&mut self, id: SymbolId) -> Result<Relocatable, Unknown> {
        self.look_up(id, 0)
    }

    fn look_up(&mut self, id: SymbolId, depth: usize) -> Result<Relocatable, Unknown> {
        match self.all[id].state.clone() {
            State::Undefined | State::Label { .. } => Ok(Relocatable { base: Some(id), offset: 0 }),
            State::Constant(value) => Ok(value.into()),
            State::Formula(_) if depth > NESTING.most => Err(Unknown::Circular(id)),
            State::Formula(expression) => {
                let value = self.run(&expression, depth + 1)?;
                // Keeping the result stops formulas that use each other twice from doubling the work.
                self.all[id].state = reduced(value);
                Ok(value)
            }
        }
    }

    fn run(&mut self, expression: &Expression, depth: usize) -> Result<Relocatable, Unknown> {
        self.work.spend(expression.0.len()).or(Err(Unknown::TooMuchWork))?;
        let mut stack: Vec<Relocatable> = Vec::new();
        let pop = |stack: &mut Vec<Relocatable>| {
            stack.pop().expect("the parser writes whole expressions")
        };
        for &step in &expression.0 {
            let value = match step {
                PostfixStep::Number(value) => value.into(),
                PostfixStep::Symbol(id) => self.look_up(id, depth)?,
                PostfixStep::Unary(operator) => match pop(&mut stack) {
                    Relocatable { base: Some(base), .. } => return Err(Unknown::Needs(base)),
                    Relocatable { offset, .. } => operator.apply(offset).into(),
                },
                PostfixStep::Binary(operator) => {
                    let right = pop(&mut stack);
                    self.combine(pop(&mut stack), operator, right)?
                }
            };
            stack.push(value);
        }
        Ok(pop(&mut stack))
    }

    fn combine(
        &self,
        left: Relocatable,
        operator: Binary,
        right: Relocatable,
    ) -> Result<Relocatable, Unknown> {
        let offset = operator.apply(left.offset, right.offset).ok_or(Unknown::DivisionByZero);
        match (left.base, operator.spelling(), right.base) {
            (None, _, None) => Ok(offset?.into()),
            (base, "+" | "-", None) | (None, "+", base) => {
                Ok(Relocatable { base, offset: offset? })
            }
            (Some(a), "-", Some(b)) => match (&self.all[a].state, &self.all[b].state) {
                (
                    &State::Label { section, offset: end },
                    &State::Label { section: other, offset: start },
                ) if section == other => {
                    Ok(offset?.wrapping_add(i64::from(end) - i64::from(start)).into())
                }
                (State::Undefined, _) => Err(Unknown::Needs(a)),
                _ => Err(Unknown::Needs(b)),
            },
            (Some(base), _, _) | (_, _, Some(base)) => Err(Unknown::Needs(base)),
        }
    }

    /// Says why there is no value. `known` are further names that a misspelling may be near.
    pub fn explain<'a>(
        &'a self,
        unknown: Unknown,
        known: impl Iterator<Item = &'a str>,
    ) -> Diagnostic {
        match unknown {
            Unknown::DivisionByZero => division_by_zero(),
            Unknown::TooMuchWork => SYMBOLIC_TERMS.exceeded(),
            Unknown::Circular(id) => {
                Diagnostic::error(format!("`{}` is defined in terms of itself", self.all[id].name))
                    .note(format!(
                        "or through more than {} symbols that are set later",
                        NESTING.most
                    ))
            }
            Unknown::Needs(id) if matches!(self.all[id].state, State::Undefined) => {
                self.undefined(id, known)
            }
            Unknown::Needs(id) => Diagnostic::error(format!(
                "the address `{}` is not known until linking",
                self.all[id].name
            ))
            .note("only the distance between two labels of one section is a constant"),
        }
    }

    fn undefined<'a>(&'a self, id: SymbolId, known: impl Iterator<Item = &'a str>) -> Diagnostic {
        let Symbol { name, binding, .. } = &self.all[id];
        if *binding == Binding::Anonymous {
            let number = name.trim_end_matches('f');
            return Diagnostic::error(format!("the label `{number}:` has not come after `{name}`"));
        }
        let defined =
            self.all.iter().filter(|symbol| symbol.site.is_some()).map(|symbol| &*symbol.name);
        let error = Diagnostic::error(format!("`{name}` is not defined"))
            .code(Diagnostic::UNDEFINED)
            .suggest(name, known.chain(defined));
        match name.strip_prefix('$') {
            Some(bare) => {
                error.note(format!("it is no register or CSR, and there is no `#define {bare}`"))
            }
            None if name.contains('.')
                || (!error.help.is_empty() && name.contains(char::is_lowercase)) =>
            {
                error
            }
            None => {
                error.help(format!("define it above this line, or give it with `-D {name}=VALUE`"))
            }
        }
    }
}

fn reduced(value: Relocatable) -> State {
    let Some(base) = value.base else { return State::Constant(value.offset) };
    let steps = vec![
        PostfixStep::Symbol(base),
        PostfixStep::Number(value.offset),
        PostfixStep::Binary(Binary::ADD),
    ];
    State::Formula(Expression(steps).into())
}

fn division_by_zero() -> Diagnostic {
    Diagnostic::error("division by zero")
}

fn defined_twice(name: &str, site: Site, first: &Site) -> Diagnostic {
    let is_same_line = site.span == first.span;
    let error =
        Diagnostic::error(format!("`{name}` is defined twice")).at(site, "defined again here");
    match is_same_line {
        true => error.help(
            "this line is assembled more than once: use a numeric label, or add `\\@` to the name",
        ),
        false => error.related(first.clone(), "first defined here"),
    }
}
