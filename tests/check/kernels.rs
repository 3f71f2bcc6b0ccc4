//! Whole kernels: silent when they are used as meant, and explained when they are not.

use std::path::{Path, PathBuf};

use ipusim::{Buffer, Case, DType, Report, Source};
use ipusim_testkit::{
    cases_under,
    cast::{Cast, Format},
    fixtures,
    float::{narrow, random_halves},
    shared,
    softmax::{PANEL, Softmax},
};

use crate::{assert_silent, check, rendered};

fn with_source(file: &Path, source: &Path) -> Case {
    let mut case = Case::read(file).unwrap();
    case.build.sources = vec![Source::File(source.into())];
    case
}

fn generated(case: ipusim_testkit::Case, source: &Path) -> Case {
    with_source(&case.write(tempfile::tempdir().unwrap().path()), source)
}

fn real(name: &str) -> PathBuf {
    shared().join("seeds").join(name)
}

/// Every residue of rows, with both schedules and every sort of tail.
fn assert_silent_on_other_shapes(softmax: &Path, cast: &Path) {
    let keys = [1_usize, 2, 15, 16, 17, 33, 127, 128, 129, 143, 144, 200, 47, 131];
    for (rows, keys) in (1..).zip(keys).chain((2..).zip(keys)) {
        let columns = keys.next_multiple_of(PANEL) + PANEL * (rows % 3);
        assert_silent(&generated(Softmax::random(rows, keys, columns, 1).case(), softmax));
    }
    let formats = [Format::OneFiveTwo, Format::MinNorm { exponent_bits: 3 }, Format::MaxNorm];
    for (length, format) in (0..30).zip(formats.into_iter().cycle()) {
        let values = random_halves(length, 100.0, 1);
        let mut case = generated(Cast { format, values, scale: narrow(0.5) }.case(), cast);
        // With no room to spare, the last word is partly outside the output.
        case.expect.clear();
        case.buffers.retain(|buffer| buffer.name != "out");
        assert_silent(&case.buffer(Buffer::uninitialised("out", DType::U8, length)));
    }
}

#[test]
fn fixtures_are_silent() {
    let needs_numpy = |file: &Path| file.starts_with(fixtures().join("shapes"));
    let cases = cases_under(&fixtures())
        .into_iter()
        .filter(|it| !needs_numpy(it))
        .map(|file| Case::read(file).unwrap());
    cases.filter(|case| !case.build.sources.is_empty()).for_each(|case| assert_silent(&case));
}

#[test]
fn fixtures_are_silent_on_other_shapes() {
    let [softmax, cast] = ["softmax/softmax.S", "cast/half_to_gf8.S"].map(|it| fixtures().join(it));
    assert_silent_on_other_shapes(&softmax, &cast);
}

#[test]
#[ignore = "needs ../shared"]
fn real_codelets_are_silent_on_the_golden_cases() {
    for (folder, source) in [("softmax", "attention_softmax.S"), ("cast", "CastHalfToGF8.S")] {
        for file in cases_under(&shared().join("golden").join(folder)) {
            assert_silent(&with_source(&file, &real(source)));
        }
    }
}

#[test]
#[ignore = "needs ../shared"]
fn real_codelets_are_silent_on_other_shapes() {
    assert_silent_on_other_shapes(&real("attention_softmax.S"), &real("CastHalfToGF8.S"));
}

fn assert_explains(report: &Report, kind: &str, phrases: &[&str]) {
    let finding = report.findings.iter().find(|finding| finding.kind == kind);
    let text = finding.map(ToString::to_string).unwrap_or_default();
    for phrase in phrases {
        assert!(text.contains(phrase), "no {kind} with `{phrase}` in\n{}", rendered(report));
    }
}

#[test]
#[ignore = "needs ../shared"]
fn real_softmax_underflows_a_count_on_a_full_block_built_for_tails() {
    let mut case = generated(Softmax::random(12, 64, 64, 1).case(), &real("attention_softmax.S"));
    case.build.defines.retain(|(name, _)| name != "ATTENTION_FULL_BLOCK");
    case.build = case.build.define("ATTENTION_FULL_BLOCK", 0);
    let report = check(&case);
    assert_explains(&report, "store-past-buffer", &["past the end of buffer `out`"]);
    let cause = ["brnzdec $m7, .Lsoftmax_zero_panel", "sub $m7, $m7, $m0", "goes below zero here"];
    assert_explains(&report, "runaway-loop", &cause);
}

#[test]
#[ignore = "needs ../shared"]
fn real_softmax_overruns_eight_bytes_of_state_a_row_when_it_splits_rows() {
    let (rows, columns) = (8, 192);
    let problem = Softmax::random(rows, 150, columns, 1);
    let mut case = generated(problem.case(), &real("attention_softmax.S"));
    case.buffers.retain(|buffer| buffer.name != "out");
    let report =
        check(&case.buffer(Buffer::uninitialised("out", DType::F16, rows * (columns + 4))));
    let phrases = ["past the end of buffer `out`", "st32 $a6, $m6", "has 3136 bytes"];
    assert_explains(&report, "store-past-buffer", &phrases);
    assert!(
        report.findings.iter().all(|it| it.kind == "store-past-buffer"),
        "{}",
        rendered(&report)
    );
}
