//! `ipusim lsp`, as an editor sees it. `neovim.lua` drives it with a real one.

mod cases;
mod client;
mod errors;
mod names;
mod protocol;
