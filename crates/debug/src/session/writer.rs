//! "Who last wrote this?"

use ipusim_isa::Registers;
use ipusim_run::Array;
use ipusim_tile::{Retired, Turn};

use super::{Pause, Session};
use crate::{
    Trigger, TypedPlace,
    error::{Result, refuse},
    history::{History, Search},
    point::{accessed, before_store},
};

#[derive(Clone, Debug)]
pub enum Writer {
    /// It is as it was at the entry.
    Nobody,
    /// With `set`, at this cycle.
    User(u64),
    Instruction(Box<LastWrite>),
}

#[derive(Clone, Debug)]
pub struct LastWrite {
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
            let written = replay_write(history, &place);
            edited.or(written.map(|write| Writer::Instruction(Box::new(write))))
        });
        self.history.go_back(now);
        Ok(match search {
            Search::Found(writer) => writer,
            Search::Nothing => edited.map_or(Writer::Nobody, Writer::User),
            Search::Paused => refuse!("interrupted"),
        })
    }
}

/// Replays one turn, and tells what it wrote to `place`.
fn replay_write(history: &mut History, place: &TypedPlace) -> Option<LastWrite> {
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
        (old != new || names(retired, place)).then_some(LastWrite { turn: retired.turn, old, new })
    })
}

/// Whether an instruction has one of the place's registers as a destination.
fn names(retired: &Retired, place: &TypedPlace) -> bool {
    let registers = place.register_set() & Registers::WRITABLE;
    retired.turn.context == place.context
        && retired.instructions.iter().any(|it| !(it.writes() & registers).is_empty())
}
