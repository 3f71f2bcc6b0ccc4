//! What the commands must do, with expected values worked out from the programs.

use std::path::Path;

use ipusim::{Array, Options};
use ipusim_debug::{Motion, StopReason};
use ipusim_testkit::{fixtures, shared};

use crate::{ROWS, User, load, load_text, options};

/// The statements of `rows.S` that these tests stop at.
const RUNALL: u32 = 13;
const FIRST_DOUBLE: u32 = 35;
const CALL: u32 = 37;
const RPT: u32 = 45;

fn rows() -> User {
    User::new(load(&[ROWS]))
}

fn at(context: &str, line: u32) -> String {
    format!("{context}:{line}")
}

#[test]
fn a_breakpoint_at_the_entry_stops_run_and_a_first_continue() {
    for go in ["run", "continue"] {
        let mut user = rows();
        user.sees(&format!("break main; {go}"), "Breakpoint 1, supervisor");
        user.sees("continue", "finished");
        user.sees("run", "Breakpoint 1, supervisor");
    }
}

#[test]
fn a_line_in_a_macro_stops_every_expansion_in_every_worker() {
    let mut user = rows();
    user.sees("break rows.S:24", "2 places");
    let hits = std::iter::repeat_with(|| user.says("continue"))
        .take_while(|it| it.starts_with("Breakpoint"));
    assert_eq!(hits.count(), 12);
}

#[test]
fn the_aux_half_of_a_bundle_can_have_a_breakpoint() {
    assert_eq!(rows().place("break rows.S:47 worker 5; run"), at("worker 5", 46));
}

#[test]
fn stepping_a_worker_passes_the_other_workers_hits() {
    let mut user = rows();
    assert_eq!(user.place("break .Ldouble; run"), at("worker 0", FIRST_DOUBLE));
    assert_eq!(user.place("next"), at("worker 0", FIRST_DOUBLE + 1));
    assert_eq!(user.value("print x[0]"), "{2.0, 4.0, 6.0, 8.0}");
    assert_eq!(user.value("print x[1]"), "{10.0, 12.0, 14.0, 16.0}");
}

#[test]
fn next_steps_over_a_call_and_a_repeat_loop_and_reverse_next_undoes_it() {
    let mut user = rows();
    assert_eq!(user.place(&format!("tbreak {CALL} worker 1; run; next")), at("worker 1", CALL + 1));
    assert_eq!(user.value("print $total"), "9");
    assert_eq!(user.place("reverse-next"), at("worker 1", CALL));
    assert_eq!(user.place("step; next"), at("worker 1", RPT));
    assert_eq!(user.place("next"), at("worker 1", RPT + 4));
    assert_eq!(user.value("print $total"), "9");
    assert_eq!(user.place("reverse-next"), at("worker 1", RPT));
    assert_eq!(user.place("finish"), at("worker 1", CALL + 1));
    user.sees("finish", "worker 1 exited");
}

#[test]
fn runall_leaves_the_workers_at_their_entry_and_sync_waits_for_them() {
    let mut user = rows();
    assert_eq!(user.place(&format!("until {RUNALL}; next")), at("supervisor", RUNALL + 1));
    assert_eq!(user.value("worker 5; print $pc - double_row"), "0");
    assert_eq!(user.place("supervisor; next"), at("supervisor", RUNALL + 2));
    assert_eq!(user.value("print totals"), "{8, 9, 10, 11, 12, 13}");
    assert_eq!(user.place("reverse-next; reverse-next"), at("supervisor", RUNALL));
    assert_eq!(user.place("break count worker 2; next; next"), at("worker 2", RPT - 1));
}

#[test]
fn next_steps_over_recursion() {
    let mut user = User::new(load_text(
        "main: setzi $m0, 3
               call $lr, down
               exitz $mzero
        down:  brz $m0, 1f
               add $m0, $m0, -1
               st32step $lr, $mzero, $sp+=, -1
               call $lr, down
               add $sp, $sp, 4
               ld32 $lr, $sp, $mzero, 0
        1:     br $lr",
    ));
    assert_eq!(user.says("tbreak 7; run; next; backtrace").lines().count(), 2);
    assert_eq!(user.says("tbreak 10; run; backtrace").lines().count(), 5);
    assert_eq!(user.says("up 2; finish; backtrace").lines().count(), 2);
}

