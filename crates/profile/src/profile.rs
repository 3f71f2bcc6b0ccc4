//! Where the cycles of one tile go: by context, by launch, by loop and by source line.
//!
//! Six workers run at once, so the cycles of a line or a loop are summed over the contexts that ran
//! it, as a host profiler sums the time of threads.

use std::{cmp::Reverse, collections::BTreeMap, ops::AddAssign, sync::Arc};

use ipusim_isa::{Mode, Operation, WORKERS};
use ipusim_program::{ExpansionKind, Program, Site, SourceFile, Span};
use ipusim_run::{Error, Loaded, Options, Report};
use ipusim_tile::{Context, timing::ROUND};
use serde::Serialize;

use crate::record::{GroupRecord, LabelVisit, ProfileRecorder};

/// It serialises to the `profile` of `ipusim profile --json`.
#[derive(Serialize)]
pub struct Profile {
    pub certainty: Certainty,
    /// Its cycles leave out the time that it waits for workers.
    pub supervisor: Work,
    pub workers: [Work; WORKERS],
    /// In order of time.
    pub launches: Vec<Launch>,
    /// The hottest first.
    pub loops: Vec<Loop>,
    /// In order of file and line.
    pub lines: Vec<LineProfile>,
    /// Whether the run was too long for all of its launches and timeline to be kept.
    pub truncated: bool,
    #[serde(skip)]
    pub(crate) stints: Vec<ContextRun>,
    #[serde(skip)]
    pub(crate) stretches: Vec<LabelVisit>,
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

#[derive(Clone, Copy, Debug, Default, Serialize)]
pub struct Work {
    pub cycles: u64,
    pub issue_groups: u64,
    /// How many of the issue groups were bundles.
    pub bundles: u64,
}

impl AddAssign for Work {
    fn add_assign(&mut self, other: Self) {
        self.cycles += other.cycles;
        self.issue_groups += other.issue_groups;
        self.bundles += other.bundles;
    }
}

impl std::iter::Sum for Work {
    fn sum<I: Iterator<Item = Self>>(works: I) -> Self {
        works.fold(Self::default(), |mut sum, work| {
            sum += work;
            sum
        })
    }
}

/// One context's run, from its start to its exit or its `sync`.
#[derive(Clone, Copy, Debug)]
pub(crate) struct ContextRun {
    pub context: Context,
    pub entry: u32,
    pub start: u64,
    pub end: u64,
    pub work: Work,
}

/// A period in which at least one worker runs.
#[derive(Clone, Debug, Serialize)]
pub struct Launch {
    /// The labels that workers started at.
    pub entries: Vec<String>,
    pub start: u64,
    pub end: u64,
    pub workers: [WorkerActivity; WORKERS],
}

/// What one worker did in a launch.
#[derive(Clone, Debug, Default, Serialize)]
pub struct WorkerActivity {
    #[serde(flatten)]
    pub work: Work,
    /// The cycles at which each of its runs began and ended.
    pub busy: Vec<[u64; 2]>,
}

#[derive(Clone, Debug, Serialize)]
pub struct Loop {
    /// The nearest label at or before its start.
    pub label: String,
    /// Where it starts, if the code has a source.
    pub file: Option<String>,
    pub line: Option<u32>,
    pub address: u32,
    pub is_rpt: bool,
    pub passes: u64,
    /// With that of any loop inside it.
    #[serde(flatten)]
    pub work: Work,
}

/// A line of source or, for code that has none, one issue group.
#[derive(Clone, Debug, Serialize)]
pub struct LineProfile {
    pub file: Option<String>,
    pub line: Option<u32>,
    pub text: String,
    /// That of the instructions written here. A bundle counts at its first half.
    #[serde(flatten)]
    pub work: Work,
    /// The cycles of the macros that are called here.
    pub macro_cycles: u64,
    #[serde(skip)]
    pub source: Option<Arc<SourceFile>>,
}

impl Profile {
    /// Runs tile number `tile`. A run that fails has a profile up to the failure.
    pub fn record(
        loaded: &Loaded,
        tile: usize,
        options: &Options,
    ) -> Result<(Report, Self), Error> {
        let program = loaded.linked();
        let mut recorder = ProfileRecorder::new(program);
        let mut once = options.clone();
        once.repeat = 1;
        let report = loaded.observe(tile, &once, &mut recorder)?;
        recorder.finish();
        recorder.stints.sort_by_key(|stint| stint.start);
        let groups: BTreeMap<u32, GroupRecord> = recorder.groups.into_iter().collect();
        let launches = launches(program, &recorder.stints);
        let loops = recorder
            .loops
            .iter()
            .filter_map(|(&first, &last)| Loop::new(program, &groups, first, last));
        let mut loops: Vec<Loop> = loops.collect();
        loops.sort_by_key(|it| (Reverse(it.work.cycles), it.address));
        let profile = Self {
            certainty: Certainty::new(&launches, report.cycles),
            supervisor: recorder.totals[Context::SUPERVISOR.index()],
            workers: std::array::from_fn(|worker| recorder.totals[worker]),
            launches,
            loops,
            lines: lines(program, &groups),
            truncated: recorder.truncated,
            stints: recorder.stints,
            stretches: recorder.stretches,
        };
        Ok((report, profile))
    }

