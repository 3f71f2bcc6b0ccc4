//! What this project's own tools are built on. It is not stable: any release may change it.
//!
//! [`Loaded`] is the hub. It has the memory map, makes start states ([`Loaded::tile`]), runs them
//! under an observer ([`Loaded::observe`]), and judges a tile that the caller has run or stepped
//! itself ([`Loaded::report`]).

use std::path::PathBuf;

use ipusim_program::{Diagnostics, Object};

use crate::{Arch, Build, Case, Error, Program, Source};
pub use crate::{
    array::stored::{Element, Layout},
    case::document::{Document, Entry, Node, Value},
    error::Problem,
    files::write_atomically,
    load::{
        Loaded,
        map::{MemoryMap, Owner, PlacedBuffer, WorkerMemory},
    },
    report::{
        compare::{compare, ulp_distance},
        finding::{Place, finding},
    },
    sanitize::*,
};

/// The inner crates' form of an architecture.
pub fn arch(arch: Arch) -> ipusim_isa::Arch {
    arch.inner()
}

/// A program's symbols, sections and source map.
pub fn linked(program: &Program) -> &ipusim_program::Program {
    &program.0
}

/// Assembles each source of a build without linking.
pub fn objects(build: &Build) -> Result<Vec<Object>, Error> {
    build.objects()
}

/// Wraps one diagnostic or several.
pub fn error(diagnostics: impl Into<Diagnostics>) -> Error {
    Error(diagnostics.into())
}

/// The diagnostics that an error is made of.
pub fn diagnostics(error: &Error) -> &Diagnostics {
    &error.0
}

/// The files that a case was read from: the case file, then its arrays.
pub fn case_files(case: &Case) -> &[PathBuf] {
    case.files()
}

/// The case that a command's `FILE...` list stands for: a `.toml` file is the case, and any other
/// files replace its sources.
pub fn case_from_files(files: &[PathBuf]) -> Result<Case, Error> {
    let is_case =
        |file: &&PathBuf| file.extension().is_some_and(|it| it.eq_ignore_ascii_case("toml"));
    if let Some(folder) = files.iter().find(|file| file.is_dir()) {
        let case = folder.join("case.toml");
        let problem = Problem::new(format!("`{}` is a folder", folder.display()));
        let help = format!("did you mean `{}`?", case.display());
        return Err(if case.is_file() { problem.help(help) } else { problem }.into());
    }
    let (cases, sources): (Vec<_>, Vec<_>) = files.iter().partition(is_case);
    let mut case = match cases[..] {
        [] => Case::default(),
        [path] => Case::read(path)?,
        _ => {
            return Err(Problem::new("there is more than one case")
                .help("`ipusim test` runs many")
                .into());
        }
    };
    if !sources.is_empty() {
        case.build.sources = sources.into_iter().cloned().map(Source::File).collect();
    }
    Ok(case)
}
