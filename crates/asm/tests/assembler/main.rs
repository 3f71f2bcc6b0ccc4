//! The assembler and linker, driven by text in memory.

mod diagnostics;
mod directives;
mod inputs;
mod instructions;
mod limits;
mod linking;
mod objects;
mod robustness;
mod shared;

use ipusim_asm::{Files, Options, assemble};
use ipusim_program::{Diagnostics, Object, SourceFile};

fn try_with(source: &str, options: &Options, files: &dyn Files) -> Result<Object, Diagnostics> {
    assemble(SourceFile::new("k.S", source), options, files)
}

#[track_caller]
fn object(source: &str) -> Object {
    try_with(source, &Options::default(), &[]).unwrap_or_else(|errors| panic!("{errors}"))
}

/// The bytes of `.text`.
#[track_caller]
fn bytes(source: &str) -> Vec<u8> {
    object(source).sections.swap_remove(0).bytes
}

#[track_caller]
fn words(source: &str) -> Vec<u32> {
    words_of(&bytes(source))
}

fn words_of(bytes: &[u8]) -> Vec<u32> {
    let (words, []) = bytes.as_chunks() else {
        panic!("{} bytes are not whole words", bytes.len())
    };
    words.iter().copied().map(u32::from_le_bytes).collect()
}

#[track_caller]
fn errors(source: &str) -> Diagnostics {
    match try_with(source, &Options::default(), &[]) {
        Ok(_) => panic!("this should have been refused:\n{source}"),
        Err(errors) => errors,
    }
}

/// Checks that each source is refused with a located message that holds the given words.
#[track_caller]
fn assert_refused(cases: &[(&str, &str)]) {
    for (source, words) in cases {
        let first = &errors(source).0[0];
        assert!(first.message.contains(words) && first.primary.is_some(), "{source}\n{first}");
    }
}
