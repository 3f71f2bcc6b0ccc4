//! A program in `programs/hazards/KIND/` passes with one hazard, at the line that ends in `// KIND`,
//! and has none with `FIXED` defined.

use std::fs;

use ipusim::{Case, Machine, Options, Report, Status, Step};

use crate::{
    case_for, check, options, program,
    programs::{marked_line, sources_in},
};

fn strict() -> Options {
    let mut options = options();
    (options.check, options.strict) = (false, true);
    options
}

fn kinds(report: &Report) -> Vec<&str> {
    report.hazards.iter().map(|it| it.kind).collect()
}

fn example(name: &str) -> Case {
    case_for(&program(&format!("hazards/{name}.S")))
}

#[test]
fn each_hazard_is_reported_at_its_line_and_fails_only_a_strict_run() {
    for folder in program("hazards").read_dir().unwrap().map(Result::unwrap) {
        let kind = folder.file_name().into_string().unwrap();
        for source in sources_in(&folder.path()) {
            let (text, mut case) = (fs::read_to_string(&source).unwrap(), case_for(&source));
            let report = check(&case);
            let found: Vec<_> =
                report.hazards.iter().map(|it| (it.kind, it.location.line)).collect();
            assert_eq!(found, [(&*kind, marked_line(&text, &kind))], "{source:?}");
            assert!(report.passed() && report.findings.is_empty(), "{source:?}");
            assert_eq!(case.run(&strict()).unwrap().status, Status::Finding, "{source:?}");

            case.build = case.build.define("FIXED", 1);
            assert!(case.run(&strict()).unwrap().passed(), "{source:?}");
        }
    }
}

#[test]
fn the_key_that_a_hazard_names_removes_it() {
    let assert_cured = |name: &str, key: &str, state: fn(&mut Case)| {
        let mut case = example(name);
        let text = check(&case).hazards[0].to_string();
        assert!(text.contains(key), "{text}");
        state(&mut case);
        assert!(case.run(&strict()).unwrap().passed(), "{name}");
    };
    assert_cured("needs-apart/two-loads", r#"apart = [["x", "y"]]"#, |case| {
        case.apart.push(vec!["x".into(), "y".into()]);
    });
    assert_cured("needs-alignment/half-tested", "align = 8", |case| case.buffers[1].align = 8);
    assert_cured("needs-interleaved/wide-load", "interleaved = true", |case| {
        case.buffers[1].interleaved = true;
    });
    assert_cured("overread/next-row", "overread = 388", |case| case.overread = Some(388));
    assert_cured("unseeded-random/draw", "prng_seed", |case| case.prng_seed = Some(1));
    assert_cured("fp-overread/spare-lane", "FP_ICTL = 0", |case| {
        case.csr.push(("FP_ICTL".into(), 0.into()));
    });
}

#[test]
fn a_fixed_address_settles_placement() {
    for name in ["needs-apart/two-loads", "overread/next-row"] {
        let mut case = example(name);
        (case.buffers[0].address, case.buffers[1].address) = (Some(0x6_0000), Some(0x7_0000));
        assert!(check(&case).hazards.is_empty(), "{name}");
    }
}

#[test]
fn steps_and_machines_have_the_same_hazards() {
    for name in ["needs-apart/two-loads", "needs-alignment/untested", "fp-overread/spare-lane"] {
        let mut case = example(name);
        let alone = check(&case);
        let mut machine = Machine::new(&case.build.assemble().unwrap(), &case, &strict()).unwrap();
        for _ in 0..2 {
            let report = machine.call(&case.calls()[0]).unwrap();
            assert_eq!((kinds(&report), report.status), (kinds(&alone), Status::Finding), "{name}");
        }
        case.steps = vec![Step::new("main"); 2];
        assert_eq!(kinds(&check(&case)), kinds(&alone), "{name}");
    }
}
