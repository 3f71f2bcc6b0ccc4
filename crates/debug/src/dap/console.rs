//! The debug console. The client is told of whatever a command changes.

use serde_json::{Value as Json, json};

use super::{Adapter, frame_id, text, thread_id};
use crate::{
    Reply, StopReason,
    console::Command,
    error::{Result, refuse},
};

impl Adapter {
    /// At the debug console, what is not an expression is a command.
    pub(super) fn evaluate(&mut self, arguments: &Json) -> Result<Json> {
        let line = text(arguments, "expression")?;
        if arguments["context"] != "repl" {
            self.focus(arguments)?;
            let line = if arguments["context"] == "hover" { operand_in(line) } else { line };
            return self.describe(line, "result", arguments);
        }
        self.focus_console(arguments)?;
        if !self.console()?.is_recording() {
            let first = line.lines().next().unwrap_or_default();
            match (self.describe(line, "result", arguments), Command::parse(first)) {
                (Ok(value), _) => return Ok(value),
                (Err(error), Err(_))
                    if !first.starts_with(char::is_alphabetic) || !first.contains(' ') =>
                {
                    return Err(error);
                }
                (_, Ok(Command::Quit)) => refuse!("the editor's own controls do that"),
                (_, command) => {
                    let command = command?;
                    let may_move = command.moves()
                        || matches!(
                            command,
                            Command::Source(_) | Command::Reload | Command::Tile(Some(_))
                        );
                    if self.plan.is_some() && (may_move || first != line.trim_end()) {
                        refuse!("the program is running");
                    }
                }
            }
        }
        Ok(json!({"result": self.obey(line, arguments)?.plain(), "variablesReference": 0}))
    }

    /// A frame that a command has selected holds until the client moves to another.
    fn focus_console(&mut self, arguments: &Json) -> Result<()> {
        self.note_frame(arguments);
        match self.chosen_frame {
            Some((_, chosen)) => self.focus(&json!({"frameId": chosen})),
            None => self.focus(arguments),
        }
        .map(drop)
    }

    pub(super) fn note_frame(&mut self, arguments: &Json) {
        self.chosen_frame.take_if(|(sent, _)| arguments["frameId"].as_u64().unwrap_or(0) != *sent);
    }

    /// Does one line or several, up to the first motion.
    fn obey(&mut self, lines: &str, arguments: &Json) -> Result<Reply> {
        let (is_running, mut reply) = (self.plan.is_some(), Reply::default());
        let console = self.console()?;
        let (session, edits, reloads) = (&console.session, console.edits, console.reloads);
        let before = (session.context(), session.frame_number());
        let (first, others) = lines.split_once('\n').unwrap_or((lines, ""));
        let outcome = match others.trim() {
            "" => Some(console.begin(first, 0, &mut || false)?),
            _ => None,
        };
        let say = &mut |more| reply.append(more);
        let plan = match outcome {
            Some(outcome) => console.take_in(outcome, say),
            None => {
                console.enqueue("<console>", lines.lines().map(String::from).collect(), 0);
                None
            }
        };
        // A script that is under way goes on when its motion has ended.
        let plan = plan.or_else(|| (!is_running).then(|| console.proceed(&mut || false, say))?);
        let (context, frame) = (console.session.context(), console.session.frame_number());
        let (is_edited, is_reloaded) = (console.edits != edits, console.reloads != reloads);

        self.announce_points();
        if is_edited {
            self.note_edit();
            if self.takes_invalidated {
                self.event("invalidated", json!({"areas": ["stacks", "variables"]}));
            }
        }
        let thread = thread_id(context);
        if plan.is_some() {
            self.plan = plan;
            self.nodes.clear();
            self.event("continued", json!({"threadId": thread, "allThreadsContinued": true}));
        } else if reply.quit {
            self.terminate();
        } else if is_reloaded {
            self.report(StopReason::Start);
        } else if (context, frame) != before && !is_running {
            let sent = arguments["frameId"].as_u64().unwrap_or(0);
            self.chosen_frame = Some((sent, frame_id(context, frame as u64)));
            if context != before.0 {
                // Only a stop makes an editor turn to a thread.
                self.stop.iter_mut().for_each(|(_, stopped, _)| *stopped = context);
                self.event(
                    "stopped",
                    json!({"reason": "goto", "threadId": thread, "allThreadsStopped": true}),
                );
            }
        }
        Ok(reply)
    }

    pub(super) fn completions(&mut self, arguments: &Json) -> Result<Json> {
        self.focus_console(arguments)?;
        let typed = arguments["column"]
            .as_u64()
            .unwrap_or(u64::MAX)
            .saturating_sub((!self.zero_based.1).into());
        let line: String = text(arguments, "text")?.chars().take(typed as usize).collect();
        let (start, words) = self.console()?.complete_bare(&line);
        let target = |word| json!({"label": word, "length": line[start..].chars().count()});
        Ok(json!({"targets": words.into_iter().map(target).collect::<Vec<_>>()}))
    }
}

/// An operand without the assembly syntax that an editor picks up with it.
fn operand_in(hovered: &str) -> &str {
    let text = hovered.trim().trim_end_matches(['+', '=', ',', ':']);
    [":BL", ":BU", ":B", "\\()"].iter().find_map(|it| text.strip_suffix(it)).unwrap_or(text)
}
