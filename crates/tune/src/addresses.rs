//! Finds code that computes with addresses of code, and so depends on how it is laid out.
//!
//! A label's address may be copied, stored, loaded and jumped to, since it moves with the label.
//! Anything else that is done with one, and any jump to the result of arithmetic, may count bytes.

use std::collections::{BTreeMap, BTreeSet};

use ipusim_isa::{OperandKind, Operation, Register, Transfer, csr, memory};
use ipusim_program::{Definition, Object};

use crate::{
    code::{Code, Location, destination, has_target, relocations},
    group::{Argument, Link, Op, ops_of},
};

bitflags::bitflags! {
    /// What a main register may hold. With none, it is as a load, a call or the entry left it.
    #[derive(Clone, Copy, Default, PartialEq, Eq)]
    struct Holds: u8 {
        const LABEL = 1;
        const RESULT = 2;
        /// A number that is an address in the memory for code.
        const FIXED_ADDRESS = 4;
    }
}

type Registers = [Holds; 16];

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Dependence {
    /// On the distances within sections.
    Relative,
    /// On where all the code is.
    Absolute,
}

pub fn pin_if_computed(object: &Object, code: &mut Code) {
    let mut entries: BTreeMap<Location, Registers> = BTreeMap::new();
    let mut pending: BTreeSet<Location> = code.blocks.keys().copied().collect();
    let mut found = BTreeSet::new();
    while let Some(at) = pending.pop_first() {
        let mut registers = entries.get(&at).copied().unwrap_or_default();
        for op in ops_of(&code.blocks[&at].piece.groups) {
            found.extend(dependence(object, op, &registers).map(|it| (it, (at.0, op.offset))));
            registers = after(object, op, registers);
        }
        for next in code.successors(object, at) {
            let known = entries.entry(next).or_default();
            let joined = std::array::from_fn(|index| known[index] | registers[index]);
            pending.extend((std::mem::replace(known, joined) != joined).then_some(next));
        }
    }
    for &(dependence, at) in &found {
        code.pin(
            at,
            match dependence {
                Dependence::Relative => "computes with an address of code",
                Dependence::Absolute => "jumps to a fixed address",
            },
        );
    }
    let exposed = match found.last() {
        None => return,
        Some((Dependence::Relative, _)) => exposed(object, code),
        Some((Dependence::Absolute, _)) => code.blocks.keys().copied().collect(),
    };
    exposed.into_iter().for_each(|at| code.pin(at, "may be reached by a computed address"));
}

/// The places whose addresses can get into a register.
fn exposed(object: &Object, code: &Code) -> Vec<Location> {
    let (mut branches, mut places) = (BTreeSet::new(), Vec::new());
    for (&(section, _), block) in &code.blocks {
        if let Some(op) = block.last().main.filter(|op| has_target(op.instruction)) {
            branches.insert((section, op.offset));
            places.extend((op.transfer() == Some(Transfer::Call)).then_some((section, op.offset)));
        }
    }
    let others = relocations(object).filter(|(index, it)| !branches.contains(&(*index, it.offset)));
    others.filter_map(|(_, it)| destination(object, it)).chain(places).collect()
}

fn held(registers: &Registers, argument: Argument) -> Holds {
    match argument {
        Argument::Register(Register::M(number)) => registers[usize::from(number)],
        _ => Holds::empty(),
    }
}

/// The operand that a `mov` copies, in any of its spellings.
fn copied(op: Op) -> Option<Argument> {
    const ZEROS: [Argument; 2] = [Argument::Number(0), Argument::Register(Register::MZERO)];
    match op.arguments()[..] {
        _ if op.is_linked() || !matches!(op.operation(), Operation::Or | Operation::Add) => None,
        [_, x, zero] | [_, zero, x] if ZEROS.contains(&zero) => Some(x),
        _ => None,
    }
}

fn names_code(object: &Object, op: Op) -> bool {
    matches!(op.link, Link::Symbol(it) if destination(object, &it).is_some())
}

fn is_fixed(object: &Object, op: Op) -> bool {
    let Link::Symbol(relocation) = op.link else { return true };
    matches!(object.symbols[relocation.symbol].definition, Definition::Absolute(_))
}

fn dependence(object: &Object, op: Op, registers: &Registers) -> Option<Dependence> {
    let (operation, arguments) = (op.operation(), op.arguments());
    let first = held(registers, arguments[0]);
    let operands = op.instruction.form.operands;
    let uses_label = |skipped: usize| {
        let mut sources =
            operands.iter().zip(&arguments).skip(skipped).filter(|it| it.0.role.reads());
        sources.any(|(operand, &it)| {
            let second = match (operand.kind, it) {
                (OperandKind::MPair, Argument::Register(it)) => registers[it.index() + 1],
                _ => Holds::empty(),
            };
            (held(registers, it) | second).contains(Holds::LABEL)
        })
    };
    let is_relative = match operation {
        _ if has_target(op.instruction) => {
            return is_fixed(object, op).then_some(Dependence::Absolute);
        }
        Operation::Br | Operation::Run | Operation::Runall => {
            if first.contains(Holds::FIXED_ADDRESS) {
                return Some(Dependence::Absolute);
            }
            first.contains(Holds::RESULT)
        }
        Operation::Setzi | Operation::Movz => false,
        _ if op.instruction.csr() == Some(csr::PC) || names_code(object, op) => true,
        _ if copied(op).is_some() || operation.is_exit() => false,
        _ => uses_label(usize::from(operation.attributes().stores)),
    };
    is_relative.then_some(Dependence::Relative)
}

fn after(object: &Object, op: Op, mut registers: Registers) -> Registers {
    let arguments = op.arguments();
    let sources = op.footprint().reads.iter().map(|it| held(&registers, Argument::Register(it)));
    let inherited = sources.fold(Holds::RESULT, |all, it| all | (it & Holds::FIXED_ADDRESS));
    let result = match (op.operation(), copied(op)) {
        (_, Some(source)) => held(&registers, source),
        (Operation::Movz, _) => held(&registers, arguments[0]) | held(&registers, arguments[2]),
        (Operation::Setzi, _) if names_code(object, op) => Holds::LABEL,
        (Operation::Setzi, _) => {
            let is_address =
                op.is_linked() || memory::is_executable(op.instruction.operand(1) as u32);
            if is_address && is_fixed(object, op) { Holds::FIXED_ADDRESS } else { Holds::empty() }
        }
        (Operation::Call, _) => Holds::empty(),
        (operation, _) if operation.attributes().loads > 0 => Holds::empty(),
        _ => inherited,
    };
    for written in op.footprint().writes.iter().filter(|it| matches!(it, Register::M(_))) {
        let is_result = arguments[0] == Argument::Register(written);
        registers[written.index()] = if is_result { result } else { Holds::RESULT };
    }
    registers
}
