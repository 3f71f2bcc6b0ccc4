//! Packs the instructions of a block into as few rounds as a beam search can find.

use std::{cmp::Reverse, collections::BTreeMap};

use ipusim_isa::Pipeline;
use ipusim_profile::dependence::{Footprint, Order, rounds};

use crate::group::{Group, Op, rounds_of};

/// Some of a window's instructions, by their places in the source.
type Set = u128;

/// The groups that are scheduled together. Nothing moves between windows.
const WINDOW: usize = Set::BITS as usize / 2;
/// How many partial schedules of each size are kept.
const BEAM: usize = 24;
/// How many of a pipeline's ready instructions are tried, besides the first.
const CHOICES: usize = 4;

/// The same work without `nop`s, in a legal order that takes no longer. A branch stays last.
pub fn schedule(groups: &[Group]) -> Vec<Group> {
    let improve = |window: &[Group]| {
        let useful = window.iter().map(|group| Group::of(group.ops().filter(|op| !op.is_idle())));
        let useful: Vec<Group> = useful.filter(|group| group.ops().next().is_some()).collect();
        let graph = Graph::new(&useful);
        let mut best = useful;
        for is_bold in [false, true] {
            if rounds_of(&best) > u64::from(graph.least_left(0)) {
                let found = graph.search(is_bold);
                best = found.filter(|found| rounds_of(found) < rounds_of(&best)).unwrap_or(best);
            }
        }
        best
    };
    groups.chunks(WINDOW).flat_map(improve).collect()
}

struct Node {
    op: Op,
    /// What must be in an earlier group.
    after: Set,
    /// What must be in an earlier group or the same.
    not_before: Set,
    /// The other half of its bundle in the source.
    partner: Set,
    rounds: u32,
    /// The rounds from its start to the end, at least.
    height: u32,
}

struct Graph {
    nodes: Vec<Node>,
    main: Set,
    /// The tallest first.
    by_height: Vec<usize>,
}

/// A schedule of the first few groups.
#[derive(Clone, Default)]
struct Partial {
    rounds: u32,
    /// How much it has changed. Of two equal schedules, the plainer is easier to adopt.
    disorder: u32,
    groups: Vec<Set>,
}

fn members(mut set: Set) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let lowest = (set != 0).then(|| set.trailing_zeros() as usize)?;
        set &= set - 1;
        Some(lowest)
    })
}

impl Graph {
    fn new(groups: &[Group]) -> Self {
        let (mut nodes, mut footprints) = (Vec::new(), Vec::<Footprint>::new());
        for group in groups {
            let earlier = nodes.len();
            for op in group.ops() {
                let rounds = rounds(op.instruction);
                let mut node =
                    Node { op, after: 0, not_before: 0, partner: 0, rounds, height: rounds };
                let footprint = op.footprint();
                for (index, other) in footprints[..earlier].iter().enumerate() {
                    match other.order_of(footprint) {
                        Order::After => node.after |= 1 << index,
                        Order::Free if op.transfer().is_none() => {}
                        _ => node.not_before |= 1 << index,
                    }
                }
                nodes.push(node);
                footprints.push(footprint);
            }
            if group.is_pair() {
                // Each half reads what the other is about to replace.
                for (one, other) in [(earlier, earlier + 1), (earlier + 1, earlier)] {
                    let replaces = !(footprints[one].writes & footprints[other].reads).is_empty();
                    nodes[one].partner = 1 << other;
                    if replaces || nodes[one].op.transfer().is_some() {
                        nodes[one].not_before |= 1 << other;
                    }
                }
            }
        }
        for index in (0..nodes.len()).rev() {
            let Node { after, not_before, height, .. } = nodes[index];
            for earlier in members(after | not_before) {
                let wait = if after >> earlier & 1 == 1 { nodes[earlier].rounds } else { 0 };
                nodes[earlier].height = nodes[earlier].height.max(height + wait);
            }
        }
        let is_main =
            |&index: &usize| nodes[index].op.instruction.form.pipeline() == Pipeline::Main;
        let main = (0..nodes.len()).filter(is_main).fold(0, |set, index| set | 1 << index);
        let mut by_height: Vec<usize> = (0..nodes.len()).collect();
        by_height.sort_by_key(|&index| Reverse(nodes[index].height));
        Self { nodes, main, by_height }
    }

