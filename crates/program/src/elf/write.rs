//! Objects to ELF.

use std::collections::HashMap;

use object::write::StringId;
use object::write::elf::{FileHeader, Rel, SectionHeader, SectionIndex, Sym, Writer};
use object::{Endianness, elf};

use super::{FORMAT, FORMAT_SYMBOL, MACHINE, MAX_SECTIONS, OS_ABI, flags, mark, merge};
use crate::{
    Binding, Definition, Diagnostic, Object, ObjectSymbol, Section, SectionKind, SymbolKind,
};

/// One relocatable file that holds all the objects, with a line table. `.L` labels are left out.
pub fn write_elf(objects: &[Object]) -> Result<Vec<u8>, Diagnostic> {
    let refuse = |reason: &dyn std::fmt::Display| {
        Diagnostic::error(format!("cannot make an object: {reason}"))
    };
    let mut merged = merge(objects)?;
    merged.record_origins();
    if merged.sections.len() > MAX_SECTIONS {
        return Err(refuse(&format!("it would have more than {MAX_SECTIONS} sections")));
    }
    let header = FileHeader {
        os_abi: OS_ABI,
        abi_version: 0,
        e_type: elf::ET_REL,
        e_machine: MACHINE,
        e_entry: 0,
        e_flags: elf::FileFlags(flags(merged.arch)),
    };
    write(&header, &merged.sections, &Table::new(&merged)).map_err(|error| refuse(&error))
}

/// The file's symbols after the null one, locals first, and each section's relocations.
struct Table {
    symbols: Vec<(ObjectSymbol, elf::SymbolType)>,
    relocations: Vec<Vec<Rel>>,
}

impl Table {
    fn new(Object { sections, symbols: all, .. }: &Object) -> Self {
        let at = |name, section, offset| {
            ObjectSymbol::new(name, Definition::InSection { section, offset })
        };
        let mut symbols: Vec<_> =
            (0..sections.len()).map(|index| (at("", index, 0), elf::STT_SECTION)).collect();
        symbols.push((
            ObjectSymbol::new(FORMAT_SYMBOL, Definition::Absolute(FORMAT)),
            elf::STT_NOTYPE,
        ));
        for (index, section) in sections.iter().enumerate() {
            symbols.extend(
                section
                    .modes
                    .iter()
                    .map(|&(offset, mode)| (at(mark(mode), index, offset), elf::STT_NOTYPE)),
            );
        }
        let mut named: Vec<usize> =
            (0..all.len()).filter(|&index| !is_private(&all[index])).collect();
        named.sort_by_key(|&index| all[index].binding > Binding::Local);
        let numbers: HashMap<usize, usize> =
            named.iter().copied().zip(symbols.len() + 1..).collect();
        symbols
            .extend(named.iter().map(|&index| (all[index].clone(), symbol_type(all[index].kind))));

        let relocations = sections.iter().map(|section| {
            let entries = section.relocations.iter().map(|relocation| {
                let (number, offset) =
                    match (numbers.get(&relocation.symbol), all[relocation.symbol].definition) {
                        (Some(&number), _) => (number, 0),
                        (None, Definition::InSection { section, offset }) => (section + 1, offset),
                        (None, Definition::Absolute(value)) => (0, value),
                        (None, Definition::Undefined) => (0, 0),
                    };
                Rel {
                    r_offset: relocation.offset.into(),
                    r_sym: number as u32,
                    r_type: elf::RelocationType(relocation.kind as u32),
                    r_addend: relocation.addend.wrapping_add_unsigned(offset).into(),
                }
            });
            entries.collect()
        });
        Self { symbols, relocations: relocations.collect() }
    }
}

fn is_private(symbol: &ObjectSymbol) -> bool {
    symbol.binding == Binding::Anonymous
        || (symbol.binding == Binding::Local && symbol.name.starts_with(".L"))
}

fn symbol_type(kind: SymbolKind) -> elf::SymbolType {
    match kind {
        SymbolKind::Label => elf::STT_NOTYPE,
        SymbolKind::Function => elf::STT_FUNC,
        SymbolKind::Object => elf::STT_OBJECT,
    }
}

fn stored_bytes(section: &Section) -> &[u8] {
    if section.kind == SectionKind::Bss { &[] } else { &section.bytes }
}

/// A section's name and file offset.
type Reserved = (StringId, u64);

