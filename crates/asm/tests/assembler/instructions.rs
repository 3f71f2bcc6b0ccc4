//! Forms, pseudo-instructions, bundles and `rpt`.

use ipusim_asm::Options;
use ipusim_isa::{Arch, BUNDLE_BIT, FORMS, Form, Instruction, Mode, OperandKind};

use crate::{assert_refused, object, try_with, words, words_of};

/// An instruction of this form, with operands that no other form of its mnemonic could take.
pub fn sample(form: &'static Form) -> Instruction {
    let values = form.operands.iter().zip(1..).map(|(operand, position)| match operand.kind {
        OperandKind::Signed => *operand.range().start(),
        OperandKind::High => 0xabc0_0000,
        OperandKind::Unsigned | OperandKind::Csr => *operand.range().end(),
        OperandKind::Target => 0,
        registers => position * registers.register_count() as i64 % 16,
    });
    form.encode(&values.collect::<Vec<_>>())
}

#[test]
fn every_form_assembles_exactly_where_it_exists() {
    for form in &FORMS {
        let instruction = sample(form);
        for (arch, mode) in
            Arch::ALL.into_iter().flat_map(|arch| [(arch, Mode::Worker), (arch, Mode::Supervisor)])
        {
            let source = format!(".{mode}\n.allow_invalid_repeat\n{instruction}");
            let result = try_with(&source, &Options { arch, ..Options::default() }, &[]);
            let expected =
                (form.since <= arch && form.runs_in(mode)).then(|| vec![instruction.word]);
            assert_eq!(
                result.ok().map(|object| words_of(&object.sections[0].bytes)),
                expected,
                "{arch} {source}"
            );
        }
    }
}

#[test]
fn what_came_with_ipu21_is_named_as_such() {
    for source in ["f8v2tof16 $a0, $a0", "uget $a0, $FP_SCL", "put CSR_S_FP_INFMT__INDEX + 2, $m0"]
    {
        let errors =
            try_with(source, &Options { arch: Arch::Ipu2, ..Options::default() }, &[]).unwrap_err();
        assert!(errors.0[0].message.contains("needs ipu21"), "{errors}");
    }
}

#[test]
fn other_spellings_give_the_same_words() {
    for (written, meant) in [
        ("ADD $sp, $lr, 1", "add $m11, $m10, 1"),
        ("ld64step $ a4 : 5, $mzero, $m1 + =, 1", "ld64step $a4:5, $m15, $m1+=, 1"),
        ("f16v4mul $ap1, $a3:B, $ap9", "f16v4mul $a2:3, $a3:BL, $a14:15"),
        ("f32v2mul $a0:1, $a3:BL, $azeros", "f32v2mul $a0:1, $a3:B, $a14:15"),
        ("ld128 $aq1, $m1, 2", "ld128 $a4:7, $m1, $m15, 2"),
        ("ldb8 $a0, $m1, $m2", "ldb8 $a0, $m1, $m15, $m2"),
        ("ld32 $m0, $m1, $azero, 2", "ld32 $m0, $m1, $m15, 2"),
        ("nop; fnop", "setzi $m14, 0; setzi $a13, 0"),
        ("mov $a2:3, $a4:5; mov $m1, $a2", "or64 $a2:3, $a4:5, $a14:15; atom $m1, $a2"),
        ("zero $m1; zero $a1", "or $m1, $m15, $m15; or $a1, $a15, $a15"),
        ("ldconst $a0, -2", "setzi $a0, 0xffffe; or $a0, $a0, 0xfff00000"),
        ("ldconst $m0, 1 << 20", "setzi $m0, 0; or $m0, $m0, 0x100000"),
        ("ldconst $a0, -1.0h", "setzi $a0, 0xbc00"),
        ("or $a0, $a1, -0x80000000", "or $a0, $a1, 0x80000000"),
        ("sub $m0, $m1, 6", "adds $m0, $m1, -6"),
        ("add $m0, $m1, 32767; add $m0, $m1, 32768", "adds $m0, $m1, 32767; addz $m0, $m1, 32768"),
        ("movnz $m0, $m1, $m2; swap16 $a0, $a1", "movz $m0, $m1, $m2; roll16 $a0, $a1, $a1"),
        ("get $a0, $FP_CTL; put $TAS, $a1", "uget $a0, 2; uput 8, $a1"),
        (
            ".supervisor; put $CR, $m0; ld64putcs $CWEI_2_1 + 4",
            ".supervisor; put 2, $m0; ld64putcs 13",
        ),
        ("and $m0, $m0, (~15 & 255)", "and $m0, $m0, 240"),
        (".allow_invalid_operands; st64 $a3:4, $m0, 0", "st64 $a2:3, $m0, 0"),
        (".allow_optimizations; { fnop; nop }", "{\nnop\nfnop\n}"),
    ] {
        assert_eq!(words(written), words(meant), "{written}");
    }
}

