//! Stepping through a run.

use ipusim_debug::{
    CodeLocation, Console, HitFilter, Motion, Pause, Reply, Session, StepSize, StopReason, Trigger,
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

/// Why a motion ended: the reason, the breakpoint or watchpoint, findings as JSON, the report, and
/// what was written on the way.
type RawStop<'py> = (&'static str, Option<usize>, String, Option<RawReport<'py>>, String);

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
        let (stop, reply) = self.pausably(py, |console, pause| console.travel(motion, pause))?;
        let output = answer(&reply)?;
        let (reason, point, findings): (_, _, &[Finding]) = match &stop {
            StopReason::Arrived | StopReason::Paused => ("step", None, &[]),
            StopReason::Culprit(_) => ("culprit", None, &[]),
            StopReason::Exited => ("exit", None, &[]),
            StopReason::Start => ("start", None, &[]),
            StopReason::Breakpoint { problem: Some(problem), .. } => {
                return Err(refuse(problem.clone()));
            }
            StopReason::Breakpoint { id, .. } => ("breakpoint", Some(*id), &[]),
            StopReason::Watchpoint { id, .. } => ("watchpoint", Some(*id), &[]),
            StopReason::Exception(findings) => ("exception", None, findings),
            StopReason::CycleLimit(findings) => ("cycle-limit", None, findings),
            StopReason::Findings(findings) => ("finding", None, findings),
            StopReason::Finished(_) => ("finished", None, &[]),
        };
        let report = if let StopReason::Finished(report) = &stop {
            Some(convert::report(py, report))
        } else {
            None
        };
        let output = if let StopReason::Culprit(text) = &stop { text.clone() } else { output };
        Ok((reason, point, convert::with_text(findings).to_string(), report, output))
    }
}

#[pymethods]
impl Debugger {
    fn command(&mut self, py: Python<'_>, line: &str) -> PyResult<String> {
        answer(&self.pausably(py, |console, pause| console.execute(line, pause))?)
    }

    fn resume<'py>(&mut self, py: Python<'py>, backwards: bool) -> PyResult<RawStop<'py>> {
        self.go(py, if backwards { Motion::ReverseContinue } else { Motion::Continue })
    }

    fn culprit<'py>(&mut self, py: Python<'py>, buffer: Option<String>) -> PyResult<RawStop<'py>> {
        self.go(py, Motion::Culprit(buffer))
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

/// A command that failed within a script or a point's list raises, as one by itself does.
fn answer(reply: &Reply) -> PyResult<String> {
    match reply.errors[..] {
        [] => Ok(reply.plain()),
        _ => Err(raise(Error::new(reply.errors.join("\n")))),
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
