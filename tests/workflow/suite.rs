//! `ipusim test`: finding, choosing, running and reporting cases.

use std::{
    fs,
    io::{BufRead, BufReader},
    process::Stdio,
    sync::mpsc,
    thread,
    time::Duration,
};

use serde_json::Value;

use crate::sandbox::{DOUBLE, DOUBLE_CASE, Sandbox};

fn nested(case: &str) -> String {
    case.replace("k.S", "../k.S")
}

/// `case.toml` passes; each of the others fails in its own way.
fn mixed() -> Sandbox {
    Sandbox::new(DOUBLE, DOUBLE_CASE)
        .with("fault/case.toml", nested(&DOUBLE_CASE.replace("&x", "&x+2")))
        .with("syntax.toml", "entry = 'double'\nsources = [")
        .with("wrong.toml", DOUBLE_CASE.replace("-6", "-7"))
}

fn statuses(list: &Value) -> Vec<String> {
    let line = |run: &Value| format!("{} {}", run["case"], run["status"]).replace('"', "");
    list.as_array().unwrap().iter().map(line).collect()
}

#[test]
fn a_broken_case_does_not_hide_the_others() {
    let list = mixed().ipusim("test . --json").exits(2).says("syntax.toml").json();
    assert_eq!(
        statuses(&list),
        [
            "case.toml passed",
            "fault/case.toml exception",
            "syntax.toml refused",
            "wrong.toml mismatch"
        ]
    );
    assert_eq!(list[1]["findings"][0]["line"], 2);
    let keys = list[0].as_object().unwrap().keys();
    assert_eq!(keys.filter(|key| list[2].get(key).is_none()).count(), 0);
}

#[test]
fn failures_come_last_with_their_reports() {
    let ran = mixed().ipusim("test --skip syntax").exits(1).prints("1 of 4 f16 elements differ");
    let ran = ran.prints("error[misaligned-access]").prints("3 cases: 1 passed, 2 failed");
    let last: Vec<&str> = ran.stdout.lines().rev().take(2).collect();
    assert!(last[0].ends_with("wrong.toml  mismatch in `y`"), "{last:?}");
    assert!(last[1].ends_with("fault  misaligned-access at k.S:2"), "{last:?}");
}

#[test]
fn other_toml_files_and_build_folders_are_passed_over() {
    let sandbox = Sandbox::new(DOUBLE, DOUBLE_CASE)
        .with("Cargo.toml", "[package]\nname = 'x'\n[tool]\nentry = 'main'\n")
        .with("pyproject.toml", "[project]\nname = 'x'\n")
        .with("ruff.toml", "include = ['*.py']\n")
        .with(".hidden/case.toml", "junk")
        .with("target/CACHEDIR.TAG", "")
        .with("target/case.toml", "junk");
    assert_eq!(sandbox.ipusim("test . case.toml --list").exits(0).stdout, "case.toml\n");
}

#[cfg(unix)]
#[test]
fn a_loop_of_links_is_walked_once() {
    let sandbox = Sandbox::new(DOUBLE, DOUBLE_CASE).with_link("again", ".");
    assert_eq!(sandbox.ipusim("test --list").exits(0).stdout, "case.toml\n");
}

#[test]
fn finding_no_case_is_not_a_pass() {
    let sandbox = Sandbox::new(DOUBLE, DOUBLE_CASE).with("empty/notes.txt", "");
    sandbox.ipusim("test empty").refuses("there is no case under `empty`");
    sandbox.ipusim("test . missing").refuses("cannot read `missing`");
    sandbox.ipusim("test -k nothing").refuses("the filters leave no case");
    sandbox.ipusim("test --shard 2/2").refuses("shard 2/2 has no case");
    sandbox.ipusim("test --shard 0/2").refuses("K from 1 to N");
    sandbox.ipusim("test . k.S").refuses("--source");
}

#[test]
fn filters_choose_and_shards_divide() {
    let sandbox = mixed();
    let list = |args: &str| sandbox.ipusim(&format!("test --list {args}")).exits(0).stdout;
    assert_eq!(list("-k wrong -k fault"), "fault\nwrong.toml\n");
    assert_eq!(list("--shard 1/3"), "case.toml\nwrong.toml\n");
    assert_eq!(list("--shard 2/3") + &list("--shard 3/3"), "fault\nsyntax.toml\n");
}

#[test]
fn fail_fast_starts_nothing_after_a_failure() {
    mixed().ipusim("test -j 1 --fail-fast").exits(1).prints("1 passed, 1 failed, 2 skipped");
}

#[test]
fn a_case_without_a_source_is_skipped_until_it_is_given_one() {
    let bare = DOUBLE_CASE.replace("sources = [\"k.S\"]", "");
    let sandbox = Sandbox::new(DOUBLE, DOUBLE_CASE).with("bare/case.toml", bare);
    sandbox
        .ipusim("test")
        .exits(0)
        .says("bare, which names no source")
        .prints("1 passed, 1 skipped");
    let list = sandbox.ipusim("test --json").exits(0).says("names no source").json();
    assert_eq!(statuses(&list), ["case.toml passed"]);
    sandbox.ipusim("test bare").exits(2).says("--source");
    sandbox.ipusim("test case.toml bare/case.toml").exits(2).says("--source");
    sandbox.ipusim("test --source k.S").exits(0).prints("2 passed");
}

