//! Mnemonics and operand forms that have no encoding of their own.

use std::sync::LazyLock;

use foldhash::HashMap;
use ipusim_isa::{OperandKind, Operation, Register};
use ipusim_program::Diagnostic;

use super::explain::{NEEDS_CONSTANT, accepted_forms, unknown_register};
use super::{Argument, Choice, Misfit, Request, Words, Written};
use crate::syntax::Group;

/// The words of `nop` and `fnop`.
pub const NOP: u32 = 0x19e0_0000;
pub const FNOP: u32 = 0x1ad0_0000;

/// Other names for an operation, some of which insist on one kind of immediate.
const NAMES: [(&str, Operation, Option<OperandKind>); 13] = [
    ("adds", Operation::Add, Some(OperandKind::Signed)),
    ("addz", Operation::Add, Some(OperandKind::Unsigned)),
    ("cmpeqs", Operation::Cmpeq, Some(OperandKind::Signed)),
    ("cmpeqz", Operation::Cmpeq, Some(OperandKind::Unsigned)),
    ("maxs", Operation::Max, Some(OperandKind::Signed)),
    ("maxz", Operation::Max, Some(OperandKind::Unsigned)),
    ("mins", Operation::Min, Some(OperandKind::Signed)),
    ("minz", Operation::Min, Some(OperandKind::Unsigned)),
    ("subs", Operation::Sub, Some(OperandKind::Signed)),
    ("subz", Operation::Sub, Some(OperandKind::Unsigned)),
    ("movnz", Operation::Movz, None),
    ("f16v4sisov2amp", Operation::F16v4sisoamp, None),
    ("f16v4sisov2slic", Operation::F16v4sisoslic, None),
];

#[derive(Clone, Copy)]
enum Shape {
    M,
    A,
    Pair,
    Constant,
}

/// Where an operand of the real instruction comes from.
#[derive(Clone, Copy)]
enum Slot {
    Given(usize),
    Negated(usize),
    Low20(usize),
    High12(usize),
    Fixed(Register, usize),
    Number(i64),
}

/// A mnemonic, the shapes of its arguments, and the instruction that it then stands for.
struct Alias(&'static str, &'static [Shape], Operation, &'static [Slot]);

/// A statement becomes every alias that matches it, in order. No more than two ever do.
const ALIASES: &[Alias] = {
    use Operation::*;
    use Shape::*;
    use Slot::*;
    const MZERO: Slot = Fixed(Register::MZERO, 1);
    const AZERO: Slot = Fixed(Register::AZERO, 1);
    const AZEROS: Slot = Fixed(Register::A(14), 2);
    &[
        Alias("nop", &[], Setzi, &[Fixed(Register::M(14), 1), Number(0)]),
        Alias("fnop", &[], Setzi, &[Fixed(Register::A(13), 1), Number(0)]),
        Alias("mov", &[M, M], Or, &[Given(0), Given(1), Number(0)]),
        Alias("mov", &[A, A], Or, &[Given(0), Given(1), Number(0)]),
        Alias("mov", &[Pair, Pair], Or64, &[Given(0), Given(1), AZEROS]),
        Alias("mov", &[M, A], Atom, &[Given(0), Given(1)]),
        Alias("zero", &[M], Or, &[Given(0), MZERO, MZERO]),
        Alias("zero", &[A], Or, &[Given(0), AZERO, AZERO]),
        Alias("zero", &[Pair], Or64, &[Given(0), AZEROS, AZEROS]),
        Alias("ldconst", &[M, Constant], Setzi, &[Given(0), Low20(1)]),
        Alias("ldconst", &[M, Constant], Or, &[Given(0), Given(0), High12(1)]),
        Alias("ldconst", &[A, Constant], Setzi, &[Given(0), Low20(1)]),
        Alias("ldconst", &[A, Constant], Or, &[Given(0), Given(0), High12(1)]),
        Alias("sub", &[M, M, Constant], Add, &[Given(0), Given(1), Negated(2)]),
        Alias("swap16", &[M, M], Roll16, &[Given(0), Given(1), Given(1)]),
        Alias("swap16", &[A, A], Roll16, &[Given(0), Given(1), Given(1)]),
        Alias("get", &[A, Constant], Uget, &[Given(0), Given(1)]),
        Alias("put", &[Constant, A], Uput, &[Given(0), Given(1)]),
        Alias("strap", &[], Put, &[Number(255), MZERO]),
    ]
};

/// All that a mnemonic may stand for.
pub struct Mnemonic {
    /// In lower case.
    pub name: &'static str,
    real: Option<Choice>,
    aliases: Vec<&'static Alias>,
}

impl Mnemonic {
    /// Finds a mnemonic that is written in any case.
    pub fn find(written: &str) -> Option<&'static Self> {
        static ALL: LazyLock<HashMap<&str, Mnemonic>> =
            LazyLock::new(|| mnemonics().map(|name| (name, Mnemonic::new(name))).collect());
        ALL.get(written).or_else(|| ALL.get(written.to_ascii_lowercase().as_str()))
    }

    fn new(name: &'static str) -> Self {
        let renamed = || NAMES.iter().find(|it| it.0 == name).map(|it| (it.1, it.2));
        let real = Operation::from_mnemonic(name).map(|real| (real, None)).or_else(renamed);
        Self {
            name,
            real: real.map(|(operation, immediate)| Choice { operation, immediate }),
            aliases: ALIASES.iter().filter(|alias| alias.0 == name).collect(),
        }
    }

    /// Whether it is a load or a store whose offset register may be left out.
    pub fn is_plain_access(&self) -> bool {
        self.real.is_some_and(|real| real.operation.attributes().plain_access)
    }
}

