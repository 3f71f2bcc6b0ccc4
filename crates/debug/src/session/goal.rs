//! Where a step should end. A goal concerns one context, and is tested when it is about to issue.

use ipusim_isa::csr;
use ipusim_program::Program;
use ipusim_tile::{Context, ContextState};

use crate::{
    Frame,
    frame::{INNERMOST, levels, opening_level, shared_levels},
    history::Moment,
    location::Spot,
};

/// How far one step goes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum StepSize {
    /// One issue group: `stepi`.
    Group,
    /// One issue group, or a whole call or `rpt` loop: `nexti`.
    GroupOver,
    /// To another line, in a macro or a call if need be: `step`.
    Line,
    /// One line, or a whole macro, call or `rpt` loop: `next`.
    LineOver,
}

#[derive(Clone, Debug)]
pub(super) enum Aim {
    Step(StepSize),
    /// The context's next turn, for one that is waiting.
    Turn,
    /// Out of the frame's call.
    Return,
    /// Backwards, this many issue groups.
    GroupsBack(u64),
    Spots(Vec<Spot>),
}

#[derive(Clone, Debug)]
pub(super) struct Goal {
    pub context: Context,
    pub aim: Aim,
    /// The frame that it starts from.
    from: Frame,
    /// The context's issue groups so far.
    groups: u64,
    in_repeat: bool,
    /// The call of the case that it starts in.
    pub step: usize,
}

/// A goal has been reached. This is the macro level to show.
pub(super) type Level = usize;

impl Goal {
    pub fn new(now: &Moment, context: Context, from: Frame, aim: Aim) -> Self {
        let (groups, in_repeat) = (now.run.tile.issue_groups(context), in_repeat(now, context));
        Self { context, aim, from, groups, in_repeat, step: now.step }
    }

    /// Whether the context is still where it was, so that nothing there is news.
    pub fn is_at_origin(&self, now: &Moment) -> bool {
        !matches!(self.aim, Aim::Turn) && now.run.tile.issue_groups(self.context) == self.groups
    }

    /// Whether breakpoints stop this context on the way. Workers mostly run the same code a cycle
    /// apart, so none could be stepped past a breakpoint if the others' hits counted.
    pub fn heeds(&self, context: Context) -> bool {
        context == self.context || [context, self.context].contains(&Context::SUPERVISOR)
    }

    pub fn reached(&self, program: &Program, now: &Moment, forwards: bool) -> Option<Level> {
        let (tile, context) = (&now.run.tile, self.context);
        let pc = tile.pc(context);
        let here = || opening_level(program, pc);
        match &self.aim {
            _ if tile.state(context) != ContextState::Running => None,
            _ if forwards && self.is_at_origin(now) => None,
            Aim::Turn | Aim::Step(StepSize::Group) => Some(here()),
            Aim::GroupsBack(count) => {
                (tile.issue_groups(context) + count <= self.groups).then(here)
            }
            Aim::Return if now.calls(context).len() >= self.from.depth => None,
            Aim::Return => Some(here()),
            Aim::Spots(spots) => {
                Some(spots.iter().find(|it| it.address == pc)?.level.unwrap_or_else(here))
            }
            Aim::Step(StepSize::Line) => self.line(program, pc, INNERMOST, forwards),
            Aim::Step(_) if self.is_inside(now) => None,
            Aim::Step(StepSize::GroupOver) => Some(here()),
            Aim::Step(StepSize::LineOver) => self.line(program, pc, self.from.level, forwards),
        }
    }

    /// Whether the context is in a call or a `rpt` loop that is being stepped over.
    fn is_inside(&self, now: &Moment) -> bool {
        now.calls(self.context).len() > self.from.depth
            || (in_repeat(now, self.context) && !self.in_repeat)
    }

    /// Whether `pc` is on another line, leaving out those more than `deepest` macros down.
    fn line(&self, program: &Program, pc: u32, deepest: usize, forwards: bool) -> Option<Level> {
        let (origin, here) = (levels(program, self.from.pc), levels(program, pc));
        let (shared, opening) = (shared_levels(&origin, &here), opening_level(program, pc));
        let starts_statement = opening < here.len();
        let arrived = match (deepest == INNERMOST, forwards) {
            _ if here.is_empty() || origin.is_empty() => true,
            (true, true) => starts_statement || shared < here.len(),
            (true, false) => starts_statement,
            (false, true) => shared <= deepest,
            (false, false) => opening <= shared.min(deepest),
        };
        arrived.then(|| opening.max(shared.min(deepest)))
    }
}

fn in_repeat(now: &Moment, context: Context) -> bool {
    context != Context::SUPERVISOR && now.run.tile.csr(context, csr::REPEAT_COUNT) != Some(0)
}
