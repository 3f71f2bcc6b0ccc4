//! The rule for every output of every command: it replaces nothing that the command reads, and no
//! file of another kind.

use std::{
    cell::LazyCell,
    fmt,
    path::{Path, PathBuf},
};

use ipusim_program::{Error, refusal};

use crate::paths;

/// What a file is to its user.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FileKind {
    Case,
    Source,
    Array,
    Object,
    /// Whatever is only an account of a run, such as a timeline or JUnit XML.
    Report,
}

impl FileKind {
    /// The kind that a file's name promises. A report may be called anything.
    fn named(path: &Path) -> Option<Self> {
        Some(match &*path.extension()?.to_str()?.to_ascii_lowercase() {
            "toml" => Self::Case,
            "s" | "sx" | "asm" | "inc" | "def" | "h" | "hpp" => Self::Source,
            "c" | "cc" | "cpp" | "cu" | "ptx" | "wat" | "py" | "rs" => Self::Source,
            "npy" | "npz" | "safetensors" => Self::Array,
            "o" | "gp" | "a" => Self::Object,
            _ => return None,
        })
    }
}

impl fmt::Display for FileKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Case => "a case",
            Self::Source => "a source",
            Self::Array => "an array",
            Self::Object => "an object",
            Self::Report => "a report",
        })
    }
}

/// Refuses if writing files of this `kind` to `outputs` would replace one of `inputs`, by any path
/// or link, or a file of another kind. A command calls it before it runs or writes anything.
///
/// `inputs` is asked only if some output exists, so it may be slow.
pub fn check_outputs(
    outputs: impl IntoIterator<Item = impl AsRef<Path>>,
    kind: FileKind,
    inputs: impl FnOnce() -> Vec<PathBuf>,
) -> Result<(), Error> {
    // Devices and pipes lose nothing by a write, and opening one could wait for ever.
    let inputs = LazyCell::new(|| Vec::from_iter(inputs().into_iter().filter(|it| it.is_file())));
    for output in outputs {
        let (output, target) = (output.as_ref(), paths::resolve(output.as_ref()));
        if !target.is_file() {
            continue;
        }
        let refuse = |reason: String| {
            let message = format!("cannot write `{}`: {reason}", output.display());
            Err(refusal(message, "nothing was written; send the output somewhere else"))
        };
        let is_target = |input: &&PathBuf| same_file::is_same_file(input, &target).unwrap_or(false);
        if let Some(input) = inputs.iter().find(is_target) {
            let alias = format!(" as `{}`", input.display());
            let alias = if paths::tidy(input) == paths::tidy(output) { "" } else { &alias };
            return refuse(format!("it is an input, which this command reads{alias}"));
        }
        let mut kinds = [output, &target].into_iter().filter_map(FileKind::named);
        if let Some(other) = kinds.find(|&it| it != kind) {
            return refuse(format!("that would replace {other} with {kind}"));
        }
    }
    Ok(())
}
