//! Calls an exact kernel on the case's own buffers, and compares as `ipusim run` does.

use std::sync::LazyLock;

use ipusim_float::Format;
use ipusim_run::{Expectation, Tolerance, compare, ulp_distance};

use crate::{
    Measure, RowStatus, Workload,
    call::{Argument, Call, KernelEntry, little_endian},
    workload::{Task, half},
};

/// `exp(-x)`, correctly rounded, for the bits of each half `x` that has no sign.
static EXP_TABLE: LazyLock<Vec<u8>> = LazyLock::new(|| {
    let entry = |bits: u16| Format::F16.from_f64((-half(bits.min(0x7c00))).exp()) as u16;
    (0..0x8000).flat_map(|bits| entry(bits).to_le_bytes()).collect()
});

pub(crate) fn call(workload: &Workload) -> Call {
    let out = Argument::buffer(&workload.output[workload.start..]);
    match &workload.task {
        Task::Softmax(softmax) => Call {
            entry: KernelEntry::SoftmaxExact,
            arguments: vec![
                out,
                Argument::buffer(softmax.scores.bytes()),
                Argument::buffer(&EXP_TABLE[..]),
                Argument::count(softmax.rows),
                Argument::count(softmax.keys),
                Argument::count(softmax.columns),
                Argument::F32(softmax.scale),
            ],
            grid: [softmax.rows as u32, 1],
        },
        Task::Cast(cast) => Call {
            entry: KernelEntry::CastExact,
            arguments: vec![
                out,
                Argument::buffer(cast.values.bytes()),
                Argument::count(cast.values.len()),
                Argument::U32(cast.format as u32),
                Argument::U32(cast.shift),
                Argument::F32(cast.scale),
            ],
            grid: [(cast.values.len() as u32).div_ceil(Call::THREADS).max(1), 1],
        },
    }
}

pub(crate) fn judge(workload: &Workload, output: &[u8]) -> Measure {
    let buffer = [&workload.output[..workload.start], output].concat();
    let measures = workload.expect.iter().map(|it| measure(it, &buffer[it.offset as usize..]));
    measures.max_by_key(Measure::badness).expect("a problem expects something")
}

fn measure(expectation: &Expectation, actual: &[u8]) -> Measure {
    let Expectation { name, data, tolerance, .. } = expectation;
    let mismatch = compare(name, data, actual, *tolerance);
    let mut measure = Measure {
        status: if mismatch.is_some() { RowStatus::Mismatch } else { RowStatus::Passed },
        max_ulp: Some(0),
        detail: mismatch.map(|it| it.to_string()),
        ..Measure::default()
    };
    if compare(name, data, actual, Tolerance::default()).is_some() {
        let pairs =
            data.bits().zip(actual.chunks(data.dtype().size()).map(little_endian)).enumerate();
        let distances = pairs
            .filter(|(_, (expected, actual))| expected != actual)
            .map(|(at, (expected, actual))| (at, ulp_distance(data.dtype(), expected, actual)));
        if let Some((at, ulp)) = distances.max_by_key(|(_, ulp)| ulp.unwrap_or(u64::MAX)) {
            (measure.max_ulp, measure.at) =
                (ulp, Some(format!("{name}{:?}", index(at, data.shape()))));
        }
    }
    measure
}

fn index(position: usize, shape: &[usize]) -> Vec<usize> {
    let inner = |axis: usize| shape[axis + 1..].iter().product::<usize>();
    shape.iter().enumerate().map(|(axis, length)| position / inner(axis) % length).collect()
}
