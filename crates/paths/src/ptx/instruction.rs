//! Decoded instructions.

use ipusim_program::Span;

use super::{Type, memory::Space, warp::Exchange};

/// An index into a thread's registers.
pub(super) type Register = usize;

#[derive(Clone, Copy, Debug)]
pub(super) enum ScalarOperand {
    Register(Register),
    Constant(u64),
}

/// The meaning of an instruction that only computes, on the bits of up to four sources.
pub(super) struct Function {
    pub arity: usize,
    pub apply: Box<dyn Fn([u64; 4]) -> u64 + Send + Sync>,
}

impl Function {
    pub fn new(arity: usize, apply: impl Fn([u64; 4]) -> u64 + Send + Sync + 'static) -> Self {
        Self { arity, apply: Box::new(apply) }
    }
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Address {
    pub base: ScalarOperand,
    pub offset: u64,
}

/// Which memory a load or store reaches, and the type of each element.
#[derive(Clone, Copy, Debug)]
pub(super) struct Access {
    pub space: Space,
    pub address: Address,
    pub element: Type,
}

/// An operation for which the lanes in `members` wait for each other.
#[derive(Clone, Copy, Debug)]
pub(super) struct Collective {
    pub exchange: Exchange,
    pub members: ScalarOperand,
    pub sources: [ScalarOperand; 3],
    /// The result, and whether a shuffle's source lane was in range.
    pub results: [Register; 2],
}

pub(super) enum Operation {
    Compute {
        result: Register,
        sources: [ScalarOperand; 4],
        function: Function,
    },
    /// Cuts `whole` bits into equal parts, lowest first.
    Unpack {
        results: Vec<Register>,
        source: ScalarOperand,
        whole: u32,
    },
    Load(Access, Vec<Register>),
    Store(Access, Vec<ScalarOperand>),
    /// To the label of this number.
    Branch(usize),
    Barrier(ScalarOperand),
    Warp(Collective),
    Exit,
}

pub(super) struct Instruction {
    /// A predicate, and the value that it must have.
    pub guard: Option<(Register, bool)>,
    pub operation: Operation,
    pub span: Span,
}

pub(super) struct Kernel {
    pub name: String,
    pub code: Vec<Instruction>,
    /// Where in the code each label is.
    pub labels: Vec<usize>,
    pub registers: usize,
    pub shared_bytes: usize,
    pub local_bytes: usize,
}
