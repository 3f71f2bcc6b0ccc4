//! Says how a mismatch came about. The run is repeated under an observer, so one that passes pays
//! nothing.

use std::ops::{ControlFlow, Range};

use ipusim_isa::{Flags, Operation, csr, memory};
use ipusim_tile::{Context, Direction, Observer, Retired, Tile};

use super::compare;
use crate::{
    Arrival, Call, Driver, EntryContext, Expectation, Loaded, Location, Options, Report, RunState,
    case::for_tile, load,
};

type Place = (Context, u32);

/// What a run has done so far.
struct History {
    /// For each word of memory, the last store and the bytes that any store has changed.
    stores: Vec<Option<(Place, u8)>>,
    /// The first instruction of each worker to raise each flag, in order.
    raised: Vec<(Flags, Place)>,
    has_read_its_number: bool,
}

impl Observer for History {
    fn after(&mut self, tile: &Tile, retired: &Retired) -> ControlFlow<()> {
        let (context, start) = (retired.turn.context, retired.turn.pc);
        for access in retired.accesses.iter().filter(|it| it.direction == Direction::Store) {
            let words = (access.address..access.address + access.bytes).step_by(4);
            for (word, before) in words.zip(access.overwritten) {
                let slot = &mut self.stores[(word - memory::BASE) as usize / 4];
                let pairs =
                    before.to_le_bytes().into_iter().zip(tile.read(word, 4).unwrap_or_default());
                let changed =
                    pairs.rev().fold(0, |all, (old, new)| all << 1 | u8::from(old != *new));
                *slot = Some(((context, start), changed | slot.map_or(0, |it| it.1)));
            }
        }
        for (pc, instruction) in (start..).step_by(4).zip(&retired.instructions) {
            let operation = instruction.operation();
            if operation == Operation::Get && context != Context::SUPERVISOR {
                let index = instruction.form.operands[1].extract(instruction.word);
                self.has_read_its_number |= index == i64::from(csr::WSR);
            } else if !operation.attributes().raises.is_empty() {
                let flags = Flags::from_bits_truncate(tile.csr(context, csr::FP_STS).unwrap_or(0));
                for flag in flags {
                    if !self.raised.iter().any(|&(known, (by, _))| (known, by) == (flag, context)) {
                        self.raised.push((flag, (context, pc)));
                    }
                }
            }
        }
        ControlFlow::Continue(())
    }
}

/// Adds notes to the mismatches of a one-tile report, by running on from `state`, which is at entry.
pub(crate) fn explain(
    loaded: &Loaded,
    mut state: RunState,
    options: &Options,
    report: &mut Report,
) {
    let stores = vec![None; memory::BYTES as usize / 4];
    let mut history = History { stores, raised: Vec::new(), has_read_its_number: false };
    let calls = if loaded.calls.is_empty() {
        Vec::from_iter(state.calls.current.clone())
    } else {
        loaded.calls.clone()
    };
    let mut lengths: Vec<u64> = report.steps.iter().map(|it| it.cycles).collect();
    lengths.resize(lengths.len().max(1), report.cycles);
    let (mut mismatches, mut end) = (report.mismatches.iter_mut(), 0);
    for (index, (call, cycles)) in calls.iter().zip(lengths).enumerate() {
        end += cycles;
        let progress = Some(&options.progress);
        let driver = Driver { engine: None, observer: Some(&mut history), progress };
        if state.run(loaded, end, driver).is_err() {
            return;
        }
        let last = loaded
            .case
            .expect
            .iter()
            .zip(&loaded.map.expected)
            .filter(|_| index + 1 == calls.len());
        for (expectation, range) in call.expect.iter().map(|(it, range)| (it, range)).chain(last) {
            let Some(scene) = Scene::new(loaded, &history, &state, expectation, range) else {
                continue;
            };
            let Some(mismatch) = mismatches.next() else { return };
            mismatch.stored_by = scene.store_of(scene.wrong[0]).map(|it| scene.locate(it));
            let first = format!("element {:?}", mismatch.first[0].index);
            mismatch.notes = scene.notes(&first, call);
            let word = (scene.start + scene.wrong[0] as u32 * scene.element_bytes) & !3;
            let arrival = state.arrivals().iter().rfind(|it| it.address == word);
            let is_kept =
                |it: &&Arrival| state.tile.read(word, 4) == Some(&it.word.bits.to_le_bytes());
            if let Some(arrival) = arrival.filter(is_kept) {
                mismatch.stored_by = None;
                mismatch.notes =
                    vec![format!("note: {first} {}", loaded.describe_arrival(arrival))];
            } else if mismatch.stored_by.is_none() && loaded.is_chip() {
                mismatch.notes =
                    vec![format!("note: nothing stored {first}, and no word arrived there")];
            }
        }
    }
}

/// An expectation that is not met, at the moment when it is judged.
struct Scene<'a> {
    loaded: &'a Loaded,
    history: &'a History,
    start: u32,
    element_bytes: u32,
    total: usize,
    /// The positions of the wrong elements. There is at least one.
    wrong: Vec<usize>,
}

impl<'a> Scene<'a> {
    fn new(
        loaded: &'a Loaded,
        history: &'a History,
        state: &RunState,
        it: &Expectation,
        range: &Range<u32>,
    ) -> Option<Self> {
        let expected = for_tile(&it.data, it.per_tile, state.id).ok()?;
        let wrong = compare::wrong(&expected, load::read(&state.tile, range), it.tolerance);
        let wrong: Vec<usize> = wrong.map(|(position, ..)| position).collect();
        let (element_bytes, total) = (expected.dtype().size() as u32, expected.len());
        (!wrong.is_empty()).then_some(Self {
            loaded,
            history,
            start: range.start,
            element_bytes,
            total,
            wrong,
        })
    }

