//! What is known of the open files. An event only drops what it outdates, and `settle` then works
//! out whatever is missing.

use std::{
    collections::BTreeMap,
    path::{Path, PathBuf},
};

use crossbeam_channel::Sender;
use ipusim_files::paths;
use ipusim_program::Span;
use ipusim_run::Build;
use lsp_types::{Position, Uri};

use crate::{
    analysis::Analysis,
    cases::{Cases, KnownCase, is_toml},
    cursor::{Cursor, code_of, is_identifier_byte},
    diagnostics::Board,
    documents::{Documents, path_of},
    position,
    runs::{Outcome, Run},
};

pub struct Workspace {
    pub documents: Documents,
    pub cases: Cases,
    must_search: bool,
    /// For a source, the case that the user prefers to the nearest.
    chosen: BTreeMap<PathBuf, PathBuf>,
    analyses: BTreeMap<PathBuf, Analysis>,
    /// By case.
    runs: BTreeMap<PathBuf, Run>,
    run_ended: Sender<()>,
}

impl Workspace {
    pub fn new(roots: &[Uri], run_ended: Sender<()>) -> Self {
        Self {
            documents: Documents::new(roots),
            cases: Cases::default(),
            must_search: true,
            chosen: BTreeMap::new(),
            analyses: BTreeMap::new(),
            runs: BTreeMap::new(),
            run_ended,
        }
    }

    pub fn open(&mut self, uri: Uri, text: String) {
        let path = path_of(&uri);
        self.documents.set(uri, text);
        self.must_search = true;
        self.outdate(&path);
    }

    pub fn edit(&mut self, uri: Uri, text: String) {
        let path = path_of(&uri);
        self.documents.set(uri, text);
        // An editor reports a file that was changed behind its back as an edit.
        if self.documents.is_saved(&path) {
            self.changed_on_disk(&path)
        } else {
            self.outdate(&path)
        }
    }

    pub fn close(&mut self, path: &Path) {
        self.documents.close(path);
        self.analyses.remove(path);
        self.outdate(path);
    }

    pub fn changed_on_disk(&mut self, path: &Path) {
        self.documents.compare_with_disk(path);
        self.must_search |= is_toml(path);
        self.outdate(path);
        self.runs.retain(|_, run| !run.may_read(path));
        // A case may have been waiting for this array, and a header for this `#include`.
        self.analyses.retain(|open, analysis| !is_toml(open) && analysis.case.is_some());
    }

    fn outdate(&mut self, path: &Path) {
        if is_toml(path) {
            self.cases.update(path, &self.documents);
            self.analyses.clear();
        }
        self.analyses.retain(|open, analysis| open != path && !analysis.read.contains(path));
    }

