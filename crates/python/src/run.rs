//! Assembling, loading and running.

use std::path::{Path, PathBuf};

use ipusim_run::{Build, Case, Document, Error, Options, Overrides, Template};
use pyo3::prelude::*;

use crate::{
    convert::{self, RawReport, raise},
    debug::Debugger,
    interrupt::interruptible,
    machine::Machine,
};

/// A dict whose keys override a case's.
pub fn overrides(keys: &Bound<'_, PyAny>) -> PyResult<Overrides> {
    Overrides::read(convert::value(keys)?, Path::new("")).map_err(raise)
}

/// How to run: a dict with these keys.
#[derive(FromPyObject)]
#[pyo3(from_item_all)]
pub struct RunOptions {
    max_cycles: Option<u64>,
    check: bool,
    strict: bool,
    exact: bool,
    repeat: u64,
    tiles: Option<usize>,
    jobs: Option<usize>,
}

impl From<RunOptions> for Options {
    fn from(given: RunOptions) -> Self {
        let mut options = Options::default();
        RunOptions {
            max_cycles: options.max_cycles,
            check: options.check,
            strict: options.strict,
            exact: options.exact,
            repeat: options.repeat,
            tiles: options.tiles,
            jobs: options.jobs,
        } = given;
        options
    }
}

#[pyfunction]
pub fn assemble(keys: &Bound<'_, PyAny>) -> PyResult<Program> {
    Program::new(Build::default(), keys)
}

#[pyfunction]
pub fn assemble_text(name: String, text: String, keys: &Bound<'_, PyAny>) -> PyResult<Program> {
    Program::new(Build::from_text(name, text), keys)
}

#[pyfunction]
pub fn image(
    entry: u32,
    pieces: Vec<(u32, Vec<u8>)>,
    keys: &Bound<'_, PyAny>,
) -> PyResult<Program> {
    Program::new(Build::from_image("<bytes>", entry, pieces), keys)
}

#[pyfunction]
pub fn load_case(py: Python<'_>, path: PathBuf, keys: &Bound<'_, PyAny>) -> PyResult<Loaded> {
    let overrides = overrides(keys)?;
    let loaded = py.detach(|| Template::read(&path, overrides)?.load()).map_err(raise)?;
    Ok(Loaded { warnings: loaded.all_warnings().render(false), inner: Box::new(loaded) })
}

#[pyfunction]
pub fn case_keys() -> Vec<&'static str> {
    ipusim_run::case_keys()
}

#[pyfunction]
pub fn use_python(interpreter: PathBuf) {
    ipusim_run::use_python(interpreter);
}

#[pyclass(frozen, module = "ipusim._native")]
pub struct Program {
    inner: ipusim_run::Program,
    #[pyo3(get)]
    warnings: String,
}

#[pymethods]
impl Program {
    /// Lays out a case that is given as the dict that its TOML would be.
    fn load(&self, case: &Bound<'_, PyAny>) -> PyResult<Loaded> {
        let loaded = ipusim_run::Loaded::new(&self.inner, &read_case(case)?).map_err(raise)?;
        let warnings = ipusim_program::Diagnostics(loaded.warnings.clone()).render(false);
        Ok(Loaded { inner: Box::new(loaded), warnings })
    }

    fn machine(&self, case: &Bound<'_, PyAny>, options: RunOptions) -> PyResult<Machine> {
        let options = Options::from(options);
        let inner = ipusim_run::Machine::new(&self.inner, &read_case(case)?, &options);
        Ok(Machine { inner: inner.map_err(raise)?, progress: options.progress })
    }
}

impl Program {
    fn new(base: Build, keys: &Bound<'_, PyAny>) -> PyResult<Self> {
        let overrides = overrides(keys)?;
        let inner = keys.py().detach(|| overrides.build(base).assemble()).map_err(raise)?;
        Ok(Self { warnings: overrides.warnings(&inner).render(false), inner })
    }
}

fn read_case(keys: &Bound<'_, PyAny>) -> PyResult<Case> {
    let document = Document::new(convert::value(keys)?);
    keys.py().detach(|| document.into_case()).map_err(raise)
}

#[pyclass(frozen, module = "ipusim._native")]
pub struct Loaded {
    /// Boxed, because a tile needs more alignment than Python gives its objects.
    inner: Box<ipusim_run::Loaded>,
    #[pyo3(get)]
    warnings: String,
}

#[pymethods]
impl Loaded {
    fn run<'py>(&self, py: Python<'py>, options: RunOptions) -> PyResult<RawReport<'py>> {
        let options = Options::from(options);
        let report = interruptible(py, || options.progress.cancel(), || self.inner.run(&options))?;
        Ok(convert::report(py, &report.map_err(raise)?))
    }

    /// The report, and the profile as JSON.
    fn profile<'py>(
        &self,
        py: Python<'py>,
        options: RunOptions,
    ) -> PyResult<(RawReport<'py>, String)> {
        let options = Options::from(options);
        if options.tiles.unwrap_or_else(|| self.inner.tiles()) != 1 {
            return Err(raise(Error::new("a profile is of one tile; give `tiles=1`")));
        }
        let record = || -> Result<_, Error> {
            let (own, profile) = ipusim_tune::profile(&self.inner, 0, &options)?;
            Ok((if self.inner.is_chip() { self.inner.run(&options)? } else { own }, profile))
        };
        let (report, profile) =
            interruptible(py, || options.progress.cancel(), record)?.map_err(raise)?;
        Ok((convert::report(py, &report), serde_json::json!(profile).to_string()))
    }

    fn debug(&self, tile: usize, options: RunOptions) -> PyResult<Debugger> {
        Debugger::new((*self.inner).clone(), tile, options)
    }
}
