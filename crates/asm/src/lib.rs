//! Turns IPU assembly into objects, as Graphcore's clang and LLVM do, with no outside program.
//!
//! This crate is internal to `ipusim` and makes no promise of stability. The stages are:
//!
//! 1. `preprocess`: the C preprocessor, which writes a `text` that remembers its sources;
//! 2. `reader` and `macros`: statements, and gas macros, expanded as they are met;
//! 3. `syntax`: expressions and operands;
//! 4. `encode`: pseudo-instructions, and the choice of a form from the instruction table;
//! 5. `unit`: directives, sections, bundles, and at the end the values that had to wait.
//!
//! Stages 2 to 5 are one pass, because `.if` can read the location counter.

mod encode;
mod files;
mod limits;
mod macros;
mod preprocess;
mod reader;
mod report;
mod sdk;
mod statement;
mod symbols;
mod syntax;
mod text;
mod unit;

use std::path::{Path, PathBuf};
use std::sync::Arc;

use ipusim_isa::Arch;
use ipusim_program::{Define, Diagnostic, Diagnostics, Object, Program, SourceFile, link};

pub use files::{Disk, Files};

type Result<T = (), E = Diagnostic> = std::result::Result<T, E>;

#[derive(Clone, Debug, Default)]
pub struct Options {
    pub arch: Arch,
    /// Names and values, as `-D` gives them. A later one replaces an earlier one.
    pub defines: Vec<(String, String)>,
    /// The folders to search for included files.
    pub include: Vec<PathBuf>,
}

/// What the stages share while they work on one unit.
struct Session<'a> {
    options: &'a Options,
    files: &'a dyn Files,
    budget: limits::Budget,
    report: report::Report,
    /// Every `#define` without parameters that the preprocessor has met.
    defines: Vec<Define>,
}

impl<'a> Session<'a> {
    fn new(options: &'a Options, files: &'a dyn Files) -> Self {
        Self {
            options,
            files,
            budget: limits::Budget::new(),
            report: Default::default(),
            defines: Vec::new(),
        }
    }
}

/// Assembles one source. Its name, read as a path, says where quoted includes are looked for first.
pub fn assemble(
    source: Arc<SourceFile>,
    options: &Options,
    files: &dyn Files,
) -> Result<Object, Diagnostics> {
    let name = source.name().to_owned();
    let _span = tracing::debug_span!("assemble", file = name).entered();
    limits::FILE_BYTES.check(source.text().len())?;
    let mut session = Session::new(options, files);
    let text = preprocess::preprocess(source, &mut session);
    tracing::debug!(bytes = text.string.len(), "preprocessed");
    // After a missing header or the like, the assembler's errors would be noise.
    let (sections, symbols) = if session.report.has_errors() {
        Default::default()
    } else {
        unit::assemble(text, &mut session)
    };
    let warnings = session.report.finish()?;
    Ok(Object {
        name,
        arch: options.arch,
        sections,
        symbols,
        defines: session.defines.into(),
        warnings,
    })
}

/// Reads a source and assembles it.
pub fn load(path: &Path, options: &Options, files: &dyn Files) -> Result<Object, Diagnostics> {
    let bytes = files.read_input(path).map_err(|error| files::unreadable(path, error))?;
    assemble(files::source_file(path, &bytes)?, options, files)
}

/// Loads each file, going on after one that fails so as to report the others' errors too.
pub fn load_all(
    paths: &[PathBuf],
    options: &Options,
    files: &dyn Files,
) -> Result<Vec<Object>, Diagnostics> {
    let (mut objects, mut errors) = (Vec::new(), Vec::new());
    for path in paths {
        match load(path, options, files) {
            Ok(object) => objects.push(object),
            Err(more) => errors.extend(more.0),
        }
        if errors.len() >= Diagnostics::MAX_ERRORS {
            break;
        }
    }
    if errors.is_empty() { Ok(objects) } else { Err(Diagnostics(errors)) }
}

/// Loads the files and links them.
pub fn build(
    paths: &[PathBuf],
    options: &Options,
    files: &dyn Files,
) -> Result<Program, Diagnostics> {
    link(&load_all(paths, options, files)?, options.arch)
}
