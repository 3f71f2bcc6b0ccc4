//! Runs two versions of a codelet on the same inputs, and says whether one can replace the other.

mod compare;
mod cycles;
mod random;
mod reason;
mod roles;
mod views;

use std::path::{Path, PathBuf};

use ipusim_profile::Profile;
use ipusim_program::Diagnostics;
use ipusim_run::{
    Case, Error, Finding, Loaded, Mismatch, Options, Overrides, Params, Report, Source, Template,
    Tolerance, compute_references, is_ruled_out, show_params,
};
use rayon::prelude::*;
use serde::{Serialize, Serializer};

use crate::{
    search::{Bench, Tick, Versions, base_case, note_on},
    sources::read_by,
    suite::Selection,
};
use compare::Precedent;

pub use compare::Comparison;
pub use cycles::{CycleChange, CycleChanges, Spread};
pub use random::{RandomSearch, SearchSummary};
pub use roles::TrialRole;

/// Where a case that shows a difference goes by default.
pub const SAVE_FOLDER: &str = "diff-failure";

/// The case at `path`, or those in that folder, each with its name.
pub fn open(path: &Path, overrides: Overrides) -> Result<Vec<(String, Template)>, Error> {
    if !path.is_dir() && path.extension().is_none_or(|it| !it.eq_ignore_ascii_case("toml")) {
        let message = format!("`{}` is not a case", path.display());
        return Err(ipusim_run::refusal(
            message,
            "the order is `ipusim diff CASE.toml OLD.S NEW.S`",
        ));
    }
    let cases = Selection { paths: vec![path.into()], ..Selection::default() }.cases()?;
    let read = |file: &Path| {
        Ok::<_, Error>(Template::new(ipusim_run::Document::read(file)?, overrides.clone()))
    };
    let templates: Vec<_> =
        cases.iter().map(|it| Ok((it.name(), read(&it.path)?))).collect::<Result<_, Error>>()?;
    let is_known = |name: &str| templates.iter().any(|it| it.1.param_names().contains(&name));
    if let Some(unknown) = overrides.params.iter().find(|it| !is_known(&it.0)) {
        Template::read(&cases[0].path, Overrides { params: vec![unknown.clone()], ..overrides })?;
    }
    Ok(templates)
}

/// Two versions, and how to compare them.
pub struct Diff {
    versions: Versions,
    pub tolerance: Tolerance,
    /// The buffers and expectations to compare. If there are none, everything is.
    pub only: Vec<String>,
    /// `check` is on at first.
    pub options: Options,
    pub random: Option<RandomSearch>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Verdict {
    Equal,
    /// The outputs differ, or the versions do not end in the same way.
    Different,
    /// The outputs agree, but the new version has a finding, a hazard or an exit status of its own.
    Unsafe,
    /// Neither version finishes.
    Failed,
    /// Too many random trials said nothing.
    Inconclusive,
}

impl Verdict {
    pub fn name(self) -> &'static str {
        match self {
            Verdict::Equal => "equal",
            Verdict::Different => "different",
            Verdict::Unsafe => "unsafe",
            Verdict::Failed => "failed",
            Verdict::Inconclusive => "inconclusive",
        }
    }
}

/// It serialises to what `ipusim diff --json` prints. The details are those of one instance: the
/// first that fails, or else the one that slowed most, or else the first case's default.
#[derive(Serialize)]
pub struct DiffReport {
    pub equal: bool,
    pub verdict: Verdict,
    /// The verdict's grounds, in a few words.
    pub reason: String,
    /// The instance's name.
    pub case: String,
    pub old: VersionRun,
    pub new: VersionRun,
    pub differences: Vec<Mismatch>,
    pub ignored: usize,
    pub regressions: Vec<Finding>,
    pub changes: CycleChanges,
    /// Every instance, if there are several.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub cases: Vec<Row>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cycles: Option<Spread>,
    /// Of the case that failed it, or else the last.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub random: Option<SearchSummary>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub saved: Option<PathBuf>,
    #[serde(skip)]
    pub comparison: Comparison,
}

