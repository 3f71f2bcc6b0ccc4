//! The files that the editor has open, saved or not, and its names for files.
//!
//! Everywhere else a file is known by its path without links, so that every spelling meets.

use std::{
    collections::BTreeMap,
    io,
    path::{Path, PathBuf},
    sync::Arc,
};

use ipusim_asm::{Disk, Files};
use ipusim_files::paths;
use ipusim_program::{SourceFile, Span, decode_text};
use lsp_types::{Location, Uri};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_decode_str, percent_encode};

use crate::position;

const ESCAPED: &AsciiSet =
    &NON_ALPHANUMERIC.remove(b'/').remove(b'-').remove(b'_').remove(b'.').remove(b'~');

struct Open {
    uri: Uri,
    file: Arc<SourceFile>,
    is_saved: bool,
}

pub struct Documents {
    open: BTreeMap<PathBuf, Open>,
    /// Each folder of the workspace, and the editor's spelling of it.
    roots: Vec<(PathBuf, PathBuf)>,
}

fn spelt_path(uri: &Uri) -> Option<PathBuf> {
    let path = percent_decode_str(uri.as_str().strip_prefix("file://")?).decode_utf8().ok()?;
    Some(if cfg!(windows) { path.trim_start_matches('/') } else { &path }.into())
}

/// A buffer that is no file, such as `untitled:1`, goes by its URI.
pub fn path_of(uri: &Uri) -> PathBuf {
    spelt_path(uri).map_or_else(|| uri.as_str().into(), |path| paths::resolve(&path))
}

/// `None` for the assembler's own texts, such as `<built-in>`.
pub fn path_of_file(file: &SourceFile) -> Option<PathBuf> {
    let path = Path::new(file.name());
    let resolved = || if path.is_absolute() { paths::resolve(path) } else { path.into() };
    (!file.name().starts_with('<')).then(resolved)
}

impl Documents {
    pub fn new(roots: &[Uri]) -> Self {
        let roots = roots.iter().filter_map(spelt_path).map(|it| (paths::resolve(&it), it));
        Self { open: BTreeMap::new(), roots: roots.collect() }
    }

    pub fn roots(&self) -> impl Iterator<Item = &Path> {
        self.roots.iter().map(|(root, _)| root.as_path())
    }

    pub fn paths(&self) -> impl Iterator<Item = &PathBuf> {
        self.open.keys()
    }

    pub fn get(&self, path: &Path) -> Option<&Arc<SourceFile>> {
        self.open.get(path).map(|open| &open.file)
    }

    /// The text of any file, as the editor has it.
    pub fn source(&self, path: &Path) -> Option<Arc<SourceFile>> {
        let text = decode_text(&self.read(path).ok()?).ok()?;
        Some(SourceFile::new(path.display().to_string(), text))
    }

    pub fn set(&mut self, uri: Uri, text: String) {
        let path = path_of(&uri);
        let text = decode_text(text.as_bytes()).unwrap_or(text);
        let file = SourceFile::new(path.display().to_string(), text);
        self.open.insert(path.clone(), Open { uri, file, is_saved: false });
        self.compare_with_disk(&path);
    }

    pub fn close(&mut self, path: &Path) {
        self.open.remove(path);
    }

    pub fn compare_with_disk(&mut self, path: &Path) {
        if let Some(open) = self.open.get_mut(path) {
            // Editors add or drop a last newline, and guess at the encoding of comments.
            fn ascii(text: &str) -> impl Iterator<Item = u8> {
                text.trim_end().bytes().filter(u8::is_ascii)
            }
            let saved = Disk.read(path).ok().and_then(|bytes| decode_text(&bytes).ok());
            open.is_saved = saved.is_some_and(|text| ascii(&text).eq(ascii(open.file.text())));
        }
    }

    pub fn is_saved(&self, path: &Path) -> bool {
        self.open.get(path).is_none_or(|open| open.is_saved)
    }

    /// The name that the editor knows a file by, through any link that it opened.
    pub fn uri(&self, path: &Path) -> Option<Uri> {
        if let Some(open) = self.open.get(path) {
            return Some(open.uri.clone());
        }
        let respelt =
            |(root, spelt): &(_, PathBuf)| Some(spelt.join(path.strip_prefix(root).ok()?));
        let path = self.roots.iter().find_map(respelt).unwrap_or_else(|| path.into());
        let path = path.to_str()?.replace(std::path::MAIN_SEPARATOR, "/");
        let escaped = percent_encode(path.trim_start_matches('/').as_bytes(), ESCAPED);
        format!("file:///{escaped}").parse().ok()
    }

    pub fn location(&self, span: &Span) -> Option<Location> {
        Some(Location::new(self.uri(&path_of_file(span.file())?)?, position::range(span)))
    }
}

impl Files for Documents {
    fn read(&self, path: &Path) -> io::Result<Vec<u8>> {
        match self.get(path).or_else(|| self.get(&paths::resolve(path))) {
            Some(file) => Ok(file.text().into()),
            None => Disk.read(path),
        }
    }
}
