//! What the fuzz targets share. Internal to `ipusim`; `docs/development.md` says how to run them.

use ipusim_asm::Options;
use ipusim_program::{Diagnostics, Object, SourceFile};

/// Assembles `source`, which may include itself as `k.S` and one header as `h.h`.
pub fn assemble(source: &str) -> Result<Object, Diagnostics> {
    let files = [("k.S", source), ("h.h", "#pragma once\n#define H(x, ...) x ## __VA_ARGS__\n")];
    ipusim_asm::assemble(SourceFile::new("k.S", source), &Options::default(), &files)
}

/// Renders whatever went wrong, since that is part of what must not panic.
pub fn shown<T>(result: Result<T, impl Into<Diagnostics>>) -> Option<T> {
    result.map_err(|errors| assert!(errors.into().render(true).contains("error"))).ok()
}

/// Assembles the disassembly of an object, which must never be refused.
pub fn reassemble(object: &Object) -> Option<Object> {
    let listing = shown(ipusim_asm::disassemble(object))?;
    Some(assemble(&listing).unwrap_or_else(|errors| panic!("{listing}\n{errors}")))
}
