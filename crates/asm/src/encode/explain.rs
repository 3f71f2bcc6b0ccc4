//! Says why no form fits: which argument is at fault, what belongs there, and what is accepted.

use ipusim_isa::{Form, Operand, OperandKind, Operation};
use ipusim_program::Diagnostic;

use super::fit::{Mismatch, fit_one};
use super::{Argument, Request, Rules, Written, pseudo};
use crate::symbols::Unknown;

/// An error that has still to be placed at `part` of its statement.
pub struct Misfit<'a> {
    pub part: &'a str,
    pub label: String,
    pub error: Diagnostic,
    /// If set, this is the real cause, and `error` adds only its notes and help.
    pub unknown: Option<Unknown>,
}

impl<'a> Misfit<'a> {
    pub(super) fn new(part: &'a str, error: Diagnostic) -> Box<Self> {
        Box::new(Self { part, label: String::new(), error, unknown: None })
    }

    pub(super) fn unknown(part: &'a str, unknown: Unknown, note: &str) -> Box<Self> {
        Box::new(Self {
            unknown: Some(unknown),
            ..*Self::new(part, Diagnostic::error("").note(note))
        })
    }
}

pub const NEEDS_CONSTANT: &str = "this operand must be a constant that is known at this line";

/// A `$` name that is no register, which explains any mismatch better than the forms can.
pub fn unknown_register<'a>(arguments: &[Argument<'a>]) -> Option<Box<Misfit<'a>>> {
    arguments.iter().find_map(|argument| match argument.value {
        Written::Symbolic { now: Err(unknown), .. } if argument.text.starts_with('$') => {
            Some(Box::new(Misfit {
                unknown: Some(unknown),
                ..*Misfit::new(argument.text, Diagnostic::error(""))
            }))
        }
        _ => None,
    })
}

pub fn accepted_forms(mnemonic: &str, error: Diagnostic) -> Diagnostic {
    error.note(format!("`{mnemonic}` takes:\n  {}", pseudo::syntaxes(mnemonic).join("\n  ")))
}

pub(super) fn no_form<'a>(
    mnemonic: &str,
    written: &'a str,
    request: &Request<'a>,
    rules: Rules,
) -> Box<Misfit<'a>> {
    let arguments = &request.arguments;
    if let Some(misfit) = unknown_register(arguments) {
        return misfit;
    }
    let misses: Vec<Miss> =
        request.choice.forms().filter_map(|form| Miss::of(form, arguments, rules)).collect();
    let Some(nearest) = misses.iter().min_by_key(|miss| miss.distance) else {
        return wrong_count(mnemonic, written, request);
    };
    let argument = &arguments[nearest.position];
    let rivals = misses
        .iter()
        .filter(|miss| (miss.distance, miss.position) == (nearest.distance, nearest.position));
    let mut wanted: Vec<String> = rivals.map(|miss| describe(miss.operand)).collect();
    wanted.dedup();
    let message = match nearest.mismatch {
        Mismatch::NotConstant(unknown) => {
            return Misfit::unknown(argument.text, unknown, NEEDS_CONSTANT);
        }
        // Names in capitals are build parameters rather than labels.
        Mismatch::Shape(unknown) if !argument.text.contains(char::is_lowercase) => {
            return Misfit::unknown(argument.text, unknown, NEEDS_CONSTANT);
        }
        Mismatch::Shape(unknown) => {
            let note = "an operand that waits for a symbol must be `symbol`, `symbol + constant` or \
                        `symbol - symbol`; name anything longer with `.set` first";
            return Misfit::unknown(argument.text, unknown, note);
        }
        Mismatch::Range(value) if value.unsigned_abs() > 0xffff => {
            format!("`{mnemonic}` cannot take {value} ({value:#x}) here")
        }
        Mismatch::Range(value) => format!("`{mnemonic}` cannot take {value} here"),
        Mismatch::Misaligned => {
            let count = nearest.operand.kind.register_count();
            format!("a group of {count} registers must start at a multiple of {count}")
        }
        Mismatch::Update => match nearest.operand.role.suffix() {
            "" => format!("`{mnemonic}` does not update this register"),
            suffix => format!("`{mnemonic}` updates this register, so it needs `{suffix}`"),
        },
        Mismatch::OperandKind => format!("wrong kind of operand for `{mnemonic}`"),
    };
    let mut error = accepted_forms(mnemonic, Diagnostic::error(message));
    error.help.extend(advice(request.choice.operation, nearest).map(String::from));
    Box::new(Misfit {
        label: format!("expected {}", wanted.join(", or ")),
        ..*Misfit::new(argument.text, error)
    })
}

