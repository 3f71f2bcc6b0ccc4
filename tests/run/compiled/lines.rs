//! C++ lines and names, in every tool.

use std::fs;

use super::{function, object, scale};
use crate::sandbox::Sandbox;

/// `Grid::at`, whose line 2 loads from null, is inlined at line 5.
pub const INLINED: &str = r#"
.file 1 "/elsewhere/src" "grid.cpp"
.globl main
main:   .loc 1 4
        setzi $m0, 0
1:      .loc 1 2 3
        ld32 $m0, $m0, $mzero, 0
2:      .loc 1 6 3
        exitz $mzero

.section .debug_abbrev, "", @progbits
.byte 1, 0x11, 1, 0x10, 0x17, 0, 0                  // A unit, with its line table.
.byte 2, 0x2e, 0, 0x6e, 0x08, 0, 0                  // A function, with its linkage name.
.byte 3, 0x1d, 0, 0x31, 0x13, 0x11, 1, 0x12, 6, 0x58, 0x0b, 0x59, 0x0b, 0, 0, 0
.section .debug_info, "", @progbits
3:      .long 5f - 3b - 4; .short 4; .long 0; .byte 4
        .byte 1; .long 0
4:      .byte 2; .asciz "_ZN4Grid2atEi"
        .byte 3; .long 4b - 3b, 1b, 2b - 1b; .byte 1, 5     // The call: its code, file and line.
        .byte 0
5:
"#;

const GRID: &str =
    "int Grid::at(int i) {\n  return cells[i];\n}\nint main() {\n  at(0);\n  end();\n}\n";

#[test]
fn a_finding_shows_the_cpp_line_and_a_backtrace_from_every_form() {
    let sandbox = scale();
    for source in ["k.S", "k.o", "k.gp"] {
        let report = sandbox.run(&format!("{source} --check -p n=3 --json")).exits(1).json();
        let finding = &report["findings"][0];
        assert_eq!((&finding["file"], &finding["line"]), (&"scale.cpp".into(), &13.into()));
        let ran = sandbox.run(&format!("{source} --check -p n=3"));
        let ran = ran.says("scale.cpp:13:7").says("out[i] = in[i] * factor;");
        ran.says("`Scale::compute` at scale.cpp:13").says("`__runCodelet_Scale` at scale.cpp:5");
    }
}

#[test]
fn an_exception_has_the_same_backtrace_in_both_engines() {
    let source = [
        function("main", 0, "call $lr, _Z4donev\ncall $lr, _Z5outerv\nexitz $mzero"),
        function("_Z4donev", 0, "br $lr"),
        function("_Z5outerv", 0, "setzi $m0, _Z5innerv\nsetzi $lr, 1f\nbr $m0\n1: trap 0"),
        function("_Z5innerv", 0, "ld32 $m0, $mzero, $mzero, 0"),
    ];
    let sandbox = Sandbox::new(&source.concat(), "sources = ['k.S']");
    for engine in ["", "--exact", "--check"] {
        let report = sandbox.run(&format!("--json {engine}")).exits(1).json();
        let notes = report["findings"][0]["notes"].as_array().unwrap();
        let names: Vec<_> = notes.last().unwrap().as_str().unwrap().split('`').collect();
        assert_eq!([names[1], names[3], names[5]], ["inner", "outer", "main"]);
        assert_eq!(names.len(), 7);
    }
}

#[test]
fn an_inlined_function_is_shown_with_its_call() {
    let sandbox = Sandbox::new(INLINED, "sources = ['k.S']").with("grid.cpp", GRID);
    let finding = &sandbox.run("--json").exits(1).json()["findings"][0];
    assert_eq!((&finding["line"], &finding["expanded_from"][0]["line"]), (&2.into(), &5.into()));
    sandbox.run("").says("return cells[i];").says("at(0);").says("`Grid::at`");
}

#[test]
fn a_source_is_sought_in_the_include_folders_and_is_named_even_if_missing() {
    let sandbox = Sandbox::new(INLINED, "sources = ['k.S']").with("moved/src/grid.cpp", GRID);
    sandbox.run("").exits(1).says("/elsewhere/src/grid.cpp:2").says("<source not found>");
    sandbox.run("-I moved").exits(1).says("return cells[i];").says("in the listing it is k.S:7");
}

#[test]
fn our_own_objects_know_their_lines() {
    let source = ".globl main\nmain:\n  nop\n  ld32 $m0, $mzero, $mzero, 0\n";
    let sandbox = Sandbox::new(source, "");
    object(&sandbox, "k");
    sandbox.ipusim("run k.o").exits(1).says("k.S:4:3").says("ld32 $m0, $mzero, $mzero, 0");
}

#[test]
fn the_profile_and_coverage_are_by_cpp_line() {
    let sandbox = scale();
    sandbox.ipusim("profile case.toml k.gp").exits(0).prints("out[i] = in[i] * factor;");
    sandbox.ipusim("test case.toml --source k.gp --coverage k.lcov").exits(0);
    let coverage = fs::read_to_string(sandbox.path("k.lcov")).unwrap();
    assert!(coverage.contains("scale.cpp\n") && coverage.contains("\nDA:13,3\n"), "{coverage}");
}

#[test]
fn the_debugger_breaks_on_cpp_names_and_lines() {
    let script = "break Scale::compute\nbreak scale.cpp:14\nrun\nbacktrace\ncontinue\n";
    let ran = scale().with("script", script).ipusim("debug case.toml k.gp -x script");
    ran.prints("Scale::compute at scale.cpp:11")
        .prints("__runCodelet_Scale at scale.cpp:5")
        .prints("return true;");
}

#[test]
fn an_undefined_symbol_is_demangled() {
    Sandbox::new("main: call $lr, _ZN4Grid2atEi", "").ipusim("run k.S").refuses("`Grid::at`");
}
