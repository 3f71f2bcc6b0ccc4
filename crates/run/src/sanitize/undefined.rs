//! Puts the use of an undefined value into words, with where the value came from.

use ipusim_check::{Execution, Layout, Origin, OriginKind, Use};

use super::explain::{CALLEE_SAVED, Draft, after_stride, locate, who};

const CLEAR: &str = "clear them first, by writing `1 << CSR_W_FP_CLR__ZAACC__SHIFT` to `$FP_CLR`";

const ONCE_ON: &str =
    "leftovers can trap here once traps are on, even if the result is thrown away";
const STATE_TRAPS: &str = "if this code never runs with traps on, say so: `FP_ICTL = 0` in `[csr]`";

/// Bad state is blamed on the instruction that first read it, and anything else on its use.
pub(super) fn explain(layout: &Layout, at: Execution, used: Use, origin: Origin) -> Draft {
    let Origin { kind, first_read: place } = origin;
    let (message, label) = describe(layout, used);
    let at_use = || match used {
        Use::Trap => Draft::new(&message, at, label)
            .note("whether it traps depends on leftovers, even if the result is thrown away"),
        Use::LatentTrap => Draft::new(&message, at, label).note(ONCE_ON).help(STATE_TRAPS),
        _ => Draft::new(&message, at, label),
    };
    let at_origin = |problem: &str, first: &str| {
        let draft = Draft::new(problem, place, first);
        match used {
            Use::Scale if at == place => draft,
            Use::Trap if at == place => {
                draft.note("traps are on, so it matters even if the result is thrown away")
            }
            Use::LatentTrap if at == place => draft.note(ONCE_ON).help(STATE_TRAPS),
            Use::LatentTrap => draft.related(at, &message).note(ONCE_ON).help(STATE_TRAPS),
            _ => draft.related(at, &message),
        }
    };
    let name = |region| &layout.region(region).name;
    match kind {
        OriginKind::Register(register) => at_use().note(format!(
            "it comes from `{register}` of {}, which nothing has set",
            who(place.context)
        )),
        OriginKind::Unwritten { region } => at_use().related(
            place,
            format!("it was loaded here, from bytes of {} that nothing has written", name(region)),
        ),
        OriginKind::Outside { region, after } => {
            let side = if after { "past the end" } else { "before the start" };
            at_use().related(place, format!("it was loaded here, from {side} of {}", name(region)))
        }
        OriginKind::Received { tile, pc } => at_use().sent_by(tile, pc),
        OriginKind::Weight => {
            at_use().related(place, "it comes from a weight register that nothing has loaded")
        }
        OriginKind::Stride(stride) => {
            let problem = format!("load outside {}", name(stride.region));
            after_stride(at_origin(&problem, "loads here"), stride)
        }
        OriginKind::Accumulator => {
            at_origin("accumulators are read before anything has set them", "reads them here")
                .note("they hold whatever the previous vertex left")
                .help(CLEAR)
        }
        OriginKind::EarlierLaunch => at_origin(
            "what an earlier launch left in the accumulators overflows",
            "reads them here",
        )
        .help(CLEAR),
        OriginKind::Clobbered { exit } => {
            at_origin("a function returns with its caller's `$m9` changed", "last writes it here")
                .related(exit, "the function returns here")
                .note(CALLEE_SAVED)
        }
        OriginKind::Tas => {
            at_origin("`$TAS` is read before this launch has set it", "reads it here")
                .note("`$TAS` is undefined each time a worker starts")
        }
    }
}

/// A message, and a label that is to follow the name of the context.
fn describe(layout: &Layout, used: Use) -> (String, &'static str) {
    let depends =
        |what: &str, register| format!("{what} depends on an undefined value in `{register}`");
    match used {
        Use::Branch(register) => (depends("a branch", register), "branches on it"),
        Use::Address(register) => (depends("an address", register), "accesses memory through it"),
        Use::WeightAddress => {
            ("the address in `$CCCSLOAD` is undefined".into(), "loads weights through it")
        }
        Use::Count(register) => (depends("a loop count", register), "counts with it"),
        Use::ExitStatus(register) => (depends("the exit status", register), "exits with it"),
        Use::ControlRegister(register) => {
            (depends("a control register", register), "writes it here")
        }
        Use::Scale => ("the scale in `$TAS` is undefined".into(), "scales by it"),
        Use::Trap => {
            ("a floating-point operand is undefined while traps are on".into(), "computes on it")
        }
        Use::LatentTrap => ("a floating-point operand is undefined".into(), "computes on it"),
        Use::Output(address) => {
            (format!("an undefined value is left at {}", locate(layout, address)), "stores it here")
        }
    }
}
