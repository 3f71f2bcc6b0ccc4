//! What names mean at one spot in the program.

use ipusim_isa::{Mode, Register, csr::Csr};
use ipusim_program::{Defines, Expansion, ExpansionKind, SectionKind, Segment, Symbol};
use ipusim_run::{DType, Loaded};
use ipusim_tile::Context;

use super::{BoundExpression, Expression, Scalar, Term, parse};
use crate::{
    TypedPlace,
    error::{Error, Result, quote, refuse},
    expectation::expectations,
    frame::levels,
    place::lanes,
};

/// How many `#define`s may lead to one another.
const LONGEST_CHAIN: usize = 32;

/// The registers that are neither in a file nor control registers.
const SPECIAL: [&str; 4] = ["AACC", "CWEI", "cycle", "worker"];

#[derive(Clone, Copy)]
pub(crate) struct Scope<'a> {
    pub loaded: &'a Loaded,
    pub context: Context,
    pub pc: u32,
    /// The macro level, whose arguments come first.
    pub level: usize,
    /// The number of the case's call, from 0.
    pub step: usize,
}

impl<'a> Scope<'a> {
    pub fn bind(self, text: &str) -> Result<BoundExpression> {
        let mut terms = Vec::new();
        self.bind_into(Expression::parse(text)?.0, &mut terms, 0)?;
        Ok(BoundExpression(terms))
    }

    /// Every name that can be used here.
    pub fn names(self) -> Vec<String> {
        let (program, mode) = (self.loaded.linked(), self.context.mode());
        let numbered = (0..32).map(|index| Register::from_index(index).to_string());
        let defines = program.defines_at(self.pc);
        let aliases = defines.iter().flat_map(Defines::registers).map(|(name, _)| name);
        let others = (Register::ALIASES.iter().map(|(name, _)| *name))
            .chain(Csr::all_in(program.arch(), mode).map(|csr| csr.name))
            .chain(SPECIAL)
            .chain(aliases);
        let mut names: Vec<_> = numbered
            .chain(others.map(|name| format!("${name}")))
            .chain(self.data_names().cloned())
            .chain(self.macros().flat_map(|it| &*it.arguments).map(|(name, _)| name.clone()))
            .collect();
        names.sort();
        names.dedup();
        names
    }

