//! A relocatable unit: what one source assembles to.

use std::sync::Arc;

use ipusim_isa::{Arch, Instruction, Mode};

use crate::{Define, Diagnostic, Mentions, Relocation, Site, StandIn, Vertex};

#[derive(Clone, Debug)]
pub struct Object {
    /// The file it came from.
    pub name: String,
    pub arch: Arch,
    pub sections: Vec<Section>,
    pub symbols: Vec<ObjectSymbol>,
    pub defines: Arc<[Define]>,
    pub mentions: Mentions,
    pub warnings: Vec<Diagnostic>,
    /// Only a `.gp` file describes them.
    pub vertices: Vec<Vertex>,
}

impl Object {
    /// The most bytes that the sections of one object hold together: many times a tile's memory.
    pub const MAX_BYTES: usize = 16 << 20;
    /// Names, relocations and notes may overlap in a file, so its size is no bound on theirs.
    pub(crate) const MAX_TABLE_BYTES: usize = 64 << 20;

    pub fn new(name: impl Into<String>, arch: Arch) -> Self {
        let (sections, symbols, defines, mentions, warnings, vertices) = Default::default();
        Self { name: name.into(), arch, sections, symbols, defines, mentions, warnings, vertices }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum SectionKind {
    Code,
    ReadOnly,
    Data,
    /// Writable, and all zeros at the start.
    Bss,
    /// Notes for tools, which take no tile memory.
    Unloaded,
}

#[derive(Clone, Debug)]
pub struct Section {
    pub name: String,
    pub kind: SectionKind,
    /// In bytes; a power of two.
    pub align: u32,
    pub bytes: Vec<u8>,
    pub relocations: Vec<Relocation>,
    /// The offsets, in order, from which instructions were assembled for each mode.
    pub modes: Vec<(u32, Mode)>,
    /// In order of offset. An object read from a file has only those of its line tables.
    pub origins: Vec<Origin>,
    /// The origins that it had before a listing's `.loc`s replaced them.
    pub listed: Vec<Origin>,
    pub stand_in: Option<StandIn>,
    /// Where it must lie, if it is a piece of an image.
    pub address: Option<u32>,
    /// An object read from a file has none.
    pub stack_claims: Vec<StackClaim>,
}

/// What `DEF_STACK_USAGE` or `DEF_STACK_SIZE_OWN` says of some code.
#[derive(Clone, Debug)]
pub struct StackClaim {
    /// The offset of a function, or `None` for every function in the section.
    pub function: Option<u32>,
    pub bytes: u32,
    /// Whether the functions that it calls are left out.
    pub is_own: bool,
    pub site: Site,
}

impl Section {
    /// The section that a source starts in, and that is placed first.
    pub const TEXT: &str = ".text";

    pub fn new(name: impl Into<String>, kind: SectionKind) -> Self {
        Self {
            name: name.into(),
            kind,
            align: 1,
            bytes: Vec::new(),
            relocations: Vec::new(),
            modes: Vec::new(),
            origins: Vec::new(),
            listed: Vec::new(),
            stand_in: None,
            address: None,
            stack_claims: Vec::new(),
        }
    }

    pub fn word(&self, offset: u32) -> Option<u32> {
        self.bytes.get(offset as usize..)?.first_chunk().copied().map(u32::from_le_bytes)
    }

    /// As [`words`](Self::words), without those that are the data of the instruction before.
    pub fn code_words(&self) -> impl Iterator<Item = (u32, u32)> {
        self.instructions().map(|(offset, word, _)| (offset, word))
    }

    /// As [`code_words`](Self::code_words), with what each decodes to.
    pub(crate) fn instructions(&self) -> impl Iterator<Item = (u32, u32, Option<Instruction>)> {
        let mut words = self.words();
        std::iter::from_fn(move || {
            let (offset, word) = words.next()?;
            let instruction = Instruction::decode(word);
            if instruction.is_some_and(|it| it.operation().attributes().data_word) {
                words.next();
            }
            Some((offset, word, instruction))
        })
    }

    /// Each aligned word, with its offset.
    pub fn words(&self) -> impl Iterator<Item = (u32, u32)> {
        (0..).step_by(4).map_while(|offset| Some((offset, self.word(offset)?)))
    }

    /// Records that the instructions from `offset` on, which is past all earlier ones, are for `mode`.
    pub fn set_mode(&mut self, offset: u32, mode: Mode) {
        if self.modes.last().is_none_or(|&(_, last)| last != mode) {
            self.modes.push((offset, mode));
        }
    }

    pub fn mode_at(&self, offset: u32) -> Option<Mode> {
        let after = self.modes.partition_point(|&(start, _)| start <= offset);
        Some(self.modes[after.checked_sub(1)?].1)
    }

    pub fn origin_at(&self, offset: u32) -> Option<&Origin> {
        let after = self.origins.partition_point(|origin| origin.offset <= offset);
        self.origins[..after].last().filter(|origin| offset - origin.offset < origin.size)
    }
}

/// The statement that emitted some bytes of a section.
#[derive(Clone, Debug)]
pub struct Origin {
    pub offset: u32,
    pub size: u32,
    pub site: Site,
    /// Which of the object's `defines` held there.
    pub epoch: u32,
}

#[derive(Clone, Debug)]
pub struct ObjectSymbol {
    pub name: String,
    pub definition: Definition,
    pub size: u32,
    pub kind: SymbolKind,
    pub binding: Binding,
    /// Where it was defined.
    pub site: Option<Site>,
}

impl ObjectSymbol {
    /// A local symbol with no size, type or source.
    pub fn new(name: impl Into<String>, definition: Definition) -> Self {
        let (kind, binding) = (SymbolKind::Label, Binding::Local);
        Self { name: name.into(), definition, size: 0, kind, binding, site: None }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Definition {
    Undefined,
    Absolute(u32),
    InSection { section: usize, offset: u32 },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SymbolKind {
    /// A label with no `.type`.
    Label,
    Function,
    Object,
}

/// In rising order of precedence.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Binding {
    /// A numeric label, or a place with no name, that only relocations refer to.
    Anonymous,
    /// Seen in its own object only; this includes `.L` labels.
    Local,
    Weak,
    Global,
}
