//! Who owns which bytes, as the checker is told at the start.

use std::{
    collections::{BTreeMap, BTreeSet},
    ops::Range,
};

use ipusim_isa::memory;
use ipusim_tile::Context;

use crate::anchor::Anchor;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum RegionRole {
    /// A buffer of the case or an object of the program.
    Data,
    /// It may be written, but is nobody's output.
    Code,
    /// Vertex state: as code, and a word of it that looks like a pointer is one.
    State,
    Stack(Context),
    Scratch(Context),
}

#[derive(Clone, Debug)]
pub struct Region {
    /// As a message names it.
    pub name: String,
    pub range: Range<u32>,
    pub role: RegionRole,
    pub initialised: bool,
    pub readonly: bool,
    /// What a pointer to it may reach: the region, or the whole of which it is a labelled part.
    pub object: Range<u32>,
    pub buffer: Option<Promise>,
}

/// What the case says of one of its buffers.
#[derive(Clone, Copy, Debug)]
pub struct Promise {
    /// Its place in the case.
    pub index: usize,
    pub align: u32,
    pub interleaved: bool,
    /// The bytes after it that are in memory wherever it may lie.
    pub room: u32,
}

/// What the source declares of the stack that some code uses.
#[derive(Clone, Debug)]
pub struct StackBudget {
    /// It holds from a call or a launch to any of these addresses.
    pub entries: Range<u32>,
    pub bytes: u32,
    /// The only code that it covers, if it leaves out what that calls.
    pub own_code: Option<Range<u32>>,
}

impl Region {
    pub fn new(name: String, range: Range<u32>, role: RegionRole, initialised: bool) -> Self {
        let object = range.clone();
        Self { name, range, role, initialised, readonly: false, object, buffer: None }
    }

    /// How many bytes lie between the region and `address`, plus one; 0 inside it.
    pub fn distance(&self, address: u32) -> u32 {
        self.range
            .start
            .saturating_sub(address)
            .max(address.saturating_add(1).saturating_sub(self.range.end))
    }
}

/// Bytes that are in no region belong to nobody.
#[derive(Debug)]
pub struct Layout {
    regions: Vec<Region>,
    /// The bytes after a buffer that may be loaded.
    pub overread: u32,
    /// For each word of the program that names a data symbol, that symbol's address.
    pub pointers: BTreeMap<u32, u32>,
    /// For each pointer in the vertex state, the start of its object, unless it stands for two.
    pub state_pointers: BTreeMap<u32, Option<u32>>,
    /// The addresses just past functions, which no instruction should run on to.
    pub function_ends: BTreeSet<u32>,
    /// The branches whose target is a label at the end of their function, with that target.
    pub end_jumps: BTreeMap<u32, u32>,
    pub stack_budgets: Vec<StackBudget>,
}

impl Layout {
    /// Regions must not overlap.
    pub fn new(mut regions: Vec<Region>, overread: u32) -> Self {
        regions.sort_by_key(|region| (region.range.start, region.range.end));
        let (pointers, state_pointers, function_ends, end_jumps, stack_budgets) =
            Default::default();
        Self {
            regions,
            overread,
            pointers,
            state_pointers,
            function_ends,
            end_jumps,
            stack_budgets,
        }
    }

    #[inline]
    pub fn region(&self, index: usize) -> &Region {
        &self.regions[index]
    }

    /// The index of the region that holds `address`, or else of the nearest one.
    pub fn nearest(&self, address: u32) -> usize {
        let after = self.regions.partition_point(|region| region.range.start <= address);
        let neighbours = after.saturating_sub(1)..self.regions.len().min(after + 1);
        neighbours.min_by_key(|&index| self.regions[index].distance(address)).unwrap_or(0)
    }

    /// The region that an access of nobody's bytes has most likely strayed from. Pointers mostly
    /// run upwards, so it is the data below, unless the address is just short of something else.
    pub(crate) fn strayed_from(&self, address: u32) -> usize {
        const JUST_SHORT: u32 = 128;
        let nearest = self.nearest(address);
        let region = &self.regions[nearest];
        let is_far_above = region.range.start > address.saturating_add(JUST_SHORT);
        match nearest.checked_sub(1) {
            Some(below) if is_far_above && self.regions[below].role == RegionRole::Data => below,
            _ => nearest,
        }
    }

