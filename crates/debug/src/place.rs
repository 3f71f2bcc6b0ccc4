//! Typed parts of a tile's state, which can be read, written and watched alike.

use std::{fmt, ops::Range, sync::Arc};

use ipusim_isa::{
    Register, Registers, Resources,
    csr::{self, Csr, Field},
    memory,
};
use ipusim_run::{Array, DType};
use ipusim_tile::{ACCUMULATORS, Context, Retired, Tile, WEIGHTS};

use crate::error::{Error, Result, refuse};

/// A run of bytes in the tile, or in each of its contexts.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Bank {
    /// Offsets are addresses.
    Memory,
    /// Both files, in the order of [`Register::index`].
    Registers,
    Accumulators,
    Weights,
    Csr(&'static Csr),
    Field(&'static Csr, &'static Field),
}

/// Where a value lies, with its type and shape.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct TypedPlace {
    pub(crate) bank: Bank,
    /// Whose it is, if each context has its own.
    pub(crate) context: Context,
    pub(crate) offset: u32,
    pub(crate) dtype: DType,
    /// Empty for a single element. Never more bytes than a tile has memory.
    pub(crate) shape: Arc<[usize]>,
    /// Whether the user chose the type, so that no other reading is offered.
    pub(crate) is_typed: bool,
}

impl TypedPlace {
    fn new(bank: Bank, context: Context, offset: u32, dtype: DType, shape: &[usize]) -> Self {
        Self { bank, context, offset, dtype, shape: shape.into(), is_typed: false }
    }

    pub(crate) fn memory(address: u32, dtype: DType, shape: &[usize]) -> Self {
        Self::new(Bank::Memory, Context::SUPERVISOR, address, dtype, shape)
    }

    /// Main registers are signed, as counters and offsets are. Aux registers are bit patterns.
    pub(crate) fn registers(context: Context, first: Register, count: usize) -> Self {
        let dtype = if matches!(first, Register::M(_)) { DType::I32 } else { DType::U32 };
        let shape = if count == 1 { &[][..] } else { &[count] };
        Self::new(Bank::Registers, context, 4 * first.index() as u32, dtype, shape)
    }

    pub(crate) fn csr(context: Context, csr: &'static Csr) -> Self {
        Self::new(Bank::Csr(csr), context, 0, DType::U32, &[])
    }

    pub(crate) fn accumulators(worker: Context) -> Self {
        Self::new(Bank::Accumulators, worker, 0, DType::F32, &[ACCUMULATORS])
    }

    /// As the ISA numbers them: sixteen units of four.
    pub(crate) fn weights() -> Self {
        Self::new(Bank::Weights, Context::SUPERVISOR, 0, DType::U64, &[WEIGHTS / 4, 4])
    }

    pub(crate) fn size(&self) -> usize {
        self.shape.iter().product::<usize>() * self.dtype.size()
    }

    /// Its offsets in its bank.
    pub(crate) fn range(&self) -> Range<u32> {
        self.offset..self.offset.saturating_add(self.size() as u32)
    }

    pub fn address(&self) -> Option<u32> {
        (self.bank == Bank::Memory).then_some(self.offset)
    }

    /// Whether all contexts see the same one.
    pub(crate) fn is_shared(&self) -> bool {
        matches!(self.bank, Bank::Memory | Bank::Weights)
    }

    pub(crate) fn overlaps(&self, other: &Self) -> bool {
        let whole = |bank| if let Bank::Field(csr, _) = bank { Bank::Csr(csr) } else { bank };
        whole(self.bank) == whole(other.bank)
            && (self.is_shared() || self.context == other.context)
            && overlap(&self.range(), &other.range())
    }

    /// The registers that it takes up, wholly or in part.
    pub(crate) fn register_set(&self) -> Registers {
        let words = self.words();
        match self.bank {
            Bank::Registers => Registers::run(Register::from_index(words.start), words.len()),
            _ => Registers::NONE,
        }
    }

    /// The address of the instruction in a group that is to blame for a change here.
    pub(crate) fn writer_in(&self, retired: &Retired) -> u32 {
        let resources = match self.bank {
            Bank::Memory => Resources::MEMORY,
            Bank::Registers => Resources::empty(),
            Bank::Accumulators => Resources::ACCUMULATORS,
            Bank::Weights => Resources::WEIGHTS,
            Bank::Csr(csr) | Bank::Field(csr, _) if csr.index >= csr::UPPER => {
                Resources::UPPER_CSRS
            }
            Bank::Csr(_) | Bank::Field(..) => Resources::LOWER_CSRS,
        };
        let half = retired.instructions.iter().position(|it| {
            it.operation().writes().intersects(resources)
                || !(it.writes() & self.register_set()).is_empty()
        });
        retired.turn.pc + 4 * half.unwrap_or(0) as u32
    }

