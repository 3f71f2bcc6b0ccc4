//! Moving through the run. All seven contexts always move together, in their true order.

use ipusim_run::{Array, Finding, Report};
use ipusim_tile::{self as tile, Context, ContextState, Fault, Retired, Tile, Turn};

use super::{
    Pause, Session, StopReason,
    goal::{Aim, Goal, Level, StepSize},
};
use crate::{
    CodeLocation, Point,
    error::{Result, refuse},
    expectation::WrongElement,
    frame::{INNERMOST, levels},
    history::Lookback,
};

/// Turns between two questions whether to pause.
const POLL: u32 = 1 << 14;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Motion {
    /// From the entry, until something stops it.
    Run,
    /// To the entry.
    Start,
    Continue,
    /// This many steps of the selected context.
    Step(StepSize, u64),
    /// To the return from the selected frame's call, or else to the context's exit.
    Finish,
    /// Until the selected context gets there or exits.
    Until(CodeLocation),
    ReverseContinue,
    ReverseStep(StepSize, u64),
    /// Back to the `call` of the selected frame.
    ReverseFinish,
    /// Past all points to the end, and back to the last store to the first wrong element: of this
    /// buffer, or of any.
    Culprit(Option<String>),
}

/// A motion under way. It can be pursued again after [`StopReason::Paused`].
#[derive(Clone, Debug)]
pub struct PlannedMotion {
    motion: Motion,
    goal: Option<Goal>,
    /// Steps to take after the one that `goal` is for.
    remaining: u64,
    /// The cycle at which to give up.
    deadline: u64,
    /// What [`Motion::Culprit`] has found, and is now going back for.
    wrong: Option<WrongElement>,
}

impl PlannedMotion {
    fn is_forwards(&self) -> bool {
        !matches!(
            self.motion,
            Motion::ReverseContinue | Motion::ReverseStep(..) | Motion::ReverseFinish
        )
    }

    fn heeds(&self, context: Context) -> bool {
        self.goal.as_ref().is_none_or(|goal| goal.heeds(context))
    }
}

/// A stop, with the context that caused it and the macro level to show it at.
pub(super) struct Arrival(pub StopReason, pub Option<Context>, pub Option<Level>);

impl From<StopReason> for Arrival {
    fn from(stop: StopReason) -> Self {
        let cause =
            if let StopReason::Watchpoint { turn, .. } = stop { Some(turn.context) } else { None };
        Self(stop, cause, None)
    }
}

impl Session {
    /// Moves until something stops the run.
    pub fn resume(&mut self, motion: Motion, pause: Pause) -> Result<StopReason> {
        let mut plan = self.plan(motion)?;
        Ok(self.pursue(&mut plan, pause))
    }

    pub fn plan(&mut self, motion: Motion) -> Result<PlannedMotion> {
        if matches!(motion, Motion::Run | Motion::Start) {
            self.history.restart();
            self.select(self.loaded.calls[0].contexts()[0]);
            (self.level, self.checked, self.reported) = (None, None, None);
            self.printed_at = None;
            self.points.list.iter_mut().for_each(|point| point.hits = 0);
        }
        let remaining = match motion {
            Motion::ReverseStep(StepSize::Group, _) => 0,
            Motion::Step(_, count) | Motion::ReverseStep(_, count) => count.saturating_sub(1),
            _ => 0,
        };
        let (now, limit) = (self.now().run.cycles(), self.cycle_limit);
        let deadline = if now < limit { limit } else { now.saturating_add(limit) };
        Ok(PlannedMotion { goal: self.goal(&motion)?, motion, remaining, deadline, wrong: None })
    }

    pub fn pursue(&mut self, plan: &mut PlannedMotion, pause: Pause) -> StopReason {
        self.due_commands.clear();
        loop {
            let Arrival(stop, cause, level) = if matches!(plan.motion, Motion::Culprit(_)) {
                self.culprit(plan, pause)
            } else if plan.is_forwards() {
                self.forwards(plan, pause)
            } else {
                self.backwards(plan, pause)
            };
            self.select(cause.unwrap_or(self.context));
            self.level = level.map(|level| (self.context, level));
            if !matches!(stop, StopReason::Arrived) || plan.remaining == 0 {
                return stop;
            }
            plan.remaining -= 1;
            plan.goal = self.goal(&plan.motion).expect("steps are never refused");
            if pause() {
                return StopReason::Paused;
            }
        }
    }

