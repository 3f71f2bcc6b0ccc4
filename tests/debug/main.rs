//! The debugger: its commands, its history, and the two commands that serve it.

mod adapter;
mod behaviour;
mod command_line;
mod editor;
mod printing;
mod properties;
mod steps;
mod transcripts;

use std::path::PathBuf;

use ipusim::{Build, Case, Options};
use ipusim_debug::{Console, Session};
use ipusim_run::Loaded;

/// Six workers that go through a macro, a call and a `rpt` loop.
const ROWS: &str = "tests/debug/rows.toml";

fn load(files: &[impl Into<PathBuf> + Clone]) -> Loaded {
    let files: Vec<_> = files.iter().cloned().map(Into::into).collect();
    ipusim_run::open(&files, Default::default()).unwrap().load().unwrap()
}

fn load_text(source: &str) -> Loaded {
    Loaded::new(&Build::from_text("k.S", source).assemble().unwrap(), &Case::default()).unwrap()
}

fn options(check: bool, max_cycles: Option<u64>) -> Options {
    let mut options = Options::default();
    (options.check, options.max_cycles) = (check, max_cycles);
    options
}

/// A console whose commands must succeed.
struct User(Console);

impl User {
    fn new(loaded: Loaded) -> Self {
        Self::with(loaded, &Options::default())
    }

    fn with(loaded: Loaded, options: &Options) -> Self {
        Self(Console::new(Session::new(loaded, 0, options).unwrap()))
    }

    /// Runs commands that `;` separates, and gives the last answer.
    #[track_caller]
    fn says(&mut self, commands: &str) -> String {
        let mut answer = String::new();
        for command in commands.split(';') {
            match self.0.execute(command, &mut || false) {
                Ok(reply) => answer = reply.plain(),
                Err(error) => panic!("`{command}` failed: {error}"),
            }
        }
        answer
    }

    #[track_caller]
    fn sees(&mut self, commands: &str, text: &str) {
        let answer = self.says(commands);
        assert!(answer.contains(text), "no `{text}` after `{commands}`:\n{answer}");
    }

    /// What follows the `=` of the last answer.
    #[track_caller]
    fn value(&mut self, commands: &str) -> String {
        self.says(commands).rsplit_once(" = ").unwrap().1.into()
    }

    /// The selected context and line afterwards, as `worker 3:12`.
    #[track_caller]
    fn place(&mut self, commands: &str) -> String {
        self.says(commands);
        let session = &self.0.session;
        format!("{}:{}", session.context(), session.frame().site.unwrap().span.line())
    }
}
