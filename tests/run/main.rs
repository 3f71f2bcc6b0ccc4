//! `ipusim run` and the library beneath it, used as a person would.

mod arrays;
mod cases;
mod compiled;
mod exchange;
mod library;
mod machine;
mod outcomes;
mod params;
mod references;
mod sandbox;
mod shell;
mod steps;
mod tiles;
mod vertices;
mod warnings;
