//! Connects the sanitizers to a loaded case, and turns what they find into findings.

mod explain;
mod layout;
mod undefined;

use std::{collections::BTreeSet, ops::ControlFlow};

use ipusim_check::{Checker, Issue};
use ipusim_isa::{Register, Registers};
use ipusim_tile::{Context, Observer, Retired, Stop, Tile};

use crate::{Call, Finding, Location, load::Loaded};

/// Watches one run of one tile, and never stops it. A clone is a snapshot.
#[derive(Clone)]
pub struct Sanitizer {
    checker: Checker,
    /// How many of the checker's issues have been handed over.
    taken: usize,
    /// The kind of each finding so far, with its line, or both lines of a race.
    reported: BTreeSet<(&'static str, Vec<Line>)>,
}

/// A line of a file, or else an address.
type Line = (Option<String>, u32);

impl Sanitizer {
    /// Starts watching `tile`, which is at entry.
    pub fn new(loaded: &Loaded, tile: &Tile) -> Self {
        let entry = loaded.calls.first().map(|call| (call.given_registers(), call.return_address));
        let (given, return_address) = entry.unwrap_or((Registers::NONE, 0));
        let checker = Checker::new(tile, layout::of(loaded), given, return_address);
        Self { checker, taken: 0, reported: BTreeSet::new() }
    }

    /// Hears that `tile` is at the entry of another call.
    pub(crate) fn begin_call(&mut self, tile: &Tile, call: &Call) {
        self.checker.begin_call(tile, call.given_registers(), call.return_address);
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
        let (issues, layout) = (self.checker.issues(), self.checker.layout());
        let news = &issues[std::mem::replace(&mut self.taken, issues.len())..];
        let causes = news.iter().filter(|it| {
            !it.is_hazard() && !issues.iter().any(|other| it.follows_from(other, layout))
        });
        let findings = causes.filter_map(|issue| {
            let finding = explain::explain(loaded, layout, issue);
            self.reported.insert((finding.kind, lines(issue, &finding))).then_some(finding)
        });
        findings.collect()
    }

    /// What has not been taken yet, and what only the end shows, once the tile has stopped.
    pub fn finish(mut self, loaded: &Loaded, tile: &Tile, stop: &Stop) -> Vec<Finding> {
        self.checker.finish(tile, stop);
        self.take_findings(loaded)
    }

    /// What did no harm so far, but would in another run that the case allows.
    pub(crate) fn hazards(&self, loaded: &Loaded) -> Vec<Finding> {
        let hazards = self.checker.issues().iter().filter(|it| it.is_hazard());
        hazards.map(|it| explain::explain(loaded, self.checker.layout(), it)).collect()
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
    pub fn csr_set(&mut self, context: Context, index: u16) {
        self.checker.csr_set(context, index);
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

    /// Roughly how much room a clone takes.
    pub fn bytes(&self) -> usize {
        self.checker.bytes()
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
}
