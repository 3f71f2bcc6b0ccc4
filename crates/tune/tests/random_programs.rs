//! Tunes random programs on one input, and then runs both versions on others, which take other
//! paths. No change may need the proof to catch it: the table alone must make each legal.

use std::{cell::RefCell, collections::BTreeSet, fs};

use ipusim_isa::{Class, FORMS, Family, Form, OperandKind, Pipeline};
use ipusim_run::{Options, Overrides, Report, open};
use ipusim_tune::Tune;
use proptest::{
    collection::vec,
    prelude::*,
    sample::select,
    test_runner::{Config, TestRng, TestRunner},
};

/// `$m0` to `$m3` and the aux registers are the program's to compute with. `$m4` walks through
/// `data`, `$m5` to `$m7` count, and `$m8` points to `data`.
const START: &str = "\
.p2align 3
main:
    setzi $a0, 15
    uput $FP_CLR, $a0
    uput $TAS, $a0
    uput $FP_NFMT, $azero
    uput $FP_SCL, $azero
    .irp r, m0, m1, m2, m3, m5, m6, m7, a0, a1, a2, a3, a4, a5, a6, a7
    ld32step $\\r, $mzero, $m4+=, 1
    .endr
";

const END: &str = "
    .irp r, m0, m1, m2, m3, m4, m5, m6, m7, a0, a1, a2, a3, a4, a5, a6, a7
    st32step $\\r, $mzero, $m9+=, 1
    .endr
    uget $a0, $FP_STS
    urand32 $a1
    .rept 5
    st64step $a0:1, $mzero, $m9+=, 1
    f32v2gina $a0:1, $azeros, 0
    .endr
    exitz $mzero
leaf:
    f16v2max $a0, $a1, $a2
    xor $m0, $m0, $m1
    br $lr
";

const CASE: &str = "
sources = ['k.S']
prng_seed = 1
registers = { m4 = '&data', m8 = '&data', m9 = '&out' }
csr = { FP_ICTL = 0 }
buffers.data = { dtype = 'u32', len = 64, random = 'bits' }
buffers.out = { dtype = 'u32', len = 26 }
";

/// Any instruction of the table that only computes, with any of the free registers.
fn computation(pipeline: Pipeline) -> impl Strategy<Value = String> + Clone {
    let computes = |form: &&Form| {
        let (operation, attributes) = (form.operation, form.operation.attributes());
        form.pipeline() == pipeline
            && operation.class() == Class::Plain
            && attributes.moves == 0
            && !matches!(operation.family(), Family::Matrix | Family::Pace)
    };
    let forms: Vec<&'static Form> = FORMS.iter().filter(computes).collect();
    (select(forms), any::<[u8; 4]>()).prop_map(move |(form, dice)| {
        let values = form.operands.iter().zip(dice).map(|(operand, die)| {
            let (die, size) = (i64::from(die), operand.kind.register_count() as i64);
            match operand.kind {
                OperandKind::M => die % 4,
                OperandKind::High => die << 20,
                _ if size > 0 => die % 8 / size * size,
                _ if pipeline == Pipeline::Main => die % 16,
                _ => 0,
            }
        });
        form.encode(&values.collect::<Vec<_>>()).to_string()
    })
}

fn main_half() -> BoxedStrategy<String> {
    let access = (select(vec!["ld32", "st32"]), select(vec!["m", "a"]), 0..4, 0..4)
        .prop_map(|(op, file, number, word)| format!("{op} ${file}{number}, $m8, $mzero, {word}"));
    let wide = (select(vec!["ld64", "st64"]), 0..4, 0..2).prop_map(|(op, pair, at)| {
        format!("{op} $a{}:{}, $m8, $mzero, {at}", 2 * pair, 2 * pair + 1)
    });
    let other = select(vec!["nop", "ld32step $a1, $mzero, $m4+=, 0", "add $m1, $m1, $m5"]);
    prop_oneof![3 => computation(Pipeline::Main), 3 => access, 1 => wide, 1 => other.prop_map(String::from)].boxed()
}

