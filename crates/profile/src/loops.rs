//! The loops that ran, and how fast each could be with the instructions that it has.

use std::{
    cmp::Reverse,
    collections::{BTreeMap, BTreeSet},
};

use ipusim_isa::{Instruction, Mode, OperandKind, Pipeline, Transfer, WORKERS};
use ipusim_program::Program;
use ipusim_tile::timing::ROUND;
use serde::Serialize;

use crate::{
    Counts, Executed, Place, Usage, Work,
    dependence::{chain_rounds, rounds},
    place::label,
};

/// The search for a chain takes time as the square of a loop's groups.
const LONGEST_SEARCHED: usize = 512;

#[derive(Clone, Debug, Serialize)]
pub struct Loop {
    /// The nearest label at or before its start.
    pub label: String,
    /// Where it starts, if the code has a source.
    pub file: Option<String>,
    pub line: Option<u32>,
    pub address: u32,
    pub is_rpt: bool,
    pub is_innermost: bool,
    pub passes: u64,
    /// With that of any loop inside it.
    #[serde(flatten)]
    pub work: Work,
    /// Its rates are those of six workers that all run it.
    pub usage: Usage,
    /// `None` for a loop of the supervisor's.
    pub bound: Option<Bound>,
    /// The address of its last group.
    #[serde(skip)]
    pub last: u32,
}

/// The cycles a pass that no order of a loop's instructions can beat.
#[derive(Clone, Copy, Debug, Serialize)]
pub struct Bound {
    pub cycles: f64,
    /// `main` or `aux` for the busier pipeline, `dependency`, or `nothing` if it does no work.
    pub by: &'static str,
}

/// The hottest first.
pub fn find(program: &Program, counts: &Counts) -> Vec<Loop> {
    let mut extents = BTreeMap::new();
    for (first, last) in counts.keys().filter_map(|&address| extent(counts, address)) {
        let known = extents.entry(first).or_insert(last);
        *known = last.max(*known);
    }
    let describe = |(&first, &last): (&u32, &u32)| {
        let passes = counts.get(&first)?.work().issue_groups;
        let body = || counts.range(first..=last).map(|(_, group)| group);
        let work: Work = body().map(Executed::work).sum();
        let Place { label, file, line, .. } =
            Place::of_stretch(label(program, first), program.site_at(first), program.site_at(last));
        let before = counts.range(..first).next_back();
        Some(Loop {
            label,
            file,
            line,
            address: first,
            is_rpt: before.is_some_and(|(_, group)| transfer(group) == Some(Transfer::Repeat)),
            is_innermost: extents.range(first..=last).skip(1).all(|(_, &end)| end > last),
            passes,
            work,
            usage: Usage::of(body(), tile_cycles(body()), program.arch()),
            bound: bound(&body().collect::<Vec<_>>(), passes),
            last,
        })
    };
    let mut loops: Vec<Loop> = extents.iter().filter_map(describe).collect();
    loops.sort_by_key(|it| (Reverse(it.work.cycles), it.address));
    loops
}

/// The time that the groups take if the workers share them evenly.
pub fn tile_cycles<'a>(groups: impl Iterator<Item = &'a Executed>) -> f64 {
    let time = |group: &Executed| {
        group.work_in(Mode::Supervisor).cycles as f64
            + group.work_in(Mode::Worker).cycles as f64 / WORKERS as f64
    };
    groups.map(time).sum()
}

pub fn transfer(group: &Executed) -> Option<Transfer> {
    group.instructions[0].operation().attributes().transfer
}

/// Where a direct branch or a call goes.
pub fn target(instruction: Instruction) -> Option<u32> {
    let position =
        instruction.form.operands.iter().position(|it| it.kind == OperandKind::Target)?;
    Some(4 * instruction.operand(position) as u32)
}

/// The first and last group of the loop that the group at `address` starts or closes, if it does.
fn extent(counts: &Counts, address: u32) -> Option<(u32, u32)> {
    let group = &counts[&address];
    match transfer(group)? {
        Transfer::Repeat => {
            let first = address + group.bytes();
            Some((first, first + 8 * group.instructions[0].operand(1) as u32))
        }
        Transfer::Branch | Transfer::Jump if group.taken > 0 => {
            let first = target(group.instructions[0]).filter(|&first| first <= address)?;
            leads_to(counts, first, address).then_some((first, address))
        }
        _ => None,
    }
}

/// Whether the run went from `first` to `last`. It did not if `last` only jumps back from aside,
/// unless by way of an outer loop, which starts before `first`.
fn leads_to(counts: &Counts, first: u32, last: u32) -> bool {
    let (mut pending, mut seen) = (vec![first], BTreeSet::new());
    while let Some(address) = pending.pop() {
        if address == last {
            return true;
        }
        let Some(group) = counts.get(&address).filter(|_| address >= first && seen.insert(address))
        else {
            continue;
        };
        let (main, next) = (group.instructions[0], address + group.bytes());
        let jumped = target(main).filter(|_| group.taken > 0);
        match transfer(group) {
            None | Some(Transfer::Call) => pending.push(next),
            Some(Transfer::Repeat) => {
                pending.extend([next, next + 8 * (main.operand(1) as u32 + 1)])
            }
            Some(Transfer::Exit) => {}
            Some(Transfer::Jump | Transfer::Branch) => {
                let fell = group.taken < group.work().issue_groups;
                pending.extend(jumped.into_iter().chain(fell.then_some(next)));
            }
        }
    }
    false
}

fn bound(body: &[&Executed], passes: u64) -> Option<Bound> {
    if body[0].work_in(Mode::Worker).issue_groups == 0 {
        return None;
    }
    let load = |pipeline| {
        let cycles = body.iter().flat_map(|group| {
            let Work { cycles, issue_groups, .. } = group.work();
            let own = group.useful().filter(move |it| it.form.pipeline() == pipeline);
            // Some operations finish early on some values.
            own.map(move |it| cycles.min(issue_groups * u64::from(rounds(it)) * ROUND))
        });
        cycles.sum::<u64>() as f64 / passes as f64
    };
    let mut bounds = vec![
        Bound { cycles: 0.0, by: "nothing" },
        Bound { cycles: load(Pipeline::Aux), by: "aux" },
        Bound { cycles: load(Pipeline::Main), by: "main" },
    ];
    let is_straight = body.iter().all(|group| group.work().issue_groups == passes);
    if is_straight && body.len() <= LONGEST_SEARCHED {
        let groups: Vec<Vec<_>> = body.iter().map(|group| group.useful().collect()).collect();
        let taken = body.iter().map(|group| group.work().cycles).sum::<u64>() as f64;
        let cycles = (chain_rounds(&groups) * ROUND as f64).min(taken / passes as f64);
        bounds.push(Bound { cycles, by: "dependency" });
    }
    bounds.into_iter().reduce(|most, it| if it.cycles > most.cycles { it } else { most })
}