    pub(crate) fn overlapping(&self, range: Range<u32>) -> impl Iterator<Item = &Region> {
        let first = self.regions.partition_point(|region| region.range.end <= range.start);
        self.regions[first..].iter().take_while(move |region| region.range.start < range.end)
    }

    pub(crate) fn with_role(&self, role: RegionRole) -> Option<usize> {
        self.regions.iter().position(|region| region.role == role)
    }

    /// A context's stack, with its scratch if it has any.
    pub(crate) fn own_memory(&self, context: Context) -> Range<u32> {
        let range = |role| self.with_role(role).map(|index| self.regions[index].range.clone());
        let stack = range(RegionRole::Stack(context)).unwrap_or_default();
        stack.start..range(RegionRole::Scratch(context)).map_or(stack.end, |scratch| scratch.end)
    }

    pub(crate) fn stack_top(&self, context: Context) -> u32 {
        self.with_role(RegionRole::Stack(context)).map_or(0, |index| self.regions[index].range.end)
    }

    /// The budget of the function at `entry`, or else that of its section.
    pub(crate) fn stack_budget(&self, entry: u32) -> Option<usize> {
        let budgets = &self.stack_budgets;
        let covering = (0..budgets.len()).filter(|&it| budgets[it].entries.contains(&entry));
        covering.min_by_key(|&it| budgets[it].entries.len())
    }

    /// Whether the instruction at `pc` may lead past the end of its function.
    pub(crate) fn is_at_an_end(&self, pc: u32) -> bool {
        self.function_ends.contains(&(pc + 4)) || self.end_jumps.contains_key(&pc)
    }

    pub(crate) fn is_data(&self, address: u32) -> bool {
        self.overlapping(address..address + 1).any(|region| region.role == RegionRole::Data)
    }

    /// The anchor of a pointer to the buffer or symbol that starts at `address`.
    pub(crate) fn named_anchor(&self, address: u32) -> Anchor {
        let index = self.nearest(address);
        let region = &self.regions[index];
        let is_meant = region.role == RegionRole::Data && region.range.contains(&address);
        if is_meant { Anchor::object(index) } else { Anchor::NONE }
    }

    /// The anchor of the constant that the `setzi` at `pc` gives.
    #[inline]
    pub(crate) fn constant_anchor(&self, pc: u32, constant: u32) -> Anchor {
        let symbol = memory::contains(constant).then(|| self.pointers.get(&pc));
        symbol.flatten().map_or(Anchor::NONE, |&it| self.named_anchor(it))
    }

    /// The anchor of a pointer that the case or the linker may have put at `address`.
    pub(crate) fn placed_anchor(&self, address: u32, pointer: u32) -> Option<Anchor> {
        let is_state = || self.region(self.nearest(address)).role == RegionRole::State;
        let named = self.pointers.get(&address).map(|&symbol| self.named_anchor(symbol));
        named.or_else(|| is_state().then(|| self.guessed_anchor(pointer)))
    }

    /// The anchor of a pointer in the vertex state, which the host may have changed.
    pub(crate) fn guessed_anchor(&self, address: u32) -> Anchor {
        if let Some(&Some(object)) = self.state_pointers.get(&address) {
            return self.named_anchor(object);
        }
        match self.named_anchor(address).region() {
            Some((index, _)) if index > 0 && self.regions[index - 1].range.end == address => {
                Anchor::edge(index)
            }
            Some((index, _)) => Anchor::object(index),
            None => Anchor::NONE,
        }
    }

    /// The region that an access is meant for.
    #[inline]
    pub(crate) fn target(&self, anchor: Anchor, address: u32) -> Target {
        match anchor.region() {
            Some((region, is_edge)) if !is_edge || address >= self.regions[region].range.start => {
                Target { region, is_known: true }
            }
            _ => Target { region: self.strayed_from(address), is_known: false },
        }
    }

    /// The anchor of a pointer that steps on from an access.
    #[inline]
    pub(crate) fn stepped_anchor(&self, anchor: Anchor, target: Target, address: u32) -> Anchor {
        let region = &self.regions[target.region];
        let is_inside = region.role == RegionRole::Data && region.range.contains(&address);
        if is_inside { Anchor::object(target.region) } else { anchor }
    }
}

#[derive(Clone, Copy)]
pub(crate) struct Target {
    pub region: usize,
    /// Whether the pointer says so. Otherwise it is the region at or near the address.
    pub is_known: bool,
}
