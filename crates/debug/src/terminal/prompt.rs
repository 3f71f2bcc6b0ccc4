//! A prompt with line editing, history and completion.

use std::io::{self, Write};

use anstyle::AnsiColor;
use rustyline::{
    CompletionType, Config, Editor, Helper, completion::Completer, error::ReadlineError,
    highlight::Highlighter, hint::Hinter, history::MemHistory, validate::Validator,
};

use super::PROMPT;
use crate::{Console, Pause};

/// Reads and runs commands until the user leaves. Ctrl-C at the prompt drops the line.
pub fn prompt(mut console: Console, interrupted: Pause) -> io::Result<()> {
    let config =
        Config::builder().auto_add_history(true).completion_type(CompletionType::List).build();
    let history = MemHistory::with_config(&config);
    let mut editor = Editor::with_history(config, history).map_err(io::Error::other)?;
    show(&console.selection())?;
    editor.set_helper(Some(Completing(console)));
    loop {
        let line = match editor.readline(PROMPT) {
            Ok(line) => line,
            Err(ReadlineError::Interrupted) => continue,
            Err(ReadlineError::Eof) => return Ok(()),
            Err(error) => return Err(io::Error::other(error)),
        };
        let Completing(console) = editor.helper_mut().expect("it was set above");
        // One that came too late for the last command is not meant for this one.
        interrupted();
        match console.execute_typed(&line, interrupted) {
            Ok(reply) if reply.quit => return Ok(()),
            Ok(reply) => show(&reply.lines)?,
            Err(error) => {
                let style = AnsiColor::Red.on_default().bold();
                writeln!(anstream::stderr(), "{style}error{style:#}: {error}")?;
            }
        }
    }
}

fn show(lines: &[String]) -> io::Result<()> {
    let mut out = anstream::stdout().lock();
    lines.iter().try_for_each(|line| writeln!(out, "{line}"))
}

/// The editor owns what it asks for completions.
struct Completing(Console);

impl Completer for Completing {
    type Candidate = String;

    fn complete(
        &self,
        line: &str,
        cursor: usize,
        _: &rustyline::Context,
    ) -> rustyline::Result<(usize, Vec<String>)> {
        Ok(self.0.complete(&line[..cursor]))
    }
}

impl Hinter for Completing {
    type Hint = String;
}

impl Highlighter for Completing {}
impl Validator for Completing {}
impl Helper for Completing {}
