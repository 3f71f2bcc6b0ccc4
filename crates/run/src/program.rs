//! Assembling and linking, once for any number of runs.

use std::{fmt, path::PathBuf, str::FromStr, sync::Arc};

use ipusim_program::{Diagnostics, Object, Refusal, SourceFile};

use crate::{Case, Error, Options, Report, Step, load::Loaded, runtime};

/// A generation of the IPU.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Arch {
    /// GC200 and Bow.
    Ipu2,
    /// C600, which adds 8-bit floats.
    #[default]
    Ipu21,
}

impl Arch {
    pub(crate) const ALL: [Self; 2] = [Self::Ipu2, Self::Ipu21];

    /// `ipu2` or `ipu21`.
    pub fn name(self) -> &'static str {
        self.inner().name()
    }

    pub(crate) fn inner(self) -> ipusim_isa::Arch {
        match self {
            Arch::Ipu2 => ipusim_isa::Arch::Ipu2,
            Arch::Ipu21 => ipusim_isa::Arch::Ipu21,
        }
    }

    pub(crate) fn named(name: &str) -> Result<Self, Refusal> {
        let found = Self::ALL.into_iter().find(|it| it.name().eq_ignore_ascii_case(name));
        let unknown = || format!("unknown architecture `{name}`; expected `ipu2` or `ipu21`");
        found.ok_or_else(|| Refusal::new(unknown()))
    }
}

#[doc(hidden)]
impl From<Arch> for ipusim_isa::Arch {
    fn from(arch: Arch) -> Self {
        arch.inner()
    }
}

impl FromStr for Arch {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self, Error> {
        Ok(Self::named(name)?)
    }
}

impl fmt::Display for Arch {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

/// One input of a build.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Source {
    /// An assembly source, a relocatable object, an archive, a `.gp` file or a linked ELF file on disk.
    File(PathBuf),
    /// Assembly held in memory.
    Text {
        /// What messages call it.
        name: String,
        /// The assembly.
        text: String,
    },
    /// Bytes that have their addresses already.
    Image {
        /// What messages call it.
        name: String,
        /// Where the supervisor starts. It gets the symbol `main`.
        entry: u32,
        /// Each address, and the bytes from there on.
        pieces: Vec<(u32, Vec<u8>)>,
    },
}

/// What to assemble, and how.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct Build {
    /// Each is assembled by itself, and then all are linked.
    pub sources: Vec<Source>,
    /// Folders to search for `#include`d files.
    pub include: Vec<PathBuf>,
    /// Preprocessor defines, as name and text. A later one replaces an earlier one.
    pub defines: Vec<(String, String)>,
    /// The architecture to assemble for and to run as.
    pub arch: Arch,
}

impl Build {
    /// A build of these files.
    pub fn new(files: impl IntoIterator<Item = impl Into<PathBuf>>) -> Self {
        let sources = files.into_iter().map(|file| Source::File(file.into())).collect();
        Self { sources, ..Self::default() }
    }

    /// A build of assembly held in memory. Messages call it `name`.
    pub fn from_text(name: impl Into<String>, text: impl Into<String>) -> Self {
        Self {
            sources: vec![Source::Text { name: name.into(), text: text.into() }],
            ..Self::default()
        }
    }

    /// A build of bytes at addresses, which the supervisor enters at `entry`.
    pub fn from_image(
        name: impl Into<String>,
        entry: u32,
        pieces: impl IntoIterator<Item = (u32, Vec<u8>)>,
    ) -> Self {
        let image =
            Source::Image { name: name.into(), entry, pieces: pieces.into_iter().collect() };
        Self { sources: vec![image], ..Self::default() }
    }

    /// Adds a preprocessor define.
    pub fn define(mut self, name: impl Into<String>, value: impl fmt::Display) -> Self {
        self.defines.push((name.into(), value.to_string()));
        self
    }

    /// Assembles and links the sources.
    pub fn assemble(&self) -> Result<Program, Error> {
        Program::link(self, vec![self.clone()])
    }

    pub(crate) fn objects(&self) -> Result<Vec<Object>, Error> {
        if self.sources.is_empty() {
            let help = "name a source beside the case, or list some in the case's `sources`";
            return Err(Refusal::new("there is nothing to assemble").help(help).into());
        }
        let options = ipusim_asm::Options {
            arch: self.arch.inner(),
            defines: self.defines.clone(),
            include: self.include.clone(),
        };
        let assemble = |source: &Source| match source {
            Source::File(path) => ipusim_asm::load(path, &options, &ipusim_asm::Disk),
            Source::Image { name, entry, pieces } => {
                Ok(Object::from_image(name, options.arch, *entry, pieces.iter().cloned())?)
            }
            Source::Text { name, text } => {
                ipusim_asm::assemble(SourceFile::new(name, text), &options, &ipusim_asm::Disk)
            }
        };
        self.sources.iter().map(assemble).collect::<Result<_, _>>().map_err(Error::from)
    }
}

