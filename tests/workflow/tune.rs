//! `ipusim tune`. The expected values and cycles are worked out by hand from the sources.

use std::fs;

use serde_json::{Value, json};

use crate::sandbox::Sandbox;

/// Stores `3 * (count + 1)`, and what the loop leaves in its counter.
const COUNTED: &str = "\
#define sum m1
#define left m2
main:
    setzi $sum, 0
again:
    add $sum, $sum, STEP
    brnzdec $left, again
    st32 $sum, $m0, 0
    st32 $left, $m0, 1
    exitz $mzero
";

const COUNTED_CASE: &str = "\
sources = ['k.S']
params = { count = 100, step = 3 }
defines = { STEP = { expr = 'step' } }
registers = { m0 = '&y', m2 = 'count' }
buffers.y = { dtype = 'i32', len = 2 }
expect.sum = { buffer = 'y', dtype = 'i32', len = 1, fill = 'step * (count + 1)' }
expect.left = { buffer = 'y', dtype = 'i32', offset = 4, values = [-1] }
";

/// Two instructions that can share a bundle, and a store of the result.
const PAIR: &str = "setzi $a0, 7\n setzi $m1, 0\n st32 $a0, $m0, $m1, 0\n";
const PAIR_CASE: &str = "\
sources = ['k.S']
registers = { m0 = '&y', m2 = 1 }
buffers.y = { dtype = 'u32', len = 1 }
expect.y = { dtype = 'u32', values = [7] }
";

fn tune(sandbox: &Sandbox) -> Value {
    sandbox.ipusim("tune case.toml -o t.S --json --random 4").exits(0).json()
}

fn each(list: &Value, key: &str) -> Value {
    list.as_array().unwrap().iter().map(|it| it[key].clone()).collect()
}

#[test]
fn a_new_rpt_is_right_for_counts_over_16_bits() {
    let sandbox = Sandbox::new(COUNTED, COUNTED_CASE);
    let tuning = tune(&sandbox);
    assert_eq!(each(&tuning["changes"], "kind"), json!(["rpt"]));
    assert_eq!(
        (&tuning["saved"], &tuning["changes"][0]["line"]),
        (&json!(6 * (100 - 2)), &json!(6))
    );
    for count in [0, 1, 65535, 65536, 65537, 140000] {
        sandbox.run(&format!("t.S -p count={count}")).exits(0);
    }
}

#[test]
fn a_loop_with_its_test_above_or_below_becomes_a_rpt_for_any_count() {
    let (add, end) = ("add $m1, $m1, STEP\n", "2: st32 $m1, $m0, 0\n exitz $mzero\n");
    let (limit, step) = ("mul $m2, $m2, 6\n setzi $m3, 0\n", "add $m3, $m3, 6\n");
    let test = "cmpult $m4, $m3, $m2\n";
    let case =
        COUNTED_CASE[..COUNTED_CASE.find("expect.left").unwrap()].replace("count + 1", "count");
    for body in [
        format!("bri 3f\n 1: {add} 3: brnzdec $m2, 1b\n"),
        format!("1: brz $m2, 2f\n {add} sub $m2, $m2, 1\n bri 1b\n"),
        format!("{limit} bri 3f\n 1: {add} {step} 3: {test} brnz $m4, 1b\n"),
        format!("{limit} 1: {test} brz $m4, 2f\n {add} {step} bri 1b\n"),
    ] {
        let sandbox = Sandbox::new(&format!("main: setzi $m1, 0\n {body}{end}"), &case);
        assert_eq!(each(&tune(&sandbox)["changes"], "kind"), json!(["rpt"]), "{body}");
        for count in [0, 1, 2, 65536, 65537, 140000] {
            sandbox.run(&format!("t.S -p count={count}")).exits(0);
        }
    }
}

#[test]
fn the_source_keeps_labels_aliases_and_lines_and_refuses_other_defines() {
    let sandbox = Sandbox::new(COUNTED, COUNTED_CASE);
    sandbox.ipusim("tune case.toml -o t.S --random 4").exits(0).prints("only for      STEP=3");
    let text = sandbox.read("t.S");
    for part in ["#define sum m1", "again:", "$sum, $sum, 3", "k.S:6  add $sum, $sum, STEP"] {
        assert!(text.contains(part), "no {part} in {text}");
    }
    sandbox.run("t.S -p step=4").refuses("tuned for other defines");
}

#[test]
fn each_set_of_defines_gets_its_version() {
    let sandbox = Sandbox::new(COUNTED, &COUNTED_CASE.replace("step = 3", "step = [3, 5]"));
    assert_eq!(tune(&sandbox)["defines"], json!([{ "STEP": "3" }, { "STEP": "5" }]));
    for step in [3, 5] {
        assert_eq!(
            sandbox.run(&format!("t.S -p step={step} --json")).exits(0).json()["cycles"],
            6 * 108
        );
    }
    let one = sandbox.ipusim("tune case.toml -p step=5 --json --random 4").exits(0).json();
    assert_eq!(one["defines"], json!([{ "STEP": "5" }]));
}

