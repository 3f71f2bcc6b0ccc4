//! Assembling and linking, once for any number of runs.

use std::{fmt, path::PathBuf, str::FromStr, sync::Arc};

use ipusim_program::{Diagnostics, Object, Refusal, SourceFile};

use crate::{Case, Error, Options, Report, load::Loaded};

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
        let found =
            [Arch::Ipu2, Arch::Ipu21].into_iter().find(|it| it.name().eq_ignore_ascii_case(name));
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
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Source {
    /// An assembly source or a relocatable object on disk.
    File(PathBuf),
    /// Assembly held in memory.
    Text {
        /// What messages call it.
        name: String,
        /// The assembly.
        text: String,
    },
}

/// What to assemble, and how.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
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

    /// Adds a preprocessor define.
    pub fn define(mut self, name: impl Into<String>, value: impl fmt::Display) -> Self {
        self.defines.push((name.into(), value.to_string()));
        self
    }

    /// Assembles and links the sources.
    pub fn assemble(&self) -> Result<Program, Error> {
        let linked =
            ipusim_program::link(&self.objects()?, self.arch.inner()).map_err(Error::from)?;
        Ok(Program(Arc::new(linked)))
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
            Source::Text { name, text } => {
                ipusim_asm::assemble(SourceFile::new(name, text), &options, &ipusim_asm::Disk)
            }
        };
        self.sources.iter().map(assemble).collect::<Result<_, _>>().map_err(Error::from)
    }

    /// The defines that no later one replaces.
    pub(crate) fn effective_defines(&self) -> impl Iterator<Item = (&String, &String)> {
        let replaced =
            |index: usize, name| self.defines[index + 1..].iter().any(|(it, _)| it == name);
        let kept =
            self.defines.iter().enumerate().filter(move |(at, (name, _))| !replaced(*at, name));
        kept.map(|(_, (name, value))| (name, value))
    }
}

/// Assembles each source of a build without linking.
pub fn objects(build: &Build) -> Result<Vec<Object>, Error> {
    build.objects()
}

/// Linked tile code. Clones share it, and any number of threads can run it at once.
#[derive(Clone)]
pub struct Program(pub(crate) Arc<ipusim_program::Program>);

impl Program {
    /// Loads a tile as `case` says, runs it and compares the results with the case's expectations.
    ///
    /// A program that faults or computes the wrong thing gives a report, not an error.
    pub fn run(&self, case: &Case, options: &Options) -> Result<Report, Error> {
        Loaded::new(self, case)?.run(options)
    }

    /// The assembler's warnings as text, with ANSI colours if asked for. Empty if there were none.
    pub fn warnings(&self, colour: bool) -> String {
        Diagnostics(self.0.warnings().to_vec()).render(colour)
    }
}

impl fmt::Debug for Program {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Program").field("arch", &self.0.arch()).finish_non_exhaustive()
    }
}
