//! Watching a run, for sanitizers, traces and profiles.

use std::ops::ControlFlow;

use arrayvec::ArrayVec;
use ipusim_isa::Instruction;

use crate::{Access, Context, Screen, Sight, Stretch, Tile};

/// The next issue group of a tile: who issues it, when and from where.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Turn {
    pub context: Context,
    pub cycle: u64,
    pub pc: u32,
}

/// An issue group that has executed.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Retired {
    pub turn: Turn,
    /// One instruction, or the main and aux halves of a bundle.
    pub instructions: ArrayVec<Instruction, 2>,
    /// In the order of the instruction's operands, with any store last.
    pub accesses: ArrayVec<Access, 3>,
    /// Cycles until the context may issue again. The wait in a `sync` is not included.
    pub cycles: u64,
}

/// Either method may end the run with [`Stop::Observer`](crate::Stop::Observer).
pub trait Observer {
    /// Sees the state that a group will read, even if the group then faults. It is not called for
    /// words that do not decode.
    fn before(&mut self, _tile: &Tile, _turn: &Turn, _group: &[Instruction]) -> ControlFlow<()> {
        ControlFlow::Continue(())
    }

    fn after(&mut self, _tile: &Tile, _retired: &Retired) -> ControlFlow<()> {
        ControlFlow::Continue(())
    }

    /// Whether [`Engine::run_observed`](crate::Engine::run_observed) may spare it some turns.
    fn sight(&self) -> Sight {
        Sight::Turns
    }

    /// What must admit those turns, if anything.
    fn screen(&mut self) -> Option<&mut dyn Screen> {
        None
    }

    /// Sees what those turns came to, if its sight is [`Sight::Totals`].
    fn stretch(&mut self, _stretch: &Stretch) {}
}
