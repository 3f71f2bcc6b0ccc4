//! Turns case files into tests: one for each combination of a case's parameters.

use std::{
    collections::BTreeSet,
    path::{Path, PathBuf},
    sync::{Arc, OnceLock},
};

use ipusim_run::{
    Combinations, Document, Error, Node, Params, Template, Value, case_files, show_params,
};
use rayon::prelude::*;

use super::{CaseFile, Selection, Suite, bless};
use crate::sources;

pub struct Test {
    pub file: CaseFile,
    /// Empty if the case has none, or could not be opened.
    pub params: Params,
    pub(super) case: Result<Arc<OpenCase>, Error>,
}

pub(super) struct OpenCase {
    pub template: Template,
    pub combinations: Combinations,
    pub blanks: Vec<bless::Blank>,
    /// Whether any combination fits a tile. It is worked out when one does not.
    pub can_fit: OnceLock<bool>,
}

impl OpenCase {
    /// Whether a recorded array would be right for only some of what the case stands for.
    pub fn has_many_shapes(&self) -> bool {
        let (names, given) = (self.template.param_names(), &self.template.overrides().params);
        self.combinations.list.len() > 1 || given.iter().any(|it| names.contains(&&it.0[..]))
    }
}

/// `CASE[n=59,unroll=1]`
pub fn name_with_params(case: &str, params: &[(String, i64)]) -> String {
    if params.is_empty() { case.into() } else { format!("{case}[{}]", show_params(params)) }
}

impl Test {
    pub fn name(&self) -> String {
        name_with_params(&self.file.name(), &self.params)
    }
}

impl Suite<'_> {
    /// The tests of these files that the filters and the shard choose, in order.
    pub fn plan(&self, files: &[CaseFile], selection: &Selection) -> Result<Vec<Test>, Error> {
        let open = |file: &CaseFile| self.open(&file.path, self.bless).map(Arc::new);
        let cases: Vec<_> = files.par_iter().map(open).collect();
        self.check_params(&cases)?;
        let tests = files.iter().zip(cases).flat_map(|(file, case)| {
            let list = case.as_ref().map_or(vec![Params::new()], |it| it.combinations.list.clone());
            list.into_iter().map(move |params| Test {
                file: file.clone(),
                params,
                case: case.clone(),
            })
        });
        selection.choose_by(tests.collect(), Test::name)
    }

    fn open(&self, path: &Path, fill_blanks: bool) -> Result<OpenCase, Error> {
        let mut document = Document::read(path)?;
        let blanks = if fill_blanks { bless::fill_blanks(&mut document) } else { Vec::new() };
        let template = Template::new(document, self.overrides.clone());
        let combinations = template.combinations()?;
        Ok(OpenCase { template, combinations, blanks, can_fit: OnceLock::new() })
    }

    /// `-p` passes over the cases that lack its parameter, but some case must have it.
    fn check_params(&self, cases: &[Result<Arc<OpenCase>, Error>]) -> Result<(), Error> {
        let known: BTreeSet<&str> =
            cases.iter().flatten().flat_map(|it| it.template.param_names()).collect();
        match self.overrides.params.iter().find(|(name, _)| !known.contains(&name[..])) {
            Some((name, _)) if !cases.is_empty() && cases.iter().all(Result::is_ok) => {
                Err(ipusim_program::Refusal::unknown("parameter", name, known).into())
            }
            _ => Ok(()),
        }
    }

    /// The cases' own files, their arrays and references, their sources and what those include, at
    /// up to this many of each case's combinations. A case that is refused still counts with its arrays.
    pub fn files_read(&self, cases: &[CaseFile], combinations: usize) -> Vec<PathBuf> {
        let (mut files, mut builds) = (BTreeSet::new(), Vec::new());
        for CaseFile { path, .. } in cases {
            files.insert(path.clone());
            files.extend(array_files(path));
            let Ok(open) = self.open(path, true) else { continue };
            let drafts = open.combinations.list.iter().flat_map(|it| open.template.draft(it));
            for case in drafts.take(combinations) {
                files.extend(case_files(&case).iter().cloned());
                for build in ipusim_run::builds(&case) {
                    if !builds.contains(&build) {
                        files.extend(sources::dependencies(&build));
                        builds.push(build);
                    }
                }
            }
        }
        files.into_iter().collect()
    }
}

/// The array files that a case names, even if some of them cannot be read.
pub(super) fn array_files(case: &Path) -> Vec<PathBuf> {
    fn collect(node: &Node, folder: &Path, files: &mut Vec<PathBuf>) {
        files.extend(array_file(node, folder));
        match &node.value {
            Value::Table(entries) => entries.iter().for_each(|it| collect(&it.node, folder, files)),
            Value::List(items) => items.iter().for_each(|it| collect(it, folder, files)),
            _ => {}
        }
    }
    let mut files = Vec::new();
    Document::read(case).into_iter().for_each(|it| collect(&it.root, &it.folder, &mut files));
    files
}

pub(super) fn array_file(entry: &Node, folder: &Path) -> Option<PathBuf> {
    match &entry.child("file")?.value {
        Value::Text(name) => Some(folder.join(name.replace('\\', "/"))),
        _ => None,
    }
}
