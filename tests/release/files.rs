//! Cases, arrays and objects that people have saved.

use std::fs;

use ipusim::{Case, Options};

use crate::{sandbox, stored};

const CASES: [&str; 7] = ["keys", "dtypes", "arrays", "tiles", "utf-16", "utf-8-bom", "latin-1"];

#[track_caller]
fn assert_passes(case: &Case) {
    assert!(!case.expect.is_empty());
    let report = case.run(&Options::default()).unwrap();
    assert!(report.passed(), "{report:#?}");
}

fn read(name: &str) -> Case {
    Case::read(stored(&format!("{name}.toml"))).unwrap()
}

#[test]
fn every_key_and_spelling_keeps_its_meaning_and_survives_a_rewrite() {
    let copy = sandbox();
    for name in CASES {
        let (case, path) =
            (read(&format!("cases/{name}")), copy.path(&format!("{name}/case.toml")));
        assert_passes(&case);
        case.write(&path).unwrap();
        assert_passes(&Case::read(path).unwrap());
    }
}

#[test]
fn a_seed_gives_the_same_addresses_and_noise() {
    for name in ["seeds/0", "seeds/1", "seeds/largest"] {
        assert_passes(&read(name));
    }
}

#[test]
fn a_saved_difference_still_tells_the_versions_apart() {
    let sandbox = sandbox();
    sandbox.ipusim("run saved/case.toml saved/old.S").exits(0);
    assert_eq!(sandbox.ipusim("run saved/case.toml --json").json()["status"], "mismatch");
}

#[test]
fn objects_link() {
    assert_passes(&read("objects/linked"));
}

#[test]
fn an_object_keeps_the_meaning_of_its_amp_modes() {
    assert_passes(&read("objects/amp"));
}

/// The numbers behind the modes' names may change, so the words are compared with today's.
#[test]
fn an_object_reads_as_what_its_source_assembles_to() {
    let sandbox = sandbox();
    let code = |file: &str| {
        sandbox.ipusim(&format!("asm {file} --format bin -o code.bin")).exits(0);
        fs::read(sandbox.path("code.bin")).unwrap()
    };
    for name in ["amp", "modes"] {
        let today = code(&format!("objects/{name}.S"));
        assert!(!today.is_empty() && code(&format!("objects/{name}.o")) == today, "{name}");
        let listing = sandbox.ipusim(&format!("disasm objects/{name}.o")).exits(0).stdout;
        fs::write(sandbox.path("listing.S"), listing).unwrap();
        assert!(code("listing.S") == today, "the listing of {name}");
    }
}

#[test]
fn a_raw_binary_disassembles() {
    let sandbox = sandbox();
    let listing = sandbox.ipusim("disasm objects/copy.bin").exits(0).stdout;
    sandbox.with("listing.S", listing).ipusim("diff case.toml copy.S listing.S").exits(0);
}