    fn goal(&self, motion: &Motion) -> Result<Option<Goal>> {
        let (frame, context) = (self.frame(), self.context);
        let aim = match *motion {
            Motion::Run | Motion::Start | Motion::Continue | Motion::ReverseContinue => {
                return Ok(None);
            }
            Motion::Culprit(ref buffer) => return self.expected(buffer.as_deref()).map(|_| None),
            Motion::Step(..) if self.tile().state(context) != ContextState::Running => Aim::Turn,
            Motion::ReverseStep(StepSize::Group, count) => Aim::GroupsBack(count.min(u64::MAX / 2)),
            Motion::Step(stride, _) | Motion::ReverseStep(stride, _) => Aim::Step(stride),
            Motion::ReverseFinish if frame.depth == 0 => refuse!("{context} is not in a call"),
            Motion::Finish | Motion::ReverseFinish => Aim::Return,
            Motion::Until(ref location) => Aim::Spots(self.spots(location)?),
        };
        Ok(Some(Goal::new(self.history.now(), context, frame, aim)))
    }

    fn culprit(&mut self, plan: &mut PlannedMotion, pause: Pause) -> Arrival {
        if let (Motion::Culprit(buffer), None) = (&plan.motion, &plan.wrong) {
            let points = std::mem::take(&mut self.points.list);
            let mut ends = std::iter::repeat_with(|| self.forwards(plan, pause));
            let end = ends
                .find(|it| !matches!(it.0, StopReason::Findings(_)))
                .expect("it never runs out");
            self.points.list = points;
            let Some(wrong) = self.first_wrong(buffer.as_deref()) else { return end };
            self.history.go_back(wrong.cycle);
            plan.wrong = Some(wrong);
        }
        let arrival = self.go_to_store(plan.wrong.as_ref().expect("it has been found"), pause);
        self.note_going_back();
        arrival
    }

    fn note_going_back(&mut self) {
        (self.checked, self.reported, self.printed_at) = (Some(self.history.cycle()), None, None);
    }

    fn forwards(&mut self, plan: &PlannedMotion, pause: Pause) -> Arrival {
        if let Some(arrival) = self.without_moving(plan) {
            return arrival;
        }
        let mut samples = Vec::new();
        loop {
            for _ in 0..POLL {
                let Some(turn) = self.tile().upcoming() else { return self.finished() };
                let before = self.before_turn(plan, turn);
                if let Some(arrival) = before.or_else(|| self.take_turn(plan, turn, &mut samples)) {
                    return arrival;
                }
            }
            if pause() || !self.printed.is_empty() {
                return Arrival(StopReason::Paused, Some(self.active_context()), None);
            }
        }
    }

    /// `start` goes no further than the entry, and a step into a macro executes nothing.
    fn without_moving(&mut self, plan: &PlannedMotion) -> Option<Arrival> {
        let Some(goal) = &plan.goal else {
            let starts = plan.motion == Motion::Start;
            return starts.then(|| {
                self.checked = Some(self.history.cycle());
                StopReason::Start.into()
            });
        };
        let frame = self.frames(goal.context).swap_remove(0);
        let enters = matches!(goal.aim, Aim::Step(StepSize::Line))
            && goal.is_at_origin(self.history.now())
            && frame.level + 1 < levels(self.program(), frame.pc).len();
        enters.then(|| Arrival(StopReason::Arrived, Some(goal.context), Some(frame.level + 1)))
    }

    fn before_turn(&mut self, plan: &PlannedMotion, turn: Turn) -> Option<Arrival> {
        if self.printed_at.replace(turn.cycle) != Some(turn.cycle) {
            self.print_at(turn);
        }
        let own = plan.goal.as_ref().filter(|goal| goal.context == turn.context);
        let is_news = self.checked.replace(turn.cycle) != Some(turn.cycle)
            && plan.heeds(turn.context)
            && !own.is_some_and(|goal| goal.is_at_origin(self.history.now()));
        if is_news && let Some(arrival) = self.hit_breakpoint(turn) {
            return Some(arrival);
        }
        if let Some(context) = plan.goal.as_ref().and_then(|goal| self.heir_of(goal)) {
            let arrival = Arrival(StopReason::Arrived, Some(context), None);
            return (turn.context == context).then_some(arrival);
        }
        if let Some(arrival) = own.and_then(|goal| self.arrival_at(goal)) {
            return Some(arrival);
        }
        (turn.cycle >= plan.deadline && self.now().run.cycles() >= plan.deadline).then(|| {
            let findings = self.explain(&tile::Stop::CycleLimit);
            Arrival(StopReason::CycleLimit(findings), Some(self.active_context()), None)
        })
    }

