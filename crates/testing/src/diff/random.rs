//! `diff --random`: the [search](crate::search), judged by whether the versions agree.

use ipusim_program::Diagnostic;
use ipusim_run::{Case, Error, Expectation, Finding, Template, compute_references, has_reference};
use serde::Serialize;

use super::{
    Comparison, Diff, Verdict,
    compare::{Precedent, Risk, risks},
    roles::{self, TrialRole},
};
use crate::search::{
    Bench, Cause, Instance, Judge, Persistence, Plan, Ruling, Search, Space, Tick,
};

/// In a trial, a version may take this many times as long as on the case's own inputs.
const PATIENCE: u64 = 100;
const LEAST_PATIENCE_CYCLES: u64 = 1_000_000;
/// A search is inconclusive if one trial in this many, or more, says nothing.
const VOID_ODDS: u64 = 4;

#[derive(Clone, Default)]
pub struct RandomSearch {
    pub trials: u64,
    pub seed: u64,
    /// Leave out infinities and NaNs.
    pub finite: bool,
    /// Buffers to treat as data, whatever they look like.
    pub vary: Vec<String>,
    pub keep: Vec<String>,
}

/// What a search did. It does not depend on the number of threads.
#[derive(Serialize)]
pub struct SearchSummary {
    pub seed: u64,
    /// Up to and including the one that differed, if any did.
    pub trials: u64,
    /// Trials that say nothing, because neither version finished.
    pub discarded: u64,
    /// What stopped the new version in those.
    pub faults: Vec<Fault>,
    pub buffers: Vec<BufferRole>,
    /// What the failing trial could not do without, besides its parameters.
    pub needs: Vec<String>,
    #[serde(skip)]
    pub has_failed: bool,
}

#[derive(Serialize)]
pub struct Fault {
    #[serde(flatten)]
    pub finding: Finding,
    pub trials: u64,
}

#[derive(Serialize)]
pub struct BufferRole {
    pub name: String,
    pub role: TrialRole,
}

impl SearchSummary {
    pub(super) fn is_inconclusive(&self) -> bool {
        self.discarded * VOID_ODDS >= self.trials
    }
}

struct Agreement<'a> {
    diff: &'a Diff,
    precedent: Precedent<'a>,
}

impl Agreement<'_> {
    fn compare(&self, mut instance: Instance, bench: &mut Bench) -> Result<Comparison, Error> {
        shape_expectations(&mut instance.versions[0].1)?;
        let [(_, old), (_, new)] = &mut instance.versions[..] else {
            unreachable!("there are two")
        };
        new.steps.iter_mut().for_each(|it| it.expect.clear());
        old.expect.retain(|it| !it.data.is_empty());
        // They also tell the sanitizers which buffers are outputs, which must be the same for both.
        new.expect.clone_from(&old.expect);
        self.diff.compare(instance.versions, &self.precedent, bench)
    }
}

/// In a trial, expectations only give the compared parts their names and types. Python is not asked
/// about one that stands for a whole buffer.
fn shape_expectations(case: &mut Case) -> Result<(), Error> {
    case.steps.iter_mut().for_each(|it| it.expect.clear());
    let whole = |it: &Expectation| {
        let buffer = case
            .buffers
            .iter()
            .find(|buffer| buffer.name == it.name && buffer.name == it.buffer)?;
        let is_whole = it.offset == 0 && it.data.dtype() == buffer.data.dtype() && !buffer.per_tile;
        is_whole.then(|| Expectation::new(&it.name, buffer.data.clone()))
    };
    let shaped = |it: &Expectation| {
        Some(it).filter(|it| has_reference(it)).and_then(whole).unwrap_or(it.clone())
    };
    case.expect = case.expect.iter().map(shaped).collect();
    compute_references(case)
}

