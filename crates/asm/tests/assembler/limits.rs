//! Input that would take for ever is refused, with a place and a short message.

use ipusim_asm::Options;

use crate::{bytes, try_with};

fn lines(count: usize, line: impl Fn(usize) -> String) -> String {
    (0..count).map(|index| line(index) + "\n").collect()
}

#[track_caller]
fn assert_limit(source: &str, what: &str) {
    let files = [("k.S", source)];
    let Err(errors) = try_with(source, &Options::default(), &files) else {
        panic!("no limit was met")
    };
    let (last, text) = (errors.0.last().unwrap(), errors.to_string());
    assert!(last.message.contains(what) && last.primary.is_some() && text.len() < 4000, "{text}");
}

#[test]
fn recursion() {
    assert_limit("#include \"k.S\"", "nested includes");
    assert_limit(".include \"k.S\"", "nested includes");
    assert_limit(".macro M\nM\nM\n.endm\nM", "nested macro expansions");
    assert_limit(
        &(lines(300, |n| format!("#define A{n} A{}", n + 1)) + "A0"),
        "nested macro expansions",
    );
    assert_limit(
        &format!("#define F(x) x\n{}1{}", "F(".repeat(300), ")".repeat(300)),
        "inside arguments",
    );
}

#[test]
fn the_longest_chain_of_expansions_is_shown_short() {
    let defines = lines(250, |n| format!("#define A{n} A{}", n + 1));
    assert_limit(
        &format!("{defines}#define A250 M\n.macro M\nA0\n.endm\nM"),
        "nested macro expansions",
    );
}

#[test]
fn defines_that_double() {
    assert_limit(
        &(lines(60, |n| format!("#define A{n} A{0} A{0}", n + 1)) + "A0"),
        "preprocessor tokens",
    );
}

#[test]
fn long_text() {
    assert_limit(
        &format!(".rept 1000000\n.ascii \"{}\"\n.endr", "a".repeat(1000)),
        "expanded text",
    );
}

#[test]
fn repetitions_of_nothing() {
    assert_limit(".rept 1500000\n.rept 1500000\n.endr\n.endr", "passes");
    assert_limit(".rept 1 << 62\n.endr", "passes");
}

#[test]
fn expressions() {
    for start in [".byte ", "setzi $m0, (", "#if "] {
        assert_limit(&format!("{start}{}", "(".repeat(200_000)), "nesting");
        assert_limit(&format!("{start}{}", "~".repeat(200_000)), "nesting");
    }
    assert_limit(&format!(".long x{}", "+x".repeat(20_000)), "terms");
}

#[test]
fn sections() {
    for source in [".space 1 << 40", ".fill 1 << 61, 8", ".org 1 << 31", ".comm x, 1 << 30"] {
        assert_limit(source, "bytes in all sections");
    }
}

#[test]
fn symbols_that_double_are_worked_out_once() {
    let chain = lines(60, |n| format!(".set s{n}, s{0} + s{0} - s{0}", n + 1));
    assert_eq!(bytes(&format!("{chain}.byte s0\n.set s60, 7")), [7]);
}