fn bundle() -> BoxedStrategy<String> {
    let aux = prop_oneof![5 => computation(Pipeline::Aux), 1 => Just("fnop".to_owned())];
    let halves = (main_half(), aux).prop_map(|(main, aux)| format!("{{ {main} ; {aux} }}"));
    // The halves may not write the same register.
    let assembles = |text: &String| ipusim_run::Build::from_text("bundle", text).assemble().is_ok();
    halves.prop_filter("both halves write one register", assembles).boxed()
}

fn straight() -> BoxedStrategy<String> {
    let system = select(vec![
        "uget $a2, $FP_STS",
        "uput $TAS, $a3",
        "setzi $a0, 15\nuput $FP_CLR, $a0",
        "setzi $a0, 0x80000\nuput $FP_CTL, $a0",
        "get $m2, $WSR",
        ".p2align 3",
    ]);
    let line = prop_oneof![
        8 => main_half(), 8 => computation(Pipeline::Aux), 4 => bundle(), 1 => system.prop_map(String::from)
    ];
    vec(line, 1..9).prop_map(|lines| lines.join("\n")).boxed()
}

/// `@` stands for a body.
const SHAPES: [&str; 24] = [
    "@",
    "brneg $m0, 1f\n@\n1:",
    "brpos $m1, 1f\n@\nbri 2f\n1: call $lr, leaf\n2:",
    "setzi $m6, 1f\nbr $m6\n@\n1: setzi $m6, 0",
    "and $m7, $m0, 63\n1: @\nbrnzdec $m7, 1b",
    "setzi $m7, 9\n1: @\nbrnzdec $m7, 1b",
    "and $m5, $m1, 63\n1: @\nbrnzdec $m5, 1b",
    "setzi $m7, 7\n1: add $m7, $m7, -1\n@\nbrnz $m7, 1b",
    "and $m7, $m2, 63\nadd $m7, $m7, 1\n1: @\nadd $m7, $m7, -1\nbrnz $m7, 1b",
    "and $m5, $m0, 31\nand $m6, $m3, 255\n1: @\nadd $m5, $m5, 4\ncmpult $m7, $m5, $m6\nbrnz $m7, 1b",
    "shrs $m5, $m0, 25\n1: cmpslt $m7, $m5, 33\nadd $m5, $m5, 2\n@\nbrnz $m7, 1b",
    "and $m5, $m0, 62\nsetzi $m6, 100\n1: add $m5, $m5, 2\n@\ncmpne $m7, $m6, $m5\nbrnz $m7, 1b",
    "and $m5, $m0, 31\n1: cmpeq $m7, $m5, 31\n@\nadd $m5, $m5, 1\nbrz $m7, 1b",
    "and $m6, $m3, 3\n2: and $m7, $m0, 31\n1: @\nbrnzdec $m7, 1b\nbrnzdec $m6, 2b",
    "shrs $m7, $m1, 25\n1: @\nadd $m7, $m7, -1\nbrpos $m7, 1b",
    "and $m5, $m0, 7\nand $m6, $m3, 255\n1: @\nadd $m5, $m5, 6\ncmpult $m7, $m5, $m6\nbrnz $m7, 1b",
    "and $m5, $m0, 255\nshrs $m6, $m3, 26\n1: add $m5, $m5, -3\n@\ncmpslt $m7, $m6, $m5\nbrnz $m7, 1b",
    "and $m7, $m0, 63\nbri 2f\n1: @\n2: brnzdec $m7, 1b",
    "and $m7, $m2, 63\n1: brz $m7, 2f\n@\nadd $m7, $m7, -1\nbri 1b\n2:",
    "and $m5, $m0, 63\nand $m6, $m3, 255\nbri 2f\n1: @\nadd $m5, $m5, 6\n2: cmpult $m7, $m5, $m6\nbrnz $m7, 1b",
    "and $m5, $m0, 63\nand $m6, $m3, 255\nbrneg $m1, 2f\n1: @\nadd $m5, $m5, 5\n2: cmpult $m7, $m5, $m6\nbrnz $m7, 1b",
    "and $m5, $m0, 63\n1: cmpult $m7, $m5, 50\nbrz $m7, 2f\nadd $m5, $m5, 1\n@\nbri 1b\n2:",
    "and $m5, $m0, 63\n1: cmpult $m7, $m5, 50\nadd $m5, $m5, 2\nbrz $m7, 2f\n@\nbri 1b\n2:",
    "and $m7, $m1, 63\n1: @\nadd $m7, $m7, -1\nbrneg $m7, 2f\nxor $m2, $m2, $m0\nbri 1b\n2:",
];

