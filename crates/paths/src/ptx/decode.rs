//! Matches an opcode and its operands to an operation. `None` means that the form is not known.

use super::{
    Type, TypeClass, float,
    instruction::{Access, Address, Collective, Function, Operation, Register, ScalarOperand},
    integer,
    memory::Space,
    opcode::Opcode,
    symbols::SINK,
    warp::Exchange,
};

pub(super) enum Operand {
    Scalar(ScalarOperand),
    /// `a|b`
    Pair(ScalarOperand, ScalarOperand),
    /// `{a, b}`
    Vector(Vec<ScalarOperand>),
    /// `[a + 4]`
    Address(Address),
}

const ZERO: ScalarOperand = ScalarOperand::Constant(0);

pub(super) fn operation(word: &str, operands: &[Operand]) -> Option<Operation> {
    use Operand::{Address, Scalar, Vector};
    let opcode = &mut Opcode::new(word);
    let operation = match (opcode.name, operands) {
        ("ret" | "exit", []) => Operation::Exit,
        ("ld", [results, Address(address)]) => {
            let results = registers(results.elements()?)?;
            Operation::Load(access(opcode, *address, results.len())?, results)
        }
        ("st", [Address(address), values]) => {
            let values = values.elements()?;
            let access = access(opcode, *address, values.len())?;
            (access.space != Space::Parameter).then(|| Operation::Store(access, values.into()))?
        }
        ("mov", [Vector(parts), Scalar(source)]) => {
            let whole = packed(opcode, parts.len())?.bits;
            Operation::Unpack { results: registers(parts)?, source: *source, whole }
        }
        ("mov", [Scalar(result), Vector(parts)]) => {
            compute(*result, parts, pack(packed(opcode, parts.len())?, parts.len()))?
        }
        ("bar" | "barrier", [Scalar(value)]) => barrier(opcode, *value)?,
        ("shfl" | "vote", [results, rest @ ..]) => collective(opcode, results, &scalars(rest)?)?,
        (_, [Scalar(result), rest @ ..]) => compute(*result, &scalars(rest)?, function(opcode)?)?,
        _ => return None,
    };
    opcode.is_spent().then_some(operation)
}

fn function(opcode: &mut Opcode) -> Option<Function> {
    let of = opcode.last_type()?;
    match opcode.name {
        "mov" => Some(Function::new(1, |[a, ..]| a)),
        "selp" => Some(Function::new(3, |[a, b, choice, _]| if choice & 1 == 1 { a } else { b })),
        "cvta" if of.bits == 64 => {
            let (to_space, window) = (opcode.take("to"), space(opcode)?.window()?);
            let step = if to_space { window.wrapping_neg() } else { window };
            Some(Function::new(1, move |[address, ..]| address.wrapping_add(step)))
        }
        "cvt" => match opcode.last_type()? {
            to if to.is_number() && of.is_number() => Some(integer::convert(opcode, to, of)),
            to => float::convert(opcode, to, of),
        },
        _ if of.is_float() => float::function(opcode, of),
        _ => integer::function(opcode, of),
    }
}

fn compute(
    result: ScalarOperand,
    given: &[ScalarOperand],
    function: Function,
) -> Option<Operation> {
    let (result, sources) = (register(result)?, padded(given)?);
    (given.len() == function.arity).then_some(Operation::Compute { result, sources, function })
}

/// The type of a `mov` between a whole and its parts.
fn packed(opcode: &mut Opcode, parts: usize) -> Option<Type> {
    let fits = |whole: &Type| matches!(parts, 2 | 4) && whole.bytes() >= parts;
    opcode.last_type().filter(|whole| whole.kind == TypeClass::Bits).filter(fits)
}

fn pack(whole: Type, parts: usize) -> Function {
    let part = Type { bits: whole.bits / parts as u32, ..whole };
    Function::new(parts, move |sources| {
        sources[..parts].iter().rfold(0, |bits, &source| bits << part.bits | part.cut(source))
    })
}

fn space(opcode: &mut Opcode) -> Option<Space> {
    opcode.choose(&[
        ("global", Space::Global),
        ("const", Space::Global),
        ("shared", Space::Shared),
        ("local", Space::Local),
        ("param", Space::Parameter),
    ])
}

fn access(opcode: &mut Opcode, address: Address, elements: usize) -> Option<Access> {
    let element = opcode.last_type().filter(|it| it.bits >= 8)?;
    // There are no caches here for these to steer.
    for hint in ["volatile", "nc", "ca", "cg", "cs", "lu", "cv", "wb", "wt"] {
        opcode.take(hint);
    }
    let space = space(opcode).unwrap_or(Space::Global);
    let declared = opcode.choose(&[("v2", 2), ("v4", 4)]).unwrap_or(1);
    (declared == elements).then_some(Access { space, address, element })
}

fn barrier(opcode: &mut Opcode, operand: ScalarOperand) -> Option<Operation> {
    opcode.take("sync").then_some(())?;
    opcode.take("aligned");
    Some(if opcode.take("warp") {
        let (sources, results) = ([ZERO; 3], [SINK; 2]);
        Operation::Warp(Collective { exchange: Exchange::Wait, members: operand, sources, results })
    } else {
        Operation::Barrier(operand)
    })
}

fn collective(
    opcode: &mut Opcode,
    results: &Operand,
    operands: &[ScalarOperand],
) -> Option<Operation> {
    use Exchange::{All, Any, Ballot, Butterfly, Down, Index, Up};
    opcode.take("sync").then_some(())?;
    let (&members, sources) = operands.split_last()?;
    let exchange = match (opcode.name, opcode.last_type()?.bits, sources.len()) {
        ("shfl", 32, 3) => {
            opcode.choose(&[("up", Up), ("down", Down), ("bfly", Butterfly), ("idx", Index)])
        }
        ("vote", 32, 1) => opcode.choose(&[("ballot", Ballot)]),
        ("vote", 1, 1) => opcode.choose(&[("all", All), ("any", Any)]),
        _ => None,
    }?;
    let results = match *results {
        Operand::Scalar(result) => [register(result)?, SINK],
        Operand::Pair(result, in_range) => [register(result)?, register(in_range)?],
        _ => return None,
    };
    Some(Operation::Warp(Collective { exchange, members, sources: padded(sources)?, results }))
}

fn padded<const N: usize>(values: &[ScalarOperand]) -> Option<[ScalarOperand; N]> {
    let mut all = [ZERO; N];
    all.get_mut(..values.len())?.copy_from_slice(values);
    Some(all)
}

/// A register that may be written.
fn register(value: ScalarOperand) -> Option<Register> {
    match value {
        ScalarOperand::Register(register @ SINK..) => Some(register),
        _ => None,
    }
}

fn registers(values: &[ScalarOperand]) -> Option<Vec<Register>> {
    values.iter().copied().map(register).collect()
}

fn scalars(operands: &[Operand]) -> Option<Vec<ScalarOperand>> {
    let scalar = |operand: &Operand| match operand {
        Operand::Scalar(value) => Some(*value),
        _ => None,
    };
    operands.iter().map(scalar).collect()
}

impl Operand {
    fn elements(&self) -> Option<&[ScalarOperand]> {
        match self {
            Self::Scalar(value) => Some(std::slice::from_ref(value)),
            Self::Vector(values) => Some(values),
            Self::Pair(..) | Self::Address(_) => None,
        }
    }
}
