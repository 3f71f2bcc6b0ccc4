//! `ipusim run` and the library beneath it, used as a person would.

mod arrays;
mod cases;
mod library;
mod outcomes;
mod sandbox;
mod shell;
mod tiles;
mod vertices;
