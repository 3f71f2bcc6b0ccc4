//! Where undefined values come from.

use std::collections::{BTreeMap, BTreeSet};

use ipusim_isa::Register;
use ipusim_tile::Context;

use crate::{Execution, StrideOverflow};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Origin {
    pub kind: OriginKind,
    /// The instruction that first read it. For a register, only the context is known.
    pub first_read: Execution,
}

/// A `region` is an index for [`Layout::region`](crate::Layout::region).
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum OriginKind {
    /// What a register held when the run began.
    Register(Register),
    /// Bytes of a region that nothing had written.
    Unwritten { region: usize },
    /// Nobody's bytes, which lie `after` a region or before it.
    Outside { region: usize, after: bool },
    /// Bytes that were undefined on the tile which sent them, by the instruction at `pc`.
    Received { tile: u16, pc: u32 },
    /// Whatever a stride that did not fit led to.
    Stride(StrideOverflow),
    /// An accumulator that nothing had set.
    Accumulator,
    /// An accumulator as an earlier launch left it. That is defined, and only blamed for a trap.
    EarlierLaunch,
    /// `$TAS`, which this launch had not set.
    Tas,
    /// A weight register that nothing had loaded.
    Weight,
    /// `$m9` as a function that was called has left it. The first read is that function's write.
    Clobbered { exit: Execution },
}

/// A small name for an [`Origin`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct OriginId(u16);

const UNREAD: [OriginKind; 4] =
    [OriginKind::Accumulator, OriginKind::EarlierLaunch, OriginKind::Tas, OriginKind::Weight];
const FIRST_REGISTER: usize = 2 + UNREAD.len();
const FIRST_LISTED: usize = FIRST_REGISTER + 32 * Context::COUNT;

impl OriginId {
    pub const NONE: Self = Self(0);
    // These four stand for state that no instruction has read yet: see `Origins::read_at`.
    pub const ACCUMULATOR: Self = Self(1);
    pub const EARLIER_LAUNCH: Self = Self(2);
    pub const TAS: Self = Self(3);
    pub const WEIGHT: Self = Self(4);
    /// Trap enables that the case leaves open. Calling them undefined shows whether code that
    /// rewrites a control register keeps them or clears them. It is never blamed.
    pub const OPEN_TRAPS: Self = Self(5);

    pub fn register(context: Context, register: Register) -> Self {
        Self((FIRST_REGISTER + 32 * context.index() + register.index()) as u16)
    }

    #[inline]
    pub fn is_some(self) -> bool {
        self != Self::NONE
    }

    #[inline]
    pub fn or(self, other: Self) -> Self {
        if self.is_some() { self } else { other }
    }
}

#[derive(Clone, Default)]
pub(crate) struct Origins {
    listed: Vec<Origin>,
    ids: BTreeMap<Origin, OriginId>,
    /// With whether it was for a hazard, which does not keep a finding from being reported.
    blamed: BTreeSet<(Origin, bool)>,
    /// By id: whether it has been blamed for a hazard. Loops ask that on every pass.
    warned_of: Vec<bool>,
}

impl Origins {
    /// Once the names run out, which takes some ten thousand instructions that each read something
    /// undefined, new origins share the last one.
    #[cold]
    pub fn id(&mut self, kind: OriginKind, first_read: Execution) -> OriginId {
        let Ok(next) = u16::try_from(FIRST_LISTED + self.listed.len()) else {
            return OriginId(u16::MAX);
        };
        let origin = Origin { kind, first_read };
        *self.ids.entry(origin).or_insert_with(|| {
            self.listed.push(origin);
            OriginId(next)
        })
    }

    /// Takes this as the first read, if there has been none.
    #[inline]
    pub fn read_at(&mut self, id: OriginId, first_read: Execution) -> OriginId {
        match UNREAD.get(usize::from(id.0).wrapping_sub(1)) {
            Some(&kind) => self.id(kind, first_read),
            None => id,
        }
    }

    pub fn is_clobbered(&self, id: OriginId) -> bool {
        let listed = usize::from(id.0).checked_sub(FIRST_LISTED).and_then(|it| self.listed.get(it));
        listed.is_some_and(|it| matches!(it.kind, OriginKind::Clobbered { .. }))
    }

    pub fn forget_blame(&mut self) {
        self.blamed.clear();
        self.warned_of.clear();
    }

    #[inline]
    pub fn is_warned_of(&self, id: OriginId) -> bool {
        self.warned_of.get(usize::from(id.0)) == Some(&true)
    }

    /// The origin of a value that is used at `user`, unless an earlier use has been blamed on it.
    pub fn blame(&mut self, id: OriginId, user: Execution, is_hazard: bool) -> Option<Origin> {
        let id = self.read_at(id, user);
        if is_hazard {
            self.warned_of.resize(self.warned_of.len().max(usize::from(id.0) + 1), false);
            self.warned_of[usize::from(id.0)] = true;
        }
        let index = usize::from(id.0).checked_sub(FIRST_REGISTER)?;
        let origin = match usize::from(id.0).checked_sub(FIRST_LISTED) {
            Some(listed) => self.listed[listed],
            None => {
                let context =
                    Context::WORKERS.get(index / 32).copied().unwrap_or(Context::SUPERVISOR);
                let kind = OriginKind::Register(Register::from_index(index % 32));
                Origin { kind, first_read: Execution { context, pc: 0 } }
            }
        };
        // State that was never set is one mistake, however many instructions read it.
        let pc = if UNREAD.contains(&origin.kind) { 0 } else { origin.first_read.pc };
        let mistake = Origin { first_read: Execution { pc, ..origin.first_read }, ..origin };
        self.blamed.insert((mistake, is_hazard)).then_some(origin)
    }
}
