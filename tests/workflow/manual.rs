//! Follows pages of the manual as a reader would: saves each block that starts with a file's name,
//! applies each `diff` block, runs each `console` block, and holds the output to what the page shows.
//! `UPDATE_DOCS=1` rewrites the pages instead.

#![cfg(unix)]

use std::{
    env, fs,
    path::{Path, PathBuf},
    process::Command,
};

use ipusim_testkit::{fixtures, gp};
use tempfile::TempDir;

struct Reader {
    folder: PathBuf,
}

impl Reader {
    /// The page as it would be with today's output.
    fn follow(&mut self, page: &str) -> String {
        let block = |(index, text): (usize, &str)| {
            let is_fenced = index % 2 == 1;
            match text.split_once('\n').filter(|_| is_fenced) {
                Some(("console", commands)) => return self.console(commands),
                Some(("diff", patch)) => self.edit(patch),
                Some(("asm" | "cpp" | "toml", contents)) => self.save(contents),
                _ => {}
            }
            text.into()
        };
        page.split("```").enumerate().map(block).collect::<Vec<String>>().join("```")
    }

    fn console(&mut self, block: &str) -> String {
        let commands = block.lines().filter_map(|line| line.strip_prefix("$ "));
        let lines = commands.flat_map(|command| [format!("$ {command}\n"), self.run(command)]);
        format!("console\n{}", lines.collect::<String>())
    }

    fn run(&mut self, command: &str) -> String {
        if let Some(folder) = command.strip_prefix("cd ") {
            self.folder.push(folder);
            return String::new();
        }
        let script = format!("ipusim() {{ \"$0\" \"$@\"; }}; exec 2>&1; {command}");
        let mut shell = Command::new("sh");
        shell.args(["-c", &script, env!("CARGO_BIN_EXE_ipusim")]).env_remove("CLICOLOR_FORCE");
        String::from_utf8(shell.current_dir(&self.folder).output().unwrap().stdout).unwrap()
    }

    fn save(&self, contents: &str) {
        let heading: Vec<&str> = contents.lines().next().unwrap_or("").split(' ').collect();
        if let ["//" | "#", name] = heading[..] {
            fs::write(self.folder.join(name), contents).unwrap();
        }
    }

    /// Applies one hunk, which `--- FILE` heads.
    fn edit(&self, patch: &str) {
        let (heading, hunk) = patch.split_once('\n').unwrap();
        let side = |other: char| -> String {
            hunk.split_inclusive('\n')
                .filter(|line| !line.starts_with(other))
                .map(|line| &line[1..])
                .collect()
        };
        let path = self.folder.join(heading.strip_prefix("--- ").unwrap());
        let text = fs::read_to_string(&path).unwrap();
        assert_eq!(text.matches(&side('+')).count(), 1, "this does not apply:\n{patch}");
        fs::write(path, text.replace(&side('+'), &side('-'))).unwrap();
    }
}

/// Drops what `ipusim test` puts in brackets.
fn without_times(line: &str) -> String {
    match line.split_once(" [").zip(line.split_once("s] ")) {
        Some(((before, _), (_, after))) => format!("{before} {after}"),
        None => line.into(),
    }
}

fn check(name: &str) {
    check_after(name, |_| {});
}

/// `prepare` does, in the reader's folder, what the page leaves to other tools.
fn check_after(name: &str, prepare: impl FnOnce(&mut Reader)) {
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join(name);
    let (page, home) = (fs::read_to_string(&path).unwrap(), TempDir::new().unwrap());
    assert!(page.contains("```console\n$ "));
    let mut reader = Reader { folder: home.path().into() };
    prepare(&mut reader);
    let followed = reader.follow(&page);
    if env::var_os("UPDATE_DOCS").is_some() {
        return fs::write(path, followed).unwrap();
    }
    for (number, (shown, actual)) in (1..).zip(page.lines().zip(followed.lines())) {
        assert_eq!(
            without_times(shown),
            without_times(actual),
            "{name}:{number}; UPDATE_DOCS=1 rewrites it"
        );
    }
    assert_eq!(page.lines().count(), followed.lines().count());
}

#[test]
fn the_readme_is_true() {
    check("README.md");
}

#[test]
fn the_walk_through_is_true() {
    check("docs/walkthrough.md");
}

#[test]
fn the_page_on_testing_is_true() {
    check("docs/testing.md");
}

#[test]
fn the_page_on_fuzzing_is_true() {
    check("docs/fuzzing.md");
}

#[test]
fn the_page_on_profiling_is_true() {
    check("docs/profiling.md");
}

#[test]
fn the_page_on_tuning_is_true() {
    check("docs/tuning.md");
}

#[test]
fn the_page_on_exchange_is_true() {
    check("docs/exchange.md");
}

#[test]
fn the_page_on_cases_is_true() {
    check("docs/cases.md");
}

#[test]
fn the_page_on_the_assembler_is_true() {
    check("docs/assembler.md");
}

#[test]
fn the_page_on_compiled_code_is_true() {
    check_after("docs/compiled-code.md", |reader| {
        let (ours, folder) = (fixtures().join("compiled"), reader.folder.clone());
        let source = fs::read_to_string(ours.join("scale.cpp")).unwrap();
        assert!(include_str!("../../docs/compiled-code.md").contains(&source));
        reader.save(&source);
        fs::copy(ours.join("scale.S"), folder.join("scale.S")).unwrap();
        assert_eq!(reader.run("ipusim asm --arch ipu2 scale.S -o scale.o"), "");
        let object = fs::read(folder.join("scale.o")).unwrap();
        let file = gp::write(gp::Style::default(), &[("ipu2", &object)], &[gp::scale_class()]);
        fs::write(folder.join("scale.gp"), file).unwrap();
    });
}