#[test]
fn an_assembler_error_is_shown_once_however_many_cases_meet_it() {
    let sandbox =
        Sandbox::new("double: frob $m0\n", DOUBLE_CASE).with("a/case.toml", nested(DOUBLE_CASE));
    let ran = sandbox.ipusim("test").exits(2).says("the same in 1 more");
    assert_eq!(ran.stderr.matches("k.S:1").count(), 1, "{}", ran.stderr);
}

#[test]
fn junit_counts_each_outcome_and_escapes_names() {
    let sandbox = mixed().with("<a&\"b\u{1b}>.toml", DOUBLE_CASE);
    let ran = sandbox.ipusim("test --junit out/x.xml").exits(2);
    let xml = sandbox.read("out/x.xml");
    for part in [
        r#"tests="5" failures="2" errors="1" skipped="0""#,
        r#"name="&lt;a&amp;&quot;b\u{1b}&gt;.toml""#,
        r#"<failure type="exception" message="misaligned-access at k.S:2">"#,
        "--&gt; syntax.toml:2",
    ] {
        assert!(xml.contains(part), "no `{part}` in\n{xml}");
    }
    assert!(!xml.contains('\u{1b}') && !ran.stdout.contains('\u{1b}'));
}

#[test]
fn watching_runs_again_when_a_header_an_array_or_the_cases_change() {
    let source = format!("#include \"op.h\"\n{}", DOUBLE.replace("f16v4add", "OP"));
    let sandbox =
        Sandbox::new(&source, DOUBLE_CASE).with("op.h", "#define OP f16v4mul // Wrong.\n");
    let mut command = sandbox.command("test --watch --json");
    let mut child = command.stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap();
    let (lines, (sender, passes)) =
        (BufReader::new(child.stdout.take().unwrap()).lines(), mpsc::channel());
    thread::spawn(move || lines.map_while(Result::ok).try_for_each(|line| sender.send(line)));
    // A pass may catch a file half written, so each step waits for the outcome that it leads to.
    let reaches = |wanted: &[&str]| {
        let mut passes = std::iter::from_fn(|| passes.recv_timeout(Duration::from_secs(60)).ok());
        passes.any(|line| statuses(&serde_json::from_str(&line).unwrap()) == wanted)
    };
    let write = |name, bytes: &[u8]| fs::write(sandbox.path(name), bytes).unwrap();
    let mut reached = vec![reaches(&["case.toml mismatch"])];
    write("op.h", b"#define OP f16v4add\n");
    reached.push(reaches(&["case.toml passed"]));
    write(
        "new.toml",
        b"entry = 'idle'\nsources = ['k.S']\nbuffers.x = { file = 'x.bin', dtype = 'u8' }",
    );
    reached.push(reaches(&["case.toml passed", "new.toml refused"]));
    write("x.bin", b"1234");
    reached.push(reaches(&["case.toml passed", "new.toml passed"]));
    child.kill().unwrap();
    child.wait().unwrap();
    assert_eq!(reached, [true; 4]);
}

#[cfg(unix)]
#[test]
#[ignore = "needs ../shared"]
fn the_real_cast_passes_its_golden_cases() {
    let sandbox = Sandbox::idle("").with_link("shared", ipusim_testkit::shared());
    let ran =
        sandbox.ipusim("test shared/golden/cast --source shared/seeds/CastHalfToGF8.S --json");
    let statuses = statuses(&ran.exits(0).json());
    assert!(statuses.len() == 12 && statuses.iter().all(|it| it.ends_with(" passed")));
}

#[cfg(unix)]
#[test]
fn an_unreadable_folder_is_named_and_passed_over() {
    use std::os::unix::{
        fs::{MetadataExt, PermissionsExt},
        process::CommandExt,
    };
    use std::{fs, process::Command};

    let sandbox = Sandbox::idle("").with("locked/case.toml", "");
    let permit = |name, mode| {
        fs::set_permissions(sandbox.path(name), fs::Permissions::from_mode(mode)).unwrap()
    };
    let mut command = sandbox.command("test");
    // Root reads any folder, so another user runs a copy that it can reach.
    if sandbox.path("").metadata().unwrap().uid() == 0 {
        let copy = sandbox.path("ipusim");
        let copied = Command::new("cp").arg(command.get_program()).arg(&copy).status().unwrap();
        assert!(copied.success());
        ["", "ipusim", "case.toml", "k.S"].into_iter().for_each(|name| permit(name, 0o755));
        command = Command::new(copy);
        command.arg("test").current_dir(sandbox.path("")).uid(65534).gid(65534);
    }
    permit("locked", 0);
    let ran = command.output().unwrap();
    permit("locked", 0o755);
    assert!(ran.status.success(), "{ran:?}");
    assert!(String::from_utf8_lossy(&ran.stderr).contains("warning: cannot read `./locked`"));
    assert!(String::from_utf8_lossy(&ran.stdout).contains("1 passed"));
}
