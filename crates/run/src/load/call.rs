//! The state at the entry of a call, by the calling conventions of Poplar's vertices.

use std::ops::Range;

use ipusim_isa::{
    Mode, Register, Registers,
    csr::{self, Csr},
    memory,
};
use ipusim_program::{Program, Refusal, SectionKind};
use ipusim_tile::{Context, Tile};

use super::{Loaded, map::MemoryMap};
use crate::{EntryContext, Error, Expectation, Step, Word, case::document::as_warning};

/// The last word that a branch may go to. The supervisor's run ends when it gets there.
const LAST_CODE_WORD: u32 = memory::REGION1 - 4;

/// A step whose names have all become addresses.
#[derive(Clone, Debug)]
pub struct Call {
    /// The symbol that it starts at.
    pub name: String,
    /// The address of the first instruction.
    pub entry: u32,
    /// Who starts there.
    pub context: EntryContext,
    /// What the entry returns to.
    pub return_address: u32,
    /// The vertex state, which may be empty.
    pub vertex: Range<u32>,
    /// What a step expects, and where. The case's own expectations are apart.
    pub expect: Vec<(Expectation, Range<u32>)>,
    pub max_cycles: Option<u64>,
    registers: Vec<(Register, u32)>,
    /// The registers that are given as a buffer or symbol, with its address.
    pub(crate) pointers: Vec<(Register, u32)>,
    pub(crate) csr: Vec<(u16, u32)>,
}

/// A worker finds an exit here, so that a function can be run by itself. It lies in the bytes after
/// the code, which no data shares.
pub(super) fn worker_return_address(program: &Program) -> u32 {
    let code = program.segments().iter().filter(|segment| segment.kind() == SectionKind::Code);
    let end = code.map(|segment| segment.range().end).max();
    end.map_or(LAST_CODE_WORD, |end| (end.next_multiple_of(4) + 32).min(LAST_CODE_WORD))
}

impl Call {
    /// The contexts that start at the entry.
    pub fn contexts(&self) -> &'static [Context] {
        match self.context {
            EntryContext::Supervisor => &[Context::SUPERVISOR],
            EntryContext::Worker => &Context::WORKERS[..1],
            EntryContext::AllWorkers => &Context::WORKERS,
        }
    }

    /// The registers that hold something at entry, in each context that starts there.
    pub fn given_registers(&self) -> Registers {
        let own = self.registers.iter().map(|&(register, _)| register);
        own.chain([Register::LINK, Register::STACK])
            .fold(Registers::NONE, |all, it| all | it.into())
    }

    /// Sets the CSRs and registers of an idle tile, and starts the entry's contexts.
    pub(crate) fn enter(&self, map: &MemoryMap, tile: &mut Tile) {
        for (index, worker) in (csr::WORKER0_BASE..).zip(&map.workers) {
            tile.set_csr(Context::SUPERVISOR, index, worker.scratch.start);
        }
        for &(index, value) in &self.csr {
            tile.set_csr(Context::SUPERVISOR, index, value);
        }
        for &context in self.contexts() {
            tile.set_register(context, Register::LINK, self.return_address);
            tile.set_register(context, Register::STACK, map.stack(context).end);
            for &(register, value) in &self.registers {
                tile.set_register(context, register, value);
            }
            match context.mode() {
                Mode::Worker => tile.launch(context, self.entry, self.vertex.start),
                Mode::Supervisor => tile.call(self.entry, self.return_address),
            }
        }
    }
}

impl Loaded {
    /// Resolves a step whose vertex state is at `vertex`. `prefix` starts its keys in the case.
    pub(crate) fn prepare(
        &mut self,
        step: &Step,
        vertex: Range<u32>,
        prefix: &str,
    ) -> Result<Call, Error> {
        let entry = self.find_entry(step)?;
        let context = step.context.unwrap_or(match entry.mode {
            Mode::Supervisor => EntryContext::Supervisor,
            Mode::Worker => EntryContext::Worker,
        });
        let is_supervisor = context == EntryContext::Supervisor;
        let csr = self.settings(&format!("{prefix}csr"), &step.csr, |name| self.csr(name))?;
        let table = format!("{prefix}registers");
        let mut registers =
            self.settings(&table, &step.registers, |it| register(it, is_supervisor))?;
        let pointer =
            |(&(register, bits), (_, word)): (&(Register, u32), &(String, Word))| match word {
                Word::Address(_, offset) => {
                    Some((register, bits.wrapping_add_signed(offset.wrapping_neg())))
                }
                Word::Bits(_) => None,
            };
        let pointers = registers.iter().zip(&step.registers).filter_map(pointer).collect();
        if is_supervisor && !step.vertex.is_empty() {
            if let Some(at) = registers.iter().position(|it| it.0 == Register::M(0)) {
                let refusal = Refusal::new("`m0` replaces the address of the vertex state")
                    .help("the supervisor gets that address in `$m0`; leave out `m0` or `vertex`");
                let key = format!("{table}.{}", step.registers[at].0);
                self.warnings.push(as_warning(self.case.locate(&key, refusal)));
            }
            registers.insert(0, (Register::M(0), vertex.start));
        }
        if let Some(refusal) = wrong_state_size(self.linked(), step, vertex.len() as u32) {
            self.warnings.push(as_warning(self.case.locate(&format!("{prefix}vertex"), refusal)));
        }
        let placed = |it: &Expectation| Ok((it.clone(), self.expected_range(it, prefix)?));
        Ok(Call {
            name: step.entry.clone(),
            entry: entry.address,
            context,
            return_address: if is_supervisor {
                LAST_CODE_WORD
            } else {
                worker_return_address(self.linked())
            },
            vertex,
            expect: step.expect.iter().map(placed).collect::<Result<_, Error>>()?,
            max_cycles: step.max_cycles,
            registers,
            pointers,
            csr,
        })
    }

