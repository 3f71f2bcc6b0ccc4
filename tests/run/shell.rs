//! How the command behaves in a shell.

use std::{fs, io};

use crate::sandbox::{DOUBLE, DOUBLE_CASE, Sandbox};

#[test]
fn it_describes_itself() {
    let sandbox = Sandbox::idle("");
    sandbox.ipusim("--version").exits(0).prints(concat!("ipusim ", env!("CARGO_PKG_VERSION")));
    sandbox.ipusim("completions bash").exits(0).prints("--max-cycles");
    sandbox.ipusim("").refuses("Usage");
    sandbox.run("--repeat 0").refuses("1 or more");
    sandbox.run("-v").exits(0).says("worker 5's scratch");
}

#[test]
fn no_color_wins_over_a_request_for_colour() {
    let sandbox = Sandbox::idle("");
    let coloured = |no_color| {
        let mut command = sandbox.command("run case.toml");
        command
            .env("CLICOLOR_FORCE", "1")
            .env("NO_COLOR", no_color)
            .output()
            .unwrap()
            .stdout
            .contains(&0x1b)
    };
    assert!(coloured("") && !coloured("1"));
}

#[test]
fn a_closed_pipe_ends_quietly_with_the_verdict() {
    let sandbox = Sandbox::new(DOUBLE, &DOUBLE_CASE.replace("65504", "0"));
    for (args, status) in
        [("run case.toml", 1), ("run case.toml --json", 1), ("completions zsh", 0)]
    {
        let (_, closed) = io::pipe().unwrap();
        let output = sandbox.command(args).stdout(closed).output().unwrap();
        assert_eq!((output.status.code(), &output.stderr[..]), (Some(status), &b""[..]));
    }
}

#[test]
fn outputs_are_replaced_whole_and_leave_nothing_behind() {
    let sandbox = Sandbox::new(DOUBLE, DOUBLE_CASE).with("out/y.npy", "earlier");
    fs::hard_link(sandbox.path("out/y.npy"), sandbox.path("earlier")).unwrap();
    sandbox.run("--out out").exits(0);
    assert_eq!(fs::read(sandbox.path("earlier")).unwrap(), b"earlier");
    assert_eq!(fs::read_dir(sandbox.path("out")).unwrap().count(), 2);
    sandbox.run("--out earlier").exits(2).prints("passed").says("cannot write `earlier/x.npy`");
}

#[test]
fn every_example_runs_where_it_is_written() {
    let sandbox = Sandbox::idle("");
    let listed = sandbox.ipusim("example").exits(0).prints("softmax").prints("cast").stdout;
    for name in listed.lines().filter_map(|line| line.split(' ').next()) {
        if matches!(name, "shapes" | "spread") {
            continue; // They need numpy, so they are run apart.
        }
        let written = sandbox.ipusim(&format!("example {name}")).exits(0).stdout;
        sandbox.ipusim(written.split_once("  ipusim ").unwrap().1).exits(0).prints("passed");
    }
}

#[test]
fn an_example_does_not_overwrite_edits() {
    let sandbox = Sandbox::idle("").with("mine/softmax.S", "edited");
    sandbox.ipusim("example softmax mine").refuses("exists and differs");
    assert_eq!(fs::read_dir(sandbox.path("mine")).unwrap().count(), 1);
    sandbox.ipusim("example softmax other").exits(0);
    sandbox.ipusim("example softmax other").exits(0);
}
