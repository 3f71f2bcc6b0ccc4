//! `ipusim debug` as scripts use it.

use std::{
    fs,
    io::{BufRead, BufReader, Write},
    process::{Child, Command, Stdio},
};

use tempfile::TempDir;

use crate::ROWS;

pub fn spawn(arguments: &[&str]) -> Child {
    let mut command = Command::new(env!("CARGO_BIN_EXE_ipusim"));
    command.args(arguments).env_remove("CLICOLOR_FORCE");
    command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap()
}

/// The exit status, standard output and standard error.
pub fn ipusim(arguments: &[&str], input: impl AsRef<[u8]>) -> (i32, String, String) {
    let mut child = spawn(arguments);
    // It may rightly leave without reading all of it.
    child.stdin.take().unwrap().write_all(input.as_ref()).ok();
    let output = child.wait_with_output().unwrap();
    let text = |bytes| String::from_utf8(bytes).unwrap();
    (output.status.code().unwrap(), text(output.stdout), text(output.stderr))
}

#[test]
fn scripts_work_however_they_were_saved() {
    let folder = TempDir::new().unwrap();
    let path = folder.path().join("é script");
    let script = "# café\r\nb .Ldouble worker 3\r\n\r\nr\r\np $m4";
    let utf16 = |text: &str, bytes: fn(u16) -> [u8; 2]| {
        text.encode_utf16().flat_map(bytes).collect::<Vec<u8>>()
    };
    let clean = ipusim(&["debug", ROWS], script.replace('\r', ""));
    assert!(clean.0 == 0 && clean.1.ends_with("\n$m4 = 3\n"), "{clean:?}");
    for saved in [
        script.into(),
        script.replace('\n', "").into(),
        format!("\u{feff}{script}").into(),
        script.chars().map(|latin| latin as u8).collect(),
        utf16(&format!("\u{feff}{script}"), u16::to_le_bytes),
        utf16(&format!("\u{feff}{script}"), u16::to_be_bytes),
    ] {
        fs::write(&path, &saved).unwrap();
        assert_eq!(ipusim(&["debug", ROWS, "-x", path.to_str().unwrap()], "print 1"), clean);
        assert_eq!(ipusim(&["debug", ROWS], saved), clean);
    }
    for (saved, cause) in [
        (utf16(script, u16::to_le_bytes), "UTF-16 with no byte-order mark"),
        (b"\np caf\xe9".into(), "line 2: found bytes that are not UTF-8"),
    ] {
        let (status, _, errors) = ipusim(&["debug", ROWS], saved);
        assert!(status == 2 && errors.contains(cause), "{errors}");
    }
}

#[test]
fn a_failed_command_fails_the_script_but_does_not_end_it() {
    let (status, out, errors) = ipusim(&["debug", ROWS], "\nprnit 1\nprint 2\nquit\nprint 3\n");
    assert_eq!((status, &*out), (2, "2 = 2\n"));
    assert!(
        errors.contains("<stdin>:2: unknown command `prnit`; did you mean `print`?"),
        "{errors}"
    );
}

#[test]
fn what_cannot_be_debugged_is_refused() {
    for (arguments, input, message) in [
        (&["-x", "missing"][..], vec![], "cannot read the script `missing`"),
        (&[], b"\x7fELF\0\0\0".to_vec(), "binary data"),
        (&[], vec![b'x'; 5 << 20], "more than 4 MiB"),
        (&["--tui"], vec![], "needs a terminal"),
        (&["--tile", "1472"], vec![], "1472 tiles"),
    ] {
        let (status, _, errors) = ipusim(&[&["debug", ROWS], arguments].concat(), input);
        assert!(status == 2 && errors.contains(message), "{errors}");
    }
}

#[test]
fn each_command_from_a_pipe_is_answered_before_the_next_is_sent() {
    let mut child = spawn(&["debug", ROWS]);
    let mut answers = BufReader::new(child.stdout.take().unwrap()).lines();
    for number in 1..3 {
        writeln!(child.stdin.as_ref().unwrap(), "print {number} + 1").unwrap();
        assert_eq!(answers.next().unwrap().unwrap(), format!("{number} + 1 = {}", number + 1));
    }
    assert!(child.wait().unwrap().success());
}

#[test]
fn tile_k_has_its_own_data_and_id() {
    let folder = TempDir::new().unwrap();
    let case = folder.path().join("case.toml");
    fs::write(&case, "buffers.x = { dtype = 'u32', values = [[10], [20], [30]], per_tile = true }")
        .unwrap();
    let on = |tile| {
        ipusim(
            &["debug", case.to_str().unwrap(), "tests/debug/rows.S", "--tile", tile],
            "p x[0] + $TILE_ID",
        )
    };
    assert_eq!(on("2").1, "x[0] + $TILE_ID = 32\n");
    assert!(on("3").2.contains("no data for tile 3"));
}

#[test]
#[cfg(unix)]
fn an_interrupt_stops_the_program_and_not_the_debugger() {
    let mut child = spawn(&["debug", "tests/debug/spin.S", "--max-cycles", "1e15"]);
    // The pause of a second lets it get from `print` to `run`.
    child.stdin.take().unwrap().write_all(b"print 1\nrun\nprint $m0 > 0\n").unwrap();
    let mut answers = BufReader::new(child.stdout.take().unwrap()).lines().map(Result::unwrap);
    answers.next();
    std::thread::sleep(std::time::Duration::from_secs(1));
    Command::new("sh").args(["-c", &format!("kill -INT {}", child.id())]).status().unwrap();
    assert!(answers.next().unwrap().starts_with("Interrupted, worker 0"));
    assert_eq!(answers.last().unwrap(), "$m0 > 0 = 1");
    assert!(child.wait().unwrap().success());
}
