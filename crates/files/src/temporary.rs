//! Files that are still being written. Neither an error nor Ctrl-C leaves one behind.

use std::{
    fs::File,
    io,
    path::{Path, PathBuf},
    sync::{Mutex, MutexGuard, PoisonError},
};

use tempfile::NamedTempFile;

fn unfinished() -> MutexGuard<'static, Vec<PathBuf>> {
    static PATHS: Mutex<Vec<PathBuf>> = Mutex::new(Vec::new());
    PATHS.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Lends `work` a new hidden file in `folder`, which goes away unless `work` persists it.
pub(crate) fn with_temporary(
    folder: &Path,
    work: impl FnOnce(NamedTempFile) -> io::Result<()>,
) -> io::Result<()> {
    let mut listed = unfinished();
    // Unlike the default temporary file, this one gets the user's usual permissions.
    let file = tempfile::Builder::new().make_in(folder, |path| File::create_new(path))?;
    let path = file.path().to_owned();
    listed.push(path.clone());
    drop(listed);
    let result = work(file);
    unfinished().retain(|it| *it != path);
    result
}

/// From now on, Ctrl-C and `kill` remove the unfinished files before they end the process. This is
/// for a command to call: a library leaves the signals to its host.
#[cfg(unix)]
pub fn remove_temporaries_on_signal() -> io::Result<()> {
    use signal_hook::{consts, iterator::Signals, low_level};

    let mut signals = Signals::new([consts::SIGINT, consts::SIGTERM])?;
    let watch = move || {
        for signal in &mut signals {
            // Held to the end, so that no other thread starts a file.
            let listed = unfinished();
            listed.iter().for_each(|path| drop(std::fs::remove_file(path)));
            let _ = low_level::emulate_default_handler(signal);
        }
    };
    std::thread::Builder::new().spawn(watch).map(drop)
}
