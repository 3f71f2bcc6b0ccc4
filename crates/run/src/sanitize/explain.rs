//! Puts an issue into words.

use ipusim_check::{
    Execution, FindingKind, Issue, Layout, LoopCount, Mistake, Region, StrideOverflow,
};
use ipusim_isa::Register;
use ipusim_program::{Diagnostic, Severity};
use ipusim_tile::{Context, Direction};

use super::{layout::stack_claims, undefined};
use crate::{
    Finding, Location,
    load::Loaded,
    report::finding::{Mention, finding},
};

/// A finding in the making.
pub(super) struct Draft {
    diagnostic: Diagnostic,
    at: Mention,
    related: Vec<Mention>,
    /// A place in another tile's program, which only the chip can put a line to.
    sender: Option<Location>,
}

fn labelled(place: Execution, label: impl Into<String>) -> Mention {
    Mention { context: place.context, pc: place.pc, label: label.into() }
}

impl Draft {
    /// The label is to follow the name of the context.
    pub fn new(message: impl Into<String>, at: Execution, label: &str) -> Self {
        let at = labelled(at, format!("{} {label}", who(at.context)));
        Self { diagnostic: Diagnostic::error(message), at, related: Vec::new(), sender: None }
    }

    /// With the severity of a hazard if it `is_hazard`.
    pub fn finish(mut self, loaded: &Loaded, kind: FindingKind, is_hazard: bool) -> Finding {
        if is_hazard {
            self.diagnostic.severity = Severity::Warning;
        }
        let mut finding = finding(loaded.linked(), kind, self.diagnostic, &self.at, &self.related);
        finding.related.extend(self.sender);
        finding
    }

    pub fn sent_by(self, tile: u16, pc: u32) -> Self {
        let context = Context::SUPERVISOR.to_string();
        let sender =
            Some(Location { context, file: None, line: None, pc, tile: Some(tile.into()) });
        Self {
            sender,
            ..self.note(format!("it came from tile {tile}, where it was undefined already"))
        }
    }

    pub fn related(mut self, place: Execution, label: impl Into<String>) -> Self {
        self.related.push(labelled(place, label));
        self
    }

    pub fn note(self, note: impl Into<String>) -> Self {
        Self { diagnostic: self.diagnostic.note(note), ..self }
    }

    pub fn help(self, help: impl Into<String>) -> Self {
        Self { diagnostic: self.diagnostic.help(help), ..self }
    }
}

pub(super) fn explain(loaded: &Loaded, layout: &Layout, issue: &Issue) -> Finding {
    let (at, kind) = (issue.at, issue.kind(layout));
    let draft = match issue.mistake {
        Mistake::StrayStore { address, bytes, region, .. } if kind == FindingKind::TailClobber => {
            tail_clobber(at, address, bytes, layout.region(region))
        }
        Mistake::StrayStore { address, region, loop_count, .. } => {
            let draft = outside(at, Direction::Store, address, layout.region(region));
            let neighbour = layout.region(layout.nearest(address));
            let draft = match neighbour.range.contains(&address) {
                true => draft.note(format!("it lands in {}", locate(layout, address))),
                false => draft,
            };
            loop_count.into_iter().fold(draft, in_endless_loop)
        }
        Mistake::ReadOnlyStore { address } => {
            let message = format!("store to {}, which is read-only", locate(layout, address));
            Draft::new(message, at, &format!("stores at {address:#x}"))
        }
        Mistake::Overread { region, past } => overread(at, layout, layout.region(region), past),
        Mistake::OverBudget { budget, used } => over_budget(loaded, at, budget, used),
        Mistake::DeepFrame { region, used } => {
            let Region { name, range, .. } = layout.region(region);
            let message =
                format!("{} of stack are used, but {name} has {}", bytes(used), range.len());
            Draft::new(message, at, "moves `$sp` that deep here")
                .help("use less, or give the case a larger `stack`")
        }
        Mistake::FallThrough => fall_through(loaded, layout, at),
        Mistake::UnsyncedReturn { launch, running } => unsynced_return(at, launch, running),
        Mistake::Unwritten { address, bytes } => unwritten(at, &locate(layout, address), bytes),
        Mistake::Overrun { direction, address, region } => {
            outside(at, direction, address, layout.region(region))
        }
        Mistake::StrideOverflow { direction, address, stride } => {
            let draft = outside(at, direction, address, layout.region(stride.region));
            after_stride(draft, stride)
        }
        Mistake::WriteRace { address, other, disjoint } => {
            write_race(at, other, &locate(layout, address), disjoint)
        }
        Mistake::ReadRace { address, direction, other } => {
            read_race(at, direction, other, &locate(layout, address))
        }
        Mistake::WeightRace { user } => weight_race(at, user),
        Mistake::UnsyncedRunall { launch } => unsynced_runall(at, launch),
        Mistake::Undefined { used, origin } => undefined::explain(layout, at, used, origin),
        Mistake::Clobbered { register, moved_by, exit, is_entry } => {
            clobbered(at, register, moved_by, exit, is_entry)
        }
        Mistake::RepeatCount(count) => repeat_count(count),
        Mistake::Runaway(count) => runaway(count),
        Mistake::Unseeded => unseeded(at),
    };
    draft.finish(loaded, kind, issue.is_hazard())
}

