//! "Who last wrote this?"

use ipusim_isa::Registers;
use ipusim_run::Array;
use ipusim_tile::{Retired, Turn};

use super::{Pause, Session};
use crate::{
    Trigger, TypedPlace,
    error::{Result, refuse},
    history::{History, Lookback},
    point::{accessed, before_store},
};

#[derive(Clone, Debug)]
pub enum Writer {
    /// It is as it was at the entry.
    Nobody,
    /// The case gave it to this step, counted from 0.
    Step(usize),
    /// With `set`, at this cycle.
    User(u64),
    /// It came by exchange.
    Tile(ipusim_run::Arrival),
    Instruction(Box<LastWrite>),
}

#[derive(Clone, Debug)]
pub struct LastWrite {
    /// In a bundle, its `pc` is that of the half that wrote.
    pub turn: Turn,
    pub old: Array,
    pub new: Array,
}

impl Session {
    /// Looks back for the last write to any part of what `target` names, and returns to the present.
    ///
    /// Instructions write accumulators, weights and control registers without naming them, so for
    /// those it finds the last change of value.
    pub fn last_write(&mut self, target: &str, pause: Pause) -> Result<Writer> {
        let place = self.operand(target)?.place()?;
        place.read(self.tile())?;
        let (now, edited) = (self.history.cycle(), self.history.last_edit(&place));
        let search = self.history.search(pause, |history| {
            let edited = edited.filter(|&cycle| history.cycle() < cycle).map(Writer::User);
            let (step, earlier) = (history.now().step, history.now().run.arrivals().len());
            let written = replay_write(history, &place);
            let arrived = arrival_in(history, earlier, &place).map(Writer::Tile);
            let next = history.now().step;
            let is_given =
                next != step && is_given(&self.loaded.calls[next], &place, written.is_some());
            let given = is_given.then_some(Writer::Step(next));
            edited
                .or(given)
                .or(arrived)
                .or(written.map(|write| Writer::Instruction(Box::new(write))))
        });
        self.history.go_back(now);
        Ok(match search {
            Lookback::Found(writer) => writer,
            Lookback::Nothing => edited.map_or(Writer::Nobody, Writer::User),
            Lookback::Paused => refuse!("interrupted"),
        })
    }
}

/// The last word to have arrived in `place`, after the `earlier` ones.
pub(super) fn arrival_in(
    history: &History,
    earlier: usize,
    place: &TypedPlace,
) -> Option<ipusim_run::Arrival> {
    let range = place.address().map(|_| place.range())?;
    let mut news = history.now().run.arrivals()[earlier..].iter();
    news.rfind(|it| it.address < range.end && range.start < it.address + 4).copied()
}

/// Whether the start of a call set a place. `changed` is whether the turn before it seemed to.
fn is_given(call: &ipusim_run::Call, place: &TypedPlace, changed: bool) -> bool {
    let registers = call.given_registers() & place.register_set();
    call.contexts().contains(&place.context) && !registers.is_empty()
        || changed && place.address().is_none()
}

/// Replays one turn, and tells what it wrote to `place`.
pub(super) fn replay_write(history: &mut History, place: &TypedPlace) -> Option<LastWrite> {
    let tile = &history.now().run.tile;
    if place.address().is_some() {
        return history.replay(|now, retired| {
            accessed(place, Trigger::Write, retired)?;
            let new = place.read(&now.run.tile).ok()?;
            Some(LastWrite { turn: retired.turn, old: before_store(place, &new, retired), new })
        });
    }
    let issuer = tile.upcoming().map(|turn| turn.context);
    let could_write = [place.context, ipusim_tile::Context::SUPERVISOR].map(Some).contains(&issuer);
    let old = could_write.then(|| place.read(tile).ok()).flatten();
    history.replay(|now, retired| {
        let (old, new) = (old?, place.read(&now.run.tile).ok()?);
        let turn = Turn { pc: place.writer_in(retired), ..retired.turn };
        (old != new || names(retired, place)).then_some(LastWrite { turn, old, new })
    })
}

/// Whether an instruction has one of the place's registers as a destination.
fn names(retired: &Retired, place: &TypedPlace) -> bool {
    let registers = place.register_set() & Registers::WRITABLE;
    retired.turn.context == place.context
        && retired.instructions.iter().any(|it| !(it.writes() & registers).is_empty())
}
