//! An object's code as blocks, with what a run says of each, and what must stay as it is.

use std::collections::{BTreeMap, BTreeSet};

use ipusim_isa::{BUNDLE_BIT, Class, Family, Instruction, Mode, OperandKind, Transfer, csr};
use ipusim_profile::{Counts, Executed};
use ipusim_program::{Definition, Object, Relocation, Section, SectionKind, SymbolKind};

use crate::{
    addresses,
    group::{Group, Link, Op, Piece, Role, ops_of},
};

/// A section's index, and an offset in it.
pub type Location = (usize, u32);

pub struct Code {
    pub blocks: BTreeMap<Location, Block>,
    /// The sections in which nothing may move, each with an offset and what is there.
    pub pinned: BTreeMap<usize, (u32, &'static str)>,
}

/// Code that is entered only at its start, and left only at its end.
pub struct Block {
    pub piece: Piece,
    pub end: u32,
    /// Whether anything but the group before it can lead to it.
    pub is_target: bool,
    /// How many relocations point at it.
    pub references: usize,
    /// Whether only workers run it, so that it may hold bundles.
    pub is_workers: bool,
    /// Whether it starts with a bundle at 4 mod 8.
    pub is_misaligned: bool,
    pub runs: u64,
    /// How often its last instruction jumped.
    pub taken: u64,
}

impl Block {
    pub fn last(&self) -> Group {
        *self.piece.groups.last().expect("no block is empty")
    }

    /// Whether it is one group that watches or disturbs the tile, which nothing may pass.
    pub fn is_barrier(&self) -> bool {
        is_barrier(self.last())
    }
}

/// Where a relocation points, if that is in the object's code.
pub fn destination(object: &Object, relocation: &Relocation) -> Option<Location> {
    let Definition::InSection { section, offset } = object.symbols[relocation.symbol].definition
    else {
        return None;
    };
    let is_code = object.sections[section].kind == SectionKind::Code;
    is_code.then(|| (section, offset.wrapping_add_signed(relocation.addend)))
}

pub fn has_target(instruction: Instruction) -> bool {
    instruction.form.operands.iter().any(|operand| operand.kind == OperandKind::Target)
}

/// Where a direct branch or a call goes.
pub fn target(object: &Object, op: Op) -> Option<Location> {
    let Link::Symbol(relocation) = op.link else { return None };
    destination(object, &relocation).filter(|_| has_target(op.instruction))
}

pub fn relocations(object: &Object) -> impl Iterator<Item = (usize, &Relocation)> {
    let loaded = object.sections.iter().enumerate().filter(|it| it.1.kind != SectionKind::Unloaded);
    loaded.flat_map(|(index, section)| section.relocations.iter().map(move |it| (index, it)))
}

fn is_barrier(group: Group) -> bool {
    const UNCHANGING: [u16; 3] = [csr::WSR, csr::VERTEX_BASE, csr::WORKER_BASE];
    group.main.is_some_and(|op| {
        let reads_constant = op.operation().writes().is_empty()
            && op.instruction.csr().is_some_and(|index| UNCHANGING.contains(&index));
        op.operation().class() == Class::System && !reads_constant
    })
}

/// The bytes of the body, if the group is a `rpt`.
fn body_bytes(group: Group) -> Option<u32> {
    let repeat = group.main.filter(|op| op.transfer() == Some(Transfer::Repeat))?;
    Some(8 * (repeat.instruction.operand(1) as u32 + 1))
}

fn bytes(group: Group) -> u32 {
    if group.was_bundle { 8 } else { 4 }
}

impl Code {
    /// `addresses` has, for each section, those of its copies in the program that was counted.
    pub fn read(object: &Object, addresses: &[Vec<u32>], counts: &Counts) -> Self {
        let mut code = Self { blocks: BTreeMap::new(), pinned: BTreeMap::new() };
        let mut labels: BTreeMap<Location, usize> = BTreeMap::new();
        for symbol in &object.symbols {
            if let Definition::InSection { section, offset } = symbol.definition
                && object.sections[section].kind == SectionKind::Code
            {
                labels.entry((section, offset)).or_default();
                if symbol.kind == SymbolKind::Object {
                    code.pin((section, offset), "holds data");
                }
            }
        }
        for location in relocations(object).filter_map(|(_, it)| destination(object, it)) {
            *labels.entry(location).or_default() += 1;
        }
        let sections = object.sections.iter().enumerate();
        let mut is_fallen_into = false;
        for (index, section) in sections.filter(|(_, it)| it.kind == SectionKind::Code) {
            let groups = code.decode(index, section);
            let Some((&last, _)) = groups.last_key_value() else { continue };
            if std::mem::replace(&mut is_fallen_into, runs_off_the_end(&groups)) {
                code.pin((index, 0), "is entered from the end of another");
            }
            if is_fallen_into {
                code.pin((index, last), "runs on into the next");
            }
            let own = labels.range((index, 0)..=(index, u32::MAX));
            let own = own.map(|(&(_, offset), &references)| (offset, references)).collect();
            code.divide(index, section, &groups, &own, Runs { bases: &addresses[index], counts });
        }
        code.follow_supervisor(object);
        addresses::pin_if_computed(object, &mut code);
        code
    }

