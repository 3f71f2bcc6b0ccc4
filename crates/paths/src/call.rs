//! The calling convention that all targets share, and what it takes to execute it.

use ipusim_program::Diagnostic;
use ipusim_run::Error;

use crate::Platform;

/// The byte that fills what a kernel must either write or leave alone. Any float made of it is a NaN.
pub(crate) const POISON: u8 = 0xff;

/// Bytes after each buffer. Vector loads may reach into them; stores may not.
pub(crate) const SLACK: usize = 64;

/// A function that a kernel file may have.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum KernelEntry {
    SoftmaxExact,
    SoftmaxNative,
    CastExact,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Parameter {
    Pointer,
    U32,
    F32,
}

impl KernelEntry {
    pub(crate) const ALL: [Self; 3] = [Self::SoftmaxExact, Self::SoftmaxNative, Self::CastExact];

    pub fn name(self) -> &'static str {
        match self {
            Self::SoftmaxExact => "softmax_exact",
            Self::SoftmaxNative => "softmax_native",
            Self::CastExact => "cast_exact",
        }
    }

    /// As WebAssembly and CUDA have them. An aarch64 program has no signatures to check.
    pub(crate) fn parameters(self) -> &'static [Parameter] {
        use Parameter::{F32, Pointer, U32};
        match self {
            Self::SoftmaxExact => &[Pointer, Pointer, Pointer, U32, U32, U32, F32],
            Self::SoftmaxNative => &[Pointer, Pointer, U32, U32, F32],
            Self::CastExact => &[Pointer, Pointer, U32, U32, U32, F32],
        }
    }

    pub(crate) fn wrong_signature(self, file: &str) -> Unusable {
        let parameters = format!("{:?}", self.parameters()).to_lowercase();
        let diagnostic =
            Diagnostic::error(format!("{file}: `{}` has the wrong signature", self.name()));
        diagnostic.help(format!("it must take {parameters} and return nothing")).into()
    }
}

#[derive(Clone, Debug)]
pub enum Argument {
    /// Passed by address.
    Buffer(Vec<u8>),
    U32(u32),
    F32(f32),
}

impl Argument {
    /// A buffer with slack after it.
    pub(crate) fn buffer(bytes: impl Into<Vec<u8>>) -> Self {
        let mut bytes = bytes.into();
        bytes.extend([POISON; SLACK]);
        Self::Buffer(bytes)
    }

    pub(crate) fn count(count: usize) -> Self {
        Self::U32(u32::try_from(count).expect("a problem's size is limited"))
    }
}

/// One run of a kernel.
#[derive(Clone, Debug)]
pub struct Call {
    pub entry: KernelEntry,
    /// The first is the output buffer, as it is beforehand.
    pub arguments: Vec<Argument>,
    /// CUDA's blocks in x and y, each of [`Call::THREADS`] threads.
    pub grid: [u32; 2],
}

impl Call {
    pub const THREADS: u32 = 256;

    pub(crate) fn output(&self) -> &[u8] {
        match self.arguments.first() {
            Some(Argument::Buffer(bytes)) => bytes,
            _ => &[],
        }
    }

    /// How many instructions an interpreter runs before it calls the kernel a runaway.
    pub(crate) fn budget(&self) -> u64 {
        5_000_000 + 2_000 * self.output().len() as u64
    }
}

/// Why a call gave no output.
#[derive(Debug, thiserror::Error)]
pub enum CallFault {
    #[error("there is no such kernel")]
    Absent,
    #[error("{0}")]
    Failed(String),
}

impl CallFault {
    pub(crate) fn failed(reason: impl ToString) -> Self {
        Self::Failed(reason.to_string())
    }
}

/// Something that runs a target's instructions.
pub trait Executor: Send + Sync {
    /// Returns the output buffer as the kernel left it.
    fn call(&self, call: &Call) -> Result<Vec<u8>, CallFault>;
}

/// A target's kernels, ready to run in each of the ways that must all hold.
pub(crate) struct ReadyKernels {
    pub executor: String,
    /// Each with a label, which is empty if there is only one.
    pub variants: Vec<(String, Box<dyn Executor>)>,
}

impl ReadyKernels {
    pub fn single(name: impl Into<String>, executor: impl Executor + 'static) -> Self {
        Self { executor: name.into(), variants: vec![(String::new(), Box::new(executor))] }
    }
}

/// Why kernels could not be made ready.
#[derive(Debug)]
pub enum Unusable {
    /// The file is at fault.
    Refused(Error),
    /// This machine lacks something.
    Unavailable { reason: String, fix: String },
}

impl From<Diagnostic> for Unusable {
    fn from(diagnostic: Diagnostic) -> Self {
        Self::Refused(Error::from(diagnostic))
    }
}

impl Unusable {
    pub(crate) fn refused(file: &str, reason: impl std::fmt::Display) -> Self {
        Diagnostic::error(format!("{file}: {reason}")).into()
    }

    pub(crate) fn no_entries(file: &str, target: Platform) -> Self {
        let names = KernelEntry::ALL.map(|entry| format!("`{}`", entry.name())).join(", ");
        let how = match target {
            Platform::Cuda => "declare them `extern \"C\" __global__`",
            Platform::Wasm | Platform::Sme2 => "export them",
        };
        let diagnostic = Diagnostic::error(format!("{file} has no kernel to run"));
        diagnostic.help(format!("define any of {names}, and {how}")).into()
    }
}

/// Up to eight bytes as a number. All three targets are little-endian.
pub(crate) fn little_endian(bytes: &[u8]) -> u64 {
    bytes.iter().rfold(0, |bits, &byte| bits << 8 | u64::from(byte))
}