    /// The names that [`data`](Self::data) may know.
    pub fn data_names(self) -> impl Iterator<Item = &'a String> {
        (self.loaded.map.buffers.iter().map(|it| &it.name))
            .chain(self.loaded.expectations().map(|(it, _)| &it.name))
            .chain(self.loaded.linked().symbols().iter().map(|it| &it.name))
    }

    /// A buffer, an expectation's part of one, or a symbol.
    pub fn data(self, name: &str) -> Option<TypedPlace> {
        if let Some(buffer) = self.loaded.map.buffer(name) {
            let data = &buffer.data;
            return Some(TypedPlace::memory(buffer.range.start, data.dtype(), data.shape()));
        }
        match expectations(self.loaded, self.step).find(|it| it.expectation.name == name) {
            Some(expected) => Some(expected.place()),
            None => self.own_symbol(name).and_then(|symbol| self.data_symbol(symbol)),
        }
    }

    /// The build of the code here, or else of the step.
    pub fn build(self) -> Option<usize> {
        let mut addresses = [self.pc, self.loaded.calls[self.step].entry].into_iter();
        addresses.find_map(|it| self.loaded.linked().segment_at(it)).map(Segment::build)
    }

    /// Each step's build may define the name, and then this one's counts.
    fn own_symbol(self, name: &str) -> Option<&'a Symbol> {
        let (program, build) = (self.loaded.linked(), self.build());
        let named = program.symbols().iter().rev().filter(|it| it.name == name);
        named.max_by_key(|it| (Some(program.segments()[it.segment].build()) == build, it.binding))
    }

    /// The macro at this level, the macros around it, and then those within it.
    fn macros(self) -> impl Iterator<Item = &'a Expansion> {
        let mut sites = levels(self.loaded.linked(), self.pc);
        let outer = sites.len().min(self.level.saturating_add(1));
        sites[..outer].reverse();
        sites.into_iter().flat_map(|it| it.expansions())
    }

    /// The `#define` whose body this level is in.
    fn own_define(self) -> Option<&'a Expansion> {
        let sites = levels(self.loaded.linked(), self.pc);
        let site = sites.into_iter().take(self.level.saturating_add(1)).next_back()?;
        site.expansions().next().filter(|it| it.kind == ExpansionKind::Define)
    }

    /// Symbols have no types, so the widest element that fits will do, up to a word.
    fn data_symbol(self, symbol: &Symbol) -> Option<TypedPlace> {
        let program = self.loaded.linked();
        let segment = &program.segments()[symbol.segment];
        if segment.kind() == SectionKind::Code {
            return None;
        }
        let next = program.symbols().iter().map(|it| it.address).find(|&it| it > symbol.address);
        let end = next.unwrap_or(u32::MAX).min(segment.range().end);
        let size = if symbol.size > 0 { symbol.size } else { end.saturating_sub(symbol.address) };
        let size = size.clamp(1, ipusim_isa::memory::BYTES) as usize;
        let typed =
            |dtype| Some(TypedPlace::memory(symbol.address, dtype, &lanes(size, dtype).ok()?));
        [DType::U32, DType::U16, DType::U8].into_iter().find_map(typed)
    }

    fn bind_into(self, terms: Vec<Term>, bound: &mut Vec<Term>, depth: usize) -> Result<()> {
        for term in terms {
            match term {
                Term::Name(name) => self.bind_name(&name, bound, depth)?,
                other => bound.push(other),
            }
        }
        Ok(())
    }

    fn bind_name(self, name: &str, bound: &mut Vec<Term>, depth: usize) -> Result<()> {
        if depth > LONGEST_CHAIN || bound.len() > parse::MOST_TERMS {
            refuse!("the `#define`s behind {} expand too far", quote(name));
        }
        let bare = name.strip_prefix('$').unwrap_or(name);
        let parameter = bare.strip_prefix('\\');
        let known = if bare == name { self.symbol(name) } else { self.register(bare)? };
        // As in the source, `\x` and a `#define`'s own `x` hide a buffer `x`. Only a `\x` can be left
        // in an argument's text.
        let argument = match parameter {
            Some(name) => {
                argument(self.macros().filter(|it| it.kind == ExpansionKind::Macro), name)
            }
            None if depth > 0 => None,
            None if known.is_some() => argument(self.own_define(), bare),
            None => argument(self.macros(), bare),
        };
        if let Some(text) = argument {
            let within = |error| Error::new(format!("{} is {}: {error}", quote(name), quote(text)));
            let terms = parse::parse(&text.replace(' ', "")).map_err(within)?;
            return self.bind_into(terms, bound, depth + 1);
        } else if parameter.is_some() {
            refuse!("no macro here has the parameter {}", quote(bare));
        }
        if let Some(term) = known {
            bound.push(term);
        } else if let Some(body) = self.define(bare) {
            let within = |error| Error::new(format!("in `#define {bare}`: {error}"));
            self.bind_into(parse::parse(&body).map_err(within)?, bound, depth + 1)?;
        } else if let Some(term) = self.register(bare)?.or_else(|| self.control_register(bare)) {
            bound.push(term);
        } else {
            return Err(self.unknown(name, bare));
        }
        Ok(())
    }

    fn unknown(self, name: &str, bare: &str) -> Error {
        let (arch, upper) = (self.loaded.linked().arch(), bare.to_ascii_uppercase());
        let mut modes = [Mode::Supervisor, Mode::Worker].into_iter();
        match modes.find(|&mode| Csr::by_name(arch, mode, &upper).is_some()) {
            Some(mode) => Error::new(format!("only a {mode} has `${upper}`")),
            None if name == bare => Error::unknown("name", name, self.names()),
            None => Error::unknown("register", name, self.names()),
        }
    }

    fn symbol(self, name: &str) -> Option<Term> {
        let label = || self.own_symbol(name).map(|it| Scalar::Integer(it.address.into()));
        let float =
            || ["inf", "nan"].contains(&name).then(|| name.parse().ok())?.map(Scalar::Float);
        self.data(name).map(Term::Place).or_else(|| label().or_else(float).map(Term::Number))
    }

    /// The definition that holds here, or else the last one of that name anywhere.
    fn define(self, name: &str) -> Option<String> {
        let program = self.loaded.linked();
        let here = program.defines_at(self.pc);
        let held = here.iter().flat_map(Defines::iter).find(|(it, _)| *it == name);
        let body = held.map(|(_, body)| body.to_owned()).or_else(|| {
            let mut segments = Vec::from_iter(program.segments());
            segments.sort_by_key(|it| Some(it.build()) != self.build());
            let mut units = segments.into_iter().filter_map(|it| program.defines_at(it.address()));
            units.find_map(|unit| {
                Some(unit.history.iter().rfind(|it| &*it.name == name)?.body.clone())
            })
        })?;
        Some(body.replace(": ", ":").replace(" :", ":"))
    }

    /// A register of either file, or a group of them.
    fn register(self, name: &str) -> Result<Option<Term>> {
        let Some((first, count)) = register_group(name) else { return Ok(None) };
        if matches!(first, Register::A(_)) && self.context == Context::SUPERVISOR {
            refuse!("the supervisor has no `${name}`; select a worker first, as in `worker 0`");
        }
        Ok(Some(Term::Place(TypedPlace::registers(self.context, first, count))))
    }

    /// These yield to the source's own names, and may be in either case.
    fn control_register(self, name: &str) -> Option<Term> {
        let (name, context) = (name.to_ascii_uppercase(), self.context);
        let weight = || {
            let (unit, number) = name.strip_prefix("CWEI_")?.split_once('_')?;
            TypedPlace::weights().index(unit.parse().ok()?).ok()?.index(number.parse().ok()?).ok()
        };
        let csr = || Csr::by_name(self.loaded.linked().arch(), context.mode(), &name);
        Some(match name.as_str() {
            "CYCLE" => Term::Cycle,
            "WORKER" => Term::Worker,
            "CWEI" => Term::Place(TypedPlace::weights()),
            "AACC" if context != Context::SUPERVISOR => {
                Term::Place(TypedPlace::accumulators(context))
            }
            _ => Term::Place(csr().map(|csr| TypedPlace::csr(context, csr)).or_else(weight)?),
        })
    }
}

fn argument<'a>(macros: impl IntoIterator<Item = &'a Expansion>, name: &str) -> Option<&'a str> {
    macros.into_iter().flat_map(|it| &*it.arguments).find(|it| it.0 == name).map(|it| &*it.1)
}

/// The first register and the number of registers in `m4`, `sp`, `a0:3` or `azeros`.
pub(crate) fn register_group(name: &str) -> Option<(Register, usize)> {
    let name = if name == "azeros" { "a14:15" } else { name };
    let Some((first, last)) = name.split_once(':') else {
        return Register::from_name(name).map(|register| (register, 1));
    };
    let (first, last) = (Register::from_name(first)?, last.parse::<usize>().ok()?);
    (first.index() % 16..16).contains(&last).then(|| (first, last + 1 - first.index() % 16))
}
