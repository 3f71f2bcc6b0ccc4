//! From a mismatch back to the store that made it.

use super::{
    Pause, Session, StopReason,
    motion::Arrival,
    writer::{arrival_in, replay_write},
};
use crate::{expectation::WrongElement, frame::INNERMOST, history::Lookback};

impl Session {
    /// The earliest, in a buffer or in any.
    pub(super) fn first_wrong(&self, buffer: Option<&str>) -> Option<WrongElement> {
        let is_wanted =
            |it: &WrongElement| buffer.is_none_or(|name| it.owners.iter().any(|it| it == name));
        self.wrong_elements().into_iter().find(is_wanted)
    }

    /// Looks back from the present, which is no later than when the element was compared.
    pub(super) fn go_to_store(&mut self, wrong: &WrongElement, pause: Pause) -> Arrival {
        let WrongElement { name, place, .. } = wrong;
        let [expected, actual] =
            [wrong.expected_bits, wrong.actual_bits].map(|it| place.dtype.show(it));
        let verdict = format!("{name} should be {expected}, and ends as {actual}.");
        let edited = self.history.last_edit(place);
        let found = self.history.search(pause, |history| {
            let (cycle, earlier) = (history.cycle(), history.now().run.arrivals().len());
            let written = replay_write(history, place);
            arrival_in(history, earlier, place).map(|it| Err((cycle, it))).or(written.map(Ok))
        });
        let ending = match (found, edited) {
            (Lookback::Paused, _) => return StopReason::Paused.into(),
            (Lookback::Found(Err((at, arrival))), _) if edited.is_none_or(|cycle| cycle <= at) => {
                let text = format!("{verdict} It {}.", self.loaded.describe_arrival(&arrival));
                return StopReason::Culprit(text).into();
            }
            (Lookback::Found(Ok(write)), _)
                if edited.is_none_or(|cycle| cycle <= write.turn.cycle) =>
            {
                let text =
                    format!("{verdict} Its last store is by {}.", self.describe_turn(write.turn));
                return Arrival(
                    StopReason::Culprit(text),
                    Some(write.turn.context),
                    Some(INNERMOST),
                );
            }
            (_, Some(cycle)) => format!("You set it, at cycle {cycle}."),
            (_, None) => "Nothing stores to it.".into(),
        };
        self.history.go_back(wrong.cycle);
        StopReason::Culprit(format!("{verdict} {ending}")).into()
    }
}
