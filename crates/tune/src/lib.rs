//! The work behind `ipusim tune`: reschedules a codelet's worker code, and proves the result.
//!
//! This crate is internal to `ipusim` and makes no promise of stability. The stages are:
//!
//! 1. `unit` joins the sources into an object, and `code` divides that into blocks;
//! 2. `change` proposes what each block could become, by way of `schedule` and `repeat`;
//! 3. `plan` keeps what pays, by running each as `layout` and `source` write it;
//! 4. `proof` compares the result with the original.
//!
//! A proposal is legal by the instruction table alone. A run only decides whether it is worth making.

mod addresses;
mod aliases;
mod change;
mod code;
mod group;
mod layout;
mod plan;
mod proof;
mod repeat;
mod schedule;
mod source;
mod unit;

use std::cmp::Reverse;

use ipusim_profile::{Advice, Profile, percent};
use ipusim_program::Diagnostics;
use ipusim_run::{
    Case, Error, FindingKind, Loaded, Options, Params, Report, Template, assemble, is_ruled_out,
    refusal, show_params,
};
use serde::Serialize;

pub use change::{Change, Edit};
use change::{Kind, propose};
use plan::Plan;
pub use plan::Untouched;
pub use proof::Proof;
use proof::{Objection, Prover};
pub use source::show as show_defines;
use unit::{Given, with_source};

pub const DEFAULT_TRIALS: u64 = 100;
/// If a case's parameters give more sets of defines than this, only the default's is tuned.
pub const MAX_BUILDS: usize = 16;

pub struct Tune {
    /// What messages call the new source.
    pub name: String,
    pub trials: u64,
    pub seed: u64,
    /// Its `max_cycles` and `progress` apply.
    pub options: Options,
}

/// It serialises to what `ipusim tune --json` prints.
#[derive(Serialize)]
pub struct Tuning {
    /// `faster`, `unchanged`, or `failed` if the original does not pass.
    pub status: &'static str,
    pub old: Report,
    /// Those of `old`, if it is with other parameters than the case's that the original fails.
    pub params: Option<String>,
    pub new: Option<Report>,
    pub saved: u64,
    /// Those that saved most first.
    pub changes: Vec<Change>,
    /// Changes that failed the case or the proof.
    pub dropped: Vec<Untouched>,
    pub untouched: Vec<Untouched>,
    /// Each set of defines that the new source is for.
    pub defines: Vec<Given>,
    /// The combinations of parameters that need other defines.
    pub uncovered: usize,
    pub proof: Option<Proof>,
    #[serde(skip)]
    pub source: Option<String>,
    #[serde(skip)]
    pub warnings: Diagnostics,
}

/// What a case may allow, but which does no harm only as long as the timing stays as it is.
const RACES: [FindingKind; 4] = [
    FindingKind::WriteRace,
    FindingKind::SubwordRace,
    FindingKind::MissingSync,
    FindingKind::RunallWhileActive,
];

/// A kernel that is over its budget is the very one to tune, and one with a race is not.
fn to_tune(mut case: Case) -> Case {
    case.max_cycles = None;
    case.steps.iter_mut().for_each(|step| step.max_cycles = None);
    case.allow.retain(|it| RACES.iter().all(|race| race.name() != it.kind));
    case
}

