//! `--kernel`: kernels that are right, wrong and unfit.

use std::fs;

use ipusim_testkit::{
    cast::{Cast, Format},
    f16,
    softmax::Softmax,
};

use crate::{
    assert_all, build_program, finish, kernels, rows,
    sandbox::{Ran, Sandbox},
    sandbox_with,
};

/// One row of two equal scores, so that each probability is a half.
fn two_keys() -> Sandbox {
    sandbox_with(&Softmax::new(vec![f16::ONE; 2], 2, 16, 64).case())
}

fn check(name: &str, contents: impl AsRef<[u8]>) -> Ran {
    two_keys().with(name, contents).ipusim(&format!("paths case.toml --no-gpu --kernel {name}"))
}

fn native_wat(body: &str) -> String {
    format!(
        r#"(memory (export "memory") 1)
        (func (export "softmax_native") (param $out i32) (param i32 i32 i32 f32) {body})"#
    )
}

/// Stores a half, and then a half with `steps` added to its bits.
fn halves(steps: u32) -> String {
    format!("(i64.store (local.get $out) (i64.const {:#x}_3f000000))", 0x3f00_0000 + steps)
}

#[test]
fn a_native_kernel_has_a_few_ulp_and_no_more() {
    check("k.wat", native_wat(&halves(8)))
        .exits(0)
        .prints("8 ulp at row 0, key 1")
        .prints("1 passed");
    check("k.wat", native_wat(&halves(9))).exits(1).says("more than 8 ulp");
}

#[test]
fn a_broken_module_is_a_mismatch() {
    let stray = halves(0) + "(i32.store offset=8 (local.get $out) (i32.const 0))";
    for (body, expected) in [
        ("", "row 0, key 0 is NaN"),
        ("unreachable", "the module stopped"),
        ("(loop (br 0))", "still running"),
        (&stray, "wrote past the end of its output"),
    ] {
        check("k.wat", native_wat(body)).exits(1).prints("1 mismatch").says(expected);
    }
}

#[test]
fn unfit_files_are_refused() {
    let ptx = |body| format!(".entry softmax_native({body}");
    let parameters = ".param .u64 a, .param .u64 b, .param .u32 c, .param .u32 d, .param .f32 e)";
    for (name, contents, expected) in [
        ("k.txt", String::new(), "not a kind of kernel"),
        ("k.wat", "(module\n(oops".into(), "k.wat:2"),
        ("k.wasm", "\0asm\x01\0\0\0".into(), "has no kernel to run"),
        ("k.wasm", "\0asm".into(), "k.wasm"),
        ("k.wat", native_wat("").replace(" f32", ""), "[pointer, pointer, u32, u32, f32]"),
        ("k.wat", native_wat("").replace("\"memory\"", "\"m\""), "must export its memory"),
        ("k.wat", format!("(import \"env\" \"f\" (func)){}", native_wat("")), "imports `env.f`"),
        ("k.ptx", ptx(".param .u64 a) {}"), "wrong signature"),
        ("k.ptx", ptx(&format!("{parameters} {{\nbrkpt; }}")), "does not know `brkpt`"),
        ("k", "\x7fELF".into(), "not a linked aarch64 program"),
    ] {
        check(name, contents).refuses(expected);
    }
    two_keys().ipusim("paths case.toml --kernel gone.ptx").refuses("cannot read gone.ptx");
    let sandbox = two_keys().with("k.wat", native_wat(""));
    sandbox.ipusim("paths case.toml --kernel k.wat --path cuda").refuses("is for the wasm path");
}

#[test]
fn a_case_that_the_file_has_no_kernel_for_is_not_counted() {
    let sandbox = two_keys().with("k.wat", native_wat(&halves(0)));
    let cast = Cast { format: Format::MaxNorm, values: vec![f16::ONE], scale: f16::ONE };
    cast.case().write(&sandbox.path("cast"));
    sandbox.ipusim("paths cast/case.toml --kernel k.wat").refuses("no kernel for any");
    let ran = sandbox.ipusim("paths . --kernel k.wat");
    ran.exits(0).prints("1 passed").says("no kernel for 1 of the cases");
}

#[test]
fn it_is_the_ptx_that_computes() {
    let ptx = fs::read_to_string(kernels().join("cuda/kernels.ptx")).unwrap();
    let sandbox = sandbox_with(&Softmax::random(2, 300, 304, 1).case())
        .with("same.ptx", &ptx)
        .with("no-barrier.ptx", ptx.replace("bar.sync", "//"))
        .with("no-shuffle.ptx", ptx.replace("shfl.sync.bfly", "shfl.sync.idx"));
    assert_all(&rows(&sandbox, "case.toml --kernel same.ptx", &[], 0), 2, "passed");
    for file in ["no-barrier.ptx", "no-shuffle.ptx"] {
        let rows = rows(&sandbox, &format!("case.toml --no-gpu --kernel {file}"), &[], 1);
        assert_all(&rows, 2, "mismatch");
    }
}

#[test]
#[ignore = "needs .ci/paths-tools"]
fn cuda_source_is_compiled() {
    let source = fs::read_to_string(kernels().join("cuda/kernels.cu")).unwrap();
    check("k.cu", source).exits(0).prints("2 passed");
    check("k.cu", "\n__global__ void k() { oops; }").refuses("k.cu(2): error");
}

#[test]
#[ignore = "needs .ci/paths-tools"]
fn an_aarch64_program_runs_at_each_vector_length() {
    let check = |body: &str| {
        let source =
            format!("void softmax_native(float *out) {{ out[0] = out[1] = 0.5f; {body} }}");
        let sandbox = two_keys().with("k.c", source);
        build_program(&sandbox, &sandbox.path("k.c"), &[]);
        finish(&mut sandbox.command("paths case.toml --kernel kernel"))
    };
    check("").exits(0).prints("1 passed");
    check("out[2] = 0;").exits(1).says("is in no row");
    check("*(volatile int *)0 = 0;").exits(1).says("the program ended");
    for bits in [128, 512, 2048] {
        let body =
            format!(r#"long n; asm("rdsvl %0, #8" : "=r"(n)); if (n == {bits}) out[1] = 0;"#);
        check(&body).exits(1).says(&format!("{bits}-bit: row 0, key 1 is 0.0"));
    }
}

#[test]
fn kernels_are_read_as_editors_save_them() {
    let ptx = fs::read_to_string(kernels().join("cuda/kernels.ptx")).unwrap();
    for (name, comment, text) in [("k.wat", ";;", native_wat(&halves(0))), ("k.ptx", "//", ptx)] {
        let marked = format!("\u{feff}{}", text.replace('\n', "\r\n"));
        let utf16 = |text: &str| Vec::from_iter(text.encode_utf16().flat_map(u16::to_le_bytes));
        let latin_1 = [comment.as_bytes(), b" caf\xe9\n", text.as_bytes()].concat();
        for bytes in [utf16(&marked), marked.into(), latin_1] {
            check(name, bytes).exits(0).prints("passed");
        }
        check(name, utf16(&text)).refuses("UTF-16 with no byte-order mark");
        check(name, [b"\xe9", text.as_bytes()].concat()).refuses("only a comment may hold");
    }
    let data = [native_wat(&halves(0)).as_bytes(), b"(data \"\xe9\")"].concat();
    check("k.wat", data).refuses("only a comment may hold");
}
