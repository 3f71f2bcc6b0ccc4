//! What the executed instructions did, against what the tile could have done in the time.

use std::collections::BTreeMap;

use ipusim_isa::{
    Arch, Family, Instruction, LaneType, Mode, Operation, Pipeline,
    amp::{MatrixMode, Scheme},
};
use serde::Serialize;

use crate::{Executed, percent};

/// The engines of a set of matrix units, each of which has two units.
const ENGINES: usize = 4;

#[derive(Clone, Debug, Default, Serialize)]
pub struct Usage {
    /// The percentage of the workers' issue groups in which the main pipeline had work.
    pub main_slots: f64,
    pub aux_slots: f64,
    pub macs: u64,
    /// Lanes of arithmetic. A MAC is two.
    pub flops: u64,
    /// Loaded and stored.
    pub bytes: u64,
    pub macs_per_cycle: f64,
    pub flops_per_cycle: f64,
    pub bytes_per_cycle: f64,
    /// The unit and the format that did most of the FLOPs, such as `matrix f16`.
    pub unit: Option<String>,
    /// The most that an instruction of that unit does. The tile issues one a cycle.
    pub peak_macs_per_cycle: u64,
    pub peak_flops_per_cycle: u64,
    pub peak_bytes_per_cycle: u64,
}

impl Usage {
    pub(crate) fn of<'a>(
        groups: impl IntoIterator<Item = &'a Executed>,
        cycles: f64,
        arch: Arch,
    ) -> Self {
        let (mut usage, mut units) = (Self::default(), BTreeMap::new());
        let (mut slots, mut main, mut aux) = (0, 0, 0);
        for group in groups {
            let times = group.work().issue_groups;
            let by_workers = group.work_in(Mode::Worker).issue_groups;
            slots += by_workers;
            for instruction in group.useful() {
                let operation = instruction.operation();
                match instruction.form.pipeline() {
                    Pipeline::Main => main += by_workers,
                    Pipeline::Aux => aux += by_workers,
                }
                let engines = engines(instruction);
                let flops = times * flops(operation, engines);
                usage.macs += times * macs(operation, engines);
                usage.flops += flops;
                usage.bytes += times * operation.attributes().moves as u64;
                if let Some(unit) = unit(operation).filter(|_| flops > 0) {
                    *units.entry(unit).or_insert(0) += flops;
                }
            }
        }
        let busiest = units.into_iter().max_by_key(|&(_, flops)| flops).map(|(unit, _)| unit);
        let all = || Operation::ALL.iter().copied().filter(|&it| exists_on(it, arch));
        let peak = |measure: fn(Operation, usize) -> u64| {
            let peers = all().filter(|&it| busiest.is_some() && unit(it) == busiest);
            peers.map(|it| measure(it, ENGINES)).max().unwrap_or(0)
        };
        let rate = |total: u64| total as f64 / cycles.max(1.0);
        Self {
            main_slots: percent(main, slots),
            aux_slots: percent(aux, slots),
            macs_per_cycle: rate(usage.macs),
            flops_per_cycle: rate(usage.flops),
            bytes_per_cycle: rate(usage.bytes),
            unit: busiest.map(|(unit, format)| format!("{unit} {format}")),
            peak_macs_per_cycle: peak(macs),
            peak_flops_per_cycle: peak(flops),
            peak_bytes_per_cycle: all().map(|it| it.attributes().moves as u64).max().unwrap_or(0),
            ..usage
        }
    }

    /// The FLOPs as a percentage of the unit's peak.
    pub fn of_peak(&self) -> f64 {
        100.0 * self.flops_per_cycle / self.peak_flops_per_cycle.max(1) as f64
    }
}

pub fn exists_on(operation: Operation, arch: Arch) -> bool {
    operation.forms().iter().any(|form| form.since <= arch)
}

fn unit(operation: Operation) -> Option<(&'static str, &'static str)> {
    let attributes = operation.attributes();
    let format = match attributes.takes?.of {
        LaneType::F32 => "f32",
        LaneType::F16 => "f16",
        LaneType::F8 => "f8",
        _ => return None,
    };
    Some((if attributes.matrix.is_some() { "matrix" } else { "vector" }, format))
}

fn engines(instruction: Instruction) -> usize {
    let mode = || instruction.operand(instruction.form.operands.len() - 1) as u32;
    instruction.operation().attributes().matrix.map_or(0, |matrix| match matrix.scheme {
        Scheme::Amp => MatrixMode::of_amp(mode()).engines,
        Scheme::Slic => MatrixMode::of_slic(mode()).engines,
    })
}

fn macs(operation: Operation, engines: usize) -> u64 {
    let attributes = operation.attributes();
    let matrix = attributes.matrix.zip(attributes.takes);
    matrix.map_or(attributes.products, |(it, lanes)| it.sets * 2 * engines * lanes.count) as u64
}

/// Comparisons, conversions and moves to and from the accumulators count for nothing.
fn flops(operation: Operation, engines: usize) -> u64 {
    let attributes = operation.attributes();
    let lanes = attributes.takes.map_or(0, |lanes| lanes.count as u64);
    match (macs(operation, engines), operation.family()) {
        (0, Family::Arithmetic | Family::Function) => lanes,
        (0, Family::Accumulate) if attributes.gives.is_none() => lanes,
        (macs, _) => 2 * macs,
    }
}