/// The distinct builds that the calls of a case run. Cases with the same ones can share a program.
pub fn builds(case: &Case) -> Vec<Build> {
    let case = case.membership.as_ref().map_or(case, |it| &it.whole);
    if case.tiles.is_empty() {
        return builds_from(&case.build, case);
    }
    let mut seen = std::collections::HashSet::new();
    let all = case.tiles.iter().flat_map(|tile| builds_from(&tile.build(&case.build), case));
    all.filter(|build| seen.insert(build.clone())).collect()
}

fn builds_from(base: &Build, case: &Case) -> Vec<Build> {
    let mut builds = Vec::from_iter(case.steps.is_empty().then(|| base.clone()));
    for build in case.steps.iter().map(|step| step.build(base)) {
        if !builds.contains(&build) {
            builds.push(build);
        }
    }
    builds
}

/// Assembles all that a case calls, as one program. Of `[[tiles]]`, that is the first one's.
pub fn assemble(case: &Case) -> Result<Program, Error> {
    let first = case.tiles.first().map(|tile| tile.build(&case.build));
    Program::link(&case.build, builds_from(first.as_ref().unwrap_or(&case.build), case))
}

/// Assembles each source of a build without linking.
pub fn objects(build: &Build) -> Result<Vec<Object>, Error> {
    build.objects()
}

/// Linked tile code. Clones share it, and any number of threads can run it at once.
#[derive(Clone)]
pub struct Program {
    linked: Arc<ipusim_program::Program>,
    /// What steps add their sources and defines to.
    base: Arc<Build>,
    /// Those that were linked side by side.
    builds: Arc<[Build]>,
    /// What was linked, and the build that each belongs to.
    objects: Arc<(Vec<Object>, Vec<usize>)>,
}

/// A program's symbols, sections and source map.
pub fn linked(program: &Program) -> &ipusim_program::Program {
    &program.linked
}

impl Program {
    fn link(base: &Build, builds: Vec<Build>) -> Result<Self, Error> {
        let (mut objects, mut owners) = (Vec::new(), Vec::new());
        for (index, build) in builds.iter().enumerate() {
            objects.extend(build.objects()?);
            owners.resize(objects.len(), index);
        }
        let linked = Arc::new(ipusim_program::link_builds(&objects, &owners, base.arch.inner())?);
        let objects = Arc::new((objects, owners));
        Ok(Self { linked, base: Arc::new(base.clone()), builds: builds.into(), objects })
    }

    pub(crate) fn linked(&self) -> &Arc<ipusim_program::Program> {
        &self.linked
    }

    /// The program of one of the `[[tiles]]`, whose own case is `case`.
    pub(crate) fn for_tile(&self, tile: &crate::CaseTile, case: &Case) -> Result<Self, Error> {
        Self { base: Arc::new(tile.build(&self.base)), ..self.clone() }.with_builds_of(case)
    }

    /// Which of the builds a step runs.
    pub(crate) fn build_of(&self, step: &Step) -> Option<usize> {
        let wanted = step.build(&self.base);
        self.builds.iter().position(|build| *build == wanted)
    }

    /// This program with all that a case's `steps` need, or with `any_entry` all that any call may.
    /// Routines that no entry reaches are left out, so that they move nothing.
    pub(crate) fn completed(
        &self,
        case: &Case,
        steps: &[Step],
        any_entry: bool,
    ) -> Result<Self, Error> {
        let program = self.with_builds_of(case)?;
        let (linked, (objects, owners)) = (&program.linked, &*program.objects);
        let entries = runtime::entry_segments(linked, steps, any_entry);
        let is_buffer = |name: &str| case.buffers.iter().any(|buffer| buffer.name == name);
        let find = |name: &str| if is_buffer(name) { None } else { runtime::routine(name) };
        let Some(objects) = linked.with_stand_ins(objects, &entries, find) else {
            return Ok(program);
        };
        let linked = Arc::new(ipusim_program::link_builds(&objects, owners, linked.arch())?);
        Ok(Self { linked, objects: Arc::new((objects, owners.clone())), ..program })
    }

    /// This program, or a new one if the case's steps have builds of their own that it lacks.
    fn with_builds_of(&self, case: &Case) -> Result<Self, Error> {
        let wanted = builds_from(&self.base, case);
        if wanted.iter().all(|build| self.builds.contains(build)) {
            return Ok(self.clone());
        }
        Self::link(&self.base, wanted)
    }

    /// Loads a tile as `case` says, runs it and compares the results with the case's expectations.
    ///
    /// A program that faults or computes the wrong thing gives a report, not an error.
    pub fn run(&self, case: &Case, options: &Options) -> Result<Report, Error> {
        Loaded::new(self, case)?.run(options)
    }

    /// The assembler's warnings as text, with ANSI colours if asked for. Empty if there were none.
    pub fn warnings(&self, colour: bool) -> String {
        Diagnostics(self.linked.warnings().to_vec()).render(colour)
    }
}

impl fmt::Debug for Program {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Program").field("arch", &self.linked.arch()).finish_non_exhaustive()
    }
}
