//! Commands, flags, exit statuses and the names of findings.

use crate::sandbox;

#[test]
fn every_command_takes_its_flags_and_keeps_its_exit_status() {
    let sandbox = sandbox();
    let lines = include_str!("v1/commands.txt").lines();
    for line in lines.filter(|line| !line.is_empty() && !line.starts_with('#')) {
        let (status, args) = line.split_once(' ').unwrap();
        let ran = sandbox.ipusim(args);
        assert_eq!(ran.status.to_string(), status, "{args}\n{}{}", ran.stdout, ran.stderr);
    }
    for written in ["out/y.npy", "junit.xml", "timeline.json", "starter.toml", "elsewhere/axpy.S"] {
        assert!(sandbox.path(written).is_file(), "{written}");
    }
}

#[test]
fn findings_keep_their_kinds() {
    let exceptions = "invalid-address misaligned-access ld128-region bank-conflict fp-exception
        invalid-pc invalid-operand invalid-instruction rpt-misaligned rpt-solo rpt-branch
        runall-while-active trap needs-other-tiles";
    let sanitizers =
        "store-past-buffer tail-clobber stride-overflow stack-overflow scratch-overflow
        write-race subword-race missing-sync uninit-register uninit-memory uninit-output fp-overread
        stale-accumulator stale-tas clobbered-register rpt-count-underflow";
    let sandbox = sandbox();
    for (kinds, flags, status) in [
        (exceptions, "", "exception"),
        (sanitizers, "--check", "finding"),
        ("runaway-loop", "--max-cycles 100", "cycle-limit"),
        ("cycle-budget", "", "cycle-limit"),
    ] {
        for kind in kinds.split_whitespace() {
            let entry = kind.replace('-', "_");
            let ran = sandbox.ipusim(&format!("run faults.toml --json --entry {entry} {flags}"));
            let report = ran.json();
            let is_found =
                report["findings"].as_array().unwrap().iter().any(|it| it["kind"] == kind);
            assert!(is_found && report["status"] == status, "{kind}: {report:#}");
            ran.exits(1);
        }
    }
}
