//! The routines that the host carries out, at the `trap` in their stubs.

use ipusim_check::FindingKind;
use ipusim_isa::Register;
use ipusim_program::Diagnostic;
use ipusim_tile::{Cause, Context, Fault, Tile};

use super::{
    arithmetic::{FUNCTIONS, Function},
    printf::{self, BadAddress, string},
};
use crate::{
    Finding, RunState,
    load::Loaded,
    printable,
    report::finding::{Mention, finding},
};

const PRINTERS: [&str; 3] = ["printf", "puts", "putchar"];
/// Those that end the run. The SDK's name for a failed `assert` is not public, so these are the
/// names in common C libraries.
pub const ENDINGS: [&str; 7] = [
    "_stackoverflow",
    "abort",
    "__cxa_pure_virtual",
    "__assert_fail",
    "__assert_func",
    "__assert_rtn",
    "__assert",
];

/// Assembly for every routine here.
pub fn stubs() -> String {
    let endings = ENDINGS.map(|name| format!("ROUTINE {name}; trap 0\n"));
    let printers = PRINTERS.map(|name| format!("ROUTINE {name}; trap 0; br $lr\n"));
    let functions = FUNCTIONS.iter().map(|(name, function)| stub(name, function));
    endings.into_iter().chain(printers).chain(functions).collect()
}

/// The host's result would look defined to the sanitizers whatever the arguments were. So the stub
/// makes a zero out of the arguments, and mixes that into the result.
fn stub(name: &str, Function { takes, gives, .. }: &Function) -> String {
    let is_aux = |register: &Register| matches!(register, Register::A(_));
    let (aux, main): (Vec<Register>, Vec<Register>) = takes.iter().copied().partition(is_aux);
    let mut code = vec![format!("ROUTINE {name}")];
    if is_aux(&gives[0]) {
        // Nothing moves from a main register to an aux one, so these must be defined already.
        code.extend(main.iter().map(|it| format!("brz {it}, 1f; 1:")));
        code.push("zero $a3".into());
        code.extend(aux.iter().map(|it| format!("or $a3, $a3, {it}")));
        code.push("mov $a4, $a3; andc $a3, $a3, $a4; trap 0; or $a0, $a0, $a3".into());
    } else {
        code.push("zero $m4".into());
        code.extend(main.iter().map(|it| format!("xor $m4, $m4, {it}")));
        code.extend(aux.iter().map(|it| format!("atom $m5, {it}; xor $m4, $m4, $m5")));
        code.push("mov $m5, $m4; xor $m4, $m4, $m5; trap 0".into());
        code.extend(gives.iter().map(|it| format!("xor {it}, {it}, $m4")));
    }
    code.join("\n") + "\nbr $lr\n"
}

fn routine_at<'a>(loaded: &'a Loaded, fault: &Fault) -> Option<&'a str> {
    let segment = loaded.linked().segment_at(fault.pc);
    segment.filter(|_| matches!(fault.cause, Cause::Trap(_)))?.stand_in()
}

/// What one of the [`PRINTERS`] prints, and what it returns.
fn print(
    routine: &str,
    tile: &Tile,
    context: Context,
) -> Option<Result<(Vec<u8>, u32), BadAddress>> {
    let first = tile.register(context, Register::M(0));
    let counted = |text: Vec<u8>| {
        let count = text.len() as u32;
        (text, count)
    };
    Some(match routine {
        "printf" => printf::format(tile, tile.register(context, Register::STACK)).map(counted),
        "puts" => string(tile, first, usize::MAX).map(|text| counted([text, b"\n"].concat())),
        "putchar" => Ok((vec![first as u8], first & 0xff)),
        _ => return None,
    })
}

impl RunState {
    /// Carries out the routine whose `trap` this is, and says whether the run can go on.
    pub(crate) fn serve(&mut self, loaded: &Loaded, fault: &Fault) -> bool {
        let (Some(routine), context) = (routine_at(loaded, fault), fault.context) else {
            return false;
        };
        let results = if let Some(function) = FUNCTIONS.get(routine) {
            function.call(|register| self.tile.register(context, register))
        } else if let Some(Ok((text, result))) = print(routine, &self.tile, context) {
            self.calls.watch.output.add(context, &text);
            vec![(Register::M(0), result)]
        } else {
            return false;
        };
        for (register, value) in results {
            self.tile.set_register(context, register, value);
            self.sanitizer.iter_mut().for_each(|it| it.register_set(&self.tile, context, register));
        }
        self.tile.set_pc(context, fault.pc + 4);
        true
    }
}

impl Loaded {
    /// The finding for a routine that has ended the run.
    pub(crate) fn explain_ending(&self, tile: &Tile, fault: &Fault) -> Option<Finding> {
        let (routine, context) = (routine_at(self, fault)?, fault.context);
        let argument = |number| tile.register(context, Register::M(number));
        let text = |number| {
            let bytes = string(tile, argument(number), usize::MAX).unwrap_or(b"?");
            printable(&String::from_utf8_lossy(bytes))
        };
        let assertion = |test, file, line| {
            let error = Diagnostic::error(format!("the assertion `{}` failed", text(test)));
            (FindingKind::Trap, error.note(format!("it is at {}:{}", text(file), argument(line))))
        };
        let (kind, diagnostic) = match (routine, print(routine, tile, context)) {
            (_, Some(Err(BadAddress(address)))) => {
                let message =
                    format!("`{routine}` reads {address:#x}, which is outside tile memory");
                (FindingKind::InvalidAddress, Diagnostic::error(message))
            }
            ("_stackoverflow", _) => (FindingKind::StackOverflow, self.failed_check(context)),
            ("__assert_fail" | "__assert", _) => assertion(0, 1, 2),
            ("__assert_func", _) => assertion(3, 0, 1),
            ("__assert_rtn", _) => assertion(3, 1, 2),
            _ => (FindingKind::Trap, Diagnostic::error(format!("`{routine}` was called"))),
        };
        let label = format!("{context} stops at cycle {}", tile.cycle());
        Some(finding(
            self.linked(),
            kind,
            diagnostic,
            &Mention { context, pc: fault.pc, label },
            &[],
        ))
    }

    fn failed_check(&self, context: Context) -> Diagnostic {
        let (bytes, key) = (self.map.stack(context).len(), context.mode());
        Diagnostic::error(format!("this function's frame does not fit the {bytes} bytes of the stack"))
            .note("the compiler's own check failed; recursion and `alloca` take more than `.stack_sizes` says")
            .help(format!("give the case a larger `stack = {{ {key} = BYTES }}`"))
    }
}
