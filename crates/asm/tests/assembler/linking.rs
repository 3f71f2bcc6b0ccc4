//! Placement, symbols across units, and the map back to the source.

use ipusim_asm::{Options, load};
use ipusim_isa::{Arch, Mode};
use ipusim_program::{Diagnostics, Object, Program};

use crate::words_of;

pub fn pair(first: &str, second: &str) -> [Object; 2] {
    let files = [("src/a.S", first), ("b.S", second)];
    files.map(|(name, _)| {
        load(name.as_ref(), &Options::default(), &files).unwrap_or_else(|errors| panic!("{errors}"))
    })
}

pub fn try_link(first: &str, second: &str) -> Result<Program, Diagnostics> {
    ipusim_program::link(&pair(first, second), Arch::Ipu21)
}

#[track_caller]
fn link(first: &str, second: &str) -> Program {
    try_link(first, second).unwrap_or_else(|errors| panic!("{errors}"))
}

fn address(program: &Program, name: &str) -> u32 {
    program.symbol(name).unwrap().address
}

fn words_at(program: &Program, name: &str) -> Vec<u32> {
    words_of(program.segment_at(address(program, name)).unwrap().bytes())
}

#[test]
fn addresses_are_filled_in_across_units() {
    let program = link(
        ".supervisor\nmain: call $lr, f\nsetzi $m0, table + 4\nrun $m0, $m0, f\n.data\n.long 0\nown: .long f, own",
        ".globl f, table\n.align 16\nf: nop\nown:\n.rodata\ntable: .long own",
    );
    assert_eq!(
        ["main", "f", "table"].map(|name| address(&program, name)),
        [0x4c000, 0x4c010, 0x50000]
    );
    assert_eq!(words_at(&program, "main"), [0x18a1_3004, 0x1905_0004, 0x1400_0004]);
    assert_eq!(words_at(&program, "table"), [0x4c014]);
    assert_eq!(words_of(program.segment_at(0x50004).unwrap().bytes()), [0, 0x4c010, 0x50008]);
    assert_eq!(program.free_address(), 0x50010);
}

#[test]
fn data_keeps_clear_of_instruction_fetch() {
    for (code, data) in [(0x4000 - 64, 0x50000), (0x4000 - 60, 0x54000), (0x34000, 0x84000)] {
        assert_eq!(address(&link(&format!(".space {code}"), ".bss\nx: .zero 4"), "x"), data);
    }
}

#[test]
fn a_strong_symbol_beats_weak_and_common_ones() {
    let program = link(
        ".weak f, absent\nf: .long f, absent, shared\n.comm shared, 4",
        ".globl f\nf: nop\n.comm shared, 4",
    );
    assert_eq!(address(&program, "f"), 0x4c00c);
    assert_eq!(words_of(program.segments()[0].bytes()), [0x4c00c, 0, address(&program, "shared")]);
}

#[test]
fn an_undefined_symbol_matters_only_where_it_can_be_reached() {
    let program = link(
        ".section .text.good\ngood: br $lr\n.section .text.bad\nbad: setzi $m0, table\n.data\ntable: .long g",
        ".globl g\ng: bri missing",
    );
    assert!(program.entry("good").is_ok());
    assert_eq!(program.entry("bad").unwrap_err().0[0].message, "undefined symbol `missing`");
}

#[test]
fn an_entry_takes_the_mode_of_its_first_instruction() {
    let program =
        link("w: nop\ns: .align 16\n.supervisor\nnop\n.worker", ".supervisor\nraw: .long 0");
    let modes = ["w", "s", "raw"].map(|name| program.entry(name).unwrap().mode);
    assert_eq!(modes, [Mode::Worker, Mode::Supervisor, Mode::Supervisor]);
}

const NESTED: &str = "\
#define count m3
#define BUMP(r) add r, r, 1
.macro TWICE op
  .rept 2
    BUMP($count)
  .endr
  \\op $count, 0
.endm
#undef count
#define count m7
main: TWICE setzi
.Lend: ldconst $count, -1
";

#[test]
fn every_word_keeps_its_chain_of_expansions() {
    let program = link(NESTED, "");
    let chain = |address| {
        let site = program.site_at(address).unwrap();
        let calls = site.expansions().map(|each| format!(" < {each} at {}", each.call.span));
        format!("`{}` {}{}", site.span.text(), site.span, calls.collect::<String>())
    };
    let expected = "`add r, r, 1` src/a.S:2:17 < `#define BUMP` at src/a.S:5:5 \
                    < pass 2 of `.rept` at src/a.S:4:3 < macro `TWICE` at src/a.S:11:7";
    assert_eq!(chain(0x4c004), expected);
    assert_eq!(chain(0x4c008), "`\\op $count, 0` src/a.S:7:3 < macro `TWICE` at src/a.S:11:7");
    assert_eq!(chain(0x4c010), "`ldconst $count, -1` src/a.S:12:8");
    assert!(program.site_at(0x4c014).is_none());
}

#[test]
fn a_line_leads_to_each_place_where_its_code_starts() {
    let program = link(NESTED, "");
    let offsets =
        |line| program.addresses_of("a.S", line).iter().map(|at| at - 0x4c000).collect::<Vec<_>>();
    assert_eq!(
        [2, 5, 4, 7, 11, 12, 9].map(offsets),
        [&[0, 4][..], &[0, 4], &[0], &[8], &[0], &[12], &[]]
    );
    assert_eq!(program.symbol_before(0x4c010).unwrap().name, ".Lend");
}

#[test]
fn register_names_are_those_in_force_where_the_line_was_written() {
    let program = link(NESTED, "");
    for (address, register) in [(0x4c008, "m3"), (0x4c00c, "m7")] {
        assert_eq!(
            program.defines_at(address).unwrap().registers(),
            [("count", register.to_owned())]
        );
    }
}
