//! Packs a vertex state, and the tables that it points to, as Poplar does.

use std::ops::Range;

use ipusim_isa::memory::{BASE, BYTES, END};
use ipusim_program::Refusal;

use crate::{Field, ListLayout, Slice, Target, VectorLayout};

/// Every table starts on this boundary, which satisfies each scaled pointer.
pub(super) const TABLE_ALIGN: u32 = 16;

/// What a kind of pointer demands of the address that it holds.
#[derive(Clone, Copy, Debug)]
pub(super) struct Reach {
    pub align: u32,
    /// The first address that it cannot hold.
    pub limit: u32,
}

impl Reach {
    pub const ANY: Self = Self { align: 1, limit: END };

    pub fn narrow(&mut self, other: Self) {
        *self = Self { align: self.align.max(other.align), limit: self.limit.min(other.limit) };
    }
}

/// A 16-bit pointer that holds `(address - origin) / unit`.
#[derive(Clone, Copy)]
struct Scale {
    origin: u32,
    unit: u32,
}

impl Scale {
    const PTR32: Self = Self { origin: BASE, unit: 4 };

    fn of(layout: VectorLayout) -> Option<Self> {
        match layout {
            VectorLayout::ScaledPointer32 => Some(Self::PTR32),
            VectorLayout::ScaledPointer64 => Some(Self { origin: 0, unit: 8 }),
            VectorLayout::ScaledPointer128 => Some(Self { origin: 0, unit: 16 }),
            VectorLayout::Pointer | VectorLayout::Span | VectorLayout::ShortSpan => None,
        }
    }

    fn reach(self) -> Reach {
        Reach { align: self.unit, limit: END.min(self.origin + (self.unit << 16)) }
    }

    fn encode(self, address: u32) -> Result<[u8; 2], Refusal> {
        let unit = self.unit;
        if !address.is_multiple_of(unit) {
            return Err(Refusal::new(format!("this pointer needs data aligned to {unit} bytes")));
        }
        let scaled = u16::try_from(address.wrapping_sub(self.origin) / unit);
        let limit = self.reach().limit;
        let beyond = || format!("this pointer cannot reach {address:#x}; it ends at {limit:#x}");
        Ok(scaled.map_err(|_| Refusal::new(beyond()))?.to_le_bytes())
    }
}

/// Where a target is, and what it holds.
#[derive(Clone, Copy)]
pub(super) struct Extent {
    pub address: u32,
    pub count: u32,
    pub element_size: u32,
}

/// A vertex state and its tables, as one block of memory.
pub(crate) struct Packed {
    pub bytes: Vec<u8>,
    /// The addresses of each table, and last of the state itself.
    pub parts: Vec<Range<u32>>,
    /// What the pointers to the tables demand of the block.
    pub(super) reach: Reach,
}

impl Packed {
    /// The addresses of the state itself.
    pub fn state(&self) -> Range<u32> {
        self.parts[self.parts.len() - 1].clone()
    }

    /// The room that it takes before whatever follows.
    pub(super) fn room(&self) -> u32 {
        (self.bytes.len() as u32).next_multiple_of(TABLE_ALIGN)
    }
}

type Resolve<'a> = &'a mut dyn FnMut(&Slice, Reach) -> Result<Extent, Refusal>;

/// Packs `fields` for the address `base`. A failure comes with the index of its field.
pub(super) fn pack(
    fields: &[Field],
    base: u32,
    resolve: Resolve,
) -> Result<Packed, (usize, Refusal)> {
    let packed = Packed { bytes: Vec::new(), parts: Vec::new(), reach: Reach::ANY };
    let mut packer = Packer { packed, base, resolve };
    let mut state = Vec::new();
    for (index, field) in fields.iter().enumerate() {
        packer.field(field, &mut state).map_err(|refusal| (index, refusal))?;
    }
    // The state as a whole is made of words.
    state.resize(state.len().next_multiple_of(4), 0);
    packer.store(&state, Reach::ANY);
    Ok(packer.packed)
}

struct Packer<'a> {
    packed: Packed,
    base: u32,
    resolve: Resolve<'a>,
}

