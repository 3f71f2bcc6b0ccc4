//! One tile of a chip, run alone against a record of what the others did to it. That is how the
//! tools that know only one tile work on any.

use std::sync::Arc;

use ipusim_chip::{Arrival, History};
use ipusim_tile::{Port, Tile};

use crate::{Loaded, Location, RunState};

#[derive(Clone)]
pub(crate) struct Replay {
    history: Arc<History>,
    /// How many of each have been applied.
    arrivals: usize,
    updates: usize,
}

impl Replay {
    /// Connects a tile that is at its entry.
    pub fn new(history: Arc<History>, tile: &mut Tile) -> Self {
        let mut port = Port::default();
        port.is_open = true;
        port.releases = history.phases.iter().map(|it| it.released).collect();
        tile.connect(Some(port));
        Self { history, arrivals: 0, updates: 0 }
    }

    /// The first cycle whose turn would see something new.
    pub fn next_due(&self) -> u64 {
        let arrival = self.history.arrivals.get(self.arrivals).map(|it| it.stored.cycle + 1);
        let update = self.history.updates.get(self.updates).map(|it| it.cycle);
        arrival.into_iter().chain(update).min().unwrap_or(u64::MAX)
    }
}

impl RunState {
    /// Applies what the tile's next turn is to see, or all that is left if it has none.
    pub(crate) fn catch_up(&mut self, loaded: &Loaded) {
        if self.calls.replay.is_none() {
            return;
        }
        let has_ended = self.tile.upcoming().is_none() && !self.has_calls_left(loaded);
        let Some(Replay { history, arrivals, updates }) = &mut self.calls.replay else { return };
        let now = if has_ended { u64::MAX } else { self.tile.cycle() };
        for arrival in history.arrivals[*arrivals..].iter().take_while(|it| it.stored.cycle < now) {
            self.tile.write(arrival.address, &arrival.word.bits.to_le_bytes());
            self.sanitizer.iter_mut().for_each(|it| _ = it.received(arrival));
            *arrivals += 1;
        }
        for update in history.updates[*updates..].iter().take_while(|it| it.cycle <= now) {
            self.tile.update_incoming(update.index, update.value);
            *updates += 1;
        }
    }

    /// The words that have come from other tiles so far.
    pub fn arrivals(&self) -> &[Arrival] {
        self.calls.replay.as_ref().map_or(&[], |it| &it.history.arrivals[..it.arrivals])
    }
}

impl Loaded {
    /// As in "came from tile 2 at cycle 300. That sent it at cycle 250, from ...".
    pub fn describe_arrival(&self, Arrival { word, stored, .. }: &Arrival) -> String {
        let (id, sender) = (word.sent.tile, self.member(word.sent.tile.into()).unwrap_or(self));
        let address = sender.describe_address(word.address);
        let address = address.unwrap_or_else(|| format!("{:#x}", word.address));
        let place =
            match Location::of(sender.linked(), ipusim_tile::Context::SUPERVISOR, word.sent.pc) {
                Location { file: Some(file), line: Some(line), .. } => {
                    format!("{}:{line}", crate::printable(&file))
                }
                Location { pc, .. } => format!("{pc:#x}"),
            };
        format!(
            "came from tile {id} at cycle {}, which sent it from {address} at its cycle {}, at {place}",
            stored.cycle, word.sent.cycle
        )
    }
}
