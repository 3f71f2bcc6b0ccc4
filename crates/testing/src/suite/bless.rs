//! Records what a program produces as what its case expects.
//!
//! Nothing is written unless the run, with the new expectations, passes. No array is written outside
//! the case's folder, over a file that anything else reads, or over one of another type or shape.

use std::{
    collections::HashMap,
    ops::Range,
    path::{Path, PathBuf},
    sync::Mutex,
};

use ipusim_files::paths;
use ipusim_run::{
    Array, DType, Document, Entry, Error, Expectation, Loaded, Mismatch, Options, Report, Status,
    Value, refusal,
};
use serde::Serialize;

use super::{CaseFile, array_file, case_text::CaseText, child, readers};
use crate::memory::{self, Snapshot, Usage};

/// One expectation that was recorded.
#[derive(Debug, Serialize)]
pub struct Blessing {
    pub name: String,
    /// The array file that was written, or the case file for inline values.
    pub file: String,
    /// How the new contents differ from the old, if there were any.
    pub was: Option<Mismatch>,
    #[serde(skip)]
    pub contents: Array,
}

/// An expectation whose file does not exist yet, or that gives no contents at all.
pub struct Blank {
    name: String,
    typed: bool,
    sized: bool,
}

/// Gives each blank expectation stand-in contents, so that the case can be read and checked.
pub fn fill_blanks(document: &mut Document) -> Vec<Blank> {
    let mut blanks = Vec::new();
    let Value::Table(root) = &mut document.root.value else { return blanks };
    let expect = root.iter_mut().find(|entry| entry.key == "expect");
    let Some(Value::Table(entries)) = expect.map(|it| &mut it.node.value) else { return blanks };
    for Entry { key: name, node, .. } in entries {
        let has = |keys: &[&str]| keys.iter().any(|key| child(node, key).is_some());
        let is_blank = match array_file(node, &document.folder) {
            Some(path) => path.try_exists().is_ok_and(|exists| !exists),
            None => !has(&["file"]),
        } && !has(&["values", "fill"]);
        let (typed, sized) = (has(&["dtype"]), has(&["len", "shape"]));
        if let (true, Value::Table(keys)) = (is_blank, &mut node.value) {
            keys.retain(|entry| !matches!(&entry.key[..], "file" | "member"));
            keys.push(Entry::new("fill", Value::Integer(0)));
            keys.extend((!typed).then(|| Entry::new("dtype", Value::Text("u8".into()))));
            keys.extend((!sized).then(|| Entry::new("len", Value::Integer(0))));
            blanks.push(Blank { name: name.clone(), typed, sized });
        }
    }
    blanks
}

pub struct Blesser {
    /// How many buffers and expectations name each array file. The lock also keeps two cases in
    /// one folder from choosing the same new name.
    uses: Mutex<HashMap<PathBuf, usize>>,
}

impl Blesser {
    pub fn new(cases: &[CaseFile], chosen_from: &[PathBuf]) -> Self {
        Self { uses: Mutex::new(readers::count(cases, chosen_from)) }
    }