#[test]
fn mov_takes_the_low_form_of_or() {
    assert_eq!(words("mov $m1, $m2"), [0x4221_9000]);
}

#[test]
fn a_half_literal_is_rounded_once() {
    // Just above the tie between 1 and its successor, by less than an f32 can tell.
    assert_eq!(words("setzi $a0, 1.00048828126h")[0] & 0xffff, 0x3c01);
    assert_eq!(words("setzi $a0, 1.00048828125h")[0] & 0xffff, 0x3c00);
}

#[test]
fn a_constant_target_counts_words_and_a_later_symbol_bytes() {
    let fields: Vec<u32> = words(".set early, 64\nbri 64\nbri early\nbri late\n.set late, 64")
        .iter()
        .map(|word| word & 0xffff)
        .collect();
    assert_eq!(fields, [64, 64, 16]);
}

#[test]
fn a_late_value_is_cut_to_its_field_with_a_warning() {
    let object = object("cmpult $m0, $m1, late\n.set late, 0x12345");
    assert_eq!(words_of(&object.sections[0].bytes), words("cmpult $m0, $m1, 0x2345"));
    assert!(object.warnings[0].message.contains("16 bits"));
}

#[test]
fn braces_may_come_from_macros() {
    let source =
        ".macro LINE before, after\n\\before\nfnop\n\\after\n.endm\nLINE \"{nop;\" \"};\"\nLINE";
    let [nop, fnop] = words("nop; fnop")[..] else { panic!() };
    assert_eq!(words(source), [nop | BUNDLE_BIT, fnop | BUNDLE_BIT, fnop]);
}

#[test]
fn optimizations_shrink_a_padded_rpt_to_align_its_body() {
    let body = "{ rpt 2, (2f - 1f) / 8 - 1; fnop }\n1: { nop; fnop }\n{ nop; fnop }\n2:";
    let shrunk = object(&format!(".allow_optimizations\nnop\n{body}"));
    assert_eq!(
        words_of(&shrunk.sections[0].bytes),
        words(".align 8\nnop\nrpt 2, 1\n{ nop; fnop }\n{ nop; fnop }")
    );
    assert_eq!(shrunk.sections[0].align, 8);
    assert_eq!(words(&format!(".allow_optimizations\n{body}")).len(), 6);
}

#[test]
fn the_check_of_a_body_stops_at_an_alignment_or_the_end() {
    assert_eq!(words(".align 8\n{ rpt 2, 5; fnop }\n{ nop; fnop }\n.align 8\nnop").len(), 5);
    assert_eq!(words(".align 8\n{ rpt 2, 5; fnop }").len(), 2);
}

#[test]
fn mistakes_are_refused() {
    assert_refused(&[
        ("add $m0, $m0, 0xffffffff", "cannot take"),
        ("and $m0, $m0, 0x100000", "cannot take"),
        ("or $a0, $a0, 0x100001", "cannot take"),
        ("addz $m0, $m0, -1", "cannot take"),
        ("adds $m0, $m0, $m0", "wrong kind"),
        ("and $m0, $m0, ~15", "cannot start with `~`"),
        ("add $m0, $m0, label\nlabel:", "`label` is not defined"),
        ("a: setzi $m0, 4 + a", "not known until linking"),
        ("a: setzi $m0, a + 4 + 4", "not known until linking"),
        ("setzi $a0, 1.0h + 1", "whole operand"),
        ("f32v2mul $a0:1, $azero:B, $a0:1", "by number"),
        ("ld32step $m0, $m1+=, 1", "too few"),
        ("st32 $m0, $m1, $m2", "wrong kind"),
        ("mov $a0, $m0", "wrong operands"),
        ("mov $m0:1, $m2:3", "wrong operands"),
        ("add $M0, $m0, 1", "`$M0` is not defined"),
        ("sub $m0, $m0, 32768", "-32767 to 32767"),
        ("{ exitz $m0; fnop }", "cannot be in a bundle"),
        ("{ ld32 $azero, $m0, 0; zero $azeros }", "write `$azero`"),
        ("{ nop; fnop", "no `}`"),
        ("nop\nrpt 1, 0\n{ nop; fnop }", "multiple of 8"),
    ]);
}
