//! The `ipusim` crate's own interface.

use std::fs;

use ipusim::{Array, Buffer, Build, Case, DType, Expectation, Options, Status, Word};

use crate::sandbox::{DOUBLE, Sandbox};

fn halves(values: [f32; 4]) -> Array {
    Array::from_values(DType::F16, values).unwrap()
}

fn doubling(x: [f32; 4], y: [f32; 4]) -> Case {
    Case::new("double")
        .buffer(Buffer::new("x", halves(x)))
        .buffer(Buffer::uninitialised("y", DType::F16, 4))
        .register("m0", Word::address("x"))
        .register("m1", Word::address("y"))
        .expecting(Expectation::new("y", halves(y)))
}

#[test]
fn one_program_runs_many_cases() {
    let program = Build::from_text("k.S", DOUBLE).assemble().unwrap();
    let run = |case| program.run(&case, &Options::default()).unwrap();
    assert_eq!(run(doubling([1., 2., 3., 4.], [2., 4., 6., 8.])).status, Status::Passed);
    let report = run(doubling([0., 1., 0., 1.], [0.; 4]));
    assert_eq!((report.status, report.mismatches[0].differing), (Status::Mismatch, 2));
    assert_eq!(report.buffer("y"), Some(halves([0., 2., 0., 2.])));
}

#[test]
fn errors_carry_their_place_and_text() {
    let error = Build::from_text("bad.S", "nop\nadd $m0\n").assemble().unwrap_err();
    assert_eq!(error.location(), Some(("bad.S", 2)));
    assert!(error.to_string().contains("add $m0"));
}

#[test]
fn a_cancelled_run_ends_with_an_error() {
    let options = Options::default();
    options.progress.cancel();
    let program = Build::from_text("k.S", "main: bri main").assemble().unwrap();
    assert_eq!(
        program.run(&Case::default(), &options).unwrap_err().message(),
        "the run was cancelled"
    );
}

#[test]
fn a_case_built_in_code_runs_from_its_files() {
    let sandbox = Sandbox::idle("");
    let mut case = doubling([1., 2., 3., 4.], [2., 4., 6., 8.]);
    case.build = Build::from_text("saved.S", DOUBLE).define("A", 1).define("A", 2);
    case.write(sandbox.path("saved/one.toml")).unwrap();
    sandbox.ipusim("run saved/one.toml").exits(0).prints("1 expectation met");
}

#[test]
fn every_key_survives_writing() {
    let sandbox = Sandbox::idle(
        "arch = 'ipu2'\ncontext = 'all-workers'\nmax_cycles = 99\nplacement_seed = 1\nleftovers_seed = 2
        vertex = [{ f16 = [0.1, -inf] }, { span = 'a b+2', len = 1 }, { ptr = [{ i8 = -1 }] },
                  { deltan_elements = ['y', [{ u16 = [1, 2] }]], align = 4 }]
        defines.S = '\"text\"'\ncsr.FP_ICTL = 7\nregisters = { m0 = '&y-4', m1 = -1 }
        buffers.'a b' = { dtype = 'f143', values = [[1, 2, 3]], per_tile = true, align = 64, interleaved = true }
        buffers.y = { dtype = 'u16', shape = [2, 3], address = 0x70000 }
        expect.e = { buffer = 'y', offset = 4, dtype = 'f32', values = 1, ulp = 1, rtol = 1e-9, atol = 2 }",
    );
    let mut case = Case::read(sandbox.path("case.toml")).unwrap();
    case.write(sandbox.path("copy.toml")).unwrap();
    let copy = Case::read(sandbox.path("copy.toml")).unwrap();
    let fields = |case: &Case| format!("{case:?}").split("origin").next().unwrap().to_owned();
    assert_eq!(fields(&copy), fields(&case));

    case.buffers[0].name = "../escaped".into();
    assert!(case.write(sandbox.path("inner/case.toml")).is_err());
    assert!(!fs::exists(sandbox.path("escaped.npy")).unwrap());
}