    fn print_at(&mut self, turn: Turn) {
        // Backwards, because a hit may delete its point.
        let mut texts = Vec::new();
        for index in (0..self.points.list.len()).rev() {
            if let Some(text) = self.points.list[index].prints(self, turn) {
                texts.extend(self.count_hits(vec![(index, text)]));
            }
        }
        self.printed.extend(texts.into_iter().rev());
    }

    /// If the case's next call has begun since a step did, the context at whose entry that ends.
    fn heir_of(&self, goal: &Goal) -> Option<Context> {
        if self.now().step == goal.step || matches!(goal.aim, Aim::Spots(_)) {
            return None;
        }
        let entered = self.loaded.calls[self.now().step].contexts();
        Some(if entered.contains(&goal.context) { goal.context } else { entered[0] })
    }

    fn arrival_at(&self, goal: &Goal) -> Option<Arrival> {
        let level = goal.reached(self.program(), self.history.now(), true)?;
        Some(Arrival(StopReason::Arrived, Some(goal.context), Some(level)))
    }

    fn hit_breakpoint(&mut self, turn: Turn) -> Option<Arrival> {
        let points = self.points.list.iter().enumerate();
        let hits =
            points.filter_map(|(index, it)| Some((index, breakpoint(it, self.tile(), turn)?)));
        self.count_hits(hits.collect())
    }

    /// Counts a hit for each point, given by its place, and gives the first that is not to be passed.
    fn count_hits<T>(&mut self, hits: Vec<(usize, T)>) -> Option<T> {
        let mut first = None;
        // Backwards, because a hit may delete its point.
        for (index, hit) in hits.into_iter().rev() {
            let point = &mut self.points.list[index];
            point.hits += 1;
            if point.filter.ignore > 0 {
                point.filter.ignore -= 1;
                continue;
            } else if !point.commands.is_empty() {
                self.due_commands.insert(0, point.commands.clone());
            }
            if point.filter.temporary {
                self.points.list.remove(index);
            }
            first = Some(hit);
        }
        first
    }

    fn take_turn(
        &mut self,
        plan: &PlannedMotion,
        turn: Turn,
        samples: &mut Samples,
    ) -> Option<Arrival> {
        let (points, known) = (&self.points.list, self.history.now().run.findings().len());
        let printed = self.history.now().run.printed_bytes();
        sample(points, &self.history.now().run.tile, turn, samples);
        let fired = match self
            .history
            .advance(|now, retired| fired(points, &now.run.tile, retired, samples))
        {
            Ok(fired) => fired,
            Err(fault) => return Some(self.exception(*fault)),
        };
        let run = &self.history.now().run;
        if run.printed_bytes() > printed {
            run.latest_printed().iter().for_each(|line| self.printed += &format!("{line}\n"));
        }
        if self.history.now().run.findings().len() > known
            && self.reported.replace(turn.cycle) != Some(turn.cycle)
        {
            return Some(self.findings(known, turn));
        }
        if let Some(stop) = self.count_hits(fired) {
            return Some(stop.into());
        }
        self.after_turn(plan.goal.as_ref().filter(|goal| goal.context == turn.context)?)
    }

    /// Ends a step of a context that will not get another turn soon.
    fn after_turn(&self, goal: &Goal) -> Option<Arrival> {
        let tile = self.tile();
        if self.heir_of(goal).is_some() {
            return None;
        } else if tile.state(goal.context) == ContextState::Idle {
            return tile.upcoming().map(|_| Arrival(StopReason::Exited, Some(goal.context), None));
        }
        // After `runall` the supervisor has no slot until a worker exits, and its user would
        // rather see the workers at their entry.
        let crowded_out = goal.context == Context::SUPERVISOR
            && Context::WORKERS.iter().all(|&worker| tile.state(worker) == ContextState::Running);
        crowded_out.then(|| self.arrival_at(goal))?
    }