    pub fn pin(&mut self, (section, offset): Location, reason: &'static str) {
        self.pinned.entry(section).or_insert((offset, reason));
    }

    fn decode(&mut self, index: usize, section: &Section) -> BTreeMap<u32, Group> {
        let mut links: BTreeMap<u32, Relocation> =
            section.relocations.iter().map(|it| (it.offset, *it)).collect();
        let size = section.bytes.len() as u32;
        let is_plain = links.len() == section.relocations.len() && size.is_multiple_of(4);
        let mut op_at = |offset: u32| {
            let decoded = Instruction::decode(section.word(offset)?).filter(|it| it.word != 0)?;
            let instruction = Instruction { word: decoded.word & !BUNDLE_BIT, ..decoded };
            let instruction = if decoded.is_bundled() { instruction } else { decoded };
            let link = links.remove(&offset).map_or(Link::None, Link::Symbol);
            Some((Op { instruction, offset, is_new: false, link }, decoded.is_bundled()))
        };
        let (mut groups, mut offset) = (BTreeMap::new(), 0);
        while offset < size {
            let group = op_at(offset).and_then(|(main, is_bundled)| {
                if !is_bundled {
                    return Some(Group::of([main]));
                }
                let (aux, _) = op_at(offset + 4).filter(|&(_, is_bundled)| is_bundled)?;
                let is_sound = ipusim_asm::bundle_fault([main, aux].map(|it| it.instruction));
                let main = Some(main).filter(|it| !it.is_idle() || aux.is_idle());
                let aux = Some(aux).filter(|it| !it.is_idle());
                is_sound.is_none().then_some(Group { main, aux, was_bundle: true })
            });
            let is_exchange = |op: Op| op.operation().family() == Family::Exchange;
            match group {
                None => self.pin((index, offset), "holds data"),
                Some(it) if it.ops().any(is_exchange) => {
                    self.pin((index, offset), "exchanges data")
                }
                Some(_) => {}
            }
            groups.extend(group.map(|group| (offset, group)));
            offset += group.map_or(4, bytes);
        }
        if !is_plain || !links.is_empty() {
            self.pin((index, links.into_keys().next().unwrap_or(0)), "holds data");
        }
        groups
    }

