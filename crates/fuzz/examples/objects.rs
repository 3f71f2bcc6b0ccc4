//! Any bytes as an ELF object, or else as raw code, which must disassemble to the same bytes.

#![no_main]

use ipusim_fuzz::{reassemble, shown};
use ipusim_isa::Arch;
use ipusim_program::{Object, is_elf, link, read_elf, write_elf};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    if !is_elf(bytes) {
        let again = reassemble(&Object::from_raw("k.bin", Arch::Ipu21, bytes.to_vec())).unwrap();
        assert_eq!(link(&[again], Arch::Ipu21).unwrap().raw_text().unwrap().0, bytes);
    } else if let Some(object) = shown(read_elf("k.o", bytes)) {
        reassemble(&object);
        let objects = [object];
        read_elf("again.o", &write_elf(&objects).unwrap_or_else(|_| bytes.to_vec())).unwrap();
        shown(link(&objects, Arch::Ipu21).and_then(|program| program.entry("main")));
    }
});