    /// Of equally promising starts, a bold search follows the shortest, and the other the plainest.
    fn search(&self, is_bold: bool) -> Option<Vec<Group>> {
        let size = self.nodes.len();
        // For each number of instructions, the best way known to have issued each set of them.
        let mut levels: Vec<BTreeMap<Set, Partial>> = vec![BTreeMap::new(); size + 1];
        levels[0].insert(0, Partial::default());
        for level in 0..size {
            let mut beam: Vec<(Set, Partial)> =
                std::mem::take(&mut levels[level]).into_iter().collect();
            beam.sort_by_cached_key(|(done, it)| {
                (
                    it.rounds + self.least_left(*done),
                    if is_bold { it.rounds } else { 0 },
                    it.disorder,
                )
            });
            for (done, partial) in beam.iter().take(BEAM) {
                for group in self.choices(*done) {
                    let slowest = members(group).map(|index| self.nodes[index].rounds).max();
                    let rounds = partial.rounds + slowest.unwrap_or(1);
                    let disorder = partial.disorder + self.disorder(*done, group);
                    let (done, level) = (done | group, level + group.count_ones() as usize);
                    let known = levels[level].get(&done);
                    if known.is_none_or(|it| (rounds, disorder) < (it.rounds, it.disorder)) {
                        let groups = [&partial.groups[..], &[group]].concat();
                        levels[level].insert(done, Partial { rounds, disorder, groups });
                    }
                }
            }
        }
        let (_, best) = levels[size].pop_first()?;
        let group = |&set: &Set| Group::of(members(set).map(|index| self.nodes[index].op));
        Some(best.groups.iter().map(group).collect())
    }

    fn left(&self, done: Set) -> impl Iterator<Item = usize> + '_ {
        self.by_height.iter().copied().filter(move |index| done >> index & 1 == 0)
    }

    fn least_left(&self, done: Set) -> u32 {
        let aux = self.left(done | self.main).map(|index| self.nodes[index].rounds).sum::<u32>();
        let chain = self.left(done).next().map_or(0, |index| self.nodes[index].height);
        aux.max(chain).max((self.main & !done).count_ones())
    }

    /// The groups that can issue next, without those that could take another instruction for free.
    fn choices(&self, done: Set) -> Vec<Set> {
        let ready = |pipeline: Set| {
            let is_ready = |&index: &usize| {
                let Node { after, not_before, .. } = self.nodes[index];
                (after | not_before & pipeline) & !done == 0
            };
            let all: Vec<usize> = self.left(done | !pipeline).filter(is_ready).collect();
            let tried = all.iter().take(CHOICES).chain(all.iter().min());
            tried.fold(0, |set: Set, index| set | 1 << index)
        };
        let is_legal =
            |group: Set| members(group).all(|it| self.nodes[it].not_before & !(done | group) == 0);
        let (mains, auxes) = (ready(self.main), ready(!self.main));
        let pairs = members(mains).flat_map(|main| members(auxes).map(move |aux| [main, aux]));
        let mut choices: Vec<Set> = pairs
            .filter(|pair| {
                ipusim_asm::bundle_fault(pair.map(|it| self.nodes[it].op.instruction)).is_none()
            })
            .map(|[main, aux]| 1 << main | 1 << aux)
            .filter(|&pair| is_legal(pair))
            .collect();
        let paired = choices.iter().fold(0, |all, pair| all | pair);
        choices.extend(
            members((mains | auxes) & !paired).map(|it| 1 << it).filter(|&it| is_legal(it)),
        );
        choices
    }

    /// The instructions that the group overtakes, and the bundles that it breaks up.
    fn disorder(&self, done: Set, group: Set) -> u32 {
        let each = |index: usize| {
            let overtaken = ((1 << index) - 1) & !(done | group);
            overtaken.count_ones() + 2 * (self.nodes[index].partner & !group).count_ones()
        };
        members(group).map(each).sum()
    }
}
