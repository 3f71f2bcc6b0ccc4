//! What the checker finds, as data. Putting it into words is left to the caller.

use std::collections::BTreeSet;

use ipusim_isa::Register;
use ipusim_tile::{Context, Direction};

use crate::{Layout, Origin, OriginKind, RegionRole};

/// One instruction, as executed by one context.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Execution {
    pub context: Context,
    pub pc: u32,
}

#[derive(Clone, Debug)]
pub struct Issue {
    /// The instruction at which it came to light.
    pub at: Execution,
    pub mistake: Mistake,
}

/// A `region` is an index for [`Layout::region`].
#[derive(Clone, Debug)]
pub enum Mistake {
    /// A store has changed `bytes` bytes that belong to nobody, from `address` on.
    StrayStore {
        address: u32,
        bytes: u32,
        region: usize,
        loop_count: Option<LoopCount>,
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
        stride: StrideOverflow,
    },
    /// Two unordered stores to a word. They are `disjoint` if each keeps the other's bytes.
    WriteRace {
        address: u32,
        other: Execution,
        disjoint: bool,
    },
    /// A store, and a load whose value is used, are unordered. `direction` is that of this one.
    ReadRace {
        address: u32,
        direction: Direction,
        other: Execution,
    },
    /// The supervisor loads weights that `user` needs, with no sync in between.
    WeightRace {
        user: Execution,
    },
    /// A `runall` found the workers of `launch` idle only by luck.
    UnsyncedRunall {
        launch: Execution,
    },
    Undefined {
        used: Use,
        origin: Origin,
    },
    /// The entry returns at `exit` without having put back a register.
    Clobbered {
        register: Register,
        moved_by: Option<i32>,
        exit: Execution,
    },
    RepeatCount(LoopCount),
    /// The run has ended inside a loop whose count had gone below zero.
    Runaway(LoopCount),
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
pub struct LoopCount {
    /// The `rpt` or the branch.
    pub at: Execution,
    pub register: Register,
    pub value: u32,
    /// The instruction that took it below zero.
    pub wrapped_at: Option<Execution>,
}

/// A stride that its 10-bit field cannot hold.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct StrideOverflow {
    /// The instruction that advanced by it.
    pub at: Execution,
    /// What the field reads as.
    pub read: i32,
    /// A stride with the same low ten bits that would have stayed in `region`.
    pub meant: i32,
    pub region: usize,
}

impl Issue {
    /// The name of its kind in a report.
    pub fn kind(&self, layout: &Layout) -> &'static str {
        match self.mistake {
            Mistake::StrayStore { bytes: ..4, address, region, .. }
                if layout.region(region).distance(address) < 4 =>
            {
                "tail-clobber"
            }
            Mistake::StrayStore { .. } => "store-past-buffer",
            Mistake::Overrun { region, .. } => match layout.region(region).role {
                RegionRole::Scratch(_) => "scratch-overflow",
                _ => "stack-overflow",
            },
            Mistake::StrideOverflow { .. } => "stride-overflow",
            Mistake::WriteRace { disjoint: true, .. } => "subword-race",
            Mistake::WriteRace { .. } => "write-race",
            Mistake::ReadRace { .. } | Mistake::WeightRace { .. } => "missing-sync",
            Mistake::UnsyncedRunall { .. } => "runall-while-active",
            Mistake::Undefined { used, origin } => match (origin.kind, used) {
                (OriginKind::Accumulator | OriginKind::EarlierLaunch, _) => "stale-accumulator",
                (OriginKind::Tas, _) => "stale-tas",
                (OriginKind::Stride(_), _) => "stride-overflow",
                (_, Use::Output(_)) => "uninit-output",
                (OriginKind::Outside { .. }, Use::Trap) => "fp-overread",
                (OriginKind::Outside { .. } | OriginKind::Unwritten { .. }, _) => "uninit-memory",
                (OriginKind::Register(_) | OriginKind::Weight, _) => "uninit-register",
            },
            Mistake::Clobbered { .. } => "clobbered-register",
            Mistake::RepeatCount(_) => "rpt-count-underflow",
            Mistake::Runaway(_) => "runaway-loop",
        }
    }

    /// The other access, if this is a race.
    pub fn rival(&self) -> Option<Execution> {
        match self.mistake {
            Mistake::WriteRace { other, .. } | Mistake::ReadRace { other, .. } => Some(other),
            _ => None,
        }
    }

    /// Whether `other` says the same thing better.
    pub fn follows_from(&self, other: &Self, layout: &Layout) -> bool {
        match (&self.mistake, &other.mistake) {
            // The load found nothing because it came too soon.
            (Mistake::Undefined { origin, .. }, Mistake::ReadRace { other: rival, .. }) => {
                [other.at.pc, rival.pc].contains(&origin.first_read.pc)
            }
            // A store that runs on has crossed a tail, or comes near some other region.
            (Mistake::StrayStore { .. }, _) if self.at.pc == other.at.pc => matches!(
                (self.kind(layout), other.kind(layout)),
                ("tail-clobber", "store-past-buffer")
                    | (_, "stack-overflow" | "scratch-overflow" | "stride-overflow")
            ),
            _ => false,
        }
    }
}

/// The issues so far, one for each instruction and sort of mistake.
#[derive(Clone, Default)]
pub(crate) struct Issues {
    pub list: Vec<Issue>,
    seen: BTreeSet<(u32, &'static str)>,
}

impl Issues {
    #[cold]
    pub fn add(&mut self, layout: &Layout, at: Execution, mistake: Mistake) {
        let issue = Issue { at, mistake };
        if self.seen.insert((at.pc, issue.kind(layout))) {
            self.list.push(issue);
        }
    }
}
