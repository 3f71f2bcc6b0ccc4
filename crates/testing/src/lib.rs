//! The work behind `ipusim test`, `fuzz`, `diff` and `init`. It knows nothing of arguments or terminals.
//!
//! This crate is internal to `ipusim` and makes no promise of stability.

pub mod coverage;
pub mod diff;
pub mod fuzz;
mod memory;
pub mod search;
pub mod sources;
pub mod starter;
pub mod suite;

use ipusim_run::Error;

/// Runs `work` with this many threads to call on, or else one for each core.
fn on_threads<T: Send>(jobs: Option<usize>, work: impl FnOnce() -> T + Send) -> Result<T, Error> {
    let pool = rayon::ThreadPoolBuilder::new().num_threads(jobs.unwrap_or(0)).build();
    Ok(pool.map_err(|error| Error::new(format!("cannot start threads: {error}")))?.install(work))
}
