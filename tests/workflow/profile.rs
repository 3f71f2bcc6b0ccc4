//! `ipusim profile`. The expected counts are worked out by hand from the source.

use serde_json::{Value, json};

use crate::sandbox::Sandbox;

/// Two launches: all six workers at `wide`, and then one at `narrow`.
const SOURCE: &str = "\
.macro ROOT
    f32sqrt $a0, $azero
.endm
.supervisor
main:
    setzi $m0, wide
    runall $m0, $mzero, 0
    sync 2
    setzi $m0, narrow
    run $m0, $mzero, 0
    sync 2
    br $lr
.worker
.p2align 3
wide:
    { rpt 10, 0 ; fnop }
    { nop ; fnop }
    exitz $mzero
narrow:
    setzi $m0, 2
again:
    ROOT
    brnzdec $m0, again
    bri aside
back:
    exitz $mzero
aside:
    bri back
";

fn profile() -> Value {
    Sandbox::new(SOURCE, "").ipusim("profile k.S --json").exits(0).json()
}

fn columns(list: &Value, keys: &[&str]) -> Value {
    let row = |it: &Value| keys.iter().map(|key| it[key].clone()).collect::<Value>();
    list.as_array().unwrap().iter().map(row).collect()
}

#[test]
fn lines_count_their_own_cycles_and_calls_their_macros() {
    let lines = columns(
        &profile()["profile"]["lines"],
        &["line", "cycles", "issue_groups", "macro_cycles"],
    );
    for line in [json!([2, 90, 3, 0]), json!([17, 360, 60, 0]), json!([22, 0, 0, 90])] {
        assert!(lines.as_array().unwrap().contains(&line), "no {line} in {lines}");
    }
}

#[test]
fn loops_are_found_and_a_jump_back_from_aside_is_not_one() {
    let loops = columns(&profile()["profile"]["loops"], &["line", "is_rpt", "passes", "cycles"]);
    assert_eq!(loops, json!([[17, true, 60, 360], [22, false, 3, 108]]));
}

#[test]
fn launches_and_certainty_account_for_the_run() {
    let report = profile();
    let Value::Object(profile) = &report["profile"] else { panic!("{report}") };
    assert_eq!(columns(&profile["launches"], &["entries"]), json!([[["wide"]], [["narrow"]]]));
    let narrow = columns(&profile["launches"][1]["workers"], &["cycles"]);
    assert_eq!(narrow, json!([[132], [0], [0], [0], [0], [0]]));
    let cycles =
        Sandbox::new(SOURCE, "").ipusim("run k.S --json").json()["cycles"].as_u64().unwrap();
    assert_eq!(report["cycles"], cycles);
    let (exact, bound) = (6 * (12 + 10), 6 * 3 * 4);
    assert_eq!(
        profile["certainty"],
        json!({ "exact": exact, "bound": bound, "modelled": cycles - exact - bound })
    );
}

#[test]
fn the_text_has_the_source_the_bars_and_the_share_of_bundles() {
    let ran = Sandbox::new(SOURCE, "").ipusim("profile k.S").exits(0);
    ran.prints("360       60     17      { nop ; fnop }")
        .prints("launch 2 of 2: narrow")
        .prints(&format!("worker 0      {}  132 busy    0 idle", "█".repeat(40)))
        .prints(&format!("worker 1      {}    0 busy  132 idle", "·".repeat(40)))
        .prints("0.0% of their 82 issue groups");
}

#[test]
fn the_timeline_has_a_slice_for_each_run_of_a_worker() {
    let sandbox = Sandbox::new(SOURCE, "");
    sandbox.ipusim("profile k.S --timeline t.json").exits(0);
    let timeline: Value = serde_json::from_str(&sandbox.read("t.json")).unwrap();
    let slices = columns(&timeline["traceEvents"], &["cat", "name", "dur"]);
    let count = |slice: Value| slices.as_array().unwrap().iter().filter(|it| **it == slice).count();
    assert_eq!(count(json!(["run", "wide", 72])), 6);
    assert_eq!(count(json!(["label", "again", 114])), 1);
}

