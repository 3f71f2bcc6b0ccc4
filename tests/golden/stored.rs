//! Cases that are kept as files.

use ipusim_testkit::{cases_under, fixtures, shared};

use crate::{Kernels, assert_passes};

#[test]
fn fixtures_pass_the_cases_beside_them() {
    for kernel in ["softmax", "cast", "axpy", "matmul", "stochastic", "attention"] {
        for case in cases_under(&fixtures().join(kernel)) {
            assert_passes(&[&case]);
        }
    }
}

fn assert_passes_the_golden_cases(kernels: Kernels) {
    for (folder, source, count) in [("softmax", kernels.softmax, 16), ("cast", kernels.cast, 12)] {
        let cases = cases_under(&shared().join("golden").join(folder));
        assert!(cases.len() >= count, "golden {folder} cases are missing");
        for case in cases {
            assert_passes(&[&case, &source]);
        }
    }
}

#[test]
#[ignore = "needs ../shared"]
fn fixtures_pass_the_golden_cases() {
    assert_passes_the_golden_cases(Kernels::ours());
}

#[test]
#[ignore = "needs ../shared"]
fn real_codelets_pass_the_golden_cases() {
    assert_passes_the_golden_cases(Kernels::real());
}

/// Published C600 timings of these three shapes are each 6 x these counts + 144 cycles of harness.
#[test]
#[ignore = "needs ../shared"]
fn real_softmax_issues_the_groups_that_c600_timings_imply() {
    for (name, groups) in [("uniform-12x729", 4559), ("uniform-8x64", 464), ("uniform-8x25", 423)] {
        let case = shared().join("golden/softmax").join(name).join("case.toml");
        let report = assert_passes(&[&case, &Kernels::real().softmax]);
        let workers = report["issue_groups"]["workers"].as_array().unwrap();
        let slowest = workers.iter().map(|groups| groups.as_u64().unwrap()).max();
        assert_eq!(slowest, Some(groups), "{name}");
    }
}
