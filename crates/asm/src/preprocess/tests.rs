//! The preprocessor's output, space for space.

use ipusim_isa::Arch;
use ipusim_program::SourceFile;

use crate::{Options, Session, sdk};

const FILES: [(&str, &str); 5] = [
    ("src/near.h", "near\n#include \"deep/once.h\""),
    ("src/deep/once.h", "#pragma once\nonce\n#include \"beside.h\"\n"),
    ("src/deep/beside.h", "beside"),
    ("lib/near.h", "far"),
    ("lib/poplar/AvailableVTypes.h", "own"),
];

#[track_caller]
fn check(source: &str, expected: &str) {
    let defines = [("GIVEN", "1"), ("GIVEN", "2")].map(|(name, value)| (name.into(), value.into()));
    let options =
        Options { defines: defines.into(), include: vec!["lib".into()], ..Options::default() };
    let mut session = Session::new(&options, &FILES);
    let text = super::preprocess(SourceFile::new("src/k.S", source), &mut session);
    let warnings = session.report.finish().unwrap_or_else(|errors| panic!("{errors}"));
    assert!(warnings.is_empty(), "{}", warnings[0]);
    assert_eq!(text.string.trim_end(), expected, "from {source:?}");
}

#[test]
fn names_expand_after_any_punctuation_with_no_space_added() {
    check("#define N a6\n$N+=, $N:BL .text.N \\N N\\()", "$a6+=, $a6:BL .text.a6 \\a6 a6\\()");
    check("#define F(x) x\nF(a).kernel F( b )", "a.kernel b");
    check("#define PAIR a4:\\\n  5\n$PAIR", "$a4: 5");
}

#[test]
fn a_space_keeps_tokens_from_fusing() {
    check("#define N 4\n#define M -1\n#define E\nN.x N+1 -M +E+ E a E", "4 .x 4 +1 - -1 + + a");
}

#[test]
fn numbers_strings_and_open_quotes_hide_names() {
    check("#define N 4\n8_N 0xe+N 2f-1f \"N\" N it's N\nN", "8_N 0xe+N 2f-1f \"N\" 4 it's N\n4");
}

#[test]
fn pasting_may_leave_two_tokens_touching() {
    let join = "#define J(a, b) a ## b\n#define xy 7\n";
    check(
        &format!("{join}J(x, \\P) J(\\T\\(), _s) J(x, y) J(, y) J(x,) J(,)."),
        "x\\P \\T\\()_s 7 y x .",
    );
    check("#define N 3\n#define J(a, b) a ## b\n#define K(a, b) J(a, b)\nJ(m, N) K(m, N)", "mN m3");
    check("#define J(a, b, c) [a ## b ## c]\nJ(1,,3) J(,,3) J(,,)", "[13] [3] []");
}

