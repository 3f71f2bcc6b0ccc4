//! A tile that a program drives call by call.

use std::fmt;

use ipusim_isa::Register;
use ipusim_program::Refusal;
use ipusim_tile::{Context, Engine, Observer, Stop};

use crate::{
    Array, Case, DType, Driver, Error, Loaded, Location, Options, Program, Report, RunState, Step,
    report::blame, sanitize::Witnesses,
};

/// One tile, whose memory lasts from call to call. It can stop anywhere, be read and written, and
/// go on.
///
/// ```
/// # use ipusim_run as ipusim;
/// use ipusim::{Array, Buffer, Build, Case, DType, Machine, Options, Step, Word};
///
/// let source = "
/// add: ld32  $m2, $m0, $mzero, 0
///      add   $m2, $m2, $m1
///      st32  $m2, $m0, $mzero, 0
///      exitz $mzero
/// ";
/// let program = Build::from_text("add.S", source).assemble()?;
/// let memory = Case::default().buffer(Buffer::new("sum", Array::zeros(DType::U32, 1)));
/// let mut machine = Machine::new(&program, &memory, &Options::default())?;
/// for amount in [3, 4] {
///     let call = Step::new("add").register("m0", Word::address("sum")).register("m1", amount);
///     assert!(machine.call(&call)?.passed());
/// }
/// assert_eq!(machine.read("sum")?.bits().next(), Some(7));
/// # Ok::<(), ipusim::Error>(())
/// ```
pub struct Machine(pub(crate) Box<Parts>);

/// Boxed, because a tile needs more alignment than some hosts of a `Machine` give.
pub(crate) struct Parts {
    pub loaded: Loaded,
    pub state: RunState,
    engine: Engine,
    options: Options,
    /// What ended the latest call, if it has ended.
    pub stop: Option<Stop>,
    /// The latest call and the state at its entry, to run it again from. It is kept only if the call
    /// is checked or expects something, and until the host changes anything.
    pub entry: Option<(Step, RunState)>,
}

struct Unobserved;

impl Observer for Unobserved {}

impl Machine {
    /// An idle tile with the program and the buffers of `case` in memory. [`Case::calls`] gives the
    /// calls that the case would make. Of the options, `check`, `strict`, `exact` and `progress` apply, and
    /// `max_cycles` limits each call.
    pub fn new(program: &Program, case: &Case, options: &Options) -> Result<Self, Error> {
        let loaded = Loaded::idle(program, case)?;
        let state = RunState::new(&loaded, 0, options.is_checked())?;
        let (engine, options, stop) = (Engine::new(), options.clone(), Some(Stop::Finished));
        Ok(Self(Box::new(Parts { loaded, state, engine, options, stop, entry: None })))
    }

    /// Runs a call to its end. The report is about this call alone.
    pub fn call(&mut self, step: &Step) -> Result<Report, Error> {
        self.start(step)?;
        self.finish()
    }

    /// Stops at the entry of a call, which takes the place of any that has not ended. Its vertex
    /// state may take up to 4 KiB, or as much as the largest of the case's.
    pub fn start(&mut self, step: &Step) -> Result<(), Error> {
        let Parts { loaded, state, stop, .. } = &mut *self.0;
        let vertex = loaded.pack_spare(step)?;
        let call = loaded.prepare(step, vertex.state(), "")?;
        state.start_alone(loaded, call);
        *stop = None;
        self.write_bytes(vertex.parts[0].start, &vertex.bytes)?;
        let Parts { state, entry, .. } = &mut *self.0;
        if state.sanitizer.is_some() || !step.expect.is_empty() {
            *entry = Some((step.clone(), state.unwatched()));
        }
        Ok(())
    }

    /// Executes one instruction or bundle, of whichever context's turn it is, and says which. Gives
    /// `None` if the call has ended, or ends here in an exception.
    pub fn step(&mut self) -> Option<Location> {
        let location = self.upcoming()?;
        let Parts { loaded, state, stop, .. } = &mut *self.0;
        *stop = state.step(loaded, &mut Unobserved);
        (!matches!(stop, Some(Stop::Fault(_)))).then_some(location)
    }

    /// Runs for about this many cycles more. Says whether the call is still running then.
    pub fn advance(&mut self, cycles: u64) -> Result<bool, Error> {
        let limit = self.cycles().saturating_add(cycles);
        let stop = self.run_to(limit)?;
        self.0.stop = (stop != Stop::CycleLimit).then_some(stop);
        Ok(self.upcoming().is_some())
    }

    /// Runs the rest of the call, and judges it. After the cycle limit, [`advance`](Self::advance)
    /// can still go on.
    pub fn finish(&mut self) -> Result<Report, Error> {
        let budget = self.0.state.call().and_then(|call| call.max_cycles);
        let stop = self.run_to(self.0.options.cycle_limit(budget))?;
        let Parts { loaded, state, options, entry, .. } = &*self.0;
        let alone = entry.as_ref().map(|(step, start)| call_as_case(loaded, step, start));
        let mut witnesses = Witnesses::of(alone);
        let mut report = state.clone().judge(loaded, &stop, options, &mut witnesses);
        if let Some((_, start)) = entry.as_ref().filter(|_| !report.mismatches.is_empty()) {
            blame::explain(loaded, start.clone(), options, &mut report);
        }
        self.0.stop = (stop != Stop::CycleLimit).then_some(stop);
        Ok(report)
    }

    fn run_to(&mut self, limit: u64) -> Result<Stop, Error> {
        let Parts { loaded, state, engine, options, stop, .. } = &mut *self.0;
        let engine = (!options.exact).then_some(engine);
        let driver = Driver { engine, observer: None, progress: Some(&options.progress) };
        stop.clone().map_or_else(|| state.run(loaded, limit, driver), Ok)
    }