#[test]
fn of_many_sets_of_defines_the_default_is_proved_at_all_its_shapes() {
    let many = "count = [100, 50], step = { min = 1, max = 20, default = 3 }";
    let tuning = tune(&Sandbox::new(COUNTED, &COUNTED_CASE.replace("count = 100, step = 3", many)));
    assert_eq!(
        [&tuning["defines"], &tuning["proof"]["combinations"], &tuning["uncovered"]],
        [&json!([{ "STEP": "3" }]), &json!(2), &json!(38)]
    );
}

#[test]
fn an_original_that_faults_with_other_parameters_is_not_tuned() {
    let case = "params.at = [0, 2]\n".to_owned() + &PAIR_CASE.replace("m2 = 1", "m2 = 'at'");
    let source = format!("main: {PAIR} ld32 $m3, $m0, $m2, 0\n exitz $mzero\n");
    let sandbox = Sandbox::new(&source, &case);
    sandbox.ipusim("tune case.toml -o t.S").exits(1).prints("exception with at=2: nothing");
    assert!(!sandbox.path("t.S").exists());
}

#[test]
fn a_change_that_slows_another_combination_is_dropped() {
    let sandbox = Sandbox::new(COUNTED, &COUNTED_CASE.replace("count = 100", "count = [100, 0]"));
    let tuning = tune(&sandbox);
    assert_eq!((&tuning["status"], &tuning["saved"]), (&json!("unchanged"), &json!(0)));
    assert!(tuning["dropped"][0]["reason"].as_str().unwrap().contains("slower with count=0"));
}

#[test]
fn steps_with_their_own_defines_and_sources_become_one_source() {
    let store = |name| {
        format!(
            ".globl {name}\n{name}: setzi $a0, VALUE\n setzi $m1, 0\n st32 $a0, $m0, $m1, AT\n exitz $mzero\n"
        )
    };
    let case = "\
        registers = { m0 = '&y' }
        buffers.y = { dtype = 'u32', len = 2 }
        expect.y = { dtype = 'u32', values = [7, 9] }
        steps = [
          { entry = 'one', sources = ['k.S', 'other.S'], defines = { VALUE = 7, AT = 0 } },
          { entry = 'two', sources = ['other.S'], defines = { VALUE = 9, AT = 1 } },
        ]";
    let sandbox = Sandbox::new(&store("one"), case).with("other.S", store("two"));
    assert_eq!(each(&tune(&sandbox)["changes"], "saved"), json!([6, 6]));
    assert_eq!(
        each(&sandbox.run("t.S --json").exits(0).json()["steps"], "cycles"),
        json!([18, 18])
    );
}

#[test]
fn a_table_of_labels_moves_with_the_code() {
    let source = format!(
        "main: setzi $m3, table\n ld32 $m3, $m3, $m2\n br $m3\n\
         zero: {PAIR} exitz $mzero\n one: {PAIR} exitz $mzero\n\
         .data\n .p2align 2\n table: .long zero, one\n"
    );
    let sandbox = Sandbox::new(&source, &PAIR_CASE.replace("m2 = 1", "m2 = 0"));
    assert_eq!(tune(&sandbox)["saved"], 6);
    sandbox.with("case.toml", PAIR_CASE).run("t.S").exits(0);
}

#[test]
fn code_that_computes_an_address_of_code_is_left_alone() {
    for jump in [
        "setzi $m3, ways\n shl $m2, $m2, 4\n add $m3, $m3, $m2\n br $m3",
        "setzi $m3, ways\n add $m3, $m3, 16\n st32 $m3, $m0, 0\n ld32 $m3, $m0, 0\n br $m3",
        "get $m3, $PC\n add $m3, $m3, 28\n br $m3",
        "call $lr, 1f\n 1: add $lr, $lr, 24\n br $lr",
        "setzi $m3, 0x4c024\n br $m3",
    ] {
        let source =
            format!("main: {PAIR} {jump}\nways: {PAIR} exitz $mzero\n {PAIR} exitz $mzero\n");
        let tuning = tune(&Sandbox::new(&source, PAIR_CASE));
        assert_eq!(tuning["status"], "unchanged", "{jump}");
        assert_eq!(
            (&tuning["dropped"], tuning["untouched"].as_array().unwrap().len()),
            (&json!([]), 1)
        );
    }
}

#[test]
fn a_function_that_the_supervisor_may_call_gets_no_bundle() {
    let source = format!(
        ".supervisor\nother: call $lr, shared\n br $lr\n.worker\n.p2align 3\n\
         main: setzi $m3, 50\n call $lr, shared\n {PAIR} exitz $mzero\n\
         shared: add $m4, $m3, 1\n brnzdec $m3, shared\n br $lr\n"
    );
    assert_eq!(
        each(&tune(&Sandbox::new(&source, PAIR_CASE))["changes"], "kind"),
        json!(["bundle"])
    );
}

