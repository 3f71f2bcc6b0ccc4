//! Counts the cases that read each array, among them cases that are not being run.

use std::{
    collections::{BTreeSet, HashMap},
    env,
    path::{Path, PathBuf},
};

use ipusim_files::paths;

use super::{Test, discover, plan::array_files};

/// Outside a repository, how many levels above a case to look, and how many below its level.
const REACH: usize = 2;

/// How many buffers and expectations name each array file: in these cases, those around them, and
/// any others under the paths that they were `chosen_from`.
pub fn count(tests: &[Test], chosen_from: &[PathBuf]) -> HashMap<PathBuf, usize> {
    let mut all: BTreeSet<_> = tests.iter().map(|it| discover::identity(&it.file.path)).collect();
    let working = env::current_dir().unwrap_or_default();
    let around = all.iter().flat_map(|case| surroundings(paths::folder_of(case), &working));
    let areas: BTreeSet<_> =
        around.chain(chosen_from.iter().map(|path| (path.clone(), usize::MAX))).collect();
    for (top, depth) in areas {
        let found = discover::cases_under(&top, depth);
        all.extend(found.iter().map(|it| discover::identity(&it.path)));
    }
    let mut readers = HashMap::new();
    for file in all.iter().flat_map(|case| array_files(case)) {
        *readers.entry(paths::resolve(&file)).or_default() += 1;
    }
    readers
}

/// The folders to search for the neighbours of a case in `folder`, and how deep. With no repository
/// to bound it, the search must not spread over a whole disk.
fn surroundings(folder: &Path, working: &Path) -> Vec<(PathBuf, usize)> {
    let above: Vec<&Path> = folder.ancestors().filter(|it| it.parent().is_some()).collect();
    let repository = above.iter().position(|it| it.join(".git").exists());
    let near = above.iter().position(|&it| it == working).unwrap_or(0).max(REACH);
    let top = repository.unwrap_or(near).min(above.len().saturating_sub(1));
    let depth = |up| if repository.is_some() { usize::MAX } else { up + REACH };
    // A search from the top would not enter a hidden folder on the way down to the case.
    let starts = (0..=top).zip(&above).filter(|&(up, it)| up == top || discover::is_ignored(it));
    starts.map(|(up, &start)| (start.into(), depth(up))).collect()
}
