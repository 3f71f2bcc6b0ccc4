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
