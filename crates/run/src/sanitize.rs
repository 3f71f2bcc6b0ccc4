//! Connects the sanitizers to a loaded case, and turns what they find into findings.

mod allow;
mod explain;
mod layout;
mod placement;
mod undefined;

use std::{
    collections::BTreeSet,
    ops::{ControlFlow, Range},
};

use ipusim_check::{CallSetup, Checker, Execution, Issue, OriginKind};
use ipusim_isa::{Register, Registers, csr};
use ipusim_tile::{Context, Observer, Retired, Screen, Sight, Stop, Tile};

pub(crate) use self::placement::Witnesses;
use self::{allow::Allowed, placement::Trial};
use crate::{Arrival, Call, Finding, Location, Options, StackUse, load::Loaded};

/// Watches one run of one tile, and never stops it. A clone is a snapshot.
#[derive(Clone)]
pub struct Sanitizer {
    pub(crate) checker: Checker,
    /// How many of the checker's issues have been handed over.
    taken: usize,
    /// The kind of each finding so far, with its line, or both lines of a race.
    reported: BTreeSet<(&'static str, Vec<Line>)>,
    allowed: Allowed,
}

/// A line of a file, or else an address.
type Line = (Option<String>, u32);

impl Sanitizer {
    /// Starts watching `tile`, which is at entry.
    pub fn new(loaded: &Loaded, tile: &Tile) -> Self {
        let idle = || CallSetup {
            given: Registers::NONE,
            pointers: Vec::new(),
            return_address: 0,
            states_traps: false,
        };
        let entry = loaded.calls.first().map_or_else(idle, |call| setup(call));
        let checker = Checker::new(tile, layout::of(loaded), &entry);
        Self { checker, taken: 0, reported: BTreeSet::new(), allowed: Allowed::new(loaded) }
    }

    /// Hears that `tile` is at the entry of another call.
    pub(crate) fn begin_call(&mut self, tile: &Tile, call: &Call) {
        self.checker.begin_call(tile, &setup(call));
    }

    /// Hears that an expectation has been judged after `call`. If it was not met, the mismatch
    /// says what was never written.
    pub(crate) fn expected(&mut self, call: &Call, range: &Range<u32>, is_met: bool) {
        self.checker.check_outputs(Some(std::slice::from_ref(range)));
        if is_met {
            let entry = Execution { context: call.contexts()[0], pc: call.entry };
            self.checker.check_written(range, entry);
        }
    }

    /// Lets the same mistakes be reported again.
    pub(crate) fn forget_findings(&mut self) {
        self.checker.forget_issues();
        (self.taken, self.reported) = Default::default();
    }

    /// It grows when a mistake is seen.
    pub(crate) fn issue_count(&self) -> usize {
        self.checker.issues().len()
    }

    /// Whether [`take_findings`](Self::take_findings) may have something. It is cheap to ask.
    pub fn has_untaken(&self) -> bool {
        self.taken < self.checker.issues().len()
    }

    /// What has been found since the last call: one finding for each kind and source line.
    pub fn take_findings(&mut self, loaded: &Loaded) -> Vec<Finding> {
        let first = std::mem::replace(&mut self.taken, self.checker.issues().len());
        self.describe(loaded, first, false)
    }

    /// The findings, or the hazards, among the issues from `first` on.
    fn describe(&mut self, loaded: &Loaded, first: usize, hazards: bool) -> Vec<Finding> {
        let (issues, layout) = (self.checker.issues(), self.checker.layout());
        let news = issues[first..].iter().filter(|it| it.is_hazard() == hazards);
        let causes = news.filter(|it| !issues.iter().any(|other| it.follows_from(other, layout)));
        let findings = causes.filter_map(|issue| {
            let finding = explain::explain(loaded, layout, issue);
            let is_new = !self.allowed.excuses(loaded, &finding)
                && self.reported.insert((finding.kind, lines(issue, &finding)));
            is_new.then_some(finding)
        });
        findings.collect()
    }

    /// What has not been taken yet, and what only the end shows, once the tile has stopped.
    pub fn finish(&mut self, loaded: &Loaded, tile: &Tile, stop: &Stop) -> Vec<Finding> {
        self.checker.finish(tile, stop);
        if *stop == Stop::Finished && loaded.expectations().next().is_none() {
            self.checker.check_outputs(None);
        }
        self.take_findings(loaded)
    }

