//! No output of any command replaces what the command reads, or a file of another kind.

use std::{
    collections::BTreeMap,
    fs,
    os::unix::process::ExitStatusExt,
    path::PathBuf,
    process::{Command, Stdio},
};

use crate::sandbox::{DOUBLE, DOUBLE_CASE, Sandbox, npy};

/// A case with an input `x.npy`, an expected `y.npy` that is wrong, and a source that includes
/// `macros` and `table`, whose names do not say what they are.
fn project() -> Sandbox {
    let case = DOUBLE_CASE
        .replace("values = [1, 2.5, -3, 40000]", "file = 'x.npy'")
        .replace("values = [2, 5, -6, 65504]", "file = 'y.npy'");
    let ones = npy(1, "<f2", false, "(4,)", &[0, 0x3c].repeat(4));
    let source = format!("#include \"macros\"\n{DOUBLE}.data\n.incbin \"table\"\n");
    let sandbox = Sandbox::new(&source, &case).with("x.npy", &ones).with("y.npy", &ones);
    let sandbox = sandbox.with("macros", "// none\n").with("table", "1234");
    sandbox.with("other.toml", DOUBLE_CASE).with("other.S", DOUBLE)
}

impl Sandbox {
    /// The top folder's entries, with the contents of those that are files.
    fn listing(&self) -> BTreeMap<PathBuf, Option<Vec<u8>>> {
        let paths = fs::read_dir(self.path("")).unwrap().map(|it| it.unwrap().path());
        paths.map(|path| (path.clone(), fs::read(path).ok())).collect()
    }

    #[track_caller]
    fn is_spared(&self, args: &str, reason: &str) {
        let before = self.listing();
        self.ipusim(args).refuses(reason);
        assert_eq!(self.listing(), before, "{args}");
    }
}

#[test]
fn buffers_replace_no_input_or_expectation_by_any_path() {
    let sandbox = project().with("soft/.keep", "").with("hard/.keep", "");
    let sandbox = sandbox.with_link("door", ".").with_link("soft/y.npy", "../y.npy");
    fs::hard_link(sandbox.path("y.npy"), sandbox.path("hard/y.npy")).unwrap();
    for folder in [".", "door", "soft", "hard", "soft/..", "new/..", "new/../door"] {
        sandbox.is_spared(&format!("run case.toml --out {folder}"), "it is an input");
    }
    // The harmless buffer comes first, and is not written either.
    assert!(!sandbox.path("soft/x.npy").exists() && !sandbox.path("hard/x.npy").exists());
    for _ in 0..2 {
        sandbox.run("--out results").exits(1);
    }
}

#[test]
fn no_output_replaces_a_file_that_its_command_reads() {
    let sandbox = project();
    for file in ["case.toml", "x.npy", "y.npy", "k.S", "macros", "table", "new/../macros"] {
        for command in [
            "profile case.toml --timeline",
            "test --junit",
            "test -k other --junit",
            "diff case.toml other.S k.S --random 1 --save",
        ] {
            sandbox.is_spared(&format!("{command} {file}"), "it is an input");
        }
    }
    for file in ["k.S", "macros", "table"] {
        sandbox.is_spared(&format!("asm k.S -o {file}"), "it is an input");
    }
}

#[test]
fn an_output_replaces_only_its_own_kind() {
    let sandbox = project().with_link("report.xml", "case.toml");
    sandbox.is_spared("test --junit case.toml other.toml", "replace a case with a report");
    sandbox.is_spared("test --junit report.xml other.toml", "replace a case with a report");
    sandbox.is_spared("profile other.toml --timeline other.S", "a source with a report");
    sandbox.is_spared("profile other.toml --timeline x.npy", "an array with a report");
    sandbox.is_spared("asm -o k.S other.S", "a source with an object");
    for _ in 0..2 {
        sandbox.ipusim("test other.toml --junit results.xml").exits(0);
        sandbox.ipusim("asm k.S -o k.o").exits(0);
    }
    sandbox.ipusim("test other.toml --junit /dev/stdout").exits(0).prints("<testsuites");
}

#[test]
fn commands_that_never_replace_see_through_a_folder_that_is_not_there() {
    let sandbox = project().with("half_to_gf8.S", "mine");
    sandbox.is_spared("init k.S -o new/../case.toml", "exists already");
    sandbox.is_spared("example cast new/..", "exists and differs");
}

#[test]
fn a_difference_is_saved_in_a_folder_of_its_own() {
    let sandbox = project().with("other.S", DOUBLE.replace("f16v4add", "f16v4sub"));
    fs::rename(sandbox.path("case.toml"), sandbox.path("a.toml")).unwrap();
    let before = sandbox.listing();
    for (folder, saved) in [(".", "./diff-failure"), ("new/..", "new/../diff-failure-2")] {
        let args = format!("diff a.toml k.S other.S --random 1 --json --save {folder}");
        assert_eq!(sandbox.ipusim(&args).exits(1).json()["saved"], format!("{saved}/case.toml"));
    }
    let mut after = sandbox.listing();
    after.retain(|_, contents| contents.is_some());
    assert_eq!(after, before);
}

#[test]
fn an_interruption_leaves_no_temporary_file() {
    let sandbox = Sandbox::idle("buffers.x = { dtype = 'u8', len = 500_000 }");
    for (name, number) in [("-INT", 2), ("-TERM", 15)] {
        let mut command = sandbox.command("run case.toml --tiles 1000 --out out");
        let mut child = command.stdout(Stdio::null()).spawn().unwrap();
        let files = || fs::read_dir(sandbox.path("out")).map_or(0, Iterator::count);
        while files() == 0 && child.try_wait().unwrap().is_none() {
            std::thread::sleep(std::time::Duration::from_millis(1));
        }
        let kill = format!("kill {name} {}", child.id());
        Command::new("sh").args(["-c", &kill]).status().unwrap();
        let status = child.wait().unwrap();
        // On a fast disk the file may be whole before the signal comes.
        let finished = fs::remove_file(sandbox.path("out/x.npy")).is_ok();
        assert!(finished || status.signal() == Some(number), "{status}");
        assert_eq!(files(), 0);
    }
}
