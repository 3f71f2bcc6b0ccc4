//! Looks for inputs on which two versions differ.

use std::sync::{
    Mutex,
    atomic::{AtomicU64, Ordering},
};

use fastrand::Rng;
use ipusim_program::Diagnostic;
use ipusim_run::{Case, Error};
use rayon::prelude::*;
use serde::Serialize;

use super::{
    Comparison, Diff, inputs,
    roles::{Roles, TrialRole},
};

/// In a trial, a version may take this many times as long as on the case's own inputs.
const PATIENCE: u64 = 100;
const LEAST_PATIENCE_CYCLES: u64 = 1_000_000;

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
    pub buffers: Vec<BufferRole>,
    #[serde(skip)]
    pub failure: Option<Comparison>,
}

#[derive(Serialize)]
pub struct BufferRole {
    pub name: String,
    pub role: TrialRole,
}

impl RandomSearch {
    /// Refuses a name that is not a buffer of the case.
    pub fn check(&self, case: &Case) -> Result<(), Error> {
        let known: Vec<&String> = case.buffers.iter().map(|buffer| &buffer.name).collect();
        match self.vary.iter().chain(&self.keep).find(|name| !known.contains(name)) {
            Some(name) => Err(Error::from(
                Diagnostic::error(format!("the case has no buffer `{name}`")).suggest(name, known),
            )),
            None => Ok(()),
        }
    }

    /// Varies the case of `base`, on which both versions finish. `tick` is called after each trial.
    pub fn run(
        &self,
        diff: &Diff,
        base: &Comparison,
        tick: &(dyn Fn() + Sync),
    ) -> Result<SearchSummary, Error> {
        let [old, new] = &*base.loaded;
        let cycles = old.run(&diff.options)?.cycles.max(new.run(&diff.options)?.cycles);
        let patience = LEAST_PATIENCE_CYCLES.max(PATIENCE * cycles);
        let limit = diff.options.max_cycles.unwrap_or(patience);
        let buffers = self.roles(base, LEAST_PATIENCE_CYCLES.max(2 * cycles))?;

        let (discards, first_failure) = (Mutex::new(Vec::new()), AtomicU64::new(u64::MAX));
        let trial = |number: u64| -> Result<Option<Comparison>, Error> {
            let case = self.case(&old.case, &buffers, number);
            let comparison = diff.compare_loaded(diff.load(&case)?, limit)?;
            tick();
            if comparison.failures.iter().all(Option::is_some) {
                discards.lock().expect("no holder panics").push(number);
                return Ok(None);
            }
            Ok(Some(comparison).filter(|it| !it.equal()))
        };
        let numbers = (0..self.trials).take_while(|&it| it < first_failure.load(Ordering::Relaxed));
        let failures = numbers.par_bridge().filter_map(|number| {
            let failure = trial(number).transpose()?;
            first_failure.fetch_min(number, Ordering::Relaxed);
            Some((number, failure))
        });
        let (trials, failure) = match failures.min_by_key(|(number, _)| *number) {
            Some((number, failure)) => (number + 1, Some(failure?.without_expectations())),
            None => (self.trials, None),
        };
        let discards = discards.into_inner().expect("no holder panics");
        let discarded = discards.iter().filter(|&&number| number < trials).count() as u64;
        Ok(SearchSummary { seed: self.seed, trials, discarded, buffers, failure })
    }

    fn roles(&self, base: &Comparison, max_cycles: u64) -> Result<Vec<BufferRole>, Error> {
        let roles = Roles::new(&base.loaded, max_cycles)?;
        let role = |(index, name): (usize, &String)| {
            let role = match (self.keep.contains(name), self.vary.contains(name)) {
                (true, _) => TrialRole::Kept,
                (_, true) => TrialRole::Data,
                _ => roles.of(index)?,
            };
            Ok(BufferRole { name: name.clone(), role })
        };
        base.loaded[0].case.buffers.iter().map(|it| &it.name).enumerate().map(role).collect()
    }

    fn case(&self, base: &Case, roles: &[BufferRole], number: u64) -> Case {
        let mut rng = Rng::with_seed(Rng::with_seed(self.seed).u64(..) ^ number);
        let mut case = base.clone();
        case.placement_seed = Some(rng.u32(..).into());
        case.leftovers_seed = Some(rng.u32(..).into());
        for (buffer, _) in
            case.buffers.iter_mut().zip(roles).filter(|(_, it)| it.role == TrialRole::Data)
        {
            buffer.data = inputs::generate(&buffer.data, number as usize, self.finite, &mut rng);
            buffer.initialised = true;
        }
        case
    }
}

impl Comparison {
    /// The case's expectations gave the views their types, but do not hold for other inputs.
    fn without_expectations(mut self) -> Self {
        self.loaded.iter_mut().for_each(|loaded| loaded.case.expect.clear());
        self
    }
}
