//! Explains why a tile stopped before its end.

use ipusim_check::FindingKind;
use ipusim_isa::{Instruction, LaneType, Register, memory};
use ipusim_program::Diagnostic;
use ipusim_tile::{AddressProblem, Cause, Context, ContextState, Fault, Stop, Tile};

use super::finding::{Finding, Mention, finding};
use crate::{Call, DType, EntryContext, RunState, load::Loaded};

impl Loaded {
    /// The finding for an exception or a cycle limit.
    pub(super) fn explain_stop(
        &self,
        state: &RunState,
        stop: &Stop,
        budget: Option<u64>,
    ) -> Option<Finding> {
        match stop {
            Stop::Fault(fault) => self
                .explain_ending(&state.tile, fault)
                .or_else(|| Some(self.explain_fault(&state.tile, state.call()?, fault))),
            Stop::CycleLimit => Some(self.explain_limit(state, state.call()?, budget)),
            Stop::Finished | Stop::Observer => None,
        }
    }

    /// The finding for a call, or for the whole case, that finished in more cycles than its budget.
    pub(super) fn over_budget(
        &self,
        call: &Call,
        whose: &str,
        cycles: u64,
        budget: u64,
    ) -> Finding {
        let message = format!("{whose} took {cycles} cycles, the budget is {budget}");
        let diagnostic =
            Diagnostic::error(message).note(format!("that is {} too many", cycles - budget));
        let at =
            Mention { context: call.contexts()[0], pc: call.entry, label: "it starts here".into() };
        finding(self.linked(), FindingKind::CycleBudget, diagnostic, &at, &[])
    }

    /// An address as `buffer `out` + 16` or `table + 4`, if it is in or just past something.
    pub fn describe_address(&self, address: u32) -> Option<String> {
        let owner =
            self.map.regions().find(|(_, range)| (range.start..=range.end).contains(&address));
        let (name, start) =
            owner.map(|(owner, range)| (owner.to_string(), range.start)).or_else(|| {
                let symbol = self.linked().symbol_before(address)?;
                Some((format!("`{}`", symbol.title()), symbol.address))
            })?;
        Some(if address == start { name } else { format!("{name} + {}", address - start) })
    }

    fn explain_fault(&self, tile: &Tile, call: &Call, fault: &Fault) -> Finding {
        let Fault { context, cause, instruction, .. } = *fault;
        let mut diagnostic = Diagnostic::error(cause.to_string());
        if let Some(instruction) = instruction {
            let operands = fault
                .operands
                .iter()
                .filter(|(register, _)| !matches!(register, Register::M(15) | Register::A(14..)));
            let lines: String = operands
                .map(|&(register, value)| {
                    format!("\n  {register} = {}", self.operand(instruction, register, value))
                })
                .collect();
            let with = if lines.is_empty() { "" } else { " with" };
            diagnostic = diagnostic.note(format!("executing `{instruction}`{with}{lines}"));
        }
        let addresses = match cause {
            Cause::Address { address, .. } | Cause::FetchConflict { address } => vec![address],
            Cause::Conflict { first, second } => vec![first, second],
            _ => Vec::new(),
        };
        for address in addresses {
            diagnostic
                .notes
                .extend(self.describe_address(address).map(|it| format!("{address:#x} is {it}")));
        }
        diagnostic.notes.extend(self.stack_overflow(tile, context));
        diagnostic.help.extend(self.advice(call, fault).map(String::from));
        let what = cause.exception().map_or("stops".into(), |name| format!("raises {name}"));
        let at = Mention {
            context,
            pc: fault.address,
            label: format!("{context} {what} at cycle {}", tile.cycle()),
        };
        let related = match cause {
            Cause::WorkerActive(worker) | Cause::WorkerBaseInUse(worker) => {
                vec![Mention {
                    context: worker,
                    pc: tile.pc(worker),
                    label: format!("{worker} is here"),
                }]
            }
            _ => Vec::new(),
        };
        finding(self.linked(), cause.into(), diagnostic, &at, &related)
    }

    /// A stack that has run over faults somewhere else, for a reason that says little.
    fn stack_overflow(&self, tile: &Tile, context: Context) -> Option<String> {
        let stack = &self.map.supervisor_stack;
        let pointer = tile.register(context, Register::STACK);
        let overflowed =
            context == Context::SUPERVISOR && (memory::BASE..stack.start).contains(&pointer);
        overflowed.then(|| {
            format!("`$sp` is {} bytes below the supervisor's stack", stack.start - pointer)
        })
    }

