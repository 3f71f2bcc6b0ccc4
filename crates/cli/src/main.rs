//! The `ipusim` executable.

use std::process::ExitCode;

fn main() -> ExitCode {
    ipusim_cli::main(std::env::args_os()).into()
}
