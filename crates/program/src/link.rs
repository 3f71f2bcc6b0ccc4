//! Places the sections of several objects in tile memory and fills in their addresses.
//!
//! Every section is placed, so one program serves all its entries. An undefined symbol is only
//! noted here; [`Program::entry`] reports it if that entry can reach it.

use std::collections::HashMap;
use std::sync::Arc;

use ipusim_isa::{Arch, Mode, memory};

use crate::demangle::is_mangled;
use crate::matrix_modes::unknown_modes;
use crate::{
    Binding, Definition, Diagnostic, Diagnostics, Object, ObjectSymbol, Program, Refusal,
    Relocation, Section, SectionKind, Segment, Symbol, SymbolKind,
};

/// Instruction fetch runs this far past the last instruction.
const FETCH_AHEAD: u64 = 64;

/// Links objects that were assembled for `arch` or for an earlier architecture.
pub fn link(objects: &[Object], arch: Arch) -> Result<Program, Diagnostics> {
    link_builds(objects, &vec![0; objects.len()], arch)
}

/// Links several builds side by side; `builds` has each object's. Two builds may define the same
/// global symbol. An object sees its own build's, and else the first other's.
pub fn link_builds(
    objects: &[Object],
    builds: &[usize],
    arch: Arch,
) -> Result<Program, Diagnostics> {
    let _span = tracing::debug_span!("link", objects = objects.len()).entered();
    if let Some(object) = objects.iter().find(|object| object.arch > arch) {
        let message = format!("{} was assembled for {}, not {arch}", object.name, object.arch);
        return Err(Diagnostic::error(message)
            .help(format!("use `--arch {}`", object.arch))
            .into());
    }
    if objects.len() > 1 {
        objects.iter().try_for_each(Object::check_relocatable)?;
    }
    let mut linker = Linker { objects, builds, ..Linker::default() };
    let free = linker.place()?;
    linker.collect_globals();
    linker.relocate();
    if !linker.errors.is_empty() {
        return Err(Diagnostics(linker.errors));
    }
    linker.read_stack_notes();
    let warnings = objects.iter().flat_map(|object| object.warnings.iter().cloned());
    let warnings = warnings.chain(unknown_modes(&linker.segments)).collect();
    let vertices = objects.iter().flat_map(|object| object.vertices.iter().cloned()).collect();
    let symbols = linker.symbols();
    linker.find_functions(&symbols);
    let mentions = objects.iter().map(|object| object.mentions.clone()).collect();
    Ok(Program { arch, symbols, segments: linker.segments, warnings, mentions, vertices, free })
}

#[derive(Default)]
struct Linker<'a> {
    objects: &'a [Object],
    builds: &'a [usize],
    segments: Vec<Segment>,
    /// The segment of each loaded section, by object and section.
    placed: HashMap<(usize, usize), usize>,
    /// By build and name.
    globals: HashMap<(usize, &'a str), (usize, &'a ObjectSymbol)>,
    errors: Vec<Diagnostic>,
}

impl<'a> Linker<'a> {
    /// Returns the first free address.
    fn place(&mut self) -> Result<u32, Diagnostics> {
        let mut sections = Vec::new();
        for (owner, object) in self.objects.iter().enumerate() {
            let name: Arc<str> = object.name.as_str().into();
            let numbered = object.sections.iter().enumerate();
            sections
                .extend(numbered.map(|(index, section)| (section, (owner, index), name.clone())));
        }
        sections.retain(|(section, ..)| section.kind != SectionKind::Unloaded);
        sections.sort_by_key(|(section, ..)| {
            (
                section.address,
                section.kind,
                section.stand_in.is_some(),
                section.name != Section::TEXT,
            )
        });

        let (mut next, mut data_start) = (u64::from(memory::BASE), after_code(memory::BASE.into()));
        for (section, key @ (owner, _), object) in sections {
            let is_code = section.kind == SectionKind::Code;
            let (address, limit) = match is_code {
                _ if let Some(address) = section.address => (address.into(), memory::END),
                true => (next.next_multiple_of(section.align.max(4).into()), memory::REGION1),
                false => (next.max(data_start).next_multiple_of(section.align.into()), memory::END),
            };
            next = address + section.bytes.len() as u64;
            let segment = Segment {
                address: address.min(limit.into()) as u32,
                section: section.clone(),
                object,
                build: self.builds[owner],
                defines: Arc::clone(&self.objects[owner].defines),
                references: Vec::new(),
                undefined: Vec::new(),
                origin: key,
                indirect_calls: Vec::new(),
                stack: Default::default(),
                has_frame: false,
                function: None,
                caller: section.stand_in.as_ref().and_then(|it| it.caller).and_then(
                    |(index, offset)| {
                        Some(self.segments[*self.placed.get(&(owner, index))?].address + offset)
                    },
                ),
                pointers: Vec::new(),
            };
            if next > limit.into() {
                return Err(overflow(&segment, next, limit).into());
            } else if is_code {
                data_start = after_code(next);
            }
            self.placed.insert(key, self.segments.len());
            self.segments.push(segment);
        }
        // An image may have gaps anywhere, which are the loader's to find.
        let is_image = self.objects.iter().any(Object::is_image);
        Ok(if is_image { memory::BASE } else { next.max(data_start) as u32 })
    }

