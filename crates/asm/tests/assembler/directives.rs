//! Expressions, gas macros, conditionals, data and sections.

use ipusim_asm::Options;
use ipusim_program::{Binding, Definition, SectionKind, SymbolKind};

use crate::{assert_refused, bytes, object, try_with};

#[track_caller]
fn text(source: &str) -> String {
    String::from_utf8(bytes(source)).unwrap()
}

#[test]
fn expressions_have_the_assemblers_precedence() {
    for (expression, value) in [
        ("1+2<<3", 17),
        ("6&3+1", 3),
        ("1|2&4", 0),
        ("2*3%4", 2),
        ("7-2-1", 4),
        ("1 < 2", -1),
        ("1 + 1 == 2 && 3 <> 4", 1),
        ("0 && 0 || 5", 1),
        ("!5 + !0 + ~0", 0),
        ("0 ! -2", 1),
        ("-1 >> 60", 15),
        ("-7 / 2", -3),
        ("-7 % 2", -1),
        ("0x10 + 0b11 + 010 + 'a' + '\\n' + 1ULL", 135),
        ("';' + ',' + '#'", 138),
        ("0xffffffffffffffff", -1),
    ] {
        assert_eq!(bytes(&format!(".quad {expression}")), i64::to_le_bytes(value), "{expression}");
    }
}

#[test]
fn a_symbol_has_the_value_it_had_when_it_was_used() {
    assert_eq!(bytes(".byte x\n.set x, 1\n.byte x\nx = x + 1\n.byte x"), [1, 1, 2]);
    assert_eq!(
        bytes("a: .set n, c - b\n.byte n\nb: .byte 0, 0\nc: .byte n, . - a"),
        [2, 0, 0, 2, 4]
    );
    assert_eq!(bytes("a: .set p, a + 1\n.byte p - a\n.set p, p + 2\n.byte p - a"), [1, 3]);
}

#[test]
fn numeric_labels_mean_the_nearest_one() {
    assert_eq!(bytes("0: 1: .byte 1f - 1b, 0\n1: .byte 1f - 1b\n1: .byte 1b - 0b"), [2, 0, 1, 3]);
}

#[test]
fn constants_need_no_include_and_give_way_to_symbols() {
    assert_eq!(
        bytes(
            ".byte CTXT_WORKERS, 1 << CSR_W_FP_CLR__ZAACC__SHIFT\n.set CTXT_WORKERS, 2\n.byte CTXT_WORKERS"
        ),
        [6, 8, 2]
    );
}

#[test]
fn a_constant_that_is_set_too_late_gets_a_warning() {
    assert_eq!(
        bytes(".ifndef CTXT_WORKERS\n.set CTXT_WORKERS, 2\n.endif\n.byte CTXT_WORKERS"),
        [2]
    );
    let warnings =
        |value| object(&format!(".byte CTXT_WORKERS\n.set CTXT_WORKERS, {value}")).warnings.len();
    assert_eq!([6, 2].map(warnings), [0, 1]);
}

#[test]
fn macro_arguments_split_at_commas_and_at_spaces_between_operands() {
    for (call, expected) in [
        ("x - 1 z", "x-1|z|c"),
        ("x -1 z", "x-1|z|c"),
        ("(1 + 2) z", "(1 + 2)|z|c"),
        ("x (1) z", "x|(1)|z"),
        ("4 .text.f", "4|.text.f|c"),
        ("$a4: 5", "$a4:|5|c"),
        ("x,,z", "x|b|z"),
        ("x \"\" z", "x||z"),
        ("x \"p, q;\"", "x|p, q;|c"),
        ("x , y % z", ""),
        ("three=3, one = 1", "1|b|3"),
        ("", "|b|c"),
    ] {
        let source =
            format!(".macro M one, two=b three=c\n.ascii \"\\one|\\two|\\three\"\n.endm\nM {call}");
        match expected {
            "" => assert_refused(&[(&source, "takes 3 arguments")]),
            _ => assert_eq!(text(&source), expected, "{call}"),
        }
    }
}

#[test]
fn a_parameters_name_runs_on_through_dots() {
    let source = ".macro M a\n.ifc \\a.x \\a\\().x, \\a.x 1.x\n.byte \\a\\()0\n.endif\n.endm\nM 1";
    assert_eq!(bytes(source), [10]);
}

