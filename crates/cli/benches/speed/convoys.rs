//! How much of a suite runs in convoys, and what it costs when they are of no use.

use std::{env, fs, path::PathBuf};

use ipusim_run::{Driver, Overrides, RunState, open};
use ipusim_testkit::{cases_under, fixtures};
use ipusim_tile::{Engine, Stop};

use crate::{
    bench::{Bench, Target},
    measure::{Job, rates},
};

/// Over the cases under `$IPUSIM_CASES`, or else over the fixtures.
pub fn share(bench: &mut Bench) {
    let ours = ["axpy", "cast", "matmul", "softmax", "stochastic"].map(|it| fixtures().join(it));
    let folders = env::var_os("IPUSIM_CASES").map_or(ours.to_vec(), |it| vec![PathBuf::from(it)]);
    let (mut engine, mut instructions) = (Engine::new(), 0);
    let cases: Vec<_> = folders.iter().flat_map(|folder| cases_under(folder)).collect();
    for case in &cases {
        let template = open(std::slice::from_ref(case), Overrides::default()).unwrap();
        let loaded = template.load().unwrap();
        let mut state = RunState::new(&loaded, 0, false).unwrap();
        let driver = Driver { engine: Some(&mut engine), ..Driver::default() };
        let stop = state.run(&loaded, u32::MAX.into(), driver).unwrap();
        assert_eq!(stop, Stop::Finished, "{}", case.display());
        instructions += state.tile.instructions();
    }
    let share = engine.statistics().convoy_instructions as f64 / instructions as f64;
    let name = format!("instructions of {} cases that convoys run", cases.len());
    bench.ratio(&name, share, Target::AtLeast(0.9));
}

/// Every worker runs `body` many times, with its number in `$m5` and one shared address in `$m4`.
fn loop_around(bench: &mut Bench, body: &str) -> Job {
    let source = bench.new_folder().join("loop.S");
    let text = format!(
        ".supervisor\n.globl main\nmain: setzi $m1, worker\nrunall $m1, $mzero, 0\nsync 2\nbr $lr\n\
         .worker\nworker: setzi $m3, 20000\nsetzi $m4, 0x70000\nget $m5, $WSR\n\
         1: add $m1, $m1, 1\n{body}\nbrnzdec $m3, 1b\nexitz $mzero\n"
    );
    fs::write(&source, text).unwrap();
    Job(source)
}

pub fn setbacks(bench: &mut Bench) {
    let racing = "ld32 $m2, $m4, 0\nadd $m2, $m2, $m5\nst32 $m2, $m4, 0";
    let rarely = format!("and $m2, $m3, 15\nbrnz $m2, 2f\n{racing}\n2:");
    // Where convoys cannot help, the engines run the same code, and only noise parts them.
    for (name, body, target) in [
        ("a loop that reads $COUNT_L", "get $m2, $COUNT_L", 1.0),
        ("a loop that writes a shared register", "put $DBG_DATA, $m1", 0.9),
        ("a loop that races", racing, 0.9),
        ("a loop that races on every 16th pass", &rarely, 0.9),
    ] {
        let job = loop_around(bench, body);
        let [fast, exact] = rates([&|| job.rate(&[]), &|| job.rate(&["--exact"])]);
        bench.ratio(&format!("{name}, against --exact"), fast / exact, Target::AtLeast(target));
    }
}
