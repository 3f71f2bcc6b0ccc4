//! The routines that stand in for the SDK's, against Rust's own arithmetic.

use std::{f32, f64};

use serde_json::json;

use super::expecting;
use crate::sandbox::Sandbox;

const MODES: [&str; 2] = ["worker", "supervisor"];

/// A program that makes call after call, and stores the results.
#[derive(Default)]
struct Calls {
    code: String,
    results: Vec<u32>,
    /// The bytes that `memory` must end with. It starts as [`pattern`].
    memory: Vec<u8>,
}

fn pattern(index: usize) -> u8 {
    (index * 37 % 251) as u8
}

impl Calls {
    /// Arguments and results are registers with their values.
    fn call(&mut self, routine: &str, arguments: &[(&str, u32)], results: &[(&str, u32)]) {
        arguments.iter().for_each(|(to, value)| self.code += &format!("ldconst ${to}, {value}\n"));
        self.code += &format!("call $lr, {routine}\n");
        for (register, value) in results {
            self.code += &format!("st32step ${register}, $mzero, $m7+=, 1\n");
            self.results.push(*value);
        }
    }

    /// Adds 32 bytes to `memory`, sets `pointers` to offsets in them, and gives them to change.
    fn slot(&mut self, pointers: &[usize]) -> &mut [u8] {
        let start = self.memory.len();
        for (number, offset) in pointers.iter().enumerate() {
            self.code += &format!("setzi $m{number}, memory + {}\n", start + offset);
        }
        self.memory.extend((start..start + 32).map(pattern));
        &mut self.memory[start..]
    }

    fn check(mut self, mode: &str) {
        self.slot(&[]);
        self.call("__udivsi3", &[("m0", 6), ("m1", 3)], &[("m0", 2)]);
        let Self { code, results, memory } = self;
        let source =
            format!(".{mode}\nmain: mov $m8, $lr\nsetzi $m7, results\n{code}mov $lr, $m8\nbr $lr");
        let (start, count) = (Vec::from_iter((0..memory.len()).map(pattern)), results.len());
        let case = format!(
            "sources = ['k.S']\nbuffers.memory = {{ dtype = 'u8', values = {start:?} }}\n\
             buffers.results = {{ dtype = 'u32', len = {count} }}\n\
             expect.memory = {{ dtype = 'u8', values = {memory:?} }}\n\
             expect.results = {{ dtype = 'u32', values = {results:?} }}"
        );
        assert_eq!(Sandbox::new(&source, &case).run("--check").exits(0).stderr, "");
    }
}

fn halves(bits: u64, [low, high]: [&str; 2]) -> [(&str, u32); 2] {
    [(low, bits as u32), (high, (bits >> 32) as u32)]
}

#[test]
fn stores_change_only_their_bytes() {
    for mode in MODES {
        let mut calls = Calls::default();
        for (routine, value, size, align) in [
            ("__st8", "m1", 1, 1),
            ("__st16", "m1", 2, 2),
            ("__st16_misaligned", "m1", 2, 1),
            ("__st32_align1", "m1", 4, 1),
            ("__st32_align2", "m1", 4, 2),
            ("__st16f", "a0", 2, 2),
            ("__st16f_misaligned", "a0", 2, 1),
            ("__st32f_align1", "a0", 4, 1),
            ("__st32f_align2", "a0", 4, 2),
        ] {
            for offset in (4..8).step_by(align).filter(|_| mode == "worker" || value == "m1") {
                calls.slot(&[offset])[offset..][..size]
                    .copy_from_slice(&[1, 0xfe, 3, 0xfc][..size]);
                calls.call(routine, &[(value, 0xfc03_fe01)], &[]);
            }
        }
        calls.check(mode);
    }
}

#[test]
fn the_store_of_a_half_keeps_the_registers_that_its_callers_use() {
    let kept = ["m2", "m3", "m4", "m5", "m6", "a2", "a3", "a4", "a5", "a6", "a7"];
    let (mut calls, kept) = (Calls::default(), Vec::from_iter(kept.into_iter().zip(1..)));
    for offset in [0, 2] {
        calls.slot(&[offset])[offset..][..2].fill(0);
        calls.call("__st16f", &[&kept[..], &[("a0", 0)]].concat(), &kept);
    }
    calls.check("worker");
}

