//! Tells the checker who owns which bytes: the loader's regions, and the program's objects.

use std::{
    collections::{BTreeMap, BTreeSet},
    ops::Range,
};

use ipusim_check::{Layout, Promise, Region, RegionRole, StackBudget};
use ipusim_isa::memory;
use ipusim_program::{Binding, Program, SectionKind, Segment, StackClaim, Symbol, SymbolKind};
use ipusim_tile::Context;

use crate::load::{Loaded, map::Owner};

pub(super) fn of(loaded: &Loaded) -> Layout {
    let (map, program) = (&loaded.map, loaded.linked());
    let overread = crate::overread(&loaded.case);
    let buffers = loaded.case.buffers.iter().zip(&map.buffers).enumerate();
    let buffers = buffers.map(|(index, (given, placed))| {
        let align = given.align.max(given.data.dtype().size() as u32);
        let size = placed.range.len() as u32;
        let highest = || (memory::END - size).saturating_sub(overread) / align * align;
        let room = memory::END - size - given.address.unwrap_or_else(highest);
        let buffer = Some(Promise { index, align, interleaved: given.interleaved, room });
        let name = Owner::Buffer(&given.name).to_string();
        let region = Region::new(name, placed.range.clone(), RegionRole::Data, placed.initialised);
        Region { readonly: given.readonly, buffer, ..region }
    });
    let others = map.regions().filter_map(|(owner, range)| {
        let role = match owner {
            Owner::Buffer(_) => return None,
            // An empty buffer can be overrun, but a case with no vertex state has none to name.
            Owner::Vertex | Owner::VertexTable if range.is_empty() => return None,
            Owner::Vertex | Owner::VertexTable => RegionRole::State,
            Owner::SupervisorStack => RegionRole::Stack(Context::SUPERVISOR),
            Owner::WorkerStack(worker) => RegionRole::Stack(Context::worker(worker)),
            Owner::WorkerScratch(worker) => RegionRole::Scratch(Context::worker(worker)),
        };
        Some(Region::new(owner.to_string(), range, role, role == RegionRole::State))
    });
    let mut regions: Vec<Region> = buffers.chain(others).collect();
    for (index, segment) in program.segments().iter().enumerate() {
        match segment.kind() {
            _ if segment.bytes().is_empty() => {}
            SectionKind::Code => regions.push(section(segment, segment.range(), RegionRole::Code)),
            kind => {
                let readonly = kind == SectionKind::ReadOnly;
                regions.extend(
                    objects(program, index).into_iter().map(|it| Region { readonly, ..it }),
                );
            }
        }
    }
    let mut layout = Layout::new(regions, overread);
    layout.pointers = pointers(program, &layout);
    for &(pointer, object) in &map.pointers {
        let meant = layout.state_pointers.entry(pointer).or_insert(Some(object));
        *meant = meant.filter(|&it| it == object);
    }
    layout.function_ends = function_ends(program);
    layout.end_jumps = end_jumps(program, &layout.function_ends);
    layout.stack_budgets =
        stack_claims(program).map(|(segment, it)| budget(program, segment, it)).collect();
    layout
}

/// Where two labels meet at the end of an object, one may mark that end.
fn pointers(program: &Program, layout: &Layout) -> BTreeMap<u32, u32> {
    let is_clear = |&(_, target): &(u32, u32)| {
        let is_data = layout.region(layout.nearest(target)).role == RegionRole::Data;
        let follows = || layout.region(layout.nearest(target - 1)).range.end == target;
        is_data && target > 0 && !(symbols_in(program, target..target + 1).len() > 1 && follows())
    };
    program.segments().iter().flat_map(Segment::pointers).filter(is_clear).collect()
}

fn symbols_in(program: &Program, range: Range<u32>) -> &[Symbol] {
    let all = program.symbols();
    let first_from = |address| all.partition_point(|it| it.address < address);
    &all[first_from(range.start)..first_from(range.end)]
}

/// The ends of sections and of sized functions, but for those inside another function. Past the
/// last code, the tile raises an exception of its own.
fn function_ends(program: &Program) -> BTreeSet<u32> {
    let is_code = |it: &&Segment| it.kind() == SectionKind::Code && !it.bytes().is_empty();
    let mut ends = BTreeSet::new();
    for segment in program.segments().iter().filter(is_code) {
        let mut covered = 0;
        for symbol in symbols_in(program, segment.range()).iter().filter(|it| it.size > 0) {
            // A `.size` that is measured from an earlier label may reach into the next section.
            let end = symbol.address.saturating_add(symbol.size).min(segment.range().end);
            if end > covered {
                if symbol.address < covered {
                    ends.remove(&covered);
                }
                ends.insert(end);
                covered = end;
            }
        }
        ends.insert(segment.range().end);
    }
    ends.pop_last();
    ends
}

