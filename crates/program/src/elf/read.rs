//! ELF to an object. Nothing in the file is trusted.

use std::collections::{HashMap, HashSet};

use ipusim_isa::{Arch, Mode};
use object::read::elf::{
    FileHeader as _, Rela as _, SectionHeader as _, SectionTable, Sym as _, SymbolTable,
};
use object::{LittleEndian as Little, SectionIndex, SymbolIndex, elf};

use super::{FORMAT, FORMAT_SYMBOL, MACHINE, MAX_SECTIONS, flags, mark};
use crate::lines::is_debug_section;
use crate::{
    Binding, Definition, Diagnostic, Object, ObjectSymbol, Relocation, RelocationKind, Section,
    SectionKind, SymbolKind,
};

type Header = elf::FileHeader32<Little>;

#[derive(Debug, thiserror::Error)]
enum Fault {
    #[error("it is damaged or cut short ({0})")]
    Malformed(#[from] object::Error),
    #[error("it is damaged ({0})")]
    Inconsistent(&'static str),
    #[error("it is for another kind of processor, not the IPU")]
    OtherMachine,
    #[error("it is for an IPU other than ipu2 or ipu21 (flags {0:#x})")]
    OtherArch(u32),
    #[error("a later ipusim wrote it, in format {0}; assemble it again")]
    LaterFormat(u32),
    #[error("it is neither a relocatable object nor a linked program")]
    OtherType,
    #[error("it has a relocation of the unknown type {0}")]
    UnknownRelocation(u32),
    #[error("it has more than {0} {1}")]
    TooLarge(usize, &'static str),
}

pub fn is_elf(bytes: &[u8]) -> bool {
    bytes.starts_with(&elf::ELFMAG)
}

/// `name` is what messages call the file. Notes that no tool here reads are left empty.
pub fn read_elf(name: &str, file: &[u8]) -> Result<Object, Diagnostic> {
    let refuse = |fault| Diagnostic::error(format!("cannot read the object {name}: {fault}"));
    match identify(file).map_err(refuse)? {
        (header, arch) if header.e_type(Little) == elf::ET_EXEC => {
            super::linked::read(name, arch, header, file)
        }
        (header, arch) => read(name, header, arch, file).map_err(refuse),
    }
}

fn identify(file: &[u8]) -> Result<(&Header, Arch), Fault> {
    let is_wide_or_big_endian = matches!(file, [_, _, _, _, 2, ..] | [_, _, _, _, _, 2, ..]);
    if is_elf(file) && is_wide_or_big_endian {
        return Err(Fault::OtherMachine);
    }
    let header = Header::parse(file)?;
    if header.e_machine(Little) != MACHINE {
        return Err(Fault::OtherMachine);
    } else if ![elf::ET_REL, elf::ET_EXEC].contains(&header.e_type(Little)) {
        return Err(Fault::OtherType);
    }
    let found = header.e_flags(Little).0 & 0xff;
    // Flags of 0 link with any architecture, as the earliest does.
    let arch = Arch::ALL.into_iter().find(|&arch| found == 0 || flags(arch) == found);
    Ok((header, arch.ok_or(Fault::OtherArch(found))?))
}

fn read(name: &str, header: &Header, arch: Arch, file: &[u8]) -> Result<Object, Fault> {
    let headers = header.sections(Little, file)?;
    let symbols = headers.symbols(Little, file, elf::SHT_SYMTAB)?;
    let object = Object::new(name, arch);
    let (placed, grouped, format, bytes, table_bytes) = Default::default();
    let mut reader =
        Reader { file, headers, symbols, object, placed, grouped, format, bytes, table_bytes };
    reader.sections()?;
    reader.symbols()?;
    reader.relocations()?;
    let has_marks = reader.object.sections.iter().any(|section| !section.modes.is_empty());
    match (reader.format, has_marks) {
        (Some(format), _) if format > FORMAT => return Err(Fault::LaterFormat(format)),
        (_, false) => reader.object.infer_modes(),
        (None, true) => reader.object.convert_first_format_modes(),
        (Some(_), true) => {}
    }
    Ok(reader.object)
}

struct Reader<'a> {
    file: &'a [u8],
    headers: SectionTable<'a, Header>,
    symbols: SymbolTable<'a, Header>,
    /// Its symbols are numbered as the file's are.
    object: Object,
    placed: HashMap<SectionIndex, usize>,
    /// The sections of COMDAT groups, which other objects may hold too.
    grouped: HashSet<SectionIndex>,
    format: Option<u32>,
    bytes: usize,
    table_bytes: usize,
}

impl Reader<'_> {
    fn spend(&mut self, table_bytes: usize) -> Result<(), Fault> {
        self.table_bytes += table_bytes;
        let too_large =
            Fault::TooLarge(Object::MAX_TABLE_BYTES, "bytes of names, symbols and relocations");
        if self.table_bytes > Object::MAX_TABLE_BYTES { Err(too_large) } else { Ok(()) }
    }

    fn name(&mut self, bytes: &[u8]) -> Result<String, Fault> {
        self.spend(bytes.len() + size_of::<ObjectSymbol>())?;
        Ok(String::from_utf8_lossy(bytes).into())
    }

    /// Adds a section of zeros.
    fn add_section(
        &mut self,
        name: String,
        kind: SectionKind,
        size: u32,
        align: u32,
    ) -> Result<usize, Fault> {
        self.bytes += size as usize;
        if self.bytes > Object::MAX_BYTES {
            return Err(Fault::TooLarge(Object::MAX_BYTES, "bytes in all sections"));
        } else if self.object.sections.len() == MAX_SECTIONS {
            return Err(Fault::TooLarge(MAX_SECTIONS, "sections"));
        } else if !align.max(1).is_power_of_two() || align as usize > Object::MAX_BYTES {
            return Err(Fault::Inconsistent("a section has an impossible alignment"));
        }
        let name = if name.is_empty() { ".unnamed".into() } else { name };
        self.object.sections.push(Section {
            align: align.max(1),
            bytes: vec![0; size as usize],
            ..Section::new(name, kind)
        });
        Ok(self.object.sections.len() - 1)
    }

    fn sections(&mut self) -> Result<(), Fault> {
        for (index, header) in self.headers.enumerate() {
            let has = |flag: elf::SectionFlags| header.sh_flags(Little).0 & flag.0 != 0;
            let kind = match header.sh_type(Little) {
                elf::SHT_NULL | elf::SHT_SYMTAB | elf::SHT_STRTAB | elf::SHT_RELA => continue,
                elf::SHT_REL => return Err(Fault::Inconsistent("its relocations have no addends")),
                _ if !has(elf::SHF_ALLOC) => SectionKind::Unloaded,
                elf::SHT_NOBITS => SectionKind::Bss,
                _ if has(elf::SHF_EXECINSTR) => SectionKind::Code,
                _ if has(elf::SHF_WRITE) => SectionKind::Data,
                _ => SectionKind::ReadOnly,
            };
            let name = self.name(self.headers.section_name(Little, header)?)?;
            let size = if kind == SectionKind::Unloaded { 0 } else { header.sh_size(Little) };
            let is_wanted_note = is_debug_section(&name)
                || [Section::STACK_SIZES, Section::INDIRECT_CALLS]
                    .iter()
                    .any(|it| name.starts_with(it));
            let placed = self.add_section(name, kind, size, header.sh_addralign(Little))?;
            if kind != SectionKind::Bss && (size > 0 || is_wanted_note) {
                let bytes = header.data(Little, self.file)?;
                self.spend(bytes.len() - size as usize)?;
                self.object.sections[placed].bytes = bytes.to_vec();
            }
            self.grouped.extend(has(elf::SHF_GROUP).then_some(index));
            self.placed.insert(index, placed);
        }
        Ok(())
    }

    fn symbols(&mut self) -> Result<(), Fault> {
        let mut marks = Vec::new();
        for (index, entry) in self.symbols.enumerate() {
            let mut symbol = self.symbol(index, entry)?;
            let mode = [Mode::Supervisor, Mode::Worker]
                .into_iter()
                .find(|&mode| mark(mode) == symbol.name);
            if let (Some(mode), Definition::InSection { section, offset }) =
                (mode, symbol.definition)
            {
                marks.push((section, offset, mode));
                symbol.binding = Binding::Anonymous;
            }
            if let (FORMAT_SYMBOL, Definition::Absolute(format)) =
                (&*symbol.name, symbol.definition)
            {
                (self.format, symbol.binding) = (Some(format), Binding::Anonymous);
            }
            self.object.symbols.push(symbol);
        }
        marks.sort_by_key(|&(_, offset, _)| offset);
        marks.into_iter().for_each(|(section, offset, mode)| {
            self.object.sections[section].set_mode(offset, mode)
        });
        Ok(())
    }

    fn symbol(
        &mut self,
        index: SymbolIndex,
        entry: &elf::Sym32<Little>,
    ) -> Result<ObjectSymbol, Fault> {
        let mut name = self.name(self.symbols.symbol_name(Little, entry)?)?;
        let (value, size) = (entry.st_value(Little), entry.st_size(Little));
        let mut binding = match entry.st_bind() {
            _ if name.is_empty() || matches!(entry.st_type(), elf::STT_SECTION | elf::STT_FILE) => {
                Binding::Anonymous
            }
            elf::STB_WEAK => Binding::Weak,
            elf::STB_LOCAL if !entry.is_undefined(Little) => Binding::Local,
            _ => Binding::Global,
        };
        let definition = match self.symbols.symbol_section(Little, entry, index)? {
            Some(section) => {
                if self.grouped.contains(&section) {
                    binding = binding.min(Binding::Weak);
                }
                let &section = self
                    .placed
                    .get(&section)
                    .ok_or(Fault::Inconsistent("a symbol is in no section"))?;
                if name.is_empty() {
                    name = self.name(self.object.sections[section].name.clone().as_bytes())?;
                }
                Definition::InSection { section, offset: value }
            }
            None if entry.is_common(Little) => {
                binding = binding.min(Binding::Weak);
                Definition::InSection {
                    section: self.add_section(".bss".into(), SectionKind::Bss, size, value)?,
                    offset: 0,
                }
            }
            None if entry.is_undefined(Little) && binding != Binding::Anonymous => {
                Definition::Undefined
            }
            None => Definition::Absolute(value),
        };
        let kind = match entry.st_type() {
            elf::STT_FUNC => SymbolKind::Function,
            elf::STT_OBJECT | elf::STT_COMMON => SymbolKind::Object,
            _ => SymbolKind::Label,
        };
        Ok(ObjectSymbol { name, definition, size, kind, binding, site: None })
    }

    fn relocations(&mut self) -> Result<(), Fault> {
        for header in self.headers.iter() {
            let Some((entries, _)) = header.rela(Little, self.file)? else { continue };
            self.spend(entries.len() * size_of::<Relocation>())?;
            let target = self.placed.get(&header.info_link(Little));
            let section = &mut self.object.sections
                [*target.ok_or(Fault::Inconsistent("relocations are for no section"))?];
            let is_note = section.kind == SectionKind::Unloaded;
            if is_note && section.bytes.is_empty() {
                continue;
            }
            for entry in entries.iter().filter(|entry| entry.r_type(Little).0 != 0) {
                let (number, offset, symbol) =
                    (entry.r_type(Little).0, entry.r_offset(Little), entry.r_sym(Little) as usize);
                let known =
                    RelocationKind::ALL.into_iter().find(|&(kind, _)| kind as u32 == number);
                if is_note && known.is_none() {
                    continue;
                }
                let (kind, _) = known.ok_or(Fault::UnknownRelocation(number))?;
                if section.kind == SectionKind::Bss
                    || offset as usize + kind.size() > section.bytes.len()
                {
                    return Err(Fault::Inconsistent(
                        "a relocation is outside its section's contents",
                    ));
                } else if symbol >= self.object.symbols.len() {
                    return Err(Fault::Inconsistent("a relocation has no symbol"));
                }
                section.relocations.push(Relocation {
                    offset,
                    kind,
                    symbol,
                    addend: entry.r_addend(Little),
                });
            }
        }
        Ok(())
    }
}
