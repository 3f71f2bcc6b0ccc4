//! Any text as a debugger script: commands, expressions, and the motions that they cause.

#![no_main]

use std::sync::LazyLock;

use ipusim_debug::{Console, Expression, Session};
use ipusim_run::{Array, Buffer, Build, Case, DType, Loaded, Options, Program, Word};

const SOURCE: &str = "
#define count m3
.macro DOUBLE pair
        f16v4add \\pair, \\pair, \\pair
.endm
        .supervisor
main:   setzi   $m1, work
        runall  $m1, $m0, 0
        sync    2
        br      $lr
        .worker
work:   setzi   $count, 2
1:      ld64    $a0:1, $mvertex_base, 0
        DOUBLE  $a0:1
        st64    $a0:1, $mvertex_base, 0
        brnzdec $count, 1b
        exitz   $mzero
";

fn console() -> Console {
    static PROGRAM: LazyLock<Program> =
        LazyLock::new(|| Build::from_text("k.S", SOURCE).assemble().unwrap());
    let values = Array::from_values(DType::F16, [1.0, -2.5, 0.0, 40000.0]).unwrap();
    let case =
        Case::new("main").buffer(Buffer::new("out", values)).register("m0", Word::address("out"));
    let mut options = Options::default();
    options.max_cycles = Some(2000);
    Console::new(Session::new(Loaded::new(&PROGRAM, &case).unwrap(), 0, &options).unwrap())
}

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let mut console = console();
    for line in String::from_utf8_lossy(bytes).lines() {
        // `dump` and `source`, however shortened, would reach the disk.
        if ["du", "so"].iter().any(|it| line.trim_start().starts_with(it)) {
            continue;
        }
        let _ = Expression::parse(line).map_err(|error| error.to_string());
        let _ = console
            .execute(line, &mut || true)
            .map(|reply| reply.plain())
            .map_err(|error| error.to_string());
    }
});
