//! Inputs that are not assembly, and the sources that their line tables name.

use std::path::{Component, Path, PathBuf};

use ipusim_isa::Arch;
use ipusim_program::{Diagnostic, Object, is_archive, is_elf, read_archive, read_elf, read_gp};

use crate::files::{source_file, with_slashes};
use crate::limits::TEXT_BYTES;
use crate::{Files, Options, Result, has_extension};

/// Reads an object, an archive or a `.gp` file. Gives `None` for anything else.
pub fn read(path: &Path, bytes: &[u8], arch: Arch) -> Option<Result<Object>> {
    let name = path.display().to_string();
    if is_archive(bytes) {
        Some(read_archive(&name, bytes))
    } else if is_elf(bytes) || has_extension(path, "o") {
        Some(read_elf(&name, bytes))
    } else {
        has_extension(path, "gp").then(|| read_gp(&name, bytes, arch))
    }
}

/// The error for a file that is named as C or C++.
pub fn needs_compiling(path: &Path, arch: Arch) -> Option<Diagnostic> {
    let is_cpp = ["cpp", "cc", "cxx", "c++", "c"].iter().any(|it| has_extension(path, it));
    let (source, output) = (path.display(), path.with_extension("gp"));
    let output = output.display();
    is_cpp.then(|| {
        Diagnostic::error(format!("{source} must be compiled first, by the Poplar SDK's `popc`"))
            .help(format!("run `popc -O3 -g --target {arch} {source} -o {output}`, which needs no card, and give {output} instead"))
    })
}

/// Gives an object the source lines that it names.
pub fn find_sources(object: &mut Object, options: &Options, files: &dyn Files) {
    let folder = Path::new(&object.name).parent().unwrap_or(Path::new("")).to_owned();
    let mut budget = TEXT_BYTES.meter();
    object.use_line_tables(|recorded| {
        let recorded = PathBuf::from(with_slashes(recorded));
        places(&recorded, &folder, &options.include).into_iter().find_map(|path| {
            budget.spend(0).ok()?;
            let bytes = files.read(&path).ok()?;
            budget.spend(bytes.len()).ok()?;
            source_file(&path, &bytes).ok()
        })
    });
}

/// Where to look for a source. It was often compiled on another machine, so ever shorter ends of
/// its path are tried beside the object and in the include folders.
fn places(recorded: &Path, folder: &Path, include: &[PathBuf]) -> Vec<PathBuf> {
    const LONGEST_END: usize = 8;
    let mut places: Vec<PathBuf> = folder.ancestors().take(3).map(|it| it.join(recorded)).collect();
    places.push(recorded.into());
    places.dedup();
    let is_part = |it: &Component| matches!(it, Component::Normal(_) | Component::ParentDir);
    let parts: Vec<Component> = recorded.components().filter(is_part).collect();
    for start in parts.len().saturating_sub(LONGEST_END)..parts.len() {
        let end: PathBuf = parts[start..].iter().collect();
        let folders = [folder].into_iter().chain(include.iter().map(PathBuf::as_path));
        places.extend(folders.map(|folder| folder.join(&end)));
    }
    places
}
