//! One program on many tiles.

use ipusim::Array;
use serde_json::json;

use crate::sandbox::Sandbox;

/// y = x + tile id, after a loop of x passes.
const SOURCE: &str = "\
.supervisor
main: get $m2, $TILE_ID
    ld32 $m3, $m0, $mzero, 0
    add $m2, $m2, $m3
1:  brnzdec $m3, 1b
    st32 $m2, $m1, $mzero, 0
    br $lr
";

fn four_tiles(expected: &str) -> Sandbox {
    let case = format!(
        "sources = ['k.S']\nregisters = {{ m0 = '&x', m1 = '&y' }}
        buffers.x = {{ dtype = 'u32', values = [[10], [20], [90], [40]], per_tile = true }}
        buffers.y = {{ dtype = 'u32', len = 1 }}
        expect.y = {{ dtype = 'u32', values = {expected}, per_tile = true }}"
    );
    Sandbox::new(SOURCE, &case)
}

#[test]
fn each_tile_has_its_own_data_and_id_whatever_the_threads() {
    let sandbox = four_tiles("[10, 21, 92, 43]");
    let reports = [1, 3].map(|jobs| {
        let mut report =
            sandbox.run(&format!("--tiles 4 --jobs {jobs} --json --out out")).exits(0).json();
        report["seconds"] = json!(0);
        report
    });
    assert_eq!(reports[0], reports[1]);
    assert_eq!(reports[0]["cycles"], reports[0]["tiles"][2]["cycles"]);
    assert_eq!(reports[0]["instructions"], 160 + 4 * 6);
    let y = Array::read(sandbox.path("out/y.npy")).unwrap();
    assert_eq!((y.shape(), y.bits().collect()), (&[4, 1][..], vec![10, 21, 92, 43]));
    sandbox.run("--tiles 1 --out out").exits(0);
    assert_eq!(Array::read(sandbox.path("out/y.npy")).unwrap().shape(), [1, 1]);
}

#[test]
fn the_summary_names_the_slowest_and_the_failed_tiles() {
    let ran = four_tiles("[0, 21, 0, 0]").run("").exits(1).prints("mismatch: 3 of 4 tiles failed");
    ran.prints("the slowest is tile 2").prints("failed tiles  0, 2-3").prints("tile 3: `y`");
    let report = four_tiles("[0, 21, 92, 43]").run("--max-cycles 400 --json").exits(1).json();
    assert_eq!(
        (&report["status"], &report["findings"][0]["tile"]),
        (&json!("cycle-limit"), &json!(2))
    );
    assert_eq!(report["mismatches"][0]["tile"], 0);
}

#[test]
fn every_tile_needs_data() {
    four_tiles("[10, 21]").run("--tiles 2").exits(0);
    four_tiles("[10, 21]").run("").refuses("expectation `y`: its shape [2] has no data for tile 3");
    four_tiles("[10, 21]").run("--tiles 5").refuses("buffer `x`");
    four_tiles("[10, 21]").run("--tiles 1473").refuses("1..=1472");
}
