//! Whole commands: how long a small one takes, and how time and memory grow with the work.

use std::{fmt::Write, fs};

use ipusim::Array;

use crate::{
    bench::{Bench, Target},
    measure::{Job, command_rate, peak_mebibytes, rate_on_one_core, rates},
};

const TILES: usize = 1472;

pub fn latency(bench: &mut Bench) {
    let job = bench.softmax(8, 1);
    let [rate] = rates([&|| command_rate(&job.arguments(&[]))]);
    bench.figure("assemble, run and check a softmax of 8 rows", 1e3 / rate, "ms");
}

/// A source of `functions` macro calls, with defines, labels, bundles and symbols of their own.
fn source(functions: usize) -> String {
    let mut text = String::from(
        ".macro SUM name, count\n.globl \\name\n\\name: setzi $m0, \\count\n\
         1: { ld64step $a0:1, $mzero, $m1+=, 1 ; f16v4add $a2:3, $a2:3, $a0:1 }\n\
         brnzdec $m0, 1b\nexitz $mzero\n.endm\n",
    );
    for number in 0..functions {
        writeln!(text, "#define COUNT_{number} ({number} + 1)\nSUM sum_{number}, COUNT_{number}")
            .unwrap();
    }
    text
}

pub fn ten_times_the_work(bench: &mut Bench) {
    let folder = bench.new_folder();
    let [small, large] = [1_000, 10_000].map(|functions| {
        let path = folder.join(format!("{functions}.S"));
        fs::write(&path, source(functions)).unwrap();
        ["asm".into(), path, "-o".into(), folder.join("out.o")]
    });
    let pair = rates([&|| command_rate(&small), &|| command_rate(&large)]);
    let memory = peak_mebibytes(&large) / peak_mebibytes(&small);
    bench.ratio(
        "assembling 10,000 functions against 1,000: time",
        pair[0] / pair[1],
        Target::AtMost(12.0),
    );
    bench.ratio("  memory", memory, Target::AtMost(12.0));

    let [small, large] = [18, 180].map(|rows| bench.softmax(rows, 1));
    let pair = rates([&|| small.rate(&[]), &|| large.rate(&[])]);
    let memory = peak_mebibytes(&large.arguments(&[])) / peak_mebibytes(&small.arguments(&[]));
    bench.ratio("simulating 180 rows against 18: time", pair[0] / pair[1], Target::AtMost(12.0));
    bench.ratio("  memory", memory, Target::AtMost(12.0));
}

/// One case in which every tile has its own scores and expectations.
fn chip_job(bench: &mut Bench) -> Job {
    let tiles: Vec<Job> = (0..TILES).map(|tile| bench.softmax(8, tile as u64)).collect();
    let folder = bench.new_folder();
    for file in ["scores.npy", "weights.npy", "maxima.npy", "sums.npy"] {
        let arrays: Vec<_> =
            tiles.iter().map(|job| Array::read(job.0.with_file_name(file)).unwrap()).collect();
        let shape = [&[TILES], arrays[0].shape()].concat();
        let bytes = arrays.iter().flat_map(Array::bytes).copied().collect();
        Array::from_bytes(arrays[0].dtype(), &shape, bytes)
            .unwrap()
            .write(folder.join(file))
            .unwrap();
    }
    let text =
        fs::read_to_string(&tiles[0].0).unwrap().replace(".npy\"", ".npy\", per_tile = true");
    fs::write(folder.join("case.toml"), text).unwrap();
    Job(folder.join("case.toml"))
}

pub fn chip(bench: &mut Bench) {
    let job = chip_job(bench);
    let [one, two] = ["1", "2"].map(|jobs| job.arguments(&["--tiles", "1472", "--jobs", jobs]));
    let pair = rates([&|| command_rate(&one), &|| command_rate(&two)]);
    let memory = peak_mebibytes(&two);
    bench.figure(
        "softmax of 8 rows on 1,472 tiles, whole command",
        1e3 / pair[1],
        "ms on two threads",
    );
    // One thread reads the arrays, however many simulate.
    bench.figure("  two threads against one", pair[1] / pair[0], "x");
    let simulated = |jobs| job.report("seconds", &["--tiles", "1472", "--jobs", jobs]).recip();
    let [one_thread, two_threads] = rates([&|| simulated("1"), &|| simulated("2")]);
    bench.ratio("  the same, for the simulation", two_threads / one_thread, Target::AtLeast(1.6));
    bench.against_earlier(|program| rate_on_one_core(program, &one));
    bench.figure("  peak memory", memory, "MiB");
    bench.ratio("  as a share of 1 GiB", memory / 1024.0, Target::AtMost(1.0));
}
