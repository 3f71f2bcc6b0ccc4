//! The parts of a tile that fixtures name, one word at a time.

use std::fmt;

use ipusim_isa::{Arch, Mode, Register, Registers, csr, csr::Csr};
use ipusim_tile::{ACCUMULATORS, Context, Tile, WEIGHTS};

use crate::value::{Scope, integer};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Place {
    Register(Context, Register),
    Csr(Context, u16),
    Accumulator(Context, usize),
    /// Half of a weight register.
    Weight(usize),
    Memory(u32),
    Status(Context),
}

impl Place {
    /// Where word number `word` of a list goes, when the list is given to `name`.
    pub fn named(name: &str, word: usize, scope: Scope) -> Self {
        let context = scope.context;
        let numbered = |prefix| name.strip_prefix(prefix).map(|digits| integer(digits) as usize);
        if name == "status" {
            Self::Status(context)
        } else if let Some(first) = Register::from_name(name) {
            Self::Register(context, Register::from_index(first.index() + word))
        } else if let Some(first) = Csr::by_name(Arch::Ipu21, context.mode(), name) {
            Self::Csr(context, first.index + word as u16)
        } else if let Some(unit) = numbered("even") {
            Self::Accumulator(context, 2 * (unit + word))
        } else if let Some(unit) = numbered("odd") {
            Self::Accumulator(context, 2 * (unit + word) + 1)
        } else if let Some(first) = numbered("weight") {
            Self::Weight(2 * first + word)
        } else {
            Self::Memory(scope.word(name) + 4 * word as u32)
        }
    }

    /// All but memory that a test of `context` must account for.
    pub fn watched(context: Context, arch: Arch) -> Vec<Self> {
        let mut places: Vec<_> =
            Registers::WRITABLE.iter().map(|it| Self::Register(context, it)).collect();
        if context.mode() == Mode::Worker {
            let float = Csr::all_in(arch, Mode::Worker).filter(|it| it.index >= csr::UPPER);
            places.extend(float.map(|it| Self::Csr(context, it.index)));
            places.extend((0..ACCUMULATORS).map(|it| Self::Accumulator(context, it)));
        } else {
            places.extend((0..2 * WEIGHTS).map(Self::Weight));
        }
        places
    }

    pub fn get(self, tile: &Tile) -> u32 {
        match self {
            Self::Register(context, register) => tile.register(context, register),
            Self::Csr(context, index) => tile.csr(context, index).unwrap(),
            Self::Accumulator(worker, number) => tile.accumulators(worker)[number],
            Self::Weight(word) => (tile.weights()[word / 2] >> (32 * (word % 2))) as u32,
            Self::Memory(address) => {
                u32::from_le_bytes(tile.read(address, 4).unwrap().try_into().unwrap())
            }
            Self::Status(worker) => tile.exit_status(worker).expect("it has exited").into(),
        }
    }

    pub fn set(self, tile: &mut Tile, value: u32) {
        match self {
            Self::Register(context, register) => tile.set_register(context, register, value),
            Self::Csr(context, index) => tile.set_csr(context, index, value).unwrap(),
            Self::Accumulator(worker, number) => tile.set_accumulator(worker, number, value),
            Self::Weight(word) => {
                let change = u64::from(self.get(tile) ^ value) << (32 * (word % 2));
                tile.set_weight(word / 2, tile.weights()[word / 2] ^ change);
            }
            Self::Memory(address) => tile.write(address, &value.to_le_bytes()).unwrap(),
            Self::Status(_) => panic!("a status can only be expected"),
        }
    }
}

impl fmt::Display for Place {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Self::Register(context, register) => write!(f, "{register} of {context}"),
            Self::Csr(context, index) => {
                let csr = Csr::by_index(Arch::Ipu21, context.mode(), index).unwrap();
                write!(f, "${} of {context}", csr.name)
            }
            Self::Accumulator(worker, number) => write!(f, "accumulator {number} of {worker}"),
            Self::Weight(word) => write!(f, "word {} of weight {}", word % 2, word / 2),
            Self::Memory(address) => write!(f, "memory at {address:#x}"),
            Self::Status(worker) => write!(f, "the status of {worker}"),
        }
    }
}
