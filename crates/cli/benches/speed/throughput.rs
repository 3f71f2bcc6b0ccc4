//! The speed of simulation itself, against native code and against the exact engine.

use ipusim_testkit::{
    f16, fixtures,
    float::{Quarter, random_halves},
    matmul::Inputs,
    stochastic::StochasticCast,
};

use crate::{
    bench::{Bench, KEYS, Target},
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
    for (rows, target) in [(96, 1.2), (94, 0.8)] {
        let job = bench.softmax(rows, 1);
        let elements = (rows * KEYS) as f64;
        let [ours, native, emulated] =
            rates([&|| job.rate(&[]) * elements, &|| native.rate(&[rows, KEYS, 100]), &|| {
                emulated.as_ref().map_or(0.0, |qemu| qemu.rate(&[rows, KEYS, 4]))
            }]);
        show_rates(bench, &format!("{rows} x {KEYS}"), &job, ours / elements);
        bench.figure("  elements", ours / 1e6, "M/s");
        bench.ratio("  against native C", ours / native, Target::AtLeast(target));
        bench.against_earlier(|program| job.rate_of(program, &[]));
        let name = "  against that C under QEMU";
        if emulated > 0.0 {
            bench.ratio(name, ours / emulated, Target::AtLeast(10.0));
        } else {
            bench.unavailable(name, "aarch64-linux-gnu-gcc and QEMU");
        }
    }
    softmax_with(bench, "--exact", 0.07);
}

/// The softmax of 96 rows with one flag, against native C.
pub fn softmax_with(bench: &mut Bench, flag: &str, target: f64) {
    let (job, native) = (bench.softmax(96, 1), bench.native("native_softmax.c"));
    let elements = (96 * KEYS) as f64;
    let [ours, native] = rates([&|| job.rate(&[flag]), &|| native.rate(&[96, KEYS, 100])]);
    show_rates(bench, &format!("softmax of 96 x {KEYS}, {flag}"), &job, ours);
    bench.ratio("  against native C", ours * elements / native, Target::AtLeast(target));
    bench.against_earlier(|program| job.rate_of(program, &[flag]));
}

pub fn engines(bench: &mut Bench) {
    // An odd multiplier visits every pattern once, with the NaNs scattered.
    let patterns = (0..=u16::MAX).map(|index| f16::from_bits(index.wrapping_mul(40_503)));
    let values = random_halves(65_536, 16.0, 1).iter().map(|it| it.to_f32() / 3.0).collect();
    let stochastic = StochasticCast { values, seed: 1 }.case();
    for (name, job) in [
        ("cast of 65,536 random numbers", bench.cast(random_halves(65_536, 16.0, 1))),
        ("cast of all 65,536 bit patterns, shuffled", bench.cast(patterns.collect())),
        ("a x + y on 65,536 halves, in a rpt", bench.axpy()),
        (
            "stochastic cast of 65,536 singles",
            bench.job(stochastic, &fixtures().join("stochastic/stochastic_cast.S")),
        ),
    ] {
        let [fast, exact] = rates([&|| job.rate(&[]), &|| job.rate(&["--exact"])]);
        show_rates(bench, name, &job, fast);
        bench.ratio("  against --exact", fast / exact, Target::AtLeast(2.0));
        bench.against_earlier(|program| job.rate_of(program, &[]));
    }
}

pub fn matmul(bench: &mut Bench) {
    let sizes @ [rows, depth, columns] = [384, 128, 128];
    let (native, work) = (bench.native("native_matmul.c"), (rows * depth * columns) as f64);
    let quarters = Inputs::F8 { a: Quarter::F143, b: Quarter::F143, scale: 0 };
    for (name, inputs, target) in [("f16", Inputs::F16, 3.25), ("f8", quarters, 3.25)] {
        let job = bench.product(inputs, sizes);
        let [ours, native] =
            rates([&|| job.rate(&[]) * work, &|| native.rate(&[rows, depth, columns, 6])]);
        show_rates(bench, &format!("{name} AMP, {rows} x {depth} x {columns}"), &job, ours / work);
        bench.figure("  multiply-adds", ours / 1e6, "M/s");
        bench.ratio("  against a triple loop in C", ours / native, Target::AtLeast(target));
        bench.against_earlier(|program| job.rate_of(program, &[]));
    }
}
