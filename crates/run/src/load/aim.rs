//! Aimed placement: addresses that are as awkward as a case allows.
//!
//! Random addresses find nothing, since two small buffers almost never meet. An aim instead names
//! the coincidence that is wanted. Each has a few candidates at every edge of a memory element; the
//! first that keeps the case's promises is taken, and the other buffers are placed as usual.
//!
//! The promises are `align`, `interleaved`, `address`, `apart`, the reach of scaled pointers, and no
//! element shared with code. The `overread` bytes after a buffer may be loaded, so they are in
//! memory, and `apart` holds for them too.

use std::{cell::Cell, ops::Range};

use ipusim_isa::memory::{BASE, BYTES, ELEMENT_BYTES, END, REGION1, share_an_element};

use super::{
    place::{self, Block, GAPS, whole_elements},
    plan::{self, Demands},
};
use crate::{Case, Program};

/// How many sets of candidates are tried before a list of aims is given up.
const PATIENCE: u32 = 1000;

/// A wish about addresses. Buffers go by their index in the case, and offsets are in bytes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Aim {
    /// This byte of one buffer and that byte of another are in one element.
    Meet((usize, u32), (usize, u32)),
    /// The second starts this far after the start of the first, or as little more as it must.
    Distance(usize, usize, u32),
    /// An element starts this far into the buffer, or as little more as it must.
    Edge(usize, u32),
    /// Interleaved memory starts this far into the buffer, or as little more as it must.
    Straddle(usize, u32),
    /// Little more than `overread` lies between it and the end of memory.
    Top(usize),
    /// It is this many times its alignment past a rounder address. 1 is the least alignment.
    Skew(usize, u32),
    /// It lies wholly inside interleaved memory, or wholly outside.
    Interleaved(usize, bool),
}

/// `case` with a fixed address for every buffer, such that all the aims are met, in their order.
/// `None` if the case does not allow that, or there is no room.
pub fn aim(program: &Program, case: &Case, aims: &[Aim]) -> Option<Case> {
    let steps = case.whole_steps();
    let program = program.completed(case, &steps, false).ok()?;
    let demands = plan::demands(program.linked(), case, &steps, false).ok()?;
    let addresses =
        Solver::new(case, demands, program.linked().free_address(), aims)?.solve(aims)?;
    let mut aimed = case.clone();
    for (buffer, address) in aimed.buffers.iter_mut().zip(addresses) {
        buffer.address = address;
    }
    plan::plan(program.linked(), &aimed, &steps, false).is_ok().then_some(aimed)
}

/// The bytes after any buffer that may be loaded.
pub fn overread(case: &Case) -> u32 {
    case.overread.unwrap_or(64)
}

/// The addresses that a buffer may have.
#[derive(Clone)]
struct Wish {
    block: Block,
    /// What the address leaves when divided by the block's alignment.
    phase: u32,
}

impl Wish {
    fn at_least(&self, address: u32) -> u32 {
        address + (self.phase.wrapping_sub(address) & (self.block.align - 1))
    }

    fn at_most(&self, address: u32) -> u32 {
        address.saturating_sub(address.wrapping_sub(self.phase) & (self.block.align - 1))
    }
}

/// The address of each buffer that has one so far.
type Pins = Vec<Option<u32>>;

struct Solver<'a> {
    case: &'a Case,
    demands: Demands,
    wishes: Vec<Wish>,
    apart: Vec<Vec<usize>>,
    free_address: u32,
    overread: u32,
    patience: Cell<u32>,
}

