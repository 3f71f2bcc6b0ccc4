//! A linked program: its bytes at their addresses, its symbols, and the map back to the source.

use std::collections::HashSet;
use std::ops::Range;
use std::path::Path;
use std::sync::Arc;

use ipusim_isa::{Arch, Mode};

use crate::stack::StackUse;
use crate::{
    Binding, Define, Defines, Diagnostic, Diagnostics, Mentions, Origin, Relocation, Section,
    SectionKind, Site, SourceFile, SymbolKind, Vertex, demangle,
};

#[derive(Clone, Debug)]
pub struct Program {
    pub(crate) arch: Arch,
    pub(crate) segments: Vec<Segment>,
    pub(crate) symbols: Vec<Symbol>,
    pub(crate) warnings: Vec<Diagnostic>,
    pub(crate) mentions: Vec<Mentions>,
    pub(crate) vertices: Vec<Vertex>,
    pub(crate) free: u32,
}

/// One section of one object, placed and relocated.
#[derive(Clone, Debug)]
pub struct Segment {
    pub(crate) address: u32,
    pub(crate) section: Section,
    pub(crate) object: Arc<str>,
    /// Which of the builds that were linked side by side.
    pub(crate) build: usize,
    pub(crate) defines: Arc<[Define]>,
    /// The segments that this one refers to.
    pub(crate) references: Vec<usize>,
    /// The names that it uses and nothing defines, each with a use.
    pub(crate) undefined: Vec<(Arc<str>, Relocation)>,
    /// The numbers of its object, and of its section there.
    pub(crate) origin: (usize, usize),
    /// The segments that it may call through pointers.
    pub(crate) indirect_calls: Vec<usize>,
    /// By mode.
    pub(crate) stack: [StackUse; 2],
    /// Whether a compiler's `.stack_sizes` lists it.
    pub(crate) has_frame: bool,
    /// Its symbol, if it is one compiled function or a stand-in.
    pub(crate) function: Option<usize>,
    pub(crate) caller: Option<u32>,
    /// The address of each field that names a symbol, that symbol's address, and its line if it
    /// is a label of this section with no size or type.
    pub(crate) pointers: Vec<(u32, u32, Option<u32>)>,
}

impl Segment {
    pub fn name(&self) -> &str {
        &self.section.name
    }

    pub fn kind(&self) -> SectionKind {
        self.section.kind
    }

    pub fn address(&self) -> u32 {
        self.address
    }

    /// Which of the builds that were linked side by side it belongs to.
    pub fn build(&self) -> usize {
        self.build
    }

    /// Its contents; zeros for bss.
    pub fn bytes(&self) -> &[u8] {
        &self.section.bytes
    }

    /// The address of each field that names a symbol, and that symbol's address.
    pub fn pointers(&self) -> impl Iterator<Item = (u32, u32)> {
        self.pointers.iter().map(|it| (it.0, it.1))
    }

    /// Those of the [`pointers`](Self::pointers) that name a local label of this section with no
    /// size or type, each with that label's line, or the line of the macro call that defines it.
    pub fn label_uses(&self) -> impl Iterator<Item = (u32, u32, u32)> {
        self.pointers.iter().filter_map(|it| Some((it.0, it.1, it.2?)))
    }

    pub fn stack_claims(&self) -> &[crate::StackClaim] {
        &self.section.stack_claims
    }

    pub fn range(&self) -> Range<u32> {
        self.address..self.address + self.section.bytes.len() as u32
    }

    /// The library routine that it is a copy of.
    pub fn stand_in(&self) -> Option<&str> {
        self.section.stand_in.as_ref().map(|it| it.routine.as_str())
    }

    /// The only instruction that calls this stand-in.
    pub fn caller(&self) -> Option<u32> {
        self.caller
    }

    /// Starts a message about the bytes at `offset`, naming the section if they have no source.
    pub(crate) fn error_at(&self, offset: u32, message: String, label: &str) -> Diagnostic {
        let error = Diagnostic::error(message);
        match self.section.origin_at(offset) {
            Some(origin) => error.at(origin.site.clone(), label),
            None => error.note(format!("at {}+{offset:#x} in {}", self.name(), self.object)),
        }
    }
}

/// A named address. `.L` labels are here too; numeric labels and constants are not.
#[derive(Clone, Debug)]
pub struct Symbol {
    pub name: String,
    pub address: u32,
    /// From `.size`, or 0.
    pub size: u32,
    pub kind: SymbolKind,
    pub binding: Binding,
    /// An index into [`Program::segments`].
    pub segment: usize,
    pub site: Option<Site>,
}

/// A place where a run can start.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Entry {
    pub address: u32,
    /// The mode that its first instruction was assembled for.
    pub mode: Mode,
}

impl Program {
    pub fn arch(&self) -> Arch {
        self.arch
    }

    /// In order of address. Some may be empty.
    pub fn segments(&self) -> &[Segment] {
        &self.segments
    }

