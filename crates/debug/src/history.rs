//! A run that can go back.
//!
//! The tile is deterministic and issues at most one group a cycle, so the cycle of the upcoming
//! turn names a point in the run. Going back is restoring the snapshot before that point and
//! stepping up to it. The user's edits are part of the record, and are made again on the way.

use std::{collections::BTreeMap, ops::ControlFlow, sync::Arc};

use ipusim_isa::{Operation, Register, memory};
use ipusim_run::{Loaded, RunState, Sanitizer};
use ipusim_tile::{Context, Fault, Observer, Retired, Stop, Tile};

use crate::{
    TypedPlace,
    error::Result,
    expectation::{WrongElement, expectations},
    place::Bank,
    reading::{self, Reading, Readings},
};

/// Cycles between snapshots. A step back replays this twice at most, in a few milliseconds.
const INTERVAL: u64 = 1 << 16;
/// The bytes that snapshots may take in all.
const BUDGET: usize = 128 << 20;
/// Deeper than this, `call` is being used as a jump, and the oldest calls are forgotten.
const DEEPEST: usize = 4096;

/// A `call` that has not returned.
#[derive(Clone, Copy, Debug)]
pub(crate) struct OpenCall {
    pub pc: u32,
    return_address: u32,
}

/// All that is known at one point of the run.
#[derive(Clone)]
pub(crate) struct Moment {
    pub run: RunState,
    /// The number of the case's call that is running, or that ran last, from 0.
    pub step: usize,
    /// The cycle at which that call started.
    pub step_began: u64,
    /// What the steps before it left wrong.
    pub wrong: Vec<WrongElement>,
    trails: [Trail; Context::COUNT],
}

/// What a context has done that the tile does not remember.
#[derive(Clone, Default)]
struct Trail {
    calls: Vec<OpenCall>,
    /// The latest group of the program that it issued, or 0.
    last_pc: u32,
    readings: Readings,
}

impl Moment {
    pub fn new(run: RunState) -> Self {
        let step_began = run.tile.cycle();
        Self { run, step: 0, step_began, wrong: Vec::new(), trails: Default::default() }
    }

    /// Outermost first.
    pub fn calls(&self, context: Context) -> &[OpenCall] {
        &self.trails[context.index()].calls
    }

    pub fn last_pc(&self, context: Context) -> u32 {
        self.trails[context.index()].last_pc
    }

    pub fn readings(&self, context: Context) -> &Readings {
        &self.trails[context.index()].readings
    }

    fn bytes(&self) -> usize {
        memory::BYTES as usize + self.run.sanitizer.as_ref().map_or(0, Sanitizer::bytes)
    }

    fn step(&mut self, loaded: &Loaded) -> Result<Retired, Box<Fault>> {
        let mut latest = Latest(None);
        if let Some(Stop::Fault(fault)) = self.run.step(loaded, &mut latest) {
            return Err(Box::new(fault));
        }
        let retired = latest.0.expect("there was a turn to take");
        self.follow_calls(&retired);
        let (call, trail) =
            (&*loaded.calls[self.step], &mut self.trails[retired.turn.context.index()]);
        reading::follow(&mut trail.readings, &self.run.tile, &retired);
        if retired.turn.pc != call.return_address {
            trail.last_pc = retired.turn.pc;
        }
        if self.run.call().is_some_and(|now| !std::ptr::eq(now, call)) {
            self.begin_next_step(loaded);
        }
        self.run.collect_findings(loaded);
        Ok(retired)
    }

    #[cold]
    fn begin_next_step(&mut self, loaded: &Loaded) {
        let own = expectations(loaded, self.step).filter(|it| it.step == Some(self.step));
        self.wrong.extend(own.filter_map(|it| it.first_wrong(&self.run)));
        (self.step, self.step_began) = (self.step + 1, self.run.tile.cycle());
        self.trails.iter_mut().for_each(|trail| trail.calls.clear());
        let call = &loaded.calls[self.step];
        for context in call.contexts() {
            let readings = &mut self.trails[context.index()].readings;
            call.given_registers().iter().for_each(|it| readings[it.index()] = Reading::Plain);
        }
    }

    fn follow_calls(&mut self, Retired { turn, instructions, .. }: &Retired) {
        let calls = &mut self.trails[turn.context.index()].calls;
        match instructions[0].operation() {
            _ if ipusim_run::is_call(&self.run.tile, turn, instructions) => {
                if calls.len() == DEEPEST {
                    calls.drain(..DEEPEST / 2);
                }
                let return_address = turn.pc + 4 * instructions.len() as u32;
                calls.push(OpenCall { pc: turn.pc, return_address });
            }
            Operation::Br => {
                let target = self.run.tile.pc(turn.context);
                let returned = calls.iter().rposition(|call| call.return_address == target);
                calls.truncate(returned.unwrap_or(calls.len()));
            }
            operation if operation.is_exit() => calls.clear(),
            _ => {}
        }
    }

