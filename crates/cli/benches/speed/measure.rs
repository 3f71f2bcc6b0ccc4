//! Runs the `ipusim` command and native baselines, and prints what they measure.

use std::{
    path::{Path, PathBuf},
    process::{Command, ExitCode},
    time::Instant,
};

use ipusim_testkit::{Case, fixtures};
use tempfile::TempDir;

/// How often each contender runs. Its best result counts, as the one least disturbed.
const ROUNDS: usize = 7;
/// How long a timed run of the simulator should take.
const SECONDS: f64 = 0.1;

pub enum Target {
    AtLeast(f64),
}

pub struct Bench {
    folder: TempDir,
    jobs: usize,
    missed: bool,
}

type Benchmark = (&'static str, fn(&mut Bench));

impl Bench {
    pub fn run(benchmarks: &[Benchmark]) -> ExitCode {
        let names: Vec<_> = std::env::args().skip(1).filter(|it| !it.starts_with('-')).collect();
        let mut bench = Self { folder: TempDir::new().unwrap(), jobs: 0, missed: false };
        for (name, benchmark) in benchmarks {
            if names.is_empty() || names.iter().any(|wanted| name.contains(wanted)) {
                println!("{name}");
                benchmark(&mut bench);
            }
        }
        ExitCode::from(u8::from(bench.missed))
    }

    /// A third party's codelet if the reference material is at hand, and otherwise ours.
    pub fn codelet(&self, real: &str, ours: &str) -> PathBuf {
        let shared = std::env::var_os("IPUSIM_SHARED");
        let shared = shared.map_or_else(|| fixtures().join("../../shared"), PathBuf::from);
        shared.join("seeds").join(real).canonicalize().unwrap_or_else(|_| {
            println!("  {real} is not in ../shared/seeds, so this measures asm-fixtures/{ours}");
            fixtures().join(ours)
        })
    }

    /// Builds a baseline with the flags that the targets were set against.
    pub fn compile(&self, file: &str) -> PathBuf {
        let source = Path::new(env!("CARGO_MANIFEST_DIR")).join(file!()).with_file_name(file);
        let program = self.folder.path().join(file).with_extension("");
        let machine =
            if cfg!(target_arch = "x86_64") { "-march=x86-64-v3" } else { "-mcpu=native" };
        output(
            Command::new("gcc")
                .args(["-O2", machine])
                .arg(source)
                .args(["-lm", "-o"])
                .arg(&program),
        );
        program
    }

    pub fn job(&mut self, case: Case) -> Job {
        self.jobs += 1;
        Job(case.write(&self.folder.path().join(self.jobs.to_string())))
    }

    pub fn figure(&self, name: &str, value: f64, unit: &str) {
        println!("  {name:<52}{value:>9.2} {unit}");
    }

    pub fn ratio(&mut self, name: &str, value: f64, target: Target) {
        let (met, wanted) = match target {
            Target::AtLeast(least) => (value >= least, format!("at least {least}")),
        };
        self.missed |= !met;
        self.figure(name, value, &format!("x, {wanted}{}", if met { "" } else { ": MISSED" }));
    }
}

/// A case on disk. Every run also checks its results, or panics.
pub struct Job(PathBuf);

/// One simulation.
pub struct Run {
    pub seconds: f64,
}

impl Job {
    fn report(&self, flags: &[&str]) -> serde_json::Value {
        let mut command = Command::new(env!("CARGO_BIN_EXE_ipusim"));
        serde_json::from_str(&output(command.args(["run", "--json"]).arg(&self.0).args(flags)))
            .unwrap()
    }

    /// The mean of as many repeats as fit in [`SECONDS`].
    pub fn run(&self, flags: &[&str]) -> Run {
        let mean = |repeats: f64| {
            let report = self.report(&[flags, &["--repeat", &repeats.to_string()]].concat());
            Run { seconds: report["seconds"].as_f64().unwrap() / repeats }
        };
        mean((SECONDS / mean(5.0).seconds).ceil())
    }

    pub fn wall_seconds(&self, flags: &[&str]) -> f64 {
        let started = Instant::now();
        self.report(flags);
        started.elapsed().as_secs_f64()
    }
}

/// The rate that a baseline prints.
pub fn rate(program: &Path, arguments: &[usize]) -> f64 {
    output(Command::new(program).args(arguments.iter().map(usize::to_string)))
        .trim()
        .parse()
        .unwrap()
}

/// The highest rate of each contender. They take turns, so that a busy host slows them alike.
pub fn best<const N: usize>(contenders: [&dyn Fn() -> f64; N]) -> [f64; N] {
    (0..ROUNDS).fold([0.0; N], |best, _| std::array::from_fn(|at| contenders[at]().max(best[at])))
}

fn output(command: &mut Command) -> String {
    let output = command.output().unwrap_or_else(|error| panic!("{command:?}: {error}"));
    assert!(output.status.success(), "{command:?}: {output:?}");
    String::from_utf8(output.stdout).unwrap()
}