pub(super) fn who(context: Context) -> String {
    match context {
        Context::SUPERVISOR => "the supervisor".into(),
        worker => worker.to_string(),
    }
}

fn bytes(count: u32) -> String {
    format!("{count} byte{}", if count == 1 { "" } else { "s" })
}

/// An address as an offset in the nearest region.
pub(super) fn locate(layout: &Layout, address: u32) -> String {
    let Region { name, range, .. } = layout.region(layout.nearest(address));
    match i64::from(address) - i64::from(range.start) {
        0 => name.clone(),
        offset @ 1.. => format!("{name} + {offset}"),
        offset => format!("{name} - {}", -offset),
    }
}

fn verb(direction: Direction) -> &'static str {
    match direction {
        Direction::Load => "loads",
        Direction::Store => "stores",
    }
}

fn outside(at: Execution, direction: Direction, address: u32, region: &Region) -> Draft {
    let Region { name, range, .. } = region;
    let side = match address.wrapping_sub(range.end) as i32 {
        0 => "just past the end".into(),
        past @ 1.. => format!("{} past the end", bytes(past as u32)),
        _ => format!("{} before the start", bytes(range.start.wrapping_sub(address))),
    };
    Draft::new(
        format!("{direction} {side} of {name}"),
        at,
        &format!("{} at {address:#x}", verb(direction)),
    )
    .note(format!("{name} has {}, at {:#x}", bytes(range.len() as u32), range.start))
}

fn tail_clobber(at: Execution, address: u32, count: u32, region: &Region) -> Draft {
    let Region { name, range, .. } = region;
    let side = if address < range.start { "before" } else { "after" };
    let message = format!("store overwrites the {} {side} {name}", bytes(count));
    Draft::new(message, at, &format!("stores the whole word at {:#x}", address & !3))
        .note(format!(
            "{name} has {}, and memory is written a word at a time",
            bytes(range.len() as u32)
        ))
        .help("load the word first, and put back the bytes that lie outside")
}

pub(super) fn after_stride(draft: Draft, stride: StrideOverflow) -> Draft {
    let StrideOverflow { at, read, meant, .. } = stride;
    draft
        .related(at, format!("this moved the address by {read} elements"))
        .note(format!("a `pace` stride is a signed 10-bit field, in which {meant} reads as {read}"))
        .help("a stride beyond -512 to 511 needs a `step` instruction")
}

/// The other side of a race, which can be a launch that only happened to get the same worker.
fn rival(at: Execution, other: Execution) -> String {
    let launch = if at.context == other.context { "another launch on " } else { "" };
    format!("{launch}{}", who(other.context))
}

fn write_race(at: Execution, other: Execution, word: &str, disjoint: bool) -> Draft {
    let (first, second) = (rival(at, other), who(at.context));
    let both = match at.context == other.context {
        true => format!("two launches that happen to share {second}"),
        false => format!("{first} and {second}"),
    };
    let what = if disjoint { "different bytes of the word at" } else { "to" };
    let draft = Draft::new(format!("{both} both store {what} {word}"), at, "stores here")
        .related(other, format!("{first} stores here"));
    if disjoint {
        draft
            .note("each store puts back the rest of the word, which can undo the other")
            .help("divide the data between contexts in whole 32-bit words")
    } else {
        draft.note("no launch or sync orders the two, so either may come last")
    }
}

const WAIT: &str = "wait for the workers first, with `sync TEXCH_SYNCZONE_LOCAL`";

fn read_race(at: Execution, direction: Direction, other: Execution, word: &str) -> Draft {
    let (this, that) = (who(at.context), rival(at, other));
    let (message, opposite) = match direction {
        Direction::Load => {
            (format!("{this} reads {word} while {that} may be writing it"), Direction::Store)
        }
        Direction::Store => {
            (format!("{this} writes {word} while {that} may be reading it"), Direction::Load)
        }
    };
    Draft::new(message, at, &format!("{} here", verb(direction)))
        .related(other, format!("{that} {} here", verb(opposite)))
        .note("no launch or sync orders the two, so the load may see the old value or the new")
        .help(match at.context {
            Context::SUPERVISOR => WAIT,
            _ => "workers cannot wait for each other: use two launches with a `sync` between them",
        })
}

fn weight_race(at: Execution, user: Execution) -> Draft {
    let worker = user.context;
    Draft::new(format!("the weights change while {worker} may be using them"), at, "sets them here")
        .related(user, format!("{worker} uses them here"))
        .help(WAIT)
}

fn unsynced_runall(at: Execution, launch: Execution) -> Draft {
    Draft::new(
        "`runall` needs every worker idle, but nothing has waited for them",
        at,
        "launches here",
    )
    .related(launch, "the last launch, with no `sync` since")
    .note("they happened to have exited; a little more work for any of them raises INVALID_INSTR")
    .help(WAIT)
}

