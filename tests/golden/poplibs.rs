//! The PopLibs cases. PopLibs is not ours to keep, so this checks only what can be without it.

use std::fs;

use ipusim_testkit::{cases_under, fixtures};

use crate::ipusim_run;

/// Defines every vertex that the case names, to return at once.
fn idle_vertices(case: &str) -> String {
    let words = case.split(|c: char| c != '_' && !c.is_ascii_alphanumeric());
    let symbols = words.filter(|word| word.starts_with("__runCodelet_"));
    let has_driver = case.contains("two_vertices.S");
    let definitions = symbols.map(|symbol| {
        let on_supervisor = has_driver && symbol.contains("Supervisor");
        let body = if on_supervisor { "br $lr" } else { "exitz $mzero" };
        format!(".globl {symbol}\n{symbol}: {body}\n")
    });
    definitions.collect()
}

#[test]
fn every_case_loads_and_fails_a_vertex_that_does_nothing() {
    let folder = tempfile::tempdir().unwrap();
    let idle = folder.path().join("idle.S");
    let driver = fixtures().join("poplibs/drivers/two_vertices.S");
    for case in cases_under(&fixtures().join("poplibs")) {
        fs::write(&idle, idle_vertices(&fs::read_to_string(&case).unwrap())).unwrap();
        let (report, transcript) = ipusim_run(&[], &[&case, &idle, &driver]);
        assert_eq!(report["status"], "mismatch", "{transcript}");
    }
}
