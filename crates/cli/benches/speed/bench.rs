//! Prepares the contenders of a benchmark, and prints its results.

use std::{
    env,
    path::{Path, PathBuf},
    process::{Command, ExitCode},
};

use ipusim_testkit::{
    Case,
    axpy::Axpy,
    cast::{Cast, Format},
    f16, fixtures,
    matmul::{Inputs, Matmul},
    softmax::Softmax,
};
use tempfile::TempDir;

use crate::measure::{IPUSIM, Job, Native, rates};

/// The shape of one attention layer in a real vision model.
pub const KEYS: usize = 729;
const COLUMNS: usize = 768;

pub enum Target {
    AtLeast(f64),
    AtMost(f64),
}

pub struct Bench {
    folder: TempDir,
    folders: usize,
    missed: bool,
}

type Benchmark = (&'static str, fn(&mut Bench));

impl Bench {
    pub fn run(benchmarks: &[Benchmark]) -> ExitCode {
        let names: Vec<_> = env::args().skip(1).filter(|it| !it.starts_with('-')).collect();
        let mut bench = Self { folder: TempDir::new().unwrap(), folders: 0, missed: false };
        for (name, benchmark) in benchmarks {
            if names.is_empty() || names.iter().any(|wanted| name.contains(wanted)) {
                println!("{name}");
                benchmark(&mut bench);
            }
        }
        ExitCode::from(u8::from(bench.missed))
    }

    pub fn new_folder(&mut self) -> PathBuf {
        self.folders += 1;
        let folder = self.folder.path().join(self.folders.to_string());
        std::fs::create_dir(&folder).unwrap();
        folder
    }

    pub fn job(&mut self, case: Case, source: &Path) -> Job {
        let path = case.with_source(source).write(&self.new_folder());
        // Earlier builds lack this key, and buffers are placed apart without it.
        let text = std::fs::read_to_string(&path).unwrap();
        std::fs::write(&path, text.replace("\napart =", "\n# apart =")).unwrap();
        Job(path)
    }

    pub fn softmax(&mut self, rows: usize, seed: u64) -> Job {
        let source = codelet("attention_softmax.S", "softmax/softmax.S");
        self.job(Softmax::random(rows, KEYS, COLUMNS, seed).case(), &source)
    }

    pub fn cast(&mut self, values: Vec<f16>) -> Job {
        let source = codelet("CastHalfToGF8.S", "cast/half_to_gf8.S");
        self.job(Cast { format: Format::MaxNorm, values, scale: f16::ONE }.case(), &source)
    }

    pub fn axpy(&mut self) -> Job {
        self.job(Axpy { len: 65_536, seed: 1 }.case(), &fixtures().join("axpy/axpy.S"))
    }

    pub fn product(&mut self, inputs: Inputs, [rows, depth, columns]: [usize; 3]) -> Job {
        let case = Matmul { inputs, rows, depth, columns, seed: 1 }.case();
        self.job(case, &fixtures().join("matmul/matmul.S"))
    }

    /// Builds a baseline with the flags that the targets were set against.
    pub fn native(&mut self, file: &str) -> Native {
        let machine =
            if cfg!(target_arch = "x86_64") { "-march=x86-64-v3" } else { "-mcpu=native" };
        Native(vec![self.compile("gcc", machine, file).expect("the baselines need gcc")])
    }

    /// The same baseline for aarch64 under QEMU, if the tools are there.
    pub fn emulated(&mut self, file: &str) -> Option<Native> {
        let program = self.compile("aarch64-linux-gnu-gcc", "-static", file)?;
        let installed = env::home_dir()?.join(".cache/ipusim/tools/qemu/bin/qemu-execve-aarch64");
        let works = |qemu: &PathBuf| Command::new(qemu).arg("--version").output().is_ok();
        Some(Native(vec![[installed, "qemu-aarch64".into()].into_iter().find(works)?, program]))
    }

    fn compile(&mut self, compiler: &str, flag: &str, file: &str) -> Option<PathBuf> {
        let source = Path::new(env!("CARGO_MANIFEST_DIR")).join(file!()).with_file_name(file);
        let program = self.new_folder().join("baseline");
        let mut command = Command::new(compiler);
        command.args(["-O2", flag]).arg(source).args(["-lm", "-o"]).arg(&program);
        command.status().ok()?.success().then_some(program)
    }

    pub fn figure(&self, name: &str, value: f64, unit: &str) {
        println!("  {name:<50}{value:>9.3} {unit}");
    }

    pub fn ratio(&mut self, name: &str, value: f64, target: Target) {
        let (met, wanted) = match target {
            Target::AtLeast(least) => (value >= least, format!("at least {least}")),
            Target::AtMost(most) => (value <= most, format!("at most {most}")),
        };
        self.missed |= !met;
        self.figure(name, value, &format!("x, {wanted}{}", if met { "" } else { ": MISSED" }));
    }

    /// Shows how much faster this build is than the one that `$IPUSIM_EARLIER` names, if any.
    pub fn against_earlier(&self, rate: impl Fn(&Path) -> f64) {
        if let Some(earlier) = env::var_os("IPUSIM_EARLIER") {
            let [now, then] = rates([&|| rate(IPUSIM.as_ref()), &|| rate(earlier.as_ref())]);
            self.figure("  against the earlier build", now / then, "x");
        }
    }

    pub fn unavailable(&mut self, name: &str, needs: &str) {
        self.missed = true;
        println!("  {name:<50}not measured: needs {needs}");
    }
}

/// A third party's codelet if the reference material is at hand, and otherwise ours.
pub fn codelet(real: &str, ours: &str) -> PathBuf {
    let shared = env::var_os("IPUSIM_SHARED");
    let shared = shared.map_or_else(|| fixtures().join("../../shared"), PathBuf::from);
    shared.join("seeds").join(real).canonicalize().unwrap_or_else(|_| {
        println!("  {real} is not in ../shared/seeds, so this measures asm-fixtures/{ours}");
        fixtures().join(ours)
    })
}
