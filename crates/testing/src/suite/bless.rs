//! Records what a program produces as what its case expects.
//!
//! Nothing is written unless the run, with the new expectations, passes. No array is written outside
//! the case's folder, over a file that anything else reads, or over one of another type or shape.
//! A reference is an independent model, so it is never replaced.

use std::{
    collections::HashMap,
    ops::Range,
    path::{Path, PathBuf},
    sync::Mutex,
};

use ipusim_files::paths;
use ipusim_program::Diagnostic;
use ipusim_run::{
    Array, Case, DType, Document, Entry, Error, Expectation, Loaded, Mismatch, Node, Options,
    Report, Status, Value, has_reference, refusal,
};
use serde::Serialize;

use super::{CaseFile, Test, case_text::CaseText, plan::array_file, readers};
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
#[derive(Clone)]
pub struct Blank {
    step: Option<usize>,
    name: String,
    typed: bool,
    sized: bool,
}

/// Gives each blank expectation stand-in contents, so that the case can be read and checked.
pub fn fill_blanks(document: &mut Document) -> Vec<Blank> {
    let Document { root, folder, .. } = document;
    let mut blanks = Vec::new();
    if let Some(Value::List(steps)) = child_mut(root, "steps") {
        blanks.extend(steps.iter_mut().enumerate().flat_map(|(at, it)| fill(it, Some(at), folder)));
    }
    blanks.extend(fill(root, None, folder));
    blanks
}

fn child_mut<'a>(table: &'a mut Node, key: &str) -> Option<&'a mut Value> {
    let Value::Table(entries) = &mut table.value else { return None };
    entries.iter_mut().find(|entry| entry.key == key).map(|entry| &mut entry.node.value)
}

fn fill(owner: &mut Node, step: Option<usize>, folder: &Path) -> Vec<Blank> {
    let mut blanks = Vec::new();
    let Some(Value::Table(entries)) = child_mut(owner, "expect") else { return blanks };
    for Entry { key: name, node, .. } in entries {
        let has = |keys: &[&str]| keys.iter().any(|key| node.child(key).is_some());
        let is_blank = match array_file(node, folder) {
            Some(path) => path.try_exists().is_ok_and(|exists| !exists),
            None => !has(&["file"]),
        } && !has(&["values", "fill", "reference"]);
        let (typed, sized) = (has(&["dtype"]), has(&["len", "shape"]));
        if let (true, Value::Table(keys)) = (is_blank, &mut node.value) {
            keys.retain(|entry| !matches!(&entry.key[..], "file" | "member"));
            keys.push(Entry::new("fill", Value::Integer(0)));
            keys.extend((!typed).then(|| Entry::new("dtype", Value::Text("u8".into()))));
            keys.extend((!sized).then(|| Entry::new("len", Value::Integer(0))));
            blanks.push(Blank { step, name: name.clone(), typed, sized });
        }
    }
    blanks
}

/// Runs a case of many shapes, for which no one array would be right, with a warning if there would
/// have been something to record.
pub fn decline(
    file: &CaseFile,
    loaded: &Loaded,
    options: &Options,
    blanks: &[Blank],
) -> Result<(Report, Option<Diagnostic>), Error> {
    let message = format!("{} has parameters that vary, so `--bless` records nothing", file.name());
    let help = "expect a `reference`, or bless a copy of the case that has one shape";
    if !blanks.is_empty() {
        return Err(refusal(message, help));
    }
    let report = loaded.run(options)?;
    let is_stale = report.status == Status::Mismatch || loaded.expectations().next().is_none();
    Ok((report, is_stale.then(|| Diagnostic::warning(message).help(help))))
}

/// An expectation with its new contents.
struct Renewal {
    step: Option<usize>,
    new: Expectation,
    old: Option<Array>,
    was: Option<Mismatch>,
}

fn expectations_mut(case: &mut Case, step: Option<usize>) -> &mut Vec<Expectation> {
    match step {
        Some(step) => &mut case.steps[step].expect,
        None => &mut case.expect,
    }
}

fn replace(expectations: &mut Vec<Expectation>, new: Expectation) {
    expectations.retain(|old| old.name != new.name);
    expectations.push(new);
}

