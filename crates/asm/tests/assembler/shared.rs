//! Other people's sources and test vectors, read from where they are kept.

use ipusim_asm::{Disk, Options, load};
use ipusim_isa::Mode;
use ipusim_program::{Program, SectionKind, link};
use ipusim_testkit::shared;
use serde_json::Value;

use crate::objects::assert_survives_both_round_trips;
use crate::{try_with, words_of};

#[test]
#[ignore = "needs ../shared"]
fn every_vector_holds() {
    let vectors = std::fs::read_to_string(shared().join("vectors/assembler.jsonl")).unwrap();
    assert!(vectors.lines().count() > 400);
    let mut failures = Vec::new();
    for line in vectors.lines() {
        let vector: Value = serde_json::from_str(line).unwrap();
        let options = Options {
            arch: vector["arch"].as_str().unwrap().parse().unwrap(),
            ..Options::default()
        };
        let word = |word: &Value| u32::from_str_radix(&word.as_str().unwrap()[2..], 16).unwrap();
        let expected =
            vector["words"].as_array().map(|words| words.iter().map(word).collect::<Vec<_>>());
        let result = try_with(vector["source"].as_str().unwrap(), &options, &[]);
        let result = result.map(|object| words_of(&object.sections[0].bytes));
        if result.as_ref().ok() != expected.as_ref() {
            failures.push(format!(
                "{line}\n{}",
                result.map_or_else(|error| error.to_string(), |words| format!("{words:x?}"))
            ));
        }
    }
    assert!(failures.is_empty(), "{}", failures.join("\n\n"));
}

fn seed(name: &str, defines: &[(&str, &str)]) -> Program {
    let defines = defines.iter().map(|&(name, value)| (name.into(), value.into())).collect();
    let options = Options { defines, ..Options::default() };
    let object = load(&shared().join("seeds").join(name), &options, &Disk)
        .unwrap_or_else(|errors| panic!("{errors}"));
    assert_survives_both_round_trips(std::slice::from_ref(&object));
    link(&[object], options.arch).unwrap()
}

fn code_size(program: &Program) -> usize {
    let code = program.segments().iter().filter(|segment| segment.kind() == SectionKind::Code);
    code.map(|segment| segment.bytes().len()).sum()
}

#[test]
#[ignore = "needs ../shared"]
fn the_softmax_has_its_known_size() {
    for (full_block, size) in [("0", 2076), ("1", 1772)] {
        let defines = [
            ("ATTENTION_SOFTMAX_SYMBOL", "softmax"),
            ("ATTENTION_KEY_BLOCK_COLUMNS", "64"),
            ("ATTENTION_SCALE_BITS", "0x3e000000"),
            ("ATTENTION_FULL_BLOCK", full_block),
        ];
        let program = seed("attention_softmax.S", &defines);
        assert_eq!(code_size(&program), size);
        assert_eq!(program.entry("softmax").unwrap().mode, Mode::Supervisor);
    }
}

#[test]
#[ignore = "needs ../shared"]
fn the_cast_has_its_known_size() {
    let formats = ["1_5_2", "MIN_NORM_ALIGN", "MAX_NORM_ALIGN"];
    let names = formats.map(|format| format!("POPFLOAT_ENABLE_GF16_CLASS_FP8_{format}"));
    assert_eq!(
        code_size(&seed("CastHalfToGF8.S", &names.each_ref().map(|name| (name.as_str(), "1")))),
        816
    );
}
