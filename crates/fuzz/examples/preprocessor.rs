//! Any bytes, through text decoding and the preprocessor alone.

#![no_main]

use ipusim_fuzz::{assemble, shown};
use ipusim_program::decode_text;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    if let Ok(text) = decode_text(bytes) {
        // `.end` stops the assembler, which starts only when the preprocessor has finished.
        shown(assemble(&format!(".end\n{text}")));
    }
});
