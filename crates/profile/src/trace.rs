//! Follows a run instruction by instruction, with the values that each wrote.

use std::{ops::ControlFlow, path::Path};

use ipusim_isa::{Instruction, LaneType, Mode, Register, csr::Csr};
use ipusim_run::{DType, Driver, Error, Loaded, RunState};
use ipusim_tile::{ACCUMULATORS, Context, Direction, Observer, Retired, Tile, Turn, WEIGHTS};

/// Where a trace starts or stops.
#[derive(Clone, Debug)]
pub enum TraceBound {
    Cycle(u64),
    /// Whenever a context reaches one of these addresses, for that context.
    Code(Vec<u32>),
}

impl TraceBound {
    fn is_at(&self, turn: &Turn, words: usize) -> bool {
        let group = turn.pc..turn.pc + 4 * words as u32;
        matches!(self, TraceBound::Code(addresses) if addresses.iter().any(|it| group.contains(it)))
    }
}

/// Which issue groups to show. `from` is included and `to` is not.
#[derive(Clone, Debug, Default)]
pub struct TraceFilter {
    /// All, if there are none.
    pub contexts: Vec<Context>,
    pub from: Option<TraceBound>,
    pub to: Option<TraceBound>,
}

/// One issue group that has executed.
pub struct TracedGroup {
    pub turn: Turn,
    /// `FILE:LINE` without the folder, or an address.
    pub place: String,
    pub text: String,
    /// Each as `what = value`.
    pub writes: Vec<String>,
}

/// Runs tile number `tile` and gives `show` each step that the filter admits, until it breaks.
pub fn trace(
    loaded: &Loaded,
    tile: usize,
    max_cycles: u64,
    filter: &TraceFilter,
    show: &mut dyn FnMut(TracedGroup) -> ControlFlow<()>,
) -> Result<(), Error> {
    let inside = [!matches!(filter.from, Some(TraceBound::Code(_))); Context::COUNT];
    let mut tracer = Tracer { loaded, filter, show, inside, earlier: None };
    let until = match filter.to {
        Some(TraceBound::Cycle(cycle)) => cycle.min(max_cycles),
        _ => max_cycles,
    };
    let driver = Driver { observer: Some(&mut tracer), ..Driver::default() };
    RunState::new(loaded, tile, false)?.run(loaded, until, driver)?;
    Ok(())
}

struct Tracer<'a> {
    loaded: &'a Loaded,
    filter: &'a TraceFilter,
    show: &'a mut dyn FnMut(TracedGroup) -> ControlFlow<()>,
    /// Whether each context is between the marks in the code.
    inside: [bool; Context::COUNT],
    /// The state before a group that is to be shown, and what it is about to put in CSRs.
    earlier: Option<(ImplicitState, Vec<String>)>,
}

/// State that instructions write without naming it.
struct ImplicitState {
    accumulators: [u32; ACCUMULATORS],
    weights: [u64; WEIGHTS],
}

impl ImplicitState {
    fn of(tile: &Tile, context: Context) -> Self {
        let is_worker = context.mode() == Mode::Worker;
        let accumulators = if is_worker { tile.accumulators(context) } else { [0; ACCUMULATORS] };
        Self { accumulators, weights: tile.weights() }
    }

    fn changes(&self, now: &Self) -> impl Iterator<Item = String> {
        let accumulators = (0..ACCUMULATORS)
            .filter(|&at| self.accumulators[at] != now.accumulators[at])
            .map(|at| format!("$AACC[{at}] = {}", DType::F32.show(now.accumulators[at].into())));
        let weights = (0..WEIGHTS)
            .filter(|&at| self.weights[at] != now.weights[at])
            .map(|at| format!("$CWEI[{at}] = {:#018x}", now.weights[at]));
        accumulators.chain(weights)
    }
}