#[test]
fn macros_count_calls_define_macros_and_supply_syntax() {
    assert_eq!(
        bytes(".macro N\n.byte \\@\n.endm\n.macro M\nN\n.byte \\@\n.endm\nM\nM"),
        [1, 0, 3, 2]
    );
    assert_eq!(
        bytes(".macro MAKE n v\n.macro \\n k\n.byte \\v + \\k\n.endm\n.endm\nMAKE add 4\nadd 1"),
        [5]
    );
    assert_eq!(
        bytes(
            ".macro M op, rest:vararg\n\\op \\rest\n.endm\nM .byte 1, 2 + 1\nM \".byte 4;\" .byte 5"
        ),
        [1, 3, 4, 5]
    );
    assert_eq!(
        bytes(".macro M\n.byte 1\n.endm\nM\n.purgem M\n.macro M\n.byte 2\n.endm\nM"),
        [1, 2]
    );
}

#[test]
fn a_macro_may_recurse_and_leave_early() {
    let source =
        ".macro DOWN n\n.ifeq \\n\n.exitm\n.endif\n.byte \\n\nDOWN (\\n-1)\n.endm\nDOWN 3\n.byte 9";
    assert_eq!(bytes(source), [3, 2, 1, 9]);
}

#[test]
fn repetitions() {
    assert_eq!(
        bytes(".set i, 0\n.rept 2\n.rept 2\n.byte i\ni = i + 1\n.endr\n.endr\n.rept 0\nbad\n.endr"),
        [0, 1, 2, 3]
    );
    assert_eq!(
        bytes(".irp n, 1, 2+1 4\n.irpc d, 05\n.byte \\n\\d\n.endr\n.endr"),
        [10, 15, 12, 17, 40, 45]
    );
}

#[test]
fn conditionals() {
    for (test, holds) in [
        (".if 2", true),
        (".ifeq 2", false),
        (".ifne 2", true),
        (".iflt -1", true),
        (".ifle 1", false),
        (".ifgt 0", false),
        (".ifge 0", true),
        (".ifdef start", true),
        (".ifndef later", true),
        (".ifb", true),
        (".ifnb x", true),
        (".ifc a b , a b", true),
        (".ifc \"x\", x", false),
        (".ifnc ,", false),
        (".ifeqs \"x\", \"x\"", true),
        (".IFNES \"x\", \"x\"", false),
        (".if (. - start) & 7", true),
    ] {
        let source = format!(
            "start: .byte 7\n{test}\n.byte 1\n.elseif 0\n{{\n.if bad\n.endif\n.else\n.byte 0\n.endif\nlater:"
        );
        assert_eq!(bytes(&source), [7, holds.into()], "{test}");
    }
}

#[test]
fn data() {
    for (source, expected) in [
        (".byte 255, -128; .short -2; .int 0x01020304", &[255, 128, 254, 255, 4, 3, 2, 1][..]),
        (".half 1.0h, -infh, 3", &[0, 0x3c, 0, 0xfc, 3, 0]),
        (".float -1.5, inf", &[0, 0, 0xc0, 0xbf, 0, 0, 0x80, 0x7f]),
        (".double 1", &[0, 0, 0, 0, 0, 0, 0xf0, 0x3f]),
        (".ascii \"a;#\\\"\", \"\\x41\\101\\n\" # comment", b"a;#\"AA\n"),
        (".asciz \"é\"", &[0xc3, 0xa9, 0]),
        (".ascii \"a\" \"b\"", b"ab"),
        (".space 2, 7; .zero 1; .fill 2, 2, 0x0102; .fill 1", &[7, 7, 0, 2, 1, 2, 1, 0]),
        (".uleb128 300; .sleb128 -65, 63", &[0xac, 2, 0xbf, 0x7f, 63]),
        (".byte 1; .balign 4, 9; .p2align 4,,3; .org 5, 8; . = . + 1", &[1, 9, 9, 9, 8, 0]),
        (".byte 1; .align 8", &[1, 0, 0, 0, 0, 0, 0xe0, 0x19]),
        (".short 0x4c010@relative@16@s2; .long 8@abs19@s2", &[4, 0, 2, 0, 0, 0]),
        (".byte 1\n.end\nanything", &[1]),
    ] {
        assert_eq!(bytes(source), expected, "{source}");
    }
}

