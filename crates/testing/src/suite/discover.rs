//! Finds the case files under some paths, and picks among them.

use std::{
    collections::HashSet,
    fs::{self, File},
    io::{self, Read},
    path::{Path, PathBuf},
    str::FromStr,
};

use ipusim_files::paths;
use ipusim_program::decode_text;
use ipusim_run::{Error, printable, refusal};

/// Keys and tables that mark a TOML file as a case. Other tools have an `include` or a `context`.
const CASE_KEYS: &[&str] =
    &["entry", "sources", "vertex", "buffers", "registers", "expect", "max_cycles"];
const CASE_TABLES: &[&str] = &["buffers", "registers", "expect", "defines", "vertex", "csr"];
const SNIFFED_BYTES: u64 = 1 << 20;

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct CaseFile {
    pub path: PathBuf,
    /// Whether the user named this very file, rather than a folder above it.
    pub named: bool,
}

impl CaseFile {
    /// What reports call it: its folder if it is a `case.toml`, else its path.
    pub fn name(&self) -> String {
        let folder = self.path.parent().filter(|folder| folder.file_name().is_some());
        let path = folder.filter(|_| self.path.ends_with("case.toml")).unwrap_or(&self.path);
        printable(&path.to_string_lossy())
    }
}

/// Which cases to run.
#[derive(Clone, Debug, Default)]
pub struct Selection {
    pub paths: Vec<PathBuf>,
    /// A case's name must contain one of these, if there are any.
    pub filters: Vec<String>,
    /// It may contain none of these.
    pub skips: Vec<String>,
    pub shard: Option<Shard>,
}

/// Part `number` of `count`, from 1. Cases are dealt out in turn, in the order of their paths.
#[derive(Clone, Copy, Debug)]
pub struct Shard {
    number: usize,
    count: usize,
}

impl FromStr for Shard {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let parse =
            |(k, n): (&str, &str)| Some(Self { number: k.parse().ok()?, count: n.parse().ok()? });
        let shard = text.split_once('/').and_then(parse);
        shard
            .filter(|it| (1..=it.count).contains(&it.number))
            .ok_or("expected K/N, with K from 1 to N")
    }
}

/// What a search for cases came to.
#[derive(Default)]
pub struct Found {
    /// In the order of their paths.
    pub cases: Vec<CaseFile>,
    /// Why each folder that was passed over could not be read.
    pub unreadable: Vec<Error>,
}

impl Selection {
    /// The chosen cases, in the order of their paths. Finding none is an error.
    pub fn cases(&self) -> Result<Vec<CaseFile>, Error> {
        self.choose(self.search()?.cases)
    }

    /// Every case under the paths, once, however many paths and links lead to it.
    pub fn search(&self) -> Result<Found, Error> {
        let mut walk = Walk::default();
        let (folders, files): (Vec<_>, Vec<_>) = self.paths.iter().partition(|root| root.is_dir());
        for file in files {
            file.metadata().map_err(|error| unreadable(file, error))?;
            if !is_toml(file) {
                let message = format!("`{}` is neither a case nor a folder", file.display());
                return Err(refusal(message, "to test a source, name it with `--source`"));
            }
            walk.add(file, identity(file), true);
        }
        folders
            .into_iter()
            .for_each(|folder| walk.enter(folder, paths::resolve(folder), usize::MAX));
        walk.found.cases.sort();
        Ok(walk.found)
    }

    /// Applies the filters and the shard to what a [search](Self::search) found.
    pub fn choose(&self, cases: Vec<CaseFile>) -> Result<Vec<CaseFile>, Error> {
        self.choose_by(cases, CaseFile::name)
    }

    /// Whether it leaves nothing out.
    pub fn is_whole(&self) -> bool {
        self.filters.is_empty() && self.skips.is_empty() && self.shard.is_none()
    }

    pub(super) fn choose_by<T>(
        &self,
        mut cases: Vec<T>,
        name: fn(&T) -> String,
    ) -> Result<Vec<T>, Error> {
        let found = cases.len();
        if found == 0 {
            let paths: Vec<_> = self.paths.iter().map(|it| format!("`{}`", it.display())).collect();
            let message = format!("there is no case under {}", paths.join(" or "));
            return Err(refusal(message, "`ipusim init SOURCE` writes one to start from"));
        }
        cases.retain(|case| self.admits(&name(case)));
        if cases.is_empty() {
            let message = format!("the filters leave no case of the {found} found");
            return Err(refusal(message, "`ipusim test --list` shows their names"));
        }
        let Some(Shard { number, count }) = self.shard else { return Ok(cases) };
        if number > cases.len() {
            let message = format!("shard {number}/{count} has no case");
            return Err(refusal(message, format!("there are enough for {}", cases.len())));
        }
        Ok(cases.into_iter().skip(number - 1).step_by(count).collect())
    }

