//! `ipusim lsp`, in a build without the `lsp` feature.

use std::ffi::OsString;

use crate::Outcome;

#[derive(clap::Args)]
#[command(disable_help_flag = true)]
pub struct Args {
    #[arg(hide = true, trailing_var_arg = true, allow_hyphen_values = true)]
    _ignored: Vec<OsString>,
}

pub fn execute(_: Args) -> Outcome {
    Err(super::left_out("`ipusim lsp`", "lsp"))
}
