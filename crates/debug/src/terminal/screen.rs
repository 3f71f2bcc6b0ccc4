//! The full-screen interface: its keys and its command line.

use std::{collections::VecDeque, io, time::Duration};

use ratatui::{
    DefaultTerminal,
    crossterm::event::{self, Event, KeyCode, KeyEvent, KeyModifiers},
};

use super::{panes, prompt_of};
use crate::Console;

/// Lines of output that are kept.
const SCROLLBACK: usize = 2000;

/// Shows panes for source, contexts, registers and memory until the user leaves.
pub fn screen(console: Console) -> io::Result<()> {
    let result =
        ratatui::try_init().and_then(|mut terminal| Screen::new(console).run(&mut terminal));
    result.and(ratatui::try_restore())
}

pub(super) struct Screen {
    pub console: Console,
    pub log: Vec<String>,
    /// How many lines of the log the last command added.
    pub fresh: usize,
    /// How far the user has scrolled the log back.
    pub scrolled: usize,
    /// The command line, before and after the cursor.
    pub input: (String, String),
    history: Vec<String>,
    /// How far back in the history the command line is.
    recalled: usize,
    /// Keys that were pressed while a command ran.
    typed_ahead: VecDeque<KeyEvent>,
}

impl Screen {
    fn new(mut console: Console) -> Self {
        console.verbose = false;
        Self {
            console,
            log: vec!["`help` lists the commands.".into()],
            fresh: 0,
            scrolled: 0,
            input: Default::default(),
            history: Vec::new(),
            recalled: 0,
            typed_ahead: VecDeque::new(),
        }
    }

    fn run(mut self, terminal: &mut DefaultTerminal) -> io::Result<()> {
        loop {
            terminal.draw(|frame| panes::draw(frame, &self))?;
            let key = match self.typed_ahead.pop_front() {
                Some(key) => Some(key),
                None => event::read()?.as_key_press_event(),
            };
            let Some(line) = key.and_then(|key| self.press(key)) else { continue };
            self.record([format!("{}{line}", prompt_of(&self.console))]);
            terminal.draw(|frame| panes::draw(frame, &self))?;
            let typed_ahead = &mut self.typed_ahead;
            match self.console.execute_typed(&line, &mut || wants_pause(typed_ahead)) {
                Ok(reply) if reply.quit => return Ok(()),
                Ok(reply) => self.record(reply.plain().lines().map(String::from)),
                Err(error) => self.record([format!("error: {error}")]),
            }
        }
    }

    fn record(&mut self, lines: impl IntoIterator<Item = String>) {
        let before = self.log.len();
        self.log.extend(lines);
        (self.fresh, self.scrolled) = (self.log.len() - before, 0);
        self.log.drain(..self.log.len().saturating_sub(SCROLLBACK));
    }

    /// Acts on a key, and gives the command to run, if any.
    fn press(&mut self, key: KeyEvent) -> Option<String> {
        let (before, after) = &mut self.input;
        match (key.code, key.modifiers.contains(KeyModifiers::CONTROL)) {
            (KeyCode::Enter, _) | (KeyCode::Char('j'), true) => return Some(self.submit()),
            (KeyCode::F(number), _) => {
                return panes::KEYS
                    .iter()
                    .find(|(key, _)| *key == number)
                    .map(|(_, it)| (*it).into());
            }
            (KeyCode::Char('d'), true) if before.is_empty() && after.is_empty() => {
                return Some("quit".into());
            }
            (KeyCode::Char('c' | 'u'), true) | (KeyCode::Esc, _) => {
                (self.input, self.fresh) = Default::default()
            }
            (KeyCode::Home, _) | (KeyCode::Char('a'), true) => {
                *after = std::mem::take(before) + after
            }
            (KeyCode::End, _) | (KeyCode::Char('e'), true) => *before += &std::mem::take(after),
            (KeyCode::Char(character), false) => before.push(character),
            (KeyCode::Backspace, _) => drop(before.pop()),
            (KeyCode::Delete, _) if !after.is_empty() => drop(after.remove(0)),
            (KeyCode::Left, _) => after.insert(0, before.pop()?),
            (KeyCode::Right, _) if !after.is_empty() => before.push(after.remove(0)),
            (KeyCode::Up, _) => self.recall(self.recalled + 1),
            (KeyCode::Down, _) => self.recall(self.recalled.saturating_sub(1)),
            (KeyCode::PageUp, _) => {
                self.scrolled = (self.scrolled + 5).min(self.log.len().saturating_sub(1))
            }
            (KeyCode::PageDown, _) => self.scrolled = self.scrolled.saturating_sub(5),
            (KeyCode::Tab, _) => self.complete(),
            _ => {}
        }
        None
    }

    fn submit(&mut self) -> String {
        let (before, after) = std::mem::take(&mut self.input);
        let line = before + &after;
        if !line.trim().is_empty() && self.history.last() != Some(&line) {
            self.history.push(line.clone());
        }
        self.recalled = 0;
        line
    }

    fn recall(&mut self, back: usize) {
        self.recalled = back.min(self.history.len());
        let line = self.history.get(self.history.len() - self.recalled);
        self.input = (line.cloned().unwrap_or_default(), String::new());
    }

    /// Adds what all candidates have in common, and lists them if there are several.
    fn complete(&mut self) {
        let (start, words) = self.console.complete(&self.input.0);
        let (Some(first), Some(last)) = (words.first(), words.last()) else { return };
        self.input.0.truncate(start);
        self.input
            .0
            .extend(first.chars().zip(last.chars()).take_while(|(a, b)| a == b).map(|it| it.0));
        if words.len() > 1 {
            self.record(words.chunks(6).map(|row| row.join("  ")));
        }
    }
}

/// Whether Ctrl-C has been pressed, which raw mode delivers as a key.
fn wants_pause(typed_ahead: &mut VecDeque<KeyEvent>) -> bool {
    while event::poll(Duration::ZERO).unwrap_or(false) {
        match event::read() {
            Ok(Event::Key(key))
                if key.code == KeyCode::Char('c') && key.modifiers == KeyModifiers::CONTROL =>
            {
                typed_ahead.clear();
                return true;
            }
            Ok(event) => typed_ahead.extend(event.as_key_press_event()),
            Err(_) => return true,
        }
    }
    false
}
