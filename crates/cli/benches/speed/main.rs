//! `cargo bench --bench speed`: the simulator's speed, as ratios to baselines that run beside it.
//!
//! Arguments select benchmarks by name. The exit status is 1 if a ratio misses its target or
//! could not be measured.

mod bench;
mod measure;
mod scaling;
mod throughput;

fn main() -> std::process::ExitCode {
    bench::Bench::run(&[
        ("softmax", throughput::softmax),
        ("engines", throughput::engines),
        ("matmul", throughput::matmul),
        ("sanitizers", throughput::sanitizers),
        ("latency", scaling::latency),
        ("scaling", scaling::ten_times_the_work),
        ("chip", scaling::chip),
    ])
}
