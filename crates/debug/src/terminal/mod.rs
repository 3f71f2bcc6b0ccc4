//! A console on a terminal: a line at a time, or in panes.

mod interrupt;
mod panes;
mod prompt;
mod screen;

pub use self::{interrupt::Interrupt, prompt::prompt, screen::screen};

const PROMPT: &str = "(ipusim) ";
