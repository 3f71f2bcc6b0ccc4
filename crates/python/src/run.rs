//! Assembling, loading and running.

use std::path::PathBuf;

use ipusim_profile::Profile;
use ipusim_run::{Build, Case, Document, Error, Options, Source};
use pyo3::prelude::*;

use crate::{
    convert::{self, RawReport, raise},
    debug::Debugger,
    interrupt::interruptible,
};

/// How to assemble: a dict with these keys, which override a case's.
#[derive(FromPyObject)]
#[pyo3(from_item_all)]
pub struct BuildOptions {
    sources: Vec<PathBuf>,
    defines: Vec<(String, String)>,
    include: Vec<PathBuf>,
    arch: Option<String>,
}

impl BuildOptions {
    fn assemble(self, py: Python<'_>, mut build: Build) -> PyResult<Program> {
        if !self.sources.is_empty() {
            build.sources = self.sources.into_iter().map(Source::File).collect();
        }
        build.defines.extend(self.defines);
        build.include.splice(..0, self.include);
        build.arch = self.arch.map_or(Ok(build.arch), |name| name.parse()).map_err(raise)?;
        py.detach(|| build.assemble()).map(Program).map_err(raise)
    }
}

/// How to run: a dict with these keys.
#[derive(FromPyObject)]
#[pyo3(from_item_all)]
pub struct RunOptions {
    max_cycles: Option<u64>,
    check: bool,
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
            exact: options.exact,
            repeat: options.repeat,
            tiles: options.tiles,
            jobs: options.jobs,
        } = given;
        options
    }
}

#[pyfunction]
pub fn assemble(py: Python<'_>, options: BuildOptions) -> PyResult<Program> {
    options.assemble(py, Build::default())
}

#[pyfunction]
pub fn assemble_text(
    py: Python<'_>,
    name: String,
    text: String,
    options: BuildOptions,
) -> PyResult<Program> {
    options.assemble(py, Build::from_text(name, text))
}

#[pyfunction]
pub fn load_case(
    py: Python<'_>,
    path: PathBuf,
    entry: Option<String>,
    options: BuildOptions,
) -> PyResult<Loaded> {
    let mut case = py.detach(|| Case::read(path)).map_err(raise)?;
    case.entry = entry.or(case.entry);
    options.assemble(py, case.build.clone())?.lay_out(&case)
}

#[pyclass(frozen, module = "ipusim._native")]
pub struct Program(ipusim_run::Program);

#[pymethods]
impl Program {
    fn warnings(&self) -> String {
        self.0.warnings(false)
    }

    /// Lays out a case that is given as the dict that its TOML would be.
    fn load(&self, case: &Bound<'_, PyAny>) -> PyResult<Loaded> {
        self.lay_out(&Document::new(convert::value(case)?).into_case().map_err(raise)?)
    }
}

impl Program {
    fn lay_out(&self, case: &Case) -> PyResult<Loaded> {
        ipusim_run::Loaded::new(&self.0, case).map(|loaded| Loaded(Box::new(loaded))).map_err(raise)
    }
}

/// Boxed, because a tile needs more alignment than Python gives its objects.
#[pyclass(frozen, module = "ipusim._native")]
pub struct Loaded(pub Box<ipusim_run::Loaded>);

#[pymethods]
impl Loaded {
    fn warnings(&self) -> String {
        self.0.program.warnings(false)
    }

    fn run<'py>(&self, py: Python<'py>, options: RunOptions) -> PyResult<RawReport<'py>> {
        let options = Options::from(options);
        let report = interruptible(py, || options.progress.cancel(), || self.0.run(&options))?;
        Ok(convert::report(py, &report.map_err(raise)?))
    }

    /// The report, and the profile as JSON.
    fn profile<'py>(
        &self,
        py: Python<'py>,
        options: RunOptions,
    ) -> PyResult<(RawReport<'py>, String)> {
        let options = Options::from(options);
        if options.tiles.unwrap_or_else(|| self.0.tiles()) != 1 {
            return Err(raise(Error::new("a profile is of one tile; give `tiles=1`")));
        }
        let record = || Profile::record(&self.0, 0, &options);
        let (report, profile) =
            interruptible(py, || options.progress.cancel(), record)?.map_err(raise)?;
        Ok((convert::report(py, &report), serde_json::json!(profile).to_string()))
    }

    fn debug(&self, tile: usize, options: RunOptions) -> PyResult<Debugger> {
        Debugger::new((*self.0).clone(), tile, options)
    }
}
