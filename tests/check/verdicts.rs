//! What a report says beside its findings, and findings that are allowed or shared.

use std::fs;

use ipusim::{
    Allowance, Array, Buffer, Build, Case, DType, EntryContext, Expectation, Machine, Options,
    Report, Severity, Status, Step, Word,
};

use crate::{case_for, check, options, program};

/// A worker's code, with `$m0` pointing to `y`.
fn writing(text: &str, dtype: DType, expected: &[f64]) -> Case {
    let mut case = Case::default()
        .buffer(Buffer::uninitialised("y", dtype, expected.len()))
        .register("m0", Word::address("y"))
        .expecting(Expectation::new("y", Array::from_values(dtype, expected.to_vec()).unwrap()));
    case.build = Build::from_text("k.S", text);
    case
}

fn assert_notes(report: &Report, phrases: &[&str]) {
    assert_eq!(report.status, Status::Mismatch);
    let text = report.mismatches[0].to_string();
    phrases.iter().for_each(|it| assert!(text.contains(it), "no `{it}` in\n{text}"));
}

const NUMBERS: &str = "main: get $m1, $WSR
    and $m1, $m1, 7
    stm32 $m1, $m0, $m1
    stm32 $m1, $m0, $m1
    add $m2, $m0, 24
    stm32 $m1, $m2, $m1
    exitz $mzero";

#[test]
fn a_mismatch_says_what_was_never_written_and_whose_share_is_wrong() {
    let mut case = writing(NUMBERS, DType::U32, &[0., 1., 2., 3., 4., 5.].repeat(2));
    let report = case.run(&Options::default()).unwrap();
    assert_notes(&report, &["nothing stored element [1]", "never written", "all-workers"]);
    assert_eq!(report.mismatches[0].stored_by, None);

    case = writing(NUMBERS, DType::U32, &[0., 1., 2., 9., 4., 5.].repeat(2));
    case.context = Some(EntryContext::AllWorkers);
    assert_notes(&check(&case), &["stored by worker 3 at k.S:4", "worker 3's share"]);
}

#[test]
fn a_mismatch_names_a_saturation_in_a_step_and_on_a_machine() {
    let text = "main: setzi $a0, 0x7bff
        f16v2add $a0, $a0, $a0
        st32 $a0, $m0, $mzero, 0
        exitz $mzero
    clear: st32 $mzero, $m0, $mzero, 0
        exitz $mzero";
    let mut case = writing(text, DType::F16, &[1., 0.]);
    let mut first = Step::new("main");
    first.expect = std::mem::take(&mut case.expect);
    case.steps = vec![first, Step::new("clear")];
    let mut machine = Machine::new(&case.build.assemble().unwrap(), &case, &options()).unwrap();
    for report in [check(&case), machine.call(&case.calls()[0]).unwrap()] {
        assert_notes(&report, &["stored by worker 0 at k.S:3", "saturated", "k.S:2"]);
    }
}

#[test]
fn a_step_must_write_what_it_expects_itself() {
    let text = "main: exitz $mzero\nclear: st32 $mzero, $m0, $mzero, 0\nexitz $mzero";
    let mut case = writing(text, DType::U32, &[0.]);
    case.steps = vec![Step::new("main"), Step::new("clear")];
    assert!(check(&case).passed());
    case.steps[0].expect = case.expect.clone();
    assert_eq!(check(&case).findings[0].kind, "uninit-output");
}

#[test]
fn a_pass_shows_its_margins_and_its_exit_status() {
    let text = "main: setzi $m1, 103
        st32 $m1, $m0, $mzero, 0
        st32 $m1, $mworker_base, $mzero, 2
        add $sp, $mworker_base, -40
        exitnz $mzero";
    let mut case = writing(text, DType::U32, &[100.]);
    case.expect[0].tolerance.ulp = Some(4);
    let report = check(&case);
    assert!(report.passed() && !report.exit_status);
    assert_eq!((report.tolerances[0].max_ulp, report.tolerances[0].used), (3, 0.75));
    assert_eq!(report.stack.map(|it| [it.supervisor, it.worker, it.scratch]), Some([0, 40, 12]));
}

#[test]
fn an_allowance_excuses_only_its_kind_at_its_place() {
    let text = "main: setzi $m1, 1\nflag: st32 $m1, $m0, $mzero, 0\ndone: exitz $mzero";
    let mut case = writing(text, DType::U32, &[1.]);
    case.context = Some(EntryContext::AllWorkers);
    for (kind, at, is_excused) in [
        ("write-race", "flag", true),
        ("write-race", "k.S:2", true),
        ("write-race", "done", false),
        ("write-race", "other.S:2", false),
        ("subword-race", "flag", false),
    ] {
        case.allow = vec![Allowance::new(kind, at, "all store the same")];
        let report = check(&case);
        let found: Vec<_> = report.findings.iter().map(|it| (it.kind, it.severity)).collect();
        let unexcused = [("write-race", Severity::Error), ("unused-allow", Severity::Warning)];
        assert_eq!(found, unexcused[..if is_excused { 0 } else { 2 }], "{kind} at {at}");
        assert_eq!(report.passed(), is_excused);
    }
}

#[test]
fn an_allowance_needs_a_reason_and_a_kind_that_can_be_allowed() {
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("case.toml");
    let read = |entry: &str| {
        fs::write(&file, format!("allow = [{{ at = 'main', {entry} }}]")).unwrap();
        Case::read(&file).map_err(|error| error.to_string())
    };
    assert!(read("kind = 'write-race'").unwrap_err().contains("has no `why`"));
    assert!(read("kind = 'write-rac', why = 'w'").unwrap_err().contains("write-race"));
    assert!(read("kind = 'trap', why = 'w'").unwrap_err().contains("cannot be allowed"));
    read("kind = 'overread', why = 'w'").unwrap().write(&file).unwrap();
    assert_eq!(Case::read(&file).unwrap().allow, [Allowance::new("overread", "main", "w")]);
}

#[test]
fn a_finding_that_tiles_share_is_held_once_and_its_path_is_tidy() {
    let mut options = options();
    options.tiles = Some(5);
    let report = case_for(&program("quiet/../fall-through/sized.S")).run(&options).unwrap();
    let [finding] = &report.findings[..] else { panic!("{:?}", report.findings) };
    assert_eq!((finding.tile, &finding.tiles[..]), (Some(0), &[0, 1, 2, 3, 4][..]));
    assert_eq!(finding.location.file.as_deref(), program("fall-through/sized.S").to_str());
}
