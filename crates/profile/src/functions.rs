//! The cycles of each function, without those of the functions that it calls.

use std::{
    cmp::Reverse,
    collections::{BTreeMap, BTreeSet},
};

use ipusim_isa::{Mode, Transfer};
use ipusim_program::{Program, SymbolKind};
use serde::Serialize;

use crate::{
    Counts, Executed, Usage, Work,
    loops::{target, tile_cycles, transfer},
    place::label,
    record::Stint,
};

#[derive(Clone, Debug, Serialize)]
pub struct Function {
    pub name: String,
    pub address: u32,
    #[serde(flatten)]
    pub work: Work,
    /// Its rates are those of six workers that all run it.
    pub usage: Usage,
}

/// A function starts where its symbol says, and wherever a call or a launch went. The hottest first.
pub fn find(
    program: &Program,
    counts: &Counts,
    stints: &[Stint],
    entries: &[u32],
) -> Vec<Function> {
    let declared = program.symbols().iter().filter(|symbol| symbol.kind == SymbolKind::Function);
    let calls = counts.values().filter(|group| transfer(group) == Some(Transfer::Call));
    let launched = stints.iter().filter(|stint| stint.context.mode() == Mode::Worker);
    let starts: BTreeSet<u32> = declared
        .map(|symbol| symbol.address)
        .chain(calls.filter_map(|group| target(group.instructions[0])))
        .chain(launched.map(|stint| stint.entry))
        .chain(entries.iter().copied())
        .chain(program.segments().iter().map(|segment| segment.address()))
        .collect();
    let mut bodies: BTreeMap<u32, Vec<&Executed>> = BTreeMap::new();
    for (&address, group) in counts {
        let start = starts.range(..=address).next_back().unwrap_or(&address);
        bodies.entry(*start).or_default().push(group);
    }
    let describe = |(address, body): (u32, Vec<&Executed>)| Function {
        name: label(program, address),
        address,
        work: body.iter().map(|group| group.work()).sum(),
        usage: Usage::of(body.iter().copied(), tile_cycles(body.iter().copied()), program.arch()),
    };
    let mut functions: Vec<Function> = bodies.into_iter().map(describe).collect();
    functions.sort_by_key(|it| Reverse(it.work.cycles));
    functions
}
