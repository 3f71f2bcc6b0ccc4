//! A tile that Python drives call by call.

use ipusim_run::{Chip, Error, Location, Options, Progress, Value};
use pyo3::{exceptions::PyTypeError, prelude::*, types::PyBytes};

use crate::{
    convert::{self, RawArray, RawReport, raise},
    interrupt::interruptible,
    run::RunOptions,
};

#[pyclass(module = "ipusim._native")]
pub struct Machine {
    pub inner: ipusim_run::Machine,
    pub progress: Progress,
}

type RawLocation = (String, Option<String>, Option<u32>, u32);

fn location(it: Location) -> RawLocation {
    (it.context, it.file, it.line, it.pc)
}

impl Machine {
    /// Ctrl-C stops the work where it is, and the machine stays usable.
    fn pausably<T: Send>(
        &mut self,
        py: Python<'_>,
        work: impl FnOnce(&mut ipusim_run::Machine) -> Result<T, Error> + Send,
    ) -> PyResult<T> {
        let Self { inner, progress } = self;
        let result = interruptible(py, || progress.cancel(), || work(inner));
        ipusim_run::uncancel(progress);
        result?.map_err(raise)
    }
}

#[pymethods]
impl Machine {
    /// Takes a step as the dict that its TOML would be.
    fn start(&mut self, step: &Bound<'_, PyAny>) -> PyResult<()> {
        let step = ipusim_run::read_step(&self.inner, convert::value(step)?).map_err(raise)?;
        self.inner.start(&step).map_err(raise)
    }

    fn step(&mut self) -> Option<RawLocation> {
        self.inner.step().map(location)
    }

    fn upcoming(&self) -> Option<RawLocation> {
        self.inner.upcoming().map(location)
    }

    fn advance(&mut self, py: Python<'_>, cycles: u64) -> PyResult<bool> {
        self.pausably(py, |machine| machine.advance(cycles))
    }

    fn finish<'py>(&mut self, py: Python<'py>) -> PyResult<RawReport<'py>> {
        Ok(convert::report(py, &self.pausably(py, ipusim_run::Machine::finish)?))
    }

    fn join_chip(&mut self, id: usize) -> PyResult<()> {
        ipusim_run::join_chip(&mut self.inner, id).map_err(raise)
    }

    fn cycles(&self) -> u64 {
        self.inner.cycles()
    }

    fn address(&self, name: &str) -> PyResult<u32> {
        self.inner.address(name).map_err(raise)
    }

    fn read<'py>(&self, py: Python<'py>, name: &str) -> PyResult<RawArray<'py>> {
        Ok(convert::array(py, &self.inner.read(name).map_err(raise)?))
    }

    /// The array is converted to the type of a buffer, and goes into a symbol as it is.
    fn write(&mut self, name: &str, array: &Bound<'_, PyAny>) -> PyResult<()> {
        let Value::Array(layout, bytes) = convert::value(array)? else {
            return Err(PyTypeError::new_err("expected an array"));
        };
        let dtype = ipusim_run::buffer_dtype(&self.inner, name);
        self.inner.write(name, &layout.convert(bytes, dtype).map_err(raise)?).map_err(raise)
    }

    fn read_bytes<'py>(
        &self,
        py: Python<'py>,
        address: u32,
        len: usize,
    ) -> PyResult<Bound<'py, PyBytes>> {
        Ok(PyBytes::new(py, self.inner.read_bytes(address, len).map_err(raise)?))
    }

    fn write_bytes(&mut self, address: u32, bytes: &[u8]) -> PyResult<()> {
        self.inner.write_bytes(address, bytes).map_err(raise)
    }

    fn register(&self, context: &str, name: &str) -> PyResult<u32> {
        self.inner.register(context, name).map_err(raise)
    }

    fn set_register(&mut self, context: &str, name: &str, bits: u32) -> PyResult<()> {
        self.inner.set_register(context, name, bits).map_err(raise)
    }
}

/// Runs the calls that the machines have started, as the tiles of one chip.
#[pyfunction]
pub fn run_machines<'py>(
    py: Python<'py>,
    mut machines: Vec<(usize, PyRefMut<'py, Machine>)>,
    options: RunOptions,
) -> PyResult<RawReport<'py>> {
    let options = Options::from(options);
    let tiles = machines.iter_mut().map(|(id, machine)| (*id, &mut machine.inner)).collect();
    let run = || ipusim_run::run_machines(tiles, &options);
    Ok(convert::report(py, &interruptible(py, || options.progress.cancel(), run)?.map_err(raise)?))
}

#[pyfunction]
pub fn physical_id(logical: usize) -> PyResult<usize> {
    Chip::physical_id(logical).map_err(raise)
}

#[pyfunction]
pub fn logical_number(id: usize) -> PyResult<usize> {
    Chip::logical_number(id).map_err(raise)
}