#[test]
fn stringizing_escapes_quotes() {
    check("#define S(x) #x # y\nS( a  +\n\"b\\n\" )", r#""a + \"b\\n\"" # y"#);
}

#[test]
fn variadic_macros() {
    check("#define V(a, ...) a: __VA_ARGS__\nV(1, 2, (3, 4)) V(5)", "1: 2, (3, 4) 5:");
    check("#define V(a, rest...) f(a, ## rest)\nV(1) V(1, 2)", "f(1) f(1,2)");
    check("#define V(...) a __VA_OPT__((b),) __VA_ARGS__\nV() V(c)", "a a (b), c");
}

#[test]
fn a_macro_does_not_expand_inside_itself() {
    check("#define A B + A\n#define B A\n#define F(x) x F\nA F(F)(1)", "A + A F F(1)");
    check("#define f(a) a*g\n#define g(a) f(a)\nf(2)(9)", "2*9*g");
}

#[test]
fn a_call_may_span_lines_and_a_bare_name_is_no_call() {
    check("#define F(a, b) b a\nF\n(1,\n#if 0\n3\n#endif\n2)\nF\nx", "2 1\nF\nx");
}

#[test]
fn comments_and_continued_lines_vanish() {
    check("a/* b\n*/c // d \\\ne\n# f's\nlo\\\nng \\  \nline", "a c\nlong line");
}

#[test]
fn conditions_follow_c() {
    for condition in [
        "1 + 2 << 3 == 24 && (6 & 3 + 1) == 4",
        "-1 > 0U && -1 < 0 && 0xFFFFFFFFU > 0 && -8 >> 1 == -4",
        "defined GIVEN && defined(__IPU__) && !defined(NOTHING) && !NOTHING",
        "1 || 1 / 0",
        "(0 ? 1 / 0 : 7) % 4 == 3 && 'a' == 97 && 010 == 8",
        "GIVEN == 2 && __IPU_ARCH_VERSION__ == 21",
        "CTXT_WORKERS == 6 && !defined CTXT_WORKERS",
        "__has_include(<near.h>) && !__has_include(\"absent.h\")",
    ] {
        check(&format!("#if {condition}\nyes\n#else\nno\n#endif"), "yes");
    }
}

#[test]
fn only_one_branch_is_taken_and_the_rest_may_be_anything() {
    check(
        "#if 0\n#if 1 / 0\n#else\nit's C++\n#endif\n#elif 1\na\n#elif 1 / 0\nb\n#else\nc\n#endif",
        "a",
    );
    check("#ifndef GIVEN\n#error no\n#elifdef GIVEN\na\n#endif", "a");
}

#[test]
fn includes_are_found_beside_the_includer_first() {
    check(
        "#include \"near.h\"\n#include \"deep/once.h\"\n#include <near.h>",
        "near\nonce\nbeside\nfar",
    );
    check("#define NAME <poplar/AvailableVTypes.h>\n#include NAME", "own");
}

#[test]
fn built_in_constants_give_way_to_the_source() {
    let include = "#include <arch/gc_tile_defines.h>\n";
    check(&format!("{include}CTXT_WORKERS CSR_W_FP_CTL__INDEX"), "6 258");
    check(&format!("#define CTXT_WORKERS 4\n{include}CTXT_WORKERS"), "4");
    check(&format!("{include}#define CTXT_WORKERS 4\nCTXT_WORKERS"), "4");
    check(
        &format!("{include}.set CTXT_WORKERS, 4\nCTXT_WORKERS"),
        ".set CTXT_WORKERS, 4\nCTXT_WORKERS",
    );
}

#[test]
fn built_in_constants_are_macros_however_their_names_are_first_met() {
    let include = "#include <arch/gc_tile_defines.h>\n";
    check(&format!("CTXT_WORKERS\n{include}CTXT_WORKERS"), "CTXT_WORKERS\n6");
    check(&format!("{include}#ifdef CTXT_WORKERS\nyes\n#endif"), "yes");
    check(&format!("{include}#define J(a, b) a ## b\nJ(CTXT_, WORKERS)"), "6");
    check(&format!("{include}a CTXT_\\\nWORKERS"), "a 6");
    let again = "#include <poplar/TileConstants.hpp>\n";
    check(&format!("{include}#undef CTXT_WORKERS\n{again}CTXT_WORKERS"), "CTXT_WORKERS");
}

#[test]
fn the_table_of_constants_matches_the_text_of_their_header() {
    for arch in [Arch::Ipu2, Arch::Ipu21] {
        let header = sdk::header(sdk::HEADERS[0], arch).unwrap();
        for constant in sdk::constants_in(&header, arch).unwrap() {
            assert_eq!(header.span(constant.name_range()).text(), &*constant.name);
            assert_eq!(header.span(constant.digits_range()).text(), constant.value.to_string());
        }
    }
}

#[test]
fn line_file_and_counter() {
    check(
        "__LINE__ __FILE__\n#line 70 \"x.c\"\n__LINE__ __FILE__ __COUNTER__ __COUNTER__",
        "1 \"src/k.S\"\n70 \"x.c\" 0 1",
    );
}
