//! Questions about paths, answered with symbolic links in mind.

use std::path::{Component, Path, PathBuf};

/// The folder that holds `file`, as a path that can be opened.
pub fn folder_of(file: &Path) -> &Path {
    file.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."))
}

/// The absolute path without links. The end of it need not exist.
pub fn resolve(path: &Path) -> PathBuf {
    path.canonicalize().unwrap_or_else(|_| match path.file_name() {
        Some(name) => resolve(folder_of(path)).join(name),
        None => path.into(),
    })
}

/// `path` without its `x/..` and `.` parts, if that is the same file.
pub fn tidy(path: &Path) -> PathBuf {
    let mut short = PathBuf::new();
    for part in path.components().filter(|part| *part != Component::CurDir) {
        if part == Component::ParentDir && short.file_name().is_some() {
            short.pop();
        } else {
            short.push(part);
        }
    }
    if resolve(&short) == resolve(path) { short } else { path.into() }
}

/// How a case in `folder` names `path`: relative, unless the two share only the root.
pub fn relative(path: &Path, folder: &Path) -> PathBuf {
    let (path, folder) = (resolve(path), resolve(folder));
    let mut shared = folder.ancestors().enumerate().filter(|(_, it)| it.parent().is_some());
    let found = shared.find_map(|(up, ancestor)| Some((up, path.strip_prefix(ancestor).ok()?)));
    match found {
        Some((0, rest)) if rest.as_os_str().is_empty() => ".".into(),
        Some((up, rest)) => std::iter::repeat_n(Path::new(".."), up).chain([rest]).collect(),
        None => path,
    }
}

/// The first of `stem` + `suffix`, `stem-2` + `suffix` and so on that `folder` does not have.
pub fn free_name(folder: &Path, stem: &str, suffix: &str) -> String {
    let numbered = (2..).map(|number| format!("{stem}-{number}{suffix}"));
    let mut names = std::iter::once(format!("{stem}{suffix}")).chain(numbered);
    names.find(|name| folder.join(name).symlink_metadata().is_err()).expect("names are endless")
}
