//! Convoys may pass the sanitizers by, and nothing in a report may show it.

mod kernel;

use std::{
    collections::{BTreeMap, BTreeSet},
    path::{Path, PathBuf},
};

use ipusim::{Build, Case, Report};
use ipusim_run::{Driver, Loaded, RunState, Skipping};
use ipusim_testkit::{cases_under, fixtures};
use ipusim_tile::Engine;
use proptest::test_runner::{RngAlgorithm, TestRng};

use crate::{case_for, options, program};

/// The quick way, which keeps what earlier runs have left.
#[derive(Default)]
struct Quick {
    engine: Engine,
    state: Option<RunState>,
}

/// Runs a case both ways, and gives the report, and what came of skipping.
fn compare(case: &Case, limit: u64, quick: &mut Quick, about: &str) -> (Report, Skipping) {
    let program = case.build.assemble().unwrap_or_else(|error| panic!("{error}\n{about}"));
    let loaded = Loaded::new(&program, case).unwrap_or_else(|error| panic!("{error}\n{about}"));
    let fresh = &mut RunState::new(&loaded, 0, true).unwrap();
    let reused = quick.state.get_or_insert_with(|| fresh.clone());
    reused.restart(&loaded, 0, true).unwrap();
    let [fast, slow] = [(Some(&mut quick.engine), reused), (None, fresh)].map(|(engine, state)| {
        state.allow_skipping();
        let stop = state.run(&loaded, limit, Driver { engine, ..Driver::default() }).unwrap();
        let (facts, midway) = (state.sanitizer.as_ref().unwrap().facts(), state.skipping());
        let report = state.report(&loaded, &stop, &options());
        // Judging uses up the sanitizer.
        let skipping = if state.skipping() == Skipping::InVain { Skipping::InVain } else { midway };
        (&state.tile, facts, report, skipping)
    });
    assert!(fast.0 == slow.0, "the tiles differ\n{about}");
    assert_eq!(format!("{:#?}", fast.2), format!("{:#?}", slow.2), "{about}");
    if fast.3 != Skipping::InVain {
        fast.1.iter().zip(&slow.1).for_each(|(fast, slow)| assert_eq!(fast, slow, "{about}"));
        assert_eq!(fast.1.len(), slow.1.len(), "{about}");
    }
    (fast.2, fast.3)
}

/// `PROPTEST_CASES` asks for more.
#[test]
fn random_kernels_get_the_same_report_by_every_route() {
    let cases: u64 = std::env::var("PROPTEST_CASES").map_or(200, |cases| cases.parse().unwrap());
    let (mut quick, mut routes, mut kinds) = (Quick::default(), BTreeMap::new(), BTreeSet::new());
    for seed in 0..cases {
        let dice = TestRng::from_seed(RngAlgorithm::ChaCha, &seed.to_le_bytes().repeat(4));
        let kernel::Kernel { case, text } = kernel::kernel(dice);
        let limit = if seed % 8 == 0 { 300 + seed % 1000 } else { 20_000 };
        let (report, skipping) = compare(&case, limit, &mut quick, &format!("seed {seed}\n{text}"));
        let route = match (skipping, report.findings.is_empty(), report.hazards.is_empty()) {
            (Skipping::Held, true, true) => "held",
            (Skipping::Held, true, false) => "held with a hazard",
            (Skipping::InVain, false, _) => "second look at a finding",
            (Skipping::InVain, true, _) => "second look for nothing",
            _ => "other",
        };
        *routes.entry(route).or_insert(0) += 1;
        kinds.extend(
            report.findings.iter().filter(|_| skipping == Skipping::InVain).map(|it| it.kind),
        );
    }
    println!("{routes:?} {kinds:?} {:?}", quick.engine.statistics());
    if Engine::is_supported() {
        let wanted = [("held", 30), ("held with a hazard", 5), ("second look at a finding", 20)];
        assert!(wanted.iter().all(|(route, least)| routes.get(route) >= Some(least)), "{routes:?}");
        assert!(kinds.len() >= 10, "{kinds:?}");
    }
}

fn sources_under(path: &Path) -> Vec<PathBuf> {
    match path.read_dir() {
        Ok(entries) => entries.flat_map(|it| sources_under(&it.unwrap().path())).collect(),
        Err(_) => Vec::from_iter(path.extension().filter(|it| *it == "S").map(|_| path.into())),
    }
}

#[test]
fn the_faulty_programs_and_their_twins_get_the_same_report() {
    let sources = sources_under(&program(""));
    assert!(sources.len() > 100);
    let mut quick = Quick::default();
    for source in sources {
        let mut case = case_for(&source);
        compare(&case, 50_000, &mut quick, &source.display().to_string());
        case.build = case.build.define("FIXED", 1);
        compare(&case, 50_000, &mut quick, &source.display().to_string());
    }
}

#[test]
fn the_same_words_are_screened_anew_in_another_layout() {
    let mut quick = Quick::default();
    for (size, findings) in [("", 0), (".size first, . - first", 1)] {
        let text = format!(
            ".supervisor\n.globl main\nmain: setzi $m1, first\nrunall $m1, $mzero, 0\nsync 2\n\
             br $lr\n.worker\nfirst: setzi $m0, 50\n1: brnzdec $m0, 1b\nsetzi $m0, 50\n{size}\n\
             second: brnzdec $m0, second\nexitz $mzero\n.size second, . - second\n"
        );
        let mut case = Case::default();
        case.build = Build::from_text("k.S", &text);
        assert_eq!(compare(&case, 20_000, &mut quick, &text).0.findings.len(), findings, "{text}");
    }
}

#[test]
fn the_fixtures_need_no_second_look() {
    let mut quick = Quick::default();
    for folder in ["softmax", "cast", "axpy", "matmul", "stochastic"] {
        let (before, mut instructions) = (quick.engine.statistics().convoy_instructions, 0);
        for file in cases_under(&fixtures().join(folder)) {
            let about = file.display().to_string();
            let (report, skipping) =
                compare(&Case::read(file).unwrap(), 1 << 20, &mut quick, &about);
            assert_ne!(skipping, Skipping::InVain, "{about}");
            instructions += report.instructions;
        }
        let skipped = quick.engine.statistics().convoy_instructions - before;
        assert!(
            !Engine::is_supported() || 2 * skipped > instructions,
            "{folder}: {skipped} of {instructions}"
        );
    }
}
