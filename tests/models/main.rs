//! Given a stored case's inputs, the models write that case again. The stored ones came from numpy.

mod numbers;

use std::fmt::Debug;
use std::path::Path;

use ipusim_testkit::cast::{Cast, Format};
use ipusim_testkit::softmax::{PANEL, Softmax};
use ipusim_testkit::{Case, cases_under, f16, fixtures, read_npy, shared};
use toml::Table;

fn settings(case: &Path) -> Table {
    let mut table: Table = std::fs::read_to_string(case).unwrap().parse().unwrap();
    table.remove("sources");
    table
}

/// Compares printed forms, which tell the two zeros apart and make NaN equal to itself.
fn assert_same_array<T: npyz::Deserialize + Debug>(ours: &Path, stored: &Path, name: &str) {
    let printed = |case: &Path| format!("{:?}", read_npy::<T>(&case.with_file_name(name)));
    assert!(printed(ours) == printed(stored), "{name} differs for {}", stored.display());
}

fn softmax_of(case: &Path) -> Case {
    let settings = settings(case);
    let keys = settings["registers"]["m5"].as_integer().unwrap() as usize;
    let scale_bits = settings["defines"]["ATTENTION_SCALE_BITS"].as_integer().unwrap();
    let (shape, panels) = read_npy::<f16>(&case.with_file_name("scores.npy"));
    let rows = shape[1];
    let score = |row, key| panels[(key / PANEL * rows + row) * PANEL + key % PANEL];
    let scores = (0..rows * keys).map(|index| score(index / keys, index % keys)).collect();
    let scale = f32::from_bits(scale_bits as u32);
    Softmax { scale, ..Softmax::new(scores, keys, shape[0] * PANEL, 1) }.case()
}

fn cast_of(case: &Path) -> Case {
    let (_, parameters) = read_npy::<u32>(&case.with_file_name("param.npy"));
    let format = match settings(case)["entry"].as_str().unwrap() {
        entry if entry.contains("MIN_") => Format::MinNorm { exponent_bits: parameters[26] - 3 },
        entry if entry.contains("MAX_") => Format::MaxNorm,
        _ => Format::OneFiveTwo,
    };
    let (_, values) = read_npy(&case.with_file_name("in.npy"));
    Cast { format, values, scale: f16::from_bits(parameters[13] as u16) }.case()
}

fn assert_models_agree_with(root: &Path) {
    let folder = tempfile::tempdir().unwrap();
    for stored in cases_under(&root.join("softmax")) {
        let ours = softmax_of(&stored).write(folder.path());
        assert_eq!(settings(&ours), settings(&stored));
        assert_same_array::<f16>(&ours, &stored, "scores.npy");
        assert_same_array::<f16>(&ours, &stored, "weights.npy");
        assert_same_array::<f32>(&ours, &stored, "maxima.npy");
        assert_same_array::<f32>(&ours, &stored, "sums.npy");
    }
    for stored in cases_under(&root.join("cast")) {
        let ours = cast_of(&stored).write(folder.path());
        assert_eq!(settings(&ours), settings(&stored));
        assert_same_array::<u32>(&ours, &stored, "param.npy");
        assert_same_array::<u8>(&ours, &stored, "out.npy");
    }
}

#[test]
fn models_agree_with_the_fixture_cases() {
    assert_models_agree_with(&fixtures());
}

#[test]
#[ignore = "needs ../shared"]
fn models_agree_with_the_golden_cases() {
    assert_models_agree_with(&shared().join("golden"));
}
