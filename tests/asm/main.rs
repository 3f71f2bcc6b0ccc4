//! `ipusim asm` and `ipusim disasm`, and sources as people save them.

#[path = "../run/sandbox.rs"]
#[expect(dead_code, reason = "the tests of `run` use the rest")]
mod sandbox;

use std::fs;

use sandbox::Sandbox;

const IDIOMS: &str = include_str!("idioms.S");

/// The supervisor starts the workers, which are in another file, and waits for them.
const LAUNCHER: &str =
    ".globl main\nmain:\n.supervisor\nsetzi $m1, work\nrunall $m1, $m0, 0\nsync 2\nbr $lr\n";
const WORKER: &str = ".globl work\nwork: setzi $m0, TURNS\n1: brnzdec $m0, 1b\nexitz $mzero\n";

fn idioms() -> Sandbox {
    Sandbox::new("", include_str!("idioms.toml")).with("idioms.S", IDIOMS)
}

fn launcher() -> Sandbox {
    Sandbox::new(LAUNCHER, "").with("work.S", WORKER)
}

#[test]
fn the_idioms_of_real_codelets_run_without_a_warning() {
    assert_eq!(idioms().run("").exits(0).stderr, "");
}

#[test]
fn objects_binaries_and_their_listings_run_as_their_sources_do() {
    let mut sandbox = launcher();
    sandbox.ipusim("asm k.S -o k.o").exits(0);
    for (format, name) in [("elf", "both.o"), ("bin", "both.bin")] {
        sandbox.ipusim(&format!("asm k.o work.S -D TURNS=3 --format {format} -o {name}")).exits(0);
        let listing = sandbox.ipusim(&format!("disasm {name}")).exits(0).prints("brnzdec").stdout;
        sandbox = sandbox.with(&format!("{format}.S"), listing);
    }
    for files in ["k.S work.S", "k.o work.S", "both.o", "elf.S", "bin.S"] {
        let report = sandbox.ipusim(&format!("run {files} -D TURNS=3 --json")).exits(0).json();
        assert_eq!(
            report["issue_groups"],
            serde_json::json!({"supervisor": 4, "workers": [6, 6, 6, 6, 6, 6]}),
            "{files}"
        );
    }
}

#[test]
fn a_source_is_disassembled_with_its_macros_expanded() {
    idioms().ipusim("disasm idioms.S").exits(0).prints("setzi       $m2, 17");
}

#[test]
fn a_refusal_leaves_the_earlier_output_whole() {
    let sandbox = launcher().with("bad.S", "nope\n").with("out.o", "earlier");
    sandbox.ipusim("asm bad.S -o out.o").refuses("bad.S:1:1");
    sandbox.ipusim("asm k.S --format bin -o out.o").refuses("undefined symbol `work`");
    sandbox.ipusim("asm k.S -o ./k.S").refuses("is an input");
    assert_eq!(fs::read(sandbox.path("out.o")).unwrap(), b"earlier");
    assert_eq!(fs::read_to_string(sandbox.path("k.S")).unwrap(), LAUNCHER);
}

#[test]
fn files_that_are_not_what_they_seem_are_named() {
    let sandbox = launcher();
    sandbox.ipusim("asm k.S -o k.o").exits(0);
    let object = fs::read(sandbox.path("k.o")).unwrap();
    let sandbox = sandbox
        .with("cut.o", &object[..object.len() / 2])
        .with("empty.o", "")
        .with("host.o", [&object[..18], &[3], &object[19..]].concat())
        .with("junk.S", b"\x89PNG\0\0")
        .with("folder/inside", "")
        .with("includes.S", "#include \"folder\"\n");
    sandbox.ipusim("disasm cut.o").refuses("cut short");
    sandbox.ipusim("run empty.o").refuses("cut short");
    sandbox.ipusim("run host.o").refuses("not the IPU");
    sandbox.ipusim("run k.o --arch ipu2").refuses("assembled for ipu21");
    sandbox.ipusim("run junk.S").refuses("binary data");
    sandbox.ipusim("run includes.S").refuses("a folder").says("includes.S:1:1");
    sandbox.ipusim("disasm absent.bin").refuses("cannot read absent.bin");
}

#[cfg(unix)]
#[test]
fn a_device_is_not_included() {
    for directive in ["#include", ".include", ".incbin"] {
        Sandbox::new(&format!("{directive} \"/dev/zero\""), "")
            .ipusim("run k.S")
            .refuses("a device");
    }
}

#[test]
fn a_source_gives_the_same_object_however_it_was_saved() {
    let windows = IDIOMS.replace('\n', "\r\n");
    let utf16 = |order: fn(u16) -> [u8; 2]| {
        format!("\u{feff}{windows}").encode_utf16().flat_map(order).collect()
    };
    let spellings: [Vec<u8>; 9] = [
        IDIOMS.into(),
        windows.clone().into(),
        IDIOMS.replace('\n', "\r").into(),
        format!("\u{feff}{IDIOMS}").into(),
        utf16(u16::to_le_bytes),
        utf16(u16::to_be_bytes),
        [IDIOMS.as_bytes(), b"// caf\xe9 \x93au lait\x94"].concat(),
        IDIOMS.replace("setzi", "SETZI").replace(".endm", ".ENDM").replace(".if", ".IF").into(),
        IDIOMS.replace("        ", "\t").replace('\n', " \n").into(),
    ];
    let objects = spellings.map(|bytes| {
        let name = "mes thèses/kernel (2).S";
        let sandbox = idioms().with(name, bytes);
        assert!(sandbox.command("asm -o k.o").arg(name).status().unwrap().success());
        fs::read(sandbox.path("k.o")).unwrap()
    });
    assert_eq!(objects.iter().position(|object| *object != objects[0]), None);
}
