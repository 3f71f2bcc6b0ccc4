//! `ipusim diff`.

use serde_json::json;

use crate::sandbox::{DOUBLE, DOUBLE_CASE, Ran, Sandbox};

/// Shifts `job[0]` words of `x` right by `shift[0]`.
const SHIFT: &str = "\
shift:
    ld32 $m4, $m2, 0
    ld32 $m5, $m3, 0
    bri 2f
1:  ld32step $m6, $mzero, $m0+=, 1
    shr $m6, $m6, $m5
    st32step $m6, $mzero, $m1+=, 1
2:  brnzdec $m4, 1b
    exitz $mzero
";

const SHIFT_CASE: &str = "entry = 'shift'
registers = { m0 = '&x', m1 = '&y', m2 = '&count', m3 = '&parameters' }
[buffers]
x = { dtype = 'u32', values = [8, 16, 24, 32] }
y = { dtype = 'u32', len = 6 }
count = { dtype = 'u32', values = [4] }
parameters = { dtype = 'u32', values = [3, 0, 0] }
";

fn versions(old: &str, new: &str, case: &str) -> Sandbox {
    Sandbox::new(old, case).with("new.S", new)
}

impl Sandbox {
    fn diff(&self, args: &str) -> Ran {
        self.ipusim(&format!("diff case.toml k.S new.S {args}"))
    }
}

#[test]
fn a_slower_equal_version_shows_its_cycles_even_over_the_budget() {
    let slower = DOUBLE.replace("idle:", "nop\nidle:");
    let sandbox = versions(DOUBLE, &slower, &format!("max_cycles = 25\n{DOUBLE_CASE}"));
    sandbox.diff("").exits(0).prints("equal: y, x, bit for bit").prints("+6 (+25.0%)");
    let answer = sandbox.diff("--json").exits(0).json();
    assert_eq!([&answer["equal"], &answer["new"]["status"]], [&json!(true), &json!("passed")]);
    assert_eq!(answer["new"]["worker_cycles"], json!([30, 0, 0, 0, 0, 0]));
}

#[test]
fn outputs_are_compared_with_each_other_within_any_tolerance() {
    let sandbox =
        versions(SHIFT, &SHIFT.replace("st32step", "add $m6, $m6, 1\nst32step"), SHIFT_CASE);
    let answer = sandbox.diff("--json").exits(1).json();
    assert_eq!(
        [&answer["equal"], &answer["differences"][0]["differing"]],
        [&json!(false), &json!(4)]
    );
    sandbox.diff("--ulp 1").exits(0).prints("within the tolerance");
    sandbox.diff("--only x").exits(0);
    sandbox.diff("--only parameter").refuses("did you mean `parameters`?");
    let wrong = DOUBLE_CASE.replace("-6", "-7");
    versions(DOUBLE, DOUBLE, &wrong).diff("").exits(0).prints("neither version meets");
}

#[test]
fn a_program_without_buffers_is_compared_by_its_data_objects() {
    let old = "main: setzi $m0, result\nst32 $mzero, $m0, 0\nexitz $mzero\n\
               .data\n.p2align 2\nresult: .word 7\n.size result, 4\n";
    versions(old, old, "").diff("").exits(0).prints("equal: result");
    versions(old, &old.replace("st32", "ld32"), "").diff("").exits(1).prints("different: result");
    versions(old, "main: exitz $mzero\n", "").diff("").exits(0).prints("no buffers to compare");
}

#[test]
fn a_fault_fails_and_bad_input_is_refused() {
    let faulty = DOUBLE.replace("$m0", "$m5");
    versions(DOUBLE, &faulty, DOUBLE_CASE)
        .diff("")
        .exits(1)
        .prints("new one stops with invalid-address");
    versions(&faulty, &faulty, DOUBLE_CASE).diff("--random 5").exits(1).prints("failed");
    let sandbox = versions(DOUBLE, "frob\n", DOUBLE_CASE);
    sandbox.diff("--json").refuses("new.S:1");
    sandbox.ipusim("diff k.S k.S case.toml").refuses("is not a case");
}

