//! Breakpoints and watchpoints.

use ipusim_isa::Mode;
use ipusim_program::{Site, SourceFile};
use ipusim_run::Array;
use ipusim_tile::{Context, Direction, Retired, Tile, Turn};

use crate::{
    CodeLocation, Message, Session, StopReason, TypedPlace,
    error::{Error, Result, refuse},
    expression::{BoundExpression, LazyValue, Scope},
    location::Spot,
    place::overlap,
};

/// When a point counts. By default, always.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct HitFilter {
    pub context: Option<Context>,
    /// An expression, evaluated in the context that got there.
    pub condition: Option<String>,
    /// How many more hits to pass.
    pub ignore: u64,
    /// Whether the first stop deletes it.
    pub temporary: bool,
}

/// What a watchpoint on memory waits for. Anything else is watched for a change of value.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Trigger {
    Write,
    Read,
    Access,
}

#[derive(Clone, Debug)]
pub struct Point {
    pub id: usize,
    pub enabled: bool,
    pub hits: u64,
    pub filter: HitFilter,
    pub(crate) kind: PointKind,
    /// The condition, bound for each spot of a breakpoint, or once for a watchpoint.
    conditions: Vec<BoundExpression>,
    /// What a breakpoint stands on, for when the sources have changed.
    location: Option<CodeLocation>,
    /// What it writes in place of stopping, with the values bound for each spot.
    pub(crate) message: Option<(Message, Vec<Vec<BoundExpression>>)>,
    /// What the console does when it stops the run.
    pub(crate) commands: Vec<String>,
}

#[derive(Clone, Debug)]
pub(crate) enum PointKind {
    /// In order of address.
    Break(Vec<Spot>),
    Watch(String, Watched),
}

#[derive(Clone, Debug)]
pub(crate) enum Watched {
    Memory(TypedPlace, Trigger),
    Value(BoundExpression, Context),
}

impl Point {
    /// If the turn is at this breakpoint: the spot, and why its condition failed, if it did.
    pub(crate) fn breaks(&self, tile: &Tile, turn: Turn) -> Option<(Spot, Option<Error>)> {
        let (_, spot, problem) = self.reached(tile, turn).filter(|_| self.message.is_none())?;
        Some((spot, problem))
    }

    /// What it writes before a turn, if anything. A value that cannot be read stops nothing.
    pub(crate) fn prints(&self, session: &Session, turn: Turn) -> Option<String> {
        let (message, values) = self.message.as_ref()?;
        let (index, _, problem) = self.reached(session.tile(), turn)?;
        let text = problem.map_or_else(|| message.render(&values[index], session, turn), Err);
        Some(text.unwrap_or_else(|error| format!("{}: {error}\n", session.describe_turn(turn))))
    }

    fn reached(&self, tile: &Tile, turn: Turn) -> Option<(usize, Spot, Option<Error>)> {
        let PointKind::Break(spots) = &self.kind else { return None };
        let index = spots.binary_search_by_key(&turn.pc, |spot| spot.address).ok()?;
        match self.admits(tile, turn.context, index) {
            Ok(holds) => holds.then_some((index, spots[index], None)),
            Err(error) => Some((index, spots[index], Some(error))),
        }
    }

    /// The value before a turn, if the turn could change it unseen.
    pub(crate) fn sample(&self, tile: &Tile, turn: Turn) -> Option<Array> {
        // Words from other tiles are no access of this one's.
        if let PointKind::Watch(_, Watched::Memory(place, Trigger::Write | Trigger::Access)) =
            &self.kind
        {
            return (self.enabled && tile.is_connected()).then(|| place.read(tile).ok()).flatten();
        }
        let PointKind::Watch(_, Watched::Value(expression, context)) = &self.kind else {
            return None;
        };
        let elsewhere = turn.context != *context && turn.context != Context::SUPERVISOR;
        if !self.enabled || elsewhere && expression.is_private() {
            return None;
        }
        Some(expression.evaluate(tile, *context).ok()?.value(tile).ok()?.data)
    }