    /// The last store to an element's word, and whether any store has changed the element.
    fn history_of(&self, position: usize) -> Option<(Place, bool)> {
        let address = self.start + position as u32 * self.element_bytes;
        let (place, changed) = self.history.stores[(address - memory::BASE) as usize / 4]?;
        Some((place, changed >> (address % 4) & ((1 << self.element_bytes.min(4)) - 1) != 0))
    }

    fn store_of(&self, position: usize) -> Option<Place> {
        self.history_of(position).map(|(place, _)| place)
    }

    fn locate(&self, (context, pc): Place) -> Location {
        Location::of(self.loaded.linked(), context, pc)
    }

    fn show(&self, place: Place) -> String {
        let who = if place.0 == Context::SUPERVISOR { "the " } else { "" };
        match self.locate(place) {
            Location { context, file: Some(file), line: Some(line), .. } => {
                format!("{who}{context} at {}:{line}", crate::printable(&file))
            }
            Location { context, pc, .. } => format!("{who}{context} at {pc:#x}"),
        }
    }

    fn notes(&self, first: &str, call: &Call) -> Vec<String> {
        let unwritten = self.wrong.iter().filter(|&&it| self.store_of(it).is_none()).count();
        let mut notes = vec![match self.history_of(self.wrong[0]) {
            Some((place, false)) if self.element_bytes < 4 => {
                format!(
                    "note: {first} is as it started, though {} stored its word",
                    self.show(place)
                )
            }
            Some((place, _)) => format!("note: {first} was stored by {}", self.show(place)),
            None if unwritten > 1 && unwritten == self.wrong.len() => {
                format!(
                    "note: nothing stored {first}; all {unwritten} wrong elements were never written"
                )
            }
            None => format!("note: nothing stored {first}; it was never written"),
        }];
        if unwritten > 0 && unwritten < self.wrong.len() {
            notes.push(format!("note: {unwritten} of the wrong elements were never written"));
        }
        let patterns = self.pattern().into_iter().chain(self.share(unwritten)).chain(self.flags());
        notes.extend(patterns.map(|it| format!("note: {it}")));
        if unwritten > 0 && self.history.has_read_its_number && call.context == EntryContext::Worker
        {
            notes.push(
                "help: the code reads `$WSR` but ran on one worker; it may want `context = \"all-workers\"`".into(),
            );
        }
        notes
    }

    /// Where the wrong elements lie, if that is simple to say.
    fn pattern(&self) -> Option<String> {
        let runs: Vec<&[usize]> = self.wrong.chunk_by(|one, next| one + 1 == *next).collect();
        let (count, first) = (self.wrong.len(), self.wrong[0]);
        let elements =
            |count| if count == 1 { "element".into() } else { format!("{count} elements") };
        Some(match runs[..] {
            _ if count == self.total => return None,
            [_] if first + count == self.total => {
                format!("only the tail is wrong: the last {}", elements(count))
            }
            [_] if first == 0 => format!("only the head is wrong: the first {}", elements(count)),
            [_] if count > 1 => {
                format!("the wrong elements are one run, from {first} to {}", first + count - 1)
            }
            [one, two, _, ..] => {
                let (length, period) = (one.len(), two[0] - one[0]);
                let is_regular = runs
                    .windows(2)
                    .all(|it| (it[0].len(), it[1][0] - it[0][0]) == (length, period));
                is_regular.then(|| {
                    format!(
                        "{length} in every {period} elements are wrong, from element {first} on"
                    )
                })?
            }
            _ => return None,
        })
    }

    /// Whether the wrong elements are one worker's, or the unwritten ones may be.
    fn share(&self, unwritten: usize) -> Option<String> {
        let writer = |position: usize| self.store_of(position).map(|(context, _)| context);
        let stored = |worker| (0..self.total).filter(|&it| writer(it) == Some(worker)).count();
        let idle: Vec<Context> =
            Context::WORKERS.into_iter().filter(|&it| stored(it) == 0).collect();
        let suspect = writer(self.wrong[0]);
        if idle.len() > 4 || self.wrong.iter().any(|&it| writer(it) != suspect) {
            return None;
        }
        match (suspect, &idle[..]) {
            (Some(worker), _) if self.wrong.len() > 1 => Some(format!(
                "all the wrong elements are in {worker}'s share, which has {}",
                stored(worker)
            )),
            (None, [worker]) if unwritten > 0 => Some(format!("{worker} stored nothing here")),
            _ => None,
        }
    }

    /// The first time that each flag was raised, by the worker that stored the element if it did.
    fn flags(&self) -> impl Iterator<Item = String> {
        let events = [
            (Flags::OVERFLOW, "a result overflowed, and saturated or became infinite or NaN"),
            (Flags::DIVIDE_BY_ZERO, "a division by zero gave an infinity"),
            (Flags::INVALID, "an invalid operation gave a NaN"),
        ];
        let writer = self.store_of(self.wrong[0]).map(|(context, _)| context);
        events.into_iter().filter_map(move |(flag, what)| {
            let raised = self.history.raised.iter().filter(|it| writer.is_some() && it.0 == flag);
            let &(_, place) = raised.min_by_key(|(_, (by, _))| Some(*by) != writer)?;
            Some(format!("on the way, {what}: {}", self.show(place)))
        })
    }
}
