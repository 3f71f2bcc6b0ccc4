//! The last operand of AMP and SLIC instructions.
//!
//! Graphcore publishes the fields but not their positions, so this layout is ours. The assembler
//! and the tile share it, which is enough for source that uses the SDK's names.

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct MatrixMode {
    /// How many engines of each set take part: 1 to 4.
    pub engines: usize,
    /// 0 to 3 for f16 and f8 AMP, 0 to 7 for f32 AMP, 0 or 1 for f32 SLIC.
    pub phase: usize,
    /// Which weight register of each unit SLIC uses: 0 to 3.
    pub weights: usize,
}

impl MatrixMode {
    pub const fn of_amp(bits: u32) -> Self {
        let bits = bits as usize;
        Self { engines: (bits >> 3 & 3) + 1, phase: bits & 7, weights: 0 }
    }

    pub const fn of_slic(bits: u32) -> Self {
        let bits = bits as usize;
        Self { engines: (bits >> 3 & 3) + 1, phase: bits & 1, weights: bits >> 1 & 3 }
    }

    pub const fn bits(self) -> u32 {
        ((self.engines - 1) << 3 | self.weights << 1 | self.phase) as u32
    }
}

/// The SDK's `TAMP_` and `TSLIC_` names, with their values in this layout.
pub fn constants() -> Vec<(String, u32)> {
    let mut constants = Vec::new();
    for engines in 1..=4 {
        let mut define = |name, phase, weights| {
            constants.push((name, MatrixMode { engines, phase, weights }.bits()));
        };
        for (input, phases) in [("F16V4", 4), ("F8V8", 4), ("F32", 8)] {
            for phase in 0..phases {
                define(format!("TAMP_{input}_E{engines}_P{phase}"), phase, 0);
            }
        }
        for weights in 0..4 {
            for input in ["F16V4", "F8V8"] {
                define(format!("TSLIC_{input}_1x{engines}_W{weights}"), 0, weights);
            }
            for phase in 0..2 {
                define(format!("TSLIC_F32_1x{engines}_W{weights}_P{phase}"), phase, weights);
            }
        }
    }
    constants
}
