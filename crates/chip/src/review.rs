//! The mistakes that only a whole phase shows.
//!
//! Each stretch for which a mux names a tile is a *window* on that tile's bus. Shifted by the time
//! of flight, it is a range of sending times, and the words that no window covers were lost.

use std::ops::Range;

use ipusim_tile::SendControl;

use crate::{
    Listener, Mistake, Moment,
    fabric::{Burst, Fabric, source},
    geometry::{self, LONGEST, TILES, partner},
};

/// A mux is set for a word at most this long before or after it is sent.
pub(crate) const REACH: u64 = LONGEST;

struct Window {
    /// When the words that it lets through are sent.
    times: Range<u64>,
    seat: u16,
    direction: u8,
    /// Its place in the mux's timeline.
    change: u32,
}

/// One direction of one bus, or both: the times that some window covers, in order.
fn union<'a>(windows: impl Iterator<Item = &'a Window>) -> Vec<Range<u64>> {
    let mut merged: Vec<Range<u64>> = Vec::new();
    for Window { times, .. } in windows {
        match merged.last_mut().filter(|last| times.start <= last.end) {
            Some(last) => last.end = last.end.max(times.end),
            None => merged.push(times.clone()),
        }
    }
    merged
}

/// The parts of `times` that `covered` leaves out.
fn gaps(times: Range<u64>, covered: &[Range<u64>]) -> Vec<Range<u64>> {
    let (mut from, mut gaps) = (times.start, Vec::new());
    let rest = &covered[covered.partition_point(|it| it.end <= times.start)..];
    for range in rest.iter().take_while(|it| it.start < times.end) {
        gaps.extend((from < range.start).then_some(from..range.start));
        from = range.end;
    }
    gaps.extend((from < times.end).then_some(from..times.end));
    gaps
}

/// The words that one tile has put on one bus, and the windows on it in order of their start.
struct Traffic<'a> {
    fabric: &'a Fabric,
    sender: usize,
    bus: u16,
    bursts: &'a [Burst],
    windows: &'a [Window],
}

impl Traffic<'_> {
    fn moment(&self, burst: &Burst, time: u64) -> Moment {
        self.fabric.stations[self.sender].clock.moment(burst.pc, time)
    }

    fn burst_at(&self, time: u64) -> Option<&Burst> {
        self.bursts
            .get(self.bursts.partition_point(|it| it.end() <= time))
            .filter(|it| it.start <= time)
    }

    /// How `window` stands to the words sent at `times`, which it did not take.
    fn listener(&self, window: &Window, times: &Range<u64>) -> Listener {
        let (seat, opened) = (usize::from(window.seat), window.change as usize);
        let station = &self.fabric.stations[seat];
        let (id, changes) = (station.clock.id, &station.mux.changes);
        let (change, late_by) = if times.end <= window.times.start {
            (opened, -((window.times.start - times.start) as i64))
        } else if times.start >= window.times.end {
            (opened + 1, (times.end - window.times.end) as i64)
        } else {
            (opened, 0)
        };
        let passed = times.start + geometry::latency(self.bus, id) - geometry::lead(id);
        let then = changes[changes.partition_point(|it| it.time <= passed).saturating_sub(1)];
        let (mux, named) = (self.fabric.writer(seat, changes[change]), source(then));
        Listener { mux, late_by, passed: station.clock.cycle(passed), named }
    }

    /// Of two windows that are as near, the one that has room to spare for the words.
    fn nearest(&self, times: &Range<u64>) -> Option<&Window> {
        self.windows.iter().min_by_key(|Window { times: own, .. }| {
            let distance =
                own.start.saturating_sub(times.end - 1) + times.start.saturating_sub(own.end - 1);
            let far_end = if own.start >= times.end { own.end - 1 } else { own.start };
            (distance, self.burst_at(far_end).is_some())
        })
    }

    fn find_lost(&self, mistakes: &mut Vec<Mistake>) {
        const BOTH: u8 = SendControl::EAST | SendControl::WEST;
        let covered = [SendControl::EAST, SendControl::WEST, BOTH]
            .map(|ways| union(self.windows.iter().filter(|it| it.direction & ways != 0)));
        let mut lost: Vec<(&Burst, Range<u64>)> = Vec::new();
        for burst in self.bursts {
            let covered = &covered[usize::from(burst.control.directions()) - 1];
            for gap in gaps(burst.start..burst.end(), covered) {
                match lost.last_mut().filter(|(_, last)| last.end == gap.start) {
                    Some((_, last)) => last.end = gap.end,
                    None => lost.push((burst, gap)),
                }
            }
        }
        // Finding the nearest window is slow, and only so many are reported.
        for (burst, times) in lost.into_iter().take(64) {
            let listener = self.nearest(&times).map(|it| self.listener(it, &times));
            let (first, words) = (self.moment(burst, times.start), times.end - times.start);
            mistakes.push(Mistake::Lost { first, words, listener });
        }
    }

    /// Receivers may take slices of one send, but then one stops where the next starts. So a window
    /// is suspect if it cuts a send that another takes whole, and has idle cycles at its other end.
    fn find_missed(&self, mistakes: &mut Vec<Mistake>) {
        for window in self.windows {
            let Range { start, end } = window.times;
            let (burst, times) = match (self.burst_at(start), self.burst_at(end - 1)) {
                (Some(burst), None) => (burst, burst.start..start),
                (None, Some(burst)) => (burst, end..burst.end()),
                _ => continue,
            };
            let reaches = |it: &Window| it.direction & burst.control.directions() != 0;
            let takes_all =
                |it: &Window| it.times.start <= burst.start && burst.end() <= it.times.end;
            let is_minor = 2 * (times.end - times.start) <= u64::from(burst.items);
            if !times.is_empty()
                && is_minor
                && reaches(window)
                && self.windows.iter().any(|it| reaches(it) && takes_all(it))
            {
                let (first, words) = (self.moment(burst, times.start), times.end - times.start);
                mistakes.push(Mistake::Missed {
                    first,
                    words,
                    listener: self.listener(window, &times),
                });
            }
        }
    }

    fn find_sent_to_itself(&self, mistakes: &mut Vec<Mistake>) {
        let is_own = |it: &&Window| usize::from(it.seat) == self.sender;
        for window in self.windows.iter().filter(is_own) {
            let overlaps = |burst: &Burst, it: &Window| {
                it.direction & burst.control.directions() != 0
                    && it.times.start < burst.end()
                    && burst.start < it.times.end
            };
            let later =
                &self.bursts[self.bursts.partition_point(|it| it.end() <= window.times.start)..];
            let alone = later.iter().take_while(|it| it.start < window.times.end).find(|burst| {
                burst.control.item_bytes() == 4
                    && overlaps(burst, window)
                    && !self.windows.iter().any(|it| !is_own(&it) && overlaps(burst, it))
            });
            mistakes.extend(alone.map(|burst| Mistake::SentToItself {
                first: self.moment(burst, burst.start),
                mux: self.listener(window, &window.times).mux,
            }));
        }
    }
}

