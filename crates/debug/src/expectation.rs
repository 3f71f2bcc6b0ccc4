//! Memory against what the case, or a file, says that it should hold.

use std::path::Path;

use ipusim_array::file::Request;
use ipusim_run::{Array, Expectation, Loaded, Mismatch, RunState, Tolerance, compare};

use crate::{
    Session, TypedPlace,
    error::{Error, Result, quote, refuse},
    expression::LazyValue,
};

/// An expectation, with where and when it applies.
#[derive(Clone, Copy)]
pub(crate) struct Expected<'a> {
    pub expectation: &'a Expectation,
    address: u32,
    /// `None` for the case's own, which is for the end of the run.
    pub step: Option<usize>,
}

/// The first element that failed an expectation.
#[derive(Clone, Debug)]
pub(crate) struct WrongElement {
    /// Such as `y[1, 2]`.
    pub name: String,
    /// The expectation's name, and its buffer's.
    pub owners: [String; 2],
    pub place: TypedPlace,
    pub expected_bits: u64,
    pub actual_bits: u64,
    /// When it was compared.
    pub cycle: u64,
}

/// All of them, the most pertinent to `step` first: its own, the case's, then by distance.
pub(crate) fn expectations(loaded: &Loaded, step: usize) -> impl Iterator<Item = Expected<'_>> {
    let of_step = move |number: usize| {
        loaded.calls[number].expect.iter().map(move |(expectation, range)| Expected {
            expectation,
            address: range.start,
            step: Some(number),
        })
    };
    let last = (loaded.case.expect.iter().zip(&loaded.map.expected))
        .map(|(expectation, range)| Expected { expectation, address: range.start, step: None });
    let others = (0..step).rev().chain(step + 1..loaded.calls.len());
    of_step(step).chain(last).chain(others.flat_map(of_step))
}

impl Expected<'_> {
    pub fn place(self) -> TypedPlace {
        let Expectation { data, per_tile, .. } = self.expectation;
        TypedPlace::memory(self.address, data.dtype(), &data.shape()[usize::from(*per_tile)..])
    }

    fn concerns(self, name: &str) -> bool {
        self.expectation.name == name || self.expectation.buffer == name
    }

    fn mismatch(self, run: &RunState) -> Option<Mismatch> {
        let Expectation { name, data, per_tile, tolerance, .. } = self.expectation;
        let wanted = if *per_tile { ipusim_array::row(data, run.id)? } else { data.clone() };
        compare(name, &wanted, self.place().read(&run.tile).ok()?.bytes(), *tolerance)
    }

    pub fn first_wrong(self, run: &RunState) -> Option<WrongElement> {
        let first = self.mismatch(run)?.first.into_iter().next()?;
        let Expectation { name, buffer, .. } = self.expectation;
        let place = first.index.iter().try_fold(self.place(), |outer, &it| outer.index(it as i64));
        Some(WrongElement {
            name: if first.index.is_empty() {
                name.clone()
            } else {
                format!("{name}{:?}", first.index)
            },
            owners: [name.clone(), buffer.clone()],
            place: place.ok()?,
            expected_bits: first.expected_bits,
            actual_bits: first.actual_bits,
            cycle: run.tile.cycle(),
        })
    }
}

impl Session {
    /// The step that the user has in mind: at the entry of one, that which has just ended.
    fn judged_step(&self) -> usize {
        let now = self.now();
        now.step.saturating_sub((now.step_began == self.tile().cycle()).into())
    }

    /// Those for a buffer, or for any, that are due at the nearest time that any is.
    pub(crate) fn expected(&self, name: Option<&str>) -> Result<Vec<Expected<'_>>> {
        let (step, all) = (self.judged_step(), || expectations(self.loaded(), self.judged_step()));
        let wanted: Vec<_> = all().filter(|it| name.is_none_or(|name| it.concerns(name))).collect();
        let is_last = step + 1 == self.loaded().calls.len();
        let due = |it: &Expected| it.step.or(is_last.then_some(step));
        match (wanted.first().map(due), name) {
            (Some(first), _) => Ok(wanted.into_iter().filter(|it| due(it) == first).collect()),
            (None, Some(name)) if self.contents(name).is_err() => {
                Err(Error::unknown("expectation", name, all().map(|it| &it.expectation.name)))
            }
            (None, Some(name)) => refuse!("the case expects nothing of {}", quote(name)),
            (None, None) => refuse!("the case expects nothing"),
        }
    }

    pub(crate) fn compare_expected(&self, name: Option<&str>) -> Result<Vec<String>> {
        let verdict = |it: Expected| {
            let source = it.step.map_or("the case".into(), |step| format!("step {}", step + 1));
            let count = it.place().shape.iter().product();
            verdict(
                &it.expectation.name,
                count,
                &format!("what {source} expects"),
                it.mismatch(&self.now().run),
            )
        };
        Ok(self.expected(name)?.into_iter().map(verdict).collect())
    }

    /// The file is converted to the buffer's type. Its expectation, if any, gives the tolerance.
    pub(crate) fn compare_file(&self, name: &str, path: &Path) -> Result<String> {
        let actual = self.contents(name)?;
        let request = Request {
            default_member: Some(name),
            dtype: Some(actual.dtype()),
            ..Request::new(path)
        };
        let wanted = request.read().map_err(ipusim_run::Error::from)?;
        let (file, count) = (format!("`{}`", path.display()), actual.len());
        if wanted.len() != count {
            refuse!(
                "{file} has {} elements, and {} has {count}; a slice compares a part",
                wanted.len(),
                quote(name)
            );
        }
        let own = self.expected(Some(name)).ok();
        let tolerance = own.map_or(Tolerance::default(), |it| it[0].expectation.tolerance);
        let wanted = wanted.reshape(actual.shape())?;
        Ok(verdict(name, count, &file, compare(name, &wanted, actual.bytes(), tolerance)))
    }

    /// A buffer of any name, or else whatever an expression names.
    pub(crate) fn contents(&self, name: &str) -> Result<Array> {
        match self.scope_of(self.context()).data(name) {
            Some(place) => place.read(self.tile()),
            None => match self.operand(name)? {
                scattered @ LazyValue::Scattered(_) => Ok(scattered.value(self.tile())?.data),
                other => other.place()?.read(self.tile()),
            },
        }
    }

    /// Those of the steps so far and, if the run has finished, of its end. Earliest first.
    pub(crate) fn wrong_elements(&self) -> Vec<WrongElement> {
        let now = self.now();
        let is_due = |it: &Expected| {
            self.tile().upcoming().is_none() && it.step.is_none_or(|step| step == now.step)
        };
        let last = expectations(self.loaded(), now.step).filter(is_due);
        now.wrong.iter().cloned().chain(last.filter_map(|it| it.first_wrong(&now.run))).collect()
    }
}

fn verdict(name: &str, count: usize, source: &str, mismatch: Option<Mismatch>) -> String {
    match mismatch {
        Some(mismatch) => format!("Against {source}, {mismatch}"),
        None => format!("`{name}` matches {source}, in {count} of {count} elements."),
    }
}
