//! The `ipusim` command. The command line is a stable interface; this crate is internal.

mod args;
mod commands;
mod output;
mod print;
mod summary;
mod trace;

use std::{ffi::OsString, io};

use clap::{ArgAction, Parser};
use tracing::Level;
use tracing_subscriber::fmt::{format::FmtSpan, time::Uptime};

/// Assemble, run, test and debug Graphcore IPU tile code without an IPU.
#[derive(Parser)]
#[command(name = "ipusim", bin_name = "ipusim", version, max_term_width = 100)]
#[command(
    after_help = "Exit status: 0 all held; 1 the program ran and failed; 2 the input was refused."
)]
struct Cli {
    #[command(subcommand)]
    command: commands::Command,
    /// Log each phase to standard error; twice for more
    #[arg(short, long, global = true, action = ArgAction::Count, display_order = 100)]
    verbose: u8,
}

/// Whether everything that a command checked held.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Verdict {
    Held,
    Failed,
}

impl Verdict {
    fn of(held: bool) -> Self {
        if held { Verdict::Held } else { Verdict::Failed }
    }
}

/// Why a command reached no verdict.
#[derive(Debug, thiserror::Error)]
enum Failure {
    #[error(transparent)]
    Refused(#[from] ipusim_run::Error),
    #[error(transparent)]
    Io(#[from] io::Error),
}

/// What every subcommand returns.
type Outcome = Result<Verdict, Failure>;

/// Runs a command line, program name first, and returns its exit status.
pub fn main(args: impl IntoIterator<Item = impl Into<OsString> + Clone>) -> u8 {
    let cli = match Cli::try_parse_from(args) {
        Ok(cli) => cli,
        Err(usage) => {
            // Help and usage errors have nowhere else to go.
            let _ = usage.print();
            return if usage.use_stderr() { 2 } else { 0 };
        }
    };
    if cli.verbose > 0 {
        start_logging(cli.verbose);
    }
    let error = match cli.command.execute() {
        Ok(Verdict::Held) => return 0,
        Ok(Verdict::Failed) => return 1,
        Err(Failure::Io(error)) if error.kind() == io::ErrorKind::BrokenPipe => return 0,
        Err(Failure::Io(error)) => ipusim_run::Error::new(error.to_string()),
        Err(Failure::Refused(error)) => error,
    };
    output::diagnose(error.render(true));
    2
}

fn start_logging(verbosity: u8) {
    let subscriber = tracing_subscriber::fmt()
        .with_max_level(if verbosity == 1 { Level::DEBUG } else { Level::TRACE })
        .with_span_events(FmtSpan::CLOSE)
        .with_timer(Uptime::default())
        .with_target(false)
        .log_internal_errors(false)
        .with_writer(anstream::stderr);
    // A process that calls `main` twice keeps the first subscriber.
    let _ = tracing::subscriber::set_global_default(subscriber.finish());
}
