//! What an editor is told over `ipusim dap`.

use std::fs;

use ipusim_debug::dap::read_frame;
use serde_json::{Value, json};
use tempfile::TempDir;

use crate::{ROWS, adapter::framed, command_line::ipusim, steps::STEPS};

/// The answers to a launch and then to `requests`.
struct Talk(Vec<Value>);

impl Talk {
    fn new(client: Value, launch: Value, requests: &[(&str, Value)]) -> Self {
        let start = [("initialize", client), ("launch", launch), ("configurationDone", json!({}))];
        let (_, out, _) = ipusim(&["dap"], framed(&[&start, requests].concat()));
        let mut rest = out.as_bytes();
        let bodies = std::iter::from_fn(|| read_frame(&mut rest).unwrap());
        Self(bodies.map(|body| serde_json::from_slice(&body).unwrap()).collect())
    }

    fn at_entry(file: &str, requests: &[(&str, Value)]) -> Self {
        Self::new(json!({}), json!({"files": [file], "stopOnEntry": true}), requests)
    }

    /// One field of the body of each event or response of this name, as text.
    fn all(&self, name: &str, pointer: &str) -> Vec<String> {
        let named = self.0.iter().filter(|it| it["event"] == name || it["command"] == name);
        let fields = named.filter_map(|it| it["body"].pointer(pointer));
        fields.map(|it| it.as_str().map_or_else(|| it.to_string(), String::from)).collect()
    }
}

fn typed(line: &str) -> (&'static str, Value) {
    ("evaluate", json!({"expression": line, "context": "repl"}))
}

fn hover(text: &str) -> (&'static str, Value) {
    ("evaluate", json!({"expression": text, "context": "hover"}))
}

fn go_on() -> (&'static str, Value) {
    ("continue", json!({}))
}

fn lines(breakpoints: Value) -> (&'static str, Value) {
    (
        "setBreakpoints",
        json!({"source": {"path": "tests/debug/rows.S"}, "breakpoints": breakpoints}),
    )
}

#[test]
fn a_mismatch_stays_open_until_the_user_goes_on() {
    let trace = ("stackTrace", json!({}));
    let requests = [go_on(), trace.clone(), typed("culprit"), trace, go_on(), go_on()];
    let talk = Talk::at_entry(STEPS, &requests);
    assert_eq!(talk.all("stopped", "/reason"), ["entry", "exception", "goto", "exception"]);
    assert_eq!(talk.all("stackTrace", "/stackFrames/0/line"), ["23", "6"]);
    assert_eq!(talk.all("exited", "/exitCode"), ["1"]);
}

#[test]
fn an_assembler_error_links_to_its_line() {
    let folder = TempDir::new().unwrap();
    fs::write(folder.path().join("a b.S"), "main:\n oops").unwrap();
    let talk = Talk::new(json!({}), json!({"cwd": folder.path(), "files": ["a b.S"]}), &[]);
    assert_eq!(talk.all("output", "/line"), ["2"]);
    assert!(talk.all("output", "/source/path")[0].ends_with("a b.S"));
    assert!(talk.all("launch", "/error/url")[0].ends_with("/a%20b.S#L2"));
}

#[test]
fn defines_and_parameters_are_read_as_in_a_case() {
    let folder = TempDir::new().unwrap();
    fs::write(folder.path().join("k.S"), "main: setzi $m0, FAST\n exitz $mzero").unwrap();
    fs::write(folder.path().join("c.toml"), "params.n = [1, 5]\nregisters.m1 = 'n'").unwrap();
    let launch = json!({
        "cwd": folder.path(), "files": ["c.toml", "k.S"], "stopOnEntry": true,
        "defines": {"FAST": true}, "params": {"n": 5},
    });
    let talk = Talk::new(json!({}), launch, &[("next", json!({})), hover("$m0"), hover("$m1")]);
    assert_eq!(talk.all("evaluate", "/result"), ["1", "5"]);
}

