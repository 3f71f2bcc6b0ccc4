//! The seven threads of execution.

use std::fmt;

use ipusim_isa::{Mode, WORKERS};

use self::Number::*;

/// The supervisor or one of the six workers.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Context(Number);

/// Not an integer, so that indexing by it needs no check.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
enum Number {
    W0,
    W1,
    W2,
    W3,
    W4,
    W5,
    Supervisor,
}

impl Context {
    pub const COUNT: usize = WORKERS + 1;
    pub const SUPERVISOR: Self = Self(Supervisor);
    pub const WORKERS: [Self; WORKERS] =
        [Self(W0), Self(W1), Self(W2), Self(W3), Self(W4), Self(W5)];
    /// The supervisor, then the workers.
    pub const ALL: [Self; Self::COUNT] =
        [Self::SUPERVISOR, Self(W0), Self(W1), Self(W2), Self(W3), Self(W4), Self(W5)];

    /// # Panics
    /// If there is no such worker. Look a user's number up in [`Context::WORKERS`] instead.
    pub const fn worker(number: usize) -> Self {
        Self::WORKERS[number]
    }

    /// A dense numbering: a worker's own number, and 6 for the supervisor.
    #[inline(always)]
    pub const fn index(self) -> usize {
        self.0 as usize
    }

    /// The owner of the slot after this worker's.
    #[inline(always)]
    pub(crate) const fn next_worker(self) -> Self {
        Self(match self.0 {
            W0 => W1,
            W1 => W2,
            W2 => W3,
            W3 => W4,
            W4 => W5,
            W5 | Supervisor => W0,
        })
    }

    #[inline(always)]
    pub const fn mode(self) -> Mode {
        if self.index() < WORKERS { Mode::Worker } else { Mode::Supervisor }
    }
}

impl fmt::Display for Context {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.mode() {
            Mode::Supervisor => f.pad("supervisor"),
            Mode::Worker => f.pad(&format!("worker {}", self.index())),
        }
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum ContextState {
    /// Not yet started, exited or returned.
    #[default]
    Idle,
    Running,
    /// The supervisor, after a local `sync` and until the last worker exits.
    Syncing,
}

/// Where a context is, in the program and in time.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Thread {
    pub state: ContextState,
    pub pc: u32,
    /// The earliest cycle of its next issue. A worker's always falls in its own slot.
    pub ready: u64,
    pub groups: u64,
    pub exit_status: Option<bool>,
}