    /// What did no harm, but would in another run that the case allows. `finished` has the tile's
    /// number and its cycles, if it ran to the end.
    pub(crate) fn hazards(
        &mut self,
        loaded: &Loaded,
        options: &Options,
        finished: Option<(usize, u64)>,
        witnesses: &mut Witnesses,
    ) -> Vec<Finding> {
        let mut hazards = finished.map_or(Vec::new(), |(id, cycles)| {
            let reliances = self.checker.reliances();
            witnesses.hazards(&Trial { loaded, options, reliances, id, cycles })
        });
        hazards.retain(|it| !self.allowed.excuses(loaded, it));
        hazards.extend(self.describe(loaded, 0, true));
        hazards
    }

    /// A call on a `Machine` is not all that the case is for, so nothing is said of it.
    pub(crate) fn unused_allowances(&self, loaded: &Loaded) -> Vec<Finding> {
        loaded.calls.first().map_or(Vec::new(), |call| self.allowed.unused(loaded, call))
    }

    pub(crate) fn stack_use(&self) -> StackUse {
        let workers = Context::WORKERS.map(|it| self.checker.high_water(it));
        StackUse {
            supervisor: self.checker.high_water(Context::SUPERVISOR).stack,
            worker: workers.iter().fold(0, |most, it| it.stack.max(most)),
            scratch: workers.iter().fold(0, |most, it| it.scratch.max(most)),
        }
    }

    /// The bits of a register that are undefined.
    pub fn undefined_bits(&self, context: Context, register: Register) -> u32 {
        self.checker.undefined_bits(context, register)
    }

    /// Hears that the user has set a register of `tile`, which makes it defined.
    pub fn register_set(&mut self, tile: &Tile, context: Context, register: Register) {
        self.checker.register_set(tile, context, register);
    }

    /// Hears that the user has set a control register.
    pub fn csr_set(&mut self, tile: &Tile, context: Context, index: u16) {
        self.checker.csr_set(tile, context, index);
    }

    /// Hears that the user has set an accumulator.
    pub fn accumulator_set(&mut self, worker: Context, number: usize) {
        self.checker.accumulator_set(worker, number);
    }

    /// Hears that the user has set a weight register.
    pub fn weight_set(&mut self, index: usize) {
        self.checker.weight_set(index);
    }

    /// Hears that the user has written `length` bytes of memory.
    pub fn memory_set(&mut self, address: u32, length: usize) {
        let length = u32::try_from(length).unwrap_or(u32::MAX);
        self.checker.memory_set(address..address.saturating_add(length));
    }

    /// Hears that a word is sent to other tiles, and gives its undefined bits.
    pub(crate) fn sent(&mut self, address: u32) -> u32 {
        self.checker.sent(address)
    }

    /// Hears of a word from another tile, and says whether it may land where it has.
    pub(crate) fn received(&mut self, &Arrival { word, address, stored }: &Arrival) -> bool {
        let origin = OriginKind::Received { tile: word.sent.tile, pc: word.sent.pc };
        self.checker.received(address, word.undefined, origin, stored.pc)
    }

    /// All that it must know alike, whether or not convoys have passed it by.
    pub fn facts(&self) -> Vec<String> {
        self.checker.clone().facts()
    }

    /// Roughly how much room a clone takes.
    pub fn bytes(&self) -> usize {
        self.checker.bytes()
    }
}

/// Whether the case allows a finding that is not the sanitizers' own.
pub(crate) fn is_allowed(
    sanitizer: Option<&mut Sanitizer>,
    loaded: &Loaded,
    finding: &Finding,
) -> bool {
    sanitizer.map_or(&mut Allowed::new(loaded), |it| &mut it.allowed).excuses(loaded, finding)
}

fn setup(call: &Call) -> CallSetup {
    CallSetup {
        given: call.given_registers(),
        pointers: call.pointers.clone(),
        return_address: call.return_address,
        states_traps: call.csr.iter().any(|&(index, _)| index == csr::FP_ICTL),
    }
}

/// A race is the same race from either side.
fn lines(issue: &Issue, finding: &Finding) -> Vec<Line> {
    let rival = finding.related.first().filter(|_| issue.rival().is_some());
    let line = |it: &Location| (it.file.clone(), it.line.unwrap_or(it.pc));
    let mut lines: Vec<Line> = [&finding.location].into_iter().chain(rival).map(line).collect();
    lines.sort();
    lines
}

impl Observer for Sanitizer {
    fn after(&mut self, tile: &Tile, retired: &Retired) -> ControlFlow<()> {
        self.checker.after(tile, retired)
    }

    fn sight(&self) -> Sight {
        self.checker.sight()
    }

    fn screen(&mut self) -> Option<&mut dyn Screen> {
        self.checker.screen()
    }
}
