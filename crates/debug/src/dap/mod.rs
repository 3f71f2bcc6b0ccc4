//! The Debug Adapter Protocol, over any pair of streams.
//!
//! One thread reads messages and another does everything else. A running program advances in slices
//! of time, and requests are answered between them.

mod breakpoints;
mod console;
mod framing;
mod launch;
mod memory;
mod running;
mod variables;

use std::{
    collections::HashMap,
    fs,
    io::{self, BufReader, Read, Write},
    path::{self, PathBuf},
    sync::mpsc::{self, Receiver, RecvTimeoutError},
    thread,
    time::Duration,
};

use ipusim_files::paths::tidy;
use ipusim_program::Site;
use ipusim_tile::Context;
use serde_json::{Value as Json, json};

pub use self::framing::{FrameError, read_frame, write_frame};
use self::{breakpoints::Requested, variables::VariableNode};
use crate::{
    Console, PlannedMotion, Session, StopReason,
    error::{Error, Result, quote, refuse},
    text::file_name,
};

/// Breakpoints can only be verified after `launch`, which most clients send at once. The others
/// wait for the `initialized` event, and get it after this long.
const PATIENCE: Duration = Duration::from_millis(200);

/// Serves one client until it disconnects or goes away.
pub fn serve(input: impl Read + Send + 'static, mut output: impl Write) -> Result<(), FrameError> {
    let (messages, mut adapter, mut sequence) = (listen(input), Adapter::default(), 0);
    while !adapter.disconnected {
        let wait = match adapter.stage {
            _ if adapter.plan.is_some() => Duration::ZERO,
            Stage::Greeted => PATIENCE,
            _ => Duration::MAX,
        };
        match messages.recv_timeout(wait) {
            Ok(body) => adapter.receive(&body?),
            Err(RecvTimeoutError::Timeout) => {
                adapter.announce();
                adapter.run_slice();
            }
            Err(RecvTimeoutError::Disconnected) => break,
        }
        for mut message in adapter.outbox.drain(..) {
            sequence += 1;
            message["seq"] = sequence.into();
            match write_frame(&mut output, &message.to_string()) {
                Err(error) if error.kind() == io::ErrorKind::BrokenPipe => return Ok(()),
                written => written?,
            }
        }
    }
    Ok(())
}

fn listen(input: impl Read + Send + 'static) -> Receiver<Result<Vec<u8>, FrameError>> {
    let (sender, receiver) = mpsc::sync_channel(0);
    thread::spawn(move || {
        let mut input = BufReader::new(input);
        let mut frames = std::iter::from_fn(|| read_frame(&mut input).transpose());
        frames.try_for_each(|frame| sender.send(frame))
    });
    receiver
}

#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
enum Stage {
    #[default]
    New,
    /// `initialize` has been answered.
    Greeted,
    /// `initialized` has been sent.
    Configuring,
    Configured,
    /// Configured and launched.
    Started,
}

#[derive(Default)]
struct Adapter {
    stage: Stage,
    disconnected: bool,
    /// Whether the client counts lines, and columns, from 0.
    zero_based: (bool, bool),
    settings: launch::Settings,
    console: Option<Console>,
    plan: Option<PlannedMotion>,
    /// The last stop, its context and its cycle.
    stop: Option<(StopReason, Context, u64)>,
    breakpoints: Vec<Requested>,
    last_breakpoint: u64,
    /// How many reloads the breakpoints have been brought up to date with.
    reloads: usize,
    /// What each `variablesReference` stands for, from 1, until the program moves.
    nodes: Vec<VariableNode>,
    /// Whether the client takes the `invalidated` event.
    takes_invalidated: bool,
    /// How the client spells the path of each real file that it has named.
    spellings: HashMap<PathBuf, String>,
    /// The frame that the client sent when a command selected another, and that other.
    chosen_frame: Option<(u64, u64)>,
    /// Where the error that is being answered was found, as a URL.
    error_link: Option<String>,
    outbox: Vec<Json>,
}

impl Adapter {
    fn receive(&mut self, body: &[u8]) {
        let message: Json = match serde_json::from_slice(body) {
            Ok(message) => message,
            Err(error) => {
                return self.say("stderr", &format!("ignored a message that is not JSON: {error}"));
            }
        };
        let Some(command) = message["command"].as_str().filter(|_| message["type"] == "request")
        else {
            return;
        };
        if !["launch", "initialize"].contains(&command) {
            self.announce();
        }
        let idle = self.plan.is_none();
        // The events that a request causes follow its response.
        let position = self.outbox.len();
        let mut response = match self.answer(command, &message["arguments"]) {
            Ok(body) => json!({"success": true, "body": body}),
            Err(error) => {
                let text = error.to_string();
                // A bare text would have its braces read as placeholders.
                let mut error = json!({"id": 1, "format": "{text}", "variables": {"text": text}});
                if let Some(url) = self.error_link.take() {
                    (error["url"], error["urlLabel"]) = (url.into(), "Go to the error".into());
                }
                json!({"success": false, "message": text, "body": {"error": error}})
            }
        };
        response["type"] = "response".into();
        response["command"] = command.into();
        response["request_seq"] = message["seq"].clone();
        self.outbox.insert(position, response);
        self.start_when_ready();
        // A client that sends a step and then a question expects the step to come first.
        if idle {
            self.run_slice();
        }
    }

