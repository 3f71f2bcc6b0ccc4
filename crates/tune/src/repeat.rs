//! Turns a counted loop into a `rpt`.
//!
//! `rpt` keeps only 16 bits of its count. So unless the count is a constant, it makes only passes
//! that are sure to be followed by another, and the old loop stays behind it to make the rest.
//! That is right for any count, and leaves every register as the old loop did.
//!
//! A loop is one block, or one block and another that tests whether to run it again. The second stays
//! where it is, so it makes no difference whether it stands above or below, or what jumps to it.

use ipusim_isa::{Class, Operation, Register, Registers, Transfer};
use ipusim_program::{Binding, Definition, Object};

use crate::{
    code::{Block, Code, Location, target},
    group::{
        Argument::{self, Number},
        Group, Link, Op, Piece, Role, ops_of, rounds_of,
    },
    schedule::schedule,
};

const ZERO: Argument = Argument::Register(Register::MZERO);

pub struct Repeat {
    pub pieces: Vec<Piece>,
    /// In rounds, for each pass that `rpt` makes.
    pub gain: u64,
    /// In rounds, each time that the loop is entered.
    pub cost: u64,
    /// How often the run entered it.
    pub entries: u64,
    /// The passes, if they are a constant. There is then no tail.
    pub passes: Option<u64>,
}

/// What goes before and after the body, and which of the loop's instructions only count.
struct Frame {
    before: Vec<Op>,
    after: Vec<Op>,
    counting: Vec<Op>,
    passes: Option<u64>,
}

/// A pass of a loop, from the start of the block that is to change.
struct Cycle<'a> {
    /// The other block, if there are two.
    header: Option<&'a Block>,
    /// Without the branch, and without a jump to the header.
    groups: Vec<Group>,
    branch: Op,
    /// The branch that would be taken for another pass.
    again: Operation,
    /// How often the run left it.
    exits: u64,
    /// Whether a pass can begin only when the header says so.
    is_guarded: bool,
}

impl<'a> Cycle<'a> {
    fn at(object: &Object, code: &'a Code, at: Location) -> Option<Self> {
        let block = &code.blocks[&at];
        let &[next] = &code.successors(object, at)[..] else {
            let branch = block.last().main.filter(|&op| target(object, op) == Some(at))?;
            return Some(Self {
                header: None,
                groups: without_transfer(block).collect(),
                branch,
                again: branch.operation(),
                exits: block.runs - block.taken,
                is_guarded: false,
            });
        };
        let header = &code.blocks[&next];
        let branch = header.last().main.filter(|op| op.transfer() == Some(Transfer::Branch))?;
        let leads_on =
            block.last().main.and_then(Op::transfer).is_none_or(|it| it == Transfer::Jump);
        let is_straight = [block, header].iter().all(|it| it.piece.role == Role::Straight);
        let (jumps_in, falls_in) = (target(object, branch) == Some(at), (next.0, header.end) == at);
        if next.0 != at.0 || !leads_on || !is_straight || jumps_in == falls_in {
            return None;
        }
        let is_fallen_into = jumps_in && code.before(at).is_some();
        Some(Self {
            header: Some(header),
            groups: without_transfer(block).chain(without_transfer(header)).collect(),
            branch,
            again: if jumps_in { branch.operation() } else { opposite(branch.operation())? },
            exits: if jumps_in { header.runs - header.taken } else { header.taken },
            is_guarded: block.references == usize::from(jumps_in)
                && !is_fallen_into
                && !is_shared(object, at),
        })
    }
}

fn without_transfer(block: &Block) -> impl Iterator<Item = Group> + '_ {
    block.piece.groups.iter().map(|it| Group::of(it.ops().filter(|op| op.transfer().is_none())))
}

fn opposite(branch: Operation) -> Option<Operation> {
    use Operation::{Brneg, Brnz, Brpos, Brz};
    let pairs = [(Brz, Brnz), (Brnz, Brz), (Brneg, Brpos), (Brpos, Brneg)];
    pairs.into_iter().find_map(|(one, other)| (one == branch).then_some(other))
}

/// Whether code that is not in the object may go there.
fn is_shared(object: &Object, (section, offset): Location) -> bool {
    let here = Definition::InSection { section, offset };
    object.symbols.iter().any(|it| it.definition == here && it.binding > Binding::Local)
}

