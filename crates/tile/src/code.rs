//! Issue groups, decoded when they are first fetched and forgotten when memory under them changes.

use std::sync::atomic::{AtomicU64, Ordering};

use arrayvec::ArrayVec;
use ipusim_isa::{
    Arch, BUNDLE_BIT, Caveats, Class, Instruction, Mode, Operation, Pipeline, Registers,
    csr::{self, Csr},
    memory::{self, BASE},
};

use crate::{
    Cause, Tile,
    dispatch::{HANDLERS, SoloHandler},
    memory::{Memory, load},
    operand::{self, Operands},
};

/// One instruction, ready for the exact engine.
#[derive(Clone, Copy)]
pub(crate) struct BoundOp {
    pub solo: SoloHandler,
    pub operands: Operands,
}

impl BoundOp {
    pub fn new(instruction: Instruction) -> Self {
        Self { solo: HANDLERS[instruction.form.index()].solo, operands: operand::pack(instruction) }
    }
}

/// An instruction or a bundle, with all that can be known about it before it runs.
pub(crate) struct Group {
    pub instructions: ArrayVec<Instruction, 2>,
    /// The first and the last of `instructions`.
    pub ops: [BoundOp; 2],
    /// Those that it waits for.
    pub reads: Registers,
    pub writes: Registers,
    /// Rounds, at worst.
    pub latency: u32,
    pub caveats: Caveats,
    /// Whether it is legal for the supervisor, for a worker, and for a worker inside a `rpt`.
    legal: [bool; 3],
}

/// Where a group is issued from, which decides what is legal.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum IssuedFrom {
    Supervisor,
    Worker,
    RepeatBody,
}

impl Group {
    fn decode(memory: &Memory, arch: Arch, pc: u32) -> Result<Self, Cause> {
        let first = instruction_at(memory, pc)?;
        let mut instructions = ArrayVec::from_iter([first]);
        if first.is_bundled() {
            let second = instruction_at(memory, pc + 4)?;
            let pipelines = (first.form.pipeline(), second.form.pipeline());
            if pipelines != (Pipeline::Main, Pipeline::Aux) || !second.is_bundled() {
                return Err(Cause::MalformedBundle);
            }
            instructions.push(second);
        }
        let mut group = Self {
            ops: [BoundOp::new(first); 2],
            instructions: instructions.clone(),
            reads: Registers::NONE,
            writes: Registers::NONE,
            latency: 1,
            caveats: Caveats::empty(),
            legal: [false; 3],
        };
        if let [_, aux] = instructions[..] {
            group.ops[1] = BoundOp::new(aux);
        }
        for instruction in instructions {
            group.include(instruction, arch)?;
        }
        let places = [IssuedFrom::Supervisor, IssuedFrom::Worker, IssuedFrom::RepeatBody];
        group.legal = places.map(|place| group.objection(arch, place).is_none());
        Ok(group)
    }

    fn include(&mut self, instruction: Instruction, arch: Arch) -> Result<(), Cause> {
        let operation = instruction.operation();
        if instruction.form.since > arch {
            return Err(Cause::WrongArch { operation, arch });
        }
        let (reads, writes) = (instruction.reads(), instruction.writes() & Registers::WRITABLE);
        if let Some(register) = (self.writes & writes).iter().next() {
            return Err(Cause::BundleWritesTwice(register));
        }
        let mut written = Registers::NONE;
        for operand in instruction.form.operands.iter().filter(|operand| operand.role.writes()) {
            let registers = operand.registers(instruction.word) & writes;
            if let Some(register) = (written & registers).iter().next() {
                return Err(Cause::WritesTwice(register));
            }
            written = written | registers;
        }
        let attributes = operation.attributes();
        if operation != Operation::Put || !instruction.csr().is_some_and(csr::is_exchange_base) {
            self.reads = self.reads | reads;
        }
        self.writes = self.writes | writes;
        self.latency = self.latency.max(attributes.latency);
        self.caveats |= attributes.caveats;
        if !(reads & Registers::UNPOPULATED).is_empty() && !is_zero_quad(instruction) {
            self.caveats |= Caveats::UNPOPULATED_REGISTER;
        }
        if arch == Arch::Ipu21 {
            self.caveats |= attributes.occasional_caveats & Caveats::SIHO_ON_IPU21;
        }
        Ok(())
    }

    #[inline]
    pub fn bytes(&self) -> u32 {
        4 * self.instructions.len() as u32
    }

    #[inline]
    pub fn is_legal(&self, place: IssuedFrom) -> bool {
        self.legal[place as usize]
    }

    /// Why the group may not issue from `place`, and which half is to blame.
    pub fn objection(&self, arch: Arch, place: IssuedFrom) -> Option<(Cause, usize)> {
        let mode = if place == IssuedFrom::Supervisor { Mode::Supervisor } else { Mode::Worker };
        let in_body = place == IssuedFrom::RepeatBody;
        let each_half = self.instructions.iter().enumerate().find_map(|(half, &instruction)| {
            let operation = instruction.operation();
            let cause = match instruction.csr() {
                _ if !instruction.form.runs_in(mode) => Cause::WrongContext { operation, mode },
                _ if in_body && operation.class() != Class::Plain => {
                    Cause::ControlInRepeat(operation)
                }
                Some(index) if Csr::by_index(arch, mode, index).is_none() => {
                    Cause::UnknownCsr { index, mode }
                }
                _ => return None,
            };
            Some((cause, half))
        });
        each_half.or((in_body && self.instructions.len() == 1).then_some((Cause::SoloInRepeat, 0)))
    }
}

