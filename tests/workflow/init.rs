//! `ipusim init`.

use crate::sandbox::Sandbox;

const SOURCE: &str = "\
#include \"k.h\"
#ifndef FAST
#error \"define FAST\"
#endif
.globl first, second
first:
    add $m1, $m3, ROWS / 16 - 1
    setzi $m2, TABLE
    exitz $m1
.supervisor
second:
    br $lr
";

fn sandbox() -> Sandbox {
    let header = "#ifndef K_H\n#define K_H\n#if defined(__IPU__) && PADDED\n#endif\n#endif\n";
    Sandbox::new("", "# mine\n").with("src/k.S", SOURCE).with("src/k.h", header)
}

#[test]
fn the_case_lists_entries_defines_and_inputs_and_runs_as_it_is() {
    let sandbox = sandbox();
    sandbox.ipusim("init src/k.S -o cases/a.toml").exits(0).prints("guessed");
    let case = sandbox.read("cases/a.toml");
    for part in [
        "sources = [\"../src/k.S\"]",
        "\nentry = \"first\"  # worker\n# entry = \"second\"  # supervisor",
        "\nFAST = 1",
        "\nROWS = ",
        "\nTABLE = ",
        "# The source tests these.\n# PADDED = 1\n\n",
        "[registers]\n# m3 = 0  # The entry reads this one.\n\n",
    ] {
        assert!(case.contains(part), "no `{part}` in\n{case}");
    }
    sandbox.ipusim("run cases/a.toml").exits(0);
}

const SCALE: &str = "\
#ifndef SHIFT
#define SHIFT 2
#endif
#ifndef OPERATION
#define OPERATION f32mul
#endif
#define STATE_IN 0
#define VERTEX_OUT_OFFSET 1
#define count m3
.supervisor
launch:
    setzi $m1, scale
    runall $m1, $m0, 0
    sync 2
    br $lr
.worker
scale:
    get $m0, $WSR
    and $m0, $m0, 7
    ld32 $m1, $mvertex_base, STATE_IN
    ld32 $m2, $mvertex_base, VERTEX_OUT_OFFSET
    ldz16 $count, $mvertex_base, 4
    ld32 $a1, $mvertex_base, 4
    bri 2f
1:  shl $m4, $m0, SHIFT
    ld32 $a0, $m1, $m4, 0
    OPERATION $a0, $a0, $a1
    add $m4, $m4, $m2
    st32 $a0, $m4, 0
    add $m0, $m0, 6
2:  cmpult $m4, $m0, $count
    brnz $m4, 1b
    exitz $mzero
";

#[test]
fn the_vertex_is_drafted_from_loads_and_the_case_passes_at_every_size() {
    let sandbox = Sandbox::new(SCALE, "");
    for entry in ["launch", "scale"] {
        sandbox.ipusim(&format!("init k.S --entry {entry} -o {entry}.toml")).exits(0);
        let case = sandbox.read(&format!("{entry}.toml"));
        for part in [
            "{ ptr = \"input\" },  # Byte 0, read on line 20.\n  { ptr = \"out\" }",
            "{ u16 = \"count\" },  # Byte 8, read on line 22.\n  { u8 = [0, 0, 0, 0, 0, 0] }",
            "{ f32 = 1.0 },  # Byte 16",
            "input = { dtype = \"f32\", len = \"len\", random = \"normal\", readonly = true }",
            "out = { dtype = \"f32\", len = \"len\" }",
            "\nSHIFT = 2 ",
            "\nSHIFT = { expr = \"SHIFT\" }\n# OPERATION = \"f32mul\"",
        ] {
            assert!(case.contains(part), "no `{part}` in\n{case}");
        }
        assert_eq!(case.contains("\ncontext = \"all-workers\""), entry == "scale");
        assert!(!case.contains("m0 ="), "{case}");
        sandbox.ipusim(&format!("test {entry}.toml")).exits(0).prints("32 passed");
    }
}

#[test]
fn what_the_command_line_gives_is_kept() {
    let ran =
        sandbox().ipusim("init src/k.S -o - -D ROWS=32 -D TABLE=4*4 --entry second --arch ipu2");
    let ran = ran.exits(0).prints("\nROWS = 32\nTABLE = \"4*4\"\n");
    ran.prints("\nentry = \"second\"").prints("arch = \"ipu2\"");
}

#[test]
fn an_existing_case_and_a_bad_source_are_refused() {
    let sandbox = sandbox().with("bad.S", "main: frob\n");
    sandbox.ipusim("init src/k.S").refuses("exists already");
    assert_eq!(sandbox.read("case.toml"), "# mine\n");
    sandbox.ipusim("init bad.S -o a.toml").refuses("bad.S:1");
    sandbox.ipusim("init k.S -o a.toml").refuses("no labelled code");
    sandbox.ipusim("init src/k.S -o a.toml --entry frist").refuses("did you mean `first`?");
    assert!(!sandbox.path("a.toml").exists());
}