/// Sections take the numbers from 1, in order. Their contents are aligned to 8 at most in the file.
fn write(
    header: &FileHeader,
    sections: &[Section],
    table: &Table,
) -> object::write::Result<Vec<u8>> {
    let relocated =
        || table.relocations.iter().enumerate().filter(|(_, entries)| !entries.is_empty());
    let rela_names: Vec<String> =
        relocated().map(|(index, _)| format!(".rela{}", sections[index].name)).collect();
    let mut file = Vec::new();
    let mut writer = Writer::new(Endianness::Little, false, &mut file);

    writer.reserve_file_header();
    let mut contents: Vec<Reserved> = Vec::new();
    for section in sections {
        writer.reserve_section_index();
        let offset = writer.reserve(stored_bytes(section).len() as u64, 8);
        contents.push((writer.add_section_name(section.name.as_bytes()), offset));
    }
    let mut relas: Vec<Reserved> = Vec::new();
    for ((_, entries), name) in relocated().zip(&rela_names) {
        writer.reserve_section_index();
        relas.push((
            writer.add_section_name(name.as_bytes()),
            writer.reserve_relocations(entries.len(), true),
        ));
    }
    writer.reserve_null_symbol_index();
    let mut names = Vec::new();
    for (symbol, _) in &table.symbols {
        writer.reserve_symbol_index(None);
        names.push((!symbol.name.is_empty()).then(|| writer.add_string(symbol.name.as_bytes())));
    }
    let symtab = writer.reserve_symtab_section_index();
    writer.reserve_symtab();
    writer.reserve_strtab_section_index();
    writer.reserve_strtab()?;
    writer.reserve_shstrtab_section_index();
    writer.reserve_shstrtab()?;
    writer.reserve_section_headers();

    writer.write_file_header(header)?;
    for section in sections {
        writer.write_align(8);
        writer.write(stored_bytes(section));
    }
    for (_, entries) in relocated() {
        writer.write_align_relocation();
        entries.iter().for_each(|entry| writer.write_relocation(true, entry));
    }
    writer.write_null_symbol();
    for ((symbol, kind), &name) in table.symbols.iter().zip(&names) {
        writer.write_symbol(&symbol_entry(symbol, *kind, writer.string_offset(name)));
    }
    writer.write_strtab();
    writer.write_shstrtab();

    writer.write_null_section_header();
    for (section, &(name, offset)) in sections.iter().zip(&contents) {
        writer.write_section_header(&section_header(
            section,
            writer.section_name_offset(Some(name)),
            offset,
        ));
    }
    for ((index, entries), &(name, offset)) in relocated().zip(&relas) {
        writer.write_relocation_section_header(
            name,
            SectionIndex(index as u32 + 1),
            symtab,
            offset,
            entries.len(),
            true,
        );
    }
    let locals = table.symbols.partition_point(|(symbol, _)| symbol.binding <= Binding::Local);
    writer.write_symtab_section_header(locals as u32 + 1);
    writer.write_strtab_section_header();
    writer.write_shstrtab_section_header();
    Ok(file)
}

fn symbol_entry(symbol: &ObjectSymbol, kind: elf::SymbolType, st_name: u32) -> Sym {
    let (section, st_shndx, value) = match symbol.definition {
        Definition::Undefined => (None, elf::SHN_UNDEF, 0),
        Definition::Absolute(value) => (None, elf::SHN_ABS, value),
        Definition::InSection { section, offset } => {
            (Some(section as u32 + 1), elf::SHN_UNDEF, offset)
        }
    };
    let binding = match symbol.binding {
        Binding::Anonymous | Binding::Local => elf::STB_LOCAL,
        Binding::Weak => elf::STB_WEAK,
        Binding::Global => elf::STB_GLOBAL,
    };
    let (st_value, st_size) = (value.into(), symbol.size.into());
    Sym {
        section,
        st_name,
        st_info: binding | kind,
        st_other: elf::SymbolOther(0),
        st_shndx,
        st_value,
        st_size,
    }
}

fn section_header(section: &Section, sh_name: u32, sh_offset: u64) -> SectionHeader {
    let (sh_type, sh_flags) = match section.kind {
        SectionKind::Code => (elf::SHT_PROGBITS, elf::SHF_ALLOC | elf::SHF_EXECINSTR),
        SectionKind::ReadOnly => (elf::SHT_PROGBITS, elf::SHF_ALLOC),
        SectionKind::Data => (elf::SHT_PROGBITS, elf::SHF_ALLOC | elf::SHF_WRITE),
        SectionKind::Bss => (elf::SHT_NOBITS, elf::SHF_ALLOC | elf::SHF_WRITE),
        SectionKind::Unloaded => (elf::SHT_PROGBITS, elf::SectionFlags(0)),
    };
    let (sh_size, sh_addralign) = (section.bytes.len() as u64, section.align.into());
    SectionHeader {
        sh_name,
        sh_type,
        sh_flags,
        sh_offset,
        sh_size,
        sh_addralign,
        ..SectionHeader::default()
    }
}
