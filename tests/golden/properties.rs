//! Shapes and values that no stored case has.

use std::path::Path;

use ipusim_testkit::axpy::Axpy;
use ipusim_testkit::cast::{Cast, Format};
use ipusim_testkit::float::{Quarter, narrow, random_halves};
use ipusim_testkit::matmul::{Inputs, Matmul, PANEL_COLUMNS};
use ipusim_testkit::softmax::{PANEL, Softmax};
use ipusim_testkit::stochastic::StochasticCast;
use ipusim_testkit::{Case, f16, fixtures};
use proptest::prelude::*;

use crate::{Kernels, assert_passes};

fn assert_solves(source: &Path, case: Case) {
    let folder = tempfile::tempdir().unwrap();
    assert_passes(&[&case.write(folder.path()), source]);
}

fn any_half() -> impl Strategy<Value = f16> + Clone {
    any::<u16>().prop_map(f16::from_bits)
}

fn finite_half() -> impl Strategy<Value = f16> + Clone {
    any_half().prop_filter("finite", |value| value.is_finite())
}

/// Arbitrary bits make nearly every weight zero, so most scores are clustered instead.
fn scores(count: usize) -> impl Strategy<Value = Vec<f16>> {
    let mean = prop::sample::select(vec![0.0, 0.0, -3000.0, 40000.0]);
    let spread = prop::sample::select(vec![0.0, 1e-6, 1.0, 16.0, 16.0, 60.0]);
    let clustered = (mean, spread, any::<u64>()).prop_map(move |(mean, spread, seed)| {
        random_halves(count, spread, seed).iter().map(|x| narrow(mean + x.to_f64())).collect()
    });
    prop_oneof![4 => clustered, 1 => prop::collection::vec(finite_half(), count).no_shrink()]
}

fn softmax() -> impl Strategy<Value = Softmax> {
    let keys = prop_oneof![1..=48usize, 120..=300usize, (1..=16usize).prop_map(|n| n * PANEL)];
    let spare_panels = prop_oneof![2 => Just(0), 1 => 1..=20usize];
    (1..=14usize, keys, spare_panels).prop_flat_map(|(rows, keys, spare_panels)| {
        let columns = (keys.div_ceil(PANEL) + spare_panels) * PANEL;
        (scores(rows * keys), 1..=256u32, any_half()).prop_map(move |(scores, head, padding)| {
            Softmax { padding, ..Softmax::new(scores, keys, columns, head) }
        })
    })
}

fn formats() -> Vec<Format> {
    let min_norm = (1..=5).map(|exponent_bits| Format::MinNorm { exponent_bits });
    min_norm.chain([Format::OneFiveTwo, Format::MaxNorm]).collect()
}

fn cast() -> impl Strategy<Value = Cast> {
    let scale = prop_oneof![(-12..=12).prop_map(|power| narrow(2f64.powi(power))), any_half()];
    (prop::sample::select(formats()), prop::collection::vec(any_half(), 0..400), scale)
        .prop_map(|(format, values, scale)| Cast { format, values, scale })
}

fn matmul() -> impl Strategy<Value = Matmul> {
    let format = prop_oneof![Just(Quarter::F143), Just(Quarter::F152)];
    let f8 =
        (format.clone(), format, -32..=31).prop_map(|(a, b, scale)| Inputs::F8 { a, b, scale });
    (prop_oneof![Just(Inputs::F16), f8], 1..=40usize, 1..=3usize, 1..=3usize, any::<u64>())
        .prop_map(|(inputs, rows, depth_panels, column_panels, seed)| Matmul {
            inputs,
            rows,
            depth: depth_panels * inputs.panel_depth(),
            columns: column_panels * PANEL_COLUMNS,
            seed,
        })
}

/// Up to 28 values, every worker in turn is the last with work, with each length of tail.
fn assert_casts_every_short_length(source: &Path) {
    for (length, format) in (0..28).zip(formats().into_iter().cycle()) {
        let values = random_halves(length, 100.0, length as u64);
        assert_solves(source, Cast { format, values, scale: narrow(0.5) }.case());
    }
}

#[test]
fn our_cast_takes_every_short_length() {
    assert_casts_every_short_length(&Kernels::ours().cast);
}

#[test]
#[ignore = "needs ../shared"]
fn real_cast_takes_every_short_length() {
    assert_casts_every_short_length(&Kernels::real().cast);
}

#[test]
fn our_cast_takes_every_half() {
    for format in [Format::OneFiveTwo, Format::MinNorm { exponent_bits: 3 }, Format::MaxNorm] {
        let values = (0..=u16::MAX).map(f16::from_bits).collect();
        assert_solves(&Kernels::ours().cast, Cast { format, values, scale: f16::ONE }.case());
    }
}

/// Each case starts processes, so keep to a few unless `PROPTEST_CASES` asks for more.
fn config() -> ProptestConfig {
    let config = ProptestConfig { failure_persistence: None, ..ProptestConfig::default() };
    let asked = std::env::var_os("PROPTEST_CASES").is_some();
    ProptestConfig { cases: if asked { config.cases } else { 24 }, max_shrink_iters: 64, ..config }
}

proptest! {
    #![proptest_config(config())]

    #[test]
    fn our_softmax_matches_the_model(problem in softmax()) {
        assert_solves(&Kernels::ours().softmax, problem.case());
    }

    #[test]
    #[ignore = "needs ../shared"]
    fn real_softmax_matches_the_model(problem in softmax()) {
        assert_solves(&Kernels::real().softmax, problem.case());
    }

    #[test]
    fn our_cast_matches_the_model(problem in cast()) {
        assert_solves(&Kernels::ours().cast, problem.case());
    }

    #[test]
    #[ignore = "needs ../shared"]
    fn real_cast_matches_the_model(problem in cast()) {
        assert_solves(&Kernels::real().cast, problem.case());
    }

    #[test]
    fn matmul_matches_the_model(problem in matmul()) {
        assert_solves(&fixtures().join("matmul/matmul.S"), problem.case());
    }

    #[test]
    fn axpy_matches_the_model(quads in 0..40usize, seed: u64) {
        assert_solves(&fixtures().join("axpy/axpy.S"), Axpy { len: 4 * quads, seed }.case());
    }

    #[test]
    fn stochastic_cast_matches_the_model(quads in 0..200usize, seed: u32) {
        let source = fixtures().join("stochastic/stochastic_cast.S");
        assert_solves(&source, StochasticCast::random(4 * quads, seed).case());
    }
}