/// There are more calls than get copies of their own.
#[test]
fn division_is_that_of_c() {
    let edges = [0, 1, 2, 7, 100, 65537, i32::MAX, i32::MIN, i32::MIN + 1, -65537, -100, -7, -1];
    for (mode, prefix) in MODES.into_iter().zip(["__", "__supervisor_"]) {
        let mut calls = Calls::default();
        for (x, y) in edges.into_iter().flat_map(|x| edges.map(|y| (x, y))) {
            let (u, v) = (x as u32, y as u32);
            let results = match y {
                0 => [0, u, 0, u],
                _ => [u / v, u % v, x.wrapping_div(y) as u32, x.wrapping_rem(y) as u32],
            };
            for (name, result) in ["udiv", "umod", "div", "mod"].into_iter().zip(results) {
                calls.call(
                    &format!("{prefix}{name}si3"),
                    &[("m0", u), ("m1", v)],
                    &[("m0", result)],
                );
            }
        }
        calls.check(mode);
    }
}

#[test]
fn memory_is_copied_and_filled_at_every_alignment() {
    for mode in MODES {
        let mut calls = Calls::default();
        for (to, count) in (4..8).flat_map(|to| [0, 1, 4, 7, 11].map(|count| (to, count))) {
            let size = [("m2", count as u32)];
            for (routine, from) in [0, 3, 4, 5, 8]
                .map(|it| ("memmove", it))
                .into_iter()
                .chain([("memcpy", 20), ("memcpy", 21)])
            {
                calls.slot(&[to, from]).copy_within(from..from + count, to);
                calls.call(routine, &size, &[]);
            }
            calls.slot(&[to])[to..][..count].fill(0xab);
            calls.call("memset", &[("m1", 0x1234_56ab), size[0]], &[]);
        }
        calls.check(mode);
    }
}

#[test]
fn strings_are_measured_and_compared() {
    let mut calls = Calls::default();
    calls.code += ".pushsection .rodata\none: .asciz \"abcd\"\ntwo: .asciz \"abfd\"\n.popsection\n";
    for (routine, count, result) in [("strlen", 0, 4), ("memcmp", 2, 0), ("memcmp", 4, -3)] {
        calls.code += "setzi $m0, one\nsetzi $m1, two\n";
        calls.call(routine, &[("m2", count)], &[("m0", result as u32)]);
    }
    calls.check("worker");
}

/// Rounding a double's result is right unless that lies almost midway, as none of these does.
#[test]
fn float_functions_are_correctly_rounded() {
    let mut calls = Calls::default();
    type Model = fn(f64, f64) -> f64;
    let functions: [(&str, Model); 9] = [
        ("sinf", |x, _| x.sin()),
        ("cosf", |x, _| x.cos()),
        ("tanf", |x, _| x.tan()),
        ("log10f", |x, _| x.log10()),
        ("cbrtf", |x, _| x.cbrt()),
        ("powf", f64::powf),
        ("atan2f", f64::atan2),
        ("fmodf", |x, y| x % y),
        ("fmaf", |x, y| x * y + 1.0),
    ];
    for (name, model) in functions {
        for (x, y) in [(0.5, 3.0), (f32::consts::PI, -0.3), (1e22, 0.7f32)] {
            let arguments = [("a0", x), ("a1", y), ("a2", 1.0)].map(|(to, it)| (to, it.to_bits()));
            calls.call(name, &arguments, &[("a0", (model(x.into(), y.into()) as f32).to_bits())]);
        }
    }
    let nan = [("a0", f32::NAN.to_bits()), ("a1", 0)];
    calls.call("__strict_f32cmp_olt", &nan, &[("m0", 0)]);
    calls.call("__strict_f32cmp_ult", &nan, &[("m0", u32::MAX)]);
    calls.check("worker");
}