#[test]
fn hovers_show_pointers_lanes_and_macro_arguments() {
    let set = ("setExpression", json!({"expression": "$a0", "value": "0x10"}));
    let requests =
        [typed("b 24 worker 1"), go_on(), hover("$row"), hover("$a0:1"), hover("$a1:BL"), set];
    let talk = Talk::at_entry(ROWS, &requests);
    assert_eq!(talk.all("evaluate", "/result")[1..], ["x+8", "{5.0, 6.0, 7.0, 8.0}", "{7.0, 8.0}"]);
    assert_eq!(talk.all("setExpression", "/value"), ["{16.0, 16.0}"]);
    assert!(talk.all("output", "/output")[0].contains("0x10 is taken as a value"));
    let talk = Talk::at_entry(STEPS, &[typed("until second"), hover("\\index"), hover("by")]);
    assert_eq!(talk.all("evaluate", "/result")[1..], ["1", "1"]);
}

#[test]
fn logpoints_and_commands_write_without_stopping() {
    let log =
        lines(json!([{"line": 38, "condition": "$id > 3", "logMessage": "{$id}: {/x total}"}]));
    let list = typed("b count worker 0\ncommands\nsilent\np $id\nc\nend");
    let talk = Talk::at_entry(ROWS, &[log, list, go_on()]);
    assert_eq!(talk.all("stopped", "/reason"), ["entry"]);
    assert!(talk.all("output", "/output").concat().starts_with("$id = 0\n4: 0xc\n5: 0xd\n"));
}

#[test]
fn the_console_and_the_editor_agree() {
    let in_supervisor =
        ("evaluate", json!({"expression": "$worker", "context": "repl", "frameId": 1}));
    let select = ("evaluate", json!({"expression": "worker 2", "context": "repl", "frameId": 1}));
    let requests = [
        typed("b 35 worker 3"),
        lines(json!([{"line": 35}, {"line": 38}])),
        go_on(),
        typed("disable 1"),
        typed("delete 2"),
        select,
        in_supervisor,
    ];
    let talk = Talk::at_entry(ROWS, &requests);
    assert_eq!(talk.all("breakpoint", "/reason"), ["new", "changed", "removed"]);
    assert_eq!(talk.all("stopped", "/threadId"), ["1", "5", "4"]);
    assert_eq!(talk.all("evaluate", "/result").last().unwrap(), "2");
}

#[test]
fn only_a_client_that_takes_it_is_sent_invalidated() {
    for takes in [false, true] {
        let launch = json!({"files": [ROWS], "stopOnEntry": true});
        let talk =
            Talk::new(json!({"supportsInvalidatedEvent": takes}), launch, &[typed("set $m4 = 1")]);
        assert_eq!(talk.all("invalidated", "").len(), usize::from(takes));
    }
}

#[test]
fn bare_expressions_are_completed() {
    let complete = |text: &str| ("completions", json!({"text": text}));
    let talk = Talk::at_entry(
        ROWS,
        &[complete("tot"), complete("$FP_IC"), complete("x[tot"), complete("culp")],
    );
    assert_eq!(
        talk.all("completions", "/targets/0/label"),
        ["totals", "$FP_ICTL", "totals", "culprit"]
    );
}

#[test]
#[cfg(unix)]
fn paths_through_a_link_are_kept() {
    let folder = TempDir::new().unwrap();
    let link = folder.path().join("link");
    std::os::unix::fs::symlink(fs::canonicalize("tests/debug").unwrap(), &link).unwrap();
    let (path, trace) = (link.join("rows.S").display().to_string(), ("stackTrace", json!({})));
    let named = ("setBreakpoints", json!({"source": {"path": path}, "breakpoints": []}));
    let by_launch =
        Talk::at_entry(link.join("rows.toml").to_str().unwrap(), std::slice::from_ref(&trace));
    for talk in [by_launch, Talk::at_entry(ROWS, &[named, trace])] {
        assert_eq!(talk.all("stackTrace", "/stackFrames/0/source/path"), [&*path]);
    }
}
