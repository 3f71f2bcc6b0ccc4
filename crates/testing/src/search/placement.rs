//! Chooses where a trial's buffers should lie. [`aim`] works out the addresses.

use fastrand::Rng;
use ipusim_isa::memory::ELEMENT_BYTES;
use ipusim_run::{Aim, Case, Program, aim};

/// Two bytes of different buffers that one instruction touched.
pub(super) type Meeting = [(usize, u32); 2];

/// With no wishes the loader lays the case out, and the sanitizers name what it needs as hazards.
#[derive(Clone, Debug, Default, PartialEq)]
pub(super) struct Placement {
    pub seed: Option<u64>,
    pub wishes: Vec<Wish>,
}

/// An aim that keeps its meaning when the sizes change.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Wish {
    Exactly(Aim),
    /// The second follows the first at once.
    Beside(usize, usize),
    /// An element starts this many bytes before the buffer's end.
    EdgeNearEnd(usize, u32),
}

impl Placement {
    /// `distances` are numbers that the code compares with, and so may compare its pointers with.
    pub fn draw(buffers: usize, meetings: &[Meeting], distances: &[i64], rng: &mut Rng) -> Self {
        let seed = rng.bool().then(|| rng.u32(..).into());
        if buffers == 0 || rng.u8(..6) == 0 {
            return Self { seed, wishes: Vec::new() };
        }
        let first = rng.usize(..buffers);
        let any = [(first, 0), ((first + rng.usize(1..buffers.max(2))) % buffers, 0)];
        let mut pair = rng.choice(meetings).copied().filter(|_| rng.u8(..4) > 0).unwrap_or(any);
        rng.shuffle(&mut pair);
        let [(one, _), (other, _)] = pair;
        let is_interleaved = rng.bool();
        let mut wishes = match rng.u8(..if meetings.is_empty() { 10 } else { 16 }) {
            0 => Vec::new(),
            1 => vec![Wish::Exactly(Aim::Straddle(one, rng.u32(..1 << 20) >> rng.u32(..20)))],
            2 | 3 => vec![Wish::Exactly(Aim::Top(first))],
            4 => vec![Wish::edge(one, rng)],
            5 => vec![Wish::Beside(one, other)],
            6 => vec![Wish::EdgeNearEnd(one, 0), Wish::Beside(one, other)],
            7 => vec![Wish::Exactly(Aim::Meet(pair[0], pair[1]))],
            _ => {
                let element = ELEMENT_BYTES << u32::from(is_interleaved);
                let span = i64::from(ELEMENT_BYTES);
                let plausible = distances.iter().filter(|it| (span / 2..=8 * span).contains(it));
                let about = match rng.u8(..8) {
                    0..3 => rng.choice(plausible.copied().collect::<Vec<_>>()),
                    3 => rng.choice(distances).copied().filter(|it| (64..span).contains(it)),
                    4 => Some(rng.i64(1..=4) * span / 2),
                    _ => None,
                };
                let words = rng.i64(-16..=16) / rng.i64(1..=4);
                let distance = (about.unwrap_or(element.into()) + 8 * words).max(0) as u32;
                let edge = (rng.u8(..4) > 0).then(|| Wish::edge(one, rng));
                edge.into_iter()
                    .chain([Wish::Exactly(Aim::Distance(one, other, distance))])
                    .collect()
            }
        };
        match wishes[..] {
            [Wish::Exactly(Aim::Top(_) | Aim::Straddle(..))] => {}
            _ => wishes.push(Wish::Exactly(Aim::Interleaved(one, is_interleaved))),
        }
        let odds = [0, 2, 2, 4][rng.usize(..4)];
        for buffer in 0..buffers {
            if rng.u8(..4) < odds {
                let steps = if rng.bool() { 1 } else { rng.u32(..8) };
                wishes.push(Wish::Exactly(Aim::Skew(buffer, steps)));
            }
            if buffer != one && buffer != other && rng.u8(..8) < odds {
                wishes.push(Wish::Exactly(Aim::Interleaved(buffer, true)));
            }
        }
        Self { seed, wishes }
    }

