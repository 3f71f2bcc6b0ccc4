//! `ipusim fuzz`.

use serde_json::{Value, json};

use crate::sandbox::{DOUBLE, DOUBLE_CASE, Sandbox};

/// Copies `$m2` words. It has a stray store if that is 3 modulo 7, and a wild load from 500 on.
const TWO_BUGS: &str = "\
main:
    mov $m5, $m2
    bri 2f
1:  ld32step $m3, $mzero, $m0+=, 1
    st32step $m3, $mzero, $m1+=, 1
2:  brnzdec $m2, 1b
    cmpult $m4, $m5, 500
    brnz $m4, 3f
    ld32 $m3, $mzero, 0
3:  add $m5, $m5, -7
    brpos $m5, 3b
    add $m5, $m5, 4
    brnz $m5, 4f
    st32 $m3, $m1, 0
4:  exitz $mzero
    nop
";

const COPY_CASE: &str = "sources = ['k.S']
registers = { m0 = '&x', m1 = '&y', m2 = 'n' }
params.n = { min = 1, max = 700, default = 8 }
buffers.x = { dtype = 'u32', len = 'n', random = 'bits' }
buffers.y = { dtype = 'u32', len = 'n' }
";

fn without_times(mut report: Value) -> Value {
    for failure in report["failures"].as_array_mut().unwrap() {
        (failure["run"]["seconds"], failure["saved"]) = Default::default();
    }
    report
}

#[test]
fn each_cause_is_shrunk_and_saved_as_a_case_that_fails_in_the_same_way() {
    let sandbox = Sandbox::new(TWO_BUGS, COPY_CASE);
    sandbox.run("--strict").exits(0);
    let report = sandbox.ipusim("fuzz case.toml --trials 100 --save found --json").exits(1).json();
    assert_eq!([&report["status"], &report["trials"]], [&json!("failed"), &json!(100)]);
    let mut found = Vec::new();
    for failure in report["failures"].as_array().unwrap() {
        let (saved, run) = (failure["saved"].as_str().unwrap(), &failure["run"]);
        let again = sandbox.ipusim(&format!("run {saved} --strict --json")).exits(1).json();
        for key in ["/status", "/cycles", "/findings/0/message", "/findings/0/line"] {
            assert_eq!(again.pointer(key), run.pointer(key), "{key}");
        }
        found.push((failure["params"]["n"].as_u64().unwrap(), saved));
    }
    found.sort_unstable();
    let saved = ["found/store-past-buffer/case.toml", "found/invalid-address/case.toml"];
    assert_eq!(found, [(3, saved[0]), (500, saved[1])]);
    let sandbox = sandbox.with("script", "run\nprint $m5\n");
    sandbox.ipusim(&format!("debug {} -x script", saved[1])).prints("= 500");
}

#[test]
fn threads_change_nothing_and_the_seed_does() {
    let sandbox = Sandbox::new(TWO_BUGS, COPY_CASE);
    let [one, five, other] = ["-j 1", "-j 5", "--seed 1"].map(|args| {
        let ran = sandbox.ipusim(&format!("fuzz case.toml --trials 80 --json {args}")).exits(1);
        without_times(ran.json())
    });
    assert_eq!(one, five);
    assert_ne!(one["failures"], other["failures"]);
}

#[test]
fn it_stays_within_the_case_and_says_what_it_never_reached() {
    let case = format!("require = ['n % 7 != 3', 'n < 500']\n{COPY_CASE}");
    let sandbox = Sandbox::new(TWO_BUGS, &case);
    let ran = sandbox.ipusim("fuzz case.toml --trials 100 --coverage c.info").exits(0);
    ran.prints("k.S:8: always taken").prints("k.S:9: never ran").prints("k.S:14: never ran");
    assert!(sandbox.read("c.info").contains("\nDA:14,0\n"));
    assert!(!sandbox.path("fuzz-failures").exists());
    Sandbox::new(TWO_BUGS, COPY_CASE).ipusim("fuzz case.toml -p n=9 --time 0.2").exits(0);
}

#[test]
fn fixed_expectations_judge_only_the_contents_that_they_are_for() {
    let random = DOUBLE_CASE
        .replace("[registers]", "z = { dtype = 'u8', len = 4, random = 'bits' }\n[registers]");
    let kept = format!("{random}z = {{}}\n");
    let sandbox = Sandbox::new(DOUBLE, &kept);
    sandbox.ipusim("test --bless").exits(0);
    sandbox.ipusim("fuzz case.toml --trials 40").exits(0).prints("only a `reference` can judge");
    let wrong = Sandbox::new(DOUBLE, &random.replace("-6", "-7"));
    wrong.ipusim("fuzz case.toml --trials 5").exits(1).prints("mismatch: `y`, first in trial 1");
}

#[test]
fn steps_defines_and_a_runaway_are_searched_too() {
    let source = "first: exitz $mzero\nsecond: setzi $m0, K ^ 5\n1: brz $m0, 1b\nexitz $mzero\n";
    let case = "sources = ['k.S']\nparams.k = { min = 0, max = 7 }\n\
                steps = [{ entry = 'first', defines.K = 0 }, { entry = 'second', defines.K.expr = 'k' }]";
    let sandbox = Sandbox::new(source, case);
    let ran = sandbox.ipusim("fuzz case.toml --trials 40 --max-cycles 1000");
    ran.exits(1).prints("runaway-loop").prints("k=5");
    sandbox.ipusim("run fuzz-failures/runaway-loop/case.toml --max-cycles 1000").exits(1);
}

#[test]
fn bad_input_is_refused_and_a_value_that_fits_no_field_is_passed_over() {
    let sandbox = Sandbox::new(TWO_BUGS, COPY_CASE).with("bad.S", "frob\n");
    sandbox.ipusim("fuzz case.toml bad.S").refuses("bad.S:1");
    sandbox.ipusim("fuzz case.toml -p m=1").refuses("parameter");
    sandbox.ipusim("fuzz case.toml --time 0").refuses("above 0");
    sandbox.ipusim("fuzz case.toml --coverage k.S").refuses("k.S");
    let narrow = Sandbox::idle("vertex = [{ u8 = 'n' }]\nparams.n = { min = 0, max = 300 }");
    narrow.ipusim("fuzz case.toml --trials 50").exits(0).says("passed over");
}