fn unsynced_return(at: Execution, launch: Execution, running: usize) -> Draft {
    let message = match running {
        0 => "the supervisor returns without waiting for its workers".into(),
        1 => "the supervisor returns while a worker is still running".into(),
        _ => format!("the supervisor returns while {running} workers are still running"),
    };
    Draft::new(message, at, "returns here")
        .related(launch, "the last launch, with no `sync` since")
        .note("whatever runs next may use their outputs, their stack or the workers themselves")
        .help(WAIT)
}

fn overread(at: Execution, layout: &Layout, region: &Region, past: u32) -> Draft {
    let message = format!(
        "a load reaches {} past {}, so it needs `overread = {past}`",
        bytes(past),
        region.name
    );
    Draft::new(message, at, "loads here")
        .note(format!(
            "the case allows {}; any more may be past the end of memory",
            layout.overread
        ))
        .help("leave this load out of the last pass, or raise `overread` and pad the tensor")
}

fn over_budget(loaded: &Loaded, at: Execution, budget: usize, used: u32) -> Draft {
    let (_, claim) = stack_claims(loaded.linked()).nth(budget).expect("budgets come from claims");
    let name = if claim.is_own { "DEF_STACK_SIZE_OWN" } else { "DEF_STACK_USAGE" };
    let message =
        format!("{} of stack are used, but `{name}` declares {}", bytes(used), claim.bytes);
    let draft = Draft::new(message, at, "goes that deep here")
        .note("Poplar sizes the stack from what is declared");
    Draft { diagnostic: draft.diagnostic.related(claim.site.clone(), "declared here"), ..draft }
}

fn fall_through(loaded: &Loaded, layout: &Layout, at: Execution) -> Draft {
    let ends = layout.function_ends.range(at.pc + 1..).next().copied().unwrap_or(at.pc + 1);
    let later = loaded.linked().symbols().iter().filter(|it| it.address >= ends);
    let next = later.min_by_key(|it| (it.address, std::cmp::Reverse((it.binding, it.size))));
    let next = next.map_or("what follows".into(), |it| format!("`{}`", it.name));
    Draft::new(format!("a function runs off its end, towards {next}"), at, "goes on from here")
        .help("workers end with `exitz $mzero`, and a function with `br $lr`")
}

fn unwritten(at: Execution, first: &str, count: u32) -> Draft {
    let message = format!("nothing wrote {} of an expected output, from {first} on", bytes(count));
    Draft::new(message, at, "starts here")
        .note("they are as expected only because of what memory happened to hold")
        .help("write them, or give the buffer the contents that the kernel may rely on")
}

pub(super) const CALLEE_SAVED: &str =
    "the caller expects `$m9` and `$m11` (`$sp`) to come back as they were";

fn clobbered(
    at: Execution,
    register: Register,
    moved_by: Option<i32>,
    exit: Execution,
    is_entry: bool,
) -> Draft {
    let state = match moved_by {
        Some(by) => {
            format!("{} too {}", bytes(by.unsigned_abs()), if by < 0 { "low" } else { "high" })
        }
        None => "changed".into(),
    };
    let function = if is_entry { "the entry" } else { "a function" };
    Draft::new(format!("{function} returns with `{register}` {state}"), at, "last writes it here")
        .related(exit, "and returns here")
        .note(CALLEE_SAVED)
}

fn wrapped(draft: Draft, count: LoopCount) -> Draft {
    let label = format!("`{}` goes below zero here", count.register);
    count.wrapped_at.into_iter().fold(draft, |draft, place| draft.related(place, &label))
}

fn passes(count: LoopCount) -> String {
    format!("{} ({:#x})", count.value as i32, count.value)
}

fn in_endless_loop(draft: Draft, count: LoopCount) -> Draft {
    wrapped(draft.related(count.at, format!("this loop's count is {}", passes(count))), count)
}

fn repeat_count(count: LoopCount) -> Draft {
    let message =
        format!("`rpt` count of {} runs the body {} times", passes(count), count.value & 0xffff);
    let draft =
        Draft::new(message, count.at, &format!("takes the count from `{}`", count.register));
    wrapped(draft, count)
        .note("the count is unsigned and is cut to 16 bits; a count of 0 skips the body")
}

fn runaway(count: LoopCount) -> Draft {
    let message = format!("the loop's count has gone below zero, to {}", passes(count));
    let draft = Draft::new(message, count.at, &format!("counts `{}` down to zero", count.register));
    wrapped(draft, count).help("branch round the loop when there is nothing to do")
}

fn unseeded(at: Execution) -> Draft {
    Draft::new(
        "a draw from a generator that nothing has seeded, so `prng_seed` is needed",
        at,
        "draws here",
    )
    .note("a generator starts at zero here, and stays there")
    .help("give the case `prng_seed = 1`, or write `$PRNG_SEED` first")
}