/// Every mnemonic, real or not. Some come more than once.
pub fn mnemonics() -> impl Iterator<Item = &'static str> {
    let real = Operation::ALL.iter().map(|operation| operation.mnemonic());
    real.chain(NAMES.iter().map(|name| name.0)).chain(ALIASES.iter().map(|alias| alias.0))
}

/// Every way of writing a mnemonic.
pub fn syntaxes(mnemonic: &str) -> Vec<String> {
    let line =
        |operands: Vec<String>| format!("{mnemonic} {}", operands.join(", ")).trim_end().to_owned();
    let Some(found) = Mnemonic::find(mnemonic).filter(|it| it.name == mnemonic) else {
        return Vec::new();
    };
    let forms = found.real.into_iter().flat_map(Choice::forms);
    let mut lines: Vec<String> =
        forms.map(|form| line(form.operands.iter().map(ToString::to_string).collect())).collect();
    lines.extend(found.aliases.iter().map(|alias| {
        let operands = alias.1.iter().zip(["Dst", "X", "Y"]).map(|(shape, name)| match shape {
            Shape::M => format!("$m{name}"),
            Shape::A => format!("$a{name}"),
            Shape::Pair => format!("$a{name}:{name}+1"),
            Shape::Constant => "constant".into(),
        });
        line(operands.collect())
    }));
    lines.dedup();
    lines
}

/// The real instructions that a statement stands for.
pub(super) fn expand<'a>(
    mnemonic: &Mnemonic,
    written: &'a str,
    mut arguments: Vec<Argument<'a>>,
) -> Result<Words<Request<'a>>, Box<Misfit<'a>>> {
    let matching = mnemonic.aliases.iter().filter(|alias| alias.matches(&arguments));
    let mut requests = matching.filter_map(|alias| alias.apply(written, &arguments).transpose());
    if let Some(first) = requests.next() {
        return Ok((first?, requests.next().transpose()?));
    }
    let Some(choice) = mnemonic.real else {
        return Err(no_alias(mnemonic.name, written, &arguments));
    };
    if mnemonic.is_plain_access() && arguments.len() == 3 {
        let value = Written::Registers(Group::of(Register::MZERO, 1));
        arguments.insert(2, Argument { text: written, value });
    }
    Ok((Request { choice, arguments }, None))
}

