//! A case: what to assemble, the state to start it in, and what it should produce.

mod allow;
mod combinations;
mod contents;
mod data_keys;
pub(crate) mod document;
mod keys;
mod overrides;
mod params;
mod random;
mod reader;
mod reference;
mod setting;
mod step;
mod template;
mod tile;
mod vertex;
mod vertex_keys;
mod write;

use std::{
    path::{Path, PathBuf},
    sync::Arc,
};

use document::{Document, Origin};
use ipusim_program::{Diagnostic, Refusal};
use reference::Reference;

use crate::{Array, Build, DType, Error, Options, Report};

pub use allow::Allowance;
pub use combinations::Combinations;
pub use keys::{case_keys, case_schema};
pub use overrides::Overrides;
pub use params::{Chooser, Domain, Params, show_params};
pub use random::{Random, extremes};
pub use reference::{compute_references, has_reference, use_python};
pub use step::Step;
pub(crate) use template::read_step;
pub use template::{Template, is_ruled_out, open};
pub use tile::CaseTile;
pub(crate) use tile::checked_id;
pub use vertex::{Field, ListLayout, Slice, Target, VectorLayout};

/// The most tiles in one run: those of a whole chip.
pub(crate) const MAX_TILES: usize = ipusim_chip::geometry::TILES as usize;

/// Everything a case file can say. Start from [`Case::new`] or [`Case::read`].
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Case {
    /// What [`Case::run`] assembles. In [`Program::run`](crate::Program::run) the program's own
    /// build takes its place.
    pub build: Build,
    /// The symbol to start at; `main` if there is none.
    pub entry: Option<String>,
    /// Who runs the entry. By default the supervisor if it is supervisor code, else one worker.
    pub context: Option<EntryContext>,
    /// Data to place in tile memory.
    pub buffers: Vec<Buffer>,
    /// Registers at entry, by name (`m2`, `a0`).
    pub registers: Vec<(String, Word)>,
    /// The fields of the vertex state, in order.
    pub vertex: Vec<Field>,
    /// Supervisor CSRs at entry, by name (`FP_ICTL`).
    pub csr: Vec<(String, Word)>,
    /// What memory should hold afterwards.
    pub expect: Vec<Expectation>,
    /// The case fails if it takes more cycles than this.
    pub max_cycles: Option<u64>,
    /// Moves the buffers to other addresses that satisfy the same constraints.
    pub placement_seed: Option<u64>,
    /// Fills registers and memory that the case does not set with noise instead of zeros.
    pub leftovers_seed: Option<u64>,
    /// Seeds each worker's generator, differently.
    pub prng_seed: Option<u64>,
    /// Lists of buffers that are always in different memory elements.
    pub apart: Vec<Vec<String>>,
    /// The bytes after any buffer that may be loaded; 64 if this is not given.
    pub overread: Option<u32>,
    /// The sizes of the stacks.
    pub stack: Stacks,
    /// Findings and hazards that are meant.
    pub allow: Vec<Allowance>,
    /// Several calls on the same memory, in place of `entry`.
    pub steps: Vec<Step>,
    /// Tiles that exchange data. The first axis of `per_tile` data follows their order.
    pub tiles: Vec<CaseTile>,
    /// The values that the case file's parameters had, derived ones aside. Changing them here
    /// changes nothing else: see [`Case::read_with`].
    pub params: Vec<(String, i64)>,
    origin: Option<Arc<Origin>>,
    pub(crate) membership: Option<tile::Membership>,
}

/// Sizes in bytes, where they are not the usual ones.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Stacks {
    /// The supervisor's stack; usually 4096.
    pub supervisor: Option<u32>,
    /// Each worker's stack; usually 1024.
    pub worker: Option<u32>,
    /// Each worker's scratch; usually 1024.
    pub scratch: Option<u32>,
}

/// Which contexts run the entry symbol.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum EntryContext {
    /// The supervisor calls it, as for a Poplar `SupervisorVertex`.
    Supervisor,
    /// Worker 0 is launched at it, as for a `Vertex`.
    Worker,
    /// All six workers are launched at it with the same state, as for a `MultiVertex`.
    AllWorkers,
}