    fn answer(&mut self, command: &str, arguments: &Json) -> Result<Json> {
        match command {
            "initialize" => return self.initialize(arguments),
            "launch" => self.launch(arguments)?,
            "configurationDone" => self.stage = self.stage.max(Stage::Configured),
            "disconnect" => self.disconnected = true,
            "terminate" => self.terminate(),
            "setBreakpoints"
            | "setFunctionBreakpoints"
            | "setInstructionBreakpoints"
            | "setDataBreakpoints" => return Ok(self.set_breakpoints(command, arguments)),
            // Exceptions always stop the tile, so there are no filters.
            "setExceptionBreakpoints" => {}
            "dataBreakpointInfo" => return self.data_breakpoint_info(arguments),
            "continue" | "reverseContinue" | "next" | "stepIn" | "stepOut" | "stepBack" => {
                return self.resume(command, arguments);
            }
            "pause" => self.pause(arguments),
            "exceptionInfo" => return self.exception_info(),
            "threads" => return Ok(threads()),
            "stackTrace" => return self.stack_trace(arguments),
            "scopes" => return self.scopes(arguments),
            "variables" => return self.variables(arguments),
            "setVariable" | "setExpression" => return self.set_variable(arguments),
            "evaluate" => return self.evaluate(arguments),
            "completions" => return self.completions(arguments),
            "disassemble" => return self.disassemble(arguments),
            "readMemory" => return self.read_memory(arguments),
            "writeMemory" => return self.write_memory(arguments),
            _ => refuse!("the request {} is not supported", quote(command)),
        }
        Ok(json!({}))
    }

    fn event(&mut self, name: &str, body: Json) {
        self.outbox.push(json!({"type": "event", "event": name, "body": body}));
    }

    fn say(&mut self, category: &str, text: &str) {
        if !text.is_empty() {
            self.event("output", json!({"category": category, "output": format!("{text}\n")}));
        }
    }

    fn console(&mut self) -> Result<&mut Console> {
        self.console.as_mut().ok_or_else(|| Error::new("nothing has been launched"))
    }

    fn session(&mut self) -> Result<&mut Session> {
        Ok(&mut self.console()?.session)
    }

    /// Selects the request's frame or thread, or else the context that stopped.
    fn focus(&mut self, arguments: &Json) -> Result<&mut Session> {
        let stopped = self.stop.as_ref().map(|&(_, context, _)| thread_id(context));
        let session = self.session()?;
        let (frame, thread) = match arguments["frameId"].as_u64().filter(|&id| id > 0) {
            Some(id) => (id / THREAD_IDS, Some(id % THREAD_IDS)),
            None => (0, arguments["threadId"].as_u64().or(stopped)),
        };
        session.select(thread.map_or(Ok(session.context()), context_of)?);
        session.select_frame(frame as usize)?;
        Ok(session)
    }

    /// Editors match files by their paths, so links are kept. They have their own idea of the
    /// working folder, so it is absolute.
    fn client_path(&self, name: &str) -> String {
        let Ok(real) = fs::canonicalize(name) else { return name.into() };
        let absolute = || tidy(&path::absolute(name).unwrap_or(real.clone())).display().to_string();
        self.spellings.get(&real).cloned().unwrap_or_else(absolute)
    }

    /// Adds the `line` and, under `key`, the source of a statement.
    fn locate(&self, object: &mut Json, key: &str, Site { span, .. }: &Site) {
        object[key] =
            json!({"name": file_name(span.file()), "path": self.client_path(span.file().name())});
        object["line"] = (span.line() - u32::from(self.zero_based.0)).into();
        object["column"] = (span.column() - u32::from(self.zero_based.1)).into();
    }

    fn stack_trace(&mut self, arguments: &Json) -> Result<Json> {
        let session = self.focus(arguments)?;
        let context = session.context();
        let frames = if session.whereabouts(context).is_empty() {
            Vec::new()
        } else {
            session.frames(context)
        };
        let shown = page(frames.iter().zip(0..), &arguments["startFrame"], &arguments["levels"]);
        let shown = shown.map(|(frame, number)| {
            let mut object = json!({
                "id": frame_id(context, number),
                "name": frame.name,
                "line": 0,
                "column": 0,
                "instructionPointerReference": format!("{:#x}", frame.pc),
            });
            frame.site.iter().for_each(|site| self.locate(&mut object, "source", site));
            object
        });
        Ok(json!({"stackFrames": shown.collect::<Vec<_>>(), "totalFrames": frames.len()}))
    }
}

/// One more than the highest.
const THREAD_IDS: u64 = Context::COUNT as u64 + 1;

/// The supervisor is 1, and the workers follow.
fn thread_id(context: Context) -> u64 {
    if context == Context::SUPERVISOR { 1 } else { context.index() as u64 + 2 }
}

fn frame_id(context: Context, number: u64) -> u64 {
    number * THREAD_IDS + thread_id(context)
}

fn context_of(id: u64) -> Result<Context> {
    let found = Context::ALL.into_iter().find(|&context| thread_id(context) == id);
    found.ok_or_else(|| Error::new(format!("there is no thread {id}")))
}

fn threads() -> Json {
    let thread = |context: Context| json!({"id": thread_id(context), "name": context.to_string()});
    json!({"threads": Context::ALL.map(thread)})
}

/// A count of 0, or none, means all.
fn page<T>(items: impl Iterator<Item = T>, start: &Json, count: &Json) -> impl Iterator<Item = T> {
    let count = count.as_u64().filter(|&count| count > 0).map_or(usize::MAX, |it| it as usize);
    items.skip(start.as_u64().unwrap_or(0) as usize).take(count)
}

fn text<'a>(arguments: &'a Json, key: &str) -> Result<&'a str> {
    arguments[key]
        .as_str()
        .ok_or_else(|| Error::new(format!("the request needs `{key}`, a string")))
}
