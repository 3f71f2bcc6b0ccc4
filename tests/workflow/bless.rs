//! `ipusim test --bless`.

use std::fs;

use ipusim::{Array, DType};

use crate::sandbox::{DOUBLE, DOUBLE_CASE, Sandbox, npy};

const DOUBLED: [f64; 4] = [2.0, 5.0, -6.0, 65504.0];

/// The doubling case, with these lines for its `[expect]` table.
fn expecting(lines: &str) -> String {
    format!("{}{lines}", DOUBLE_CASE.split("[expect]").next().unwrap())
}

impl Sandbox {
    fn values(&self, name: &str) -> Vec<f64> {
        Array::read(self.path(name)).unwrap().values().collect()
    }

    fn with_ones(self, name: &str) -> Self {
        Array::from_values(DType::F16, [1.0; 4]).unwrap().write(self.path(name)).unwrap();
        self
    }

    /// Blesses, and checks that the cases then pass with nothing left to bless.
    fn bless(&self, args: &str) -> String {
        let blessed = self.ipusim(&format!("test --bless {args}")).exits(0).prints("BLESS").stdout;
        let again = self.ipusim(&format!("test --bless {args}")).exits(0).stdout;
        assert!(!again.contains("BLESS") && !again.contains("nothing expected"), "{again}");
        blessed
    }
}

#[test]
fn inline_values_change_in_place_and_all_else_stays() {
    let table = "[expect]  # outputs\n# first\ny   = {dtype='f16', values = [\n  [2, 4],  # a row\n  [-6.00, 1],\n]}\n\
                 [expect.bits]\nbuffer = 'y'\ndtype = 'u16'\nvalues = [0x4000, 0x0]  # raw\n# the end\n";
    let saved = |text: &str| format!("\u{feff}{}", text.replace('\n', "\r\n"));
    let before = saved(&expecting(table));
    let sandbox = Sandbox::new(DOUBLE, &before);
    sandbox.ipusim("test").exits(1);
    assert_eq!(sandbox.read("case.toml"), before);
    assert!(sandbox.bless("").contains("2 of 4 f16 elements differ"));
    let after = before.replace("[2, 4]", "[2, 5.0]").replace(", 1]", ", 65504.0]");
    assert_eq!(sandbox.read("case.toml"), after.replace("0x0]", "0x4500]"));
}

#[test]
fn a_step_is_blessed_with_what_memory_holds_after_it() {
    let steps = "[[steps]]\nentry = 'double'\nexpect.y = { dtype = 'f16', values = [2, 0, -6, 65504] }\n\
                 [[steps]]\nentry = 'double'\nregisters.m0 = '&y'\nexpect.y = {}\n";
    let sandbox = Sandbox::new(DOUBLE, &expecting(steps).replacen("entry = \"double\"", "", 1));
    sandbox.bless("");
    assert!(sandbox.read("case.toml").contains("[2, 5.0, -6, 65504]"));
    assert_eq!(sandbox.values("y.expected.npy"), [4.0, 10.0, -12.0, 65504.0]);
}

#[test]
#[ignore = "needs Python with numpy"]
fn a_reference_is_never_replaced() {
    let case = expecting("[expect]\ny = { reference = 'm.py:f' }\nall = { buffer = 'y' }\n");
    let sandbox = Sandbox::new(DOUBLE, &case).with("m.py", "def f(x): return x");
    sandbox.ipusim("test --bless").exits(1).prints("mismatch in `y`");
    assert_eq!(sandbox.read("case.toml"), case);
    let sandbox = sandbox.with("m.py", "def f(x): return (2 * x.astype('f8')).clip(max=65504)");
    sandbox.bless("");
    assert!(sandbox.read("case.toml").contains("y = { reference = 'm.py:f' }"));
    assert_eq!(sandbox.values("all.expected.npy"), DOUBLED);
}