impl Packer<'_> {
    /// Adds a table to the block, after a gap, and returns its address.
    fn store(&mut self, table: &[u8], reach: Reach) -> u32 {
        let Packed { bytes, parts, .. } = &mut self.packed;
        if !parts.is_empty() {
            bytes.resize((bytes.len() + 8).next_multiple_of(TABLE_ALIGN as usize), 0);
        }
        let address = self.base + bytes.len() as u32;
        bytes.extend_from_slice(table);
        parts.push(address..address + table.len() as u32);
        self.packed.reach.narrow(reach);
        address
    }

    fn field(&mut self, field: &Field, out: &mut Vec<u8>) -> Result<(), Refusal> {
        let (align, bytes) = match field {
            Field::Values(array) => (array.dtype().size(), array.bytes().to_vec()),
            Field::Vector(layout, target) => {
                let bytes = self.vector(*layout, target)?;
                (bytes.len().min(4), bytes)
            }
            Field::List { layout, rows, align } => (4, self.list(*layout, rows, *align)?),
        };
        out.resize(out.len().next_multiple_of(align), 0);
        out.extend(bytes);
        self.check_size(out.len())
    }

    /// Stops the packing of a state that cannot fit, given `more` bytes that are still to be stored.
    fn check_size(&self, more: usize) -> Result<(), Refusal> {
        if self.packed.bytes.len() + more > BYTES as usize {
            return Err(Refusal::new("the vertex state is larger than a tile's 624 KiB"));
        }
        Ok(())
    }

    fn target(&mut self, target: &Target, reach: Reach) -> Result<Extent, Refusal> {
        let fields = match target {
            Target::Slice(slice) => return (self.resolve)(slice, reach),
            Target::Fields(fields) => fields,
        };
        let mut table = Vec::new();
        fields.iter().try_for_each(|field| self.field(field, &mut table))?;
        let numbers =
            |field: &Field| if let Field::Values(array) = field { array.len() } else { 1 };
        let element_size = match fields.first() {
            Some(Field::Values(array)) => array.dtype().size() as u32,
            Some(_) => 4,
            None => 1,
        };
        let count = fields.iter().map(numbers).sum::<usize>() as u32;
        Ok(Extent { address: self.store(&table, reach), count, element_size })
    }

    fn vector(&mut self, layout: VectorLayout, target: &Target) -> Result<Vec<u8>, Refusal> {
        let scale = Scale::of(layout);
        let Extent { address, count, .. } =
            self.target(target, scale.map_or(Reach::ANY, Scale::reach))?;
        Ok(match (layout, scale) {
            (_, Some(scale)) => scale.encode(address)?.into(),
            (VectorLayout::Span, _) => words([address, count]),
            (VectorLayout::ShortSpan, _) => words([with_count(address, 20, count)?]),
            _ => words([address]),
        })
    }

    fn list(
        &mut self,
        layout: ListLayout,
        rows: &[Target],
        align: Option<u32>,
    ) -> Result<Vec<u8>, Refusal> {
        if align.is_some_and(|align| !align.is_power_of_two() || align > TABLE_ALIGN) {
            return Err(Refusal::new("a list's `align` is 1, 2, 4, 8 or 16"));
        }
        self.check_size(4 * rows.len())?;
        let reach = match layout {
            ListLayout::DeltaN => Reach { align: align.unwrap_or(1), ..Scale::PTR32.reach() },
            ListLayout::DeltaNElements => Reach { align: align.unwrap_or(1), ..Reach::ANY },
        };
        let rows: Vec<Extent> =
            rows.iter().map(|row| self.target(row, reach)).collect::<Result<_, _>>()?;
        let align = align.or(rows.iter().map(|row| row.element_size).max()).unwrap_or(1);
        if let Some(index) = rows.iter().position(|row| !row.address.is_multiple_of(align)) {
            return Err(Refusal::new(format!("row {index} is not aligned to {align} bytes")));
        }
        let base = rows.iter().map(|row| row.address).min().unwrap_or(self.base);
        let (shift, offset_bits) = match layout {
            ListLayout::DeltaN => (0, 18),
            ListLayout::DeltaNElements => (align.ilog2(), 21 - align.ilog2()),
        };
        let entry =
            |row: &Extent| with_count((row.address - base) >> shift, offset_bits, row.count);
        let table = words(rows.iter().map(entry).collect::<Result<Vec<_>, _>>()?);
        let (table, count) = (self.store(&table, reach), rows.len() as u32);
        Ok(match layout {
            ListLayout::DeltaN => {
                [&words([with_count(base, 20, count)?])[..], &Scale::PTR32.encode(table)?].concat()
            }
            ListLayout::DeltaNElements => {
                words([with_count(base, 24, count >> 8)?, with_count(table, 24, count & 0xff)?])
            }
        })
    }
}

/// A word with `low` in its low `bits` bits and `count` above them.
fn with_count(low: u32, bits: u32, count: u32) -> Result<u32, Refusal> {
    let most = u32::MAX >> bits;
    if count > most {
        return Err(Refusal::new(format!("this layout counts up to {most}, not {count}")));
    }
    if low >> bits != 0 {
        return Err(Refusal::new(format!(
            "{low:#x} does not fit this layout's {bits} address bits"
        )));
    }
    Ok(low | count << bits)
}

fn words(words: impl IntoIterator<Item = u32>) -> Vec<u8> {
    words.into_iter().flat_map(u32::to_le_bytes).collect()
}