#[test]
fn other_files_come_in_as_text_or_as_bytes() {
    let files = [("m.inc", "/* no cpp here */\n#define N 1\n.byte N"), ("table.bin", "abcdef")];
    let source =
        ".set N, 2\n.include \"m.inc\"\n.incbin \"table.bin\", 1, 2\n.incbin \"table.bin\", 5";
    assert_eq!(
        try_with(source, &Options::default(), &files).unwrap().sections[0].bytes,
        b"\x02bcf"
    );
}

#[test]
fn sections_take_their_kind_from_name_and_flags() {
    let source = r#"
        .section .text.f((half), "", @progbits
        .byte 1
        .pushsection ".data.x"; .byte 2; .popsection
        .section mine, "aw", @nobits; .zero 3; .previous
        .byte 4
        .section .rodata.str1.1, "aMS", @progbits, 1
        .section .note.mine
        .bss; .zero 1
        .lcomm scratch, 2, 4
    "#;
    let object = object(source);
    let sections: Vec<_> = object
        .sections
        .iter()
        .map(|each| (each.name.as_str(), each.kind, each.bytes.len()))
        .collect();
    let expected = [
        (".text", SectionKind::Code, 0),
        (".text.f((half)", SectionKind::Code, 2),
        (".data.x", SectionKind::Data, 1),
        ("mine", SectionKind::Bss, 3),
        (".rodata.str1.1", SectionKind::ReadOnly, 0),
        (".note.mine", SectionKind::Unloaded, 0),
        (".bss", SectionKind::Bss, 6),
    ];
    assert_eq!(sections, expected);
}

#[test]
fn symbols_keep_their_attributes() {
    let object = object(
        ".globl f\n.type f @function\nnop\nf: nop\n.size f, . - f\n.size unused, . - absent",
    );
    let [symbol] = &object.symbols[..] else { panic!("{:?}", object.symbols) };
    assert_eq!(
        (symbol.binding, symbol.kind, symbol.size),
        (Binding::Global, SymbolKind::Function, 4)
    );
    assert_eq!(symbol.definition, Definition::InSection { section: 0, offset: 4 });
}

#[test]
fn mistakes_are_refused() {
    assert_refused(&[
        (".byte 256", "does not fit"),
        (".byte 1 / 0", "division by zero"),
        (".byte 09", "not a number"),
        (".byte 1,", "expected a number"),
        (".long x@relative@16@s2", "suffix"),
        (".ascii \"open", "closing"),
        (".space -1", "negative"),
        (".align 12", "power of two"),
        (".byte 0, 0\n.org 1", "already past"),
        (".bss\n.byte 1", "only zeros"),
        (".if later\n.endif\n.set later, 1", "`later` is not defined"),
        (".if 1", "no `.endif`"),
        (".if 1\n.else\n.else\n.endif", "already had"),
        (".endif", "no `.if`"),
        (".macro M", "no `.endm`"),
        (".macro M\n.endm\n.macro M\n.endm", "defined twice"),
        (".macro M a:req\n.endm\nM", "needs an argument"),
        (".rept 2", "no `.endr`"),
        ("a:\na:", "defined twice"),
        (".equiv a, 1\n.equiv a, 2", "defined twice"),
        (".set a, b\n.set b, a\n.byte a", "itself"),
        ("a: .data\nb: .byte b - a", "not known until linking"),
        ("bri 1b", "no label `1:`"),
        ("bri 1f", "`1:` has not come"),
        ("bri .Lnowhere", "not defined"),
        (".popsection", "no `.pushsection`"),
        (".error \"stop here\"", "stop here"),
        ("#error stop here", "stop here"),
        ("#if 1", "no `#endif`"),
        ("#if 1 +\n#endif", "ends where"),
        ("#else", "no `#if`"),
        ("#define F(a) a\nF(1, 2)", "takes 1 argument"),
        ("#define F(a) a\nF(1", "no closing"),
        ("/* open", "no `*/`"),
        ("\x1b[1mnop", "escape character"),
        ("add $m0, $m0, −1", "typographic dash"),
        ("#define\u{a0}N 1", "non-breaking space"),
        ("nop\0", "NUL"),
    ]);
}
