//! `ipusim dap`: the debugger, for an editor.

use std::io;

use crate::{Outcome, Verdict};

#[derive(clap::Args)]
pub struct Args {}

pub fn execute(_args: Args) -> Outcome {
    ipusim_debug::dap::serve(io::stdin(), io::stdout().lock())
        .map_err(|error| ipusim_run::Error::new(error.to_string()))?;
    Ok(Verdict::Held)
}
