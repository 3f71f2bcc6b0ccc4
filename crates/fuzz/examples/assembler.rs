//! Any text, through the assembler and the linker. What assembles must link to the same bytes
//! after a trip through ELF and the disassembler.

#![no_main]

use ipusim_fuzz::{assemble, reassemble, shown};
use ipusim_program::{Diagnostics, Object, link, read_elf, write_elf};

fn image(object: Object) -> Option<Vec<Vec<u8>>> {
    let arch = object.arch;
    let program = shown(link(&[object], arch))?;
    shown(program.entry("main"));
    let segments = program.segments().iter().filter(|segment| !segment.bytes().is_empty());
    Some(segments.map(|segment| segment.bytes().to_vec()).collect())
}

fn check(source: &str) -> Option<()> {
    let object = shown(assemble(source))?;
    Diagnostics(object.warnings.clone()).render(true);
    let file = write_elf(std::slice::from_ref(&object)).unwrap();
    let again = reassemble(&read_elf("k.o", &file).unwrap())?;
    assert_eq!(image(object)?, image(again).unwrap());
    Some(())
}

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    check(&String::from_utf8_lossy(bytes));
});
