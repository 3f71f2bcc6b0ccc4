//! The commands that list and remove breakpoints and watchpoints.

use super::Console;
use crate::{
    CodeLocation, Point, Session, Trigger,
    error::{Result, refuse},
    point::{PointKind, Watched},
    text::file_and_line,
};

impl Console {
    pub(super) fn newest_point(&self) -> Vec<String> {
        self.session.points().last().map(|point| self.describe_point(point)).into_iter().collect()
    }

    pub(super) fn all_points(&self) -> Vec<String> {
        let line = |point: &Point| {
            let disabled = if point.enabled { "" } else { "; disabled" };
            let ignored = match point.filter.ignore {
                0 => String::new(),
                count => format!("; will pass {count} more"),
            };
            let first =
                format!("{}; hits {}{ignored}{disabled}", self.describe_point(point), point.hits);
            std::iter::once(first)
                .chain(point.commands.iter().map(|it| format!("    {it}")))
                .collect::<Vec<_>>()
        };
        match self.session.points() {
            [] => vec!["No breakpoints or watchpoints.".into()],
            points => points.iter().flat_map(line).collect(),
        }
    }

    /// Acts on each of `ids`, or on all points if there are none. One wrong number refuses all.
    pub(super) fn for_points(
        &mut self,
        mut ids: Vec<usize>,
        act: impl Fn(&mut Session, usize) -> Result<()>,
    ) -> Result<Vec<String>> {
        if ids.is_empty() {
            ids.extend(self.session.points().iter().map(|point| point.id));
        }
        ids.sort_unstable();
        ids.dedup();
        ids.iter().try_for_each(|&id| self.session.point_mut(id).map(drop))?;
        ids.into_iter().try_for_each(|id| act(&mut self.session, id))?;
        Ok(Vec::new())
    }

    pub(super) fn clear(&mut self, location: &CodeLocation) -> Result<Vec<String>> {
        let wanted = self.session.addresses(location)?;
        let is_there = |point: &&Point| match &point.kind {
            PointKind::Break(spots) => spots.iter().any(|spot| wanted.contains(&spot.address)),
            PointKind::Watch(..) => false,
        };
        let ids: Vec<_> = self.session.points().iter().filter(is_there).map(|it| it.id).collect();
        if ids.is_empty() {
            refuse!("there is no breakpoint there");
        }
        self.for_points(ids, Session::delete_point)
    }

    fn describe_point(&self, Point { id, filter, kind, message, .. }: &Point) -> String {
        let mut context = filter.context;
        let what = match kind {
            PointKind::Break(spots) => {
                let name = match message {
                    Some(_) => "Dprintf",
                    None if filter.temporary => "Temporary breakpoint",
                    None => "Breakpoint",
                };
                let line =
                    self.session.site_of(spots[0]).map(|site| format!(", {}", file_and_line(site)));
                let count = (spots.len() > 1).then(|| format!(" ({} places)", spots.len()));
                let first = self.session.labelled(spots[0].address);
                format!(
                    "{name} {id} at {first}{}{}",
                    line.unwrap_or_default(),
                    count.unwrap_or_default()
                )
            }
            PointKind::Watch(text, Watched::Memory(place, trigger)) => {
                let accesses = match trigger {
                    Trigger::Write => "stores to",
                    Trigger::Read => "loads from",
                    Trigger::Access => "loads and stores of",
                };
                let range = place.range();
                format!(
                    "Watchpoint {id} on {accesses} {text} ({:#x} to {:#x})",
                    range.start,
                    range.end.saturating_sub(1)
                )
            }
            PointKind::Watch(text, Watched::Value(_, owner)) => {
                context = Some(*owner);
                format!("Watchpoint {id} on changes of {text}")
            }
        };
        let context = context.map(|context| format!(", in {context}"));
        let condition = filter.condition.as_ref().map(|condition| format!(", if {condition}"));
        format!("{what}{}{}", context.unwrap_or_default(), condition.unwrap_or_default())
    }
}
