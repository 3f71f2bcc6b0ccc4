//! Puts rewritten blocks back into their object.
//!
//! A `rpt` body must start on a multiple of 8 bytes, and so should a bundle that is branched to.
//! That costs no cycle: an instruction can become a bundle with `nop` or `fnop`, and what follows a
//! jump can be padded.

use std::collections::{BTreeMap, BTreeSet};

use ipusim_asm::{FNOP, NOP};
use ipusim_isa::{BUNDLE_BIT, Mode};
use ipusim_program::{Definition, Object, ObjectSymbol, Relocation, RelocationKind, Section};

use crate::{
    code::{Code, Location, destination},
    group::{Group, Link, Op, Piece, Role},
};

/// What each block that changes becomes. Those that stay as they are only ask to be aligned.
pub type Rewrites<'a> = BTreeMap<Location, &'a [Piece]>;

pub struct Laid {
    pub object: Object,
    /// The instructions of the sections that changed, but for padding.
    pub ops: BTreeMap<Location, Op>,
    pub changed: BTreeSet<usize>,
}

/// Costs, in an order that makes a layout avoid each at any price in the ones before.
const EDIT: u64 = 1;
const LOST_ROUND: u64 = 1 << 24;

/// A group, and what limits where it can go.
struct Slot {
    group: Group,
    /// The old offset of its block.
    block: u32,
    role: Role,
    /// If it starts its piece, the piece's groups.
    starts: Option<usize>,
    /// The old offsets of the blocks that now start here.
    labels: Vec<u32>,
    is_target: bool,
    is_workers: bool,
}

#[derive(Clone, Copy)]
struct Shape {
    is_padded: bool,
    is_bundle: bool,
}

pub fn lay_out(old: &Object, code: &Code, rewrites: &Rewrites) -> Laid {
    let changed: BTreeSet<usize> = rewrites.keys().map(|&(section, _)| section).collect();
    let mut laid = Laid { object: old.clone(), ops: BTreeMap::new(), changed };
    let (mut moves, mut tails) = (BTreeMap::new(), Vec::new());
    for index in laid.changed.clone() {
        let slots = slots(code, index, rewrites);
        let section =
            emit(index, &old.sections[index], &slots, &mut laid.ops, &mut moves, &mut tails);
        laid.object.sections[index] = section;
    }
    let moved = |at: Location| match laid.changed.contains(&at.0) {
        true => moves.range(at..=(at.0, u32::MAX)).next().map_or(at.1, |(_, &new)| new),
        false => at.1,
    };
    let Object { sections, symbols, .. } = &mut laid.object;
    for relocation in sections.iter_mut().flat_map(|section| &mut section.relocations) {
        if let Some(to) = destination(old, relocation) {
            let symbol = (to.0, to.1.wrapping_add_signed(-relocation.addend));
            relocation.addend = moved(to).wrapping_sub(moved(symbol)) as i32;
        }
    }
    for symbol in symbols.iter_mut() {
        if let Definition::InSection { section, offset } = &mut symbol.definition {
            let end = moved((*section, offset.saturating_add(symbol.size)));
            *offset = moved((*section, *offset));
            symbol.size = end.saturating_sub(*offset);
        }
    }
    for (number, Tail { section, offset, branches }) in (1..).zip(tails) {
        let (kind, symbol) = (RelocationKind::Abs19S2, symbols.len());
        let here = Definition::InSection { section, offset };
        symbols.push(ObjectSymbol::new(format!(".Lafter_rpt_{number}"), here));
        let relocations =
            branches.into_iter().map(|offset| Relocation { offset, kind, symbol, addend: 0 });
        sections[section].relocations.extend(relocations);
    }
    laid
}

struct Tail {
    section: usize,
    offset: u32,
    branches: Vec<u32>,
}

fn slots(code: &Code, index: usize, rewrites: &Rewrites) -> Vec<Slot> {
    let (mut slots, mut labels, mut is_target) = (Vec::new(), Vec::new(), false);
    for (&at, block) in code.blocks.range((index, 0)..=(index, u32::MAX)) {
        let rewrite = rewrites.get(&at).copied();
        labels.push(at.1);
        is_target |=
            block.is_target && (rewrite.is_some() || !block.is_misaligned || block.runs == 0);
        let kept = if code.is_dead_padding(at) { &[] } else { std::slice::from_ref(&block.piece) };
        for piece in rewrite.unwrap_or(kept) {
            is_target |= piece.role == Role::Tail;
            slots.extend(piece.groups.iter().enumerate().map(|(position, &group)| Slot {
                group,
                block: at.1,
                role: piece.role,
                starts: (position == 0).then_some(piece.groups.len()),
                labels: std::mem::take(&mut labels),
                is_target: std::mem::take(&mut is_target),
                is_workers: block.is_workers,
            }));
        }
    }
    slots
}

