//! Where the cycles go: the work behind `ipusim profile` and `run --trace`.
//!
//! This crate is internal to `ipusim` and makes no promise of stability. A run records only counts
//! by address, and who ran when. All else follows from those and from the instruction table.

mod advice;
pub mod dependence;
mod functions;
mod html;
mod launches;
mod lines;
mod loops;
mod place;
mod profile;
mod record;
mod timeline;
pub mod trace;
mod usage;

pub use advice::Advice;
pub use functions::Function;
pub use html::html;
pub use launches::{Certainty, Launch, LaunchTotal, Limit, Split, WorkerActivity};
pub use lines::LineProfile;
pub use loops::{Bound, Loop};
pub use place::Place;
pub use profile::{Period, Profile};
pub use record::{Counts, Executed, Work};
pub use timeline::timeline;
pub use usage::Usage;

pub fn percent(part: u64, whole: u64) -> f64 {
    100.0 * part as f64 / whole.max(1) as f64
}
