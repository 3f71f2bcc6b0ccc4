//! Whether arguments fit a form's operands.

use ipusim_isa::{Form, Instruction, OperandKind, Operation, Register};
use ipusim_program::RelocationKind;

use super::{Argument, Encoded, Rules, Written};
use crate::symbols::{Expression, PostfixStep, Unknown};
use crate::syntax::{Broadcast, Group, UPDATES};

/// Why an argument does not fit an operand, from the nearest miss to the farthest.
#[derive(Clone, Copy)]
pub enum Mismatch {
    Range(i64),
    Update,
    Misaligned,
    NotConstant(Unknown),
    /// The operand can wait for a symbol, but not for this expression.
    Shape(Unknown),
    OperandKind,
}

pub enum Fit {
    Value(i64),
    Later(RelocationKind),
}

/// The relocation that fills an operand, for the few operands that may be symbolic.
pub fn relocation_for(form: &Form, position: usize) -> Option<RelocationKind> {
    match (form.operation, position, form.operands[position].kind) {
        (Operation::Run, 2, _) => Some(RelocationKind::Run),
        (Operation::Setzi, 1, _) => Some(RelocationKind::Abs20),
        (Operation::Cmpult, 2, OperandKind::Unsigned) => Some(RelocationKind::Abs16),
        (Operation::Rpt, 1, _) => Some(RelocationKind::Abs8),
        (_, _, OperandKind::Target) => Some(RelocationKind::Abs19S2),
        _ => None,
    }
}

pub fn fit<'a>(
    form: &'static Form,
    arguments: &[Argument<'a>],
    rules: Rules,
) -> Option<Encoded<'a>> {
    if form.operands.len() != arguments.len() {
        return None;
    }
    let instruction = Instruction { form, word: form.value };
    let mut encoded = Encoded { instruction, waiting: None, mistaken: None };
    // The forms of an operation differ most in their last operand, so a misfit shows there first.
    for (position, (operand, argument)) in form.operands.iter().zip(arguments).enumerate().rev() {
        match fit_one(form, position, &argument.value, rules).ok()? {
            Fit::Value(value) => {
                encoded.instruction.word = operand.insert(encoded.instruction.word, value)
            }
            Fit::Later(kind) => {
                _ = encoded.waiting.get_or_insert_with(|| Box::new((kind, argument.clone())))
            }
        }
        if let (OperandKind::M, Written::Registers(Group { first: Register::A(..15), .. })) =
            (operand.kind, &argument.value)
        {
            encoded.mistaken.get_or_insert(argument.text);
        }
    }
    Some(encoded)
}

#[inline(always)]
pub fn fit_one(
    form: &Form,
    position: usize,
    written: &Written,
    rules: Rules,
) -> Result<Fit, Mismatch> {
    let operand = &form.operands[position];
    let value = match written {
        Written::Registers(group) => {
            return fit_registers(form, position, group, rules).map(Fit::Value);
        }
        _ if operand.kind.register_count() > 0 => return Err(Mismatch::OperandKind),
        Written::Constant(value) => *value,
        Written::Symbolic { expression, now } => match relocation_for(form, position) {
            Some(kind) if can_wait(expression, kind) => return Ok(Fit::Later(kind)),
            Some(_) => now.map_err(Mismatch::Shape)?,
            None => now.map_err(Mismatch::NotConstant)?,
        },
    };
    let unchecked = rules.any_operands && operand.kind == OperandKind::Target;
    if unchecked || operand.accepts(value) {
        Ok(Fit::Value(value))
    } else {
        Err(Mismatch::Range(value))
    }
}

/// The shapes that the real assembler lets wait: a symbol, a symbol and one constant, or symbols
/// alone. The size of a `rpt` may be anything.
fn can_wait(expression: &Expression, kind: RelocationKind) -> bool {
    let steps = expression.steps();
    kind == RelocationKind::Abs8
        || matches!(steps, [PostfixStep::Symbol(_), PostfixStep::Number(_), PostfixStep::Binary(_)])
        || steps.iter().all(|step| matches!(step, PostfixStep::Symbol(_) | PostfixStep::Binary(_)))
}

#[inline(always)]
fn fit_registers(
    form: &Form,
    position: usize,
    group: &Group,
    rules: Rules,
) -> Result<i64, Mismatch> {
    let operand = &form.operands[position];
    let (Register::M(number) | Register::A(number)) = group.first;
    let wants_main = matches!(operand.kind, OperandKind::M | OperandKind::MPair);
    // The real assembler takes only the number of an address register, and PopLibs relies on that.
    let any_file = || {
        position > 0
            && (form.operation.attributes().plain_access || form.operation == Operation::Stm32)
    };
    let broadcast = match operand.kind {
        OperandKind::ALow | OperandKind::AWord => Some(Broadcast::Low),
        OperandKind::AHigh => Some(Broadcast::High),
        _ => None,
    };
    // The count is a power of two.
    let excess = usize::from(number) & (group.count - 1);
    if (group.count, group.broadcast) != (operand.kind.register_count(), broadcast)
        || (wants_main != matches!(group.first, Register::M(_)) && !any_file())
    {
        Err(Mismatch::OperandKind)
    } else if excess > 0 && !rules.any_operands {
        Err(Mismatch::Misaligned)
    } else if group.update != UPDATES.contains(&operand.role).then_some(operand.role) {
        Err(Mismatch::Update)
    } else {
        Ok(i64::from(number) - excess as i64)
    }
}
