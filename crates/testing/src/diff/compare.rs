//! Runs both versions on one instance, and compares what they leave in memory and what they risk.

use std::{
    collections::BTreeSet,
    path::{Path, PathBuf},
};

use ipusim_files::paths;
use ipusim_run::{Array, Case, Error, Expectation, Finding, Loaded, Mismatch, Options, Program};

use super::{
    Diff, SAVE_FOLDER, Verdict,
    views::{self, ComparedPart},
};
use crate::{
    memory,
    search::{Bench, Ran, unchecked},
};

/// How many other sets of leftovers are tried, to tell junk from results.
const JUNK_PROBES: u64 = 8;

/// Both versions after running one instance.
pub struct Comparison {
    /// The old version, then the new. They are too large for a thread's stack.
    pub(super) loaded: Box<[Loaded; 2]>,
    pub(super) runs: [Ran; 2],
    pub(super) options: Options,
    views: Vec<ComparedPart>,
    /// What the old version left in each view.
    reference: Vec<Array>,
    /// Their expected elements are the old version's.
    pub differences: Vec<Mismatch>,
    /// Elements that differ but were let pass, since both versions make them from leftovers.
    pub undefined: usize,
    /// The new version's findings and hazards, unless the old one has the same [`Risk`].
    pub regressions: Vec<Finding>,
}

/// What a comparison in a random search takes from the one that the search began with.
#[derive(Default)]
pub(super) struct Precedent<'a> {
    pub max_cycles: Option<u64>,
    /// Those that the old version has there.
    pub risks: BTreeSet<Risk>,
    /// Its addresses are those that the case itself fixes.
    pub case: Option<&'a Case>,
}

/// What makes findings of two versions the same. Lines shift, so it is their kind and their buffers.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Risk(&'static str, BTreeSet<String>);

impl Risk {
    pub fn of(finding: &Finding, loaded: &Loaded) -> Self {
        let quoted = finding.message.split('`').skip(1).step_by(2);
        let buffers = quoted.filter(|name| loaded.map.buffer(name).is_some());
        Self(finding.kind, buffers.map(String::from).collect())
    }
}

impl Diff {
    /// A cycle budget does not apply, since a version that got slower still has outputs to compare.
    pub(super) fn compare(
        &self,
        mut versions: Vec<(Program, Case)>,
        precedent: &Precedent,
        bench: &mut Bench,
    ) -> Result<Comparison, Error> {
        let mut budget = 0;
        for (_, case) in &mut versions {
            let steps = case.steps.iter_mut().filter_map(|it| it.max_cycles.take());
            budget = steps.chain(case.max_cycles.take()).fold(0, u64::saturating_add);
        }
        let (loaded, mut options) = (load(&versions)?, self.options.clone());
        let usual = || loaded[0].cycle_limit(&self.options).max(budget);
        options.max_cycles =
            Some(options.max_cycles.or(precedent.max_cycles).unwrap_or_else(usual));
        let views = views::of(&loaded, &self.only)?;
        let mut run = |it: &Loaded, options| bench.run(it, options, &views::ranges(&views, it));
        // In a search the old version's risks are only worth finding if the new one has some.
        let lazily = precedent.case.map(|_| unchecked(&options));
        let mut old = run(&loaded[0], lazily.as_ref().unwrap_or(&options))?;
        let mut new = run(&loaded[1], &options)?;
        let (before, mut after) =
            (std::mem::take(&mut old.contents), std::mem::take(&mut new.contents));
        let have_finished = old.failure.is_none() && new.failure.is_none();
        let mut undefined = 0;
        if versions[0].1.leftovers_seed.is_some() && have_finished && before != after {
            let probes = junk_probes(versions, precedent, &views, &options, bench)?;
            undefined = excuse_junk(&probes, &views, &before, &mut after);
        }
        let tiles = Some(loaded[0].tiles()).filter(|&tiles| tiles > 1);
        let array = |(view, bytes): (&ComparedPart, _)| {
            memory::array(view.dtype, &view.shape, tiles, bytes)
        };
        let reference: Vec<Array> =
            views.iter().zip(before).map(array).collect::<Result<_, _>>()?;
        let differ = |((view, old), new): ((&ComparedPart, _), &Vec<u8>)| {
            ipusim_run::compare(&view.name, old, new, self.tolerance)
        };
        let differences = views.iter().zip(&reference).zip(&after).filter_map(differ).collect();
        let mut regressions: Vec<Finding> =
            risks(&new).filter(|_| have_finished).cloned().collect();
        regressions.retain(|it| !precedent.risks.contains(&Risk::of(it, &loaded[1])));
        if lazily.is_some() && !regressions.is_empty() {
            old = bench.run_aside(&loaded[0], &options, &[])?;
        }
        let known: BTreeSet<_> = risks(&old).map(|it| Risk::of(it, &loaded[0])).collect();
        regressions.retain(|it| !known.contains(&Risk::of(it, &loaded[1])));
        Ok(Comparison {
            loaded,
            runs: [old, new],
            options,
            views,
            reference,
            differences,
            undefined,
            regressions,
        })
    }

