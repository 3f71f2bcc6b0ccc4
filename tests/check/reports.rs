//! What a report says, and how a debugger drives the sanitizers.

use ipusim_isa::Register;
use ipusim_run::{Loaded, Sanitizer};
use ipusim_tile::{Context, Stop, Tile};

use crate::{case_for, check, program, rendered};

#[test]
fn reports_name_the_lines_contexts_buffers_and_macros() {
    let names = [
        "store-past-buffer/case-buffer",
        "tail-clobber/copied-padding",
        "stride-overflow/backward-load",
        "scratch-overflow/copied-pointer",
        "subword-race/far-apart",
        "missing-sync/state-reused",
        "uninit-register/address",
        "uninit-memory/past-the-end",
        "stale-accumulator/never-cleared",
        "fp-overread/harmless-neighbour",
        "rpt-count-underflow/divided",
        "clobbered-register/unbalanced-stack",
    ];
    let reports = names.map(|name| rendered(&check(&case_for(&program(&format!("{name}.S"))))));
    insta::assert_snapshot!(reports.join("\n").replace(program("").to_str().unwrap(), ""));
}

fn at_entry(name: &str) -> (Loaded, Tile, Sanitizer) {
    let case = case_for(&program(name));
    let loaded = Loaded::new(&case.build.assemble().unwrap(), &case).unwrap();
    let tile = loaded.tile(0).unwrap();
    let sanitizer = Sanitizer::new(&loaded, &tile);
    (loaded, tile, sanitizer)
}

#[test]
fn a_finding_is_handed_over_once_at_its_step_and_again_from_a_snapshot() {
    let (loaded, tile, sanitizer) = at_entry("write-race/shared-counter.S");
    for (mut tile, mut sanitizer) in [(tile.clone(), sanitizer.clone()), (tile, sanitizer)] {
        let mut latest = None;
        while !sanitizer.has_untaken() {
            latest = tile.upcoming();
            assert_eq!(tile.step_observed(&mut sanitizer), None);
        }
        let places: Vec<u32> =
            sanitizer.take_findings(&loaded).iter().map(|it| it.location.pc).collect();
        assert_eq!(places, [latest.unwrap().pc]);
        let stop = tile.run_observed(u64::MAX, &mut sanitizer);
        assert!(sanitizer.finish(&loaded, &tile, &stop).is_empty());
    }
}

#[test]
fn what_the_user_sets_is_defined() {
    let (loaded, mut tile, mut sanitizer) = at_entry("uninit-register/address.S");
    assert_eq!(sanitizer.undefined_bits(Context::SUPERVISOR, Register::M(5)), u32::MAX);
    sanitizer.register_set(&tile, Context::SUPERVISOR, Register::M(5));
    assert_eq!(tile.run_observed(u64::MAX, &mut sanitizer), Stop::Finished);
    assert!(sanitizer.finish(&loaded, &tile, &Stop::Finished).is_empty());

    let (loaded, mut tile, mut sanitizer) = at_entry("uninit-memory/idle-workers.S");
    loaded.map.workers.iter().for_each(|worker| sanitizer.memory_set(worker.scratch.start + 8, 2));
    assert_eq!(tile.run_observed(u64::MAX, &mut sanitizer), Stop::Finished);
    assert!(sanitizer.finish(&loaded, &tile, &Stop::Finished).is_empty());
}
