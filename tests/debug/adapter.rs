//! `ipusim dap` with clients that misbehave. `client.js` has the tests with one that does not.

use std::io::{BufReader, Write};

use ipusim_debug::dap::{read_frame, write_frame};
use serde_json::{Value, json};

use crate::{
    ROWS,
    command_line::{ipusim, spawn},
};

pub fn framed(requests: &[(&str, Value)]) -> Vec<u8> {
    let mut bytes = Vec::new();
    for (seq, (command, arguments)) in (1..).zip(requests) {
        let request =
            json!({"type": "request", "seq": seq, "command": command, "arguments": arguments});
        write_frame(&mut bytes, &request.to_string()).unwrap();
    }
    bytes
}

/// Each message as `command`, `command!` if it failed, or `(event)`.
fn outline(input: Vec<u8>) -> String {
    let (status, out, errors) = ipusim(&["dap"], input);
    assert_eq!((status, &*errors), (0, ""));
    let mut rest = out.as_bytes();
    let messages =
        std::iter::from_fn(|| read_frame(&mut rest).unwrap()).zip(1..).map(|(body, seq)| {
            let message: Value = serde_json::from_slice(&body).unwrap();
            assert_eq!(message["seq"], seq);
            match (message["command"].as_str(), message["event"].as_str()) {
                (Some(command), _) => {
                    format!("{command}{}", if message["success"] == true { "" } else { "!" })
                }
                (None, event) => format!("({})", event.unwrap()),
            }
        });
    messages.collect::<Vec<_>>().join(" ")
}

#[test]
fn the_program_starts_after_both_launch_and_configuration_done() {
    let (initialize, done) = (("initialize", json!({})), ("configurationDone", Value::Null));
    let launch = ("launch", json!({"files": [ROWS]}));
    let stop =
        ("setBreakpoints", json!({"source": {"path": "rows.S"}, "breakpoints": [{"line": 35}]}));
    assert_eq!(
        outline(framed(&[initialize.clone(), launch.clone(), stop.clone(), done.clone()])),
        "initialize launch (initialized) setBreakpoints configurationDone (stopped)"
    );
    assert_eq!(
        outline(framed(&[initialize, stop, done, launch])),
        "initialize (initialized) setBreakpoints configurationDone launch (breakpoint) (stopped)"
    );
}

#[test]
fn bad_requests_fail_and_the_session_goes_on() {
    let mut input = framed(&[("initialize", json!({})), ("launch", json!({"files": 3}))]);
    write_frame(&mut input, "{not json").unwrap();
    input.extend(framed(&[
        ("launch", json!({"files": ["missing.S"]})),
        ("stackTrace", json!({"threadId": 1})),
        ("teleport", Value::Null),
        ("launch", json!({"files": [ROWS], "noDebug": true, "stopOnEntry": true})),
        ("configurationDone", Value::Null),
        ("disconnect", Value::Null),
        ("threads", Value::Null),
    ]));
    assert_eq!(
        outline(input),
        "initialize launch! (output) launch! (output) (initialized) stackTrace! teleport! launch \
         configurationDone (output) (exited) (terminated) disconnect"
    );
}

#[test]
fn frames_that_cannot_be_read_end_the_session() {
    for (input, message) in [
        ("Content-Length: 99999999999999\r\n\r\n".into(), "the limit is"),
        ("Content-Length: -1\r\n\r\n".into(), "no valid `Content-Length`"),
        ("x".repeat(100_000), "bytes of headers"),
    ] {
        let (status, _, errors) = ipusim(&["dap"], input);
        assert!(status == 2 && errors.contains(message), "{errors}");
    }
    assert_eq!(outline("Content-Length: 50\r\n\r\n{".into()), "");
}

#[test]
fn a_client_that_goes_away_ends_a_runaway() {
    let launch = json!({"files": ["tests/debug/spin.S"]});
    let mut child = spawn(&["dap"]);
    let requests =
        framed(&[("initialize", json!({})), ("launch", launch), ("configurationDone", json!({}))]);
    child.stdin.as_ref().unwrap().write_all(&requests).unwrap();
    let mut output = BufReader::new(child.stdout.take().unwrap());
    let answers: Vec<_> = (0..4).flat_map(|_| read_frame(&mut output).unwrap().unwrap()).collect();
    assert_eq!(String::from_utf8(answers).unwrap().matches(r#""success":true"#).count(), 3);
    drop(output);
    assert!(child.wait().unwrap().success());
}
