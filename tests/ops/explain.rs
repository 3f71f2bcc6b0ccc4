//! `ipusim explain`, as a user meets it.

use std::process::Command;

use ipusim_isa::Operation;

/// The exit status, and both streams with runs of white space made one space.
fn explain(args: &[&str]) -> (i32, String) {
    let mut command = Command::new(env!("CARGO_BIN_EXE_ipusim"));
    let output = command.arg("explain").args(args).env_remove("CLICOLOR_FORCE").output().unwrap();
    let text = String::from_utf8([output.stdout, output.stderr].concat()).unwrap();
    (output.status.code().unwrap(), text.split_whitespace().collect::<Vec<_>>().join(" "))
}

#[track_caller]
fn assert_says(name: &str, status: i32, parts: &[&str]) {
    let (actual, text) = explain(&[name]);
    assert_eq!(actual, status, "{text}");
    for part in parts {
        assert!(text.contains(part), "`{part}` is not in: {text}");
    }
}

#[test]
fn an_entry_gives_syntax_flags_and_evidence() {
    let add = ["$aX:BL", "0x58080002 aux worker", "INV, OFLO", "stochastic", "Evidence exact"];
    assert_says("f16v4add", 0, &add);
    assert_says("ld64", 0, &["$mBase, $mDelta, offset:zimm12", "`base + delta + 8 * offset`"]);
    assert_says("F32EXP", 0, &["up to 3 rounds", "(bounded)", "1.5 ulp"]);
    assert_says("f8v4class", 0, &["worker, ipu21", "At times float class codes (assumed)"]);
}

#[test]
fn an_entry_gives_lanes_and_the_state_that_is_touched() {
    let lanes = "Takes 4 x f16, then 2 x f32 Gives 2 x f32";
    let state = "Reads accumulators, weights, $FP_CTL Writes accumulators, $FP_STS";
    assert_says("f16v4sisoamp", 0, &[lanes, state]);
    assert_says("ld64putcs", 0, &["Reads memory, $CCCSLOAD Writes weights, $CCCSLOAD"]);
}

#[test]
fn an_alias_shows_what_it_stands_for() {
    assert_says("ldconst", 0, &["setzi $m0, 0x45678; or $m0, $m0, 0x12300000"]);
    assert_says("movnz", 0, &["is movz $m0, $m1, $m2", "when `condition` is not zero"]);
    assert_says("sub", 0, &["sub $m0, $m1, 2 is add $m0, $m1, -2"]);
}

#[test]
fn a_control_register_shows_its_fields() {
    assert_says("$FP_CTL", 0, &["0x102 (worker)", "RND 18:16 (ro), ESR 19"]);
}

#[test]
fn a_near_miss_gets_a_suggestion() {
    assert_says("f16v4mx", 2, &["`f16v4mx`", "did you mean `f16v4max`?"]);
    assert_says("rsqrt", 0, &["f32oorx"]);
    assert_says("v2gin", 2, &["did you mean `f16v2gina`, `f32v2gina`?"]);
    for nonsense in ["", "$", "élan", "divide_everything"] {
        assert_says(nonsense, 2, &["`ipusim explain` lists"]);
    }
}

#[test]
fn without_a_name_every_instruction_is_listed() {
    let (status, text) = explain(&[]);
    let listed = |it: &Operation| text.split(' ').any(|word| word == it.mnemonic());
    assert!(status == 0 && Operation::ALL.iter().all(listed), "{text}");
}