    /// The stop, if a turn set off this watchpoint. `before` is its [`sample`](Self::sample).
    pub(crate) fn fires(
        &self,
        tile: &Tile,
        retired: &Retired,
        before: Option<&Array>,
    ) -> Option<StopReason> {
        let PointKind::Watch(text, watched) = &self.kind else { return None };
        let turn = retired.turn;
        let (context, direction, old, new) = match watched {
            Watched::Memory(place, trigger) => {
                let direction = accessed(place, *trigger, retired);
                let new =
                    (direction.is_some() || before.is_some()).then(|| place.read(tile).ok())??;
                let (direction, old) = match direction {
                    Some(direction) => (direction, before_store(place, &new, retired)),
                    None => (Direction::Store, before.filter(|&old| *old != new)?.clone()),
                };
                (turn.context, direction, old, new)
            }
            Watched::Value(_, context) => {
                let (old, new) = (before?, self.sample(tile, turn)?);
                (*old != new).then(|| (*context, Direction::Store, old.clone(), new))?
            }
        };
        let place = match watched {
            Watched::Memory(place, _) => Some(place.clone()),
            Watched::Value(value, _) => {
                value.evaluate(tile, context).and_then(LazyValue::place).ok()
            }
        };
        let turn = Turn { pc: place.map_or(turn.pc, |it| it.writer_in(retired)), ..turn };
        self.admits(tile, context, 0).unwrap_or(true).then(|| StopReason::Watchpoint {
            id: self.id,
            text: text.clone(),
            turn,
            direction,
            old,
            new,
        })
    }

    fn admits(&self, tile: &Tile, context: Context, spot: usize) -> Result<bool> {
        if !self.enabled || self.filter.context.is_some_and(|only| only != context) {
            return Ok(false);
        }
        self.conditions.get(spot).map_or(Ok(true), |condition| condition.holds(tile, context))
    }
}

/// How a turn touched memory, in a way that `trigger` waits for. A store comes before a load.
pub(crate) fn accessed(
    place: &TypedPlace,
    trigger: Trigger,
    retired: &Retired,
) -> Option<Direction> {
    let touching = retired.accesses.iter().rev();
    let touching =
        touching.filter(|it| overlap(&(it.address..it.address + it.bytes), &place.range()));
    touching.map(|access| access.direction).find(|direction| match trigger {
        Trigger::Write => *direction == Direction::Store,
        Trigger::Read => *direction == Direction::Load,
        Trigger::Access => true,
    })
}

/// What a place in memory held before the turn that left `new` in it.
pub(crate) fn before_store(place: &TypedPlace, new: &Array, retired: &Retired) -> Array {
    let mut bytes = new.bytes().to_vec();
    for store in retired.accesses.iter().filter(|it| it.direction == Direction::Store) {
        let replaced = store.overwritten.iter().flat_map(|word| word.to_le_bytes());
        for (address, byte) in (store.address..store.address + store.bytes).zip(replaced) {
            if place.range().contains(&address) {
                bytes[(address - place.offset) as usize] = byte;
            }
        }
    }
    Array::from_bytes(new.dtype(), new.shape(), bytes).expect("the size is the same")
}

/// The points of a session. Numbers are never reused.
#[derive(Default)]
pub(crate) struct Points {
    pub list: Vec<Point>,
    last_id: usize,
}

impl Session {
    pub fn points(&self) -> &[Point] {
        &self.points.list
    }

    /// Stops before the issue groups at a location. Returns the point's number.
    pub fn add_breakpoint(&mut self, location: &CodeLocation, filter: HitFilter) -> Result<usize> {
        self.add_code_point(location, filter, None)
    }

    /// As [`add_breakpoint`](Self::add_breakpoint), but with a message it writes that and does not
    /// stop. The text is for [`take_printed`](Self::take_printed).
    pub fn add_code_point(
        &mut self,
        location: &CodeLocation,
        filter: HitFilter,
        message: Option<Message>,
    ) -> Result<usize> {
        let spots = self.spots(location)?;
        let bind = |message: Message| {
            let values = spots.iter().map(|&it| message.bind(self.scope_at(it, &filter)));
            values.collect::<Result<_>>().map(|values| (message, values))
        };
        let (message, location) =
            (message.map(bind).transpose()?, self.anchored(location, spots[0]));
        let id = self.add(PointKind::Break(spots), filter)?;
        let point = self.point_mut(id)?;
        (point.location, point.message) = (Some(location), message);
        Ok(id)
    }

    /// Sets the points of an earlier session again, under their numbers. Tells why any is dropped.
    pub(crate) fn adopt_points(&mut self, earlier: &Points) -> Vec<String> {
        let mut adopt = |old: &Point| {
            self.points.last_id = old.id - 1;
            let (filter, message) = (old.filter.clone(), old.message.clone().map(|it| it.0));
            let id = match &old.kind {
                PointKind::Break(_) => {
                    let location = old.location.as_ref().expect("a breakpoint has one");
                    self.add_code_point(location, filter, message)
                }
                PointKind::Watch(text, Watched::Memory(_, trigger)) => {
                    self.add_watchpoint(text, *trigger, filter)
                }
                PointKind::Watch(text, Watched::Value(_, context)) => {
                    let selected = self.context();
                    self.select(*context);
                    let added = self.add_watchpoint(text, Trigger::Write, filter);
                    self.select(selected);
                    added
                }
            }?;
            let point = self.point_mut(id)?;
            (point.enabled, point.commands) = (old.enabled, old.commands.clone());
            Ok::<_, Error>(())
        };
        let dropped = earlier.list.iter().filter_map(|old| {
            Some(format!("warning: point {} is deleted: {}", old.id, adopt(old).err()?))
        });
        let dropped = dropped.collect();
        self.points.last_id = earlier.last_id;
        dropped
    }

