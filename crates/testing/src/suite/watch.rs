//! Waits for a change to anything that a suite reads.
//!
//! It polls, which also works on network drives, in containers and with editors that save by
//! renaming.

use std::{
    path::PathBuf,
    thread,
    time::{Duration, SystemTime},
};

use super::{CaseFile, Selection, Suite};

const POLL: Duration = Duration::from_millis(200);
/// A save may be several writes; they are over once nothing changes for this long.
const SETTLE: Duration = Duration::from_millis(50);

/// The cases, and the time and size of each file that exists.
type FileStamps = (Vec<CaseFile>, Vec<Option<(SystemTime, u64)>>);

pub struct Watch<'a> {
    selection: &'a Selection,
    files: Vec<PathBuf>,
    state: FileStamps,
}

impl<'a> Watch<'a> {
    /// Notes how things stand. Call it before a run, so that an edit during the run counts.
    pub fn new(suite: &Suite, selection: &'a Selection) -> Self {
        let files = suite.files_read(&selection.search().unwrap_or_default().cases, usize::MAX);
        let mut watch = Self { selection, files, state: FileStamps::default() };
        watch.state = watch.look();
        watch
    }

    /// Returns once a file has changed, or a case has come or gone.
    pub fn wait(mut self) {
        while !self.changed_after(POLL) {}
        while self.changed_after(SETTLE) {}
    }

    fn changed_after(&mut self, pause: Duration) -> bool {
        thread::sleep(pause);
        let now = self.look();
        std::mem::replace(&mut self.state, now) != self.state
    }

    fn look(&self) -> FileStamps {
        let stamp = |path: &PathBuf| {
            let metadata = path.metadata().ok()?;
            Some((metadata.modified().ok()?, metadata.len()))
        };
        (self.selection.search().unwrap_or_default().cases, self.files.iter().map(stamp).collect())
    }
}
