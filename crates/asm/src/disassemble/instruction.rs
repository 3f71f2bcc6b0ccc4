//! One instruction as text that assembles to the same word.

use ipusim_isa::csr::Csr;
use ipusim_isa::{Arch, BUNDLE_BIT, Instruction, Mode, OperandKind, Operation};
use ipusim_program::RelocationKind;

use crate::encode::{FNOP, NOP, relocation_for};

/// The operand that a relocation of this kind fills, if it is still empty.
pub fn waiting_operand(instruction: Instruction, kind: RelocationKind) -> Option<usize> {
    let mut positions = 0..instruction.form.operands.len();
    positions.find(|&at| {
        relocation_for(instruction.form, at) == Some(kind) && instruction.operand(at) == 0
    })
}

/// `symbolic` replaces the operand at a position. Gives `None` for the few words with no spelling:
/// a misaligned register group, a later architecture's form, or `and` with the low form of 0.
pub fn spell(
    instruction: Instruction,
    arch: Arch,
    mode: Mode,
    symbolic: Option<&(usize, String)>,
) -> Option<String> {
    let (form, operation) = (instruction.form, instruction.operation());
    let is_valid =
        form.operands.iter().all(|operand| operand.accepts(operand.extract(instruction.word)));
    if !is_valid || form.since > arch {
        return None;
    }
    let mut operands: Vec<String> = (0..form.operands.len())
        .map(|position| match symbolic {
            Some((waiting, text)) if *waiting == position => text.clone(),
            _ => operand(instruction, position, arch, mode),
        })
        .collect();
    let mnemonic = match (instruction.word & !BUNDLE_BIT, preferred_kind(instruction)) {
        (NOP, _) if symbolic.is_none() => return Some("nop".into()),
        (FNOP, _) if symbolic.is_none() => return Some("fnop".into()),
        (_, None) => operation.to_string(),
        (_, Some(OperandKind::Signed)) => format!("{operation}z"),
        _ if operation == Operation::Or => operands.pop().map(|_| "mov".into())?,
        _ => return None,
    };
    Some(format!("{mnemonic:11} {}", operands.join(", ")))
}

/// The kind of immediate that the assembler would choose for the instruction's unsigned one.
fn preferred_kind(instruction: Instruction) -> Option<OperandKind> {
    let form = instruction.form;
    let position =
        form.operands.iter().position(|operand| operand.kind == OperandKind::Unsigned)?;
    let rivals = form.operation.forms().iter().filter(|rival| rival.pipeline() == form.pipeline());
    let mut rivals = rivals.filter_map(|rival| rival.operands.get(position));
    let preferred = rivals.find(|rival| {
        matches!(rival.kind, OperandKind::Signed | OperandKind::High)
            && rival.accepts(instruction.operand(position))
    });
    preferred.map(|operand| operand.kind)
}

fn operand(instruction: Instruction, position: usize, arch: Arch, mode: Mode) -> String {
    let value = instruction.operand(position);
    let named = match instruction.form.operands[position].kind {
        // The assembler reads a constant target as a number of words.
        OperandKind::Target => return format!("{:#x} / 4", value * 4),
        OperandKind::Csr => instruction.csr().and_then(|index| Csr::by_index(arch, mode, index)),
        _ => None,
    };
    named.map_or_else(
        || instruction.operand_text(position),
        |register| format!("${}", register.name),
    )
}
