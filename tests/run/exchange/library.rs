//! The chip of the Rust library, and images.

use ipusim::{Build, Case, Chip, Options, Status, Step};

use super::pair;
use crate::sandbox::Sandbox;

const CODE: u32 = 0x7_0000;
const DATA: u32 = 0x5_0000;

/// The bytes of a row that has no branch in it.
fn code(row: &str) -> Vec<u8> {
    let sandbox = Sandbox::new(&format!(".supervisor\n{row}\nbr $lr\n"), "");
    sandbox.ipusim("asm k.S --format bin -o k.bin").exits(0);
    std::fs::read(sandbox.path("k.bin")).unwrap()
}

/// A linked file for an ipu21, with one segment of code and one of zeros.
fn linked_elf(code: &[u8]) -> Vec<u8> {
    let length = code.len() as u32;
    let header =
        [0x464c_457f, 0x1_0101, 0, 0, 248 << 16 | 2, 1, CODE, 52, 0, 0x21, 32 << 16 | 52, 2, 0];
    let segments = [[1, 116, CODE, CODE, length, length, 5, 4], [1, 0, DATA, DATA, 0, 12, 6, 4]];
    let words = header.into_iter().chain(segments.concat());
    words.flat_map(u32::to_le_bytes).chain(code.iter().copied()).collect()
}

#[test]
fn tiles_take_images_and_keep_their_memory_from_run_to_run() {
    let bases =
        format!("setzi $m0, {DATA}\nput $INCOMING_BASE, $m0\nput $OUTGOING_BASE, $m0\nsync 3");
    let sender = code(&format!("{bases}\ndelay 99\nsend 2, 0, 1"));
    let taker = code(&format!("{bases}\ndelayxpic 69, 0, 0\ndelayxpic 2, 0, 0x640\ndelay 53"));
    let sandbox = Sandbox::idle("").with("taker.elf", linked_elf(&taker));
    let mut chip = Chip::new(&Options::default());
    let image = Build::from_image("sender", CODE, [(CODE, sender)]);
    chip.load(0, &image.assemble().unwrap(), &Case::default()).unwrap();
    let linked = Build::new([sandbox.path("taker.elf")]).assemble().unwrap();
    chip.load(Chip::physical_id(2).unwrap(), &linked, &Case::default()).unwrap();
    let mut cycles = Vec::new();
    for byte in [7, 9] {
        chip.tile(0).unwrap().write_bytes(DATA, &[byte; 12]).unwrap();
        let report = chip.run().unwrap();
        assert!(report.passed(), "{report:?}");
        cycles.push(report.cycles);
    }
    assert_eq!(cycles[0], cycles[1]);
    // Nothing has set the pointer back.
    assert_eq!(chip.tile(64).unwrap().read_bytes(DATA, 24).unwrap(), [[7; 12], [9; 12]].concat());
    chip.tile(64).unwrap().start(&Step::new("_start")).unwrap();
    assert_eq!(chip.run().unwrap().status, Status::Passed);
    assert!(chip.tile(1).is_err() && chip.load(1472, &linked, &Case::default()).is_err());
}

#[test]
fn a_bad_image_is_refused() {
    let refusal = |pieces: &[(u32, usize)]| {
        let pieces = pieces.iter().map(|&(address, length)| (address, vec![0; length]));
        Build::from_image("x", CODE, pieces).assemble().unwrap_err().to_string()
    };
    assert!(refusal(&[(CODE, 8), (CODE + 4, 4)]).contains("overlap"));
    assert!(refusal(&[(CODE, 8), (u32::MAX, 4)]).contains("not all in tile memory"));
    assert!(refusal(&[(DATA, 8)]).contains("no code at its entry"));
    let whole = linked_elf(&code("nop"));
    let sandbox = Sandbox::idle("").with("whole.elf", &whole).with("cut.elf", &whole[..118]);
    sandbox.ipusim("run whole.elf").exits(0);
    sandbox.ipusim("run cut.elf").refuses("cut short");
    sandbox.ipusim("run whole.elf k.S").refuses("linked already");
    sandbox.ipusim("asm whole.elf -o k.o").refuses("linked already");
}

#[test]
fn a_case_with_tiles_is_written_and_read_back() {
    let sandbox = pair(&[]);
    Case::read(sandbox.path("case.toml")).unwrap().write(sandbox.path("copy.toml")).unwrap();
    sandbox.ipusim("run copy.toml").exits(0).prints("1 expectation met");
}
