//! Whole messages, as a user reads them.

use ipusim_program::Diagnostics;

use crate::linking::try_link;
use crate::{errors, object};

macro_rules! snapshots {
    ($($name:ident: $text:expr;)+) => {$(
        #[test]
        fn $name() {
            insta::assert_snapshot!($text.to_string());
        }
    )+};
}

fn entry_errors(first: &str, second: &str, entry: &str) -> Diagnostics {
    try_link(first, second).and_then(|program| program.entry(entry)).unwrap_err()
}

snapshots! {
    near_misses: errors(
        "#define mCount m3\nf16v4mull $a0:1, $a0:1, $a2:3\nadd $mCont, $m0, 1\nld32step $a0, $mzero, $m16+=, 1\n\
         .secton .text\nget $m0, $WRS\nsetzi $m0, CTXT_WORKER * 2 + 1\nret\nbri .Llop\n.Lloop:"
    );
    operand_forms: errors(
        "add $m0, $m0, 70000\nf16v4add $a0, $a2:3, $a4:5\nld64step $a0:1, $mzero, $m2, 1\n\
         ld64 $a1:2, $m0, 0\nmov $m0, 5\nexitz\nld32 $m0, $sp $mzero, 0"
    );
    expansion_chain: errors(
        "#define sums a5:6\n#define CLEAR(r) zero r\n.macro INNER op\n  \\op $sums, $sums, $azeros\n.endm\n\
         .macro OUTER\n  .rept 3\n    INNER f32v2add\n  .endr\n  CLEAR($m0:1)\n.endm\nOUTER\n"
    );
    missing_define: errors("setzi $m7, COLUMNS / 16 - 1\nldconst $a4, SCALE_BITS\nadd $m0, $m0, COLUMNS\n");
    missing_header: errors("#include \"poplar/TileConstants.h\"\n#include <mine.h>\nnever reached\n");
    wrong_context: errors("runall $m0, $m1, 0\nget $m0, $FP_ICTL\n.supervisor\nsetzi $a0, 0\n");
    bundles: errors("{ fnop\n  nop }\n{ ld32 $a0, $m0, 0; setzi $a0, 1 }\n{ nop }\n{ nop; fnop; fnop }\n{ bad; fnop }\n");
    repeats: errors(".align 8\nrpt 4, 0\nnop\n{ rpt 4, 1; fnop }\n{ nop; fnop }\nnop\n");
    macro_calls: errors(".macro M a\nlabel: nop\n.endm\nM 1\nM 2\nM $a0: 1\n");
    pasted_characters: errors("nop // “fine” here\nadd $m0,\u{a0}$m0, 1\n").to_string() + "\n\n" + &errors("#include “a.h”\n").to_string();
    warnings: Diagnostics(object("#define N 1\n#define N 2\n#defin M 3\n#warning look\nld32 $m0, $a3, 0\n.data\nnop\n").warnings);
    undefined_symbols: entry_errors("main: call $lr, helper\nsetzi $m0, ROWS\nbri mian", "helper: nop", "main");
    unknown_entry: entry_errors(".globl softmax, cast\nsoftmax: nop\ncast: nop\nlocal:", "", "sofmax");
    link_errors: entry_errors(".globl f\nf: cmpult $m0, $m0, f\nbri f + 2", ".globl f\nf:", "f");
    too_much_data: entry_errors("main: nop\n.data\n.space 400000\n.space 400000", "", "main");
    unloaded_section: entry_errors("main: setzi $m0, table\n.section tables\ntable: .long 1", "", "main");
}

#[test]
fn errors_stop_at_a_cap() {
    let Diagnostics(shown) = errors(&"bad\n".repeat(1000));
    assert_eq!(shown.len(), Diagnostics::MAX_ERRORS + 1);
    assert_eq!(shown[Diagnostics::MAX_ERRORS].message, "stopped after 20 errors");
}
