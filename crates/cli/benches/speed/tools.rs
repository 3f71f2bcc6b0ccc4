//! What checking, profiling and testing cost.

use std::{env, fs, path::Path};

use ipusim_testkit::{cases_under, float::random_halves, matmul::Inputs, softmax::Softmax};

use crate::{
    bench::{Bench, KEYS, Target, codelet},
    measure::{IPUSIM, Job, command_rate, rate_on_one_core, rates},
    throughput::softmax_with,
};

/// Cases or trials in one command, enough to hide the start of the process.
const BATCH: usize = 1000;

/// Calls the softmax a hundred times, for tools that have no `--repeat`.
const AGAIN: &str = r"
.supervisor
.globl again
again:
    add $sp, $sp, -24
    st32 $lr, $sp, 0
.irp n, 2, 3, 4, 5
    st32 $m\n, $sp, \n
.endr
    setzi $m0, 100
1:  st32 $m0, $sp, 1
.irp n, 2, 3, 4, 5
    ld32 $m\n, $sp, \n
.endr
    call $lr, ATTENTION_SOFTMAX_SYMBOL
    ld32 $m0, $sp, 1
    add $m0, $m0, -1
    brnz $m0, 1b
    ld32 $lr, $sp, 0
    add $sp, $sp, 24
    br $lr
";

fn text(path: &Path) -> &str {
    path.to_str().unwrap()
}

/// Also of the cases under `$IPUSIM_CASES`, if that is set.
pub fn sanitizers(bench: &mut Bench) {
    softmax_with(bench, "--check", 0.25);
    let mut jobs = vec![
        ("cast".to_owned(), bench.cast(random_halves(65_536, 16.0, 1))),
        ("a x + y".to_owned(), bench.axpy()),
        ("f16 matrix product".to_owned(), bench.product(Inputs::F16, [384, 128, 128])),
    ];
    for case in env::var_os("IPUSIM_CASES").iter().flat_map(|it| cases_under(it.as_ref())) {
        jobs.push((case.file_stem().unwrap().display().to_string(), Job(case)));
    }
    for (name, job) in jobs {
        let [checked, plain, exact] =
            rates([&|| job.rate(&["--check"]), &|| job.rate(&[]), &|| job.rate(&["--exact"])]);
        let rate = checked * job.report("instructions", &[]) / 1e6;
        bench.figure(&format!("{name}, --check"), rate, "M instructions/s");
        bench.figure("  time against a plain run", plain / checked, "x");
        bench.ratio("  against --exact", checked / exact, Target::AtLeast(1.0));
        bench.against_earlier(|program| job.rate_of(program, &["--check"]));
    }
}

pub fn profile_and_coverage(bench: &mut Bench) {
    let Job(case) = bench.softmax(96, 1);
    fs::write(case.with_file_name("again.S"), AGAIN).unwrap();
    let once = fs::read_to_string(&case).unwrap();
    let entry = once.lines().find(|line| line.starts_with("entry =")).unwrap();
    let again = once.replace(entry, "entry = 'again'");
    fs::write(&case, again.replace("sources = [", "sources = ['again.S', ")).unwrap();

    let lcov = case.with_file_name("lcov.info");
    let [plain, profile, coverage] = rates([
        &|| command_rate(&["run", text(&case)]),
        &|| command_rate(&["profile", text(&case)]),
        &|| command_rate(&["test", text(&case), "--no-check", "--coverage", text(&lcov)]),
    ]);
    bench.figure("100 softmaxes of 96 rows, whole command", 1e3 / plain, "ms");
    bench.ratio("  cost of profile", plain / profile, Target::AtMost(3.0));
    bench.ratio("  cost of --coverage", plain / coverage, Target::AtMost(3.0));
}

/// A folder of copies of a small case, each with the defines that `defines` gives for its number.
fn small_suite(bench: &mut Bench, source: &Path, defines: fn(usize) -> String) -> String {
    let folder = bench.new_folder();
    for number in 0..BATCH {
        let case = Softmax::random(8, 25, 32, number as u64).case().with_source(source);
        let path = case.write(&folder.join(number.to_string()));
        let more = format!("[defines]\n{}", defines(number));
        fs::write(&path, fs::read_to_string(&path).unwrap().replace("[defines]\n", &more)).unwrap();
    }
    text(&folder).to_owned()
}

/// The yardstick is the time that native C takes for the softmax of 96 rows.
pub fn small_cases(bench: &mut Bench) {
    let native = bench.native("native_softmax.c");
    let source = codelet("attention_softmax.S", "softmax/softmax.S");
    let alike = small_suite(bench, &source, |_| String::new());
    let varied = small_suite(bench, &source, |number| format!("VARIANT = {number}\n"));
    let (case, source, trials) = (format!("{alike}/0/case.toml"), text(&source), BATCH.to_string());
    let commands: [(_, &[&str], _); 3] = [
        ("a softmax of 8 x 25 in test", &["test", &alike], 0.8),
        ("the same with new defines", &["test", &varied], 4.0),
        ("a trial of it in diff", &["diff", &case, source, source, "--random", &trials], 1.3),
    ];
    for (name, arguments, target) in commands {
        let rate = |program: &Path| BATCH as f64 * rate_on_one_core(program, arguments);
        let [ours, native] = rates([&|| rate(IPUSIM.as_ref()), &|| {
            native.rate(&[96, KEYS, 100]) / (96 * KEYS) as f64
        }]);
        bench.figure(name, 1e3 / ours, "ms");
        bench.ratio("  time against native C on 96 rows", native / ours, Target::AtMost(target));
        bench.against_earlier(rate);
    }
}