    fn backwards(&mut self, plan: &PlannedMotion, pause: Pause) -> Arrival {
        let (points, program, mut samples) = (&self.points.list, self.loaded.linked(), Vec::new());
        let calls = &self.loaded.calls;
        let search = self.history.search(pause, |history| {
            let now = history.now();
            let turn = now.run.tile.upcoming().expect("it is in the past");
            let heeded = points.iter().filter(|_| plan.heeds(turn.context));
            let hit = heeded.filter_map(|point| breakpoint(point, &now.run.tile, turn)).next();
            let own = plan.goal.as_ref().filter(|goal| goal.context == turn.context);
            let level = own.and_then(|goal| goal.reached(program, now, false));
            // A step back out of a call ends in the one before, whoever runs that.
            let has_left = plan.goal.as_ref().is_some_and(|goal| {
                now.step < goal.step && !calls[now.step].contexts().contains(&goal.context)
            });
            let level = level.or(has_left.then_some(INNERMOST));
            let arrived =
                level.map(|level| Arrival(StopReason::Arrived, Some(turn.context), Some(level)));
            sample(points, &now.run.tile, turn, &mut samples);
            let fired =
                history.replay(|now, retired| fired(points, &now.run.tile, retired, &samples));
            fired.into_iter().next().map(|(_, stop)| stop.into()).or(hit).or(arrived)
        });
        self.note_going_back();
        match search {
            Lookback::Found(arrival) => arrival,
            Lookback::Nothing => Arrival(StopReason::Start, Some(self.active_context()), None),
            Lookback::Paused => StopReason::Paused.into(),
        }
    }

    /// The selected context if it is a running worker, or else whichever is about to issue.
    fn active_context(&self) -> Context {
        let stays = self.context != Context::SUPERVISOR
            && self.tile().state(self.context) == ContextState::Running;
        self.tile().upcoming().filter(|_| !stays).map_or(self.context, |turn| turn.context)
    }

    /// The report of a run that ends here.
    fn report(&self, stop: &tile::Stop) -> Report {
        self.history.now().run.clone().report(&self.loaded, stop, &self.options)
    }

    /// Any causes that the sanitizers see only now, and then the fault or the limit itself.
    fn explain(&self, stop: &tile::Stop) -> Vec<Finding> {
        let (mut findings, shown) = (self.report(stop).findings, self.history.now().run.findings());
        let is_new = |it: &Finding| {
            !shown.iter().any(|old| (old.kind, &old.location) == (it.kind, &it.location))
        };
        let last = findings.pop();
        findings.into_iter().filter(is_new).chain(last).collect()
    }

    fn exception(&self, fault: Fault) -> Arrival {
        let context = fault.context;
        Arrival(
            StopReason::Exception(self.explain(&tile::Stop::Fault(fault))),
            Some(context),
            Some(INNERMOST),
        )
    }

    fn findings(&mut self, known: usize, turn: Turn) -> Arrival {
        let stop = StopReason::Findings(self.history.now().run.findings()[known..].to_vec());
        self.history.go_back(turn.cycle);
        Arrival(stop, Some(turn.context), Some(INNERMOST))
    }

    /// The selection stays if it had a part in the last call.
    fn finished(&self) -> Arrival {
        let stays = self.tile().exit_status(self.context).is_some();
        let first = self.loaded.calls[self.now().step].contexts()[0];
        let report = Box::new(self.report(&tile::Stop::Finished));
        Arrival(StopReason::Finished(report), (!stays).then_some(first), None)
    }
}

fn breakpoint(point: &Point, tile: &Tile, turn: Turn) -> Option<Arrival> {
    let (spot, problem) = point.breaks(tile, turn)?;
    Some(Arrival(StopReason::Breakpoint { id: point.id, problem }, Some(turn.context), spot.level))
}

/// For each point, what it watches, before a turn.
type Samples = Vec<Option<Array>>;

fn sample(points: &[Point], tile: &Tile, turn: Turn, samples: &mut Samples) {
    samples.clear();
    samples.extend(points.iter().map(|point| point.sample(tile, turn)));
}

/// The watchpoints that a turn set off, by their place in `points`.
fn fired(
    points: &[Point],
    tile: &Tile,
    retired: &Retired,
    samples: &Samples,
) -> Vec<(usize, StopReason)> {
    let watched = points.iter().zip(samples).enumerate();
    watched
        .filter_map(|(index, (point, before))| {
            Some((index, point.fires(tile, retired, before.as_ref())?))
        })
        .collect()
}
