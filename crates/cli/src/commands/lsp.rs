//! `ipusim lsp`: the assembler and the runner, for an editor.

use super::explain::markdown;
use crate::{Outcome, Verdict, output};

#[derive(clap::Args)]
pub struct Args {
    /// Print the JSON Schema of a case file instead
    #[arg(long)]
    schema: bool,
    /// Some editors pass this. There is no other transport
    #[arg(long, hide = true)]
    stdio: bool,
}

pub fn execute(args: Args) -> Outcome {
    if args.schema {
        output::print_json(&ipusim_run::case_schema())?;
    } else {
        ipusim_lsp::serve(markdown::entry).map_err(|it| ipusim_run::Error::new(it.to_string()))?;
    }
    Ok(Verdict::Held)
}
