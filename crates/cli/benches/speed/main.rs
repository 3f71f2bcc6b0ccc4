//! `cargo bench --bench speed`: the simulator's speed, as ratios to baselines that run beside it.
//!
//! Arguments select benchmarks by name. The exit status is 1 if a ratio misses its target or
//! could not be measured. docs/performance.md describes the environment variables.

mod bench;
mod convoys;
mod exchange;
mod measure;
mod scaling;
mod throughput;
mod tools;

fn main() -> std::process::ExitCode {
    bench::Bench::run(&[
        ("softmax", throughput::softmax),
        ("engines", throughput::engines),
        ("matmul", throughput::matmul),
        ("convoys", convoys::share),
        ("setbacks", convoys::setbacks),
        ("sanitizers", tools::sanitizers),
        ("profile", tools::profile_and_coverage),
        ("small", tools::small_cases),
        ("latency", scaling::latency),
        ("scaling", scaling::ten_times_the_work),
        ("chip", scaling::chip),
        ("exchange", exchange::exchange),
    ])
}
