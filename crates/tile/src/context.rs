//! The seven threads of execution.

use std::fmt;

use ipusim_isa::{Mode, WORKERS};

/// The supervisor or one of the six workers.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Context(u8);

impl Context {
    pub const COUNT: usize = WORKERS + 1;
    pub const SUPERVISOR: Self = Self(WORKERS as u8);
    pub const WORKERS: [Self; WORKERS] = [Self(0), Self(1), Self(2), Self(3), Self(4), Self(5)];
    /// The supervisor, then the workers.
    pub const ALL: [Self; Self::COUNT] =
        [Self::SUPERVISOR, Self(0), Self(1), Self(2), Self(3), Self(4), Self(5)];

    /// # Panics
    /// If there is no such worker. Look a user's number up in [`Context::WORKERS`] instead.
    pub const fn worker(number: usize) -> Self {
        Self::WORKERS[number]
    }

    /// A dense numbering: a worker's own number, and 6 for the supervisor.
    pub const fn index(self) -> usize {
        self.0 as usize
    }

    pub const fn mode(self) -> Mode {
        if self.index() < WORKERS { Mode::Worker } else { Mode::Supervisor }
    }
}

impl fmt::Display for Context {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.mode() {
            Mode::Supervisor => f.pad("supervisor"),
            Mode::Worker => f.pad(&format!("worker {}", self.0)),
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
