//! From a mnemonic and its arguments to instruction words.

mod explain;
mod fit;
mod pseudo;

use ipusim_isa::{Arch, Form, Instruction, Mode, OperandKind, Operation};
use ipusim_program::{Diagnostic, RelocationKind};

pub use self::explain::Misfit;
pub use self::fit::relocation_for;
pub use self::pseudo::{FNOP, Mnemonic, NOP, mnemonics, syntaxes};
use crate::symbols::{Expression, Unknown};
use crate::syntax::Group;
use crate::{Result, sdk};

/// An operand as written.
#[derive(Clone)]
pub struct Argument<'a> {
    pub text: &'a str,
    pub value: Written,
}

#[derive(Clone)]
pub enum Written {
    Registers(Group),
    Constant(i64),
    /// It holds labels or undefined names. `now` is its value as far as the lines above can tell.
    Symbolic {
        expression: Expression,
        now: Result<i64, Unknown>,
    },
}

impl Written {
    fn constant(&self) -> Option<i64> {
        match *self {
            Self::Constant(value) | Self::Symbolic { now: Ok(value), .. } => Some(value),
            _ => None,
        }
    }
}

/// What the architecture and the directives so far allow.
#[derive(Clone, Copy)]
pub struct Rules {
    pub arch: Arch,
    pub mode: Mode,
    /// Whether a directive has set the mode.
    pub mode_is_stated: bool,
    pub any_mode: bool,
    pub any_operands: bool,
}

impl Rules {
    /// The error for something that only code for the other mode may use.
    pub fn wrong_mode(self, message: String, only: Mode) -> Diagnostic {
        let error = Diagnostic::error(message).help(format!("write `.{only}` above {only} code"));
        match self.mode_is_stated {
            true => error,
            false => error.help(format!(
                "for a source from before that directive, give `-D {}`",
                sdk::INFER_CONTEXT
            )),
        }
    }

    /// The error for something that came with a later architecture.
    pub fn lacks(self, name: &str, since: Arch) -> Diagnostic {
        Diagnostic::error(format!("`{name}` needs {since}, but the architecture is {}", self.arch))
            .help(format!("use `--arch {since}`"))
    }
}

pub struct Encoded<'a> {
    pub instruction: Instruction,
    /// The field that waits for a symbol, and the argument that fills it.
    pub waiting: Option<Box<(RelocationKind, Argument<'a>)>>,
    /// An aux register that stands where only a main register's number can be encoded.
    pub mistaken: Option<&'a str>,
}

/// The one or two instructions of a statement.
pub type Words<T> = (T, Option<T>);

/// A real instruction that a statement asks for.
struct Request<'a> {
    choice: Choice,
    arguments: Vec<Argument<'a>>,
}

/// The forms that an instruction may take.
#[derive(Clone, Copy)]
struct Choice {
    operation: Operation,
    /// The kind of immediate that the mnemonic insists on.
    immediate: Option<OperandKind>,
}

impl Choice {
    fn forms(self) -> impl Iterator<Item = &'static Form> {
        let has = |form: &Form, kind| form.operands.iter().any(|operand| operand.kind == kind);
        self.operation
            .forms()
            .iter()
            .filter(move |form| self.immediate.is_none_or(|kind| has(form, kind)))
    }
}

/// `written` is the mnemonic's text in the statement.
pub fn encode<'a>(
    mnemonic: &Mnemonic,
    written: &'a str,
    arguments: Vec<Argument<'a>>,
    rules: Rules,
) -> Result<Words<Encoded<'a>>, Box<Misfit<'a>>> {
    let (first, second) = pseudo::expand(mnemonic, written, arguments)?;
    let choose = |request| choose(mnemonic.name, written, request, rules);
    Ok((choose(&first)?, second.as_ref().map(choose).transpose()?))
}

fn choose<'a>(
    mnemonic: &str,
    written: &'a str,
    request: &Request<'a>,
    rules: Rules,
) -> Result<Encoded<'a>, Box<Misfit<'a>>> {
    // Where a value fits two forms, the real assembler takes the signed or the high one.
    let is_preferred = |form: &Form| {
        form.operands
            .iter()
            .any(|each| matches!(each.kind, OperandKind::Signed | OperandKind::High))
    };
    let encoded = request
        .choice
        .forms()
        .filter_map(|form| fit::fit(form, &request.arguments, rules))
        .max_by_key(|encoded| is_preferred(encoded.instruction.form))
        .ok_or_else(|| explain::no_form(mnemonic, written, request, rules))?;
    let form = encoded.instruction.form;
    let error = match form.mode {
        _ if form.since > rules.arch => rules.lacks(mnemonic, form.since),
        Some(only) if only != rules.mode && !rules.any_mode => {
            let is_shared = request.choice.forms().any(|other| other.runs_in(rules.mode));
            let what = if is_shared { "with aux registers " } else { "" };
            let message =
                format!("`{mnemonic}` {what}is for {only} code, and this is {} code", rules.mode);
            rules.wrong_mode(message, only)
        }
        _ => return Ok(encoded),
    };
    Err(Misfit::new(written, error))
}