#[test]
fn doubles_and_long_integers_go_in_pairs_of_registers() {
    use f64::consts::{E, FRAC_PI_4, LN_2, PI, SQRT_2};
    let mut calls = Calls::default();
    let (first, second) = (["m0", "m1"], ["m2", "m3"]);
    let doubles = [
        ("__adddf3", [0.1, 0.2, 0.30000000000000004]),
        ("__divdf3", [1.0, 3.0, 1.0 / 3.0]),
        ("exp", [1.0, 0.0, E]),
        ("log", [2.0, 0.0, LN_2]),
        ("acos", [-1.0, 0.0, PI]),
        ("atan2", [3.0, 3.0, FRAC_PI_4]),
        ("pow", [2.0, 0.5, SQRT_2]),
    ];
    let integers = [("__udivdi3", [7 << 40, 7, 1 << 40]), ("__muldi3", [3 << 31, 5, 15 << 31])];
    let doubles = doubles.map(|(name, values)| (name, values.map(f64::to_bits)));
    for (name, [x, y, result]) in doubles.into_iter().chain(integers) {
        calls.call(name, &[halves(x, first), halves(y, second)].concat(), &halves(result, first));
    }
    let (tenth, wide) = ([("a0", 0.1f32.to_bits())], f64::from(0.1f32).to_bits());
    calls.call("__extendsfdf2", &tenth, &halves(wide, first));
    calls.call("__truncdfsf2", &halves(0.1f64.to_bits(), first), &tenth);
    calls.call("__fixdfsi", &halves((-2.9f64).to_bits(), first), &[("m0", -2i32 as u32)]);
    calls.check("worker");
}

/// `arguments` are data directives. Each worker prints, and then exits.
fn printing(format: &str, arguments: &str) -> Sandbox {
    let source = format!(
        "main: setzi $sp, arguments\ncall $lr, printf\nexitz $mzero\n.data\n\
         arguments: .long format\n{arguments}\nformat: .asciz \"{format}\"\nword: .asciz \"tile\""
    );
    Sandbox::new(&source, "sources = ['k.S']")
}

#[test]
fn printf_formats_as_c_does() {
    for (format, arguments, text) in [
        ("%d|%5d|%-4u|%+03d", ".long -7, 42, 3, 5", "-7|   42|3   |+05"),
        ("%#x %X %o %hhd %.3d %lld", ".long 255, 171, 8, 255, 7; .quad -5", "0xff AB 10 -1 007 -5"),
        ("%s %.2s %*c 100%% %q", ".long word, word, 3, 65", "tile ti   A 100% %q"),
        ("%f %.1f %e", ".double 1.5, -0.25, 1234.5", "1.500000 -0.2 1.234500e+03"),
        (
            "%g %g %g %08.2f",
            ".double 100000, 1e6, 0.0001, -3.14159",
            "100000 1e+06 0.0001 -0003.14",
        ),
    ] {
        let report = printing(format, arguments).run("--json").exits(0).json();
        assert_eq!(report["printed"], json!([{ "context": "worker 0", "text": text }]));
    }
}

#[test]
fn each_line_is_printed_with_its_context_and_tile() {
    let sandbox = printing("one\\ntwo\\n", "").with("all.toml", "context = 'all-workers'");
    sandbox.ipusim("run all.toml k.S").exits(0).prints("worker 5: one\nworker 5: two\n");
    sandbox.run("--tiles 2").exits(0).prints("tile 1, worker 0: two\n");
}

#[test]
fn the_debugger_and_a_failed_test_show_what_was_printed() {
    let sandbox = printing("%d left", ".long 3").with("script", "run\n");
    sandbox.ipusim("debug case.toml -x script").prints("worker 0: 3 left\n");
    let sandbox = sandbox.with("case.toml", expecting(1));
    sandbox.ipusim("test case.toml").exits(1).prints("It printed:\nworker 0: 3 left\n");
}

#[test]
fn endless_printing_is_cut_short() {
    let source = "main: setzi $sp, arguments\ncall $lr, printf\nbri main\n\
        .data\narguments: .long format, 0\nformat: .asciz \"%1023d\\n\"";
    let report = Sandbox::new(source, "").ipusim("run k.S --max-cycles 50000 --json").json();
    let lines = report["printed"].as_array().unwrap();
    assert_eq!(lines.len(), 1025);
    assert!(lines[1024]["text"].as_str().unwrap().contains("left out"));
}

#[test]
fn printing_from_a_bad_address_is_a_finding_at_the_call() {
    let ran = printing("%s", ".long 8").run("").exits(1);
    ran.says("error[invalid-address]: `printf` reads 0x8").says("call $lr, printf");
}

