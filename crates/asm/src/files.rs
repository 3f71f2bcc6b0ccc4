//! Where sources and included files come from.

use std::fs::File;
use std::io::{self, ErrorKind, Read};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use ipusim_program::{Diagnostic, SourceFile, UNDECODED, decode_text};

use crate::limits::FILE_BYTES;
use crate::report::stray_character;

pub trait Files {
    /// Reads a file that a source names. `NotFound` sends the search on to the next folder.
    fn read(&self, path: &Path) -> io::Result<Vec<u8>>;

    /// Reads a file that the user named.
    fn read_input(&self, path: &Path) -> io::Result<Vec<u8>> {
        self.read(path)
    }
}

/// The file system.
pub struct Disk;

impl Files for Disk {
    fn read(&self, path: &Path) -> io::Result<Vec<u8>> {
        // Opening a pipe or reading a device could wait for ever.
        let metadata = path.metadata()?;
        if metadata.is_file() || metadata.is_dir() {
            self.read_input(path)
        } else {
            Err(io::Error::other("it is a device or a pipe, not a file"))
        }
    }

    fn read_input(&self, path: &Path) -> io::Result<Vec<u8>> {
        if path.is_dir() {
            return Err(io::Error::new(ErrorKind::IsADirectory, "it is a folder, not a file"));
        }
        let mut bytes = Vec::new();
        File::open(path)?.take(FILE_BYTES.most as u64 + 1).read_to_end(&mut bytes)?;
        FILE_BYTES.check(bytes.len()).map_err(|error| io::Error::other(error.message))?;
        Ok(bytes)
    }
}

/// Files in memory, as pairs of path and text.
impl<const N: usize> Files for [(&str, &str); N] {
    fn read(&self, path: &Path) -> io::Result<Vec<u8>> {
        let found = self.iter().find(|(name, _)| Path::new(name) == path);
        found.map(|(_, text)| text.as_bytes().to_vec()).ok_or(ErrorKind::NotFound.into())
    }
}

pub(crate) fn unreadable(path: &Path, reason: impl std::fmt::Display) -> Diagnostic {
    Diagnostic::error(format!("cannot read {}: {reason}", path.display()))
}

pub(crate) fn source_file(path: &Path, bytes: &[u8]) -> Result<Arc<SourceFile>, Diagnostic> {
    let text = decode_text(bytes).map_err(|error| unreadable(path, error))?;
    let climbs = path.components().any(|part| part == std::path::Component::ParentDir);
    let shown = if climbs { ipusim_files::paths::tidy(path) } else { path.into() };
    Ok(SourceFile::new(shown.display().to_string(), text))
}

/// A file's name as Windows users write it, with `\` or `\\` between folders.
pub(crate) fn with_slashes(name: &str) -> String {
    name.replace(r"\\", "/").replace('\\', "/")
}

/// The places to try, in order, for a file that a source names.
pub(crate) struct Search<'a> {
    pub name: &'a str,
    pub folders: Vec<&'a Path>,
}

impl<'a> Search<'a> {
    /// `beside` is the file that names it, if its folder comes first.
    pub fn new(name: &'a str, beside: Option<&'a SourceFile>, include: &'a [PathBuf]) -> Self {
        let own = beside.map(|file| Path::new(file.name()).parent().unwrap_or(Path::new("")));
        Self {
            name,
            folders: own.into_iter().chain(include.iter().map(PathBuf::as_path)).collect(),
        }
    }

    pub fn read(&self, files: &dyn Files) -> Result<Option<(PathBuf, Vec<u8>)>, Diagnostic> {
        let absolute = Path::new(self.name).is_absolute().then_some(Path::new(""));
        for folder in absolute.iter().chain(&self.folders) {
            let path = folder.join(self.name);
            match files.read(&path) {
                Ok(bytes) => return Ok(Some((path, bytes))),
                Err(error)
                    if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) => {}
                Err(error) => return Err(unreadable(&path, error)),
            }
        }
        Ok(None)
    }

    pub fn not_found(&self) -> Diagnostic {
        if self.name.contains(UNDECODED) {
            return stray_character(UNDECODED);
        }
        let show = |folder: &&Path| match folder.as_os_str().is_empty() {
            true => "the current folder".into(),
            false => folder.display().to_string(),
        };
        let folders: Vec<String> = self.folders.iter().map(show).collect();
        let error = Diagnostic::error(format!("cannot find `{}`", self.name))
            .about(self.name)
            .help("add the folder that holds it with `-I DIR`");
        if folders.is_empty() {
            error
        } else {
            error.note(format!("looked in {}", folders.join(", ")))
        }
    }
}