/// What is missing or has changed among the expectations of one step, or of the top level.
fn renewals(
    whole: &Loaded,
    step: Option<usize>,
    options: &Options,
    blanks: &[Blank],
) -> Result<Vec<Renewal>, Error> {
    // The case is cut short after the step, whose expectations become its only ones.
    let mut case = whole.case.clone();
    case.expect = std::mem::take(expectations_mut(&mut case, step));
    case.steps.truncate(step.map_or(usize::MAX, |step| step + 1));
    case.steps.iter_mut().for_each(|it| it.expect.clear());
    case.expect.retain(|it| !has_reference(it));
    let expects_nothing = step.is_none() && whole.expectations().next().is_none();
    if case.expect.is_empty() && !expects_nothing {
        return Ok(Vec::new());
    }
    let (loaded, max_cycles) = (Loaded::new(&whole.program, &case)?, whole.cycle_limit(options));
    let blanks: Vec<Blank> = blanks.iter().filter(|it| it.step == step).cloned().collect();
    let mut mismatches = loaded.run(options)?.mismatches;
    mismatches.retain(|it| blanks.iter().all(|blank| blank.name != it.name));
    let mut stale: Vec<String> = mismatches.iter().map(|it| it.name.clone()).collect();
    if expects_nothing || !blanks.is_empty() {
        for expectation in Outline::new(&loaded, max_cycles)?.missing(&blanks)? {
            stale.push(expectation.name.clone());
            replace(&mut case.expect, expectation);
        }
    }
    case.expect.retain(|it| stale.contains(&it.name));
    let outlined = Loaded::new(&whole.program, &case)?;
    let snapshot = Snapshot::take(&outlined, &outlined.map.expected, max_cycles)?;
    let renew = |(mut new, bytes): (Expectation, _)| {
        take_contents(&mut new, bytes, whole.tiles())?;
        let old =
            loaded.case.expect.iter().find(|it| it.name == new.name).map(|it| it.data.clone());
        let old = old.filter(|old| old.shape() == new.data.shape());
        let was = mismatches.iter().find(|it| it.name == new.name).cloned();
        Ok(Renewal { step, new, old, was })
    };
    case.expect.into_iter().zip(snapshot.contents).map(renew).collect()
}

pub struct Blesser {
    /// How many buffers and expectations name each array file. The lock also keeps two cases in
    /// one folder from choosing the same new name.
    uses: Mutex<HashMap<PathBuf, usize>>,
}

impl Blesser {
    pub fn new(tests: &[Test], chosen_from: &[PathBuf]) -> Self {
        Self { uses: Mutex::new(readers::count(tests, chosen_from)) }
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
        if before.passed() && blanks.is_empty() && loaded.expectations().next().is_some() {
            return Ok((before, Vec::new()));
        }
        if loaded.is_chip() {
            let message = "`--bless` records nothing in a case with `[[tiles]]`";
            let refused = || refusal(message, "`ipusim run --out` writes the buffers");
            return if before.passed() && blanks.is_empty() {
                Ok((before, Vec::new()))
            } else {
                Err(refused())
            };
        }
        let (mut case, mut renewed) = (loaded.case.clone(), Vec::new());
        for step in (0..case.steps.len()).map(Some).chain([None]) {
            renewed.extend(renewals(loaded, step, options, blanks)?);
        }
        renewed.iter().for_each(|it| replace(expectations_mut(&mut case, it.step), it.new.clone()));
        let after = loaded.program.run(&case, options)?;
        if !after.passed() || renewed.is_empty() {
            return Ok((after, Vec::new()));
        }
        Ok((after, self.write(path, &renewed)?))
    }

    /// Arrays go first, so that an interruption never leaves the case naming one that is not there.
    fn write(&self, path: &Path, renewed: &[Renewal]) -> Result<Vec<Blessing>, Error> {
        let uses = self.uses.lock().expect("no holder panics");
        let (mut text, mut blessings) = (CaseText::read(path)?, Vec::new());
        for Renewal { step, new: Expectation { name, data, per_tile, .. }, old, was } in renewed {
            text.step = *step;
            let mut written = path.to_owned();
            if !old.as_ref().is_some_and(|old| text.replace_values(name, old, data)) {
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
                was: was.clone(),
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
