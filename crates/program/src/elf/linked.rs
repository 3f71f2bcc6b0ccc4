//! A linked ELF file to an image. Nothing in the file is trusted.

use ipusim_isa::{Arch, memory};
use object::read::elf::{FileHeader as _, ProgramHeader as _, Sym as _};
use object::{LittleEndian as Little, elf};

use crate::{Binding, Diagnostic, Object, ObjectSymbol, SectionKind, SymbolKind};

/// The loaded segments, and the symbols that lie in them.
pub(super) fn read(
    name: &str,
    arch: Arch,
    header: &elf::FileHeader32<Little>,
    file: &[u8],
) -> Result<Object, Diagnostic> {
    let damaged =
        || Diagnostic::error(format!("cannot load the image {name}: it is damaged or cut short"));
    let mut object = Object::new(name, arch);
    let segments = header.program_headers(Little, file).map_err(|_| damaged())?;
    for segment in segments.iter().filter(|it| it.p_type(Little) == elf::PT_LOAD) {
        let (given, size) =
            (segment.data(Little, file).map_err(|()| damaged())?, segment.p_memsz(Little));
        if given.len() > size as usize || size > memory::BYTES {
            return Err(damaged());
        }
        let mut bytes = given.to_vec();
        bytes.resize(size as usize, 0);
        let is_code = segment.p_flags(Little).contains(elf::PF_X);
        let kind = if is_code { SectionKind::Code } else { SectionKind::Data };
        object.add_piece(segment.p_vaddr(Little), bytes, kind)?;
    }
    let sections = header.sections(Little, file).map_err(|_| damaged())?;
    let symbols = sections.symbols(Little, file, elf::SHT_SYMTAB).map_err(|_| damaged())?;
    let mut room = Object::MAX_BYTES;
    for symbol in symbols.iter() {
        let kind = match symbol.st_type() {
            elf::STT_FUNC => SymbolKind::Function,
            elf::STT_OBJECT => SymbolKind::Object,
            elf::STT_NOTYPE => SymbolKind::Label,
            _ => continue,
        };
        let name = symbols.symbol_name(Little, symbol).map_err(|_| damaged())?;
        room = room.checked_sub(name.len() + size_of::<ObjectSymbol>()).ok_or_else(damaged)?;
        let is_named = !name.is_empty() && !name.starts_with(b"$");
        if let Some(at) = object.piece_at(symbol.st_value(Little)).filter(|_| is_named) {
            let binding = if symbol.is_local() { Binding::Local } else { Binding::Weak };
            let plain = ObjectSymbol::new(String::from_utf8_lossy(name), at);
            object.symbols.push(ObjectSymbol {
                size: symbol.st_size(Little),
                kind,
                binding,
                ..plain
            });
        }
    }
    object.enter_at(header.e_entry(Little))?;
    Ok(object)
}