    /// One entry along the first axis.
    pub(crate) fn index(&self, index: i64) -> Result<Self> {
        let Some((&length, inner)) = self.shape.split_first() else {
            refuse!("only an array can be indexed; for lanes, give a type, as in `$a0.f16[1]`")
        };
        if !(0..length as i64).contains(&index) {
            refuse!("index {index} is out of range for {}", describe_type(self.dtype, &self.shape));
        }
        let offset = self.offset.wrapping_add((self.size() / length) as u32 * index as u32);
        Ok(Self { offset, shape: inner.into(), ..self.clone() })
    }

    /// Part of the first axis, as in Python: `end` is left out, and a negative bound counts back.
    pub(crate) fn slice(&self, start: i64, end: Option<i64>) -> Result<Self> {
        let first = self.index(0)?;
        let length = self.shape[0] as i64;
        let [from, to] =
            [start, end.unwrap_or(length)].map(|it| if it < 0 { it + length } else { it });
        if !(0..to).contains(&from) || to > length {
            let whole = describe_type(self.dtype, &self.shape);
            refuse!("the slice {from}:{to} is empty or out of range for {whole}");
        }
        let shape = [&[(to - from) as usize], &*first.shape].concat().into();
        Ok(Self { shape, ..self.index(from)? })
    }

    /// `count` like it, starting with this one.
    pub(crate) fn repeat(&self, count: i64) -> Result<Self> {
        let (room, limit) = match self.bank {
            Bank::Memory => (memory::BYTES, "fills memory"),
            Bank::Registers => (64 - self.offset % 64, "reaches the last register"),
            Bank::Accumulators => {
                (4 * ACCUMULATORS as u32 - self.offset, "reaches the last accumulator")
            }
            Bank::Weights => (8 * WEIGHTS as u32 - self.offset, "reaches the last weight"),
            Bank::Csr(_) | Bank::Field(..) => refuse!("`@` cannot repeat a control register"),
        };
        let most = i64::from(room) / self.size().max(1) as i64;
        if !(1..=most).contains(&count) {
            refuse!("the count must be from 1 to {most}, which {limit}");
        }
        Ok(Self { shape: [&[count as usize], &*self.shape].concat().into(), ..self.clone() })
    }

    /// The same bytes as another type, or a field of a control register.
    pub(crate) fn member(&self, name: &str) -> Result<Self> {
        if let Some(dtype) = dtype_named(name) {
            let shape = lanes(self.size(), dtype)?;
            return Ok(Self { dtype, shape: shape.into(), is_typed: true, ..self.clone() });
        }
        let Bank::Csr(csr) = self.bank else {
            return Err(Error::unknown("type", name, DType::ALL.iter().map(|it| it.name())));
        };
        match csr.fields.iter().find(|field| field.name.eq_ignore_ascii_case(name)) {
            Some(field) => Ok(Self::new(Bank::Field(csr, field), self.context, 0, DType::U32, &[])),
            None => Err(Error::unknown("field", name, csr.fields.iter().map(|it| it.name))),
        }
    }

    pub(crate) fn read(&self, tile: &Tile) -> Result<Array> {
        let bytes = match self.bank {
            Bank::Memory => self.in_memory(tile)?.to_vec(),
            _ => self.read_words(tile)[self.offset as usize % 4..][..self.size()].to_vec(),
        };
        Ok(Array::from_bytes(self.dtype, &self.shape, bytes).expect("the shape gave the size"))
    }

    /// `bytes` are as many as its size. A refused write changes nothing.
    pub(crate) fn write(&self, tile: &mut Tile, bytes: &[u8]) -> Result<()> {
        self.check_writable(tile)?;
        if self.bank == Bank::Memory {
            tile.write(self.offset, bytes);
            return Ok(());
        }
        let mut merged = self.read_words(tile);
        merged[self.offset as usize % 4..][..bytes.len()].copy_from_slice(bytes);
        let mut words = self.words().zip(merged.as_chunks().0);
        words.try_for_each(|(index, &word)| self.set_word(tile, index, u32::from_le_bytes(word)))
    }