impl DiffReport {
    /// Whether the instance that it is about sets the versions apart, and so is worth saving.
    pub fn has_witness(&self) -> bool {
        matches!(self.verdict, Verdict::Different | Verdict::Unsafe)
    }
}

/// One version's run.
#[derive(Serialize)]
pub struct VersionRun {
    #[serde(flatten)]
    pub report: Report,
    /// How long each worker was busy, on the slowest tile.
    pub worker_cycles: Vec<u64>,
}

/// One combination of one case.
#[derive(Serialize)]
pub struct Row {
    pub case: String,
    #[serde(serialize_with = "crate::fuzz::as_map")]
    pub params: Params,
    pub equal: bool,
    pub verdict: Verdict,
    /// The reports without their buffers, which would take too much room.
    #[serde(flatten, serialize_with = "old_and_new")]
    reports: [serde_json::Value; 2],
    /// The old and the new, if both finish.
    #[serde(skip)]
    pub cycles: Option<[u64; 2]>,
    #[serde(skip)]
    template: usize,
}

fn old_and_new<S: Serializer>(
    both: &[serde_json::Value; 2],
    serializer: S,
) -> Result<S::Ok, S::Error> {
    serializer.collect_map(["old", "new"].iter().zip(both))
}

fn instance_name(case: &str, params: &[(String, i64)]) -> String {
    if params.is_empty() { case.into() } else { format!("{case}[{}]", show_params(params)) }
}

impl Diff {
    pub fn new(old: Vec<Source>, new: Vec<Source>) -> Self {
        let (versions, mut options) = (Versions::new(vec![old, new]), Options::default());
        options.check = true;
        Self { versions, tolerance: Tolerance::default(), only: Vec::new(), options, random: None }
    }

    /// The files that comparing on a case reads.
    pub fn files_read(&self, template: &Template) -> Vec<PathBuf> {
        let Ok(case) = base_case(template) else { return Vec::new() };
        let versions = [0, 1].map(|version| read_by(&self.versions.case(version, case.clone())));
        [versions.concat(), read_by(&case)].concat()
    }

    /// What the assembler doubts in the versions, as a case builds them by default.
    pub fn warnings(&self, template: &Template) -> Result<Diagnostics, Error> {
        let versions = self.versions.of(&base_case(template)?)?;
        let programs = || versions.iter().map(|it| &it.0);
        let own = programs().flat_map(|it| ipusim_run::linked(it).warnings()).cloned();
        Ok(Diagnostics(own.chain(template.overrides().unmentioned_defines(programs())).collect()))
    }

    /// Compares on every combination of each case, and then searches each if asked to and all has
    /// held.
    pub fn run(&self, cases: &[(String, &Template)], tick: Tick) -> Result<DiffReport, Error> {
        crate::on_threads(self.options.jobs, || self.judge(cases, tick))?
    }

