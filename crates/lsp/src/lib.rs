//! The language server behind `ipusim lsp`: a thin layer over the assembler's index and the runner.
//!
//! This crate is internal to `ipusim` and makes no promise of stability. `server` speaks the
//! protocol, `workspace` holds what is known of the open files, and the rest each answer one kind
//! of question.

mod analysis;
mod case_keys;
mod cases;
mod completion;
mod cursor;
mod diagnostics;
mod documents;
mod hover;
mod names;
mod outline;
mod position;
mod runs;
mod server;
mod signature;
mod workspace;

pub use server::serve;

/// Gives the entry of a mnemonic or a control register, as Markdown.
pub type Reference = fn(&str) -> Option<String>;