#[test]
fn a_changed_or_missing_file_is_written_and_the_case_is_untouched() {
    let case =
        expecting("[expect]\ny={file='y.npy'}\nlast={buffer='y',offset=4,file='new/l.npy'}\n");
    let sandbox = Sandbox::new(DOUBLE, &case).with_ones("y.npy");
    sandbox.ipusim("test").exits(2).says("`--bless` records");
    sandbox.bless("");
    assert_eq!(
        (sandbox.values("y.npy"), sandbox.values("new/l.npy")),
        (DOUBLED.into(), DOUBLED[2..].into())
    );
    assert_eq!(sandbox.read("case.toml"), case);
}

#[test]
fn a_case_that_expects_nothing_gets_what_the_codelet_writes() {
    let case = expecting("# no more\n").replace("len = 4", "len = 64");
    let sandbox = Sandbox::new(DOUBLE, &case);
    sandbox.ipusim("test").exits(0).prints("nothing expected");
    sandbox.bless("");
    assert_eq!(sandbox.read("case.toml"), case + "\n[expect]\ny = { file = \"y.expected.npy\" }\n");
    assert_eq!(sandbox.values("y.expected.npy"), DOUBLED);
}

#[test]
fn a_fill_a_nan_and_an_empty_entry_move_to_files() {
    let table = "[expect]\ny = { dtype = 'f16', len = 4, fill = 0 }  # all\n\
                 z = { buffer = 'y', dtype = 'f16', values = [0] }\nx = {}\n";
    let sandbox = Sandbox::new(DOUBLE, &expecting(table).replace("[1, 2.5", "[nan, 2.5"));
    sandbox.bless("");
    let after = sandbox.read("case.toml");
    assert!(after.contains("len = 4, file = \"y.expected.npy\" }  # all\n"), "{after}");
    assert!(sandbox.values("z.expected.npy")[0].is_nan());
    assert_eq!(sandbox.values("x.expected.npy")[1..], [2.5, -3.0, 40000.0]);
}

#[test]
fn each_tile_gets_its_own_row() {
    let case = expecting("")
        .replace("[1, 2.5, -3, 40000]", "[[1, 2, 3, 4], [5, 6, 7, 8]], per_tile = true");
    let sandbox = Sandbox::new(DOUBLE, &case);
    sandbox.bless("");
    assert_eq!(sandbox.values("y.expected.npy"), [2.0, 4.0, 6.0, 8.0, 10.0, 12.0, 14.0, 16.0]);
}

#[test]
fn a_run_that_faults_or_runs_out_of_cycles_is_never_blessed() {
    let case = expecting("[expect]\ny = { file = 'y.npy' }\n");
    for case in [case.replace("&x", "&x+2"), format!("max_cycles = 10\n{case}")] {
        let sandbox = Sandbox::new(DOUBLE, &case);
        sandbox.ipusim("test --bless").exits(1);
        assert!(!sandbox.path("y.npy").exists());
    }
}

#[test]
fn an_input_or_a_file_that_another_case_reads_is_never_overwritten() {
    let in_place = expecting("[expect]\ny = { file = 'x.npy' }\n");
    let in_place =
        in_place.replace("dtype = \"f16\", values = [1, 2.5, -3, 40000]", "file = 'x.npy'");
    let shared = expecting("[expect]\ny = { file = 'both.npy' }\n");
    let sandbox = Sandbox::new(DOUBLE, &in_place).with("a.toml", &shared).with("b.toml", &shared);
    let sandbox = sandbox.with_ones("x.npy").with_ones("both.npy");
    sandbox.bless("case.toml a.toml");
    assert_eq!((sandbox.values("x.npy"), sandbox.values("both.npy")), (vec![1.0; 4], vec![1.0; 4]));
    assert_eq!(sandbox.values("a.y.expected.npy"), DOUBLED);
}

