//! Breakpoints and watchpoints.

use ipusim_isa::Mode;
use ipusim_program::{Site, SourceFile};
use ipusim_run::Array;
use ipusim_tile::{Context, Direction, Retired, Tile, Turn};

use crate::{
    CodeLocation, Session, Stop, TypedPlace,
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
        let PointKind::Break(spots) = &self.kind else { return None };
        let index = spots.binary_search_by_key(&turn.pc, |spot| spot.address).ok()?;
        match self.admits(tile, turn.context, index) {
            Ok(holds) => holds.then_some((spots[index], None)),
            Err(error) => Some((spots[index], Some(error))),
        }
    }

    /// The value before a turn, if the turn could change it unseen.
    pub(crate) fn sample(&self, tile: &Tile, turn: Turn) -> Option<Array> {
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
    ) -> Option<Stop> {
        let PointKind::Watch(text, watched) = &self.kind else { return None };
        let turn = retired.turn;
        let (context, direction, old, new) = match watched {
            Watched::Memory(place, trigger) => {
                let direction = accessed(place, *trigger, retired)?;
                let new = place.read(tile).ok()?;
                (turn.context, direction, before_store(place, &new, retired), new)
            }
            Watched::Value(_, context) => {
                let (old, new) = (before?, self.sample(tile, turn)?);
                (*old != new).then(|| (*context, Direction::Store, old.clone(), new))?
            }
        };
        self.admits(tile, context, 0).unwrap_or(true).then(|| Stop::Watchpoint {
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
        let spots = self.spots(location)?;
        self.add(PointKind::Break(spots), filter)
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
        self.points.list.push(Point { id, enabled: true, hits: 0, filter, kind, conditions });
        Ok(id)
    }

    fn bind_conditions(
        &self,
        kind: &PointKind,
        filter: &HitFilter,
    ) -> Result<Vec<BoundExpression>> {
        let Some(text) = &filter.condition else { return Ok(Vec::new()) };
        let any_worker = Context::worker(0);
        let at = |&Spot { address: pc, .. }: &Spot| {
            let supervisor = self.program().mode_at(pc) == Some(Mode::Supervisor);
            let likely = if supervisor { Context::SUPERVISOR } else { any_worker };
            Scope { loaded: self.loaded(), context: filter.context.unwrap_or(likely), pc }
                .bind(text)
        };
        let context = match kind {
            PointKind::Break(spots) => return spots.iter().map(at).collect(),
            PointKind::Watch(_, Watched::Value(_, context)) => *context,
            PointKind::Watch(..) => filter.context.unwrap_or(any_worker),
        };
        Ok(vec![Scope { context, ..self.scope_of(self.context()) }.bind(text)?])
    }
}
