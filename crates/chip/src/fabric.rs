//! The buses and muxes, cycle by cycle.
//!
//! Each tile drives a bus, and each mux taps one. A bus is a ring of the words that were put on it
//! lately. No word takes less than [`SHORTEST`] cycles, so within a window of that length the tiles
//! can take their turns one after another. Stretches with nothing in flight are skipped.
//!
//! All times here are the chip's. Only a [`Moment`] has a tile's own.

use std::{collections::VecDeque, ops::Range};

use ipusim_isa::{csr, memory};
use ipusim_tile::{Context, ContextState, Event, SendControl, Signal, Tile};

use crate::{
    Arrival, Mistake, Moment, Node, Word,
    geometry::{self, LONGEST, SHORTEST, TILES, partner},
    mistake::Mistakes,
    timeline::{Change, Timeline},
};

/// The chip's time when a run starts. It leaves room to look back.
pub(crate) const START: u64 = 1 << 10;
const RING: usize = 256;
const _: () = assert!(RING as u64 > LONGEST + 2 * SHORTEST);
/// How far past its PC the supervisor fetches, in bytes.
const PREFETCH: u32 = 64;

/// Converts between the cycles of a tile and the chip's time.
#[derive(Clone, Copy)]
pub(crate) struct Clock {
    pub id: u16,
    ahead: u64,
}

impl Clock {
    /// A run starts as if a barrier had just released its tiles.
    pub fn new(id: u16, first_cycle: u64) -> Self {
        Self { id, ahead: (START + geometry::skew(id)).wrapping_sub(first_cycle) }
    }

    pub fn time(self, cycle: u64) -> u64 {
        cycle.wrapping_add(self.ahead)
    }

    pub fn cycle(self, time: u64) -> u64 {
        match time.max(START + geometry::skew(self.id)) {
            u64::MAX => u64::MAX,
            time => time.wrapping_sub(self.ahead),
        }
    }

    pub fn moment(self, pc: u32, time: u64) -> Moment {
        Moment { tile: self.id, pc, cycle: self.cycle(time) }
    }
}

/// What one instruction sends.
#[derive(Clone, Copy)]
pub(crate) struct Burst {
    pub start: u64,
    pub items: u16,
    address: u32,
    pub control: SendControl,
    pub pc: u32,
}

impl Burst {
    pub fn end(&self) -> u64 {
        self.start + u64::from(self.items)
    }
}

/// What a bus carried at one time.
#[derive(Clone, Copy, Default)]
struct Slot {
    time: u64,
    directions: u8,
    word: Word,
}

#[derive(Clone, Default)]
struct Bus {
    /// Empty until its first word.
    ring: Vec<Slot>,
    /// The latest unbroken run of words, and the end of the one before.
    run: Range<u64>,
    earlier_end: u64,
}

impl Bus {
    fn is_silent(&self, times: Range<u64>) -> bool {
        times.start >= self.run.end
            || times.start >= self.earlier_end && times.end <= self.run.start
    }
}

/// One tile's place on the fabric.
pub(crate) struct Station {
    pub clock: Clock,
    pub mux: Timeline,
    pub format: Timeline,
    /// The address of the exchange instruction that the supervisor is near.
    pub fetch: Timeline,
    /// When the latest row ends, and its last instruction.
    pub row_end: (u64, u32),
    /// Those before `next_burst` have gone, and wait to be reviewed.
    pub bursts: Vec<Burst>,
    pub next_burst: usize,
    base: u32,
    delta: u32,
    /// Writes of those two that are still to come.
    pointers: VecDeque<(u64, Signal)>,
    /// This tile's half of a 64-bit item, while its partner's takes one more cycle.
    waiting_half: Option<(Word, Change)>,
    pub latest: Option<Arrival>,
    /// All arrivals, if they are wanted.
    pub record: Option<Vec<Arrival>>,
}

impl Station {
    pub fn new(id: u16, tile: &Tile, records: bool) -> Self {
        let read = |index| tile.csr(Context::SUPERVISOR, index).unwrap_or(0);
        Self {
            clock: Clock::new(id, tile.cycle()),
            mux: Timeline::new(read(csr::INCOMING_MUX)),
            format: Timeline::new(read(csr::INCOMING_FORMAT)),
            fetch: Timeline::new(0),
            row_end: (0, 0),
            bursts: Vec::new(),
            next_burst: 0,
            base: read(csr::INCOMING_BASE),
            delta: read(csr::INCOMING_DELTA),
            pointers: VecDeque::new(),
            waiting_half: None,
            latest: None,
            record: records.then(Vec::new),
        }
    }

