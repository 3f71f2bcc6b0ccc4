//! Tiles that a program loads, runs together, and reads and writes between runs.

use std::{collections::BTreeMap, time::Instant};

use ipusim_chip::{End, geometry};
use ipusim_isa::csr;
use ipusim_tile::{Context, NO_SOURCE, Stop};

use super::{Member, judge, simulate};
use crate::{Case, Error, Machine, Options, Program, Report, RunState, Step, case::checked_id};

/// Tiles that share barriers and exchange data. Each is a [`Machine`] with a program of its own, and
/// keeps its memory from run to run. Tiles that are not loaded count as having reached every barrier.
///
/// ```
/// # use ipusim_run as ipusim;
/// use ipusim::{Array, Buffer, Build, Case, Chip, DType, Options, Word};
///
/// let source = "
///         .supervisor
/// sender: sync 3
///         delay 99
///         send 0, 0, 3
///         br $lr
/// taker:  sync 3
///         delayxpic 0, 0, 0
///         delayxpic 199, 0, 0x640
///         delay 99
///         br $lr
/// ";
/// let program = Build::from_text("pair.S", source).assemble()?;
/// let mut chip = Chip::new(&Options::default());
/// for (id, entry, base) in [(0, "sender", "OUTGOING_BASE"), (64, "taker", "INCOMING_BASE")] {
///     let mut case = Case::new(entry).buffer(Buffer::new("x", Array::zeros(DType::U32, 1)));
///     case.csr.push((base.into(), Word::address("x")));
///     chip.load(id, &program, &case)?;
/// }
/// chip.tile(0)?.write("x", &Array::from_bits(DType::U32, [7]))?;
/// assert!(chip.run()?.passed());
/// assert_eq!(chip.tile(64)?.read("x")?.bits().next(), Some(7));
/// # Ok::<(), ipusim::Error>(())
/// ```
#[derive(Debug)]
pub struct Chip {
    /// Each with the call that a run starts it on.
    tiles: BTreeMap<usize, (Machine, Step)>,
    options: Options,
}

impl Chip {
    /// How many tiles a chip has.
    pub const TILES: usize = geometry::TILES as usize;

    /// A chip with no tile loaded. The options are as for a [`Machine`], and `jobs` applies too.
    pub fn new(options: &Options) -> Self {
        Self { tiles: BTreeMap::new(), options: options.clone() }
    }

    /// The id of the tile that Poplar gives this number. Muxes take ids.
    pub fn physical_id(logical: usize) -> Result<usize, Error> {
        Ok(geometry::physical(checked_id(logical)?).into())
    }

    /// Poplar's number for a tile.
    pub fn logical_number(id: usize) -> Result<usize, Error> {
        Ok(geometry::logical(checked_id(id)?).into())
    }

    /// Gives a tile a program and the buffers of `case`, in place of all that it had. Each run makes
    /// the case's call. For a linked ELF file or bytes at addresses, see [`Source`](crate::Source).
    pub fn load(&mut self, id: usize, program: &Program, case: &Case) -> Result<(), Error> {
        let Ok([call]) = <[Step; 1]>::try_from(case.calls()) else {
            return Err(Error::new(
                "a tile makes one call in each run, so its case can have one step",
            ));
        };
        let mut machine = Machine::new(program, case, &self.options)?;
        join_chip(&mut machine, id)?;
        self.tiles.insert(id, (machine, call));
        Ok(())
    }

    /// A tile that has been loaded. After [`Machine::start`], the next run makes that call instead.
    pub fn tile(&mut self, id: usize) -> Result<&mut Machine, Error> {
        let unloaded = || Error::new(format!("tile {id} has not been loaded"));
        Ok(&mut self.tiles.get_mut(&id).ok_or_else(unloaded)?.0)
    }

    /// Runs all tiles, as if a barrier had just released them, until none can go on.
    pub fn run(&mut self) -> Result<Report, Error> {
        for (machine, call) in self.tiles.values_mut().filter(|(it, _)| it.upcoming().is_none()) {
            machine.start(call)?;
        }
        let machines = self.tiles.iter_mut().map(|(&id, (machine, _))| (id, machine));
        run_machines(machines.collect(), &self.options)
    }
}

/// Gives a machine its id, and closes its mux.
pub fn join_chip(machine: &mut Machine, id: usize) -> Result<(), Error> {
    let (id, tile) = (checked_id(id)?, &mut machine.0.state.tile);
    tile.set_csr(Context::SUPERVISOR, csr::TILE_ID, id.into());
    tile.set_csr(Context::SUPERVISOR, csr::INCOMING_MUX, NO_SOURCE);
    Ok(())
}

/// Runs together the calls that machines with distinct ids have started. None can go on after it.
pub fn run_machines(
    mut machines: Vec<(usize, &mut Machine)>,
    options: &Options,
) -> Result<Report, Error> {
    if machines.is_empty() {
        return Err(Error::new("no tile has been loaded"));
    }
    let mut members = Vec::new();
    for (id, machine) in &mut machines {
        let parts = &mut *machine.0;
        (parts.stop, parts.entry) = (Some(Stop::Observer), None);
        let limit = options.cycle_limit(parts.state.call().and_then(|call| call.max_cycles));
        let (loaded, state) = (&parts.loaded, &mut parts.state);
        members.push(Member { id: checked_id(*id)?, loaded, state, options, limit });
    }
    let started = Instant::now();
    let outcome = simulate(&mut members, options, false)?;
    let (seconds, ends) = (started.elapsed().as_secs_f64(), outcome.ends.clone());
    // The next run goes on with what the sanitizers know.
    let kept: Vec<_> = members.iter().map(|it| it.state.sanitizer.clone()).collect();
    let report = judge(&mut members, outcome, options);
    for (((_, machine), sanitizer), end) in machines.into_iter().zip(kept).zip(ends) {
        let RunState { sanitizer: own, .. } = &mut machine.0.state;
        *own = sanitizer;
        if let End::Stopped(stop) = end {
            machine.0.stop = Some(stop);
        }
    }
    Ok(Report { seconds, ..report })
}
