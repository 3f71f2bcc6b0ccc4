//! Tells data, which a random search may replace, from pointers, counts and parameters.
//!
//! Two correct codelets need not agree once those are nonsense. A case does not say which buffer
//! is which, so this looks at how the versions use each, and at what other contents do to that.

use ipusim_run::{Buffer, Error, Loaded, randomness};
use serde::Serialize;

use crate::{
    memory::{BufferUsage, Usage},
    search::{Style, Values},
};

const INTEGER_PROBES: [Style; 4] = [Style::Usual, Style::AnyBits, Style::Edges, Style::Usual];

/// What a random search does with a buffer, and why.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum TrialRole {
    /// It gets new contents in each trial.
    Data,
    /// It has no contents, and holds leftovers.
    Uninitialised,
    /// Kept: it is read a field at a time.
    Parameters,
    /// Kept: other contents change how much is read or written, or stop the run.
    Control,
    /// Kept, because the user said so.
    Kept,
}

/// The role of each buffer, from both versions laid out with the case's own contents. `settled` has
/// those that need no working out.
pub fn of(
    [old, new]: &[Loaded; 2],
    settled: &[Option<TrialRole>],
    max_cycles: u64,
) -> Result<Vec<TrialRole>, Error> {
    let buffers = &old.case.buffers;
    let plain = |(buffer, settled): (&Buffer, &Option<TrialRole>)| match settled {
        None if !buffer.initialised => Some(TrialRole::Uninitialised),
        None if randomness(buffer).is_some() => Some(TrialRole::Data),
        settled => *settled,
    };
    let mut roles: Vec<Option<TrialRole>> = buffers.iter().zip(settled).map(plain).collect();
    let open = (0..buffers.len()).filter(|&it| roles[it].is_none());
    let (floats, integers): (Vec<_>, Vec<_>) =
        open.partition(|&it| buffers[it].data.dtype().is_float());
    let probe = |group: &[usize], style, seed: usize, holds: &dyn Fn(&Usage) -> bool| {
        let mut case = old.case.clone();
        for &index in group {
            let seed = (index + seed * buffers.len()) as u64;
            case.buffers[index].data = Values::new(&buffers[index], true, false).draw(style, seed);
        }
        Ok::<_, Error>(holds(&Usage::of(&Loaded::new(&old.program, &case)?, 0, max_cycles)?))
    };
    let finishes = |group: &[usize], style| probe(group, style, 0, &|usage| usage.finished);
    let runs =
        |group: &[usize]| Ok(finishes(group, Style::Usual)? || finishes(group, Style::Resampled)?);
    let mut steering = culprits(&floats, &runs)?;
    if !integers.is_empty() {
        let usages = [Usage::of(old, 0, max_cycles)?, Usage::of(new, 0, max_cycles)?];
        let is_alike = |usage: &Usage| traffic(usage) == traffic(&usages[0]);
        let is_steady = |group: &[usize]| {
            let mut probes = INTEGER_PROBES.into_iter().zip(0..);
            probes.try_fold(true, |holds, (style, seed)| {
                Ok(holds && probe(group, style, seed, &is_alike)?)
            })
        };
        steering.extend(culprits(&integers, &is_steady)?);
        for index in integers {
            // A buffer that the old version ignores may be a parameter of the new one.
            let [old, new] = [0, 1].map(|version| &usages[version].buffers[index]);
            let usage = if old.loads + old.stores > 0 { old } else { new };
            roles[index] = (!looks_like_data(usage)).then_some(TrialRole::Parameters);
        }
    }
    steering.into_iter().for_each(|it| roles[it] = Some(TrialRole::Control));
    Ok(roles.into_iter().map(|it| it.unwrap_or(TrialRole::Data)).collect())
}

/// The buffers that fail a test by themselves. A group that passes clears all its members, so that
/// many buffers need few runs.
fn culprits(
    group: &[usize],
    passes: &dyn Fn(&[usize]) -> Result<bool, Error>,
) -> Result<Vec<usize>, Error> {
    if group.is_empty() || passes(group)? {
        return Ok(Vec::new());
    }
    match group.split_at(group.len() / 2) {
        ([], one) => Ok(one.into()),
        (low, high) => Ok([culprits(low, passes)?, culprits(high, passes)?].concat()),
    }
}

fn traffic(usage: &Usage) -> (bool, u64, Vec<(u64, u64)>) {
    (usage.finished, usage.stray, usage.buffers.iter().map(|it| (it.loads, it.stores)).collect())
}

/// Data is looped over, or written, or else read whole with each part going to one context.
fn looks_like_data(usage: &BufferUsage) -> bool {
    let divided = usage.readers.iter().all(|readers| readers.count_ones() == 1);
    usage.streamed || usage.stores > 0 || usage.loads == 0 || divided
}