fn program() -> impl Strategy<Value = String> {
    let shaped =
        (select(&SHAPES[..]), straight()).prop_map(|(shape, body)| shape.replace('@', &body));
    let repeated = vec(bundle(), 1..5).prop_map(|body| {
        let size = body.len() - 1;
        format!("and $m7, $m0, 7\n.p2align 3\n{{ rpt $m7, {size} ; fnop }}\n{}", body.join("\n"))
    });
    vec(prop_oneof![8 => shaped, 1 => repeated], 1..5)
        .prop_map(|parts| [START, &parts.join("\n"), END].concat())
}

#[test]
fn no_program_gets_slower_or_gives_other_bits() {
    const OTHER_INPUTS: u64 = 6;
    let folder = tempfile::tempdir().unwrap();
    let path = |name: &str| folder.path().join(name);
    for seed in 0..=OTHER_INPUTS {
        fs::write(path(&format!("{seed}.toml")), format!("seed = {seed}\n{CASE}")).unwrap();
    }
    let case = |seed: u64, source: &str| {
        open(&[path(&format!("{seed}.toml")), path(source)], Overrides::default())
    };
    let run = |seed, source| -> Report {
        case(seed, source).unwrap().load().unwrap().run(&Options::default()).unwrap()
    };
    let tune = Tune { name: "tuned.S".into(), trials: 1, seed: 0, options: Options::default() };
    let kinds = RefCell::new(BTreeSet::new());
    let check = |text: String| {
        fs::write(path("k.S"), &text).unwrap();
        let tuning = tune.run(&case(0, "k.S").unwrap()).unwrap();
        let tuned = tuning.source.unwrap_or_else(|| panic!("{:?}", tuning.old.findings));
        prop_assert_eq!((&tuning.dropped, &tuning.untouched), (&vec![], &vec![]), "{}", tuned);
        prop_assert_eq!(tuning.saved, tuning.changes.iter().map(|it| it.saved).sum::<u64>());
        fs::write(path("tuned.S"), &tuned).unwrap();
        // Only such a `rpt` may cost cycles, on a count that is shorter than the case's.
        let may_cost = tuning.changes.iter().any(|it| it.message.contains("pays from"));
        for seed in 0..=OTHER_INPUTS {
            let (old, new) = (run(seed, "k.S"), run(seed, "tuned.S"));
            prop_assert_eq!(old.status, new.status, "{}", tuned);
            for name in ["data", "out"] {
                let [old, new] = [&old, &new].map(|it| it.buffer(name).unwrap());
                prop_assert_eq!(old.bytes(), new.bytes(), "seed {}\n{}", seed, tuned);
            }
            prop_assert!(
                new.cycles <= old.cycles || (may_cost && seed > 0),
                "seed {seed}\n{tuned}"
            );
        }
        kinds.borrow_mut().extend(tuning.changes.iter().map(|it| it.kind));
        Ok(())
    };
    let cases = std::env::var("PROPTEST_CASES").map_or(48, |it| it.parse().unwrap());
    let config =
        Config { cases, failure_persistence: None, max_shrink_iters: 200, ..Config::default() };
    let rng = TestRng::deterministic_rng(config.rng_algorithm);
    TestRunner::new_with_rng(config, rng)
        .run(&program(), check)
        .unwrap_or_else(|it| panic!("{it}"));
    assert_eq!(Vec::from_iter(kinds.into_inner()), ["align", "bundle", "rpt"]);
}
