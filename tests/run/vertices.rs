//! What a program finds at entry: vertex layouts, registers, CSRs and stacks.

use crate::sandbox::Sandbox;

/// `state` copies four words of the vertex state to `$m0`. `table` copies those that the low 24
/// bits of the state's word `WORD` point to.
const COPY: &str = "\
table: ld32 $m1, $mvertex_base, $mzero, WORD
    shl $m1, $m1, 8
    shr $m1, $m1, 8
    bri copy
state: mov $m1, $mvertex_base
copy:
.rept 4
    ld32step $m2, $mzero, $m1+=, 1
    st32step $m2, $mzero, $m0+=, 1
.endr
    exitz $mzero
";

#[track_caller]
fn assert_words(entry: &str, word: usize, vertex: &str, words: &[u32]) {
    let case = format!(
        "entry = '{entry}'\nvertex = [{vertex}]\ndefines.WORD = {word}\nregisters.m0 = '&out'
        buffers.a = {{ dtype = 'f16', len = 12, address = 0x60000 }}
        buffers.b = {{ dtype = 'f16', len = 5, address = 0x60100 }}
        buffers.out = {{ dtype = 'u32', len = 4 }}
        expect.out = {{ dtype = 'u32', values = {words:?} }}"
    );
    Sandbox::new(COPY, &case).run("k.S").exits(0);
}

#[test]
fn scalars_are_naturally_aligned() {
    let fields = "{ u8 = 1 }, { i16 = -2 }, { bool = true }, { f32 = 1 }, { f16 = [1, 2] }";
    assert_words("state", 0, fields, &[0xfffe_0001, 1, 0x3f80_0000, 0x4000_3c00]);
}

#[test]
fn vectors_have_poplars_layouts() {
    let fields = "{ span = 'a', offset = 4 }, { short_span = 'b', len = 3 }, { ptr = 'b+2' }";
    assert_words("state", 0, fields, &[0x6_0004, 10, 0x0036_0100, 0x6_0102]);
    let fields = "{ scaled_ptr32 = 'b' }, { scaled_ptr64 = 'b' }, { scaled_ptr128 = 'b' }";
    assert_words("state", 0, fields, &[0xc020_5040, 0x6010]);
}

#[test]
fn vectors_nest() {
    assert_words(
        "table",
        0,
        "{ span = [{ span = 'a' }, { span = 'b' }] }",
        &[0x6_0000, 12, 0x6_0100, 5],
    );
    assert_words("table", 0, "{ ptr = [{ u16 = [3, 4] }, { u32 = 5 }] }", &[0x4_0003, 5]);
}

#[test]
fn lists_have_a_base_and_a_table_of_offsets_and_counts() {
    let rows = "['b', { buffer = 'a', offset = 8, len = 2 }]";
    let list = format!("{{ deltan_elements = {rows} }}");
    assert_words("state", 0, &list, &[0x6_0008]);
    assert_words("table", 1, &list, &[5 << 20 | (0xf8 / 2), 2 << 20]);
    let list = format!("{{ deltan_elements = {rows}, align = 8 }}");
    assert_words("table", 1, &list, &[5 << 18 | (0xf8 / 8), 2 << 18]);
    assert_words("state", 0, &format!("{{ deltan = {rows} }}"), &[2 << 20 | 0x6_0008]);
    let long = format!("{{ deltan_elements = [{}] }}", "'a',".repeat(0x203));
    assert_words("state", 0, &long, &[0x0206_0000]);
}

#[test]
fn each_kind_of_vertex_starts_in_its_own_contexts() {
    let source = "\
main: .supervisor
    ld32 $m1, $m0, $mzero, 0
    get $m2, $FP_ICTL
    add $m3, $sp, -8
    st32 $m2, $m3, $mzero, 0
    st32 $m2, $m1, $mzero, 0
    br $lr
.worker
work: get $m0, $WSR
    and $m0, $m0, 7
    ld32 $m1, $mvertex_base, $mzero, 0
    get $a0, $FP_CTL
    st32 $a0, $mworker_base, $mzero, 0
    st32 $a0, $m1, $mzero, $m0
    br $lr
";
    for (start, words) in [
        ("entry = 'main'", "7 0 0 0 0 0"),
        ("entry = 'work'", "7 0 0 0 0 0"),
        ("entry = 'work'\ncontext = 'all-workers'", "7 7 7 7 7 7"),
    ] {
        let case =
            "vertex = [{ ptr = 'y' }]\nbuffers.y = { dtype = 'u32', len = 6 }\ncsr.FP_ICTL = 7";
        Sandbox::new(source, &format!("{start}\n{case}")).run("k.S").exits(0).prints(words);
    }
}

#[test]
fn symbols_of_the_program_can_be_pointed_at_and_expected() {
    let source =
        "main: st32 $a0, $m0, $mzero, 0\nexitz $mzero\n.bss\n.p2align 2\ntotal: .space 8\n";
    let case = "registers = { m0 = '&total+4', a0 = { f32 = 1.5 } }\n\
                expect.total = { dtype = 'f32', values = [0, 1.5] }";
    Sandbox::new(source, case).run("k.S").exits(0).prints("1 expectation met");
}

#[test]
fn seeds_vary_addresses_and_leftovers_repeatably() {
    let source = "main: st32 $m0, $m0, $mzero, 0\nst32 $m5, $m0, $mzero, 1\nexitz $mzero\n";
    let words = |seed: &str| {
        let case = format!("{seed}\nbuffers.y = {{ dtype = 'u32', len = 3 }}\nregisters.m0 = '&y'");
        let stdout = Sandbox::new(source, &case).run("k.S").exits(0).stdout;
        stdout.split_whitespace().rev().take(3).map(String::from).collect::<Vec<_>>()
    };
    let (plain, moved, dirty) =
        (words(""), words("placement_seed = 1"), words("leftovers_seed = 1"));
    assert_eq!(plain[..2], ["0", "0"]);
    assert!(moved[2] != plain[2] && moved[..2] == plain[..2]);
    assert!(dirty[2] == plain[2] && dirty[0] != "0" && dirty[1] != "0");
    assert_eq!(dirty, words("leftovers_seed = 1"));
}
