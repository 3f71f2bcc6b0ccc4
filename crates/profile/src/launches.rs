//! The periods in which workers ran, and what the run's cycles were spent waiting for.

use std::{cmp::Reverse, collections::BTreeMap};

use ipusim_isa::{Mode, WORKERS};
use ipusim_program::Program;
use ipusim_tile::timing::ROUND;
use serde::Serialize;

use crate::{Counts, Loop, Work, place::label, record::Stint};

/// A period in which at least one worker runs.
#[derive(Clone, Debug, Serialize)]
pub struct Launch {
    /// The labels that workers started at.
    pub entries: Vec<String>,
    pub start: u64,
    pub end: u64,
    pub workers: [WorkerActivity; WORKERS],
    #[serde(skip)]
    pub(crate) call: usize,
    /// Where its first worker started.
    #[serde(skip)]
    pub(crate) address: u32,
}

/// What one worker did in a launch.
#[derive(Clone, Debug, Default, Serialize)]
pub struct WorkerActivity {
    #[serde(flatten)]
    pub work: Work,
    /// The cycles at which each of its runs began and ended.
    pub busy: Vec<[u64; 2]>,
}

/// Joins the workers' stints, which are in order, wherever they overlap.
pub fn find(program: &Program, stints: &[Stint]) -> Vec<Launch> {
    let mut launches: Vec<Launch> = Vec::new();
    for stint in stints.iter().filter(|stint| stint.context.mode() == Mode::Worker) {
        let Stint { context, call, entry: address, start, end, work } = *stint;
        if launches.last().is_none_or(|last| last.end <= start || last.call != call) {
            let (entries, workers) = Default::default();
            launches.push(Launch { entries, start, end, workers, call, address });
        }
        let launch = launches.last_mut().expect("there is one by now");
        launch.end = launch.end.max(end);
        launch.workers[context.index()].work += work;
        launch.workers[context.index()].busy.push([start, end]);
        let entry = label(program, address);
        if !launch.entries.contains(&entry) {
            launch.entries.push(entry);
        }
    }
    launches
}

/// All the launches of one function.
#[derive(Clone, Debug, Default, Serialize)]
pub struct LaunchTotal {
    pub entries: Vec<String>,
    pub launches: u64,
    pub cycles: u64,
    /// The cycles for which each worker was busy.
    pub busy: [u64; WORKERS],
    #[serde(skip)]
    pub(crate) address: u32,
}

/// The longest first.
pub fn roll_up(launches: &[Launch]) -> Vec<LaunchTotal> {
    let mut totals: BTreeMap<&[String], LaunchTotal> = BTreeMap::new();
    for launch in launches {
        let total = totals.entry(&launch.entries).or_insert_with(|| LaunchTotal {
            entries: launch.entries.clone(),
            address: launch.address,
            ..LaunchTotal::default()
        });
        total.launches += 1;
        total.cycles += launch.end - launch.start;
        total.busy.iter_mut().zip(&launch.workers).for_each(|(sum, it)| *sum += it.work.cycles);
    }
    let mut totals: Vec<_> = totals.into_values().collect();
    totals.sort_by_key(|total| Reverse(total.cycles));
    totals
}

/// The run's cycles, divided by how far they can be trusted. They follow the worker that ends each
/// launch.
#[derive(Clone, Copy, Debug, Default, Serialize)]
pub struct Certainty {
    /// One round for each of its issue groups.
    pub exact: u64,
    /// Its further rounds, with multi-cycle operations charged their worst case.
    pub bound: u64,
    /// The rest: the supervisor, launching and syncing.
    pub modelled: u64,
}

impl Certainty {
    pub(crate) fn new(launches: &[Launch], cycles: u64) -> Self {
        let last = |launch: &Launch| {
            let last = launch.workers.iter().max_by_key(|it| it.busy.last().map(|[_, end]| *end));
            last.map(|worker| worker.work)
        };
        let Work { cycles: busy, issue_groups, .. } = launches.iter().filter_map(last).sum();
        // A run that is cut short ends inside its last round.
        let (exact, busy) = (cycles.min(issue_groups * ROUND), cycles.min(busy));
        Self { exact, bound: busy - exact, modelled: cycles - busy }
    }
}

/// A period's cycles, divided by what the average worker did in them.
#[derive(Clone, Copy, Debug, Default, Serialize)]
pub struct Split {
    /// It was in an innermost loop.
    pub loops: u64,
    /// It ran other code.
    pub set_up: u64,
    /// It was idle while another worker ran.
    pub imbalance: u64,
    /// No worker ran.
    pub supervisor: u64,
}

/// The largest part of a [`Split`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Limit {
    Loop,
    SetUp,
    Imbalance,
    Supervisor,
}

impl Limit {
    pub fn title(self) -> &'static str {
        match self {
            Self::Loop => "inner loops",
            Self::SetUp => "set-up",
            Self::Imbalance => "imbalance",
            Self::Supervisor => "the supervisor",
        }
    }
}

impl Split {
    /// `launched` are the cycles in which some worker ran.
    pub(crate) fn new(counts: &Counts, loops: &[Loop], launched: u64, cycles: u64) -> Self {
        let busy = |groups: std::collections::btree_map::Range<'_, u32, crate::Executed>| {
            groups.map(|(_, group)| group.work_in(Mode::Worker).cycles).sum::<u64>()
        };
        let inner = loops.iter().filter(|it| it.is_innermost);
        let looping: u64 = inner.map(|it| busy(counts.range(it.address..=it.last))).sum();
        let busy = (busy(counts.range(..)) / WORKERS as u64).min(cycles);
        let (loops, launched) =
            ((looping / WORKERS as u64).min(busy), launched.clamp(busy, cycles));
        Self {
            loops,
            set_up: busy - loops,
            imbalance: launched - busy,
            supervisor: cycles - launched,
        }
    }

    /// The largest first.
    pub fn parts(self) -> [(Limit, u64); 4] {
        let mut parts = [
            (Limit::Loop, self.loops),
            (Limit::SetUp, self.set_up),
            (Limit::Imbalance, self.imbalance),
            (Limit::Supervisor, self.supervisor),
        ];
        parts.sort_by_key(|&(_, cycles)| Reverse(cycles));
        parts
    }
}