#[test]
fn an_exception_stops_before_the_store_of_its_bundle() {
    let mut user = User::new(load_text(
        "main: setzi $m0, word
               setzi $m1, 5
               setzi $a0, 2
               uput $FP_CTL, $a0
               ldconst $a0, 0x3f800000
               { st32 $m1, $m0, $mzero, 0 ; f32div $a1, $a0, $azero }
               exitz $mzero
               .data
        word:  .long 1",
    ));
    user.sees("run", "division by zero");
    assert_eq!([user.value("print word"), user.value("print $FP_STS")], ["1", "0"]);
    user.sees("set $FP_CTL.DIV0 = 0; continue", "passed");
    assert_eq!(user.value("print word"), "5");
}

#[test]
fn an_edit_is_part_of_history_until_an_earlier_one_discards_it() {
    let mut user = rows();
    user.says("tbreak 38 worker 0; run; set $total = 50; continue");
    assert_eq!(user.value("reverse-continue; continue; print totals[0]"), "50");
    assert_eq!(user.value("reverse-continue; stepi; set $m7 = 1; continue; print totals[0]"), "8");
    assert_eq!(user.value("start; set x[0][0] = 3; continue; run; print x[0][0]"), "12.0");
}

#[test]
fn a_runaway_stops_at_the_limit_or_when_asked_and_can_go_far_back() {
    let counter = load_text("main: setzi $m1, 7\n1: add $m0, $m0, 1\nbri 1b");
    let mut user = User::with(counter, &options(false, Some(600_000)));
    let session = &mut user.0.session;
    assert!(matches!(session.resume(Motion::Continue, &mut || true), Ok(StopReason::Paused)));
    assert!(matches!(
        session.resume(Motion::Continue, &mut || false),
        Ok(StopReason::CycleLimit(_))
    ));
    // One issue every six cycles, of which the first sets $m1 and every other one adds.
    assert_eq!(user.value("print $m0"), "50000");
    user.sees("who $m1", "k.S:1, cycle 0: 0 -> 7");
    user.sees("who $m2", "Nobody");
    assert_eq!(user.value("reverse-stepi 20000; print $m0"), "40000");
    assert_eq!(
        user.value("break 3 if $m0 == 123; reverse-continue; print $cycle"),
        (123 * 12).to_string()
    );
}

#[test]
fn an_empty_line_repeats_only_when_typed() {
    let mut user = rows();
    assert_eq!(user.place("stepi; ; # nothing"), at("supervisor", 10));
    user.says("stepi");
    user.0.execute_typed("", &mut || false).unwrap();
    assert_eq!(user.place("frame"), at("supervisor", 12));
}

#[test]
fn completion_knows_commands_labels_topics_and_names() {
    let user = rows();
    let complete = |line: &str| user.0.complete(line).1.join(" ");
    assert_eq!(complete("reverse-s"), "reverse-step reverse-stepi");
    assert_eq!(complete("b .Ld"), ".Ldouble");
    assert_eq!(complete("break ro"), "rows.S:");
    assert_eq!(complete("info we"), "weights");
    assert_eq!(complete("p/x 1+$CCC"), "$CCCSLOAD");
    assert_eq!(user.0.complete("watch tot"), (6, vec!["totals".into()]));
}

#[test]
fn expressions_follow_c() {
    let mut user = rows();
    user.says("set $m0 = -1");
    for (expression, value) in [
        ("1 + 2 * 3 << 1", "14"),
        ("7 / 2 + 7 % 2 - -1", "5"),
        ("1 | 2 ^ 3 & 5", "3"),
        ("2 < 1 == 0", "1"),
        ("0 && *0 || 0b10", "1"),
        ("$m0 == 0xffffffff && $m0 < 0", "1"),
        ("~0x0f & 0xff", "240"),
        ("1e1 / 4", "2.5"),
        ("x[1][2] > 6.5", "1"),
    ] {
        assert_eq!(user.value(&format!("print {expression}")), value, "{expression}");
    }
    assert_eq!(
        [user.value("p/u $m0"), user.value("p/x -2"), user.value("p/f16 0x3c00")],
        ["4294967295", "0xfffffffe", "1.0"]
    );
}

#[test]
fn deep_or_long_expressions_and_defines_are_refused() {
    let doubling: String = (0..60).map(|n| format!("#define D{} D{n} + D{n}\n", n + 1)).collect();
    let source = format!("#define SELF SELF\n#define D0 1\n{doubling}main: exitz $mzero");
    let mut user = User::new(load_text(&source));
    assert_eq!(user.value("print D3"), "8");
    for (expression, message) in [
        ("(".repeat(200_000), "nested more than 256"),
        ("-".repeat(200_000), "nested more than 256"),
        ("1+".repeat(200_000), "more than 4096 terms"),
        ("SELF".into(), "expand too far"),
        ("D30".into(), "expand too far"),
    ] {
        let error = user.0.session.evaluate(&expression).unwrap_err().to_string();
        assert!(error.contains(message), "{error}");
    }
}

