//! The library's `Machine`: call, read, write, step.

use ipusim::{Array, Buffer, Build, Case, DType, Field, Machine, Options, Status, Step, Word};

use crate::sandbox::{DOUBLE, DOUBLE_CASE, Sandbox};

fn machine(source: &str) -> Machine {
    let mut options = Options::default();
    (options.check, options.max_cycles) = (true, Some(600));
    let memory = ["x", "y"].into_iter().fold(Case::default(), |case, name| {
        case.buffer(Buffer::uninitialised(name, DType::F16, 4))
    });
    Machine::new(&Build::from_text("k.S", source).assemble().unwrap(), &memory, &options).unwrap()
}

fn double(from: &str, to: &str) -> Step {
    Step::new("double").register("m0", Word::address(from)).register("m1", Word::address(to))
}

fn halves(values: [f64; 4]) -> Array {
    Array::from_values(DType::F16, values).unwrap()
}

#[test]
fn memory_lasts_and_each_report_is_of_one_call() {
    let mut machine = machine(DOUBLE);
    for _ in 0..2 {
        assert_eq!(machine.call(&double("x", "y")).unwrap().findings[0].kind, "uninit-output");
    }
    machine.write("x", &halves([1.0, 2.0, 3.0, 4.0])).unwrap();
    for (from, to) in [("x", "y"), ("y", "x")] {
        let report = machine.call(&double(from, to)).unwrap();
        assert_eq!((report.status, report.cycles, report.instructions), (Status::Passed, 24, 4));
    }
    assert_eq!(machine.read("x").unwrap(), halves([4.0, 8.0, 12.0, 16.0]));
}

#[test]
fn it_steps_once_and_takes_changes_on_the_way() {
    let mut machine = machine(DOUBLE);
    machine.write("x", &halves([1.0; 4])).unwrap();
    machine.start(&double("x", "y")).unwrap();
    assert_eq!(machine.step().unwrap().line, Some(2));
    assert_eq!(machine.register("worker 0", "a0").unwrap(), 0x3c00_3c00);
    machine.set_register("worker 0", "$a1", 0).unwrap();
    assert!(machine.advance(6).unwrap());
    assert_eq!(machine.upcoming().unwrap().line, Some(4));
    assert!(machine.finish().unwrap().passed() && machine.step().is_none());
    assert_eq!(machine.read("y").unwrap(), halves([2.0, 2.0, 0.0, 0.0]));
}

#[test]
fn it_recovers_from_a_fault_a_runaway_and_bad_input() {
    let source = "spin: bri spin\nfirst: ld32 $m0, $mvertex_base, $mzero, 0\nld32 $m0, $m0, $mzero, 0\nexitz $mzero";
    let mut machine = machine(source);
    assert_eq!(machine.call(&Step::new("spin")).unwrap().status, Status::CycleLimit);
    let mut first = Step::new("first");
    assert_eq!(machine.call(&first).unwrap().status, Status::Exception);
    first.vertex = vec![Field::Values(Array::zeros(DType::U8, 5000))];
    assert!(machine.call(&first).unwrap_err().message().contains("there is room for 4096"));
    assert!(machine.write("x", &Array::zeros(DType::F16, 5)).is_err());
    assert!(machine.write("x", &Array::zeros(DType::U16, 4)).is_err());
    assert!(machine.read("z").is_err() && machine.read_bytes(0, 4).is_err());
    first.vertex = vec![Field::pointer("x")];
    assert!(machine.call(&first).unwrap().passed());
}

#[test]
fn it_makes_the_calls_of_a_case() {
    let sandbox = Sandbox::new(DOUBLE, &DOUBLE_CASE.replace("-6", "-7"));
    let case = Case::read(sandbox.path("case.toml")).unwrap();
    let mut machine =
        Machine::new(&case.build.assemble().unwrap(), &case, &Options::default()).unwrap();
    assert_eq!(machine.call(&case.calls()[0]).unwrap().mismatches[0].differing, 1);
}
