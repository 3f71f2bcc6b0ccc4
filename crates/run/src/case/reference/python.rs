//! The one Python process that serves every reference. It ends when its input is closed.
//!
//! A message, either way, is a line of JSON followed by the bytes of the arrays that it describes.

use std::{
    env,
    ffi::OsString,
    io::{self, BufRead, BufReader, Read, Write},
    path::{self, PathBuf},
    process::{Child, Command, Stdio},
    sync::{
        Mutex, OnceLock, PoisonError,
        mpsc::{self, Receiver, RecvTimeoutError, Sender},
    },
    thread,
    time::{Duration, SystemTime},
};

use ipusim_program::Refusal;
use serde::Deserialize;
use serde_json::json;

use super::Reference;
use crate::Buffer;

const DEFAULT_SECONDS: f64 = 20.0;

static INTERPRETER: OnceLock<PathBuf> = OnceLock::new();
static SERVICE: Mutex<Service> = Mutex::new(Service { process: None, hung: Vec::new() });

struct Service {
    process: Option<Process>,
    /// So that a suite waits once for a file that hangs, and not once for each combination.
    hung: Vec<(PathBuf, String, Option<SystemTime>)>,
}

struct Process {
    child: Child,
    requests: Sender<Vec<u8>>,
    replies: Receiver<io::Result<(Reply, Vec<u8>)>>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Reply {
    error: Option<String>,
    help: Option<String>,
    descr: String,
    shape: Vec<usize>,
    bytes: u64,
}

/// Names the interpreter for references, unless `IPUSIM_PYTHON` does.
pub fn use_python(interpreter: PathBuf) {
    // A process has one interpreter, so a second call would say the same.
    let _ = INTERPRETER.set(interpreter);
}

/// The numpy type, the shape and the bytes of what the function returns.
pub(super) fn call(
    reference: &Reference,
    buffers: &[Buffer],
) -> Result<(String, Vec<usize>, Vec<u8>), Refusal> {
    let Reference { file, function, .. } = reference;
    let unreadable =
        |error| Refusal::from(error).within(format!("cannot read `{}`", file.display()));
    let identity =
        (file.clone(), function.clone(), file.metadata().map_err(unreadable)?.modified().ok());
    let seconds = env::var("IPUSIM_REFERENCE_SECONDS")
        .ok()
        .and_then(|it| it.parse().ok())
        .unwrap_or(DEFAULT_SECONDS);
    let hung = || {
        Refusal::new(format!("`{function}` did not return within {seconds} seconds"))
            .help("if it needs longer, set IPUSIM_REFERENCE_SECONDS")
    };
    let mut service = SERVICE.lock().unwrap_or_else(PoisonError::into_inner);
    if service.hung.contains(&identity) {
        return Err(hung());
    }
    let mut process = service.process.take().map_or_else(Process::start, Ok)?;
    // If this fails the process has gone, which the reply will show.
    let _ = process.requests.send(request(reference, buffers)?);
    match process
        .replies
        .recv_timeout(Duration::try_from_secs_f64(seconds).unwrap_or(Duration::MAX))
    {
        Ok(Ok((Reply { error, help, descr, shape, .. }, bytes))) => {
            service.process = Some(process);
            let refusal =
                error.map(|error| help.into_iter().fold(Refusal::new(error), Refusal::help));
            refusal.map_or(Ok((descr, shape, bytes)), Err)
        }
        Err(RecvTimeoutError::Timeout) => {
            service.hung.push(identity);
            process.child.kill().and_then(|()| process.child.wait())?;
            Err(hung())
        }
        _ => {
            process.child.kill()?;
            Err(Refusal::new(format!(
                "Python ended before `{function}` returned ({})",
                process.child.wait()?
            )))
        }
    }
}

fn request(reference: &Reference, buffers: &[Buffer]) -> io::Result<Vec<u8>> {
    let describe = |Buffer { name, data, .. }: &Buffer| json!({ "name": name, "dtype": data.dtype().name(), "shape": data.shape(), "bytes": data.bytes().len() });
    let header = json!({
        "file": path::absolute(&reference.file)?.to_string_lossy(),
        "function": reference.function,
        "params": reference.params,
        "buffers": buffers.iter().map(describe).collect::<Vec<_>>(),
        "dtype": reference.dtype.name(),
    });
    let mut message = format!("{header}\n").into_bytes();
    buffers.iter().for_each(|it| message.extend_from_slice(it.data.bytes()));
    Ok(message)
}

impl Process {
    fn start() -> Result<Self, Refusal> {
        let usual = if cfg!(windows) { "python" } else { "python3" };
        let interpreter = env::var_os("IPUSIM_PYTHON")
            .or(INTERPRETER.get().map(OsString::from))
            .unwrap_or(usual.into());
        let mut command = Command::new(&interpreter);
        command
            .args(["-B", "-c", include_str!("host.py")])
            .stdin(Stdio::piped())
            .stdout(Stdio::piped());
        let mut child = command.spawn().map_err(|error| {
            Refusal::new(format!(
                "a reference needs Python, and `{}` cannot be started: {error}",
                interpreter.display()
            ))
            .help("install Python 3 and numpy, or name an interpreter in IPUSIM_PYTHON")
        })?;
        let mut input = child.stdin.take().expect("it is piped");
        let mut output = BufReader::new(child.stdout.take().expect("it is piped"));
        let ((requests, inbox), (outbox, replies)) = (mpsc::channel::<Vec<u8>>(), mpsc::channel());
        let mut exchange = move |message: Vec<u8>| {
            input.write_all(&message)?;
            let (mut line, mut bytes) = (String::new(), Vec::new());
            output.read_line(&mut line)?;
            let reply: Reply = serde_json::from_str(&line)?;
            (&mut output).take(reply.bytes).read_to_end(&mut bytes)?;
            Ok((reply, bytes))
        };
        // A pipe has no time limit, so a thread waits on it.
        thread::spawn(move || inbox.into_iter().try_for_each(|it| outbox.send(exchange(it)).ok()));
        Ok(Self { child, requests, replies })
    }
}
