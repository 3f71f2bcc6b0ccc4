//! `ipusim test` over parameters, with coverage and a baseline of cycles.

use serde_json::{Value, json};

use crate::sandbox::Sandbox;

/// Stores `$m1` words at `$m0`, in pairs, so an odd count stores one too many.
const FILL: &str = "\
.macro STORE
    st32step $mzero, $mzero, $m0+=, 1
.endm
main:
    add $m1, $m1, 1
    shr $m1, $m1, 1
    brneg $m1, 3f
    bri 2f
1:  STORE
    STORE
2:  brnzdec $m1, 1b
#if SLOW
    setzi $m1, 5
    .p2align 3
    { rpt $m1, 0 ; fnop }
    { nop ; fnop }
#endif
    exitz $mzero
3:  exitnz $mzero
";

fn fill(params: &str) -> Sandbox {
    let rest = "[buffers]\ny = { dtype = 'u32', len = 'n' }\n[registers]\nm0 = '&y'\nm1 = 'n'\n";
    Sandbox::new(FILL, &format!("sources = ['k.S']\n{params}\n{rest}"))
}

fn list(params: &str) -> Vec<String> {
    let listed = fill(params).ipusim("test --list").exits(0).stdout;
    listed.lines().map(|line| line.replace("case.toml", "")).collect()
}

#[test]
fn a_small_space_is_listed_whole_and_in_order() {
    let params =
        "require = ['d != 0']\n[params]\nd = [2, 0, 1]\nn = { min = 1, max = 'd' }\nq = 'n / d'";
    assert_eq!(list(params), ["[d=2,n=1]", "[d=2,n=2]", "[d=1,n=1]"]);
    assert_eq!(list("require = ['n % 10 == 0']\n[params]\nn = { min = 1, max = 2560 }").len(), 256);
}

#[test]
fn a_large_space_gives_a_fixed_sample_with_the_default_and_the_edges() {
    let params = "[params]\nn = { min = 3, max = 1000000000, default = 59 }\nk = [1, 2, 4]";
    let sample = list(params);
    assert!(sample.len() == 256 && sample == list(params));
    for edge in ["[n=59,k=1]", "[n=3,k=1]", "[n=3,k=4]", "[n=1000000000,k=4]", "[n=59,k=2]"] {
        assert!(sample.iter().any(|it| it == edge), "no {edge} in {sample:?}");
    }
    let range = "{ min = 1, max = 1000000 }";
    let sparse =
        list(&format!("require = ['n == m && n % 64 == 0']\n[params]\nn = {range}\nm = {range}"));
    assert_eq!(sparse.len(), 256);
}

#[test]
fn failures_are_summed_up_with_a_command_that_shows_the_smallest() {
    let sandbox = fill("[params]\nn = { min = 2, max = 40 }");
    let ran = sandbox.ipusim("test -D SLOW=0").exits(1).prints("39 cases: 20 passed, 19 failed");
    let ran = ran.prints("--- case.toml[n=3]\nfails for n % 2 == 1; smallest n = 3\n");
    assert_eq!(ran.stdout.matches("error[").count(), 1);
    let command = ran.stdout.split("with: ipusim debug ").nth(1).unwrap().lines().next().unwrap();
    assert_eq!(command, "case.toml -p n=3 -D SLOW=0 --check");
    sandbox.ipusim(&format!("run {command}")).exits(1);
}