impl Alias {
    fn matches(&self, arguments: &[Argument]) -> bool {
        let fits = |(shape, argument): (&Shape, &Argument)| match (shape, &argument.value) {
            (Shape::M, Written::Registers(Group { first: Register::M(_), count: 1, .. }))
            | (Shape::A, Written::Registers(Group { first: Register::A(_), count: 1, .. }))
            | (Shape::Pair, Written::Registers(Group { first: Register::A(_), count: 2, .. })) => {
                true
            }
            (Shape::Constant, value) => !matches!(value, Written::Registers(_)),
            _ => false,
        };
        self.1.len() == arguments.len() && self.1.iter().zip(arguments).all(fits)
    }

    /// `None` for the second half of an `ldconst` that does not need it.
    fn apply<'a>(
        &self,
        written: &'a str,
        given: &[Argument<'a>],
    ) -> Result<Option<Request<'a>>, Box<Misfit<'a>>> {
        const WORD: std::ops::RangeInclusive<i64> = -0x8000_0000..=0xffff_ffff;
        let mut arguments = Vec::with_capacity(self.3.len());
        for &slot in self.3 {
            let value = match slot {
                Slot::Given(index) => {
                    arguments.push(given[index].clone());
                    continue;
                }
                Slot::Fixed(first, count) => Written::Registers(Group::of(first, count)),
                Slot::Number(value) => Written::Constant(value),
                Slot::Negated(index) => {
                    Written::Constant(-self.constant(&given[index], -32767..=32767)?)
                }
                Slot::Low20(index) => {
                    Written::Constant(self.constant(&given[index], WORD)? & 0xf_ffff)
                }
                Slot::High12(index) => match self.constant(&given[index], WORD)? & 0xfff0_0000 {
                    0 => return Ok(None),
                    high => Written::Constant(high),
                },
            };
            arguments.push(Argument { text: written, value });
        }
        // `or` has two forms that could hold the 0 of a `mov`.
        let immediate = matches!(self.3, [_, _, Slot::Number(0)]).then_some(OperandKind::Unsigned);
        Ok(Some(Request { choice: Choice { operation: self.2, immediate }, arguments }))
    }

    fn constant<'a>(
        &self,
        argument: &Argument<'a>,
        range: std::ops::RangeInclusive<i64>,
    ) -> Result<i64, Box<Misfit<'a>>> {
        if let Written::Symbolic { now: Err(unknown), .. } = argument.value {
            return Err(unknown_register(std::slice::from_ref(argument))
                .unwrap_or_else(|| Misfit::unknown(argument.text, unknown, NEEDS_CONSTANT)));
        }
        argument.value.constant().filter(|value| range.contains(value)).ok_or_else(|| {
            let message =
                format!("`{}` takes a constant from {} to {}", self.0, range.start(), range.end());
            Misfit::new(argument.text, Diagnostic::error(message))
        })
    }
}

fn no_alias<'a>(mnemonic: &str, written: &'a str, arguments: &[Argument<'a>]) -> Box<Misfit<'a>> {
    unknown_register(arguments).unwrap_or_else(|| {
        let error =
            accepted_forms(mnemonic, Diagnostic::error(format!("wrong operands for `{mnemonic}`")));
        let error = match (mnemonic, arguments.last().map(|last| &last.value)) {
            ("mov", Some(Written::Constant(_))) => {
                error.help("`setzi` or `ldconst` loads a constant")
            }
            ("mov", Some(Written::Symbolic { .. })) => error.help("`setzi` loads an address"),
            ("mov", Some(Written::Registers(Group { first: Register::M(_), count: 1, .. }))) => {
                error.note("a main register reaches an aux register only through memory")
            }
            _ => error,
        };
        Misfit::new(written, error)
    })
}