    fn admits(&self, name: &str) -> bool {
        let has_any = |texts: &[String]| texts.iter().any(|text| name.contains(text));
        (self.filters.is_empty() || has_any(&self.filters)) && !has_any(&self.skips)
    }
}

/// The cases in `folder`, and in the folders up to `depth` levels below it.
pub fn cases_under(folder: &Path, depth: usize) -> Vec<CaseFile> {
    let mut walk = Walk::default();
    walk.enter(folder, paths::resolve(folder), depth);
    walk.found.cases
}

#[derive(Default)]
struct Walk {
    found: Found,
    seen: HashSet<PathBuf>,
}

impl Walk {
    fn add(&mut self, path: &Path, identity: PathBuf, named: bool) {
        if self.seen.insert(identity) {
            self.found
                .cases
                .push(CaseFile { path: path.strip_prefix(".").unwrap_or(path).into(), named });
        }
    }

    /// `resolved` is `folder` without links. Only a link costs a further look at the file system.
    fn enter(&mut self, folder: &Path, resolved: PathBuf, depth: usize) {
        if !self.seen.insert(resolved.clone()) {
            return;
        }
        let describe = |entry: io::Result<fs::DirEntry>| {
            let (kind, name) = entry.and_then(|it| Ok((it.file_type()?, it.file_name())))?;
            Ok((kind.is_symlink(), name, kind.is_dir()))
        };
        let list = || fs::read_dir(folder)?.map(describe).collect::<io::Result<Vec<_>>>();
        let mut entries = match list() {
            Ok(entries) => entries,
            Err(error) => return self.found.unreadable.push(unreadable(folder, error)),
        };
        entries.sort();
        for (is_link, name, is_folder) in entries {
            let (path, unlinked) = (folder.join(&name), || resolved.join(&name));
            if is_folder || is_link && path.is_dir() {
                if depth > 0 && !is_ignored(&path) {
                    let resolved = if is_link { paths::resolve(&path) } else { unlinked() };
                    self.enter(&path, resolved, depth - 1);
                }
            } else if is_toml(&path) && !is_hidden(&path) && is_case(&path) {
                self.add(&path, unlinked(), false);
            }
        }
    }
}

/// One file linked into two folders is two cases, since its paths are relative.
pub(super) fn identity(case: &Path) -> PathBuf {
    paths::resolve(paths::folder_of(case)).join(case.file_name().unwrap_or_default())
}

fn unreadable(path: &Path, error: io::Error) -> Error {
    Error::new(format!("cannot read `{}`: {error}", path.display()))
}

/// Hidden files, and what build tools keep.
pub(super) fn is_ignored(path: &Path) -> bool {
    is_hidden(path) || path.ends_with("node_modules") || path.join("CACHEDIR.TAG").exists()
}

fn is_hidden(path: &Path) -> bool {
    path.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b"."))
}

pub(super) fn is_toml(path: &Path) -> bool {
    path.extension().is_some_and(|it| it.eq_ignore_ascii_case("toml"))
}

/// A file that cannot be read counts as a case, so that it is reported rather than passed over.
fn is_case(path: &Path) -> bool {
    let read = || {
        let mut bytes = Vec::new();
        File::open(path).ok()?.take(SNIFFED_BYTES).read_to_end(&mut bytes).ok()?;
        decode_text(&bytes).ok()
    };
    path.ends_with("case.toml") || (path.is_file() && read().is_none_or(|it| reads_as_case(&it)))
}

/// Goes by lines rather than parsing, so that a case with a syntax error is still one.
fn reads_as_case(text: &str) -> bool {
    let starts_with_one_of = |line: &str, names: &[&str]| {
        names.contains(&line.split(['=', '.', ']', ' ', '\t']).next().unwrap_or(line))
    };
    let lines = || text.lines().map(str::trim);
    let mut keys = lines().take_while(|line| !line.starts_with('['));
    let mut tables = lines().filter_map(|line| line.strip_prefix('['));
    keys.any(|line| starts_with_one_of(line, CASE_KEYS))
        || tables.any(|line| starts_with_one_of(line.trim_start_matches(['[', ' ']), CASE_TABLES))
}
