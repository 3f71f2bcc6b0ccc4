//! Runs a grid: one block after another, and in a block each thread until it has to wait.

use super::{
    Module,
    instruction::{Collective, Instruction, Kernel, Operation, ScalarOperand},
    memory::{Memory, PARAMETER_SLOT},
    symbols::SPECIAL,
    warp::LANES,
};
use crate::{
    call::{Argument, Call, CallFault, POISON, little_endian},
    cuda::Launcher,
};

#[derive(Clone, Copy)]
enum ThreadState<'a> {
    Ready,
    AtBarrier(u32),
    /// With the mask of the lanes that it waits for.
    InWarp(&'a Collective, u32),
    Exited,
}

struct Thread<'a> {
    registers: Vec<u64>,
    local: Vec<u8>,
    /// The next instruction.
    pc: usize,
    state: ThreadState<'a>,
}

struct Block<'a> {
    kernel: &'a Kernel,
    index: [u32; 2],
    threads: Vec<Thread<'a>>,
}

impl Launcher for Module {
    fn launch(&self, name: &str, call: &Call) -> Result<Vec<u8>, CallFault> {
        let kernel = self.kernels.iter().find(|it| it.name == name).ok_or(CallFault::Absent)?;
        let mut memory =
            Memory { parameters: Vec::new(), shared: Vec::new(), global: vec![self.data.clone()] };
        for argument in &call.arguments {
            let slot: [u8; PARAMETER_SLOT] = u64::to_le_bytes(match argument {
                Argument::Buffer(bytes) => memory.add_buffer(bytes.clone()),
                Argument::U32(word) => (*word).into(),
                Argument::F32(value) => value.to_bits().into(),
            });
            memory.parameters.extend(slot);
        }
        for y in 0..call.grid[1] {
            for x in 0..call.grid[0] {
                memory.shared = vec![POISON; kernel.shared_bytes];
                Block::new(kernel, [x, y], call.grid).run(&mut memory, call.budget())?;
            }
        }
        Ok(memory.global.into_iter().nth(1).unwrap_or_default())
    }
}

impl<'a> Block<'a> {
    fn new(kernel: &'a Kernel, index: [u32; 2], grid: [u32; 2]) -> Self {
        let thread = |id: u32| {
            let ([x, y], [width, height], lanes) = (index, grid, LANES as u32);
            let special: [u32; SPECIAL.len()] =
                [id, 0, 0, Call::THREADS, 1, 1, x, y, 0, width, height, 1, id % lanes, id / lanes];
            let mut registers = vec![0; kernel.registers];
            registers[..special.len()].copy_from_slice(&special.map(u64::from));
            Thread {
                registers,
                local: vec![POISON; kernel.local_bytes],
                pc: 0,
                state: ThreadState::Ready,
            }
        };
        Self { kernel, index, threads: (0..Call::THREADS).map(thread).collect() }
    }

    fn run(&mut self, memory: &mut Memory, budget: u64) -> Result<(), CallFault> {
        let mut left = budget;
        loop {
            for id in 0..self.threads.len() {
                let ran = self.threads[id].run(self.kernel, memory, &mut left);
                ran.map_err(|reason| self.fault(id, &reason))?;
            }
            let mut released = false;
            for warp in self.threads.chunks_mut(LANES) {
                released |= release_warp(warp);
            }
            if released {
                continue;
            }
            // Threads that have exited hold no barrier up.
            let live = |thread: &Thread| !matches!(thread.state, ThreadState::Exited);
            let Some(first) = self.threads.iter().position(live) else { return Ok(()) };
            if !self.release_barrier(self.threads[first].state) {
                return Err(
                    self.fault(first, "deadlock: the threads that it waits for wait elsewhere")
                );
            }
        }
    }

    fn release_barrier(&mut self, first: ThreadState) -> bool {
        let ThreadState::AtBarrier(barrier) = first else { return false };
        for thread in &mut self.threads {
            match thread.state {
                ThreadState::AtBarrier(it) if it == barrier => thread.state = ThreadState::Ready,
                ThreadState::Exited => {}
                _ => return false,
            }
        }
        true
    }

