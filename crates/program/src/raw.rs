//! Raw binaries: the bytes of `.text`, as they lie at the start of tile memory.

use ipusim_isa::{Arch, Instruction, OperandKind, Operation, memory};

use crate::{
    Binding, Definition, Diagnostic, Diagnostics, Object, ObjectSymbol, Program, Relocation,
    RelocationKind, Section, SectionKind, Segment,
};

impl Program {
    /// The bytes of `.text`, with a warning if the program holds more. When `.text` is empty, the
    /// other code sections stand in for it, as a linker's output would gather them.
    pub fn raw_text(&self) -> Result<(Vec<u8>, Option<Diagnostic>), Diagnostics> {
        let filled = || self.segments.iter().filter(|segment| !segment.bytes().is_empty());
        let has_text = filled().any(|segment| segment.name() == Section::TEXT);
        let (kept, dropped): (Vec<&Segment>, Vec<&Segment>) = filled().partition(|each| {
            each.kind() == SectionKind::Code && (each.name() == Section::TEXT || !has_text)
        });
        self.check_defined(kept.iter().copied())?;
        let mut bytes = Vec::new();
        for segment in kept {
            bytes.resize((segment.address - memory::BASE) as usize, 0);
            bytes.extend(segment.bytes());
        }
        let warning = dropped.first().map(|first| {
            let others = if dropped.len() > 1 {
                format!(" and {} more", dropped.len() - 1)
            } else {
                String::new()
            };
            Diagnostic::warning(format!(
                "a raw binary leaves out the section `{}`{others}",
                first.name()
            ))
            .help("`--format elf` keeps every section")
        });
        Ok((bytes, warning))
    }
}

impl Object {
    /// Takes `bytes` as code at the start of memory, with the symbol `main` at its first word.
    /// Addresses within it become relocations again.
    pub fn from_raw(name: &str, arch: Arch, bytes: Vec<u8>) -> Self {
        let mut section =
            Section { align: 8, bytes, ..Section::new(Section::TEXT, SectionKind::Code) };
        for (offset, word) in section.code_words().collect::<Vec<_>>() {
            let Some((kind, address)) = Instruction::decode(word).and_then(address_in) else {
                continue;
            };
            let addend = address - i64::from(memory::BASE);
            if (0..section.bytes.len() as i64).contains(&addend) {
                kind.store(0, &mut section.bytes[offset as usize..]);
                section.relocations.push(Relocation {
                    offset,
                    kind,
                    symbol: 0,
                    addend: addend as i32,
                });
            }
        }
        let start = |name, binding| ObjectSymbol {
            binding,
            ..ObjectSymbol::new(name, Definition::InSection { section: 0, offset: 0 })
        };
        let symbols =
            vec![start(Section::TEXT, Binding::Anonymous), start("main", Binding::Global)];
        let mut object = Self { sections: vec![section], symbols, ..Self::new(name, arch) };
        object.infer_modes();
        object
    }
}

/// The code address that an instruction may hold. The start of memory is a common constant.
fn address_in(instruction: Instruction) -> Option<(RelocationKind, i64)> {
    let last = instruction.form.operands.last()?;
    let value = last.extract(instruction.word);
    match (instruction.operation(), last.kind) {
        (Operation::Setzi, _) if value % 4 == 0 && value != memory::BASE.into() => {
            Some((RelocationKind::Abs20, value))
        }
        (Operation::Run | Operation::Runall, _) => None,
        (_, OperandKind::Target) => Some((RelocationKind::Abs19S2, value * 4)),
        _ => None,
    }
}
