//! Runs two versions of a codelet on the same inputs, and compares what they leave in memory.

mod inputs;
mod roles;
mod search;
mod views;

use std::path::{Path, PathBuf};

use ipusim_files::paths;
use ipusim_profile::Profile;
use ipusim_run::{
    Array, Case, Error, Expectation, Loaded, Mismatch, Options, Program, Report, Source, Tolerance,
};
use serde::Serialize;

use crate::memory::{self, Snapshot};
use views::ComparedPart;

pub use roles::TrialRole;
pub use search::{RandomSearch, SearchSummary};

/// Where a case that shows a difference goes by default.
pub const SAVE_FOLDER: &str = "diff-failure";

/// How many other sets of leftovers are tried, to tell junk from results.
const JUNK_PROBES: u64 = 8;

/// Two programs, and how to compare them.
pub struct Diff {
    pub old: Program,
    pub new: Program,
    pub tolerance: Tolerance,
    /// The buffers and expectations to compare. If there are none, everything is.
    pub only: Vec<String>,
    pub options: Options,
}

/// A case laid out around the old version, then the new. It is too large for a thread's stack.
type Pair = Box<[Loaded; 2]>;

/// Both versions after running one case.
pub struct Comparison {
    loaded: Pair,
    max_cycles: u64,
    /// How each stopped, if it did not finish.
    failures: [Option<&'static str>; 2],
    views: Vec<ComparedPart>,
    /// What the old version left in each view.
    reference: Vec<Array>,
    /// Their expected elements are the old version's.
    pub differences: Vec<Mismatch>,
    /// Elements that differ but were let pass, since both versions make them from leftovers.
    pub undefined: usize,
}

/// One version's run.
#[derive(Serialize)]
pub struct VersionRun {
    #[serde(flatten)]
    pub report: Report,
    /// How long each worker was busy, on the slowest tile.
    pub worker_cycles: Vec<u64>,
}

impl Diff {
    /// Compares the versions on a case. Its cycle budget does not apply, since a version that got
    /// slower still has outputs to compare.
    pub fn compare(&self, case: &Case) -> Result<Comparison, Error> {
        let mut case = case.clone();
        let budget = case.max_cycles.take();
        let loaded = self.load(&case)?;
        let usual = loaded[0].cycle_limit(&self.options);
        let limit = self.options.max_cycles.unwrap_or(usual.max(budget.unwrap_or(0)));
        self.compare_loaded(loaded, limit)
    }

    /// Lays the case out around each version, with the buffers at the same addresses in both: an
    /// output may hold a pointer.
    fn load(&self, case: &Case) -> Result<Pair, Error> {
        let mut both = Box::new([Loaded::new(&self.old, case)?, Loaded::new(&self.new, case)?]);
        let smaller =
            usize::from(both[1].linked().free_address() < both[0].linked().free_address());
        let (mut pinned, mut moved) = (case.clone(), false);
        let placed = both[1 - smaller].map.buffers.iter().zip(&both[smaller].map.buffers);
        for (buffer, (wanted, own)) in pinned.buffers.iter_mut().zip(placed) {
            buffer.address = Some(wanted.range.start);
            moved |= wanted.range != own.range;
        }
        if moved && let Ok(mut loaded) = Loaded::new(&both[smaller].program, &pinned) {
            loaded.case = case.clone();
            both[smaller] = loaded;
        }
        Ok(both)
    }

    fn compare_loaded(&self, loaded: Pair, limit: u64) -> Result<Comparison, Error> {
        let views = views::of(&loaded, &self.only)?;
        let [old, mut new] = snapshots(&loaded, &views, limit)?;
        let failures = [old.failure, new.failure];
        let mut undefined = 0;
        let case = &loaded[0].case;
        if case.leftovers_seed.is_some() && failures == [None; 2] && old.contents != new.contents {
            undefined = self.excuse_junk(case, &views, limit, &old, &mut new)?;
        }
        let tiles = Some(loaded[0].tiles()).filter(|&tiles| tiles > 1);
        let array = |(view, bytes): (&ComparedPart, _)| {
            memory::array(view.dtype, &view.shape, tiles, bytes)
        };
        let reference: Vec<Array> =
            views.iter().zip(old.contents).map(array).collect::<Result<_, _>>()?;
        let pairs = views.iter().zip(&reference).zip(&new.contents);
        let differences = pairs
            .filter_map(|((view, old), new)| {
                ipusim_run::compare(&view.name, old, new, self.tolerance)
            })
            .collect();
        Ok(Comparison {
            loaded,
            max_cycles: limit,
            failures,
            views,
            reference,
            differences,
            undefined,
        })
    }

