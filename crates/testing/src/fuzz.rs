//! Looks for an instance of a case that fails a strict run.

use std::{
    path::{Path, PathBuf},
    time::Duration,
};

use ipusim_files::paths;
use ipusim_run::{
    Case, Error, Expectation, Loaded, Options, Report, Severity, Template, compute_references,
    has_reference,
};
use serde::{Serialize, Serializer};

use crate::{
    coverage::{Coverage, Gap, Share},
    search::{
        Bench, Cause, Instance, Judge, Persistence, Plan, Ruling, Search, Space, Tick, Trial,
        Versions, Witness, unchecked,
    },
};

/// Where failing cases go by default.
pub const SAVE_FOLDER: &str = "fuzz-failures";
/// How long a search takes that is given no limit.
pub const USUAL_TIME: Duration = Duration::from_secs(9);
/// Where the report of a run that does not end is taken.
const RUNAWAY_CYCLES: u64 = 2_000_000;

#[derive(Default)]
pub struct Fuzz {
    pub trials: Option<u64>,
    pub time: Option<Duration>,
    pub seed: u64,
    /// Its `max_cycles`, `jobs` and `progress` apply.
    pub options: Options,
}

/// It serialises to what `ipusim fuzz --json` prints.
#[derive(Serialize)]
pub struct FuzzReport {
    pub status: &'static str,
    pub trials: u64,
    pub seed: u64,
    /// One for each cause, in the order that they were found.
    pub failures: Vec<Failure>,
    /// The buffers whose contents were varied.
    pub varied: Vec<String>,
    /// Whether fixed expectations were left out of the trials that varied contents.
    pub has_idle_expectations: bool,
    /// Combinations that meet the requirements, but that the case cannot state.
    pub refused: u64,
    pub lines: Share,
    pub directions: Share,
    pub never_reached: Vec<Gap>,
    #[serde(skip)]
    pub coverage: Coverage,
    /// About the case and its sources.
    #[serde(skip)]
    pub warnings: ipusim_program::Diagnostics,
}

#[derive(Serialize)]
pub struct Failure {
    /// The kind of the finding or hazard, or `mismatch`.
    pub kind: &'static str,
    /// Its file and line, or the expectation.
    pub at: String,
    #[serde(serialize_with = "as_map")]
    pub params: Vec<(String, i64)>,
    /// What else it could not do without.
    pub needs: Vec<String>,
    /// The first trial that showed it, counted from 1.
    pub found_in: u64,
    pub saved: Option<PathBuf>,
    pub run: Report,
    #[serde(skip)]
    case: Case,
    #[serde(skip)]
    cause: Cause,
}

pub(crate) fn as_map<S: Serializer>(
    params: &[(String, i64)],
    serializer: S,
) -> Result<S::Ok, S::Error> {
    serializer.collect_map(params.iter().map(|(name, value)| (name, value)))
}

/// The judge: whatever `run --strict` fails.
struct Strict(Options);

impl Strict {
    fn load(instance: Instance) -> Result<Loaded, Error> {
        let Instance { mut versions, has_own_inputs } = instance;
        let (program, mut case) = versions.swap_remove(0);
        let holds = |it: &Expectation| has_own_inputs || has_reference(it);
        case.steps.iter_mut().for_each(|step| step.expect.retain(holds));
        case.tiles.iter_mut().for_each(|tile| tile.expect.retain(holds));
        case.expect.retain(holds);
        compute_references(&mut case)?;
        Loaded::new(&program, &case)
    }
}

impl Judge for Strict {
    fn rule(&self, instance: Instance, bench: &mut Bench) -> Result<Ruling, Error> {
        let ran = bench.run(&Self::load(instance)?, &self.0, &[])?;
        Ok(Ruling { causes: causes(&ran.report), void: None })
    }
}

/// The first thing that went wrong, since the rest may follow from it, and each hazard.
fn causes(report: &Report) -> Vec<Cause> {
    let finding = report.findings.iter().find(|it| it.severity == Severity::Error).map(Cause::of);
    let mismatch = || Some(Cause::Output(report.mismatches.first()?.name.clone()));
    finding.or_else(mismatch).into_iter().chain(report.hazards.iter().map(Cause::of)).collect()
}

impl Fuzz {
    pub fn run(&self, template: &Template, tick: Tick) -> Result<FuzzReport, Error> {
        crate::on_threads(self.options.jobs, || self.search(template, tick))?
    }

