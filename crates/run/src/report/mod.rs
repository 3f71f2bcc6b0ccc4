//! What came of a run.

pub(crate) mod blame;
pub(crate) mod compare;
pub(crate) mod finding;
mod stop;

use std::{fmt, ops::Range, path::Path};

use ipusim_array::write_stacked;
use ipusim_isa::Caveats;
use ipusim_tile::{Stop, Tile};
use serde::{Serialize, Serializer};

use crate::{
    Array, Call, Error, Expectation, Options, Printed, RunState, RuntimeUse, Sanitizer,
    case::for_tile,
    load::{self, Loaded},
    sanitize::Witnesses,
};

pub use compare::{Difference, Mismatch, ToleranceUse};
pub use finding::{Finding, Location, Severity};

/// The verdict on a run.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub enum Status {
    /// It finished, and everything was as expected.
    Passed,
    /// It finished with other results than expected.
    Mismatch,
    /// A sanitizer found an error.
    Finding,
    /// It reached the cycle limit or the case's budget.
    CycleLimit,
    /// The tile raised an exception.
    Exception,
}

impl Status {
    /// Its name in JSON: `passed`, `mismatch`, `finding`, `cycle-limit` or `exception`.
    pub fn name(self) -> &'static str {
        match self {
            Status::Passed => "passed",
            Status::Mismatch => "mismatch",
            Status::Finding => "finding",
            Status::CycleLimit => "cycle-limit",
            Status::Exception => "exception",
        }
    }
}

impl fmt::Display for Status {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

/// The outcome of a run. It serialises to the object that `ipusim run --json` prints.
///
/// With several tiles, the status is the worst of them, and `cycles` and `issue_groups` are those
/// of the slowest.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Report {
    /// The verdict.
    #[serde(serialize_with = "as_text")]
    pub status: Status,
    /// Clock cycles from entry to return.
    pub cycles: u64,
    /// Instructions executed over all repeats and tiles. Each half of a bundle counts.
    pub instructions: u64,
    /// Host time spent simulating.
    pub seconds: f64,
    /// How much each context issued.
    pub issue_groups: IssueGroups,
    /// Exceptions, cycle limits and what the sanitizers found.
    pub findings: Vec<Finding>,
    /// What did no harm in this run, but would in another that the case allows. The sanitizers find
    /// them, and they change the status only with [`Options::strict`].
    pub hazards: Vec<Finding>,
    /// False if a worker exited with a false status. It does not change the verdict.
    pub exit_status: bool,
    /// The expectations that were not met. They are only checked if the program finishes.
    pub mismatches: Vec<Mismatch>,
    /// How near the expectations that were met came to their tolerances, if they have any.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub tolerances: Vec<ToleranceUse>,
    /// The high-water marks, if the sanitizers were on.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub stack: Option<StackUse>,
    /// Behaviour that the run relied on and that the ISA does not fix.
    pub caveats: Vec<Caveat>,
    /// How the run used our stand-in for the SDK's runtime, if it did.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub runtime: Option<RuntimeUse>,
    /// What the program printed, line by line.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub printed: Vec<Printed>,
    /// Each tile's outcome, if a number of tiles was given or the case has `per_tile` data.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub tiles: Vec<TileOutcome>,
    /// What each step took, if the case has steps.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub steps: Vec<StepOutcome>,
    /// The values of the case's parameters, derived ones aside.
    #[serde(skip_serializing_if = "Vec::is_empty", serialize_with = "as_map")]
    pub params: Vec<(String, i64)>,
    /// Each buffer's name, and its contents on each tile.
    #[serde(skip)]
    pub(crate) buffers: Vec<(String, Vec<Array>)>,
    /// For each of `buffers`, the ids of those tiles. It is empty in a run of one.
    #[serde(skip)]
    pub(crate) holders: Vec<Vec<usize>>,
}

/// Instructions and bundles issued. Unlike the supervisor's share of the cycles, these are exact.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct IssueGroups {
    /// By the supervisor.
    pub supervisor: u64,
    /// By each worker.
    pub workers: [u64; 6],
}

/// The most bytes in use at once, by the keys of a case's `stack`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct StackUse {
    /// Of the supervisor's stack.
    pub supervisor: u32,
    /// Of any worker's stack.
    pub worker: u32,
    /// Of any worker's scratch.
    pub scratch: u32,
}

/// What one step of a case took.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct StepOutcome {
    /// The symbol that it started at.
    pub entry: String,
    /// Its cycles, which are the same as if it ran alone.
    pub cycles: u64,
    /// How much each context issued.
    pub issue_groups: IssueGroups,
}

/// How one of several tiles fared.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct TileOutcome {
    /// Its number or, among tiles that exchange data, its physical id.
    pub id: usize,
    /// Its verdict.
    #[serde(serialize_with = "as_text")]
    pub status: Status,
    /// Its cycles.
    pub cycles: u64,
}

/// Something in which a real tile might differ from the simulator. It is not a finding.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[non_exhaustive]
pub struct Caveat {
    /// `bounded` if the ISA limits the error, `assumed` if it is silent.
    pub evidence: &'static str,
    /// A few words that name it.
    pub name: &'static str,
}