    fn move_pointer(&mut self, time: u64) {
        while let Some((_, signal)) = self.pointers.pop_front_if(|(from, _)| *from <= time) {
            match signal {
                Signal::Base(base) => self.base = base,
                Signal::Delta(delta) => self.delta = delta,
                _ => {}
            }
        }
    }

    /// The registers that change without the tile, once all words up to `time` have arrived.
    pub fn registers(&mut self, time: u64) -> [(u16, u32); 2] {
        self.move_pointer(time);
        [(csr::INCOMING_DELTA, self.delta), (csr::INCOMING_MUX, self.mux.at(time).value)]
    }

    fn next_send(&self) -> u64 {
        self.bursts.get(self.next_burst).map_or(u64::MAX, |burst| burst.start)
    }

    /// Whether no word can come or go from `time` on, until it gives another signal.
    pub fn is_idle(&self, time: u64) -> bool {
        let mux = self.mux.last();
        source(mux).is_none()
            && mux.time + geometry::lead(self.clock.id) < time
            && self.format.last().value == 0
            && self.next_send() == u64::MAX
    }
}

/// The tile that a value of the mux names.
pub(crate) fn source(mux: Change) -> Option<u16> {
    u16::try_from(mux.value).ok().filter(|&id| id < TILES)
}

/// The rule for clashes is not public. Working schedules keep clear of both interleaved elements.
fn bank(address: u32) -> u32 {
    memory::element(address & !8)
}

fn is_fetched(address: u32, pc: u32) -> bool {
    pc != 0 && (bank(pc)..=bank((pc + PREFETCH).min(memory::REGION1 - 4))).contains(&bank(address))
}

/// A source, with what follows from it for one receiver.
#[derive(Clone, Copy)]
struct Route {
    bus: u16,
    latency: u64,
    direction: u8,
}

impl Route {
    fn new(bus: u16, to: u16) -> Self {
        Self { bus, latency: geometry::latency(bus, to), direction: geometry::direction(bus, to) }
    }
}

pub(crate) struct Fabric {
    pub stations: Vec<Station>,
    /// By id: the tile's station, if it takes part.
    seats: Vec<Option<usize>>,
    /// By id.
    buses: Vec<Bus>,
    /// All before this has happened.
    pub now: u64,
    /// From when no word that has been sent can still arrive.
    drained: u64,
    pub mistakes: Mistakes,
}

impl Fabric {
    pub fn new(stations: Vec<Station>) -> Self {
        let mut seats = vec![None; TILES.into()];
        for (seat, station) in stations.iter().enumerate() {
            seats[usize::from(station.clock.id)] = Some(seat);
        }
        let (buses, mistakes) = (vec![Bus::default(); TILES.into()], Mistakes::default());
        Self { stations, seats, buses, now: START, drained: 0, mistakes }
    }

    pub fn seat_of(&self, id: u16) -> Option<usize> {
        self.seats[usize::from(id)]
    }

    /// The instruction that made a change to the mux at `seat`.
    pub fn writer(&self, seat: usize, change: Change) -> Moment {
        let clock = self.stations[seat].clock;
        match self.seat_of(partner(clock.id)).filter(|_| change.by_partner) {
            Some(other) => self.stations[other].clock.moment(change.pc, change.time - 1),
            None => clock.moment(change.pc, change.time),
        }
    }

    pub fn hear(&mut self, seat: usize, Event { cycle, pc, signal }: Event) {
        let station = &mut self.stations[seat];
        let (id, time) = (station.clock.id, station.clock.time(cycle));
        let change = |value| Change { time, value, pc, by_partner: false };
        let near = station.fetch.last().value;
        if near == 0 || (bank(pc), bank(pc + PREFETCH)) != (bank(near), bank(near + PREFETCH)) {
            station.fetch.write(change(pc));
        }
        match signal {
            Signal::Send { address, items, control } => {
                station.bursts.push(Burst { start: time, items, address, control, pc });
            }
            Signal::Mux(value) => station.mux.write(change(value)),
            Signal::MuxPair(value) => {
                station.mux.write(change(value));
                if let Some(other) = self.seat_of(partner(id)) {
                    let second = Change { time: time + 1, by_partner: true, ..change(value ^ 2) };
                    self.stations[other].mux.write(second);
                }
            }
            Signal::Format(value) => station.format.write(change(value)),
            Signal::Base(_) | Signal::Delta(_) => station.pointers.push_back((time, signal)),
            Signal::StandAside(_) => {}
        }
    }

