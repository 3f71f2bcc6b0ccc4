//! Each mistake is made in a pair that works, and must name both tiles, both lines and the cycles.

use super::pair;

/// The finding of this kind has these places, its own first, and its text has `words`.
#[track_caller]
fn finds(edits: &[(&str, &str)], kind: &str, places: &[(u64, u64)], words: &str) {
    let sandbox = pair(edits);
    sandbox.run("--check").exits(1).says(words);
    let report = sandbox.run("--check --json").json();
    let finding = report["findings"].as_array().unwrap().iter().find(|it| it["kind"] == kind);
    let finding = finding.unwrap_or_else(|| panic!("{report:#}"));
    let all = [finding].into_iter().chain(finding["related"].as_array().unwrap());
    let found: Vec<_> =
        all.map(|it| (it["tile"].as_u64().unwrap(), it["line"].as_u64().unwrap())).collect();
    assert_eq!(found, places);
}

#[test]
fn a_word_that_nobody_receives() {
    finds(
        &[("delay 99", "delay 98")],
        "lost-word",
        &[(0, 4), (64, 7)],
        "1 cycle early for tile 64",
    );
    finds(
        &[("delay 99", "delay 101")],
        "lost-word",
        &[(0, 4), (64, 8)],
        "2 cycles late for tile 64",
    );
    finds(
        &[("delay 99", "delay 109")],
        "lost-word",
        &[(0, 4), (64, 8)],
        "10 cycles late for tile 64",
    );
    finds(&[("2, 0, 1", "2, 0, 2")], "lost-word", &[(0, 4), (64, 7)], "lies to the east");
    finds(&[("69, 0, 0", "69, 0, 1")], "lost-word", &[(0, 4)], "no mux names tile 0");
    let elsewhere = ("delayxpic 69, 0, 0", "delayxpic 68, 0, 5\ndelayxpic 1, 0, 0");
    finds(&[elsewhere], "lost-word", &[(0, 4), (64, 8)], "at cycle 123, when that names tile 5");
}

#[test]
fn one_receiver_of_a_multicast_that_is_late() {
    let third = "[[tiles]]\nid = 2\nentry = 'third'\nbuffers.x = { dtype = 'u32', len = 3 }\n\
                 csr.INCOMING_BASE = '&x'\n[[tiles]]\nid = 64";
    let row =
        "delay 53\nbr $lr\nthird: sync 3\ndelayxpic 0, 0, 0\ndelayxpic 99, 0, 0x640\ndelay 99\n";
    let edits = [("[[tiles]]\nid = 64", third), ("delay 53\n", row), ("69, 0, 0", "70, 0, 0")];
    finds(&edits, "missed-word", &[(64, 7), (0, 4)], "misses 1 word of a multicast from tile 0");
}

#[test]
fn a_mux_that_is_left_open() {
    let edits = [("delayxpic 2, 0, 0x640", "delay 2")];
    finds(&edits, "mux-left-open", &[(64, 7), (0, 4)], "leaves a mux on tile 0");
    let allow = "allow = [{ kind = 'mux-left-open', at = 'taker', why = 'last phase' }]\nsources";
    let report = pair(&[edits[0], ("sources", allow)]).run("--check --json").exits(0).json();
    assert_eq!(report["findings"], serde_json::json!([]));
}

#[test]
fn a_format_change_that_comes_too_soon() {
    let edits = [("delay 53", "delaypic 51, 1, 1\ndelay 9")];
    finds(&edits, "format-mismatch", &[(64, 9), (0, 4)], "at cycle 178");
}

#[test]
fn a_word_that_comes_after_the_row() {
    finds(
        &[("delay 53", "delay 51")],
        "late-word",
        &[(64, 7), (0, 4), (64, 9)],
        "2 cycles too late",
    );
}

