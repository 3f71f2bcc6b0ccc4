//! The calls that a case makes.

use super::{Case, EntryContext, Expectation, Field, Word};
use crate::{Build, Source};

/// One call: where it starts, what it is given and what it should leave in memory.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Step {
    /// The symbol to start at.
    pub entry: String,
    /// Who runs it. By default the supervisor if it is supervisor code, else one worker.
    pub context: Option<EntryContext>,
    /// Registers at entry, by name.
    pub registers: Vec<(String, Word)>,
    /// The fields of the vertex state, in order.
    pub vertex: Vec<Field>,
    /// Supervisor CSRs at entry, by name.
    pub csr: Vec<(String, Word)>,
    /// Sources in place of the case's, unless there are none.
    pub sources: Vec<Source>,
    /// Defines besides the case's.
    pub defines: Vec<(String, String)>,
    /// What memory should hold after it.
    pub expect: Vec<Expectation>,
    /// It fails if it takes more cycles than this.
    pub max_cycles: Option<u64>,
}

impl Step {
    /// A call of `entry`, with no arguments.
    pub fn new(entry: impl Into<String>) -> Self {
        Self { entry: entry.into(), ..Self::default() }
    }

    /// Sets a register at entry, in place of any earlier value.
    pub fn register(mut self, name: impl Into<String>, value: impl Into<Word>) -> Self {
        let name = name.into();
        self.registers.retain(|(old, _)| *old != name);
        self.registers.push((name, value.into()));
        self
    }

    /// What this step runs, in a case that has `base` at its top level.
    pub(crate) fn build(&self, base: &Build) -> Build {
        let mut build = base.clone();
        if !self.sources.is_empty() {
            build.sources.clone_from(&self.sources);
        }
        build.defines.extend(self.defines.iter().cloned());
        build
    }
}

impl Case {
    /// The calls that the case makes, for a [`Machine`](crate::Machine): its steps, with what they
    /// take from the top level, or else its one entry. The last has the case's expectations too.
    pub fn calls(&self) -> Vec<Step> {
        let mut calls = self.whole_steps();
        calls.last_mut().into_iter().for_each(|last| last.expect.extend(self.expect.clone()));
        calls
    }

    /// As [`calls`](Self::calls), but the case's expectations stay with the case.
    pub(crate) fn whole_steps(&self) -> Vec<Step> {
        let whole = |step: &Step| Step {
            context: step.context.or(self.context),
            registers: [&self.registers[..], &step.registers].concat(),
            csr: [&self.csr[..], &step.csr].concat(),
            vertex: if step.vertex.is_empty() { &self.vertex } else { &step.vertex }.clone(),
            ..step.clone()
        };
        match self.steps[..] {
            [] => vec![whole(&Step::new(self.entry.as_deref().unwrap_or("main")))],
            _ => self.steps.iter().map(whole).collect(),
        }
    }

    /// What starts the keys of call number `index`.
    pub(crate) fn key_prefix(&self, index: usize) -> String {
        if self.steps.is_empty() { String::new() } else { format!("steps.{index}.") }
    }
}
