//! The tools that look at one tile, on any tile of a chip.

use super::pair;
use crate::sandbox::Sandbox;

#[test]
fn the_debugger_stops_any_tile_and_says_where_a_word_came_from() {
    let script = "break 5\nrun\ntile 64\nwatch inbox[1]\ncontinue\nprint inbox\nwho inbox[1]\n\
                  reverse-stepi\nprint inbox[1] + 40\ndelete\ncontinue\n";
    let sandbox = pair(&[]).with("script", script);
    let ran = sandbox.ipusim("debug case.toml --check -x script").exits(0);
    let ran = ran.prints("Tile 64").prints("{1, 2, 3}").prints("= 40").prints("passed");
    ran.prints("came from tile 0 at cycle 178")
        .prints("buffer `outbox` + 4 at its cycle 154, at k.S:4");
    sandbox.ipusim("debug case.toml --tile 3 -x script").refuses("it has 0, 64");
}

#[test]
fn a_mismatch_says_where_the_wrong_word_came_from() {
    pair(&[("delay 99", "delay 98")])
        .run("")
        .exits(1)
        .prints("came from tile 0")
        .prints("`outbox` + 4");
}

#[test]
fn a_trace_a_print_and_a_profile_follow_the_tile_that_is_named() {
    let sandbox = pair(&[]);
    sandbox.run("--trace-tile 64").exits(0).prints("delayxpic 69");
    sandbox.run("--print k.S:10:inbox").exits(0).prints("tile 64:").prints("{1, 2, 3}");
    sandbox.ipusim("profile case.toml --tile 64 --timeline t.json").exits(0);
    let timeline: serde_json::Value =
        serde_json::from_slice(&std::fs::read(sandbox.path("t.json")).unwrap()).unwrap();
    let slices =
        timeline["traceEvents"].as_array().unwrap().iter().filter(|it| it["cat"] == "chip");
    let slices: Vec<_> =
        slices.map(|it| format!("{} {} {}", it["tid"], it["name"], it["dur"])).collect();
    let expected = [
        r#"0 "waiting" 53"#,
        r#"0 "exchange" 103"#,
        r#"0 "compute" 7"#,
        r#"64 "waiting" 53"#,
        r#"64 "exchange" 127"#,
        r#"64 "compute" 7"#,
    ];
    assert_eq!(slices, expected);
}

#[test]
fn coverage_takes_in_every_tile() {
    let sandbox = pair(&[]);
    sandbox.ipusim("test case.toml --coverage lines.info").exits(0);
    let lines = std::fs::read_to_string(sandbox.path("lines.info")).unwrap();
    assert!(lines.contains("DA:4,1") && lines.contains("DA:9,1"), "{lines}");
}

#[test]
fn disasm_prints_the_word_after_a_sendpicp_as_data() {
    let sandbox =
        Sandbox::new(".supervisor\nmain: sendpicp 1, 2, 3, 0\n.long 0x19000004\nbr $lr\n", "");
    sandbox.ipusim("asm k.S -o k.o").exits(0);
    let listing =
        sandbox.ipusim("disasm k.o").exits(0).prints("    .long 0x19000004\n").prints("br ");
    sandbox.with("again.S", listing.stdout).ipusim("asm again.S -o again.o").exits(0);
}
