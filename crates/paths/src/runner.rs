//! One path, from loading its kernels to the rows that they earn.

use std::{fs, path::Path};

use ipusim_program::Diagnostic;
use ipusim_run::Error;

use crate::{
    Kernel, Measure, Problem, Row, Target,
    call::{Call, Fault, Loaded, POISON, SLACK, Unusable},
    cuda, exact,
    native::Native,
    problem::Task,
    sme2, wasm,
};

/// Whether CUDA kernels run on a GPU.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Gpu {
    IfPresent,
    Never,
}

/// A target's kernels and what executes them.
pub struct Runner {
    pub target: Target,
    loaded: Result<Loaded, Missing>,
}

struct Missing {
    reason: String,
    fix: String,
}

impl Runner {
    /// This project's own kernels.
    pub fn built_in(target: Target, gpu: Gpu) -> Result<Self, Error> {
        let _span = tracing::debug_span!("load", path = target.name()).entered();
        let loaded = match target {
            Target::Sme2 => sme2::built_in(),
            Target::Wasm => wasm::built_in(),
            Target::Cuda => cuda::built_in(gpu),
        };
        Self::new(target, loaded)
    }

    /// A user's kernels. The kind of file decides the target.
    pub fn from_file(path: &Path, gpu: Gpu) -> Result<Self, Error> {
        let name = path.display().to_string();
        let bytes = fs::read(path).map_err(|e| Error::new(format!("cannot read {name}: {e}")))?;
        let text = || String::from_utf8_lossy(&bytes);
        let (target, loaded) = match path.extension().and_then(|it| it.to_str()) {
            _ if bytes.starts_with(b"\x7fELF") => (Target::Sme2, sme2::program(&name, &bytes)),
            _ if bytes.starts_with(b"\0asm") => (Target::Wasm, wasm::module(path, &bytes)),
            Some("wat" | "wasm") => (Target::Wasm, wasm::module(path, &bytes)),
            Some("ptx") => (Target::Cuda, cuda::from_ptx(&name, &text(), gpu)),
            Some("cu") => (Target::Cuda, cuda::from_source(path, &text(), gpu)),
            _ => {
                let unknown =
                    Diagnostic::error(format!("{name} is not a kind of kernel that runs"))
                        .help("give a .wasm, .wat, .ptx or .cu file, or an aarch64 Linux program");
                return Err(Error::from(unknown));
            }
        };
        Self::new(target, loaded)
    }

    fn new(target: Target, loaded: Result<Loaded, Unusable>) -> Result<Self, Error> {
        let loaded = match loaded {
            Ok(loaded) => Ok(loaded),
            Err(Unusable::Unavailable { reason, fix }) => Err(Missing { reason, fix }),
            Err(Unusable::Refused(error)) => return Err(error),
        };
        Ok(Self { target, loaded })
    }

    /// A row for each kernel that applies to the problem and that this runner has.
    pub fn check(&self, problem: &Problem) -> Vec<Row> {
        let _span =
            tracing::debug_span!("check", path = self.target.name(), problem.name).entered();
        let judge = |output: &[u8]| exact::judge(problem, output);
        let mut rows =
            Vec::from_iter(self.row(problem, Kernel::Exact, &exact::call(problem), &judge));
        if let Task::Softmax(softmax) = &problem.task {
            let native = Native::new(softmax, self.target);
            rows.extend(self.row(problem, Kernel::Native, &native.call(), &|it| native.judge(it)));
        }
        rows
    }

    fn row(&self, problem: &Problem, kernel: Kernel, call: &Call, judge: Judge) -> Option<Row> {
        let (executor, measure, fix) = match &self.loaded {
            Ok(loaded) => {
                let (executor, measure) = worst_variant(loaded, call, judge)?;
                (executor, measure, None)
            }
            Err(Missing { reason, fix }) => {
                let measure = Measure { detail: Some(reason.clone()), ..Measure::default() };
                ("none".into(), measure, Some(fix.clone()))
            }
        };
        Some(Row { case: problem.name.clone(), path: self.target, kernel, executor, measure, fix })
    }
}

type Judge<'a> = &'a dyn Fn(&[u8]) -> Measure;

/// Runs every variant that has the kernel. Returns what ran, and the worst result.
fn worst_variant(loaded: &Loaded, call: &Call, judge: Judge) -> Option<(String, Measure)> {
    let ran: Vec<(&str, Measure)> = (loaded.variants.iter())
        .filter_map(|(label, executor)| Some((&**label, assess(executor.call(call), judge)?)))
        .collect();
    let labels = ran.iter().map(|(label, _)| *label).collect::<Vec<_>>().join(", ");
    let several = ran.len() > 1;
    let (label, mut measure) = ran.into_iter().rev().max_by_key(|(_, it)| it.badness())?;
    if several {
        measure.at = measure.at.map(|at| format!("{at} ({label})"));
        measure.detail = measure.detail.map(|detail| format!("{label}: {detail}"));
    }
    let name = &loaded.executor;
    Some((if labels.is_empty() { name.clone() } else { format!("{name} ({labels})") }, measure))
}

fn assess(result: Result<Vec<u8>, Fault>, judge: Judge) -> Option<Measure> {
    Some(match result {
        Ok(bytes) => match bytes.strip_suffix(&[POISON; SLACK]) {
            Some(output) => judge(output),
            None => Measure::broken("the kernel wrote past the end of its output".into()),
        },
        Err(Fault::Failed(reason)) => Measure::broken(reason),
        Err(Fault::Absent) => return None,
    })
}
