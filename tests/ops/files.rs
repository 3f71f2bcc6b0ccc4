//! Runs the tests of `asm-fixtures/ops` on both engines, and checks that they leave nothing out.

use std::{
    collections::{BTreeMap, BTreeSet},
    ops::ControlFlow,
    panic::{AssertUnwindSafe, catch_unwind},
    sync::LazyLock,
};

use ipusim_asm::{Disk, Options, assemble};
use ipusim_isa::{Arch, Caveats, FORMS, Mode, Operation, Register, memory};
use ipusim_program::{Program, SourceFile, link};
use ipusim_tile::{Cause, Context, Engine, Observer, Retired, Stop, Tile};

use crate::{
    fixture::{self, Clause, Test},
    state::Place,
    value::Scope,
};

const MAX_CYCLES: u64 = 10_000_000;
const RETURN_ADDRESS: u32 = memory::REGION1 - 4;
/// Clauses that do not name a place.
const KEYWORDS: [&str; 6] = ["supervisor", "ipu2", "stops", "says", "relies", "nothing"];

/// What the tests that passed have reached.
#[derive(Default)]
struct Coverage {
    forms: BTreeSet<usize>,
    causes: BTreeSet<&'static str>,
    caveats: Caveats,
    flags: BTreeSet<(Operation, &'static str)>,
    convoy_instructions: u64,
}

/// Records the instructions of the test itself, which end at `end`.
struct Executed {
    end: u32,
    groups: Vec<Retired>,
}

impl Observer for Executed {
    fn after(&mut self, _: &Tile, retired: &Retired) -> ControlFlow<()> {
        let moved: u32 = retired.accesses.iter().map(|access| access.bytes).sum();
        let main = retired.instructions[0];
        assert_eq!(moved as usize, main.operation().attributes().moves, "the bytes of {main}");
        if retired.turn.pc != self.end {
            self.groups.push(retired.clone());
        }
        ControlFlow::Continue(())
    }
}

struct Run<'a> {
    test: &'a Test,
    program: Program,
    contexts: &'static [Context],
}

impl<'a> Run<'a> {
    fn new(test: &'a Test) -> Self {
        let (mode, ending, contexts): (_, _, &[_]) = match test.is_given("supervisor") {
            true => (Mode::Supervisor, "br $lr", &[Context::SUPERVISOR]),
            false => (Mode::Worker, "exitz $mzero", &Context::WORKERS),
        };
        let code = &test.code;
        // Reading the header takes longer than most tests.
        let named_mode = code.contains("TAMP_") || code.contains("TSLIC_");
        let header = if named_mode { "#include <poplar/TileConstants.hpp>" } else { "" };
        let text = format!("{header}\n.{mode}\n.align 8\nbegin:\n{code}\n.{mode}\nend: {ending}\n");
        let object = assemble(SourceFile::new(&test.file, text), &Options::default(), &Disk);
        let program = object.and_then(|object| link(&[object], Arch::Ipu21));
        Self { test, program: program.unwrap_or_else(|errors| panic!("{errors}")), contexts }
    }

    fn address(&self, label: &str) -> u32 {
        self.program.symbol(label).unwrap().address
    }

    fn assignments(&self, clauses: &[Clause]) -> Vec<(Place, u32)> {
        let mut assignments = Vec::new();
        for clause in clauses.iter().filter(|clause| !KEYWORDS.contains(&clause.name.as_str())) {
            let (contexts, name): (&[_], _) = match clause.name.split_once('.') {
                None => (self.contexts, clause.name.as_str()),
                Some(("s", name)) => (&[Context::SUPERVISOR], name),
                Some(("w", name)) => (&Context::WORKERS, name),
                Some((worker, name)) => (&[Context::worker(worker[1..].parse().unwrap())], name),
            };
            for &context in contexts {
                let scope = Scope { program: &self.program, context };
                let words = scope.words(&clause.value).into_iter().enumerate();
                assignments.extend(words.map(|(word, it)| (Place::named(name, word, scope), it)));
            }
        }
        assignments
    }

