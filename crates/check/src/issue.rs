//! What the checker finds, as data. Putting it into words is left to the caller.

use std::collections::BTreeSet;

use ipusim_isa::Register;
use ipusim_tile::{Context, Direction};

use crate::{Layout, Origin, Role, Source};

/// One instruction, as executed by one context.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Place {
    pub context: Context,
    pub pc: u32,
}

#[derive(Clone, Debug)]
pub struct Issue {
    /// The instruction at which it came to light.
    pub at: Place,
    pub problem: Problem,
}

/// A `region` is an index for [`Layout::region`].
#[derive(Clone, Debug)]
pub enum Problem {
    /// A store has changed `bytes` bytes that belong to nobody, from `address` on.
    StrayStore {
        address: u32,
        bytes: u32,
        region: usize,
        loop_count: Option<Count>,
    },
    /// An access has left the stack or scratch that its pointer was made from.
    Overrun {
        direction: Direction,
        address: u32,
        region: usize,
    },
    /// A `pace` access has gone where a stride that did not fit its field took it.
    StrideOverflow {
        direction: Direction,
        address: u32,
        stride: Stride,
    },
    /// Two unordered stores to a word. They are `disjoint` if each keeps the other's bytes.
    WriteRace {
        address: u32,
        other: Place,
        disjoint: bool,
    },
    /// A store, and a load whose value is used, are unordered. `direction` is that of this one.
    ReadRace {
        address: u32,
        direction: Direction,
        other: Place,
    },
    /// The supervisor loads weights that `user` needs, with no sync in between.
    WeightRace {
        user: Place,
    },
    /// A `runall` found the workers of `launch` idle only by luck.
    UnsyncedRunall {
        launch: Place,
    },
    Undefined {
        used: Use,
        origin: Origin,
    },
    /// The entry returns at `exit` without having put back a register.
    Clobbered {
        register: Register,
        moved_by: Option<i32>,
        exit: Place,
    },
    RepeatCount(Count),
    /// The run has ended inside a loop whose count had gone below zero.
    Runaway(Count),
}

/// A use of a value that makes it matter.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Use {
    Branch(Register),
    Address(Register),
    /// `$CCCSLOAD`, as the address of weights.
    WeightAddress,
    Count(Register),
    ExitStatus(Register),
    ControlRegister(Register),
    /// As the factor of an `axpy` or a `mix`.
    Scale,
    /// As an operand of a floating-point instruction whose traps are on.
    Trap,
    /// It is at this address when the run ends.
    Output(u32),
}

/// The count of a loop, as it was when the loop began.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Count {
    /// The `rpt` or the branch.
    pub at: Place,
    pub register: Register,
    pub value: u32,
    /// The instruction that took it below zero.
    pub wrapped_at: Option<Place>,
}

/// A stride that its 10-bit field cannot hold.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Stride {
    /// The instruction that advanced by it.
    pub at: Place,
    /// What the field reads as.
    pub read: i32,
    /// A stride with the same low ten bits that would have stayed in `region`.
    pub meant: i32,
    pub region: usize,
}

impl Issue {
    /// The name of its kind in a report.
    pub fn kind(&self, layout: &Layout) -> &'static str {
        match self.problem {
            Problem::StrayStore { bytes: ..4, address, region, .. }
                if layout.region(region).distance(address) < 4 =>
            {
                "tail-clobber"
            }
            Problem::StrayStore { .. } => "store-past-buffer",
            Problem::Overrun { region, .. } => match layout.region(region).role {
                Role::Scratch(_) => "scratch-overflow",
                _ => "stack-overflow",
            },
            Problem::StrideOverflow { .. } => "stride-overflow",
            Problem::WriteRace { disjoint: true, .. } => "subword-race",
            Problem::WriteRace { .. } => "write-race",
            Problem::ReadRace { .. } | Problem::WeightRace { .. } => "missing-sync",
            Problem::UnsyncedRunall { .. } => "runall-while-active",
            Problem::Undefined { used, origin } => match (origin.source, used) {
                (Source::Accumulator | Source::EarlierLaunch, _) => "stale-accumulator",
                (Source::Tas, _) => "stale-tas",
                (Source::Stride(_), _) => "stride-overflow",
                (_, Use::Output(_)) => "uninit-output",
                (Source::Outside { .. }, Use::Trap) => "fp-overread",
                (Source::Outside { .. } | Source::Unwritten { .. }, _) => "uninit-memory",
                (Source::Register(_) | Source::Weight, _) => "uninit-register",
            },
            Problem::Clobbered { .. } => "clobbered-register",
            Problem::RepeatCount(_) => "rpt-count-underflow",
            Problem::Runaway(_) => "runaway-loop",
        }
    }

    /// The other access, if this is a race.
    pub fn rival(&self) -> Option<Place> {
        match self.problem {
            Problem::WriteRace { other, .. } | Problem::ReadRace { other, .. } => Some(other),
            _ => None,
        }
    }

    /// Whether `other` says the same thing better.
    pub fn follows_from(&self, other: &Self, layout: &Layout) -> bool {
        match (&self.problem, &other.problem) {
            // The load found nothing because it came too soon.
            (Problem::Undefined { origin, .. }, Problem::ReadRace { other: rival, .. }) => {
                [other.at.pc, rival.pc].contains(&origin.place.pc)
            }
            // A store that runs on has crossed a tail, or comes near some other region.
            (Problem::StrayStore { .. }, _) if self.at.pc == other.at.pc => matches!(
                (self.kind(layout), other.kind(layout)),
                ("tail-clobber", "store-past-buffer")
                    | (_, "stack-overflow" | "scratch-overflow" | "stride-overflow")
            ),
            _ => false,
        }
    }
}

/// The issues so far, one for each instruction and sort of problem.
#[derive(Clone, Default)]
pub(crate) struct Issues {
    pub list: Vec<Issue>,
    seen: BTreeSet<(u32, &'static str)>,
}

impl Issues {
    #[cold]
    pub fn add(&mut self, layout: &Layout, at: Place, problem: Problem) {
        let issue = Issue { at, problem };
        if self.seen.insert((at.pc, issue.kind(layout))) {
            self.list.push(issue);
        }
    }
}