#[cfg(unix)]
#[test]
fn nothing_is_written_outside_the_folder_of_the_case() {
    let case = |entry: &str| expecting(&format!("[expect]\n{entry}\n")).replace("k.S", "../k.S");
    let sandbox = Sandbox::idle("").with_ones("outside/old.npy");
    let absolute = format!("y = {{ file = {:?} }}", sandbox.path("outside/absolute.npy"));
    let sandbox = sandbox
        .with("in/a.toml", case("y = { file = '../outside/new.npy' }"))
        .with("in/b.toml", case(&absolute))
        .with("in/c.toml", case("y = { file = 'linked.npy' }"))
        .with("in/d.toml", case("y = { file = 'door/new2.npy' }"))
        .with("in/e.toml", case("y = { file = 'dangling.npy' }"))
        .with("named/case.toml", case("'../outside/z' = { buffer = 'y' }"))
        .with_link("in/linked.npy", "../outside/old.npy")
        .with_link("in/door", "../outside")
        .with_link("in/dangling.npy", "../outside/new3.npy")
        .with_link("in/a.y.expected.npy", "../outside/new4.npy");
    sandbox.bless("in");
    sandbox.ipusim("test --bless named").exits(2).says("cannot be used as a file name");
    assert_eq!(fs::read_dir(sandbox.path("outside")).unwrap().count(), 1);
    assert_eq!(sandbox.values("outside/old.npy"), [1.0; 4]);
}

#[test]
fn a_run_with_a_finding_is_never_blessed() {
    let stray = DOUBLE.replace("idle:", "st64 $a0:1, $m1, $mzero, 1\nidle:");
    let sandbox = Sandbox::new(&stray, &expecting(""));
    sandbox.ipusim("test --bless").exits(1).prints("store-past-buffer");
    assert_eq!(sandbox.read("case.toml"), expecting(""));
    sandbox.ipusim("test --no-check").exits(0);
}

#[test]
fn an_array_that_a_case_in_another_folder_reads_is_never_overwritten() {
    let case = |file: &str| expecting(&format!("[expect]\ny = {{ file = '{file}' }}\n"));
    for (own, reader, file, in_repository) in [
        ("a", "b", "../a/y.npy", false),
        ("a/x", "b/x", "../../a/x/y.npy", false),
        ("a/x/y/z", "b", "../a/x/y/z/y.npy", true),
    ] {
        let sandbox = Sandbox::idle("")
            .with(&format!("{own}/k.S"), DOUBLE)
            .with(&format!("{own}/case.toml"), case("y.npy"))
            .with_ones(&format!("{own}/y.npy"))
            .with(&format!("{reader}/case.toml"), case(file))
            .with(if in_repository { ".git" } else { ".keep" }, "");
        let ran = sandbox.command("test --bless").current_dir(sandbox.path(own)).output().unwrap();
        assert!(ran.status.success(), "{ran:?}");
        assert_eq!(sandbox.values(&format!("{own}/y.npy")), [1.0; 4], "{own}");
        assert_eq!(sandbox.values(&format!("{own}/y.expected.npy")), DOUBLED);
    }
}

#[test]
fn a_reference_keeps_its_type_and_shape() {
    for (descr, shape, size) in
        [("<f4", "(4,)", 16), ("<f8", "(4,)", 32), ("<V2", "(4,)", 8), ("<f2", "(2, 2)", 8)]
    {
        let reference = npy(1, descr, false, shape, &vec![0; size]);
        let case = expecting("[expect]\ny = { file = 'y.npy', dtype = 'f16', shape = [4] }\n");
        let sandbox = Sandbox::new(DOUBLE, &case).with("y.npy", &reference);
        sandbox.bless("");
        assert_eq!(fs::read(sandbox.path("y.npy")).unwrap(), reference, "{descr}");
        assert_eq!(sandbox.values("y.expected.npy"), DOUBLED);
    }
}

#[test]
fn a_comment_in_latin_1_keeps_its_bytes() {
    let case = [b"# caf\xe9\n", expecting("").as_bytes()].concat();
    let sandbox = Sandbox::new(DOUBLE, "").with("case.toml", &case);
    sandbox.bless("");
    assert!(fs::read(sandbox.path("case.toml")).unwrap().starts_with(&case));
}
