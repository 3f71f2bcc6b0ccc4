//! Cases: as settings for a source, as runs, and as files that are edited.

use std::process::Command;

use serde_json::{Value as Json, json};

use crate::client::{Editor, assert_has, list};

const KERNEL: &str = "main:
    setzi $m1, PASSES - 1
1:  brnzdec $m1, 1b
    st32 $m1, $m0, 0
    exitz $mzero
";
const CASE: &str = "sources = ['k.S']
[params]
n = { min = 1, max = 900, default = 500 }
[defines]
PASSES = { expr = 'n' }
[buffers]
out = { dtype = 'i32', len = 1 }
[registers]
m0 = '&out'
[expect]
out = { dtype = 'i32', values = [-1] }
";

fn editor() -> Editor {
    Editor::with(&[("k.S", KERNEL), ("case.toml", CASE)])
}

#[test]
fn the_nearest_case_gives_defines_and_includes_until_another_is_chosen() {
    let case = |source, n| {
        format!("sources = ['{source}']\ninclude = ['../../lib']\n[defines]\nN = {n}\n")
    };
    let mut editor = Editor::with(&[
        ("z/k.S", "#include <w.h>\nmain: setzi $m0, WIDTH\nexitz $mzero\n"),
        ("lib/w.h", "#define WIDTH (N * 2)\n"),
        ("a/far/case.toml", &case("../../z/k.S", 1)),
        ("z/near/case.toml", &case("../k.S", 3)),
        ("z/other.toml", "sources = ['other.S']\n"),
    ]);
    assert_has(editor.hover("z/k.S", "|WIDTH"), "`6`");
    let cases = list(&editor.ask("ipusim/cases", json!({ "uri": editor.uri("z/k.S") })));
    assert_eq!(cases.iter().map(|it| &it["name"]).collect::<Vec<_>>(), ["z/near", "a/far"]);
    let arguments = json!([editor.uri("z/k.S"), cases[1]["uri"]]);
    editor.ask(
        "workspace/executeCommand",
        json!({ "command": "ipusim.runCase", "arguments": arguments }),
    );
    assert_has(editor.hover("z/k.S", "|WIDTH"), "`2`");
    editor.open("lib/w.h");
    assert_eq!(editor.definition("lib/w.h", "(|N"), "a/far/case.toml:4 N");
}

#[test]
fn a_saved_source_shows_cycles_findings_and_mismatches() {
    let mut editor = editor();
    assert_has(editor.lens("k.S"), "passed");
    let hints = list(&editor.at("inlayHint", "k.S", "|"));
    assert_eq!((hints.len(), &hints[0]["position"]["line"]), (1, &json!(2)));
    // A worker issues once in six cycles.
    assert_has(&hints[0]["label"], "3000 cycles");

    editor.replace("k.S", "st32 $m1, $m0, 0", "st32 $m1, $m0, 1");
    assert_has(editor.lens("k.S"), "runs when saved");
    assert_eq!(editor.at("inlayHint", "k.S", "|"), json!([]));
    editor.save("k.S");
    assert_eq!(editor.marked("k.S"), ["st32 $m1, $m0, 1"]);
    assert!(
        editor
            .diagnostics("case.toml")
            .iter()
            .any(|it| it["code"] == "mismatch" && it["range"]["start"]["line"] == 10)
    );
}

#[test]
fn hazards_are_warnings() {
    let mut editor = editor();
    editor.replace("k.S", "exitz", "urand32 $a0\nexitz");
    editor.save("k.S");
    let found = editor.diagnostics("k.S");
    assert_eq!((&found[0]["code"], &found[0]["severity"]), (&json!("unseeded-random"), &json!(2)));
}

#[test]
fn a_hazard_of_placement_marks_its_instruction() {
    let copy = "ldst64pace $a2:3, $a0:1, $m2:3+=, $mzero, 0";
    let source =
        format!("main: tapack $m2:3, $m0, $mzero, $m1\nld64 $a0:1, $m0, 0\n{copy}\nexitz $mzero\n");
    let case = "sources = ['k.S']\nregisters = { m0 = '&x', m1 = '&y' }\n[buffers]\n\
        x = { dtype = 'f32', values = [1, 2] }\ny = { dtype = 'f32', len = 2 }\n";
    let mut editor =
        Editor::with(&[("k.S", &source), ("a.toml", "sources = ['k.S']"), ("case.toml", case)]);
    assert_has(editor.lens("k.S"), "case.toml: passed");
    let found = editor.diagnostics("k.S");
    let apart = found.iter().find(|it| it["code"] == "needs-apart").unwrap();
    assert_eq!(editor.text_of("k.S", &apart["range"]), copy);
}

