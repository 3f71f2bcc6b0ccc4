//! The three reference kernels in `../shared/seeds`, unchanged, through the files in `adapters`.

use std::{
    fs,
    path::{Path, PathBuf},
    process::Command,
};

use ipusim_testkit::{cases_under, f16, shared, softmax::Softmax};

use crate::{assert_all, build_program, clang, finish, rows, sandbox::Sandbox, sandbox_with};

fn adapters() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/paths/adapters")
}

fn seeds() -> PathBuf {
    shared().join("seeds")
}

fn goldens() -> Vec<PathBuf> {
    cases_under(&shared().join("golden/softmax"))
}

#[track_caller]
fn assert_goldens_pass(sandbox: &Sandbox, kernel: &str) {
    let rows = rows(sandbox, &format!("--kernel {kernel}"), &goldens(), 0);
    assert_all(&rows, goldens().len(), "passed");
}

#[test]
#[ignore = "needs ../shared and .ci/paths-tools"]
fn the_sme2_kernel_passes_except_where_its_maximum_is_wrong() {
    // Its "minus infinity" is a tiny positive number, and each row starts from the last one's maximum.
    let after_a_high_row = [100.0, 99.0, 1.0, -1.0].map(f16::from_f32).into();
    let sandbox = sandbox_with(&Softmax::new(after_a_high_row, 2, 16, 1).case());
    build_program(&sandbox, &adapters().join("sme2.cpp"), &[adapters(), seeds()]);

    let (exposing, others): (Vec<_>, Vec<_>) =
        goldens().into_iter().partition(|case| case.ends_with("very-negative/case.toml"));
    assert_all(&rows(&sandbox, "--kernel kernel", &others, 0), others.len(), "passed");
    for (case, at) in [(&exposing[0], "row 0"), (&sandbox.path("case.toml"), "row 1")] {
        let ran = finish(sandbox.command("paths --kernel kernel").arg(case));
        ran.exits(1).prints("1 mismatch").says(&format!("{at}, key 0 is NaN"));
        finish(sandbox.command("paths --path sme2").arg(case)).exits(0).prints("2 passed");
    }
}

#[test]
#[ignore = "needs ../shared and .ci/paths-tools"]
fn the_wasm_kernel_passes_with_and_without_fma() {
    for (fma, isa) in [("FMA=0", "wasmsimd"), ("FMA=1", "wasmrelaxedsimd")] {
        let mut expand = Command::new("python3");
        expand.arg(adapters().join("expand.py"));
        expand.arg(seeds().join("raddstoreexpminusmax_wasmsimd.c.in"));
        let source = finish(expand.args(["BATCH_TILE=16", "ACCUMULATORS=2", fma])).exits(0).stdout;
        let sandbox = Sandbox::new("", "").with("microkernel.c", source);

        let mut build = clang(&sandbox);
        build.args(["--target=wasm32", "-O2", "-msimd128", "-mrelaxed-simd", "-nostdlib"]);
        build.args(["-nostdlibinc", "-Wl,--no-entry", "-o", "k.wasm", "-I.", "-I"]).arg(adapters());
        build.arg(format!(
            "-DMICROKERNEL=xnn_f32_raddstoreexpminusmax_ukernel__{isa}_rr2_p5_u16_acc2"
        ));
        finish(build.arg(adapters().join("wasm.c"))).exits(0);
        assert_goldens_pass(&sandbox, "k.wasm");
    }
}

#[test]
#[ignore = "needs ../shared and .ci/paths-tools"]
fn the_cuda_kernel_passes() {
    let sandbox = Sandbox::new("", "")
        .with("softmax_rows.cu", fs::read(seeds().join("softmax_rows.cu")).unwrap())
        .with("adapter.cu", fs::read(adapters().join("cuda.cu")).unwrap());
    assert_goldens_pass(&sandbox, "adapter.cu");
    // As the file's only kernel, it is found without the adapter too.
    assert_all(&rows(&sandbox, "--kernel softmax_rows.cu", &goldens()[..1], 0), 1, "passed");
}
