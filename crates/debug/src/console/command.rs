//! The commands, and the one table that parsing, help and completion share.

use ipusim_program::name_lookalike;
use ipusim_tile::Context;

use crate::{
    CodeLocation, HitFilter, Message, Motion, PrintFormat, StepSize, Trigger,
    error::{Error, Result, quote, refuse},
    text::{split_unnested, unnested},
};

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Command {
    Move(Motion),
    /// `continue N`: passes this many more hits of the point that stopped the run.
    ContinuePast(u64),
    /// With a message, it prints in place of stopping.
    Break(CodeLocation, HitFilter, Option<Message>),
    /// Starts a list for these points, or for the newest.
    Commands(Vec<usize>),
    Watch(String, Trigger, HitFilter),
    /// No numbers means all, here and in `Enable` and `Undisplay`.
    Delete(Vec<usize>),
    Clear(CodeLocation),
    Enable(Vec<usize>, bool),
    Condition(usize, Option<String>),
    Ignore(usize, u64),
    Select(Context),
    Backtrace,
    Frame(Option<usize>),
    Up(usize),
    Down(usize),
    Print(PrintFormat, String),
    Printf(Message),
    /// What to save, and the file.
    Dump(String, String),
    /// A buffer, or all; and a file, or the expectation.
    Compare(Option<String>, Option<String>),
    Source(String),
    Reload,
    Tile(Option<usize>),
    /// With no address, goes on from the last.
    Examine(PrintFormat, Option<String>),
    Display(PrintFormat, String),
    Undisplay(Vec<usize>),
    Set(String, String),
    Who(String),
    Info(Topic, String),
    List(String),
    Disassemble(String),
    Help(String),
    Quit,
    /// A blank line, a comment, or a setting that gdb scripts have and that has no meaning here.
    Nothing,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Topic {
    Workers,
    Registers,
    Csrs,
    Accumulators,
    Weights,
    Buffers,
    Vertex,
    Breakpoints,
}

/// Where a prefix fits several, the first wins, so that `i r` and `i b` are as in gdb.
pub(crate) const TOPICS: [(&str, Topic); 10] = [
    ("registers", Topic::Registers),
    ("breakpoints", Topic::Breakpoints),
    ("workers", Topic::Workers),
    ("csrs", Topic::Csrs),
    ("accumulators", Topic::Accumulators),
    ("weights", Topic::Weights),
    ("buffers", Topic::Buffers),
    ("vertex", Topic::Vertex),
    ("watchpoints", Topic::Breakpoints),
    ("threads", Topic::Workers),
];

pub(crate) struct CommandSpec {
    /// The name, then its short forms.
    pub names: &'static [&'static str],
    pub arguments: &'static str,
    pub summary: &'static str,
    parse: fn(&str) -> Result<Command>,
}

macro_rules! commands {
    ($($($name:literal)|+, $arguments:literal, $summary:literal, $parse:expr;)+) => {
        pub(crate) static COMMANDS: &[CommandSpec] = &[$(
            CommandSpec { names: &[$($name),+], arguments: $arguments, summary: $summary, parse: $parse }
        ),+];
    };
}