    fn collect_globals(&mut self) {
        for (owner, object) in self.objects.iter().enumerate() {
            for symbol in &object.symbols {
                if symbol.binding < Binding::Weak || symbol.definition == Definition::Undefined {
                    continue;
                }
                let key = (self.builds[owner], symbol.name.as_str());
                match self.globals.get(&key) {
                    Some(_) if symbol.binding == Binding::Weak => {}
                    Some(&(other, first)) if first.binding == Binding::Global => {
                        let has_room = self.errors.len() < Diagnostics::MAX_ERRORS;
                        self.errors.extend(
                            has_room.then(|| {
                                duplicate((object, symbol), (&self.objects[other], first))
                            }),
                        );
                    }
                    _ => drop(self.globals.insert(key, (owner, symbol))),
                }
            }
        }
    }

    /// The definition that a symbol stands for once other objects have had their say.
    fn winner(&self, owner: usize, symbol: &'a ObjectSymbol) -> (usize, &'a ObjectSymbol) {
        let shared = symbol.binding >= Binding::Weak || symbol.definition == Definition::Undefined;
        let builds = [self.builds[owner]].into_iter().chain(self.builds.iter().copied());
        let global =
            builds.filter(|_| shared).find_map(|it| self.globals.get(&(it, symbol.name.as_str())));
        global.copied().unwrap_or((owner, symbol))
    }