impl<'a> Solver<'a> {
    fn new(case: &'a Case, demands: Demands, free_address: u32, aims: &[Aim]) -> Option<Self> {
        let wish = |block: &Block| Wish { block: block.clone(), phase: 0 };
        let mut wishes: Vec<Wish> = demands.blocks.iter().map(wish).collect();
        for &aim in aims {
            match aim {
                Aim::Skew(buffer, steps) => {
                    let (least, Wish { block, phase }) =
                        (demands.blocks[buffer].align, &mut wishes[buffer]);
                    block.align = least.checked_mul(2)?.max(16);
                    *phase = least.wrapping_mul(steps) % block.align;
                }
                Aim::Interleaved(buffer, true) => wishes[buffer].block.starts.start = REGION1,
                Aim::Interleaved(buffer, false) => {
                    let Block { size, starts, .. } = &mut wishes[buffer].block;
                    starts.end = starts.end.min(REGION1.saturating_sub((*size).max(1)) + 1);
                }
                _ => {}
            }
        }
        let index = |name: &String| case.buffers.iter().position(|it| it.name == *name);
        let apart = case.apart.iter().map(|names| names.iter().map(index).collect());
        let (apart, patience) = (apart.collect::<Option<_>>()?, Cell::new(PATIENCE));
        let overread = overread(case).min(BYTES);
        Some(Self { case, demands, wishes, apart, free_address, overread, patience })
    }

    fn solve(&self, aims: &[Aim]) -> Option<Pins> {
        let given: Pins = self.case.buffers.iter().map(|it| it.address).collect();
        let is_met = |aim: &Aim| match *aim {
            Aim::Skew(buffer, _) | Aim::Interleaved(buffer, _) => {
                given[buffer].is_none_or(|address| self.suits(buffer, address))
            }
            _ => true,
        };
        aims.iter().all(is_met).then(|| self.extend(&given, aims))?
    }

    fn extend(&self, pins: &Pins, aims: &[Aim]) -> Option<Pins> {
        self.patience.set(self.patience.get().checked_sub(1)?);
        let Some((&aim, rest)) = aims.split_first() else { return self.place_others(pins) };
        self.candidates(aim, pins).into_iter().find_map(|candidate| {
            let mut pins = pins.clone();
            for (buffer, address) in candidate {
                let is_allowed = |pins: &Pins| self.allows(pins, buffer, address);
                pins[buffer].map_or_else(|| is_allowed(&pins), |it| it == address).then_some(())?;
                pins[buffer] = Some(address);
            }
            self.extend(&pins, rest)
        })
    }

    /// Ways to meet an aim, each a list of buffers and their addresses.
    fn candidates(&self, aim: Aim, pins: &Pins) -> Vec<Vec<(usize, u32)>> {
        let (wish, size) = (|it: usize| &self.wishes[it], |it: usize| self.wishes[it].block.size);
        // The addresses that put this byte of a buffer `lead` bytes after the start of an element.
        let anchors = |buffer: usize, offset: u32, lead: u32| -> Vec<u32> {
            let near = |edge: u32| wish(buffer).at_least((edge + lead).saturating_sub(offset));
            pins[buffer].map_or_else(|| edges().map(near).collect(), |address| vec![address])
        };
        match aim {
            Aim::Meet(one, other) => {
                let mut ways = Vec::new();
                for ((low, at_low), (high, at_high)) in [(one, other), (other, one)] {
                    // A step of 8 changes the element in interleaved memory.
                    for (anchor, gap) in anchors(low, at_low, 0).into_iter().flat_map(both_gaps) {
                        let after = wish(high).at_least(anchor + size(low) + gap);
                        ways.push([(low, anchor, at_low), (high, after, at_high)]);
                        if let Some(fixed) = pins[high] {
                            let before = wish(low).at_most(fixed.saturating_sub(size(low) + gap));
                            ways.push([
                                (low, pins[low].unwrap_or(before), at_low),
                                (high, fixed, at_high),
                            ]);
                        }
                    }
                }
                ways.retain(|[a, b]| share_an_element(a.1 + a.2, b.1 + b.2));
                ways.into_iter().map(|way| way.map(|it| (it.0, it.1)).into()).collect()
            }
            Aim::Distance(first, second, bytes) => {
                let pair =
                    |start| vec![(first, start), (second, wish(second).at_least(start + bytes))];
                match (pins[first], pins[second]) {
                    (None, Some(fixed)) => {
                        vec![vec![(first, wish(first).at_most(fixed.saturating_sub(bytes)))]]
                    }
                    _ => anchors(first, 0, GAPS[0]).into_iter().map(pair).collect(),
                }
            }
            Aim::Edge(buffer, offset) => edges()
                .map(|edge| vec![(buffer, wish(buffer).at_most(edge.saturating_sub(offset)))])
                .collect(),
            Aim::Straddle(buffer, offset) => {
                vec![vec![(buffer, wish(buffer).at_most(REGION1.saturating_sub(offset)))]]
            }
            Aim::Top(buffer) => {
                let flush = END.saturating_sub(self.overread + size(buffer));
                vec![vec![(buffer, wish(buffer).at_most(flush))]]
            }
            Aim::Skew(..) | Aim::Interleaved(..) => vec![Vec::new()],
        }
    }