/// Stops at a row in worker 3, goes on and back, and watches that row's first weight being written.
fn follow_a_softmax_row(mut user: User, label: &str, row: &str, folder: &Path) {
    assert_eq!(user.value(&format!("break {label} worker 3; run; print {row}")), "3");
    assert_eq!(user.value(&format!("continue; print {row}")), "9");
    assert_eq!(user.value(&format!("reverse-continue; print {row}")), "3");
    user.sees("delete; watch out[3 * 16]; continue; reverse-stepi", "written by worker 3");
    let halves = user.0.session.evaluate("$a2:3.f16").unwrap().data;
    let weights = Array::read(folder.join("weights.npy")).unwrap();
    assert_eq!((halves.len(), halves.bytes()), (4, &weights.bytes()[3 * 32..][..8]));
    user.sees("delete; continue", "passed");
}

#[test]
fn our_softmax_can_be_followed() {
    let folder = fixtures().join("softmax/full-block");
    let user = User::new(load(&[folder.join("case.toml")]));
    follow_a_softmax_row(user, ".Lnext_row", "$row", &folder);
}

#[test]
#[ignore = "needs ../shared"]
fn the_real_softmax_can_be_followed() {
    let folder = shared().join("golden/softmax/full-block");
    let user =
        User::new(load(&[folder.join("case.toml"), shared().join("seeds/attention_softmax.S")]));
    follow_a_softmax_row(user, ".Lsoftmax_row", "$m4", &folder);
}

#[test]
#[ignore = "needs ../shared"]
fn every_fault_program_gives_the_findings_of_a_plain_run() {
    let mut programs = 0;
    for entry in shared().join("faults").read_dir().unwrap() {
        let path = entry.unwrap().path();
        // Some are refused by the assembler.
        let Ok(program) = ipusim::Build::new([&path]).assemble() else { continue };
        let loaded = ipusim_run::Loaded::new(&program, &ipusim::Case::default()).unwrap();
        let options: Options = options(true, Some(20_000));
        let expected = loaded.run(&options).unwrap().findings;
        let (mut user, mut found) = (User::with(loaded, &options), Vec::new());
        let found = loop {
            match user.0.session.resume(Motion::Continue, &mut || false).unwrap() {
                StopReason::Findings(more) => found.extend(more),
                StopReason::Exception(last) | StopReason::CycleLimit(last) => {
                    break [found, last].concat();
                }
                StopReason::Finished(report) => break report.findings,
                stop => panic!("{stop:?}"),
            }
        };
        let texts = |findings: &[ipusim::Finding]| {
            findings.iter().map(ToString::to_string).collect::<Vec<_>>()
        };
        // The debugger cannot know that a later finding will say the same thing better.
        let (mut found, mut superseded) = (texts(&found), 0);
        if expected.first().is_some_and(|it| it.kind == "stack-overflow") {
            superseded = usize::from(found[0].contains("of stack are used"));
        }
        assert_eq!(found.split_off(superseded), texts(&expected), "{}", path.display());
        programs += 1;
    }
    assert!(programs >= 47);
}

#[test]
fn hex_for_a_float_is_a_value_with_a_warning_that_tells_how_to_write_bits() {
    let mut user = User::new(load_text("main: exitz $mzero"));
    for (target, hex, value, as_bits) in [
        ("$a0.f16[1]", "0x3c00", "15360.0", "1.0"),
        ("{f32}0x60000", "0x40000000", "1073741800.0", "2.0"),
        ("$a2.f16", "{0, 0x4000}", "{0.0, 16384.0}", "{0.0, 2.0}"),
    ] {
        let warning = user.says(&format!("set {target} = {hex}"));
        assert_eq!(user.value(&format!("p {target}")), value);
        let advice = warning.split('`').nth(1).unwrap();
        assert_eq!(user.says(advice), "");
        assert_eq!(user.value(&format!("p {target}")), as_bits);
    }
    for innocent in ["$a0 = 0x3c00", "$a0.f32 = 0x0", "$a0.f32 = 16", "$a0.f32 = 0x10 * 0.5"] {
        assert_eq!(user.says(&format!("set {innocent}")), "");
    }
}