#[test]
fn counts_and_parameters_are_kept_so_that_equivalent_versions_agree() {
    // It relies on what the case promises: a count that is not 0, and a shift of 3.
    let specialised = SHIFT.replace("bri 2f", "add $m4, $m4, -1").replace("$m6, $m5", "$m6, 3");
    let sandbox = versions(SHIFT, &specialised, SHIFT_CASE);
    let random = sandbox.diff("--random 8 --json").exits(0).json()["random"].take();
    let roles: Vec<_> =
        random["buffers"].as_array().unwrap().iter().map(|it| &it["role"]).collect();
    assert_eq!(roles, ["data", "uninitialised", "control", "parameters"]);
    assert_eq!([&random["trials"], &random["discarded"]], [8, 0]);
    sandbox.diff("--random 8 --vary parameters").exits(1);
}

#[test]
fn a_wrong_sign_is_found_and_saved_as_a_case_that_shows_it() {
    let sandbox = versions(SHIFT, &SHIFT.replace("shr", "shrs"), SHIFT_CASE);
    sandbox.diff("").exits(0);
    sandbox.diff("--random 8 --keep x").exits(0);
    let found = sandbox.diff("--random 8 --seed 7 --json").exits(1).json();
    assert_eq!(found["saved"], "diff-failure/case.toml");
    sandbox.ipusim("run diff-failure/case.toml").exits(1).prints("mismatch");
    sandbox.ipusim("run diff-failure/case.toml k.S").exits(0);
    let replayed = sandbox.ipusim("diff diff-failure/case.toml k.S new.S --json").exits(1).json();
    assert_eq!(replayed["differences"], found["differences"]);
    let again = sandbox.diff("--random 8 --seed 7 --json").exits(1).json();
    assert_eq!(again["saved"], "diff-failure-2/case.toml");
    assert_eq!(
        [&again["random"], &again["differences"]],
        [&found["random"], &found["differences"]]
    );
}

#[test]
fn an_edge_value_is_found() {
    // Adding zero changes nothing but the sign of -0.
    let new = DOUBLE.replace("st64", "f16v4add $a0:1, $a0:1, $azeros\nst64");
    let sandbox = versions(DOUBLE, &new, DOUBLE_CASE);
    sandbox.diff("--random 200 --finite").exits(1).prints("-0.0 (0x8000)  0.0 (0x0000)");
}

#[test]
fn relying_on_leftovers_or_on_an_address_is_found() {
    let uncleared = SHIFT.replace("st32step", "or $m6, $m6, $m9\nst32step");
    let aligned = SHIFT.replace("bri 2f", "andc $m1, $m1, 15\nbri 2f");
    for new in [uncleared, aligned] {
        let sandbox = versions(SHIFT, &new, SHIFT_CASE);
        sandbox.diff("--no-check").exits(0);
        sandbox.diff("--no-check --random 8").exits(1);
    }
}

#[test]
fn junk_that_both_versions_store_and_stored_pointers_are_no_difference() {
    let storing = |register| {
        SHIFT.replace("exitz", &format!("st32 {register}, $m1, 0\nst32 $m1, $m1, 1\nexitz"))
    };
    let larger = storing("$m9") + ".space 40000\n";
    versions(&storing("$m8"), &larger, SHIFT_CASE).diff("--random 2").exits(0);
}

#[test]
fn leftovers_in_both_versions_do_not_hide_a_real_difference() {
    let uncleared = SHIFT.replace("st32step", "add $m6, $m6, $m9\nst32step");
    let sandbox = versions(&uncleared, &uncleared.replace("shr", "shrs"), SHIFT_CASE);
    sandbox.diff("--random 8").exits(1);
}

#[test]
fn a_finding_or_an_exit_status_that_only_the_new_version_has_fails_it() {
    let stray = DOUBLE.replace("idle:", "st32 $a0, $m1, $mzero, 2\nidle:");
    let sandbox = versions(DOUBLE, &stray, DOUBLE_CASE);
    sandbox.diff("").exits(1).prints("only the new version has store-past-buffer at new.S:5");
    let answer = sandbox.diff("--json").exits(1).json();
    assert_eq!(
        [&answer["verdict"], &answer["regressions"][0]["line"]],
        [&json!("unsafe"), &json!(5)]
    );
    sandbox.diff("--no-check").exits(0);
    versions(&stray, DOUBLE, DOUBLE_CASE).diff("").exits(0);
    versions(&stray, &format!("\n{stray}"), DOUBLE_CASE).diff("").exits(0).prints("as the old one");
    let another = stray.replace("idle:", "st32 $a0, $m0, $mzero, 2\nidle:");
    versions(&stray, &another, DOUBLE_CASE).diff("").exits(1).prints("at new.S:6");
    let dissent = DOUBLE.replace("exitz", "exitnz");
    versions(DOUBLE, &dissent, DOUBLE_CASE).diff("").exits(1).prints("the exit status false");
}