#[test]
fn names_serve_filters_shards_json_and_junit() {
    let sandbox =
        fill("[params]\nn = [2, 3, 4]").with("plain.toml", "sources = ['k.S']\nregisters.m1 = 0");
    let runs = sandbox.ipusim("test --json --skip n=3 --junit x.xml").exits(0).json();
    assert_eq!(
        (&runs[1]["case"], &runs[1]["params"]),
        (&json!("case.toml[n=4]"), &json!({ "n": 4 }))
    );
    assert!(sandbox.read("x.xml").contains(r#"name="case.toml[n=4]""#));
    let list = |args: &str| sandbox.ipusim(&format!("test --list {args}")).exits(0).stdout;
    assert_eq!(list("--shard 1/2"), "case.toml[n=2]\ncase.toml[n=4]\n");
    assert_eq!(list("-p n=8"), "case.toml[n=8]\nplain.toml\n");
    sandbox.ipusim("test -p m=8").refuses("parameter `m`");
}

#[test]
fn what_does_not_fit_is_passed_over_unless_nothing_runs() {
    let sandbox = fill("[params]\nn = [2, 159000, 1000000]");
    sandbox.ipusim("test").exits(0).prints("1 passed, 2 skipped").says("do not fit a tile");
    sandbox.ipusim("test -k n=1").exits(2).says("nothing was run");
    for params in ["[params]\nn = [159000, 1000000]", "require = ['n > 9']\n[params]\nn = [2, 4]"] {
        let sandbox = fill(params).with("plain.toml", "sources = ['k.S']\nregisters.m1 = 0");
        sandbox.ipusim("test").exits(2).says("could not be run");
    }
    fill("[params]\nn = [2, 0]\nq = '8 / n'").ipusim("test").exits(2).says("with n=0");
}

#[test]
fn coverage_adds_up_over_builds_and_counts_macro_lines_and_directions() {
    let sandbox = fill("defines.SLOW = { expr = 'n == 4' }\n[params]\nn = [2, 4]");
    let ran = sandbox.ipusim("test --coverage c.info").exits(0).prints("k.S:19: never ran");
    ran.prints("k.S:7: never taken").prints("k.S:15: never skipped");
    let lcov = sandbox.read("c.info");
    // Three passes of the loop in all, with two uses of the macro in each.
    for row in
        ["DA:2,6", "DA:9,3", "DA:19,0", "DA:16,5", "BRDA:11,0,0,2", "BRDA:11,0,1,3", "BRDA:7,0,1,0"]
    {
        assert!(lcov.lines().any(|line| line == row), "no {row} in\n{lcov}");
    }
    assert!(!lcov.contains("DA:14,"), "padding is no code");
    sandbox.ipusim("test --coverage k.S").refuses("it is an input");
}

#[test]
fn a_baseline_fails_what_got_slower() {
    let sandbox =
        fill("[params]\nn = [10, 2]").with("slower.S", FILL.replace("main:", "main: nop"));
    sandbox.ipusim("test --baseline ci/cycles.toml").refuses("`--bless`");
    let runs = sandbox.ipusim("test --baseline ci/cycles.toml --bless --json").exits(0).json();
    let line =
        |run: &Value| format!("\"../{}\" = {}\n", run["case"].as_str().unwrap(), run["cycles"]);
    assert!(sandbox.read("ci/cycles.toml").ends_with(&(line(&runs[1]) + &line(&runs[0]))));
    let check = |args: &str| sandbox.ipusim(&format!("test --baseline ci/cycles.toml {args}"));
    check("").exits(0).prints("2 the same");
    check("-s slower.S").exits(1).prints("on the baseline's").prints("2 slower");
    check("-s slower.S --tolerance 8").exits(1).prints("1 passed, 1 failed");
    check("-s slower.S --tolerance 20%").exits(0);
    check("-p n=4").exits(0).prints("1 not in it");
}

#[test]
fn recording_cycles_keeps_other_entries_and_comments_and_accepts_no_wrong_result() {
    let old = "# why\n\"case.toml[n=2]\" = 1 # tight\n\"case.toml[n=6]\" = 7\ngone = 5\n";
    let sandbox = fill("[params]\nn = [2, 4]").with("b.txt", old).with("notes.toml", "title = 'x'");
    sandbox.ipusim("test -k n=2 --baseline b.txt --bless").exits(0);
    let new = sandbox.read("b.txt");
    assert!(new.contains("# why\n") && new.contains("# tight\n") && !new.contains("= 1 "), "{new}");
    assert!(new.contains("n=6") && !new.contains("gone"), "{new}");
    sandbox.ipusim("test --baseline b.txt --bless").exits(0);
    assert!(!sandbox.read("b.txt").contains("n=6"));
    sandbox.ipusim("test --baseline notes.toml --bless").refuses("notes.toml:1");
    sandbox.ipusim("test --baseline case.toml --bless").refuses("it is an input");
    let wrong = fill("expect.y = { dtype = 'u32', values = [1, 1] }\n[params]\nn = 2");
    wrong.ipusim("test --baseline b.txt --bless").exits(1);
    assert!(wrong.read("case.toml").contains("[1, 1]") && !wrong.path("b.txt").exists());
}

#[test]
fn a_case_of_many_shapes_is_not_blessed() {
    let sandbox = fill("[params]\nn = [2, 4]");
    let before = sandbox.read("case.toml");
    sandbox.ipusim("test --bless").exits(0).says("records nothing");
    sandbox.ipusim("test --bless -p n=2").exits(0).says("records nothing");
    assert_eq!(sandbox.read("case.toml"), before);
    fill("expect.y = {}\n[params]\nn = [2, 4]").ipusim("test --bless").exits(2).says("`reference`");
    fill("[params]\nn = 2").ipusim("test --bless").exits(0).prints("BLESS");
}

#[test]
fn the_kernel_with_a_bug_passes_its_case_and_fails_other_lengths() {
    let sandbox = Sandbox::idle("");
    sandbox.ipusim("example relu").exits(0);
    sandbox.ipusim("test relu/case.toml --strict").exits(0);
    sandbox.ipusim("test relu/shapes.toml").exits(1).prints("fails for n % 4 == 2; smallest n = 2");
    let exit = "    and $scratch, $n, 1\n    brz $scratch, .Lexit\n.Llast:";
    let fixed = sandbox.read("relu/relu.S").replace(".Llast:", exit);
    sandbox.with("relu/relu.S", fixed).ipusim("test relu --strict").exits(0);
}

#[test]
#[ignore = "needs Python with numpy"]
fn the_fixtures_match_their_numpy_models_at_many_shapes() {
    let sandbox = Sandbox::idle("");
    sandbox.ipusim("example shapes").exits(0);
    // A share of them, because this build is not optimised.
    sandbox.ipusim("test shapes --strict --shard 1/61").exits(0).prints("26 passed");
}