commands! {
    "run" | "r", "", "Run from the entry", |it| alone(it, Command::Move(Motion::Run));
    "start" | "starti", "", "Go to the entry and stop there", |it| alone(it, Command::Move(Motion::Start));
    "continue" | "c", "[N]", "Go on, to the Nth next hit of this breakpoint", |it| Ok(match count(it)? {
        1 => Command::Move(Motion::Continue),
        hits => Command::ContinuePast(hits - 1),
    });
    "stepi" | "si", "[N]", "Execute one issue group", |it| step(it, Motion::Step, StepSize::Group);
    "nexti" | "ni", "[N]", "The same, but over a call or a rpt loop",
        |it| step(it, Motion::Step, StepSize::GroupOver);
    "step" | "s", "[N]", "Go to the next line, into a macro or a call",
        |it| step(it, Motion::Step, StepSize::Line);
    "next" | "n", "[N]", "Go to the next line, over a macro, a call or a rpt loop",
        |it| step(it, Motion::Step, StepSize::LineOver);
    "finish" | "fin", "", "Run to the return or the exit", |it| alone(it, Command::Move(Motion::Finish));
    "until" | "u" | "advance", "LOCATION", "Run until the selected context gets there",
        |it| Ok(Command::Move(Motion::Until(CodeLocation::parse(&needed(it, "a location")?))));
    "reverse-continue" | "rc", "", "Go back to the last breakpoint or watchpoint hit",
        |it| alone(it, Command::Move(Motion::ReverseContinue));
    "reverse-stepi" | "rsi", "[N]", "Undo a stepi", |it| step(it, Motion::ReverseStep, StepSize::Group);
    "reverse-nexti" | "rni", "[N]", "Undo a nexti", |it| step(it, Motion::ReverseStep, StepSize::GroupOver);
    "reverse-step" | "rs", "[N]", "Undo a step", |it| step(it, Motion::ReverseStep, StepSize::Line);
    "reverse-next" | "rn", "[N]", "Undo a next", |it| step(it, Motion::ReverseStep, StepSize::LineOver);
    "reverse-finish", "", "Go back to the call", |it| alone(it, Command::Move(Motion::ReverseFinish));
    "culprit", "[BUFFER]", "Go to the last store to the first wrong element",
        |it| Ok(Command::Move(Motion::Culprit(optional(unquoted(it)))));
    "break" | "b" | "br", "[LOCATION] [FILTER]", "Stop before a label, a line or an address",
        |it| breakpoint(it, false);
    "tbreak" | "tb", "[LOCATION] [FILTER]", "The same, once", |it| breakpoint(it, true);
    "dprintf", "LOCATION [FILTER], \"TEXT\", EXPR...", "Do a printf there, and go on", |it| {
        let (place, message) = split_unnested(it, |it| it == ',');
        let (location, filter) = parse_hit_filter(place)?;
        Ok(Command::Break(CodeLocation::parse(location), filter, Some(Message::parse(message)?)))
    };
    "commands", "[N...]", "Do the next lines, up to `end`, at each stop there",
        |it| Ok(Command::Commands(numbers(it)?));
    "watch" | "wa", "EXPR [FILTER]", "Stop after a store to memory, or when anything else changes",
        |it| watchpoint(it, Trigger::Write);
    "rwatch", "EXPR [FILTER]", "Stop after a load from memory", |it| watchpoint(it, Trigger::Read);
    "awatch", "EXPR [FILTER]", "Stop after a load or a store", |it| watchpoint(it, Trigger::Access);
    "delete" | "d", "[N...]", "Delete breakpoints and watchpoints, by default all",
        |it| Ok(Command::Delete(numbers(it)?));
    "clear", "[LOCATION]", "Delete the breakpoints there", |it| Ok(Command::Clear(CodeLocation::parse(it)));
    "disable" | "dis", "[N...]", "Turn them off", |it| Ok(Command::Enable(numbers(it)?, false));
    "enable", "[N...]", "Turn them on", |it| Ok(Command::Enable(numbers(it)?, true));
    "condition", "N [EXPR]", "Set or remove a condition", |it| {
        let (id, condition) = first_word(it);
        Ok(Command::Condition(number(id)?, optional(condition)))
    };
    "ignore", "N COUNT", "Pass the next COUNT hits", |it| {
        let (id, count) = first_word(it);
        Ok(Command::Ignore(number(id)?, number(count)?))
    };
    "worker" | "w", "N", "Select a worker, 0 to 5", |it| worker(it).map(Command::Select);
    "supervisor", "", "Select the supervisor", |it| alone(it, Command::Select(Context::SUPERVISOR));
    "backtrace" | "bt" | "where", "", "Show the macros and calls that led here",
        |it| alone(it, Command::Backtrace);
    "frame" | "f", "[N]", "Select a frame, or show the selected one",
        |it| Ok(Command::Frame(optional(it).map(|it| number(&it)).transpose()?));
    "up", "[N]", "Select the caller", |it| Ok(Command::Up(count(it)? as usize));
    "down", "[N]", "Select the callee", |it| Ok(Command::Down(count(it)? as usize));
    "print" | "p", "[/FORMAT] EXPR", "Show a value", |it| shown(it, Command::Print);
    "printf", "\"TEXT\", EXPR...", "Show values in a text, as C does", |it| Message::printf(it).map(Command::Printf);
    "x", "[/COUNT FORMAT] ADDRESS", "Examine memory",
        |it| PrintFormat::split_off(it).map(|(format, address)| Command::Examine(format, optional(address)));
    "display", "[/FORMAT] EXPR", "Show a value at every stop", |it| shown(it, Command::Display);
    "undisplay", "[N...]", "Stop showing it", |it| Ok(Command::Undisplay(numbers(it)?));
    "set", "EXPR = VALUE", "Change a register or memory, which discards the future", set;
    "who" | "who-wrote", "EXPR", "Tell who last wrote a register or memory",
        |it| Ok(Command::Who(needed(it, "a register or an address")?));
    "compare", "[BUFFER [FILE]]", "Compare with a file, or else with what the case expects", |it| {
        let (buffer, file) = buffer_and_file(it);
        Ok(Command::Compare(optional(buffer), optional(file)))
    };
    "dump", "BUFFER FILE", "Save a buffer, or part of one, as a .npy file", |it| {
        let (buffer, file) = buffer_and_file(it);
        Ok(Command::Dump(buffer.into(), needed(file, "a buffer and a file")?))
    };
    "info" | "i", "TOPIC", "Show workers, registers, csrs, accumulators, weights, buffers, vertex or breakpoints", info;
    "list" | "l", "[LOCATION|FIRST,LAST|-]", "Show source", |it| Ok(Command::List(it.into()));
    "disassemble" | "disas", "[LOCATION|START,END]", "Show instructions",
        |it| Ok(Command::Disassemble(it.into()));
    "source", "FILE", "Do the commands in a file", |it| needed(unquoted(it), "a file").map(Command::Source);
    "reload", "", "Read the case and the sources again, and go to the entry", |it| alone(it, Command::Reload);
    "tile", "[ID]", "Go to the entry of another tile, or tell which this is",
        |it| Ok(Command::Tile(numbers(it)?.first().copied()));
    "help" | "h", "[COMMAND]", "Describe the commands", |it| Ok(Command::Help(it.into()));
    "quit" | "q" | "exit", "", "Leave", |it| alone(it, Command::Quit);
}

