//! The sanitizers: each mistake is reported at its line, and correct code is left alone.

mod hazards;
mod kernels;
mod programs;
mod reports;
mod skipping;
mod verdicts;

use std::path::{Path, PathBuf};

use ipusim::{Build, Case, Options, Report};

fn options() -> Options {
    let mut options = Options::default();
    options.check = true;
    options.max_cycles = Some(1_000_000);
    options
}

fn check(case: &Case) -> Report {
    case.run(&options()).unwrap_or_else(|error| panic!("{error}"))
}

/// A source with the case of the same name, if there is one.
fn case_for(source: &Path) -> Case {
    let file = source.with_extension("toml");
    let mut case = if file.exists() { Case::read(file).unwrap() } else { Case::default() };
    case.build = Build::new([source]);
    case
}

fn program(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/check/programs").join(name)
}

fn rendered(report: &Report) -> String {
    report.findings.iter().map(|finding| format!("{finding}\n")).collect()
}

fn assert_silent(case: &Case) {
    let report = check(case);
    let (sources, status) = (&case.build.sources, report.status);
    assert!(
        report.passed() && report.findings.is_empty(),
        "{sources:?}: {status}\n{}",
        rendered(&report)
    );
}