/// Branches to a plain label at the end of their own function. Unless the section ends there, or
/// another function starts on a later line, the label is the start of the code that follows.
fn end_jumps(program: &Program, ends: &BTreeSet<u32>) -> BTreeMap<u32, u32> {
    let is_past_the_end = |segment: &Segment, &(field, target, line): &(u32, u32, u32)| {
        let starts_later = |it: &Symbol| {
            let start = it.site.as_ref().and_then(|site| site.spans().last());
            (it.size > 0 || it.kind == SymbolKind::Function || it.binding >= Binding::Weak)
                && start.is_some_and(|start| start.line() > line)
        };
        ends.range(field + 1..).next() == Some(&target)
            && (target == segment.range().end
                || symbols_in(program, target..target + 1).iter().any(starts_later))
    };
    let code = program.segments().iter().filter(|it| it.kind() == SectionKind::Code);
    let jumps = code.flat_map(|it| it.label_uses().filter(move |used| is_past_the_end(it, used)));
    jumps.map(|(field, target, _)| (field, target)).collect()
}

/// In the order of [`Layout::stack_budgets`].
pub(super) fn stack_claims(program: &Program) -> impl Iterator<Item = (&Segment, &StackClaim)> {
    program.segments().iter().flat_map(|it| it.stack_claims().iter().map(move |claim| (it, claim)))
}

fn budget(program: &Program, segment: &Segment, claim: &StackClaim) -> StackBudget {
    let (entries, code) = match claim.function.map(|offset| segment.address() + offset) {
        Some(start) => {
            let symbols = symbols_in(program, start..start + 1).iter();
            let end = symbols.map(|it| extent(program, it).end).max();
            (start..start + 1, start..end.unwrap_or(start))
        }
        None => (segment.range(), segment.range()),
    };
    StackBudget { entries, bytes: claim.bytes, own_code: claim.is_own.then_some(code) }
}

/// The code of a label: its `.size`, or else up to the next label that is no more private.
pub(super) fn extent(program: &Program, symbol: &Symbol) -> Range<u32> {
    if symbol.size > 0 {
        return symbol.address..symbol.address.saturating_add(symbol.size);
    }
    let rank = |it: &Symbol| {
        let is_function = it.binding >= Binding::Weak || it.kind == SymbolKind::Function;
        (is_function, !it.name.starts_with(".L"))
    };
    let end = program.segments()[symbol.segment].range().end.max(symbol.address + 1);
    let next =
        symbols_in(program, symbol.address + 1..end).iter().find(|it| rank(it) >= rank(symbol));
    symbol.address..next.map_or(end, |it| it.address)
}

fn section(segment: &Segment, range: Range<u32>, role: RegionRole) -> Region {
    Region::new(format!("the section `{}`", segment.name()), range, role, true)
}

/// A symbol owns the bytes that its `.size` says, or with no size those up to the next symbol.
fn objects(program: &Program, index: usize) -> Vec<Region> {
    let segment = &program.segments()[index];
    let Range { start, end } = segment.range();
    let near = symbols_in(program, start..end);
    let mut symbols: Vec<&Symbol> = near.iter().filter(|it| it.segment == index).collect();
    symbols.sort_by_key(|it| (it.address, std::cmp::Reverse((it.size, it.binding))));

    let mut regions = Vec::new();
    let first = symbols.first().map_or(end, |it| it.address);
    // Where no sizes are given at all, nothing says that unnamed bytes are padding.
    if first > start && symbols.iter().all(|it| it.size == 0) {
        regions.push(section(segment, start..first, RegionRole::Data));
    }
    // A bare label may name a field, so it continues the object before it unless that has a size.
    let (mut taken, mut is_open) = (start, true);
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
            let mut region = Region::new(name, range, RegionRole::Data, true);
            let is_bare = symbol.size == 0
                && symbol.kind == SymbolKind::Label
                && symbol.binding < Binding::Weak;
            if let Some(before) = regions.last().filter(|_| is_bare && is_open) {
                region.object.start = before.object.start;
            }
            is_open = symbol.size == 0;
            regions.push(region);
        }
    }
    for parts in regions.chunk_by_mut(|one, other| one.object.start == other.object.start) {
        let end = parts[parts.len() - 1].range.end;
        parts.iter_mut().for_each(|part| part.object.end = end);
    }
    regions
}