impl Fabric {
    /// By bus, those that reach past `since`.
    fn windows(&self, since: u64) -> Vec<Vec<Window>> {
        let mut windows: Vec<Vec<Window>> = (0..TILES).map(|_| Vec::new()).collect();
        for (seat, station) in (0..).zip(&self.stations) {
            let (id, changes) = (station.clock.id, &station.mux.changes);
            for (change, &opening) in (0..).zip(changes) {
                let Some(bus) = source(opening) else { continue };
                let sent = |time: u64| {
                    (time + geometry::lead(id)).saturating_sub(geometry::latency(bus, id))
                };
                let end = changes.get(change as usize + 1).map_or(u64::MAX, |it| sent(it.time));
                if end > since.max(sent(opening.time)) {
                    let (times, direction) =
                        (sent(opening.time)..end, geometry::direction(bus, id));
                    windows[usize::from(bus)].push(Window { times, seat, direction, change });
                }
            }
        }
        windows.iter_mut().for_each(|each| each.sort_by_key(|it| it.times.start));
        windows
    }

    /// Of those that have not been reviewed.
    fn first_send(&self) -> u64 {
        let firsts = self.stations.iter().filter_map(|station| station.bursts.first());
        firsts.fold(u64::MAX, |first, burst| first.min(burst.start))
    }

    /// Looks at the sends that ended from `times.start` until `times.end`, and forgets them.
    pub fn review_sends(&mut self, times: Range<u64>) {
        let (windows, mut found) = (self.windows(self.first_send().min(times.start)), Vec::new());
        let over = |bursts: &[Burst]| bursts.partition_point(|it| it.end() <= times.end);
        for (sender, station) in self.stations.iter().enumerate() {
            let (id, all) = (station.clock.id, &station.bursts[..over(&station.bursts)]);
            let wide: Vec<_> =
                all.iter().filter(|it| it.control.item_bytes() == 8).copied().collect();
            for (bus, bursts) in [(id, all), (partner(id), &wide[..])] {
                if !bursts.is_empty() {
                    let windows = &windows[usize::from(bus)];
                    let traffic = Traffic { fabric: self, sender, bus, bursts, windows };
                    traffic.find_lost(&mut found);
                    traffic.find_missed(&mut found);
                    traffic.find_sent_to_itself(&mut found);
                }
            }
        }
        found.into_iter().for_each(|mistake| self.mistakes.add(mistake));
        for station in &mut self.stations {
            let gone = over(&station.bursts).min(station.next_burst);
            station.bursts.drain(..gone);
            station.next_burst -= gone;
        }
        let kept = self.first_send().min(times.end);
        for station in &mut self.stations {
            for timeline in [&mut station.mux, &mut station.format, &mut station.fetch] {
                timeline.forget_before(kept.saturating_sub(REACH));
            }
        }
    }

    /// Looks at how a tile has left its row, once it has finished or is at the next barrier.
    pub fn review_row(&mut self, seat: usize, has_finished: bool) {
        let station = &mut self.stations[seat];
        let ((end, pc), clock, mux) = (station.row_end, station.clock, station.mux.last());
        let latest = station.latest.take();
        let came_since = |time| latest.filter(|it| clock.time(it.stored.cycle) >= time);
        if let Some(arrival) = came_since(end) {
            self.mistakes.add(Mistake::AfterRow { arrival, row_end: clock.moment(pc, end) });
        }
        // A mux that has let nothing through yet may be set for the next phase.
        let is_for_later = !has_finished && came_since(mux.time).is_none();
        if let Some(source) = source(mux).filter(|_| !is_for_later) {
            let last_send = self.seat_of(source).and_then(|sender| {
                let station = &self.stations[sender];
                station.bursts.last().map(|it| station.clock.moment(it.pc, it.end() - 1))
            });
            let mux = self.writer(seat, mux);
            self.mistakes.add(Mistake::MuxLeftOpen { mux, source, last_send });
        }
    }
}