#[test]
fn a_runaway_and_an_object_have_profiles_too() {
    let sandbox = Sandbox::new("main: bri main\n", "");
    sandbox.ipusim("profile k.S --max-cycles 600").exits(1).prints("100.0%        600      100");
    sandbox.ipusim("profile k.S --max-cycles 1").exits(1);
    sandbox.ipusim("asm k.S -o k.o").exits(0);
    sandbox.ipusim("profile k.o --max-cycles 600").exits(1).prints("main: bri");
}

/// Six workers each make 10 passes of one bundle, and then a chain of three instructions.
const PRODUCT: &str = "\
main:
    .p2align 3
    { rpt 10, 0 ; fnop }
    { ld64 $a0:1, $m0, 0 ; f16v4sisoamp $a2:3, $azeros, $azeros, TAMP_F16V4_E4_P0 }
    setzi $m1, 19
chain:
    ld32 $a0, $m0, 0
    f32add $a0, $a0, $a0
    st32 $a0, $mworker_base, 0
    brnzdec $m1, chain
    exitz $mzero
idle: // <script>alert(1)</script> & more
    exitz $mzero
";
const PRODUCT_CASE: &str = "\
sources = ['k.S']
registers = { m0 = '&x' }
buffers.x = { dtype = 'f32', values = [1, 2] }
steps = [{ entry = 'main', context = 'all-workers' }, { entry = 'idle' }]
";

#[test]
fn loops_and_steps_have_their_distance_from_peak() {
    let report = Sandbox::new(PRODUCT, PRODUCT_CASE).ipusim("profile case.toml --json").json();
    let Value::Array(loops) = &report["profile"]["loops"] else { panic!("{report}") };
    assert_eq!(loops[0]["bound"], json!({ "cycles": 18.0, "by": "main" }));
    let keys = [
        "main_slots",
        "aux_slots",
        "bytes_per_cycle",
        "macs_per_cycle",
        "peak_macs_per_cycle",
        "unit",
    ];
    assert_eq!(
        columns(&json!([loops[0]["usage"], loops[1]["usage"]]), &keys),
        json!([
            [75.0, 25.0, 2.0, 0.0, 4, "vector f32"],
            [100.0, 100.0, 8.0, 32.0, 64, "matrix f16"]
        ])
    );
    let steps = &report["profile"]["steps"];
    assert_eq!(
        columns(steps, &["name", "limit"]),
        json!([["main", "loop"], ["idle", "imbalance"]])
    );
    assert_eq!(
        (&steps[0]["usage"]["macs"], &steps[1]["usage"]["macs"]),
        (&json!(6 * 10 * 32), &json!(0))
    );
}

#[test]
fn a_chain_bounds_a_loop_that_both_pipelines_could_run_faster() {
    let source = "main: setzi $m1, 9\n1: ld32 $a0, $mworker_base, 0\n f32sqrt $a0, $a0\n st32 $a0, $mworker_base, 0\n brnzdec $m1, 1b\n exitz $mzero\n";
    let report = Sandbox::new(source, "").ipusim("profile k.S --json").json();
    assert_eq!(
        report["profile"]["loops"][0]["bound"],
        json!({ "cycles": 6.0 * 7.0, "by": "dependency" })
    );
}

#[test]
fn the_advice_names_wider_instructions_idle_workers_and_what_tune_can_do() {
    let ran = Sandbox::new(PRODUCT, PRODUCT_CASE).ipusim("profile case.toml --top 9").exits(0);
    ran.prints("k.S:7: `ipusim tune` can save about").prints("`f32v2add` does twice as much");
    Sandbox::new(SOURCE, "")
        .ipusim("profile k.S")
        .prints("k.S:20: only 1 of the 6 workers had work");
}

#[test]
fn the_page_keeps_the_users_text_as_text() {
    let sandbox = Sandbox::new(PRODUCT, PRODUCT_CASE);
    sandbox.ipusim("profile case.toml --html p.html").exits(0);
    let page = sandbox.read("p.html");
    assert!(
        page.contains("&lt;script&gt;alert(1)&lt;/script&gt; &amp; more")
            && !page.contains("<script")
    );
    assert!(page.contains("<code>f32v2add</code>") && page.contains("matrix f16"));
    sandbox.ipusim("profile case.toml --html k.S").exits(2);
}