    fn operand(&self, instruction: Instruction, register: Register, value: u32) -> String {
        let lane = instruction.lanes_read_from(register).map(|lanes| lanes.of);
        let show = |dtype: DType, bits: u32| dtype.show(bits.into());
        let meaning = match (register, lane) {
            (Register::M(_), _) => {
                self.describe_address(value).unwrap_or_else(|| (value as i32).to_string())
            }
            (_, Some(LaneType::F32)) => format!("f32 {}", show(DType::F32, value)),
            (_, Some(LaneType::F16)) => {
                format!(
                    "f16 {}, {}",
                    show(DType::F16, value & 0xffff),
                    show(DType::F16, value >> 16)
                )
            }
            _ => return format!("{value:#010x}"),
        };
        format!("{value:#010x} ({meaning})")
    }

    fn advice(&self, call: &Call, fault: &Fault) -> Option<&'static str> {
        let in_buffer = |address| self.map.buffers.iter().any(|it| it.range.contains(&address));
        if self.linked().segment_at(fault.pc).is_none() {
            return Some("workers end with `exitz $mzero`, and the supervisor with `br $lr`");
        }
        Some(match fault.cause {
            Cause::Address { problem: AddressProblem::NotInterleaved, address, .. }
                if in_buffer(address) =>
            {
                "give the buffer `interleaved = true`"
            }
            Cause::Address { problem: AddressProblem::OutOfRange, address: ..0x1000, .. }
                if call.context != EntryContext::Supervisor
                    && !call.vertex.is_empty()
                    && fault.operands.iter().any(|&(register, _)| register == Register::M(0))
                    && !call.given_registers().contains(Register::M(0)) =>
            {
                "a worker finds its state at `$mvertex_base`, not in `$m0`; if this is a supervisor vertex, put `.supervisor` before it, or give the case `context = \"supervisor\"`"
            }
            Cause::Address { problem: AddressProblem::OutOfRange, address: ..0x1000, .. } => {
                "an address this small suggests a pointer that was never set"
            }
            Cause::WrongContext { .. } if fault.context == call.contexts()[0] => {
                "the entry runs in the supervisor if it is assembled under `.supervisor`; `context` in a case overrides that"
            }
            Cause::Trap(_) if self.linked().function_at(fault.pc).is_some() => {
                "in compiled code this may be a failed `assert`"
            }
            Cause::NeedsOtherTiles(_) if self.is_chip() => {
                "some other tile never reaches this barrier"
            }
            Cause::NeedsOtherTiles(_) => {
                "list the tiles that exchange data in the case's `[[tiles]]`"
            }
            Cause::WorkerActive(_) => {
                "wait for the workers first, with `sync TEXCH_SYNCZONE_LOCAL`"
            }
            _ => return None,
        })
    }

    fn explain_limit(&self, state: &RunState, call: &Call, budget: Option<u64>) -> Finding {
        let cycles = state.cycles();
        let own = state.counts_by_call().last().map_or(0, |(_, counts)| counts.cycles());
        let spent = budget.filter(|&it| cycles >= it).or(call.max_cycles.filter(|&it| own >= it));
        let message = format!("still running after {cycles} cycles");
        let (kind, message) = match spent {
            Some(budget) => {
                (FindingKind::CycleBudget, format!("{message}, the budget is {budget}"))
            }
            None => (FindingKind::RunawayLoop, message),
        };
        let diagnostic =
            Diagnostic::error(message).help("if it needs longer, give a larger `--max-cycles`");
        let mut places = whereabouts(&state.tile);
        if places.is_empty() {
            let (context, label) = (call.contexts()[0], "this has just finished".into());
            places.push(Mention { context, pc: call.entry, label });
        }
        finding(self.linked(), kind, diagnostic, &places[0], &places[1..])
    }
}

/// Where each active context is, workers first. Those at one address share the first one's label.
fn whereabouts(tile: &Tile) -> Vec<Mention> {
    let running =
        || Context::WORKERS.into_iter().filter(|&it| tile.state(it) == ContextState::Running);
    let worker = |context: Context| {
        let pc = tile.pc(context);
        let here: Vec<Context> = running().filter(|&other| tile.pc(other) == pc).collect();
        let numbers: Vec<String> = here.iter().map(|it| it.index().to_string()).collect();
        let label = match here[..] {
            [_] => format!("{context} is here"),
            [first, ..] if first == context => format!("workers {} are here", numbers.join(", ")),
            _ => String::new(),
        };
        Mention { context, pc, label }
    };
    let context = Context::SUPERVISOR;
    let supervisor = match tile.state(context) {
        ContextState::Idle => None,
        ContextState::Running => Some((tile.pc(context), "the supervisor is here")),
        ContextState::Syncing => Some((tile.pc(context) - 4, "the supervisor waits here")),
    };
    let supervisor = supervisor.map(|(pc, label)| Mention { context, pc, label: label.into() });
    running().map(worker).chain(supervisor).collect()
}