/// The first argument that does not fit a form.
struct Miss {
    position: usize,
    operand: &'static Operand,
    mismatch: Mismatch,
    distance: usize,
}

impl Miss {
    fn of(form: &'static Form, arguments: &[Argument], rules: Rules) -> Option<Self> {
        if form.operands.len() != arguments.len() {
            return None;
        }
        let misses = arguments.iter().enumerate().filter_map(|(position, argument)| {
            let mismatch = fit_one(form, position, &argument.value, rules).err()?;
            let operand = &form.operands[position];
            let both_registers = operand.kind.register_count() > 0
                && matches!(argument.value, Written::Registers(_));
            let distance = match mismatch {
                Mismatch::OperandKind if both_registers => 3,
                Mismatch::OperandKind => 4,
                _ => 1,
            };
            Some(Self { position, operand, mismatch, distance })
        });
        misses.reduce(|first, next| Self { distance: first.distance + next.distance, ..first })
    }
}

fn wrong_count<'a>(mnemonic: &str, written: &'a str, request: &Request<'a>) -> Box<Misfit<'a>> {
    let wanted = request.choice.forms().map(|form| form.operands.len()).max().unwrap_or(0);
    let (part, message) = match request.arguments.get(wanted) {
        Some(surplus) => (surplus.text, format!("too many operands for `{mnemonic}`")),
        None => (written, format!("too few operands for `{mnemonic}`")),
    };
    Misfit::new(part, accepted_forms(mnemonic, Diagnostic::error(message)))
}

fn describe(operand: &Operand) -> String {
    let example = |what, registers| {
        format!(
            "{what}, as in `{registers}{}{}`",
            operand.kind.broadcast_suffix(),
            operand.role.suffix()
        )
    };
    match operand.kind {
        OperandKind::M => example("a main register", "$m2"),
        OperandKind::MPair => example("a pair of main registers", "$m2:3"),
        OperandKind::A => example("an aux register", "$a2"),
        OperandKind::APair => example("a pair of aux registers", "$a2:3"),
        OperandKind::AQuad => example("four aux registers", "$a4:7"),
        OperandKind::ALow | OperandKind::AHigh | OperandKind::AWord => {
            example("a broadcast", "$a2")
        }
        OperandKind::High => "32 bits of which the low 20 are zero".into(),
        OperandKind::Target => {
            format!("a label, or a word address up to {:#x}", operand.range().end())
        }
        OperandKind::Csr => "a CSR's name, or a number up to 255".into(),
        OperandKind::Unsigned | OperandKind::Signed => {
            format!("{} to {}", operand.range().start(), operand.range().end())
        }
    }
}

fn advice(operation: Operation, miss: &Miss) -> Option<&'static str> {
    let has_register_form = |form: &Form| {
        form.operands.get(miss.position).is_some_and(|it| it.kind.register_count() > 0)
    };
    match (operation, miss.mismatch) {
        (Operation::Setzi, Mismatch::Range(_)) => Some("`ldconst` loads any 32-bit constant"),
        (Operation::St32, Mismatch::OperandKind) if miss.position == 0 => {
            Some("`stm32 $mX, $mBase, $mOffset` stores a main register at a register offset")
        }
        (_, Mismatch::Range(_)) if operation.forms().iter().any(has_register_form) => {
            Some("load the constant into a register with `ldconst`, and use that")
        }
        _ => None,
    }
}
