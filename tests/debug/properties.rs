//! Debugging never changes a run, and no input makes the debugger panic.

use std::{io::Cursor, sync::LazyLock};

use ipusim_debug::{Expression, dap, script};
use ipusim_run::Loaded;
use ipusim_tile::Stop;
use proptest::{
    collection::vec,
    prelude::*,
    sample::select,
    test_runner::{Config, RngSeed},
};
use serde_json::json;

use crate::{ROWS, User, load, load_text, options};

static SHORT: LazyLock<Loaded> = LazyLock::new(|| load(&[ROWS]));

/// Workers race on one word and draw random numbers, in launches that lie many snapshots apart.
static LONG: LazyLock<Loaded> = LazyLock::new(|| {
    load_text(
        "   .supervisor
        main: setzi $m1, 5
        again: setzi $m0, race
            runall $m0, $mzero, 0
            delay 50000
            sync 2
            brnzdec $m1, again
            br $lr
            .worker
        race: get $m0, $WSR
            setzi $m1, totals
        count: ld32 $m2, $m1, $mzero, 0
            urand32 $a0
            add $m2, $m2, $m0
            st32 $m2, $m1, $mzero, 0
            brnzdec $m0, count
            exitz $mzero
            .data
        totals: .long 0, 0",
    )
});

const MOVES: &[&str] = &[
    "stepi",
    "stepi 7",
    "nexti",
    "step",
    "next",
    "next 3",
    "finish",
    "continue",
    "until count",
    "reverse-stepi",
    "reverse-stepi 5",
    "reverse-nexti",
    "reverse-step",
    "reverse-next",
    "reverse-continue",
    "worker 0",
    "worker 3",
    "worker 5",
    "supervisor",
    "break count worker 3",
    "tbreak count",
    "watch totals[0]",
    "watch $m0",
    "who $m1",
    "who totals",
    "delete",
    "run",
];

const WORDS: &[&str] = &[
    " ",
    " ",
    "$m0",
    "$a0:1",
    "$a0:3",
    "$m14:15",
    "$quad",
    "$pc",
    "$FP_CTL",
    "$AACC",
    "$CWEI",
    "x",
    "totals",
    "count",
    "rows.S:",
    ".f16",
    ".u8",
    ".u64",
    ".ESR",
    "[",
    "]",
    "[1]",
    "(",
    ")",
    "{",
    "}",
    "{u8}",
    ",",
    "*",
    "&",
    "@",
    "+",
    "-",
    "/",
    "<<",
    "=",
    "==",
    "0",
    "1",
    "5",
    "36",
    "0x4c000",
    "0xe7ffc",
    "0xffffffff",
    "4294967295",
    "9223372036854775808",
    "1e99",
    "/x",
    "/3i",
    "/0",
    "/f8",
    " if ",
    " worker 2",
    "é",
    "'",
];

const REQUESTS: &[&str] = &[
    "setBreakpoints",
    "setInstructionBreakpoints",
    "setDataBreakpoints",
    "setFunctionBreakpoints",
    "dataBreakpointInfo",
    "continue",
    "next",
    "stepIn",
    "stepOut",
    "stepBack",
    "pause",
    "stackTrace",
    "scopes",
    "variables",
    "setVariable",
    "evaluate",
    "completions",
    "disassemble",
    "readMemory",
    "writeMemory",
];

fn seeded(cases: u32) -> Config {
    Config { cases, rng_seed: RngSeed::Fixed(5), failure_persistence: None, ..Config::default() }
}

fn soup() -> impl Strategy<Value = String> {
    vec(select(WORDS), 0..5).prop_map(|words| words.concat())
}