impl EntryContext {
    pub(crate) const ALL: [Self; 3] = [Self::Supervisor, Self::Worker, Self::AllWorkers];

    pub(crate) fn name(self) -> &'static str {
        match self {
            Self::Supervisor => "supervisor",
            Self::Worker => "worker",
            Self::AllWorkers => "all-workers",
        }
    }
}

/// The value of a register or CSR at entry.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Word {
    /// These bits.
    Bits(u32),
    /// The address of a buffer or symbol, plus an offset in bytes.
    Address(String, i32),
}

impl Word {
    /// The address of a buffer or symbol.
    pub fn address(name: impl Into<String>) -> Self {
        Word::Address(name.into(), 0)
    }
}

impl From<u32> for Word {
    fn from(bits: u32) -> Self {
        Word::Bits(bits)
    }
}

/// Named data in tile memory.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Buffer {
    /// What registers, vertex fields and expectations call it.
    pub name: String,
    /// Its type, shape and contents.
    pub data: Array,
    /// If false, `data` gives only the type and shape, and the contents are undefined.
    pub initialised: bool,
    /// Its address is a multiple of this power of two.
    pub align: u32,
    /// Whether it must lie in the interleaved region.
    pub interleaved: bool,
    /// Where it must lie, if that is not left to the loader.
    pub address: Option<u32>,
    /// Whether the first axis of `data` is the tile.
    pub per_tile: bool,
    /// Whether changing it is a finding.
    pub readonly: bool,
    pub(crate) random: Option<Random>,
}

/// How a buffer's contents were drawn, if the case makes them `random`.
pub fn randomness(buffer: &Buffer) -> Option<Random> {
    buffer.random
}

impl Buffer {
    pub(crate) const DEFAULT_ALIGN: u32 = 8;

    /// A buffer that starts with these contents.
    pub fn new(name: impl Into<String>, data: Array) -> Self {
        let (name, align) = (name.into(), Self::DEFAULT_ALIGN);
        Self {
            name,
            data,
            initialised: true,
            align,
            interleaved: false,
            address: None,
            per_tile: false,
            readonly: false,
            random: None,
        }
    }

    /// Room for `len` elements that the program is to write.
    pub fn uninitialised(name: impl Into<String>, dtype: DType, len: usize) -> Self {
        Self { initialised: false, ..Self::new(name, Array::zeros(dtype, len)) }
    }
}

/// What part of a buffer should hold when the program has finished.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Expectation {
    /// What reports call it.
    pub name: String,
    /// The buffer, or data symbol of the program, to look at.
    pub buffer: String,
    /// Where in the buffer, in bytes.
    pub offset: u32,
    /// The expected elements. Memory is read as their type, whatever the buffer's.
    pub data: Array,
    /// How close is close enough.
    pub tolerance: Tolerance,
    /// Whether the first axis of `data` is the tile.
    pub per_tile: bool,
    reference: Option<Reference>,
}

impl Expectation {
    /// Expects the buffer of this name to start with exactly these bits.
    pub fn new(name: impl Into<String>, data: Array) -> Self {
        let name = name.into();
        let tolerance = Tolerance::default();
        Self {
            buffer: name.clone(),
            name,
            offset: 0,
            data,
            tolerance,
            per_tile: false,
            reference: None,
        }
    }
}

/// How far an element may be from the expected one. The default asks for equal bits.
///
/// An element passes if it is within `ulp`, or within `atol + rtol * |expected|`. With any of the
/// three set, a NaN matches any NaN.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Tolerance {
    /// In representable values; for integers, the difference.
    pub ulp: Option<u64>,
    /// As a fraction of the expected value.
    pub rtol: Option<f64>,
    /// As a difference.
    pub atol: Option<f64>,
}

impl Case {
    /// A case that starts at `entry`, with no data.
    pub fn new(entry: impl Into<String>) -> Self {
        Self { entry: Some(entry.into()), ..Self::default() }
    }

