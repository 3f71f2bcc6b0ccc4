//! Values as what they are, and the commands that write, compare and read files.

use std::fs;

use ipusim::Array;
use tempfile::TempDir;

use crate::{ROWS, User, command_line::ipusim, load, load_text};

const BUNDLES: &str = ".p2align 3
main: setzi $a0, 0x3c00
    setzi $a1, 0
    {
        setzi $m0, 1
        f16v4acc $a0:1
    }
    { setzi $m1, 1
      setzi $a2, 7 }
    exitz $mzero";

#[test]
fn who_and_watch_blame_the_half_of_a_bundle_that_wrote() {
    let mut user = User::new(load_text(BUNDLES));
    for (target, line) in [("$AACC[0]", 6), ("$m0", 5), ("$m1", 8), ("$a2", 9)] {
        user.sees(&format!("run; who {target}"), &format!("k.S:{line},"));
    }
    assert_eq!(user.value("p $AACC[0]@4"), "{1.0, 0.0, 0.0, 0.0}");
    assert!(user.0.execute("p $AACC[30]@4", &mut || false).is_err());
    user.sees("watch $a2; run", "written by worker 0 at k.S:9");
}

#[test]
fn registers_read_as_pointers_packed_addresses_and_lanes() {
    let source = "main: setzi $m0, data + 8
        setzi $m1, data
        tapack $m2:3, $m0, $m1, $m0
        st64pace $a4:5, $m2:3+=, $mzero, 0
        setzi $a2, 0x3c00
        f16v2add $a3, $a2, $a2
        f16tof32 $a4, $a3
        mov $a5, $a4
        exitz $mzero
        .data
        .p2align 3
        data: .space 64";
    let mut user = User::new(load_text(source));
    let shown = user.says(r#"run; printf "%s|%s|%s|%s|%s", $m0, $m2:3, $a2, $a3, $a5"#);
    assert_eq!(shown, "data+8|<data+8, data, data+16>|15360|{2.0, 0.0}|2.0");
    assert_eq!(user.says("p $a3"), "$a3 (f16 {2.0, 0.0}) = 16384");
    assert_eq!(user.value("set $a3 = {1, 0}; p/x $a3"), "0x3c00");
    assert_eq!(user.says(r#"start; printf "%s", $a5"#), "0");
}

#[test]
fn slices_are_pythons() {
    let mut user = User::new(load(&[ROWS]));
    for (slice, values) in [
        ("x[1, 1:3]", "{6.0, 7.0}"),
        ("x[0, -1:]", "{4.0}"),
        ("x[3][:ROW_BYTES / 4]", "{10.0, 20.0}"),
        ("x[0, $m4:1]", "{1.0}"),
        ("x[4:5, :]", "{{1.0, 1.0, 1.0, 1.0}}"),
        ("x[:, 1]", "{2.0, 6.0, 0.0, 20.0, 1.0, 0.0}"),
        ("x[:2, -2:]", "{{3.0, 4.0}, {7.0, 8.0}}"),
        ("0 && x[:, 1 / 0]", "0"),
    ] {
        assert_eq!(user.value(&format!("p {slice}")), values);
    }
    for wrong in ["x[2:2]", "x[0:7]", "x[-7:]", "x[:, 4]", "x[:, :, :]", "x[:, 1] + 1", "$m4[0:1]"]
    {
        assert!(user.0.session.evaluate(wrong).is_err(), "{wrong}");
    }
    assert_eq!(user.says(r#"printf "%g", x[:2, 0]"#), "{1, 5}");
    assert!(user.0.execute("set x[:, 1] = 0", &mut || false).is_err());
    user.sees("watch x[2:4, 0]; continue", "written by worker 2");
}

#[test]
fn arguments_of_a_define_have_their_values() {
    let source = r"#define count m3
#define BUMP(to, data) add $to, $to, data
#define TWICE(reg, by) BUMP(reg, by + 1); BUMP(reg, by)
.macro OUTER data
    TWICE(count, \data)
.endm
main: setzi $count, 30
    OUTER 4
    exitz $mzero
    .data
data: .word 77";
    let mut user = User::new(load_text(source));
    assert_eq!(user.says(r#"b 2; run; printf "%d %d %d %d", $to, data, \data, by"#), "30 5 4 4");
    assert_eq!(user.says(r#"continue; printf "%d %d", to, data"#), "35 4");
    assert_eq!(user.value("frame 3; p data"), "77");
}

#[test]
fn a_breakpoint_on_alignment_stands_on_the_code_after_it() {
    let source = ".macro LOOP
    .p2align 4
2:  setzi $m1, 2
.endm
main: bri 1f
    .p2align 4
1:  bri 2f
    LOOP
    exitz $mzero";
    let mut user = User::new(load_text(source));
    assert_eq!(user.place("b 6; b 8; run"), "worker 0:7");
    assert_eq!(user.place("continue"), "worker 0:8");
}

#[test]
fn points_print_once_for_each_pass_and_change_no_cycle() {
    let mut user = User::new(load(&[ROWS]));
    let plain = user.says("run");
    let printed = user.says(r#"dprintf count, "%d ", $id; run"#);
    assert_eq!(printed, format!("0 1 2 3 4 5 {plain}"));
    let script =
        r#"delete; b count; commands; silent; printf "%g,", $quad.f16[0]; c; p 9; end; run"#;
    assert_eq!(user.says(script), format!("4,20,2,40,4,0,{plain}"));
}

#[test]
fn dumps_compare_equal_and_never_replace_an_input() {
    let (folder, mut user) = (TempDir::new().unwrap(), User::new(load(&[ROWS])));
    let path = folder.path().join("a row.npy");
    let file = path.display();
    user.sees(&format!("dump x[1, 1:] {file}; compare x[1, 1:] \"{file}\""), "matches");
    assert_eq!(Vec::from_iter(Array::read(&path).unwrap().values()), [6.0, 7.0, 8.0]);
    user.sees(&format!("run; compare x[1, 1:] {file}"), "3 of 3 f16 elements differ");

    user.says(&format!("start; dump x[:3, 2] {file}"));
    assert_eq!(Vec::from_iter(Array::read(&path).unwrap().values()), [3.0, 7.0, -1.0]);

    let case = folder.path().join("case.toml");
    fs::write(&case, "buffers.x = { file = 'a row.npy' }").unwrap();
    let before = fs::read(&path).unwrap();
    let script = format!("set x = 0\ndump x {file}\n");
    let (status, _, errors) =
        ipusim(&["debug", case.to_str().unwrap(), "tests/debug/rows.S"], script);
    assert!(status == 2 && errors.contains("it is an input"), "{errors}");
    assert_eq!(fs::read(&path).unwrap(), before);
}

#[test]
fn sourced_scripts_go_on_after_an_error_and_cannot_recurse_for_ever() {
    let folder = TempDir::new().unwrap();
    let path = folder.path().join("script");
    let command = format!("source {}\n", path.display());
    fs::write(&path, "b count worker 2\nrun\nprnit\np $id").unwrap();
    let (status, out, errors) = ipusim(&["debug", ROWS], &command);
    assert!(
        status == 2 && out.ends_with("$id = 2\n") && errors.contains("script:3: unknown"),
        "{errors}"
    );
    fs::write(&path, command.repeat(2)).unwrap();
    assert!(ipusim(&["debug", ROWS], &command).2.contains("nested more than 16 deep"));
    assert!(ipusim(&["debug", ROWS], "b count\ncommands\nc").2.contains("has no `end`"));
}

#[test]
fn reloading_keeps_the_points_and_survives_a_broken_source() {
    let folder = TempDir::new().unwrap();
    let path = folder.path().join("k.S");
    fs::write(&path, "main: setzi $m0, 1\ngone: nop\nend: exitz $mzero").unwrap();
    let mut user = User::new(load(&[&path]));
    user.says("b gone; b end if $m0 == 2; run");
    fs::write(&path, "main: oops").unwrap();
    assert!(user.0.execute("reload", &mut || false).unwrap_err().to_string().contains("k.S:1"));
    assert_eq!(user.value("p $m0"), "1");
    fs::write(&path, "main: nop\nnop\nsetzi $m0, 2\nend: exitz $mzero").unwrap();
    user.sees("reload", "point 1 is deleted");
    user.sees("continue", "Breakpoint 2, worker 0 in end at k.S:4");
}

#[test]
fn run_prints_without_a_debugger() {
    let run = |more: &[&str]| ipusim(&[&["run", ROWS], more].concat(), "");
    let (status, out, _) = run(&["--print", "count worker 3: $row, $quad, x[3, 0:2]"]);
    let (line, manual) =
        (out.lines().next().unwrap(), fs::read_to_string("docs/debugger.md").unwrap());
    assert!(
        status == 0 && line.contains("$row = x+24, $quad = {40.0, 80.0, 120.0, 160.0}"),
        "{out}"
    );
    assert!(manual.contains(line), "{line}");

    let (_, out, errors) =
        run(&["--json", "--print", r#"rows.S:38 if $a0:1[0] == 0:"%d!", $total"#]);
    assert!(out.starts_with('{') && errors == "13!", "{errors}");
    assert!(run(&["--print", "count if 0: $m4 $m5"]).2.contains("never reached"));
    let (status, _, errors) = run(&["--print", "count: $totl"]);
    assert!(status == 2 && errors.contains("did you mean `$total`?"), "{errors}");
    assert!(run(&["--trace-from", "rows.S:43"]).1.lines().next().unwrap().contains("rows.S:44"));
}
