//! Runs the tiles and the fabric in turns, with the results of running them cycle by cycle.
//!
//! A tile is *engaged* from its first exchange instruction until its words have gone and its mux has
//! been closed for long enough. Any other tile runs at full speed. An engaged one runs ahead only
//! through *blind* turns, which cannot see or disturb the words, so a whole row is one stride. Before
//! any other turn it is held until the fabric has caught up. The fabric in turn goes as far as the
//! slowest tile, since any tile may yet send. Nothing depends on the order within a round.

use ipusim_isa::{Operation, csr, memory};
use ipusim_tile::{Cause, Context, Fault, Port, Signal, Stop, timing::SUPERVISOR_SYNC};
use rayon::prelude::*;

use crate::{
    History, Mistake, Node, Phase, Update,
    barrier::Barriers,
    fabric::{Clock, Fabric, START, Station},
    geometry::{self, SHORTEST, partner},
    review::REACH,
};

/// How far a tile runs ahead blind, and how many sends may wait for review. Both bound the memory
/// that a runaway takes.
const LONGEST_STRIDE: u64 = 1 << 20;
const MOST_EVENTS: usize = 1 << 23;

/// Why a tile stopped.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum End {
    Stopped(Stop),
    /// It waits for a barrier that will never pass.
    Stranded,
}

/// The lists of tiles are in the order of the nodes.
pub struct Outcome {
    pub ends: Vec<End>,
    pub mistakes: Vec<Mistake>,
    /// Empty unless they were asked for.
    pub histories: Vec<History>,
}

enum State {
    Running,
    /// It has come to a `sync` with this zone, and the barrier has not heard yet.
    Arriving(i64),
    Waiting {
        barrier: u64,
        zone: i64,
    },
    Stopped(Stop),
}

/// What the scheduler knows of a tile. Cycles are the tile's own.
struct Seat {
    clock: Clock,
    state: State,
    /// Of its next turn, or of its release once it has been given one.
    cycle: u64,
    is_engaged: bool,
    /// Before this cycle, its memory is as it should be and all that it sends has been read.
    settled: u64,
    /// Whether it stands before a turn that is not blind.
    is_held: bool,
    /// The memory element of its last settled turn. Code elsewhere may still be arriving.
    element: u32,
    /// Its latest `sync` with other tiles, or else its entry.
    last_sync: u32,
    history: Option<History>,
}

fn port(node: &mut impl Node) -> &mut Port {
    node.tile().port().expect("the run has connected it")
}

impl Seat {
    fn can_move(&self, limit: u64) -> bool {
        matches!(self.state, State::Running)
            && match self.is_engaged {
                true => !self.is_held || self.cycle < self.settled,
                false => self.clock.time(self.cycle) < limit,
            }
    }

    /// Goes as far as it can or, unless it is engaged, until the chip's time is `limit`.
    fn go(&mut self, node: &mut impl Node, limit: u64) {
        let (furthest, unwatched) = (node.tile().cycle() + LONGEST_STRIDE, node.unwatched_until());
        while matches!(self.state, State::Running) {
            port(node).is_open = self.is_engaged;
            let tile = node.tile();
            let (cycle, element) = (tile.cycle(), memory::element(tile.pc(Context::SUPERVISOR)));
            self.cycle = cycle;
            if !self.is_engaged || cycle < self.settled {
                self.element = element;
            }
            self.is_held = cycle >= furthest || element != self.element || !tile.is_turn_blind();
            let until = match self.is_engaged {
                false if self.clock.time(cycle) >= limit => break,
                false => self.clock.cycle(limit),
                true if self.is_held && cycle >= self.settled => break,
                true => cycle + 1,
            };
            let heard = port(node).events.as_ref().map_or(0, Vec::len);
            let is_direct = self.is_engaged && !self.is_held && cycle < unwatched;
            let stop = if is_direct { node.tile().step() } else { node.run_until(until) };
            let mut news = port(node).events.iter().flat_map(|events| &events[heard..]);
            if let Some(send) = news.find(|it| matches!(it.signal, Signal::Send { .. })) {
                self.settled = self.settled.min(send.cycle);
            }
            match stop {
                Some(Stop::Fault(Fault {
                    cause: Cause::NeedsOtherTiles(operation),
                    instruction,
                    pc,
                    ..
                })) => {
                    match instruction.filter(|_| self.is_engaged && operation == Operation::Sync) {
                        Some(sync) => {
                            (self.state, self.last_sync) = (State::Arriving(sync.operand(0)), pc)
                        }
                        None => (self.is_engaged, self.element) = (true, memory::element(pc)),
                    }
                }
                Some(stop) => self.state = State::Stopped(stop),
                None => {}
            }
        }
        self.cycle = node.tile().cycle();
        node.tile().shed_code();
    }
}