#[test]
fn a_runaway_does_not_hold_up_answers() {
    let mut editor =
        Editor::with(&[("k.S", "main: bri main\n"), ("case.toml", "sources = ['k.S']\n")]);
    assert_has(editor.at("codeLens", "k.S", "|"), "running");
    editor.replace("k.S", "bri main", "exitz $mzero");
    editor.save("k.S");
    assert_has(editor.lens("k.S"), "passed");
}

#[test]
#[ignore = "needs Python with numpy"]
fn python_runs_only_when_asked() {
    let model = "import pathlib\npathlib.Path(__file__).with_name('ran').touch()\ndef out():\n    return [-1]\n";
    let case = CASE.replace("dtype = 'i32', values = [-1]", "reference = 'model.py:out'");
    let mut editor = Editor::with(&[("k.S", KERNEL), ("case.toml", &case), ("model.py", model)]);
    editor.open("case.toml");
    editor.save("k.S");
    assert_has(editor.lens("k.S"), "waits to be asked");
    assert!(!editor.root.join("ran").exists());
    let command = editor.at("codeLens", "k.S", "|")[0]["command"].clone();
    editor.ask("workspace/executeCommand", command);
    assert_has(editor.lens("k.S"), "passed");
    assert!(editor.root.join("ran").exists());
}

#[test]
fn a_case_gets_its_errors_in_place_and_still_serves_its_source() {
    let mut editor = editor();
    editor.open("case.toml");
    editor.replace("case.toml", "len =", "lne =");
    assert_eq!(editor.fixes("case.toml", "|lne"), ["lne > len"]);
    editor.replace("case.toml", "lne =", "len");
    assert_eq!(editor.marked("case.toml").len(), 1);
    assert_eq!(editor.marked("k.S"), [""; 0]);
    editor.replace("case.toml", "len", "len =");
    editor.replace("case.toml", "[params]", "entry = 'mian'\n[params]");
    editor.save("case.toml");
    assert_eq!(editor.marked("case.toml"), ["mian"]);
    assert_eq!(editor.fixes("case.toml", "|mian"), ["mian > main"]);

    editor.write("Cargo.toml", "[package]\nname = 1\n");
    editor.open("Cargo.toml");
    assert_eq!((editor.marked("Cargo.toml").len(), editor.lens("Cargo.toml")), (0, String::new()));
}

#[test]
fn keys_are_offered_and_explained_from_the_schema() {
    let mut editor = editor();
    editor.open("case.toml");
    editor.replace(
        "case.toml",
        "[params]",
        "context = '\nvertex = [{ ptr = 'out' },\n { u\n}]\n[[steps]]\nent\n[params]",
    );
    for (place, wanted, unwanted) in [
        ("|sources", "max_cycles", "dtype"),
        ("context = '|", "all-workers", "arch"),
        (" { u|", "u16", "dtype"),
        ("ent|\n", "registers", "buffers"),
        ("'i32', |len", "interleaved", "ulp"),
        ("'i32', |values", "ulp", "interleaved"),
    ] {
        let offers = editor.offers("case.toml", place);
        assert!(
            offers.contains(&wanted.into()) && !offers.contains(&unwanted.into()),
            "{place}: {offers:?}"
        );
    }
    let output = Command::new(env!("CARGO_BIN_EXE_ipusim")).args(["lsp", "--schema"]).output();
    let schema: Json = serde_json::from_slice(&output.unwrap().stdout).unwrap();
    let buffers = &schema["properties"]["buffers"];
    assert_eq!(editor.hover("case.toml", "[buf|fers]"), buffers["description"]);
    assert_eq!(
        editor.hover("case.toml", "l|en"),
        buffers["additionalProperties"]["properties"]["len"]["description"]
    );
}
