//! The weight registers, decoded when a matrix instruction first uses them and forgotten when any
//! of them changes.

use ipusim_float::{Format, Panel};
use ipusim_isa::amp::SetPlan;

use crate::{Tile, WEIGHTS};

/// One for each set and each register of a unit.
const PANELS: usize = 8;

pub(crate) struct Panels {
    /// The format that each was decoded in, and for how many units.
    decoded: [Option<(Format, u8)>; PANELS],
    panels: [Panel; PANELS],
}

impl Default for Panels {
    fn default() -> Self {
        Self { decoded: [None; _], panels: [Panel::ZEROS; _] }
    }
}

#[inline(always)]
fn slot(plan: SetPlan) -> usize {
    (4 * plan.set + plan.first_weight(0) / 2 % 4) % PANELS
}

impl Panels {
    pub fn forget(&mut self) {
        self.decoded = [None; _];
    }

    /// As [`Tile::decode_weights`] has left it.
    #[inline(always)]
    pub fn get(&self, plan: SetPlan) -> &Panel {
        &self.panels[slot(plan)]
    }
}

impl Tile {
    pub(crate) fn weights_mut(&mut self) -> &mut [[u32; 2]; WEIGHTS] {
        self.panels.forget();
        &mut self.processor.weights
    }

    #[inline(always)]
    pub(crate) fn decode_weights(&mut self, format: Format, plan: SetPlan) {
        let (slot, units) = (slot(plan), plan.units() as u8);
        if self.panels.decoded[slot] != Some((format, units)) {
            self.decode_panel(format, slot, units, plan.first_weight(0) / 2);
        }
    }

    #[cold]
    #[inline(never)]
    fn decode_panel(&mut self, format: Format, slot: usize, units: u8, first: usize) {
        let registers = std::array::from_fn(|unit| {
            if unit < units.into() { self.processor.weights[first + 4 * unit] } else { [0; 2] }
        });
        self.panels.panels[slot].load(format, registers);
        self.panels.decoded[slot] = Some((format, units));
    }
}
