//! The CUDA path: PTX, run by a GPU if there is one and by the interpreter otherwise.

mod driver;
mod nvrtc;

use std::path::Path;

pub use driver::Device;
pub use nvrtc::compile;

use crate::{
    Gpu, Platform,
    call::{Call, CallFault, Executor, KernelEntry, Parameter, ReadyKernels, Unusable},
    ptx::{self, Signature},
};

/// What NVRTC makes of `kernels.cu`.
const PTX: &str = include_str!("../../kernels/cuda/kernels.ptx");

/// Something that launches the kernels of one PTX module.
pub trait Launcher: Send + Sync {
    /// Returns the output buffer as the kernel called `name` left it.
    fn launch(&self, name: &str, call: &Call) -> Result<Vec<u8>, CallFault>;
}

struct CudaKernels {
    launcher: Box<dyn Launcher>,
    /// The module's name for each entry that it has.
    names: Vec<(KernelEntry, String)>,
}

pub(crate) fn built_in(gpu: Gpu) -> Result<ReadyKernels, Unusable> {
    from_ptx("kernels.ptx", PTX, gpu)
}

pub(crate) fn from_source(path: &Path, source: &str, gpu: Gpu) -> Result<ReadyKernels, Unusable> {
    from_ptx(&format!("the PTX of {}", path.display()), &compile(path, source)?, gpu)
}

pub(crate) fn from_ptx(file: &str, text: &str, gpu: Gpu) -> Result<ReadyKernels, Unusable> {
    let names = entry_names(file, &ptx::signatures(file, text)?)?;
    let device = if gpu == Gpu::IfPresent { Device::load(text) } else { Ok(None) };
    let (name, launcher): (String, Box<dyn Launcher>) = match device {
        Ok(Some(device)) => (format!("{} through the CUDA driver", device.name), Box::new(device)),
        Ok(None) => ("PTX interpreter".into(), Box::new(ptx::Module::parse(file, text)?)),
        // An old driver or card refuses PTX that is sound.
        Err(refusal) => (
            format!("PTX interpreter, as the GPU gave {refusal}"),
            Box::new(ptx::Module::parse(file, text)?),
        ),
    };
    Ok(ReadyKernels::single(name, CudaKernels { launcher, names }))
}

/// A module's only kernel counts as a native softmax, whatever its name, if it can be called as one.
fn entry_names(file: &str, kernels: &[Signature]) -> Result<Vec<(KernelEntry, String)>, Unusable> {
    let mut names = Vec::new();
    for entry in KernelEntry::ALL {
        match kernels.iter().find(|kernel| kernel.name == entry.name()) {
            Some(kernel) if fits(kernel, entry) => names.push((entry, kernel.name.clone())),
            Some(_) => return Err(entry.wrong_signature(file)),
            None => {}
        }
    }
    match kernels {
        _ if !names.is_empty() => Ok(names),
        [only] if fits(only, KernelEntry::SoftmaxNative) => {
            Ok(vec![(KernelEntry::SoftmaxNative, only.name.clone())])
        }
        _ => Err(Unusable::no_entries(file, Platform::Cuda)),
    }
}

fn fits(kernel: &Signature, entry: KernelEntry) -> bool {
    let takes = |(declared, wanted): (&ptx::Type, &Parameter)| match wanted {
        Parameter::Pointer => declared.bits == 64 && declared.kind != ptx::TypeClass::Float,
        Parameter::U32 => declared.bits == 32 && declared.kind != ptx::TypeClass::Float,
        Parameter::F32 => {
            declared.bits == 32
                && matches!(declared.kind, ptx::TypeClass::Float | ptx::TypeClass::Bits)
        }
    };
    kernel.parameters.as_ref().is_some_and(|declared| {
        declared.len() == entry.parameters().len()
            && declared.iter().zip(entry.parameters()).all(takes)
    })
}

impl Executor for CudaKernels {
    fn call(&self, call: &Call) -> Result<Vec<u8>, CallFault> {
        let (_, name) = self.names.iter().find(|it| it.0 == call.entry).ok_or(CallFault::Absent)?;
        self.launcher.launch(name, call)
    }
}