    /// Copies to `new` the elements that differ only because both versions make them from leftovers,
    /// and counts them. Two correct codelets may fill an unused lane from different registers.
    fn excuse_junk(
        &self,
        case: &Case,
        views: &[ComparedPart],
        limit: u64,
        old: &Snapshot,
        new: &mut Snapshot,
    ) -> Result<usize, Error> {
        let mut probes = Vec::new();
        let mut case = case.clone();
        for seed in [None].into_iter().chain((0..JUNK_PROBES).map(Some)) {
            case.leftovers_seed = seed;
            let probe = snapshots(&*self.load(&case)?, views, limit)?;
            if probe.iter().any(|it| it.failure.is_some()) {
                return Ok(0);
            }
            probes.push(probe);
        }
        let mut excused = 0;
        for (index, view) in views.iter().enumerate() {
            let (old, new) = (&old.contents[index], &mut new.contents[index]);
            for at in (0..old.len()).step_by(view.dtype.size()) {
                let element = at..at + view.dtype.size();
                let varies = |version: usize, own: &[u8]| {
                    let mut others = probes.iter().map(|it| &it[version].contents[index]);
                    others.any(|other| other[element.clone()] != own[element.clone()])
                };
                let on_zeros = probes[0].each_ref().map(|it| &it.contents[index][element.clone()]);
                let is_junk = || on_zeros[0] == on_zeros[1] && varies(0, old) && varies(1, new);
                if old[element.clone()] != new[element.clone()] && is_junk() {
                    new[element.clone()].copy_from_slice(&old[element]);
                    excused += 1;
                }
            }
        }
        Ok(excused)
    }

    /// The reports of the old and the new version. They judge by the case's `[expect]`, unless the
    /// inputs were made up.
    pub fn versions(&self, comparison: &Comparison) -> Result<[VersionRun; 2], Error> {
        let mut options = self.options.clone();
        options.max_cycles = Some(comparison.max_cycles);
        let version = |loaded: &Loaded| -> Result<VersionRun, Error> {
            let report = loaded.run(&options)?;
            let slowest = report.tiles.iter().position(|tile| tile.cycles == report.cycles);
            let (_, profile) = Profile::record(loaded, slowest.unwrap_or(0), &options)?;
            Ok(VersionRun {
                report,
                worker_cycles: profile.workers.iter().map(|it| it.cycles).collect(),
            })
        };
        Ok([version(&comparison.loaded[0])?, version(&comparison.loaded[1])?])
    }

    /// Writes the inputs of a comparison to a new folder, as a case that runs `sources` and expects
    /// the old version's outputs. Gives the path of the case.
    pub fn save(
        &self,
        comparison: &Comparison,
        sources: &[PathBuf],
        folder: &Path,
    ) -> Result<PathBuf, Error> {
        let mut case = comparison.loaded[0].case.clone();
        case.build.sources = sources.iter().map(|it| Source::File(paths::resolve(it))).collect();
        let outputs = comparison.views.iter().zip(&comparison.reference).filter(|(view, _)| {
            view.expected || comparison.differences.iter().any(|it| it.name == view.name)
        });
        let expectation = |(view, data): (&ComparedPart, &Array)| {
            let mut it = Expectation::new(&view.name, data.clone());
            (it.buffer, it.offset) = (view.buffer.clone(), view.offset);
            (it.tolerance, it.per_tile) = (self.tolerance, data.shape().len() > view.shape.len());
            it
        };
        if comparison.failures[0].is_none() {
            case.expect = outputs.map(expectation).collect();
        }
        let path = paths::fresh_folder(folder, SAVE_FOLDER).join("case.toml");
        case.write(&path)?;
        Ok(path)
    }
}

fn snapshots(
    loaded: &[Loaded; 2],
    views: &[ComparedPart],
    limit: u64,
) -> Result<[Snapshot; 2], Error> {
    let take = |version: usize| {
        let ranges: Vec<_> = views.iter().map(|view| view.range(&loaded[version])).collect();
        Snapshot::take(&loaded[version], &ranges, limit)
    };
    Ok([take(0)?, take(1)?])
}

impl Comparison {
    /// Whether the versions ended the same way, with the same outputs.
    pub fn equal(&self) -> bool {
        self.failures[0] == self.failures[1] && self.differences.is_empty()
    }

    /// Whether both ran to the end.
    pub fn finished(&self) -> bool {
        self.failures == [None; 2]
    }

    /// Whether every input is free of infinities and NaNs.
    pub fn has_finite_inputs(&self) -> bool {
        self.loaded[0].case.buffers.iter().all(|it| it.data.values().all(f64::is_finite))
    }

    /// The names of what was compared.
    pub fn compared(&self) -> impl Iterator<Item = &str> {
        self.views.iter().map(|view| view.name.as_str())
    }

    /// The names of the case's expectations, if all the differences lie outside them.
    pub fn agreed_expectations(&self) -> Vec<&str> {
        let expected = self.views.iter().filter(|view| view.expected).map(|it| it.name.as_str());
        let names: Vec<&str> = expected.collect();
        let agree = self.differences.iter().all(|it| !names.contains(&it.name.as_str()));
        if agree { names } else { Vec::new() }
    }
}