    fn start(&self) -> Tile {
        let mut tile = Tile::new(if self.test.is_given("ipu2") { Arch::Ipu2 } else { Arch::Ipu21 });
        for segment in self.program.segments() {
            tile.write(segment.address(), segment.bytes()).unwrap();
        }
        // A result of zero must be written to be seen.
        for context in Context::ALL {
            for number in 0..8 {
                tile.set_register(context, Register::M(number), 0xdead_beef);
                tile.set_register(context, Register::A(number), 0xdead_beef);
            }
        }
        // A launch reads some control registers and resets others.
        let given = self.assignments(&self.test.given);
        given.iter().for_each(|&(place, value)| place.set(&mut tile, value));
        if self.test.is_given("supervisor") {
            tile.set_register(Context::SUPERVISOR, Register::LINK, RETURN_ADDRESS);
            tile.call(self.address("begin"), RETURN_ADDRESS);
        } else {
            Context::WORKERS.into_iter().for_each(|it| tile.launch(it, self.address("begin"), 0));
        }
        given.iter().for_each(|&(place, value)| place.set(&mut tile, value));
        tile
    }

    fn check_stop(&self, stop: &Stop) {
        match (stop, self.test.expectation("stops")) {
            (Stop::Finished, None) => {}
            (Stop::Fault(fault), Some(exception)) => {
                assert_eq!(fault.cause.exception().unwrap_or("NONE"), exception, "{fault}");
                let words = self.test.expectation("says").unwrap_or_default();
                assert!(fault.to_string().contains(words), "`{fault}` does not say `{words}`");
            }
            (stop, exception) => panic!("expected {exception:?}, but got {stop:?}"),
        }
    }

    /// Whatever the test does not mention must be as it was. At a fault the other workers are an
    /// instruction behind, so only the first counts.
    fn check_state(&self, start: &Tile, end: &Tile, stop: &Stop) {
        let (contexts, clauses): (&[_], _) = match stop {
            Stop::Fault(_) => {
                let first =
                    Run { contexts: &self.contexts[..1], program: self.program.clone(), ..*self };
                (first.contexts, first.assignments(&self.test.expected))
            }
            _ => (&Context::ALL, self.assignments(&self.test.expected)),
        };
        let watched = contexts.iter().flat_map(|&context| Place::watched(context, start.arch()));
        let mut expected: BTreeMap<_, _> = watched.map(|place| (place, place.get(start))).collect();
        expected.extend(changed_words(start, end).map(|place| (place, place.get(start))));
        expected.extend(clauses);
        let mut wrong = expected.into_iter().filter(|&(place, value)| place.get(end) != value);
        if let Some((place, value)) = wrong.next() {
            panic!("{place} is {:#010x}, not {value:#010x}", place.get(end));
        }
    }

    fn check_caveats(&self, end: &Tile, operations: &BTreeSet<Operation>) {
        let names = self.test.expectation("relies").into_iter().flat_map(|it| it.split('|'));
        let named = names.map(|name| Caveats::from_name(name).expect("it is a caveat"));
        let expected: Caveats =
            named.chain(operations.iter().map(|it| it.attributes().caveats)).collect();
        assert_eq!(end.caveats(), expected);
    }
}

fn changed_words<'a>(start: &'a Tile, end: &'a Tile) -> impl Iterator<Item = Place> + 'a {
    const PAGE: usize = 1024;
    let pages = (memory::BASE..memory::END).step_by(PAGE);
    let changed = pages.filter(|&page| start.read(page, PAGE) != end.read(page, PAGE));
    changed.flat_map(|page| (page..page + PAGE as u32).step_by(4).map(Place::Memory))
}

