//! What a client may get wrong, and how a conversation ends.

use std::io::Write;

use serde_json::{Value as Json, json};

use crate::{client::Editor, names};

#[test]
fn bad_requests_get_errors_and_the_server_goes_on() {
    let mut editor = names::editor();
    assert_eq!(editor.request("textDocument/rename", json!({}))["error"]["code"], -32601);
    assert_eq!(editor.request("textDocument/hover", json!({}))["error"]["code"], -32602);
    editor.tell("textDocument/didChange", json!(7));
    assert_eq!(editor.at("hover", "names.h", "|count"), Json::Null);
    editor.ask("shutdown", Json::Null);
    editor.tell("exit", Json::Null);
    assert!(editor.server.wait().unwrap().success());
}

#[test]
fn input_that_is_not_the_protocol_is_refused() {
    let mut editor = names::editor();
    editor.server.stdin.as_mut().unwrap().write_all(b"hello\n").unwrap();
    assert_eq!(editor.server.wait().unwrap().code(), Some(2));
}

#[test]
fn every_place_in_half_typed_text_gets_an_answer() {
    let source = ".macro M a, é\n\\a\\ $ \\\n#define (\n1: 1b ( ) ) , \"🙂\n# é\n{ M ; .irp\n/*";
    let case = "entry = \"é\n[[a.]\n= { ] 🙂 = [ {, } } #\n'k'é";
    let mut editor = Editor::with(&[("k.S", source), ("case.toml", case)]);
    editor.open("case.toml");
    for (name, text) in [("k.S", source), ("case.toml", case)] {
        assert!(!editor.marked(name).is_empty());
        for (line, text) in text.lines().chain([""]).enumerate() {
            for character in 0..text.len() + 2 {
                for method in ["hover", "completion", "signatureHelp", "definition", "references"] {
                    editor.at_position(
                        method,
                        name,
                        json!({ "line": line, "character": character }),
                    );
                }
            }
        }
    }
}