pub fn convert(object: &Object, code: &Code, at: Location) -> Option<Repeat> {
    let (block, cycle) = (&code.blocks[&at], Cycle::at(object, code, at)?);
    let (branch, others) = (cycle.branch, Vec::from_iter(ops_of(&cycle.groups)));
    let Argument::Register(tested) = branch.arguments()[0] else { return None };
    if !tested.is_writable() || others.iter().any(|op| op.operation().class() != Class::Plain) {
        return None;
    }
    let touches = |op: &&Op| (op.footprint().reads | op.footprint().writes).contains(tested);
    let users: Vec<Op> = others.iter().filter(touches).copied().collect();
    let start = initial_value(object, code, at, tested).filter(|_| cycle.header.is_none());
    let counts_down = |step| increment(step) == Some((tested, -1));
    let frame = match (cycle.again, &users[..]) {
        (Operation::Brnzdec, []) => down_to_minus_one(branch, start),
        (Operation::Brnz, &[step]) if counts_down(step) => down_to_zero(branch, step, start),
        (Operation::Brpos, &[step]) if counts_down(step) => while_positive(branch, step, start),
        (Operation::Brnz | Operation::Brz, &[test]) => to_limit(&cycle, test, &others),
        _ => None,
    }?;

    let is_counting = |op: &Op| frame.counting.iter().any(|it| it.offset == op.offset);
    let body = cycle.groups.iter().map(|it| Group::of(it.ops().filter(|op| !is_counting(op))));
    let body = schedule(&body.collect::<Vec<_>>());
    // Whether the assembler could state the size.
    branch.replacement(Operation::Rpt, &[Number(0), Number(body.len() as i64 - 1)])?;
    let mut tail = schedule(&block.piece.groups);
    let last = tail.last_mut()?;
    if cycle.header.is_none() {
        last.main.as_mut()?.link = Link::Tail;
    }
    let testing = cycle.header.map_or(0, |it| rounds_of(&schedule(&it.piece.groups)));
    let gain = (rounds_of(&tail) + testing).checked_sub(rounds_of(&body))?;
    let straight = |ops: &[Op]| Piece {
        role: Role::Straight,
        groups: ops.iter().map(|&op| Group::of([op])).collect(),
    };
    let body = Piece { role: Role::Body, groups: body };
    let mut pieces = vec![straight(&frame.before), body, straight(&frame.after)];
    pieces.extend(frame.passes.is_none().then_some(Piece { role: Role::Tail, groups: tail }));
    let cost = (frame.before.len() + frame.after.len()) as u64;
    Some(Repeat { pieces, gain, cost, entries: cycle.exits.min(block.runs), passes: frame.passes })
}

/// The constant that a register holds whenever the loop is entered.
fn initial_value(object: &Object, code: &Code, at: Location, register: Register) -> Option<i64> {
    let is_private = code.blocks[&at].references == 1 && !is_shared(object, at);
    let before = code.before(at).filter(|_| is_private)?;
    let is_plain =
        before.piece.role == Role::Straight && before.last().main.and_then(Op::transfer).is_none();
    let writer = ops_of(&before.piece.groups)
        .filter(|op| op.footprint().writes.contains(register))
        .last()?;
    (is_plain && writer.operation() == Operation::Setzi && !writer.is_linked())
        .then(|| writer.instruction.operand(1))
}

/// The register and the constant of `add $m0, $m0, 4`.
fn increment(op: Op) -> Option<(Register, i64)> {
    match op.arguments()[..] {
        [Argument::Register(sum), Argument::Register(x), Number(step)] if sum == x => {
            (op.operation() == Operation::Add && !op.is_linked()).then_some((sum, step))
        }
        _ => None,
    }
}

/// The layout fills in the size.
fn repeat(branch: Op, count: Argument) -> Option<Op> {
    branch.replacement(Operation::Rpt, &[count, Number(0)])
}

/// Takes from the counter the passes that `rpt` has made: its low 16 bits.
fn keep_high_half(branch: Op, counter: Argument) -> Option<Op> {
    branch.replacement(Operation::Sort4x16hi, &[counter, ZERO, counter])
}

fn constant(counting: Vec<Op>, passes: i64, last_value: i64) -> Option<Frame> {
    let (branch, counter) = (counting[0], counting[0].arguments()[0]);
    let before = vec![repeat(branch, Number(passes)).filter(|_| passes > 0)?];
    let after = vec![branch.replacement(Operation::Add, &[counter, ZERO, Number(last_value)])?];
    Some(Frame { before, after, counting, passes: Some(passes as u64) })
}

