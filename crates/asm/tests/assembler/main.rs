//! The assembler and linker, driven by text in memory.

mod shared;

use ipusim_asm::{Files, Options, assemble};
use ipusim_program::{Diagnostics, Object, SourceFile};

fn try_with(source: &str, options: &Options, files: &dyn Files) -> Result<Object, Diagnostics> {
    assemble(SourceFile::new("k.S", source), options, files)
}

fn words_of(bytes: &[u8]) -> Vec<u32> {
    let (words, []) = bytes.as_chunks() else {
        panic!("{} bytes are not whole words", bytes.len())
    };
    words.iter().copied().map(u32::from_le_bytes).collect()
}
