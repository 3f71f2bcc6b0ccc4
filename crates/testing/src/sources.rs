//! Which files a build or a case reads.

use std::{
    cell::RefCell,
    collections::BTreeSet,
    io,
    path::{Path, PathBuf},
};

use ipusim_asm::{Disk, Files};
use ipusim_run::{Build, Case, Source};

#[derive(Default)]
struct Recording(RefCell<BTreeSet<PathBuf>>);

impl Files for Recording {
    fn read(&self, path: &Path) -> io::Result<Vec<u8>> {
        self.0.borrow_mut().insert(path.into());
        Disk.read(path)
    }
}

/// The sources that are files.
pub fn paths(build: &Build) -> Vec<PathBuf> {
    let path = |source: &Source| match source {
        Source::File(path) => Some(path.clone()),
        _ => None,
    };
    build.sources.iter().filter_map(path).collect()
}

/// The sources, and every path tried for what they include, whether or not it exists.
pub fn dependencies(build: &Build) -> BTreeSet<PathBuf> {
    let options = ipusim_asm::Options {
        arch: build.arch.into(),
        defines: build.defines.clone(),
        include: build.include.clone(),
    };
    let files = Recording::default();
    for path in paths(build) {
        // A source with errors depends on what it read up to them.
        let _ = ipusim_asm::load(&path, &options, &files);
    }
    files.0.into_inner()
}

/// The case's file, its arrays, its sources and what they include.
pub fn read_by(case: &Case) -> Vec<PathBuf> {
    let sources = ipusim_run::builds(case).into_iter().flat_map(|build| dependencies(&build));
    ipusim_run::case_files(case).iter().cloned().chain(sources).collect()
}