impl Tune {
    pub fn run(&self, template: &Template) -> Result<Tuning, Error> {
        let budgeted = template.load()?;
        if budgeted.is_chip() {
            let help = "tune a kernel in a case of its own, between two exchanges";
            return Err(ipusim_run::refusal("`tune` does not take a case with `[[tiles]]`", help));
        }
        let loaded = Loaded::new(&budgeted.program, &to_tune(budgeted.case.clone()))?;
        let mut options = self.options.clone();
        options.max_cycles = Some(loaded.cycle_limit(&options).max(budgeted.cycle_limit(&options)));
        let mut checked = options.clone();
        checked.check = true;
        let mut tuning = Tuning::of(loaded.run(&checked)?, budgeted.all_warnings());
        if !tuning.old.passed() {
            return Ok(tuning);
        }

        let Builds { template, others, uncovered } = Builds::of(template)?;
        let mut plans = vec![Plan::new(&loaded, &options)?];
        for params in others {
            let load = |case: Case| Loaded::new(&assemble(&case)?, &case);
            match template.instance(&params).map(to_tune).and_then(load) {
                Err(error) if is_ruled_out(&error) => {}
                other => plans.push(Plan::new(&other?, &options)?),
            }
        }
        for plan in &mut plans {
            plan.choose(&Vec::from_iter(0..plan.proposals.len()), &options)?;
        }
        let (trials, seed) = (self.trials, self.seed);
        let prover = Prover { template: &template, trials, seed, options: &self.options };
        let (text, proof) = match settle(prover, &mut plans, &options)? {
            Ok(proven) => proven,
            Err(Objection { original: Some(failed), .. }) => {
                return Ok(Tuning { old: failed.0, params: Some(failed.1), ..tuning });
            }
            Err(Objection { reason, .. }) => {
                let message = format!("even unchanged, the program fails as one source: {reason}");
                let help =
                    "it may depend on where its code is placed, or `allow` may name a macro's call";
                return Err(refusal(message, help));
            }
        };

        let case = with_source(&loaded.case, &self.name, &text);
        let new = assemble(&case)?.run(&case, &checked)?;
        tuning.saved = tuning.old.cycles.saturating_sub(new.cycles);
        for (number, plan) in plans.iter().enumerate() {
            tuning.add(plan, (number > 0).then(|| show_params(&plan.case.params)));
        }
        let status = if tuning.changes.is_empty() { "unchanged" } else { "faster" };
        Ok(Tuning {
            status,
            new: Some(new),
            uncovered,
            proof: Some(proof),
            source: Some(text),
            ..tuning
        })
    }
}

impl Tuning {
    fn of(old: Report, warnings: Diagnostics) -> Self {
        let (changes, dropped, untouched, defines) = Default::default();
        let (status, new, saved, uncovered, proof, source) = ("failed", None, 0, 0, None, None);
        Self {
            status,
            old,
            params: None,
            new,
            saved,
            changes,
            dropped,
            untouched,
            defines,
            uncovered,
            proof,
            source,
            warnings,
        }
    }

    fn add(&mut self, plan: &Plan, params: Option<String>) {
        let mut kept = plan.kept.clone();
        kept.sort_by_key(|&(_, saved)| Reverse(saved));
        for (index, saved) in kept {
            let proposal = &plan.proposals[index];
            if !self.defines.contains(&plan.fixed[proposal.unit]) {
                self.changes.push(proposal.describe(
                    &plan.units[proposal.unit],
                    saved,
                    params.clone(),
                ));
            }
        }
        extend_with_new(&mut self.dropped, plan.dropped.iter().cloned());
        extend_with_new(&mut self.untouched, plan.untouched());
        extend_with_new(&mut self.defines, plan.fixed.iter().cloned());
    }
}

fn extend_with_new<T: PartialEq>(list: &mut Vec<T>, items: impl IntoIterator<Item = T>) {
    for item in items {
        if !list.contains(&item) {
            list.push(item);
        }
    }
}

/// A case's combinations of parameters, by the defines that they give.
struct Builds {
    /// The case, with only the combinations that the new source is for.
    template: Template,
    /// One for each set of defines but the default's.
    others: Vec<Params>,
    uncovered: usize,
}

impl Builds {
    fn of(template: &Template) -> Result<Self, Error> {
        let (mut sets, mut others) = (vec![template.define_values(&[])?], Vec::new());
        let mut uncovered = 0;
        for params in template.combinations()?.list {
            let values = template.define_values(&params)?;
            uncovered += usize::from(values != sets[0]);
            if !sets.contains(&values) {
                sets.push(values);
                others.push(params);
            }
        }
        if sets.len() > MAX_BUILDS {
            sets.truncate(1);
            others.clear();
        } else {
            uncovered = 0;
        }
        Ok(Self { template: template.with_only_defines(sets), others, uncovered })
    }
}

