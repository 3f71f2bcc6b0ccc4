//! Each way that a run can end, as text and as JSON.

use std::fs;

use serde_json::json;

use crate::sandbox::{DOUBLE, DOUBLE_CASE, Sandbox};

#[test]
fn a_pass_shows_the_work_and_the_output() {
    let sandbox = Sandbox::new(DOUBLE, DOUBLE_CASE);
    let ran = sandbox.run("--out results/deep").exits(0).prints("passed: 1 expectation met");
    let ran = ran.prints("workers 4 0 0 0 0 0, supervisor 0").prints("f16[4] 2.0 5.0 -6.0 65504.0");
    assert_eq!(ran.stderr, "");
    let written = fs::read(sandbox.path("results/deep/y.npy")).unwrap();
    assert_eq!(written[128..], [0x00, 0x40, 0x00, 0x45, 0x00, 0xc6, 0xff, 0x7b]);
}

#[test]
fn repeats_add_up_instructions_and_start_afresh() {
    let in_place =
        DOUBLE_CASE.replace("m1 = \"&y\"", "m1 = \"&x\"").replace("[expect]\ny", "[expect]\nx");
    let sandbox = Sandbox::new(DOUBLE, &in_place);
    for engine in ["", "--exact"] {
        let report = sandbox.run(&format!("--json --repeat 5 {engine}")).exits(0).json();
        assert_eq!((&report["instructions"], &report["cycles"]), (&json!(20), &json!(24)));
        assert_eq!(report["issue_groups"], json!({"supervisor": 0, "workers": [4, 0, 0, 0, 0, 0]}));
    }
}

#[test]
fn a_mismatch_shows_index_values_bits_and_distance() {
    let wrong = DOUBLE_CASE.replace("[2, 5, -6, 65504]", "[[2, 5], [-6.008, 65504]]");
    let sandbox = Sandbox::new(DOUBLE, &wrong);
    let ran = sandbox.run("").exits(1).prints("`y`: 1 of 4 f16 elements differ, by at most 2 ulp");
    ran.prints("[1, 0]  -6.008 (0xc602)  -6.0 (0xc600)    2");
    let report = sandbox.run("--json").exits(1).json();
    assert_eq!(report["status"], "mismatch");
    let first =
        json!([{"index": [1, 0], "expected_bits": 0xc602, "actual_bits": 0xc600, "ulp": 2}]);
    assert_eq!(report["mismatches"][0]["first"], first);
    for (tolerance, status) in
        [("ulp = 1", 1), ("ulp = 2", 0), ("atol = 0.007", 1), ("rtol = 2e-3", 0)]
    {
        Sandbox::new(DOUBLE, &wrong.replace("]] }", &format!("]], {tolerance} }}")))
            .run("")
            .exits(status);
    }
}

#[test]
fn an_exception_names_context_line_macro_and_operands() {
    let source = ".macro fetch from\n  ld32 $m2, \\from, $mzero, 0\n.endm\ndouble:\n  fetch $m0\n  exitz $mzero\n";
    let sandbox = Sandbox::new(source, &DOUBLE_CASE.replace("&x", "&x+2"));
    let ran = sandbox.run("").exits(1).prints("exception: misaligned-access in worker 0 at k.S:2");
    ran.says("worker 0 raises INVALID_ADDR").says("macro `fetch`").says("(buffer `x` + 2)");
    let report = sandbox.run("--json").exits(1).json();
    let finding = &report["findings"][0];
    assert_eq!(
        (&report["status"], &finding["kind"]),
        (&json!("exception"), &json!("misaligned-access"))
    );
    assert_eq!((&finding["context"], &finding["severity"]), (&json!("worker 0"), &json!("error")));
    assert_eq!((&finding["line"], &finding["expanded_from"][0]["line"]), (&json!(2), &json!(5)));
}

#[test]
fn a_runaway_shows_where_each_context_was() {
    let source = ".supervisor\nmain: setzi $m0, spin\nrunall $m0, $mzero, 0\nsync 2\nbr $lr\n.worker\nspin: bri spin\n";
    let sandbox = Sandbox::new(source, "");
    let ran = sandbox.ipusim("run k.S --max-cycles 1e3").exits(1);
    ran.says("workers 0, 1, 2, 3, 4, 5 are here").says("the supervisor");
    let report = sandbox.ipusim("run k.S --max-cycles 1000 --json").exits(1).json();
    let finding = &report["findings"][0];
    assert_eq!(
        (&report["status"], &finding["kind"]),
        (&json!("cycle-limit"), &json!("runaway-loop"))
    );
    assert_eq!((&finding["line"], finding["related"].as_array().unwrap().len()), (&json!(7), 6));
}

#[test]
fn a_budget_may_be_used_up_but_not_passed() {
    let budget = |cycles| Sandbox::new(DOUBLE, &format!("max_cycles = {cycles}\n{DOUBLE_CASE}"));
    budget(24).run("").exits(0);
    budget(23).run("").exits(1).says("took 24 cycles, the budget is 23");
    budget(5).run("").exits(1).prints("cycle-limit: cycle-budget in worker 0");
    budget(5).run("--max-cycles 24").exits(0);
}

#[test]
fn inexact_behaviour_is_named_without_failing() {
    let sandbox = Sandbox::new("main: setzi $a0, 0x3c00\nf16v2sigm $a0, $a0\nexitz $mzero\n", "");
    sandbox.ipusim("run k.S").exits(0).prints("inexact transcendentals (bounded)");
    let report = sandbox.ipusim("run k.S --json").json();
    assert_eq!(
        (&report["caveats"][0]["evidence"], &report["findings"]),
        (&json!("bounded"), &json!([]))
    );
}

#[test]
fn the_command_line_overrides_the_case() {
    let source =
        "#include \"v.h\"\nother: setzi $m1, A + B + C\nst32 $m1, $m0, $mzero, 0\nexitz $mzero\n";
    let case = "entry = 'absent'\nsources = ['absent.S']\ndefines = { A = 1, B = '20' }\n\
                buffers.y = { dtype = 'u32', len = 1 }\nregisters.m0 = '&y'\n";
    let sandbox = Sandbox::new(source, case).with("headers/v.h", "#define C 300\n");
    sandbox.run("k.S --entry other -DA=4 -I headers").exits(0).prints("u32[1] 324");
    sandbox.run("k.S -I headers").refuses("`absent` is not defined");
}