    fn apply(&mut self, Edit { place, bytes, .. }: &Edit) -> Result<()> {
        place.write(&mut self.run.tile, bytes)?;
        let is_lanes = place.is_typed && place.dtype.size() <= 4;
        for register in place.register_set().iter() {
            self.trails[place.context.index()].readings[register.index()] = match register {
                Register::A(_) if is_lanes => Reading::Lanes(place.dtype),
                _ => Reading::Plain,
            };
        }
        let Some(sanitizer) = &mut self.run.sanitizer else { return Ok(()) };
        let context = place.context;
        match place.bank {
            Bank::Memory => sanitizer.memory_set(place.offset, bytes.len()),
            Bank::Registers => place
                .register_set()
                .iter()
                .for_each(|it| sanitizer.register_set(&self.run.tile, context, it)),
            Bank::Accumulators => {
                place.words().for_each(|it| sanitizer.accumulator_set(context, it))
            }
            Bank::Weights => place.words().for_each(|word| sanitizer.weight_set(word / 2)),
            Bank::Csr(csr) | Bank::Field(csr, _) => {
                sanitizer.csr_set(&self.run.tile, context, csr.index)
            }
        }
        Ok(())
    }
}

struct Latest(Option<Retired>);

impl Observer for Latest {
    fn after(&mut self, _: &Tile, retired: &Retired) -> ControlFlow<()> {
        self.0 = Some(retired.clone());
        ControlFlow::Continue(())
    }
}

/// A change that the user made, just before the turn at `cycle`.
struct Edit {
    cycle: u64,
    place: TypedPlace,
    bytes: Vec<u8>,
}

/// How a search of the past ended.
pub(crate) enum Lookback<T> {
    /// The run is now just before the turn that gave this.
    Found(T),
    /// The run is now at its start.
    Nothing,
    /// The run is now as far back as the search got.
    Paused,
}

pub(crate) struct History {
    loaded: Arc<Loaded>,
    now: Moment,
    start: u64,
    /// By cycle. There is always one at the start. Each includes the edits at its cycle.
    snapshots: BTreeMap<u64, Moment>,
    /// In order of cycle.
    edits: Vec<Edit>,
    /// The next cycle that needs an edit or a snapshot.
    due: u64,
}

impl History {
    pub fn new(loaded: Arc<Loaded>, now: Moment) -> Self {
        let start = now.run.tile.cycle();
        let snapshots = BTreeMap::from([(start, now.clone())]);
        Self { loaded, now, start, snapshots, edits: Vec::new(), due: start + INTERVAL }
    }

    pub fn now(&self) -> &Moment {
        &self.now
    }

    pub fn cycle(&self) -> u64 {
        self.now.run.tile.cycle()
    }

    /// What the snapshots take.
    pub fn bytes(&self) -> usize {
        self.snapshots.values().map(Moment::bytes).sum()
    }

    /// Takes the upcoming turn, of which there must be one, and lets `look` see the result. After a
    /// fault, nothing has happened.
    pub fn advance<T>(
        &mut self,
        look: impl FnOnce(&Moment, &Retired) -> T,
    ) -> Result<T, Box<Fault>> {
        let cycle = self.cycle();
        match self.now.step(&self.loaded) {
            Ok(retired) => {
                let seen = look(&self.now, &retired);
                if self.cycle() >= self.due {
                    self.keep_record();
                }
                Ok(seen)
            }
            Err(fault) => {
                // A faulting group may still have stored, raised flags or drawn random bits.
                self.go_back(cycle);
                Err(fault)
            }
        }
    }

    /// As [`advance`](Self::advance), over a turn that has been taken before.
    pub fn replay<T>(&mut self, look: impl FnOnce(&Moment, &Retired) -> T) -> T {
        self.advance(look).expect("the run never gets past a fault")
    }

    /// Goes to a cycle at which the run has been since its last edit.
    pub fn go_back(&mut self, cycle: u64) {
        self.restore(cycle);
        while self.cycle() < cycle {
            self.replay(|_, _| ());
        }
    }

    /// Goes to the start, and forgets the edits that were made after it.
    pub fn restart(&mut self) {
        if self.edits.last().is_some_and(|edit| edit.cycle > self.start) {
            self.forget_after(self.start);
        }
        self.restore(self.start);
    }

