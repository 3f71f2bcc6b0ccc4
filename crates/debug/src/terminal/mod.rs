//! A console on a terminal: a line at a time, or in panes.

mod interrupt;
#[cfg(feature = "tui")]
mod panes;
mod prompt;
#[cfg(feature = "tui")]
mod screen;

#[cfg(feature = "tui")]
pub use self::screen::screen;
pub use self::{interrupt::Interrupt, prompt::prompt};

const PROMPT: &str = "(ipusim) ";

/// A list of `commands` has a prompt of its own.
fn prompt_of(console: &crate::Console) -> &'static str {
    if console.is_recording() { "> " } else { PROMPT }
}
