//! Follows the calls of compiled code: for backtraces, and for what the runtime took and printed.

use std::{collections::BTreeSet, ops::ControlFlow};

use ipusim_isa::{Instruction, Operation, Register};
use ipusim_program::Program;
use ipusim_tile::{Context, Observer, Retired, Tile, Turn};
use serde::Serialize;

use super::{Printed, host::ENDINGS, output::Output};
use crate::{Finding, Sanitizer};

/// Deeper than this, the outer calls are forgotten.
const DEEPEST: usize = 4096;
const SHOWN_FRAMES: usize = 12;

/// How a run used the routines that stand in for the SDK's. The SDK's own take other cycles, and
/// its libm may round otherwise.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct RuntimeUse {
    /// The cycles spent in them, by the context that spent the most.
    pub cycles: u64,
    /// Those that ran, in order of name.
    pub routines: Vec<String>,
}

/// Whether a program's calls are followed. That takes the exact engine.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Need {
    Never,
    /// It has compiled functions, and a finding would get a backtrace.
    ForBacktraces,
    /// It calls routines, whose cycles must be counted.
    Always,
}

impl Need {
    pub fn of(program: &Program) -> Self {
        let mut routines = program.segments().iter().filter_map(|segment| segment.stand_in());
        match routines.any(|name| !ENDINGS.contains(&name)) {
            true => Self::Always,
            false if program.has_functions() => Self::ForBacktraces,
            false => Self::Never,
        }
    }
}

/// The address of a call, and the address that it returns to.
type OpenCall = (u32, u32);

#[derive(Clone, Default)]
pub struct CallWatch {
    /// Whether any of the run has been followed.
    pub has_run: bool,
    /// Outermost first.
    open: [Vec<OpenCall>; Context::COUNT],
    /// The turns at which the sanitizers found something, with the calls that were open.
    marks: Vec<(Turn, Vec<OpenCall>)>,
    cycles: [u64; Context::COUNT],
    /// The addresses of the stand-ins that ran.
    entered: BTreeSet<u32>,
    pub(super) output: Output,
}

impl CallWatch {
    pub fn printed(&self) -> Vec<Printed> {
        self.output.lines()
    }

    pub fn runtime_use(&self, program: &Program) -> Option<RuntimeUse> {
        let names = self.entered.iter().filter_map(|&it| program.segment_at(it)?.stand_in());
        let routines: Vec<String> =
            BTreeSet::from_iter(names).into_iter().map(Into::into).collect();
        let cycles = self.cycles.into_iter().max().filter(|_| !routines.is_empty())?;
        Some(RuntimeUse { cycles, routines })
    }

    /// Tells a finding in compiled code its function, and the calls that led there if they are known.
    pub fn add_backtrace(&self, program: &Program, tile: &Tile, finding: &mut Finding) {
        let pc = finding.location.pc;
        let is_here = |context: Context, group: u32| {
            matches!(pc.wrapping_sub(group), 0 | 4)
                && context.to_string() == finding.location.context
        };
        let marked = self.marks.iter().find(|(turn, _)| is_here(turn.context, turn.pc));
        let stopped = Context::ALL.into_iter().find(|&it| is_here(it, tile.pc(it)));
        let open = marked.map(|(_, open)| open).or(stopped.map(|it| &self.open[it.index()]));
        // A stack check branches to its routine, and does not call it.
        let caller = program.segment_at(pc).and_then(|segment| segment.caller());
        let calls = open.into_iter().flatten().rev().map(|&(call, _)| call);
        let mut places: Vec<u32> = [pc].into_iter().chain(caller).collect();
        places.extend(calls.skip_while(|&call| caller.is_some_and(|it| it.abs_diff(call) <= 4)));
        let mut add = |note: String| {
            finding.diagnostic.notes.push(note.clone());
            finding.notes.push(note);
        };
        if let Some(span) = program.listed_at(caller.unwrap_or(pc)) {
            add(format!("in the listing it is {}:{}", span.file().name(), span.line()));
        }
        let functions: Vec<_> = places.iter().filter_map(|&it| program.function_at(it)).collect();
        let Some(function) = functions.first() else { return };
        if places.iter().all(|&it| program.site_at(it).is_none()) {
            add("`popc -g` would record the C++ line".into());
        } else if places.len() == 1 {
            add(format!("it is in `{}`", function.title()));
        }
        if places.len() == 1 {
            return;
        }
        let mut note = String::from("backtrace:");
        places
            .iter()
            .take(SHOWN_FRAMES)
            .for_each(|&it| note += &format!("\n  {}", frame(program, it)));
        if places.len() > SHOWN_FRAMES {
            note += &format!("\n  and {} more", places.len() - SHOWN_FRAMES);
        }
        add(note);
    }
}

