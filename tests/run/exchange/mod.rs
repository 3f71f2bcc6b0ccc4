//! Tiles that exchange data: cases with `[[tiles]]`, their findings, and the tools on them.

mod findings;
mod library;
mod model;
mod tools;
mod vectors;

use crate::sandbox::Sandbox;

/// Tile 0 sends three words to tile 64. They leave from cycle 100 of the phase and take 24 cycles,
/// so they pass the mux, whose lead is 54, in cycles 70 to 72, and are stored in 124 to 126.
const PAIR: &str = "\
        .supervisor
sender: sync 3
        delay 99
        send 2, 0, 1
        br $lr
taker:  sync 3
        delayxpic 69, 0, 0
        delayxpic 2, 0, 0x640
        delay 53
        br $lr
";

const PAIR_CASE: &str = r#"sources = ["k.S"]
[[tiles]]
id = 0
entry = "sender"
buffers.outbox = { dtype = "u32", values = [1, 2, 3] }
csr.OUTGOING_BASE = "&outbox"
[[tiles]]
id = 64
entry = "taker"
csr.INCOMING_BASE = "&inbox"
buffers.inbox = { dtype = "u32", len = 3 }
expect.inbox = { dtype = "u32", values = [1, 2, 3] }
"#;

/// The pair, with each text replaced in whichever file has it.
#[track_caller]
fn pair(edits: &[(&str, &str)]) -> Sandbox {
    let mut files = [PAIR, PAIR_CASE].map(String::from);
    for (old, new) in edits {
        let file = files.iter_mut().find(|it| it.contains(old)).expect(old);
        *file = file.replacen(old, new, 1);
    }
    Sandbox::new(&files[0], &files[1])
}

#[test]
fn a_row_that_is_timed_to_the_cycle_delivers_and_says_what_it_relied_on() {
    let sandbox = pair(&[]);
    let summary = sandbox.run("--strict --out out").exits(0).prints("1 expectation met");
    summary.prints("estimated cost of a barrier").prints("one C600").prints("(tile 64)");
    assert!(sandbox.path("out/inbox.npy").is_file());
    let tiles =
        |flags: &str| sandbox.run(&format!("--json {flags}")).exits(0).json()["tiles"].clone();
    // The barrier ends 52 cycles after tile 64, whose skew is 1, has arrived. The return takes 7.
    let outcome =
        |id, row: u32| serde_json::json!({ "id": id, "status": "passed", "cycles": 53 + row + 7 });
    assert_eq!(tiles("--jobs 1"), serde_json::json!([outcome(0, 103), outcome(64, 127)]));
    assert_eq!(tiles("--jobs 2 --exact --repeat 2"), tiles("--jobs 1"));
    sandbox.ipusim("test case.toml").exits(0);
}

#[test]
fn a_barrier_waits_for_the_slowest_tile_and_not_for_those_that_stand_aside() {
    let source = ".supervisor\nslow: delay 999\nquick: sync 3\nsync 3\nbr $lr\n\
                  aside: sans 1\nbr $lr\nlater: sans 1\nsync 1\nbr $lr\n";
    let tile = |(id, entry)| format!("[[tiles]]\nid = {id}\nentry = '{entry}'\n");
    let tiles = [(0, "slow"), (1, "quick"), (2, "aside"), (3, "later")].map(tile).concat();
    let report =
        Sandbox::new(source, &format!("sources = ['k.S']\n{tiles}")).run("--json").exits(0).json();
    let cycles: Vec<_> =
        report["tiles"].as_array().unwrap().iter().map(|it| it["cycles"].clone()).collect();
    assert_eq!(cycles, [1111, 1111, 8, 1111]);
}

#[test]
fn the_pointer_can_be_read_back_and_the_bases_change_within_a_row() {
    let edits = [
        (
            "        delay 99\n",
            "delay 72\nsetzi $m1, 0\nput $INCOMING_BASE, $m1\nput $OUTGOING_BASE, $m0\n",
        ),
        ("values = [1, 2, 3] }\ncsr", "values = [0, 1, 2, 3] }\nregisters.m0 = '&outbox+4'\ncsr"),
        (
            "delay 53\n",
            "delay 53\nget $m0, $INCOMING_DELTA\nget $m1, $INCOMING_BASE\nst32 $m0, $m1, 0\n",
        ),
        ("values = [1, 2, 3] }\n", "values = [12, 2, 3] }\n"),
    ];
    pair(&edits).run("--check").exits(0);
}

#[test]
fn a_tile_adds_to_the_top_level_and_takes_its_row_of_the_data() {
    let source = ".supervisor\nmain: get $m0, $TILE_ID\nld32 $m2, $m1, 0\nadd $m0, $m0, $m2\n\
                  add $m0, $m0, EXTRA\nst32 $m0, $m1, 0\nsync 3\nbr $lr\n";
    let case = "sources = ['k.S']\ndefines.EXTRA = 0\nregisters.m1 = '&x'\nparams.n = 7\n\
        buffers.x = { dtype = 'u32', values = [[1000], [2000], [0]], per_tile = true }\n\
        expect.x = { dtype = 'u32', values = [[1005], [2267], [0]], per_tile = true }\n\
        [[steps]]\nentry = 'main'\n\
        [[tiles]]\nid = 5\n[[tiles]]\nlogical = 100\ndefines.EXTRA = { expr = 'n' }\n\
        [[tiles]]\nid = 9\nbuffers.x = { dtype = 'u32', values = [1, 1] }\n\
        expect.x = { dtype = 'u32', values = [10, 1] }\n";
    let sandbox = Sandbox::new(source, case);
    sandbox.run("--out out").exits(0);
    assert!(sandbox.path("out/x.tile260.npy").is_file());
    sandbox.run("-p n=8").exits(1).prints("failed tiles  260");
}

#[test]
fn bad_tiles_are_refused_where_they_stand() {
    for (edit, message, line) in [
        (("id = 64", "id = 1472"), "there is no tile 1472", 8),
        (("id = 64", "id = 0"), "tile 0 is listed twice", 8),
        (("id = 64", "ident = 64"), "unknown key `ident`", 8),
        (("id = 64", "id = 64\nlogical = 2"), "both say which tile", 9),
        (("\"&inbox\"", "\"&outbox\""), "unknown buffer `outbox`", 10),
        (("len = 3", "len = 2"), "pass the end of `inbox`", 12),
    ] {
        pair(&[edit]).run("").refuses(message).says(&format!("case.toml:{line}:"));
    }
    pair(&[]).run("--tiles 2").refuses("lists its tiles");
    pair(&[]).ipusim("run k.S --entry sender").exits(1).says("needs other tiles").says("[[tiles]]");
}

#[test]
#[ignore = "needs Python with numpy"]
fn the_spread_softmax_matches_numpy() {
    let sandbox = Sandbox::idle("");
    sandbox.ipusim("example spread").exits(0);
    for shape in ["", "-p rows=1 -p columns=1", "-p rows=64 -p columns=7"] {
        sandbox.ipusim(&format!("run spread/case.toml --strict {shape}")).exits(0);
    }
}