/// `brnzdec $c`, which makes `c + 1` passes.
fn down_to_minus_one(branch: Op, start: Option<i64>) -> Option<Frame> {
    let counter = branch.arguments()[0];
    start.and_then(|start| constant(vec![branch], start + 1, -1)).or_else(|| {
        let (before, after) =
            (vec![repeat(branch, counter)?], vec![keep_high_half(branch, counter)?]);
        Some(Frame { before, after, counting: vec![branch], passes: None })
    })
}

/// `add $c, $c, -1` and `brnz $c`, which make `c` passes.
fn down_to_zero(branch: Op, step: Op, start: Option<i64>) -> Option<Frame> {
    let counter = branch.arguments()[0];
    let add = |amount| branch.replacement(Operation::Add, &[counter, counter, Number(amount)]);
    start.and_then(|start| constant(vec![branch, step], start, 0)).or_else(|| {
        Some(Frame {
            before: vec![add(-1)?, repeat(branch, counter)?],
            after: vec![keep_high_half(branch, counter)?, add(1)?],
            counting: vec![branch, step],
            passes: None,
        })
    })
}

/// `add $c, $c, -1` and `brpos $c`, which make `c + 1` passes unless `c` is negative.
fn while_positive(branch: Op, step: Op, start: Option<i64>) -> Option<Frame> {
    let counter = branch.arguments()[0];
    start.and_then(|start| constant(vec![branch, step], start + 1, -1)).or_else(|| {
        Some(Frame {
            before: vec![to_tail(branch, Operation::Brneg)?, repeat(branch, counter)?],
            after: vec![keep_high_half(branch, counter)?],
            counting: vec![branch, step],
            passes: None,
        })
    })
}

fn to_tail(branch: Op, operation: Operation) -> Option<Op> {
    let new = branch.replacement(operation, &[branch.arguments()[0], Number(0)])?;
    Some(Op { link: Link::Tail, ..new })
}

/// `add $i, $i, step` up or down, and a branch while `i` is short of `n` or is not `n`. If it is so at
/// the start, it still is after each of the first `(distance - 1) / step` passes.
fn to_limit(cycle: &Cycle, test: Op, others: &[Op]) -> Option<Frame> {
    use Operation::{Add, Brnz, Brz, Cmpeq, Cmpne, Cmpslt, Cmpult, Mul, Shr, Sub};
    let (branch, &[flag, x, y]) = (cycle.branch, &test.arguments()[..]) else { return None };
    // Each is a lower and a higher value, of which one moves towards the other.
    let orders = match (test.operation(), cycle.again) {
        _ if test.is_linked() || flag != branch.arguments()[0] || [x, y].contains(&flag) => {
            return None;
        }
        (Cmpult | Cmpslt, Brnz) => &[(x, y)][..],
        (Cmpne, Brnz) | (Cmpeq, Brz) => &[(x, y), (y, x)][..],
        _ => return None,
    };
    let writers = |argument: Argument| {
        let register =
            if let Argument::Register(it) = argument { it.into() } else { Registers::NONE };
        let writes = |op: &&Op| !(op.footprint().writes & register).is_empty();
        others.iter().filter(writes).copied().collect::<Vec<Op>>()
    };
    let (low, high, writer, step) = orders.iter().find_map(|&(low, high)| {
        let (writer, step) = match (&writers(low)[..], &writers(high)[..]) {
            (&[writer], []) => (writer, increment(writer)?.1),
            ([], &[writer]) => (writer, -increment(writer)?.1),
            _ => return None,
        };
        (step > 0).then_some((low, high, writer, step))
    })?;
    let is_in_header = |op: Op| {
        cycle.header.is_some_and(|it| ops_of(&it.piece.groups).any(|it| it.offset == op.offset))
    };
    let mut before = Vec::new();
    if !cycle.is_guarded || !is_in_header(test) || is_in_header(writer) {
        before.extend([Op { is_new: true, ..test }, to_tail(branch, opposite(cycle.again)?)?]);
    }
    before.push(branch.replacement(Sub, &[flag, high, low])?);
    // Another step's reciprocal is rounded down, so the count is never too high, even on overflow.
    let division = match step.count_ones() {
        1 => [(Add, -1), (Shr, step.ilog2().into())],
        _ => [(Mul, (1 << 16) / step), (Shr, 16)],
    };
    for (operation, number) in division.into_iter().filter(|&it| it != (Shr, 0)) {
        before.push(branch.replacement(operation, &[flag, flag, Number(number)])?);
    }
    before.push(repeat(branch, flag)?);
    Some(Frame { before, after: Vec::new(), counting: vec![branch, test], passes: None })
}
