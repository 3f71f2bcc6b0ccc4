//! `ipusim run --trace`.

use crate::sandbox::{DOUBLE, DOUBLE_CASE, Sandbox};

/// The cycle and the context of each traced line.
fn turns(sandbox: &Sandbox, args: &str) -> Vec<String> {
    let stdout = sandbox.run(args).exits(0).stdout;
    let traced = stdout.lines().take_while(|line| !line.is_empty());
    traced.map(|line| line.split_whitespace().take(3).collect::<Vec<_>>().join(" ")).collect()
}

#[test]
fn each_instruction_shows_what_it_wrote() {
    let ran = Sandbox::new(DOUBLE, DOUBLE_CASE).run("--trace").exits(0);
    ran.prints("$a0 = 0x45004000 (2.0, 5.0)  $a1 = 0x7bffc600 (-6.0, 65504.0)")
        .prints("[y+0] = 0x7bffc60045004000")
        .prints("passed: 1 expectation met");
}

#[test]
fn accumulators_and_control_registers_are_shown() {
    let source = "main:\n setzi $a0, 0x3c00\n uput $TAS, $a0\n f16v4acc $a0:1\n exitz $mzero\n";
    let ran = Sandbox::new(source, "").ipusim("run k.S --trace").exits(0);
    ran.prints("$TAS = 0x3c00").prints("$AACC[0] = 1.0");
}

#[test]
fn contexts_cycles_labels_and_lines_filter_it() {
    let sandbox = Sandbox::new(DOUBLE, &format!("context = 'all-workers'\n{DOUBLE_CASE}"));
    assert_eq!(turns(&sandbox, "--trace").len(), 24);
    assert_eq!(turns(&sandbox, "--trace-from 7 --trace-to 9"), ["7 worker 1", "8 worker 2"]);
    assert_eq!(
        turns(&sandbox, "--trace-from idle --trace-context 0,5"),
        ["18 worker 0", "23 worker 5"]
    );
    let between = turns(&sandbox, "--trace-from k.S:3 --trace-to idle --trace-context 2");
    assert_eq!(between, ["8 worker 2", "14 worker 2"]);
    assert!(turns(&sandbox, "--trace-context supervisor").is_empty());
}

#[test]
fn a_mark_that_is_nowhere_is_refused() {
    let sandbox = Sandbox::new(DOUBLE, DOUBLE_CASE);
    sandbox.run("--trace-from idel").refuses("did you mean `idle`?");
    sandbox.run("--trace-to k.S:99").refuses("no code at or after line 99");
    sandbox.run("--trace-context 6").refuses("from 0 to 5");
    sandbox.run("--trace --json").refuses("cannot be used with");
}
