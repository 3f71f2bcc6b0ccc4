//! Runs PTX on the first GPU, through a driver that is loaded only if it is there.

#![allow(unsafe_code)]

use std::sync::Arc;

use cudarc::{
    driver::{CudaContext, CudaModule, DriverError, LaunchConfig, PushKernelArg, sys},
    nvrtc::Ptx,
};

use super::Launcher;
use crate::call::{Argument, Call, CallFault};

/// A module on a GPU.
pub struct Device {
    pub name: String,
    context: Arc<CudaContext>,
    module: Arc<CudaModule>,
}

impl Device {
    /// Gives `None` if there is no GPU, and the driver's error if a GPU cannot take this PTX.
    pub fn load(ptx: &str) -> Result<Option<Self>, String> {
        // SAFETY: this only loads NVIDIA's library. Without it, every other call would panic.
        if !unsafe { sys::is_culib_present() } || CudaContext::device_count().unwrap_or(0) == 0 {
            return Ok(None);
        }
        let load = || {
            let context = CudaContext::new(0)?;
            let module = context.load_module(Ptx::from_src(ptx.replace('\0', " ")))?;
            Ok(Some(Self { name: context.name()?, context, module }))
        };
        load().map_err(describe)
    }

    fn run(&self, name: &str, call: &Call) -> Result<Vec<u8>, DriverError> {
        let (stream, function) = (self.context.default_stream(), self.module.load_function(name)?);
        let buffers = call.arguments.iter().filter_map(|argument| match argument {
            Argument::Buffer(bytes) => Some(stream.clone_htod(bytes)),
            Argument::U32(_) | Argument::F32(_) => None,
        });
        let mut buffers = buffers.collect::<Result<Vec<_>, _>>()?;
        let mut unbound = buffers.iter_mut();
        let mut launch = stream.launch_builder(&function);
        for argument in &call.arguments {
            match argument {
                Argument::Buffer(_) => launch.arg(unbound.next().expect("one for each buffer")),
                Argument::U32(word) => launch.arg(word),
                Argument::F32(value) => launch.arg(value),
            };
        }
        let [x, y] = call.grid;
        let block_dim = (Call::THREADS, 1, 1);
        // SAFETY: the kernel's parameters were checked against the entry's, and it is given device
        // memory only.
        unsafe {
            launch.launch(LaunchConfig { grid_dim: (x, y, 1), block_dim, shared_mem_bytes: 0 })
        }?;
        let output = stream.clone_dtoh(&buffers[0])?;
        stream.synchronize()?;
        Ok(output)
    }
}

impl Launcher for Device {
    fn launch(&self, name: &str, call: &Call) -> Result<Vec<u8>, CallFault> {
        self.run(name, call)
            .map_err(|it| CallFault::Failed(format!("the GPU gave {}", describe(it))))
    }
}

fn describe(error: DriverError) -> String {
    format!("{:?}", error.0)
}
