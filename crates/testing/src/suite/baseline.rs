//! A file of the cycles that each test took, one to a line, to hold later runs to.

use std::{
    collections::HashSet,
    fs, io,
    path::{Path, PathBuf},
};

use ipusim_files::{FileKind, paths, write_atomically};
use ipusim_program::{Diagnostic, SourceFile, decode_text};
use ipusim_run::{Error, refusal};
use toml_edit::{DocumentMut, Item, Value};

use super::{CaseFile, CaseOutcome, Results, name_with_params};

const HEADING: &str = "# Cycles for `ipusim test --baseline`. Paths are relative to this file.\n";
const MAX_BYTES: u64 = 16 << 20;

pub struct Baseline {
    path: PathBuf,
    document: DocumentMut,
    tolerance_percent: f64,
}

/// What the file says of one test.
#[derive(Clone, Copy, Debug)]
pub struct Recorded {
    pub cycles: u64,
    /// With the tolerance.
    pub allowed: u64,
}

impl Baseline {
    /// What may be replaced by one. It is TOML, so it may be named like a case.
    pub fn kind(path: &Path) -> FileKind {
        if super::discover::is_toml(path) { FileKind::Case } else { FileKind::Report }
    }

    /// A file that does not exist is empty if it is about to be written, and else an error.
    pub fn read(path: &Path, tolerance_percent: f64, will_write: bool) -> Result<Self, Error> {
        let read = || match path.metadata() {
            Err(error) if will_write && error.kind() == io::ErrorKind::NotFound => {
                Ok(String::new())
            }
            Ok(it) if !it.is_file() || it.len() > MAX_BYTES => Err(io::Error::other(format!(
                "it is not a file of at most {} MiB",
                MAX_BYTES >> 20
            ))),
            _ => decode_text(&fs::read(path)?).map_err(|it| io::Error::other(it.to_string())),
        };
        let text = read().map_err(|error| {
            let message = format!("cannot read the baseline `{}`: {error}", path.display());
            refusal(message, "`--bless` with `--baseline` writes one")
        })?;
        let refuse = |message: &str, span: Option<std::ops::Range<usize>>| {
            let span =
                SourceFile::new(path.display().to_string(), &text).span(span.unwrap_or(0..0));
            let help = "each line of a baseline is `\"CASE\" = CYCLES`";
            Error::from(Diagnostic::error(message).at(span, "").help(help))
        };
        let parsed =
            toml_edit::Document::parse(&text).map_err(|it| refuse(it.message(), it.span()))?;
        if let Some((_, item)) = parsed.iter().find(|it| it.1.as_integer().is_none_or(|it| it < 0))
        {
            return Err(refuse("this is not a number of cycles", item.span()));
        }
        // The heading would otherwise belong to the first entry, and move with it.
        let document = text.strip_prefix(HEADING).unwrap_or(&text).parse().expect("it has parsed");
        Ok(Self { path: path.into(), document, tolerance_percent })
    }

    pub(super) fn recorded(&self, file: &CaseFile, params: &[(String, i64)]) -> Option<Recorded> {
        let name = name_with_params(&self.name_of(file), params);
        let cycles = self.document.get(&name)?.as_integer()? as u64;
        let slack = (cycles as f64 * self.tolerance_percent / 100.0) as u64;
        Some(Recorded { cycles, allowed: cycles.saturating_add(slack) })
    }

    /// The same from any working folder.
    fn name_of(&self, file: &CaseFile) -> String {
        let folder = paths::relative(paths::folder_of(&file.path), paths::folder_of(&self.path));
        let path = folder.join(file.path.file_name().unwrap_or_default());
        let path = path.strip_prefix(".").unwrap_or(&path).into();
        CaseFile { path, named: false }.name().replace('\\', "/")
    }

    /// Writes the cycles of the tests that passed, and says how many entries that changed. Others'
    /// entries stay unless their case is gone. If `is_whole`, the results hold every combination of
    /// their cases, so entries for other combinations go too.
    pub fn record(mut self, results: &Results, is_whole: bool) -> Result<usize, Error> {
        let (mut changed, mut tested, mut covered) = (0, HashSet::new(), HashSet::new());
        for results in results.by_file() {
            let case = self.name_of(&results[0].file);
            for result in results {
                let name = name_with_params(&case, &result.params);
                if let CaseOutcome::Ran { report, .. } = &result.outcome
                    && report.passed()
                {
                    changed += usize::from(self.set(&name, report.cycles));
                }
                tested.insert(name);
            }
            covered.extend((is_whole && results.iter().any(|it| it.passed())).then_some(case));
        }
        let (folder, before) = (paths::folder_of(&self.path), self.document.len());
        self.document.retain(|name, _| {
            let (case, _) = split(name);
            tested.contains(name)
                || !covered.contains(case)
                    && [case, name].iter().any(|it| paths::is_taken(&folder.join(it)))
        });
        self.document.sort_values_by(|a, _, b, _| split(a).cmp(&split(b)));
        write_atomically(&self.path, format!("{HEADING}{}", self.document))?;
        Ok(changed + before - self.document.len())
    }

    /// Keeps any comment on the entry, and says whether it changed.
    fn set(&mut self, name: &str, cycles: u64) -> bool {
        let (item, mut value) = (&mut self.document[name], Value::from(cycles as i64));
        let is_new = item.as_integer() != value.as_integer();
        item.as_value().into_iter().for_each(|old| *value.decor_mut() = old.decor().clone());
        *item = Item::Value(value);
        is_new
    }
}

/// A test's case and the values of its parameters, so that `n=9` sorts before `n=10`.
fn split(name: &str) -> (&str, Vec<i64>) {
    let with_values = || {
        let (case, params) = name.strip_suffix(']')?.rsplit_once('[')?;
        let values = params.split(',').map(|it| it.split_once('=')?.1.parse().ok());
        Some((case, values.collect::<Option<_>>()?))
    };
    with_values().unwrap_or((name, Vec::new()))
}
