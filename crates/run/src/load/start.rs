//! The state at entry: memory, registers and CSRs, by the calling conventions of Poplar's vertices.

use ipusim_isa::{
    Mode, Operation, Register, Registers,
    csr::{self, Csr},
    memory,
};
use ipusim_program::{Entry, Program, Refusal, SectionKind};
use ipusim_tile::{ACCUMULATORS, Context, WEIGHTS};

use super::{Loaded, noise::Noise, pack::Packed, place::GAPS, plan};
use crate::{Case, EntryContext, Error, Word};

/// The last word that a branch may go to.
const LAST_CODE_WORD: u32 = memory::REGION1 - 4;

pub(super) fn find_entry(program: &Program, case: &Case) -> Result<Entry, Error> {
    program.entry(case.entry.as_deref().unwrap_or("main")).map_err(|mut errors| {
        if case.entry.is_none() && program.symbol("main").is_none() {
            let help = "name another with `--entry`, or with `entry` in a case";
            errors.0.iter_mut().for_each(|error| error.help.push(help.into()));
        }
        Error::from(errors)
    })
}

pub(super) fn entry_context(case: &Case, entry: Entry) -> EntryContext {
    case.context.unwrap_or(match entry.mode {
        Mode::Supervisor => EntryContext::Supervisor,
        Mode::Worker => EntryContext::Worker,
    })
}

/// The supervisor's run ends when it gets there. A worker finds an exit there, so that a function
/// can be run by itself; that lies in the bytes after the code, which no data shares.
pub(super) fn return_address(program: &Program, context: EntryContext) -> u32 {
    let code = program.segments().iter().filter(|segment| segment.kind() == SectionKind::Code);
    match code.map(|segment| segment.range().end).max() {
        Some(end) if context != EntryContext::Supervisor => {
            (end.next_multiple_of(4) + 32).min(LAST_CODE_WORD)
        }
        _ => LAST_CODE_WORD,
    }
}

impl Loaded {
    pub(super) fn fill_memory(&mut self, vertex: &Packed) {
        if let Some(seed) = self.case.leftovers_seed {
            self.leave_leftovers(&mut Noise(seed));
        }
        let tile = &mut self.start;
        if self.context != EntryContext::Supervisor {
            let exit = Operation::Exitz.forms()[0].encode(&[Register::MZERO.index() as i64]);
            tile.write(self.return_address, &exit.word.to_le_bytes());
        }
        for segment in self.program.0.segments() {
            tile.write(segment.address(), segment.bytes());
        }
        for buffer in self.map.buffers.iter().filter(|buffer| buffer.initialised) {
            tile.write(buffer.range.start, buffer.data.bytes());
        }
        tile.write(vertex.parts[0].start, &vertex.bytes);
    }

    fn leave_leftovers(&mut self, noise: &mut Noise) {
        let tile = &mut self.start;
        for context in Context::ALL {
            for register in Registers::WRITABLE.iter() {
                tile.set_register(context, register, noise.leftover());
            }
        }
        for worker in Context::WORKERS {
            tile.set_csr(worker, csr::TAS, noise.leftover());
            (0..ACCUMULATORS)
                .for_each(|number| tile.set_accumulator(worker, number, noise.leftover()));
        }
        (0..WEIGHTS).for_each(|index| tile.set_weight(index, noise.next()));
        let mut fill = |start: u32, end: u32| {
            let (start, end) = (start.max(memory::BASE), end.min(memory::END));
            tile.write(start, &noise.leftovers((end - start) as usize));
        };
        fill(memory::BASE, memory::END);
        // Again, so that two programs of different sizes find the same bytes in and around a buffer.
        for (_, range) in self.map.regions() {
            fill(range.start - GAPS[2], range.end + GAPS[2]);
        }
    }

    /// Sets the CSRs and registers, and starts the entry's contexts.
    pub(super) fn enter(&mut self) -> Result<(), Error> {
        for (index, worker) in (csr::WORKER0_BASE..).zip(&self.map.workers) {
            self.start.set_csr(Context::SUPERVISOR, index, worker.scratch.start);
        }
        for (index, value) in self.settings("csr", &self.case.csr, Self::csr)? {
            self.start.set_csr(Context::SUPERVISOR, index, value);
        }
        let given = self.settings("registers", &self.case.registers, Self::register)?;
        for &context in self.entry_contexts() {
            for (register, value) in
                self.convention(context).into_iter().chain(given.iter().copied())
            {
                self.start.set_register(context, register, value);
                self.entry_registers = self.entry_registers | register.into();
            }
            match context.mode() {
                Mode::Worker => self.start.launch(context, self.entry, self.map.vertex.start),
                Mode::Supervisor => self.start.call(self.entry, self.return_address),
            }
        }
        Ok(())
    }

    /// The registers that are set without being asked for.
    fn convention(&self, context: Context) -> Vec<(Register, u32)> {
        let stack = match context.mode() {
            Mode::Worker => &self.map.workers[context.index()].stack,
            Mode::Supervisor => &self.map.supervisor_stack,
        };
        let mut registers =
            vec![(Register::LINK, self.return_address), (Register::STACK, stack.end)];
        if context == Context::SUPERVISOR && !self.case.vertex.is_empty() {
            registers.push((Register::M(0), self.map.vertex.start));
        }
        registers
    }

    /// Resolves the names and the values of `[registers]` or `[csr]`.
    fn settings<T>(
        &self,
        table: &str,
        words: &[(String, Word)],
        lookup: fn(&Self, &str) -> Result<T, Refusal>,
    ) -> Result<Vec<(T, u32)>, Error> {
        let resolve = |(name, word): &(String, Word)| {
            let setting = lookup(self, name.trim_start_matches('$'))
                .and_then(|it| Ok((it, self.value(word)?)));
            setting.map_err(|refusal| self.case.refuse(&format!("{table}.{name}"), refusal))
        };
        words.iter().map(resolve).collect()
    }

    fn value(&self, word: &Word) -> Result<u32, Refusal> {
        match word {
            Word::Bits(bits) => Ok(*bits),
            Word::Address(name, offset) => {
                let (range, _) = plan::find(self.linked(), &self.map.buffers, name)?;
                Ok(range.start.wrapping_add_signed(*offset))
            }
        }
    }

    fn register(&self, name: &str) -> Result<Register, Refusal> {
        let supervisor = self.context == EntryContext::Supervisor;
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