impl Judge for Agreement<'_> {
    fn rule(&self, instance: Instance, bench: &mut Bench) -> Result<Ruling, Error> {
        let comparison = self.compare(instance, bench)?;
        let cause = match comparison.failures() {
            [Some(_), Some(new)] => {
                return Ok(Ruling { causes: Vec::new(), void: Some(new.clone()) });
            }
            [Some(one), None] | [None, Some(one)] => Some(Cause::of(one)),
            [None, None] => {
                let difference =
                    comparison.differences.first().map(|it| Cause::Output(it.name.clone()));
                let ending = comparison.changed_exit_status().map(|_| Cause::Ending);
                difference.or(comparison.regressions.first().map(Cause::of)).or(ending)
            }
        };
        Ok(Ruling { causes: cause.into_iter().collect(), void: None })
    }
}

impl RandomSearch {
    /// Refuses a name that is not a buffer of the case.
    pub(super) fn check(&self, case: &Case) -> Result<(), Error> {
        let known: Vec<&String> = case.buffers.iter().map(|buffer| &buffer.name).collect();
        match self.vary.iter().chain(&self.keep).find(|name| !known.contains(name)) {
            Some(name) => Err(Error::from(
                Diagnostic::error(format!("the case has no buffer `{name}`")).suggest(name, known),
            )),
            None => Ok(()),
        }
    }

    /// Varies a case that the versions agree on at `base`. Gives the smallest disagreement, if any.
    pub(super) fn run(
        &self,
        diff: &Diff,
        template: &Template,
        base: &Comparison,
        tick: Tick,
    ) -> Result<(SearchSummary, Option<Comparison>), Error> {
        let mut space = Space::new(template, &diff.versions)?;
        let cycles = base.runs[0].report.cycles.max(base.runs[1].report.cycles);
        let names = || space.base.buffers.iter().map(|it| &it.name);
        let given = |name: &String| match (self.keep.contains(name), self.vary.contains(name)) {
            (true, _) => Some(TrialRole::Kept),
            (_, is_varied) => is_varied.then_some(TrialRole::Data),
        };
        let settled: Vec<_> = names().map(given).collect();
        let roles = roles::of(&base.loaded, &settled, LEAST_PATIENCE_CYCLES.max(2 * cycles))?;
        let buffers = names()
            .zip(&roles)
            .map(|(name, &role)| BufferRole { name: name.clone(), role })
            .collect();
        space.varied = roles.iter().map(|&it| it == TrialRole::Data).collect();
        space.is_finite = self.finite;

        let patience = LEAST_PATIENCE_CYCLES.max(PATIENCE * cycles);
        let precedent = Precedent {
            max_cycles: (!space.has_sizes()).then_some(patience),
            risks: risks(&base.runs[0]).map(|it| Risk::of(it, &base.loaded[0])).collect(),
            case: Some(&space.base),
        };
        let (judge, progress) = (Agreement { diff, precedent }, &diff.options.progress);
        let (seed, trials, persistence) = (self.seed, Some(self.trials), Persistence::FirstFailure);
        let plan =
            Plan { seed, trials, time: None, persistence, starts_plain: false, progress, tick };
        let searched = Search { space: &space, judge: &judge, plan }.run()?;

        let (mut failure, mut needs) = (None, Vec::new());
        for trial in searched.witnesses.iter().flat_map(|it| [&it.smallest, &it.first]) {
            let mut comparison =
                judge.compare(space.again(trial)?, &mut Bench::new(progress.clone()))?;
            if comparison.verdict() != Verdict::Equal {
                // The expectations gave the parts their types, but do not hold for other inputs.
                for it in comparison.loaded.iter_mut() {
                    (it.case.expect, it.map.expected) = Default::default();
                }
                needs = trial.circumstances(&comparison.loaded[0].case);
                failure = Some(comparison);
                break;
            }
        }
        let faults: Vec<_> =
            searched.voids.into_iter().map(|(finding, trials)| Fault { finding, trials }).collect();
        let (trials, discarded) = (searched.trials, faults.iter().map(|it| it.trials).sum());
        let has_failed = failure.is_some();
        Ok((SearchSummary { seed, trials, discarded, faults, buffers, needs, has_failed }, failure))
    }
}
