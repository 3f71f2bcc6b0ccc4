//! What the assembler, or the reader of cases, makes of an open file as it now stands.

use std::{
    cell::RefCell,
    collections::BTreeSet,
    io,
    path::{Path, PathBuf},
    sync::Arc,
};

use ipusim_asm::{Files, Index, Options};
use ipusim_files::paths;
use ipusim_isa::Arch;
use ipusim_program::{Diagnostic, Diagnostics, Object, SourceFile, link};
use ipusim_run::{Build, Overrides, Template};
use ipusim_testing::sources;

use crate::{
    cases::{self, KnownCase},
    documents::{Documents, path_of_file},
};

#[derive(Default)]
pub struct Analysis {
    /// The case that the file is, or is assembled by.
    pub case: Option<PathBuf>,
    pub arch: Arch,
    /// One for each source of the build.
    pub units: Vec<Index>,
    pub diagnostics: Vec<Diagnostic>,
    /// Every file that was read or looked for.
    pub read: BTreeSet<PathBuf>,
}

struct Recording<'a> {
    documents: &'a Documents,
    read: RefCell<BTreeSet<PathBuf>>,
}

impl Files for Recording<'_> {
    fn read(&self, path: &Path) -> io::Result<Vec<u8>> {
        let known_as = if path.is_absolute() { paths::resolve(path) } else { path.into() };
        self.read.borrow_mut().insert(known_as);
        self.documents.read(path)
    }
}

/// A name need be defined only if an entry can reach its use. An entry that this build lacks may be
/// another step's.
fn link_errors(objects: &[Object], arch: Arch, entries: &[String]) -> Vec<Diagnostic> {
    let program = match link(objects, arch) {
        Ok(program) => program,
        Err(errors) => return errors.0,
    };
    let own = entries.iter().filter(|entry| program.symbol(entry).is_some());
    own.filter_map(|entry| program.entry(entry).err()).flat_map(|errors| errors.0).collect()
}

impl Analysis {
    pub fn of_build(build: &Build, case: Option<&KnownCase>, documents: &Documents) -> Self {
        let arch = build.arch.into();
        let options =
            Options { arch, defines: build.defines.clone(), include: build.include.clone() };
        let read = RefCell::new(case.map(|it| paths::resolve(&it.path)).into_iter().collect());
        let files = Recording { documents, read };
        let (mut units, mut objects, mut diagnostics) = (Vec::new(), Vec::new(), Vec::new());
        let sources = sources::paths(build);
        for path in &sources {
            match ipusim_asm::load(path, &options, &files) {
                Ok(object) => {
                    diagnostics.extend(object.warnings.iter().cloned());
                    objects.push(object);
                }
                Err(errors) => diagnostics.extend(errors.0),
            }
            units.extend(documents.source(path).map(|it| Index::new(it, &options, &files)));
        }
        // With no case, a name that is missing may well be in another source.
        if let Some(case) = case.filter(|_| objects.len() == sources.len()) {
            diagnostics.extend(link_errors(&objects, arch, &case.plan.entries));
        }
        let read = files.read.into_inner();
        Self { case: case.map(|it| it.path.clone()), arch, units, diagnostics, read }
    }

    /// Errors that take a program to find are left to the run.
    pub fn of_case(path: &Path, documents: &Documents) -> Self {
        let draft = |document| Template::new(document, Overrides::default()).draft(&[]);
        let error = cases::document(path, documents).and_then(draft).err();
        let diagnostics = error.map(|it| AsRef::<Diagnostics>::as_ref(&it).0.clone());
        Self {
            case: Some(path.into()),
            diagnostics: diagnostics.unwrap_or_default(),
            read: [paths::resolve(path)].into(),
            ..Self::default()
        }
    }

    /// The first unit that reads a file, and its copy of the text.
    pub fn reader_of(&self, path: &Path) -> Option<(&Index, &Arc<SourceFile>)> {
        let mut files =
            self.units.iter().flat_map(|unit| unit.files.iter().map(move |file| (unit, file)));
        files.find(|(_, file)| path_of_file(file).is_some_and(|it| it == path))
    }
}
