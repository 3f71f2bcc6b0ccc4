//! What DWARF says of each word of an object's code: its line, and the calls inlined around it.

use std::collections::{BTreeSet, HashMap};
use std::ops::Range;
use std::path::{Component, PathBuf};
use std::sync::Arc;

use gimli::{AttributeValue, ColumnType, DebugLineOffset, EndianSlice, LittleEndian};

use super::is_debug_section;
use crate::{Definition, Object, SectionKind, demangle};

type Bytes<'a> = EndianSlice<'a, LittleEndian>;
type Dwarf<'a> = gimli::Dwarf<Bytes<'a>>;
type Unit<'a> = gimli::Unit<Bytes<'a>>;
type Header<'a> = gimli::LineProgramHeader<Bytes<'a>>;
type Entry<'a> = gimli::DebuggingInformationEntry<Bytes<'a>>;

/// Entries may overlap, so the size of the tables is no bound on the work.
const MAX_STEPS: u64 = 40_000_000;
const MAX_FILES: usize = 1024;
const MAX_LINE: u64 = 1_000_000;
const DEEPEST_INLINING: usize = 256;
/// Before each section, so that none starts at 0 or where another ends.
const GAP: u32 = 8;

#[derive(Debug, thiserror::Error)]
pub enum Fault {
    #[error("its debug sections are damaged ({0})")]
    Malformed(#[from] gimli::Error),
    #[error("its debug sections describe too much")]
    TooLarge,
}

#[derive(Clone, Copy)]
pub struct Place {
    /// An index into [`Lines::files`].
    pub file: usize,
    pub line: u32,
    /// From 1, or 0 if it is not known.
    pub column: u32,
}

/// Its place, and the innermost inlined call.
type Word = (Option<Place>, Option<u32>);

pub struct InlinedCall {
    pub name: Arc<str>,
    pub call: Place,
    /// An earlier one.
    pub parent: Option<usize>,
}

#[derive(Default)]
pub struct Lines {
    /// Each path, with the lines of it that are used.
    pub files: Vec<(String, BTreeSet<u32>)>,
    pub inlined: Vec<InlinedCall>,
    /// The address that each code section is given here, or a debug section's offset among those
    /// of its name.
    starts: Vec<u32>,
    /// By address.
    words: Vec<Word>,
    /// By the offset of a line table, and its number for the file.
    file_numbers: HashMap<(usize, u64), usize>,
    steps: u64,
}

impl Lines {
    pub fn read(object: &Object) -> Result<Self, Fault> {
        let mut lines = Self::default();
        let sections = lines.relocate(object);
        let dwarf = Dwarf::load(|id| {
            let bytes = sections.get(id.name()).map_or(&[][..], Vec::as_slice);
            Ok::<_, Fault>(Bytes::new(bytes, LittleEndian))
        })?;
        let length = |name| sections.get(name).map_or(0, Vec::len);
        let (mut folders, mut headers) = (HashMap::new(), dwarf.units());
        while let Some(header) = headers.next()? {
            lines.spend(length(".debug_abbrev") as u64 / 8)?;
            let unit = dwarf.unit(header)?;
            if let Some(program) = &unit.line_program {
                lines.spend(program.header().header_length() as u64)?;
                folders.insert(program.header().offset().0, unit.comp_dir);
                lines.read_inlining(&dwarf, &unit, program.header())?;
            }
        }
        // A line table needs no unit, and ours have none.
        let mut offset = 0;
        while offset < length(super::DEBUG_LINE) {
            let folder = folders.get(&offset).copied().flatten();
            let program = dwarf.debug_line.program(DebugLineOffset(offset), 4, folder, None)?;
            let header = program.header();
            offset += header.unit_length() + usize::from(header.format().initial_length_size());
            lines.read_rows(&dwarf, program, folder)?;
        }
        Ok(lines)
    }

    pub fn at(&self, section: usize, offset: u32) -> Option<(Place, Option<usize>)> {
        let &(place, inside) = self.words.get((self.starts[section] + offset) as usize / 4)?;
        Some((place?, inside.map(|call| call as usize)))
    }

