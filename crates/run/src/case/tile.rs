//! The entries of `[[tiles]]`, and the case that each tile has of its own.

use std::sync::Arc;

use ipusim_chip::geometry::{self, TILES};
use ipusim_program::Refusal;
use ipusim_tile::NO_SOURCE;
use serde_json::Value as Json;

use super::{
    Buffer, Case, EntryContext, Expectation, Field, Word,
    document::Node,
    for_tile,
    reader::Reader,
    setting::{self, Keys, Setting, Written, keys},
    write::Writer,
};
use crate::{Build, Error, Source, noise::Noise};

/// One of the tiles of a case that exchange data. What it gives adds to the case's, or replaces it.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct CaseTile {
    /// Its physical id, which muxes take and `$TILE_ID` holds.
    pub id: usize,
    /// Sources in place of the case's, unless there are none.
    pub sources: Vec<Source>,
    /// Defines besides the case's.
    pub defines: Vec<(String, String)>,
    /// The symbol to start at.
    pub entry: Option<String>,
    /// Who runs it.
    pub context: Option<EntryContext>,
    /// Buffers besides the case's, or in place of those of the same names.
    pub buffers: Vec<Buffer>,
    /// Registers at entry, besides the case's.
    pub registers: Vec<(String, Word)>,
    /// The vertex state in place of the case's, unless it is empty.
    pub vertex: Vec<Field>,
    /// Supervisor CSRs at entry, besides the case's.
    pub csr: Vec<(String, Word)>,
    /// Expectations besides the case's, or in place of those of the same names.
    pub expect: Vec<Expectation>,
}

keys!(CaseTile {
    /// Its physical id, from 0 to 1471.
    id = id,
    /// Sources, in place of the case's.
    sources = sources,
    /// Defines, besides the case's.
    defines = defines,
    /// The symbol to start at.
    entry = entry,
    /// Who runs it, in place of the case's `context`.
    context = context,
    /// Buffers, besides the case's or in place of them.
    buffers = buffers,
    /// Registers at entry, besides the case's.
    registers = registers,
    /// The vertex state, in place of the case's.
    vertex = vertex,
    /// Supervisor CSRs at entry, besides the case's.
    csr = csr,
    /// What this tile's memory should hold at the end.
    expect = expect,
});

#[derive(Default)]
struct NumberKeys {
    logical: Option<usize>,
}

keys!(NumberKeys {
    /// Its number in Poplar, in place of `id`.
    logical = logical,
});

impl CaseTile {
    /// A tile that has nothing of its own yet.
    pub fn new(id: usize) -> Self {
        Self { id, ..Self::default() }
    }

    pub(crate) fn build(&self, base: &Build) -> Build {
        let sources = if self.sources.is_empty() { &base.sources } else { &self.sources };
        let defines = [&base.defines[..], &self.defines].concat();
        Build { sources: sources.clone(), defines, ..base.clone() }
    }
}

/// Refuses an id or a logical number that no tile has.
pub(crate) fn checked_id(id: usize) -> Result<u16, Refusal> {
    let unknown = || Refusal::new(format!("there is no tile {id}; a chip has {TILES}, from 0"));
    u16::try_from(id).ok().filter(|&id| id < TILES).ok_or_else(unknown)
}

fn read_id(node: &Node, reader: &mut Reader) -> Result<usize, Refusal> {
    let table = node.table(&[CaseTile::NAMES, NumberKeys::NAMES].concat())?;
    let number = |node: &Node| checked_id(reader.integer(node)?).map_err(|it| it.at(&node.span));
    match (table.get("id"), table.get("logical")) {
        (Some(id), None) => Ok(number(id)?.into()),
        (None, Some(logical)) => Ok(geometry::physical(number(logical)?).into()),
        (Some(_), Some(both)) => Err(both.refuse("`id` and `logical` both say which tile this is")),
        (None, None) => Err(node.refuse("this tile has no `id`")),
    }
}

impl Setting for Vec<CaseTile> {
    /// Each tile is read against the top level, with a room and random contents of its own.
    fn read(node: &Node, reader: &mut Reader) -> Result<Self, Refusal> {
        if let Ok(count) = reader.integer::<usize>(node) {
            let help =
                format!("list each in `[[tiles]]`, or run {count} that do not talk with `--tiles`");
            return Err(node.expected("a list of tiles").help(help));
        }
        let (shared, seed) = (reader.buffers.clone(), reader.seed);
        let spent = (reader.buffer_bytes, reader.expected_bytes);
        let mut tiles: Self = Vec::new();
        for node in node.items() {
            let id = read_id(node, reader)?;
            if tiles.iter().any(|it| it.id == id) {
                return Err(node.find("id").refuse(format!("tile {id} is listed twice")));
            }
            let table = node.table(&[CaseTile::NAMES, NumberKeys::NAMES].concat())?;
            (reader.buffers, reader.inherited) = (shared.clone(), shared.clone());
            // Whether they fit is the loader's to say, since some may replace the case's.
            (reader.buffer_bytes, reader.expected_bytes) = (0, spent.1);
            reader.seed = seed ^ Noise(id as u64).next();
            let mut tile = CaseTile::new(id);
            tile.read_keys(table, reader)?;
            tiles.push(tile);
        }
        (reader.buffers, reader.inherited, reader.seed) = (shared, Vec::new(), seed);
        (reader.buffer_bytes, reader.expected_bytes) = spent;
        Ok(tiles)
    }