    /// Runs the case at `path`, and records what is missing or has changed.
    pub fn run(
        &self,
        path: &Path,
        loaded: &Loaded,
        options: &Options,
        blanks: &[Blank],
    ) -> Result<(Report, Vec<Blessing>), Error> {
        let mut before = loaded.run(options)?;
        before.mismatches.retain(|it| blanks.iter().all(|blank| blank.name != it.name));
        if !matches!(before.status, Status::Passed | Status::Mismatch) {
            return Ok((before, Vec::new()));
        }
        let max_cycles = loaded.cycle_limit(options);
        let mut case = loaded.case.clone();
        let mut stale: Vec<String> = before.mismatches.iter().map(|it| it.name.clone()).collect();
        if case.expect.is_empty() || !blanks.is_empty() {
            let outline = Outline::new(loaded, max_cycles)?;
            for expectation in outline.missing(blanks)? {
                stale.push(expectation.name.clone());
                case.expect.retain(|old| old.name != expectation.name);
                case.expect.push(expectation);
            }
        }
        if stale.is_empty() {
            return Ok((before, Vec::new()));
        }

        let outlined = Loaded::new(&loaded.program, &case)?;
        let snapshot = Snapshot::take(&outlined, &outlined.map.expected, max_cycles)?;
        for (expectation, bytes) in case.expect.iter_mut().zip(snapshot.contents) {
            if stale.contains(&expectation.name) {
                take_contents(expectation, bytes, loaded.tiles())?;
            }
        }
        let after = loaded.program.run(&case, options)?;
        if !after.passed() {
            return Ok((after, Vec::new()));
        }
        case.expect.retain(|it| stale.contains(&it.name));
        Ok((after, self.write(path, &loaded.case.expect, &case.expect, &before.mismatches)?))
    }

    /// Arrays go first, so that an interruption never leaves the case naming one that is not there.
    fn write(
        &self,
        path: &Path,
        earlier: &[Expectation],
        recorded: &[Expectation],
        mismatches: &[Mismatch],
    ) -> Result<Vec<Blessing>, Error> {
        let uses = self.uses.lock().expect("no holder panics");
        let (mut text, mut blessings) = (CaseText::read(path)?, Vec::new());
        for Expectation { name, data, per_tile, .. } in recorded {
            let old = earlier.iter().find(|old| old.name == *name).map(|old| &old.data);
            let old = old.filter(|old| old.shape() == data.shape());
            let mut written = path.to_owned();
            if !old.is_some_and(|old| text.replace_values(name, old, data)) {
                let file = array_name(path, name, text.file(name), data, &uses);
                written.set_file_name(&file);
                data.write(&written)?;
                text.name_file(name, &file);
                if saved_type(data) != data.dtype() {
                    text.ensure(name, "dtype", data.dtype().name().into());
                }
                if *per_tile && old.is_none() {
                    text.set(name, "per_tile", true.into());
                    text.remove(name, &["shape"]);
                }
            }
            blessings.push(Blessing {
                name: name.clone(),
                file: written.to_string_lossy().into(),
                was: mismatches.iter().find(|it| it.name == *name).cloned(),
                contents: data.clone(),
            });
        }
        text.save()?;
        Ok(blessings)
    }
}

/// An expectation that all tiles shared becomes `per_tile` if they now disagree.
fn take_contents(it: &mut Expectation, mut bytes: Vec<u8>, tiles: usize) -> Result<(), Error> {
    let shape = it.data.shape()[it.per_tile.into()..].to_vec();
    let size = bytes.len() / tiles;
    it.per_tile |= bytes[size..] != bytes[..bytes.len() - size];
    if !it.per_tile {
        bytes.truncate(size);
    }
    it.data = memory::array(it.data.dtype(), &shape, it.per_tile.then_some(tiles), bytes)?;
    Ok(())
}

/// The file that the expectation names if it may be replaced, or else a new one beside the case.
fn array_name(
    case: &Path,
    name: &str,
    named: Option<&str>,
    data: &Array,
    uses: &HashMap<PathBuf, usize>,
) -> String {
    let folder = paths::folder_of(case);
    let is_ours = |file: &&str| {
        let target = paths::resolve(&folder.join(file));
        file.ends_with(".npy")
            && !file.contains("..")
            && !file.contains('\\')
            && target.starts_with(paths::resolve(folder))
            && !target.is_symlink()
            && uses.get(&target) == Some(&1)
            && (!target.exists() || is_stored_alike(&target, data))
    };
    named.filter(is_ours).map(String::from).unwrap_or_else(|| {
        let stem = case.file_stem().unwrap_or_default().to_string_lossy();
        let stem = if stem == "case" { name.into() } else { format!("{stem}.{name}") };
        paths::free_name(folder, &stem, ".expected.npy")
    })
}

