//! What a register's bits stand for, judged by the instruction that last wrote them.

use std::ops::Range;

use ipusim_isa::{
    Family, Instruction, LaneType, Mode, Register,
    csr::Csr,
    memory::{self, ADDRESS_MASK},
    pace,
};
use ipusim_run::{Array, DType, Loaded, Owner};
use ipusim_tile::{Context, Direction, Retired, Tile};

use crate::{
    Evaluated, PrintFormat, Session, TypedPlace,
    place::{Bank, lanes},
    view::brief,
};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Reading {
    /// A number, a pointer or bits.
    #[default]
    Plain,
    /// Half of three packed addresses.
    Packed,
    Lanes(DType),
    /// Whatever the buffer at this address holds.
    LoadedFrom(u32),
}

/// By [`Register::index`].
pub(crate) type Readings = [Reading; 32];

/// One context's registers at one moment.
#[derive(Clone, Copy, Default)]
pub(crate) struct RegisterFile {
    pub bits: [u32; 32],
    pub readings: Readings,
}

/// Takes note of what a group wrote.
pub(crate) fn follow(readings: &mut Readings, tile: &Tile, retired: &Retired) {
    // The aux half first, because it has read what the main half may have loaded over.
    for &instruction in retired.instructions.iter().rev() {
        let operation = instruction.operation();
        let is_pace = operation.family() == Family::Pace;
        for register in instruction.writes().iter().filter(|it| it.is_writable()) {
            readings[register.index()] = match (register, operation.attributes().gives) {
                (Register::M(_), _) if is_pace => Reading::Packed,
                (Register::M(_), _) => Reading::Plain,
                (_, Some(lanes)) => of_lanes(lanes.of, tile, retired.turn.context),
                _ if operation.attributes().loads > 0 => loaded(instruction, register, retired),
                _ => {
                    let sources =
                        instruction.reads().iter().filter(|it| matches!(it, Register::A(_)));
                    let mut moved = sources.map(|it| readings[it.index()]);
                    moved.find(|&it| it != Reading::Plain).unwrap_or_default()
                }
            };
        }
    }
}

fn of_lanes(lane: LaneType, tile: &Tile, context: Context) -> Reading {
    let is_f143 = || {
        let formats = Csr::by_name(tile.arch(), Mode::Worker, "FP_NFMT")?;
        let field = formats.fields.iter().find(|it| it.name == "ARF_FMT")?;
        Some(field.of(tile.csr(context, formats.index)?) == 1)
    };
    Reading::Lanes(match lane {
        LaneType::F32 => DType::F32,
        LaneType::F16 => DType::F16,
        LaneType::F8 if is_f143() == Some(true) => DType::F143,
        LaneType::F8 => DType::F152,
        LaneType::I32 => DType::I32,
        LaneType::U32 => DType::U32,
        LaneType::U16 => DType::U16,
        LaneType::U8 => DType::U8,
        LaneType::Mask32 | LaneType::Mask16 => return Reading::Plain,
    })
}

/// Where packed addresses make two loads, the first fills the first two registers.
fn loaded(instruction: Instruction, register: Register, retired: &Retired) -> Reading {
    let has_second = instruction.operation().family() == Family::Pace;
    let results = instruction.form.operands.iter().filter(|it| it.role.writes());
    let aux = results.flat_map(|it| it.registers(instruction.word).iter());
    let mut later = aux.filter(|it| matches!(it, Register::A(_))).skip(2);
    let number = usize::from(has_second && later.any(|it| it == register));
    let mut loads = retired.accesses.iter().filter(|it| it.direction == Direction::Load);
    loads.nth(number).map_or(Reading::Plain, |it| Reading::LoadedFrom(it.address))
}

impl Session {
    pub(crate) fn register_file(&self, context: Context) -> RegisterFile {
        let bits = |index| self.tile().register(context, Register::from_index(index));
        RegisterFile { bits: std::array::from_fn(bits), readings: *self.now().readings(context) }
    }

