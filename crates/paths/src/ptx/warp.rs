//! What the lanes of a warp get from each other in a shuffle or a vote.

pub(super) const LANES: usize = 32;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Exchange {
    Up,
    Down,
    Butterfly,
    Index,
    Ballot,
    All,
    Any,
    /// Nothing but the wait.
    Wait,
}

/// What a shuffle reads from a lane that takes no part, which PTX leaves undefined: a NaN.
const UNDEFINED: u32 = u32::MAX;

impl Exchange {
    /// The result for `lane`, and whether its source was in range. `offers` has the sources of each
    /// lane that takes part.
    pub fn result(self, lane: usize, offers: &[Option<[u32; 3]>; LANES]) -> (u32, bool) {
        let lanes_with = |wanted: u32| {
            let has = |lane: &usize| offers[*lane].is_some_and(|[it, ..]| it & 1 == wanted);
            (0..LANES).filter(has).fold(0, |mask, lane| mask | 1 << lane)
        };
        let [own, operand, control] = offers[lane].unwrap_or_default();
        let [operand, clamp, segment] = [operand, control, control >> 8].map(|it| it as i32 & 31);
        let lane = lane as i32;
        let (first, limit) = (lane & segment, lane & segment | clamp & !segment);
        let source = match self {
            Self::Up => Some(lane - operand).filter(|&it| it >= limit),
            Self::Down => Some(lane + operand).filter(|&it| it <= limit),
            Self::Butterfly => Some(lane ^ operand).filter(|&it| it <= limit),
            Self::Index => Some(first | operand & !segment).filter(|&it| it <= limit),
            Self::Ballot => return (lanes_with(1), true),
            Self::All => return ((lanes_with(0) == 0).into(), true),
            Self::Any => return ((lanes_with(1) != 0).into(), true),
            Self::Wait => None,
        };
        match source {
            Some(source) => (offers[source as usize].map_or(UNDEFINED, |[it, ..]| it), true),
            None => (own, false),
        }
    }
}