    /// Moves each edge and distance by a few words.
    pub fn jostle(&mut self, rng: &mut Rng) {
        for wish in &mut self.wishes {
            if let Wish::Exactly(Aim::Edge(_, bytes) | Aim::Distance(_, _, bytes))
            | Wish::EdgeNearEnd(_, bytes) = wish
            {
                *bytes = bytes.saturating_add_signed(8 * rng.i32(-6..=6) * i32::from(rng.bool()));
            }
        }
    }

    /// The case with fixed addresses that meet the wishes, or as many as it allows.
    pub fn aim(&self, program: &Program, case: &Case) -> Option<Case> {
        let aims: Vec<Aim> = self.wishes.iter().map(|it| it.resolve(case)).collect();
        let (qualities, places): (Vec<Aim>, Vec<Aim>) =
            aims.iter().partition(|it| matches!(it, Aim::Skew(..) | Aim::Interleaved(..)));
        let skews = qualities.into_iter().filter(|it| matches!(it, Aim::Skew(..))).collect();
        let mut attempts = vec![aims, places, skews];
        attempts.dedup();
        attempts.iter().filter(|it| !it.is_empty()).find_map(|aims| aim(program, case, aims))
    }

    pub fn describe(&self, name: &dyn Fn(usize) -> String) -> Vec<String> {
        let describe = |wish: &Wish| match *wish {
            Wish::Exactly(Aim::Meet((one, _), (other, _))) => {
                format!("{} and {} in one memory element", name(one), name(other))
            }
            Wish::Exactly(Aim::Distance(one, other, bytes)) => {
                format!("{} {bytes} bytes above {}", name(other), name(one))
            }
            Wish::Exactly(Aim::Edge(it, _)) | Wish::EdgeNearEnd(it, _) => {
                format!("{} at the edge of a memory element", name(it))
            }
            Wish::Exactly(Aim::Straddle(it, _)) => {
                format!("{} across the start of interleaved memory", name(it))
            }
            Wish::Exactly(Aim::Top(it)) => format!("{} at the end of memory", name(it)),
            Wish::Exactly(Aim::Skew(it, _)) => format!("the alignment of {}", name(it)),
            Wish::Exactly(Aim::Interleaved(it, is_inside)) => {
                format!(
                    "{} {} interleaved memory",
                    name(it),
                    if is_inside { "in" } else { "outside" }
                )
            }
            Wish::Beside(one, other) => format!("{} right after {}", name(other), name(one)),
        };
        self.wishes
            .iter()
            .map(describe)
            .chain(self.seed.map(|_| "other addresses".into()))
            .collect()
    }
}

impl Wish {
    fn edge(buffer: usize, rng: &mut Rng) -> Self {
        match rng.u8(..4) {
            0 => Wish::EdgeNearEnd(buffer, 8 * rng.u32(..16)),
            1 => Wish::Exactly(Aim::Edge(buffer, rng.u32(..1 << 20))),
            _ => Wish::Exactly(Aim::Edge(buffer, 8 * rng.u32(..24))),
        }
    }

    fn resolve(self, case: &Case) -> Aim {
        let size = |buffer: usize| {
            let it = &case.buffers[buffer];
            let tiles = if it.per_tile { it.data.shape()[0].max(1) } else { 1 };
            (it.data.bytes().len() / tiles) as u32
        };
        let inside = |(buffer, at): (usize, u32)| (buffer, at.min(size(buffer).saturating_sub(1)));
        match self {
            Wish::Exactly(Aim::Meet(one, other)) => Aim::Meet(inside(one), inside(other)),
            Wish::Exactly(Aim::Edge(buffer, at)) => Aim::Edge(buffer, at % (size(buffer) + 1)),
            Wish::Exactly(Aim::Straddle(buffer, at)) => {
                Aim::Straddle(buffer, at % (size(buffer) + 1))
            }
            Wish::Exactly(aim) => aim,
            Wish::Beside(one, other) => Aim::Distance(one, other, size(one)),
            Wish::EdgeNearEnd(buffer, back) => Aim::Edge(buffer, size(buffer).saturating_sub(back)),
        }
    }
}