    /// What [`step`](Self::step) would execute.
    pub fn upcoming(&self) -> Option<Location> {
        let turn = self.0.state.tile.upcoming().filter(|_| self.0.stop.is_none())?;
        Some(Location::of(self.0.loaded.linked(), turn.context, turn.pc))
    }

    /// The cycles that the latest call has taken so far.
    pub fn cycles(&self) -> u64 {
        self.0.state.cycles()
    }

    /// The address of a buffer or symbol.
    pub fn address(&self, name: &str) -> Result<u32, Error> {
        Ok(self.0.loaded.find(name)?.start)
    }

    /// What a buffer holds. A symbol of the program is read as bytes.
    pub fn read(&self, name: &str) -> Result<Array, Error> {
        let range = self.0.loaded.find(name)?;
        let bytes = self.read_bytes(range.start, range.len())?;
        match self.0.loaded.map.buffer(name) {
            Some(buffer) => Ok(ipusim_array::with_bytes(&buffer.data, bytes)),
            None => Array::from_bytes(DType::U8, &[bytes.len()], bytes.into()),
        }
    }

    /// Puts an array at the start of a buffer of the same type, or of a symbol.
    pub fn write(&mut self, name: &str, data: &Array) -> Result<(), Error> {
        let (range, size) = (self.0.loaded.find(name)?, data.bytes().len());
        let dtype = buffer_dtype(self, name).unwrap_or(data.dtype());
        if dtype != data.dtype() {
            return Err(Error::new(format!("`{name}` holds {dtype}, not {}", data.dtype())));
        } else if size > range.len() {
            return Err(Error::new(format!(
                "{size} bytes do not fit the {} of `{name}`",
                range.len()
            )));
        }
        self.write_bytes(range.start, data.bytes())
    }

    /// The bytes at an address.
    pub fn read_bytes(&self, address: u32, len: usize) -> Result<&[u8], Error> {
        self.0.state.tile.read(address, len).ok_or_else(|| outside(address, len))
    }

    /// Puts bytes at an address. To the sanitizers they are then defined.
    pub fn write_bytes(&mut self, address: u32, bytes: &[u8]) -> Result<(), Error> {
        let RunState { tile, sanitizer, .. } = &mut self.0.state;
        tile.write(address, bytes).ok_or_else(|| outside(address, bytes.len()))?;
        sanitizer.iter_mut().for_each(|it| it.memory_set(address, bytes.len()));
        self.0.entry = None;
        Ok(())
    }

    /// The bits of a register such as `m2`, in a context such as `worker 0` or `supervisor`.
    pub fn register(&self, context: &str, name: &str) -> Result<u32, Error> {
        let (context, register) = find_register(context, name)?;
        Ok(self.0.state.tile.register(context, register))
    }

    /// Sets a register. To the sanitizers it is then defined.
    pub fn set_register(&mut self, context: &str, name: &str, bits: u32) -> Result<(), Error> {
        let (context, register) = find_register(context, name)?;
        if !register.is_writable() {
            return Err(Error::new(format!("`{register}` cannot be set")));
        }
        let RunState { tile, sanitizer, .. } = &mut self.0.state;
        tile.set_register(context, register, bits);
        sanitizer.iter_mut().for_each(|it| it.register_set(tile, context, register));
        self.0.entry = None;
        Ok(())
    }
}

impl fmt::Debug for Machine {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Machine").field("upcoming", &self.upcoming()).finish_non_exhaustive()
    }
}

/// A case that makes one call, on buffers that hold what they did at its `start`.
fn call_as_case(loaded: &Loaded, step: &Step, start: &RunState) -> Case {
    let mut case = loaded.case.clone();
    (case.entry, case.context, case.registers, case.vertex, case.csr) = Default::default();
    case.steps = vec![step.clone()];
    for (buffer, placed) in case.buffers.iter_mut().zip(&loaded.map.buffers) {
        let bytes = crate::load::read(&start.tile, &placed.range);
        buffer.data = ipusim_array::with_bytes(&placed.data, bytes);
        (buffer.initialised, buffer.per_tile) = (true, false);
    }
    case
}

/// Reads a step from a table that has the keys of one, for this machine's buffers.
pub fn read_step(machine: &Machine, table: crate::Value) -> Result<Step, Error> {
    crate::case::read_step(&machine.0.loaded.case, table)
}

/// The type of a buffer, if there is one of this name.
pub fn buffer_dtype(machine: &Machine, name: &str) -> Option<DType> {
    machine.0.loaded.map.buffer(name).map(|it| it.data.dtype())
}

fn outside(address: u32, len: usize) -> Error {
    Error::new(format!("the {len} bytes at {address:#x} are not all in tile memory"))
}

/// The context that reports call `name`.
pub fn context_named(name: &str) -> Result<Context, Error> {
    let unknown =
        || format!("unknown context `{name}`; expected `supervisor`, or `worker 0` to `worker 5`");
    Context::ALL.into_iter().find(|it| it.to_string() == name).ok_or_else(|| Error::new(unknown()))
}

fn find_register(context: &str, name: &str) -> Result<(Context, Register), Error> {
    let context = context_named(context)?;
    match Register::from_name(&name.trim_start_matches('$').to_ascii_lowercase()) {
        Some(Register::A(_)) if context == Context::SUPERVISOR => {
            Err(Error::new(format!("the supervisor has no `{name}`")))
        }
        Some(register) => Ok((context, register)),
        None => Err(Refusal::new(format!("unknown register `{name}`")).into()),
    }
}
