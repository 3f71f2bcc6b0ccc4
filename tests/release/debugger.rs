//! The debugger's commands, and what an editor may send.

use std::fs::File;

use serde_json::{Value, json};

use crate::sandbox;

#[test]
fn every_command_is_taken_and_prints_end_in_their_values() {
    let lines = include_str!("v1/session.txt").lines().filter(|line| !line.starts_with('#'));
    let ran = sandbox().ipusim("debug case.toml -x session.txt").exits(0);
    let mut printed = ran.stdout.lines();
    for (command, ending) in lines.filter_map(|line| line.split_once('#')) {
        assert!(printed.any(|line| line.ends_with(ending)), "{command}{ending}\n{}", ran.stdout);
    }
}

#[test]
fn an_editor_can_launch_with_every_key() {
    let launch = json!({
        "cwd": "cases", "files": ["tiles.toml", "tiles.S"], "stopOnEntry": true, "check": true,
        "tile": 2, "maxCycles": 1000, "entry": "on_supervisor", "arch": "ipu2",
        "defines": {"A": 1, "B": "text"}, "include": ["include"],
    });
    let requests = [
        ("initialize", json!({"adapterID": "ipusim"})),
        ("launch", launch),
        ("configurationDone", json!({})),
        ("evaluate", json!({"expression": "x[1]", "context": "watch"})),
        ("disconnect", json!({})),
    ];
    let frames = (1..).zip(&requests).map(|(seq, (command, arguments))| {
        let request =
            json!({"type": "request", "seq": seq, "command": command, "arguments": arguments});
        format!("Content-Length: {}\r\n\r\n{request}", request.to_string().len())
    });
    let sandbox = sandbox().with("requests", frames.collect::<String>());
    let input = File::open(sandbox.path("requests")).unwrap();
    let output = String::from_utf8(sandbox.command("dap").stdin(input).output().unwrap().stdout);
    let output = output.unwrap();
    let bodies = output.split("Content-Length").filter_map(|frame| frame.split_once("\r\n\r\n"));
    let messages: Vec<Value> =
        bodies.map(|(_, body)| serde_json::from_str(body).unwrap()).collect();
    let find = |key, name| messages.iter().find(|it| it[key] == name).expect(&output);
    for (command, _) in requests {
        assert_eq!(find("command", command)["success"], true, "{output}");
    }
    assert_eq!(find("event", "stopped")["body"]["reason"], "entry");
    assert_eq!(find("command", "evaluate")["body"]["result"], "12");
}
