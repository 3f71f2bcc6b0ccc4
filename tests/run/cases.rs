//! Case files: how they may be saved, and how bad ones are refused.

use crate::sandbox::{DOUBLE, DOUBLE_CASE, Sandbox};

#[test]
fn cases_are_read_as_editors_save_them() {
    let text = format!("# café\n{DOUBLE_CASE}");
    let utf16: Vec<u8> =
        format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    let latin1: Vec<u8> = text.chars().map(|c| c as u8).collect();
    let spellings = [
        text.replace('\n', "\r\n"),
        format!("\u{feff}{}", text.trim_end()),
        text.replace("len = 4", "len = '4'").replace("2.5", "' 2.5'"),
        text.replace("m0 =", "\"$M0\" =").replace("\"f16\"", "\"float16\""),
        text.replace("[\"k.S\"]", "'.\\k.S'").replace("&x", "& x + 0x0"),
    ];
    for bytes in spellings.map(String::into_bytes).into_iter().chain([utf16, latin1]) {
        Sandbox::new(DOUBLE, "")
            .with("case.toml", bytes)
            .run("")
            .exits(0)
            .prints("1 expectation met");
    }
}

#[test]
fn paths_are_relative_to_the_case() {
    let sandbox = Sandbox::new("", "").with("é é/k.S", DOUBLE).with("é é/Case.TOML", DOUBLE_CASE);
    assert!(sandbox.command("run").arg("é é/Case.TOML").output().unwrap().status.success());
}

#[test]
fn each_mistake_is_named_and_located() {
    let x = "buffers.x = { dtype = 'u32', len = 2 }";
    let mistakes: &[(&str, &str)] = &[
        ("bufers = {}", "did you mean `buffers`?"),
        ("buffers.x = { dtype = 'u8', lenn = 1 }", "did you mean `len`?"),
        ("buffers.x = { dtype = 'f61', len = 1 }", "did you mean `f16`?"),
        ("buffers.x = { dtype = 'u8', values = [1, 256] }", "256 does not fit in u8"),
        ("buffers.x = { dtype = 'u8', values = [[1, 2], [3]] }", "expected a list of 2"),
        ("buffers.x = { dtype = 'u8', values = [1], fill = 1 }", "both give its contents"),
        ("buffers.x = { dtype = 'u8', values = [1], len = 2 }", "`len` is 2"),
        ("buffers.x = { dtype = 'u8', len = -1 }", "-1 is out of range"),
        ("buffers.x = { dtype = 'u64', len = 1_000_000_000_000 }", "more than a tile's"),
        ("buffers.x = { dtype = 'u8', len = 630_000 }", "no room for"),
        ("buffers.x = { dtype = 'u8', len = 1, align = 3 }", "not a power of two"),
        ("buffers.x = { dtype = 'u8', len = 1, align = 0x80000000 }", "no room for"),
        ("buffers.x = { dtype = 'u8', len = 9, address = 0xe7ff8 }", "not all in memory"),
        (
            "buffers.x = { dtype = 'u8', len = 9, address = 0x4c000 }",
            "overlaps the section `.text`",
        ),
        ("buffers.x = { len = 1 }", "add a `dtype`"),
        ("buffers.x = 'x.npy'", "expected a table"),
        ("buffers.x = { file = 'absent.npy' }", "cannot read `absent.npy`"),
        ("buffers.'../x' = { dtype = 'u8', len = 1 }", "cannot be used as a file name"),
        ("registers.m0 = '&xx'", "unknown buffer `xx`"),
        ("registers.m0 = 0x1_0000_0000", "out of range"),
        ("registers.m13 = 1", "cannot be set"),
        ("registers.a0 = 1.5", "{ f32 = 1.5 }"),
        ("csr.FP_ICTRL = 7", "did you mean `FP_ICTL`?"),
        ("csr.max_cycles = 7", "move it above the first [table]"),
        ("context = 'workers'", "did you mean `worker`?"),
        ("arch = 'ipu3'", "unknown architecture"),
        ("```toml", "Markdown code fence"),
        ("arch = “ipu2”", "a typographic quote"),
        ("arch\u{a0}= 'ipu2'", "a non-breaking space"),
        ("vertex = [{ spam = 'x' }]", "did you mean `span`?"),
        ("vertex = [{ u8 = 1, u16 = 2 }]", "each field is a table"),
        (&format!("vertex = [{{ span = 'x', len = 3 }}]\n{x}"), "has 2 elements"),
        (&format!("vertex = [{{ scaled_ptr128 = 'x+4' }}]\n{x}"), "aligned to 16"),
        (&format!("expect.x = {{ dtype = 'i64', values = [1, 2] }}\n{x}"), "add `dtype = \"u32\"`"),
        (&format!("expect.x = {{ dtype = 'u32', len = 2 }}\n{x}"), "nothing is expected"),
        (&format!("vertex = {}", "[".repeat(200_000)), "recurs"),
    ];
    for (lines, message) in mistakes {
        Sandbox::idle(lines).run("").refuses(message).says("case.toml:3:");
    }
}

#[test]
fn buffers_may_not_overlap_or_overfill_the_tile() {
    let two = |a: &str, b: &str| {
        Sandbox::idle(&format!(
            "[buffers]\na = {{ dtype = 'u8', {a} }}\nb = {{ dtype = 'u8', {b} }}"
        ))
        .run("")
    };
    two("len = 16, address = 0x90000", "len = 8, address = 0x90008").refuses("overlaps buffer `a`");
    two("len = 16, address = 0x90000", "len = 8, address = 0x90010").exits(0);
    two("len = 400_000", "len = 400_000").refuses("a tile holds");
    two("len = 302_080, interleaved = true", "len = 302_080").exits(0);
    two("len = 0", "len = 0").exits(0);
}

#[test]
fn what_is_not_one_case_is_refused() {
    let sandbox = Sandbox::new(DOUBLE, "")
        .with("junk.toml", [0, 159, 0, 0, 7])
        .with("big.toml", vec![b' '; 5 << 20]);
    sandbox.run("").refuses("nothing to assemble");
    sandbox.run("case.toml").refuses("more than one case");
    sandbox.ipusim("run .").refuses("did you mean `./case.toml`?");
    sandbox.ipusim("run junk.toml").refuses("binary data");
    sandbox.ipusim("run big.toml").refuses("larger than 4 MiB");
}
