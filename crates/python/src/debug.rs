//! Stepping through a run.

use ipusim_debug::{
    CodeLocation, Console, HitFilter, Motion, Pause, Session, StepSize, Stop, Trigger,
};
use ipusim_run::{Error, Finding, Loaded, Progress, Value};
use ipusim_tile::Context;
use pyo3::{exceptions::PyTypeError, prelude::*};

use crate::{
    convert::{self, RawArray, RawReport, raise},
    interrupt::interruptible,
    run::RunOptions,
};

/// Boxed for the same reason as [`Loaded`](crate::run::Loaded).
#[pyclass(module = "ipusim._native")]
pub struct Debugger(Box<Console>);

/// Why a motion ended: the reason, the breakpoint or watchpoint, findings as JSON, and the report.
type RawStop<'py> = (&'static str, Option<usize>, String, Option<RawReport<'py>>);

impl Debugger {
    pub fn new(loaded: Loaded, tile: usize, options: RunOptions) -> PyResult<Self> {
        let session = Session::new(loaded, tile, &options.into()).map_err(raise)?;
        Ok(Self(Box::new(Console::new(session))))
    }

    /// Does something that may take long. Ctrl-C pauses it, and the session stays usable.
    fn pausably<T: Send>(
        &mut self,
        py: Python<'_>,
        work: impl FnOnce(&mut Console, Pause) -> Result<T, ipusim_debug::Error> + Send,
    ) -> PyResult<T> {
        let progress = Progress::default();
        let work = || work(&mut self.0, &mut || progress.is_cancelled());
        interruptible(py, || progress.cancel(), work)?.map_err(refuse)
    }

    fn go<'py>(&mut self, py: Python<'py>, motion: Motion) -> PyResult<RawStop<'py>> {
        let stop = self.pausably(py, |console, pause| console.session.resume(motion, pause))?;
        let (reason, point, findings): (_, _, &[Finding]) = match &stop {
            Stop::Arrived | Stop::Paused => ("step", None, &[]),
            Stop::Exited => ("exit", None, &[]),
            Stop::Start => ("start", None, &[]),
            Stop::Breakpoint { problem: Some(problem), .. } => return Err(refuse(problem.clone())),
            Stop::Breakpoint { id, .. } => ("breakpoint", Some(*id), &[]),
            Stop::Watchpoint { id, .. } => ("watchpoint", Some(*id), &[]),
            Stop::Exception(findings) => ("exception", None, findings),
            Stop::CycleLimit(findings) => ("cycle-limit", None, findings),
            Stop::Findings(findings) => ("finding", None, findings),
            Stop::Finished(_) => ("finished", None, &[]),
        };
        let report = if let Stop::Finished(report) = &stop {
            Some(convert::report(py, report))
        } else {
            None
        };
        Ok((reason, point, convert::with_text(findings).to_string(), report))
    }
}

#[pymethods]
impl Debugger {
    fn command(&mut self, py: Python<'_>, line: &str) -> PyResult<String> {
        Ok(self.pausably(py, |console, pause| console.execute(line, pause))?.plain())
    }

    fn resume<'py>(&mut self, py: Python<'py>, backwards: bool) -> PyResult<RawStop<'py>> {
        self.go(py, if backwards { Motion::ReverseContinue } else { Motion::Continue })
    }

    fn step<'py>(
        &mut self,
        py: Python<'py>,
        count: u64,
        backwards: bool,
    ) -> PyResult<RawStop<'py>> {
        let motion = if backwards { Motion::ReverseStep } else { Motion::Step };
        self.go(py, motion(StepSize::Group, count))
    }

    fn break_at(
        &mut self,
        location: &str,
        only: Option<&str>,
        condition: Option<String>,
    ) -> PyResult<usize> {
        let filter = filter(only, condition)?;
        self.0.session.add_breakpoint(&CodeLocation::parse(location), filter).map_err(refuse)
    }

    fn watch(
        &mut self,
        target: &str,
        only: Option<&str>,
        condition: Option<String>,
    ) -> PyResult<usize> {
        let filter = filter(only, condition)?;
        self.0.session.add_watchpoint(target, Trigger::Write, filter).map_err(refuse)
    }

    fn select(&mut self, name: &str) -> PyResult<()> {
        self.0.session.select(context(name)?);
        Ok(())
    }

    fn cycle(&self) -> u64 {
        self.0.session.tile().cycle()
    }

    /// The selected context, with its file, line and address.
    fn location(&self) -> (String, Option<String>, Option<u32>, u32) {
        let frame = self.0.session.frame();
        let (file, line) =
            frame.site.map(|it| (it.span.file().name().into(), it.span.line())).unzip();
        (self.0.session.context().to_string(), file, line, frame.pc)
    }

    fn read<'py>(&self, py: Python<'py>, expression: &str) -> PyResult<RawArray<'py>> {
        Ok(convert::array(py, &self.0.session.evaluate(expression).map_err(refuse)?.data))
    }

    /// A string is an expression of the debugger. An array is converted to the target's type.
    fn write(&mut self, target: &str, value: &Bound<'_, PyAny>) -> PyResult<()> {
        let session = &mut self.0.session;
        match convert::value(value)? {
            Value::Text(expression) => {
                if let Some(warning) = session.bits_warning(target, &expression) {
                    value.py().import("warnings")?.call_method1("warn", (warning,))?;
                }
                session.assign(target, &expression)
            }
            Value::Array(layout, bytes) => {
                let dtype = session.evaluate(target).map_err(refuse)?.data.dtype();
                session.write(target, layout.convert(bytes, Some(dtype)).map_err(raise)?.bytes())
            }
            _ => return Err(PyTypeError::new_err("expected a number, an array or an expression")),
        }
        .map_err(refuse)
    }
}

fn filter(only: Option<&str>, condition: Option<String>) -> PyResult<HitFilter> {
    Ok(HitFilter { context: only.map(context).transpose()?, condition, ..HitFilter::default() })
}

fn context(name: &str) -> PyResult<Context> {
    ipusim_run::context_named(name).map_err(raise)
}

fn refuse(error: ipusim_debug::Error) -> PyErr {
    raise(Error::new(error.to_string()))
}