    fn in_memory<'tile>(&self, tile: &'tile Tile) -> Result<&'tile [u8]> {
        let (address, size) = (self.offset, self.size());
        let (first, last) = (memory::BASE, memory::END - 1);
        tile.read(address, size).ok_or_else(|| {
            Error::new(format!(
                "the {size} bytes at {address:#x} are not all in tile memory ({first:#x} to {last:#x})"
            ))
        })
    }

    fn check_writable(&self, tile: &Tile) -> Result<()> {
        match self.bank {
            Bank::Memory => self.in_memory(tile).map(drop),
            Bank::Csr(csr) if csr.write_mask() == 0 && csr.index != csr::PC => {
                refuse!("`${}` is read-only", csr.name)
            }
            Bank::Field(csr, field) if !field.writable => {
                refuse!("`${}.{}` is read-only", csr.name, field.name)
            }
            _ => match self.register_set().without(Registers::WRITABLE).iter().next() {
                Some(register) => refuse!("`{register}` is read-only"),
                None => Ok(()),
            },
        }
    }

    /// The 32-bit words of its bank that it touches.
    pub(crate) fn words(&self) -> Range<usize> {
        self.offset as usize / 4..(self.range().end as usize).div_ceil(4)
    }

    fn read_words(&self, tile: &Tile) -> Vec<u8> {
        self.words().flat_map(|index| self.word(tile, index).to_le_bytes()).collect()
    }

    fn word(&self, tile: &Tile, index: usize) -> u32 {
        let control = |csr: &Csr| tile.csr(self.context, csr.index).unwrap_or(0);
        match self.bank {
            Bank::Memory => unreachable!("memory is read by the byte"),
            Bank::Registers => tile.register(self.context, Register::from_index(index)),
            Bank::Accumulators => tile.accumulators(self.context)[index],
            Bank::Weights => (tile.weights()[index / 2] >> (32 * (index % 2))) as u32,
            Bank::Csr(csr) => control(csr),
            Bank::Field(csr, field) => field.of(control(csr)),
        }
    }

    fn set_word(&self, tile: &mut Tile, index: usize, word: u32) -> Result<()> {
        let context = self.context;
        match self.bank {
            Bank::Memory => unreachable!("memory is written by the byte"),
            Bank::Registers => tile.set_register(context, Register::from_index(index), word),
            Bank::Accumulators => tile.set_accumulator(context, index, word),
            Bank::Weights => {
                let shift = 32 * (index % 2);
                let kept = tile.weights()[index / 2] & !(u64::from(u32::MAX) << shift);
                tile.set_weight(index / 2, kept | u64::from(word) << shift);
            }
            Bank::Csr(csr) if csr.index == csr::PC => {
                if !memory::is_executable(word) || !word.is_multiple_of(4) {
                    refuse!("{word:#x} is not a code address");
                }
                tile.set_pc(context, word);
            }
            Bank::Csr(csr) => tile.set_csr(context, csr.index, word).unwrap_or(()),
            Bank::Field(csr, field) => {
                if word > field.mask() {
                    refuse!("{word} does not fit in the {}-bit `{}`", field.width, field.name);
                }
                let kept =
                    tile.csr(context, csr.index).unwrap_or(0) & !(field.mask() << field.shift);
                tile.set_csr(context, csr.index, kept | word << field.shift);
            }
        }
        Ok(())
    }
}

pub(crate) fn overlap(a: &Range<u32>, b: &Range<u32>) -> bool {
    a.start < b.end && b.start < a.end
}

/// The shape that `size` bytes have as `dtype`.
pub(crate) fn lanes(size: usize, dtype: DType) -> Result<Vec<usize>> {
    if !size.is_multiple_of(dtype.size()) {
        refuse!("{size} bytes do not divide into {dtype} values");
    }
    Ok(Some(size / dtype.size()).into_iter().filter(|&count| count != 1).collect())
}

/// A type by its name in a case file or in C.
pub(crate) fn dtype_named(name: &str) -> Option<DType> {
    match name.strip_suffix("_t").unwrap_or(name) {
        "f8" => Some(DType::F143),
        "int" => Some(DType::I32),
        "unsigned" | "unsigned int" => Some(DType::U32),
        "short" => Some(DType::I16),
        "unsigned short" => Some(DType::U16),
        "char" => Some(DType::I8),
        "unsigned char" => Some(DType::U8),
        name => name.parse().ok(),
    }
}

/// `f16`, or `f16[3, 16]`.
pub(crate) fn describe_type(dtype: DType, shape: &[usize]) -> impl fmt::Display {
    fmt::from_fn(move |f| match shape {
        [] => write!(f, "{dtype}"),
        _ => write!(f, "{dtype}{shape:?}"),
    })
}
