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
//! Stages 2 to 5 are one pass, because `.if` can read the location counter. `disassemble` goes the
//! other way.

mod binary;
mod byte_set;
mod disassemble;
mod encode;
mod files;
mod index;
mod limits;
mod macros;
mod preprocess;
mod reader;
mod report;
mod rules;
mod sdk;
mod statement;
mod symbols;
mod syntax;
mod text;
mod unit;

use std::path::{Path, PathBuf};
use std::sync::Arc;

use ipusim_isa::{Arch, memory};
use ipusim_program::{Define, Diagnostic, Diagnostics, Mentions, Object, SourceFile};

pub use disassemble::{CodeLine, disassemble, disassemble_with};
pub use encode::{FNOP, NOP, mnemonics, syntaxes};
pub use files::{Disk, Files};
pub use index::{Index, Name, NameKind};
pub use preprocess::{evaluate_formula, unmentioned_defines};
pub use rules::bundle_fault;
pub use sdk::constants;
pub use unit::directives;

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
    mentions: Mentions,
    index: Option<Index>,
    locations: unit::Locations,
    /// Whether the unit leaves it to us to tell supervisor code from worker code.
    infers_context: bool,
}

impl<'a> Session<'a> {
    fn new(options: &'a Options, files: &'a dyn Files) -> Self {
        Self {
            options,
            files,
            budget: limits::Budget::new(),
            report: Default::default(),
            defines: Vec::new(),
            mentions: Mentions::default(),
            locations: Default::default(),
            infers_context: options.defines.iter().any(|(name, _)| name == sdk::INFER_CONTEXT),
            index: None,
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
    limits::FILE_BYTES
        .check(source.text().len())
        .map_err(|error| error.at(source.span(0..0), ""))?;
    if let Some(at) = source.text().find('\0') {
        return Err(Diagnostic::error("found a NUL character")
            .at(source.span(at..at + 1), "")
            .into());
    }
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
    if options.defines.iter().any(|(name, _)| name == sdk::INFER_CONTEXT) {
        session.mentions.indirect.insert(sdk::INFER_CONTEXT.into());
    }
    let mut object = Object {
        sections,
        symbols,
        defines: session.defines.into(),
        mentions: session.mentions,
        warnings,
        ..Object::new(name, options.arch)
    };
    if session.infers_context {
        object.infer_modes();
    }
    session.locations.add_to(&mut object);
    binary::find_sources(&mut object, options, files);
    Ok(object)
}

/// Reads an object, an archive or a `.gp` file, or reads a source and assembles it.
pub fn load(path: &Path, options: &Options, files: &dyn Files) -> Result<Object, Diagnostics> {
    load_with(path, options, files, |bytes| {
        let help = "if it is a raw binary of tile code, `ipusim disasm` turns it into a source";
        assemble(
            files::source_file(path, &bytes).map_err(|error| error.help(help))?,
            options,
            files,
        )
        .map_err(|errors| binary::needs_compiling(path, options.arch).map_or(errors, Into::into))
    })
}

/// As [`load`], but a file that is neither an object nor named as a source is raw code.
pub fn load_binary(
    path: &Path,
    options: &Options,
    files: &dyn Files,
) -> Result<Object, Diagnostics> {
    if has_extension(path, "s") || binary::needs_compiling(path, options.arch).is_some() {
        return load(path, options, files);
    }
    load_with(path, options, files, |bytes| match bytes.len() > memory::BYTES as usize {
        true => {
            Err(files::unreadable(path, "it is no object, and is larger than a tile's memory")
                .into())
        }
        false => Ok(Object::from_raw(&path.display().to_string(), options.arch, bytes)),
    })
}

/// `other` gets the bytes of a file that is no object.
fn load_with(
    path: &Path,
    options: &Options,
    files: &dyn Files,
    other: impl FnOnce(Vec<u8>) -> Result<Object, Diagnostics>,
) -> Result<Object, Diagnostics> {
    let bytes = files.read_input(path).map_err(|error| files::unreadable(path, error))?;
    let Some(object) = binary::read(path, &bytes, options.arch) else { return other(bytes) };
    let mut object = object?;
    binary::find_sources(&mut object, options, files);
    Ok(object)
}

fn has_extension(path: &Path, wanted: &str) -> bool {
    path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case(wanted))
}
