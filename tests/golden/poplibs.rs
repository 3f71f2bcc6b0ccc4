//! The PopLibs cases. PopLibs is not ours to keep, so this checks only what can be without it.

use std::fs;

use ipusim_testkit::{cases_under, fixtures};

use crate::ipusim_run;

/// Defines every vertex that the case names, to return at once.
fn idle_vertices(case: &str) -> String {
    let words = case.split(|c: char| c != '_' && !c.is_ascii_alphanumeric());
    let symbols = words.filter(|word| word.starts_with("__runCodelet_"));
    symbols.map(|symbol| format!(".globl {symbol}\n{symbol}: exitz $mzero\n")).collect()
}

#[test]
fn every_case_loads_and_fails_a_vertex_that_does_nothing() {
    let folder = tempfile::tempdir().unwrap();
    let idle = folder.path().join("idle.S");
    for case in cases_under(&fixtures().join("poplibs")) {
        fs::write(&idle, idle_vertices(&fs::read_to_string(&case).unwrap())).unwrap();
        let (report, transcript) = ipusim_run(&[], &[&case, &idle]);
        assert_eq!(report["status"], "mismatch", "{transcript}");
    }
}
