//! The speed of simulation itself, against native code and against the exact engine.

use ipusim_testkit::{
    axpy::Axpy,
    cast::{Cast, Format},
    f16, fixtures,
    float::random_halves,
    matmul::{Inputs, Matmul},
};

use crate::{
    bench::{Bench, KEYS, Target, codelet},
    measure::{Job, rates},
};

const C600_HERTZ: f64 = 1.5e9;

fn show_rates(bench: &Bench, name: &str, job: &Job, rate: f64) {
    bench.figure(name, rate * job.report("instructions", &[]) / 1e6, "M instructions/s");
    bench.figure(
        "  of a real tile's speed",
        100.0 * rate * job.report("cycles", &[]) / C600_HERTZ,
        "%",
    );
}

pub fn softmax(bench: &mut Bench) {
    let (native, emulated) = (bench.native("native_softmax.c"), bench.emulated("native_softmax.c"));
    for (rows, target) in [(96, 0.6), (94, 0.4)] {
        let job = bench.softmax(rows, 1);
        let elements = (rows * KEYS) as f64;
        let [ours, native, emulated] =
            rates([&|| job.rate(&[]) * elements, &|| native.rate(&[rows, KEYS, 100]), &|| {
                emulated.as_ref().map_or(0.0, |qemu| qemu.rate(&[rows, KEYS, 4]))
            }]);
        show_rates(bench, &format!("{rows} x {KEYS}"), &job, ours / elements);
        bench.figure("  elements", ours / 1e6, "M/s");
        bench.ratio("  against native C", ours / native, Target::AtLeast(target));
        let name = "  against that C under QEMU";
        if emulated > 0.0 {
            bench.ratio(name, ours / emulated, Target::AtLeast(10.0));
        } else {
            bench.unavailable(name, "aarch64-linux-gnu-gcc and QEMU");
        }
    }
}

fn cast(bench: &mut Bench, values: Vec<f16>) -> Job {
    let source = codelet("CastHalfToGF8.S", "cast/half_to_gf8.S");
    bench.job(Cast { format: Format::MaxNorm, values, scale: f16::ONE }.case(), &source)
}

pub fn engines(bench: &mut Bench) {
    // An odd multiplier visits every pattern once, with the NaNs scattered.
    let patterns = (0..=u16::MAX).map(|index| f16::from_bits(index.wrapping_mul(40_503)));
    let axpy = Axpy { len: 65_536, seed: 1 }.case();
    for (name, job) in [
        ("cast of 65,536 random numbers", cast(bench, random_halves(65_536, 16.0, 1))),
        ("cast of all 65,536 bit patterns, shuffled", cast(bench, patterns.collect())),
        ("a x + y on 65,536 halves, in a rpt", bench.job(axpy, &fixtures().join("axpy/axpy.S"))),
    ] {
        let [fast, exact] = rates([&|| job.rate(&[]), &|| job.rate(&["--exact"])]);
        show_rates(bench, name, &job, fast);
        bench.ratio("  against --exact", fast / exact, Target::AtLeast(2.0));
    }
}

fn product(bench: &mut Bench, [rows, depth, columns]: [usize; 3]) -> Job {
    let case = Matmul { inputs: Inputs::F16, rows, depth, columns, seed: 1 }.case();
    bench.job(case, &fixtures().join("matmul/matmul.S"))
}

pub fn matmul(bench: &mut Bench) {
    let sizes @ [rows, depth, columns] = [384, 128, 128];
    let (job, native) = (product(bench, sizes), bench.native("native_matmul.c"));
    let work = (rows * depth * columns) as f64;
    let [ours, native] =
        rates([&|| job.rate(&[]) * work, &|| native.rate(&[rows, depth, columns, 6])]);
    show_rates(bench, &format!("f16 AMP, {rows} x {depth} x {columns}"), &job, ours / work);
    bench.figure("  multiply-adds", ours / 1e6, "M/s");
    bench.ratio("  against a triple loop in C", ours / native, Target::AtLeast(0.5));
}

pub fn sanitizers(bench: &mut Bench) {
    for (name, job) in [
        ("softmax", bench.softmax(96, 1)),
        ("cast", cast(bench, random_halves(65_536, 16.0, 1))),
        ("matrix product", product(bench, [96, 64, 64])),
    ] {
        let [exact, checked] = rates([&|| job.rate(&["--exact"]), &|| job.rate(&["--check"])]);
        let instructions = job.report("instructions", &[]);
        bench.figure(&format!("{name}, --exact"), exact * instructions / 1e6, "M instructions/s");
        bench.ratio("  cost of --check", exact / checked, Target::AtMost(5.0));
    }
}