    /// Runs the case of a file, Python and all. A `case` that is given is the file's from now on.
    pub fn run(&mut self, path: &Path, case: Option<PathBuf>) -> Result<(), &'static str> {
        if let Some(case) = case {
            self.chosen.insert(path.into(), case);
            self.analyses.remove(path);
            self.settle();
        }
        let analysis = self.analyses.get(path).ok_or("the file is not open")?;
        let case = analysis.case.clone().ok_or("no case names this file")?;
        if !analysis.read.iter().all(|it| self.documents.is_saved(it)) {
            return Err("a case runs from its saved files, so save them first");
        }
        self.runs.insert(case.clone(), Run::start(case, true, self.run_ended.clone()));
        Ok(())
    }

    pub fn settle(&mut self) {
        if std::mem::take(&mut self.must_search) {
            self.cases.search(&self.documents);
        }
        for path in self.documents.paths() {
            if !self.analyses.contains_key(path) {
                let analysis = self.analyse(path);
                self.analyses.insert(path.clone(), analysis);
            }
        }
        self.runs.retain(|case, _| self.analyses.values().any(|it| it.case.as_ref() == Some(case)));
        self.runs.values_mut().for_each(Run::collect);
        for analysis in self.analyses.values() {
            let is_saved = || analysis.read.iter().all(|it| self.documents.is_saved(it));
            if let Some(case) = analysis.case.as_ref().filter(|_| is_saved()) {
                let start = || Run::start(case.clone(), false, self.run_ended.clone());
                self.runs.entry(case.clone()).or_insert_with(start);
            }
        }
    }

    fn analyse(&self, path: &Path) -> Analysis {
        if is_toml(path) {
            let case = self.cases.get(path);
            return case.map(|it| Analysis::of_case(&it.path, &self.documents)).unwrap_or_default();
        }
        let using = self.cases.using(path);
        let chosen = self.chosen.get(path);
        let chosen = using.iter().find(|(case, _)| Some(&paths::resolve(&case.path)) == chosen);
        let in_case = chosen.or(using.first());
        let in_case = in_case.map(|(case, it)| Analysis::of_build(it, Some(case), &self.documents));
        let alone =
            |source: &Path| Analysis::of_build(&Build::new([source]), None, &self.documents);
        // A header makes sense only as part of a source that includes it.
        let in_open_source = || {
            let others = self.documents.paths().filter(|it| *it != path && !is_toml(it));
            let name = path.file_name()?.to_str()?;
            let names_it =
                |it: &&PathBuf| self.documents.get(it).is_some_and(|it| it.text().contains(name));
            others.filter(names_it).map(|it| alone(it)).find(|it| it.reader_of(path).is_some())
        };
        let may_be_c = path.extension().is_some_and(|it| it == "h" || it == "hpp");
        in_case
            .filter(|it| it.reader_of(path).is_some())
            .or_else(in_open_source)
            .unwrap_or_else(|| if may_be_c { Analysis::default() } else { alone(path) })
    }

    pub fn case_of(&self, path: &Path) -> Option<&KnownCase> {
        let case = self.analyses.get(path)?.case.as_ref()?;
        self.cases.all().find(|known| known.path == *case)
    }

    /// What came of a file's case, or why there is nothing to show.
    pub fn outcome(&self, path: &Path) -> Result<&Outcome, &'static str> {
        const UNSAVED: &str = "runs when saved";
        let analysis = self.analyses.get(path).ok_or(UNSAVED)?;
        let run = analysis.case.as_ref().and_then(|case| self.runs.get(case)).ok_or(UNSAVED)?;
        let outcome = run.outcome.as_ref().ok_or("running")?;
        let mut read = outcome.read.iter().flatten().chain(&analysis.read);
        read.all(|it| self.documents.is_saved(it)).then_some(outcome).ok_or(UNSAVED)
    }

    pub fn board(&self) -> Board {
        let mut board = Board::default();
        for (path, analysis) in &self.analyses {
            let fallback = analysis.case.as_deref().map_or_else(|| path.clone(), paths::resolve);
            let found = self.outcome(path).into_iter().flat_map(|it| &it.diagnostics);
            for diagnostic in analysis.diagnostics.iter().chain(found) {
                board.add(diagnostic, &fallback, &self.documents);
            }
            if let Some((unit, file)) = analysis.reader_of(path) {
                board.dim_inactive(unit, file, path);
            }
        }
        board
    }

    /// `None` unless the file is an open source.
    pub fn with_cursor<T>(
        &self,
        path: &Path,
        position: Position,
        answer: impl FnOnce(Cursor) -> Option<T>,
    ) -> Option<T> {
        let analysis = self.analyses.get(path)?;
        let (unit, file) = analysis.reader_of(path)?;
        let (code, offset) = (&code_of(file.text()), position::offset(file, position));
        answer(Cursor { analysis, unit, file, code, offset })
    }

    /// Where a file's case gives a define its value.
    pub fn define_in_case(&self, path: &Path, name: &str) -> Option<Span> {
        let case = self.documents.source(&self.case_of(path)?.path)?;
        let text = case.text();
        let table = text.find("defines")?;
        let is_key = |&at: &usize| {
            !text[..at].bytes().next_back().is_some_and(is_identifier_byte)
                && text[at + name.len()..].trim_start_matches([' ', '"']).starts_with('=')
        };
        let at = text[table..].match_indices(name).map(|(at, _)| table + at).find(is_key)?;
        Some(case.span(at..at + name.len()))
    }
}