#[test]
fn a_failed_assertion_gives_its_text_and_place() {
    let source = "main: setzi $m0, test\nsetzi $m1, file\nsetzi $m2, 12\ncall $lr, __assert_fail\n\
        .data\ntest: .asciz \"n > 0\"\nfile: .asciz \"a.cpp\"";
    let ran = Sandbox::new(source, "").ipusim("run k.S").exits(1);
    ran.says("the assertion `n > 0` failed").says("a.cpp:12").says("worker 0");
}

const DIVIDES: &str = ".globl main\nmain: mov $m7, $m0\nsetzi $m0, 100\nsetzi $m1, 7\n\
    call $lr, __udivsi3\nst32 $m0, $m7, $mzero, 0\nexitz $mzero\n";

#[test]
fn a_run_says_what_it_took_in_the_runtime() {
    let sandbox = Sandbox::new(DIVIDES, &expecting(14));
    for engine in ["", "--exact", "--check"] {
        let report = sandbox.run(&format!("--json {engine}")).exits(0).json();
        // The caller has six issue groups, of six cycles each.
        let cycles = report["cycles"].as_u64().unwrap() - 36;
        assert_eq!(report["runtime"], json!({ "cycles": cycles, "routines": ["__udivsi3"] }));
    }
    sandbox.run("").prints("cycles in __udivsi3").prints("ipusim's runtime (assumed)");
    sandbox.ipusim("profile case.toml").prints("cycles are in ipusim's runtime");
}

#[test]
fn code_that_only_the_case_points_to_gets_its_routines() {
    let source = DIVIDES.replace("main", "divide")
        + ".section .text.main\nmain: ld32 $m1, $mvertex_base, $mzero, 0\nbr $m1";
    let case = expecting(14) + "vertex = [{ ptr = 'divide' }]";
    Sandbox::new(&source, &case).run("").exits(0);
}

#[test]
fn the_programs_own_routine_wins() {
    let own = ".globl __udivsi3\n__udivsi3: setzi $m0, 5\nbr $lr";
    let sandbox = Sandbox::new(DIVIDES, &expecting(5)).with("own.S", own);
    assert_eq!(sandbox.run("k.S own.S --json").exits(0).json().get("runtime"), None);
}

#[test]
fn what_goes_wrong_in_a_routine_is_put_down_to_its_caller() {
    let source = "main: mov $m7, $m0\nsetzi $m1, 0\nsetzi $m2, 4\ncall $lr, memset\n\
        setzi $m0, TARGET\nsetzi $m1, 0\nsetzi $m2, 8\ncall $lr, memset\nexitz $mzero";
    let sandbox = Sandbox::new(source, &expecting(0));
    for (target, kind) in [("16", "invalid-address"), ("out", "store-past-buffer")] {
        let arguments = format!("--check -D TARGET={target}");
        let finding = &sandbox.run(&format!("{arguments} --json")).exits(1).json()["findings"][0];
        assert_eq!((&finding["kind"], &finding["line"]), (&kind.into(), &8.into()));
        sandbox.run(&arguments).says("`memset`, in ipusim's runtime");
    }
}

#[test]
fn bytes_that_two_workers_store_in_one_word_are_a_race() {
    let source = "main: get $m1, $WSR\nand $m1, $m1, 7\nshl $m2, $m1, SHIFT\nadd $m0, $m0, $m2\n\
        call $lr, __st8\nexitz $mzero";
    let case = "sources = ['k.S']\ncontext = 'all-workers'\nregisters.m0 = '&out'\n\
        buffers.out = { dtype = 'u8', len = 24 }";
    let sandbox = Sandbox::new(source, case);
    sandbox.run("--check -D SHIFT=2").exits(0);
    sandbox.run("--check -D SHIFT=0").exits(1).says("race");
}

#[test]
fn a_function_of_an_undefined_value_is_undefined() {
    let source = "main: mov $m7, $m0\ncall $lr, sinf\nst32 $a0, $m7, $mzero, 0\nexitz $mzero";
    Sandbox::new(source, &expecting(0)).run("--check").exits(1).says("`$a0`");
    Sandbox::new(source, &(expecting(0) + "registers.a0 = 0")).run("--check").exits(0);
}