/// Whether `data` would be saved with the file's own type and shape. It is not if the case converts
/// the file, as from a reference in f32.
fn is_stored_alike(file: &Path, data: &Array) -> bool {
    Array::read(file)
        .is_ok_and(|old| old.dtype() == saved_type(data) && old.shape() == data.shape())
}

fn saved_type(data: &Array) -> DType {
    if matches!(data.dtype(), DType::F143 | DType::F152) { DType::U8 } else { data.dtype() }
}

/// Works out the type and extent of expectations that have no contents yet.
struct Outline<'a> {
    loaded: &'a Loaded,
    /// For each buffer, the offset past the last byte that any tile stores.
    stored_to: Vec<usize>,
}

impl<'a> Outline<'a> {
    fn new(loaded: &'a Loaded, max_cycles: u64) -> Result<Self, Error> {
        let mut stored_to = vec![0; loaded.map.buffers.len()];
        for tile in 0..loaded.tiles() {
            let usage = Usage::of(loaded, tile, max_cycles)?;
            for (end, buffer) in stored_to.iter_mut().zip(usage.buffers) {
                *end = buffer.stored_to.max(*end);
            }
        }
        Ok(Self { loaded, stored_to })
    }

    /// The blanks or, in a case that expects nothing, every buffer that is stored to.
    fn missing(&self, blanks: &[Blank]) -> Result<Vec<Expectation>, Error> {
        let Loaded { case, map, .. } = self.loaded;
        if case.expect.is_empty() {
            let outputs = map.buffers.iter().zip(&self.stored_to).filter(|(_, end)| **end > 0);
            let whole = outputs.map(|(it, _)| Expectation::new(&it.name, it.data.clone()));
            return whole.map(|it| self.sized(it)).collect();
        }
        let complete = |given: &Expectation| {
            let blank = blanks.iter().find(|blank| blank.name == given.name)?;
            let mut it = given.clone();
            if let Some(buffer) = map.buffer(&it.buffer).filter(|_| !blank.typed) {
                it.data = Array::zeros(buffer.data.dtype(), given.data.len());
            }
            Some(match blank.sized {
                true => it.data.clone().reshape(given.data.shape()).map(|data| {
                    it.data = data;
                    it
                }),
                false => self.sized(it),
            })
        };
        case.expect.iter().filter_map(complete).collect()
    }

    /// Makes it reach to the next expectation in its buffer, or else to the end.
    fn sized(&self, mut it: Expectation) -> Result<Expectation, Error> {
        let Range { start, end } = self.extent(&it);
        let dtype = it.data.dtype();
        it.data = Array::zeros(dtype, end.saturating_sub(start) / dtype.size());
        if it.data.is_empty() {
            let message = format!("there is nothing to record for `{}`", it.name);
            let help = format!("check that the program writes `{}`, or give a `len`", it.buffer);
            return Err(refusal(message, help));
        }
        let whole = self.loaded.map.buffer(&it.buffer).map(|buffer| &buffer.data);
        if let Some(whole) = whole.filter(|all| all.dtype() == dtype && all.len() == it.data.len())
        {
            it.data = it.data.reshape(whole.shape())?;
        }
        Ok(it)
    }

    fn extent(&self, it: &Expectation) -> Range<usize> {
        let Loaded { case, map, .. } = self.loaded;
        let end = match map.buffers.iter().zip(&self.stored_to).find(|(b, _)| b.name == it.buffer) {
            Some((buffer, _)) if buffer.initialised => buffer.range.len(),
            // What lies past the last store is undefined, and nothing to expect.
            Some((_, &stored_to)) => stored_to,
            None => self.loaded.linked().symbol(&it.buffer).map_or(0, |it| it.size as usize),
        };
        let later = case
            .expect
            .iter()
            .filter(|other| other.buffer == it.buffer && other.offset > it.offset);
        it.offset as usize..later.map(|next| next.offset as usize).min().unwrap_or(end)
    }
}
