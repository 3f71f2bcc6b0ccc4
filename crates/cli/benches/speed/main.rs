//! `cargo bench`: the simulator's speed, as ratios to baselines that run beside it.
//!
//! Arguments select benchmarks by name. The exit status is 1 if a ratio misses its target.

mod measure;

use std::process::ExitCode;

use ipusim_testkit::softmax::Softmax;

use crate::measure::{Bench, Target};

const KEYS: usize = 729;
const COLUMNS: usize = 768;

fn softmax(bench: &mut Bench) {
    let source = bench.codelet("attention_softmax.S", "softmax/softmax.S");
    let native = bench.compile("native_softmax.c");
    let rows = 96;
    let job = bench.job(Softmax::random(rows, KEYS, COLUMNS, 1).case().with_source(&source));
    let elements = (rows * KEYS) as f64;
    let [ours, theirs] = measure::best([&|| elements / job.run(&[]).seconds, &|| {
        measure::rate(&native, &[rows, KEYS, 200])
    }]);
    bench.figure("softmax 96 x 729", ours / 1e6, "M elements/s");
    bench.ratio("softmax 96 x 729 / native C", ours / theirs, Target::AtLeast(0.15));
}

fn latency(bench: &mut Bench) {
    let source = bench.codelet("attention_softmax.S", "softmax/softmax.S");
    let job = bench.job(Softmax::random(8, KEYS, COLUMNS, 1).case().with_source(&source));
    let [rate] = measure::best([&|| job.wall_seconds(&[]).recip()]);
    bench.figure("whole command, softmax 8 x 729", 1e3 / rate, "ms");
}

fn main() -> ExitCode {
    Bench::run(&[("softmax", softmax), ("latency", latency)])
}
