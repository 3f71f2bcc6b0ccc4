//! Several calls on the same memory.

use ipusim::{Case, Options};

use crate::sandbox::Sandbox;

/// `add` adds `AMOUNT` to the word at `$m0`, on a worker. `twice` doubles `sum`, on the supervisor.
const SOURCE: &str = "\
.globl add, twice
add:   ld32  $m2, $m0, $mzero, 0
       add   $m2, $m2, AMOUNT
       st32  $m2, $m0, $mzero, 0
       exitz $mzero
.supervisor
twice: setzi $m1, sum
       ld32  $m2, $m1, $mzero, 0
       add   $m2, $m2, $m2
       st32  $m2, $m1, $mzero, 0
       br    $lr
";

const HEAD: &str = "sources = ['k.S']
defines.AMOUNT = 1
registers.m0 = '&sum'
buffers.sum = { dtype = 'u32', values = [10] }
";

const STEPS: &str = "expect.sum = { dtype = 'u32', values = [122] }
[[steps]]
entry = 'add'
expect.sum = { dtype = 'u32', values = [11] }
[[steps]]
entry = 'twice'
[[steps]]
entry = 'add'
defines.AMOUNT = 100
";

fn sandbox(steps: &str) -> Sandbox {
    Sandbox::new(SOURCE, &format!("{HEAD}{steps}"))
}

#[test]
fn steps_share_memory_and_take_as_long_as_alone() {
    let alone = |entry| sandbox("").run(&format!("--entry {entry} --json")).exits(0).json();
    for engine in ["", "--exact", "--check", "--tiles 2"] {
        let report = sandbox(STEPS).run(&format!("{engine} --json")).exits(0).json();
        let mut total = 0;
        for (index, entry) in ["add", "twice", "add"].into_iter().enumerate() {
            let (step, alone) = (&report["steps"][index], alone(entry));
            assert_eq!(step["entry"], entry);
            assert_eq!(
                (&step["cycles"], &step["issue_groups"]),
                (&alone["cycles"], &alone["issue_groups"])
            );
            total += step["cycles"].as_u64().unwrap();
        }
        assert_eq!(report["cycles"], total);
    }
}

#[test]
fn a_step_is_held_to_its_own_expectation_and_budget() {
    sandbox(&STEPS.replace("[11]", "[122]")).run("").exits(1).prints("1 of 2 expectations not met");
    let slow = sandbox(&format!("{STEPS}max_cycles = 20\n"));
    slow.run("").exits(1).says("`add` took 24 cycles, the budget is 20");
    sandbox(&STEPS.replace("'twice'", "'twice'\nregisters.a0 = 1")).run("").refuses("case.toml:11");
    sandbox("[[steps]]\nmax_cycles = 1").run("").refuses("no `entry`");
}

#[test]
fn the_command_line_wins_over_a_step() {
    sandbox(STEPS).run("-D AMOUNT=2").exits(1).prints("u32[1] 26");
}

#[test]
fn registers_do_not_carry_over() {
    let source = "set: setzi $m3, 1\nexitz $mzero\nuse: exitz $m3\n";
    let case = "sources = ['k.S']\nsteps = [{ entry = 'set' }, { entry = 'use' }]";
    Sandbox::new(source, case).run("--check").exits(1).says("uninit-register");
}

#[test]
fn the_debugger_and_the_profiler_follow_steps() {
    let script =
        "break twice\nrun\nprint sum[0]\ncontinue\nprint sum[0]\nreverse-continue\nprint sum[0]\n";
    let sandbox = sandbox(STEPS).with("script", script);
    let out = sandbox.ipusim("debug case.toml --check -x script").exits(0).stdout;
    let printed = Vec::from_iter(
        out.lines().filter(|it| it.contains("sum[0] =")).filter_map(|it| it.rsplit(' ').next()),
    );
    assert_eq!(printed, ["11", "122", "11"], "{out}");
    sandbox.ipusim("profile case.toml").exits(0).prints("twice");
}

#[test]
fn a_case_with_every_kind_of_key_is_written_whole() {
    let more =
        "apart = [['sum', 'x']]\noverread = 8\nprng_seed = '0xffffffffffffffff'\nstack.scratch = 48
buffers.x = { dtype = 'f16', len = 9, random = 'normal', readonly = true }\n";
    let sandbox = sandbox(&format!("{more}{STEPS}"));
    let case = Case::read(sandbox.path("case.toml")).unwrap();
    case.write(sandbox.path("copy/case.toml")).unwrap();
    let copy = Case::read(sandbox.path("copy/case.toml")).unwrap();
    assert_eq!(
        (&copy.apart, copy.overread, copy.prng_seed, copy.stack),
        (&case.apart, Some(8), Some(u64::MAX), case.stack)
    );
    assert!(copy.buffers[1].readonly && copy.buffers[1].data == case.buffers[1].data);
    assert!(copy.steps.len() == 3 && copy.run(&Options::default()).unwrap().passed());
}

#[test]
fn each_worker_is_seeded_differently() {
    let source = "draw: get $m1, $WSR\nand $m1, $m1, 7\nurand32 $a0\nst32 $a0, $m0, $mzero, $m1\nexitz $mzero";
    let draws = |seed| {
        let case = format!(
            "entry = 'draw'\nsources = ['k.S']\ncontext = 'all-workers'\nprng_seed = {seed}\nregisters.m0 = '&x'\nbuffers.x = {{ dtype = 'u32', len = 6 }}"
        );
        let case_file = Sandbox::new(source, &case);
        let report =
            Case::read(case_file.path("case.toml")).unwrap().run(&Options::default()).unwrap();
        Vec::from_iter(report.buffer("x").unwrap().bits())
    };
    assert_eq!(draws(1), draws(1));
    assert_eq!(std::collections::BTreeSet::from_iter([draws(1), draws(2)].concat()).len(), 12);
}