struct Chip<'a, N> {
    nodes: &'a mut [N],
    seats: Vec<Seat>,
    fabric: Fabric,
    barriers: Barriers,
    /// The sends before this time have been reviewed.
    reviewed: u64,
    unreviewed_events: usize,
}

/// Runs tiles with distinct ids until none can go on, on the present thread pool. Tiles that are not
/// among them count as having reached every barrier.
pub fn run(nodes: &mut [impl Node], records: bool) -> Outcome {
    let stations: Vec<_> =
        nodes.iter_mut().map(|it| Station::new(it.id(), it.tile(), records)).collect();
    let seat = |(node, station): (&mut _, &Station)| {
        let tile = Node::tile(node);
        let mut port = Port::default();
        port.events = Some(Vec::new());
        tile.connect(Some(port));
        // The host's write could not reach the partner before.
        let pair = tile.csr(Context::SUPERVISOR, csr::INCOMING_MUXPAIR);
        if let Some(pair) = pair.filter(|&it| it != 0 && tile.instructions() == 0) {
            tile.set_csr(Context::SUPERVISOR, csr::INCOMING_MUXPAIR, pair);
        }
        let pc = tile.upcoming().map_or(0, |turn| turn.pc);
        Seat {
            clock: station.clock,
            state: State::Running,
            cycle: tile.cycle(),
            is_engaged: !station.is_idle(START),
            settled: 0,
            is_held: false,
            element: memory::element(pc),
            last_sync: pc,
            history: records.then(History::default),
        }
    };
    let seats = nodes.iter_mut().zip(&stations).map(seat).collect();
    let (fabric, barriers) = (Fabric::new(stations), Barriers::new(nodes.len()));
    let mut chip = Chip { nodes, seats, fabric, barriers, reviewed: 0, unreviewed_events: 0 };
    while chip.round() {}
    chip.finish()
}

