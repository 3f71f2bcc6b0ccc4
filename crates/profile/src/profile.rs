//! Where the cycles of one tile go: by context, launch, step, function, loop and source line.
//!
//! Six workers run at once, so the cycles of a line or a loop are summed over the contexts that ran
//! it, as a host profiler sums the time of threads.

use ipusim_isa::WORKERS;
use ipusim_run::{Error, Loaded, Options, Report};
use ipusim_tile::Context;
use serde::Serialize;

use crate::{
    Advice, Certainty, Counts, Function, Launch, LaunchTotal, Limit, LineProfile, Loop, Split,
    Usage, Work, advice, functions, launches, lines, loops,
    record::{Recording, Stint},
};

/// It serialises to the `profile` of `ipusim profile --json`.
#[derive(Serialize)]
pub struct Profile {
    pub certainty: Certainty,
    /// Its cycles leave out the time that it waits for workers.
    pub supervisor: Work,
    pub workers: [Work; WORKERS],
    /// The whole run.
    pub run: Period,
    /// Empty unless the case has steps.
    pub steps: Vec<Period>,
    /// In order of time.
    pub launches: Vec<Launch>,
    pub launch_totals: Vec<LaunchTotal>,
    /// The hottest first.
    pub functions: Vec<Function>,
    /// The hottest first.
    pub loops: Vec<Loop>,
    /// In order of file and line.
    pub lines: Vec<LineProfile>,
    pub advice: Vec<Advice>,
    /// Whether the run was too long for all of its launches to be kept.
    pub truncated: bool,
    #[serde(skip)]
    pub counts: Counts,
    #[serde(skip)]
    pub(crate) stints: Vec<Stint>,
}

/// A run, or one of its steps.
#[derive(Clone, Debug, Serialize)]
pub struct Period {
    /// `run`, or the step's entry.
    pub name: String,
    pub cycles: u64,
    pub usage: Usage,
    pub split: Split,
    pub limit: Limit,
}

impl Profile {
    /// Runs tile number `tile`. A run that fails has a profile up to the failure.
    pub fn record(
        loaded: &Loaded,
        tile: usize,
        options: &Options,
    ) -> Result<(Report, Self), Error> {
        let program = loaded.linked();
        let (report, recording) = Recording::of(loaded, tile, options)?;
        let counts = recording.counts();
        let Recording { calls, stints, truncated } = recording;
        let (launches, loops) = (launches::find(program, &stints), loops::find(program, &counts));
        let period = |name: &str, cycles: u64, counts: &Counts, call: Option<usize>| {
            let own = launches.iter().filter(|it| call.is_none_or(|call| call == it.call));
            let split = Split::new(counts, &loops, own.map(|it| it.end - it.start).sum(), cycles);
            let usage = Usage::of(counts.values(), cycles as f64, program.arch());
            Period { name: name.into(), cycles, usage, split, limit: split.parts()[0].0 }
        };
        let steps = report.steps.iter().zip(&calls).enumerate();
        let by_call = stints.chunk_by(|one, next| one.call == next.call);
        let entries: Vec<u32> = by_call.map(|stints| stints[0].entry).collect();
        let total = |index: usize| counts.values().map(|group| group.by_context[index]).sum();
        let mut profile = Self {
            certainty: Certainty::new(&launches, report.cycles),
            supervisor: total(Context::SUPERVISOR.index()),
            workers: std::array::from_fn(total),
            run: period("run", report.cycles, &counts, None),
            steps: steps
                .map(|(call, (step, counts))| period(&step.entry, step.cycles, counts, Some(call)))
                .collect(),
            launch_totals: launches::roll_up(&launches),
            functions: functions::find(program, &counts, &stints, &entries),
            lines: lines::find(program, &counts),
            advice: Vec::new(),
            launches,
            loops,
            truncated,
            counts,
            stints,
        };
        profile.advice = advice::for_the_author(program, &profile);
        Ok((report, profile))
    }

    /// The cycles of all contexts together, of which lines and loops are shares.
    pub fn busy_cycles(&self) -> u64 {
        self.supervisor.cycles + self.workers.iter().map(|worker| worker.cycles).sum::<u64>()
    }
}
