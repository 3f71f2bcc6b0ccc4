//! The subcommands. Each has a module with its `Args` and an `execute`.

mod asm;
mod completions;
mod dap;
mod debug;
mod diff;
mod disasm;
mod example;
mod explain;
mod fuzz;
mod init;
#[cfg_attr(not(feature = "lsp"), path = "lsp_left_out.rs")]
mod lsp;
#[cfg_attr(not(feature = "paths"), path = "paths_left_out.rs")]
mod paths;
mod profile;
mod run;
mod test;
mod tune;

use crate::Outcome;

#[derive(clap::Subcommand)]
pub enum Command {
    /// Assemble and run a codelet, and compare its results with the case's
    Run(run::Args),
    /// Run every case under some paths, in parallel, with the sanitizers on
    Test(test::Args),
    /// Look for a failure among all the sizes, data and addresses that a case allows
    Fuzz(fuzz::Args),
    /// Compare the outputs and cycles of two versions of a codelet
    Diff(diff::Args),
    /// Show where the cycles go, by source line and by worker
    Profile(profile::Args),
    /// Reschedule a codelet, prove that it gives the same bits, and list what paid
    Tune(tune::Args),
    /// Step through a run, forwards and backwards
    Debug(debug::Args),
    /// Serve the Debug Adapter Protocol on standard input and output
    Dap(dap::Args),
    /// Serve the Language Server Protocol on standard input and output
    Lsp(lsp::Args),
    /// Check the SME2, WASM and CUDA kernels against the cases' expected arrays
    Paths(paths::Args),
    /// Assemble sources into an object or a raw binary
    Asm(asm::Args),
    /// Print an object or a raw binary as assembly
    Disasm(disasm::Args),
    /// Describe an instruction
    Explain(explain::Args),
    /// Write a starter case for a source
    Init(init::Args),
    /// List the bundled examples, or write one to a folder
    Example(example::Args),
    /// Print a completion script for a shell
    Completions(completions::Args),
}

impl Command {
    pub fn execute(self) -> Outcome {
        // The debugger has its own use for Ctrl-C.
        #[cfg(unix)]
        if !matches!(self, Command::Debug(_)) {
            ipusim_files::remove_temporaries_on_signal()?;
        }
        match self {
            Command::Run(args) => run::execute(args),
            Command::Test(args) => test::execute(args),
            Command::Fuzz(args) => fuzz::execute(args),
            Command::Diff(args) => diff::execute(args),
            Command::Profile(args) => profile::execute(args),
            Command::Tune(args) => tune::execute(args),
            Command::Debug(args) => debug::execute(args),
            Command::Dap(args) => dap::execute(args),
            Command::Lsp(args) => lsp::execute(args),
            Command::Paths(args) => paths::execute(args),
            Command::Asm(args) => asm::execute(args),
            Command::Disasm(args) => disasm::execute(args),
            Command::Explain(args) => explain::execute(args),
            Command::Init(args) => init::execute(args),
            Command::Example(args) => example::execute(args),
            Command::Completions(args) => completions::execute(args),
        }
    }
}

/// The refusal of something that needs a cargo feature which this build lacks.
#[cfg(not(all(feature = "lsp", feature = "paths", feature = "tui")))]
fn left_out(what: &str, feature: &str) -> crate::Failure {
    let message = format!("this build of ipusim leaves out {what}");
    let help = format!("build it with the default features, or add `--features {feature}`");
    ipusim_run::refusal(message, help).into()
}