    fn search(&self, template: &Template, tick: Tick) -> Result<FuzzReport, Error> {
        let versions = Versions::new(vec![Vec::new()]);
        let mut space = Space::new(template, &versions)?;
        space.has_model = space.has_references();
        space.keeps_own_contents = space.has_fixed_expectations();
        // What `run` would refuse is refused here, and in the same words.
        let mut warnings = {
            let loaded = Strict::load(Instance {
                versions: versions.of(&space.base)?,
                has_own_inputs: true,
            })?;
            let mut warnings = loaded.all_warnings();
            warnings.0.extend(template.overrides().unmentioned_defines([&loaded.program]));
            warnings
        };
        let mut judge = Strict(self.options.clone());
        judge.0.strict = true;
        let is_limited = self.trials.is_some() || self.time.is_some();
        let plan = Plan {
            seed: self.seed,
            trials: self.trials,
            time: if is_limited { self.time } else { Some(USUAL_TIME) },
            persistence: if is_limited {
                Persistence::ToTheLimit
            } else {
                Persistence::WhileFruitful
            },
            starts_plain: true,
            progress: &self.options.progress,
            tick,
        };
        let searched = Search { space: &space, judge: &judge, plan }.run()?;
        let mut failures: Vec<Failure> = Vec::new();
        for witness in &searched.witnesses {
            // A mistake that one saved case shows already needs no second.
            let shows = |it: &Failure| {
                let mut all = it.run.findings.iter().chain(&it.run.hazards);
                it.cause == witness.cause || all.any(|it| Cause::of(it) == witness.cause)
            };
            if !failures.iter().any(shows) {
                failures.extend(judge.confirm(&space, witness)?);
            }
        }
        let buffers = space.base.buffers.iter().zip(&space.varied);
        let varied: Vec<String> = buffers.filter(|it| *it.1).map(|it| it.0.name.clone()).collect();
        let (first_refusal, refused) = searched.refused.unzip();
        for refusal in first_refusal.iter().flat_map(|it| &it.as_ref().0) {
            let mut warning = refusal.clone().note("such combinations are passed over");
            warning.severity = ipusim_program::Severity::Warning;
            warnings.0.push(warning);
        }
        Ok(FuzzReport {
            status: if failures.is_empty() { "passed" } else { "failed" },
            trials: searched.trials,
            seed: self.seed,
            failures,
            has_idle_expectations: space.keeps_own_contents && !varied.is_empty(),
            varied,
            refused: refused.unwrap_or(0),
            lines: searched.coverage.lines(),
            directions: searched.coverage.directions(),
            never_reached: searched.coverage.gaps(),
            coverage: searched.coverage,
            warnings,
        })
    }
}

impl Strict {
    /// Runs a witness as `run --strict` would, with none of a trial's shortcuts.
    fn confirm(&self, space: &Space, witness: &Witness) -> Result<Option<Failure>, Error> {
        let replay = |trial: &Trial| -> Result<Option<Failure>, Error> {
            let (loaded, mut options) = (Self::load(space.again(trial)?)?, self.0.clone());
            // Checking all of a runaway takes seconds and adds nothing.
            let glance =
                Bench::new(options.progress.clone()).run(&loaded, &unchecked(&options), &[])?;
            if glance.failure.is_some_and(|it| Cause::of(&it) == Cause::Runaway) {
                options.max_cycles = Some(loaded.cycle_limit(&options).min(RUNAWAY_CYCLES));
            }
            let run = loaded.run(&options)?;
            let found = causes(&run);
            let Some(cause) =
                found.iter().find(|it| **it == witness.cause).or(found.first()).cloned()
            else {
                return Ok(None);
            };
            let finding = run.findings.iter().chain(&run.hazards).find(|it| Cause::of(it) == cause);
            let (kind, at) = match (&cause, finding) {
                (Cause::Output(name), _) => ("mismatch", format!("`{name}`")),
                (_, finding) => {
                    finding.map(|it| (it.kind, crate::search::place(it))).unwrap_or_default()
                }
            };
            let (params, needs) = (run.params.clone(), trial.circumstances(&loaded.case));
            let (found_in, case) = (witness.found_in, loaded.case.clone());
            Ok(Some(Failure { kind, at, params, needs, found_in, saved: None, run, case, cause }))
        };
        replay(&witness.smallest)?.map_or_else(|| replay(&witness.first), |it| Ok(Some(it)))
    }
}

impl FuzzReport {
    /// Writes each failure as a case, in a new folder inside `folder`.
    pub fn save(&mut self, folder: &Path) -> Result<(), Error> {
        for failure in &mut self.failures {
            let path =
                paths::fresh_folder(&folder.join(failure.kind), failure.kind).join("case.toml");
            failure.case.write(&path)?;
            failure.saved = Some(path);
        }
        Ok(())
    }
}