    fn judge(&self, cases: &[(String, &Template)], tick: Tick) -> Result<DiffReport, Error> {
        let bases: Vec<Case> = cases.iter().map(|it| base_case(it.1)).collect::<Result<_, _>>()?;
        self.random
            .iter()
            .try_for_each(|random| bases.iter().try_for_each(|it| random.check(it)))?;
        let rows = self.survey(cases)?;
        let spread = Spread::of(&rows);
        let slowest = spread.as_ref().filter(|it| it.slower > 0).map(|it| &rows[it.worst]);
        let notable = rows.iter().find(|it| !it.equal).or(slowest);
        let (mut index, params) =
            notable.map_or((0, &bases[0].params), |it| (it.template, &it.params));
        let mut comparison = self.compare_at(cases[index].1, params, &mut self.bench())?;
        let (mut verdict, mut summary) = (comparison.verdict(), None);
        let (random, mut trials) = (self.random.as_ref().filter(|_| verdict == Verdict::Equal), 0);
        for (number, random) in (0..cases.len()).zip(random.into_iter().cycle()) {
            let (template, params) = (cases[number].1, &bases[number].params);
            let is_at_hand = number == index && params == comparison.params();
            let own = (!is_at_hand)
                .then(|| self.compare_at(template, params, &mut self.bench()))
                .transpose()?;
            let tick = |done, failures| tick(trials + done, failures);
            let (searched, failure) =
                random.run(self, template, own.as_ref().unwrap_or(&comparison), &tick)?;
            trials += searched.trials;
            let doubt = searched.is_inconclusive().then_some(Verdict::Inconclusive);
            verdict = failure.as_ref().map(Comparison::verdict).or(doubt).unwrap_or(verdict);
            summary = Some(searched);
            if verdict != Verdict::Equal {
                (index, comparison) = (number, failure.or(own).unwrap_or(comparison));
                break;
            }
        }
        let [(old, before), (new, after)] = [comparison.profile(0)?, comparison.profile(1)?];
        let changes = comparison.finished().then(|| CycleChanges::between([&before, &after]));
        Ok(DiffReport {
            equal: verdict == Verdict::Equal,
            verdict,
            reason: self.reason(verdict, &comparison, summary.as_ref()),
            case: instance_name(&cases[index].0, comparison.params()),
            old,
            new,
            differences: comparison.differences.clone(),
            ignored: comparison.undefined,
            regressions: comparison.regressions.clone(),
            changes: changes.unwrap_or_default(),
            cases: rows,
            cycles: spread,
            random: summary,
            saved: None,
            comparison,
        })
    }

    fn bench(&self) -> Bench {
        Bench::new(self.options.progress.clone())
    }

    fn compare_at(
        &self,
        template: &Template,
        params: &Params,
        bench: &mut Bench,
    ) -> Result<Comparison, Error> {
        let mut case = template.draft(params)?;
        compute_references(&mut case)?;
        self.compare(self.versions.of(&case)?, &Precedent::default(), bench)
    }

    /// A row for each instance that fits a tile, unless there is only one.
    fn survey(&self, cases: &[(String, &Template)]) -> Result<Vec<Row>, Error> {
        let mut instances = Vec::new();
        for (index, (_, template)) in cases.iter().enumerate() {
            instances
                .extend(template.combinations()?.list.into_iter().map(|params| (index, params)));
        }
        if instances.len() == 1 {
            return Ok(Vec::new());
        }
        let row = |bench: &mut Bench, (template, params): (usize, Params)| {
            let comparison = match self.compare_at(cases[template].1, &params, bench) {
                Err(error) if is_ruled_out(&error) && !params.is_empty() => return None,
                Err(error) => return Some(Err(note_on(&error, &params))),
                Ok(comparison) => comparison,
            };
            let (verdict, runs) = (comparison.verdict(), comparison.runs.each_ref());
            Some(Ok(Row {
                case: instance_name(&cases[template].0, &params),
                params,
                equal: verdict == Verdict::Equal,
                verdict,
                reports: runs.map(|it| serde_json::json!(it.report)),
                cycles: comparison.finished().then(|| runs.map(|it| it.report.cycles)),
                template,
            }))
        };
        let rows: Vec<_> =
            instances.into_par_iter().map_init(|| self.bench(), row).flatten_iter().collect();
        rows.into_iter().collect()
    }
}

impl Comparison {
    /// A version's report, which judges by the case's `[expect]` unless the inputs were made up.
    fn profile(&self, version: usize) -> Result<(VersionRun, Profile), Error> {
        let (loaded, mut options): (&Loaded, _) = (&self.loaded[version], self.options.clone());
        let report = loaded.run(&options)?;
        let slowest = report.tiles.iter().position(|tile| tile.cycles == report.cycles);
        options.check = false;
        let (_, profile) = Profile::record(loaded, slowest.unwrap_or(0), &options)?;
        let worker_cycles = profile.workers.iter().map(|it| it.cycles).collect();
        Ok((VersionRun { report, worker_cycles }, profile))
    }
}