fn check(test: &Test, coverage: &mut Coverage) {
    let run = Run::new(test);
    let start = run.start();
    let (mut exact, mut fast, mut engine) = (start.clone(), start.clone(), Engine::new());
    let mut executed = Executed { end: run.address("end"), groups: Vec::new() };
    let stop = exact.run_observed(MAX_CYCLES, &mut executed);
    run.check_stop(&stop);
    run.check_state(&start, &exact, &stop);
    let instructions: Vec<_> = executed.groups.iter().flat_map(|it| &it.instructions).collect();
    let operations = instructions.iter().map(|it| it.operation()).collect();
    run.check_caveats(&exact, &operations);
    assert_eq!(engine.run(&mut fast, MAX_CYCLES), stop, "the engines stop differently");
    run.check_state(&start, &fast, &stop);
    assert!(fast == exact, "the engines end in different states");

    coverage.forms.extend(instructions.iter().map(|it| it.form.index()));
    coverage.caveats |= exact.caveats();
    coverage.convoy_instructions += engine.statistics().convoy_instructions;
    if let (Some(flags), Some(last)) = (test.expectation("FP_STS"), instructions.last()) {
        let declared = last.operation().attributes().raises.field_names();
        let raised = declared.filter(|&flag| flags.split('|').any(|it| it == flag));
        coverage.flags.extend(raised.map(|flag| (last.operation(), flag)));
    }
    if let Stop::Fault(fault) = stop {
        coverage.causes.insert(name_of(fault.cause));
        // Stopping is all that these instructions do.
        if let Cause::Trap(_) | Cause::NeedsOtherTiles(_) = fault.cause {
            coverage.forms.insert(fault.instruction.unwrap().form.index());
        }
    }
}

macro_rules! causes {
    ($($cause:ident)+) => {
        const CAUSES: &[&str] = &[$(stringify!($cause)),+];

        fn name_of(cause: Cause) -> &'static str {
            match cause { $(Cause::$cause { .. } => stringify!($cause)),+ }
        }
    };
}

causes! {
    Address Conflict FetchConflict Float Trap InvalidPc Undecodable MalformedBundle WrongArch
    WrongContext BundleWritesTwice WritesTwice SoloInRepeat ControlInRepeat RepeatPlacement
    UnknownCsr WeightIndex Launch WorkerActive WorkerBaseInUse NeedsOtherTiles Unknown
}

/// Goes on after a test that fails, and says which did.
fn check_all(tests: &[Test]) -> (Coverage, Vec<String>) {
    let (mut coverage, mut failures) = (Coverage::default(), Vec::new());
    for test in tests {
        if let Err(panic) = catch_unwind(AssertUnwindSafe(|| check(test, &mut coverage))) {
            let message = panic.downcast_ref::<String>().map(String::as_str);
            let message = message.or(panic.downcast_ref().copied()).unwrap_or_default();
            failures.push(format!("asm-fixtures/ops/{}:{}: {message}", test.file, test.line));
        }
    }
    (coverage, failures)
}

static RESULTS: LazyLock<(Coverage, Vec<String>)> = LazyLock::new(|| check_all(&fixture::all()));

#[test]
fn every_file_test_holds_on_both_engines() {
    let (coverage, failures) = &*RESULTS;
    assert!(failures.is_empty(), "{} failed:\n{}", failures.len(), failures.join("\n"));
    assert!(coverage.convoy_instructions > 6 * FORMS.len() as u64 || !Engine::is_supported());
}

#[test]
fn every_form_is_executed() {
    let missed = FORMS.iter().filter(|form| !RESULTS.0.forms.contains(&form.index()));
    assert_eq!(missed.map(ToString::to_string).collect::<Vec<_>>(), [""; 0]);
}

#[test]
fn every_flag_of_every_operation_is_raised() {
    let declared = Operation::ALL
        .iter()
        .flat_map(|&it| it.attributes().raises.field_names().map(move |flag| (it, flag)));
    assert_eq!(declared.filter(|it| !RESULTS.0.flags.contains(it)).collect::<Vec<_>>(), []);
}

#[test]
fn every_cause_of_a_stop_and_every_caveat_is_met() {
    // Those that take several tiles are met in `tests/run/exchange`.
    assert_eq!(RESULTS.0.causes, CAUSES.iter().copied().filter(|&it| it != "Unknown").collect());
    assert_eq!(RESULTS.0.caveats, Caveats::all() - Caveats::EXCHANGE - Caveats::BARRIER);
}

#[test]
fn a_wrong_or_incomplete_expectation_fails() {
    let tests = fixture::parse(
        "wrong.S",
        "setzi $m0, 1               // => m0=2
         setzi $m0, 1               // => nothing
         st32 $m1, $m0, 0           // m0=@0 m1=1 => nothing
         f32oox $a0, $azero         // => a0=f[inf]
         f32class $a0, $azero       // => a0=6
         trap 0                     // => nothing
         trap 0                     // => stops=PBRK1
         nop                        // => stops=PBRK0",
    );
    assert_eq!(check_all(&tests).1.len(), 8);
}