#[test]
fn a_new_hazard_fails_and_so_does_a_finding_that_only_a_trial_meets() {
    let wide = SHIFT.replace("bri 2f", "ld64 $a0:1, $m0, $mzero, 0\nbri 2f");
    let case = SHIFT_CASE.replace("32] }", "32], align = 4 }");
    versions(SHIFT, &wide, &case).diff("").exits(1).prints("needs-alignment at new.S:4");
    let if_negative = SHIFT.replace("shr ", "brpos $m6, 3f\nst32 $m6, $m1, 9\n3: shr ");
    let sandbox = versions(SHIFT, &if_negative, SHIFT_CASE);
    sandbox.diff("").exits(0);
    sandbox.diff("--random 8 --no-check").exits(0);
    sandbox.diff("--random 8").exits(1).prints("unsafe");
    sandbox.ipusim("run diff-failure/case.toml --strict").exits(1).says("store-past-buffer");
}

#[test]
fn trials_that_fault_are_shown_and_many_leave_the_question_open() {
    let loose = DOUBLE_CASE.replace("40000] }", "40000], align = 2 }");
    let ran = versions(DOUBLE, DOUBLE, &loose).diff("--random 40").exits(1);
    assert!(!ran.stdout.contains("equal"));
    ran.prints("inconclusive").prints("misaligned-access at new.S:2");
}

#[test]
fn a_folder_and_its_parameters_give_the_best_the_worst_and_what_changed() {
    let case = "entry = 'shift'
registers = { m0 = '&x', m1 = '&y', m2 = '&count', m3 = '&count' }
params.n = { min = 1, max = 5 }
buffers.x = { dtype = 'u32', len = 'n', random = 'bits' }
buffers.y = { dtype = 'u32', len = 'n' }
buffers.count = { dtype = 'u32', values = ['n'] }
";
    // Two more instructions before the loop, and one less in it.
    let old = SHIFT.replace("st32step", "nop\nst32step");
    let new = SHIFT.replace("bri 2f", "mov $m7, $m4\nmov $m8, $m4\nbri 2f");
    let sandbox = versions(&old, &new, case).with("more/case.toml", SHIFT_CASE);
    let ran = sandbox.ipusim("diff . k.S new.S").exits(0).prints("4 faster, 1 slower, 1 unchanged");
    ran.prints("[n=5], ").prints("[n=1], ").prints("k.S:7  nop").prints("loops");
    let answer = sandbox.diff("--json").exits(0).json();
    let params = |which: &str| {
        &answer["cases"][answer["cycles"][which].as_u64().unwrap() as usize]["params"]["n"]
    };
    assert_eq!([params("best"), params("worst")], [5, 1]);
    sandbox.diff("-p n=3").exits(0).prints("-6 (");
    sandbox.ipusim("diff . k.S new.S -p m=3").refuses("parameter");

    let wrong = SHIFT.replace("bri 2f", "min $m4, $m4, 20\nbri 2f");
    let sandbox = versions(SHIFT, &wrong, &case.replace("max = 5", "max = 30"));
    sandbox.diff("").exits(1).prints("10 of 30").prints("[n=21]");
}

#[cfg(unix)]
#[test]
#[ignore = "needs ../shared"]
fn the_real_cast_and_ours_agree_on_random_inputs() {
    let sandbox = Sandbox::idle("").with_link("shared", ipusim_testkit::shared());
    let sandbox = sandbox.with_link("ours", ipusim_testkit::fixtures().join("cast"));
    let sources = "shared/seeds/CastHalfToGF8.S ours/half_to_gf8.S";
    let ran = sandbox.ipusim(&format!("diff ours/min_norm-103/case.toml {sources} --random 6"));
    ran.exits(0).prints("in, out").prints("param (");
}
