//! Connects the sanitizers to a loaded case. None is implemented yet.

use ipusim_tile::{Observer, Stop, Tile};

use crate::{Finding, load::Loaded};

/// Watches one run of one tile.
pub struct Sanitizer;

impl Sanitizer {
    /// Starts watching `tile`, which is at entry.
    pub fn new(_loaded: &Loaded, _tile: &Tile) -> Self {
        Self
    }

    /// What was found, once the tile has stopped.
    pub fn finish(self, _loaded: &Loaded, _tile: &Tile, _stop: &Stop) -> Vec<Finding> {
        Vec::new()
    }
}

impl Observer for Sanitizer {}
