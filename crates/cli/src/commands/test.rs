//! `ipusim test`.

use crate::Outcome;

#[derive(clap::Args)]
pub struct Args {}

pub fn execute(_args: Args) -> Outcome {
    Err(ipusim::Error::new("`ipusim test` is not implemented yet").into())
}
