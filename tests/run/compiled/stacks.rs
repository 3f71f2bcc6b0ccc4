//! The sizes of stacks, and the compiler's checks of them.

use super::function;
use crate::sandbox::Sandbox;

/// A worker's function that takes `frame` bytes, checks them, uses them and runs `body`.
fn framed(name: &str, frame: u32, body: &str) -> String {
    let code = format!(
        "add $sp, $sp, -{frame}\nsub $m6, $mworker_base, $sp\n\
         cmpult $m6, $m6, __worker_stack_max_growth_plus_one\nbrz $m6, _stackoverflow\n\
         st32 $lr, $sp, $mzero, 0\n{body}\nld32 $lr, $sp, $mzero, 0\nadd $sp, $sp, {frame}\nbr $lr"
    );
    function(name, frame, &code)
}

/// The deepest path, through `b` and `leaf`, takes 3,608 bytes.
fn graph(call_of_leaf: &str) -> String {
    framed("main", 8, "call $lr, a\ncall $lr, b")
        + &framed("a", 2000, "")
        + &framed("b", 1600, call_of_leaf)
        + &framed("leaf", 2000, "")
        + &framed("unused", 30000, "")
}

fn worker_stack(sandbox: &Sandbox) -> u64 {
    let source = std::fs::read_to_string(sandbox.path("k.S")).unwrap();
    let probe = "\n.data\n.globl limit\nlimit: .long __worker_stack_max_growth_plus_one\n";
    std::fs::write(sandbox.path("probed.S"), source + probe).unwrap();
    let case = "expect.limit = { dtype = 'u32', values = [0] }";
    std::fs::write(sandbox.path("probed.toml"), case).unwrap();
    let report = sandbox.ipusim("run probed.toml probed.S --json").json();
    report["mismatches"][0]["first"][0]["actual_bits"].as_u64().unwrap() - 1
}

#[test]
fn a_stack_holds_the_deepest_path_of_the_call_graph() {
    let sandbox = Sandbox::new(&graph("call $lr, leaf"), "sources = ['k.S']");
    assert_eq!(sandbox.run("--check").exits(0).stderr, "");
    assert_eq!(worker_stack(&sandbox), 3608);
}

#[test]
fn calls_through_pointers_count_where_they_are_listed() {
    let call = "setzi $lr, 1f\nbr $m0\n1:";
    let listed =
        |caller| format!(".section .func_ptrs_def.b, \"\", @progbits\n.long {caller}, leaf\n");
    let case = "sources = ['k.S']\nregisters.m0 = '&leaf'";
    Sandbox::new(&(graph(call) + &listed("b")), case).run("--check").exits(0);
    Sandbox::new(&(graph(call) + &listed("gone, b")), case).run("").exits(1).says("stack-overflow");
}

#[test]
fn the_macros_of_hand_written_code_size_the_stack() {
    let source = "#include \"poplar/StackSizeDefs.hpp\"\nDEF_STACK_USAGE 2048 main\n\
        main: add $sp, $mworker_base, -2048\nst32 $mzero, $sp, $mzero, 0\nexitz $mzero";
    let sandbox = Sandbox::new(source, "sources = ['k.S']");
    sandbox.run("--check").exits(0);
    assert_eq!(worker_stack(&sandbox), 2048);
}

#[test]
fn a_stack_that_the_case_makes_too_small_fails_the_check() {
    let case = |bytes| format!("sources = ['k.S']\nstack.worker = {bytes}");
    Sandbox::new(&graph("call $lr, leaf"), &case(3608)).run("").exits(0);
    let ran = Sandbox::new(&graph("call $lr, leaf"), &case(3600)).run("").exits(1);
    ran.says("error[stack-overflow]")
        .says("brz $m6, _stackoverflow")
        .says("`leaf` at")
        .says("`b` at");
}

#[test]
fn endless_recursion_is_an_overflow() {
    let sandbox = Sandbox::new(&framed("main", 8, "call $lr, main"), "sources = ['k.S']");
    sandbox.run("").exits(1).says("error[stack-overflow]").says("more");
}

#[test]
fn the_supervisor_checks_its_stack_from_its_base() {
    let source = ".supervisor\nmain: add $sp, $sp, -FRAME\nsetzi $m5, __supervisor_base\n\
        sub $m5, $m5, $sp\ncmpult $m5, $m5, __supervisor_stack_max_growth_plus_one\n\
        brz $m5, _stackoverflow\nadd $sp, $sp, FRAME\nbr $lr";
    let sandbox = Sandbox::new(source, "sources = ['k.S']");
    sandbox.run("-D FRAME=4096").exits(0);
    sandbox.run("-D FRAME=4104").exits(1).says("error[stack-overflow]").says("supervisor = BYTES");
}

#[test]
fn a_vertex_that_returns_false_says_so() {
    let sandbox = Sandbox::new("main: setzi $m0, RESULT\nexitnz $m0", "sources = ['k.S']");
    sandbox.run("-D RESULT=0").prints("exit status   false");
    sandbox.ipusim("test case.toml -D RESULT=0").prints("exit status false");
    assert!(!sandbox.run("-D RESULT=1").stdout.contains("exit status"));
}
