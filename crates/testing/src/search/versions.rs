//! The versions of a codelet that a case is run with, each assembled once for each set of defines.

use std::{
    collections::HashMap,
    ffi::OsStr,
    path::Path,
    sync::{Mutex, PoisonError},
};

use ipusim_run::{Build, Case, Error, Program, Source, assemble, builds};

/// Past this many the programs are forgotten, as when a define follows a size.
const MAX_PROGRAMS: usize = 1024;

pub struct Versions {
    /// For each, what replaces the case's sources, unless it is empty.
    sources: Vec<Vec<Source>>,
    programs: Mutex<HashMap<(Build, Vec<Build>), Program>>,
}

impl Versions {
    pub fn new(sources: Vec<Vec<Source>>) -> Self {
        Self { sources, programs: Mutex::default() }
    }

    /// For each version, its program and the case with its sources.
    pub fn of(&self, case: &Case) -> Result<Vec<(Program, Case)>, Error> {
        let version = |index| {
            let case = self.case(index, case.clone());
            Ok((self.assemble(&case)?, case))
        };
        (0..self.sources.len()).map(version).collect()
    }

    /// `case`, with the sources of one version. They replace the top level's, and in a step those
    /// that have the file name of any version's. If that leaves them unused, they are for every step.
    pub fn case(&self, index: usize, mut case: Case) -> Case {
        let own = &self.sources[index];
        if own.is_empty() {
            return case;
        }
        case.build.sources.clone_from(own);
        let position = |source: &Source| {
            let is_alike = |it: &Source| file_name(it) == file_name(source);
            self.sources.iter().find_map(|version| version.iter().position(is_alike))
        };
        let mut is_used = false;
        for step in &mut case.steps {
            is_used |= step.sources.is_empty();
            for source in &mut step.sources {
                if let Some(replacement) = position(source).and_then(|it| own.get(it)) {
                    (*source, is_used) = (replacement.clone(), true);
                }
            }
        }
        if !is_used {
            case.steps.iter_mut().for_each(|step| step.sources.clear());
        }
        case
    }

    fn assemble(&self, case: &Case) -> Result<Program, Error> {
        let key = (case.build.clone(), builds(case));
        let lock = || self.programs.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(program) = lock().get(&key) {
            return Ok(program.clone());
        }
        let program = assemble(case)?;
        let mut programs = lock();
        if programs.len() >= MAX_PROGRAMS {
            programs.clear();
        }
        Ok(programs.entry(key).or_insert(program).clone())
    }
}

fn file_name(source: &Source) -> Option<&OsStr> {
    match source {
        Source::File(path) => path.file_name(),
        Source::Text { name, .. } => Path::new(name).file_name(),
        _ => None,
    }
}