    fn find_entry(&self, step: &Step) -> Result<ipusim_program::Entry, Error> {
        let build = self.program.build_of(step).ok_or_else(|| {
            Error::new("this call has sources or defines that none of the case's steps has")
        })?;
        self.linked().entry_in(build, &step.entry).map_err(|mut errors| {
            let is_default = self.case.entry.is_none() && step.entry == "main";
            if is_default && self.linked().symbol("main").is_none() {
                let help = "name another with `--entry`, or with `entry` in a case";
                errors.0.iter_mut().for_each(|error| error.help.push(help.into()));
            }
            Error::from(errors)
        })
    }

    /// Resolves the names and the values of `[registers]` or `[csr]`.
    fn settings<T>(
        &self,
        table: &str,
        words: &[(String, Word)],
        lookup: impl Fn(&str) -> Result<T, Refusal>,
    ) -> Result<Vec<(T, u32)>, Error> {
        let resolve = |(name, word): &(String, Word)| {
            let setting =
                lookup(name.trim_start_matches('$')).and_then(|it| Ok((it, self.value(word)?)));
            setting.map_err(|refusal| self.case.refuse(&format!("{table}.{name}"), refusal))
        };
        words.iter().map(resolve).collect()
    }

    fn value(&self, word: &Word) -> Result<u32, Refusal> {
        match word {
            Word::Bits(bits) => Ok(*bits),
            Word::Address(name, offset) => Ok(self.find(name)?.start.wrapping_add_signed(*offset)),
        }
    }

    fn csr(&self, name: &str) -> Result<u16, Refusal> {
        let (arch, upper) = (self.linked().arch(), name.to_ascii_uppercase());
        if let Some(csr) = Csr::by_name(arch, Mode::Supervisor, &upper) {
            let settable = csr.write_mask() != 0 || csr.index == csr::TILE_ID;
            return settable
                .then_some(csr.index)
                .ok_or_else(|| Refusal::new(format!("`{name}` is read-only")));
        }
        let known = Csr::all_in(arch, Mode::Supervisor).map(|csr| csr.name);
        let refusal = Refusal::unknown("supervisor CSR", name, known);
        Err(match csr::ALL.iter().find(|csr| csr.name == upper) {
            Some(csr) if csr.since > arch => {
                refusal.help(format!("it needs `arch = \"{}\"`", csr.since))
            }
            _ => refusal,
        })
    }
}

/// Only a `.gp` file says how large a vertex's state is.
fn wrong_state_size(program: &Program, step: &Step, given: u32) -> Option<Refusal> {
    let class =
        program.vertices().iter().find(|it| it.entry == step.entry && !it.fields.is_empty())?;
    let ipusim_program::Vertex { name, size, fields, .. } = class;
    let fields: Vec<String> =
        fields.iter().map(|it| format!("`{}` at {}", it.name, it.offset)).collect();
    (size.div_ceil(4) != given / 4).then(|| {
        Refusal::new(format!(
            "the vertex state takes {given} bytes, but that of `{name}` takes {size}"
        ))
        .help(format!("its fields are {}; `ipusim init` drafts them", fields.join(", ")))
    })
}

fn register(name: &str, supervisor: bool) -> Result<Register, Refusal> {
    match Register::from_name(&name.to_ascii_lowercase()) {
        Some(register @ Register::A(_)) if supervisor => Err(Refusal::new(format!(
            "the entry runs in the supervisor, which has no `{register}`"
        ))),
        Some(Register::LINK) if supervisor => {
            Err(Refusal::new("`$m10` holds the return address, which is set for you"))
        }
        Some(register) if register.is_writable() => Ok(register),
        Some(register) => Err(Refusal::new(format!("`{register}` cannot be set"))
            .help("the registers that can are m0 to m11 and a0 to a7")),
        None => Err(Refusal::new(format!("unknown register `{name}`"))
            .help("the registers are m0 to m11 and a0 to a7")),
    }
}
