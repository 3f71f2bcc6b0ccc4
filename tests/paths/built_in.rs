//! The project's own kernels, against the array-level models.

use std::{fs, path::PathBuf, process::Command};

use ipusim_testkit::{
    Case, cases_under,
    cast::{Cast, Format},
    f16,
    float::random_halves,
    shared,
    softmax::Softmax,
};
use serde_json::Value;

use crate::{assert_all, finish, kernels, rows, sandbox::Sandbox, sandbox_with};

/// Makes a test of each path from each of these functions.
macro_rules! on_every_path {
    ($($check:ident),*) => {$(
        mod $check {
            #[test]
            #[ignore = "needs .ci/paths-tools"]
            fn sme2() {
                super::$check("sme2");
            }

            #[test]
            fn wasm() {
                super::$check("wasm");
            }

            #[test]
            fn cuda() {
                super::$check("cuda");
            }
        }
    )*};
}

on_every_path!(other_shapes_pass, hard_rows_pass, casts_pass, one_flipped_bit_fails);

fn assert_cases_pass(path: &str, cases: &[Case], kernels_each: usize) {
    let sandbox = Sandbox::new("", "");
    let write = |(index, case): (usize, &Case)| case.write(&sandbox.path(&index.to_string()));
    let files: Vec<PathBuf> = cases.iter().enumerate().map(write).collect();
    let rows = rows(&sandbox, &format!("--path {path}"), &files, 0);
    assert_all(&rows, kernels_each * cases.len(), "passed");
    rows.iter().for_each(assert_accurate);
}

/// Ours do not need the part of the limit that grows with the exponent.
fn assert_accurate(row: &Value) {
    let limit = if row["kernel"] == "exact" { 0 } else { 8 };
    assert!(row["max_ulp"].as_u64().unwrap() <= limit, "{row:#}");
}

fn other_shapes_pass(path: &str) {
    // Every tail of a panel, both sides of the choice of schedule, and all four axes in use.
    let tails = (1..=19).map(|keys| (1, keys, 32));
    let schedules = (1..=7).map(|rows| (rows, 128, 128));
    let others = [(1, 127, 128), (2, 129, 400), (3, 257, 272), (1, 1031, 1040), (12, 35, 48)];
    let case = |(rows, keys, columns)| Softmax::random(rows, keys, columns, keys as u64).case();
    let cases: Vec<Case> = tails.chain(schedules).chain(others).map(case).collect();
    assert_cases_pass(path, &cases, 2);
}

fn hard_rows_pass(path: &str) {
    let halves = |values: &[f32]| values.iter().copied().map(f16::from_f32).collect::<Vec<_>>();
    // With a scale of 1, these are all the arguments of `exp` that do not give zero.
    let exponents: Vec<f16> = (0x8000..0xcd00).map(f16::from_bits).collect();
    let (count, wide) = (exponents.len(), random_halves(3 * 200, 200.0, 1));
    let after_a_high_row = halves(&[900.0, 899.0, 0.0, -900.0, -901.0, -65504.0]);
    // Each of these rounds the same way when it is added to the sum.
    let mut long = halves(&[-7.0; 2000]);
    long[0] = f16::ZERO;
    let cases = [
        Softmax::new(exponents, count, count, 1),
        Softmax::new(wide, 200, 208, 72),
        Softmax::new(after_a_high_row, 3, 16, 1),
        Softmax::new(long, 2000, 2000, 1),
        Softmax::new(halves(&[-0.0, 0.0, 0.0, -0.0, -0.0, -0.0]), 2, 16, 64),
        Softmax::new(halves(&[600.0, 1e-5, 3e-4, 0.01]), 4, 16, 72),
        Softmax { padding: f16::NAN, scale: 300.7, ..Softmax::random(2, 21, 48, 2) },
        Softmax { scale: 1e-7, ..Softmax::new(random_halves(40, 2e4, 3), 40, 48, 1) },
    ];
    assert_cases_pass(path, &cases.map(|softmax| softmax.case()), 2);
}

fn casts_pass(path: &str) {
    let edges = [0, 1, 0x3ff, 0x400, 0x77ff, 0x7800, 0x7bff, 0x7c00, 0x7c01, 0x7fff];
    let edges = edges.into_iter().flat_map(|bits| [bits, bits | 0x8000]);
    let values: Vec<f16> = edges.chain((0..=u16::MAX).step_by(211)).map(f16::from_bits).collect();
    let min_norms = (1..=5).map(|exponent_bits| Format::MinNorm { exponent_bits });
    let mut cases = Vec::new();
    for format in min_norms.chain([Format::OneFiveTwo, Format::MaxNorm]) {
        for (dropped, scale) in [1.0, -0.3, 777.0, 3e-6, f32::INFINITY].into_iter().enumerate() {
            let values = values[..values.len() - dropped].into();
            cases.push(Cast { format, values, scale: f16::from_f32(scale) }.case());
        }
    }
    assert_cases_pass(path, &cases, 1);
}

