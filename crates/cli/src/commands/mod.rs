//! The subcommands. Each has a module with its `Args` and an `execute`.

mod completions;
mod example;
mod run;

use crate::Outcome;

#[derive(clap::Subcommand)]
pub enum Command {
    /// Assemble and run a codelet, and compare its results with the case's
    Run(run::Args),
    /// List the bundled examples, or write one to a folder
    Example(example::Args),
    /// Print a completion script for a shell
    Completions(completions::Args),
}

impl Command {
    pub fn execute(self) -> Outcome {
        match self {
            Command::Run(args) => run::execute(args),
            Command::Example(args) => example::execute(args),
            Command::Completions(args) => completions::execute(args),
        }
    }
}
