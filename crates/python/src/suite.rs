//! `ipusim.test`.

use std::path::PathBuf;

use ipusim_files::{FileKind, check_outputs, write_atomically};
use ipusim_run::{Error, Options};
use ipusim_testing::suite::{Baseline, CaseResult, Results, Selection, Suite, failure_pattern};
use pyo3::prelude::*;

use crate::{
    convert::{self, RawReport, raise},
    interrupt::interruptible,
    run::{RunOptions, overrides},
};

/// A dict with these keys.
#[derive(FromPyObject)]
#[pyo3(from_item_all)]
pub struct SuiteOptions {
    paths: Vec<PathBuf>,
    filter: Vec<String>,
    skip: Vec<String>,
    coverage: Option<PathBuf>,
    baseline: Option<PathBuf>,
    tolerance: f64,
}

/// A test's name, its outcome in a few words, and its report if it ran.
type RawTest<'py> = (String, String, Option<RawReport<'py>>);

/// The tests, a line for each case that failed, and the warnings.
#[pyfunction]
pub fn test<'py>(
    py: Python<'py>,
    given: SuiteOptions,
    keys: &Bound<'py, PyAny>,
    options: RunOptions,
) -> PyResult<(Vec<RawTest<'py>>, Vec<String>, Vec<String>)> {
    let suite = Suite {
        paths: &given.paths,
        overrides: overrides(keys)?,
        options: Options::from(options),
        coverage: given.coverage.is_some(),
        ..Suite::default()
    };
    let cancel = || suite.options.progress.cancel();
    let results = interruptible(py, cancel, || run(&suite, &given))?.map_err(raise)?;
    let raw =
        |it: &CaseResult| (it.name(), it.headline(), it.report().map(|it| convert::report(py, it)));
    let failures = results.by_file().filter_map(|case| {
        let first = case.iter().find(|it| it.failed())?;
        Some(format!(
            "{}: {}",
            first.file.name(),
            failure_pattern(case).unwrap_or(first.headline())
        ))
    });
    let plain = |text: &String| anstream::adapter::strip_str(text).to_string();
    Ok((
        results.cases.iter().map(raw).collect(),
        failures.collect(),
        results.warnings.iter().map(plain).collect(),
    ))
}

/// A case that is refused is an error, as is running nothing.
fn run(suite: &Suite, given: &SuiteOptions) -> Result<Results, Error> {
    let (paths, filters, skips) = (given.paths.clone(), given.filter.clone(), given.skip.clone());
    let selection = Selection { paths, filters, skips, shard: None };
    let files = selection.search()?.cases;
    let inputs = || suite.files_read(&files, 1).into_iter().chain(given.baseline.clone()).collect();
    check_outputs(&given.coverage, FileKind::Report, inputs)?;
    let read = |path| Baseline::read(path, given.tolerance, false);
    let baseline = given.baseline.as_deref().map(read).transpose()?;
    let results = suite.run(suite.plan(&files, &selection)?, baseline.as_ref(), &|_| {})?;
    results.cases.iter().find_map(CaseResult::refusal).map_or(Ok(()), |it| Err(it.clone()))?;
    results.check_something_ran()?;
    given.coverage.iter().try_for_each(|path| write_atomically(path, results.coverage.lcov()))?;
    Ok(results)
}