    pub fn segment_at(&self, address: u32) -> Option<&Segment> {
        let after = self.segments.partition_point(|segment| segment.range().end <= address);
        self.segments.get(after).filter(|segment| segment.range().contains(&address))
    }

    /// The lowest address where more data may go: past the program's own, and in no memory element
    /// that instruction fetch touches.
    pub fn free_address(&self) -> u32 {
        self.free
    }

    /// What the assembler warned about.
    pub fn warnings(&self) -> &[Diagnostic] {
        &self.warnings
    }

    /// Those of each object.
    pub fn mentions(&self) -> &[Mentions] {
        &self.mentions
    }

    /// Those that `.gp` files describe.
    pub fn vertices(&self) -> &[Vertex] {
        &self.vertices
    }

    /// Whether any code came from a compiler, or stands in for its library.
    pub fn has_functions(&self) -> bool {
        self.segments.iter().any(|segment| segment.function.is_some())
    }

    /// The compiled function, or the stand-in, that holds `address`.
    pub fn function_at(&self, address: u32) -> Option<&Symbol> {
        Some(&self.symbols[self.segment_at(address)?.function?])
    }

    /// In order of address.
    pub fn symbols(&self) -> &[Symbol] {
        &self.symbols
    }

    /// The global symbol of this name, or else the first local one.
    pub fn symbol(&self, name: &str) -> Option<&Symbol> {
        self.symbols.iter().rev().filter(|each| each.name == name).max_by_key(|each| each.binding)
    }

    /// The last symbol at or before `address` in its segment, `.L` labels included. In compiled
    /// code, whose labels mean nothing to its author, it is the function.
    pub fn symbol_before(&self, address: u32) -> Option<&Symbol> {
        if let Some(function) = self.function_at(address) {
            return Some(function);
        }
        let start = self.segment_at(address)?.address;
        let before = &self.symbols[..self.symbols.partition_point(|each| each.address <= address)];
        let nearest = before.last().filter(|last| last.address >= start)?.address;
        let tied = before.iter().rev().take_while(|each| each.address == nearest);
        tied.max_by_key(|each| (!self.segments[each.segment].bytes().is_empty(), each.binding))
    }

    /// The mode that the instruction at `address` was assembled for.
    pub fn mode_at(&self, address: u32) -> Option<Mode> {
        let segment = self.segment_at(address)?;
        segment.section.mode_at(address - segment.address)
    }

    /// The statement that emitted the byte at `address`.
    pub fn site_at(&self, address: u32) -> Option<&Site> {
        Some(&self.origin_at(address)?.1.site)
    }

    /// The `#define`s that held where the statement at `address` was written.
    pub fn defines_at(&self, address: u32) -> Option<Defines> {
        let (segment, origin) = self.origin_at(address)?;
        Some(Defines { history: Arc::clone(&segment.defines), epoch: origin.epoch })
    }

    fn origin_at(&self, address: u32) -> Option<(&Segment, &Origin)> {
        let segment = self.segment_at(address)?;
        Some((segment, segment.section.origin_at(address - segment.address)?))
    }

    /// Each statement in a code section, in order, with the addresses that it fills. The halves of
    /// a bundle are two statements. Stand-ins have none.
    pub fn statements(&self) -> impl Iterator<Item = (Range<u32>, &Site)> {
        let code = self.segments.iter().filter(|segment| segment.kind() == SectionKind::Code);
        code.filter(|segment| segment.stand_in().is_none()).flat_map(|segment| {
            segment.section.origins.iter().map(|origin| {
                let start = segment.address + origin.offset;
                (start..start + origin.size, &origin.site)
            })
        })
    }

    /// The files that code came from, in order of first use.
    pub fn files(&self) -> Vec<&Arc<SourceFile>> {
        let mut files: Vec<&Arc<SourceFile>> = Vec::new();
        for span in self.statements().flat_map(|(_, site)| site.spans()) {
            if !files.iter().any(|file| file.name() == span.file().name()) {
                files.push(span.file());
            }
        }
        files
    }

    /// Where the code of a line starts: one address for each time the line was assembled. For a
    /// macro call, that is the macro's first statement. `file` may be the end of a path.
    pub fn addresses_of(&self, file: &str, line: u32) -> Vec<u32> {
        let mut addresses = Vec::new();
        let mut previous = Vec::new();
        for (range, site) in self.statements() {
            let calls = site.expansions().map(|expansion| &expansion.call);
            let instances: Vec<_> = std::iter::once(site)
                .chain(calls)
                .filter(|at| {
                    at.span.line() == line && Path::new(at.span.file().name()).ends_with(file)
                })
                .map(|at| at.expansion.as_ref().map(Arc::as_ptr))
                .collect();
            if instances.iter().any(|instance| !previous.contains(instance)) {
                addresses.push(range.start);
            }
            previous = instances;
        }
        addresses
    }

    /// Finds the code called `name`, and checks that all it can reach is defined.
    ///
    /// As with a linker that drops unused sections, an undefined symbol elsewhere is no error.
    pub fn entry(&self, name: &str) -> Result<Entry, Diagnostics> {
        self.entry_in(0, name)
    }

