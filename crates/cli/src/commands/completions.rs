//! `ipusim completions`: tab completion for the usual shells.

use clap::CommandFactory;
use clap_complete::Shell;

use crate::{Cli, Outcome, Verdict, output};

#[derive(clap::Args)]
#[command(after_help = "For bash, add this to ~/.bashrc:  source <(ipusim completions bash)")]
pub struct Args {
    shell: Shell,
}

pub fn execute(args: Args) -> Outcome {
    // The generator panics if its writer fails, so it gets one that cannot.
    let mut script = Vec::new();
    clap_complete::generate(args.shell, &mut Cli::command(), "ipusim", &mut script);
    output::print(String::from_utf8_lossy(&script).trim_end())?;
    Ok(Verdict::Held)
}
