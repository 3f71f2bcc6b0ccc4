//! Any bytes as an archive, an object or a `.gp` file. What is read must get its source lines, link,
//! have its stacks sized and its names demangled, and be written as an object that reads again.

#![no_main]

use ipusim_fuzz::shown;
use ipusim_isa::{Arch, Mode};
use ipusim_program::{is_archive, is_elf, link, read_archive, read_elf, read_gp, write_elf};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let read = match bytes {
        _ if is_archive(bytes) => read_archive("k.a", bytes),
        _ if is_elf(bytes) => read_elf("k.o", bytes),
        _ => read_gp("k.gp", bytes, Arch::Ipu21),
    };
    let Some(mut object) = shown(read) else { return };
    object.use_line_tables(|_| None);
    let objects = [object];
    if let Ok(written) = write_elf(&objects) {
        read_elf("again.o", &written).unwrap().use_line_tables(|_| None);
    }
    if let Some(program) = shown(link(&objects, Arch::Ipu21)) {
        program.stack_needed(&Vec::from_iter(0..program.segments().len()), Mode::Worker);
        program.symbols().iter().for_each(|symbol| _ = symbol.title());
    }
});
