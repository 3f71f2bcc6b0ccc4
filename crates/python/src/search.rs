//! `ipusim.fuzz` and `ipusim.diff`.

use std::{path::PathBuf, time::Duration};

use ipusim_files::{FileKind, check_outputs, write_atomically};
use ipusim_run::{Error, Source, Template};
use ipusim_testing::{
    diff::{Diff, RandomSearch},
    fuzz::Fuzz,
    search::base_case,
    sources::read_by,
};
use pyo3::prelude::*;
use serde_json::json;

use crate::{
    convert::{self, RawReport, raise, with_text},
    interrupt::interruptible,
    run::{RunOptions, overrides},
};

/// The command's JSON, the runs that it tells of, and the warnings.
type RawSearch<'py> = (String, Vec<RawReport<'py>>, String);

/// A dict with these keys.
#[derive(FromPyObject)]
#[pyo3(from_item_all)]
pub struct FuzzOptions {
    path: PathBuf,
    trials: Option<u64>,
    time: Option<Duration>,
    seed: u64,
    save: Option<PathBuf>,
    coverage: Option<PathBuf>,
}

#[pyfunction]
pub fn fuzz<'py>(
    py: Python<'py>,
    given: FuzzOptions,
    keys: &Bound<'py, PyAny>,
    options: RunOptions,
) -> PyResult<RawSearch<'py>> {
    let FuzzOptions { path, trials, time, seed, save, coverage } = given;
    let (fuzz, overrides) =
        (Fuzz { trials, time, seed, options: options.into() }, overrides(keys)?);
    let work = || {
        let template = Template::read(&path, overrides)?;
        let base = base_case(&template)?;
        check_outputs(coverage.iter().chain(&save), FileKind::Report, || read_by(&base))?;
        let mut report = fuzz.run(&template, &|_, _| {})?;
        save.iter().try_for_each(|folder| report.save(folder))?;
        coverage.iter().try_for_each(|path| write_atomically(path, report.coverage.lcov()))?;
        Ok::<_, Error>(report)
    };
    let report = interruptible(py, || fuzz.options.progress.cancel(), work)?.map_err(raise)?;
    let runs = report.failures.iter().map(|it| convert::report(py, &it.run)).collect();
    let mut json = json!(report);
    json["never_reached"] = report.never_reached.iter().map(ToString::to_string).collect();
    Ok((json.to_string(), runs, report.warnings.render(false)))
}

/// A dict with these keys.
#[derive(FromPyObject)]
#[pyo3(from_item_all)]
pub struct DiffOptions {
    path: PathBuf,
    old: Vec<PathBuf>,
    new: Vec<PathBuf>,
    only: Vec<String>,
    ulp: Option<u64>,
    rtol: Option<f64>,
    atol: Option<f64>,
    random: u64,
    seed: u64,
    finite: bool,
    vary: Vec<String>,
    keep: Vec<String>,
    save: Option<PathBuf>,
}

#[pyfunction]
pub fn diff<'py>(
    py: Python<'py>,
    given: DiffOptions,
    keys: &Bound<'py, PyAny>,
    options: RunOptions,
) -> PyResult<RawSearch<'py>> {
    let DiffOptions { path, random: trials, seed, finite, vary, keep, save, .. } = given;
    let [old, new] = [given.old, given.new].map(|it| it.into_iter().map(Source::File).collect());
    let (mut diff, overrides) = (Diff::new(old, new), overrides(keys)?);
    (diff.tolerance.ulp, diff.tolerance.rtol, diff.tolerance.atol) =
        (given.ulp, given.rtol, given.atol);
    (diff.only, diff.options) = (given.only, options.into());
    diff.random = (trials > 0).then_some(RandomSearch { trials, seed, finite, vary, keep });
    let work = || {
        let opened = ipusim_testing::diff::open(&path, overrides)?;
        let cases: Vec<_> = opened.iter().map(|(name, it)| (name.clone(), it)).collect();
        let inputs = || cases.iter().flat_map(|it| diff.files_read(it.1)).collect();
        check_outputs(&save, FileKind::Report, inputs)?;
        let mut report = diff.run(&cases, &|_, _| {})?;
        let save = save.as_ref().filter(|_| report.has_witness());
        report.saved = save.map(|folder| diff.save(&report.comparison, folder)).transpose()?;
        Ok::<_, Error>((report, diff.warnings(cases[0].1)?))
    };
    let (report, warnings) =
        interruptible(py, || diff.options.progress.cancel(), work)?.map_err(raise)?;
    let mut json = json!(report);
    json["differences"] = with_text(&report.differences);
    json["regressions"] = with_text(&report.regressions);
    let runs = [&report.old, &report.new].map(|it| convert::report(py, &it.report));
    Ok((json.to_string(), runs.into(), warnings.render(false)))
}
