//! One path, from loading its kernels to the rows that they earn.

use std::{fs, path::Path};

use ipusim_program::{Diagnostic, decode_text};
use ipusim_run::Error;

use crate::{
    KernelKind, Measure, Platform, Row, Workload,
    call::{Call, CallFault, POISON, ReadyKernels, SLACK, Unusable},
    cuda, exact,
    native::Native,
    sme2, wasm,
    workload::Task,
};

/// Whether CUDA kernels run on a GPU.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Gpu {
    IfPresent,
    Never,
}

/// A target's kernels and what executes them.
pub struct PathRunner {
    pub target: Platform,
    loaded: Result<ReadyKernels, Missing>,
}

struct Missing {
    reason: String,
    fix: String,
}

impl PathRunner {
    /// This project's own kernels.
    pub fn built_in(target: Platform, gpu: Gpu) -> Result<Self, Error> {
        let _span = tracing::debug_span!("load", path = target.name()).entered();
        let loaded = match target {
            Platform::Sme2 => sme2::built_in(),
            Platform::Wasm => wasm::built_in(),
            Platform::Cuda => cuda::built_in(gpu),
        };
        Self::new(target, loaded)
    }

    /// A user's kernels. The kind of file decides the target.
    pub fn from_file(path: &Path, gpu: Gpu) -> Result<Self, Error> {
        let name = path.display().to_string();
        let unreadable = |why: String| Error::new(format!("cannot read {name}: {why}"));
        let bytes = fs::read(path).map_err(|why| unreadable(why.to_string()))?;
        let text = || decode_text(&bytes).map_err(|why| unreadable(why.to_string()));
        let (target, loaded) = match path.extension().and_then(|it| it.to_str()) {
            _ if bytes.starts_with(b"\x7fELF") => (Platform::Sme2, sme2::program(&name, &bytes)),
            _ if bytes.starts_with(b"\0asm") => (Platform::Wasm, wasm::module(path, &bytes)),
            Some("wat" | "wasm") => (Platform::Wasm, wasm::from_text(path, &text()?)),
            Some("ptx") => (Platform::Cuda, cuda::from_ptx(&name, &text()?, gpu)),
            Some("cu") => (Platform::Cuda, cuda::from_source(path, &text()?, gpu)),
            _ => {
                let unknown =
                    Diagnostic::error(format!("{name} is not a kind of kernel that runs"))
                        .help("give a .wasm, .wat, .ptx or .cu file, or an aarch64 Linux program");
                return Err(Error::from(unknown));
            }
        };
        Self::new(target, loaded)
    }

    fn new(target: Platform, loaded: Result<ReadyKernels, Unusable>) -> Result<Self, Error> {
        let loaded = match loaded {
            Ok(loaded) => Ok(loaded),
            Err(Unusable::Unavailable { reason, fix }) => Err(Missing { reason, fix }),
            Err(Unusable::Refused(error)) => return Err(error),
        };
        Ok(Self { target, loaded })
    }

    /// A row for each kernel that applies to the problem and that this runner has.
    pub fn check(&self, workload: &Workload) -> Vec<Row> {
        let _span =
            tracing::debug_span!("check", path = self.target.name(), workload.name).entered();
        let judge = |output: &[u8]| exact::judge(workload, output);
        let mut rows =
            Vec::from_iter(self.row(workload, KernelKind::Exact, &exact::call(workload), &judge));
        if let Task::Softmax(softmax) = &workload.task {
            let native = Native::new(softmax, self.target);
            rows.extend(
                self.row(workload, KernelKind::Native, &native.call(), &|it| native.judge(it)),
            );
        }
        rows
    }

    fn row(
        &self,
        workload: &Workload,
        kernel: KernelKind,
        call: &Call,
        judge: Judge,
    ) -> Option<Row> {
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
        Some(Row { case: workload.name.clone(), path: self.target, kernel, executor, measure, fix })
    }
}

type Judge<'a> = &'a dyn Fn(&[u8]) -> Measure;

/// Runs every variant that has the kernel. Returns what ran, and the worst result.
fn worst_variant(loaded: &ReadyKernels, call: &Call, judge: Judge) -> Option<(String, Measure)> {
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

fn assess(result: Result<Vec<u8>, CallFault>, judge: Judge) -> Option<Measure> {
    Some(match result {
        Ok(bytes) => match bytes.strip_suffix(&[POISON; SLACK]) {
            Some(output) => judge(output),
            None => Measure::broken("the kernel wrote past the end of its output".into()),
        },
        Err(CallFault::Failed(reason)) => Measure::broken(reason),
        Err(CallFault::Absent) => return None,
    })
}
