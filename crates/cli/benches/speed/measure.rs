//! Runs the `ipusim` command and native baselines, and takes their time and memory.

use std::{
    ffi::OsStr,
    path::{Path, PathBuf},
    process::{Command, Output},
    time::Instant,
};

pub const IPUSIM: &str = env!("CARGO_BIN_EXE_ipusim");
const ROUNDS: usize = 21;
/// How long a timed run of the simulator should take.
const SECONDS: f64 = 0.05;

fn median(mut values: [f64; ROUNDS]) -> f64 {
    values.sort_by(f64::total_cmp);
    values[ROUNDS / 2]
}

/// The median rate of the first contender, and the others' rates at their median ratio to it.
/// A shared host changes speed from second to second, so only runs that are side by side compare.
pub fn rates<const N: usize>(contenders: [&dyn Fn() -> f64; N]) -> [f64; N] {
    let rounds = [(); ROUNDS].map(|()| contenders.map(|rate| rate()));
    let first = median(rounds.map(|rates| rates[0]));
    std::array::from_fn(|at| first * median(rounds.map(|rates| rates[at] / rates[0])))
}

/// A case on disk. Every run also checks its results, or panics.
pub struct Job(pub PathBuf);

impl Job {
    pub fn arguments<'a>(&'a self, flags: &[&'a str]) -> Vec<&'a str> {
        [&["run", "--json", self.0.to_str().unwrap()], flags].concat()
    }

    /// A number from the report.
    pub fn report(&self, key: &str, flags: &[&str]) -> f64 {
        self.report_of(IPUSIM.as_ref(), key, flags)
    }

    fn report_of(&self, program: &Path, key: &str, flags: &[&str]) -> f64 {
        let output = succeed(Command::new(program).args(self.arguments(flags)));
        serde_json::from_slice::<serde_json::Value>(&output.stdout).unwrap()[key].as_f64().unwrap()
    }

    /// Simulations a second, over as many repeats as fit in [`SECONDS`].
    pub fn rate(&self, flags: &[&str]) -> f64 {
        self.rate_of(IPUSIM.as_ref(), flags)
    }

    pub fn rate_of(&self, program: &Path, flags: &[&str]) -> f64 {
        let rate = |repeats: f64| {
            let count = repeats.to_string();
            repeats / self.report_of(program, "seconds", &[flags, &["--repeat", &count]].concat())
        };
        rate((SECONDS * rate(3.0)).ceil())
    }
}

/// As [`command_rate`], for any build, and on one core however many it would use.
pub fn rate_on_one_core(program: &Path, arguments: &[&str]) -> f64 {
    let started = Instant::now();
    succeed(Command::new("taskset").args(["-c", "0"]).arg(program).args(arguments));
    started.elapsed().as_secs_f64().recip()
}

/// Whole commands a second, from start to exit.
pub fn command_rate(arguments: &[impl AsRef<OsStr>]) -> f64 {
    let started = Instant::now();
    succeed(Command::new(IPUSIM).args(arguments));
    started.elapsed().as_secs_f64().recip()
}

/// Asks GNU time, since a child of this process would inherit its own peak.
pub fn peak_mebibytes(arguments: &[impl AsRef<OsStr>]) -> f64 {
    let output = succeed(Command::new("time").args(["-f", "%M", IPUSIM]).args(arguments));
    String::from_utf8(output.stderr).unwrap().trim().parse::<f64>().unwrap() / 1024.0
}

/// The command line of a baseline, which prints its own rate.
pub struct Native(pub Vec<PathBuf>);

impl Native {
    pub fn rate(&self, sizes: &[usize]) -> f64 {
        let mut command = Command::new(&self.0[0]);
        let output = succeed(command.args(&self.0[1..]).args(sizes.iter().map(usize::to_string)));
        String::from_utf8(output.stdout).unwrap().trim().parse().unwrap()
    }
}

fn succeed(command: &mut Command) -> Output {
    let output = command.output().unwrap_or_else(|error| panic!("{command:?}: {error}"));
    assert!(output.status.success(), "{command:?}: {output:?}");
    output
}
