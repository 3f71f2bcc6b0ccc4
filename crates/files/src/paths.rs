//! Questions about paths, answered with symbolic links in mind.

use std::path::{Component, Path, PathBuf};

/// The folder that holds `file`, as a path that can be opened.
pub fn folder_of(file: &Path) -> &Path {
    file.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."))
}

/// The absolute path without links. Parts of it need not exist: it is where a file would be once
/// its folders had been made.
pub fn resolve(path: &Path) -> PathBuf {
    path.canonicalize().unwrap_or_else(|_| match path.components().next_back() {
        Some(Component::Normal(name)) => {
            let joined = resolve(folder_of(path)).join(name);
            joined.canonicalize().unwrap_or(joined)
        }
        Some(Component::ParentDir) if path != Path::new("..") => {
            let mut folder = resolve(folder_of(path));
            folder.pop();
            folder
        }
        _ => path.into(),
    })
}

/// Whether writing to `path` would meet something that is there, even a broken link.
pub fn is_taken(path: &Path) -> bool {
    resolve(path).symlink_metadata().is_ok()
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
    if folder_of(path).exists() && resolve(&short) == resolve(path) { short } else { path.into() }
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
    names.find(|name| !is_taken(&folder.join(name))).expect("names are endless")
}

/// A folder in which nothing can be replaced: `wanted` if it is new or empty, or else a numbered
/// one beside it. `.` and `..` have no name to number, so they get a new folder called `inner`.
pub fn fresh_folder(wanted: &Path, inner: &str) -> PathBuf {
    if !is_taken(wanted) || resolve(wanted).read_dir().is_ok_and(|mut it| it.next().is_none()) {
        return wanted.into();
    }
    match wanted.file_name() {
        Some(name) => {
            wanted.with_file_name(free_name(folder_of(wanted), &name.to_string_lossy(), ""))
        }
        None => wanted.join(free_name(wanted, inner, "")),
    }
}
