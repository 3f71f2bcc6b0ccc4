//! A prompt with line editing, history and completion.

use std::io::{self, Write};

use anstyle::AnsiColor;
use rustyline::{
    CompletionType, Config, Editor, Helper, completion::Completer, error::ReadlineError,
    highlight::Highlighter, hint::Hinter, history::MemHistory, validate::Validator,
};

use super::prompt_of;
use crate::{Console, Pause, Reply};

/// Reads and runs commands until the user leaves. Ctrl-C at the prompt drops the line.
pub fn prompt(mut console: Console, interrupted: Pause) -> io::Result<()> {
    let config =
        Config::builder().auto_add_history(true).completion_type(CompletionType::List).build();
    let history = MemHistory::with_config(&config);
    let mut editor = Editor::with_history(config, history).map_err(io::Error::other)?;
    show(&console.selection().into())?;
    editor.set_helper(Some(Completing(console)));
    loop {
        let Completing(console) = editor.helper().expect("it was set above");
        let line = match editor.readline(prompt_of(console)) {
            Ok(line) => line,
            Err(ReadlineError::Interrupted) => continue,
            Err(ReadlineError::Eof) => return Ok(()),
            Err(error) => return Err(io::Error::other(error)),
        };
        let Completing(console) = editor.helper_mut().expect("it was set above");
        // One that came too late for the last command is not meant for this one.
        interrupted();
        let (mut shown, mut quit, mut unfinished) = (Ok(()), false, false);
        let done = console.stream(&line, true, interrupted, &mut |reply| {
            quit |= reply.quit;
            unfinished = reply.unfinished || unfinished && reply.lines.is_empty();
            if shown.is_ok() {
                shown = show(&reply);
            }
        });
        shown?;
        // The prompt would write over a line that has not ended.
        let lines = Vec::from_iter(unfinished.then(String::new));
        show(&Reply {
            errors: Vec::from_iter(done.err().map(|it| it.to_string())),
            ..lines.into()
        })?;
        if quit {
            return Ok(());
        }
    }
}

fn show(reply: &Reply) -> io::Result<()> {
    let (mut out, style) = (anstream::stdout().lock(), AnsiColor::Red.on_default().bold());
    out.write_all(reply.text().as_bytes())?;
    out.flush()?;
    reply
        .errors
        .iter()
        .try_for_each(|it| writeln!(anstream::stderr(), "{style}error{style:#}: {it}"))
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