    /// Reads a case file and the arrays that it names, and calls its references, which are Python
    /// code. Parameters take their defaults.
    pub fn read(path: impl AsRef<Path>) -> Result<Self, Error> {
        Document::read(path.as_ref())?.into_case()
    }

    /// As [`read`](Self::read), with these values for parameters.
    pub fn read_with(path: impl AsRef<Path>, params: &[(&str, i64)]) -> Result<Self, Error> {
        let params = params.iter().map(|&(name, value)| (name.into(), value)).collect();
        Template::read(path.as_ref(), Overrides { params, ..Overrides::default() })?.instance(&[])
    }

    /// Writes a case file, with its arrays as `.npy` files in the same folder.
    pub fn write(&self, path: impl AsRef<Path>) -> Result<(), Error> {
        write::write(self, path.as_ref())
    }

    /// Adds a buffer, in place of any of the same name.
    pub fn buffer(mut self, buffer: Buffer) -> Self {
        match self.buffers.iter_mut().find(|old| old.name == buffer.name) {
            Some(old) => *old = buffer,
            None => self.buffers.push(buffer),
        }
        self
    }

    /// Sets a register at entry, in place of any earlier value.
    pub fn register(mut self, name: impl Into<String>, value: impl Into<Word>) -> Self {
        let name = name.into();
        self.registers.retain(|(old, _)| *old != name);
        self.registers.push((name, value.into()));
        self
    }

    /// Adds an expectation.
    pub fn expecting(mut self, expectation: Expectation) -> Self {
        self.expect.push(expectation);
        self
    }

    /// Assembles the case's sources and runs them.
    pub fn run(&self, options: &Options) -> Result<Report, Error> {
        crate::assemble(self)?.run(self, options)
    }

    /// Points `refusal` at a key of the case file, such as `buffers.out`, if there is a file.
    pub(crate) fn refuse(&self, key: &str, refusal: Refusal) -> Error {
        self.locate(key, refusal).into()
    }

    pub(crate) fn locate(&self, key: &str, refusal: Refusal) -> Diagnostic {
        match &self.origin {
            Some(origin) => {
                let root = &origin.document.root;
                let own =
                    self.membership.as_ref().map(|it| root.find(&format!("tiles.{}", it.index)));
                let table = key.split_once('.').map_or("", |(table, _)| table);
                let has_key =
                    |tile: &&document::Node| !std::ptr::eq(tile.find(key), tile.find(table));
                origin
                    .document
                    .locate(refusal.at(&own.filter(has_key).unwrap_or(root).find(key).span))
            }
            None => refusal.into_diagnostic(),
        }
    }

    /// What was doubtful in the case file.
    pub(crate) fn warnings(&self) -> &[Diagnostic] {
        self.origin.as_ref().map_or(&[], |origin| &origin.warnings)
    }
}

/// The files that a case was read from: the case file, then its arrays and references.
pub fn case_files(case: &Case) -> &[PathBuf] {
    case.origin.as_ref().map_or(&[], |origin| &origin.files)
}

/// One tile's part of a buffer's or an expectation's data.
pub(crate) fn for_tile(data: &Array, per_tile: bool, tile: usize) -> Result<Array, Refusal> {
    if !per_tile {
        return Ok(data.clone());
    }
    ipusim_array::row(data, tile).ok_or_else(|| {
        Refusal::new(format!("its shape {:?} has no data for tile {tile}", data.shape()))
            .help("with `per_tile`, the first axis is the tile")
    })
}

/// Names become file names, so they may not lead to another folder.
pub(crate) fn check_name(name: &str) -> Result<(), Refusal> {
    let forbidden = |c: char| c.is_control() || matches!(c, '/' | '\\' | ':');
    if matches!(name, "" | "." | "..") || name.len() > 200 || name.contains(forbidden) {
        return Err(Refusal::new("this name cannot be used as a file name")
            .help("use up to 200 bytes, without `/`, `\\`, `:` or control characters"));
    }
    Ok(())
}