impl Caveat {
    fn new(caveat: Caveats) -> Self {
        let bounded = caveat.evidence() == ipusim_isa::Evidence::Bounded;
        Self { evidence: if bounded { "bounded" } else { "assumed" }, name: caveat.title() }
    }
}

impl Report {
    /// Whether the status is [`Status::Passed`].
    pub fn passed(&self) -> bool {
        self.status == Status::Passed
    }

    /// The names of the case's buffers, in order.
    pub fn buffer_names(&self) -> impl Iterator<Item = &str> {
        self.buffers.iter().map(|(name, _)| name.as_str())
    }

    /// What a buffer held when the run stopped. In a run on [`tiles`](Self::tiles), the first axis
    /// is the tile, of those that have it. If its shape differs among them, each tile's has a name of
    /// its own, such as `x.tile64`.
    pub fn buffer(&self, name: &str) -> Option<Array> {
        if self.tiles.is_empty() {
            self.tile_buffer(name, 0)
        } else {
            ipusim_array::stack(self.on_each_tile(name)?)
        }
    }

    /// What a buffer held on the tile with this id.
    pub fn tile_buffer(&self, name: &str, tile: usize) -> Option<Array> {
        let names = [name, &Self::own_name(name, tile)];
        let mut named =
            self.buffers.iter().enumerate().filter(|(_, (known, _))| names.contains(&&known[..]));
        named.find_map(|(index, (_, arrays))| match self.holders.get(index) {
            Some(ids) => arrays.get(ids.iter().position(|&id| id == tile)?).cloned(),
            None => arrays.get(tile).cloned(),
        })
    }

    pub(crate) fn own_name(buffer: &str, tile: usize) -> String {
        format!("{buffer}.tile{tile}")
    }

    /// Writes each [`buffer`](Self::buffer) to `folder` as `NAME.npy`.
    pub fn write_buffers(&self, folder: impl AsRef<Path>) -> Result<(), Error> {
        self.buffers.iter().try_for_each(|(name, arrays)| {
            let path = folder.as_ref().join(format!("{name}.npy"));
            if self.tiles.is_empty() { arrays[0].write(path) } else { write_stacked(arrays, &path) }
        })
    }

    fn on_each_tile(&self, name: &str) -> Option<&[Array]> {
        self.buffers.iter().find(|(known, _)| known == name).map(|(_, arrays)| &arrays[..])
    }
}

impl RunState {
    /// Judges a run that has stopped. That uses up its sanitizer. The report's `seconds` are left at 0.
    pub fn report(&mut self, loaded: &Loaded, stop: &Stop, options: &Options) -> Report {
        self.judge(loaded, stop, options, &mut Witnesses::default())
    }

    pub(crate) fn judge(
        &mut self,
        loaded: &Loaded,
        stop: &Stop,
        options: &Options,
        witnesses: &mut Witnesses,
    ) -> Report {
        let mut sanitizer = self.sanitizer.take();
        let (tile, id, counts) = (&self.tile, self.id, self.counts());
        let is_finished = *stop == Stop::Finished;
        let mut judged = self.calls.judged.clone();
        if is_finished {
            let expected = loaded.case.expect.iter().zip(&loaded.map.expected);
            judged.add(tile, id, expected, sanitizer.as_mut().zip(self.call()));
        }
        let Judged { mismatches, tolerances } = judged;
        let (mut findings, mut hazards) = (self.calls.findings.clone(), Vec::new());
        if let Some(sanitizer) = &mut sanitizer {
            findings.extend(sanitizer.finish(loaded, tile, stop));
            if sanitizer.checker.needs_second_look() {
                self.look_again(loaded, None).expect("it has run before, and is not cancelled");
                return self.judge(loaded, stop, options, witnesses);
            }
            let finished = is_finished.then_some((id, counts.cycles()));
            hazards = sanitizer.hazards(loaded, options, finished, witnesses);
            if is_finished {
                findings.extend(sanitizer.unused_allowances(loaded));
            }
        }
        if options.strict {
            hazards.iter_mut().for_each(Finding::escalate);
        }
        // `--max-cycles` takes the place of the case's budget.
        let budget =
            loaded.case.max_cycles.filter(|&it| options.max_cycles.is_none_or(|most| most <= it));
        let mut overruns: Vec<Finding> = Vec::new();
        for (call, counts) in &self.calls.finished {
            let (budget, cycles) =
                (call.max_cycles.filter(|&it| counts.cycles() > it), counts.cycles());
            overruns.extend(
                budget.map(|it| loaded.over_budget(call, &format!("`{}`", call.name), cycles, it)),
            );
        }
        if is_finished {
            let budget = budget.filter(|&it| counts.cycles() > it);
            overruns
                .extend(budget.map(|it| {
                    loaded.over_budget(&loaded.calls[0], "the run", counts.cycles(), it)
                }));
        }
        let status = match stop {
            Stop::Fault(_) => Status::Exception,
            Stop::CycleLimit => Status::CycleLimit,
            _ if !overruns.is_empty() => Status::CycleLimit,
            Stop::Observer => Status::Finding,
            _ if findings.iter().any(|finding| finding.severity == Severity::Error) => {
                Status::Finding
            }
            _ if options.strict && !hazards.is_empty() => Status::Finding,
            _ if !mismatches.is_empty() => Status::Mismatch,
            _ => Status::Passed,
        };
        findings.extend(overruns);
        if let Some(stopped) = loaded.explain_stop(self, stop, budget) {
            // What ended the run comes last. A sanitizer's account of it knows more.
            let known = findings.iter().rposition(|found| found.kind == stopped.kind);
            let last = known.map_or(stopped, |index| findings.remove(index));
            findings.push(last);
        }
        let (watch, program) = (&self.calls.watch, loaded.linked());
        findings
            .iter_mut()
            .chain(&mut hazards)
            .for_each(|it| watch.add_backtrace(program, tile, it));
        let runtime = watch.runtime_use(program);
        let stand_ins =
            runtime.as_ref().map(|_| Caveat { evidence: "assumed", name: "ipusim's runtime" });
        let buffers = loaded.map.buffers.iter().enumerate().map(|(index, buffer)| {
            let contents = ipusim_array::with_bytes(
                &loaded.initial(index, id),
                load::read(tile, &buffer.range),
            );
            (buffer.name.clone(), vec![contents])
        });
        let report = Report {
            status,
            cycles: counts.cycles(),
            instructions: counts.instructions(),
            seconds: 0.0,
            issue_groups: counts.issue_groups(),
            findings,
            hazards,
            exit_status: self.exit_status(),
            mismatches,
            caveats: tile.caveats().iter().map(Caveat::new).chain(stand_ins).collect(),
            runtime,
            printed: watch.printed(),
            tolerances,
            stack: sanitizer.as_ref().map(Sanitizer::stack_use),
            tiles: Vec::new(),
            steps: if loaded.case.steps.is_empty() { Vec::new() } else { self.steps() },
            params: loaded.case.params.clone(),
            buffers: buffers.collect(),
            holders: Vec::new(),
        };
        self.retire(sanitizer);
        report
    }
}