impl Command {
    pub fn parse(line: &str) -> Result<Self> {
        let line = without_comment(line);
        if line.is_empty() || line.starts_with('#') {
            return Ok(Self::Nothing);
        }
        let end = line.find(|c: char| !c.is_alphabetic() && c != '-').unwrap_or(line.len());
        let (name, arguments) = if end == 0 { first_word(line) } else { line.split_at(end) };
        (lookup(name)?.parse)(arguments.trim())
    }

    pub fn moves(&self) -> bool {
        matches!(self, Self::Move(_) | Self::ContinuePast(_))
    }

    /// What an empty line at a prompt does after this.
    pub fn repetition(&self) -> Self {
        match self {
            Self::Move(Motion::Run | Motion::Start | Motion::Culprit(_)) => Self::Nothing,
            Self::Move(_) | Self::ContinuePast(_) | Self::Up(_) | Self::Down(_) => self.clone(),
            Self::Examine(format, _) => Self::Examine(*format, None),
            Self::List(text) => Self::List(if text == "-" { "-" } else { "" }.into()),
            _ => Self::Nothing,
        }
    }
}

pub(super) fn without_comment(line: &str) -> &str {
    let comment = unnested(line).find(|&(at, _)| line[at..].starts_with(" #"));
    comment.map_or(line, |(at, _)| &line[..at]).trim_ascii()
}

/// Names the character that made a pasted line fail, if there is one.
pub(crate) fn blame_lookalike(line: &str, error: Error) -> Error {
    match line.chars().find_map(name_lookalike) {
        Some((what, meant)) => {
            Error::new(format!("{error} (the line has {what} in place of `{meant}`)"))
        }
        None => error,
    }
}

/// A name, a short form, or the start of only one name.
pub(crate) fn lookup(name: &str) -> Result<&'static CommandSpec> {
    if let Some(entry) = COMMANDS.iter().find(|entry| entry.names.contains(&name)) {
        return Ok(entry);
    }
    let candidates: Vec<_> =
        COMMANDS.iter().filter(|entry| entry.names[0].starts_with(name)).collect();
    match candidates[..] {
        // `pr` is `print`, though `printf` starts with it too.
        [entry, ref others @ ..]
            if others.iter().all(|it| it.names[0].starts_with(entry.names[0])) =>
        {
            Ok(entry)
        }
        [] => Err(Error::unknown("command", name, COMMANDS.iter().map(|entry| entry.names[0]))),
        _ => {
            let names: Vec<_> = candidates.iter().map(|entry| entry.names[0]).collect();
            refuse!("{} could be {}", quote(name), names.join(", "))
        }
    }
}

pub(crate) fn first_word(text: &str) -> (&str, &str) {
    text.split_once(char::is_whitespace).map_or((text, ""), |(word, rest)| (word, rest.trim()))
}

fn unquoted(text: &str) -> &str {
    let within = |mark| text.strip_prefix(mark)?.strip_suffix(mark);
    within('"').or_else(|| within('\'')).unwrap_or(text)
}

fn buffer_and_file(text: &str) -> (&str, &str) {
    let (buffer, file) = split_unnested(text, |it| it.is_whitespace() || it == ',');
    (unquoted(buffer), unquoted(file))
}