impl Observer for Tracer<'_> {
    fn before(&mut self, tile: &Tile, turn: &Turn, group: &[Instruction]) -> ControlFlow<()> {
        let TraceFilter { contexts, from, to } = self.filter;
        let reached =
            |mark: &Option<TraceBound>| mark.as_ref().is_some_and(|it| it.is_at(turn, group.len()));
        let inside = &mut self.inside[turn.context.index()];
        *inside = reached(from) || (*inside && !reached(to));
        let shown = *inside
            && (contexts.is_empty() || contexts.contains(&turn.context))
            && !matches!(from, Some(TraceBound::Cycle(cycle)) if turn.cycle < *cycle);
        let puts = group.iter().filter_map(|&it| control_register(tile, turn.context, it));
        self.earlier = shown.then(|| (ImplicitState::of(tile, turn.context), puts.collect()));
        ControlFlow::Continue(())
    }

    fn after(&mut self, tile: &Tile, retired: &Retired) -> ControlFlow<()> {
        let Some((earlier, mut writes)) = self.earlier.take() else {
            return ControlFlow::Continue(());
        };
        let Retired { turn, instructions, accesses, .. } = retired;
        for &instruction in instructions {
            let registers = instruction.writes().iter().filter(|it| it.is_writable());
            writes.extend(
                registers.map(|it| register(instruction, it, tile.register(turn.context, it))),
            );
        }
        let stores = accesses.iter().filter(|access| access.direction == Direction::Store);
        writes.extend(stores.map(|store| self.store(tile, store.address, store.bytes)));
        writes.extend(earlier.changes(&ImplicitState::of(tile, turn.context)));
        let place = self.place(turn.pc);
        (self.show)(TracedGroup { turn: *turn, place, text: text(instructions), writes })
    }
}

impl Tracer<'_> {
    fn place(&self, pc: u32) -> String {
        let Some(site) = self.loaded.linked().site_at(pc) else { return format!("{pc:#x}") };
        let file = Path::new(site.span.file().name()).file_name().unwrap_or_default();
        format!("{}:{}", file.to_string_lossy(), site.span.line())
    }

    fn store(&self, tile: &Tile, address: u32, length: u32) -> String {
        let bytes = tile.read(address, length as usize).unwrap_or_default();
        let digits: String = bytes.iter().rev().map(|byte| format!("{byte:02x}")).collect();
        match self.loaded.map.buffers.iter().find(|buffer| buffer.range.contains(&address)) {
            Some(it) => format!("[{}+{}] = 0x{digits}", it.name, address - it.range.start),
            None => format!("[{address:#x}] = 0x{digits}"),
        }
    }
}

/// An instruction, or a bundle in braces.
pub(crate) fn text(group: &[Instruction]) -> String {
    match group {
        [main, aux] => format!("{{ {main} ; {aux} }}"),
        _ => group.iter().map(ToString::to_string).collect(),
    }
}

fn register(instruction: Instruction, register: Register, bits: u32) -> String {
    let show = |dtype: DType, bits: u32| dtype.show(bits.into());
    match (register, instruction.operation().attributes().gives.map(|lanes| lanes.of)) {
        (Register::M(_), _) if (bits as i32).unsigned_abs() <= 0xffff => {
            format!("{register} = {}", bits as i32)
        }
        (Register::M(_), _) => format!("{register} = {bits:#x}"),
        (_, Some(LaneType::F16)) => {
            format!(
                "{register} = {bits:#010x} ({}, {})",
                show(DType::F16, bits & 0xffff),
                show(DType::F16, bits >> 16)
            )
        }
        (_, Some(LaneType::F32)) => {
            format!("{register} = {bits:#010x} ({})", show(DType::F32, bits))
        }
        _ => format!("{register} = {bits:#010x}"),
    }
}

/// The value put, rather than the one read back: some CSRs are commands, and read as zero.
fn control_register(tile: &Tile, context: Context, instruction: Instruction) -> Option<String> {
    let index = instruction.csr().filter(|_| !instruction.operation().writes().is_empty())?;
    let name = Csr::by_index(tile.arch(), context.mode(), index)?.name;
    Some(format!("${name} = {:#x}", tile.register(context, instruction.reads().iter().next()?)))
}