    fn target(&self, owner: usize, symbol: &'a ObjectSymbol) -> Target<'a> {
        let (owner, symbol) = self.winner(owner, symbol);
        match symbol.definition {
            Definition::Undefined if symbol.binding == Binding::Weak => Target::Value(0, None),
            Definition::Undefined => Target::Undefined(symbol.name.as_str().into()),
            Definition::Absolute(value) => Target::Value(value, None),
            Definition::InSection { section, offset } => match self.placed.get(&(owner, section)) {
                Some(&index) => {
                    Target::Value(self.segments[index].address.wrapping_add(offset), Some(index))
                }
                None => Target::Unloaded(&self.objects[owner].sections[section].name),
            },
        }
    }

    fn relocate(&mut self) {
        let targets_of = |(owner, object): (usize, &'a Object)| -> Vec<Target> {
            object.symbols.iter().map(|symbol| self.target(owner, symbol)).collect()
        };
        let targets: Vec<_> = self.objects.iter().enumerate().map(targets_of).collect();
        for segment in &mut self.segments {
            let (owner, _) = segment.origin;
            for relocation in std::mem::take(&mut segment.section.relocations) {
                if self.errors.len() == Diagnostics::MAX_ERRORS {
                    return;
                }
                let ObjectSymbol { name, size, kind, binding, definition, site, .. } =
                    &self.objects[owner].symbols[relocation.symbol];
                let is_label = (*size, *kind) == (0, SymbolKind::Label)
                    && *binding < Binding::Weak
                    && matches!(*definition, Definition::InSection { section, .. } if section == segment.origin.1);
                let site = site.as_ref().filter(|_| is_label);
                let line = site.and_then(|it| it.spans().last()).map(|it| it.line());
                self.errors.extend(
                    fill(segment, relocation, name, line, &targets[owner][relocation.symbol]).err(),
                );
            }
        }
    }

    fn read_stack_notes(&mut self) {
        for (owner, object) in self.objects.iter().enumerate() {
            for note in object.sections.iter().filter(|it| it.kind == SectionKind::Unloaded) {
                let is_sizes = note.name.starts_with(Section::STACK_SIZES);
                if !is_sizes && !note.name.starts_with(Section::INDIRECT_CALLS) {
                    continue;
                }
                let mut caller = None;
                for (number, used) in note.relocations.iter().enumerate() {
                    let target = self.target(owner, &object.symbols[used.symbol]);
                    let Target::Value(address, Some(index)) = target else { continue };
                    if is_sizes {
                        let segment = &mut self.segments[index];
                        let offset =
                            address.wrapping_add_signed(used.addend).wrapping_sub(segment.address);
                        let mode = segment.section.mode_at(offset).unwrap_or(Mode::Worker);
                        let size = note.bytes.get(used.offset as usize + 4..).unwrap_or_default();
                        segment.stack[mode as usize].add(size);
                        segment.has_frame |= note.name == Section::STACK_SIZES;
                    } else if number == 0 {
                        caller = Some(index);
                    } else if let Some(caller) = caller {
                        self.segments[caller].indirect_calls.push(index);
                    }
                }
            }
        }
    }

    /// A compiler gives each function a section of its own.
    fn find_functions(&mut self, symbols: &[Symbol]) {
        for (index, symbol) in symbols.iter().enumerate() {
            let segment = &mut self.segments[symbol.segment];
            let is_compiled =
                segment.has_frame || segment.stand_in().is_some() || is_mangled(&symbol.name);
            let is_whole =
                segment.range() == (symbol.address..symbol.address.wrapping_add(symbol.size));
            if is_compiled && is_whole && symbol.kind == SymbolKind::Function {
                segment.function = Some(index);
            }
        }
    }

    fn symbols(&self) -> Vec<Symbol> {
        let mut symbols = Vec::new();
        for (owner, object) in self.objects.iter().enumerate() {
            for symbol in object.symbols.iter().filter(|each| each.binding != Binding::Anonymous) {
                if std::ptr::eq(self.winner(owner, symbol).1, symbol)
                    && let Target::Value(address, Some(segment)) = self.target(owner, symbol)
                {
                    let ObjectSymbol { name, size, kind, binding, site, .. } = symbol.clone();
                    symbols.push(Symbol { name, address, size, kind, binding, segment, site });
                }
            }
        }
        symbols.sort_by_key(|symbol| symbol.address);
        symbols
    }
}

impl Program {
    /// This program with addresses for symbols that it leaves undefined, unless `address_of` has none.
    pub fn with_symbols(
        &self,
        address_of: impl Fn(&str) -> Option<u32>,
    ) -> Result<Option<Self>, Diagnostics> {
        let mut wanted = self.segments.iter().flat_map(|segment| &segment.undefined);
        if wanted.all(|(name, _)| address_of(name).is_none()) {
            return Ok(None);
        }
        let mut program = self.clone();
        for segment in &mut program.segments {
            for (name, relocation) in std::mem::take(&mut segment.undefined) {
                let address = address_of(&name).map(|address| Target::Value(address, None));
                fill(
                    segment,
                    relocation,
                    &name,
                    None,
                    &address.unwrap_or(Target::Undefined(Arc::clone(&name))),
                )?;
            }
        }
        Ok(Some(program))
    }
}

/// What a symbol turned out to be.
enum Target<'a> {
    /// An address with its segment, or a plain number.
    Value(u32, Option<usize>),
    Undefined(Arc<str>),
    /// It is in this section, which was not placed.
    Unloaded(&'a str),
}

fn fill(
    segment: &mut Segment,
    relocation: Relocation,
    name: &str,
    label_line: Option<u32>,
    target: &Target,
) -> Result<(), Diagnostic> {
    let Relocation { offset, kind, addend, .. } = relocation;
    match *target {
        Target::Value(address, referenced) => {
            let value = i64::from(address.wrapping_add_signed(addend));
            segment.references.extend(referenced);
            segment.pointers.push((segment.address + offset, address, label_line));
            kind.store(value, &mut segment.section.bytes[offset as usize..]);
            kind.check(value).map_err(|error| {
                segment.error_at(
                    offset,
                    format!("the address {value:#x}, from `{name}`, {error}"),
                    "used here",
                )
            })
        }
        Target::Undefined(ref name) => {
            segment.undefined.push((Arc::clone(name), relocation));
            Ok(())
        }
        Target::Unloaded(section) => {
            let message =
                format!("`{name}` is in the section `{section}`, which takes no tile memory");
            let help = r#"give the section flags: "ax" for code, "aw" for data, "a" for constants"#;
            Err(segment.error_at(offset, message, "used here").help(help))
        }
    }
}

/// The start of the first memory element that fetching code up to `end` leaves alone.
fn after_code(end: u64) -> u64 {
    (end + FETCH_AHEAD).next_multiple_of(memory::ELEMENT_BYTES.into())
}

fn overflow(segment: &Segment, end: u64, limit: u32) -> Diagnostic {
    let room = match segment.kind() {
        SectionKind::Code => "the part of tile memory that can hold code",
        _ => "tile memory",
    };
    let message = format!("the section `{}` does not fit in {room}", segment.name());
    let excess = end - u64::from(limit);
    segment
        .error_at(limit - segment.address, message, "memory runs out here")
        .code(Refusal::NO_ROOM)
        .note(format!("it would end {excess} bytes past the limit, {limit:#x}"))
}

pub(crate) fn duplicate(
    second: (&Object, &ObjectSymbol),
    first: (&Object, &ObjectSymbol),
) -> Diagnostic {
    let error = Diagnostic::error(format!("the global symbol `{}` is defined twice", first.1.name))
        .at_known(second.1.site.as_ref(), "defined again here")
        .note(format!("both {} and {} define it", first.0.name, second.0.name));
    match &first.1.site {
        Some(site) => error.related(site.clone(), "first defined here"),
        None => error,
    }
}
