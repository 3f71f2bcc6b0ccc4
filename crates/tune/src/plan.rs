//! The changes for one instance of a case, chosen by running each.

use ipusim_profile::{Place, Profile};
use ipusim_run::{Case, Error, Loaded, Options, Report, Status, assemble};
use serde::Serialize;

use crate::{
    change::{Proposal, propose},
    layout::{Rewrites, lay_out},
    source::{self, Version},
    unit::{self, Given, Unit, with_source},
};

/// How many changes get a run of their own. The least promising of the rest are tried together.
const MEASURED: usize = 200;

pub struct Plan {
    pub case: Case,
    pub units: Vec<Unit>,
    /// For each unit, the defines that it depends on.
    pub fixed: Vec<Given>,
    pub proposals: Vec<Proposal>,
    /// The proposals that are kept, by index, each with the cycles that it saved.
    pub kept: Vec<(usize, u64)>,
    pub dropped: Vec<Untouched>,
}

/// Code that ran and was left as it is.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Untouched {
    #[serde(flatten)]
    pub place: Place,
    pub reason: String,
}

impl Plan {
    /// With nothing kept yet.
    pub fn new(loaded: &Loaded, options: &Options) -> Result<Self, Error> {
        let (_, profile) = Profile::record(loaded, 0, options)?;
        let units = unit::read(loaded, &profile.counts)?;
        let (fixed, proposals) = (units.iter().map(source::fixed).collect(), propose(&units));
        Ok(Self {
            case: loaded.case.clone(),
            units,
            fixed,
            proposals,
            kept: Vec::new(),
            dropped: Vec::new(),
        })
    }

    pub fn chosen(&self) -> Vec<usize> {
        self.kept.iter().map(|&(index, _)| index).collect()
    }

    /// Adds each unit with these proposals, unless there is a version for its defines already.
    pub fn add_versions<'a>(&'a self, chosen: &[usize], versions: &mut Vec<Version<'a>>) {
        for (number, (unit, fixed)) in self.units.iter().zip(&self.fixed).enumerate() {
            if versions.iter().all(|it| it.fixed != fixed) {
                let all = self.proposals.iter().enumerate();
                let own = all.filter(|(index, it)| it.unit == number && chosen.contains(index));
                let rewrites: Rewrites = own.map(|(_, it)| (it.at, &it.pieces[..])).collect();
                versions.push(Version {
                    unit,
                    fixed,
                    laid: lay_out(&unit.object, &unit.code, &rewrites),
                });
            }
        }
    }

    /// The cycles with these proposals, or why the case then fails.
    fn measure(&self, chosen: &[usize], options: &Options) -> Result<Result<u64, String>, Error> {
        let mut versions = Vec::new();
        self.add_versions(chosen, &mut versions);
        let case = with_source(&self.case, "tuned.S", &source::write(&versions, false)?);
        // Longer code may no longer fit.
        let loaded = match assemble(&case).and_then(|program| Loaded::new(&program, &case)) {
            Ok(loaded) => loaded,
            Err(error) if chosen.is_empty() => return Err(error),
            Err(error) => return Ok(Err(error.to_string().lines().next().unwrap_or("").into())),
        };
        let Report { status, cycles, .. } = loaded.run(options)?;
        tracing::debug!(?chosen, cycles, %status, "measured");
        Ok(if status == Status::Passed {
            Ok(cycles)
        } else {
            Err(format!("the case then ends in `{status}`"))
        })
    }

    /// Notes that a proposal is not kept, and what speaks against it.
    pub fn reject(&mut self, index: usize, objection: &str) {
        let proposal = &self.proposals[index];
        let reason = format!("`{}`, since {objection}", proposal.kind.name());
        self.dropped.push(Untouched { place: proposal.place(&self.units[proposal.unit]), reason });
    }

    /// Keeps those of `candidates` that make the run shorter.
    pub fn choose(&mut self, candidates: &[usize], options: &Options) -> Result<(), Error> {
        self.kept.clear();
        let Ok(mut cycles) = self.measure(&[], options)? else { return Ok(()) };
        let (first, rest) = candidates.split_at(candidates.len().min(MEASURED));
        let mut idle = Vec::new();
        for &index in first {
            match self.measure(&[self.chosen(), vec![index]].concat(), options)? {
                Ok(now) if now < cycles => {
                    self.kept.push((index, std::mem::replace(&mut cycles, now) - now))
                }
                Ok(now) if now == cycles => idle.push(index),
                Ok(_) => {}
                Err(objection) => self.reject(index, &objection),
            }
        }
        // Where workers take different paths, a change may pay only together with another.
        let mut together = [&idle[..], rest].concat();
        let with = |more: &[usize]| self.measure(&[&self.chosen(), more].concat(), options);
        let best = if together.is_empty() { None } else { with(&together)?.ok() };
        let Some(mut best) = best.filter(|&best| best < cycles) else { return Ok(()) };
        for index in idle {
            let without: Vec<usize> = together.iter().copied().filter(|&it| it != index).collect();
            if let Some(now) = with(&without)?.ok().filter(|&now| now <= best) {
                (together, best) = (without, now);
            }
        }
        let savings = [cycles - best].into_iter().chain(std::iter::repeat(0));
        self.kept.extend(together.into_iter().zip(savings));
        Ok(())
    }

    pub fn untouched(&self) -> impl Iterator<Item = Untouched> + '_ {
        self.units.iter().flat_map(|unit| {
            let ran = |&(&section, _): &(&usize, _)| {
                unit.code
                    .blocks
                    .range((section, 0)..=(section, u32::MAX))
                    .any(|(_, it)| it.runs > 0 && it.is_workers)
            };
            unit.code.pinned.iter().filter(ran).map(|(&section, &(offset, reason))| Untouched {
                place: unit.place((section, offset)),
                reason: format!("the section `{}` {reason}", unit.object.sections[section].name),
            })
        })
    }
}
