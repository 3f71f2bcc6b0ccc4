//! `ipusim run --trace`.

use ipusim::{Options, Report, internal::Loaded};

use crate::Failure;

#[derive(clap::Args)]
pub struct Args {}

impl Args {
    /// Runs with a trace, if one was asked for.
    pub fn run(&self, _loaded: &Loaded, _options: &Options) -> Result<Option<Report>, Failure> {
        Ok(None)
    }
}
