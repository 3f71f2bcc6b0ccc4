//! Images: bytes that already have their addresses.

use ipusim_isa::{Arch, Mode, memory};

use crate::{Binding, Definition, Diagnostic, Object, ObjectSymbol, Section, SectionKind};

impl Object {
    /// Pieces of memory, each with its address. The one that holds `entry` is the supervisor's code,
    /// and `main` is there.
    pub fn from_image(
        name: &str,
        arch: Arch,
        entry: u32,
        pieces: impl IntoIterator<Item = (u32, Vec<u8>)>,
    ) -> Result<Self, Diagnostic> {
        let mut object = Self::new(name, arch);
        for (address, bytes) in pieces {
            object.add_piece(address, bytes, SectionKind::Data)?;
        }
        object.enter_at(entry)?;
        Ok(object)
    }

    pub(crate) fn is_image(&self) -> bool {
        self.sections.iter().any(|it| it.address.is_some())
    }

    pub(crate) fn check_relocatable(&self) -> Result<(), Diagnostic> {
        let message =
            || format!("{} is linked already, so it can only be run by itself", self.name);
        if self.is_image() { Err(Diagnostic::error(message())) } else { Ok(()) }
    }

    fn refuse_image(&self, why: String) -> Diagnostic {
        Diagnostic::error(format!("cannot load the image {}: {why}", self.name))
    }

    pub(crate) fn add_piece(
        &mut self,
        address: u32,
        bytes: Vec<u8>,
        kind: SectionKind,
    ) -> Result<(), Diagnostic> {
        let (length, end) = (bytes.len(), u64::from(address) + bytes.len() as u64);
        let overlaps = |it: &&Section| {
            it.address
                .is_some_and(|own| u64::from(own) < end && address < own + it.bytes.len() as u32)
        };
        if length == 0 {
            return Ok(());
        } else if address < memory::BASE || end > memory::END.into() {
            let why = format!("the {length} bytes at {address:#x} are not all in tile memory");
            return Err(self.refuse_image(why));
        } else if self.sections.len() == Self::MAX_PIECES {
            return Err(self.refuse_image(format!("it has more than {} pieces", Self::MAX_PIECES)));
        } else if let Some(other) = self.sections.iter().find(overlaps) {
            let why = format!("the bytes at {address:#x} overlap those at {}", other.name);
            return Err(self.refuse_image(why));
        }
        let section = Section::new(format!("{address:#x}"), kind);
        self.sections.push(Section { address: Some(address), bytes, ..section });
        Ok(())
    }

    const MAX_PIECES: usize = 4096;

    pub(crate) fn piece_at(&self, address: u32) -> Option<Definition> {
        self.sections.iter().enumerate().find_map(|(section, it)| {
            let offset = address.checked_sub(it.address?)?;
            (offset < it.bytes.len() as u32).then_some(Definition::InSection { section, offset })
        })
    }

    /// Names the entry `main`, unless something else has that name, and `_start` likewise.
    pub(crate) fn enter_at(&mut self, entry: u32) -> Result<(), Diagnostic> {
        let is_code = memory::is_executable(entry) && entry.is_multiple_of(4);
        let Some(at @ Definition::InSection { section, .. }) =
            self.piece_at(entry).filter(|_| is_code)
        else {
            return Err(self.refuse_image(format!("it has no code at its entry, {entry:#x}")));
        };
        self.sections[section].kind = SectionKind::Code;
        for section in self.sections.iter_mut().filter(|it| it.kind == SectionKind::Code) {
            section.set_mode(0, Mode::Supervisor);
        }
        for name in ["main", "_start"] {
            if self.symbols.iter().all(|it| it.name != name) {
                self.symbols
                    .push(ObjectSymbol { binding: Binding::Global, ..ObjectSymbol::new(name, at) });
            }
        }
        Ok(())
    }
}