    /// Writes the inputs of a comparison to a new folder, as a case that runs the new version and
    /// expects the old one's outputs. Gives the path of the case.
    pub fn save(&self, comparison: &Comparison, folder: &Path) -> Result<PathBuf, Error> {
        let mut case = comparison.loaded[1].case.clone();
        let differing: BTreeSet<&String> =
            comparison.differences.iter().map(|it| &it.name).collect();
        let outputs = comparison.views.iter().zip(&comparison.reference);
        let outputs = outputs.filter(|(view, _)| view.expected || differing.contains(&view.name));
        let expectation = |(view, data): (&ComparedPart, &Array)| {
            let mut it = Expectation::new(&view.name, data.clone());
            (it.buffer, it.offset) = (view.buffer.clone(), view.offset);
            (it.tolerance, it.per_tile) = (self.tolerance, data.shape().len() > view.shape.len());
            it
        };
        if comparison.runs[0].failure.is_none() {
            case.expect = outputs.map(expectation).collect();
        }
        let path = paths::fresh_folder(folder, SAVE_FOLDER).join("case.toml");
        case.write(&path)?;
        Ok(path)
    }
}

pub(super) fn risks(ran: &Ran) -> impl Iterator<Item = &Finding> {
    ran.errors().chain(&ran.report.hazards)
}

/// Lays the case out around each version, with the buffers at the same addresses in both: an output
/// may hold a pointer.
fn load(versions: &[(Program, Case)]) -> Result<Box<[Loaded; 2]>, Error> {
    if !versions[0].1.tiles.is_empty() {
        let help = "`ipusim test --baseline` holds such a case to its outputs and its cycles";
        return Err(ipusim_run::refusal("`diff` does not take a case with `[[tiles]]`", help));
    }
    let load = |version: usize| Loaded::new(&versions[version].0, &versions[version].1);
    let mut both = Box::new([load(0)?, load(1)?]);
    let smaller = usize::from(both[1].linked().free_address() < both[0].linked().free_address());
    let (program, case) = &versions[smaller];
    let placed = || both[1 - smaller].map.buffers.iter().map(|it| it.range.start);
    if placed().ne(both[smaller].map.buffers.iter().map(|it| it.range.start)) {
        let mut pinned = case.clone();
        pinned
            .buffers
            .iter_mut()
            .zip(placed())
            .for_each(|(it, address)| it.address = Some(address));
        if let Ok(mut loaded) = Loaded::new(program, &pinned) {
            loaded.case = case.clone();
            both[smaller] = loaded;
        }
    }
    Ok(both)
}

/// What each version leaves in each view, first with no leftovers and then with various others.
/// Nothing if one of those runs does not finish.
fn junk_probes(
    mut versions: Vec<(Program, Case)>,
    precedent: &Precedent,
    views: &[ComparedPart],
    options: &Options,
    bench: &mut Bench,
) -> Result<Vec<[Vec<Vec<u8>>; 2]>, Error> {
    // An over-read finds leftovers only where no other buffer has been put.
    for ((_, case), unaimed) in versions.iter_mut().zip(precedent.case.into_iter().cycle()) {
        case.buffers
            .iter_mut()
            .zip(&unaimed.buffers)
            .for_each(|(it, own)| it.address = own.address);
    }
    let mut probes = Vec::new();
    for seed in [None].into_iter().chain((0..JUNK_PROBES).map(Some)) {
        versions.iter_mut().for_each(|it| it.1.leftovers_seed = seed);
        let Ok(loaded) = load(&versions) else { return Ok(Vec::new()) };
        let mut run =
            |it: &Loaded| bench.run_aside(it, &unchecked(options), &views::ranges(views, it));
        let runs = [run(&loaded[0])?, run(&loaded[1])?];
        if runs.iter().any(|it| it.failure.is_some()) {
            return Ok(Vec::new());
        }
        probes.push(runs.map(|it| it.contents));
    }
    Ok(probes)
}

/// Copies to `new` the elements that differ only because both versions make them from leftovers, and
/// counts them. Two correct codelets may fill an unused lane from different registers.
fn excuse_junk(
    probes: &[[Vec<Vec<u8>>; 2]],
    views: &[ComparedPart],
    old: &[Vec<u8>],
    new: &mut [Vec<u8>],
) -> usize {
    let Some(on_zeros) = probes.first() else { return 0 };
    let mut excused = 0;
    for (index, view) in views.iter().enumerate() {
        let (old, new) = (&old[index], &mut new[index]);
        for at in (0..old.len()).step_by(view.dtype.size()) {
            let element = || at..at + view.dtype.size();
            let plain = |version: usize| &on_zeros[version][index][element()];
            let varies = |version: usize| {
                probes.iter().any(|it| it[version][index][element()] != *plain(version))
            };
            if old[element()] != new[element()] && plain(0) == plain(1) && varies(0) && varies(1) {
                new[element()].copy_from_slice(&old[element()]);
                excused += 1;
            }
        }
    }
    excused
}

impl Comparison {
    pub fn verdict(&self) -> Verdict {
        match self.failures().map(|it| it.map(|finding| finding.kind)) {
            [old, new] if old != new => Verdict::Different,
            [Some(_), _] => Verdict::Failed,
            _ if !self.differences.is_empty() => Verdict::Different,
            _ if !self.regressions.is_empty() || self.changed_exit_status().is_some() => {
                Verdict::Unsafe
            }
            _ => Verdict::Equal,
        }
    }

    /// What stopped each version, if it did not finish.
    pub fn failures(&self) -> [Option<&Finding>; 2] {
        self.runs.each_ref().map(|it| it.failure.as_ref())
    }

    /// Whether both ran to the end.
    pub fn finished(&self) -> bool {
        self.failures().iter().all(Option::is_none)
    }

    /// The new version's, if it is not the old one's.
    pub fn changed_exit_status(&self) -> Option<bool> {
        let [old, new] = self.runs.each_ref().map(|it| it.report.exit_status);
        (old != new).then_some(new)
    }

    pub fn params(&self) -> &[(String, i64)] {
        &self.loaded[0].case.params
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