    fn suits(&self, buffer: usize, address: u32) -> bool {
        let Wish { block, phase } = &self.wishes[buffer];
        block.starts.contains(&address) && address % block.align == *phase
    }

    /// Whether a buffer may lie at `address`, beside those that are pinned.
    fn allows(&self, pins: &Pins, buffer: usize, address: u32) -> bool {
        let own = self.range(buffer, address);
        let is_clear = |(other, pin): (usize, &Option<u32>)| {
            pin.is_none_or(|pin| other == buffer || !overlap(&own, &self.range(other, pin)))
        };
        let is_apart = |&other: &usize| {
            let elements = self.elements(buffer, address);
            pins[other].is_none_or(|pin| {
                other == buffer || !overlap(&elements, &self.elements(other, pin))
            })
        };
        self.suits(buffer, address)
            && address >= self.free_address
            && own.end + self.overread <= END
            && pins.iter().enumerate().all(is_clear)
            && self.apart.iter().filter(|it| it.contains(&buffer)).flatten().all(is_apart)
    }

    fn range(&self, buffer: usize, address: u32) -> Range<u32> {
        address..address + self.wishes[buffer].block.size
    }

    /// Those that a load from the buffer may touch.
    fn elements(&self, buffer: usize, address: u32) -> Range<u32> {
        whole_elements(&(address..self.range(buffer, address).end + self.overread))
    }

    fn place_others(&self, pins: &Pins) -> Option<Pins> {
        let movable: Vec<usize> = (0..pins.len()).filter(|&it| pins[it].is_none()).collect();
        let mut taken = vec![0..self.free_address, END - self.overread..END];
        taken.extend(pins.iter().enumerate().filter_map(|(it, pin)| Some(self.range(it, (*pin)?))));
        let padded = |&buffer: &usize| {
            let Wish { block, phase } = &self.wishes[buffer];
            let is_apart = self.apart.iter().any(|it| it.contains(&buffer));
            let size = block.size + phase + if is_apart { self.overread } else { 0 };
            let end = block.starts.end.saturating_sub(*phase).max(1);
            Block { size, align: block.align, starts: block.starts.start..end }
        };
        let blocks: Vec<Block> =
            movable.iter().map(padded).chain([self.demands.system.clone()]).collect();
        let separation = |group: &Vec<usize>| place::Separation {
            blocks: group.iter().filter_map(|it| movable.binary_search(it).ok()).collect(),
            fixed: group.iter().filter_map(|&it| Some(self.elements(it, pins[it]?))).collect(),
        };
        let separations: Vec<_> = self.apart.iter().map(separation).collect();
        let addresses =
            place::place(&blocks, &taken, &separations, self.case.placement_seed).ok()?;
        let mut pins = pins.clone();
        for (buffer, address) in movable.into_iter().zip(addresses) {
            pins[buffer] = Some(address + self.wishes[buffer].phase);
        }
        Some(pins)
    }
}

/// Where each element starts; in interleaved memory, each pair.
fn edges() -> impl Iterator<Item = u32> {
    let step = ELEMENT_BYTES as usize;
    (BASE..REGION1).step_by(step).chain((REGION1..END).step_by(2 * step))
}

fn both_gaps(anchor: u32) -> [(u32, u32); 2] {
    [(anchor, 0), (anchor, 8)]
}