fn instruction_at(memory: &Memory, address: u32) -> Result<Instruction, Cause> {
    if !is_code_address(address) {
        return Err(Cause::InvalidPc(address));
    }
    let word = load(&memory.bytes, (address - BASE) as usize, 4) as u32;
    // Bit 31 on a form that cannot co-issue spoils a word that would otherwise decode.
    Instruction::decode(word).ok_or_else(|| match Instruction::decode(word & !BUNDLE_BIT) {
        Some(_) => Cause::MalformedBundle,
        None => Cause::Undecodable(word),
    })
}

#[inline(always)]
pub(crate) fn is_code_address(address: u32) -> bool {
    memory::is_executable(address) && address.is_multiple_of(4)
}

/// `$a12:15` is defined to read as zeros, although `$a12` and `$a13` alone are not.
fn is_zero_quad(instruction: Instruction) -> bool {
    let mut operands = instruction.form.operands.iter();
    operands.any(|it| it.kind.register_count() == 4 && it.extract(instruction.word) >= 12)
}

/// Names one lifetime of one tile's decoded code, among all tiles.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct Generation(u64);

impl Default for Generation {
    fn default() -> Self {
        static NEXT: AtomicU64 = AtomicU64::new(0);
        Self(NEXT.fetch_add(1, Ordering::Relaxed))
    }
}

#[derive(Default)]
pub(crate) struct Code {
    /// For each word from the base of memory up, one more than its group's place in `groups`.
    entries: Vec<u16>,
    groups: Vec<Group>,
    /// Changes whenever decoded groups are forgotten.
    pub generation: Generation,
}

impl Code {
    /// One past the highest byte that has been decoded.
    pub fn end(&self) -> u32 {
        BASE + 4 * self.entries.len() as u32
    }

    /// To be called for every write to memory.
    #[inline(always)]
    pub fn overwrite(&mut self, address: u32, bytes: u32) {
        if address < self.end() {
            self.overwrite_among_code(address, bytes);
        }
    }

    #[cold]
    fn overwrite_among_code(&mut self, address: u32, bytes: u32) {
        // The word before may be the first half of a bundle.
        let first = ((address - BASE) / 4).saturating_sub(1) as usize;
        let end = (address - BASE + bytes).div_ceil(4) as usize;
        if self.entries.iter().take(end).skip(first).any(|&entry| entry != 0) {
            self.forget();
        }
    }

    pub fn forget(&mut self) {
        self.entries.clear();
        self.groups.clear();
        self.generation = Generation::default();
    }

    fn insert(&mut self, word: usize, group: Group) -> u16 {
        self.entries.resize(self.entries.len().max(word + group.instructions.len()), 0);
        self.groups.push(group);
        self.entries[word] = self.groups.len() as u16;
        self.entries[word]
    }
}

/// A misaligned or low address turns into an index that is far too large.
#[inline(always)]
fn word_of(pc: u32) -> usize {
    pc.wrapping_sub(BASE).rotate_right(2) as usize
}

impl Tile {
    /// Frees the decoded code if there is much of it. On a chip it would outweigh the memory.
    pub fn shed_code(&mut self) {
        if self.code.groups.len() > 512 {
            self.code = Code::default();
        }
    }

    #[inline(always)]
    pub(crate) fn fetch(&mut self, pc: u32) -> Result<&Group, Cause> {
        let word = word_of(pc);
        let entry = match self.code.entries.get(word) {
            Some(&entry) if entry != 0 => entry,
            _ => self.decode(word, pc)?,
        };
        Ok(&self.code.groups[usize::from(entry) - 1])
    }

    #[cold]
    #[inline(never)]
    fn decode(&mut self, word: usize, pc: u32) -> Result<u16, Cause> {
        Ok(self.code.insert(word, Group::decode(&self.memory, self.arch, pc)?))
    }

    /// The one or two instructions that a context at `pc` would issue.
    pub fn group_at(&self, pc: u32) -> Result<ArrayVec<Instruction, 2>, Cause> {
        match self.code.entries.get(word_of(pc)).and_then(|entry| entry.checked_sub(1)) {
            Some(place) => Ok(self.code.groups[usize::from(place)].instructions.clone()),
            None => Group::decode(&self.memory, self.arch, pc).map(|group| group.instructions),
        }
    }

    /// Whether a worker's branch to `target` costs extra.
    #[inline]
    pub(crate) fn is_misaligned_bundle(&mut self, target: u32) -> bool {
        target % 8 == 4 && self.fetch(target).is_ok_and(|group| group.instructions.len() == 2)
    }
}
