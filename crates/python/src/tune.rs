//! Tuning.

use std::path::PathBuf;

use ipusim_run::Options;
use ipusim_tune::{DEFAULT_TRIALS, Tune};
use pyo3::prelude::*;

use crate::{
    convert::{self, RawReport, raise},
    interrupt::interruptible,
    run::overrides,
};

/// The JSON of `ipusim tune`, both reports, the new source and the warnings.
type RawTuning<'py> = (String, RawReport<'py>, Option<RawReport<'py>>, Option<String>, String);

#[pyfunction]
pub fn tune<'py>(
    path: PathBuf,
    keys: &Bound<'py, PyAny>,
    random: Option<u64>,
    seed: u64,
    max_cycles: Option<u64>,
) -> PyResult<RawTuning<'py>> {
    let (py, overrides, mut options) = (keys.py(), overrides(keys)?, Options::default());
    options.max_cycles = max_cycles;
    let tune =
        Tune { name: "tuned.S".into(), trials: random.unwrap_or(DEFAULT_TRIALS), seed, options };
    let work = || tune.run(&ipusim_run::open(&[path], overrides)?);
    let tuning = interruptible(py, || tune.options.progress.cancel(), work)?.map_err(raise)?;
    Ok((
        serde_json::json!(tuning).to_string(),
        convert::report(py, &tuning.old),
        tuning.new.as_ref().map(|report| convert::report(py, report)),
        tuning.source,
        tuning.warnings.render(false),
    ))
}