fn optional(text: &str) -> Option<String> {
    (!text.is_empty()).then(|| text.into())
}

fn needed(text: &str, what: &str) -> Result<String> {
    optional(text).ok_or_else(|| Error::new(format!("this command needs {what}")))
}

fn alone(arguments: &str, command: Command) -> Result<Command> {
    if !arguments.is_empty() {
        refuse!("this command takes no arguments, but got {}", quote(arguments));
    }
    Ok(command)
}

fn number<T: std::str::FromStr>(text: &str) -> Result<T> {
    needed(text, "a number")?
        .parse()
        .map_err(|_| Error::new(format!("{} is not a whole number", quote(text))))
}

fn numbers(text: &str) -> Result<Vec<usize>> {
    text.split_whitespace().map(number).collect()
}

fn count(text: &str) -> Result<u64> {
    match if text.is_empty() { 1 } else { number::<u32>(text)? } {
        0 => refuse!("the count must be 1 or more"),
        count => Ok(count.into()),
    }
}

fn step(text: &str, motion: fn(StepSize, u64) -> Motion, stride: StepSize) -> Result<Command> {
    Ok(Command::Move(motion(stride, count(text)?)))
}

fn worker(text: &str) -> Result<Context> {
    let worker = Context::WORKERS.get(number::<usize>(text)?);
    worker.copied().ok_or_else(|| Error::new(format!("there is no worker {text}; they are 0 to 5")))
}

/// Takes a `worker N` or a `supervisor` off the end.
fn context_suffix(text: &str) -> Result<(&str, Option<Context>)> {
    let last_word = |text| str::rsplit_once(text, char::is_whitespace).unwrap_or(("", text));
    let (before, last) = last_word(text);
    Ok(match last_word(before.trim_end()) {
        (rest, "worker") if last.parse::<u32>().is_ok() => (rest.trim_end(), Some(worker(last)?)),
        _ if last == "supervisor" && !before.is_empty() => {
            (before.trim_end(), Some(Context::SUPERVISOR))
        }
        _ => (text, None),
    })
}

/// Splits `SUBJECT [worker N] [if EXPR]`.
pub fn parse_hit_filter(text: &str) -> Result<(&str, HitFilter)> {
    let (text, last_context) = context_suffix(text)?;
    let is_keyword = |&(at, _): &(usize, &str)| {
        text[..at].chars().next_back().is_none_or(char::is_whitespace)
            && text[at + 2..].chars().next().is_none_or(|c| c.is_whitespace() || c == '(')
    };
    let (subject, condition) = match text.match_indices("if").find(is_keyword) {
        Some((at, _)) => {
            (text[..at].trim_end(), Some(needed(text[at + 2..].trim(), "a condition")?))
        }
        None => (text, None),
    };
    let (subject, context) = context_suffix(subject)?;
    Ok((
        subject,
        HitFilter { context: context.or(last_context), condition, ..HitFilter::default() },
    ))
}

fn breakpoint(text: &str, temporary: bool) -> Result<Command> {
    let (location, filter) = parse_hit_filter(text)?;
    Ok(Command::Break(CodeLocation::parse(location), HitFilter { temporary, ..filter }, None))
}

fn watchpoint(text: &str, trigger: Trigger) -> Result<Command> {
    let (subject, filter) = parse_hit_filter(text)?;
    // Memory is always watched by location, which gdb needs to be told.
    let subject = match first_word(subject) {
        ("-l" | "-location", rest) => rest,
        _ => subject,
    };
    Ok(Command::Watch(needed(subject, "something to watch")?, trigger, filter))
}

fn shown(text: &str, command: fn(PrintFormat, String) -> Command) -> Result<Command> {
    let (format, expression) = PrintFormat::split_off(text)?;
    Ok(command(format, needed(expression, "an expression")?))
}

fn set(text: &str) -> Result<Command> {
    let text = match first_word(text) {
        ("var" | "variable", rest) if !rest.starts_with('=') => rest,
        ("pagination" | "confirm", "off") => return Ok(Command::Nothing),
        _ => text,
    };
    match text.split_once('=') {
        Some((target, value)) => Ok(Command::Set(target.trim().into(), value.trim().into())),
        None => refuse!("this command needs a `=`, as in `set $m4 = 3`"),
    }
}

fn info(text: &str) -> Result<Command> {
    let (name, rest) = first_word(text);
    match TOPICS.iter().find(|(topic, _)| !name.is_empty() && topic.starts_with(name)) {
        Some(&(_, topic)) => Ok(Command::Info(topic, rest.into())),
        None => refuse!("`info` needs one of {}", TOPICS.map(|(topic, _)| topic).join(", ")),
    }
}