    /// The first time from now on at which a word may move, of those that tiles have asked for.
    pub fn next_activity(&self) -> u64 {
        if self.now < self.drained {
            return self.now;
        }
        self.stations.iter().fold(u64::MAX, |first, it| first.min(it.next_send())).max(self.now)
    }

    /// Moves all words until `time`. Every signal that holds before then must have been heard.
    pub fn advance(&mut self, time: u64, nodes: &mut [impl Node]) {
        while let start = self.next_activity()
            && start < time
        {
            self.now = time.min(start + SHORTEST);
            for (seat, node) in nodes.iter_mut().enumerate() {
                self.serve(seat, start, node);
            }
        }
        self.now = self.now.max(time);
    }

    /// Does all that happens to one tile from `start` until now.
    fn serve(&mut self, seat: usize, start: u64, node: &mut impl Node) {
        let station = &mut self.stations[seat];
        let (id, lead) = (station.clock.id, geometry::lead(station.clock.id));
        let (mux, is_steady) =
            (station.mux.at(start - lead), station.mux.next_change() >= self.now - lead);
        let is_silent = |bus: u16| {
            let latency = geometry::latency(bus, id);
            self.buses[usize::from(bus)].is_silent(start - latency..self.now - latency)
        };
        let is_busy = station.next_send() < self.now || station.waiting_half.is_some();
        if !is_busy && is_steady && source(mux).is_none_or(is_silent) {
            return;
        }
        let mut route = Route::new(id, id);
        for time in start..self.now {
            let sent = self.send(seat, time, node);
            if let Some((half, mux)) = self.stations[seat].waiting_half.take() {
                self.join(seat, (time, mux), (half, time), sent, node);
            }
            let mux = self.stations[seat].mux.at(time - lead);
            let Some(bus) = source(mux) else { continue };
            if bus != route.bus {
                route = Route::new(bus, id);
            }
            if let Some(word) = self.tap(route, time) {
                self.take(seat, (time, mux), word, sent, node);
            }
        }
    }

    /// Puts on the buses what the tile sends at `time`, and gives the first word of it.
    fn send(&mut self, seat: usize, time: u64, node: &mut impl Node) -> Option<Word> {
        let station = &mut self.stations[seat];
        let burst = *station.bursts.get(station.next_burst).filter(|it| it.start <= time)?;
        station.next_burst += usize::from(time + 1 >= burst.end());
        let (sent, bytes) = (station.clock.moment(burst.pc, time), burst.control.item_bytes());
        let address = burst.address + bytes * (time.min(burst.end() - 1) - burst.start) as u32;
        let mut read = |address| {
            let bits = node.tile().read(address, 4).and_then(|bytes| bytes.try_into().ok());
            let bits = u32::from_le_bytes(bits.expect("the tile has checked the address"));
            Word { bits, undefined: node.undefined_bits(address), address, sent }
        };
        let (word, directions) = (read(address), burst.control.directions());
        self.drive(sent.tile, Slot { time, directions, word });
        if bytes == 8 {
            self.drive(partner(sent.tile), Slot { time, directions, word: read(address + 4) });
        }
        if is_fetched(address, burst.pc) {
            self.mistakes.add(Mistake::SendsFromCode { word });
        }
        self.drained = self.drained.max(time + LONGEST + 2);
        Some(word)
    }

    fn drive(&mut self, bus: u16, slot: Slot) {
        let Bus { ring, run, earlier_end } = &mut self.buses[usize::from(bus)];
        // Within a window, the partner's words may come out of order.
        if slot.time > run.end {
            (*earlier_end, run.start) = (run.end, slot.time);
        }
        *run = run.start.min(slot.time)..run.end.max(slot.time + 1);
        ring.resize(RING, Slot::default());
        let earlier = std::mem::replace(&mut ring[slot.time as usize % RING], slot);
        if earlier.time == slot.time {
            let sends = [earlier.word.sent, slot.word.sent];
            self.mistakes.add(Mistake::BusClash { bus, sends });
        }
    }

    /// The word that comes by `route` to be stored at `time`.
    fn tap(&self, route: Route, time: u64) -> Option<Word> {
        let sent = time - route.latency;
        let slot = self.buses[usize::from(route.bus)].ring.get(sent as usize % RING)?;
        (slot.time == sent && slot.directions & route.direction != 0).then_some(slot.word)
    }

