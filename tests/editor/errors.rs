//! The assembler's errors, as one types.

use crate::client::{Editor, assert_has};

#[test]
fn unsaved_text_gets_errors_and_fixes_and_loses_them() {
    let mut editor = Editor::with(&[("k.S", "/* 🙂 é */ setzi $m0, 1\r\nexitz $mzero\r\n")]);
    assert_eq!(editor.marked("k.S"), [""; 0]);
    editor.replace("k.S", "setzi", "setiz");
    assert_eq!(editor.marked("k.S"), ["setiz"]);
    assert_eq!(editor.fixes("k.S", "|setiz"), ["setiz > setzi"]);
    editor.replace("k.S", "setiz ", "setzi\u{a0}");
    assert_eq!(editor.fixes("k.S", "|setzi"), ["\u{a0} >  "]);
    editor.replace("k.S", "\u{a0}", " ");
    assert_eq!(editor.marked("k.S"), [""; 0]);
}

#[test]
fn a_fault_in_a_header_s_macro_shows_in_both_files_with_its_chain() {
    let header = ".macro INNER r\nadd \\r, \\r, 1\n.endm\n.macro OUTER r\nINNER \\r\n.endm\n";
    let mut editor = Editor::with(&[("k.S", "#include \"m.h\"\nOUTER $a0\n"), ("m.h", header)]);
    assert_eq!(editor.marked("k.S"), ["OUTER $a0"]);
    let related = editor.diagnostics("m.h")[0]["relatedInformation"].clone();
    let chain: Vec<_> =
        related.as_array().unwrap().iter().map(|it| editor.show(&it["location"])).collect();
    assert_eq!(chain, ["m.h:5 INNER \\r", "k.S:2 OUTER $a0"]);

    editor.open("m.h");
    editor.replace("m.h", "add \\r, \\r, 1", "zero \\r");
    assert_eq!([editor.marked("k.S"), editor.marked("m.h")].concat(), [""; 0]);
}

#[test]
fn a_header_that_no_assembly_includes_is_left_alone() {
    let mut editor = Editor::with(&[("k.S", "nop\n"), ("host.h", "int main(void);\n")]);
    editor.open("host.h");
    assert_eq!(editor.marked("host.h"), [""; 0]);
    editor.replace("k.S", "nop", "#include \"host.h\"");
    editor.save("k.S");
    assert_eq!(editor.marked("host.h"), ["int"]);
}

#[test]
fn names_are_still_found_past_any_error() {
    let faults = format!("#include \"gone.h\"\nadd “x”\n{}", "frobnicate\n".repeat(30));
    let mut editor = Editor::with(&[("k.S", &format!("bri done\n{faults}done: nop\n"))]);
    assert_has(&editor.diagnostics("k.S")[0]["message"], "cannot find `gone.h`");
    assert_eq!(editor.definition("k.S", "bri do|ne"), "k.S:34 done");
}

#[test]
fn only_text_that_is_never_assembled_is_dimmed() {
    let source = "#include \"g.h\"\n#include \"g.h\"\n#if 0 // no\n  off1\n  off2\n#else\nnop\n#endif\n\
        .macro PICK n\n.if \\n == 1\nnop\n.elseif \\n == 2\nfnop\n.else\noff3\noff4\n.endif\n.endm\nPICK 1\nPICK 2\n";
    let mut editor = Editor::with(&[("k.S", source), ("g.h", "#ifndef G\n#define G\n#endif\n")]);
    editor.open("g.h");
    assert_eq!(editor.marked("k.S"), ["off1\n  off2", "off3\noff4"]);
    assert_eq!(editor.diagnostics("k.S")[0]["tags"][0], 1);
    assert_eq!(editor.marked("g.h"), [""; 0]);
}

#[test]
fn a_missing_symbol_is_an_error_only_once_a_case_says_what_is_linked() {
    let mut editor = Editor::with(&[
        ("k.S", "main: bri helper\n"),
        ("h.S", ".globl helper\nhelper: exitz $mzero\n"),
    ]);
    assert_eq!(editor.marked("k.S"), [""; 0]);
    editor.write("case.toml", "sources = ['k.S']\n");
    editor.open("case.toml");
    assert_has(&editor.diagnostics("k.S")[0]["message"], "helper");
    editor.replace("case.toml", "'k.S'", "'k.S', 'h.S'");
    assert_eq!(editor.marked("k.S"), [""; 0]);
    assert_eq!(editor.definition("k.S", "|helper"), "h.S:2 helper");
    editor.replace("k.S", "helper", "hepler");
    assert_eq!(editor.fixes("k.S", "|bri"), ["hepler > helper"]);
}
