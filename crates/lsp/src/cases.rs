//! The cases of the workspace, and what each assembles.

use std::{
    cmp::Reverse,
    path::{Path, PathBuf},
};

use ipusim_files::paths;
use ipusim_run::{Build, Document, Error, Overrides, Template, Value};
use ipusim_testing::{sources, suite::cases_under};

use crate::documents::Documents;

/// How far below a folder of the workspace a case may lie, and below a file that is in none.
const DEPTH: usize = 8;
const DEPTH_OUTSIDE: usize = 2;
/// How many builds are assembled to find one that includes a header.
const MOST_TRIED: usize = 32;
/// The keys that say what is assembled.
const BUILD_KEYS: [&str; 7] = ["arch", "entry", "sources", "include", "defines", "params", "steps"];

pub struct KnownCase {
    pub path: PathBuf,
    /// Its folder if it is a `case.toml`, else its file, from the folder of the workspace.
    pub name: String,
    pub plan: Plan,
}

/// What a case assembles and calls.
#[derive(Default)]
pub struct Plan {
    builds: Vec<Build>,
    pub entries: Vec<String>,
}

#[derive(Default)]
pub struct Cases(Vec<KnownCase>);

pub fn is_toml(path: &Path) -> bool {
    path.extension().is_some_and(|it| it.eq_ignore_ascii_case("toml"))
}

/// The case as the editor has it.
pub fn document(path: &Path, documents: &Documents) -> Result<Document, Error> {
    match documents.get(&paths::resolve(path)) {
        Some(file) => Document::parse(path, file.text().into()),
        None => Document::read(path),
    }
}

/// It reads no array, and minds no error in the keys that it does not need.
fn plan(path: &Path, documents: &Documents) -> Result<Plan, Error> {
    fn keep_build_keys(value: &mut Value) {
        match value {
            Value::List(steps) => steps.iter_mut().for_each(|it| keep_build_keys(&mut it.value)),
            Value::Table(entries) => {
                entries.retain(|entry| BUILD_KEYS.contains(&entry.key.as_str()));
                let steps = entries.iter_mut().filter(|entry| entry.key == "steps");
                steps.for_each(|entry| keep_build_keys(&mut entry.node.value));
            }
            _ => {}
        }
    }
    let mut document = document(path, documents)?;
    keep_build_keys(&mut document.root.value);
    let case = Template::new(document, Overrides::default()).draft(&[])?;
    let entries = case.calls().into_iter().map(|call| call.entry).collect();
    Ok(Plan { builds: ipusim_run::builds(&case), entries })
}

impl Cases {
    /// Reads the folders again. A case that has been broken keeps the plan that it had.
    pub fn search(&mut self, documents: &Documents) {
        let is_outside = |path: &&PathBuf| !documents.roots().any(|root| path.starts_with(root));
        let outside = documents.paths().filter(|path| path.is_absolute()).filter(is_outside);
        let outside = outside.map(|path| (paths::folder_of(path), DEPTH_OUTSIDE));
        let mut old = std::mem::take(&mut self.0);
        for (folder, depth) in documents.roots().map(|root| (root, DEPTH)).chain(outside) {
            for path in cases_under(folder, depth).into_iter().map(|file| file.path) {
                if self.0.iter().all(|known| known.path != path) {
                    let earlier = old.iter_mut().find(|known| known.path == path);
                    let earlier = earlier.map(|known| std::mem::take(&mut known.plan));
                    let plan = plan(&path, documents).ok().or(earlier).unwrap_or_default();
                    self.0.push(KnownCase { name: name(&path, folder), path, plan });
                }
            }
        }
    }

    /// Takes in an edit of one case.
    pub fn update(&mut self, path: &Path, documents: &Documents) {
        for known in self.0.iter_mut().filter(|known| paths::resolve(&known.path) == path) {
            if let Ok(plan) = plan(&known.path, documents) {
                known.plan = plan;
            }
        }
    }

    pub fn all(&self) -> impl Iterator<Item = &KnownCase> {
        self.0.iter()
    }

    pub fn get(&self, path: &Path) -> Option<&KnownCase> {
        self.all().find(|known| paths::resolve(&known.path) == path)
    }

    /// The cases that name a source, or else those that include it, the nearest first.
    pub fn using(&self, file: &Path) -> Vec<(&KnownCase, &Build)> {
        let mut cases: Vec<_> = self.all().collect();
        cases.sort_by_key(|known| {
            let pairs = known.path.components().zip(file.components());
            let shared = pairs.take_while(|(a, b)| a == b).count();
            (Reverse(shared), known.path.components().count(), !known.path.ends_with("case.toml"))
        });
        let those_where = |uses: &mut dyn FnMut(&Build) -> bool| -> Vec<_> {
            let first_use = |&known: &_| {
                let known: &KnownCase = known;
                Some((known, known.plan.builds.iter().find(|build| uses(build))?))
            };
            cases.iter().filter_map(first_use).collect()
        };
        let is_file = |path: &PathBuf| paths::resolve(path) == file;
        let naming = those_where(&mut |build| sources::paths(build).iter().any(is_file));
        if !naming.is_empty() {
            return naming;
        }
        // The cases of one kernel mostly differ only in their defines, so it is read once.
        let mut tried: Vec<(Vec<PathBuf>, bool)> = Vec::new();
        those_where(&mut |build| {
            let named: Vec<_> = sources::paths(build).iter().map(|it| paths::resolve(it)).collect();
            if tried.len() < MOST_TRIED && tried.iter().all(|(other, _)| *other != named) {
                tried.push((named.clone(), sources::dependencies(build).iter().any(is_file)));
            }
            tried.contains(&(named, true))
        })
    }
}

fn name(case: &Path, root: &Path) -> String {
    let relative = case.strip_prefix(root).unwrap_or(case);
    let folder = relative.parent().filter(|folder| folder.file_name().is_some());
    folder.filter(|_| case.ends_with("case.toml")).unwrap_or(relative).display().to_string()
}