    /// `scores+96`, if a word points into, or just past, anything that has a name.
    pub(crate) fn pointee(&self, address: u32) -> Option<String> {
        if !memory::contains(address) {
            return None;
        }
        let Loaded { map, .. } = self.loaded();
        let region = || {
            let holds = |range: &Range<u32>| {
                !range.is_empty() && (range.start..=range.end).contains(&address)
            };
            let (owner, range) = map.regions().find(|(_, range)| holds(range))?;
            let name = match owner {
                Owner::Buffer(name) => name.into(),
                Owner::Vertex => "vertex".into(),
                Owner::VertexTable => "table".into(),
                Owner::SupervisorStack => "stack".into(),
                Owner::WorkerStack(worker) => format!("stack{worker}"),
                Owner::WorkerScratch(worker) => format!("scratch{worker}"),
            };
            Some(if address == range.start {
                name
            } else {
                format!("{name}+{}", address - range.start)
            })
        };
        self.symbolic(address).or_else(region)
    }

    /// An address by its name, or else in hexadecimal.
    pub(crate) fn pointer(&self, address: u32) -> String {
        self.pointee(address).unwrap_or_else(|| format!("{address:#x}"))
    }

    /// A register as what it holds, in few words.
    pub(crate) fn glance(&self, file: &RegisterFile, register: Register) -> String {
        let plain = || brief(register, file.bits[register.index()]);
        self.meaning(file, register).unwrap_or_else(plain)
    }

    /// A pointer, three packed addresses or lanes. A pair's addresses go with its even register.
    pub(crate) fn meaning(&self, file: &RegisterFile, register: Register) -> Option<String> {
        let (index, bits) = (register.index(), file.bits[register.index()]);
        let is_packed = [index, index ^ 1].iter().all(|&it| file.readings[it] == Reading::Packed);
        match register {
            Register::A(_) => {
                let dtype = self.lane_type(file.readings[index])?;
                let lanes =
                    Array::from_bytes(dtype, &lanes(4, dtype).ok()?, bits.to_le_bytes().into());
                Some(PrintFormat::default().array(&lanes.ok()?))
            }
            _ if is_packed && index.is_multiple_of(2) => {
                let odd = file.bits[index + 1];
                let three =
                    [bits & ADDRESS_MASK, odd & ADDRESS_MASK, pace::third_address(bits, odd)];
                Some(format!("<{}>", three.map(|it| self.pointer(it)).join(", ")))
            }
            _ if is_packed => None,
            _ => self.pointee(bits),
        }
    }

    fn lane_type(&self, reading: Reading) -> Option<DType> {
        match reading {
            Reading::Lanes(dtype) => Some(dtype),
            Reading::LoadedFrom(address) => {
                let buffer =
                    self.loaded().map.buffers.iter().find(|it| it.range.contains(&address));
                Some(buffer?.data.dtype()).filter(|it| it.size() <= 4)
            }
            Reading::Plain | Reading::Packed => None,
        }
    }

    /// Aux registers as their lanes, if they have been given no type and do not disagree on one.
    pub(crate) fn as_lanes(&self, place: &TypedPlace) -> Option<TypedPlace> {
        let readings = self.now().readings(place.context);
        let mut known =
            place.register_set().iter().filter_map(|it| self.lane_type(readings[it.index()]));
        let dtype = known.next().filter(|&first| !place.is_typed && known.all(|it| it == first))?;
        place.member(dtype.name()).ok()
    }

    /// What a value stands for, if its digits do not show that.
    pub(crate) fn interpret(&self, Evaluated { data, place }: &Evaluated) -> Option<String> {
        let Some(place) = place else {
            let address =
                data.bits().next().filter(|_| data.dtype() == DType::I32 && data.len() == 1)?;
            return self.pointee(address as u32);
        };
        if place.bank != Bank::Registers || place.is_typed {
            return None;
        } else if let Some(lanes) = self.as_lanes(place) {
            return Some(PrintFormat::default().array(&lanes.read(self.tile()).ok()?));
        }
        let (file, registers) = (self.register_file(place.context), place.register_set());
        let first = registers.iter().next().filter(|it| matches!(it, Register::M(_)))?;
        let is_pair = data.len() == 2 && file.readings[first.index()] == Reading::Packed;
        self.meaning(&file, first).filter(|_| data.len() == 1 || is_pair)
    }
}