    /// Finds the latest past turn for which `probe`, which [replays](Self::replay) one turn, gives
    /// something.
    pub fn search<T>(
        &mut self,
        pause: &mut dyn FnMut() -> bool,
        mut probe: impl FnMut(&mut Self) -> Option<T>,
    ) -> Lookback<T> {
        let mut end = self.cycle();
        while end > self.start {
            self.restore(end - 1);
            let (first, mut latest) = (self.cycle(), None);
            while self.cycle() < end {
                let cycle = self.cycle();
                if let Some(found) = probe(self) {
                    latest = Some((cycle, found));
                }
            }
            if let Some((cycle, found)) = latest {
                self.go_back(cycle);
                return Lookback::Found(found);
            }
            self.go_back(first);
            end = first;
            if pause() {
                return Lookback::Paused;
            }
        }
        Lookback::Nothing
    }

    /// Changes the present, which discards the future.
    pub fn edit(&mut self, place: TypedPlace, bytes: Vec<u8>) -> Result<()> {
        let edit = Edit { cycle: self.cycle(), place, bytes };
        self.now.apply(&edit)?;
        self.forget_after(edit.cycle);
        self.edits.push(edit);
        self.take_snapshot();
        self.plan_record();
        Ok(())
    }

    /// The cycle of the latest edit so far to any of `place`.
    pub fn last_edit(&self, place: &TypedPlace) -> Option<u64> {
        let mut made = self.edits.iter().rev().filter(|edit| edit.cycle <= self.cycle());
        made.find(|edit| edit.place.overlaps(place)).map(|edit| edit.cycle)
    }

    fn forget_after(&mut self, cycle: u64) {
        self.edits.retain(|edit| edit.cycle <= cycle);
        self.snapshots.retain(|&taken, _| taken <= cycle);
    }

    fn snapshot_before(&self, cycle: u64) -> u64 {
        self.snapshots.range(..=cycle).next_back().map_or(self.start, |(&taken, _)| taken)
    }

    fn restore(&mut self, cycle: u64) {
        let Moment { run, step, step_began, wrong, trails } =
            &self.snapshots[&self.snapshot_before(cycle)];
        self.now.run.restore(run);
        (self.now.step, self.now.step_began) = (*step, *step_began);
        self.now.wrong.clone_from(wrong);
        self.now.trails.clone_from(trails);
        self.plan_record();
    }

    #[cold]
    fn keep_record(&mut self) {
        let cycle = self.cycle();
        for edit in self.edits.iter().filter(|edit| edit.cycle == cycle) {
            self.now.apply(edit).expect("it was accepted in this very state");
        }
        if cycle >= self.snapshot_before(cycle) + INTERVAL {
            self.take_snapshot();
        }
        self.plan_record();
    }

    fn plan_record(&mut self) {
        let now = self.cycle();
        let next_edit = self.edits.iter().map(|edit| edit.cycle).find(|&cycle| cycle > now);
        self.due = next_edit.unwrap_or(u64::MAX).min(self.snapshot_before(now) + INTERVAL);
    }

    fn take_snapshot(&mut self) {
        let now = self.cycle();
        self.snapshots.insert(now, self.now.clone());
        while self.bytes() > BUDGET
            && let Some(cycle) = least_missed(self.snapshots.keys().copied().collect(), now)
        {
            self.snapshots.remove(&cycle);
        }
    }
}

/// The snapshot whose loss leaves the smallest gap for its distance from `now`, so that gaps grow
/// with distance. The first and the last stay.
fn least_missed(cycles: Vec<u64>, now: u64) -> Option<u64> {
    let cost = |[before, cycle, after]: &&[u64; 3]| {
        (u128::from(after - before) << 32) / u128::from(cycle.abs_diff(now) + 1)
    };
    cycles.array_windows().min_by_key(cost).map(|[_, cycle, _]| *cycle)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn thinning_keeps_the_start_and_gaps_small_for_their_distance() {
        let mut kept = vec![0];
        let now = 2000 * INTERVAL;
        for cycle in (INTERVAL..=now).step_by(INTERVAL as usize) {
            kept.push(cycle);
            if kept.len() > 32 {
                let lost = least_missed(kept.clone(), cycle);
                kept.retain(|&it| Some(it) != lost);
            }
        }
        assert_eq!((kept.len(), kept[0], kept[30]), (32, 0, now - INTERVAL));
        assert!(kept.array_windows().all(|[a, b]| b - a <= INTERVAL + (now - b) / 2), "{kept:?}");
    }
}
