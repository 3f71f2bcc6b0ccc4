//! What the checker finds, as data. Putting it into words is left to the caller.

use std::collections::{BTreeMap, btree_map::Entry};

use ipusim_isa::Register;
use ipusim_tile::{Context, Direction};

use crate::{FindingKind, Layout, Origin, OriginKind, RegionRole};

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
    /// A store has changed `bytes` bytes outside `region`, from `address` on.
    StrayStore {
        address: u32,
        bytes: u32,
        region: usize,
        loop_count: Option<LoopCount>,
    },
    ReadOnlyStore {
        address: u32,
    },
    /// A load has reached so many bytes `past` a buffer, which is more than the case allows.
    Overread {
        region: usize,
        past: u32,
    },
    /// `budget` is an index into [`Layout::stack_budgets`].
    OverBudget {
        budget: usize,
        used: u32,
    },
    /// `$sp` has been moved below its stack, which is `region`.
    DeepFrame {
        region: usize,
        used: u32,
    },
    /// The last instruction of a function has led on to the next address.
    FallThrough,
    /// The supervisor returns with no sync since `launch`, and so many workers `running`.
    UnsyncedReturn {
        launch: Execution,
        running: usize,
    },
    /// So many `bytes` of an output, from `address` on, started undefined and were never written.
    Unwritten {
        address: u32,
        bytes: u32,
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
    /// A function returns at `exit` without having put back a register.
    Clobbered {
        register: Register,
        moved_by: Option<i32>,
        exit: Execution,
        is_entry: bool,
    },
    RepeatCount(LoopCount),
    /// The run has ended inside a loop whose count had gone below zero.
    Runaway(LoopCount),
    /// A draw from a generator that nothing has seeded.
    Unseeded,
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
    /// The same with traps off, in a case that does not say that they are.
    LatentTrap,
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
    /// Its kind in a report.
    pub fn kind(&self, layout: &Layout) -> FindingKind {
        match self.mistake {
            Mistake::StrayStore { bytes: ..4, address, region, .. }
                if layout.region(region).distance(address) < 4 =>
            {
                FindingKind::TailClobber
            }
            Mistake::StrayStore { .. } => FindingKind::StorePastBuffer,
            Mistake::ReadOnlyStore { .. } => FindingKind::ReadonlyStore,
            Mistake::Overread { .. } => FindingKind::Overread,
            Mistake::OverBudget { .. } => FindingKind::StackUsage,
            Mistake::DeepFrame { .. } => FindingKind::StackOverflow,
            Mistake::FallThrough => FindingKind::FallThrough,
            Mistake::UnsyncedReturn { .. } => FindingKind::MissingSync,
            Mistake::Unwritten { .. } => FindingKind::UninitOutput,
            Mistake::Overrun { region, .. } => match layout.region(region).role {
                RegionRole::Scratch(_) => FindingKind::ScratchOverflow,
                _ => FindingKind::StackOverflow,
            },
            Mistake::StrideOverflow { .. } => FindingKind::StrideOverflow,
            Mistake::WriteRace { disjoint: true, .. } => FindingKind::SubwordRace,
            Mistake::WriteRace { .. } => FindingKind::WriteRace,
            Mistake::ReadRace { .. } | Mistake::WeightRace { .. } => FindingKind::MissingSync,
            Mistake::UnsyncedRunall { .. } => FindingKind::RunallWhileActive,
            Mistake::Undefined { used, origin } => match (origin.kind, used) {
                (OriginKind::Accumulator | OriginKind::EarlierLaunch, _) => {
                    FindingKind::StaleAccumulator
                }
                (OriginKind::Clobbered { .. }, _) => FindingKind::ClobberedRegister,
                (OriginKind::Tas, _) => FindingKind::StaleTas,
                (OriginKind::Stride(_), _) => FindingKind::StrideOverflow,
                (_, Use::Output(_)) => FindingKind::UninitOutput,
                (OriginKind::Outside { .. }, Use::Trap | Use::LatentTrap) => {
                    FindingKind::FpOverread
                }
                (
                    OriginKind::Outside { .. }
                    | OriginKind::Unwritten { .. }
                    | OriginKind::Received { .. },
                    _,
                ) => FindingKind::UninitMemory,
                (OriginKind::Register(_) | OriginKind::Weight, _) => FindingKind::UninitRegister,
            },
            Mistake::Clobbered { .. } => FindingKind::ClobberedRegister,
            Mistake::RepeatCount(_) => FindingKind::RptCountUnderflow,
            Mistake::Runaway(_) => FindingKind::RunawayLoop,
            Mistake::Unseeded => FindingKind::UnseededRandom,
        }
    }

    /// Whether it did no harm in this run.
    pub fn is_hazard(&self) -> bool {
        matches!(
            self.mistake,
            Mistake::Unseeded
                | Mistake::Overread { .. }
                | Mistake::Undefined { used: Use::LatentTrap, .. }
        )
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
            // What has done harm needs no warning that it might.
            (
                Mistake::Undefined { origin, used: Use::LatentTrap },
                Mistake::Undefined { origin: cause, .. },
            ) => !other.is_hazard() && origin == cause,
            (Mistake::Overread { .. }, Mistake::Undefined { origin, .. }) => {
                !other.is_hazard() && origin.first_read.pc == self.at.pc
            }
            // One declaration is wrong once, where it falls shortest.
            (
                &Mistake::OverBudget { budget, used },
                &Mistake::OverBudget { budget: same, used: more },
            ) => budget == same && (more, self.at.pc) > (used, other.at.pc),
            (Mistake::DeepFrame { .. }, Mistake::Overrun { .. }) => {
                other.kind(layout) == FindingKind::StackOverflow
            }
            // A store that runs on has crossed a tail, or comes near some other region.
            (Mistake::StrayStore { .. }, _) if self.at.pc == other.at.pc => matches!(
                (self.kind(layout), other.kind(layout)),
                (FindingKind::TailClobber, FindingKind::StorePastBuffer)
                    | (
                        _,
                        FindingKind::StackOverflow
                            | FindingKind::ScratchOverflow
                            | FindingKind::StrideOverflow
                    )
            ),
            _ => false,
        }
    }
}

/// The issues so far, one for each instruction and sort of mistake.
#[derive(Clone, Default)]
pub(crate) struct Issues {
    pub list: Vec<Issue>,
    /// The place in the list, by address, kind and whether it is a hazard.
    seen: BTreeMap<(u32, FindingKind, bool), usize>,
    pub has_unseeded_draw: bool,
}

impl Issues {
    #[cold]
    pub fn add(&mut self, layout: &Layout, at: Execution, mistake: Mistake) {
        let issue = Issue { at, mistake };
        // A remedy has to cover the worst.
        let extent = |it: &Issue| match it.mistake {
            Mistake::Overread { past: bytes, .. }
            | Mistake::OverBudget { used: bytes, .. }
            | Mistake::DeepFrame { used: bytes, .. } => bytes,
            _ => 0,
        };
        match self.seen.entry((at.pc, issue.kind(layout), issue.is_hazard())) {
            Entry::Vacant(slot) => {
                slot.insert(self.list.len());
                self.list.push(issue);
            }
            Entry::Occupied(slot) if extent(&issue) > extent(&self.list[*slot.get()]) => {
                self.list[*slot.get()] = issue;
            }
            Entry::Occupied(_) => {}
        }
    }
}
