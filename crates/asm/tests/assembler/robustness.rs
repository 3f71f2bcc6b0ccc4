//! No input makes the assembler, the linker or the renderer panic.

use ipusim_asm::Options;
use ipusim_program::link;
use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::RngSeed;

use crate::try_with;

pub fn seeded(cases: u32) -> ProptestConfig {
    ProptestConfig {
        cases,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    }
}

/// Lines that are sound in the right company, to be damaged at random.
const LINES: &str = r##"#define F(a, ...) a ## __VA_ARGS__ #a
#define R m1
#if defined R && (1 << 2) > 'a'
#else
#endif
#include "h.h"
F(x, 1) /* c */ // d
.macro M a, b=2 c:vararg
.Lx\@: add $\a\(), $R, \b
.endm
M m0 (1 + 2) "x;y"
.rept 2
.irp n, 1, 2
.endr
.ifc a, b
.if . - main
.endif
1: { rpt 2, (2f - 1b) / 8 - 1; fnop }
2: { ld64step $a0:1, $mzero, $R+=, 1; f16v4mul $a2:3, $a4:BL, $a2:3 }
main: ldconst $a0, -1.5e1h
brz $m0, main + 4
.set x, y - 1f
.section .data.x, "aw", @progbits
.long x, main@abs19@s2
.ascii "a\x41\n"
.fill 2, 4, -1
.p2align 3,,4
.comm y, 4, 4
.reloc ., R_COLOSSUS_RUN, main
.size main, . - main"##;

const SPLINTERS: &[&str] = &[
    "",
    "\n",
    " ",
    ",",
    ";",
    "(",
    ")",
    "{",
    "}",
    "\"",
    "'",
    "\\",
    "\\\n",
    "#",
    "##",
    "$",
    ":",
    ".",
    "=",
    "-",
    "@",
    "/*",
    "é",
    "\u{a0}",
    "\t",
    "\x1b",
    "0",
    "99999999999999999999",
    "-0x8000000000000000",
    "F(",
    "R",
    "\\a",
];

fn damaged_line() -> impl Strategy<Value = String> {
    let damage = proptest::option::weighted(0.3, (0..80usize, 0..4usize, select(SPLINTERS)));
    (select(LINES.lines().collect::<Vec<_>>()), damage).prop_map(|(line, damage)| {
        let Some((at, removed, inserted)) = damage else { return line.into() };
        let at = at % (line.len() + 1);
        format!("{}{inserted}{}", &line[..at], &line[line.len().min(at + removed)..])
    })
}

fn survive(source: &str) {
    let options = Options::default();
    let object = try_with(source, &options, &[("h.h", "#pragma once\n#define H(x) x")]);
    let entry = object
        .and_then(|object| link(&[object], options.arch))
        .and_then(|program| program.entry("main"));
    if let Err(errors) = entry {
        assert!(errors.to_string().contains("error"));
    }
}

proptest! {
    #![proptest_config(seeded(1500))]

    #[test]
    fn damaged_programs(lines in proptest::collection::vec(damaged_line(), 1..8)) {
        survive(&lines.join("\n"));
    }

    #[test]
    fn arbitrary_text(characters in proptest::collection::vec(any::<char>(), 0..40)) {
        survive(&String::from_iter(characters));
    }
}
