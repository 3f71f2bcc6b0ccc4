//! Replays the sessions in `transcripts/` and in the manual, and holds the answers to what they show.
//! `UPDATE_DOCS=1` rewrites them instead.

use std::{env, fs, path::PathBuf};

use crate::{ROWS, User, load, options};

const START: &str = "$ ipusim debug ";
const PROMPT: &str = "(ipusim)";

/// The text with today's answers, each of which runs to the next prompt or code fence.
fn replay(text: &str) -> String {
    let (mut user, mut in_answer, mut lines) = (None, false, Vec::new());
    for line in text.lines() {
        let answer = if let Some(arguments) = line.strip_prefix(START) {
            let (flags, files): (Vec<_>, Vec<_>) =
                arguments.split(' ').partition(|it| it.starts_with("--"));
            let limit =
                flags.iter().find_map(|flag| flag.strip_prefix("--max-cycles=")?.parse().ok());
            user.insert(User::with(load(&files), &options(flags.contains(&"--check"), limit)))
                .says("frame")
                .replacen("#0  ", "", 1)
        } else if let Some(command) = line.strip_prefix(PROMPT) {
            let reply = user.as_mut().unwrap().0.execute_typed(command, &mut || false);
            reply.map_or_else(|error| format!("error: {error}"), |reply| reply.plain())
        } else {
            in_answer &= line != "```";
            lines.extend((!in_answer).then(|| line.to_owned()));
            continue;
        };
        lines.extend([line].into_iter().chain(answer.lines()).map(String::from));
        in_answer = true;
    }
    lines.join("\n") + "\n"
}

fn check(path: PathBuf) {
    let shown = fs::read_to_string(&path).unwrap();
    assert!(shown.contains(START), "{} has no session", path.display());
    let actual = replay(&shown);
    if env::var_os("UPDATE_DOCS").is_some() {
        return fs::write(path, actual).unwrap();
    }
    for (number, (shown, actual)) in (1..).zip(shown.lines().zip(actual.lines())) {
        assert_eq!(shown, actual, "{}:{number}; UPDATE_DOCS=1 rewrites it", path.display());
    }
    assert_eq!(shown.lines().count(), actual.lines().count(), "{}", path.display());
}

fn transcripts() -> impl Iterator<Item = PathBuf> {
    fs::read_dir("tests/debug/transcripts").unwrap().map(|entry| entry.unwrap().path())
}

#[test]
fn transcripts_hold() {
    transcripts().for_each(check);
}

#[test]
fn the_tutorial_holds() {
    check("docs/debugging.md".into());
}

#[test]
fn every_command_has_a_transcript_and_is_in_the_reference() {
    let typed: String = transcripts().map(|path| fs::read_to_string(path).unwrap()).collect();
    let reference = fs::read_to_string("docs/debugger.md").unwrap();
    let (_, commands) = User::new(load(&[ROWS])).0.complete("");
    assert!(commands.len() > 40);
    for command in commands {
        let has = |text: &str, before: &str, ends: [char; 2]| {
            ends.iter().any(|end| text.contains(&format!("{before}{command}{end}")))
        };
        assert!(
            has(&typed, "(ipusim) ", [' ', '\n']) || has(&typed, "(ipusim) ", ['/', '/']),
            "{command}"
        );
        assert!(has(&reference, "`", [' ', '`']) || has(&reference, "`", ['/', '[']), "{command}");
    }
}
