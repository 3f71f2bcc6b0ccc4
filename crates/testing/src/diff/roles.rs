//! Tells data, which a random search may replace, from pointers, counts and parameters.
//!
//! Two correct codelets need not agree once those are nonsense. A case does not say which buffer
//! is which, so this looks at how the versions use each, and at what other contents do to that.

use fastrand::Rng;
use ipusim_run::{Case, Error, Loaded};
use serde::Serialize;

use super::inputs::{self, DataStyle};
use crate::memory::{BufferUsage, Usage};

const INTEGER_PROBES: [DataStyle; 4] =
    [DataStyle::Moderate, DataStyle::AnyBits, DataStyle::Edges, DataStyle::Moderate];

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

/// Works out the roles of buffers, from both versions laid out with the case's own contents.
pub struct Roles<'a> {
    usages: [Usage<'a>; 2],
    old: &'a Loaded,
    max_cycles: u64,
}

impl<'a> Roles<'a> {
    pub fn new([old, new]: &'a [Loaded; 2], max_cycles: u64) -> Result<Self, Error> {
        let usages = [Usage::of(old, 0, max_cycles)?, Usage::of(new, 0, max_cycles)?];
        Ok(Self { usages, old, max_cycles })
    }

    pub fn of(&self, index: usize) -> Result<TrialRole, Error> {
        let buffer = &self.old.case.buffers[index];
        if !buffer.initialised {
            return Ok(TrialRole::Uninitialised);
        }
        let mut rng = Rng::with_seed(index as u64);
        let mut probe = |style, holds: &dyn Fn(&Usage) -> bool| -> Result<bool, Error> {
            let mut case: Case = self.old.case.clone();
            case.buffers[index].data = inputs::draw(&buffer.data, style, 0.0, true, &mut rng);
            Ok(holds(&Usage::of(&Loaded::new(&self.old.program, &case)?, 0, self.max_cycles)?))
        };
        if buffer.data.dtype().is_float() {
            let finishes = |usage: &Usage| usage.finished;
            let runs =
                probe(DataStyle::Moderate, &finishes)? || probe(DataStyle::Resampled, &finishes)?;
            return Ok(if runs { TrialRole::Data } else { TrialRole::Control });
        }
        for style in INTEGER_PROBES {
            if !probe(style, &|usage| traffic(usage) == traffic(&self.usages[0]))? {
                return Ok(TrialRole::Control);
            }
        }
        // A buffer that the old version ignores may be a parameter of the new one.
        let [old, new] = [0, 1].map(|version| &self.usages[version].buffers[index]);
        let usage = if old.loads + old.stores > 0 { old } else { new };
        Ok(if looks_like_data(usage) { TrialRole::Data } else { TrialRole::Parameters })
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