fn overlap(one: &Range<u32>, other: &Range<u32>) -> bool {
    one.start < other.end && other.start < one.end
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::{Buffer, Build, DType, Loaded};

    fn program() -> Program {
        Build::from_text("k.S", ".globl main\nmain: exitz $mzero").assemble().unwrap()
    }

    fn case(sizes: &[usize]) -> Case {
        let buffer = |(at, &size)| Buffer::uninitialised(format!("b{at}"), DType::U8, size);
        sizes.iter().enumerate().map(buffer).fold(Case::default(), Case::buffer)
    }

    fn addresses(case: &Case, aims: &[Aim]) -> Option<Vec<u32>> {
        aim(&program(), case, aims)?.buffers.iter().map(|it| it.address).collect()
    }

    #[test]
    fn aims_are_met() {
        let case = case(&[100, 40_000]);
        let at = |aims: &[Aim]| addresses(&case, aims).unwrap();
        for is_interleaved in [false, true] {
            let it = at(&[Aim::Interleaved(0, is_interleaved), Aim::Meet((0, 8), (1, 39_000))]);
            assert!(share_an_element(it[0] + 8, it[1] + 39_000));
            assert_eq!(it[0] >= REGION1, is_interleaved);
        }
        let it = at(&[Aim::Edge(0, 104), Aim::Distance(0, 1, 100)]);
        assert_eq!((it[1] - it[0], it[1] % ELEMENT_BYTES), (104, 0));
        assert_eq!(at(&[Aim::Straddle(1, 20)])[1], REGION1 - 24);
        assert_eq!(at(&[Aim::Top(1)])[1], END - 64 - 40_000);
        assert_eq!(at(&[Aim::Skew(0, 1)])[0] % 16, 8);
    }

    #[test]
    fn what_the_case_forbids_is_not_met() {
        let mut case = case(&[100, 100]);
        case.apart.push(vec!["b0".into(), "b1".into()]);
        assert_eq!(addresses(&case, &[Aim::Meet((0, 0), (1, 0))]), None);
        case.buffers[0].interleaved = true;
        assert_eq!(addresses(&case, &[Aim::Interleaved(0, false)]), None);
        case.buffers[1].address = Some(0x6_0000);
        assert_eq!(addresses(&case, &[Aim::Top(1)]), None);
        assert_eq!(addresses(&case, &[Aim::Skew(1, 1)]), None);
    }

    fn any_aim() -> impl Strategy<Value = Aim> {
        let (buffer, bytes) = (|| 0..3usize, || 0..40_000u32);
        prop_oneof![
            (buffer(), bytes(), buffer()).prop_map(|(a, at, b)| Aim::Meet((a, at), (b, 0))),
            (buffer(), buffer(), bytes()).prop_map(|(a, b, it)| Aim::Distance(a, b, it)),
            (buffer(), bytes()).prop_map(|(a, it)| Aim::Edge(a, it)),
            (buffer(), bytes()).prop_map(|(a, it)| Aim::Straddle(a, it)),
            buffer().prop_map(Aim::Top),
            (buffer(), 0..4u32).prop_map(|(a, it)| Aim::Skew(a, it)),
            (buffer(), any::<bool>()).prop_map(|(a, it)| Aim::Interleaved(a, it)),
        ]
    }

    proptest! {
        #[test]
        fn promises_are_kept(
            sizes in prop::array::uniform3(1..90_000usize),
            aims in prop::collection::vec(any_aim(), 0..3),
            overread in 0..2000u32,
        ) {
            let (program, mut case) = (program(), case(&sizes));
            (case.buffers[0].align, case.buffers[1].interleaved) = (32, true);
            (case.apart, case.overread) = (vec![vec!["b0".into(), "b2".into()]], Some(overread));
            let Some(aimed) = aim(&program, &case, &aims) else {
                prop_assert!(!aims.is_empty());
                return Ok(());
            };
            let map = Loaded::new(&program, &aimed).unwrap().map;
            let read = |it: usize| map.buffers[it].range.start..map.buffers[it].range.end + overread;
            prop_assert!((0..3).all(|it| read(it).start >= BASE + ELEMENT_BYTES && read(it).end <= END));
            prop_assert!(read(0).start % 32 == 0 && read(1).start >= REGION1);
            prop_assert!(!overlap(&whole_elements(&read(0)), &whole_elements(&read(2))));
        }
    }
}