#[test]
fn a_misaligned_bundle_is_aligned() {
    let source = ".p2align 3\nmain: setzi $m1, 9\n1: { brnzdec $m1, 1b ; setzi $a0, 7 }\n st32 $a0, $m0, 0\n exitz $mzero\n";
    let tuning = tune(&Sandbox::new(source, PAIR_CASE));
    assert_eq!(
        (each(&tuning["changes"], "kind"), &tuning["saved"]),
        (json!(["align"]), &json!(6 * 9))
    );
}

#[test]
fn a_race_is_not_tuned_but_a_kernel_over_its_budget_is() {
    let source = format!("main: {PAIR} exitz $mzero\n");
    let sandbox = Sandbox::new(&source, &format!("max_cycles = 18\n{PAIR_CASE}"));
    sandbox.run("").exits(1);
    tune(&sandbox);
    sandbox.run("t.S").exits(0);
    let allowed = "{ kind = 'write-race', at = 'main', why = 'they run in step' }";
    let racy = Sandbox::new(
        &source.replace("setzi $a0, 7", "get $m3, $WSR\n st32 $m3, $m0, 0\n setzi $a0, 7"),
        &format!("context = 'all-workers'\nallow = [{allowed}]\n{PAIR_CASE}"),
    );
    racy.run("--check").exits(0);
    racy.ipusim("tune case.toml -o t.S").exits(1).says("write-race");
    assert!(!racy.path("t.S").exists());
}

#[test]
fn a_line_that_the_case_allows_is_still_allowed_in_the_tuned_source() {
    let source = format!("main: {PAIR} st32 $a0, $m0, 1\n exitz $mzero\n");
    let allow = "allow = [{ kind = 'store-past-buffer', at = 'k.S:4', why = 'it is padded' }]";
    let sandbox = Sandbox::new(&source, &format!("{allow}\n{PAIR_CASE}"));
    assert_eq!(tune(&sandbox)["saved"], 6);
    sandbox.run("t.S --check").exits(0);
    sandbox.with("case.toml", PAIR_CASE).run("t.S --check").exits(1);
}

#[test]
fn junk_in_a_buffer_that_is_no_output_does_not_spoil_the_proof() {
    let source = format!("main: {PAIR} ld32 $m3, $m4, 1\n st32 $m3, $m4, 0\n exitz $mzero\n");
    let case =
        PAIR_CASE.replace("m2 = 1", "m4 = '&spare'") + "buffers.spare = { dtype = 'u32', len = 2 }";
    assert_eq!(tune(&Sandbox::new(&source, &case))["proof"]["trials"], 4);
}

#[test]
fn declared_stack_sizes_are_kept() {
    let source = format!(
        "#include \"poplar/StackSizeDefs.hpp\"\n.section .text.main\nDEF_STACK_USAGE 8 .text.main\n\
         main: {PAIR} exitz $mzero\nDEF_STACK_SIZE_OWN 4 * 4 other\nother: br $lr\n"
    );
    let sandbox = Sandbox::new(&source, PAIR_CASE);
    assert_eq!(tune(&sandbox)["saved"], 6);
    let text = sandbox.read("t.S");
    assert!(text.contains("DEF_STACK_USAGE 8 .text.main\nDEF_STACK_SIZE_OWN 16 other\n"), "{text}");
}

#[test]
fn the_output_replaces_no_input() {
    let sandbox = Sandbox::new(COUNTED, COUNTED_CASE).with("copy.S", COUNTED);
    for args in ["-o k.S", "-o case.toml", "copy.S -o copy.S", "copy.S -o k.S"] {
        sandbox.ipusim(&format!("tune case.toml {args}")).exits(2);
    }
    assert_eq!([sandbox.read("k.S"), sandbox.read("copy.S")], [COUNTED; 2]);
}

#[test]
#[ignore = "needs ../shared"]
fn the_real_softmax_gets_a_tenth_faster_and_passes_other_shapes() {
    let shared = ipusim_testkit::shared();
    let case = "\
        entry = 'attention_softmax'
        sources = ['k.S']
        params = { rows = [12, 1, 7], keys = [333, 1, 100, 383] }
        registers = { m2 = '&out', m3 = '&scores', m4 = 'rows', m5 = 'keys' }
        buffers.scores = { dtype = 'f16', len = '384 * rows', random = 'normal', std = 16 }
        buffers.out = { dtype = 'f16', len = '400 * rows' }
        [defines]
        ATTENTION_SOFTMAX_SYMBOL = 'attention_softmax'
        ATTENTION_FULL_BLOCK = 0
        ATTENTION_KEY_BLOCK_COLUMNS = 384
        ATTENTION_SCALE_BITS = 0x3df15bef";
    let source = fs::read_to_string(shared.join("seeds/attention_softmax.S")).unwrap();
    let sandbox = Sandbox::new(&source, case);
    let tuning =
        sandbox.ipusim("tune case.toml -p rows=12 -p keys=333 -o t.S --json --random 4").json();
    assert!(10 * tuning["saved"].as_u64().unwrap() >= tuning["old"]["cycles"].as_u64().unwrap());
    sandbox.ipusim("diff case.toml k.S t.S").exits(0);
}