/// A source and its proof.
type Attempt = Result<(String, Proof), Objection>;

fn chosen(plans: &[Plan]) -> Vec<Vec<usize>> {
    plans.iter().map(Plan::chosen).collect()
}

/// Writes the source with the `chosen` proposals of each plan.
fn attempt(prover: Prover, plans: &[Plan], chosen: &[Vec<usize>]) -> Result<Attempt, Error> {
    let mut versions = Vec::new();
    plans.iter().zip(chosen).for_each(|(plan, chosen)| plan.add_versions(chosen, &mut versions));
    let text = source::write(&versions, true)?;
    Ok(prover.prove(&text)?.map(|proof| (text, proof)))
}

/// Gives up changes until the proof holds. It fails only if it does so with none.
fn settle(prover: Prover, plans: &mut [Plan], options: &Options) -> Result<Attempt, Error> {
    let mut outcome = attempt(prover, plans, &chosen(plans))?;
    // Most objections show without random trials, which are the slow part.
    for trials in [0, prover.trials] {
        if outcome.as_ref().err().is_none_or(|it| it.original.is_some()) {
            return Ok(outcome);
        }
        retreat(Prover { trials, ..prover }, plans, options)?;
        outcome = attempt(prover, plans, &chosen(plans))?;
    }
    if let Err(objection) = &outcome {
        for plan in plans.iter_mut() {
            plan.chosen().into_iter().for_each(|index| plan.reject(index, &objection.reason));
            plan.kept.clear();
        }
        outcome = attempt(prover, plans, &chosen(plans))?;
    }
    Ok(outcome)
}

/// Finds the changes that spoil the proof, by adding the doubtful ones back one at a time.
fn retreat(prover: Prover, plans: &mut [Plan], options: &Options) -> Result<(), Error> {
    let wanted = chosen(plans);
    // Only a new `rpt` can cost cycles on another input, so it is the usual cause.
    let mut safe = wanted.clone();
    for (plan, own) in plans.iter().zip(&mut safe) {
        own.retain(|&index| plan.proposals[index].kind != Kind::Repeat);
    }
    if attempt(prover, plans, &safe)?.is_err() {
        safe.iter_mut().for_each(Vec::clear);
        if attempt(prover, plans, &safe)?.is_err() {
            return Ok(());
        }
    }
    for (number, wanted) in wanted.into_iter().enumerate() {
        for index in wanted {
            if !safe[number].contains(&index) {
                safe[number].push(index);
                if let Err(objection) = attempt(prover, plans, &safe)? {
                    safe[number].pop();
                    plans[number].reject(index, &objection.reason);
                }
            }
        }
    }
    for (plan, safe) in plans.iter_mut().zip(&mut safe) {
        safe.sort_unstable();
        plan.choose(safe, options)?;
    }
    Ok(())
}

/// Profiles a run, and puts what `tune` could do before the rest of the advice.
pub fn profile(
    loaded: &Loaded,
    tile: usize,
    options: &Options,
) -> Result<(Report, Profile), Error> {
    /// The percentage of the busy cycles that a change must be expected to save.
    const NOTABLE: f64 = 1.0;
    let (report, mut profile) = Profile::record(loaded, tile, options)?;
    // A program that cannot be tuned still has a profile.
    let units = unit::read(loaded, &profile.counts).unwrap_or_default();
    let mut proposals = propose(&units);
    proposals.sort_by_key(|it| Reverse(it.estimate));
    let busy = profile.busy_cycles();
    let advice = proposals.iter().filter_map(|it| {
        let share = Some(percent(it.estimate, busy)).filter(|&share| share >= NOTABLE)?;
        let message = format!("`ipusim tune` can save about {share:.0}%: {}", it.message);
        Some(Advice { kind: it.kind.name(), place: it.place(&units[it.unit]), message })
    });
    profile.advice.splice(..0, advice);
    Ok((report, profile))
}