    /// Stops after memory is accessed, or after any other expression changes. Registers are those
    /// of the filter's context, or else of the selected one. Returns the point's number.
    pub fn add_watchpoint(
        &mut self,
        text: &str,
        trigger: Trigger,
        filter: HitFilter,
    ) -> Result<usize> {
        let context = filter.context.unwrap_or(self.context());
        let expression = self.scope_of(context).bind(text)?;
        let watched = match expression.evaluate(self.tile(), context)? {
            LazyValue::Place(place) if place.address().is_some() => {
                place.read(self.tile())?;
                Watched::Memory(place, trigger)
            }
            _ if trigger != Trigger::Write => refuse!("only memory can be watched for reads"),
            LazyValue::Number(_) if expression.is_constant() => {
                refuse!("that is a constant; to watch memory, write `watch *ADDRESS`")
            }
            _ => Watched::Value(expression, context),
        };
        self.add(PointKind::Watch(text.trim().into(), watched), filter)
    }

    /// Whether an enabled breakpoint stands on a line.
    pub(crate) fn breaks_on(&self, file: &SourceFile, line: u32) -> bool {
        let spots =
            self.points().iter().filter(|it| it.enabled).flat_map(|point| match &point.kind {
                PointKind::Break(spots) => &spots[..],
                PointKind::Watch(..) => &[],
            });
        let mut sites = spots.filter_map(|&spot| self.site_of(spot));
        sites.any(|Site { span, .. }| span.line() == line && span.file().name() == file.name())
    }

    pub fn delete_point(&mut self, id: usize) -> Result<()> {
        self.point_mut(id)?;
        self.points.list.retain(|point| point.id != id);
        Ok(())
    }

    pub fn set_condition(&mut self, id: usize, condition: Option<String>) -> Result<()> {
        let mut point = self.point_mut(id)?.clone();
        point.filter.condition = condition;
        point.conditions = self.bind_conditions(&point.kind, &point.filter)?;
        *self.point_mut(id)? = point;
        Ok(())
    }

    pub(crate) fn point_mut(&mut self, id: usize) -> Result<&mut Point> {
        let found = self.points.list.iter_mut().find(|point| point.id == id);
        found.ok_or_else(|| Error::new(format!("there is no breakpoint or watchpoint {id}")))
    }

    fn add(&mut self, kind: PointKind, filter: HitFilter) -> Result<usize> {
        let conditions = self.bind_conditions(&kind, &filter)?;
        self.points.last_id += 1;
        let id = self.points.last_id;
        self.points.list.push(Point {
            id,
            enabled: true,
            hits: 0,
            filter,
            kind,
            conditions,
            location: None,
            message: None,
            commands: Vec::new(),
        });
        Ok(id)
    }

    /// The names at a spot, for the context that is likely to get there.
    fn scope_at(&self, Spot { address: pc, level }: Spot, filter: &HitFilter) -> Scope<'_> {
        let supervisor = self.program().mode_at(pc) == Some(Mode::Supervisor);
        let likely = if supervisor { Context::SUPERVISOR } else { Context::worker(0) };
        let (context, level) = (filter.context.unwrap_or(likely), level.unwrap_or(0));
        Scope { loaded: self.loaded(), context, pc, level, step: self.now().step }
    }

    fn bind_conditions(
        &self,
        kind: &PointKind,
        filter: &HitFilter,
    ) -> Result<Vec<BoundExpression>> {
        let Some(text) = &filter.condition else { return Ok(Vec::new()) };
        let any_worker = Context::worker(0);
        let at = |&spot: &Spot| self.scope_at(spot, filter).bind(text);
        let context = match kind {
            PointKind::Break(spots) => return spots.iter().map(at).collect(),
            PointKind::Watch(_, Watched::Value(_, context)) => *context,
            PointKind::Watch(..) => filter.context.unwrap_or(any_worker),
        };
        Ok(vec![Scope { context, ..self.scope_of(self.context()) }.bind(text)?])
    }
}