    /// The symbol that [`entry_in`](Self::entry_in) would start at.
    pub fn symbol_in(&self, build: usize, name: &str) -> Option<&Symbol> {
        let named = self.symbols.iter().rev().filter(|each| each.name == name);
        named.filter(|it| self.segments[it.segment].build == build).max_by_key(|it| it.binding)
    }

    /// As [`entry`](Self::entry), in one of the builds that were linked side by side.
    pub fn entry_in(&self, build: usize, name: &str) -> Result<Entry, Diagnostics> {
        let symbol = self.symbol_in(build, name).ok_or_else(|| self.unknown_entry(build, name))?;
        let segment = &self.segments[symbol.segment];
        if segment.kind() != SectionKind::Code || !segment.range().contains(&symbol.address) {
            let error = Diagnostic::error(format!("the entry `{name}` has no code after it"))
                .at_known(symbol.site.as_ref(), format!("in the section `{}`", segment.name()))
                .note("code goes in `.text`, or in a section whose name starts with `.text.`");
            return Err(error.into());
        }
        self.check_defined(self.reachable_from(&[symbol.segment]))?;
        // Padding or raw words may come before the section's first instruction.
        let first = segment.section.modes.first().map(|&(_, mode)| mode);
        let mode = self.mode_at(symbol.address).or(first).unwrap_or(Mode::Worker);
        Ok(Entry { address: symbol.address, mode })
    }

    fn unknown_entry(&self, build: usize, name: &str) -> Diagnostic {
        const LISTED: usize = 8;
        let in_code = |symbol: &&Symbol| {
            let segment = &self.segments[symbol.segment];
            segment.kind() == SectionKind::Code && segment.build == build
        };
        let code = || self.symbols.iter().filter(in_code);
        let error = Diagnostic::error(format!("the entry `{name}` is not defined"))
            .suggest(name, code().map(|symbol| &symbol.name));
        let codelet = format!("__runCodelet_{name}");
        let error = match self.symbol_in(build, &codelet) {
            Some(_) => error.help(format!("the entry of that vertex is `{codelet}`")),
            None => error,
        };
        let strongest = code().map(|symbol| symbol.binding.min(Binding::Weak)).max();
        let mut entries: Vec<&str> = code()
            .filter(|symbol| Some(symbol.binding) >= strongest && !symbol.name.starts_with(".L"))
            .map(|symbol| symbol.name.as_str())
            .collect();
        if entries.is_empty() {
            return error.note("the program has no labelled code");
        }
        entries.sort_by_key(|entry| !entry.contains(name));
        let mut list = entries[..entries.len().min(LISTED)].join("\n  ");
        if entries.len() > LISTED {
            list += &format!("\n  and {} more", entries.len() - LISTED);
        }
        error.note(format!("the program defines:\n  {list}"))
    }

    pub(crate) fn reachable_from<'a>(
        &'a self,
        starts: &[usize],
    ) -> impl Iterator<Item = &'a Segment> + use<'a> {
        let mut reached = vec![false; self.segments.len()];
        let mut pending = starts.to_vec();
        std::iter::from_fn(move || {
            let mut unseen = std::iter::from_fn(|| pending.pop());
            let index = unseen.find(|&index| !std::mem::replace(&mut reached[index], true))?;
            pending.extend(&self.segments[index].references);
            Some(&self.segments[index])
        })
    }

    /// Reports each symbol that the segments use and nothing defines, once for each object.
    pub(crate) fn check_defined<'a>(
        &self,
        segments: impl Iterator<Item = &'a Segment>,
    ) -> Result<(), Diagnostics> {
        let mut names = HashSet::new();
        let errors: Vec<Diagnostic> = segments
            .flat_map(|segment| {
                segment.undefined.iter().map(move |(name, used)| (name, segment, used.offset))
            })
            .filter(|&(name, ..)| names.insert(Arc::as_ptr(name)))
            .take(Diagnostics::MAX_ERRORS)
            .map(|(name, segment, offset)| self.undefined_symbol(name, segment, offset))
            .collect();
        if errors.is_empty() { Ok(()) } else { Err(Diagnostics(errors)) }
    }

    fn undefined_symbol(&self, name: &str, segment: &Segment, offset: u32) -> Diagnostic {
        let mut error = segment.error_at(offset, format!("undefined symbol `{name}`"), "used here");
        if demangle(name) != name {
            error = error.note(format!("that is `{}`", demangle(name)));
        }
        if let Some(local) = self.symbol(name) {
            let object = &self.segments[local.segment].object;
            return error.help(format!("{object} defines it, but without `.globl {name}`"));
        }
        let error = error.suggest(name, self.symbols.iter().map(|symbol| &symbol.name));
        if name.contains(char::is_lowercase) {
            error.help("add the source or object that defines it")
        } else {
            error.help(format!("if it is a build parameter, give it with `-D {name}=VALUE`"))
        }
    }
}
