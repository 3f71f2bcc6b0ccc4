//! The observer that counts cycles by address and notes who ran when.

use std::{collections::HashMap, ops::ControlFlow};

use ipusim_isa::{Class, Instruction, Operation};
use ipusim_program::Program;
use ipusim_tile::{Context, ContextState, Observer, Retired, Tile, Turn};

use crate::profile::{ContextRun, Work};

/// The most stints, and the most stretches, that are kept. Counts by address go on regardless.
const KEPT: usize = 200_000;

/// What is known of the issue group at one address.
pub struct GroupRecord {
    pub instructions: Vec<Instruction>,
    pub work: Work,
    /// The address of the label before it.
    label: u32,
    /// The cycle of each context's latest visit.
    visited: [Option<u64>; Context::COUNT],
}

/// A time that one context spent under one label.
#[derive(Clone, Copy)]
pub struct LabelVisit {
    pub context: Context,
    pub label: u32,
    pub start: u64,
    pub end: u64,
}

pub struct ProfileRecorder<'a> {
    program: &'a Program,
    pub groups: HashMap<u32, GroupRecord>,
    /// The address of each loop's first group, and of its last.
    pub loops: HashMap<u32, u32>,
    pub totals: [Work; Context::COUNT],
    pub stints: Vec<ContextRun>,
    pub stretches: Vec<LabelVisit>,
    pub truncated: bool,
    open: [Option<(ContextRun, LabelVisit)>; Context::COUNT],
}

impl<'a> ProfileRecorder<'a> {
    pub fn new(program: &'a Program) -> Self {
        Self {
            program,
            groups: HashMap::new(),
            loops: HashMap::new(),
            totals: Default::default(),
            stints: Vec::new(),
            stretches: Vec::new(),
            truncated: false,
            open: Default::default(),
        }
    }

    /// Ends the stints of contexts that were still running.
    pub fn finish(&mut self) {
        Context::ALL.into_iter().for_each(|context| self.close(context));
    }

    fn close(&mut self, context: Context) {
        if let Some((stint, stretch)) = self.open[context.index()].take() {
            self.truncated |= !keep(&mut self.stints, stint) | !keep(&mut self.stretches, stretch);
        }
    }

    /// Gives the cycle at which the context's stint began.
    fn extend_stint(&mut self, Turn { context, cycle, pc }: Turn, work: Work, label: u32) -> u64 {
        let fresh = LabelVisit { context, label, start: cycle, end: cycle };
        let (stint, stretch) = self.open[context.index()].get_or_insert_with(|| {
            (
                ContextRun { context, entry: pc, start: cycle, end: cycle, work: Work::default() },
                fresh,
            )
        });
        if stretch.label != label {
            self.truncated |= !keep(&mut self.stretches, std::mem::replace(stretch, fresh));
        }
        stint.work += work;
        (stint.end, stretch.end) = (cycle + work.cycles, cycle + work.cycles);
        stint.start
    }

    /// The first and last group of the loop that this group starts or closes, if it does.
    fn loop_at(&self, tile: &Tile, retired: &Retired, stint_start: u64) -> Option<(u32, u32)> {
        let Turn { context, pc, .. } = retired.turn;
        let main = *retired.instructions.first()?;
        match main.operation() {
            Operation::Rpt => {
                let first = pc + 4 * retired.instructions.len() as u32;
                Some((first, first + 8 * main.operand(1) as u32))
            }
            Operation::Call | Operation::Br => None,
            operation if operation.class() == Class::Control && !operation.is_exit() => {
                // A jump back from out-of-line code lands where the context has not yet been.
                let target = tile.pc(context);
                let visited = self.groups.get(&target).filter(|_| target <= pc)?.visited;
                (visited[context.index()]? >= stint_start).then_some((target, pc))
            }
            _ => None,
        }
    }
}

fn keep<T>(items: &mut Vec<T>, item: T) -> bool {
    let room = items.len() < KEPT;
    items.extend(room.then_some(item));
    room
}

impl Observer for ProfileRecorder<'_> {
    fn after(&mut self, tile: &Tile, retired: &Retired) -> ControlFlow<()> {
        let Turn { context, cycle, pc } = retired.turn;
        let bundles = u64::from(retired.instructions.len() > 1);
        let work = Work { cycles: retired.cycles, issue_groups: 1, bundles };
        let group = self.groups.entry(pc).or_insert_with(|| GroupRecord {
            instructions: retired.instructions.to_vec(),
            work: Work::default(),
            label: self.program.symbol_before(pc).map_or(0, |symbol| symbol.address),
            visited: Default::default(),
        });
        group.work += work;
        group.visited[context.index()] = Some(cycle);
        let label = group.label;
        self.totals[context.index()] += work;
        let stint_start = self.extend_stint(retired.turn, work, label);
        if let Some((first, last)) = self.loop_at(tile, retired, stint_start) {
            let known = self.loops.entry(first).or_default();
            *known = last.max(*known);
        }
        if tile.state(context) != ContextState::Running {
            self.close(context);
        }
        ControlFlow::Continue(())
    }
}
