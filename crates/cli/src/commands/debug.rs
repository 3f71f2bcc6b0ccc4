//! `ipusim debug`: the debugger, for a terminal or a script.

use std::{
    fs::File,
    io::{self, BufRead, BufReader, IsTerminal},
    path::PathBuf,
};

use ipusim_debug::{
    Console, Reply, Session, script,
    terminal::{self, Interrupt},
};
use ipusim_run::Error;

use crate::{
    Failure, Outcome, Verdict,
    args::{Inputs, Limit},
    output::{self, BAD},
    summary::counted,
};

#[derive(clap::Args)]
#[group(skip)]
pub struct Args {
    /// Run the commands in this file; on a terminal, a prompt follows unless they end in `quit`
    #[arg(short = 'x', long, value_name = "SCRIPT")]
    script: Option<PathBuf>,
    /// Show panes for source, contexts, registers and memory
    #[arg(long)]
    tui: bool,
    /// Debug tile K of a run on many tiles; of [[tiles]] that have no tile 0, the first by default
    #[arg(long, value_name = "K", default_value_t = 0)]
    tile: usize,
    /// Run the sanitizers too, and stop before each finding
    #[arg(long)]
    check: bool,
    #[command(flatten)]
    limit: Limit,
    #[command(flatten)]
    inputs: Inputs,
}

pub fn execute(args: Args) -> Outcome {
    #[cfg(not(feature = "tui"))]
    if args.tui {
        return Err(super::left_out("the full-screen debugger", "tui"));
    }
    let on_terminal = io::stdin().is_terminal() && io::stdout().is_terminal();
    if args.tui && !on_terminal {
        return Err(Error::new("`--tui` needs a terminal for input and output").into());
    }
    let mut options = args.limit.options();
    options.check = args.check;
    let (session, inputs) = (Session::new(args.inputs.load()?, args.tile, &options)?, args.inputs);
    let mut console = Console::new(session).reloading(move || inputs.open()?.load());
    console.scripts.extend(args.script.clone());
    let interrupt = Interrupt::install()?;

    let played = match &args.script {
        Some(path) => {
            let name = path.display().to_string();
            let file = File::open(path).map_err(|error| unreadable(&name, error))?;
            play(&mut console, &interrupt, &name, BufReader::new(file))?
        }
        None if on_terminal => ScriptRun::default(),
        None => play(&mut console, &interrupt, "<stdin>", io::stdin().lock())?,
    };
    match played {
        #[cfg(feature = "tui")]
        ScriptRun { quit: false, .. } if args.tui => terminal::screen(console)?,
        ScriptRun { quit: false, .. } if on_terminal => {
            interrupt.catching(|pause| terminal::prompt(console, pause))?
        }
        ScriptRun { failures: 0, .. } => {}
        ScriptRun { failures, .. } => {
            Err(Error::new(format!("{} failed", counted(failures, "command"))))?
        }
    }
    Ok(Verdict::Held)
}

#[derive(Default)]
struct ScriptRun {
    failures: usize,
    quit: bool,
}

impl ScriptRun {
    fn fail(&mut self, message: &str) {
        self.failures += 1;
        output::diagnose(format!("{BAD}error{BAD:#}: {message}"));
    }
}

/// A command that fails is reported, and the script goes on.
fn play(
    console: &mut Console,
    interrupt: &Interrupt,
    name: &str,
    input: impl BufRead,
) -> Result<ScriptRun, Failure> {
    let (mut played, mut written) = (ScriptRun::default(), Ok(()));
    for (line, number) in script::lines(input).zip(1..) {
        let line = line.map_err(|error| unreadable(name, error))?;
        let say = &mut |reply: Reply| {
            played.quit |= reply.quit;
            if written.is_ok() {
                written = output::write(&reply.text());
            }
            reply.errors.iter().for_each(|error| played.fail(error));
        };
        if let Err(error) = interrupt.catching(|pause| console.stream(&line, false, pause, say)) {
            played.fail(&format!("{name}:{number}: {error}"));
        }
        if played.quit || written.is_err() {
            return Ok(written.map(|()| played)?);
        }
    }
    if console.is_recording() {
        played.fail(&format!("{name}: a list of `commands` has no `end`"));
    }
    Ok(played)
}

fn unreadable(name: &str, error: io::Error) -> Error {
    Error::new(format!("cannot read the script `{name}`: {error}"))
}