    /// `labels` has the number of references to each place that has any, or a symbol.
    fn divide(
        &mut self,
        index: usize,
        section: &Section,
        groups: &BTreeMap<u32, Group>,
        labels: &BTreeMap<u32, usize>,
        runs: Runs,
    ) {
        let size = section.bytes.len() as u32;
        if let Some(&stray) = labels.keys().find(|it| **it != size && !groups.contains_key(it)) {
            self.pin((index, stray.min(size - 4)), "has a label that is at no issue group");
        }
        let mut starts: BTreeSet<u32> = labels.keys().copied().chain([0, size]).collect();
        let (mut bodies, mut returns) = (BTreeMap::new(), BTreeSet::new());
        for (&offset, &group) in groups {
            let (next, transfer) = (offset + bytes(group), group.main.and_then(Op::transfer));
            starts.extend(is_barrier(group).then_some(offset));
            starts.extend((is_barrier(group) || transfer.is_some()).then_some(next));
            returns.extend((transfer == Some(Transfer::Call)).then_some(next));
            if let Some(end) = body_bytes(group).map(|bytes| next + bytes) {
                let is_plain =
                    |it: &Group| it.ops().all(|op| op.operation().class() == Class::Plain);
                let mut body = (next..end).step_by(8).map(|offset| groups.get(&offset));
                let is_sound = body.all(|it| it.is_some_and(|it| it.was_bundle && is_plain(it)));
                if !is_sound || group.main.is_some_and(Op::is_linked) {
                    self.pin((index, offset), "has an irregular `rpt`");
                }
                starts.insert(end);
                bodies.insert(next, end);
            }
        }
        for (&start, &end) in starts.iter().zip(starts.iter().skip(1)) {
            let own = || groups.range(start..end);
            let (Some((_, first)), Some((&last, _))) = (own().next(), own().next_back()) else {
                continue;
            };
            let references = labels.get(&start).copied().unwrap_or(0);
            let role = match bodies.range(..=start).next_back() {
                Some(body) if body == (&start, &end) && references == 0 => Role::Body,
                Some((_, &body_end)) if start < body_end => Role::BodyPart,
                _ => Role::Straight,
            };
            let issued = |offset| runs.sum(offset, |it| it.work().issue_groups);
            if own().any(|(&offset, _)| issued(offset) > issued(start)) {
                self.pin((index, start), "was entered where it has no label");
            }
            let by_supervisor = runs.sum(start, |it| it.work_in(Mode::Supervisor).issue_groups);
            let address = runs.bases.first().map_or(start, |base| base + start);
            let block = Block {
                piece: Piece { role, groups: own().map(|(_, &group)| group).collect() },
                end,
                is_target: labels.contains_key(&start) || returns.contains(&start),
                references,
                is_workers: by_supervisor == 0
                    && own().all(|(&at, _)| section.mode_at(at) != Some(Mode::Supervisor)),
                is_misaligned: first.was_bundle && address % 8 == 4,
                runs: issued(start),
                taken: runs.sum(last, |it| it.taken),
            };
            self.blocks.insert((index, start), block);
        }
    }

    /// The blocks that may run next, but for those that a register leads to.
    pub fn successors(&self, object: &Object, at: Location) -> Vec<Location> {
        let block = &self.blocks[&at];
        let last = block.last();
        let next = last.falls_through().then_some((at.0, block.end));
        let skipped = body_bytes(last).map(|bytes| (at.0, block.end + bytes));
        let again = (block.piece.role == Role::Body).then_some(at);
        let jumped = last.main.and_then(|op| target(object, op));
        let all = [next, skipped, again, jumped].into_iter().flatten();
        all.filter(|it| self.blocks.contains_key(it)).collect()
    }

    /// The block that falls into the one at `at`.
    pub fn before(&self, at: Location) -> Option<&Block> {
        let (&(section, _), block) = self.blocks.range(..at).next_back()?;
        ((section, block.end) == at && block.last().falls_through()).then_some(block)
    }

    /// Whether the block is padding that nothing can reach.
    pub fn is_dead_padding(&self, at: Location) -> bool {
        let block = &self.blocks[&at];
        let is_reached = at.1 == 0 || block.is_target || self.before(at).is_some();
        !is_reached && ops_of(&block.piece.groups).all(Op::is_idle)
    }

    /// The supervisor cannot issue a bundle, and may share a function with the workers.
    fn follow_supervisor(&mut self, object: &Object) {
        let shared =
            self.blocks.iter().filter(|(at, it)| !it.is_workers && !self.is_dead_padding(**at));
        let mut pending: Vec<Location> = shared.map(|(&at, _)| at).collect();
        while let Some(at) = pending.pop() {
            for next in self.successors(object, at) {
                let block = self.blocks.get_mut(&next).expect("a successor is a block");
                pending.extend(std::mem::take(&mut block.is_workers).then_some(next));
            }
        }
    }
}

fn runs_off_the_end(groups: &BTreeMap<u32, Group>) -> bool {
    let last = groups.values().rfind(|group| !group.ops().all(Op::is_idle));
    // A section that ends in a call or a trap does not expect to come back.
    let is_final =
        |it: Group| is_barrier(it) || it.main.and_then(Op::transfer) == Some(Transfer::Call);
    last.is_some_and(|&last| last.falls_through() && !is_final(last))
}

/// What a run counted in the copies of one section.
#[derive(Clone, Copy)]
struct Runs<'a> {
    bases: &'a [u32],
    counts: &'a Counts,
}

impl Runs<'_> {
    fn sum(self, offset: u32, count: impl Fn(&Executed) -> u64) -> u64 {
        self.bases.iter().filter_map(|base| self.counts.get(&(base + offset))).map(count).sum()
    }
}