impl<N: Node> Chip<'_, N> {
    fn running(&self) -> impl Iterator<Item = &Seat> {
        self.seats.iter().filter(|seat| matches!(seat.state, State::Running))
    }

    /// Says whether any tile is still running.
    fn round(&mut self) -> bool {
        // While some are held, the others only need to get past them. They then go on all together.
        let held = self.running().filter(|seat| seat.is_engaged && seat.is_held);
        let limit = held.map(|seat| seat.clock.time(seat.cycle) + 1).max().unwrap_or(u64::MAX);
        let movers = self.seats.iter_mut().zip(&mut *self.nodes).enumerate();
        let mut movers: Vec<_> = movers.filter(|(_, (seat, _))| seat.can_move(limit)).collect();
        movers.par_iter_mut().for_each(|(_, (seat, node))| seat.go(*node, limit));
        let moved: Vec<_> = movers.into_iter().map(|(index, _)| index).collect();
        moved.into_iter().for_each(|index| self.hear(index));

        let released = self.release();
        let Some(slowest) = self.running().map(|it| it.clock.time(it.cycle)).min() else {
            return false;
        };
        self.fabric.advance(slowest, self.nodes);
        if !released.is_empty() {
            released.into_iter().for_each(|index| self.fabric.review_row(index, false));
            self.review(self.fabric.now);
        } else if self.unreviewed_events > MOST_EVENTS {
            self.review(self.fabric.now - REACH);
        }
        self.settle();
        true
    }

    fn review(&mut self, until: u64) {
        self.fabric.review_sends(self.reviewed..until);
        (self.reviewed, self.unreviewed_events) = (until, 0);
    }

    /// Passes on what a tile has just done.
    fn hear(&mut self, index: usize) {
        let (clock, port) = (self.seats[index].clock, port(&mut self.nodes[index]));
        let (events, (row_end, pc)) = (port.events.replace(Vec::new()), port.row_end);
        for event in events.into_iter().flatten() {
            self.unreviewed_events += 1;
            self.fabric.hear(index, event);
            match event.signal {
                Signal::StandAside(count) => {
                    self.barriers.arrive(index, count.into(), clock.time(event.cycle));
                }
                Signal::MuxPair(_) if let Some(other) = self.fabric.seat_of(partner(clock.id)) => {
                    self.seats[other].is_engaged = true;
                }
                _ => {}
            }
        }
        let seat = &mut self.seats[index];
        if pc != 0 {
            self.fabric.stations[index].row_end = (clock.time(row_end), pc);
        }
        if let Some(phase) = seat.history.as_mut().and_then(|it| it.phases.last_mut()) {
            phase.row_end = phase.row_end.max(row_end);
        }
        if let State::Arriving(zone) = seat.state {
            if zone == 3 {
                self.barriers.arrive(index, 1, clock.time(seat.cycle));
            }
            seat.state = State::Waiting { barrier: self.barriers.reached(index), zone };
        }
    }

    /// Lets go the tiles whose barriers have passed, and lists those that start a phase.
    fn release(&mut self) -> Vec<usize> {
        let mut starting = Vec::new();
        for (index, (seat, node)) in self.seats.iter_mut().zip(&mut *self.nodes).enumerate() {
            let State::Waiting { barrier, zone } = seat.state else { continue };
            let Some(time) = self.barriers.release(barrier) else { continue };
            let (arrived, due) =
                (seat.cycle, seat.clock.cycle(time + geometry::skew(seat.clock.id)));
            let released = due.max(arrived + SUPERVISOR_SYNC);
            port(node).releases.push_back(released);
            (seat.state, seat.cycle, seat.is_held) = (State::Running, released, false);
            let phase = Phase { arrived, released, row_end: released };
            seat.history.iter_mut().for_each(|history| history.phases.push(phase));
            starting.extend((zone == 3).then_some(index));
        }
        starting
    }

    /// Tells the engaged tiles how far they may now go.
    fn settle(&mut self) {
        let now = self.fabric.now;
        // A tile may send at once, and the word then needs time to arrive.
        let quiet = self.fabric.next_activity().min(now + SHORTEST);
        for index in 0..self.seats.len() {
            let seat = &mut self.seats[index];
            if !seat.is_engaged || !matches!(seat.state, State::Running) {
                continue;
            }
            let time = seat.clock.time(seat.cycle);
            seat.settled = seat.clock.cycle(quiet) + 1;
            if seat.is_held && time <= quiet {
                seat.is_engaged = time > now || !self.fabric.stations[index].is_idle(time);
                self.update_registers(index, time);
            }
        }
    }

    fn update_registers(&mut self, index: usize, time: u64) {
        let (seat, tile) = (&mut self.seats[index], self.nodes[index].tile());
        for (index, value) in self.fabric.stations[index].registers(time) {
            if tile.csr(Context::SUPERVISOR, index) != Some(value) {
                tile.update_incoming(index, value);
                let update = Update { cycle: seat.cycle, index, value };
                seat.history.iter_mut().for_each(|history| history.updates.push(update));
            }
        }
    }

    fn finish(mut self) -> Outcome {
        self.fabric.advance(u64::MAX, self.nodes);
        let has_finished = |seat: &Seat| matches!(seat.state, State::Stopped(Stop::Finished));
        for index in 0..self.seats.len() {
            self.update_registers(index, u64::MAX);
            self.nodes[index].tile().connect(None);
            if has_finished(&self.seats[index]) {
                self.fabric.review_row(index, true);
            }
        }
        // A tile that broke off explains the words that were meant for it.
        let broke_off = |it: &Seat| matches!(it.state, State::Stopped(_)) && !has_finished(it);
        if !self.seats.iter().any(broke_off) {
            self.review(u64::MAX);
        }
        let hang = self.hang();
        let (mut ends, mut histories) = (Vec::new(), Vec::new());
        for (seat, station) in self.seats.into_iter().zip(self.fabric.stations) {
            ends.push(if let State::Stopped(stop) = seat.state {
                End::Stopped(stop)
            } else {
                End::Stranded
            });
            let recorded = seat.history.zip(station.record);
            histories.extend(recorded.map(|(it, arrivals)| History {
                arrivals,
                end: seat.cycle,
                ..it
            }));
        }
        let mut mistakes = self.fabric.mistakes.list;
        mistakes.extend(hang);
        Outcome { ends, mistakes, histories }
    }

    /// The first barrier that some tile waits for in vain.
    fn hang(&self) -> Option<Mistake> {
        let awaited = |seat: &Seat| match seat.state {
            State::Waiting { barrier, .. } => Some(barrier),
            _ => None,
        };
        let place = |seat: &Seat| seat.clock.moment(seat.last_sync, seat.clock.time(seat.cycle));
        let waiters: Vec<_> = self.seats.iter().filter(|it| awaited(it).is_some()).collect();
        let waiter = waiters.iter().min_by_key(|it| awaited(it))?;
        let number = (0..self.seats.len()).map(|index| self.barriers.reached(index)).min()? + 1;
        let seats = self.seats.iter().enumerate();
        let absent: Vec<_> =
            seats.filter(|(index, _)| self.barriers.reached(*index) < number).collect();
        Some(Mistake::Barrier {
            number,
            waiter: place(waiter),
            waiting: waiters.len(),
            absentee: place(absent.first()?.1),
            absent: absent.len(),
        })
    }
}
