//! What a unit takes from outside its own text: files, defines and built-in constants.

use ipusim_asm::{Options, unmentioned_defines};
use ipusim_program::decode_text;

use crate::{assert_refused, bytes, errors, try_with, words};

#[test]
fn latin_1_is_for_comments_only() {
    let text = |bytes: &[u8]| decode_text(bytes).unwrap();
    assert_eq!(
        bytes(&text(b"# \xe9\n.byte 1 // \xe9\n/* \xe9*/.ascii \"\xc3\xa9\"")),
        b"\x01\xc3\xa9"
    );
    for source in [
        &b".ascii \"caf\xe9\""[..],
        b".asciz \"a\", \"b\" \"\xe9\"",
        b".irpc c, \"\xe9\"\n.ascii \"\\c\"\n.endr",
        b"add $m0,\xa0$m0, 1",
        b"#include \"caf\xe9.h\"",
        b".incbin \"caf\xe9\"",
    ] {
        assert_refused(&[(&text(source), "not UTF-8")]);
    }
}

#[test]
fn a_backslash_separates_folders() {
    let files = [("inc/z.h", ".byte 7"), ("inc/new.h", ".byte 7"), ("é", ".byte 7")];
    for source in [
        r#"#include "inc\z.h""#,
        r#"#include "inc\\new.h""#,
        "#if __has_include(\"inc\\z.h\")\n.byte 7\n#endif",
        "#include <poplar\\TileConstants.hpp>\n.byte 7",
        r#".include "inc\z.h""#,
        r#".include "inc\new.h""#,
        r#".include "inc\\z.h""#,
        r#".include "\303\251""#,
    ] {
        let object = try_with(source, &Options::default(), &files).unwrap();
        assert_eq!(object.sections[0].bytes, [7], "{source}");
    }
    assert_refused(&[(r#".incbin "inc\absent""#, "cannot find `inc/absent`")]);
}

#[test]
fn a_define_that_no_source_mentions_is_found() {
    let names = ["ROW", "ROWS", "HEADER", "OFF", "PASTED", "VALUE", "F(x)", "SECOND", "COMMENT"];
    let mut defines = Vec::from(names.map(|name| (name.to_owned(), "1".to_owned())));
    defines.push(("ROWS".into(), "VALUE".into()));
    let options = Options { defines, ..Options::default() };
    let first = "#include \"a.h\"\n#if 0\nOFF\n#endif\n#define J(a) a##TED\n\
                 .byte ROWS, J(PAS), F(2) // COMMENT\n.ascii \"COMMENT\"";
    let objects = [first, ".byte SECOND"]
        .map(|source| try_with(source, &options, &[("a.h", ".byte HEADER")]).unwrap());
    let warnings = unmentioned_defines(&options.defines, objects.iter().map(|it| &it.mentions));
    let found: Vec<_> =
        warnings.iter().map(|it| (it.subject().unwrap(), it.help.concat())).collect();
    assert_eq!(found, [("COMMENT", String::new()), ("ROW", "did you mean `ROWS`?".into())]);
}

#[test]
fn an_undefined_name_is_the_subject_of_its_error() {
    let errors = errors("setzi $m0, ROWS / 2\nbad");
    let names: Vec<_> = errors.0.iter().map(|it| (it.subject(), it.undefined_name())).collect();
    assert_eq!(names, [(Some("bad"), None), (Some("ROWS"), Some("ROWS"))]);
}

#[test]
fn only_a_narrow_store_is_told_of_whole_words() {
    let is_told = |name| errors(&format!("{name} $a0, $m0, 0")).to_string().contains("whole words");
    assert!(["st16", "ST8", "stb16", "stm16", "st16step", "strh", "sb"].into_iter().all(is_told));
    assert!(!["st23", "st128", "ld16"].into_iter().any(is_told));
}

#[test]
fn the_memory_parameters_are_those_of_the_isa() {
    for (name, value) in [
        ("ATOMSIZE", 64),
        ("ELEMSIZE", 16 * 1024),
        ("REGION0_SIZE", 208),
        ("REGION1_SIZE", 416),
        ("SIZE", 624 * 1024),
        ("SIZE_WORDS", 159_744),
        ("REGION0_BASE_ADDR", 0x4c000),
        ("BASE_ADDR", 0x4c000),
        ("BASE_ADDR_WORD", 0x13000),
        ("FULL_ADDRESS_MASK", 0x1f_ffff),
        ("BYTE_ADDRESS_WIDTH", 20),
        ("WORD_ADDRESS_WIDTH", 18),
        ("DWORD_ADDRESS_WIDTH", 17),
        ("NUM_REGIONS", 2),
    ] {
        assert_eq!(words(&format!(".long TMEM_{name}")), [value], "{name}");
    }
}