    /// Links the debug sections, and gives their contents by name.
    fn relocate<'a>(&mut self, object: &'a Object) -> HashMap<&'a str, Vec<u8>> {
        let (mut joined, mut end) = (HashMap::<&str, Vec<u8>>::new(), GAP);
        for section in &object.sections {
            self.starts.push(if section.kind == SectionKind::Code {
                let next = end + (section.bytes.len() as u32 + GAP).next_multiple_of(4);
                std::mem::replace(&mut end, next)
            } else if is_debug_section(&section.name) {
                let all = joined.entry(&section.name).or_default();
                all.extend(&section.bytes);
                (all.len() - section.bytes.len()) as u32
            } else {
                0
            });
        }
        self.words = vec![(None, None); end as usize / 4];
        let tables =
            object.sections.iter().zip(&self.starts).filter(|(it, _)| it.kind != SectionKind::Code);
        for (section, &start) in tables {
            let Some(bytes) = joined.get_mut(section.name.as_str()) else { continue };
            for used in &section.relocations {
                let value = match object.symbols[used.symbol].definition {
                    Definition::InSection { section, offset } => {
                        self.starts[section].wrapping_add(offset)
                    }
                    Definition::Absolute(value) => value,
                    Definition::Undefined => 0,
                };
                let field = &mut bytes[(start + used.offset) as usize..];
                used.kind.store(value.wrapping_add_signed(used.addend).into(), field);
            }
        }
        joined
    }

    fn spend(&mut self, steps: u64) -> Result<(), Fault> {
        self.steps += steps;
        if self.steps > MAX_STEPS { Err(Fault::TooLarge) } else { Ok(()) }
    }

    fn words_in(&mut self, range: Range<u64>) -> Result<&mut [Word], Fault> {
        let index = |address: u64| address.div_ceil(4).min(self.words.len() as u64) as usize;
        let range = index(range.start)..index(range.end.max(range.start));
        self.spend(1 + range.len() as u64)?;
        Ok(&mut self.words[range])
    }

    fn read_rows<'a>(
        &mut self,
        dwarf: &Dwarf<'a>,
        program: gimli::IncompleteLineProgram<Bytes<'a>>,
        folder: Option<Bytes<'a>>,
    ) -> Result<(), Fault> {
        let (mut rows, mut open) = (program.rows(), None);
        while let Some((header, row)) = rows.next_row()? {
            if let Some((start, place)) = open {
                self.words_in(start..row.address())?.iter_mut().for_each(|it| it.0 = Some(place));
            }
            let column = if let ColumnType::Column(it) = row.column() { it.get() } else { 0 };
            let position = [row.file_index(), row.line().map_or(0, u64::from), column];
            // Line 0 is code that the compiler made up. It counts towards the line before it.
            let place = self.place(dwarf, header, folder, position)?.or(open.map(|(_, it)| it));
            open = place.filter(|_| !row.end_sequence()).map(|place| (row.address(), place));
        }
        Ok(())
    }

    fn read_inlining<'a>(
        &mut self,
        dwarf: &Dwarf<'a>,
        unit: &Unit<'a>,
        header: &Header<'a>,
    ) -> Result<(), Fault> {
        let (mut entries, mut names) = (unit.entries(), HashMap::new());
        let mut around: Vec<(isize, usize)> = Vec::new();
        while let Some(entry) = entries.next_dfs()? {
            self.spend(1 + entry.attrs().len() as u64)?;
            around.truncate(around.partition_point(|&(depth, _)| depth < entry.depth()));
            if entry.tag() != gimli::DW_TAG_inlined_subroutine || around.len() == DEEPEST_INLINING {
                continue;
            }
            let number = |name| match entry.attr_value(name) {
                Some(AttributeValue::FileIndex(index)) => index,
                value => value.and_then(|it| it.udata_value()).unwrap_or(0),
            };
            let position =
                [gimli::DW_AT_call_file, gimli::DW_AT_call_line, gimli::DW_AT_call_column];
            let place = self.place(dwarf, header, unit.comp_dir, position.map(number))?;
            let (Some(call), Some(origin)) = (place, declaration(entry)) else { continue };
            let name = match names.get(&origin) {
                Some(name) => Arc::clone(name),
                None => {
                    self.spend(1000)?;
                    let name = function_name(dwarf, unit, origin)?;
                    Arc::clone(names.entry(origin).or_insert(name))
                }
            };
            self.spend(64)?;
            let (index, parent) = (self.inlined.len(), around.last().map(|&(_, call)| call));
            self.inlined.push(InlinedCall { name, call, parent });
            around.push((entry.depth(), index));
            let mut ranges = dwarf.die_ranges(unit, entry)?;
            while let Some(range) = ranges.next()? {
                let words = self.words_in(range.begin..range.end)?;
                words.iter_mut().for_each(|it| it.1 = Some(index as u32));
            }
        }
        Ok(())
    }

    /// From a file's number, a line and a column.
    fn place<'a>(
        &mut self,
        dwarf: &Dwarf<'a>,
        header: &Header<'a>,
        folder: Option<Bytes<'a>>,
        [number, line, column]: [u64; 3],
    ) -> Result<Option<Place>, Fault> {
        let Some(entry) = header.file(number).filter(|_| (1..=MAX_LINE).contains(&line)) else {
            return Ok(None);
        };
        let key = (header.offset().0, number);
        if !self.file_numbers.contains_key(&key) {
            let mut path = PathBuf::new();
            let own = entry
                .directory(header)
                .filter(|_| entry.directory_index() != 0 || header.version() > 4);
            let own =
                own.into_iter().chain([entry.path_name()]).map(|it| dwarf.attr_line_string(it));
            for part in folder.map(Ok).into_iter().chain(own) {
                path.push(&*part?.to_string_lossy());
            }
            self.spend((path.as_os_str().len() + MAX_FILES) as u64)?;
            let path: PathBuf = path.components().filter(|it| *it != Component::CurDir).collect();
            let path = path.to_string_lossy();
            let index =
                self.files.iter().position(|(known, _)| *known == path).unwrap_or_else(|| {
                    self.files.push((path.into(), BTreeSet::new()));
                    self.files.len() - 1
                });
            self.file_numbers.insert(key, index);
        }
        if self.files.len() > MAX_FILES {
            return Err(Fault::TooLarge);
        }
        let (file, line) = (self.file_numbers[&key], line as u32);
        let used = &mut self.files[file].1;
        // A file that is not found takes a byte for each line.
        let growth = line.saturating_sub(used.last().copied().unwrap_or(0));
        used.insert(line);
        self.spend(u64::from(growth) + 4)?;
        Ok(Some(Place { file, line, column: column.min(MAX_LINE) as u32 }))
    }
}

/// The entry that says more about the same function.
fn declaration(entry: &Entry) -> Option<gimli::UnitOffset> {
    let links = [gimli::DW_AT_abstract_origin, gimli::DW_AT_specification];
    match links.into_iter().find_map(|name| entry.attr_value(name))? {
        AttributeValue::UnitRef(offset) => Some(offset),
        _ => None,
    }
}

fn function_name<'a>(
    dwarf: &Dwarf<'a>,
    unit: &Unit<'a>,
    mut offset: gimli::UnitOffset,
) -> Result<Arc<str>, Fault> {
    const LONGEST_CHAIN: usize = 4;
    const LONGEST_NAME: usize = 2000;
    for _ in 0..LONGEST_CHAIN {
        let entry = unit.entry(offset)?;
        let names = [gimli::DW_AT_linkage_name, gimli::DW_AT_name];
        if let Some(name) = names.into_iter().find_map(|name| entry.attr_value(name)) {
            let name = dwarf.attr_string(unit, name)?.slice();
            let name = String::from_utf8_lossy(&name[..name.len().min(LONGEST_NAME)]);
            return Ok(demangle(&name).into());
        }
        offset = declaration(&entry).unwrap_or(offset);
    }
    Ok("a function".into())
}