    /// Deals with a word that the mux has let through.
    fn take(
        &mut self,
        seat: usize,
        (time, mux): (u64, Change),
        word: Word,
        sent: Option<Word>,
        node: &mut impl Node,
    ) {
        let station = &mut self.stations[seat];
        // An item is stored with its later half, and by the format of two cycles before that.
        for direction in [SendControl::EAST, SendControl::WEST] {
            let is_first = geometry::is_passed_first(station.clock.id, direction);
            if station.format.at(time + u64::from(is_first) - 2).value == u32::from(direction) {
                match is_first {
                    true => station.waiting_half = Some((word, mux)),
                    false => self.join(seat, (time, mux), (word, time - 1), sent, node),
                }
                return;
            }
        }
        match station.format.at(time).value {
            0 => self.store(seat, (time, mux), &[word], sent, node),
            _ => self.refuse_format(seat, (time, mux), word, false),
        }
    }

    /// Stores `half` with the word that the partner's mux let through at `other_time`.
    fn join(
        &mut self,
        seat: usize,
        at: (u64, Change),
        (half, other_time): (Word, u64),
        sent: Option<Word>,
        node: &mut impl Node,
    ) {
        let id = self.stations[seat].clock.id;
        let other = self.seat_of(partner(id)).and_then(|other| {
            let mux = self.stations[other].mux.at(other_time - geometry::lead(id));
            self.tap(Route::new(source(mux)?, partner(id)), other_time)
        });
        match other {
            Some(other) if id & 2 == 0 => self.store(seat, at, &[half, other], sent, node),
            Some(other) => self.store(seat, at, &[other, half], sent, node),
            None => self.refuse_format(seat, at, half, true),
        }
    }

    #[cold]
    fn refuse_format(
        &mut self,
        seat: usize,
        (time, mux): (u64, Change),
        word: Word,
        is_half: bool,
    ) {
        let (stored, station) = (self.stored(seat, time, mux), &mut self.stations[seat]);
        let change = station.format.at(if is_half { time - 2 } else { time });
        let format = station.clock.moment(change.pc, change.time);
        self.mistakes.add(Mistake::Format { word, stored, format, is_half });
    }

    /// When the partner set the mux, the tile's own row has to stand for it.
    fn stored(&mut self, seat: usize, time: u64, mux: Change) -> Moment {
        let station = &mut self.stations[seat];
        let pc = if mux.by_partner { station.fetch.at(time).value } else { mux.pc };
        station.clock.moment(pc, time)
    }

    fn store(
        &mut self,
        seat: usize,
        (time, mux): (u64, Change),
        words: &[Word],
        sent: Option<Word>,
        node: &mut impl Node,
    ) {
        let stored = self.stored(seat, time, mux);
        let (station, mistakes) = (&mut self.stations[seat], &mut self.mistakes);
        station.move_pointer(time);
        let (first, bytes) = (station.base.wrapping_add(station.delta), 4 * words.len() as u32);
        station.delta = station.delta.wrapping_add(bytes);
        let arrival = Arrival { word: words[0], address: first, stored };
        if !memory::contains(first) || !first.is_multiple_of(bytes) {
            return mistakes.add(Mistake::Address { arrival, bytes });
        }
        let tile = node.tile();
        let is_running = |it: &Context| tile.state(*it) == ContextState::Running;
        if let Some(worker) = Context::WORKERS.into_iter().find(is_running) {
            mistakes.add(Mistake::Workers { arrival, worker: worker.index(), pc: tile.pc(worker) });
        }
        if let Some(send) = sent.filter(|it| bank(it.address) == bank(first)) {
            mistakes.add(Mistake::SendClash { arrival, send });
        }
        let fetch = station.fetch.at(time).value;
        if time < station.row_end.0 && is_fetched(first, fetch) {
            mistakes.add(Mistake::FetchClash { arrival, fetch });
        }
        for (&word, address) in words.iter().zip((first..).step_by(4)) {
            let arrival = Arrival { word, address, stored };
            node.tile().write(address, &word.bits.to_le_bytes());
            if !node.received(&arrival) {
                mistakes.add(Mistake::Stray { arrival });
            }
            station.record.iter_mut().for_each(|record| record.push(arrival));
            station.latest = Some(arrival);
        }
    }
}
