//! The order in which commands are done. One may queue others: `source` does, and so does a stop at
//! a point that has `commands`. The queue waits for each motion, so an editor can run those in slices.

use super::{
    Command, Console, Outcome, Reply,
    command::{blame_lookalike, without_comment},
};
use crate::{
    Motion, Pause, PlannedMotion, StopReason,
    error::{Result, refuse},
};

/// Takes each piece of an answer as soon as there is one.
type Say<'a> = &'a mut dyn FnMut(Reply);

pub(super) struct Queued {
    pub line: String,
    /// What an error is blamed on.
    pub origin: String,
    /// How many scripts led to it.
    pub depth: usize,
}

impl Console {
    /// Runs one command, and all that it leads to. A blank line and a `#` comment do nothing.
    pub fn execute(&mut self, line: &str, pause: Pause) -> Result<Reply> {
        let mut whole = Reply::default();
        self.stream(line, false, pause, &mut |reply| whole.append(reply)).map(|()| whole)
    }

    /// As [`execute`](Self::execute), but a blank line repeats a step or goes on with a listing.
    pub fn execute_typed(&mut self, line: &str, pause: Pause) -> Result<Reply> {
        let mut whole = Reply::default();
        self.stream(line, true, pause, &mut |reply| whole.append(reply)).map(|()| whole)
    }

    /// As [`execute`](Self::execute) or, if the line `is_typed`, [`execute_typed`](Self::execute_typed),
    /// with the answer given as it comes.
    pub fn stream(&mut self, line: &str, is_typed: bool, pause: Pause, say: Say) -> Result<()> {
        let repeats = is_typed && line.trim().is_empty() && !self.is_recording();
        let outcome = if repeats {
            self.dispatch(self.repetition.clone(), 0, pause)?
        } else {
            self.repetition = Command::Nothing;
            let repetition = Command::parse(line).ok().filter(|_| !self.is_recording());
            let outcome = self.begin(line, 0, pause)?;
            self.repetition = repetition.map_or(Command::Nothing, |it| it.repetition());
            outcome
        };
        let plan = self.take_in(outcome, say);
        self.drive(plan, true, pause, say);
        Ok(())
    }

    /// Moves, and does the commands of the points that are hit. Gives the last stop, and all that
    /// was written on the way.
    pub fn travel(&mut self, motion: Motion, pause: Pause) -> Result<(StopReason, Reply)> {
        let (plan, mut whole) = (self.set_off(motion)?, Reply::default());
        let stop = self.drive(Some(plan), false, pause, &mut |reply| whole.append(reply));
        Ok((stop.expect("there was a motion"), whole))
    }

    /// Whether lines are going into a list of `commands`, until `end`.
    pub fn is_recording(&self) -> bool {
        self.recording.is_some()
    }

    fn drive(
        &mut self,
        mut first: Option<PlannedMotion>,
        describes: bool,
        pause: Pause,
        say: Say,
    ) -> Option<StopReason> {
        let mut last = None;
        while let Some(mut plan) = first.take().or_else(|| self.proceed(pause, say)) {
            let mut interrupted = false;
            let stop = loop {
                let stop = self.session.pursue(&mut plan, &mut || {
                    interrupted |= pause();
                    interrupted
                });
                say(Reply::of_text(&self.session.take_printed()));
                if interrupted || !matches!(stop, StopReason::Paused) {
                    break stop;
                }
            };
            if self.arrive(&stop) && describes {
                say(self.describe_stop(&stop).into());
            }
            last = Some(stop);
        }
        last
    }

    /// Does a line as far as it can without moving.
    pub(crate) fn begin(&mut self, line: &str, depth: usize, pause: Pause) -> Result<Outcome> {
        let outcome = match self.recording {
            Some(_) => self.record(without_comment(line)).map(|()| Outcome::Said(Reply::default())),
            None => Command::parse(line).and_then(|command| self.dispatch(command, depth, pause)),
        };
        outcome.map_err(|error| blame_lookalike(line, error))
    }

    pub(crate) fn take_in(&mut self, outcome: Outcome, say: Say) -> Option<PlannedMotion> {
        match outcome {
            Outcome::Planned(plan) => return Some(*plan),
            Outcome::Said(reply) => {
                self.queue.retain(|_| !reply.quit);
                say(reply);
            }
        }
        None
    }

    /// Does the queued commands up to the next motion. One that fails is reported and passed.
    pub(crate) fn proceed(&mut self, pause: Pause, say: Say) -> Option<PlannedMotion> {
        while let Some(Queued { line, origin, depth }) = self.queue.pop_front() {
            if pause() {
                self.queue.clear();
                say(vec!["Interrupted.".into()].into());
                break;
            }
            let outcome = self.begin(&line, depth, pause).unwrap_or_else(|error| {
                Outcome::Said(Reply {
                    errors: vec![format!("{origin}: {error}")],
                    ..Reply::default()
                })
            });
            if let Some(plan) = self.take_in(outcome, say) {
                return Some(plan);
            }
        }
        None
    }

    /// Puts lines ahead of all that wait.
    pub(crate) fn enqueue(&mut self, name: &str, lines: Vec<String>, depth: usize) {
        for (index, line) in lines.into_iter().enumerate().rev() {
            self.queue.push_front(Queued { line, origin: format!("{name}:{}", index + 1), depth });
        }
    }

    /// Takes note of a stop, and queues its commands. Tells whether it should be described.
    pub(crate) fn arrive(&mut self, stop: &StopReason) -> bool {
        self.last_hit = match stop {
            StopReason::Breakpoint { id, .. } | StopReason::Watchpoint { id, .. } => Some(*id),
            _ => None,
        };
        if matches!(stop, StopReason::Paused) {
            self.queue.clear();
        }
        let lists = std::mem::take(&mut self.session.due_commands);
        let lists = if self.last_hit.is_some() { lists } else { Vec::new() };
        let is_silent = !lists.is_empty() && lists.iter().all(|list| list[0] == "silent");
        let mut lines: Vec<_> = lists.into_iter().flatten().filter(|it| it != "silent").collect();
        // As in gdb, nothing is done after a motion: the list was for this stop.
        let moves = |line: &String| Command::parse(line).is_ok_and(|it| it.moves());
        lines.truncate(lines.iter().position(moves).map_or(lines.len(), |at| at + 1));
        self.enqueue("<commands>", lines, 0);
        !is_silent
    }

    pub(super) fn start_recording(&mut self, mut ids: Vec<usize>) -> Result<()> {
        if ids.is_empty() {
            let Some(newest) = self.session.points().last() else {
                refuse!("there is no breakpoint yet")
            };
            ids.push(newest.id);
        }
        for &id in &ids {
            if self.session.point_mut(id)?.message.is_some() {
                refuse!("point {id} only prints, so it cannot have commands");
            }
        }
        self.recording = Some((ids, Vec::new()));
        Ok(())
    }

    fn record(&mut self, line: &str) -> Result<()> {
        let (ids, lines) = self.recording.as_mut().expect("a list is being read");
        match line {
            "end" => {
                let points = self.session.points.list.iter_mut().filter(|it| ids.contains(&it.id));
                points.for_each(|point| point.commands.clone_from(lines));
                self.recording = None;
            }
            "silent" => lines.insert(0, line.into()),
            _ => match Command::parse(line)? {
                Command::Nothing => {}
                Command::Commands(_) => refuse!("one list of `commands` cannot hold another"),
                _ => lines.push(line.into()),
            },
        }
        Ok(())
    }
}