fn one_flipped_bit_fails(path: &str) {
    let softmax = Softmax::random(2, 20, 32, 5).case();
    let values = random_halves(6, 9.0, 5);
    let cast = Cast { format: Format::MaxNorm, values, scale: f16::ONE }.case();
    for (case, array, from_end, bit, at) in [
        (&softmax, "weights", 128, 0, "weights[0, 0, 0]"),
        // The sign of a zero in the padding, which is no ulp at all.
        (&softmax, "weights", 1, 7, "weights[1, 1, 15]"),
        (&softmax, "maxima", 4, 0, "maxima[1]"),
        (&softmax, "sums", 8, 0, "sums[0]"),
        (&cast, "out", 3, 0, "out[5]"),
        // A byte that the cast must leave alone.
        (&cast, "out", 1, 0, "out[7]"),
    ] {
        let sandbox = sandbox_with(case);
        let file = sandbox.path(&format!("{array}.npy"));
        let mut bytes = fs::read(&file).unwrap();
        *bytes.iter_mut().nth_back(from_end - 1).unwrap() ^= 1 << bit;
        fs::write(file, bytes).unwrap();

        let exact = &rows(&sandbox, &format!("case.toml --path {path}"), &[], 1)[0];
        assert_eq!((&exact["kernel"], &exact["status"]), (&"exact".into(), &"mismatch".into()));
        assert_eq!(exact["max_ulp"], u8::from(bit == 0));
        assert!(exact["at"].as_str().unwrap().starts_with(at), "{exact:#}");
    }
}

#[test]
fn a_native_kernel_is_held_to_the_expected_weights() {
    let mut softmax = Softmax::random(1, 40, 48, 1);
    let sandbox = sandbox_with(&softmax.case());
    softmax.scale *= 1.01;
    softmax.case().write(&sandbox.path("other"));
    fs::copy(sandbox.path("other/weights.npy"), sandbox.path("weights.npy")).unwrap();

    let rows = rows(&sandbox, "case.toml --path wasm,cuda", &[], 1);
    assert_all(&rows, 4, "mismatch");
    assert_accurate(&rows[1]);
    assert!(rows[1]["golden"]["share_of_bound"].as_f64().unwrap() > 1.0);
}

#[test]
fn with_no_tools_sme2_is_unavailable_and_the_others_run() {
    let sandbox = sandbox_with(&Softmax::random(1, 5, 16, 1).case());
    let bare = |args: &str| {
        let mut command = sandbox.command(&format!("paths case.toml --no-gpu {args}"));
        finish(command.env("PATH", "").env("IPUSIM_TOOLS", sandbox.path("tools")))
    };
    let ran = bare("").exits(0).prints("4 passed, 2 unavailable").prints("PTX interpreter");
    ran.says("clang was not found").says(".ci/paths-tools").says("tools/llvm' -c conda-forge");
    let ran = bare("--path sme2 --json").exits(1);
    assert_all(ran.json().as_array().unwrap(), 2, "unavailable");
}

#[test]
#[ignore = "needs ../shared and .ci/paths-tools"]
fn every_golden_case_passes_on_every_path() {
    for (folder, kernels_each) in [("softmax", 2), ("cast", 1)] {
        let cases = cases_under(&shared().join("golden").join(folder));
        let rows = rows(&Sandbox::new("", ""), "--path sme2,wasm,cuda", &cases, 0);
        assert_all(&rows, 3 * kernels_each * cases.len(), "passed");
        rows.iter().for_each(assert_accurate);
    }
}

#[test]
#[ignore = "needs .ci/paths-tools"]
fn the_ptx_is_current_and_ptxas_takes_it() {
    let (source, ptx) = (kernels().join("cuda/kernels.cu"), kernels().join("cuda/kernels.ptx"));
    let fresh =
        ipusim_paths::cuda::compile(&source, &fs::read_to_string(&source).unwrap()).unwrap();
    if std::env::var_os("IPUSIM_REGENERATE").is_some() {
        fs::write(&ptx, &fresh).unwrap();
    }
    let current = fresh == fs::read_to_string(&ptx).unwrap();
    assert!(current, "kernels.ptx is out of date: run this test with IPUSIM_REGENERATE=1");

    let sandbox = Sandbox::new("", "");
    let ptxas = ipusim_paths::tools::folder().join("cuda/nvidia/cuda_nvcc/bin/ptxas");
    for architecture in ["-arch=sm_75", "-arch=sm_90"] {
        let mut command = Command::new(&ptxas);
        finish(command.args([architecture, "-o"]).arg(sandbox.path("cubin")).arg(&ptx)).exits(0);
    }
}