    fn fault(&self, id: usize, reason: &str) -> CallFault {
        let (span, [x, y]) = (&self.kernel.code[self.threads[id].pc - 1].span, self.index);
        let (file, line, opcode) = (span.file().name(), span.line(), span.text());
        CallFault::Failed(format!(
            "{file}:{line}: `{opcode}` in thread {id} of block ({x}, {y}): {reason}"
        ))
    }
}

/// Completes each warp operation whose members have all arrived or exited.
fn release_warp(warp: &mut [Thread]) -> bool {
    let mut released = false;
    for lane in 0..LANES {
        let ThreadState::InWarp(&Collective { exchange, .. }, mask) = warp[lane].state else {
            continue;
        };
        let mut offers = [None; LANES];
        let mut complete = mask >> lane & 1 == 1;
        for member in (0..LANES).filter(|member| mask >> member & 1 == 1) {
            match warp[member].state {
                ThreadState::InWarp(it, its_mask)
                    if (it.exchange, its_mask) == (exchange, mask) =>
                {
                    offers[member] =
                        Some(it.sources.map(|source| warp[member].read(source) as u32));
                }
                ThreadState::Exited => {}
                _ => complete = false,
            }
        }
        for member in (0..LANES).filter(|&member| complete && offers[member].is_some()) {
            let thread = &mut warp[member];
            if let ThreadState::InWarp(&Collective { results: [result, flag], .. }, _) =
                thread.state
            {
                let (value, in_range) = exchange.result(member, &offers);
                (thread.registers[result], thread.registers[flag]) =
                    (value.into(), in_range.into());
                (thread.state, released) = (ThreadState::Ready, true);
            }
        }
    }
    released
}

impl<'a> Thread<'a> {
    fn read(&self, value: ScalarOperand) -> u64 {
        match value {
            ScalarOperand::Register(register) => self.registers[register],
            ScalarOperand::Constant(bits) => bits,
        }
    }

    fn run(
        &mut self,
        kernel: &'a Kernel,
        memory: &mut Memory,
        left: &mut u64,
    ) -> Result<(), String> {
        while let ThreadState::Ready = self.state {
            let Some(Instruction { guard, operation, .. }) = kernel.code.get(self.pc) else {
                self.state = ThreadState::Exited;
                break;
            };
            self.pc += 1;
            *left = left.checked_sub(1).ok_or("still running at the limit of instructions")?;
            if guard
                .is_none_or(|(predicate, wanted)| (self.registers[predicate] & 1 == 1) == wanted)
            {
                self.execute(operation, kernel, memory)?;
            }
        }
        Ok(())
    }

    fn execute(
        &mut self,
        operation: &'a Operation,
        kernel: &Kernel,
        memory: &mut Memory,
    ) -> Result<(), String> {
        match operation {
            Operation::Compute { result, sources: [a, b, c, d], function } => {
                let sources = [self.read(*a), self.read(*b), self.read(*c), self.read(*d)];
                self.registers[*result] = (function.apply)(sources);
            }
            Operation::Unpack { results, source, whole } => {
                let (bits, width) = (self.read(*source), *whole as usize / results.len());
                for (index, &result) in results.iter().enumerate() {
                    self.registers[result] = bits >> (index * width);
                }
            }
            Operation::Load(access, results) => {
                let base = self.read(access.address.base);
                let bytes = memory.reach(&mut self.local, access, base, results.len())?;
                for (&result, bytes) in results.iter().zip(bytes.chunks(access.element.bytes())) {
                    self.registers[result] = access.element.value(little_endian(bytes)) as u64;
                }
            }
            Operation::Store(access, values) => {
                let (base, size) = (self.read(access.address.base), access.element.bytes());
                let values: Vec<u64> = values.iter().map(|&value| self.read(value)).collect();
                let bytes = memory.reach(&mut self.local, access, base, values.len())?;
                for (value, bytes) in values.iter().zip(bytes.chunks_mut(size)) {
                    bytes.copy_from_slice(&value.to_le_bytes()[..size]);
                }
            }
            Operation::Branch(label) => self.pc = kernel.labels[*label],
            Operation::Barrier(number) => {
                self.state = ThreadState::AtBarrier(self.read(*number) as u32)
            }
            Operation::Warp(it) => {
                self.state = ThreadState::InWarp(it, self.read(it.members) as u32)
            }
            Operation::Exit => self.state = ThreadState::Exited,
        }
        Ok(())
    }
}
