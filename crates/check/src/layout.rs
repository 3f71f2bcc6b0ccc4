//! Who owns which bytes, as the checker is told at the start.

use std::ops::Range;

use ipusim_tile::Context;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum RegionRole {
    /// A buffer of the case or an object of the program.
    Data,
    /// Code and vertex state: it may be written, but is nobody's output.
    Fixed,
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
}

impl Region {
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
    outputs: Vec<Range<u32>>,
}

impl Layout {
    /// Regions must not overlap. With no `outputs`, all data counts as output.
    pub fn new(mut regions: Vec<Region>, outputs: Vec<Range<u32>>) -> Self {
        regions.sort_by_key(|region| (region.range.start, region.range.end));
        Self { regions, outputs }
    }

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

    pub(crate) fn is_output(&self, address: u32) -> bool {
        if self.outputs.is_empty() {
            self.overlapping(address..address + 1).any(|region| region.role == RegionRole::Data)
        } else {
            self.outputs.iter().any(|range| range.contains(&address))
        }
    }
}