    fn write(&self, writer: &Writer) -> Written {
        let tables = self
            .iter()
            .filter_map(|it| setting::write_table(it, &writer.for_tile(it.id)).transpose());
        Ok(Some(tables.collect::<Result<toml_edit::Value, _>>()?).filter(|_| !self.is_empty()))
    }

    fn schema() -> Json {
        let keys = [CaseTile::default().describe(), NumberKeys::default().describe()].concat();
        setting::list_schema(setting::closed_schema(keys))
    }
}

/// `own`, after those of `shared` that it does not replace.
pub(super) fn merged<T: Clone>(shared: &[T], own: &[T], name: fn(&T) -> &str) -> Vec<T> {
    let kept = shared.iter().filter(|it| own.iter().all(|other| name(other) != name(it)));
    kept.chain(own).cloned().collect()
}

/// The case that one tile's was made from, and the tile's place in it.
#[derive(Clone, Debug)]
pub(crate) struct Membership {
    pub whole: Arc<Case>,
    pub index: usize,
}

impl Case {
    /// The buffers of the tile at `index`, which has that row of any `per_tile` data.
    pub(super) fn tile_buffers(&self, index: usize) -> Result<Vec<Buffer>, Error> {
        let own = |it: Buffer| {
            let data = for_tile(&it.data, it.per_tile, index).map_err(|refusal| {
                self.refuse(
                    &format!("buffers.{}", it.name),
                    refusal.within(format!("buffer `{}`", it.name)),
                )
            })?;
            Ok(Buffer { data, per_tile: false, ..it })
        };
        merged(&self.buffers, &self.tiles[index].buffers, |it| &it.name)
            .into_iter()
            .map(own)
            .collect()
    }

    /// The case of each tile, as if it ran alone.
    pub(crate) fn members(&self) -> Result<Vec<Case>, Error> {
        let (whole, shared) = (Arc::new(self.clone()), Case { tiles: Vec::new(), ..self.clone() });
        let member = |(index, tile): (usize, &CaseTile)| {
            let own = |expect: &[Expectation]| {
                let own = |it: &Expectation| {
                    let (key, noun) =
                        (format!("expect.{}", it.name), format!("expectation `{}`", it.name));
                    let data = for_tile(&it.data, it.per_tile, index)
                        .map_err(|refusal| self.refuse(&key, refusal.within(noun)))?;
                    Ok(Expectation { data, per_tile: false, ..it.clone() })
                };
                expect.iter().map(own).collect::<Result<Vec<_>, Error>>()
            };
            let id = checked_id(tile.id)?;
            if self.tiles[..index].iter().any(|it| it.id == tile.id) {
                return Err(Error::new(format!("tile {id} is listed twice")));
            }
            let given = [("INCOMING_MUX", NO_SOURCE), ("TILE_ID", id.into())];
            let given = given.map(|(name, bits)| (name.to_owned(), Word::Bits(bits)));
            let mut case = Case {
                build: tile.build(&self.build),
                entry: tile.entry.clone().or(self.entry.clone()),
                context: tile.context.or(self.context),
                buffers: self.tile_buffers(index)?,
                registers: [&self.registers[..], &tile.registers].concat(),
                vertex: if tile.vertex.is_empty() { &self.vertex } else { &tile.vertex }.clone(),
                csr: [&given[..], &self.csr, &tile.csr].concat(),
                expect: own(&merged(&self.expect, &tile.expect, |it| &it.name))?,
                prng_seed: self.prng_seed.map(|seed| seed ^ Noise(id.into()).next()),
                membership: Some(Membership { whole: Arc::clone(&whole), index }),
                ..shared.clone()
            };
            for step in &mut case.steps {
                step.expect = own(&step.expect)?;
            }
            // A group may name buffers that only some tiles have.
            let is_elsewhere = |name: &String| {
                let has = |buffers: &[Buffer]| buffers.iter().any(|it| it.name == *name);
                !has(&case.buffers) && self.tiles.iter().any(|other| has(&other.buffers))
            };
            case.apart.iter_mut().for_each(|group| group.retain(|name| !is_elsewhere(name)));
            Ok(case)
        };
        self.tiles.iter().enumerate().map(member).collect()
    }
}
