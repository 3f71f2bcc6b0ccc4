//! What a trial teaches: where it went, what it compared, and which buffers it touched together.

use std::ops::ControlFlow;

use ipusim_array::Number;
use ipusim_isa::{Instruction, LaneType, Operation, Register, memory};
use ipusim_run::{DType, Loaded};
use ipusim_tile::{Context, Direction, Observer, Retired, Tile, Turn};

use super::placement::Meeting;
use crate::{coverage::Visits, memory::BufferIndex};

const MAX_MEETINGS: usize = 16;

/// A version, and an address in it.
pub(super) type Site = (usize, u32);

#[derive(Default)]
pub(super) struct Trace {
    /// Of the last version.
    pub visits: Visits,
    pub comparisons: Vec<Comparison>,
    /// The first for each pair of buffers.
    pub meetings: Vec<Meeting>,
}

/// An instruction that compares two numbers or tests one, at the time that they came closest.
#[derive(Clone)]
pub(super) struct Comparison {
    pub site: Site,
    pub operands: [Number; 2],
    /// The first less the second. Floats are counted in bit patterns.
    pub gap: i64,
    /// A bit for each [`class`] of gap that there was at any time.
    pub classes: u8,
    /// The buffers and offsets of the context's latest loads, which the operands may have come from.
    pub sources: [Option<(usize, u32)>; 2],
}

/// Well below, just below, equal, just above or well above.
pub(super) fn class(gap: i64) -> u8 {
    (gap.clamp(-2, 2) + 2) as u8
}

/// Adds the run of one version to a trace.
pub(super) struct Tracer<'a> {
    trace: &'a mut Trace,
    version: usize,
    buffers: BufferIndex,
    /// For each word of code, one more than its place among the comparisons.
    slots: Vec<u32>,
    loads: [[Option<(usize, u32)>; 2]; Context::COUNT],
}

impl<'a> Tracer<'a> {
    pub fn new(trace: &'a mut Trace, loaded: &Loaded, version: usize) -> Self {
        let (slots, loads) = Default::default();
        Self { trace, version, buffers: BufferIndex::new(loaded), slots, loads }
    }

    fn compare(&mut self, turn: &Turn, pc: u32, [x, y]: [u32; 2], float: Option<DType>) {
        let word = (pc - memory::BASE) as usize / 4;
        self.slots.resize(self.slots.len().max(word + 1), 0);
        let gap = i64::from(x.wrapping_sub(y) as i32);
        let now = |classes| Comparison {
            site: (self.version, pc),
            operands: [x, y].map(|it| match float {
                Some(dtype) => Number::decode(dtype, it.into()),
                None => Number::Integer((it as i32).into()),
            }),
            gap,
            classes,
            sources: self.loads[turn.context.index()],
        };
        let comparisons = &mut self.trace.comparisons;
        if self.slots[word] == 0 {
            comparisons.push(now(0));
            self.slots[word] = comparisons.len() as u32;
        }
        let known = &mut comparisons[self.slots[word] as usize - 1];
        known.classes |= 1 << class(gap);
        if gap.abs() < known.gap.abs() {
            *known = now(known.classes);
        }
    }
}

impl Observer for Tracer<'_> {
    fn before(&mut self, tile: &Tile, turn: &Turn, group: &[Instruction]) -> ControlFlow<()> {
        for (pc, &instruction) in (turn.pc..).step_by(4).zip(group) {
            let operand = |position: usize| {
                let value = instruction.operand(position);
                let register = instruction.form.operands[position].kind.first_register(value);
                register.map_or(value as u32, |it: Register| tile.register(turn.context, it))
            };
            use Operation::*;
            let (operands, float) = match instruction.operation() {
                Cmpeq | Cmpne | Cmpslt | Cmpult | Min | Max | Sub | Xor => {
                    ([operand(1), operand(2)], None)
                }
                Brz | Brnz | Brneg | Brpos | Brnzdec | Rpt => ([operand(0), 0], None),
                Movz => ([operand(1), 0], None),
                other => {
                    match compared_type(other).filter(|_| instruction.form.operands.len() == 3) {
                        Some(DType::F16) => {
                            ([1, 2].map(|it| operand(it) & 0xffff), Some(DType::F16))
                        }
                        Some(dtype) => ([1, 2].map(operand), Some(dtype)),
                        None => continue,
                    }
                }
            };
            self.compare(turn, pc, operands, float);
        }
        self.trace.visits.before(tile, turn, group)
    }

    fn after(&mut self, tile: &Tile, retired: &Retired) -> ControlFlow<()> {
        let mut earlier: Option<(usize, u32)> = None;
        for access in &retired.accesses {
            let Some(place) = self.buffers.find(access.address) else { continue };
            if access.direction == Direction::Load {
                let loads = &mut self.loads[retired.turn.context.index()];
                *loads = [Some(place), loads[0]];
            }
            let meetings = &mut self.trace.meetings;
            if let Some(other) = earlier.replace(place).filter(|it| it.0 != place.0)
                && meetings.len() < MAX_MEETINGS
                && !meetings.iter().any(|[a, b]| (a.0, b.0) == (other.0, place.0))
            {
                meetings.push([other, place]);
            }
        }
        self.trace.visits.after(tile, retired)
    }
}

/// The type of the floats that an operation compares, if that is what it does.
fn compared_type(operation: Operation) -> Option<DType> {
    match operation.attributes().gives?.of {
        LaneType::Mask16 => Some(DType::F16),
        LaneType::Mask32 => Some(DType::F32),
        _ => None,
    }
}