proptest! {
    #![proptest_config(seeded(32))]

    #[test]
    fn any_mix_of_moves_stays_on_the_plain_run(long: bool, check: bool, moves in vec(select(MOVES), 1..30)) {
        let loaded = if long { &LONG } else { &SHORT };
        let mut user = User::with(Loaded::clone(loaded), &options(check, None));
        for command in moves {
            user.says(command);
            let (tile, mut plain) = (user.0.session.tile(), loaded.tile(0).unwrap());
            plain.run_exact(tile.cycle());
            prop_assert_eq!(tile, &plain, "after `{}`", command);
        }
        while !user.says("delete; continue").contains("The program finished") {}
        let mut plain = loaded.tile(0).unwrap();
        prop_assert_eq!(plain.run_exact(u64::MAX), Stop::Finished);
        prop_assert_eq!(user.0.session.tile(), &plain);
    }

    #[test]
    fn steps_back_undo_as_many_steps(worker in 0..6, before in 1..12, steps in 1..12) {
        let mut user = User::new(SHORT.clone());
        user.says(&format!("worker {worker}; stepi {before}"));
        let start = user.0.session.tile().clone();
        user.says(&format!("stepi {steps}"));
        prop_assert_ne!(user.0.session.tile(), &start);
        user.says(&vec!["reverse-stepi"; steps as usize].join(";"));
        prop_assert_eq!(user.0.session.tile(), &start);
    }

    #[test]
    fn no_command_panics(lines in vec((any::<prop::sample::Index>(), soup()), 150)) {
        let mut user = User::with(SHORT.clone(), &options(true, Some(500)));
        let (_, names) = user.0.complete("");
        for (name, arguments) in lines {
            let line = format!("{} {arguments}", name.get(&names));
            let (start, _) = user.0.complete(&line);
            prop_assert!(line.is_char_boundary(start));
            let refusal = user.0.execute_typed(&line, &mut || true).err().map(|it| it.to_string());
            prop_assert!(refusal.is_none_or(|text| !text.contains('\n')));
        }
    }

    #[test]
    fn every_request_gets_one_response(requests in vec((select(REQUESTS), soup(), select(&[-1, 0, 1, 2, 5, 13, i64::MAX, i64::MIN][..])), 40)) {
        let start = [("initialize", json!({})), ("launch", json!({"files": [ROWS], "stopOnEntry": true, "maxCycles": 500})), ("configurationDone", json!({}))];
        let hostile = requests.into_iter().map(|(command, text, number)| {
            let texts = ["name", "expression", "value", "text", "data", "dataId", "condition", "memoryReference", "instructionReference"];
            let numbers = ["threadId", "frameId", "variablesReference", "line", "column", "offset", "count", "start", "instructionCount", "instructionOffset"];
            let fields = texts.map(|key| (key, json!(text))).into_iter().chain(numbers.map(|key| (key, json!(number))));
            let mut arguments: serde_json::Value = fields.collect();
            arguments["breakpoints"] = json!([arguments]);
            (command, arguments)
        });
        let (mut input, mut output) = (Vec::new(), Vec::new());
        for (seq, (command, arguments)) in start.into_iter().chain(hostile).enumerate() {
            let request = json!({"type": "request", "seq": seq, "command": command, "arguments": arguments});
            dap::write_frame(&mut input, &request.to_string()).unwrap();
        }
        dap::serve(Cursor::new(input), &mut output).unwrap();
        prop_assert_eq!(String::from_utf8(output).unwrap().matches(r#""type":"response""#).count(), 43);
    }

    #[test]
    fn no_bytes_panic_a_reader(head in select(&["", "Content-Length: 9\r\n", "\u{feff}"][..]), tail: Vec<u8>) {
        let bytes = [head.as_bytes(), &tail].concat();
        let body = dap::read_frame(&mut &bytes[..]);
        prop_assert!(body.ok().flatten().is_none_or(|body| body.len() < bytes.len()));
        for line in script::lines(&bytes[..]).map_while(Result::ok) {
            prop_assert!(Expression::parse(&line).is_err() || !line.trim().is_empty());
        }
    }
}
