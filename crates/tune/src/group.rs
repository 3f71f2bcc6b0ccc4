//! Instructions and issue groups, free of their addresses.

use ipusim_isa::{Instruction, Operation, Pipeline, Register, Transfer};
use ipusim_profile::dependence::{Footprint, rounds};
use ipusim_program::Relocation;

#[derive(Clone, Copy)]
pub struct Op {
    /// Without the bundle bit.
    pub instruction: Instruction,
    /// Where it stood in its section or, if it is new, where what it replaces stood.
    pub offset: u32,
    pub is_new: bool,
    pub link: Link,
}

/// The address that an instruction waits for.
#[derive(Clone, Copy)]
pub enum Link {
    None,
    Symbol(Relocation),
    /// The start of the [`Role::Tail`] of its own block.
    Tail,
}

/// An operand of a new instruction.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Argument {
    Register(Register),
    Number(i64),
}

impl Op {
    /// A main instruction in place of this one, if some form takes these arguments.
    pub fn replacement(self, operation: Operation, arguments: &[Argument]) -> Option<Self> {
        let value = |argument: &Argument| match *argument {
            Argument::Register(register) => register.index() as i64,
            Argument::Number(number) => number,
        };
        let mut forms = operation.forms().iter().filter(|form| form.pipeline() == Pipeline::Main);
        let form = forms.find(|form| {
            form.operands.iter().zip(arguments).all(|(operand, argument)| {
                let is_register = matches!(argument, Argument::Register(_));
                (operand.kind.register_count() > 0) == is_register
                    && operand.accepts(value(argument))
            })
        })?;
        let instruction = form.encode(&arguments.iter().map(value).collect::<Vec<_>>());
        Some(Self { instruction, offset: self.offset, is_new: true, link: Link::None })
    }

    pub fn operation(self) -> Operation {
        self.instruction.operation()
    }

    pub fn transfer(self) -> Option<Transfer> {
        self.operation().attributes().transfer
    }

    pub fn footprint(self) -> Footprint {
        Footprint::of(self.instruction)
    }

    pub fn is_idle(self) -> bool {
        self.instruction.is_idle()
    }

    pub fn is_linked(self) -> bool {
        !matches!(self.link, Link::None)
    }

    pub fn arguments(self) -> Vec<Argument> {
        let operands = self.instruction.form.operands.iter();
        let argument = |operand: &ipusim_isa::Operand| {
            let value = operand.extract(self.instruction.word);
            operand.kind.first_register(value).map_or(Argument::Number(value), Argument::Register)
        };
        operands.map(argument).collect()
    }
}

/// What issues in one turn. A `nop` or `fnop` that only fills a bundle is left out: the layout adds
/// those where they are needed.
#[derive(Clone, Copy, Default)]
pub struct Group {
    pub main: Option<Op>,
    pub aux: Option<Op>,
    /// Whether the source had it in braces.
    pub was_bundle: bool,
}

impl Group {
    pub fn of(ops: impl IntoIterator<Item = Op>) -> Self {
        let mut group = Self::default();
        for op in ops {
            match op.instruction.form.pipeline() {
                Pipeline::Main => group.main = Some(op),
                Pipeline::Aux => group.aux = Some(op),
            }
        }
        group
    }

    pub fn ops(self) -> impl Iterator<Item = Op> {
        self.main.into_iter().chain(self.aux)
    }

    pub fn is_pair(self) -> bool {
        self.main.is_some() && self.aux.is_some()
    }

    pub fn falls_through(self) -> bool {
        self.main.is_none_or(|op| !op.operation().never_falls_through())
    }
}

pub fn ops_of(groups: &[Group]) -> impl Iterator<Item = Op> + '_ {
    groups.iter().flat_map(|group| group.ops())
}

/// The rounds that a worker takes over them, at worst.
pub fn rounds_of(groups: &[Group]) -> u64 {
    let slowest = |group: &Group| group.ops().map(|op| rounds(op.instruction)).max().unwrap_or(1);
    groups.iter().map(|group| u64::from(slowest(group))).sum()
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Role {
    Straight,
    /// All that the `rpt` before it repeats.
    Body,
    /// Of a body that labels divide, or that a branch enters. It stays as it is.
    BodyPart,
    /// The loop that makes the passes which a new `rpt` leaves.
    Tail,
}

/// Groups that run one after the other.
#[derive(Clone)]
pub struct Piece {
    pub role: Role,
    pub groups: Vec<Group>,
}
