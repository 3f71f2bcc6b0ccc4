//! Small programs. One in `programs/KIND/` has a line that ends in `// KIND`, and is correct with
//! `FIXED` defined. A race may mark its `// other side`, and is between two contexts unless a launch
//! is marked `// same worker`. A first line may say what exception the program `Ends in:`. Those in
//! `programs/quiet/` are correct as they are.

use std::{
    fs,
    path::{Path, PathBuf},
};

use ipusim::{Finding, Report};
use ipusim_testkit::shared;

use crate::{assert_silent, case_for, check, options, program, rendered};

const RACES: [&str; 3] = ["write-race", "subword-race", "missing-sync"];

pub fn sources_in(folder: &Path) -> Vec<PathBuf> {
    let paths = folder.read_dir().unwrap().map(|entry| entry.unwrap().path());
    let mut sources: Vec<_> =
        paths.filter(|it| it.extension().is_some_and(|it| it == "S")).collect();
    assert!(!sources.is_empty(), "no programs in {}", folder.display());
    sources.sort();
    sources
}

pub fn marked_line(text: &str, mark: &str) -> Option<u32> {
    let mark = format!("// {mark}");
    text.lines().zip(1..).find(|(line, _)| line.ends_with(&mark)).map(|(_, number)| number)
}

/// Gives the first finding, which must be of this kind and at this line.
fn assert_first<'a>(
    report: &'a Report,
    source: &Path,
    text: &str,
    kind: &str,
    line: Option<u32>,
) -> &'a Finding {
    let found = report.findings.first().map(|it| (it.kind, it.location.line));
    assert_eq!(found, Some((kind, line)), "{}\n{}", source.display(), rendered(report));
    let finding = &report.findings[0];
    assert!(!report.passed());
    assert_eq!(finding.location.file.as_deref().map(Path::new), Some(source));
    if RACES.contains(&kind) && !finding.message.contains("returns") {
        let shares_a_worker = finding.related[0].context == finding.location.context;
        assert_eq!(shares_a_worker, marked_line(text, "same worker").is_some(), "{finding}");
    }
    finding
}

fn assert_pairs(kind: &str) {
    for source in sources_in(&program(kind)) {
        let (text, mut case) = (fs::read_to_string(&source).unwrap(), case_for(&source));
        let report = check(&case);
        let finding = assert_first(&report, &source, &text, kind, marked_line(&text, kind));
        if let Some(line) = marked_line(&text, "other side") {
            assert_eq!(finding.related[0].line, Some(line), "{finding}");
        }
        let ending = text.lines().next().and_then(|line| line.split("Ends in: ").nth(1));
        let others: Vec<&str> = report.findings[1..].iter().map(|it| it.kind).collect();
        assert_eq!(others, Vec::from_iter(ending), "{}", rendered(&report));

        case.build = case.build.define("FIXED", 1);
        assert_silent(&case);
    }
}

macro_rules! kinds {
    ($($kind:ident)+) => {$(
        #[test]
        fn $kind() {
            assert_pairs(&stringify!($kind).replace('_', "-"));
        }
    )+};
}

kinds! {
    store_past_buffer tail_clobber stride_overflow stack_overflow scratch_overflow
    subword_race write_race missing_sync runall_while_active
    uninit_register uninit_memory uninit_output stale_accumulator stale_tas fp_overread
    rpt_count_underflow runaway_loop clobbered_register
    readonly_store stack_usage fall_through
}

#[test]
fn correct_idioms_are_silent_whatever_the_leftovers() {
    for source in sources_in(&program("quiet")) {
        let mut case = case_for(&source);
        for seed in [None, Some(1)] {
            case.leftovers_seed = seed;
            assert_silent(&case);
        }
    }
}

#[test]
#[ignore = "needs ../shared"]
fn each_fault_program_is_reported_at_its_line_and_its_twin_is_silent() {
    let sources = sources_in(&shared().join("faults"));
    assert!(sources.len() >= 50, "fault programs are missing");
    for source in sources {
        let (kind, case) = (source.file_stem().unwrap().to_str().unwrap(), case_for(&source));
        if kind.ends_with(".fixed") {
            assert_silent(&case);
            continue;
        }
        let text = fs::read_to_string(&source).unwrap();
        let line = marked_line(&text, "fault");
        match case.run(&options()) {
            Ok(report) => _ = assert_first(&report, &source, &text, kind, line),
            Err(error) => {
                assert!(["rpt-misaligned", "rpt-branch", "rpt-solo"].contains(&kind), "{error}");
                assert!(
                    error.to_string().contains(&format!("{kind}.S:{}:", line.unwrap())),
                    "{error}"
                );
            }
        }
    }
}
