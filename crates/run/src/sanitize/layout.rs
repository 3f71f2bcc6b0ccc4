//! Tells the checker who owns which bytes: the loader's regions, and the program's objects.

use std::ops::Range;

use ipusim_check::{Layout, Region, RegionRole};
use ipusim_program::{Program, SectionKind, Segment, Symbol};
use ipusim_tile::Context;

use crate::load::{Loaded, map::Owner};

pub(super) fn of(loaded: &Loaded) -> Layout {
    let (map, program) = (&loaded.map, loaded.linked());
    let placed = map.regions().filter_map(|(owner, range)| {
        let (role, initialised) = match owner {
            Owner::Buffer(name) => (RegionRole::Data, map.buffer(name)?.initialised),
            // An empty buffer can be overrun, but a case with no vertex state has none to name.
            Owner::Vertex | Owner::VertexTable if range.is_empty() => return None,
            Owner::Vertex | Owner::VertexTable => (RegionRole::Fixed, true),
            Owner::SupervisorStack => (RegionRole::Stack(Context::SUPERVISOR), false),
            Owner::WorkerStack(worker) => (RegionRole::Stack(Context::worker(worker)), false),
            Owner::WorkerScratch(worker) => (RegionRole::Scratch(Context::worker(worker)), false),
        };
        Some(Region { name: owner.to_string(), range, role, initialised })
    });
    let mut regions: Vec<Region> = placed.collect();
    for (index, segment) in program.segments().iter().enumerate() {
        match segment.kind() {
            _ if segment.bytes().is_empty() => {}
            SectionKind::Code => regions.push(section(segment, segment.range(), RegionRole::Fixed)),
            _ => regions.extend(objects(program, index)),
        }
    }
    Layout::new(regions, loaded.expectations().map(|(_, range)| range.clone()).collect())
}

fn section(segment: &Segment, range: Range<u32>, role: RegionRole) -> Region {
    Region { name: format!("the section `{}`", segment.name()), range, role, initialised: true }
}

/// A symbol owns the bytes that its `.size` says, or with no size those up to the next symbol.
fn objects(program: &Program, index: usize) -> Vec<Region> {
    let segment = &program.segments()[index];
    let Range { start, end } = segment.range();
    let all = program.symbols();
    let near = &all
        [all.partition_point(|it| it.address < start)..all.partition_point(|it| it.address < end)];
    let mut symbols: Vec<&Symbol> = near.iter().filter(|it| it.segment == index).collect();
    symbols.sort_by_key(|it| (it.address, std::cmp::Reverse((it.size, it.binding))));

    let mut regions = Vec::new();
    let first = symbols.first().map_or(end, |it| it.address);
    // Where no sizes are given at all, nothing says that unnamed bytes are padding.
    if first > start && symbols.iter().all(|it| it.size == 0) {
        regions.push(section(segment, start..first, RegionRole::Data));
    }
    let mut taken = start;
    for (number, symbol) in symbols.iter().enumerate() {
        let limit = match symbol.size {
            0 => symbols[number..].iter().map(|it| it.address).find(|&it| it > symbol.address),
            size => Some(symbol.address.saturating_add(size)),
        };
        let range = symbol.address.max(taken)..limit.unwrap_or(end).min(end);
        let is_inner_label = symbol.size == 0 && symbol.address < taken;
        if !range.is_empty() && !is_inner_label {
            taken = range.end;
            let name = format!("`{}`", symbol.title());
            regions.push(Region { name, range, role: RegionRole::Data, initialised: true });
        }
    }
    regions
}