impl Slot {
    /// `None` if the shape is illegal. `is_odd` is about the group itself, after any padding.
    fn cost(&self, shape: Shape, is_odd: bool, is_fallen_into: bool) -> Option<u64> {
        let group = self.group;
        let is_in_body = matches!(self.role, Role::Body | Role::BodyPart);
        let can_change = self.is_workers && group.ops().all(|op| op.instruction.form.coissue());
        let was_bundle = group.was_bundle || group.is_pair();
        let is_legal = match is_in_body {
            true => shape.is_bundle && !is_odd && !shape.is_padded,
            false => shape.is_bundle == was_bundle || (can_change && !group.is_pair()),
        };
        let padding = if is_fallen_into { LOST_ROUND } else { EDIT };
        is_legal.then(|| {
            padding * u64::from(shape.is_padded)
                + LOST_ROUND * u64::from(self.is_target && shape.is_bundle && is_odd)
                + 2 * EDIT * u64::from(shape.is_bundle != was_bundle)
        })
    }
}

/// The cheapest shape for each slot, by dynamic programming over whether an address is 4 mod 8.
fn shapes(slots: &[Slot]) -> Vec<Shape> {
    let mut costs = [Some(0), None];
    let mut choices: Vec<[Option<(usize, Shape)>; 2]> = Vec::new();
    let mut is_fallen_into = true;
    for slot in slots {
        let (mut next, mut choice) = ([None; 2], [None; 2]);
        for (parity, so_far) in (0..2).filter_map(|parity| Some((parity, costs[parity]?))) {
            for (is_padded, is_bundle) in
                [(false, false), (false, true), (true, false), (true, true)]
            {
                let (shape, is_odd) = (Shape { is_padded, is_bundle }, (parity == 1) != is_padded);
                let end = usize::from(is_odd == is_bundle);
                if let Some(cost) = slot.cost(shape, is_odd, is_fallen_into).map(|it| it + so_far)
                    && next[end].is_none_or(|known| cost < known)
                {
                    (next[end], choice[end]) = (Some(cost), Some((parity, shape)));
                }
            }
        }
        (costs, is_fallen_into) = (next, slot.group.falls_through());
        choices.push(choice);
    }
    let mut parity = usize::from(costs[1].unwrap_or(u64::MAX) < costs[0].unwrap_or(u64::MAX));
    let mut shapes = Vec::new();
    for choice in choices.iter().rev() {
        let (before, shape) = choice[parity].expect("padding before a `rpt` can always align it");
        parity = before;
        shapes.push(shape);
    }
    shapes.reverse();
    shapes
}

/// Notes in `moves` the new offset of each block, and of the section's end.
fn emit(
    index: usize,
    old: &Section,
    slots: &[Slot],
    ops: &mut BTreeMap<Location, Op>,
    moves: &mut BTreeMap<Location, u32>,
    tails: &mut Vec<Tail>,
) -> Section {
    let mut section = Section::new(&old.name, old.kind);
    section.align = old.align.max(8);
    let mut words: Vec<u32> = Vec::new();
    let (mut tail_offsets, mut tail_branches) = (BTreeMap::new(), Vec::new());
    for (position, (slot, shape)) in slots.iter().zip(shapes(slots)).enumerate() {
        words.extend(shape.is_padded.then_some(NOP));
        let start = 4 * words.len() as u32;
        moves.extend(slot.labels.iter().map(|&label| ((index, label), start)));
        if slot.role == Role::Tail && slot.starts.is_some() {
            tail_offsets.insert(slot.block, start);
        }
        let Group { mut main, aux, .. } = slot.group;
        let written = slot.group.ops().next().map_or(slot.block, |op| op.offset);
        section.set_mode(start, old.mode_at(written).unwrap_or(Mode::Worker));
        if let Some(Slot { role: Role::Body, starts: Some(size), .. }) = slots.get(position + 1)
            && let Some(Op { instruction, .. }) = &mut main
        {
            instruction.word =
                instruction.form.operands[1].insert(instruction.word, *size as i64 - 1);
        }
        for (half, idle) in [(main, NOP), (aux, FNOP)] {
            let offset = 4 * words.len() as u32;
            match half.map(|op| op.link) {
                Some(Link::Symbol(it)) => section.relocations.push(Relocation { offset, ..it }),
                Some(Link::Tail) => tail_branches.push((slot.block, offset)),
                _ => {}
            }
            ops.extend(half.map(|op| ((index, offset), op)));
            let word = half.map(|op| op.instruction.word);
            words.extend(if shape.is_bundle {
                Some(word.unwrap_or(idle) | BUNDLE_BIT)
            } else {
                word
            });
        }
    }
    moves.insert((index, u32::MAX), 4 * words.len() as u32);
    tails.extend(tail_offsets.into_iter().map(|(block, offset)| {
        let own = tail_branches.iter().filter(|it| it.0 == block);
        Tail { section: index, offset, branches: own.map(|it| it.1).collect() }
    }));
    section.bytes = words.into_iter().flat_map(u32::to_le_bytes).collect();
    section
}
