//! Files that hold several objects: `ar` archives, and the `.gp` files that `popc` writes.

mod gp;
mod record;

use ipusim_isa::Arch;
use object::archive::{MAGIC, THIN_MAGIC};
use object::read::archive::ArchiveFile;

pub use self::gp::read_gp;
use crate::elf::{MAX_SECTIONS, merge};
use crate::{Binding, Definition, Diagnostic, Object, SectionKind, read_elf};

pub fn is_archive(bytes: &[u8]) -> bool {
    bytes.starts_with(&MAGIC) || bytes.starts_with(&THIN_MAGIC)
}

/// All the members as one object. Their definitions become weak, so that they give way to the rest
/// of the program and to earlier members, as if a linker had left them out.
pub fn read_archive(name: &str, file: &[u8]) -> Result<Object, Diagnostic> {
    let refuse = |why: &str| Diagnostic::error(format!("cannot read the archive {name}: {why}"));
    let damaged = |error: object::Error| refuse(&format!("it is damaged or cut short ({error})"));
    let archive = ArchiveFile::parse(file).map_err(damaged)?;
    if archive.is_thin() {
        return Err(refuse("it is thin, and holds only names").help("give the objects themselves"));
    }
    let members = archive.members().map(|member| {
        let member = member.map_err(damaged)?;
        let name = format!("{name}({})", String::from_utf8_lossy(member.name()));
        let mut object = read_elf(&name, member.data(file).map_err(damaged)?)?;
        for symbol in object.symbols.iter_mut().filter(|it| it.definition != Definition::Undefined)
        {
            symbol.binding = symbol.binding.min(Binding::Weak);
        }
        Ok(object)
    });
    join(name, members)
}

/// The members of a container share the limits of one object.
fn join(
    name: &str,
    members: impl Iterator<Item = Result<Object, Diagnostic>>,
) -> Result<Object, Diagnostic> {
    let (mut objects, mut bytes, mut tables, mut sections) = (Vec::new(), 0, 0, 0);
    for member in members {
        let member = member?;
        for section in &member.sections {
            let total =
                if section.kind == SectionKind::Unloaded { &mut tables } else { &mut bytes };
            *total += section.bytes.len();
            tables += section.name.len() + size_of_val(&section.relocations[..]);
        }
        tables += member.symbols.iter().map(|it| size_of_val(it) + it.name.len()).sum::<usize>();
        sections += member.sections.len();
        if bytes > Object::MAX_BYTES || tables > Object::MAX_TABLE_BYTES || sections > MAX_SECTIONS
        {
            return Err(Diagnostic::error(format!("cannot read {name}: it holds too much"))
                .note("its objects together may hold as much as one object"));
        }
        objects.push(member);
    }
    let arch = objects.iter().map(|object| object.arch).max().unwrap_or(Arch::Ipu2);
    Ok(Object { name: name.into(), arch, ..merge(&objects)? })
}