fn frame(program: &Program, pc: u32) -> String {
    let Some(symbol) = program.symbol_before(pc) else { return format!("{pc:#x}") };
    let name = symbol.title();
    match program.site_at(pc).and_then(|site| site.spans().last()) {
        _ if program.segments()[symbol.segment].stand_in().is_some() => {
            format!("`{name}`, in ipusim's runtime")
        }
        Some(span) => format!("`{name}` at {}:{}", span.file().name(), span.line()),
        None => format!("`{name}` + {}", pc - symbol.address),
    }
}

/// Passes each turn on to the run's other observers, and follows its calls.
pub struct Watcher<'a> {
    pub watch: &'a mut CallWatch,
    pub program: &'a Program,
    pub sanitizer: Option<&'a mut Sanitizer>,
    pub other: Option<&'a mut dyn Observer>,
}

impl Watcher<'_> {
    fn follow(&mut self, tile: &Tile, Retired { turn, instructions, cycles, .. }: &Retired) {
        let (watch, context) = (&mut *self.watch, turn.context);
        watch.has_run = true;
        if let Some(segment) = self.program.segment_at(turn.pc).filter(|it| it.stand_in().is_some())
        {
            watch.cycles[context.index()] += cycles;
            watch.entered.insert(segment.address());
        }
        let (open, operation) = (&mut watch.open[context.index()], instructions[0].operation());
        if is_call(tile, turn, instructions) {
            open.drain(..if open.len() == DEEPEST { DEEPEST / 2 } else { 0 });
            open.push((turn.pc, turn.pc + 4 * instructions.len() as u32));
        } else if operation == Operation::Br {
            let returned = open.iter().rposition(|&(_, back)| back == tile.pc(context));
            open.truncate(returned.unwrap_or(open.len()));
        } else if operation.is_exit() {
            open.clear();
        }
    }
}

/// Whether the group that has just run was a call. One through a pointer sets `$lr` and branches.
pub fn is_call(tile: &Tile, turn: &Turn, group: &[Instruction]) -> bool {
    let next = turn.pc + 4 * group.len() as u32;
    match group[0].operation() {
        Operation::Br => {
            tile.register(turn.context, Register::LINK) == next && tile.pc(turn.context) != next
        }
        operation => operation == Operation::Call,
    }
}

impl Observer for Watcher<'_> {
    fn before(&mut self, tile: &Tile, turn: &Turn, group: &[Instruction]) -> ControlFlow<()> {
        self.sanitizer.iter_mut().try_for_each(|it| it.before(tile, turn, group))?;
        self.other.iter_mut().try_for_each(|it| it.before(tile, turn, group))
    }

    fn after(&mut self, tile: &Tile, retired: &Retired) -> ControlFlow<()> {
        if let Some(sanitizer) = &mut self.sanitizer {
            let known = sanitizer.issue_count();
            sanitizer.after(tile, retired)?;
            if sanitizer.issue_count() > known {
                let open = self.watch.open[retired.turn.context.index()].clone();
                self.watch.marks.push((retired.turn, open));
            }
        }
        self.follow(tile, retired);
        self.other.iter_mut().try_for_each(|it| it.after(tile, retired))
    }
}
