//! Vertex state, described in Poplar's terms so that nobody packs it by hand.

use crate::Array;

/// One field of a vertex state. Each is placed at its natural alignment.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Field {
    /// One or more numbers, stored by value.
    Values(Array),
    /// A pointer, with or without a count.
    Vector(VectorLayout, Target),
    /// A Poplar `VectorList`: a base address and a table with an entry for each row.
    List {
        /// How the list and its table are packed.
        layout: ListLayout,
        /// What the table's entries point to.
        rows: Vec<Target>,
        /// The alignment that the vertex declares for the data; by default that of an element.
        align: Option<u32>,
    },
}

impl Field {
    /// A plain pointer to the start of a buffer.
    pub fn pointer(buffer: impl Into<String>) -> Self {
        Field::Vector(VectorLayout::Pointer, Target::Slice(Slice::new(buffer)))
    }
}

/// What a vector points to.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Target {
    /// Part of a buffer.
    Slice(Slice),
    /// More fields, stored elsewhere: the inner vectors of a vector of vectors, or constants.
    /// Each number counts as an element, and so does each other field.
    Fields(Vec<Field>),
}

/// Part of a buffer, or of an object that the program defines.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Slice {
    /// The buffer or symbol.
    pub name: String,
    /// Where it starts, in bytes.
    pub offset: i32,
    /// How many elements it has; by default all from `offset` on.
    pub len: Option<u32>,
}

impl Slice {
    /// The whole of a buffer.
    pub fn new(name: impl Into<String>) -> Self {
        Self { name: name.into(), offset: 0, len: None }
    }
}

/// Poplar's `VectorLayout`s.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum VectorLayout {
    /// `ONE_PTR`: a 32-bit address.
    Pointer,
    /// `SPAN`: a 32-bit address, then a 32-bit count.
    Span,
    /// `SHORT_SPAN`: a 20-bit address under a 12-bit count.
    ShortSpan,
    /// `SCALED_PTR32`: 16 bits that count words from the start of memory.
    ScaledPointer32,
    /// `SCALED_PTR64`: the address divided by 8, in 16 bits.
    ScaledPointer64,
    /// `SCALED_PTR128`: the address divided by 16, in 16 bits.
    ScaledPointer128,
}

impl VectorLayout {
    pub(crate) const ALL: [Self; 6] = [
        Self::Pointer,
        Self::Span,
        Self::ShortSpan,
        Self::ScaledPointer32,
        Self::ScaledPointer64,
        Self::ScaledPointer128,
    ];

    pub(crate) fn key(self) -> &'static str {
        match self {
            Self::Pointer => "ptr",
            Self::Span => "span",
            Self::ShortSpan => "short_span",
            Self::ScaledPointer32 => "scaled_ptr32",
            Self::ScaledPointer64 => "scaled_ptr64",
            Self::ScaledPointer128 => "scaled_ptr128",
        }
    }
}

/// Poplar's `VectorListLayout`s.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ListLayout {
    /// `DELTAN`: 6 bytes, with offsets in bytes.
    DeltaN,
    /// `DELTANELEMENTS`: 8 bytes, with offsets in units of the data's alignment.
    DeltaNElements,
}

impl ListLayout {
    pub(crate) const ALL: [Self; 2] = [Self::DeltaN, Self::DeltaNElements];

    pub(crate) fn key(self) -> &'static str {
        match self {
            Self::DeltaN => "deltan",
            Self::DeltaNElements => "deltan_elements",
        }
    }
}