/// For keeping many reports: the buffers are most of their size.
pub fn without_buffers(report: Report) -> Report {
    Report { buffers: Vec::new(), ..report }
}

impl Loaded {
    /// Every name that a report may give a buffer.
    pub fn buffer_names(&self) -> std::collections::BTreeSet<String> {
        let members = self.members().iter().zip(self.tile_ids(&Options::default()));
        let names =
            members.flat_map(|(own, id)| own.map.buffers.iter().map(move |it| (&it.name, id)));
        let own_name = |name, id| self.is_chip().then(|| Report::own_name(name, id));
        names.flat_map(|(name, id)| own_name(name, id).into_iter().chain([name.clone()])).collect()
    }

    /// Whether the run that gave `report` changed a buffer, on any tile.
    pub fn changed(&self, report: &Report, name: &str) -> bool {
        if self.is_chip() {
            let mut members = self.members().iter().zip(&report.tiles);
            return members.any(|(own, tile)| {
                let (before, after) = (own.map.buffer(name), report.tile_buffer(name, tile.id));
                before.zip(after).is_some_and(|(before, after)| before.data != after)
            });
        }
        let mut buffers = report.buffers.iter().enumerate().filter(|(_, (known, _))| known == name);
        buffers.any(|(index, (_, tiles))| {
            tiles.iter().enumerate().any(|(id, after)| *after != self.initial(index, id))
        })
    }
}

/// What came of comparing memory with some expectations.
#[derive(Clone, Default)]
pub(crate) struct Judged {
    mismatches: Vec<Mismatch>,
    tolerances: Vec<ToleranceUse>,
}

impl Judged {
    /// Compares tile number `id` as it now is. Any sanitizer hears of it, with the latest call.
    pub fn add<'a>(
        &mut self,
        tile: &Tile,
        id: usize,
        expectations: impl Iterator<Item = (&'a Expectation, &'a Range<u32>)>,
        mut sanitizer: Option<(&mut Sanitizer, &Call)>,
    ) {
        for (it, range) in expectations {
            let Ok(expected) = for_tile(&it.data, it.per_tile, id) else { continue };
            let actual = load::read(tile, range);
            let mismatch = compare::compare(&it.name, &expected, actual, it.tolerance);
            if let Some((sanitizer, call)) = &mut sanitizer {
                sanitizer.expected(call, range, mismatch.is_none());
            }
            match mismatch {
                Some(mismatch) => self.mismatches.push(mismatch),
                None => self.tolerances.extend(ToleranceUse::of(
                    &it.name,
                    &expected,
                    actual,
                    it.tolerance,
                )),
            }
        }
    }
}

fn as_map<S: Serializer>(params: &[(String, i64)], serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_map(params.iter().map(|(name, value)| (name, value)))
}

fn as_text<S: Serializer>(value: &impl fmt::Display, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_str(value)
}