    /// The cycles of all contexts together, of which lines and loops are shares.
    pub fn busy_cycles(&self) -> u64 {
        self.supervisor.cycles + self.workers.iter().map(|worker| worker.cycles).sum::<u64>()
    }
}

impl Certainty {
    fn new(launches: &[Launch], cycles: u64) -> Self {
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

/// `name`, `name+8`, or a bare address.
pub(crate) fn label(program: &Program, address: u32) -> String {
    match program.symbol_before(address) {
        Some(symbol) if symbol.address == address => symbol.title().into(),
        Some(symbol) => format!("{}+{}", symbol.title(), address - symbol.address),
        None => format!("{address:#x}"),
    }
}

/// Joins the workers' stints, which are in order, wherever they overlap.
fn launches(program: &Program, stints: &[ContextRun]) -> Vec<Launch> {
    let mut launches: Vec<Launch> = Vec::new();
    for stint in stints.iter().filter(|stint| stint.context.mode() == Mode::Worker) {
        let ContextRun { context, entry, start, end, work } = *stint;
        if launches.last().is_none_or(|last| last.end <= start) {
            launches.push(Launch { entries: Vec::new(), start, end, workers: Default::default() });
        }
        let launch = launches.last_mut().expect("there is one by now");
        launch.end = launch.end.max(end);
        launch.workers[context.index()].work += work;
        launch.workers[context.index()].busy.push([start, end]);
        let entry = label(program, entry);
        if !launch.entries.contains(&entry) {
            launch.entries.push(entry);
        }
    }
    launches
}

impl Loop {
    /// `None` for a `rpt` whose body never ran.
    fn new(
        program: &Program,
        groups: &BTreeMap<u32, GroupRecord>,
        first: u32,
        last: u32,
    ) -> Option<Self> {
        let before = groups.range(..first).next_back().map(|(_, group)| group.instructions[0]);
        let span = loop_span(program, first, last);
        Some(Self {
            label: label(program, first),
            file: span.map(|span| span.file().name().into()),
            line: span.map(Span::line),
            address: first,
            is_rpt: before.is_some_and(|it| it.operation() == Operation::Rpt),
            passes: groups.get(&first)?.work.issue_groups,
            work: groups.range(first..=last).map(|(_, group)| group.work).sum(),
        })
    }
}

/// Where a loop starts. If it starts inside a macro that does not hold all of it, that is the call.
fn loop_span(program: &Program, first: u32, last: u32) -> Option<&Span> {
    let levels = |address| {
        std::iter::successors(program.site_at(address), |site| Some(&site.expansion.as_ref()?.call))
    };
    let expansion = |site: &Site| site.expansion.as_ref().map(Arc::as_ptr);
    let holds_last = |site: &&Site| levels(last).any(|other| expansion(other) == expansion(site));
    levels(first).find(holds_last).map(|site| &site.span)
}

fn lines(program: &Program, groups: &BTreeMap<u32, GroupRecord>) -> Vec<LineProfile> {
    let mut lines: BTreeMap<(&str, u32), LineProfile> = BTreeMap::new();
    let mut sourceless = Vec::new();
    for (&address, group) in groups {
        let Some(site) = program.site_at(address) else {
            let text =
                format!("{}: {}", label(program, address), crate::trace::text(&group.instructions));
            let work = group.work;
            sourceless.push(LineProfile {
                file: None,
                line: None,
                text,
                work,
                macro_cycles: 0,
                source: None,
            });
            continue;
        };
        let key = |span| (Span::file(span).name(), span.line());
        lines.entry(key(&site.span)).or_insert_with(|| LineProfile::new(&site.span)).work +=
            group.work;
        // A recursive macro is called from one line many times over.
        let mut charged = vec![key(&site.span)];
        for call in site.expansions().filter(|it| !matches!(it.kind, ExpansionKind::Repeat(_))) {
            let span = &call.call.span;
            if !charged.contains(&key(span)) {
                charged.push(key(span));
                lines.entry(key(span)).or_insert_with(|| LineProfile::new(span)).macro_cycles +=
                    group.work.cycles;
            }
        }
    }
    lines.into_values().chain(sourceless).collect()
}

impl LineProfile {
    fn new(span: &Span) -> Self {
        let (source, line) = (span.file(), span.line());
        Self {
            file: Some(source.name().into()),
            line: Some(line),
            text: source.line(line).unwrap_or_default().into(),
            work: Work::default(),
            macro_cycles: 0,
            source: Some(Arc::clone(source)),
        }
    }
}
