//! Input that has a meaning, but probably not the one that was meant.

use ipusim::Case;

use crate::sandbox::{Sandbox, npy};

fn with_view(lines: &str) -> Sandbox {
    Sandbox::idle(lines).with("x.npy", npy(1, "<i2", false, "(2,)", &[0x00, 0x3c, 0x00, 0xc0]))
}

#[test]
fn doubtful_input_passes_with_a_located_warning() {
    for (line, warning) in [
        ("buffers.x = { dtype = 'f16', len = 1, fill = 0x7e00 }", "value 32256, not a bit pattern"),
        ("vertex = [{ f32 = 0x3f800000 }]", "make a field `u32`"),
        ("buffers.x = { file = 'x.npy', dtype = 'f16' }", "as values, not as bits"),
        ("expect.idle = { dtype = 'u8', values = [] }", "has no elements"),
    ] {
        for command in ["run", "test"] {
            with_view(line)
                .ipusim(&format!("{command} case.toml"))
                .exits(0)
                .says(warning)
                .says("case.toml:3");
        }
    }
    let case = "sources = ['k.S']\nvertex = [{ u32 = 1 }]\nregisters.m0 = 0";
    Sandbox::new(".supervisor\nmain: br $lr", case)
        .run("")
        .exits(0)
        .says("`m0` replaces")
        .says("case.toml:3");
}

#[test]
fn bits_can_be_written() {
    for contents in ["file = 'x.npy'", "values = [0x3c00, 0xc000]", "len = 1, fill = 0x3c00"] {
        let sandbox =
            with_view(&format!("buffers.x = {{ dtype = 'f16', bits = true, {contents} }}"));
        assert_eq!(sandbox.run("").exits(0).stderr, "");
        let data = Case::read(sandbox.path("case.toml")).unwrap().buffers.remove(0).data;
        assert_eq!(Vec::from_iter(data.values()), [1.0, -2.0][..data.len()]);
    }
}

#[test]
fn every_command_warns_of_a_define_that_no_source_mentions() {
    let sandbox = Sandbox::new("main: exitz $mzero\n#if ROWS\n#endif", "sources = ['k.S']");
    for command in
        ["run case.toml", "test .", "asm k.S -o k.o", "diff case.toml k.S k.S", "profile k.S"]
    {
        assert!(
            sandbox.ipusim(&format!("{command} -D ROW=1")).stderr.contains("did you mean `ROWS`?"),
            "{command}"
        );
        assert!(
            !sandbox.ipusim(&format!("{command} -D ROWS=1")).stderr.contains("mentions"),
            "{command}"
        );
    }
}