#[test]
fn clashes_with_a_send_a_fetch_and_a_partner() {
    let sending = [
        ("delay 53", "send 53, 0, 1"),
        ("csr.INCOMING", "csr.OUTGOING_BASE = '&inbox'\ncsr.INCOMING"),
    ];
    finds(&sending, "exchange-clash", &[(64, 7), (0, 4), (64, 9)], "that it is sending from");
    finds(&[("\"&inbox\"", "0x4f000")], "exchange-clash", &[(64, 7), (0, 4)], "is fetched from");
    finds(
        &[("\"&outbox\"", "0x4f000")],
        "exchange-clash",
        &[(0, 4)],
        "sends from the memory element",
    );
    let partner =
        "[[tiles]]\nid = 2\nentry = 'sender'\ncsr.OUTGOING_BASE = 0x60000\n[[tiles]]\nid = 64";
    let wide = [("2, 0, 1", "2, 0, 5"), ("[[tiles]]\nid = 64", partner)];
    finds(&wide, "exchange-clash", &[(2, 4), (0, 4)], "both drive the bus");
}

#[test]
fn a_word_for_a_bad_address() {
    finds(&[("\"&inbox\"", "0")], "exchange-address", &[(64, 7), (0, 4)], "outside tile memory");
    finds(&[("\"&inbox\"", "'&inbox+4'")], "exchange-address", &[(64, 7), (0, 4)], "lands outside");
    finds(&[("\"&outbox\"", "0xe7ffc")], "invalid-address", &[(0, 4)], "0xe8000");
}

#[test]
fn workers_that_run_while_words_arrive() {
    let launch = "        .worker\nspin: setzi $m0, 99\n1: brnzdec $m0, 1b\nexitz $mzero\n.supervisor\n\
                  taker: setzi $m0, spin\nrun $m0, $mzero, 0\n";
    let edits = [("taker: ", launch), ("delayxpic 2,", "delayxpic 9,")];
    finds(&edits, "workers-in-exchange", &[(64, 14), (0, 4), (64, 8)], "is running");
}

#[test]
fn a_barrier_that_a_tile_never_reaches() {
    let edits = [("delay 53", "delay 53\nsync 3")];
    finds(&edits, "missed-barrier", &[(64, 10), (0, 2)], "tile 0 never reaches barrier 2");
    let spinning = pair(&[("sender: ", "sender: bri sender\n")]).run("--max-cycles 9000");
    spinning.exits(1).says("is still running").says("runaway-loop");
}

#[test]
fn definedness_travels_with_the_words() {
    let unwritten = ("values = [1, 2, 3] }\ncsr", "len = 3 }\ncsr");
    let branch =
        ("delay 53", "delay 53\nget $m0, $INCOMING_BASE\nld32 $m0, $m0, 1\nbrz $m0, 1f\n1:");
    finds(&[unwritten, branch], "uninit-memory", &[(64, 12), (0, 4)], "tile 0");
    finds(&[unwritten], "uninit-output", &[(64, 7), (0, 4)], "tile 0");
    pair(&[branch]).run("--check").exits(0);
}

#[test]
fn what_is_unknown_stops_with_a_message() {
    for (instruction, words) in [
        ("sync 7", "with the host"),
        ("sync 0", "with the host"),
        ("delayxpic 0, 0, 0x600", "with the host"),
        ("sendoff 0, 1, 1", "delta are unknown"),
        ("delaypic 0, 1, 3", "other values"),
        ("sendpicp 0, 0, 0, 1\n.long 0", "selectors"),
        ("nop; sendpicp 0, 0, 0, 0\n.long 0", "multiple of 8"),
        ("put $EXCHANGE_CTL, $sp", "this exchange register"),
    ] {
        finds(&[("send 2, 0, 1", instruction)], "unknown-exchange", &[(0, 4)], words);
    }
    let alone = [
        ("delay 99", "delayxpic 99, 0, 0\ndelay 99"),
        ("send 2, 0, 1", "send 2, 0, 1\ndelayxpic 0, 0, 0x640"),
    ];
    let alone = [alone[0], alone[1], ("csr.OUTGOING", "csr.INCOMING_BASE = 0x70000\ncsr.OUTGOING")];
    finds(&alone, "unknown-exchange", &[(0, 5), (0, 3)], "to itself alone");
}
