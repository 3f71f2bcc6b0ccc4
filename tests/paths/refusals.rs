//! Cases that the other paths cannot take.

use std::fs;

use ipusim_testkit::{
    Case,
    cast::{Cast, Format},
    f16,
    softmax::Softmax,
};

use crate::{
    sandbox::{DOUBLE, DOUBLE_CASE, Sandbox},
    sandbox_with,
};

#[track_caller]
fn assert_edits_refused(case: &Case, edits: &[(&str, &str, &str)]) {
    for (old, new, expected) in edits {
        let sandbox = sandbox_with(case);
        let text = fs::read_to_string(sandbox.path("case.toml")).unwrap();
        assert!(text.contains(old), "{old}");
        let sandbox = sandbox.with("case.toml", text.replace(old, new));
        sandbox.ipusim("paths case.toml").refuses(expected).says("case.toml");
    }
}

#[test]
fn another_kind_of_case_is_refused() {
    let ran = Sandbox::new(DOUBLE, DOUBLE_CASE).ipusim("paths case.toml");
    ran.refuses("neither an attention softmax nor a GF8 cast");
}

#[test]
fn a_softmax_must_keep_to_its_convention() {
    let softmax = Softmax::new(vec![f16::ONE; 6], 3, 16, 64);
    let edits = [
        ("m4 = 2", "m4 = 0", "m4 to a count of 1 or more"),
        ("m4 = 2", "m4 = 0xffffffff", "`scores` has 64 bytes"),
        ("m5 = 3", "m5 = 17", "holds the 17 keys"),
        ("\"&scores\"", "5", "m3 to \"&BUFFER\""),
        ("\"&out\"", "\"&out+64\"", "`out` has 128 bytes, but this shape needs 144"),
        ("0x3e000000", "0xbe000000", "the scale is -0.125"),
        ("0x3e000000", "'1 + 1'", "as a 32-bit number"),
        ("file = \"scores.npy\"", "dtype = 'f16', len = 32", "has no contents"),
        ("offset = 72", "offset = 124", "past the end of `out`"),
        ("weights = { buffer = \"out\"", "weights = { buffer = 'scores'", "not the output"),
    ];
    assert_edits_refused(&softmax.case(), &edits);

    let infinite = Softmax { padding: f16::NEG_INFINITY, ..softmax };
    assert_edits_refused(&infinite.case(), &[("m5 = 3", "m5 = 4", "row 0, key 3 is not finite")]);
}

#[test]
fn a_cast_must_keep_to_its_convention() {
    let format = Format::MinNorm { exponent_bits: 4 };
    let cast = Cast { format, values: vec![f16::ONE; 5], scale: f16::ONE };
    let edits = [
        ("{ u16 = 0 }", "{ u32 = 0 }", "not that of a GF8 cast"),
        ("{ u16 = 0 }", "{ u16 = 1 }", "`in` has 10 bytes"),
        ("file = \"param.npy\"", "dtype = 'u32', len = 29, fill = 1", "a min-norm format"),
        ("out = { file = \"out.npy\" }", "", "nothing under `[expect]`"),
    ];
    assert_edits_refused(&cast.case(), &edits);
}
